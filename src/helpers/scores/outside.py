"""Scores of masks, of severity and of the outside test, with 95% intervals over each `cluster`."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from helpers.scores.intervals import VALUES, Estimate, cluster_sums, jackknifed, ratios
from helpers.scores.roc import auc, auc_difference


def pooled_dice(rows: pd.DataFrame) -> Estimate:
    """Dice's coefficient of all the rows' pixels together, from their `shared` and `total`."""
    sums = cluster_sums(rows.get("cluster"), rows["shared"], rows["total"])
    return ratios(sums, [1], (0, 1), len(rows))


def _fishers_z(totals: np.ndarray) -> np.ndarray:
    x, y, xx, xy, yy = np.moveaxis(totals[..., 1:] / totals[..., :1], -1, 0)
    pearson = (xy - x * y) / np.sqrt((xx - x**2) * (yy - y**2))
    return np.arctanh(np.clip(pearson, -1 + 1e-12, 1 - 1e-12))


def correlation(rows: pd.DataFrame, first: str, second: str) -> Estimate:
    """Pearson's, between two columns."""
    rows = rows.dropna(subset=[first, second])
    pairs = rows[[first, second]].to_numpy(float)
    x, y = (pairs - pairs[:1]).T  # so that a constant column has exactly no variance
    sums = cluster_sums(rows.get("cluster"), np.ones(len(rows)), x, y, x * x, x * y, y * y)
    z = jackknifed(_fishers_z, sums, len(rows))
    return Estimate(np.tanh(z.ours), np.tanh(z.low), np.tanh(z.high), z.n)


def auc_of(rows: pd.DataFrame, positive: str, column: str) -> Estimate:
    """How well a column ranks the rows of one `label` above the rest. A missing value is 0."""
    ill = (rows["label"] == positive).to_numpy()
    return auc(ill, rows[column].fillna(0).to_numpy(), rows.get("cluster"))


def auc_lost(rows: pd.DataFrame, positive: str, before: str, after: str) -> Estimate:
    """The AUC of one column less that of another, paired by X-ray."""
    first, second = rows[[before, after]].fillna(0).to_numpy().T
    ill = (rows["label"] == positive).to_numpy()
    return auc_difference(ill, first, second, rows.get("cluster"))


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
