"""Which column holds the labels."""

import re
from collections.abc import Collection

import pandas as pd

from helpers.sources.evidence import FILE_NAMES, FOLDERS, SPLIT_FOLDER, Column, Evidence
from helpers.sources.flags import ONE_HOT, answers
from helpers.sources.names import are_ids, class_key, is_diagnosis, plain, some

MOST_CLASSES = 20


def _like_classes(values: pd.Series) -> bool:
    """Few names, and not a handful of X-rays to each of many, as with patients."""
    sizes = values.map(class_key).value_counts()
    if not 2 <= len(sizes) <= MOST_CLASSES or are_ids(values.unique()):
        return False
    return len(sizes) < 6 or sizes.median() >= 10 or _has_diagnosis(values)


def _has_diagnosis(values: pd.Series) -> bool:
    return any(map(is_diagnosis, values.unique()))


def _classes(values: pd.Series) -> set[str]:
    return {*map(class_key, values.unique())}


def _pairs(first: pd.Series, second: pd.Series) -> pd.DataFrame:
    """The combinations in which two columns' values occur."""
    both = pd.concat([first, second], axis=1, join="inner", keys=["first", "second"])
    return both.drop_duplicates().map(class_key).drop_duplicates()


def _say_the_same(first: pd.Series, second: pd.Series) -> bool:
    """Whether they differ at most in their words, as 0 and 1 do from normal and tb."""
    pairs = _pairs(first, second)
    return len(pairs) > 0 and pairs["first"].is_unique and pairs["second"].is_unique


def _which(evidence: Evidence, columns: list[Column], advice: str = "") -> Exception:
    rivals = " or ".join(map(evidence.shown, columns))
    return evidence.question(
        f"are the classes {rivals}? Say which, as in --label-column '{columns[-1].name}'{advice}"
    )


def _in_file_names(evidence: Evidence) -> Column | None:
    """A part of every name that is a diagnosis, or a 0 or 1 that does not count a patient's
    X-rays, as the names would differ without it.
    """
    parts = evidence.free(FILE_NAMES)
    for column in parts:
        values = evidence.values(column)
        if len(values) < len(evidence.kept) or not _like_classes(values):
            continue
        if _has_diagnosis(values) and not values.str.contains(r"(?<!covid1)(?<!covid)\d").any():
            return column
        others = pd.DataFrame({c.name: c.cells for c in parts if c is not column}, values.index)
        if _classes(values) == {"0", "1"} and len(parts) > 1 and not others.duplicated().any():
            return column
    return None


def _holds_most(evidence: Evidence, level: Column) -> bool:
    """Whether the folders hold most of the X-rays, an unlabelled test folder aside, and not just a
    download's illustrations.
    """
    values, among = evidence.values(level), evidence.kept
    for splits in (column.cells for column in evidence.columns if column.name == SPLIT_FOLDER):
        among = among[splits[among].isin(splits[values.index])]
    return len(values) > len(among) / 2 or _has_diagnosis(values)


def _counts_visits(level: Column, above: list[Column]) -> bool:
    """Whether the folders are numbered, as study1 and study2 are, inside more numerous ones."""
    names = level.values.unique()
    numbered = len({re.sub(r"\d+", "", name) for name in names}) == 1
    return numbered and any(upper.values.nunique() > len(names) for upper in above)


def _in_folders(evidence: Evidence, must_choose: bool) -> Column | None:
    """The first level that is like classes. A lower one that holds nearly all the X-rays is its
    rival if its names recur in several folders, or if they alone are diagnoses.
    """
    levels = evidence.levels()
    levels = [
        level
        for at, level in enumerate(levels)
        if _like_classes(evidence.values(level))
        and _holds_most(evidence, level)
        and not _counts_visits(level, levels[:at])
    ]
    for lower in levels[1:]:
        above, below = evidence.values(levels[0]), evidence.values(lower)
        pairs = _pairs(above, below)
        recurring = pairs.loc[pairs["second"].duplicated(), "second"]
        crosses = len({name for name in recurring if not re.search(r"\d", name)}) > 1
        if len(below) < 0.9 * len(above) or (_has_diagnosis(above) and not _has_diagnosis(below)):
            continue
        only_below = _has_diagnosis(below) and not _has_diagnosis(above)
        if only_below and (len(recurring) or pairs["first"].nunique() == 1):
            return lower
        if (only_below or crosses) and must_choose:
            raise _which(
                evidence, [levels[0], lower], f". Sites are --site-column {levels[0].name}"
            )
    return levels[0] if levels else None


def _without_sheet(evidence: Evidence, only_class: str) -> Column | None:
    folders = _in_folders(evidence, must_choose=True)
    if folders and _has_diagnosis(evidence.values(folders)):
        return folders
    names = None if is_diagnosis(only_class) and not folders else _in_file_names(evidence)
    if folders and names and not _say_the_same(evidence.values(folders), evidence.values(names)):
        raise _which(evidence, [folders, names], f". Sites are --site-column {folders.name}")
    return folders or names


