"""Fine-tune a network on the base set, continue from that checkpoint, and predict."""

import functools
import gc
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from pydantic import BaseModel
from scipy.special import softmax

from helpers.cache import fingerprint
from helpers.cache.keyed import per_image, remember
from helpers.errors import InputError
from helpers.images.pixels import load_pixels
from helpers.networks.weights import Network, find_network
from helpers.progress import progress
from helpers.settings import Settings
from helpers.settings.multilevel import Continuation, Recipe

if TYPE_CHECKING:
    from helpers.networks.tuning import Tunable

VERSION = 1


class Learner(BaseModel, frozen=True):
    network: Network
    recipe: Recipe
    classes: int
    seed: int


def make_learner(recipe: Recipe, settings: Settings) -> Learner:
    blank = Network(architecture=recipe.architecture, weights_id=None, path=None)
    network = find_network(recipe.architecture, settings.weights) if recipe.pretrained else blank
    return Learner(
        network=network, recipe=recipe, classes=len(settings.classes), seed=settings.seed
    )


@dataclass(frozen=True)
class Checkpoint:
    """A trained state. Only its key is worked out up front: the training runs, or its weights
    are read from the cache, when a result that is not cached needs them.
    """

    learner: Learner
    key: str
    train: Callable[[], list[np.ndarray]]

    def load(self) -> "Tunable":
        """The learner's one Keras model, holding this checkpoint's weights until the next load."""
        return _load(self)

    @property
    def title(self) -> str:
        return self.learner.network.title

    @property
    def size(self) -> int:
        return self.learner.recipe.size

    def occlusion(self, image: np.ndarray, patch: float, stride: float) -> np.ndarray:
        return self.load().occlusion(image, patch, stride)

    def __hash__(self) -> int:
        return hash(self.key)


@functools.lru_cache(maxsize=1)
def _build(learner: Learner) -> "Tunable":
    from helpers.networks.tuning import Tunable

    _load.cache_clear()
    _build.cache_clear()
    gc.collect()  # the last network's layers refer to each other, and would outlive it
    return Tunable(learner.network, learner.recipe, learner.classes, learner.seed)


@functools.lru_cache(maxsize=1)
def _load(checkpoint: Checkpoint) -> "Tunable":
    weights = remember(f"checkpoint/{checkpoint.key}", checkpoint.train)
    model = _build(checkpoint.learner)
    _load.cache_clear()  # or an interrupt would leave the last checkpoint with mixed weights
    model.set_weights(weights)
    return model


def tail_inputs(xrays: pd.DataFrame, learner: Learner) -> np.ndarray:
    """What enters the trained layers: the frozen part's activations, or else the pixels."""
    network, recipe = learner.network, learner.recipe
    if recipe.trained_blocks == "all":
        return per_image(
            xrays, "Resizing", ("pixels", recipe.size), lambda rows: load_pixels(rows, recipe.size)
        )

    def compute(rows: pd.DataFrame) -> np.ndarray:
        return _build(learner).frozen_part(load_pixels(rows, recipe.size)).astype(np.float16)

    key = ("activations", VERSION, network, recipe.size, recipe.trained_blocks)
    return per_image(xrays, f"{network.title}, frozen part", key, compute)


def _checkpoint(
    learner: Learner, start: Checkpoint | None, shown: pd.DataFrame, rate: float, seed: int
) -> Checkpoint:
    """Train on the rows of `shown` in their order, a batch at a time."""

    def train() -> list[np.ndarray]:
        distinct = shown[~shown.index.duplicated()]
        x, y = tail_inputs(distinct, learner), distinct["label"].cat.codes.to_numpy(np.int32)
        steps = -(-len(shown) // learner.recipe.batch)
        batches = np.resize(distinct.index.get_indexer(shown.index), (steps, learner.recipe.batch))
        model = start.load() if start else _build(learner)
        _load.cache_clear()  # the weights are about to change
        if not start:
            model.set_weights(model.initial)
        title = f"{learner.network.title}, {'a round' if start else 'base'}"
        for loss in progress(model.train(x, y, batches, rate, seed), total=steps, desc=title):
            if not np.isfinite(loss):
                raise InputError(f"Training diverged ({title}): lower its learning_rate")
        return model.tail.get_weights()

    lesson = shown["id"], shown["label"].cat.codes
    key = fingerprint(VERSION, learner, start and start.key, lesson, rate, seed)
    return Checkpoint(learner, key, train)


def fine_tune(learner: Learner, base: pd.DataFrame) -> Checkpoint:
    """The base checkpoint: the recipe's epochs over the base set."""
    random = np.random.default_rng(learner.seed)
    epochs = [base.sample(frac=1, random_state=random) for _ in range(learner.recipe.epochs)]
    return _checkpoint(learner, None, pd.concat(epochs), learner.recipe.learning_rate, learner.seed)


def round_images(
    base: pd.DataFrame, added: pd.DataFrame, plan: Continuation, seed: int
) -> pd.DataFrame:
    """What a round is shown: each added image `repeats` times, and base images to a fixed total."""
    if (room := plan.images - plan.repeats * len(added)) <= 0:
        raise InputError(
            f"A round adds {len(added):,} images {plan.repeats} times each, which leaves no room "
            f"for base images: raise multilevel.continuation.images above {plan.images - room:,}"
        )
    random = np.random.default_rng([seed, 1])
    filler = base.iloc[np.resize(random.permutation(len(base)), room)]
    return pd.concat([filler, *[added] * plan.repeats]).sample(frac=1, random_state=random)


def continue_training(
    start: Checkpoint, base: pd.DataFrame, added: pd.DataFrame, plan: Continuation, seed: int
) -> Checkpoint:
    """One round. Every round takes the same number of steps, whatever it adds."""
    rate = start.learner.recipe.learning_rate * plan.learning_rate_factor
    return _checkpoint(start.learner, start, round_images(base, added, plan, seed), rate, seed)


def predict(checkpoint: Checkpoint, xrays: pd.DataFrame) -> pd.DataFrame:
    """Class probabilities for each X-ray."""
    learner = checkpoint.learner

    def compute(rows: pd.DataFrame) -> Any:
        return softmax(checkpoint.load().tail_logits(tail_inputs(rows, learner)), axis=1)

    task = f"{learner.network.title}, predicting"
    return pd.DataFrame(per_image(xrays, task, ("predict", checkpoint.key), compute), xrays.index)
