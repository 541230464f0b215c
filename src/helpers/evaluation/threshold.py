"""The probability from which the class to detect is answered. It never comes from the test."""

from pathlib import Path

import numpy as np
import pandas as pd

from helpers.errors import InputError
from helpers.evaluation.classes import Matching
from helpers.evaluation.given import read_predictions
from helpers.scores.predictions import class_names
from helpers.sources.names import class_key


def youden(positive: np.ndarray, scores: np.ndarray) -> float:
    """The threshold with the best sum of sensitivity and specificity, between two scores."""
    levels, level_of = np.unique(scores, return_inverse=True)
    weights = np.where(positive, 1 / positive.sum(), -1 / (~positive).sum())
    best = np.cumsum(np.bincount(level_of, weights))[:-1].argmin()
    return float(levels[best : best + 2].mean())


def chosen_on(path: Path, matching: Matching, detect: str, tested: pd.Series) -> tuple[float, int]:
    """The threshold from a sheet of validation answers, and how many unleaked ones it rests on.
    The `tested` content IDs must be none of theirs.
    """
    table = read_predictions(path, detect).dropna()
    if not {"truth", "id", "leak"} <= {*table}:
        raise InputError(
            f"--threshold: {path} is no sheet of answers. Evaluate your validation X-rays first, "
            "and give the answers.csv that this writes"
        )
    table = table[table["leak"] == ""]
    if shared := table["id"].isin(tested.astype(object)).sum():
        raise InputError(
            f"--threshold: {shared:,} of the X-rays in {path} are being scored. "
            "A threshold must be chosen on other X-rays"
        )
    meant = {class_key(detect), *(class_key(name) for name in matching if matching[name] == detect)}
    columns = [f"p_{name}" for name in class_names(table) if class_key(name) in meant]
    positive = table["truth"].map(class_key).isin(meant).to_numpy()
    scores = table[columns].sum(axis=1).to_numpy()
    if positive.all() or not positive.any() or np.ptp(scores) == 0:
        raise InputError(
            f"--threshold: {path} needs X-rays with and without '{detect}', and probabilities of it"
        )
    return youden(positive, scores), len(table)
