"""Figures of X-rays. Pixels go in plotly Image traces, which is how a report recognises them."""

from typing import Any

import numpy as np
import pandas as pd
import plotly.express as px
from plotly.subplots import make_subplots

from helpers.data.splits import hash_fraction
from helpers.images.pixels import load_pixels
from helpers.plots.style import LEFT, WIDTH, head_panels, square_panels

FEWEST_COLUMNS = 4  # so that a few panels do not grow to fill the row


def grid(rows: list[str], columns: list[str], right: int = 10) -> Any:
    """Empty square panels, with headings at the left and on top, and a margin at the `right`."""
    places = max(len(columns), FEWEST_COLUMNS)
    specs: Any = [[{} if place < len(columns) else None for place in range(places)] for _ in rows]
    spacing = {"horizontal_spacing": 0.04 / places, "vertical_spacing": 0.04 / len(rows)}
    figure = make_subplots(len(rows), places, specs=specs, **spacing)
    figure.update_xaxes(visible=False).update_yaxes(visible=False, autorange="reversed")
    head_panels(square_panels(figure), rows, columns, side="left")
    height = figure.layout.margin.t + (WIDTH - LEFT - right) // places * len(rows) + 15
    return figure.update_layout(height=height, margin={"l": LEFT, "r": right, "b": 15})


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
