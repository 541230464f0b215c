"""Altered versions of X-rays, as manifests of their own. No file is written."""

from collections.abc import Callable
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd
from PIL import Image

from helpers.cache import fingerprint, kept_id

Edit = Callable[[np.ndarray, Any], np.ndarray]


def warp(
    image: np.ndarray, degrees: float = 0, zoom: float = 1, right: float = 0, down: float = 0
) -> np.ndarray:
    """Turn clockwise and zoom about the centre, then shift by shares of the side, over black."""
    height, width = image.shape
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    back, centre = np.array([[cos, sin], [-sin, cos]]) / zoom, np.array([width, height]) / 2
    offset = centre - back @ (centre + [right * width, down * height])
    matrix = tuple(np.column_stack([back, offset]).ravel())
    moved = Image.fromarray(image).transform(
        (width, height), Image.Transform.AFFINE, matrix, Image.Resampling.BILINEAR
    )
    return np.asarray(moved)


def edited(xrays: pd.DataFrame, edit: Edit) -> pd.DataFrame:
    """The same rows, to be read as `edit(image, row)`, after any edits that they have already.
    Each new ID stands for the old one, the edit, and the lung mask that it may use.
    """
    name, ids, edits = fingerprint(edit), [], []
    for row in (SimpleNamespace(**values) for values in xrays.to_dict("records")):
        mask, earlier = getattr(row, "lung_mask", None), getattr(row, "edit", None)
        ids.append(fingerprint(name, row.id, isinstance(mask, str) and kept_id(Path(mask))))
        edits.append((*(earlier if isinstance(earlier, tuple) else ()), (edit, row)))
    return xrays.assign(id=ids, edit=pd.Series(edits, xrays.index, object))
