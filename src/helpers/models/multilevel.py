"""The multi-level paper's steps, for the notebooks that build on earlier ones."""

import pandas as pd

from helpers.data.levels import BASE, additions, assign_levels
from helpers.data.manifest import load_manifest
from helpers.data.outliers import find_outliers
from helpers.errors import InputError
from helpers.models.finetuning import (
    Checkpoint,
    Learner,
    continue_training,
    fine_tune,
    make_learner,
    predict,
    round_images,
)
from helpers.networks.weights import Network
from helpers.scores.predictions import prediction_rows
from helpers.settings import Settings

Rounds = dict[str, dict[str, Checkpoint]]  # by network, then by round


def base_images(xrays: pd.DataFrame) -> pd.DataFrame:
    return xrays[xrays["split"] == "train"]


def load_xrays(settings: Settings) -> pd.DataFrame:
    """The base set and the test levels (notebook 07)."""
    method = settings.multilevel
    found = load_manifest(settings, method.datasets)
    xrays = assign_levels(found, find_outliers(found, method.outliers), method)
    for added in additions(xrays, method.rounds, settings.seed).values():
        round_images(base_images(xrays), added, method.continuation, 0)  # fails now, if it will
    return xrays


def find_networks(settings: Settings) -> list[Network]:
    return [learner.network for learner in learners(settings).values()]


def learners(settings: Settings) -> dict[str, Learner]:
    made = [make_learner(recipe, settings) for recipe in settings.multilevel.networks]
    return {learner.network.title: learner for learner in made}


def featured(settings: Settings) -> str:
    """The title of the network that figures about a single network show."""
    chosen = settings.multilevel.featured
    return next(net.title for net in find_networks(settings) if net.architecture == chosen)


def resnet50(settings: Settings) -> Learner:
    for learner in learners(settings).values():
        if learner.network.architecture == "resnet50":
            return learner
    raise InputError("This notebook looks inside ResNet50, which multilevel.networks leaves out")


def train_rounds(
    xrays: pd.DataFrame, added: dict[str, pd.DataFrame], settings: Settings, seed: int
) -> Rounds:
    """Every network's checkpoint after every round (notebook 08)."""
    base, plan = base_images(xrays), settings.multilevel.continuation
    starts = {title: fine_tune(learner, base) for title, learner in learners(settings).items()}
    return {
        title: {
            name: continue_training(start, base, rows, plan, seed) for name, rows in added.items()
        }
        for title, start in starts.items()
    }


def score_rounds(
    rounds: Rounds,
    xrays: pd.DataFrame,
    added: dict[str, pd.DataFrame],
    levels: list[str] | None = None,
) -> pd.DataFrame:
    """Predictions at every level. `seen` and `leaked` refer to the training of any round, so each
    way of scoring uses the same images in all rounds.
    """
    trained = pd.concat([xrays[xrays["level"] == BASE], *added.values()])
    tested = xrays[xrays["level"].isin(levels) if levels else xrays["level"] != BASE]
    return pd.concat(
        prediction_rows(
            tested,
            predict(model, tested),
            trained,
            round=name,
            network=title,
            level=tested["level"],
        )
        for title, models in rounds.items()
        for name, model in models.items()
    )


def run_protocol(settings: Settings) -> tuple[pd.DataFrame, Rounds, pd.DataFrame]:
    """The manifest, checkpoints and predictions of notebooks 07 and 08."""
    xrays = load_xrays(settings)
    added = additions(xrays, settings.multilevel.rounds, settings.seed)
    rounds = train_rounds(xrays, added, settings, settings.seed)
    return xrays, rounds, score_rounds(rounds, xrays, added)


def first_additions(settings: Settings) -> dict[str, str]:
    """For each level that some round trains on, the first such round."""
    first: dict[str, str] = {}
    for number, shares in enumerate(settings.multilevel.rounds, 1):
        for level in (name for name, share in shares.items() if share):
            first.setdefault(level, f"Round {number}")
    return first or {settings.multilevel.levels[-1].name: "Round 1"}
