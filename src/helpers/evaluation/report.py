"""An evaluation as one page."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from helpers.evaluation.findings import Evaluation
from helpers.plots.evaluation import calibration_figure, roc_figure
from helpers.plots.report_page import Finding, Folded, preformatted, report_page
from helpers.scores.calibration import reliability
from helpers.scores.headline import headline
from helpers.scores.layout import Printed, in_words
from helpers.scores.metrics import confusion

TITLE = "Evaluation of a model on labelled X-rays"
METHOD = [
    "Brackets and small print hold 95% intervals. They count the X-rays that copies or a known "
    "patient link as one sample. A dash is a score that these X-rays do not define.",
    "Balanced accuracy is the mean sensitivity of the classes that occur. A class's own scores are "
    "against all the others. scores.csv has every score, and answers.csv every X-ray.",
    "By cxr-repro. This is research software, not a medical device.",
]


def _printed(cells: pd.DataFrame, caption: str = "") -> Printed:
    """With each interval under its value."""
    return Printed(cells.replace(r" \((.*)\)$", "\n\\1", regex=True), caption)


def group_tables(found: Evaluation) -> Iterator[tuple[str, pd.DataFrame]]:
    """For each way of grouping, its groups' scores beside their baseline and their refusals."""
    for by, scores in found.scores.query("by != 'all'").groupby("by", sort=False):
        table, totals = (
            headline(scores, "group", found.classes[0]),
            scores.query("`class` == 'all'"),
        )
        for place, metric in ((2, "largest class"), (7, "refused")):
            shares = totals[totals["metric"] == metric].set_index("group")["ours"]
            if metric != "refused" or found.rows["refused"].any():
                table.insert(place, metric, shares.map("{:.1%}".format))
        yield str(by), table.astype(object).fillna("–")


def _by_class(found: Evaluation) -> Printed:
    named = {"AUC": "auc"} | {name: name for name in ("sensitivity", "specificity", "precision")}
    counts = found.scored["label"].value_counts()
    cells = {
        name: {"X-rays": f"{counts.get(name, 0):,}"}
        | {title: in_words(found.score(name, metric)) for title, metric in named.items()}
        for name in found.classes
    }
    return _printed(pd.DataFrame.from_dict(cells, orient="index"))


def _confusion(found: Evaluation) -> Printed:
    counts = confusion(found.scored).rename_axis(index=None, columns=None)
    counts = counts[counts.any(axis=1)]
    shares = counts.div(counts.sum(axis=1), axis=0).map("\n{:.1%}".format)
    caption = "A row for each true class, and a column for each answer."
    return Printed(counts.map("{:,}".format) + shares, caption)


def _roc(found: Evaluation) -> list[Any]:
    drawn = [name for name in found.classes if pd.notna(found.score(name, "auc").ours)]
    if not drawn:
        return []
    figure = roc_figure(found.scored, drawn[:1] if len(found.classes) == 2 else drawn)
    return ["A dot marks the sensitivity and specificity of the answers as scored.", figure]


def _calibration(found: Evaluation) -> list[Any]:
    brier, error = (found.score("all", metric) for metric in ("brier", "calibration error"))
    return [
        f"The likeliest class's probability is off by {100 * error.ours:.1f} points on average. "
        f"The Brier score, summed over the classes, is {in_words(brier)}: 0 is best, 2 worst.",
        calibration_figure(reliability(found.scored.assign(all="all"), "all")),
    ]


def _refusals(found: Evaluation) -> list[Any]:
    if (rows := found.rows[found.rows["refused"] & ~found.rows["leaked"]]).empty:
        return []
    reasons = rows["note"].str.replace(r"\s*[(;].*", "", regex=True).replace("", "no reason given")
    counts = pd.crosstab(reasons, rows["label"]).rename_axis(index=None, columns=None)
    counts = counts.loc[counts.sum(axis=1).nlargest(20).index].map("{:,}".format)
    shares = {name: in_words(found.score(name, "refused")) for name in counts}
    return [_printed(pd.concat([counts, pd.DataFrame(shares, ["share of the class"])]))]


def evaluation_page(found: Evaluation, findings: list[Finding], about: str, read: str) -> bytes:
    """`read` says how the X-rays were read."""
    sections: dict[str, list[Any]] = {}
    if len(found.scored):
        caption = f"AUC, sensitivity and specificity are for '{found.classes[0]}'."
        sections = {
            "Each class": [_by_class(found)],
            "Confusion matrix": [_confusion(found)],
            **{f"By {by}": [_printed(table, caption)] for by, table in group_tables(found)},
            "ROC curve": _roc(found),
            "Calibration": _calibration(found),
        }
    sections["No answer"] = _refusals(found)
    sections["Method"] = [*METHOD, Folded("How the X-rays were read", [preformatted(read)])]
    return report_page(TITLE, findings, sections, about)
