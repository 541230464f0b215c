"""A head and a linear model for each fold of the X-rays, trained on the other folds."""

import functools
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.special import log_softmax

from helpers.cache import PerImage, cached, fingerprint, per_image
from helpers.patches.encoding import Backbone, encoded, summaries
from helpers.patches.linear import fit_linear
from helpers.settings.stronger import Heads


@dataclass(frozen=True)
class Committee:
    backbone: Backbone
    heads: Heads
    weights: dict[str, np.ndarray] = field(repr=False)

    def __reduce__(self) -> tuple[Any, ...]:
        return Committee, (self.backbone, self.heads, self.weights)  # without the compiled heads

    @functools.cached_property
    def key(self) -> str:
        return fingerprint(self.backbone, sorted(self.weights.items()))

    @functools.cached_property
    def _heads(self) -> Callable[[np.ndarray], np.ndarray]:
        from helpers.networks.runtime import traced
        from helpers.stronger.patch_heads import load_heads

        side, classes = self.backbone.encoder.side, self.weights["linear.bias"].shape[1]
        return traced(load_heads(side, self.heads, classes, self.weights))

    def vote(self, records: np.ndarray) -> np.ndarray:
        """(n, members, classes, 2): the logits of each member's head and linear model."""
        linear = np.einsum("nf,mcf->nmc", records["pooled"], self.weights["linear.kernel"])
        return np.stack([self._heads(records["map"]), linear + self.weights["linear.bias"]], -1)


@cached
def _train(
    records: PerImage,
    pooled: np.ndarray,
    labels: np.ndarray,
    learns: np.ndarray,
    heads: Heads,
    seed: int,
) -> dict[str, np.ndarray]:
    from helpers.stronger.patch_heads import fit_heads

    kernels, biases = zip(*(fit_linear(pooled[at], labels[at]) for at in learns.T), strict=True)
    linear = {"linear.kernel": np.stack(kernels), "linear.bias": np.stack(biases)}
    return linear | fit_heads(lambda rows: records[rows]["map"], labels, learns, heads, seed)


def train_committee(
    xrays: pd.DataFrame, folds: np.ndarray, backbone: Backbone, heads: Heads, seed: int
) -> Committee:
    """Member m trains on every X-ray outside fold m."""
    labels, pooled = (
        xrays["label"].cat.codes.to_numpy(np.int32),
        summaries(xrays, backbone)["pooled"],
    )
    learns = folds[:, None] != np.arange(heads.members)
    weights = _train(encoded(xrays, backbone), pooled, labels, learns, heads, seed)
    return Committee(backbone, heads, weights)


@per_image("Committee")
def votes(xrays: pd.DataFrame, committee: Committee) -> np.ndarray:
    return committee.vote(encoded(xrays, committee.backbone)[:])


def fit_blend(held_out: np.ndarray, labels: np.ndarray) -> tuple[float, float]:
    """The weights of the heads' and the linear logits with the least log loss. As in Platt's
    method the targets fall short of certainty, so that a few right answers earn little of it.
    """
    count, classes, _ = held_out.shape
    targets = (np.eye(classes)[labels] * count + 1) / (count + classes)

    def loss(blend: np.ndarray) -> float:
        return -(targets * log_softmax(held_out @ blend, axis=1)).sum() / count

    of_heads, of_linear = minimize(loss, [0.5, 0.5], bounds=[(1e-3, 20)] * 2).x
    return float(of_heads), float(of_linear)
