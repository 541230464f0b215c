"""What the layers of ResNet50's first block make of X-rays."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from helpers.cache import fingerprint
from helpers.cache.keyed import remember
from helpers.images.pixels import load_pixels
from helpers.images.thumbnails import unit_rows
from helpers.models.finetuning import Checkpoint

VERSION = 1
FIRST_BLOCK = {  # the paper's names for its layers, and ours
    "conv1": "conv1",
    "bn_conv1": "bn1",
    "max_pooling": "maxpool",
    "bn2a_branch2a": "layer1-0-bn1",
    "bn2a_branch2b": "layer1-0-bn2",
    "add_1": "layer1-0-add",
}


class Layer(NamedTuple):
    channels: np.ndarray  # (n, height, width, 4): the four that vary most over the images
    likeness: np.ndarray  # (n,): the mean absolute correlation of all channels with the image


def _describe(output: np.ndarray, xrays: pd.DataFrame) -> Layer:
    images = unit_rows(load_pixels(xrays, output.shape[1]))
    likeness = [
        np.abs(unit_rows(np.moveaxis(maps, -1, 0)) @ image).mean()
        for maps, image in zip(output, images, strict=True)
    ]
    return Layer(output[..., np.argsort(-output.std(axis=(0, 1, 2)))[:4]], np.array(likeness))


def first_block(checkpoint: Checkpoint, xrays: pd.DataFrame) -> dict[str, Layer]:
    def compute() -> dict[str, Layer]:
        from helpers.networks.saliency import layer_output

        model, images = checkpoint.load().whole, load_pixels(xrays, checkpoint.learner.recipe.size)
        return {
            name: _describe(layer_output(model, layer, images), xrays)
            for name, layer in FIRST_BLOCK.items()
        }

    return remember(f"first-block/{fingerprint(VERSION, checkpoint.key, xrays['id'])}", compute)
