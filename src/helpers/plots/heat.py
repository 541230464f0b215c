"""Heatmaps: laid over an X-ray, or averaged over many and shown alone."""

from typing import Any

import numpy as np
import pandas as pd
from plotly.colors import sample_colorscale, unlabel_rgb

from helpers.images.pixels import load_pixels, resize
from helpers.plots.galleries import gallery, grid
from helpers.plots.style import hover, plain

SCALE = "Inferno"
RGB = np.array([unlabel_rgb(colour) for colour in sample_colorscale(SCALE, 256)])
FOR, AGAINST = (255, 110, 0), (0, 130, 255)
SIZE = 160


def _levels(values: np.ndarray, size: int) -> np.ndarray:
    return resize(np.round(255 * values).astype(np.uint8), size)


def tinted(image: np.ndarray, values: np.ndarray) -> np.ndarray:
    """A square image in RGB, tinted where its map (from 0 to 1) is hot."""
    heat = _levels(values, len(image))
    opacity = 0.7 * np.sqrt(heat / 255)[..., None]
    return ((1 - opacity) * image[..., None] + opacity * RGB[heat]).astype(np.uint8)


def for_and_against(image: np.ndarray, values: np.ndarray) -> np.ndarray:
    """An image in RGB under a map of its shape, from -1 (blue, against) to 1 (orange, for)."""
    opacity = 0.75 * np.abs(values)[..., None]
    colour = np.where(values[..., None] > 0, FOR, AGAINST)
    return ((1 - opacity) * image[..., None] + opacity * colour).astype(np.uint8)


def overlays(xrays: pd.DataFrame, maps: np.ndarray) -> np.ndarray:
    return np.stack(list(map(tinted, load_pixels(xrays, SIZE), maps)))


def by_class(columns: dict[str, Any], xrays: pd.DataFrame) -> dict[str, list[np.ndarray]]:
    """Turn columns with a picture per X-ray into a gallery's rows, one per X-ray's label."""
    return {
        label: [column[i] for column in columns.values()] for i, label in enumerate(xrays["label"])
    }


def heat_gallery(heat: dict[str, np.ndarray], xrays: pd.DataFrame, shown: pd.DataFrame) -> Any:
    """The `shown` ones of the X-rays, under their maps from each model in `heat`."""
    places = xrays.index.get_indexer(shown.index)
    columns = {title: overlays(shown, maps[places]) for title, maps in heat.items()}
    figure = gallery(by_class(columns, shown), list(columns))
    for column, maps in enumerate(heat.values(), 1):
        for row in np.flatnonzero(~maps[places].any(axis=(1, 2))):
            place = {"xref": "x domain", "yref": "y domain", "row": row + 1, "col": column}
            figure.add_annotation(
                text="no heat", x=0.5, y=0, showarrow=False, bgcolor="white", **place
            )
    return figure


def mean_maps(heat: dict[str, np.ndarray], xrays: pd.DataFrame) -> Any:
    """Each model's mean map for each class, on one colour scale. No X-ray is drawn."""
    labels = xrays["label"].cat.remove_unused_categories()
    figure = grid(list(labels.cat.categories), list(heat), right=90)
    for column, (title, maps) in enumerate(heat.items(), 1):
        for row, label in enumerate(labels.cat.categories, 1):
            values = maps[labels == label].mean(axis=0)
            figure.add_heatmap(
                z=(_levels(values, 48) / 255).round(3), coloraxis="coloraxis", zsmooth="best",
                meta=plain(f"{title}, {label}"), hovertemplate=hover("mean heat %{z:.2f}"),
                row=row, col=column,
            )  # fmt: skip
    bar = {"title": "mean heat", "thickness": 14}
    return figure.update_layout(coloraxis={"colorscale": SCALE, "cmin": 0, "colorbar": bar})


def mosaic(channels: np.ndarray) -> np.ndarray:
    """Four channels of one image's activations as a 2 x 2 picture, each on its own grey scale."""
    low, spread = channels.min(axis=(0, 1)), np.ptp(channels, axis=(0, 1))
    scaled = np.moveaxis((channels - low) / np.where(spread > 0, spread, 1), -1, 0)
    a, b, c, d = (_levels(tile, SIZE // 2) for tile in scaled)
    return np.block([[a, b], [c, d]])
