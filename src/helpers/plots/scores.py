"""Figures of scores: estimates with intervals, confusion matrices and training curves."""

from html import escape
from typing import Any

import pandas as pd
import plotly.express as px
from plotly.subplots import make_subplots

from helpers.plots.style import colours, tidy_facets
from helpers.scores.metrics import confusion

SHAPES = ["circle", "square", "diamond", "triangle-up", "triangle-down", "pentagon", "star"]


def _plottable(table: pd.DataFrame) -> pd.DataFrame:
    """With the lengths of the error bars, and with names that plotly cannot take for markup."""
    safe = table.map(lambda value: escape(value, quote=False) if isinstance(value, str) else value)
    return safe.assign(above=table["high"] - table["ours"], below=table["ours"] - table["low"])


def estimates(
    table: pd.DataFrame, x: str, colour: str, y_title: str = "accuracy", **facets: Any
) -> Any:
    """Our values with their 95% intervals, and a cross at each published value."""
    table = _plottable(table)
    table[x] = table[x].astype(str).str.replace(r" (?=[+(→]|without LDA)", "<br>", regex=True)
    shared = {"x": x, "color": colour, "color_discrete_map": colours(table[colour]), **facets}
    shared["labels"] = {"ours": y_title, x: "", colour: ""}
    figure = px.scatter(
        table, y="ours", error_y="above", error_y_minus="below", hover_data=["n"], **shared
    )
    shapes = dict(zip(table[colour].unique(), SHAPES * 9, strict=False))
    figure.for_each_trace(lambda trace: trace.update(marker_symbol=shapes[trace.name]))
    figure.update_traces(marker_size=8, error_y={"thickness": 1.3, "width": 0})
    if "published" in table and table["published"].notna().any():
        cross = {"symbol": "x-thin-open", "size": 8, "line_width": 1.8}
        theirs = px.scatter(table, y="published", **shared)
        figure.add_traces(theirs.update_traces(marker=cross, showlegend=False).data)
        key = {"mode": "markers", "marker": cross | {"color": "black"}, "name": "published"}
        figure.add_scatter(x=[None], y=[None], legendgroup=figure.data[0].name + " ", **key)
    figure.for_each_trace(lambda trace: trace.update(offsetgroup=trace.legendgroup.strip()))
    figure.update_layout(scattermode="group", scattergap=0.35, height=480)
    values = table.filter(["low", "high", "published"])
    low, high = values.min(axis=None), values.max(axis=None)
    margin = 0.05 * (high - low) + 0.001
    figure.update_yaxes(tickformat=".1~%", range=[low - margin, high + margin])
    return tidy_facets(figure.update_xaxes(type="category"))


def measures(scores: pd.DataFrame, metrics: list[str]) -> pd.DataFrame:
    """The overall accuracy and the other metrics class by class, named in a `measure` column."""
    overall = scores["class"] == "all"
    rows = scores[scores["metric"].isin(metrics) & (overall == (scores["metric"] == "accuracy"))]
    return rows.assign(measure=(rows["class"] + " " + rows["metric"]).str.removeprefix("all "))


def count_grids(grids: dict[str, pd.DataFrame], shades: dict[str, pd.DataFrame]) -> Any:
    """Tables of counts side by side, each cell shaded by a share between 0 and 1."""
    figure = make_subplots(1, len(grids), subplot_titles=list(grids), horizontal_spacing=0.16)
    for column, (title, grid) in enumerate(grids.items(), 1):
        figure.add_heatmap(
            z=shades[title], x=grid.columns, y=grid.index, text=grid, texttemplate="%{text:,}",
            zmin=0, zmax=1, colorscale="Blues", showscale=False, row=1, col=column,
        )  # fmt: skip
        figure.update_xaxes(title=grid.columns.name, col=column)
        figure.update_yaxes(title=grid.index.name, autorange="reversed", showgrid=False, col=column)
    return figure.update_layout(height=470)


def confusion_matrices(predictions: pd.DataFrame, detect: str) -> Any:
    """The matrix of all classes, beside that of one class against the rest."""
    counts = confusion(predictions)
    side = {name: name if name == detect else f"not {detect}" for name in counts}
    binary = counts.rename(index=side, columns=side)
    for _ in range(2):
        binary = binary.groupby(level=0, sort=False).sum().T
    grids = {"(a) All classes": counts, f"(b) {detect} against the rest": binary}
    return count_grids(grids, {t: grid.div(grid.sum(axis=1), axis=0) for t, grid in grids.items()})


def training_curves(histories: pd.DataFrame, **facets: Any) -> Any:
    """Training and validation accuracy by `epoch`, coloured by `network`."""
    names = {"val_accuracy": "validation", "accuracy": "training"}
    keys = [column for column in histories if column not in names]
    long = histories.rename(columns=names).melt(keys, list(names.values()), "split", "accuracy")
    palette = colours(long["network"])
    figure = px.line(
        long, "epoch", "accuracy", color="network", line_dash="split", color_discrete_map=palette,
        **facets,
    )  # fmt: skip
    return tidy_facets(figure.update_yaxes(tickformat=".0%").update_layout(legend_title=""))


def against_chance(table: pd.DataFrame, x: str, colour: str, **facets: Any) -> Any:
    """Balanced accuracy on its whole scale, with a dashed line at each level of `chance`."""
    figure = estimates(table, x, colour, "balanced accuracy", **facets)
    for chance in table["chance"].unique():
        figure.add_hline(chance, line={"dash": "dash", "width": 1}, opacity=1)
    note = {"mode": "lines", "line": {"dash": "dash", "width": 1, "color": "black"}}
    figure.add_scatter(
        x=[None], y=[None], name="chance", offsetgroup=figure.data[0].offsetgroup, **note
    )
    return figure.update_yaxes(range=[0, 1.03])


def trend(table: pd.DataFrame, x: str, colour: str, y_title: str, **options: Any) -> Any:
    """Our values with their intervals, joined along a numeric axis."""
    table = _plottable(table)
    order = {key: table[key].unique() for key in (colour, options.get("facet_col")) if key}
    figure = px.line(
        table.sort_values(x, kind="stable"), x, "ours", color=colour, markers=True, error_y="above",
        error_y_minus="below", color_discrete_map=colours(table[colour]),
        labels={"ours": y_title, colour: ""}, category_orders=order, **options,
    )  # fmt: skip
    figure.update_traces(error_y={"thickness": 1.3, "width": 0})
    return tidy_facets(figure.update_yaxes(tickformat=".0%").update_layout(height=460))


def reliability_diagram(bins: pd.DataFrame, colour: str) -> Any:
    """Accuracy against confidence. A calibrated model lies on the diagonal."""
    figure = trend(bins, "confidence", colour, "accuracy", hover_data=["n"])
    line = {"dash": "dash", "width": 1, "color": "black"}
    figure.add_scatter(x=[0.4, 1], y=[0.4, 1], mode="lines", line=line, name="perfect")
    return figure.update_xaxes(tickformat=".0%", title="probability given to the chosen class")
