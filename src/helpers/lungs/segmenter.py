"""A Keras decoder on the frozen DINOv2: what it learns from, and what it makes of an X-ray."""

import functools
import inspect
import json
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from helpers.cache import PerImage, fingerprint, per_image
from helpers.images.augmentation import posed
from helpers.images.pixels import load_pixels, read_mask, resize
from helpers.patches.encoding import Backbone, encoded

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


def _architecture(decoder: Any) -> str:
    """Its layers as JSON, without the arguments that are at their defaults: an older Keras would
    refuse those that it does not know.
    """
    described = json.loads(decoder.to_json())
    described.pop("compile_config", None)
    for layer in described["config"]["layers"]:
        known = inspect.signature(type(decoder.get_layer(layer["name"]))).parameters
        defaults = {name: argument.default for name, argument in known.items()}
        layer["config"] = {k: v for k, v in layer["config"].items() if defaults.get(k, ...) != v}
    return json.dumps(described)


@dataclass(frozen=True)
class Segmenter:
    backbone: Backbone
    architecture: str = field(repr=False)
    weights: list[np.ndarray] = field(repr=False)

    @classmethod
    def of(cls, backbone: Backbone, decoder: Any) -> "Segmenter":
        """The weights are rounded here as they are stored, so the saved model is the scored one."""
        weights = [values.astype(np.float16) for values in decoder.get_weights()]
        return cls(backbone, _architecture(decoder), weights)

    def __reduce__(self) -> tuple[Any, ...]:
        return Segmenter, (self.backbone, self.architecture, self.weights)  # without the graph

    @functools.cached_property
    def key(self) -> str:
        return fingerprint(self)

    @functools.cached_property
    def _decode(self) -> Callable[[np.ndarray], np.ndarray]:
        from helpers.networks.runtime import keras, traced

        decoder = keras.models.model_from_json(self.architecture)
        decoder.set_weights(self.weights)
        shapes = [each.shape[1:] for each in decoder.inputs]
        sizes = [int(np.prod(shape)) for shape in shapes]
        joined = keras.Input((sum(sizes),))  # `traced` takes one array
        parts = keras.ops.split(joined, sizes[:1], axis=1)
        inputs = [keras.layers.Reshape(shape)(x) for shape, x in zip(shapes, parts, strict=True)]
        return traced(keras.Model(joined, keras.ops.sigmoid(decoder(inputs))))

    def _maps(self, patches: np.ndarray, greys: np.ndarray) -> np.ndarray:
        flat = [each.reshape(len(each), -1) for each in (patches, greys)]
        return np.rint(255 * self._decode(np.hstack(flat, dtype=np.float32))).astype(np.uint8)

    def segment(self, pixels: np.ndarray, records: np.ndarray) -> np.ndarray:
        """(n, side, side, 2): the chance of lung and of opacity at each pixel, from 0 to 255.
        `records` is what `encode` makes of the pixels.
        """
        return self._maps(records["map"], _shrunk(pixels, self.backbone))


@per_image("Segmenting")
def segmentations(xrays: pd.DataFrame, segmenter: Segmenter) -> np.ndarray:
    """`Segmenter.segment` for a manifest."""
    return segmenter._maps(*DecoderInputs(xrays, segmenter.backbone)[:])
