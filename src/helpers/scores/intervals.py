"""95% intervals that take the cluster, and not the X-ray, as what was sampled.

A cluster is all the X-rays that copies and patients link. Without `clusters`, each X-ray is its
own. tests/test_coverage.py measures how often each kind of interval holds the truth.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import stdtrit

Z = 1.959963984540054  # the normal distribution's 97.5% point
RESAMPLES = 2000
VALUES = ["ours", "low", "high", "n"]
DOUBT = 3  # errors' worth of belief that a cluster's X-rays are all right or all wrong together
BLOCK = 1000  # clusters whose resampled weights are in memory at once

Statistic = Callable[[np.ndarray], np.ndarray]  # of totals, which lie along the last axis


class Estimate(NamedTuple):
    ours: float
    low: float
    high: float
    n: int


class Imagined(NamedTuple):
    """Clusters that the sample may have missed, so that one without errors is still uncertain."""

    worst: np.ndarray  # a row of sums for each; they lower an interval's low end
    best: np.ndarray
    weights: np.ndarray  # how much of a cluster each is


NOTHING = Estimate(np.nan, np.nan, np.nan, 0)


def numbered(clusters: Any, n: int) -> np.ndarray:
    """Each row's cluster as a number from 0."""
    return np.arange(n) if clusters is None else pd.factorize(clusters, use_na_sentinel=False)[0]


def cluster_sums(clusters: Any, *columns: Any) -> np.ndarray:
    """A row for each cluster, of its sum of each column."""
    numbers = numbered(clusters, len(columns[0]))
    return np.column_stack([np.bincount(numbers, np.asarray(c, float)) for c in columns])


def usual_size(sizes: np.ndarray) -> Any:
    """The mean size of the cluster that an X-ray finds itself in (Kish)."""
    return (sizes**2).sum(axis=0) / sizes.sum(axis=0)


def student(count: float) -> float:
    """`Z` for a variance that was estimated from so many clusters."""
    return stdtrit(max(count - 1, 1), 0.975)


def wilson(hits: int, n: int, design_effect: float = 1) -> Estimate:
    """A proportion with Wilson's score interval, which stays honest at 0% and 100%.
    SciPy's comes with an exact test, too slow for the thousands that a notebook needs.
    """
    if n == 0:
        return NOTHING
    share, size = hits / n, n / design_effect
    centre = (share * size + Z**2 / 2) / (size + Z**2)
    margin = Z * (size * share * (1 - share) + Z**2 / 4) ** 0.5 / (size + Z**2)
    low, high = min(max(centre - margin, 0.0), share), max(min(centre + margin, 1.0), share)
    return Estimate(share, low, high, n)


def proportion(hits: np.ndarray, sizes: np.ndarray) -> Estimate:
    """From each cluster's hits and size. The design effect is the measured one where there are
    many hits and misses, and tends to the largest possible one where there are few of either.
    """
    if not (n := int(sizes.sum())):
        return NOTHING
    share = (total := int(hits.sum())) / n
    spread = ((hits - share * sizes) ** 2).sum()
    effect = (spread + DOUBT * usual_size(sizes)) / (total * (1 - share) + DOUBT)
    return wilson(total, n, max(1, effect))


def share_of(hits: Any, clusters: Any = None) -> Estimate:
    """The share that is true."""
    return proportion(*cluster_sums(clusters, hits, np.ones(len(hits))).T)


def imagined_weights(sizes: np.ndarray) -> np.ndarray:
    """From each cluster's size in each of the groups that a score weighs alike: half an imagined
    cluster for one group, and one for several, of which the smallest group gets the most.
    """
    sway = usual_size(sizes) / sizes.sum(axis=0)
    return min(len(sway) / 2, 1) * sway / sway.sum()


def resampled(
    statistic: Statistic, sums: np.ndarray, imagined: Imagined
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The statistic of the clusters' totals, and the two ends of its Bayesian bootstrap interval.
    Clusters with equal sums share one draw, which makes a table of counts quick.
    """
    kinds, counts = _distinct(sums)
    random, totals = np.random.default_rng(0), np.zeros((RESAMPLES, sums.shape[1]))
    extra = random.standard_gamma(imagined.weights, (RESAMPLES, len(imagined.weights)))
    for start in range(0, len(kinds), BLOCK):
        shapes = counts[start : start + BLOCK]
        totals += random.standard_gamma(shapes, (RESAMPLES, len(shapes))) @ kinds[start:][:BLOCK]
    value = statistic(sums.sum(axis=0))
    low = np.quantile(statistic(totals + extra @ imagined.worst), 0.025, axis=0)
    high = np.quantile(statistic(totals + extra @ imagined.best), 0.975, axis=0)
    return value, np.minimum(low, value), np.maximum(high, value)


def _distinct(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """`np.unique` of rows with their counts, many times faster."""
    rows = rows[np.lexsort(rows.T)]
    starts = np.flatnonzero(np.r_[True, (rows[1:] != rows[:-1]).any(axis=1)])
    return rows[starts], np.diff(np.r_[starts, len(rows)])


def ratios(sums: np.ndarray, signs: list[int], bounds: tuple[float, float], n: int) -> Estimate:
    """The signed sum of ratios that lie within bounds, such as one mean less another. `sums` has
    each cluster's numerators, and then its denominators.
    """
    sizes = sums[:, len(signs) :]
    if not sizes.sum(axis=0).all():
        return NOTHING._replace(n=n)
    usual, rising = np.diag(usual_size(sizes)), np.greater(signs, 0)
    worst, best = (
        np.hstack([usual * np.where(rising, *ends), usual]) for ends in (bounds, bounds[::-1])
    )

    def statistic(totals: np.ndarray) -> np.ndarray:
        return totals[..., : len(signs)] / totals[..., len(signs) :] @ signs

    value, low, high = resampled(statistic, sums, Imagined(worst, best, imagined_weights(sizes)))
    return Estimate(float(value), float(low), float(high), n)


def jackknifed(statistic: Statistic, sums: np.ndarray, n: int) -> Estimate:
    """Student's interval for a statistic without bounds, from leaving out each cluster in turn."""
    with np.errstate(invalid="ignore", divide="ignore"):
        value, others = statistic(sums.sum(axis=0)), statistic(sums.sum(axis=0) - sums)
    if len(sums) < 2 or not np.isfinite(value):
        return NOTHING._replace(n=n)
    spread = ((len(sums) - 1) * others.var()) ** 0.5 if np.isfinite(others).all() else np.inf
    margin = student(len(sums)) * spread
    return Estimate(float(value), float(value - margin), float(value + margin), n)


def bootstrap_mean(
    values: pd.Series, clusters: Any = None, bounds: tuple[float, float] | None = None
) -> Estimate:
    """The mean of the values that are there. Give the `bounds` that a value cannot pass, if it has
    any: then equal values get an interval too. Without them the interval is the jackknife's.
    """
    known = values.notna().to_numpy()
    if not (n := int(known.sum())):
        return NOTHING
    sums = cluster_sums(clusters, values.fillna(0), known)
    sums = sums[sums[:, 1] > 0]
    if bounds:
        return ratios(sums, [1], bounds, n)
    return jackknifed(lambda totals: totals[..., 0] / totals[..., 1], sums, n)
