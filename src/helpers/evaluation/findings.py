"""What an evaluation found, in sentences."""

from collections.abc import Iterator
from typing import NamedTuple

import pandas as pd

from helpers.evaluation.classes import Matching
from helpers.evaluation.leakage import COPY, PATIENT, Leakage
from helpers.plots.report_page import Finding
from helpers.scores.layout import in_words
from helpers.scores.predictions import class_names
from helpers.scores.sites import site_warning
from helpers.sources.names import class_key, some


class Evaluation(NamedTuple):
    rows: pd.DataFrame  # predictions, with `answer`, `refused` and `note`
    scores: pd.DataFrame  # without the rows for leaked X-rays
    matching: Matching
    rule: str  # by which probabilities became answers
    leakage: Leakage | None
    remarks: list[Finding]

    @property
    def classes(self) -> list[str]:
        return class_names(self.rows)

    @property
    def scored(self) -> pd.DataFrame:
        return self.rows[~self.rows["leaked"] & ~self.rows["refused"]]

    @property
    def overall(self) -> pd.DataFrame:
        return self.scores[self.scores["by"] == "all"]

    def score(self, name: str, metric: str) -> pd.Series:
        return self.overall.query("`class` == @name and metric == @metric").iloc[0]


def _answer(found: Evaluation) -> Iterator[Finding]:
    rows, detect = found.scored, found.classes[0]
    patients = f" of {rows['patient'].nunique():,} patients" * bool(rows["patient"].notna().all())
    accuracy, balanced = (found.score("all", name) for name in ("accuracy", "balanced accuracy"))
    counts = rows["label"].value_counts()
    text = f"On {len(rows):,} X-rays{patients}, accuracy is {in_words(accuracy)}."
    if (present := int((counts > 0).sum())) == 1:
        yield Finding(text)
        yield Finding(f"All are '{counts.idxmax()}', so there is no AUC or precision.", "unknown")
    else:
        yield Finding(
            f"{text} Always answering '{counts.idxmax()}' gets {counts.max() / len(rows):.1%}. "
            f"Balanced accuracy is {in_words(balanced)}, where guessing gets {1 / present:.1%}."
        )
    named = {"AUC": "auc", "sensitivity": "sensitivity", "specificity": "specificity"}
    scores = {title: found.score(detect, metric) for title, metric in named.items()}
    listed = ", ".join(f"{t} {in_words(row)}" for t, row in scores.items() if pd.notna(row.ours))
    yield Finding(f"For '{detect}': {listed}. {found.rule}")
    if present > 1 and balanced.low <= 1 / present:
        yield Finding("These answers are not surely better than guessing.", "problem")
    elif present > 1 and accuracy.ours < counts.max() / len(rows):
        yield Finding("Always answering the largest class is more often right.", "problem")


def _gaps(found: Evaluation) -> Iterator[Finding]:
    """Groups whose intervals do not even overlap. Accuracy would differ with the mix of classes."""
    rows = found.scores.query("by != 'all'").dropna(subset="ours")
    rows = rows[rows["class"] == found.classes[0]]
    for by, own in rows.groupby("by", sort=False):
        for metric in ("auc", "sensitivity", "specificity"):
            if (groups := own[own["metric"] == metric]).empty:
                continue
            worst, best = groups.loc[groups["high"].idxmin()], groups.loc[groups["low"].idxmax()]
            if worst.high < best.low:
                yield Finding(
                    f"By {by}, {metric.replace('auc', 'AUC')} differs: {in_words(worst)} for "
                    f"'{worst.group}', and {in_words(best)} for '{best.group}'.",
                    "problem",
                )
                break


def _refusals(found: Evaluation) -> Iterator[Finding]:
    rows = found.rows[~found.rows["leaked"]]
    if refused := rows["refused"].sum():
        wrong = in_words(found.score("all", "accuracy, refusals wrong"))
        yield Finding(
            f"The model gave no answer for {refused:,} of {len(rows):,} X-rays. The scores leave "
            f"them out; counting them as wrong, accuracy is {wrong}.",
            "problem" if refused > len(rows) / 10 else "note",
        )


def _leaks(leakage: Leakage | None) -> Iterator[Finding]:
    if leakage is None:
        yield Finding(
            "Leakage was not checked: give the training data, with --trained-on.", "unknown"
        )
        return
    total, (copies, patients) = (
        len(leakage.reasons),
        ((leakage.reasons == why).sum() for why in (COPY, PATIENT)),
    )
    unknown = int((~leakage.patient_known).sum())
    if copies + patients:
        advice = " If equal IDs are different people, add --distinct-patients."
        yield Finding(
            f"Left out as leaked: {copies:,} of {total:,} X-rays with a copy in training"
            + f", and {patients:,} more whose patient is there" * bool(patients)
            + ". answers.csv names them."
            + advice * bool(patients and not copies),
            "problem",
        )
    elif leakage.unseen < leakage.trained:
        looked = f"No X-ray has a copy among {leakage.trained - leakage.unseen:,} training X-rays"
        yield Finding(
            looked + ", or a patient there" * (not unknown + leakage.nameless) + ".", "fine"
        )
    if leakage.unseen:
        yield Finding(
            f"{leakage.unseen:,} training files have moved or changed, so only exact copies of "
            "them were looked for. Give their new place with --trained-on.",
            "unknown",
        )
    if unknown + leakage.nameless:
        yield Finding(
            f"Patients could not be compared for {unknown:,} of these X-rays and "
            f"{leakage.nameless:,} training X-rays, so some may be shared.",
            "unknown",
        )


def _matching(matching: Matching) -> Iterator[Finding]:
    classes = pd.Series(matching)
    for label, names in classes.groupby(classes, sort=False):
        if [*map(class_key, names.index)] != [class_key(str(label))]:
            yield Finding(f"'{label}' stands for the model's {some(names.index, 20)}.")


def findings(found: Evaluation) -> list[Finding]:
    """The scores first, then what casts doubt on them."""
    doubts = [*_refusals(found), *_leaks(found.leakage), *found.remarks, *_matching(found.matching)]
    if (rows := found.scored).empty:
        return [Finding("No X-ray is left to score.", "problem"), *doubts]
    if warning := site_warning(rows, found.classes):
        doubts.insert(0, Finding(warning, "problem"))
    if unknown := rows["patient"].isna().sum():
        text = f"The patient is unknown for {unknown:,} X-rays, so the intervals may be too narrow."
        doubts.append(Finding(text, "unknown"))
    order = ["problem", "unknown", "fine", "note"]
    return [*_answer(found), *sorted([*doubts, *_gaps(found)], key=lambda f: order.index(f.kind))]
