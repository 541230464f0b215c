"""Minimum-redundancy, maximum-relevance feature selection."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.ensemble import RandomForestClassifier

from helpers.errors import InputError

with warnings.catch_warnings():  # importing mrmr silences every warning in the process
    from mrmr import mrmr_base


def select_mrmr(X: pd.DataFrame, y: ArrayLike, k: int) -> list[Any]:
    """The columns that RFCQ picks, in order: those of `mrmr_classif(X, y, k, relevance="rf")`.

    Relevance is a forest's Gini importance, and redundancy the mean absolute correlation with the
    columns picked so far. A column of no relevance is never picked, so there may be fewer than k.
    """
    if not np.isfinite(values := X.to_numpy(float)).all():
        column = X.columns[~np.isfinite(values).all(axis=0)][0]
        raise InputError(f"Column {column!r} has missing or infinite values")
    forest = RandomForestClassifier(max_depth=5, random_state=0, n_jobs=-1).fit(values, y)
    relevance = pd.Series(forest.feature_importances_)
    relevant = relevance.index[relevance > 0]
    matrix = np.atleast_2d(np.corrcoef(values[:, relevant], rowvar=False))
    correlation = pd.DataFrame(matrix, relevant, relevant)
    picked = mrmr_base(
        k,
        relevance_func=lambda: relevance,
        redundancy_func=lambda target_column, features: correlation.loc[features, target_column],
        denominator_func="mean",  # by name, pandas averages all rows in one call
        show_progress=False,
    )
    return X.columns[picked].tolist()
