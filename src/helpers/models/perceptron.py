"""A trained stack of dense layers. Keras trains it; using it takes NumPy alone."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import softmax

from helpers.cache import cached
from helpers.settings.ensemble import Dense, Schedule


@dataclass(frozen=True)
class Perceptron:
    weights: list[np.ndarray]  # kernel, bias, kernel, bias, ...
    activation: str
    history: pd.DataFrame

    def hidden(self, features: pd.DataFrame) -> pd.DataFrame:
        """The output of the last hidden layer, with dropout off."""
        x = features.to_numpy(np.float32)
        for kernel, bias in zip(self.weights[:-2:2], self.weights[1:-2:2], strict=True):
            x = x @ kernel + bias
            x = np.maximum(x, 0) if self.activation == "relu" else np.tanh(x)
        return pd.DataFrame(x, features.index, copy=False)

    def probabilities(self, features: pd.DataFrame) -> pd.DataFrame:
        kernel, bias = self.weights[-2:]
        logits = self.hidden(features).to_numpy() @ kernel + bias
        return pd.DataFrame(softmax(logits, axis=1), features.index)


def examples(
    features: pd.DataFrame, xrays: pd.DataFrame, split: str
) -> tuple[np.ndarray, np.ndarray]:
    """The features and class numbers of one split."""
    rows = xrays[xrays["split"] == split]
    return features.loc[rows.index].to_numpy(np.float32), rows["label"].cat.codes.to_numpy(np.int32)


@cached
def _train_dense(
    train: tuple[np.ndarray, np.ndarray],
    validation: tuple[np.ndarray, np.ndarray],
    layers: Dense,
    schedule: Schedule,
    seed: int,
) -> tuple[list[np.ndarray], pd.DataFrame]:
    from helpers.networks.dense import fit_dense

    return fit_dense(train, validation, layers, schedule, seed)


def train_head(
    features: pd.DataFrame, xrays: pd.DataFrame, layers: Dense, schedule: Schedule, seed: int
) -> Perceptron:
    """Fit on the training rows, with the validation rows steering the schedule."""
    train, validation = (examples(features, xrays, split) for split in ("train", "validation"))
    weights, history = _train_dense(train, validation, layers, schedule, seed)
    return Perceptron(weights, layers.activation, history)
