"""Assign X-rays to training, validation and test, and say which ones leak across."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from helpers.cache import fingerprint
from helpers.data.copies import connect, copy_groups
from helpers.errors import InputError
from helpers.settings.data import Split

SPLITS = ("train", "validation", "test")


def hash_fraction(names: pd.Series, seed: int) -> pd.Series:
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


def _families(xrays: pd.DataFrame) -> pd.Series:
    """One name for all the X-rays that copies and patients link."""
    known = xrays.dropna(subset="patient")
    patients = "\0" + known["patient"].astype(str)  # sorts first, so it names the family
    return connect(xrays["group"], known["group"], patients)


def clusters(xrays: pd.DataFrame) -> pd.Series:
    """The smallest content ID of all the X-rays that copies and patients link."""
    return xrays["id"].sort_values().groupby(_families(xrays)).transform("first")[xrays.index]


def relinked(xrays: pd.DataFrame) -> pd.DataFrame:
    """X-rays of several manifests, with a `group` and a `cluster` that reach across them all."""
    xrays = xrays.assign(group=copy_groups(xrays))
    return xrays.assign(cluster=clusters(xrays))


def _grouped(xrays: pd.DataFrame, rule: Split, seed: int) -> pd.Series:
    """Copies and patients stay together, and an added file moves no unrelated one."""
    fraction = hash_fraction(_families(xrays), seed)
    limits = [fraction < rule.test, fraction < rule.test + (1 - rule.test) * rule.validation]
    return pd.Series(np.select(limits, ["test", "validation"], "train"), xrays.index)


def assign_splits(xrays: pd.DataFrame, rule: Split, seed: int) -> pd.Series:
    """The split of each X-ray of one data set."""
    if rule.method == "test":
        return pd.Series("test", xrays.index)
    if rule.method == "folders":
        if len(outside := xrays[xrays["split"].isna()]):
            raise InputError(
                f"{outside['path'].iloc[0]} is given no split, unlike others: it is in no train, "
                "val or test folder, and no sheet gives one. Give it one or, to have all the "
                "X-rays split anew, add --split-column none"
            )
        has_test = (xrays["split"] == "test").any()
        return xrays["split"] if has_test else xrays["split"].replace("validation", "test")
    try:
        return (_stratified if rule.method == "stratified" else _grouped)(xrays, rule, seed)
    except ValueError as error:
        counts = xrays["label"].value_counts().to_dict()
        raise InputError(f"{xrays['dataset'].iloc[0]} is too small to split: {counts}") from error


def _fill_splits(xrays: pd.DataFrame, split: pd.Series, wanted: pd.Series, seed: int) -> pd.Series:
    """Move whole groups until each class of each data set is in each split, where its groups are
    enough: training comes first, then test, then validation. `wanted` holds, for each X-ray, the
    splits that it may be moved among.
    """
    units = xrays[["folder", "label", "group"]].assign(split=split, wanted=wanted)
    units = units.drop_duplicates(["folder", "label", "group", "split"])
    units = units.iloc[np.argsort(hash_fraction(units["group"], seed), kind="stable")]
    members, groups = defaultdict(list), defaultdict(list)
    for unit in units.itertuples():
        members[unit.group].append(unit)
        groups[unit.folder, unit.label].append(unit.group)
    counts = Counter(zip(units["folder"], units["label"], units["split"], strict=True))
    moved: dict[str, str] = {}

    def can_spare(unit: Any, target: str) -> bool:
        """Two groups stay outside the test split, so that a model can be cross-validated."""
        train, validation, test = (counts[unit.folder, unit.label, name] for name in SPLITS)
        if target not in unit.wanted or unit.split == target:
            return False
        if unit.split == "test":
            return test > 1 or target == "train"
        spare = {"train": train > 1, "validation": validation > 1 or target != "validation"}
        return spare[unit.split] and (target != "test" or train + validation > 2)

    for target, (dataset, label) in product(("train", "test", "validation"), groups):
        # The lowest fractions were the nearest to being drawn for testing.
        for group in groups[dataset, label][:: -1 if target == "train" else 1]:
            if counts[dataset, label, target]:
                break
            if group not in moved and all(can_spare(unit, target) for unit in members[group]):
                moved[group] = target
                counts.subtract((unit.folder, unit.label, unit.split) for unit in members[group])
                counts.update((unit.folder, unit.label, target) for unit in members[group])
    return xrays["group"].map(moved).fillna(split) if moved else split


def split_together(xrays: pd.DataFrame, rules: Mapping[str, Split], seed: int) -> pd.Series:
    """The splits of a user's data sets. Wherever we draw the split, a patient or a copy gets the
    one that it has in the other data sets. A given split without validation images gets some.
    """
    xrays = xrays.assign(group=_families(xrays).map(fingerprint), patient=None)
    split, drawn = pd.Series("train", xrays.index), pd.Series(False, xrays.index)
    wanted = pd.Series("", xrays.index)
    for name, rows in xrays.groupby("folder"):
        rule = rules[str(name)]
        split[rows.index] = sides = assign_splits(rows, rule, seed)
        learning = "train" + " validation" * bool(rule.validation)
        if rule.method == "grouped":
            drawn[rows.index], wanted[rows.index] = True, learning + " test" * bool(rule.test)
        if rule.method == "folders" and "validation" not in {*sides} and "train" in {*sides}:
            training = rows[sides == "train"]
            wanted[training.index] = learning
            split[training.index] = _grouped(
                training, Split(test=0, validation=rule.validation), seed
            )
    given_first = split[drawn.sort_values(kind="stable").index]
    split = split.mask(drawn, given_first.groupby(xrays["group"]).transform("first"))
    return _fill_splits(xrays, split, wanted, seed)


def assign_folds(xrays: pd.DataFrame, count: int, seed: int) -> np.ndarray:
    """A fold for each X-ray. Copies and patients stay together, and each class is dealt evenly."""
    families = _families(xrays)
    labels = xrays["label"].groupby(families).first()
    order = labels.iloc[
        np.lexsort([hash_fraction(labels.index.to_series(), seed), labels.cat.codes])
    ]
    folds = order.index.get_indexer(families) % count
    spread = pd.Series(folds, xrays.index).groupby(xrays["label"], observed=False).nunique()
    if spread.min() < 2:
        raise InputError(f"Too few patients or distinct X-rays of '{spread.idxmin()}' to train on")
    return folds


def missing_classes(xrays: pd.DataFrame, splits: Sequence[str] = SPLITS) -> list[tuple[str, str]]:
    """Each split and class of which one data set has no X-ray."""
    present = set(zip(xrays["split"], xrays["label"], strict=True))
    return [pair for pair in product(splits, xrays["label"].cat.categories) if pair not in present]


def require_every_class(xrays: pd.DataFrame, splits: Sequence[str] = SPLITS) -> None:
    """Refuse data sets that cannot be trained, validated and tested on every class."""
    for dataset, rows in xrays.groupby("dataset", sort=False):
        for split, label in missing_classes(rows, splits):
            raise InputError(
                f"{dataset} has no '{label}' images in its {split} split. "
                "Add some, of other patients."
            )


def leaks(tested: pd.DataFrame, trained: pd.DataFrame) -> pd.Series:
    """Which tested X-rays are linked to a trained one, by any chain of copies and patients."""
    # As objects, which pandas compares far faster than text.
    return tested["cluster"].astype(object).isin(trained["cluster"].astype(object))


def draw(
    xrays: pd.DataFrame, counts: int | pd.Series | Mapping[str, float], seed: int
) -> pd.DataFrame:
    """So many X-rays of each class, at random. A larger draw holds every smaller one."""
    rank = (
        hash_fraction(xrays["id"], seed).groupby(xrays["label"], observed=True).rank(method="first")
    )
    quota = counts if isinstance(counts, int) else xrays["label"].map(counts).astype(float)
    return xrays[rank <= quota]


def matched_sample(xrays: pd.DataFrame, like: pd.DataFrame, seed: int) -> pd.DataFrame:
    """A sample with the class counts of `like` or, failing that, the largest in its proportions."""
    wanted, available = like["label"].value_counts(), xrays["label"].value_counts()
    return draw(xrays, (wanted * min(1, (available / wanted).min()) + 1e-9).to_dict(), seed)


def stratified_share(xrays: pd.DataFrame, share: float, seed: int) -> pd.DataFrame:
    """A random share with the classes in their proportions. A larger one holds every smaller."""
    fractions = hash_fraction(xrays["id"], seed).groupby(xrays["label"], observed=True)
    place = (fractions.rank(method="first") - 0.5) / fractions.transform("size")
    return xrays.loc[place.sort_values(kind="stable").index[: int(share * len(xrays) + 0.5)]]


def split_arrays(
    features: pd.DataFrame, xrays: pd.DataFrame, *splits: str
) -> list[tuple[np.ndarray, np.ndarray]]:
    """For each named split, its rows of `features` and their class numbers."""
    parts = (xrays.loc[xrays["split"] == split, "label"].cat.codes for split in splits)
    return [(features.loc[y.index].to_numpy(np.float32), y.to_numpy(np.int32)) for y in parts]
