"""Altered versions of X-rays, as manifests of their own."""

import io
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from PIL import Image

from helpers.cache import fingerprint
from helpers.data.manifest import identify
from helpers.data.reader import read_xray
from helpers.places import cache_folder, write_whole
from helpers.progress import progress
from helpers.settings import Distortion

VERSION = 1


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


def edited(
    xrays: pd.DataFrame, key: object, edit: Callable[[np.ndarray, Any], np.ndarray]
) -> pd.DataFrame:
    """The same rows, pointing at files in the cache that hold `edit(picture, row)`."""
    folder = cache_folder() / "edited" / fingerprint(VERSION, key)
    paths = [folder / f"{image}.png" for image in xrays["id"]]
    for row, path in zip(progress(xrays.itertuples(), total=len(paths)), paths, strict=True):
        if not path.exists():
            Image.fromarray(edit(read_xray(row.path), row)).save(file := io.BytesIO(), "PNG")
            write_whole(path, file.getvalue())
    files = list(map(str, paths))
    return xrays.assign(path=files, id=identify(files), lung_mask=None, infection_mask=None)


def distort(xrays: pd.DataFrame, amount: Distortion, seed: int) -> pd.DataFrame:
    """Each film rotated, scaled and shifted at random. Labels and groups stay."""

    def edit(image: np.ndarray, row: Any) -> np.ndarray:
        random = np.random.default_rng([seed, int(row.id, 16)])
        degrees, zoom, right, down = (
            random.choice([-1, 1]) * random.uniform(*sorted(span))
            for span in (amount.degrees, amount.zoom, amount.shift, amount.shift)
        )
        return warp(image, degrees, 1 + zoom, right, down)

    rows = edited(xrays, ("distort", amount, seed), edit)
    return rows.assign(dataset=rows["dataset"] + ", distorted")
