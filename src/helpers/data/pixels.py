"""A manifest's pixels, and results that are kept image by image."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import numpy as np
import pandas as pd
import psutil
from joblib import cpu_count
from PIL import Image

from helpers.cache import fingerprint, store
from helpers.data.reader import read_xray
from helpers.errors import InputError
from helpers.progress import progress

VERSION = 1  # of reading and resizing: part of the key of every per-image result
CHUNK = 64  # images in memory at once, and the most that a killed run loses
THUMBNAIL = 64
SURVEY = np.dtype([("histogram", "u4", 256), ("thumbnail", "u1", (THUMBNAIL, THUMBNAIL))])

T = TypeVar("T")


def resize(image: np.ndarray, size: int) -> np.ndarray:
    """Squeeze to a square, with antialiasing."""
    return np.asarray(Image.fromarray(image).resize((size, size), Image.Resampling.BILINEAR))


def read_each(xrays: pd.DataFrame, use: Callable[[np.ndarray], T]) -> list[T]:
    """Apply `use` to each row's picture on all cores. One error names all unreadable files.

    A row with an `edit` (see helpers.data.edits) gives its edited picture.
    """

    def attempt(row: Any) -> T | InputError:
        try:
            image, edit = read_xray(row.path), getattr(row, "edit", None)
            return use(edit(image, row) if callable(edit) else image)
        except InputError as error:
            return error

    with ThreadPoolExecutor(min(cpu_count(), 8)) as pool:
        results = list(pool.map(attempt, xrays.itertuples()))
    if errors := [str(result) for result in results if isinstance(result, InputError)]:
        raise InputError("\n".join(errors))
    return [result for result in results if not isinstance(result, InputError)]


def load_pixels(xrays: pd.DataFrame, size: int) -> np.ndarray:
    """The pictures as an (n, size, size) uint8 stack."""
    return np.stack(read_each(xrays, lambda image: resize(image, size)))


def load_masks(xrays: pd.DataFrame, column: str, size: int) -> np.ndarray:
    """The masks that a column names, as an (n, size, size) boolean stack."""
    return np.stack([read_mask(path, (size, size)) for path in xrays[column]])


def read_mask(path: str, shape: tuple[int, ...]) -> np.ndarray:
    """True where the file is marked: by small numbers such as 1 and 2, or by being bright."""
    mask = read_xray(path)
    inside = Image.fromarray(mask > mask.max() // 16 * 4)
    return np.asarray(inside.resize((shape[1], shape[0]), Image.Resampling.NEAREST))


def per_image(
    xrays: pd.DataFrame, task: str, key: object, compute: Callable[[pd.DataFrame], np.ndarray]
) -> np.ndarray:
    """A result for each row, computing only those whose content the cache has not met.

    `key` holds the version and settings of `compute`; `task` labels the progress bar.
    """
    cache, prefix = store(), fingerprint(VERSION, key)
    distinct = xrays.drop_duplicates("id")
    new = distinct[[f"{prefix}/{image}" not in cache for image in distinct["id"]]]
    errors = []
    with progress(total=len(new), desc=task, unit=" images") as bar:
        for start in range(0, len(new), CHUNK):
            chunk = new.iloc[start : start + CHUNK]
            try:
                results = compute(chunk)
            except InputError as error:
                errors += str(error).splitlines()
                continue
            _check_memory(task, len(xrays) * results[0].nbytes)
            with cache.transact():
                for image, result in zip(chunk["id"], results, strict=True):
                    cache[f"{prefix}/{image}"] = np.asarray(result)
            bar.update(len(chunk))
    if errors:
        raise InputError(
            "\n  ".join([f"Cannot read {len(errors)} of the images:", *sorted(errors)[:20]])
        )
    first = cache[f"{prefix}/{xrays['id'].iloc[0]}"]
    stacked = np.empty((len(xrays), *first.shape), first.dtype)
    for row, image in enumerate(xrays["id"]):
        stacked[row] = cache[f"{prefix}/{image}"]
    return stacked


def _check_memory(task: str, needed: int) -> None:
    if needed > psutil.virtual_memory().total / 2:
        raise InputError(
            f"{task} needs {needed / 1e9:.1f} GB, over half of this machine's memory. "
            "Use a smaller image size, fewer images or average pooling."
        )


def survey(xrays: pd.DataFrame) -> np.ndarray:
    """Each X-ray's grey-level `histogram` and `thumbnail`. This also proves that it opens."""

    def look(image: np.ndarray) -> tuple[list[int], np.ndarray]:
        return Image.fromarray(image).histogram(), resize(image, THUMBNAIL)

    return per_image(
        xrays, "Reading", "survey", lambda chunk: np.array(read_each(chunk, look), SURVEY)
    )
