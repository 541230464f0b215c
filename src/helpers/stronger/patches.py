"""What the frozen DINOv2 makes of each patch of an X-ray."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from numpy.lib.recfunctions import repack_fields
from pydantic import BaseModel

from helpers.images.pixels import load_pixels, per_image, resize, stored
from helpers.networks.weights import Network
from helpers.settings.stronger import Encoder

VERSION = 2
LAYOUT = 16  # pixels a side of the thumbnail that shows a picture's coarse layout


class Backbone(BaseModel, frozen=True):
    network: Network
    encoder: Encoder


@functools.lru_cache(maxsize=1)
def _encoder(backbone: Backbone) -> Callable[[np.ndarray], Any]:
    from helpers.networks.runtime import traced
    from helpers.networks.transformer import patch_model

    assert backbone.network.path
    return traced(patch_model(backbone.network.path, backbone.encoder), batch=2, xla=True)


def encode(pixels: np.ndarray, backbone: Backbone) -> np.ndarray:
    """A record per picture: its `map` of patches, their `pooled` statistics, and its `layout`."""
    maps, pooled = _encoder(backbone)(pixels)
    layouts = np.stack([resize(picture, LAYOUT) for picture in pixels])
    fields = {"map": maps.astype(np.float16), "pooled": pooled, "layout": layouts}
    kind = np.dtype([(name, values.dtype, values.shape[1:]) for name, values in fields.items()])
    return np.array(list(zip(*fields.values(), strict=True)), kind)


def encoded(xrays: pd.DataFrame, backbone: Backbone) -> Callable[[np.ndarray], np.ndarray]:
    """A function from row numbers to their records. Those stay on disk, being 0.2 MB each."""
    return stored(
        xrays,
        backbone.network.title,
        ("patches", VERSION, backbone),
        lambda rows: encode(load_pixels(rows, backbone.encoder.size), backbone),
    )


def from_records(
    xrays: pd.DataFrame, backbone: Backbone, key: object, compute: Callable[..., np.ndarray]
) -> np.ndarray:
    """A cached result for each X-ray, which `compute` works out from their records."""
    read, numbered = encoded(xrays, backbone), xrays.reset_index(drop=True)
    return per_image(
        numbered, "Reading patches", key, lambda rows: compute(read(rows.index.values))
    )


def summaries(xrays: pd.DataFrame, backbone: Backbone) -> np.ndarray:
    """The records without their maps, which fit in memory."""
    key = "summary", VERSION, backbone
    return from_records(
        xrays, backbone, key, lambda full: repack_fields(full[["pooled", "layout"]])
    )
