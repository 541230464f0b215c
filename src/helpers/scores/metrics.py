"""Every score, with its 95% interval, from the predictions table."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import rankdata
from scipy.stats.contingency import crosstab

from helpers.scores.predictions import by_scoring, class_names, outcomes

Z = 1.959963984540054  # the normal distribution's 97.5% point
RESAMPLES = 2000
VALUES = ["ours", "low", "high", "n"]


class Estimate(NamedTuple):
    ours: float
    low: float
    high: float
    n: int


NOTHING = Estimate(np.nan, np.nan, np.nan, 0)


def with_interval(value: float, resampled: np.ndarray, n: int) -> Estimate:
    """A value with the percentile interval of its resampled values."""
    low, high = np.quantile(resampled, [0.025, 0.975])
    return Estimate(value, min(low, value), max(high, value), n)


def wilson(hits: int, n: int) -> Estimate:
    """A proportion with Wilson's score interval, which stays honest at 0% and 100%.
    SciPy's comes with an exact test, too slow for the thousands that a notebook needs.
    """
    if n == 0:
        return NOTHING
    centre = (hits + Z**2 / 2) / (n + Z**2)
    margin = Z * np.sqrt(hits * (n - hits) / n + Z**2 / 4) / (n + Z**2)
    share = hits / n
    return Estimate(
        share, np.clip(centre - margin, 0, share), np.clip(centre + margin, share, 1), n
    )


def auc(positive: np.ndarray, scores: np.ndarray) -> Estimate:
    """The area under the ROC curve, with DeLong's interval."""
    ranks, ill, well = rankdata(scores), scores[positive], scores[~positive]
    if min(len(ill), len(well)) < 2:
        return NOTHING._replace(n=len(scores))
    beats = (ranks[positive] - rankdata(ill)) / len(well)
    beaten = (ranks[~positive] - rankdata(well)) / len(ill)
    area = beats.mean()
    margin = Z * np.sqrt(beats.var(ddof=1) / len(ill) + beaten.var(ddof=1) / len(well))
    return Estimate(area, max(0, area - margin), min(1, area + margin), len(scores))


def confusion(predictions: pd.DataFrame) -> pd.DataFrame:
    """Counts, with a row per true class and a column per predicted class."""
    classes = class_names(predictions)
    truth, probabilities = outcomes(predictions)
    every = np.arange(len(classes))
    counts = crosstab(truth, probabilities.argmax(axis=1), levels=(every, every)).count
    return pd.DataFrame(counts, pd.Index(classes, name="true"), pd.Index(classes, name="predicted"))


def one_against_rest(counts: np.ndarray) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """Each metric's numerator and denominator for every class, from confusion matrices."""
    tp = np.diagonal(counts, axis1=-2, axis2=-1)
    fp, fn = counts.sum(axis=-2) - tp, counts.sum(axis=-1) - tp
    tn = counts.sum(axis=(-2, -1))[..., None] - tp - fp - fn
    return {
        "accuracy": (tp + tn, tp + tn + fp + fn),
        "precision": (tp, tp + fp),
        "sensitivity": (tp, tp + fn),
        "specificity": (tn, tn + fp),
        "f1": (2 * tp, 2 * tp + fp + fn),
    }


def _macro(counts: np.ndarray) -> Iterator[tuple[str, Estimate]]:
    """Means over the classes that occur, with percentile intervals from resampling the images.
    Without an error to resample, the interval is Wilson's for the classes' harmonic mean size.
    """
    n, present = int(counts.sum()), counts.sum(axis=1) > 0
    even = round(present.sum() ** 2 / (1 / counts.sum(axis=1)[present]).sum())
    draws = np.random.default_rng(0).multinomial(n, counts.ravel() / n, RESAMPLES)
    stack = np.concatenate([counts[None], draws.reshape(-1, *counts.shape)])
    for metric, (hits, total) in one_against_rest(stack).items():
        if metric != "accuracy":
            means = (hits / np.maximum(total, 1))[:, present].mean(axis=1)
            resampled = with_interval(means[0], means[1:], n)
            yield metric, wilson(even, even)._replace(n=n) if means[0] == 1 else resampled


def _estimates(predictions: pd.DataFrame) -> Iterator[tuple[str, str, Estimate]]:
    counts = confusion(predictions).to_numpy()
    truth, probabilities = outcomes(predictions)
    yield "all", "accuracy", wilson(int(np.trace(counts)), len(truth))
    for metric, estimate in _macro(counts):
        yield "all", metric, estimate
    fractions = one_against_rest(counts)
    del fractions["f1"]  # not a proportion of images, and neither paper gives it by class
    for k, name in enumerate(class_names(predictions)):
        yield name, "auc", auc(truth == k, probabilities[:, k])
        for metric, (hits, total) in fractions.items():
            yield name, metric, wilson(int(hits[k]), int(total[k]))


def score(predictions: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """A long table: the keys in `by`, `scoring`, `class`, `metric`, `ours`, `low`, `high`, `n`.

    The class "all" has the plain accuracy and the macro averages. Each real class has its
    metrics against the rest.
    """
    keys = [*by, "scoring"]
    rows = [
        (*values, name, metric, *estimate)
        for values, group in by_scoring(predictions).groupby(keys, sort=False, observed=True)
        for name, metric, estimate in _estimates(group)
    ]
    return pd.DataFrame(rows, columns=[*keys, "class", "metric", *VALUES])


def accuracy(predictions: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """The plain accuracy rows of `score`."""
    scores = score(predictions, by)
    return scores.query("`class` == 'all' and metric == 'accuracy'").drop(columns="class")


def mistakes(predictions: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """For each `true` class, the share of its images given to each wrong `predicted` class."""
    keys, rows = [*by, "scoring"], []
    for values, group in by_scoring(predictions).groupby(keys, sort=False, observed=True):
        for true, counts in confusion(group).iterrows():
            for predicted, count in counts.drop(true).items():
                rows.append((*values, true, predicted, "share", *wilson(count, counts.sum())))
    return pd.DataFrame(rows, columns=[*keys, "true", "predicted", "metric", *VALUES])
