"""Figures of scores: estimates with intervals, confusion matrices and training curves."""

from typing import Any

import numpy as np
import pandas as pd
import plotly.express as px
from plotly.subplots import make_subplots

from helpers.plots.style import (
    LINE,
    TOP,
    colours,
    hover,
    joined,
    label,
    plain,
    plain_table,
    tidy_facets,
)
from helpers.scores.metrics import confusion

SHAPES = [
    *["circle", "square", "diamond", "triangle-up"],
    *["triangle-down", "pentagon", "star", "cross"],
]
POINT = "%{hovertext}"  # where plotly express keeps a point's `hover_name`


def _plottable(table: pd.DataFrame, keys: list[str | None]) -> pd.DataFrame:
    """With the lengths of the error bars, and the `series` and `value` that hovering shows."""
    table = plain_table(table).reset_index(drop=True)
    return table.assign(
        above=table["high"] - table["ours"],
        below=table["ours"] - table["low"],
        series=joined(table, keys),
        value=[_with_interval(row) for row in table.itertuples()],
    )


def _with_interval(row: Any) -> str:
    interval = f" (95% interval {row.low:.1%} to {row.high:.1%})" if pd.notna(row.low) else ""
    count = f"<br>n = {row.n:,.0f}" if pd.notna(getattr(row, "n", None)) else ""
    return f"{row.ours:.1%}{interval}{count}"


def _span(table: pd.DataFrame) -> np.ndarray:
    values = table.filter(["ours", "low", "high", "published"]).astype(float)
    low, high = values.min(axis=None), values.max(axis=None)
    margin = 0.06 * (high - low) + 0.001
    return np.array([low - margin, high + margin])


def _fit_scales(figure: Any, table: pd.DataFrame, facet_row: str | None) -> None:
    """One scale for all panels, or one for each row if a row would leave much of it empty."""
    whole = _span(table)
    figure.update_yaxes(range=whole)
    spans = [_span(rows) for _, rows in table.groupby(facet_row, sort=False)] if facet_row else []
    if any(np.ptp(span) < 0.7 * np.ptp(whole) for span in spans):
        for row, span in enumerate(reversed(spans), 1):  # plotly express counts from the bottom
            first = next(figure.select_yaxes(row=row)).plotly_name.replace("axis", "")
            figure.update_yaxes(range=span, matches=first, row=row)
            figure.update_yaxes(matches=None, row=row, col=1)


def estimates(
    table: pd.DataFrame, x: str, colour: str, y_title: str = "accuracy", **facets: Any
) -> Any:
    """Our values with their 95% intervals, and a cross at each published value."""
    table = _plottable(table, [colour, facets.get("facet_col"), facets.get("facet_row")])
    table["place"] = table[x].astype(str)
    table[x] = table["place"].str.replace(r" (?=[+(→]|without LDA)", "<br>", regex=True)
    shared = {"x": x, "color": colour, "color_discrete_map": colours(table[colour]), **facets}
    shared |= {"labels": {"ours": y_title, x: "", colour: ""}, "hover_name": "series"}
    shared["custom_data"] = ["place", "value"]
    figure = px.scatter(table, y="ours", error_y="above", error_y_minus="below", **shared)
    shapes = dict(zip(table[colour].astype(str).unique(), SHAPES * 9, strict=False))
    figure.for_each_trace(lambda trace: trace.update(marker_symbol=shapes[trace.name]))
    figure.update_traces(
        marker_size=8,
        error_y={"thickness": 1.3, "width": 0},
        hovertemplate=hover(
            "%{customdata[0]}", f"{y_title} %{{customdata[1]}}".strip(), series=POINT
        ),
    )
    if "published" in table and table["published"].notna().any():
        cross = {"symbol": "x-thin-open", "size": 8, "line_width": 1.8}
        theirs = px.scatter(table, y="published", **shared).update_traces(
            marker=cross,
            showlegend=False,
            hovertemplate=hover("%{customdata[0]}", "published %{y:.2%}", series=POINT),
        )
        figure.add_traces(theirs.data)
        key = {"mode": "markers", "marker": cross | {"color": "black"}, "name": "published"}
        figure.add_scatter(x=[None], y=[None], legendgroup=figure.data[0].name + " ", **key)
    figure.for_each_trace(lambda trace: trace.update(offsetgroup=trace.legendgroup.strip()))
    figure.update_layout(scattermode="group", scattergap=0.35, height=480)
    _fit_scales(figure.update_yaxes(tickformat=".1~%"), table, facets.get("facet_row"))
    return tidy_facets(figure.update_xaxes(type="category"))


