"""What a frozen network makes of each X-ray."""

import functools
from collections.abc import Callable

import numpy as np
import pandas as pd

from helpers.cache import per_image
from helpers.images.pixels import load_pixels
from helpers.networks.weights import Network
from helpers.settings.catalogue import CATALOGUE
from helpers.settings.ensemble import Pooling


@functools.lru_cache(maxsize=1)
def extractor(network: Network, size: int, flatten: bool) -> Callable[[np.ndarray], np.ndarray]:
    from helpers.fast.streams import quickened
    from helpers.networks.backbone import feature_model

    return quickened(feature_model(network, size, flatten))


@per_image("Frozen network")
def _embed(xrays: pd.DataFrame, network: Network, size: int, flatten: bool) -> np.ndarray:
    return extractor(network, size, flatten)(load_pixels(xrays, size))


def embed(
    xrays: pd.DataFrame, network: Network, size: int, pooling: Pooling = "average"
) -> pd.DataFrame:
    """A row of features per X-ray: the last feature map averaged or flattened, or every stage's
    averages. The network sees each image once; `average` and `stages` share that pass.
    """
    features = _embed(xrays, network, size, pooling == "flatten")
    if pooling == "average":
        *_, channels = CATALOGUE[network.architecture].stages.values()
        features = features[:, -channels:].copy()
    return pd.DataFrame(features, index=xrays.index, copy=False)
