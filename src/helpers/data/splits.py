"""Assign X-rays to training, validation and test, and say which ones leak across."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from helpers.cache import fingerprint
from helpers.data.copies import connect
from helpers.errors import InputError
from helpers.settings import Split

SPLITS = ("train", "validation", "test")


def lottery(names: pd.Series, seed: int) -> pd.Series:
    """A number in [0, 1) for each name, whatever other names there are."""
    return names.map(lambda name: int(fingerprint(seed, name)[:12], 16) / 16**12)


def _stratified(xrays: pd.DataFrame, rule: Split, seed: int) -> pd.Series:
    from sklearn.model_selection import train_test_split

    split = pd.Series("train", xrays.index)
    rest = xrays.sort_values(["id", "label", "file"])["label"].astype(str)
    for name, share in (("test", rule.test), ("validation", rule.validation)):
        if share:
            rest, held = train_test_split(rest, test_size=share, stratify=rest, random_state=seed)
            split[held.index] = name
    return split


def _grouped(xrays: pd.DataFrame, rule: Split, seed: int) -> pd.Series:
    """Copies and patients stay together, and an added file moves no unrelated one."""
    known = xrays.dropna(subset="patient")
    patients = "\0" + known["patient"].astype(str)  # sorts first, so it names the family
    ticket = lottery(connect(xrays["group"], known["group"], patients), seed)
    limits = [ticket < rule.test, ticket < rule.test + (1 - rule.test) * rule.validation]
    return pd.Series(np.select(limits, ["test", "validation"], "train"), xrays.index)


def assign_splits(xrays: pd.DataFrame, rule: Split, seed: int) -> pd.Series:
    """The split of each X-ray of one data set."""
    if rule.method == "test":
        return pd.Series("test", xrays.index)
    if rule.method == "folders":
        if len(outside := xrays[xrays["split"].isna()]):
            raise InputError(f"{outside['path'].iloc[0]} is in no train, val or test folder")
        has_test = (xrays["split"] == "test").any()
        return xrays["split"] if has_test else xrays["split"].replace("validation", "test")
    try:
        return (_stratified if rule.method == "stratified" else _grouped)(xrays, rule, seed)
    except ValueError as error:
        counts = xrays["label"].value_counts().to_dict()
        raise InputError(f"{xrays['dataset'].iloc[0]} is too small to split: {counts}") from error


def require_every_class(xrays: pd.DataFrame, splits: Sequence[str] = SPLITS) -> None:
    """Refuse data sets that cannot be trained, validated and tested on every class."""
    for dataset, rows in xrays.groupby("dataset", sort=False):
        present = set(zip(rows["split"], rows["label"], strict=True))
        for split in splits:
            for label in xrays["label"].cat.categories:
                if (split, label) not in present:
                    raise InputError(f"{dataset} has no '{label}' images in its {split} split")


def leaks(tested: pd.DataFrame, trained: pd.DataFrame) -> pd.Series:
    """Which tested X-rays have a copy, or another film of their patient, among the trained."""
    same_patient = tested["patient"].isin(trained["patient"].dropna())
    return tested["group"].isin(trained["group"]) | same_patient


def draw(xrays: pd.DataFrame, counts: int | Mapping[str, float], seed: int) -> pd.DataFrame:
    """So many X-rays of each class, at random. A larger draw holds every smaller one."""
    rank = lottery(xrays["id"], seed).groupby(xrays["label"], observed=True).rank(method="first")
    quota = counts if isinstance(counts, int) else xrays["label"].map(counts).astype(float)
    return xrays[rank <= quota]


def matched_sample(xrays: pd.DataFrame, like: pd.DataFrame, seed: int) -> pd.DataFrame:
    """A sample with the class counts of `like` or, failing that, the largest in its proportions."""
    wanted, available = like["label"].value_counts(), xrays["label"].value_counts()
    return draw(xrays, (wanted * min(1, (available / wanted).min()) + 1e-9).to_dict(), seed)
