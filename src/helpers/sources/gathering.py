"""Gather the evidence on a folder or sheet: folder names, file names, DICOM headers and sheets."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from helpers.errors import InputError
from helpers.settings.options import Options
from helpers.sources import cells, sheets
from helpers.sources.columns import folder_columns, name_columns, sheet_columns
from helpers.sources.evidence import HEADERS, Column, Evidence
from helpers.sources.headers import read_headers
from helpers.sources.listing import list_source
from helpers.sources.matching import Names
from helpers.sources.names import fold, plain, printable, role_of
from helpers.sources.strays import second_copies, viewer_images
from helpers.sources.tree import Listing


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
                yield from _join(evidence, path, cells.read_grids(path), names)
            except InputError as error:
                raise InputError(f"{error}. To do without it, add --ignore '{file}'") from error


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


def _named_sheet(
    evidence: Evidence, source: Path, grids: list[cells.Grid], names: Names
) -> list[sheets.Sheet]:
    """A sheet that is given in place of a folder says which X-rays there are."""
    if not (joined := [*_join(evidence, source, grids, names)]):
        raise InputError(
            f"No column of {source} names any of the {len(names.xrays):,} images in {names.root}, "
            f"such as {names.xrays[0].file}"
        )
    listed = pd.concat([sheet.cells[sheet.key] for sheet in joined]).index
    evidence.leave_out(evidence.xrays.index.difference(listed), f"not listed in {source.name}")
    return joined


def gather(source: Path, options: Options) -> Evidence:
    root, listing, grids = list_source(source)
    if not (found := listing.xrays):
        raise InputError(f"No images in {root}" + f", where {source.name} lies" * bool(grids))
    paths, files = [str(xray.path) for xray in found], [xray.file for xray in found]
    xrays = pd.DataFrame({"path": paths, "file": files, **listing.paired_masks()}, dtype=object)
    evidence = Evidence(str(source), xrays, options)
    headers = read_headers([xray.path for xray in found])
    evidence.leave_out(second_copies(found), "in a folder that repeats the one around it")
    evidence.leave_out(viewer_images(listing, headers.index), "a viewer's image beside DICOM files")

    names = Names(root, found, headers["PatientID"].reindex(xrays.index, fill_value=""))
    stems = {xray.stem for xray in found}  # a text file of such a name is about one X-ray
    tables = [p for p in listing.others if cells.SHEET.fullmatch(p.name) and p.stem not in stems]
    _count_others(evidence, listing, sorted({*listing.others} - {*tables, source}))
    if grids:
        joined = _named_sheet(evidence, source, grids, names)
        beside = [path for path in tables if path.parent == source.parent and path != source]
        joined += _beside_named(evidence, beside, names)
    else:
        joined = [*_sheets_among(evidence, tables, names)]
    if joined:
        evidence.facts["Files"] = "; ".join(f"{sheet.key!r} in {sheet.name}" for sheet in joined)
    evidence.missing = {sheet.name: sheet.missing for sheet in joined}
    evidence.columns = [
        *sheet_columns(joined),
        *folder_columns(found),
        *name_columns(found),
        *(Column(field, HEADERS, headers[field]) for field in headers if headers[field].any()),
    ]
    return evidence
