"""Scores of masks, of severity and of the outside test, with 95% intervals over patients.

Rows of one `cluster` are resampled together. AUCs and shares take one X-ray a patient, so
DeLong's and Wilson's intervals serve.
"""

from collections.abc import Callable

import numpy as np
import pandas as pd

from helpers.scores.metrics import (
    NOTHING,
    RESAMPLES,
    VALUES,
    Estimate,
    auc,
    wilson,
    with_interval,
)


def _weights(rows: pd.DataFrame) -> np.ndarray:
    """How often each row counts: once, and then as often as its cluster is in each resample."""
    cluster, names = pd.factorize(rows["cluster"])
    even = np.full(len(names), 1 / len(names))
    drawn = np.random.default_rng(0).multinomial(len(names), even, RESAMPLES)
    return np.vstack([np.ones(len(rows)), drawn[:, cluster]])


def _estimate(rows: pd.DataFrame, statistic: Callable[[np.ndarray], np.ndarray]) -> Estimate:
    """Resamples for which the statistic is undefined are left out."""
    if rows.empty:
        return NOTHING
    with np.errstate(invalid="ignore", divide="ignore"):
        values = statistic(_weights(rows))
    if not np.isfinite(values[0]):
        return NOTHING._replace(n=len(rows))
    return with_interval(values[0], values[np.isfinite(values)], len(rows))


def pooled_dice(rows: pd.DataFrame) -> Estimate:
    """Dice's coefficient of all the rows' pixels together, from their `shared` and `total`."""
    shared, total = rows["shared"].to_numpy(float), rows["total"].to_numpy(float)
    return _estimate(rows, lambda weights: (weights @ shared) / (weights @ total))


def correlation(rows: pd.DataFrame, first: str, second: str) -> Estimate:
    """Pearson's, between two columns."""
    rows = rows.dropna(subset=[first, second])
    x, y = rows[first].to_numpy(float), rows[second].to_numpy(float)

    def pearson(weights: np.ndarray) -> np.ndarray:
        weights = weights / weights.sum(axis=1, keepdims=True)
        dx, dy = x - (weights @ x)[:, None], y - (weights @ y)[:, None]
        xy, xx, yy = ((weights * product).sum(axis=1) for product in (dx * dy, dx**2, dy**2))
        return xy / np.sqrt(xx * yy)

    return _estimate(rows, pearson)


def auc_of(rows: pd.DataFrame, positive: str, column: str) -> Estimate:
    """How well a column ranks the rows of one `label` above the rest. A missing value is 0."""
    return auc((rows["label"] == positive).to_numpy(), rows[column].fillna(0).to_numpy())


def auc_lost(rows: pd.DataFrame, positive: str, before: str, after: str) -> Estimate:
    """The AUC of one column less that of another, paired by X-ray."""
    ill = (rows["label"] == positive).to_numpy()
    first, second = (
        np.sign(values[ill, None] - values[~ill]) / 2
        for values in rows[[before, after]].fillna(0).to_numpy().T
    )

    def difference(weights: np.ndarray) -> np.ndarray:
        of_ill, of_well = weights[:, ill], weights[:, ~ill]
        pairs = of_ill.sum(axis=1) * of_well.sum(axis=1)
        return (of_ill @ (first - second) * of_well).sum(axis=1) / pairs

    return _estimate(rows, difference)


def share_of(hits: pd.Series) -> Estimate:
    """The share that is true."""
    return wilson(int(hits.sum()), len(hits))


def tabulate(
    rows: pd.DataFrame, by: list[str], measures: dict[str, Callable[[pd.DataFrame], Estimate]]
) -> pd.DataFrame:
    """A long table of each named measure on each group of rows."""
    table = [
        (*keys, metric, *measure(group))
        for keys, group in rows.groupby(by, sort=False, observed=True)
        for metric, measure in measures.items()
    ]
    return pd.DataFrame(table, columns=[*by, "metric", *VALUES])
