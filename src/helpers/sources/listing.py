"""Where a source's files are: below the folder, or wherever the sheet says."""

import os
import re
from pathlib import Path

from helpers.errors import InputError
from helpers.sources import cells, sheets
from helpers.sources.names import plain
from helpers.sources.tree import IMAGE_FOLDER, MASK_FOLDER, Listing, walk


def _listed_elsewhere(sheet: Path, grids: list[cells.Grid]) -> tuple[set[Path], bool]:
    """The folders of the files that a sheet gives by a path from outside its own folder, and
    whether it gives all of its files so.
    """
    outside = re.compile(r"/|\.\.[/\\]|[A-Za-z]:[/\\]")
    folders, is_all = set[Path](), True
    for table, _ in map(sheets.as_table, grids):
        for heading in table:
            written = [cell for cell in table[heading].unique() if cell]
            far = [cell.replace("\\", "/") for cell in written if outside.match(cell)]
            paths = [os.path.normpath(sheet.parent / cell) for cell in far]
            if found := {Path(path).parent for path in paths if os.path.isfile(path)}:
                folders, is_all = folders | found, is_all and len(far) == len(written)
    return folders, is_all and bool(folders)


def _around(sheet: Path, grids: list[cells.Grid]) -> tuple[Path, Listing]:
    """The sheet's own folder or, for files elsewhere, just their folders and their masks'."""
    folders, is_all = _listed_elsewhere(sheet, grids)
    root = Path(os.path.commonpath([*folders, *[sheet.parent] * (not is_all)]))
    if is_all and IMAGE_FOLDER.fullmatch(plain(root.name)):
        root = root.parent
    ways = {way for folder in [*folders, sheet.parent] for way in (folder, *folder.parents)}

    def enters(folder: Path) -> bool:
        masks = any(MASK_FOLDER.fullmatch(plain(part)) for part in folder.relative_to(root).parts)
        return folder in ways or masks or not is_all and folder.is_relative_to(sheet.parent)

    return root, walk(root, enters)


def list_source(source: Path) -> tuple[Path, Listing, list[cells.Grid]]:
    """The folder that holds a source's X-rays, its files, and the source's cells if it has any."""
    if source.is_dir():
        return source, walk(source), []
    if not source.is_file():
        raise InputError(f"No such folder or label sheet: {source}")
    if re.search(r"(?i)\.(zip|tar|tgz|7z|rar|tar\.\w+)$", source.name):
        raise InputError(f"{source} is an archive: unpack it, and give the folder")
    grids = cells.read_grids(source)
    return *_around(source, grids), grids
