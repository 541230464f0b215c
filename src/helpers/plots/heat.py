"""Heatmaps: laid over an X-ray, or averaged over many and shown alone."""

from typing import Any

import numpy as np
import pandas as pd
from plotly.colors import sample_colorscale, unlabel_rgb

from helpers.images.pixels import load_pixels, resize
from helpers.plots.galleries import grid
from helpers.plots.style import hover, plain

SCALE = "Inferno"
RGB = np.array([unlabel_rgb(colour) for colour in sample_colorscale(SCALE, 256)])
SIZE = 160


def _levels(values: np.ndarray, size: int) -> np.ndarray:
    return resize(np.round(255 * values).astype(np.uint8), size)


def tinted(image: np.ndarray, values: np.ndarray) -> np.ndarray:
    """A square image in RGB, tinted where its map (from 0 to 1) is hot."""
    heat = _levels(values, len(image))
    opacity = 0.7 * np.sqrt(heat / 255)[..., None]
    return ((1 - opacity) * image[..., None] + opacity * RGB[heat]).astype(np.uint8)


def overlays(xrays: pd.DataFrame, maps: np.ndarray) -> np.ndarray:
    return np.stack(list(map(tinted, load_pixels(xrays, SIZE), maps)))


def by_class(columns: dict[str, Any], xrays: pd.DataFrame) -> dict[str, list[np.ndarray]]:
    """Turn columns with a picture per X-ray into a gallery's rows, one per X-ray's label."""
    return {
        label: [column[i] for column in columns.values()] for i, label in enumerate(xrays["label"])
    }


def mean_maps(columns: dict[str, dict[str, np.ndarray]]) -> Any:
    """Maps from 0 to 1 by column and then row, on one colour scale. No X-ray is drawn."""
    rows = list(next(iter(columns.values())))
    figure = grid(rows, list(columns), right=90)
    for column, (title, maps) in enumerate(columns.items(), 1):
        for row, (label, values) in enumerate(maps.items(), 1):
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
