"""Schematic figures, drawn from the settings in use."""

from itertools import pairwise, product
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from helpers.fast.glcm import count_pairs
from helpers.plots.scores import count_grids
from helpers.plots.style import BLUE, GREY
from helpers.settings.ensemble import Dense, Ensemble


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


def dense_layers(start: list[str], layers: Dense, classes: int) -> Any:
    boxes = [f"Dense {units}<br>{layers.activation}" for units in layers.units]
    if layers.dropout:
        boxes.insert(1, f"Dropout<br>{layers.dropout:.0%}")
    return flow(*([box] for box in [*start, *boxes, f"Dense {classes}<br>softmax"]))


def ensemble_overview(method: Ensemble, networks: list[str]) -> Any:
    textures = 6 * len(method.glcm.distances) * method.glcm.directions
    kept = [method.keep] * len(networks) + [method.glcm.keep]
    return flow(
        ["Chest X-ray"],
        [f"{name} + head<br>{method.head.units[-1]} features" for name in networks]
        + [f"GLCM<br>{textures} features"],
        [f"mRMR<br>keeps {count}" for count in kept],
        [f"Concatenate<br>{sum(kept)} features"],
        [name for name, _ in method.classifiers],
    )


def glcm_example(image: np.ndarray) -> Any:
    """A tiny image beside its co-occurrence matrix for the pixel to the right."""
    counts = np.zeros((image.max() + 1,) * 2, np.int32)
    count_pairs(image, 0, 1, counts)
    grids = {
        "An image's grey levels": pd.DataFrame(image).rename_axis(index="row", columns="column"),
        "Its GLCM at 0°, distance 1": pd.DataFrame(counts).rename_axis(
            index="level i of a pixel", columns="level j of the pixel to its right"
        ),
    }
    shades = {title: grid / grid.max(axis=None) for title, grid in grids.items()}
    return count_grids(grids, shades, "%{text:,}").update_xaxes(dtick=1).update_yaxes(dtick=1)
