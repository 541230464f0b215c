"""Heatmaps: laid over a film, or averaged over many and shown alone."""

from typing import Any

import numpy as np
import pandas as pd
from plotly.colors import sample_colorscale, unlabel_rgb

from helpers.data.pixels import load_pixels, resize
from helpers.figures.films import grid

SCALE = "Inferno"
RGB = np.array([unlabel_rgb(colour) for colour in sample_colorscale(SCALE, 256)])
SIZE = 160


def _levels(values: np.ndarray, size: int) -> np.ndarray:
    return resize(np.round(255 * values).astype(np.uint8), size)


def overlays(xrays: pd.DataFrame, maps: np.ndarray) -> np.ndarray:
    """RGB pictures of the films, each tinted where its map (from 0 to 1) is hot."""
    heat = np.stack([_levels(values, SIZE) for values in maps])
    opacity = 0.7 * np.sqrt(heat / 255)[..., None]
    return ((1 - opacity) * load_pixels(xrays, SIZE)[..., None] + opacity * RGB[heat]).astype(
        np.uint8
    )


def by_class(columns: dict[str, Any], xrays: pd.DataFrame) -> dict[str, list[np.ndarray]]:
    """Turn columns with a picture per X-ray into a gallery's rows, one per X-ray's label."""
    return {
        label: [column[i] for column in columns.values()] for i, label in enumerate(xrays["label"])
    }


def mean_maps(columns: dict[str, dict[str, np.ndarray]]) -> Any:
    """Maps from 0 to 1 by column and then row, on one colour scale. No film is drawn."""
    rows = list(next(iter(columns.values())))
    figure = grid(rows, list(columns))
    for column, maps in enumerate(columns.values(), 1):
        for row, values in enumerate(maps.values(), 1):
            shown = (_levels(values, 48) / 255).round(3)
            figure.add_heatmap(z=shown, coloraxis="coloraxis", zsmooth="best", row=row, col=column)
    bar = {"title": "mean heat", "thickness": 14}
    return figure.update_layout(coloraxis={"colorscale": SCALE, "cmin": 0, "colorbar": bar})


def mosaic(channels: np.ndarray) -> np.ndarray:
    """Four channels of one image's activations as a 2 x 2 picture, each on its own grey scale."""
    low, spread = channels.min(axis=(0, 1)), np.ptp(channels, axis=(0, 1))
    scaled = np.moveaxis((channels - low) / np.where(spread > 0, spread, 1), -1, 0)
    a, b, c, d = (_levels(tile, SIZE // 2) for tile in scaled)
    return np.block([[a, b], [c, d]])
