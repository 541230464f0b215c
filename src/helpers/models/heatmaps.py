"""Heatmaps of a checkpoint or the stronger model, kept image by image."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from helpers.cache.keyed import per_image
from helpers.images.pixels import load_pixels
from helpers.models.finetuning import Checkpoint
from helpers.models.stronger import Model
from helpers.settings.multilevel import Heatmaps

VERSION = 1


def _scaled(maps: Any) -> np.ndarray:
    """Evidence for a class, scaled so that its hottest pixel is 1."""
    evidence = np.maximum(maps, 0)
    peaks = evidence.max(axis=(-2, -1), keepdims=True)
    return (evidence / np.where(peaks > 0, peaks, 1)).astype(np.float16)


def _true_class_maps(
    model: Checkpoint | Model, xrays: pd.DataFrame, key: tuple[Any, ...], maps: Callable[..., Any]
) -> np.ndarray:
    def compute(rows: pd.DataFrame) -> np.ndarray:
        return _scaled(maps(load_pixels(rows, model.size)))

    every_class = per_image(xrays, key[0], (*key, VERSION, model.key), compute)
    return every_class[np.arange(len(xrays)), xrays["label"].cat.codes].astype(np.float32)


def occluded(
    model: Checkpoint | Model, image: np.ndarray, patch: float, stride: float
) -> np.ndarray:
    """One picture's map for each class."""
    return _scaled(model.occlusion(image, patch, stride))


def occlusion_maps(model: Checkpoint | Model, xrays: pd.DataFrame, how: Heatmaps) -> np.ndarray:
    def maps(images: np.ndarray) -> list[np.ndarray]:
        return [occluded(model, image, how.patch, how.stride) for image in images]

    return _true_class_maps(model, xrays, ("Occlusion", how.patch, how.stride), maps)


@functools.lru_cache(maxsize=1)
def _grad_cam(model: Any) -> Callable[[np.ndarray], np.ndarray]:
    from helpers.networks.saliency import grad_cam

    return grad_cam(model.whole)


def grad_cam_maps(checkpoint: Checkpoint, xrays: pd.DataFrame) -> np.ndarray:
    return _true_class_maps(
        checkpoint, xrays, ("Grad-CAM",), lambda x: _grad_cam(checkpoint.load())(x)
    )


def class_means(maps: np.ndarray, xrays: pd.DataFrame) -> dict[str, np.ndarray]:
    positions = xrays.groupby("label", observed=True).indices
    return {
        label: maps[positions[label]].mean(axis=0)
        for label in xrays["label"].cat.categories
        if label in positions
    }
