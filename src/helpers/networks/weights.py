"""Find a network's pretrained weights: in a folder that the user names, or at their source."""

import os
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

from helpers.cache import kept_id
from helpers.downloads.fetching import cause, fetch, keep
from helpers.errors import InputError
from helpers.networks.pth import read_pth
from helpers.progress import progress
from helpers.settings.catalogue import CATALOGUE, Pretrained, network_title

# torchvision puts the first eight digits in the file's name.
ALEXNET_SHA256 = "7be5be791159472b1fbf3c69796f7cb30dca7ad8466c2df70058c37116cdee02"


class Network(BaseModel, frozen=True):
    """An architecture with its weights. The cache knows it by their content, not their path."""

    architecture: Pretrained
    weights_id: str | None  # None: random weights, to be trained from scratch
    path: Path | None = Field(exclude=True)

    @property
    def title(self) -> str:
        return network_title(self.architecture, bool(self.path))


def _convert(pth: Path, scratch: Path) -> Path:
    save_file(read_pth(pth), scratch / "converted")
    return scratch / "converted"


def _from_torchvision(address: str) -> Path:
    name = Path(address.rpartition("/")[2])
    return keep(
        f"{name.stem}.safetensors",
        lambda scratch: _convert(fetch(address, scratch / name, ALEXNET_SHA256), scratch),
    )


def _plain_bar(name: str = "", **options: Any) -> Any:
    """The hub's own bar is a widget, which would stay among a notebook's outputs."""
    return progress(**options)


def _from_hub(repository: str) -> Path:
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    from huggingface_hub import constants, hf_hub_download, logging, try_to_load_from_cache

    constants.HF_HUB_DISABLE_TELEMETRY = True  # the variable is read only at the first import
    logging.set_verbosity_error()  # the hub urges a token, which public weights do not need
    kept = try_to_load_from_cache(repository, "model.safetensors")
    if isinstance(kept, str):
        return Path(kept)
    bar: Any = _plain_bar
    return Path(hf_hub_download(repository, "model.safetensors", token=False, tqdm_class=bar))


def _download(architecture: Pretrained) -> Path:
    title, source, *_ = CATALOGUE[architecture]
    alexnet = architecture == "alexnet"
    try:
        return _from_torchvision(source) if alexnet else _from_hub(source)
    except Exception as error:  # the clients let their HTTP libraries' own errors through
        name = "alexnet.pth" if alexnet else f"{architecture}.safetensors"
        raise InputError(
            f"Cannot download {title}'s pretrained weights from {source} ({cause(error)}). "
            f"Put them in a folder as {name} and name it as `weights` in your profile."
        ) from error


def _in_folder(architecture: Pretrained, folder: Path) -> Path | None:
    if not folder.is_dir():
        raise InputError(f"The weights folder {folder} does not exist, or is not a folder.")
    own = folder / f"{architecture}.safetensors"
    if own.exists() or own.is_symlink():  # a broken link is reported, not passed over
        return own
    found = sorted(folder.glob("alexnet*.pth")) if architecture == "alexnet" else []
    if not found:
        return None
    if len(found) > 1:
        raise InputError(f"{folder} has {' and '.join(path.name for path in found)}: keep one.")
    pth = found[0]
    try:
        return keep(f"alexnet-{kept_id(pth)}.safetensors", lambda scratch: _convert(pth, scratch))
    except (OSError, TypeError, ValueError, SafetensorError) as error:
        raise InputError(f"Cannot convert {pth} from a PyTorch state dict: {error}") from error


def find_network(
    architecture: Pretrained, folder: Path | None = None, pretrained: bool = True
) -> Network:
    """The network with pretrained weights: `folder`'s if it has them, or else downloaded."""
    if not pretrained:
        return Network(architecture=architecture, weights_id=None, path=None)
    path = (_in_folder(architecture, folder) if folder else None) or _download(architecture)
    try:
        safe_open(path, "numpy")
    except (OSError, SafetensorError) as error:
        raise InputError(f"{path} is not a readable safetensors file: {error}") from error
    return Network(architecture=architecture, weights_id=kept_id(path), path=path)
