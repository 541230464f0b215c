"""The predictions table, from which every score is computed.

A row holds one model's class probabilities (`p_<class>`) for one X-ray (`dataset`, `file`, `id`,
`label`), the keys that name the model, and two flags:

- `seen`: this very row was used in training;
- `leaked`: it, a copy of it or another film of its patient was.
"""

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
            tested[["dataset", "file", "id", "label"]],
            pd.DataFrame({"seen": tested.index.isin(trained.index)}, tested.index),
            leaks(tested, trained).rename("leaked"),
            probabilities.set_axis(columns, axis=1).astype(np.float32),
        ],
        axis=1,
    )


def class_names(predictions: pd.DataFrame) -> list[str]:
    return [column.removeprefix("p_") for column in predictions if column.startswith("p_")]


def outcomes(predictions: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """The true class numbers, and the matrix of probabilities."""
    classes = class_names(predictions)
    truth = pd.Index(classes).get_indexer(predictions["label"])
    return truth, predictions[[f"p_{name}" for name in classes]].to_numpy()


def is_correct(predictions: pd.DataFrame) -> pd.Series:
    truth, probabilities = outcomes(predictions)
    return pd.Series(probabilities.argmax(axis=1) == truth, predictions.index)


def by_scoring(predictions: pd.DataFrame) -> pd.DataFrame:
    """The rows that each way of scoring keeps, stacked under a `scoring` column."""
    ways = {NO_LEAKAGE: predictions[~predictions["leaked"]]}
    if predictions["seen"].any():
        ways[UNSEEN] = predictions[~predictions["seen"]]
    ways[PAPERS_WAY] = predictions
    return pd.concat([rows.assign(scoring=way) for way, rows in ways.items()], ignore_index=True)
