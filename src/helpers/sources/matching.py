"""Which X-rays the cells of a sheet's column name."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from helpers.sources.headers import patient_key
from helpers.sources.names import are_ids, fold
from helpers.sources.tree import Found

AS_NUMBER = "/"  # which starts no name of a file
FEWEST_GROUPS = 5  # for cells to name studies or patients, and not classes
Matches = dict[str, list[int]]  # the numbers of the X-rays that each cell names


class Written(NamedTuple):
    name: str
    folders: list[str]  # innermost first
    is_absolute: bool


def _parse(cell: str) -> Written:
    path = fold(cell.strip('"')).replace("\\", "/")
    name, *folders = [part for part in path.split("/")[::-1] if part not in ("", ".", "..")] or [""]
    return Written(name, folders, bool(re.match("/|[a-z]:/", path)))


class Names:
    """The X-rays below a folder, by all the names that a sheet may give them."""

    def __init__(self, root: Path, xrays: list[Found], dicom_patients: Iterable[str]) -> None:
        self.root, self.xrays = root, xrays
        self.paths = {str(xray.path): number for number, xray in enumerate(xrays)}
        self.above = [[fold(part) for part in xray.parts[::-1]] for xray in xrays]
        self.folders = {folder for folders in self.above for folder in folders}
        self.endings: dict[int, dict[tuple[str, ...], list[int]]] = {}
        self.groups: dict[int, Matches] = defaultdict(lambda: defaultdict(list))  # by level
        self.patients: Matches = defaultdict(list)
        for number, (xray, patient) in enumerate(zip(xrays, dicom_patients, strict=True)):
            start, *later = re.split("[ _.-]", fold(xray.stem))
            for name in {name for name in later if are_ids([name])}:
                self.groups[-1][name].append(number)
            for level, name in enumerate([start, *map(fold, xray.place)]):
                self.groups[level][name].append(number)
            if patient:
                self.patients[patient].append(number)

    def _ending_in(self, name: str, folders: list[str]) -> list[int]:
        if (depth := len(folders)) not in self.endings:
            self.endings[depth] = defaultdict(list)
            for number, xray in enumerate(self.xrays):
                names = {fold(xray.path.name), fold(xray.path.stem)}
                if xray.stem.isdecimal():  # a spreadsheet turns 0042 into 42
                    names.add(AS_NUMBER + str(int(xray.stem)))
                for own in names:
                    self.endings[depth][own, *self.above[number][:depth]].append(number)
        found = self.endings[depth]
        return found.get((name, *folders)) or found.get((AS_NUMBER + name, *folders), [])

    def _by_ending(self, written: Written, shared: int) -> list[int]:
        """A path may begin with folders that are not here: another machine's, or the `shared` ones
        that begin every cell. But tb/1.png is never normal/1.png.
        """
        name, folders, is_absolute = written
        depth = max((d for d, part in enumerate(folders, 1) if part in self.folders), default=0)
        if not is_absolute and folders[:1] not in ([], [fold(self.root.name)]):
            depth = max(depth, len(folders) - shared, 1)
        return self._ending_in(name, folders[:depth])

    def files(self, cells: Iterable[str], beside: Path) -> Matches:
        """By the path from `beside` the sheet, or else by how the X-rays' paths end."""
        parsed = {cell: _parse(cell) for cell in cells}
        shared = len(os.path.commonprefix([path.folders[::-1] for path in parsed.values()]))
        matches = {}
        for cell, written in parsed.items():
            direct = os.path.normpath(os.path.join(beside, cell.replace("\\", "/")))
            found = (
                [self.paths[direct]] if direct in self.paths else self._by_ending(written, shared)
            )
            if found:
                matches[cell] = found
        return matches

    def studies(self, cells: Iterable[str]) -> Matches:
        """By one level of folders, the start of the files' names, an ID later in them, or the DICOM
        PatientID: whichever the most cells fit.
        """
        names = {cell: _parse(cell).name for cell in cells}
        ways = [(names, groups) for groups in self.groups.values()]
        if self.patients:
            ways.append(({cell: patient_key(cell) for cell in names}, self.patients))
        fits = ({c: groups[k] for c, k in keys.items() if k in groups} for keys, groups in ways)
        matches = max(fits, key=len)
        return matches if len(matches) >= FEWEST_GROUPS or are_ids(matches) else {}


def without_tag(cells: list[str]) -> dict[str, str]:
    """Each cell by what is left of it without a word that ends them all, such as `_study`."""
    tags = {cell.rpartition("_")[2] for cell in cells}
    if len(tags) == 1 and tags.pop().isalpha() and all("_" in cell for cell in cells):
        return {cell.rpartition("_")[0]: cell for cell in cells}
    return {}
