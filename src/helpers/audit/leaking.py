"""Which test X-rays leak, and a split in which none does."""

import pandas as pd

from helpers.audit.shortcuts import OUR_SPLIT
from helpers.data.splits import SPLITS, leaks, split_together

LINKS = {"group": "copy", "patient": "same patient", "cluster": "chain"}  # the closest first


def list_leaks(xrays: pd.DataFrame) -> pd.DataFrame:
    """A row for each test X-ray that leaks, with one `twin` from any data set's training or
    validation split. Their `link` is a copy, the same patient, or a chain of such links.
    """
    tested, trained = xrays[xrays["split"] == "test"], xrays[xrays["split"] != "test"]
    left, parts = tested[leaks(tested, trained)], []
    for column, link in LINKS.items():
        twins = trained.dropna(subset=column).drop_duplicates(column).set_index(column)
        twins = twins[["dataset", "split", "label", "file"]].add_prefix("twin_")
        linked = left[column].isin(twins.index)
        own = left.loc[linked, ["dataset", "label", "file", "patient"]].assign(link=link)
        parts.append(own.join(twins.loc[left.loc[linked, column]].set_index(own.index)))
        left = left[~linked]
    return pd.concat(parts)


def repaired(xrays: pd.DataFrame, seed: int) -> tuple[pd.DataFrame, bool]:
    """The X-rays without leaks, and with no label where copies disagree. What is linked to training
    moves there. If a class or a data set would then go untested, all are split anew: the flag.
    """
    disputed = xrays.groupby("group")["label"].transform("nunique") > 1
    earliest = xrays["split"].map(SPLITS.index).groupby(xrays["cluster"]).transform("min")
    split = earliest.map(SPLITS.__getitem__)
    before, after = (xrays[~disputed & (sides == "test")] for sides in (xrays["split"], split))
    if anew := any({*before[key]} != {*after[key]} for key in ("label", "dataset")):
        split = split_together(xrays, dict.fromkeys(xrays["folder"], OUR_SPLIT), seed)
    return xrays.assign(split=split, label=xrays["label"].mask(disputed)), anew
