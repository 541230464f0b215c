"""Heatmaps of a checkpoint, kept image by image."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from helpers.data.pixels import load_pixels, per_image
from helpers.models.finetuning import Checkpoint
from helpers.settings import Heatmaps

VERSION = 1


def _true_class_maps(
    checkpoint: Checkpoint, xrays: pd.DataFrame, key: tuple[Any, ...], maps: Callable[..., Any]
) -> np.ndarray:
    """Evidence for each X-ray's own label, scaled so that its hottest pixel is 1."""

    def compute(rows: pd.DataFrame) -> np.ndarray:
        images = load_pixels(rows, checkpoint.learner.recipe.size)
        evidence = np.maximum(maps(checkpoint.load(), images), 0)
        peaks = evidence.max(axis=(2, 3), keepdims=True)
        return (evidence / np.where(peaks > 0, peaks, 1)).astype(np.float16)

    every_class = per_image(xrays, key[0], (*key, VERSION, checkpoint.key), compute)
    return every_class[np.arange(len(xrays)), xrays["label"].cat.codes].astype(np.float32)


def occlusion_maps(checkpoint: Checkpoint, xrays: pd.DataFrame, how: Heatmaps) -> np.ndarray:
    def maps(model: Any, images: np.ndarray) -> list[np.ndarray]:
        from helpers.networks.saliency import occlusion

        return [occlusion(model.logits, image, how.patch, how.stride) for image in images]

    return _true_class_maps(checkpoint, xrays, ("Occlusion", how.patch, how.stride), maps)


@functools.lru_cache(maxsize=1)
def _grad_cam(model: Any) -> Callable[[np.ndarray], np.ndarray]:
    from helpers.networks.saliency import grad_cam

    return grad_cam(model.whole)


def grad_cam_maps(checkpoint: Checkpoint, xrays: pd.DataFrame) -> np.ndarray:
    return _true_class_maps(checkpoint, xrays, ("Grad-CAM",), lambda model, x: _grad_cam(model)(x))


def class_means(maps: np.ndarray, xrays: pd.DataFrame) -> dict[str, np.ndarray]:
    positions = xrays.groupby("label", observed=True).indices
    return {
        label: maps[positions[label]].mean(axis=0)
        for label in xrays["label"].cat.categories
        if label in positions
    }
