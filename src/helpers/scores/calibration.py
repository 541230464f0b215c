"""Is a model right as often as it says it is?"""

import numpy as np
import pandas as pd

from helpers.scores.metrics import VALUES, wilson
from helpers.scores.predictions import is_correct, outcomes

EDGES = [0, 0.6, 0.7, 0.8, 0.9, 0.97, 1]  # of the bins of confidence


def reliability(predictions: pd.DataFrame, by: str) -> pd.DataFrame:
    """The accuracy in each bin of `confidence`, which is the probability of the chosen class."""
    rows = []
    for name, group in predictions.groupby(by, sort=False):
        confidence = pd.Series(outcomes(group)[1].max(axis=1))
        correct = is_correct(group).to_numpy()
        for _, binned in confidence.groupby(pd.cut(confidence, EDGES), observed=True):
            hits = correct[binned.index].sum()
            rows.append((name, binned.mean(), "accuracy", *wilson(hits, len(binned))))
    return pd.DataFrame(rows, columns=[by, "confidence", "metric", *VALUES])


def calibration_scores(predictions: pd.DataFrame, by: str) -> pd.DataFrame:
    """The Brier score, and the mean gap between confidence and accuracy over the bins."""
    rows = []
    for name, group in predictions.groupby(by, sort=False):
        (truth, probabilities), bins = outcomes(group), reliability(group, by)
        brier = ((probabilities - np.eye(probabilities.shape[1])[truth]) ** 2).sum(axis=1).mean()
        gap = np.average((bins["ours"] - bins["confidence"]).abs(), weights=bins["n"])
        for metric, value in {"Brier score x 100": brier, "calibration error, points": gap}.items():
            rows.append((name, metric, 100 * value, len(group)))
    return pd.DataFrame(rows, columns=[by, "metric", "ours", "n"])
