"""Every score, with its 95% interval, from the predictions table."""

from collections.abc import Iterator
from itertools import permutations
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats.contingency import crosstab

from helpers.scores.intervals import (
    NOTHING,
    VALUES,
    Estimate,
    Imagined,
    cluster_sums,
    imagined_weights,
    numbered,
    proportion,
    resampled,
    share_of,
    usual_size,
)
from helpers.scores.predictions import (
    NO_LEAKAGE,
    class_names,
    decisions,
    is_correct,
    outcomes,
    scored_groups,
)
from helpers.scores.roc import auc

MACRO = ["precision", "sensitivity", "specificity", "f1"]


def confusion(predictions: pd.DataFrame) -> pd.DataFrame:
    """Counts, with a row per true class and a column per predicted class."""
    classes = class_names(predictions)
    every = np.arange(len(classes))
    counts = crosstab(*decisions(predictions), levels=(every, every)).count
    return pd.DataFrame(counts, pd.Index(classes, name="true"), pd.Index(classes, name="predicted"))


def margins_of(truth: np.ndarray, answers: np.ndarray, clusters: Any, classes: int) -> np.ndarray:
    """All that scores need of each cluster's confusion matrix: by class, its hits, then its X-rays,
    then its answers.
    """
    true, answered = (np.arange(classes)[:, None] == each for each in (truth, answers))
    return cluster_sums(clusters, *(true & answered), *true, *answered)


def _margins(predictions: pd.DataFrame) -> np.ndarray:
    clusters, classes = predictions.get("cluster"), len(class_names(predictions))
    return margins_of(*decisions(predictions), clusters, classes)


def one_against_rest(margins: np.ndarray) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """Each metric's numerator and denominator for every class."""
    tp, true, answered = np.split(margins, 3, axis=-1)
    fp, fn = answered - tp, true - tp
    tn = true.sum(axis=-1, keepdims=True) - tp - fp - fn
    return {
        "accuracy": (tp + tn, tp + tn + fp + fn),
        "precision": (tp, tp + fp),
        "sensitivity": (tp, tp + fn),
        "specificity": (tn, tn + fp),
        "f1": (2 * tp, 2 * tp + fp + fn),
    }


def _imagined(sizes: np.ndarray) -> Imagined:
    """For each class that occurs, a cluster that is all wrong, and one that is all right."""
    present, same = sizes.any(axis=0), np.eye(sizes.shape[1])
    usual = usual_size(sizes[:, present])[:, None]
    others = (1 - same)[present] * (present if present.sum() > 1 else 1)
    wrong, right = others / np.maximum(others.sum(axis=1, keepdims=True), 1), same[present]
    worst, best = np.hstack([0 * right, right, wrong]), np.hstack([right] * 3)
    return Imagined(usual * worst, usual * best, imagined_weights(sizes[:, present]))


def macro(margins: np.ndarray) -> dict[str, Estimate]:
    """Means over the classes that occur. One class alone has only a sensitivity, and a mean is
    undefined if any of its terms is, as is the precision of a class that is never answered.
    """
    sizes = np.split(margins, 3, axis=1)[1]
    present, n = sizes.any(axis=0), int(sizes.sum())

    def means(totals: np.ndarray) -> np.ndarray:
        parts = map(one_against_rest(totals).__getitem__, MACRO)
        return np.stack([(a[..., present] / b[..., present]).mean(axis=-1) for a, b in parts], -1)

    with np.errstate(invalid="ignore"):
        ends = zip(MACRO, *resampled(means, margins, _imagined(sizes)), strict=True)
    defined = MACRO if present.sum() > 1 else ["sensitivity"]
    return {
        name: Estimate(value, low, high, n) if name in defined and value >= 0 else NOTHING
        for name, value, low, high in ends
    }


def _accuracy(predictions: pd.DataFrame) -> Estimate:
    return share_of(is_correct(predictions), predictions.get("cluster"))


def estimates(predictions: pd.DataFrame) -> Iterator[tuple[str, str, Estimate]]:
    """Each class and metric of `score`, for one group of rows."""
    (truth, probabilities), margins = outcomes(predictions), _margins(predictions)
    clusters = numbered(predictions.get("cluster"), len(truth))
    fractions = one_against_rest(margins)
    yield "all", "accuracy", proportion(*(part.sum(axis=1) for part in fractions["sensitivity"]))
    for metric, estimate in macro(margins).items():
        yield "all", metric, estimate
    del fractions["f1"]  # not a proportion of images, and neither paper gives it by class
    for k, name in enumerate(class_names(predictions)):
        yield name, "auc", auc(positive := truth == k, probabilities[:, k], clusters)
        has_both = positive.any() and not positive.all()
        for metric, (hits, total) in fractions.items():
            defined = has_both or metric in ("sensitivity", "specificity")
            yield name, metric, proportion(hits[:, k], total[:, k]) if defined else NOTHING


def score(predictions: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """A long table: the keys in `by`, `scoring`, `class`, `metric`, `ours`, `low`, `high`, `n`.

    The class "all" has the plain accuracy and the macro averages. Each real class has its
    metrics against the rest. An undefined score is empty.
    """
    rows = [
        keys | {"class": name, "metric": metric} | estimate._asdict()
        for keys, group in scored_groups(predictions, by)
        for name, metric, estimate in estimates(group)
    ]
    return pd.DataFrame(rows, columns=[*by, "scoring", "patients", "class", "metric", *VALUES])


def accuracy(predictions: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """The plain accuracy rows of `score`."""
    rows = [
        keys | {"metric": "accuracy"} | _accuracy(group)._asdict()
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
            margins = _margins(group.dropna(axis=1, how="all"))
            values = {"chance": 1 / group["label"].nunique(), "metric": "balanced accuracy"}
            rows.append(keys | values | macro(margins)["sensitivity"]._asdict())
    return pd.DataFrame(rows, columns=[*by, "scoring", "patients", "chance", "metric", *VALUES])


def mistakes(predictions: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """For each `true` class, the share of its images given to each wrong `predicted` class."""
    rows = []
    for keys, group in scored_groups(predictions, by):
        (truth, answers), clusters = decisions(group), numbered(group.get("cluster"), len(group))
        for (t, true), (p, predicted) in permutations(enumerate(class_names(group)), 2):
            share = share_of(answers[truth == t] == p, clusters[truth == t])
            names = {"true": true, "predicted": predicted, "metric": "share"}
            rows.append(keys | names | share._asdict())
    return pd.DataFrame(rows)
