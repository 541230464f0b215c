"""A text file or workbook, however it was saved, as grids of text."""

import csv
import functools
import gzip
import io
import re
import unicodedata
import zipfile
import zlib
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from bs4 import UnicodeDammit
from python_calamine import CalamineError, CalamineWorkbook

from helpers.errors import InputError

MAX_BYTES = 150_000_000  # unpacked
MAX_CELLS = 10_000_000  # of a worksheet, empty ones included
ENCODINGS = ["utf-8", "cp1252"]  # unless a byte-order mark names another
SHEET = re.compile(r"(?i)[^~].*\.((csv|tsv|txt)(\.gz)?|xls[xmb]?|ods)")
ZIP, XLS = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"  # how they start: many an .xls file is text
FORMULA_ERRORS = {"#N/A", "#REF!", "#VALUE!", "#DIV/0!", "#NAME?", "#NUM!", "#NULL!"}
SAMPLE = 200  # lines, from which the separator is told


class Grid(NamedTuple):
    name: str  # of the worksheet, if the file has several
    rows: list[list[str]]
    fault: str = ""  # which matters only if the grid turns out to list X-rays


@functools.lru_cache(maxsize=4096, typed=True)
def _text(cell: object) -> str:
    """A spreadsheet holds 7 as 7.0. Text such as 007 stays, and a formula's error is nothing.
    The apostrophe that keeps our own sheets' text from being a formula is dropped.
    """
    text = re.sub(r"^'(?=[=+@-])", "", unicodedata.normalize("NFC", str(cell)).strip())
    return "" if text in FORMULA_ERRORS else re.sub(r"^(-?\d+)\.0$", r"\1", text)


def _separator(lines: list[str]) -> str:
    """The one that cuts the most lines into the same number of cells."""

    def regular_lines(separator: str) -> int:
        rows = csv.reader(filter(str.strip, lines), delimiter=separator, skipinitialspace=True)
        try:
            return max(Counter(len(row) for row in rows if len(row) > 1).values(), default=0)
        except csv.Error:
            return 0

    return max("\t;,|", key=regular_lines)


def _text_grid(content: bytes) -> Grid:
    """Quotation marks may stray, unless that could join several rows into one."""
    text = UnicodeDammit(content or b"\n", user_encodings=ENCODINGS).unicode_markup or ""
    lines = io.StringIO(text, newline=None).readlines()
    separator = _separator(lines[:SAMPLE])
    read = functools.partial(csv.reader, delimiter=separator, skipinitialspace=True)
    reader, start, rows = read(lines), 0, list[list[str]]()
    try:
        for row in reader:
            rows.append([*map(_text, row)])
            if reader.line_num > start + 1:
                next(read(lines[start : reader.line_num], strict=True))
            start = reader.line_num
    except csv.Error as error:
        return Grid("", rows, f"row {len(rows)}: a quotation mark is misplaced ({error})")
    return Grid("", rows)


def _require_compact(path: Path, height: int, width: int) -> None:
    if height * width > MAX_CELLS:
        raise InputError(
            f"{path} has cells as far as row {height:,} and column {width:,}, which is over the "
            f"limit of {MAX_CELLS:,} cells: delete any stray ones, or save it as CSV"
        )


def _check_archive(path: Path, archive: zipfile.ZipFile) -> None:
    """calamine fills in every cell up to the farthest, so we look for that one first."""
    if not {"[Content_Types].xml", "mimetype"} & {*archive.namelist()}:
        raise InputError(f"{path} is a zip archive: unpack it, and give the folder")
    parts = [part for part in archive.infolist() if re.search("(?i)[.](xml|bin)$", part.filename)]
    _require_small(path, sum(part.file_size for part in parts))
    for part in (part for part in parts if "worksheets/" in part.filename):
        filled = re.findall(rb'[<:]c [^>]*?r="([A-Z]+)(\d+)"[^>/]*>', archive.read(part))
        letters = max((cell[0] for cell in filled), key=lambda c: (len(c), c), default=b"")
        width = functools.reduce(lambda number, letter: 26 * number + letter - 64, letters, 0)
        _require_compact(path, max((int(cell[1]) for cell in filled), default=0), width)


def _worksheet(path: Path, book: CalamineWorkbook, name: str, is_ods: bool) -> list[list[str]]:
    """A cell that is merged over several rows, such as a patient's, counts in each of them."""
    page = book.get_sheet_by_name(name, load_merged_cells=not is_ods)
    _require_compact(path, *(last + 1 for last in page.end or (0, 0)))
    rows = [[*map(_text, row)] for row in page.to_python(skip_empty_area=False)]
    for (top, left), (bottom, _) in [] if is_ods else page.merged_cell_ranges:
        for row in rows[top + 1 : bottom + 1]:
            row[left : left + 1] = rows[top][left : left + 1]
    return rows


def _workbook_grids(path: Path) -> list[Grid]:
    is_ods, fault = False, ""
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            _check_archive(path, archive)
            is_ods = "content.xml" in archive.namelist()
            if is_ods and re.search(rb'rows-spanned="(?!1")', archive.read("content.xml")):
                fault = "cells are merged over rows: unmerge them, or save it as .xlsx"
    _require_small(path, path.stat().st_size)
    book = CalamineWorkbook.from_filelike(io.BytesIO(path.read_bytes()))
    return [
        Grid(name * (len(book.sheet_names) > 1), _worksheet(path, book, name, is_ods), fault)
        for name in book.sheet_names
    ]


def _require_small(path: Path, size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(f"{path} is over the limit of {MAX_BYTES // 10**6} MB for a sheet")


def read_grids(path: Path) -> list[Grid]:
    """One for a text file, or for each worksheet."""
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            if (start := file.read(len(ZIP))) in (ZIP, XLS):
                return _workbook_grids(path)
            content = start + file.read(MAX_BYTES)
        _require_small(path, len(content))
        return [_text_grid(content)]
    except (OSError, EOFError, zlib.error, zipfile.BadZipFile, CalamineError) as error:
        raise InputError(f"Cannot read {path} as a label sheet: {error}") from error
