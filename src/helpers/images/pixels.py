"""A manifest's pixels, and results that are kept image by image."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache, partial
from typing import Any, TypeVar

import numpy as np
import pandas as pd
import psutil
from joblib import cpu_count
from PIL import Image

from helpers.cache import fingerprint, store
from helpers.errors import InputError, Unreadable
from helpers.images.reader import read_xray
from helpers.progress import progress

VERSION = 2  # of reading and resizing: part of the key of every per-image result
CHUNK = 64  # images in memory at once, and the most that a killed run loses
WORKERS = min(cpu_count(), 8)
LARGE = 1_000_000  # pixels, from which a film is slower to decode than to find in the cache
SMALL = 16_000  # bytes, up to which a result also stays in memory
RECENT = 40_000  # results in memory
THUMBNAIL = 64
SURVEY = np.dtype([("histogram", "u4", 256), ("thumbnail", "u1", (THUMBNAIL, THUMBNAIL))])

T = TypeVar("T")
Compute = Callable[[pd.DataFrame], np.ndarray]


def resize(image: np.ndarray, size: int) -> np.ndarray:
    """Squeeze to a square, with antialiasing."""
    return np.asarray(Image.fromarray(image).resize((size, size), Image.Resampling.BILINEAR))


def read_each(xrays: pd.DataFrame, use: Callable[[np.ndarray], T]) -> list[T]:
    """Apply `use` to each row's picture on all cores. One error names all unreadable files.

    A row with an `edit` (see helpers.images.edits) gives its edited picture.
    """

    def attempt(row: Any) -> T | InputError:
        try:
            image, edit = read_xray(row.path), getattr(row, "edit", None)
            return use(edit(image, row) if callable(edit) else image)
        except InputError as error:
            return error

    with ThreadPoolExecutor(WORKERS) as pool:
        results = list(pool.map(attempt, xrays.itertuples()))
    if errors := [str(result) for result in results if isinstance(result, InputError)]:
        raise Unreadable("\n".join(errors))
    return [result for result in results if not isinstance(result, InputError)]


def load_pixels(xrays: pd.DataFrame, size: int) -> np.ndarray:
    """The pictures as an (n, size, size) uint8 stack. A large film is decoded once a size."""
    cache, place = store(), image_keys(("resized", size))
    pictures = {image: cache.get(place(image)) for image in xrays["id"].tolist()}
    new = xrays[[pictures[image] is None for image in xrays["id"].tolist()]].drop_duplicates("id")
    read = read_each(new, lambda film: (resize(film, size), film.size >= LARGE))
    for image, (picture, is_large) in zip(new["id"], read, strict=True):
        pictures[image] = picture
        if is_large:
            cache[place(image)] = picture
    return np.stack([pictures[image] for image in xrays["id"].tolist()])


def load_masks(xrays: pd.DataFrame, column: str, size: int) -> np.ndarray:
    """The masks that a column names, as an (n, size, size) boolean stack."""
    return np.stack([read_mask(path, (size, size)) for path in xrays[column]])


def read_mask(path: str, shape: tuple[int, ...]) -> np.ndarray:
    """True where the file is marked: by small numbers such as 1 and 2, or by being bright."""
    mask = read_xray(path)
    inside = Image.fromarray(mask > mask.max() // 16 * 4)
    return np.asarray(inside.resize((shape[1], shape[0]), Image.Resampling.NEAREST))


def image_keys(key: object) -> Callable[[str], str]:
    """Where the cache keeps one kind of result, for each content ID."""
    prefix = fingerprint(VERSION, key)
    return lambda image: f"{prefix}/{image}"


@lru_cache(maxsize=RECENT)
def _recent(cache: Any, place: str) -> np.ndarray:
    """A notebook asks for the same features many times."""
    return cache[place]


def stored(
    xrays: pd.DataFrame, task: str, key: object, compute: Compute
) -> Callable[[np.ndarray], np.ndarray]:
    """Compute the results whose content the cache has not met, and return a function that reads
    them by row number. `key` holds the version and settings of `compute`; `task` labels the
    progress bar.
    """
    cache, place = store(), image_keys(key)
    distinct = xrays.drop_duplicates("id")
    new = distinct[[place(image) not in cache for image in distinct["id"].tolist()]]
    errors = []
    with progress(total=len(new), desc=task, unit=" images") as bar:
        for start in range(0, len(new), CHUNK):
            chunk = new.iloc[start : start + CHUNK]
            try:
                results = compute(chunk)
            except Unreadable as error:
                errors += str(error).splitlines()
                continue
            with cache.transact():
                for image, result in zip(chunk["id"], results, strict=True):
                    cache[place(image)] = np.asarray(result)
            bar.update(len(chunk))
    if errors:
        raise InputError(
            "\n  ".join([f"Cannot read {len(errors)} of the images:", *sorted(errors)[:20]])
        )
    places = [place(image) for image in xrays["id"].tolist()]

    def read(rows: np.ndarray) -> np.ndarray:
        first = cache[places[rows[0]]]
        _check_memory(task, len(rows) * first.nbytes)
        stacked = np.empty((len(rows), *first.shape), first.dtype)
        fits = first.nbytes <= SMALL and len(rows) <= RECENT // 3  # beside two other networks'
        get = partial(_recent, cache) if fits else cache.__getitem__
        for position, row in enumerate(rows):
            stacked[position] = get(places[row])
        return stacked

    return read


def per_image(xrays: pd.DataFrame, task: str, key: object, compute: Compute) -> np.ndarray:
    """The `stored` result of every row, in memory. What would not fit is refused at the start."""

    def checked(chunk: pd.DataFrame) -> np.ndarray:
        results = compute(chunk)
        _check_memory(task, len(xrays) * results[0].nbytes)
        return results

    return stored(xrays, task, key, checked)(np.arange(len(xrays)))


def _check_memory(task: str, needed: int) -> None:
    if needed > psutil.virtual_memory().total / 2:
        raise InputError(
            f"{task} needs {needed / 1e9:.1f} GB, over half of this machine's memory. "
            "Use a smaller image size, fewer images or average pooling."
        )


def look(image: np.ndarray) -> np.ndarray:
    """One picture's record of the survey."""
    return np.array((Image.fromarray(image).histogram(), resize(image, THUMBNAIL)), SURVEY)


def survey(xrays: pd.DataFrame) -> np.ndarray:
    """Each X-ray's grey-level `histogram` and `thumbnail`. This also proves that it opens."""
    return per_image(xrays, "Reading", "survey", lambda chunk: np.stack(read_each(chunk, look)))
