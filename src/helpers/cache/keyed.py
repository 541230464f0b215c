"""Results under a key that the caller makes."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from helpers.cache import PerImage, entries, fingerprint


def remember(key: str, compute: Callable[[], Any]) -> Any:
    try:
        return entries.read(entries.locate(key))
    except KeyError:
        entries.write(entries.locate(key), result := compute())
        return result


def per_image(xrays: pd.DataFrame, task: str, key: object, compute: Any) -> np.ndarray:
    return PerImage(xrays, task, entries.locate(fingerprint(key)), compute).fill(len(xrays))[:]
