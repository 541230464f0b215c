"""Save the lung model's masks where `audit` and `train` pair them with their X-rays."""

import io
from pathlib import Path

from PIL import Image

from helpers.errors import InputError
from helpers.images.reader import read_xray
from helpers.lungs.model import LungModel
from helpers.lungs.regions import masks
from helpers.places import write_whole
from helpers.sources.names import printable
from helpers.sources.tree import walk

FOLDERS = ("lung masks", "infection masks")


def plan_masks(sources: list[Path], folder: Path) -> dict[str, list[Path]]:
    """The two files for each X-ray's path. Several folders of X-rays each get a subfolder."""
    folder = folder.resolve()
    if folder.is_dir() and (present := walk(folder).masks):
        raise InputError(f"{folder} holds masks already, such as {present[0].file}: choose another")
    several, planned = sum(source.is_dir() for source in sources) > 1, {}
    for source in sources:
        if source.is_dir():
            root = folder / source.resolve().name if several else folder
            places = {x.path: Path(*x.place, f"{x.stem}.png") for x in walk(source).xrays}
        else:
            root, places = folder, {source: Path(f"{source.stem}.png")}
        for path, place in places.items():
            planned[printable(str(path))] = [root / kind / place for kind in FOLDERS]
    owners: dict[Path, str] = {}
    for name, (mask, _) in planned.items():
        if owners.setdefault(mask, name) != name:
            raise InputError(f"{owners[mask]} and {name} would share the mask {mask}: rename one")
    return planned


def write_masks(model: LungModel, path: str, files: list[Path]) -> None:
    """The lungs and the opacities, in white, at the X-ray's own size."""
    image = read_xray(path)
    for mask, target in zip(masks(model.look_at(image)[1], image.shape), files, strict=True):
        Image.fromarray(mask).convert("L").save(content := io.BytesIO(), "PNG")
        write_whole(target, content.getvalue())
