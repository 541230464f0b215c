"""What the saved results say of each claim in params/published/claims.yaml."""

from collections.abc import Callable
from pathlib import Path

import pandas as pd

from helpers.errors import InputError
from helpers.scores.intervals import NOTHING, VALUES, Estimate, bootstrap_mean, share_of
from helpers.scores.paired import DIFFERENCE, gain, gap, mean_score, paired, per_xray
from helpers.scores.predictions import NO_LEAKAGE, outcomes
from helpers.scores.stored import read_predictions


def _detection(rows: pd.DataFrame) -> Estimate:
    truth, probabilities = outcomes(rows)
    return share_of((truth == 0) == (probabilities.argmax(axis=1) == 0), rows["cluster"])


FROM_PREDICTIONS: dict[str, Callable[..., Estimate]] = {
    "accuracy": mean_score,
    "binary accuracy": _detection,
    "gain": gain,
    "gap": lambda a, b: gap(per_xray(a), per_xray(b)),
    "gap between gains": lambda a, b, c, d: gap(paired(a, b), paired(c, d), DIFFERENCE),
    "gain over the distorted": lambda a, b: gain(a, b.assign(dataset=a["dataset"].iloc[0])),
}


def _saved(cost: pd.Series, before: pd.Series) -> Estimate:
    """The mean share that is saved, which is at most all of it."""
    saved = bootstrap_mean(1 - cost / before)
    return saved._replace(high=min(saved.high, 1))


def _time_saved(table: pd.DataFrame) -> Estimate:
    seconds = table.pivot(index="step", columns="selection", values="ours").dropna()
    return _saved(seconds["with mRMR"], seconds["without"])


def _epochs_saved(table: pd.DataFrame) -> Estimate:
    epochs = table.pivot(index=["dataset", "network"], columns="regime", values="ours")
    return _saved(epochs["scheduled"], epochs["plain"])


FROM_TABLES: dict[str, Callable[[pd.DataFrame], Estimate]] = {
    "time saved": _time_saved,
    "epochs saved": _epochs_saved,
    "stored": lambda table: Estimate(*table[VALUES].squeeze()),
}


def measure(
    results: Path, statistic: str, source: str, rows: list[str], unleaked: bool
) -> Estimate:
    """A statistic of the rows that each query picks from `source`, a paper's predictions or a CSV.

    Queries may name @large and @small, the ensemble paper's two data sets.
    """
    if statistic in FROM_TABLES:
        table = pd.read_csv(results / source)
        if unleaked and "scoring" in table and NO_LEAKAGE not in set(table["scoring"]):
            return NOTHING
        return FROM_TABLES[statistic](table.query(rows[0]) if rows else table)
    paper, experiment = source.split("/")
    if (table := read_predictions(results / paper, experiment)).empty:
        raise InputError(f"{results / paper} lacks the '{experiment}' predictions: finish that run")
    table = table[~(table["leaked"] & unleaked)]
    large, small = pd.read_csv(results / "ensemble/table1.csv")["dataset"].unique()
    names = {"large": large, "small": small}
    return FROM_PREDICTIONS[statistic](*(table.query(query, local_dict=names) for query in rows))
