"""The split, and the sites, that a source gives."""

import pandas as pd

from helpers.sources.evidence import FILE_NAMES, NONE, SHEET_NAME, SPLIT_FOLDER, Column, Evidence
from helpers.sources.flags import answers
from helpers.sources.labels import merged
from helpers.sources.names import SPLIT_WORDS, fold, plain, split_in


def _meanings(evidence: Evidence, column: Column) -> pd.Series:
    """The split of each cell, or nothing. A column such as `is_test` answers for one split."""
    if (split := split_in(column.name)) and (flags := answers(column.cells)) is not None:
        return flags.map({1: split, 0: "test" if split == "train" else "train"})
    cells = column.cells.unique()
    return column.cells.map({cell: split_in(merged(evidence, cell) or cell) for cell in cells})


def _like_splits(evidence: Evidence, column: Column) -> bool:
    """Whether its values are splits. A `test` column of results is not, nor one of "PCR test"."""
    if column.role or not 0 < column.values.nunique() <= 6:
        return column.role == "split" and len(column.values) > 0
    if answers(column.cells) is not None:
        words = plain(column.name).removeprefix("is").removeprefix("in").removesuffix("set")
        return words in SPLIT_WORDS and plain(column.name) not in ("test", "valid")
    values = column.values.unique()
    exact = any(plain(value) in SPLIT_WORDS for value in values)
    return exact or "train" in map(split_in, values) and all(map(split_in, values))


def _read(evidence: Evidence, column: Column) -> pd.Series:
    splits = _meanings(evidence, column)
    odd = splits.isna() & (column.cells != "") & ~splits.index.isin(evidence.left_out)
    for xray, cell in column.cells[odd.to_numpy()].items():
        raise evidence.question(
            f"the split {column.where(xray) or repr(cell)} is not train, validation or test. "
            f"Say which it is, as in --merge 'test={cell}', or add --ignore '{column.name}'"
        )
    return evidence.single(column, splits, "splits")


def _candidates(evidence: Evidence) -> list[Column]:
    """A sheet's column comes before the folders, the sheets' own names and the file names."""
    found = [c for c in evidence.free() if c.name != SHEET_NAME and _like_splits(evidence, c)]
    found = [column for column in found if plain(column.name) == "split"] or found
    for rival in found[1:]:
        if not _read(evidence, rival).sort_index().equals(_read(evidence, found[0]).sort_index()):
            raise evidence.question(
                f"is the split {found[0]} or {rival}? Say which with --split-column"
            )
    for name in (SPLIT_FOLDER, SHEET_NAME):
        found += [c for c in evidence.columns if c.name == name and not c.remark]
    for column in evidence.free(FILE_NAMES):
        splits = {SPLIT_WORDS.get(value) for value in column.cells[evidence.kept].unique()}
        found += [column] * (None not in splits and len(splits) > 1)
    return found


def find_splits(evidence: Evidence) -> pd.Series:
    """The split of each X-ray that is given one."""
    chosen = evidence.find(evidence.options.split_column)
    columns = [chosen] if chosen else []
    if not chosen and evidence.options.split_column != NONE:
        columns = _candidates(evidence)
    splits, used = pd.Series(dtype=object), list[Column]()
    for column in columns:
        if len(splits) < len(evidence.kept) and len(new := _read(evidence, column)):
            splits, used = splits.combine_first(new) if used else new, [*used, column]
        else:
            column.remark = f"the split comes from {used[0]}" if used else "it is empty"
    if used:
        evidence.use("Split", used)
    return splits


def find_sites(evidence: Evidence) -> pd.Series:
    """The site of each X-ray that is given one, in the first of its spellings."""
    name = evidence.options.site_column
    headed = [column for column in evidence.free() if column.role == "site" and name != NONE]
    exact = [column for column in headed if plain(column.name) == "site"]
    if not (columns := [*filter(None, [evidence.find(name)])] or exact or headed):
        return pd.Series(dtype=object)
    if len(columns) > 1:
        raise evidence.question(
            f"is the site {columns[0]} or {columns[1]}? Say which with --site-column"
        )
    evidence.use("Sites", columns)
    cells = columns[0].cells[columns[0].cells != ""]
    first = {fold(cell): " ".join(cell.split()) for cell in cells.unique()[::-1]}
    return evidence.single(columns[0], cells.map(fold).map(first), "sites")
