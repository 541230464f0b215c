"""A Keras decoder on the frozen DINOv2: what it learns from, and what it makes of an X-ray."""

import functools
import inspect
import json
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from helpers.cache import PerImage, per_image
from helpers.images.augmentation import posed
from helpers.images.pixels import load_pixels, read_mask, resize
from helpers.patches.encoding import Backbone, encode, encoded

DETAIL = 8  # pixels a side of each patch, in the decoder's grey image and in its maps
DRAWN = 256  # pixels a side of COVID-QU-Ex's masks


def _shrunk(pixels: np.ndarray, backbone: Backbone) -> np.ndarray:
    return np.stack([resize(image, DETAIL * backbone.encoder.side) for image in pixels])


@per_image("Reading")
def _greys(xrays: pd.DataFrame, backbone: Backbone) -> np.ndarray:
    return _shrunk(load_pixels(xrays, backbone.encoder.size), backbone)


class DecoderInputs(PerImage):
    """For `fit`: each X-ray's map of patches, which stays on disk, and its small grey image."""

    def __init__(self, xrays: pd.DataFrame, backbone: Backbone) -> None:
        records = encoded(xrays, backbone)
        super().__init__(xrays, records.task, records.folder, records.compute)
        self.greys = _greys(xrays, backbone)[..., None]

    def __getitem__(self, rows: Any) -> Any:
        patches = super().__getitem__(rows)["map"]
        return patches.astype(np.float32), self.greys[rows].astype(np.float32)


def drawn_masks(xrays: pd.DataFrame, column: str, backbone: Backbone) -> np.ndarray:
    """How much of each pixel of the decoder's maps a column's masks cover, from 0 to 255."""
    masks = (
        posed(read_mask(getattr(row, column), (DRAWN, DRAWN)) * np.uint8(255), row)
        for row in xrays.itertuples()
    )
    return np.stack([resize(mask, DETAIL * backbone.encoder.side) for mask in masks])


def _rebuilt(architecture: str) -> Any:
    """The model, without weights. Arguments that a newer Keras wrote, and this one would refuse,
    are left out, and so are the initialisers.
    """
    from helpers.networks.runtime import keras

    described = json.loads(architecture)
    for layer in described["config"]["layers"]:
        taken = inspect.signature(getattr(keras.layers, layer["class_name"])).parameters
        known = {"name", *(name for name in taken if not name.endswith("initializer"))}
        layer["config"] = {k: v for k, v in layer["config"].items() if k in known}
    return keras.models.model_from_json(json.dumps(described))


@dataclass(frozen=True)
class Segmenter:
    backbone: Backbone
    architecture: str = field(repr=False)
    weights: list[np.ndarray] = field(repr=False)

    @classmethod
    def of(cls, backbone: Backbone, decoder: Any) -> "Segmenter":
        """The weights are rounded here as they are stored, so the saved model is the scored one."""
        weights = [values.astype(np.float16) for values in decoder.get_weights()]
        return cls(backbone, decoder.to_json(), weights)

    def __reduce__(self) -> tuple[Any, ...]:
        return Segmenter, (self.backbone, self.architecture, self.weights)  # without the graph

    @functools.cached_property
    def _decode(self) -> Callable[..., np.ndarray]:
        from helpers.networks.runtime import traced

        decoder = _rebuilt(self.architecture)
        decoder.set_weights(self.weights)
        return traced(decoder)

    def segment(self, pixels: np.ndarray, records: np.ndarray | None = None) -> np.ndarray:
        """(n, side, side, 2): the chance of lung and of opacity at each pixel, from 0 to 255.
        `records`, if they are at hand, are what its backbone makes of the square images.
        """
        if records is None:
            size = self.backbone.encoder.size
            records = encode(np.stack([resize(image, size) for image in pixels]), self.backbone)
        chances = self._decode(records["map"], _shrunk(pixels, self.backbone))
        return np.rint(255 * chances).astype(np.uint8)

    def tensors(self) -> dict[str, np.ndarray]:
        """The weights, and the bytes of the architecture, named for a safetensors file."""
        numbered = {f"decoder.{number}": values for number, values in enumerate(self.weights)}
        return numbered | {"decoder": np.frombuffer(self.architecture.encode(), np.uint8)}

    @classmethod
    def taken_from(cls, tensors: dict[str, np.ndarray], backbone: Backbone) -> "Segmenter":
        """The reverse, which removes its own from the tensors."""
        count = sum(name.startswith("decoder.") for name in tensors)
        weights = [tensors.pop(f"decoder.{number}") for number in range(count)]
        return cls(backbone, tensors.pop("decoder").tobytes().decode(), weights)


@per_image("Segmenting")
def segmentations(xrays: pd.DataFrame, segmenter: Segmenter) -> np.ndarray:
    """`Segmenter.segment` for a manifest."""
    pixels = load_pixels(xrays, segmenter.backbone.encoder.size)
    return segmenter.segment(pixels, encoded(xrays, segmenter.backbone)[:])
