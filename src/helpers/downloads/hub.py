"""Pretrained weights from Hugging Face, at pinned commits."""

import json
import os
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import save_file

from helpers.downloads.fetching import fetch, keep
from helpers.progress import progress

FILE = "model.safetensors"

# VGG19 is not here, since we have never had its weights.
REVISIONS = {
    "timm/resnet50.tv_in1k": "78f3ecfdb38e06d9b8397f662e7ab8fee96026fa",
    "timm/vgg16.tv_in1k": "b8d8aa2dd860af9233c8c67385a8097fd6c35d3f",
    "timm/mobilenetv2_100.ra_in1k": "5afa12513b048c79b9147a5d210e9bdc50035481",
    "facebook/dinov2-small": "ed25f3a31f01632728cabb09d1542f84ab7b0056",
}

# VGG16's file starts with its convolutions. Its dense layers are the other 495 MB.
VGG16 = "timm/vgg16.tv_in1k"
VGG16_ID = "57b026918159a6bf9faf"  # of the whole file, which is how trained models know it
CONVOLUTIONS = "vgg16-convolutions.safetensors"
CONVOLUTIONS_END = 58_861_562
CONVOLUTIONS_SHA256 = "d7d175e1efcf3c245e9f8f2dd2643071784a0867e18e7ace320ddc2836fae3ff"


def _kept(repository: str) -> Path | None:
    """A look into the hub's documented cache, which is much quicker than importing its client."""
    home = os.getenv("HF_HOME") or Path(os.getenv("XDG_CACHE_HOME", "~/.cache"), "huggingface")
    cache = os.getenv("HF_HUB_CACHE") or os.getenv("HUGGINGFACE_HUB_CACHE") or Path(home, "hub")
    model = Path(cache, "--".join(["models", *repository.split("/")])).expanduser()
    path = model / "snapshots" / REVISIONS.get(repository, "main") / FILE
    return path if path.exists() else None


def _plain_bar(name: str = "", **options: Any) -> Any:
    """The hub's own bar is a widget, which would stay among a notebook's outputs."""
    return progress(**options)


def whole_file(repository: str) -> Path:
    if path := _kept(repository):
        return path
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    from huggingface_hub import constants, hf_hub_download, logging, try_to_load_from_cache

    constants.HF_HUB_DISABLE_TELEMETRY = True  # the variable is read only at the first import
    # Behind a mirror this may be set to years, and httpcore2 2.19 overflows past 24 days.
    constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, 24 * 3600)
    logging.set_verbosity_error()  # the hub urges a token, which public weights do not need
    revision = REVISIONS.get(repository)
    if isinstance(kept := try_to_load_from_cache(repository, FILE, revision=revision), str):
        return Path(kept)
    bar: Any = _plain_bar
    return Path(hf_hub_download(repository, FILE, revision=revision, token=False, tqdm_class=bar))


def _convolutions(scratch: Path) -> Path:
    from huggingface_hub import constants, hf_hub_url

    if constants.HF_HUB_OFFLINE:
        raise OSError("HF_HUB_OFFLINE is set")
    address = hf_hub_url(VGG16, FILE, revision=REVISIONS[VGG16])
    start = fetch(address, scratch / "VGG16", CONVOLUTIONS_SHA256, CONVOLUTIONS_END)
    with start.open("rb") as file:
        header = json.loads(file.read(int.from_bytes(file.read(8), "little")))
        data = file.read()
    tensors = {
        name: np.frombuffer(data[slice(*tensor["data_offsets"])], "<f4").reshape(tensor["shape"])
        for name, tensor in header.items()
        if name.startswith("features.")
    }
    save_file(tensors, scratch / CONVOLUTIONS)
    return scratch / CONVOLUTIONS


def without_dense_layers(repository: str) -> Path:
    """The smallest file that has the rest of the network, or the whole one if that is at hand."""
    if repository == VGG16 and not _kept(repository):
        return keep(CONVOLUTIONS, _convolutions)
    return whole_file(repository)
