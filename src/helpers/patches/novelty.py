"""Tell the pictures that are unlike a model's training X-rays."""

from typing import NamedTuple

import numpy as np

from helpers.cache import cached
from helpers.images.thumbnails import unit_rows
from helpers.settings.stronger import WIDTH

FALSE_ALARMS = 0.02  # the share of held-out training X-rays past each of the two limits
BLANK = "blank, or nearly so"
INVERTED = "dark where the training X-rays are bright: inverted, or not a chest X-ray"
UNLIKE = "unlike the training X-rays: another view, body part or source, or not an X-ray"


class Typical(NamedTuple):
    """The training X-rays, as averages: no single one is kept."""

    mean: np.ndarray  # of the features
    precision: np.ndarray  # the inverse of their covariance
    layout: np.ndarray  # the mean thumbnail
    limits: np.ndarray  # the most distance, and the least likeness


def _features(summaries: np.ndarray) -> np.ndarray:
    """The means of the last block."""
    return summaries["pooled"][:, -WIDTH:].astype(float)


def describe(summaries: np.ndarray) -> Typical:
    from sklearn.covariance import LedoitWolf

    spread = LedoitWolf(store_precision=False).fit(_features(summaries))
    precision = np.linalg.inv(spread.covariance_ + 1e-8 * np.eye(len(spread.covariance_)))
    return Typical(spread.location_, precision, summaries["layout"].mean(axis=0), np.empty(2))


def measure(typical: Typical, summaries: np.ndarray) -> np.ndarray:
    """Two rows: the features' Mahalanobis distance, and the layout's correlation with the mean."""
    offsets = _features(summaries) - typical.mean
    distance = np.sqrt(((offsets @ typical.precision) * offsets).sum(axis=1))
    return np.stack([distance, unit_rows(summaries["layout"]) @ unit_rows(typical.layout[None])[0]])


@cached
def fit_typical(summaries: np.ndarray, folds: np.ndarray) -> Typical:
    """Each fold is measured against the others, as a new X-ray would be, to set the limits."""
    distance, likeness = np.hstack(
        [measure(describe(summaries[folds != k]), summaries[folds == k]) for k in set(folds)]
    )
    farthest = np.quantile(distance, 1 - FALSE_ALARMS, method="higher")
    least_alike = min(0.0, np.quantile(likeness, FALSE_ALARMS, method="lower"))
    return describe(summaries)._replace(limits=np.array([farthest, least_alike]))


def oddities(typical: Typical, summaries: np.ndarray) -> np.ndarray:
    """For each picture, why it is unlike the training X-rays, or ""."""
    (distance, likeness), (farthest, least_alike) = measure(typical, summaries), typical.limits
    flat = summaries["layout"].std(axis=(1, 2)) < 2
    return np.select(
        [flat, likeness < least_alike, distance > farthest], [BLANK, INVERTED, UNLIKE], ""
    )
