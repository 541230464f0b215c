"""The stronger model: a frozen DINOv2, a calibrated committee on it, and a novelty check."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import softmax

from helpers.cache import fingerprint
from helpers.data.splits import assign_folds
from helpers.networks.weights import find_network
from helpers.patches.encoding import Backbone, encode, summaries
from helpers.patches.novelty import Typical, fit_typical, oddities
from helpers.scores.predictions import prediction_rows
from helpers.settings import Settings
from helpers.stronger.committee import Committee, fit_blend, train_committee, votes


@dataclass(frozen=True)
class Model:
    classes: list[str]
    committee: Committee
    blend: tuple[float, float]  # the weights of the heads and of the linear models
    typical: Typical
    trained_on: str = ""  # unknown for the first models that were released
    title = "stronger model"
    measures = ()  # what `answer` gives besides probabilities

    @property
    def backbone(self) -> Backbone:
        return self.committee.backbone

    @property
    def size(self) -> int:
        return self.backbone.encoder.size

    @property
    def key(self) -> str:
        return fingerprint(self.classes, self.committee.key, self.blend, self.typical)

    def logits(self, pixels: np.ndarray) -> np.ndarray:
        return self.committee.vote(encode(pixels, self.backbone)).mean(axis=1) @ self.blend

    def probabilities(self, votes: np.ndarray) -> np.ndarray:
        return softmax(votes.mean(axis=1) @ self.blend, axis=1)

    def answer(self, pixels: np.ndarray) -> pd.DataFrame:
        """For each square image: a `p_` column per class, and any `refusal`."""
        records = encode(pixels, self.backbone)
        chances = self.probabilities(self.committee.vote(records))
        answers = pd.DataFrame(chances, columns=[f"p_{name}" for name in self.classes])
        return answers.assign(refusal=oddities(self.typical, records))


def find_backbone(settings: Settings) -> Backbone:
    network = find_network("dinov2", settings.weights)
    return Backbone(network=network, encoder=settings.stronger.encoder)


def _source(rows: pd.DataFrame, settings: Settings) -> str:
    """A user's data sets go unnamed, since their titles are the names of folders and sites."""
    if rows["folder"].map(settings.is_own).any():
        return f"{len(rows):,} of its user's own X-rays"
    return f"{len(rows):,} X-rays of {' and '.join(rows['dataset'].unique())}"


def fit(xrays: pd.DataFrame, settings: Settings) -> Model:
    """Train and calibrate on every row outside the test split."""
    rows, heads = xrays[xrays["split"] != "test"], settings.stronger.heads
    backbone, labels = find_backbone(settings), rows["label"].cat.codes.to_numpy()
    folds = assign_folds(rows, heads.members, settings.seed)
    typical = fit_typical(summaries(rows, backbone), folds)
    committee = train_committee(rows, folds, backbone, heads, settings.seed)
    held_out = votes(rows, committee)[np.arange(len(rows)), folds]
    classes = list(rows["label"].cat.categories)
    return Model(classes, committee, fit_blend(held_out, labels), typical, _source(rows, settings))


def evaluate(
    model: Model, xrays: pd.DataFrame, trained: pd.DataFrame | None = None, **keys: object
) -> pd.DataFrame:
    """Predictions for all test rows. `flagged` marks those that `predict` would give no label."""
    tested = xrays[xrays["split"] == "test"]
    flagged = oddities(model.typical, summaries(tested, model.backbone)) != ""
    probabilities = pd.DataFrame(model.probabilities(votes(tested, model.committee)), tested.index)
    rows = prediction_rows(xrays, probabilities, trained, model=model.title, **keys)
    return rows.assign(flagged=flagged)
