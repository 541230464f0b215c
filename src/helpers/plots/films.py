"""Figures of X-rays. Pixels go in plotly Image traces, which is how a report recognises them."""

from html import escape
from typing import Any

import numpy as np
import pandas as pd
import plotly.express as px
from plotly.subplots import make_subplots

from helpers.data.splits import hash_fraction
from helpers.images.pixels import load_pixels
from helpers.plots.style import WIDTH


def _heading(title: str) -> str:
    return escape(title, quote=False).replace(" (", "<br>(")


def grid(rows: list[str], columns: list[str]) -> Any:
    """Empty square panels, with headings at the left and on top."""
    headings = [_heading(title) for title in columns] if any(columns) else None
    spacing = {"horizontal_spacing": 0.04 / len(columns), "vertical_spacing": 0.04 / len(rows)}
    figure = make_subplots(len(rows), len(columns), column_titles=headings, **spacing)
    for row, title in enumerate(rows, 1):
        figure.add_annotation(
            text=_heading(title), xref="paper", x=0, xanchor="right", xshift=-8,
            yref="paper", y=1 - (row - 0.5) / len(rows), yanchor="middle", showarrow=False,
        )  # fmt: skip
    side = min(200, (WIDTH - 240) // len(columns))
    figure.update_xaxes(visible=False).update_yaxes(visible=False, autorange="reversed")
    margin = {"l": 130, "r": WIDTH - 130 - side * len(columns), "t": 115, "b": 15}
    figure.update_layout(height=130 + side * len(rows), margin=margin)
    return figure.update_annotations(font_size=13)


def gallery(rows: dict[str, Any], columns: list[str] | None = None) -> Any:
    """A row of grey or RGB uint8 pictures under each heading."""
    columns = columns or [""] * max(1, *map(len, rows.values()))
    figure = grid(list(rows), columns)
    for row, pictures in enumerate(rows.values(), 1):
        for column, picture in enumerate(pictures, 1):
            trace = px.imshow(picture, binary_string=True, zmin=0, zmax=255).data[0]
            figure.add_trace(trace.update(hoverinfo="skip", hovertemplate=None), row, column)
    return figure


def examples(xrays: pd.DataFrame, by: str, count: int = 6, size: int = 128) -> Any:
    """A gallery of arbitrary but repeatable examples for each value of a column."""
    rows = {
        str(name): load_pixels(group.iloc[np.argsort(hash_fraction(group["id"], 0))[:count]], size)
        for name, group in xrays.groupby(by, observed=True)
    }
    return gallery(rows) if rows else gallery({"none": []})