def _in_sheets(evidence: Evidence, folders: Column | None) -> Column | None:
    """By its heading, as one-hot columns, or by holding the same words as those or the folders."""
    free = [column for column in evidence.free() if len(evidence.values(column))]
    found = [column for column in free if column.role == "label" or column.name == ONE_HOT]
    # A `label` may also hold the corners of boxes, as SIIM's does.
    found = [c for c in found if c.values.str.contains(r"\d[ ,]+\d").mean() < 0.1] or found
    for best in (lambda c: plain(c.name) == "label", lambda c: c.role == "label"):
        origins = {column.origin for column in found if best(column)}
        found = [column for column in found if best(column) or column.origin not in origins]
    words = {
        w for c in [*found, *filter(None, [folders])] for w in _classes(c.values) if w.isalpha()
    }
    words -= {"yes", "no", "true", "false", "y", "n"}
    alike = [c for c in free if c not in found and not c.role and _classes(c.values) <= words]
    found = sorted(found + alike, key=lambda column: -len(column.values))
    for rival in found[1:]:
        first, other = evidence.values(found[0]), evidence.values(rival)
        if not (other.index.isin(first.index).all() and _say_the_same(first, other)):
            raise _which(evidence, [rival, found[0]])
        rival.remark = f"it says the same as {found[0].name!r}"
    return found[0] if found else None


def _only_candidate(evidence: Evidence) -> Column | None:
    """With no other source of labels, a sheet's one remaining column is taken for them. If it has
    several, one that names a diagnosis is asked about.
    """
    columns = [column for column in evidence.free() if not column.role and len(column.values)]
    if len(columns) == 1 and _like_classes(evidence.values(columns[0])):
        return columns[0]
    flags = [column.name for column in columns if answers(column.cells) is not None]
    if len(flags) > max(1, len(columns) / 2):
        raise evidence.question(
            f"the sheet has a column for each finding: {some(flags, 20)}. "
            "Say which to detect, with --detect NAME"
        )
    for column in (column for column in columns if column.name not in flags):
        if _like_classes(values := evidence.values(column)) and _has_diagnosis(values):
            raise _which(evidence, [column], ", or add --label-column none")
    return None


def _ask_about_rivals(evidence: Evidence, names: Column) -> None:
    """Stop at a sheet's column that may be the labels under any heading: one that nearly follows
    the folders, or one like classes beside folders that are only numbered, or name no diagnosis.
    """
    filed = evidence.values(names)
    for column in (column for column in evidence.free() if not column.role):
        listed = evidence.values(column)
        if not len(listed) or not _like_classes(listed) or _say_the_same(listed, filed):
            continue
        counts = pd.crosstab(listed, filed)
        alike = min(counts.max(axis=0).sum(), counts.max(axis=1).sum()) / max(counts.sum().sum(), 1)
        follows = alike >= 0.75 and len(listed) >= 20 and counts.idxmax().is_unique
        are_numbered = filed.str.contains(r"\d").all() and not _has_diagnosis(filed)
        if follows or are_numbered or _has_diagnosis(listed) and not _has_diagnosis(filed):
            raise _which(evidence, [names, column])


def by_class_names(evidence: Evidence, classes: Collection[str]) -> Column | None:
    """The nearest folder above each X-ray that names a profile's class, unless a sheet labels."""
    if any(column.role == "label" for column in evidence.free()):
        return None
    levels = evidence.levels()
    nearest = pd.Series("", evidence.xrays.index, object)
    for level in levels:
        is_class = level.cells.map(class_key).isin(classes)
        nearest, level.is_used = nearest.mask(is_class, level.cells), bool(is_class.any())
    if not (used := [level for level in levels if level.is_used]):
        return None
    return Column("those that name a class", FOLDERS, nearest.mask(nearest == "", used[0].cells))


def choose(evidence: Evidence, only_class: str) -> list[Column]:
    """The columns that give the labels: the first for the X-rays that it lists, and so on."""
    folders = _in_folders(evidence, must_choose=False)
    if not (sheet := _in_sheets(evidence, folders)):
        column = _without_sheet(evidence, only_class)
        if not column and not is_diagnosis(only_class):
            column = _only_candidate(evidence)
        elif column:
            _ask_about_rivals(evidence, column)
        return [column] if column else []
    if not folders:
        return [sheet]
    listed, filed = evidence.values(sheet), evidence.values(folders)
    unlisted = filed.index.difference(sheet.cells.index)
    if _classes(listed) & _classes(filed):
        return [sheet, folders] if len(unlisted) else [sheet]
    are_classes = _has_diagnosis(filed)
    if len(unlisted) and _say_the_same(listed, filed) and listed.nunique() > 1:
        sheet.remark = "it says the same as the folders, of fewer X-rays"
        return [folders]
    doubtful = len(unlisted) and (are_classes or len(unlisted) > len(filed) / 2)
    if doubtful or (sheet.name == ONE_HOT and are_classes):
        raise _which(evidence, [folders, sheet])
    return [sheet]
