"""Which levels of folders behave like patients."""

import pandas as pd

from helpers.sources.columns import name_parts
from helpers.sources.evidence import FOLDERS, Column, Evidence
from helpers.sources.names import are_dates, fold
from helpers.sources.patient_names import from_parts, identifiers
from helpers.sources.patient_signs import (
    MANY,
    Signs,
    forms_of,
    lie_on_many,
    spread,
    unlike_patients,
    without_batches,
)


def _holds_patients(upper: pd.Series, lower: pd.Series) -> bool:
    """Whether a few folders, such as batches or visits, each hold many patients' folders."""
    if upper.nunique() >= 10 or lower.nunique() <= 2 * upper.nunique():
        return False
    pairs = pd.concat([upper, lower], axis=1, join="inner", keys=["upper", "lower"])
    pairs = pairs.drop_duplicates()
    return pairs["upper"].value_counts().median() > 10 or pairs["lower"].duplicated().mean() > 0.3


def _like_patients(evidence: Evidence, labels: pd.Series) -> Signs:
    levels, under_dates = {}, False
    for column in evidence.levels():
        names = evidence.values(column).map(fold)
        if names.empty:
            continue
        days = under_dates and names.str.fullmatch(r"[0-2]?\d|3[01]").all()
        under_dates = days or are_dates(names.unique())
        column.remark = "it holds dates" if days else unlike_patients(names, labels)
        if not column.remark:
            in_class = names.groupby([labels[names.index], names]).transform("size")
            is_class = in_class == labels.map(labels.value_counts())[names.index]
            levels[column] = without_batches(names, forms_of(names), is_class & (in_class > 10))
    return levels


def _by_parts(evidence: Evidence, level: Column, names: pd.Series, labels: pd.Series) -> Signs:
    """A folder may be one visit, with its patient in a part of its name, as 0007_march is."""
    folders = names.drop_duplicates()
    parts, signs = name_parts(folders, f"{level.name}, part ", FOLDERS), {}
    for part, owners in from_parts(evidence, parts, labels[folders.index], None, {}).items():
        if owners.duplicated().any() and owners.value_counts().median() <= 10:
            signs[part] = names.map(dict(zip(folders[owners.index], owners, strict=True))).dropna()
    return signs


def _joining_ids(names: pd.Series, outer: Signs) -> pd.Series | None:
    """IDs that recur in several outer folders, which hold one each, and so are their visits."""
    for visits in outer.values():
        ids = identifiers(names.reindex(visits.drop_duplicates().index).dropna())
        if len(ids) and spread(visits, names) < 0.5:
            return names[names.isin(ids)]
    return None


def _ask_if_batches(evidence: Evidence, level: Column, names: pd.Series, labels: pd.Series) -> None:
    """Folds and sites are few and large, and hold several classes. So may a few patients."""
    sizes = names.value_counts()
    if len(sizes) < MANY and sizes.median() > 10 and spread(names, labels) > 0.9:
        raise evidence.question(
            f"{len(sizes)} folders each hold several classes. Add --patient-column {level.name} "
            f"if they are patients, --site-column {level.name} if sites, or --ignore {level.name}"
        )


def from_folders(evidence: Evidence, labels: pd.Series, known: Signs) -> Signs:
    """For each X-ray, the outermost level that is like patients, and any IDs inside it."""
    levels = _like_patients(evidence, labels)
    signs, taken = Signs(), pd.Index([], int)
    for at, (column, names) in enumerate(levels.items()):
        lower = [*levels.values()][at + 1 :]
        mixes = names.nunique() < MANY and lie_on_many(names, known).mean() >= 0.5
        if names.empty or mixes or any(_holds_patients(names, inner) for inner in lower):
            column.remark = "each folder holds many patients"
        elif len(outermost := names.drop(taken, errors="ignore")):
            if not known:
                _ask_if_batches(evidence, column, outermost, labels)
            signs |= {column: outermost} | _by_parts(evidence, column, outermost, labels)
            taken = taken.union(outermost.index)
        elif (joining := _joining_ids(names, signs)) is not None:
            signs[column] = joining
        else:
            column.remark = "it lies inside the patients' folders"
    return signs
