"""Turn folders, file names and sheets into columns of evidence."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby, zip_longest
from pathlib import Path

import pandas as pd

from helpers.sources.evidence import FILE_NAMES, FOLDERS, SHEET_NAME, SPLIT_FOLDER, Column
from helpers.sources.flags import ONE_HOT, one_hot
from helpers.sources.names import SPLIT_WORDS, class_key, fold, plain, role_of, split_in
from helpers.sources.sheets import Sheet
from helpers.sources.tree import Found

NAME_PART = re.compile(
    r"""
    \d+(?:\.\d+){6,}                                            # a DICOM UID
    | \d{4}[-_.]\d\d[-_.]\d\d(?!\d)                             # a date
    | \d\d?[.:]\d\d[.:]\d\d(?!\d)                               # a time of day
    | [\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]+                     # a UUID
    | (?!\d+[a-f](?![^\W_]))[\da-f]{8,}(?![^\W_])               # a hash
    | [^\W\d_]*\d+(?=[^\W\d_]+\d*(?![^\W_]))                    # the p12 of p12b
    | [^\W_]+
    """,
    re.VERBOSE,
)
MOST_PARTS = 8  # of a file's name
SPLIT_WORD = re.compile("|".join(sorted(SPLIT_WORDS, reverse=True)), re.IGNORECASE)


def _numbered(name: str, origin: str, rows: list[list[str]], xrays: pd.Index) -> Iterator[Column]:
    for number, level in enumerate(zip_longest(*rows, fillvalue=""), 1):
        yield Column(f"{name}{number}", origin, pd.Series(level, xrays, object))


def name_parts(names: pd.Series, title: str, origin: str) -> list[Column]:
    parts = [NAME_PART.findall(fold(name))[:MOST_PARTS] for name in names]
    return [*_numbered(title, origin, parts, names.index)]


def name_columns(xrays: list[Found]) -> list[Column]:
    return name_parts(pd.Series([xray.stem for xray in xrays]), "name", FILE_NAMES)


def _split_folders(names: set[str]) -> dict[str, str]:
    """The names that give a split, each with what else it says. A longer name gives one only beside
    its like: `train_images` and `test_images` say no more, but `train_tb` beside `test_tb` and
    `train_normal` beside `test_normal` say the class.
    """
    rests = {name: SPLIT_WORD.sub("", name, 1).strip(" _-.") for name in filter(split_in, names)}
    splits = defaultdict(set)
    for name, rest in rests.items():
        splits[plain(rest)].add(split_in(name))
    paired = {rest for rest, found in splits.items() if rest and len(found) > 1}
    longer = {
        name: rest * (len(paired) > 1) for name, rest in rests.items() if plain(rest) in paired
    }
    return longer | {name: "" for name in names if plain(name) in SPLIT_WORDS}


def folder_columns(xrays: list[Found]) -> Iterator[Column]:
    """The levels of folders, less those that only name a split, which are a column of their own."""
    rests = _split_folders({name for xray in xrays for name in xray.place})
    levels = [[*filter(None, map(rests.get, xray.place, xray.place))] for xray in xrays]
    yield from _numbered("folder", FOLDERS, levels, pd.RangeIndex(len(xrays)))
    if splits := {name: SPLIT_WORDS.get(plain(name)) or split_in(name) for name in rests}:
        nearest = [next(filter(None, map(splits.get, xray.place[::-1])), "") for xray in xrays]
        yield Column(SPLIT_FOLDER, FOLDERS, pd.Series(nearest, dtype=object))


def _stacked(sheets: list[Sheet]) -> Iterator[Column]:
    """Columns under one heading are one column, so train.csv and test.csv add up."""
    splits = [split_in(Path(sheet.name).name) for sheet in sheets]
    pieces: dict[str, list[tuple[Sheet, pd.Series]]] = defaultdict(list)
    for sheet, split in zip(sheets, splits, strict=True):
        table = sheet.cells.drop(columns=[sheet.key] * (role_of(sheet.key) != "patient"))
        if split and len({*splits} - {None}) > 1:
            table = table.assign(**{SHEET_NAME: split})
        for heading in table:
            key = class_key(heading) or heading
            earlier = pieces.get(key, []) if role_of(heading) == "patient" else []
            if any(table.index.isin(other.index).any() for _, other in earlier):
                key += sheet.name  # two sheets may number their patients differently
            pieces[key].append((sheet, table[heading]))
    for parts in pieces.values():
        names = [sheet.name for sheet, _ in parts]
        origin = " and ".join(names if len(names) < 4 else [names[0], f"{len(names) - 1} more"])
        rows = [(sheet.name, row) for sheet, _ in parts for row in sheet.rows]
        cells = pd.concat([column for _, column in parts]).astype(object)
        yield Column(str(parts[0][1].name), origin, cells, rows)


def sheet_columns(sheets: list[Sheet]) -> Iterator[Column]:
    """One more column stands for any that are one-hot."""
    for origin, neighbours in groupby(_stacked(sheets), lambda column: column.origin):
        yield from (columns := list(neighbours))
        run, classes = one_hot({column.name: column.cells for column in columns})
        for column in (column for column in columns if column.name in run):
            column.is_used = True
        if run:
            yield Column(ONE_HOT, origin, classes, columns[0].rows)
