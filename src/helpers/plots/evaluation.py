"""The figures of an evaluation's report."""

from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from sklearn.metrics import roc_curve

from helpers.plots.style import BLUE, GREY, colours, hover, wrapped
from helpers.scores.predictions import class_names, decisions, outcomes

MOST_POINTS = 500  # of a curve


def _unit_square(x: str, y: str) -> Any:
    """Two shares against each other, with the diagonal."""
    line = {"dash": "dash", "width": 1, "color": GREY}
    figure = go.Figure().add_scatter(
        x=[0, 1], y=[0, 1], mode="lines", line=line, showlegend=False, hoverinfo="skip"
    )
    axis = {
        "range": [-0.02, 1.02],
        "tickformat": ".0%",
        "hoverformat": ".1%",
        "constrain": "domain",
    }
    figure.update_xaxes(title=x, constraintoward="right", **axis).update_yaxes(
        title=y, scaleanchor="x", **axis
    )
    legend = {
        "orientation": "v",
        "x": 1,
        "xanchor": "left",
        "yref": "paper",
        "y": 1,
        "yanchor": "top",
    }
    return figure.update_layout(height=400, margin={"t": 15, "r": 270}, legend=legend)


def roc_figure(predictions: pd.DataFrame, classes: list[str]) -> Any:
    """A curve for each of the classes against the rest, with a dot where the answers lie."""
    figure = _unit_square("1 − specificity", "sensitivity")
    (truth, answers), chances = decisions(predictions), outcomes(predictions)[1]
    for name, colour in colours(classes).items():
        k = class_names(predictions).index(name)
        false, true, thresholds = roc_curve(positive := truth == k, chances[:, k])
        kept = np.unique(np.linspace(0, len(false) - 1, MOST_POINTS).astype(int))
        title = "<br>".join(wrapped(name, 30))
        lines = "sensitivity %{y}", "1 − specificity %{x}"
        figure.add_scatter(
            x=false[kept], y=true[kept], customdata=thresholds[kept].clip(max=1), mode="lines",
            line_color=colour, name=title, meta=title, legendgroup=title,
            hovertemplate=hover(*lines, "from a probability of %{customdata:.3f}"),
        )  # fmt: skip
        figure.add_scatter(
            x=[np.mean(answers[~positive] == k)], y=[np.mean(answers[positive] == k)], meta=title,
            mode="markers", marker={"size": 10, "color": colour, "line_width": 1},
            showlegend=False, legendgroup=title, hovertemplate=hover(*lines, "as answered"),
        )  # fmt: skip
    return figure.update_layout(showlegend=True)


def calibration_figure(bins: pd.DataFrame) -> Any:
    """From `scores.reliability`. A calibrated model lies on the diagonal."""
    bars = {"array": bins["high"] - bins["ours"], "arrayminus": bins["ours"] - bins["low"]}
    return _unit_square("probability of the likeliest class", "how often it is right").add_scatter(
        x=bins["confidence"], y=bins["ours"], customdata=bins["n"], mode="lines+markers",
        line_color=BLUE, error_y=bars | {"thickness": 1.3, "width": 0}, showlegend=False,
        hovertemplate=hover("says %{x}", "is right in %{y}", series="%{customdata:,} X-rays"),
    )  # fmt: skip
