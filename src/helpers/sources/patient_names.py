"""Which levels of folders, and which parts of file names, behave like patients."""

import re

import pandas as pd

from helpers.sources.evidence import FILE_NAMES, Column, Evidence
from helpers.sources.names import are_dates, fold
from helpers.sources.published import named_patients

MOST_XRAYS = 200  # of one patient. NIH's collection has one with 184.
MOST_JOINED = 4  # known patients, that one folder or file name may join
MANY = 20  # folders, which are then no mere parts of a download; or X-rays under one name
Signs = dict[Column, pd.Series]  # the patient that each column gives, for the X-rays that it can


def unlike_patients(names: pd.Series, labels: pd.Series) -> str:
    """Why the names cannot be patients', or "". Patients are many, with a few X-rays each."""
    sizes = names.value_counts()
    # A few words, such as viral and bacterial, are likelier to be kinds than a few numbers are.
    usual = 10 if all(re.search(r"\d", name) for name in sizes.index[:5]) else 4
    if len(sizes) <= labels[names.index].nunique() or (len(sizes) < 5 and sizes.median() > usual):
        return "too few names for patients, unless --patient-column says so"
    if sizes.median() > MOST_XRAYS / 2:
        return "too many X-rays to a name for patients"
    return "it holds dates" if are_dates(sizes.index) else ""


def repeats(names: pd.Series) -> bool:
    """An ID that hardly repeats may be an anonymiser's, one for each file."""
    return bool(names.duplicated().mean() >= 0.1)


def _forms(names: pd.Series) -> pd.Series:
    return names.map({name: re.sub(r"\d+", "0", name) for name in names.unique()})


def _without_batches(names: pd.Series, forms: pd.Series, is_large: pd.Series) -> pd.Series:
    """Drop a name that has more X-rays than a patient could, or that `is_large` and is formed
    like no other, as `scanner1` is among p1, p2 and p3.
    """
    is_odd = names.groupby(forms).transform("nunique") == 1
    return names[(names.map(names.value_counts()) <= MOST_XRAYS) & ~(is_odd & is_large)]


def _is_mixed(names: pd.Series, known: Signs) -> pd.Series:
    """Whether each X-ray's name lies on many patients whom a better sign knows."""
    is_mixed = pd.Series(False, names.index)
    for better in filter(repeats, known.values()):
        is_mixed |= better.reindex(names.index).groupby(names).transform("nunique") > MOST_JOINED
    return is_mixed


def _without_mixed(names: pd.Series, known: Signs) -> pd.Series:
    is_mixed = _is_mixed(names, known)
    return names[~is_mixed] if is_mixed.mean() < 0.5 else names.iloc[:0]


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
            levels[column] = _without_batches(names, _forms(names), is_class & (in_class > 10))
    return levels


def from_folders(evidence: Evidence, labels: pd.Series, known: Signs) -> Signs:
    """For each X-ray, the outermost level that is like patients."""
    levels = _like_patients(evidence, labels)
    signs, taken = {}, pd.Index([], int)
    for at, (column, names) in enumerate(levels.items()):
        lower = [*levels.values()][at + 1 :]
        mixes = names.nunique() < MANY and _is_mixed(names, known).mean() >= 0.5
        if names.empty or mixes or any(_holds_patients(names, inner) for inner in lower):
            column.remark = "each folder holds many patients"
        elif len(names := names.drop(taken, errors="ignore")):
            signs[column], taken = names, taken.union(names.index)
        else:
            column.remark = "it lies inside the patients' folders"
    return signs


def _from_collections(evidence: Evidence, labels: pd.Series, known: Signs) -> Signs:
    """The names that public collections give. A viewer also calls its exports IM-0001."""
    names = named_patients(evidence.xrays["file"][labels.index]).dropna().astype(object)
    names = _without_mixed(names, known)
    if names.empty or (names.nunique() <= labels[names.index].nunique() and len(names) > 10):
        return {}
    return {Column("as public collections give them", FILE_NAMES, names): names}


def from_file_names(
    evidence: Evidence, labels: pd.Series, splits: pd.Series, known: Signs
) -> Signs:
    """For each X-ray, the first part of its name that repeats like patients, as in 0007_002.png.
    Numbering may restart in each class and split, so only repeats within one count.
    """
    signs = _from_collections(evidence, labels, known)
    rest = labels.index.difference([xray for names in signs.values() for xray in names.index])
    parts = [column for column in evidence.columns if column.origin == FILE_NAMES]
    scope = labels + "/" + splits.reindex(labels.index, fill_value="") + "/"
    start = pd.Series("", labels.index, object)  # of each name, up to the present part
    for column, after in zip(parts, [*parts[1:], None], strict=False):
        cells = column.cells[labels.index]
        start = start + "/" + cells
        is_code = cells.str.fullmatch(r"[^\W\d]+\d+")  # such as p12, which may stand anywhere
        goes_on = after.cells[labels.index] != "" if after else False
        names = cells[rest][(is_code | goes_on)[rest]]
        if names.empty or column.is_used or column.remark:
            continue
        whole = start.mask(is_code, cells)[names.index]
        forms = _forms(whole)
        names = _without_batches(names, forms, names.map(names.value_counts()) > MANY)
        if names.nunique() < 5 or unlike_patients(names, labels):
            continue
        # A name that stands alone is a patient's if names of its form repeat beyond chance.
        is_usual = (scope[whole.index] + whole).duplicated().groupby(forms).transform("mean") >= 0.1
        again = (scope + start)[names.index].duplicated()
        names = _without_mixed(names[is_usual[names.index] | names.isin(names[again])], known)
        if len(names):
            signs[column], rest = names, rest.difference(names.index)
    return signs
