"""From a manifest to its matching pairs and its groups of copies."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from helpers.cache import PerImage, cached, per_image
from helpers.data.copies.alignment import THRESHOLD, similarity
from helpers.data.copies.candidates import NEIGHBOURS, KeypointIndex, Pair
from helpers.data.copies.keypoints import describe
from helpers.data.copies.threads import in_parallel, one_core_each
from helpers.images.pixels import read_each

Description = Callable[[int], np.ndarray]


@per_image("Finding keypoints")
def _descriptions(xrays: pd.DataFrame) -> list[np.ndarray]:
    return read_each(xrays, describe)


def _described(xrays: pd.DataFrame) -> PerImage:
    """In the order of the content IDs, so that the order of the files changes nothing."""
    with one_core_each():
        return _descriptions.on_disk(xrays.drop_duplicates("id").sort_values("id"))


def _compare(description: Description, pairs: set[Pair]) -> pd.DataFrame:
    """The pairs that match, as `first`, `second` and `similarity`."""
    ends = sorted(pairs)
    scores = in_parallel(lambda pair: similarity(*map(description, pair)), ends, "Comparing")
    table = pd.DataFrame(ends, columns=["first", "second"], dtype=int)
    table["similarity"] = np.array(scores, float)
    return table[table["similarity"] >= THRESHOLD]


def _components(count: int, first: Any, second: Any) -> np.ndarray:
    graph = coo_array((np.ones(len(first), bool), (first, second)), shape=(count, count))
    return connected_components(graph, directed=False)[1]


@cached
def _matches(described: PerImage) -> pd.DataFrame:
    """Search and compare, until no large group grows."""
    count = len(described)
    index = KeypointIndex(described.row, count)
    groups, sizes, asking = np.arange(count), np.ones(count, int), np.ones(count, bool)
    found, compared = [], set[Pair]()
    while True:
        pairs = index.candidates(asking, groups) - compared
        compared |= pairs
        found.append(_compare(described.row, pairs))
        links = pd.concat(found, ignore_index=True)
        groups = _components(count, links["first"], links["second"])
        before, sizes = sizes, np.bincount(groups)[groups]
        # Close copies use up each other's votes, so a large group votes again, for outsiders.
        asking = (sizes > before) & (sizes >= NEIGHBOURS)
        if not asking.any():
            ids = np.array(described.ids, object)
            return links.assign(first=ids[links["first"]], second=ids[links["second"]])


def matches(xrays: pd.DataFrame) -> pd.DataFrame:
    """The content IDs, `first` < `second`, of the images that matched, and their `similarity`.
    Not every pair in a large group is compared: only enough to link them all.
    """
    return _matches(_described(xrays))


def look_up(new: np.ndarray, xrays: pd.DataFrame) -> pd.DataFrame:
    """Match images that `describe` has seen with the X-rays, but not with each other. `first` is
    an X-ray's content ID, and `second` a position in `new`.
    """
    described = _described(xrays)
    known, positions = len(described), np.arange(len(described) + len(new))

    def description(position: int) -> np.ndarray:
        return described.row(position) if position < known else new[position - known]

    index = KeypointIndex(description, len(positions))
    links = _compare(description, index.candidates(positions >= known, positions.clip(max=known)))
    ids = np.array(described.ids, object)
    return links.assign(first=ids[links["first"]], second=links["second"] - known)


def connect(names: pd.Series, first: pd.Series, second: pd.Series) -> pd.Series:
    """For each name, the smallest name that a chain of (first, second) links leads to."""
    nodes = pd.Index(sorted({*names, *first, *second}))
    component = _components(len(nodes), nodes.get_indexer(first), nodes.get_indexer(second))
    return names.map(nodes.to_series().groupby(component).transform("first"))


def copy_groups(xrays: pd.DataFrame) -> pd.Series:
    """One name for all the copies of an X-ray: the smallest of their content IDs."""
    links = matches(xrays)
    return connect(xrays["id"], links["first"], links["second"])
