"""Heatmaps: laid over a film, or averaged over many and shown alone."""

import io
from typing import Any

import numpy as np
import pandas as pd
from PIL import Image, ImageOps
from plotly.colors import sample_colorscale, unlabel_rgb

from helpers.images.pixels import load_pixels, resize
from helpers.images.reader import read_xray
from helpers.models.heatmaps import occluded
from helpers.models.stronger import Model
from helpers.plots.films import grid

SCALE = "Inferno"
RGB = np.array([unlabel_rgb(colour) for colour in sample_colorscale(SCALE, 256)])
SIZE = 160


def _levels(values: np.ndarray, size: int) -> np.ndarray:
    return resize(np.round(255 * values).astype(np.uint8), size)


def _tinted(film: np.ndarray, values: np.ndarray) -> np.ndarray:
    """A square film in RGB, tinted where its map (from 0 to 1) is hot."""
    heat = _levels(values, len(film))
    opacity = 0.7 * np.sqrt(heat / 255)[..., None]
    return ((1 - opacity) * film[..., None] + opacity * RGB[heat]).astype(np.uint8)


def overlays(xrays: pd.DataFrame, maps: np.ndarray) -> np.ndarray:
    return np.stack(list(map(_tinted, load_pixels(xrays, SIZE), maps)))


def explained(model: Model, path: str, label: str) -> bytes:
    """A PNG of the film, tinted where hiding it most weakens the model's case for `label`."""
    film = read_xray(path)
    maps = occluded(model, resize(film, model.size), patch=0.2, stride=0.1)
    picture = Image.fromarray(_tinted(resize(film, 512), maps[model.classes.index(label)]))
    shape = ImageOps.contain(Image.fromarray(film), picture.size).size
    picture.resize(shape).save(file := io.BytesIO(), "PNG")
    return file.getvalue()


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
