"""The area under the ROC curve, with DeLong's variance as Obuchowski extends it to clusters."""

from typing import Any

import numpy as np
from scipy.optimize import brentq

from helpers.scores.intervals import DOUBT, NOTHING, Estimate, Z, cluster_sums, student, usual_size

EDGE = 1e-12


def _below(values: np.ndarray, others: np.ndarray) -> np.ndarray:
    """The share of the others that lie below each value. A tie counts half."""
    others = np.sort(others)
    return (others.searchsorted(values, "left") + others.searchsorted(values, "right")) / (
        2 * len(others)
    )


def _placements(positive: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """For each X-ray, the share of the other side that it is ranked rightly against."""
    ill, well, placed = scores[positive], scores[~positive], np.empty(len(scores))
    placed[positive], placed[~positive] = _below(ill, well), 1 - _below(well, ill)
    return placed


def _moments(positive: np.ndarray, placed: np.ndarray, clusters: Any) -> tuple[float, float, Any]:
    """The placements' mean, its variance, and each side's size in independent X-rays."""
    mean = float(placed[positive].mean())
    sides = [positive, ~positive]
    sums = cluster_sums(clusters, *sides, *((placed - mean) * side for side in sides))
    sizes, residuals = sums[:, :2], sums[:, 2:]
    effective = sizes.sum(axis=0) / usual_size(sizes)
    unbiased = np.sqrt(effective / np.maximum(effective - 1, 1))
    return mean, float(((residuals @ (unbiased / sizes.sum(axis=0))) ** 2).sum()), effective


def auc(positive: np.ndarray, scores: np.ndarray, clusters: Any = None) -> Estimate:
    """With Newcombe's score interval, so that an AUC of 1 has width. Its model of the variance
    (Hanley and McNeil's) is scaled to the measured one, as far as there are errors to measure.
    """
    if positive.all() or not positive.any():
        return NOTHING._replace(n=len(scores))
    area, variance, sizes = _moments(positive, _placements(positive, scores), clusters)
    ill, well = sizes.tolist()

    def modelled(a: float) -> float:
        """The variance at an area of `a`, over a(1 - a)."""
        return (1 + ((ill + well) / 2 - 1) * ((1 - a) / (2 - a) + a / (1 + a))) / (ill * well)

    size = min(ill, well)
    scale = (size * variance / modelled(area) + DOUBT) / (size * area * (1 - area) + DOUBT)

    def excess(a: float) -> float:
        return (a - area) ** 2 - Z**2 * scale * a * (1 - a) * modelled(a)

    inside = min(max(area, EDGE), 1 - EDGE)
    low = brentq(excess, 0, inside) if area > 0 else 0.0
    return Estimate(area, low, brentq(excess, inside, 1) if area < 1 else 1.0, len(scores))


def auc_difference(
    positive: np.ndarray, first: np.ndarray, second: np.ndarray, clusters: Any = None
) -> Estimate:
    """One AUC less another on the same X-rays. The variance also counts an imagined X-ray of each
    side that the two place a quarter of the ranking apart, so that equal rankings have width.
    """
    if positive.all() or not positive.any():
        return NOTHING._replace(n=len(first))
    placed = _placements(positive, first) - _placements(positive, second)
    mean, variance, sizes = _moments(positive, placed, clusters)
    margin = student(sizes.sum() - 1) * (variance + ((1 / 4 / sizes) ** 2).sum()) ** 0.5
    return Estimate(mean, max(-1, mean - margin), min(1, mean + margin), len(first))
