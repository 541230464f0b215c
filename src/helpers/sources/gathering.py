"""Gather the evidence on a folder or sheet: folder names, file names, DICOM headers and sheets."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import zip_longest
from pathlib import Path

import pandas as pd

from helpers.errors import InputError
from helpers.settings.options import Options
from helpers.sources import cells, sheets
from helpers.sources.evidence import (
    FILE_NAMES,
    FOLDERS,
    HEADERS,
    SHEET_NAME,
    SPLIT_FOLDER,
    Column,
    Evidence,
)
from helpers.sources.flags import ONE_HOT, one_hot
from helpers.sources.headers import read_headers
from helpers.sources.matching import Names
from helpers.sources.names import SPLIT_WORDS, class_key, fold, plain, printable, role_of, split_in
from helpers.sources.strays import second_copies, viewer_images
from helpers.sources.tree import IMAGE_FOLDER, MASK_FOLDER, Found, Listing, walk

NAME_PART = re.compile(  # a date, a long hexadecimal number, the p12 of p12b, or a word
    r"\d{4}[-_.]\d\d[-_.]\d\d(?!\d)|[\da-f]{8}(?:(?:-[\da-f]{4}){3}-)?[\da-f]*(?![^\W_])"
    r"|[^\W\d_]*\d+(?=[^\W\d_]+\d*(?![^\W_]))|[^\W_]+"
)
MOST_PARTS = 8  # of a file's name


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


def _numbered(name: str, origin: str, rows: list[list[str]]) -> Iterator[Column]:
    for number, level in enumerate(zip_longest(*rows, fillvalue=""), 1):
        yield Column(f"{name}{number}", origin, pd.Series(level, dtype=object))


def _folder_columns(xrays: list[Found]) -> Iterator[Column]:
    """The levels of folders, less those that name a split. A longer name, such as `train_images`,
    is a split's only if another folder's is the same but for another split.
    """
    names = {name for xray in xrays for name in xray.place}
    splits = {name: SPLIT_WORDS[plain(name)] for name in names if plain(name) in SPLIT_WORDS}
    alike = defaultdict(list)
    for name in filter(split_in, names):
        alike[re.sub("|".join(sorted(SPLIT_WORDS, reverse=True)), "", plain(name))].append(name)
    for group in (group for group in alike.values() if len({*map(split_in, group)}) > 1):
        splits |= {name: str(split_in(name)) for name in group}
    yield from _numbered(
        "folder", FOLDERS, [[p for p in x.place if p not in splits] for x in xrays]
    )
    if splits:
        nearest = [next((splits[p] for p in x.place[::-1] if p in splits), "") for x in xrays]
        yield Column(SPLIT_FOLDER, FOLDERS, pd.Series(nearest, dtype=object))


def _sheet_columns(joined: list[sheets.Sheet]) -> Iterator[Column]:
    """Columns under one heading are one column, so train.csv and test.csv add up."""
    pieces: dict[str, list[tuple[sheets.Sheet, pd.Series]]] = defaultdict(list)
    for sheet in joined:
        table = (
            sheet.cells if role_of(sheet.key) == "patient" else sheet.cells.drop(columns=sheet.key)
        )
        run, classes = one_hot(table)
        table = table.assign(**{ONE_HOT: classes}).drop(columns=run) if run else table
        if split_in(Path(sheet.name).name) and len({split_in(s.name) for s in joined} - {None}) > 1:
            table = table.assign(**{SHEET_NAME: split_in(Path(sheet.name).name)})
        for heading in table:
            key = class_key(heading) or heading
            overlaps = any(table.index.isin(other.index).any() for _, other in pieces.get(key, []))
            if overlaps and role_of(heading) == "patient":  # two sheets may number them differently
                key += sheet.name
            pieces[key].append((sheet, table[heading]))
    for parts in pieces.values():
        names = [*dict.fromkeys(sheet.name for sheet, _ in parts)]
        origin = " and ".join(names if len(names) < 4 else [names[0], f"{len(names) - 1} more"])
        rows = [(sheet.name, row) for sheet, _ in parts for row in sheet.rows]
        column = pd.concat([column for _, column in parts]).astype(object)
        yield Column(str(parts[0][1].name), origin, column, rows)


def _join(
    evidence: Evidence, path: Path, grids: list[cells.Grid], names: Names
) -> Iterator[sheets.Sheet]:
    file = printable(path.name)
    if path.is_relative_to(names.root):
        file = printable(path.relative_to(names.root).as_posix())
    chosen = evidence.options.file_column
    for grid in grids:
        name = f"{file} ({grid.name})" if grid.name else file
        if _is_ignored(evidence, grid.name):
            evidence.unused.append((name, "--ignore names it"))
        elif sheet := sheets.join(name, grid, names, path.parent, chosen):
            evidence.met |= {chosen} if chosen and plain(chosen) == plain(sheet.key) else set()
            yield sheet
        else:
            evidence.unused.append((name, "no column names any of the X-rays"))


def _is_ignored(evidence: Evidence, *names: str) -> bool:
    met = {name for name in evidence.options.ignore if fold(name) in map(fold, names)}
    evidence.met |= met
    return bool(met)


def _sheets_among(evidence: Evidence, paths: list[Path], names: Names) -> Iterator[sheets.Sheet]:
    for path in paths:
        file = printable(path.relative_to(names.root).as_posix())
        if _is_ignored(evidence, path.name, file):
            evidence.unused.append((file, "--ignore names it"))
        elif "submission" in path.name.casefold():
            evidence.unused.append((file, "a competition's answer form"))
        else:
            try:
                grids = cells.read_grids(path)
            except InputError as error:
                raise InputError(f"{error}. To do without it, add --ignore '{file}'") from error
            yield from _join(evidence, path, grids, names)


def _beside_named(evidence: Evidence, paths: list[Path], names: Names) -> Iterator[sheets.Sheet]:
    """When a sheet is named, others add only their patients, which can never cause a leak."""
    for path in paths:
        try:
            found = [*_sheets_among(evidence, [path], names)]
        except InputError:
            evidence.unused.append((printable(path.name), "another sheet was named"))
            continue
        for sheet in found:
            patients = [heading for heading in sheet.cells if role_of(heading) == "patient"]
            if patients and sheet.cells.index.isin(evidence.kept).any():
                evidence.unused.append(
                    (f"{sheet.name}, but for its patients", "another sheet was named")
                )
                yield sheet._replace(cells=sheet.cells[[*dict.fromkeys([sheet.key, *patients])]])
            else:
                evidence.unused.append((sheet.name, "another sheet was named"))


def _count_others(evidence: Evidence, listing: Listing, others: list[Path]) -> None:
    paired = {path for paths in listing.paired_masks().values() for path in paths if path}
    if paired:
        evidence.facts["Masks"] = f"{len(paired):,}, paired with X-rays by name"
    if spare := [mask.file for mask in listing.masks if str(mask.path) not in paired]:
        evidence.unused.append(
            (f"{len(spare):,} masks, such as {spare[0]}", "no X-ray has their name")
        )
    kinds = Counter(path.suffix.lower() for path in others)
    first = {path.suffix.lower(): printable(path.name) for path in others[::-1]}
    for suffix, count in kinds.items():
        files = first[suffix] + f" and {count - 1:,} more of its type" * (count > 1)
        evidence.unused.append((files, "neither an X-ray nor a label sheet"))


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


def gather(source: Path, options: Options) -> Evidence:
    root, listing, grids = list_source(source)
    if not (found := listing.xrays):
        raise InputError(f"No images in {root}" + f", where {source.name} lies" * bool(grids))
    paths, files = [str(xray.path) for xray in found], [xray.file for xray in found]
    xrays = pd.DataFrame({"path": paths, "file": files, **listing.paired_masks()}, dtype=object)
    evidence = Evidence(str(source), xrays, options)
    headers = read_headers([xray.path for xray in found])
    repeated = second_copies(found)
    evidence.leave_out(repeated, "in a folder that repeats the one around it")
    evidence.leave_out(viewer_images(listing, headers.index), "a viewer's image beside DICOM files")

    names = Names(root, found, headers["PatientID"].reindex(xrays.index, fill_value=""))
    stems = {xray.stem for xray in found}  # a text file of such a name is about one X-ray
    tables = [p for p in listing.others if cells.SHEET.fullmatch(p.name) and p.stem not in stems]
    _count_others(evidence, listing, sorted({*listing.others} - {*tables, source}))
    if grids:
        if not (joined := [*_join(evidence, source, grids, names)]):
            raise InputError(
                f"No column of {source} names any of the {len(found):,} images in {root}, "
                f"such as {files[0]}"
            )
        listed = pd.concat([sheet.cells[sheet.key] for sheet in joined]).index
        evidence.leave_out(xrays.index.difference(listed), f"not listed in {source.name}")
        evidence.missing = {sheet.name: sheet.missing for sheet in joined}
        beside = [path for path in tables if path.parent == source.parent and path != source]
        joined += _beside_named(evidence, beside, names)
    else:
        joined = [*_sheets_among(evidence, tables, names)]
        evidence.missing = {sheet.name: sheet.missing for sheet in joined}
    if joined:
        evidence.facts["Files"] = "; ".join(f"{s.key!r} in {s.name}" for s in joined)
    name_parts = [NAME_PART.findall(fold(xray.stem))[:MOST_PARTS] for xray in found]
    evidence.columns = [
        *_sheet_columns(joined),
        *_folder_columns(found),
        *_numbered("name", FILE_NAMES, name_parts),
        *(Column(field, HEADERS, headers[field]) for field in headers if headers[field].any()),
    ]
    return evidence
