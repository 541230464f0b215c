"""Figures of the multi-level protocol: its design, ROC curves and errors."""

from typing import Any

import numpy as np
import pandas as pd
import plotly.express as px
from plotly.colors import sample_colorscale
from plotly.subplots import make_subplots

from helpers.plots.style import colours, tidy_facets
from helpers.scores.predictions import class_names, outcomes


def protocol_chart(xrays: pd.DataFrame, added: dict[str, pd.DataFrame]) -> Any:
    """The images at each level, and those that each round adds to training."""
    titles = ["(a) The base set and the test levels", "(b) Added to the base set in each round"]
    figure = make_subplots(1, 2, subplot_titles=titles, horizontal_spacing=0.1)
    levels = dict(list(xrays.groupby("level", sort=False)))
    for column, sets in enumerate([levels, added], 1):
        names = [f"{name}<br>{len(rows):,}" for name, rows in sets.items()]
        for label, colour in colours(xrays["label"].cat.categories).items():
            counts = [(rows["label"] == label).sum() for rows in sets.values()]
            style = {"marker_color": colour, "name": label, "showlegend": column == 1}
            figure.add_bar(x=names, y=counts, **style, row=1, col=column)
    return figure.update_layout(barmode="stack", height=450).update_yaxes(title="X-rays")


def roc_curves(predictions: pd.DataFrame, detect: str, colour: str, panels: list[str]) -> Any:
    """One class against the rest: a curve per value of `colour`, in panels by column and row."""
    from sklearn.metrics import roc_curve

    curves, keys, k = [], [colour, *panels], class_names(predictions).index(detect)
    for values, rows in predictions.groupby(keys, sort=False):
        truth, probabilities = outcomes(rows)
        if len(np.unique(truth == k)) == 2:
            false, true, _ = roc_curve(truth == k, probabilities[:, k])
            points = {"1 − specificity": false, "sensitivity": true}
            curves.append(pd.DataFrame(points | dict(zip(keys, values, strict=True))))
    names = predictions[colour].unique()
    shades = sample_colorscale("Viridis", np.linspace(0.9, 0, len(names)))
    palette = dict(zip(names, shades, strict=True)) if colour == "round" else colours(names)
    figure = px.line(
        pd.concat(curves or [pd.DataFrame(columns=["1 − specificity", "sensitivity", *keys])]),
        "1 − specificity", "sensitivity", color=colour, color_discrete_map=palette,
        **dict(zip(["facet_col", "facet_row"], panels, strict=False)), facet_col_spacing=0.05,
    )  # fmt: skip
    axes = {"range": [-0.02, 1.02], "tickformat": ".0%"}
    return tidy_facets(figure.update_xaxes(axes).update_yaxes(axes).update_layout(legend_title=""))


def error_bars(errors: pd.DataFrame) -> Any:
    """For each true class, the share given to each wrong class, by network and round."""
    figure = px.bar(
        errors, "true", "ours", color="predicted", facet_col="network", facet_row="round",
        color_discrete_map=colours(errors["predicted"]), hover_data=["n"],
        labels={"ours": "share misclassified", "true": "true class", "predicted": "mistaken for"},
        category_orders={"true": list(errors["true"].unique())},
    )  # fmt: skip
    return tidy_facets(figure.update_yaxes(tickformat=".0%").update_layout(height=620))
