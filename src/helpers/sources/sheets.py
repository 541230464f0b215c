"""Join a sheet's rows to the X-rays that they name."""

import re
from pathlib import Path
from statistics import median_low
from typing import NamedTuple

import pandas as pd

from helpers.errors import InputError
from helpers.images.reader import SUFFIXES
from helpers.sources.cells import Grid
from helpers.sources.matching import Matches, Names, without_tag
from helpers.sources.names import fold, plain, role_of

HEADER_WITHIN = 50  # rows
NUMBER = re.compile(r"[-+]?\d*\.?\d*")


class Sheet(NamedTuple):
    name: str
    cells: pd.DataFrame  # indexed by X-ray, with a row for each time that the sheet names it
    rows: list[int]  # the number that a spreadsheet shows for each
    key: str  # the heading of the column that names the X-rays
    missing: list[str]  # its cells that name none


def _names_image(cell: str) -> bool:
    return Path(cell).suffix.lower() in SUFFIXES


def _header(rows: list[list[str]]) -> tuple[int, list[str]]:
    """The position of the first row under the header, and the headings. A title is passed over,
    and a column without a heading is called by its number.
    """
    top = {at: row for at, row in enumerate(rows[:HEADER_WITHIN]) if any(row)}
    filled = {at: sum(map(bool, row)) for at, row in top.items()}
    known = (at for at, row in top.items() if len({*map(role_of, row)} - {None}) > 1)
    usual = max(median_low(filled.values()), min(2, max(filled.values())))
    at = next(known, next(at for at in top if filled[at] >= usual))
    if any(map(_names_image, top[at])):
        return at, [f"column{n + 1}" for n in range(max(map(len, rows)))]
    headings: list[str] = []
    for number, cell in enumerate(top[at], 1):
        heading = " ".join(cell.split()) or f"column{number}"
        headings.append(f"{heading} ({number})" if heading in headings else heading)
    return at + 1, headings


def as_table(grid: Grid) -> tuple[pd.DataFrame, str]:
    """The rows under the header, indexed by the number that a spreadsheet shows; and any fault."""
    if not any(map(any, grid.rows[:HEADER_WITHIN])):
        return pd.DataFrame(), grid.fault
    start, headings = _header(grid.rows)
    width, header = len(headings), grid.rows[start - 1] if start else None
    rows = {n: r for n, r in enumerate(grid.rows[start:], start + 1) if any(r) and r != header}
    long = (number for number, row in rows.items() if any(row[width:]))
    fault = next((f"row {n}: more cells than headings; quote any separator" for n in long), "")
    cells = [row[:width] + [""] * (width - len(row)) for row in rows.values()]
    return pd.DataFrame(cells, [*rows], headings, dtype=object), grid.fault or fault


def _matches(column: pd.Series, names: Names, beside: Path, trusted: bool) -> tuple[Matches, bool]:
    """What the cells name, and whether those are files. An age or a row number can match a file
    called 42.png, so numbers count only if they behave like the names of these X-rays.
    """
    cells = [cell for cell in column.unique() if cell]
    if not trusted and len(cells) < 0.9 * len(column) and all(map(NUMBER.fullmatch, cells)):
        return {}, False
    for spellings in filter(None, [{cell: cell for cell in cells}, without_tag(cells)]):
        files = names.files(spellings, beside)
        found = max(files, names.studies(spellings) if len(files) < len(cells) else {}, key=len)
        named = sum(map(len, found.values()))
        fits = len(found) > len(cells) / 2 and named > len(names.xrays) / 2
        if found and (trusted or fits or not all(map(NUMBER.fullmatch, found))):
            return {spellings[cell]: xrays for cell, xrays in found.items()}, found is files
    return {}, False


def _key(
    table: pd.DataFrame, names: Names, beside: Path, chosen: str | None
) -> tuple[str, Matches, bool]:
    """The column that names the most X-rays one by one or, failing that, by study or patient."""
    picked = [heading for heading in table if chosen and plain(heading) == plain(chosen)]
    headed = picked or [heading for heading in table if role_of(heading) == "file"]
    others = [] if picked else [heading for heading in table if heading not in headed]
    if headed or any(map(_names_image, table.head(1).to_numpy().ravel())):
        # If the files that it names are not here, patient 7 is not the file 7.png.
        others = [heading for heading in others if not table[heading].str.isdecimal().any()]
    for headings in (headed, others):
        ranked = []
        for heading in headings:
            trusted = heading in headed or role_of(heading) == "patient"
            found, are_files = _matches(table[heading], names, beside, trusted)
            has_names = not all(map(str.isdecimal, found))
            rank = (are_files and has_names, len(found), not heading.startswith("column"))
            ranked += [(rank, (heading, found, are_files))] * bool(found)
        if ranked:
            return max(ranked, key=lambda item: item[0])[1]
    return "", {}, False


def _nearest(found: list[int], row: pd.Series, names: Names, beside: Path) -> list[int]:
    """Of namesakes, those below the sheet, and in the folders that the row's other cells name."""
    cells = {*map(fold, row)}
    fits = {
        n: (names.xrays[n].path.is_relative_to(beside), len(cells & {*names.above[n]}))
        for n in found
    }
    best = max(fits.values())
    return [number for number in found if fits[number] == best]


def join(name: str, grid: Grid, names: Names, beside: Path, chosen: str | None) -> Sheet | None:
    """The grid's rows by X-ray, or None if it names none of them."""
    table, fault = as_table(grid)
    key, matches, are_files = _key(table, names, beside, chosen)
    if not matches:
        return None
    if fault:
        raise InputError(f"{name}, {fault}")
    pairs, missing = [], []
    for row, cell in table[key].items():
        found = matches.get(cell, [])
        if are_files and len(found) > 1:
            found = _nearest(found, table.loc[row], names, beside)
            if len(found) > 1:
                first, second = (names.xrays[number].file for number in found[:2])
                raise InputError(
                    f"{name}, row {row}: {cell!r} matches both {first} and {second}; give its path"
                )
        pairs += [(row, number) for number in found]
        if not found:
            is_private = not are_files and role_of(key) == "patient"
            missing.append(cell if cell and not is_private else f"{name}, row {row}")
    rows, xrays = map(list, zip(*pairs, strict=True))
    return Sheet(name, table.loc[rows].set_axis(xrays), rows, key, [*dict.fromkeys(missing)])
