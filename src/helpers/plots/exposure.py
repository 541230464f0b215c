"""The histograms behind the cleaning rules."""

from typing import Any

import numpy as np
import pandas as pd
from plotly.subplots import make_subplots

from helpers.plots.style import BLUE, INK, ORANGE, colours, hover, plain
from helpers.settings.ensemble import Cleaning

VERDICTS = {"kept": BLUE, "too dark": INK, "too bright": ORANGE}
BAND, BINS = 4, 80  # the grey levels to a band, and the bins between shares of 0 and 1


def exposure_table(xrays: pd.DataFrame, histograms: np.ndarray) -> pd.DataFrame:
    """What `cleaning_histograms` draws, from rows with `verdict`, `dark` and `bright` and their
    (n, 256) histograms. For each `verdict` and `measure`, `ours` is the value of the bin that
    starts at `bin`: the mean share of pixels for "grey level", else a count of X-rays.
    """
    shares, parts = histograms / histograms.sum(axis=1, keepdims=True), []
    for verdict, positions in xrays.groupby("verdict", observed=True).indices.items():
        bands = shares[positions].mean(axis=0).reshape(-1, BAND).sum(axis=1)
        keys = {"verdict": verdict, "measure": "grey level", "bin": np.arange(0, 256, BAND)}
        parts.append(pd.DataFrame(keys | {"metric": "share of pixels", "ours": bands}))
        for measure in ("dark", "bright"):
            counts, edges = np.histogram(xrays[measure].iloc[positions], BINS, (0, 1))
            keys = {"verdict": verdict, "measure": measure, "bin": edges[:-1]}
            parts.append(pd.DataFrame(keys | {"metric": "X-rays", "ours": counts})[counts > 0])
    return pd.concat(parts, ignore_index=True)


def cleaning_histograms(table: pd.DataFrame, rules: Cleaning) -> Any:
    """The mean grey-level histogram under each verdict, and where each rule cuts."""
    axes = [
        f"grey level, in bands of {BAND}",
        f"pixels below {rules.dark_below}",
        f"pixels above {rules.bright_above}",
    ]
    titles = ["Mean histogram", "Rule 1: too dark", "Rule 2: too bright"]
    figure = make_subplots(1, 3, subplot_titles=titles, horizontal_spacing=0.12)
    palette = colours([*VERDICTS, *table["verdict"]]) | VERDICTS
    for verdict, rows in table.groupby("verdict", observed=True):
        series = {"name": plain(verdict), "legendgroup": verdict, "meta": plain(verdict)}
        bands = rows[rows["measure"] == "grey level"]
        figure.add_scatter(
            x=bands["bin"] + BAND / 2, y=bands["ours"], line_color=palette[str(verdict)], **series,
            hovertemplate=hover("%{y:.2%} of pixels near grey level %{x}"), row=1, col=1,
        )  # fmt: skip
        for column, measure in ((2, "dark"), (3, "bright")):
            bars = rows[rows["measure"] == measure]
            figure.add_bar(
                x=bars["bin"] + 0.5 / BINS, y=bars["ours"], width=1 / BINS, showlegend=False,
                marker={"color": palette[str(verdict)], "line_width": 0}, row=1, col=column,
                hovertemplate=hover("%{y:,} X-rays with about %{x:.0%} of " + axes[column - 1]),
                **series,
            )  # fmt: skip
    for column, limit in ((2, rules.max_dark), (3, rules.max_bright)):
        figure.add_vline(limit, line={"dash": "dash", "width": 1.5}, opacity=1, row=1, col=column)
        figure.update_xaxes(tickformat=".0%", col=column).update_yaxes(title="X-rays", col=column)
    for column, title in enumerate(axes, 1):
        figure.update_xaxes(title=title, col=column)
    figure.update_yaxes(type="log", dtick=1).update_yaxes(
        title="share of pixels", tickformat="~%", range=[-4, 0], col=1
    )
    return figure.update_layout(height=420, barmode="stack")
