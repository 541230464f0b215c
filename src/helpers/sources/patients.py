"""Which X-rays are of one patient. Every sign counts, since grouping too much costs a little
precision and grouping too little gives a wrong score.
"""

import re
from collections import defaultdict

import pandas as pd
from scipy.cluster.hierarchy import DisjointSet

from helpers.sources.evidence import FILE_NAMES, FOLDERS, HEADERS, NONE, Column, Evidence
from helpers.sources.names import are_dates, fold, is_nobody, plain
from helpers.sources.published import named_patients

MOST_XRAYS = 200  # of one patient. NIH's collection has one with 184.
MOST_JOINED = 4  # known patients, that one folder or file name may join
Signs = dict[Column, pd.Series]  # the patient that each column gives, for the X-rays that it can


def _unlike_patients(names: pd.Series, labels: pd.Series) -> str:
    """Why the names cannot be patients', or "". Patients are many, with a few X-rays each."""
    sizes = names.value_counts()
    if sizes.empty or are_dates(sizes.index):
        return "it holds dates"
    if len(sizes) <= labels[names.index].nunique() or (len(sizes) < 5 and sizes.median() > 10):
        return "too few names for patients"
    return "too many X-rays to a name for patients" * bool(sizes.median() > MOST_XRAYS / 2)


def _without_batches(names: pd.Series, is_large: pd.Series) -> pd.Series:
    """Drop a name that has more X-rays than a patient could, or that `is_large` and is formed
    like no other, as `scanner1` is among p1, p2 and p3.
    """
    sizes = names.value_counts()
    forms = pd.Series([re.sub(r"\d+", "0", name) for name in sizes.index], sizes.index)
    odd = names.isin(forms.drop_duplicates(keep=False).index) & is_large
    return names[(names.map(sizes) <= MOST_XRAYS) & ~odd]


def _without_mixed(names: pd.Series, known: Signs) -> pd.Series:
    """Drop a name that lies on many patients whom a better sign knows. An ID that never repeats
    may be an anonymiser's, one for each file, and is no such sign.
    """
    for better in (better for better in known.values() if not better.is_unique):
        joined = better.reindex(names.index).groupby(names).transform("nunique")
        is_mixed = joined > MOST_JOINED
        names = names[~is_mixed] if is_mixed.mean() < 0.5 else names[:0]
    return names


def _one_name_each(names: pd.Series) -> pd.Series:
    """Two patients under whom a sheet lists the same X-ray count as one."""
    first = names[~names.index.duplicated()]
    same = DisjointSet(names.unique())
    for pair in {*zip(names, first[names.index], strict=True)}:
        same.merge(*pair)
    return first.map({name: min(group) for group in same.subsets() for name in group})


def _stated(evidence: Evidence, columns: list[Column], labels: pd.Series) -> Signs:
    """IDs from a sheet or the headers, unless each class has just one, as from an anonymiser."""
    signs = {}
    for column in columns:
        folded = {cell: None if is_nobody(cell) else fold(cell) for cell in column.cells.unique()}
        names = _one_name_each(
            column.cells.map(folded).dropna().drop(evidence.left_out, errors="ignore")
        )
        sizes = names.value_counts()
        if len(sizes) > labels[names.index].nunique() or sizes.median() <= 10:
            signs[column] = names
        else:
            column.remark = "one ID for a whole class" if len(sizes) else "it names nobody"
    return signs


def _holds_patients(upper: pd.Series, lower: pd.Series) -> bool:
    """Whether a few folders, such as batches or visits, each hold many patients' folders."""
    pairs = pd.concat([upper, lower], axis=1, join="inner", keys=["upper", "lower"])
    pairs = pairs.drop_duplicates()
    if upper.nunique() >= 10 or lower.nunique() <= 2 * upper.nunique():
        return False
    return pairs["upper"].value_counts().median() > 10 or pairs["lower"].duplicated().mean() > 0.3


def _from_folders(evidence: Evidence, labels: pd.Series, known: Signs) -> Signs:
    """For each X-ray, the outermost level that is like patients."""
    levels, under_dates = {}, False
    for column in evidence.free(FOLDERS):
        names = evidence.values(column).map(fold)
        if names.empty or not column.name.startswith("folder"):
            continue
        days = under_dates and names.str.fullmatch(r"[0-2]?\d|3[01]").all()
        under_dates = days or are_dates(names.unique())
        column.remark = "it holds dates" if days else _unlike_patients(names, labels)
        if not column.remark:
            in_class = names.groupby([labels[names.index], names]).transform("size")
            whole_class = in_class == labels.map(labels.value_counts())[names.index]
            levels[column] = _without_mixed(
                _without_batches(names, whole_class & (in_class > 10)), known
            )
    signs, taken = {}, pd.Index([], int)
    for at, (column, names) in enumerate(levels.items()):
        if names.empty or any(_holds_patients(names, n) for n in [*levels.values()][at + 1 :]):
            column.remark = "each folder holds many patients"
        elif len(names := names.drop(taken, errors="ignore")):
            signs[column], taken = names, taken.union(names.index)
        else:
            column.remark = "it lies inside the patients' folders"
    return signs


