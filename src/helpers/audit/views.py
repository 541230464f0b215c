"""X-rays with parts hidden, or moved: what a model should, and should not, be able to use."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from PIL import Image, ImageOps
from scipy.ndimage import binary_erosion

from helpers.errors import InputError
from helpers.images.edits import edited, warp
from helpers.images.pixels import read_mask

NO_LUNGS = ["lungs blacked out", "border only", "mask outline"]


def has_masks(xrays: pd.DataFrame) -> bool:
    return bool(xrays["lung_mask"].notna().all())


def prefer_masked(xrays: pd.DataFrame) -> pd.DataFrame:
    """The films with lung masks if those are most of them, so that the masked checks can run."""
    masked = xrays["lung_mask"].notna()
    return xrays[masked] if masked.mean() > 0.5 else xrays


def _border(image: np.ndarray, _: Any, width: float) -> np.ndarray:
    rows, columns = (max(1, round(width * side)) for side in image.shape)
    framed = image.copy()
    framed[rows:-rows, columns:-columns] = 0
    return framed


def _masked(image: np.ndarray, row: Any, view: str) -> np.ndarray:
    if not (lungs := read_mask(row.lung_mask, image.shape)).any():
        raise InputError(f"{row.lung_mask}: this lung mask is empty")
    if view == "mask outline":
        inner = binary_erosion(lungs, iterations=max(1, len(image) // 80))
        return (lungs & ~inner).astype(np.uint8) * 255
    return image * (lungs if view == "lungs only" else ~lungs)


def views(xrays: pd.DataFrame, border: float) -> dict[str, pd.DataFrame]:
    """The whole images, their borders and, if every one has a lung mask, three masked views."""
    made = {"whole image": xrays}
    if has_masks(xrays):
        for view in ("lungs only", "lungs blacked out", "mask outline"):
            made[view] = edited(xrays, partial(_masked, view=view))
    return made | {"border only": edited(xrays, partial(_border, width=border))}


def _perturb(image: np.ndarray, _: Any, change: str, amount: float) -> np.ndarray:
    if change == "contrast":
        return np.clip(image.mean() + amount * (image - image.mean()), 0, 255).astype(np.uint8)
    if change == "resize":
        return np.asarray(ImageOps.scale(Image.fromarray(image), amount, Image.Resampling.BILINEAR))
    return warp(
        image, **{{"rotation": "degrees", "zoom": "zoom", "shift": "right"}[change]: amount}
    )


def perturbed(xrays: pd.DataFrame, change: str, amount: float) -> pd.DataFrame:
    """Films turned by degrees, zoomed by a factor, shifted by a share of their width, or with
    their contrast, or their pixels a side, multiplied.
    """
    return edited(xrays, partial(_perturb, change=change, amount=amount))
