"""What a frozen network makes of each X-ray."""

import functools
from collections.abc import Callable

import numpy as np
import pandas as pd

from helpers.images.pixels import load_pixels, per_image
from helpers.networks.weights import Network
from helpers.settings.catalogue import CATALOGUE
from helpers.settings.ensemble import Pooling

VERSION = 2


@functools.lru_cache(maxsize=1)
def extractor(network: Network, size: int, flatten: bool) -> Callable[[np.ndarray], np.ndarray]:
    from helpers.fast.streams import quickened
    from helpers.networks.backbone import feature_model

    return quickened(feature_model(network, size, flatten))


def embed(
    xrays: pd.DataFrame, network: Network, size: int, pooling: Pooling = "average"
) -> pd.DataFrame:
    """A row of features per X-ray: the last feature map averaged or flattened, or every stage's
    averages. The network sees each image once; `average` and `stages` share that pass.
    """
    flatten = pooling == "flatten"
    features = per_image(
        xrays,
        network.title,
        ("embed", VERSION, network, size, flatten),
        lambda chunk: extractor(network, size, flatten)(load_pixels(chunk, size)),
    )
    if pooling == "average":
        *_, channels = CATALOGUE[network.architecture].stages.values()
        features = features[:, -channels:].copy()
    return pd.DataFrame(features, index=xrays.index, copy=False)
