"""What a check shows. One that could not have failed tells nothing, and has not been passed."""

import numpy as np
import pandas as pd

from helpers.audit.shortcuts import FEWEST, MARGIN, NO_LUNGS, flag_views
from helpers.scores.metrics import balanced_accuracy
from helpers.scores.predictions import class_names

CONTROL = "whole image"
FLAGGED, PASSED, NOTHING = "flagged", "passed", "tells nothing"
NEAR_CHANCE = "on the whole image the score is not surely above chance"
ONE_ANSWER = "every X-ray gets the same answer"
TOO_FEW = "there are too few test X-rays"


def _scores(predictions: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """Balanced accuracy, and how many different `answers` were given."""
    rows = predictions[~predictions["leaked"]].reset_index(drop=True)
    answer = rows[[f"p_{name}" for name in class_names(rows)]].idxmax(axis=1)
    counts = answer.groupby([rows[key] for key in by], observed=True).nunique().rename("answers")
    return balanced_accuracy(predictions, by).join(counts, on=by)


def _controls(views: pd.DataFrame, table: pd.DataFrame) -> pd.DataFrame:
    """For each row of the table, its data set's row for the whole image."""
    whole = views[views["view"] == CONTROL].set_index("dataset")
    return whole.reindex(table["dataset"]).set_index(table.index)


def _beats_chance(scores: pd.DataFrame) -> pd.Series:
    return scores["low"] > scores["chance"] + MARGIN


def _judged(table: pd.DataFrame, flagged: pd.Series, doubts: dict[str, pd.Series]) -> pd.DataFrame:
    """With a `verdict`, and `why` a check tells nothing: the first of the doubts that holds."""
    why = np.select([*doubts.values()], [*doubts], "")
    return table.assign(
        verdict=np.select([why != "", flagged], [NOTHING, FLAGGED], PASSED), why=why
    )


def judge_views(predictions: pd.DataFrame) -> pd.DataFrame:
    """Each view's balanced accuracy and verdict. A shortcut stands whatever the control scored.
    To pass, a view must surely score less than a control that beats chance.
    """
    table = flag_views(_scores(predictions, ["dataset", "network", "view"]))
    control, hidden = _controls(table, table), table["view"].isin(NO_LUNGS)
    doubts = {
        NEAR_CHANCE: ~_beats_chance(control),
        ONE_ANSWER: table["answers"] == 1,
        TOO_FEW: table["high"] >= control["ours"],
    }
    unflagged = hidden & ~table["shortcut"]
    table = _judged(
        table, table["shortcut"], {why: unflagged & holds for why, holds in doubts.items()}
    )
    return table.assign(verdict=table["verdict"].where(hidden, "")).drop(columns="answers")


def judge_origin(predictions: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """How well the data set is named. This check has no control, so it is never passed."""
    table = _scores(predictions, by)
    told = _beats_chance(table)
    doubts = {ONE_ANSWER: table["answers"] == 1, "the score is not surely above chance": ~told}
    return _judged(table, told, doubts).drop(columns="answers")


def judge_heat(heat: pd.DataFrame, views: pd.DataFrame) -> pd.DataFrame:
    """For each data set, occlusion's `heat` in the lungs, its `chance`, and the verdict."""
    lungs = heat.query("method == 'occlusion' and region == 'lungs'")
    shares = lungs.pivot(index="dataset", columns="metric", values="ours")[["heat", "chance"]]
    table = lungs.query("metric == 'excess'").join(shares, on="dataset")
    doubts = {
        NEAR_CHANCE: ~_beats_chance(_controls(views, table)),
        "too few X-rays have any heat": table["n"] < FEWEST,
    }
    return _judged(table, table["shortcut"], doubts)


def judge_changes(robustness: pd.DataFrame, views: pd.DataFrame) -> pd.DataFrame:
    """For each data set, the change that scores worst, beside the `unchanged` score. It is flagged
    if it surely scores less.
    """
    table = robustness.sort_values("ours", kind="stable").drop_duplicates("dataset")
    control = _controls(views, table)
    table = table.assign(unchanged=control["ours"])
    return _judged(table, table["high"] < control["ours"], {NEAR_CHANCE: ~_beats_chance(control)})
