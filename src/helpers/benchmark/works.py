"""The pieces of work. Each prepares one side, ours or the plain way, and returns what to time."""

import importlib
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from PIL import Image

from helpers.benchmark import plain
from helpers.fast import occlusion as saliency
from helpers.fast.glcm import glcm_features
from helpers.fast.mrmr import select_mrmr
from helpers.images.pixels import load_pixels, read_each, resize
from helpers.networks.weights import find_network
from helpers.notebook.run import Run
from helpers.scores.metrics import accuracy
from helpers.settings import Settings
from helpers.settings.catalogue import Architecture
from helpers.settings.ensemble import Schedule

FULL_SIZE = 3000  # pixels a side


class Given(NamedTuple):
    profile: Path  # whose first data set is a folder of these X-rays alone
    settings: Settings
    xrays: pd.DataFrame
    scratch: Path

    def load(self, number: str, name: str) -> Any:
        """What a notebook's own cells make."""
        return Run(number, str(self.profile)).load(number, name)

    def pixels(self, count: int, size: int) -> np.ndarray:
        return load_pixels(self.xrays.sample(count, replace=True, random_state=0), size)


Timed = Callable[[], Any]


def _largest_gap(ours: Any, theirs: Any) -> float:
    return float(np.abs(np.subtract(ours, theirs, dtype=float)).max())


class Work(NamedTuple):
    prepare: Callable[[Given, bool], Timed]  # told whether to prepare our side
    tolerance: float
    difference: Callable[[Any, Any], float] = _largest_gap
    repeats: int = 7


def features(given: Given, ours: bool, name: Architecture, count: int) -> Timed:
    network, size = find_network(name, given.settings.weights), given.settings.ensemble.size
    from helpers.fast.frozen import extractor

    run = extractor(network, size, False) if ours else plain.extractor(network, size)
    run((pixels := given.pixels(count, size))[:32])  # both sides trace before the clock starts
    return partial(run, pixels)


def glcm(given: Given, ours: bool) -> Timed:
    run = glcm_features if ours else plain.glcm
    run((pixels := given.pixels(64, 256))[:1])
    return partial(run, pixels)


def _made_up(rows: int, columns: int) -> plain.Examples:
    """Features like a hidden layer's: correlated, half of them zero, and telling of the class."""
    random = np.random.default_rng(0)
    labels, causes = random.integers(3, size=rows), random.normal(size=(rows, 40))
    causes[np.arange(rows), labels] += 3
    mixed = causes @ random.normal(size=(40, columns)) / 7 + random.normal(size=(rows, columns)) / 2
    return np.maximum(mixed, 0).astype(np.float32), labels.astype(np.int32)


def mrmr(given: Given, ours: bool) -> Timed:
    x, y = _made_up(12_000, 1024)
    return partial(select_mrmr if ours else plain.mrmr, pd.DataFrame(x), y, 160)


def head(given: Given, ours: bool) -> Timed:
    """Ten epochs at the size of the cpu profile's training split. Gives validation accuracy."""
    x, y = _made_up(4432, 2048)
    schedule, splits = Schedule(epochs=10), np.where(np.arange(4432) < 3549, "train", "validation")
    if ours:
        xrays = pd.DataFrame({"label": pd.Categorical(y), "split": splits})
        train = partial(given.load("02", "train_head"), pd.DataFrame(x), xrays, schedule, 0)
    else:
        rows, held = ((x[splits == name], y[splits == name]) for name in ("train", "validation"))
        train = partial(plain.fit_dense, rows, held, given.settings.ensemble.head, schedule)
        importlib.import_module("helpers.networks.runtime")  # before the clock starts, as ours is
    return lambda: np.mean(train().history.history["val_accuracy"])


def occlusion(given: Given, ours: bool) -> Timed:
    """One map by the multi-level paper's featured network, with a random last layer."""
    method = given.settings.multilevel
    model, how = given.load("08", "build_network")(method.featured_recipe, 3), method.heatmaps
    kernel = model.layers[-1].kernel
    kernel.assign(np.random.default_rng(0).normal(0, 0.02, kernel.shape))
    logits = (
        saliency.for_occlusion(model, how.patch, how.stride) if ours else plain.predictor(model)
    )
    image = given.pixels(1, method.featured_recipe.size)[0]
    (run := partial(saliency.occlusion, logits, image, how.patch, how.stride))()
    return run


def reading(given: Given, ours: bool, suffix: str) -> Timed:
    """The X-rays enlarged to a detector's size, with its grain, and read back at 224 pixels."""
    paths = [str(given.scratch / f"{number}.{suffix}") for number in range(24)]
    grain = np.random.default_rng(0).normal(0, 2, (FULL_SIZE, FULL_SIZE))
    for path, image in zip(paths, given.pixels(len(paths), 256), strict=True):
        if not Path(path).exists():
            large = (resize(image, FULL_SIZE) + grain).clip(0, 255).astype(np.uint8)
            Image.fromarray(large).save(path, quality=92, compress_level=3)
    if ours:
        return partial(read_each, pd.DataFrame({"path": paths}), partial(resize, size=224))
    return partial(plain.read, paths, 224)


def _our_table5(given: Given) -> tuple[np.ndarray, float]:
    scores = accuracy(given.load("04", "classifiers"), ["classifier", "features"])
    return scores.loc[scores["scoring"] == "paper's way", "ours"].to_numpy(), 0


def table5(given: Given, ours: bool) -> Timed:
    if ours:
        return partial(_our_table5, given)
    return partial(plain.table5, given.xrays, given.settings)


COUNTS: dict[Architecture, int] = {"resnet50": 64, "vgg16": 32, "mobilenetv2": 128}  # of images
WORKS = {
    **{name: Work(partial(features, name=name, count=n), 1e-4) for name, n in COUNTS.items()},
    "glcm": Work(glcm, 1e-9),
    "mrmr": Work(mrmr, 0, lambda a, b: float(a != b), repeats=1),
    "head": Work(head, 0.01, repeats=1),
    "occlusion": Work(occlusion, 1e-4),
    **{f"read-{suffix}": Work(partial(reading, suffix=suffix), 0) for suffix in ("png", "jpg")},
    # The two sides shuffle differently, so their 32 accuracies differ by a few test images.
    "ensemble": Work(table5, 0.05, lambda a, b: np.abs(a[0] - b[0]).mean(), repeats=1),
}
