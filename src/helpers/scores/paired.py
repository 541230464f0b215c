"""Average and compare models on the same X-rays.

The X-ray is the unit: its score is the share of the given models (seeds, networks) that get it
right, so repeating a model adds no false precision.
"""

import numpy as np
import pandas as pd

from helpers.scores.metrics import NOTHING, RESAMPLES, VALUES, Estimate, with_interval
from helpers.scores.predictions import NO_LEAKAGE, is_correct, scored_groups


def _resampled_means(values: pd.Series, seed: int = 0) -> np.ndarray:
    levels, counts = np.unique(values.to_numpy(float), return_counts=True)
    n = len(values)
    return np.random.default_rng(seed).multinomial(n, counts / n, RESAMPLES) @ levels / n


def bootstrap_mean(values: pd.Series) -> Estimate:
    """The mean, with a 95% percentile interval from resampling the values."""
    if (values := values.dropna()).empty:
        return NOTHING
    return with_interval(values.mean(), _resampled_means(values), len(values))


def per_xray(predictions: pd.DataFrame) -> pd.Series:
    rows = predictions.assign(correct=is_correct(predictions))
    return rows.groupby(["dataset", "file"], observed=True)["correct"].mean()


def mean_accuracy(predictions: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """Like `metrics.accuracy`, averaged over the models that `by` does not tell apart."""
    rows = [
        keys | {"metric": "accuracy"} | bootstrap_mean(per_xray(group))._asdict()
        for keys, group in scored_groups(predictions, by)
    ]
    return pd.DataFrame(rows, columns=[*by, "scoring", "patients", "metric", *VALUES])


def gain(better: pd.DataFrame, worse: pd.DataFrame) -> Estimate:
    """The difference in accuracy on the X-rays that both tables hold, paired by X-ray."""
    return bootstrap_mean(per_xray(better) - per_xray(worse))


def gap(a: pd.Series, b: pd.Series) -> Estimate:
    """The difference between the means of per-X-ray values on two different sets of X-rays."""
    if (a := a.dropna()).empty or (b := b.dropna()).empty:
        return NOTHING
    resampled = _resampled_means(a) - _resampled_means(b, seed=1)
    return with_interval(a.mean() - b.mean(), resampled, len(a) + len(b))


def gains(better: pd.DataFrame, worse: pd.DataFrame, by: str) -> pd.DataFrame:
    """The paired difference in accuracy without leakage, for each value of a key."""
    rows = [
        keys | {"metric": "gain"} | gain(group, worse[worse[by] == keys[by]])._asdict()
        for keys, group in scored_groups(better, [by])
        if keys["scoring"] == NO_LEAKAGE
    ]
    return pd.DataFrame(rows)
