"""X-rays as another radiographer and another machine might have taken them."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from helpers.images.edits import edited, warp

POSE = ["degrees", "zoom", "right", "down"]  # the arguments of `warp`
SPANS = {
    "degrees": (-20, 20),
    "zoom": (0.7, 1.15),
    "right": (-0.07, 0.07),
    "down": (-0.07, 0.07),
    "log_gamma": (-0.5, 0.5),
    "black": (0, 0.2),
    "white": (0.75, 1),
}


def _retake(image: np.ndarray, row: Any, seed: int) -> np.ndarray:
    """The seed is here only to give each augmentation its own ID."""
    levels = np.linspace(0, 1, 256) ** np.exp(row.log_gamma)
    greys = np.rint(255 * (row.black + (row.white - row.black) * levels)).astype(np.uint8)
    return warp(greys[image], *(getattr(row, name) for name in POSE))


def augmented(xrays: pd.DataFrame, seed: int) -> pd.DataFrame:
    """Each X-ray turned, zoomed, shifted and exposed at random. New columns hold the amounts."""
    low, high = zip(*SPANS.values(), strict=True)
    drawn = [np.random.default_rng([seed, int(id, 16)]).uniform(low, high) for id in xrays["id"]]
    amounts = dict(zip(SPANS, np.reshape(drawn, (-1, len(SPANS))).T, strict=True))
    return edited(xrays.assign(**amounts), partial(_retake, seed=seed))


def posed(mask: np.ndarray, row: Any) -> np.ndarray:
    """A uint8 mask, moved as the row's X-ray was if that is an augmented one."""
    pose = [getattr(row, name, np.nan) for name in POSE]
    return mask if np.isnan(pose).any() else warp(mask, *pose)