def measures(scores: pd.DataFrame, metrics: list[str]) -> pd.DataFrame:
    """The overall accuracy and the other metrics class by class, named in a `measure` column."""
    overall = scores["class"] == "all"
    rows = scores[scores["metric"].isin(metrics) & (overall == (scores["metric"] == "accuracy"))]
    return rows.assign(measure=(rows["class"] + " " + rows["metric"]).str.removeprefix("all "))


def count_grids(grids: dict[str, pd.DataFrame], shades: dict[str, pd.DataFrame], value: str) -> Any:
    """Tables of counts side by side, each cell shaded by a share between 0 and 1. `value` is the
    hover template of a cell, with the count as `text` and the share as `z`.
    """
    titles = [label(title, 250, 3) for title in grids]
    figure = make_subplots(1, len(grids), subplot_titles=titles, horizontal_spacing=0.18)
    for column, (title, grid) in enumerate(grids.items(), 1):
        place = f"{grid.index.name}: %{{y}}<br>{grid.columns.name}: %{{x}}"
        figure.add_heatmap(
            z=shades[title], x=grid.columns.map(plain), y=grid.index.map(plain), text=grid,
            texttemplate="%{text:,}", hovertemplate=hover(value, series=place),
            zmin=0, zmax=1, colorscale="Blues", showscale=False, row=1, col=column,
        )  # fmt: skip
        for update, names in [
            (figure.update_xaxes, grid.columns),
            (figure.update_yaxes, grid.index),
        ]:
            fitted = {plain(name): label(name, 85) for name in names}
            update(title=names.name, type="category", labelalias=fitted, col=column)
    added = LINE * max(title.count("<br>") for title in titles)
    figure.update_layout(height=450 + added, margin_t=TOP + added)
    return figure.update_yaxes(autorange="reversed", showgrid=False)


def confusion_matrices(predictions: pd.DataFrame, detect: str) -> Any:
    """The matrix of all classes, beside that of one class against the rest."""
    counts = confusion(predictions)
    side = {name: name if name == detect else f"not {detect}" for name in counts}
    binary = counts.rename(index=side, columns=side)
    for _ in range(2):
        binary = binary.groupby(level=0, sort=False).sum().T
    grids = {"(a) All classes": counts, f"(b) {detect} against the rest": binary}
    shares = {title: grid.div(grid.sum(axis=1), axis=0) for title, grid in grids.items()}
    return count_grids(grids, shares, "%{text:,} X-rays, %{z:.1%} of the true class")


def training_curves(histories: pd.DataFrame, **facets: Any) -> Any:
    """Training and validation accuracy by `epoch`, coloured by `network`."""
    names = {"val_accuracy": "validation", "accuracy": "training"}
    keys = [column for column in histories if column not in names]
    long = histories.rename(columns=names).melt(keys, list(names.values()), "split", "accuracy")
    long = plain_table(long)
    series = joined(long, ["network", facets.get("facet_col"), facets.get("facet_row")])
    figure = px.line(
        long, "epoch", "accuracy", color="network", line_dash="split", hover_name=series,
        color_discrete_map=colours(long["network"]), custom_data=["split"], **facets,
    )  # fmt: skip
    value = "%{customdata[0]} accuracy %{y:.1%}"
    figure.update_traces(hovertemplate=hover("epoch %{x}", value, series=POINT))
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
    table = _plottable(table, [colour, options.get("facet_col"), options.get("facet_row")])
    order = {key: table[key].unique() for key in (colour, options.get("facet_col")) if key}
    figure = px.line(
        table.sort_values(x, kind="stable"), x, "ours", color=colour, markers=True, error_y="above",
        error_y_minus="below", color_discrete_map=colours(table[colour]),
        labels={"ours": y_title, colour: ""}, category_orders=order,
        hover_name="series", custom_data=["value"], **options,
    )  # fmt: skip
    figure.update_traces(
        error_y={"thickness": 1.3, "width": 0},
        hovertemplate=hover(f"{x} %{{x}}", f"{y_title} %{{customdata[0]}}", series=POINT),
    )
    return tidy_facets(figure.update_yaxes(tickformat=".0%").update_layout(height=460))


def reliability_diagram(bins: pd.DataFrame, colour: str) -> Any:
    """Accuracy against confidence. A calibrated model lies on the diagonal."""
    figure = trend(bins, "confidence", colour, "accuracy")
    line = {"dash": "dash", "width": 1, "color": "black"}
    figure.add_scatter(
        x=[0.4, 1], y=[0.4, 1], mode="lines", line=line, name="perfect", hoverinfo="skip"
    )
    return figure.update_xaxes(
        tickformat=".0%", hoverformat=".1%", title="probability given to the chosen class"
    )
