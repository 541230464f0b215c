"""Average and compare models on the same X-rays.

The X-ray is the unit: its score is the share of the given models (seeds, networks) that get it
right, so repeating a model adds no false precision.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from helpers.models.predictions import by_scoring, is_correct
from helpers.results.metrics import RESAMPLES, VALUES


class Mean(NamedTuple):
    ours: float
    low: float
    high: float
    n: int


def bootstrap_mean(values: pd.Series) -> Mean:
    """The mean, with a 95% percentile interval from resampling the values."""
    if not (n := len(values := values.dropna())):
        return Mean(np.nan, np.nan, np.nan, 0)
    levels, counts = np.unique(values.to_numpy(float), return_counts=True)
    means = np.random.default_rng(0).multinomial(n, counts / n, RESAMPLES) @ levels / n
    low, high = np.quantile(means, [0.025, 0.975])
    return Mean(values.mean(), min(low, values.mean()), max(high, values.mean()), n)


def per_xray(predictions: pd.DataFrame) -> pd.Series:
    rows = predictions.assign(correct=is_correct(predictions))
    return rows.groupby(["dataset", "file"], observed=True)["correct"].mean()


def mean_accuracy(predictions: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """Like `metrics.accuracy`, averaged over the models that `by` does not tell apart."""
    keys = [*by, "scoring"]
    groups = by_scoring(predictions).groupby(keys, sort=False, observed=True)
    rows = [(*values, "accuracy", *bootstrap_mean(per_xray(group))) for values, group in groups]
    return pd.DataFrame(rows, columns=[*keys, "metric", *VALUES])


def gain(better: pd.DataFrame, worse: pd.DataFrame) -> Mean:
    """The difference in accuracy on the X-rays that both tables hold, paired by X-ray."""
    return bootstrap_mean(per_xray(better) - per_xray(worse))
