"""Which images are worth comparing: those whose keypoints are often each other's nearest."""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy.sparse import coo_array

from helpers.data.copies.keypoints import KEYPOINTS, unit_vectors
from helpers.data.copies.threads import in_parallel
from helpers.progress import progress

NEIGHBOURS = 4  # keypoints that each keypoint votes for
CANDIDATES = 4  # images that each image is compared with
TILE = 512  # keypoints searched for at once, which bounds the memory

Pair = tuple[int, int]


def _tiles(rows: np.ndarray) -> list[np.ndarray]:
    return [rows[start : start + TILE] for start in range(0, len(rows), TILE)]


def _nearest_centre(descriptors: np.ndarray, centres: np.ndarray) -> np.ndarray:
    def nearest(tile: np.ndarray) -> np.ndarray:
        return (unit_vectors(tile) @ centres.T).argmax(axis=1)

    return np.concatenate(in_parallel(nearest, _tiles(descriptors), "Indexing keypoints"))


def _cells(descriptors: np.ndarray) -> list[np.ndarray]:
    """The row numbers, sorted by k-means into cells of similar descriptors."""
    if len(descriptors) <= 4 * TILE:
        return [np.arange(len(descriptors))]
    count = int(np.sqrt(len(descriptors)))
    sample = descriptors[np.random.default_rng(0).choice(len(descriptors), 30 * count, False)]
    vectors = unit_vectors(sample)
    centres = vectors[:count]
    for _ in range(5):
        members = (_nearest_centre(sample, centres), np.arange(len(sample)))
        sums = coo_array((np.ones(len(sample), np.float32), members)) @ vectors
        centres = sums / np.linalg.norm(sums, axis=1, keepdims=True).clip(1e-6)
    cell = _nearest_centre(descriptors, centres)
    return np.split(np.argsort(cell, kind="stable"), np.bincount(cell).cumsum()[:-1])


class KeypointIndex:
    """An inverted file: a keypoint is compared only with those in its own cell."""

    def __init__(self, description: Callable[[int], np.ndarray], count: int) -> None:
        descriptors, used = np.empty((count * KEYPOINTS, 128), np.uint8), 0
        counts = np.zeros(count, int)
        for image in progress(range(count), desc="Loading keypoints"):
            record = description(image)
            counts[image] = found = int(record["count"])
            descriptors[used : used + found] = record["descriptors"][:found]
            used += found
        self.descriptors = descriptors[:used]
        self.images = np.arange(count, dtype=np.int32).repeat(counts)
        self.cells = _cells(self.descriptors)

    def _votes(self, cell: np.ndarray, asking: np.ndarray, groups: np.ndarray) -> np.ndarray:
        """A column for each vote: the image that casts it, and the image that gets it."""
        images, vectors = self.images[cell], unit_vectors(self.descriptors[cell])
        group, votes = groups[images].astype(np.int32), [np.empty((2, 0), np.int32)]
        for voters in _tiles(np.flatnonzero(asking[images])):
            likeness, rows = vectors[voters] @ vectors.T, np.arange(len(voters))
            likeness[group[voters, None] == group] = 0
            for _ in range(NEIGHBOURS):
                nearest = likeness.argmax(axis=1)
                alike = likeness[rows, nearest] > 0
                votes.append(images[np.stack([voters[alike], nearest[alike]])])
                likeness[rows, nearest] = 0
        return np.concatenate(votes, axis=1)

    def candidates(self, asking: np.ndarray, groups: np.ndarray) -> set[Pair]:
        """Each `asking` image, paired with those outside its group that it gave the most votes."""
        vote = partial(self._votes, asking=asking, groups=groups)
        voter, chosen = np.concatenate(in_parallel(vote, self.cells, "Searching for copies"), 1)
        ones, shape = np.ones(len(voter), np.int16), (len(groups), len(groups))
        tally, pairs = coo_array((ones, (voter, chosen)), shape).tocsr(), set()
        for image in np.flatnonzero(asking).tolist():
            row = slice(tally.indptr[image], tally.indptr[image + 1])
            best = tally.indices[row][np.argsort(-tally.data[row], kind="stable")[:CANDIDATES]]
            pairs |= {(min(image, other), max(image, other)) for other in best.tolist()}
        return pairs
