"""Find copies of one X-ray that were resized, re-encoded or brightened."""

import numpy as np
import pandas as pd
from scipy import ndimage
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from helpers.cache import cached
from helpers.errors import InputError
from helpers.images.pixels import survey

THRESHOLD = 0.8
MAX_PAIRS = 2_000_000  # as many as 2,000 copies of one X-ray make
TILE = 2048  # signatures compared at once, which bounds the memory


def unit_rows(images: np.ndarray) -> np.ndarray:
    """Images as rows whose dot products are their correlations. A flat image matches nothing."""
    rows = images.reshape(len(images), -1).astype(np.float32)
    rows -= rows.mean(axis=1, keepdims=True)
    length = np.linalg.norm(rows, axis=1, keepdims=True)
    return rows / np.where(length > 1e-3, length, np.inf)


def halve(thumbnails: np.ndarray) -> np.ndarray:
    count, side, _ = thumbnails.shape
    return thumbnails.reshape(count, side // 2, 2, side // 2, 2).mean(axis=(2, 4), dtype=np.float32)


def signatures(thumbnails: np.ndarray) -> np.ndarray:
    """The fine structure of a 32 x 32 thumbnail, with its local contrast evened out.

    All chests share their coarse shape, so it is removed. What is left, the ribs and edges,
    differs between films and survives any change of brightness.
    """
    small = halve(thumbnails)
    detail = small - ndimage.gaussian_filter(small, (0, 1, 1))
    contrast = np.sqrt(ndimage.gaussian_filter(detail**2, (0, 2, 2)))
    return unit_rows((detail / (contrast + 1))[:, 1:-1, 1:-1])


@cached
def matches(thumbnails: np.ndarray, threshold: float = THRESHOLD) -> pd.DataFrame:
    """Every pair of positions, `first` < `second`, whose `similarity` reaches the threshold."""
    starts = range(0, len(thumbnails), TILE)
    tiles = [signatures(thumbnails[start : start + TILE]) for start in starts]
    found, count = [], 0
    for a, top in enumerate(starts):
        for b, left in list(enumerate(starts))[a:]:
            similarity = tiles[a] @ tiles[b].T
            close = similarity >= threshold
            rows, columns = np.nonzero(np.triu(close, 1) if a == b else close)
            if (count := count + len(rows)) > MAX_PAIRS:
                raise InputError(f"Over {MAX_PAIRS:,} pairs of the images are copies: remove some")
            pairs = {"first": rows + top, "second": columns + left}
            found.append(pd.DataFrame(pairs | {"similarity": similarity[rows, columns]}))
    return pd.concat(found, ignore_index=True)


def connect(names: pd.Series, first: pd.Series, second: pd.Series) -> pd.Series:
    """For each name, the smallest name that a chain of (first, second) links leads to."""
    nodes = pd.Index(sorted({*names, *first, *second}))
    ends = (nodes.get_indexer(first), nodes.get_indexer(second))
    graph = coo_array((np.ones(len(first), bool), ends), shape=(len(nodes), len(nodes)))
    _, component = connected_components(graph, directed=False)
    return names.map(nodes.to_series().groupby(component).transform("first"))


def copy_groups(xrays: pd.DataFrame) -> pd.Series:
    """One name for all the copies of an X-ray: the smallest of their content IDs."""
    distinct = xrays.drop_duplicates("id").sort_values("id")
    pairs = matches(survey(distinct)["thumbnail"])
    ids = distinct["id"]
    return connect(xrays["id"], ids.iloc[pairs["first"]], ids.iloc[pairs["second"]])
