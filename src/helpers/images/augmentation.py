"""X-rays as another radiographer and another machine might have taken them."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from PIL import Image

from helpers.images.edits import edited, warp

SPANS = {
    "degrees": (-20, 20),
    "zoom": (0.65, 1.15),
    "right": (-0.07, 0.07),
    "down": (-0.07, 0.07),
    "mirrored": (-1, 1),  # if above zero
    "log_gamma": (-0.5, 0.5),
    "black": (0, 0.2),
    "white": (0.75, 1),
}
ENOUGH = 600  # pixels a side, which is more than any network here sees


def posed(image: np.ndarray, row: Any) -> np.ndarray:
    """An image or a uint8 mask, moved by the row's amounts if the row is an augmented one."""
    if np.isnan(getattr(row, "degrees", np.nan)):
        return image
    moved = warp(image, row.degrees, row.zoom, row.right, row.down)
    return np.ascontiguousarray(moved[:, ::-1]) if row.mirrored > 0 else moved


def _retake(image: np.ndarray, row: Any, seed: tuple[int, int]) -> np.ndarray:
    """The seed is here only to give each augmentation its own ID."""
    levels = np.linspace(0, 1, 256) ** np.exp(row.log_gamma)
    greys = np.rint(255 * (row.black + (row.white - row.black) * levels)).astype(np.uint8)
    small = Image.fromarray(image).reduce(max(1, min(image.shape) // ENOUGH))
    return posed(greys[np.asarray(small)], row)


def _retaken(xrays: pd.DataFrame, seed: tuple[int, int]) -> pd.DataFrame:
    low, high = zip(*SPANS.values(), strict=True)
    drawn = [np.random.default_rng([*seed, int(id, 16)]).uniform(low, high) for id in xrays["id"]]
    amounts = dict(zip(SPANS, np.reshape(drawn, (-1, len(SPANS))).T, strict=True))
    return edited(xrays.assign(**amounts), partial(_retake, seed=seed))


def augmented(xrays: pd.DataFrame, times: int, seed: int) -> pd.DataFrame:
    """The X-rays, and then each of them `times` more: turned, zoomed, shifted, mirrored and exposed
    at random. New columns hold the amounts.
    """
    versions = [_retaken(xrays, (seed, number)) for number in range(times)]
    return pd.concat([xrays, *versions], ignore_index=True)
