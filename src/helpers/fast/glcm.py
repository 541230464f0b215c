"""Texture features from grey-level co-occurrence matrices (GLCM), equal to scikit-image's."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from typing import Any

import numba
import numpy as np
import pandas as pd
from joblib import cpu_count

from helpers.cache import per_image
from helpers.errors import InputError
from helpers.images.pixels import load_pixels
from helpers.settings.ensemble import Glcm

PROPERTIES = ["contrast", "dissimilarity", "homogeneity", "ASM", "energy", "correlation"]
DISTANCES = (2, 3, 4)  # the smallest three at which eight directions give 24 different offsets
ANGLES = tuple(np.arange(8) * np.pi / 8)


@numba.njit(nogil=True, cache=True)
def _count_pairs(image: np.ndarray, down: int, right: int, counts: np.ndarray) -> None:
    """Add 1 to counts[i, j] for each pixel of level i whose neighbour has level j."""
    height, width = image.shape
    start, length = max(0, -right), max(0, width - abs(right))
    for row in range(max(0, -down), min(height, height - down)):
        here, there = image[row, start:], image[row + down, start + right :]
        for column in range(length):
            counts[here[column], there[column]] += 1


@numba.njit(nogil=True, cache=True, fastmath=True)
def _sums(image: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """For each offset, the nine sums over its matrix from which the six properties follow."""
    counts = np.zeros((256, 256), np.int32)
    levels = np.arange(256.0)
    closeness = 1 / (1 + np.arange(-255.0, 256.0) ** 2)
    sums = np.zeros((len(offsets), 9))
    for k, (down, right) in enumerate(offsets):
        _count_pairs(image, down, right, counts)
        for i in range(256):
            row, near = counts[i], closeness[255 - i :]
            n = s_j = s_jj = gap = close = square = 0.0
            for j in range(256):
                count = float(row[j])
                n += count
                s_j += count * levels[j]
                s_jj += count * levels[j] * levels[j]
                gap += count * abs(levels[j] - i)
                close += count * near[j]
                square += count * count
            row[:] = 0
            for m, value in enumerate(
                (n, n * i, s_j, n * i * i, s_jj, s_j * i, gap, close, square)
            ):
                sums[k, m] += value
    return sums


def glcm_features(
    images: np.ndarray, distances: Sequence[float] = DISTANCES, angles: Sequence[float] = ANGLES
) -> np.ndarray:
    """Six properties of each image in a uint8 stack, ordered by property, distance, angle."""
    images = np.ascontiguousarray(images)
    if images.ndim != 3 or images.dtype != np.uint8:
        raise InputError(f"Expected uint8 of shape (n, h, w), not {images.dtype} {images.shape}")
    exact = np.array([(d * np.sin(a), d * np.cos(a)) for d, a in product(distances, angles)])
    offsets = (exact + np.copysign(0.5, exact)).astype(np.int64)
    with ThreadPoolExecutor(cpu_count()) as pool:
        sums = np.reshape(list(pool.map(lambda x: _sums(x, offsets), images)), (-1, len(exact), 9))
    n, s_i, s_j, s_ii, s_jj, s_ij, gap, close, square = np.moveaxis(sums, -1, 0)
    n = np.maximum(n, 1)
    spread = np.sqrt((n * s_ii - s_i**2) * (n * s_jj - s_j**2))
    correlation = np.divide(n * s_ij - s_i * s_j, spread, out=np.ones_like(n), where=spread > 0)
    contrast, asm = (s_ii + s_jj - 2 * s_ij) / n, square / n**2
    return np.hstack([contrast, gap / n, close / n, asm, np.sqrt(asm), correlation])


@per_image("GLCM")
def _textures(xrays: pd.DataFrame, size: int, distances: list[int], angles: list[float]) -> Any:
    return glcm_features(load_pixels(xrays, size), distances, angles)


def _angles(glcm: Glcm) -> list[float]:
    return list(np.arange(glcm.directions) * np.pi / glcm.directions)


def _named(features: np.ndarray, glcm: Glcm) -> pd.DataFrame:
    names = product(PROPERTIES, glcm.distances, np.degrees(_angles(glcm)))
    return pd.DataFrame(features, columns=[f"{p} {d}px {a:g}°" for p, d, a in names])


def texture(xrays: pd.DataFrame, glcm: Glcm) -> pd.DataFrame:
    """The GLCM features of each X-ray, named by property, distance and angle."""
    features = _textures(xrays, glcm.size, glcm.distances, _angles(glcm))
    return _named(features, glcm).set_axis(xrays.index)


def texture_of(images: np.ndarray, glcm: Glcm) -> pd.DataFrame:
    """`texture` for a stack of images."""
    return _named(glcm_features(images, glcm.distances, _angles(glcm)), glcm)
