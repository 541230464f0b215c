"""The histograms behind the cleaning rules."""

from typing import Any

import numpy as np
import pandas as pd
from plotly.subplots import make_subplots

from helpers.images.pixels import survey
from helpers.plots.style import BLUE, INK, ORANGE
from helpers.settings.ensemble import Cleaning

VERDICTS = {"kept": BLUE, "too dark": INK, "too bright": ORANGE}


def cleaning_histograms(inspected: pd.DataFrame, rules: Cleaning) -> Any:
    """The mean grey-level histogram under each verdict, and where each rule cuts."""
    axes = [
        "grey level, in bands of 4",
        f"pixels below {rules.dark_below}",
        f"pixels above {rules.bright_above}",
    ]
    titles = ["Mean histogram", "Rule 1: too dark", "Rule 2: too bright"]
    figure = make_subplots(1, 3, subplot_titles=titles, horizontal_spacing=0.12)
    for verdict, films in inspected.groupby("verdict"):
        colour = VERDICTS[str(verdict)]
        histogram = survey(films)["histogram"]
        shares = (histogram / histogram.sum(axis=1, keepdims=True)).mean(axis=0)
        bands = {"x": np.arange(2, 256, 4), "y": shares.reshape(-1, 4).sum(axis=1)}
        figure.add_scatter(**bands, name=verdict, line_color=colour, row=1, col=1)
        for column, measure in ((2, "dark"), (3, "bright")):
            counts, edges = np.histogram(films[measure], 80, (0, 1))
            bars = {"x": edges[:-1][counts > 0], "y": counts[counts > 0], "width": 1 / 80}
            figure.add_bar(
                **bars, offset=0, marker_color=colour, showlegend=False, row=1, col=column
            )
    for column, limit in ((2, rules.max_dark), (3, rules.max_bright)):
        figure.add_vline(limit, line={"dash": "dash", "width": 1.5}, opacity=1, row=1, col=column)
        figure.update_xaxes(tickformat=".0%", col=column).update_yaxes(title="films", col=column)
    for column, title in enumerate(axes, 1):
        figure.update_xaxes(title=title, col=column)
    figure.update_yaxes(type="log", dtick=1).update_yaxes(
        title="share of pixels", tickformat="~%", range=[-4, 0], col=1
    )
    return figure.update_layout(height=420, barmode="stack")
