"""Changes that should not sway the lung model, and changes that it should refuse."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from PIL import Image, ImageDraw, ImageFont

from helpers.images.edits import edited, warp


def _marked(image: np.ndarray) -> np.ndarray:
    """White lettering in the top left corner, above the shoulder."""
    picture, side = Image.fromarray(image), min(image.shape)
    font = ImageFont.load_default(side / 14)
    ImageDraw.Draw(picture).text((side / 50, 0), "R AP", 255, font, stroke_width=side / 300)
    return np.asarray(picture)


HARMLESS = {
    "turned 15°": lambda image: warp(image, degrees=15),
    "shrunk by a quarter": lambda image: warp(image, zoom=0.75),
    "marked": _marked,
}
SPOILING = {
    "on its left side": lambda image: np.rot90(image),
    "on its right side": lambda image: np.rot90(image, -1),
    "upside down": lambda image: np.rot90(image, 2),
    "upper half": lambda image: image[: len(image) // 2],
    "lower half": lambda image: image[len(image) // 2 :],
    "left half": lambda image: image[:, : image.shape[1] // 2],
    "right half": lambda image: image[:, image.shape[1] // 2 :],
    "inverted": lambda image: 255 - image,
}


def _alter(image: np.ndarray, row: Any, change: str) -> np.ndarray:
    return np.ascontiguousarray((HARMLESS | SPOILING)[change](image))


def altered(xrays: pd.DataFrame, change: str) -> pd.DataFrame:
    """The X-rays after one of the HARMLESS or SPOILING changes, which a new column names."""
    return edited(xrays, partial(_alter, change=change)).assign(change=change)
