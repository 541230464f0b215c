"""The long table of scores.csv."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from helpers.scores.calibration import brier, calibration_error
from helpers.scores.intervals import VALUES, Estimate, share_of
from helpers.scores.metrics import estimates
from helpers.scores.predictions import NO_LEAKAGE, patients_known

KEYS = ["by", "group", "scoring", "patients", "class", "metric"]
UNCHECKED, WITH_LEAKAGE = "leakage not checked", "with leakage"


def _answered(rows: pd.DataFrame) -> Iterator[tuple[str, str, Estimate]]:
    for name, metric, estimate in estimates(rows):
        yield name, metric, estimate
        if (name, metric) == ("all", "sensitivity"):
            yield name, "balanced accuracy", estimate
    largest = rows["label"] == rows["label"].value_counts().idxmax()
    yield "all", "largest class", share_of(largest, rows["cluster"])
    yield "all", "brier", brier(rows)
    yield "all", "calibration error", Estimate(calibration_error(rows), np.nan, np.nan, len(rows))


def _scores(rows: pd.DataFrame) -> Iterator[tuple[str, str, Estimate]]:
    if not (refused := rows["refused"]).all():
        yield from _answered(rows[~refused])
    right = (rows["answer"] == rows["label"]) & ~refused
    yield "all", "accuracy, refusals wrong", share_of(right, rows["cluster"])
    yield "all", "refused", share_of(refused, rows["cluster"])
    for name, own in rows.groupby("label", observed=True):
        yield str(name), "refused", share_of(own["refused"], own["cluster"])


def score_table(rows: pd.DataFrame, groups: dict[str, pd.Series], checked: bool) -> pd.DataFrame:
    """All the unleaked X-rays, each of their groups, and last all X-rays if some are leaked."""
    clean, scoring = rows[~rows["leaked"]], NO_LEAKAGE if checked else UNCHECKED
    parts = [("all", "all", scoring, clean)] * bool(len(clean))
    for by, names in groups.items():
        grouped = clean.groupby(names[clean.index], observed=True)
        parts += [(by, str(name), scoring, own) for name, own in grouped]
    parts += [("all", "all", WITH_LEAKAGE, rows)] * (len(clean) < len(rows))
    table = [
        (*keys, patients, name, metric, *estimate)
        for *keys, own in parts
        for patients in [patients_known(own)]
        for name, metric, estimate in _scores(own)
    ]
    return pd.DataFrame(table, columns=[*KEYS, *VALUES]).assign(published=np.nan)
