"""The shipped lung model on one image, as `read_xray` gives it. Each function raises a ValueError
for an image that `cxr-repro predict` would decline.
"""

import numpy as np

from helpers.lungs import regions
from helpers.lungs.storage import shipped_model


def _maps(image: np.ndarray) -> np.ndarray:
    if not isinstance(image, np.ndarray) or image.dtype != np.uint8 or image.ndim != 2:
        raise ValueError("The image must be a 2-D uint8 array, as helpers.read_xray gives")
    answer, maps = shipped_model().look_at(image)
    if answer["refusal"]:
        raise ValueError(f"The lung model declines this image: {answer['refusal']}")
    return maps


def segment_lungs(image: np.ndarray) -> np.ndarray:
    """A boolean mask of the lungs, of the image's shape."""
    return regions.masks(_maps(image), image.shape)[0]


def opacity_share(image: np.ndarray) -> float:
    """The share of the lungs that is opaque, from 0 to 1."""
    return regions.whole_share(_maps(image))


def opacity_by_region(image: np.ndarray) -> dict[str, float]:
    """The same for the patient's "right lung" and "left lung", and for "zone A" to "zone F"."""
    return regions.regional_shares(_maps(image))