def _from_file_names(
    evidence: Evidence, labels: pd.Series, splits: pd.Series, known: Signs
) -> Signs:
    """For each X-ray, the first part of its name that repeats like patients, as in 0007_002.png.
    Numbering may restart in each class and split, so only repeats within one count.
    """
    parts = [column for column in evidence.columns if column.origin == FILE_NAMES]
    scope = labels + "/" + splits.reindex(labels.index, fill_value="")
    start, signs, rest = scope, {}, labels.index
    for column, after in zip(parts, [*parts[1:], None], strict=False):
        cells = column.cells[labels.index]
        start = start + "/" + cells
        is_code = cells.str.fullmatch(r"[^\W\d]+\d+")  # such as p12, which may stand anywhere
        goes_on = after.cells[labels.index] != "" if after else False
        names = cells[rest][(is_code | goes_on)[rest]]
        if names.empty or column.is_used or column.remark:
            continue
        names = _without_batches(names, names.map(names.value_counts()) > 20)
        if _unlike_patients(names, labels) or names.nunique() < 5:
            continue
        repeats = start.mask(is_code, scope + "/" + cells)[names.index].duplicated(keep=False)
        if repeats.mean() < 0.1:  # it may be chance, so it says nothing of the other X-rays
            names = names[names.isin(names[start[names.index].duplicated()])]
        if len(names := _without_mixed(names, known)):
            signs[column], rest = names, rest.difference(names.index)
    return signs


def _from_collections(evidence: Evidence, labels: pd.Series, known: Signs) -> Signs:
    """The names that public collections give. A viewer also calls its exports IM-0001."""
    names = named_patients(evidence.xrays["file"][labels.index]).dropna().astype(object)
    if not names.empty:
        names = _without_mixed(names, known)
    if names.empty or (names.nunique() <= labels[names.index].nunique() and len(names) > 10):
        return {}
    return {Column("a public collection's", FILE_NAMES, names): names}


def _ask_about(evidence: Evidence, column: Column, labels: pd.Series, known: Signs) -> None:
    """Stop at a column that repeats like patients, and joins X-rays that nothing else does."""
    names = evidence.values(column)
    names = names[~names.map(is_nobody).astype(bool)]
    sizes = names.value_counts()
    if len(sizes) < 8 or sizes.median() > 20 or names.duplicated().mean() < 0.1:
        return
    if _unlike_patients(names, labels) or re.search(r"(^|[^a-z])age|Age|AGE", column.name):
        return
    if any(
        (
            own.reindex(names.index).fillna(names.index.to_series()).groupby(names).nunique() == 1
        ).all()
        for own in known.values()
    ):
        return
    is_id = re.search(r"(id|no|nr|number|code|name|key)$|person|case|pat", plain(column.name))
    covered = any(len(own) >= 0.9 * len(labels) and not own.is_unique for own in known.values())
    if covered and (
        not is_id or any(c.role == "patient" and not own.is_unique for c, own in known.items())
    ):
        return
    if not is_id and _is_measurement(names, labels):
        return
    raise evidence.question(
        f"{column} repeats like patients: {len(sizes):,} values on {len(names):,} X-rays. "
        f"Add --patient-column '{column.name}' if they are, or --ignore '{column.name}'"
    )


def _is_measurement(names: pd.Series, labels: pd.Series) -> bool:
    """A patient's X-rays tend to follow each other or share a label. Equal numbers do neither."""
    if not names.str.fullmatch(r"[-+]?[\d.,]+").all():
        return False
    if not names.str.isdecimal().all():
        return True
    ordered = labels[names.index][names.sort_values(kind="stable").index]
    repeated = names[ordered.index].duplicated()
    chance = (ordered.value_counts(normalize=True) ** 2).sum()
    agreement = (ordered == ordered.shift())[repeated].mean()
    follows = (names == names.shift()).sum() / repeated.sum()
    return bool(follows < 0.5 and agreement < (1 + chance) / 2)


def _signs(evidence: Evidence, labels: pd.Series, splits: pd.Series) -> Signs:
    wanted = evidence.options.patient_column
    chosen = [*filter(None, map(evidence.find, wanted))]
    if NONE in wanted and not chosen:
        return {}
    header = [column for column in evidence.free(HEADERS) if column.name == "PatientID"]
    headed = [column for column in evidence.free() if column.role == "patient"]
    headed.sort(key=lambda column: "name" in plain(column.name))
    signs = _stated(evidence, [*dict.fromkeys((chosen or headed) + header)], labels)
    if chosen:
        return signs
    signs |= _from_folders(evidence, labels, signs)
    signs |= _from_collections(evidence, labels, signs)
    signs |= _from_file_names(evidence, labels, splits, signs)
    for column in (column for column in evidence.free() if not column.role):
        _ask_about(evidence, column, labels, signs)
    return signs


def find_patients(evidence: Evidence, labels: pd.Series, splits: pd.Series) -> pd.Series:
    """For each X-ray, its patient's names: a kind of sign and what that gives, the surest first."""
    signs, names = _signs(evidence, labels, splits), defaultdict(list)
    for column, patients in signs.items():
        kind = str(column) if column.in_sheet else column.origin
        for xray, patient in patients.items():
            names[xray].append((kind, patient))
    if signs:
        evidence.use("Patients", list(signs))
    return pd.Series([tuple(names[xray]) for xray in labels.index], labels.index, object)
