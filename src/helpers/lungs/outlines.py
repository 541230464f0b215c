"""An X-ray with its lungs and opacities outlined."""

import numpy as np
from scipy import ndimage

from helpers.lungs.regions import masks

COLOURS = (86, 180, 233), (230, 159, 0)  # lungs in blue, opacities in orange
LEGEND = "lungs in blue, opacities in orange"


def outline(image: np.ndarray, lungs: np.ndarray, opaque: np.ndarray) -> np.ndarray:
    """The image in RGB, with the edges of two masks of its shape."""
    picture, width = np.stack([image] * 3, axis=-1), max(1, max(image.shape) // 200)
    for mask, colour in zip((lungs, opaque), COLOURS, strict=True):
        picture[mask & ~ndimage.binary_erosion(mask, iterations=width)] = colour
    return picture


def outlined(image: np.ndarray, maps: np.ndarray) -> np.ndarray:
    """`outline` from a segmenter's maps."""
    return outline(image, *masks(maps, image.shape))
