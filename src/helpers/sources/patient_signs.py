"""How patients' names behave, wherever they are written."""

import re

import pandas as pd

from helpers.sources.evidence import Column
from helpers.sources.names import are_dates, are_ids

MOST_XRAYS = 200  # of one patient. NIH's collection has one with 184.
MOST_JOINED = 4  # known patients, that one folder or file name may join
MANY = 20  # folders, which are then no mere parts of a download; or X-rays under one name
TOO_FEW = "too few names for patients, unless --patient-column says so"
Signs = dict[Column, pd.Series]  # the patient that each column gives, for the X-rays that it can


def unlike_patients(names: pd.Series, labels: pd.Series) -> str:
    """Why the names cannot be patients', or "". Patients are many, with a few X-rays each."""
    sizes = names.value_counts()
    # A few words, such as viral and bacterial, are likelier to be kinds than a few numbers are.
    usual = 10 if all(re.search(r"\d", name) for name in sizes.index[:5]) else 4
    if len(sizes) <= labels[names.index].nunique() or (len(sizes) < 5 and sizes.median() > usual):
        return TOO_FEW
    if sizes.median() > MOST_XRAYS / 2:
        return "too many X-rays to a name for patients"
    return "it holds dates" if are_dates(sizes.index) else ""


def repeats(names: pd.Series) -> bool:
    """An ID that hardly repeats may be an anonymiser's, one for each file."""
    return bool(names.duplicated().mean() >= 0.1)


def forms_of(names: pd.Series) -> pd.Series:
    return names.map({name: re.sub(r"\d+", "0", name) for name in names.unique()})


def without_batches(names: pd.Series, forms: pd.Series, is_large: pd.Series) -> pd.Series:
    """Drop a name that has more X-rays than a patient could, or that `is_large` and is formed
    like no other, as `scanner1` is among p1, p2 and p3.
    """
    is_odd = names.groupby(forms).transform("nunique") == 1
    return names[(names.map(names.value_counts()) <= MOST_XRAYS) & ~(is_odd & is_large)]


def lie_on_many(names: pd.Series, known: Signs) -> pd.Series:
    """Whether each X-ray's name lies on many patients whom a better sign knows."""
    is_mixed = pd.Series(False, names.index)
    for better in filter(repeats, known.values()):
        is_mixed |= better.reindex(names.index).groupby(names).transform("nunique") > MOST_JOINED
    return is_mixed


def without_mixed(names: pd.Series, known: Signs) -> pd.Series:
    is_mixed = lie_on_many(names, known)
    return names[~is_mixed] if is_mixed.mean() < 0.5 else names.iloc[:0]


def spread(names: pd.Series, over: pd.Series) -> float:
    """The share of the X-rays whose name lies on several values of `over`."""
    return float((over.reindex(names.index).groupby(names).transform("nunique") > 1).mean())


def may_be_few_patients(names: pd.Series, labels: pd.Series) -> bool:
    """Whether a few names with many X-rays each may still be patients'. Sites and batches lie on
    several classes, and the kinds of a disease, which are words or grades, divide only some.
    """
    sizes = names.value_counts()
    if not labels[names.index].nunique() < len(sizes) < MANY or are_dates(sizes.index):
        return False
    if sizes.median() > MOST_XRAYS / 2:
        return False
    if labels.nunique() == 1 or spread(names, labels) > 0.5:
        return are_ids(sizes.index)
    in_class = names.groupby(labels[names.index]).nunique()
    divides_all = len(names) >= 0.9 * len(labels) and in_class.min() > 1
    return divides_all or bool(sizes.index.str.contains(r"\D\d|\d{3}").all())
