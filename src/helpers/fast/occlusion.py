"""Occlusion sensitivity, without computing again what a patch leaves unchanged."""

from collections.abc import Callable
from itertools import product
from typing import Any

import cv2
import numpy as np
import pandas as pd
from scipy.ndimage import gaussian_filter
from scipy.special import logsumexp

from helpers.cache import per_image
from helpers.images.pixels import load_pixels
from helpers.progress import progress

Forward = Callable[[np.ndarray], np.ndarray]
Fill = Callable[[np.ndarray, np.ndarray], np.ndarray]  # an image and masks to covered variants


def _log_odds(logits: np.ndarray) -> np.ndarray:
    others = 1 - np.eye(logits.shape[1])
    return logits - logsumexp(logits[:, None, :], axis=2, b=others)


def patch_masks(size: int, patch: float, stride: float) -> np.ndarray:
    """(places, size, size): the pixels under a patch. `patch` and `stride` are shares of a side."""
    side = max(1, round(patch * size))
    starts = np.linspace(0, size - side, round((1 - patch) / min(stride, patch)) + 1).round()
    bands = (np.arange(size) >= starts[:, None]) & (np.arange(size) < starts[:, None] + side)
    return np.array([np.outer(rows, columns) for rows, columns in product(bands, bands)])


def _greyed(image: np.ndarray, covers: np.ndarray) -> np.ndarray:
    return np.where(covers, image.mean(dtype=np.float32), image)


def inpainted(image: np.ndarray, covers: np.ndarray) -> np.ndarray:
    """Each patch filled in from its surroundings. A grey square is like nothing in an X-ray, and
    can push a model toward one class wherever it lies, which drowns what it hides.
    """
    return np.stack([cv2.inpaint(image, each, 3, cv2.INPAINT_TELEA) for each in covers.view("u1")])


def occlusion(
    logits: Forward, image: np.ndarray, patch: float, stride: float, fill: Fill = _greyed
) -> np.ndarray:
    """(classes, size, size): how far each class's log-odds fall when a patch covers a pixel.

    `logits` gets the image, then its covered variants. Log-odds, unlike a probability, still move
    when the model is very sure.
    """
    size = len(image)
    covers = patch_masks(size, patch, stride)
    odds = _log_odds(logits(np.concatenate([image[None], fill(image, covers)])))
    falls = np.tensordot((odds[0] - odds[1:]).T, covers, 1) / np.maximum(covers.sum(axis=0), 1)
    return gaussian_filter(falls, stride * size / 3, axes=(1, 2))  # hides the patches' edges


def for_occlusion(model: Any, patch: float, stride: float) -> Forward:
    """A Keras model as it now stands, made quick on an image and its covered variants."""
    from helpers.fast.variants import for_variants

    return for_variants(model, patch_masks(model.input_shape[1], patch, stride))


@per_image("Occlusion")
def occlusion_maps(
    xrays: pd.DataFrame, model: Any, patch: float, stride: float, fill: Fill = _greyed
) -> np.ndarray:
    """Each X-ray's `occlusion`, by a Keras model or by anything with `logits` and a `size`."""
    if hasattr(model, "logits"):
        logits, size = model.logits, model.size
    else:
        logits, size = for_occlusion(model, patch, stride), model.input_shape[1]
    images = progress(load_pixels(xrays, size), desc="Heatmaps")  # one chunk can take many minutes
    maps = [occlusion(logits, image, patch, stride, fill) for image in images]
    return np.array(maps, np.float32)
