"""Which X-rays are of one patient. Every sign counts, since grouping too much costs a little
precision and grouping too little gives a wrong score.
"""

import re
from collections import defaultdict

import pandas as pd
from scipy.cluster.hierarchy import DisjointSet

from helpers.sources.evidence import FILE_NAMES, HEADERS, NONE, Column, Evidence
from helpers.sources.names import fold, is_nobody, plain
from helpers.sources.patient_folders import from_folders
from helpers.sources.patient_names import from_file_names
from helpers.sources.patient_signs import (
    MOST_JOINED,
    TOO_FEW,
    Signs,
    may_be_few_patients,
    repeats,
    spread,
    unlike_patients,
)

ID_HEADING = re.compile(r"(id|no|nr|number|code|name|key)$|person|case")
AGE_HEADING = re.compile(r"(?<![A-Za-z])(age|AGE)|Age")  # ages repeat just as patients do


def _one_name_each(names: pd.Series) -> pd.Series:
    """Two patients under whom a sheet lists the same X-ray count as one."""
    first = names[~names.index.duplicated()]
    same = DisjointSet(names.unique())
    for pair in {*zip(names, first[names.index], strict=True)}:
        same.merge(*pair)
    return first.map({name: min(group) for group in same.subsets() for name in group})


def _stated(evidence: Evidence, columns: list[Column], labels: pd.Series) -> Signs:
    """IDs from a sheet or the headers, unless each class has just one, as from an anonymiser,
    and no option names their column.
    """
    signs = {}
    for column in columns:
        folded = {cell: None if is_nobody(cell) else fold(cell) for cell in column.cells.unique()}
        cells = column.cells[column.cells.index.isin(labels.index)]
        names = _one_name_each(cells.map(folded).dropna())
        sizes = names.value_counts()
        is_chosen = column.is_used and len(sizes) > 0
        if is_chosen or len(sizes) > labels[names.index].nunique() or sizes.median() <= 10:
            signs[column] = names
        else:
            column.remark = "one ID for a whole class" if len(sizes) else "it names nobody"
    return signs


def _is_measurement(names: pd.Series, labels: pd.Series) -> bool:
    """A patient's X-rays tend to follow each other or share a label. Equal numbers do neither."""
    if not names.str.fullmatch(r"[-+]?[\d.,]+").all() or names.str.fullmatch(r"\d{5,}").all():
        return False
    if not names.str.isdecimal().all():
        return True
    ordered = labels[names.sort_values(kind="stable").index]
    repeated = names[ordered.index].duplicated()
    chance = (ordered.value_counts(normalize=True) ** 2).sum()
    agreement = (ordered == ordered.shift())[repeated].mean()
    follows = (names == names.shift()).sum() / repeated.sum()
    return bool(follows < 0.5 and agreement < (1 + chance) / 2)


def _kept_together(names: pd.Series, patients: pd.Series) -> bool:
    """Whether the X-rays that share a name are already of one patient."""
    own = patients.reindex(names.index).astype(object).fillna(names.index.to_series())
    return bool((own.groupby(names).nunique() == 1).all())


def _joins_a_few(names: pd.Series, known: pd.Series) -> bool:
    """Whether each name holds a few known patients whole, as a person's ID holds their cases."""
    joined = known.reindex(names.index).groupby(names).nunique()
    return spread(known, names) < 0.1 and joined.median() <= MOST_JOINED


def _may_be_patients(column: Column, names: pd.Series, labels: pd.Series, known: Signs) -> bool:
    """Where other signs cover the X-rays, only a sheet's column of IDs is doubted."""
    if not names.duplicated().any() or AGE_HEADING.search(column.name):
        return False
    covering = [c for c, own in known.items() if len(own) >= 0.9 * len(labels) and repeats(own)]
    if not covering and may_be_few_patients(names, labels):
        numbers_all = names.str.contains(r"\d").sum() >= 0.9 * len(labels)
        return column.origin != FILE_NAMES or bool(numbers_all)
    if not column.in_sheet or unlike_patients(names, labels):
        return False
    if ID_HEADING.search(plain(column.name)):
        return all(_joins_a_few(names, known[sign]) for sign in covering if sign.role)
    sizes = names.value_counts()
    is_fine = repeats(names) and len(sizes) >= 8 and sizes.median() <= 20
    return is_fine and not covering and not _is_measurement(names, labels)


def _ask_about_others(evidence: Evidence, labels: pd.Series, known: Signs) -> None:
    doubted = [column for column in evidence.free() if not column.role]
    doubted += [column for column in evidence.columns if column.remark == TOO_FEW]
    doubted += [column for column in evidence.free(FILE_NAMES)[:-1] if column not in known]
    for column in doubted:
        names = evidence.values(column)
        if (column.cells.groupby(level=0).nunique() > 1).mean() > 0.1:
            continue  # it describes an X-ray's several rows, as a reader or a box does
        names = names[~names.isin([*filter(is_nobody, names.unique())])]
        if not _may_be_patients(column, names, labels, known):
            continue
        if not any(_kept_together(names, own) for own in known.values()):
            raise evidence.question(
                f"{column} may be patients: {names.nunique():,} values on {len(names):,} "
                f"X-rays. Add --patient-column '{column.name}' if they are, or "
                f"--ignore '{column.name}'"
            )


def _signs(evidence: Evidence, labels: pd.Series, splits: pd.Series) -> Signs:
    wanted = evidence.options.patient_column
    chosen = [*filter(None, map(evidence.find, wanted))]
    if NONE in wanted and not chosen:
        return {}
    header = [column for column in evidence.free(HEADERS) if column.name == "PatientID"]
    headed = [column for column in evidence.free() if column.role == "patient"]
    headed.sort(key=lambda column: "name" in plain(column.name))
    signs = _stated(evidence, [*dict.fromkeys((chosen or headed) + header)], labels)
    if not chosen:
        signs |= from_folders(evidence, labels, signs)
        signs |= from_file_names(evidence, labels, splits, signs)
        _ask_about_others(evidence, labels, signs)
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
