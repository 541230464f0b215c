"""Each cached step's result on a fixed input, filed under the cache's version.

A failure means that users' caches hold results that the code no longer gives. Raise
helpers.cache.entries.VERSION, and file the new numbers under it in golden.json.
"""

import json
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from makers import CLASSES, on_disk, texture

from helpers.audit.views import perturbed
from helpers.cache import entries
from helpers.data import copies, outliers
from helpers.fast import embedding, glcm
from helpers.images import pixels
from helpers.models import (
    activations,
    classifiers,
    ensemble,
    finetuning,
    heatmaps,
    perceptron,
    stronger,
)
from helpers.networks.weights import find_network
from helpers.phantoms.drawing import draw
from helpers.settings.multilevel import Recipe
from helpers.stronger import committee, patches


@pytest.fixture(scope="module")
def given(tmp_path_factory, demo):
    splits = ["train"] * 6 + ["validation"] * 3 + ["test"] * 3
    images = [texture(n) // (1 + n % 3) for n in range(12)]
    xrays = on_disk(tmp_path_factory.mktemp("golden"), images, CLASSES * 4, split=splits)
    recipe = Recipe(
        architecture="resnet50", size=64, trained_blocks=0, epochs=3, learning_rate=1e-3, batch=6
    )
    return SimpleNamespace(
        xrays=xrays,
        method=demo.ensemble,
        settings=demo,
        thumbnails=pixels.survey(xrays)["thumbnail"],
        features=glcm.texture(xrays, demo.ensemble.glcm).iloc[:, 48:96:12],
        model=finetuning.fine_tune(finetuning.make_learner(recipe, demo), xrays[:6]),
    )


def turned(g):
    return perturbed(g.xrays, "rotation", 10)


def head(g):
    return perceptron.train_head(g.features, g.xrays, g.method.head, g.method.plain, 0)


STEPS = {
    "pixels": lambda g: [pixels.load_pixels(g.xrays, 24), g.thumbnails],
    "phantoms": lambda g: [draw(name, 0).image for name in CLASSES],
    "edits": lambda g: [pixels.load_pixels(perturbed(g.xrays, "rotation", 20), 24)],
    "matches": lambda g: [copies.matches(pd.concat([g.xrays, turned(g)]))["similarity"]],
    "typicality": lambda g: [outliers.typicality(g.thumbnails)],
    "glcm": lambda g: [g.features],
    "embed": lambda g: [embedding.embed(g.xrays, find_network("mobilenetv2"), 64, "stages")],
    "select": lambda g: [
        ensemble.select(g.features.T.reset_index(drop=True).T, g.xrays, 3).columns
    ],
    "dense": lambda g: [head(g).history["loss"]],
    "classify": lambda g: [
        classifiers.classify(classifier, g.features, g.xrays, 0).probabilities
        for name, classifier in g.method.classifiers
        if name != "LDA"
    ],
    "finetuning": lambda g: [finetuning.predict(g.model, g.xrays)],
    "heatmaps": lambda g: [
        heatmaps.grad_cam_maps(g.model, g.xrays[:3]),
        heatmaps.occlusion_maps(g.model, g.xrays[:1], g.settings.multilevel.heatmaps),
    ],
    "patches": lambda g: [
        patches.encoded(g.xrays, stronger.find_backbone(g.settings))[:3][field]
        for field in ("map", "pooled", "layout")
    ],
    "committee": lambda g: [
        committee.votes(g.xrays[:9], stronger.fit(g.xrays, g.settings).committee)[..., 1]
    ],
    "typical": lambda g: list(stronger.fit(g.xrays, g.settings).typical),
    "activations": lambda g: [
        layer.likeness for layer in activations.first_block(g.model, g.xrays[:2]).values()
    ],
}


def digest(result):
    """A weighted mean that changes with the values and with their order."""
    values = np.abs(np.ravel(result).astype(float))
    return float(np.average(values, weights=np.arange(len(values)) % 7 + 1))


@pytest.mark.parametrize("step", STEPS)
def test_a_changed_result_has_a_new_version(step, given):
    golden = json.loads(Path(__file__).with_name("golden.json").read_text())
    assert [digest(result) for result in STEPS[step](given)] == pytest.approx(
        golden[str(entries.VERSION)][step], rel=2e-3
    )
