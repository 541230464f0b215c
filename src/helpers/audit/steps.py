"""The steps from the paper's features to the stronger model, and what each one adds."""

import time

import pandas as pd
from scipy.special import softmax

from helpers.cache.keyed import remember
from helpers.fast.embedding import embed
from helpers.images.pixels import load_pixels
from helpers.models import ensemble
from helpers.models.classifiers import classify
from helpers.models.stronger import Model
from helpers.scores.paired import gain
from helpers.scores.predictions import is_correct, prediction_rows
from helpers.settings import Settings
from helpers.settings.ensemble import Pooling
from helpers.stronger.committee import votes


def rehearsal(xrays: pd.DataFrame) -> pd.DataFrame:
    """The X-rays without their test split, and with the validation split in its place."""
    rows = xrays[xrays["split"] != "test"]
    return rows.assign(split=rows["split"].replace("validation", "test"))


def linear(features: pd.DataFrame, xrays: pd.DataFrame, settings: Settings) -> pd.DataFrame:
    """Predictions of the ensemble's logistic regression on any features."""
    result = classify(settings.ensemble.classifiers.LR, features, xrays, settings.seed)
    return prediction_rows(xrays, result.probabilities)


def linear_on_cnn(xrays: pd.DataFrame, settings: Settings, pooling: Pooling) -> pd.DataFrame:
    """The same on the frozen features of the ensemble's first network."""
    network = ensemble.find_networks(settings)[0]
    features = embed(xrays, network, settings.ensemble.size, pooling)
    layers = "all stages" if pooling == "stages" else "last stage"
    return linear(features, xrays, settings).assign(model=f"{network.title} ({layers})")


def single_heads(model: Model, xrays: pd.DataFrame) -> pd.DataFrame:
    """Every head's own predictions, so that a score of these rows is that of an average head."""
    tested = xrays[xrays["split"] == "test"]
    each = softmax(votes(tested, model.committee)[..., 0], axis=2).swapaxes(0, 1)
    return pd.concat(prediction_rows(xrays, pd.DataFrame(head, tested.index)) for head in each)


def count_errors(predictions: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    rows = predictions[~predictions["leaked"]]
    wrong = rows.assign(wrong=~is_correct(rows)).groupby(by, sort=False)["wrong"]
    return wrong.agg(ours="sum", n="size").reset_index().assign(metric="errors")


def gains(better: pd.DataFrame, worse: pd.DataFrame, by: str) -> pd.DataFrame:
    """The paired difference in accuracy without leakage, for each value of a key."""
    rows = [
        {by: name, "metric": "gain"}
        | gain(group[~group["leaked"]], worse[worse[by] == name])._asdict()
        for name, group in better.groupby(by, sort=False)
    ]
    return pd.DataFrame(rows)


def cost(model: Model, xrays: pd.DataFrame) -> pd.DataFrame:
    """Time from file to probabilities, measured when the model is first asked."""

    def measure() -> float:
        size = model.size
        model.logits(load_pixels(xrays[:2], size))  # the first call compiles
        start = time.perf_counter()
        count = len(model.logits(load_pixels(xrays[:64], size)))
        return (time.perf_counter() - start) / count

    values = {
        "milliseconds an image": 1000 * remember(f"cost/{model.key}", measure),
        "trained weights": sum(weights.size for weights in model.committee.weights.values()),
    }
    return pd.DataFrame(values.items(), columns=["metric", "ours"])
