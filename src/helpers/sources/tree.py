"""List the X-rays, masks and other files below a folder."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from helpers.errors import InputError
from helpers.images.reader import is_image, read_xray
from helpers.progress import progress
from helpers.sources.names import plain, printable

MASKS = ["lung_mask", "infection_mask"]
SYSTEM_FOLDERS = (
    *(".", "__MACOSX", "lost+found", "System Volume Information", "$RECYCLE.BIN"),
    *("@eaDir", "#recycle", "#snapshot"),  # a network drive's
)
IMAGE_FOLDER = re.compile(r"images?")
MASK_FOLDER = re.compile(r".*masks?|masks?(lungs?|infections?|lesions?)")
MASK_FILE = re.compile(r"(.+?)[ _.-]((?:lungs?|infection|lesion)?[ _-]?mask)", re.IGNORECASE)

Parts = tuple[str, ...]


class Found(NamedTuple):
    path: Path
    parts: Parts  # the folders below the root, as they are spelt
    place: Parts  # the same, less those that only say "images" or "masks"
    stem: str  # with `place`, what a mask shares with its X-ray
    mask: str | None = None  # one of MASKS, unless it is an X-ray

    @property
    def file(self) -> str:
        return "/".join([*self.parts, self.path.name])


class Listing(NamedTuple):
    xrays: list[Found]
    masks: list[Found]
    others: list[Path]

    def paired_masks(self) -> dict[str, list[str | None]]:
        """For each kind of mask, the path of each X-ray's."""
        paths = {(mask.mask, mask.place, mask.stem): str(mask.path) for mask in self.masks}
        return {kind: [paths.get((kind, x.place, x.stem)) for x in self.xrays] for kind in MASKS}


def _mask_kind(name: str) -> str:
    return MASKS[bool(re.search("infection|lesion", plain(name)))]


def _in_folder(parts: Parts, paths: list[Path], mask_folders: set[Parts]) -> list[Found]:
    """The innermost folder that says "images" or "masks" decides which its files are."""
    place, kind = [], None
    for depth, part in enumerate(parts, 1):
        if parts[:depth] in mask_folders:
            kind = _mask_kind(part)
        elif IMAGE_FOLDER.fullmatch(plain(part)):
            kind = None
        else:
            place.append(part)
    found = []
    for path in paths:
        named = MASK_FILE.fullmatch(path.stem)
        stem, mask = (named[1], kind or _mask_kind(named[2])) if named else (path.stem, kind)
        found.append(Found(path, parts, tuple(place), stem, mask))
    return found


def _looks_like_mask(path: Path) -> bool:
    try:
        image = read_xray(path)
    except InputError:
        return False
    return bool(((image < 32) | (image >= image.max() * 0.9)).mean() > 0.9)


def _false_masks(found: list[Found], named: set[Parts]) -> set[Parts]:
    """The outermost of the `named` folders whose files neither pair with X-rays nor look like
    masks.
    """
    xrays = {(file.place, file.stem) for file in found if not file.mask}
    held: dict[Parts, list[Found]] = {folder: [] for folder in named}
    for file in (file for file in found if file.mask):
        above = (file.parts[:depth] for depth in range(len(file.parts), 0, -1))
        held.get(next((way for way in above if way in named), ()), []).append(file)
    false = {
        folder
        for folder, files in held.items()
        if not any((file.place, file.stem) in xrays for file in files)
        and not (files and _looks_like_mask(files[0].path))
    }
    return {way for way in false if false.isdisjoint(way[:depth] for depth in range(len(way)))}


def _tell_masks(folders: dict[Parts, list[Path]]) -> list[Found]:
    """A folder's name alone does not make masks, so a class may be called "with oxygen mask"."""
    ways = {parts[: depth + 1] for parts in folders for depth in range(len(parts))}
    named = {way for way in ways if MASK_FOLDER.fullmatch(plain(way[-1]))}
    while True:
        found = [f for parts, paths in folders.items() for f in _in_folder(parts, paths, named)]
        if not (false := _false_masks(found, named)):
            return found
        named -= false


def walk(root: Path, enters: Callable[[Path], bool] = lambda _: True) -> Listing:
    """A folder that cannot be listed counts as one X-ray, so that it is reported as unreadable."""
    if not root.is_dir():
        raise InputError(f"No such folder: {root}")
    visited, forbidden = set(), list[OSError]()
    folders, others = defaultdict(list), []
    tree = os.walk(root, onerror=forbidden.append, followlinks=True)
    for folder, children, files in progress(tree, desc="Listing", unit=" folders"):
        if (real := os.path.realpath(folder)) in visited:
            children.clear()
            continue
        visited.add(real)
        shown = (name for name in sorted(children) if not name.startswith(SYSTEM_FOLDERS))
        children[:] = [name for name in shown if enters(Path(folder, name))]
        parts = tuple(map(printable, Path(folder).relative_to(root).parts))
        for path in (Path(folder, name) for name in sorted(files) if not name.startswith(".")):
            if is_image(path):
                folders[parts].append(Path(printable(str(path))))
            else:
                others.append(path)
    found = _tell_masks(folders)
    for closed in (Path(printable(error.filename)) for error in forbidden):
        parts = closed.relative_to(root).parts
        parts = parts[:-1] or parts  # it may be a class's own folder
        found.append(Found(closed, parts, parts, closed.name))
    return Listing([f for f in found if not f.mask], [f for f in found if f.mask], others)


def refuse_to_write_in(folders: Iterable[Path], targets: list[Path]) -> None:
    """Keep our files out of folders that hold X-rays."""
    for folder in folders:
        if inside := [target for target in targets if target.is_relative_to(folder)]:
            raise InputError(f"{inside[0]} lies in {folder}, which holds X-rays: keep them apart")
