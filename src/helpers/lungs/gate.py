"""Which images the lung model answers for: a whole chest from the front, the right way up."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from helpers.cache import cached
from helpers.patches.encoding import Backbone, summaries
from helpers.patches.linear import fit_linear
from helpers.patches.novelty import Typical, describe, measure, oddities

FALSE_ALARMS = 0.005  # the share of other hospitals' X-rays past the limit on distance
NOT_UPRIGHT = "not a whole, upright chest from the front: sideways, cut off, inverted or lateral"


class Gate(NamedTuple):
    typical: Typical
    kernel: np.ndarray  # with `bias`, the logit that an image is spoiled, from its pooled features
    bias: np.ndarray

    def refusals(self, summaries: np.ndarray) -> np.ndarray:
        """For each image, why it gets no answer, or ""."""
        odd = oddities(self.typical, summaries)
        spoiled = summaries["pooled"] @ self.kernel + self.bias > 0
        return np.where(spoiled & (odd == ""), NOT_UPRIGHT, odd)


@cached
def _fit(whole: np.ndarray, spoiled: np.ndarray, elsewhere: np.ndarray) -> Gate:
    typical = Typical(*(part.astype(np.float32) for part in describe(whole)))
    farthest = np.quantile(measure(typical, elsewhere)[0], 1 - FALSE_ALARMS, method="higher")
    limits = np.array([farthest, -1])  # no layout is refused: the regression tells inverted ones
    features = np.vstack([whole["pooled"], spoiled["pooled"]])
    kernel, bias = fit_linear(features, np.arange(len(features)) >= len(whole))
    return Gate(typical._replace(limits=limits), kernel[1], bias[1:])


def fit_gate(
    whole: pd.DataFrame, spoiled: pd.DataFrame, elsewhere: pd.DataFrame, backbone: Backbone
) -> Gate:
    """A logistic regression learns to tell the `whole` X-rays from the `spoiled`. Images of other
    things are far from the whole ones in DINOv2's features, and X-rays from `elsewhere` set how
    far is too far.
    """
    return _fit(*(summaries(rows, backbone) for rows in (whole, spoiled, elsewhere)))
