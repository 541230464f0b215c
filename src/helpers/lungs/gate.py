"""Which images the lung model answers for: a whole chest from the front, the right way up."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from helpers.cache import cached
from helpers.patches.encoding import Backbone, summaries
from helpers.patches.linear import fit_linear
from helpers.patches.novelty import Typical, describe, measure, oddities

TOO_FAR, TOO_SPOILED = 0.005, 0.015  # the shares of other hospitals' X-rays past the two limits
NOT_UPRIGHT = "not a whole, upright chest from the front: sideways, cut off, inverted or lateral"


class Gate(NamedTuple):
    typical: Typical
    kernel: np.ndarray  # with `bias`, a score of the pooled features that is positive if spoiled
    bias: np.ndarray

    def refusals(self, summaries: np.ndarray) -> np.ndarray:
        """For each image, why it gets no answer, or ""."""
        odd = oddities(self.typical, summaries)
        spoiled = summaries["pooled"] @ self.kernel + self.bias > 0
        return np.where(spoiled & (odd == ""), NOT_UPRIGHT, odd)


@cached
def _fit(whole: np.ndarray, spoiled: np.ndarray, elsewhere: np.ndarray) -> Gate:
    typical = Typical(*(part.astype(np.float32) for part in describe(whole)))
    farthest = np.quantile(measure(typical, elsewhere)[0], 1 - TOO_FAR, method="higher")
    limits = np.array([farthest, -1])  # no layout is refused: the regression tells inverted ones
    features = np.vstack([whole["pooled"], spoiled["pooled"]])
    (_, kernel), _ = fit_linear(features, np.arange(len(features)) >= len(whole))
    highest = np.quantile(elsewhere["pooled"] @ kernel, [1 - TOO_SPOILED], method="higher")
    return Gate(typical._replace(limits=limits), kernel, -highest)


def fit_gate(
    whole: pd.DataFrame, spoiled: pd.DataFrame, elsewhere: pd.DataFrame, backbone: Backbone
) -> Gate:
    """A logistic regression learns to tell the `whole` X-rays from the `spoiled`. Images of other
    things are far from the whole ones in DINOv2's features, and X-rays from `elsewhere` set both
    limits.
    """
    return _fit(*(summaries(rows, backbone) for rows in (whole, spoiled, elsewhere)))
