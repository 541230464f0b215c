"""Figures of the multi-level protocol: its design, ROC curves and errors."""

from typing import Any

import numpy as np
import pandas as pd
import plotly.express as px
from plotly.colors import sample_colorscale
from plotly.subplots import make_subplots

from helpers.plots.style import (
    WIDTH,
    colours,
    head_panels,
    hover,
    joined,
    plain,
    plain_table,
    square_panels,
    tidy_facets,
)
from helpers.scores.predictions import class_names, outcomes

PANELS = {"levels": "(a) The base set and the test levels", "rounds": "(b) Added in each round"}


def protocol_chart(table: pd.DataFrame) -> Any:
    """The X-rays at each level, and those that each round adds to the base set. The columns are
    `panel` ("levels" or "rounds"), `set`, `class` and the count, `ours`.
    """
    table = plain_table(table)
    figure = make_subplots(1, 2, subplot_titles=list(PANELS.values()), horizontal_spacing=0.1)
    for column, panel in enumerate(PANELS, 1):
        rows = table[table["panel"] == panel]
        totals = rows.groupby("set", sort=False)["ours"].sum()
        for label, colour in colours(table["class"]).items():
            counts = rows[rows["class"] == label]
            figure.add_bar(
                x=counts["set"], y=counts["ours"], name=label, meta=label, legendgroup=label,
                marker_color=colour, showlegend=column == 1, customdata=counts["set"],
                hovertemplate=hover("%{customdata}: %{y:,} X-rays"), row=1, col=column,
            )  # fmt: skip
        figure.update_xaxes(
            type="category", categoryarray=totals.index, tickvals=totals.index, col=column,
            ticktext=[f"{name}<br>{total:,.0f}" for name, total in totals.items()],
        )  # fmt: skip
    return figure.update_layout(barmode="stack", height=450).update_yaxes(title="X-rays")


def _curve(predictions: pd.DataFrame, detect: str) -> tuple[np.ndarray, np.ndarray, float] | None:
    """The false and true positive rates, and the area under them. One class alone has no curve."""
    from sklearn.metrics import auc, roc_curve

    truth, probabilities = outcomes(predictions)
    k = class_names(predictions).index(detect)
    if len(np.unique(truth == k)) < 2:
        return None
    false, true, _ = roc_curve(truth == k, probabilities[:, k])
    return false.round(4), true.round(4), auc(false, true)


def roc_curves(predictions: pd.DataFrame, detect: str, colour: str, panels: list[str]) -> Any:
    """One class against the rest: a curve per value of `colour`, in square panels by column and
    row. Each panel lists its areas under the curve.
    """
    names = predictions[colour].unique()
    shades = sample_colorscale("Viridis", np.linspace(0.9, 0, len(names)))
    palette = dict(zip(names, shades, strict=True)) if colour == "round" else colours(names)
    blank = pd.Series("", predictions.index)
    across, down, *_ = [*(predictions[key].astype(str) for key in panels), blank, blank]
    columns, rows = list(across.unique()) or [""], list(down.unique()) or [""]
    side = min(340, (WIDTH - 110) // len(columns) - 25)
    figure = make_subplots(
        len(rows), len(columns), shared_xaxes=True, shared_yaxes=True,
        horizontal_spacing=25 / WIDTH, vertical_spacing=25 / (side + 25) / len(rows),
    )  # fmt: skip
    for (column, row), panel in predictions.groupby([across.values, down.values], sort=False):
        place, areas = {"row": rows.index(row) + 1, "col": columns.index(column) + 1}, []
        for name, series in panel.groupby(colour, sort=False, observed=True):
            if curve := _curve(series, detect):
                false, true, area = curve
                is_new = plain(name) not in {trace.name for trace in figure.data}
                values = "sensitivity %{y:.1%}", "1 − specificity %{x:.1%}", f"AUC {area:.3f}"
                figure.add_scatter(
                    x=false, y=true, mode="lines", line_color=palette[name], name=plain(name),
                    legendgroup=plain(name), showlegend=is_new,
                    meta=plain(", ".join(filter(None, [str(name), column, row]))),
                    hovertemplate=hover(*values), **place,
                )  # fmt: skip
                key = f'<span style="color: {palette[name]}">■</span>'
                areas.append(f"{plain(name)} {key} {area:.3f}")
        figure.add_annotation(
            text="<br>".join(["<b>AUC</b>", *areas] if areas else ["only one class"]),
            xref="x domain", x=1, yref="y domain", y=0.02, xanchor="right", yanchor="bottom",
            align="right", font_size=11, showarrow=False, bgcolor="rgba(255,255,255,0.7)", **place,
        )  # fmt: skip
    axes = {"range": [-0.02, 1.02], "tickformat": ".0%", "dtick": 0.5}
    figure.update_xaxes(axes).update_xaxes(title="1 − specificity", row=len(rows))
    figure.update_yaxes(axes).update_yaxes(title="sensitivity", col=1)
    head_panels(square_panels(figure), rows, columns, side="right")
    return figure.update_layout(height=170 + (side + 25) * len(rows), margin_r=40)


def error_bars(errors: pd.DataFrame) -> Any:
    """For each true class, the share given to each wrong class, by network and round."""
    errors = plain_table(errors)
    figure = px.bar(
        errors, "true", "ours", color="predicted", facet_col="network", facet_row="round",
        color_discrete_map=colours(errors["predicted"]), custom_data=["n", "predicted"],
        hover_name=joined(errors, ["network", "round"]),
        labels={"ours": "share misclassified", "true": "true class", "predicted": "mistaken for"},
        category_orders={"true": list(errors["true"].unique())},
    )  # fmt: skip
    mistake = "%{y:.1%} of %{customdata[0]:,} %{x} X-rays", "mistaken for %{customdata[1]}"
    figure.update_traces(hovertemplate=hover(*mistake, series="%{hovertext}"))
    return tidy_facets(figure.update_yaxes(tickformat=".0%").update_layout(height=620))
