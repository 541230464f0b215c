"""Average and compare models on the same X-rays.

An X-ray's score is the share of the given models (seeds, networks) that get it right, so repeating
a model adds no false precision.
"""

import numpy as np
import pandas as pd

from helpers.scores.intervals import (
    NOTHING,
    VALUES,
    Estimate,
    bootstrap_mean,
    cluster_sums,
    ratios,
    share_of,
)
from helpers.scores.predictions import NO_LEAKAGE, is_correct, scored_groups

SHARE, DIFFERENCE = (0, 1), (-1, 1)  # the bounds of an X-ray's score, and of its gain


def per_xray(predictions: pd.DataFrame) -> pd.DataFrame:
    """Each X-ray's `score` and `cluster`."""
    rows = predictions.assign(score=is_correct(predictions))
    xrays = rows.groupby(["dataset", "file"], observed=True)
    scores = xrays[["score"]].mean()
    return scores.assign(cluster=xrays["cluster"].first() if "cluster" in rows else [*scores.index])


def paired(better: pd.DataFrame, worse: pd.DataFrame) -> pd.DataFrame:
    """`per_xray` for the difference, on the X-rays that both tables hold."""
    first = per_xray(better)
    return first.assign(score=first["score"] - per_xray(worse)["score"]).dropna(subset="score")


def mean_score(predictions: pd.DataFrame) -> Estimate:
    """One model's accuracy gets the same interval as in `metrics.accuracy`."""
    xrays = per_xray(predictions)
    if xrays["score"].isin(SHARE).all():
        return share_of(xrays["score"], xrays["cluster"])
    return bootstrap_mean(xrays["score"], xrays["cluster"], SHARE)


def mean_accuracy(predictions: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """Like `metrics.accuracy`, averaged over the models that `by` does not tell apart."""
    rows = [
        keys | {"metric": "accuracy"} | mean_score(group)._asdict()
        for keys, group in scored_groups(predictions, by)
    ]
    return pd.DataFrame(rows, columns=[*by, "scoring", "patients", "metric", *VALUES])


def gain(better: pd.DataFrame, worse: pd.DataFrame) -> Estimate:
    """The difference in accuracy on the X-rays that both tables hold, paired by X-ray."""
    xrays = paired(better, worse)
    return bootstrap_mean(xrays["score"], xrays["cluster"], DIFFERENCE)


def gap(a: pd.DataFrame, b: pd.DataFrame, bounds: tuple[float, float] = SHARE) -> Estimate:
    """The difference between the mean `per_xray` scores of two sets, which may share clusters."""
    if a.empty or b.empty:
        return NOTHING
    both = pd.concat([a, b])
    sides = [in_a := np.arange(len(both)) < len(a), ~in_a]
    sums = cluster_sums(both["cluster"], *(both["score"] * side for side in sides), *sides)
    return ratios(sums, [1, -1], bounds, len(both))


def gains(better: pd.DataFrame, worse: pd.DataFrame, by: str) -> pd.DataFrame:
    """The paired difference in accuracy without leakage, for each value of a key."""
    rows = [
        keys | {"metric": "gain"} | gain(group, worse[worse[by] == keys[by]])._asdict()
        for keys, group in scored_groups(better, [by])
        if keys["scoring"] == NO_LEAKAGE
    ]
    return pd.DataFrame(rows)
