"""Every score, with its 95% interval, from the predictions table."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import rankdata
from scipy.stats.contingency import crosstab

from helpers.scores.predictions import NO_LEAKAGE, class_names, is_correct, outcomes, scored_groups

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
        if metric == "specificity" and present.sum() < 2:  # there are no negatives
            yield metric, NOTHING
        elif metric != "accuracy":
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
            yield name, metric, wilson(int(hits[k]), int(total[k])) if counts[k].any() else NOTHING


def score(predictions: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """A long table: the keys in `by`, `scoring`, `class`, `metric`, `ours`, `low`, `high`, `n`.

    The class "all" has the plain accuracy and the macro averages. Each real class has its
    metrics against the rest, which are empty if it has no test X-ray.
    """
    rows = [
        keys | {"class": name, "metric": metric} | estimate._asdict()
        for keys, group in scored_groups(predictions, by)
        for name, metric, estimate in _estimates(group)
    ]
    return pd.DataFrame(rows, columns=[*by, "scoring", "patients", "class", "metric", *VALUES])


def accuracy(predictions: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """The plain accuracy rows of `score`."""
    rows = [
        keys | {"metric": "accuracy"} | wilson(int(is_correct(group).sum()), len(group))._asdict()
        for keys, group in scored_groups(predictions, by)
    ]
    return pd.DataFrame(rows, columns=[*by, "scoring", "patients", "metric", *VALUES])


def balanced_accuracy(predictions: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """The mean of the classes' sensitivities without leakage, beside what guessing would get.
    Each group of rows may have classes of its own.
    """
    rows = []
    for keys, group in scored_groups(predictions, by):
        if keys["scoring"] == NO_LEAKAGE:
            counts = confusion(group.dropna(axis=1, how="all")).to_numpy()
            values = {"chance": 1 / group["label"].nunique(), "metric": "balanced accuracy"}
            rows.append(keys | values | dict(_macro(counts))["sensitivity"]._asdict())
    return pd.DataFrame(rows, columns=[*by, "scoring", "patients", "chance", "metric", *VALUES])


def mistakes(predictions: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """For each `true` class, the share of its images given to each wrong `predicted` class."""
    rows = [
        keys
        | {"true": true, "predicted": predicted, "metric": "share"}
        | wilson(count, counts.sum())._asdict()
        for keys, group in scored_groups(predictions, by)
        for true, counts in confusion(group).iterrows()
        for predicted, count in counts.drop(true).items()
    ]
    return pd.DataFrame(rows)
