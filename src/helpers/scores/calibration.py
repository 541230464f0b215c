"""Is a model right as often as it says it is?"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from helpers.scores.intervals import VALUES, Estimate, bootstrap_mean, numbered, share_of
from helpers.scores.predictions import outcomes

EDGES = [0, 0.6, 0.7, 0.8, 0.9, 0.97, 1]  # of the bins of confidence


def _bins(predictions: pd.DataFrame) -> Iterator[tuple[float, Estimate]]:
    truth, probabilities = outcomes(predictions)
    confidence, correct = (
        pd.Series(probabilities.max(axis=1)),
        probabilities.argmax(axis=1) == truth,
    )
    clusters = numbered(predictions.get("cluster"), len(truth))
    for _, binned in confidence.groupby(pd.cut(confidence, EDGES), observed=True):
        yield binned.mean(), share_of(correct[binned.index], clusters[binned.index])


def reliability(predictions: pd.DataFrame, by: str) -> pd.DataFrame:
    """The accuracy in each bin of `confidence`, which is the probability of the likeliest class."""
    rows = [
        (name, confidence, "accuracy", *accuracy)
        for name, group in predictions.groupby(by, sort=False)
        for confidence, accuracy in _bins(group)
    ]
    return pd.DataFrame(rows, columns=[by, "confidence", "metric", *VALUES])


def brier(predictions: pd.DataFrame) -> Estimate:
    """The squared error of the probabilities, summed over the classes: from 0 to 2."""
    truth, probabilities = outcomes(predictions)
    errors = ((probabilities - np.eye(probabilities.shape[1])[truth]) ** 2).sum(axis=1)
    return bootstrap_mean(pd.Series(errors), predictions.get("cluster"), (0, 2))


def calibration_error(predictions: pd.DataFrame) -> float:
    """The mean gap between confidence and accuracy over the bins."""
    gaps = (abs(right.ours - confidence) * right.n for confidence, right in _bins(predictions))
    return sum(gaps) / len(predictions)


def calibration_scores(predictions: pd.DataFrame, by: str) -> pd.DataFrame:
    rows = [
        (name, metric, 100 * value, len(group))
        for name, group in predictions.groupby(by, sort=False)
        for metric, value in {
            "Brier score x 100": brier(group).ours,
            "calibration error, points": calibration_error(group),
        }.items()
    ]
    return pd.DataFrame(rows, columns=[by, "metric", "ours", "n"])
