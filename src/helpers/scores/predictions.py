"""The predictions table, from which every score is computed.

A row holds one model's class probabilities (`p_<class>`) for one X-ray (`dataset`, `file`, `id`,
`label`), the keys that name the model, and:

- `cluster`: one value for all the X-rays that copies and patients link;
- `patient_known`: this X-ray's patient is known, and training has patients to compare it with;
- `seen`: this very row was used in training;
- `leaked`: an X-ray of its cluster was;
- `answer`, only where the model's answer may be another class than the likeliest.
"""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from helpers.data.splits import leaks

PAPERS_WAY, UNSEEN, NO_LEAKAGE = "paper's way", "unseen images", "no leakage"


def prediction_rows(
    xrays: pd.DataFrame,
    probabilities: pd.DataFrame,
    trained: pd.DataFrame | None = None,
    **keys: object,
) -> pd.DataFrame:
    """Rows for the X-rays that have probabilities. `trained` defaults to all non-test X-rays."""
    tested = xrays.loc[probabilities.index]
    trained = xrays[xrays["split"] != "test"] if trained is None else trained
    columns = [f"p_{label}" for label in xrays["label"].cat.categories]
    return pd.concat(
        [
            pd.DataFrame(keys, tested.index),
            tested[["dataset", "file", "id", "label", "cluster"]],
            (tested["patient"].notna() & trained["patient"].notna().any()).rename("patient_known"),
            pd.DataFrame({"seen": tested.index.isin(trained.index)}, tested.index),
            leaks(tested, trained).rename("leaked"),
            probabilities.set_axis(columns, axis=1).astype(np.float32),
        ],
        axis=1,
    )


def stack(tables: Iterable[pd.DataFrame]) -> pd.DataFrame:
    """`pd.concat`, for a check that may have had nothing to run on."""
    return pd.concat(list(tables) or [pd.DataFrame()])


def detectors(predictions: pd.DataFrame, names: Iterable[str]) -> pd.DataFrame:
    """For each data set that was trained on, the rows of the classifier named for it, or of the
    first classifier if that one was left out.
    """
    chosen = []
    for (_, rows), name in zip(predictions.groupby("trained_on", sort=False), names, strict=False):
        wanted = name if (rows["classifier"] == name).any() else rows["classifier"].iloc[0]
        chosen.append(rows[rows["classifier"] == wanted])
    return pd.concat(chosen)


def class_names(predictions: pd.DataFrame) -> list[str]:
    return [column.removeprefix("p_") for column in predictions if column.startswith("p_")]


def outcomes(predictions: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """The true class numbers, and the matrix of probabilities."""
    classes = class_names(predictions)
    truth = pd.Index(classes).get_indexer(predictions["label"])
    return truth, predictions[[f"p_{name}" for name in classes]].to_numpy()


def decisions(predictions: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """The true class numbers, and the answered ones."""
    truth, probabilities = outcomes(predictions)
    if "answer" in predictions:
        return truth, pd.Index(class_names(predictions)).get_indexer(predictions["answer"])
    return truth, probabilities.argmax(axis=1)


def is_correct(predictions: pd.DataFrame) -> pd.Series:
    return pd.Series(np.equal(*decisions(predictions)), predictions.index)


def by_scoring(predictions: pd.DataFrame) -> pd.DataFrame:
    """The rows that each way of scoring keeps, stacked under a `scoring` column."""
    ways = {NO_LEAKAGE: predictions[~predictions["leaked"]]}
    if predictions["seen"].any():
        ways[UNSEEN] = predictions[~predictions["seen"]]
    ways[PAPERS_WAY] = predictions
    return pd.concat([rows.assign(scoring=way) for way, rows in ways.items()], ignore_index=True)


def scored_groups(
    predictions: pd.DataFrame, by: list[str]
) -> Iterator[tuple[dict[str, Any], pd.DataFrame]]:
    """The rows behind each score, and its keys: those in `by`, `scoring` and `patients`."""
    if predictions.empty:
        return
    keys = [*by, "scoring"]
    for values, rows in by_scoring(predictions).groupby(keys, sort=False, observed=True):
        yield dict(zip(keys, values, strict=True)) | {"patients": patients_known(rows)}, rows


def patients_known(predictions: pd.DataFrame) -> str:
    """Where a patient is unknown, "no leakage" rules out copies alone."""
    share = np.mean(predictions.get("patient_known", False))
    return {0: "unknown", 1: "known"}.get(share, f"known for {np.clip(share, 0.01, 0.99):.0%}")


def patients_note(table: pd.DataFrame) -> str:
    """For a caption: how many patients are known, in a table of scores or of predictions."""
    if "patients" not in table:
        return f"patients {patients_known(table)}" if "leaked" in table else ""
    stated = table["patients"].unique()
    return f"patients {stated[0]}" if len(stated) == 1 else "patients only partly known"
