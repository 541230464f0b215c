"""Arithmetic on stacks of small images."""

import numpy as np


def unit_rows(images: np.ndarray) -> np.ndarray:
    """Images as rows whose dot products are their correlations. A flat image matches nothing."""
    rows = images.reshape(len(images), -1).astype(np.float32)
    rows -= rows.mean(axis=1, keepdims=True)
    length = np.linalg.norm(rows, axis=1, keepdims=True)
    return rows / np.where(length > 1e-3, length, np.inf)
