"""Schematic figures."""

from itertools import pairwise, product
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from helpers.plots.scores import count_grids
from helpers.plots.style import BLUE, GREY, plain


def flow(*columns: list[str]) -> Any:
    """Boxes in columns, with arrows to the next column: straight across if the two are equally
    long, else from every box to every box.
    """
    figure, half = go.Figure(), 0.39
    heights = [np.arange(len(column))[::-1] - (len(column) - 1) / 2 for column in columns]
    for x, (column, ys) in enumerate(zip(columns, heights, strict=True)):
        for text, y in zip(column, ys, strict=True):
            figure.add_shape(
                type="rect", x0=x - half, x1=x + half, y0=y - half, y1=y + half, opacity=1,
                fillcolor="#EAF3F9", line={"color": BLUE, "width": 1.5}, label_text=text,
            )  # fmt: skip
    for x, (left, right) in enumerate(pairwise(heights)):
        links = zip(left, right, strict=True) if len(left) == len(right) else product(left, right)
        for start, end in links:
            figure.add_annotation(
                ax=x + half, ay=start, axref="x", ayref="y", x=x + 1 - half, y=end, text="",
                arrowhead=2, arrowwidth=1.3, arrowcolor=GREY,
            )  # fmt: skip
    tallest = max(map(len, columns))
    figure.update_xaxes(visible=False, range=[-0.5, len(columns) - 0.5])
    figure.update_yaxes(visible=False, range=[-tallest / 2, tallest / 2])
    return figure.update_layout(
        height=100 + 90 * tallest, margin={"l": 10, "r": 10, "t": 85, "b": 15}
    )


def layer_diagram(start: list[str], model: Any) -> Any:
    """A box for each text in `start`, and then for each layer of a Keras model."""

    def box(layer: Any) -> str:
        config = layer.get_config()
        if "units" in config:
            activation = "logits" if layer is model.layers[-1] else layer.activation.__name__
            return f"Dense {layer.units}<br>{plain(activation)}"
        name = type(layer).__name__.replace("Normalization", "Normalise")
        return f"{name}<br>{layer.rate:.0%}" if "rate" in config else name

    return flow(*([text] for text in [*start, *map(box, model.layers)]))


def glcm_example(image: np.ndarray, counts: np.ndarray) -> Any:
    """A tiny image beside its co-occurrence matrix for the pixel to the right."""
    grids = {
        "An image's grey levels": pd.DataFrame(image).rename_axis(index="row", columns="column"),
        "Its GLCM at 0°, distance 1": pd.DataFrame(counts).rename_axis(
            index="level i of a pixel", columns="level j of the pixel to its right"
        ),
    }
    shades = {title: grid / grid.max(axis=None) for title, grid in grids.items()}
    return count_grids(grids, shades, "%{text:,}").update_xaxes(dtick=1).update_yaxes(dtick=1)
