"""What single parts of the stronger model achieve, and what it costs."""

import time

import pandas as pd
from scipy.special import softmax

from helpers.cache import cached
from helpers.images.pixels import load_pixels
from helpers.scores.predictions import prediction_rows
from helpers.stronger.committee import votes
from helpers.stronger.model import Model


def single_heads(model: Model, xrays: pd.DataFrame) -> pd.DataFrame:
    """Every head's own predictions, so that a score of these rows is that of an average head."""
    tested = xrays[xrays["split"] == "test"]
    each = softmax(votes(tested, model.committee)[..., 0], axis=2).swapaxes(0, 1)
    return pd.concat(prediction_rows(xrays, pd.DataFrame(head, tested.index)) for head in each)


@cached
def cost(model: Model, xrays: pd.DataFrame) -> pd.DataFrame:
    """Time from file to probabilities, measured when the model is first asked."""
    model.logits(load_pixels(xrays[:2], model.size))  # the first call compiles
    start = time.perf_counter()
    count = len(model.logits(load_pixels(xrays[:64], model.size)))
    values = {
        "milliseconds an image": 1000 * (time.perf_counter() - start) / count,
        "trained weights": sum(weights.size for weights in model.committee.weights.values()),
    }
    return pd.DataFrame(values.items(), columns=["metric", "ours"])
