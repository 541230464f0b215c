"""Walk a folder of images, telling films from their masks."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from helpers.errors import InputError
from helpers.files.names import SPLIT_FOLDERS, plain, printable
from helpers.images.reader import is_image

SYSTEM_FOLDERS = (
    *(".", "__MACOSX", "lost+found", "System Volume Information", "$RECYCLE.BIN"),
    *("@eaDir", "#recycle", "#snapshot"),  # a network drive's
)
MASK_FOLDER = re.compile(r".*masks?|masks?(lungs?|infections?|lesions?)")
MASK_FILE = re.compile(r"(.+?)[ _.-]((?:lungs?|infection|lesion)?[ _-]?mask)", re.IGNORECASE)


class Found(NamedTuple):
    path: Path
    parts: tuple[str, ...]  # the folders below the root, as they are spelt
    place: tuple[str, ...]  # the same, less those that only say "images" or "masks"
    stem: str  # with `place`, what a mask shares with its film
    kind: str  # film, lung_mask or infection_mask

    @property
    def split(self) -> str | None:
        return next(filter(None, (SPLIT_FOLDERS.get(plain(p)) for p in self.parts[::-1])), None)


def _kind(name: str) -> str | None:
    """What a folder's name, or the end of a file's, says that its pictures are."""
    if not MASK_FOLDER.fullmatch(plain(name)):
        return "film" if plain(name) in ("image", "images") else None
    return "infection_mask" if re.search("infection|lesion", plain(name)) else "lung_mask"


def walk(root: Path) -> Iterator[Found]:
    """A folder that cannot be listed counts as one film, so that it is reported as unreadable."""
    if not root.is_dir():
        raise InputError(f"No such folder: {root}")
    visited, forbidden = set(), list[OSError]()
    for folder, children, files in os.walk(root, onerror=forbidden.append, followlinks=True):
        if (real := os.path.realpath(folder)) in visited:
            children.clear()
            continue
        visited.add(real)
        children[:] = sorted(name for name in children if not name.startswith(SYSTEM_FOLDERS))
        parts = tuple(map(printable, Path(folder).relative_to(root).parts))
        place = tuple(part for part in parts if not _kind(part))
        kind = next(filter(None, map(_kind, parts[::-1])), "film")
        for path in filter(is_image, (Path(folder, name) for name in sorted(files))):
            path = Path(printable(str(path)))
            suffixed = MASK_FILE.fullmatch(path.stem)
            named = suffixed and kind == "film" and _kind(suffixed[2])
            yield Found(path, parts, place, suffixed[1] if suffixed else path.stem, named or kind)
    for closed in (Path(printable(error.filename)) for error in forbidden):
        parts = closed.relative_to(root).parts
        parts = parts[:-1] or parts  # it may be a class's own folder
        yield Found(closed, parts, parts, closed.name, "film")
