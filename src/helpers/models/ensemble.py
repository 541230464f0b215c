"""The ensemble paper's steps, for the notebooks that build on earlier ones."""

import time
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from helpers.cache import cached
from helpers.data.cleaning import clean
from helpers.data.manifest import load_manifest
from helpers.data.splits import matched_sample, require_every_class
from helpers.fast.embedding import embed
from helpers.fast.glcm import texture
from helpers.models.classifiers import classify
from helpers.models.perceptron import examples, train_head
from helpers.networks.weights import Network, find_network
from helpers.scores.predictions import prediction_rows
from helpers.settings import Settings

Blocks = dict[str, pd.DataFrame]  # features by their source: each network, then GLCM


class Selection(NamedTuple):
    columns: list[Any]
    seconds: float  # of processor time


def load_xrays(settings: Settings) -> pd.DataFrame:
    """The one or two data sets, cleaned (notebook 01)."""
    xrays = clean(load_manifest(settings, settings.ensemble.datasets), settings.ensemble.cleaning)
    require_every_class(xrays)
    return xrays


def find_networks(settings: Settings) -> list[Network]:
    return [find_network(name, settings.weights) for name in settings.ensemble.networks]


def studies(xrays: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """For each data set, its own training and validation rows with every data set's test rows."""
    tested = xrays["split"] == "test"
    return {name: xrays[tested | (xrays["dataset"] == name)] for name in xrays["dataset"].unique()}


def trained_on(study: pd.DataFrame) -> str:
    return study.loc[study["split"] == "train", "dataset"].iloc[0]


def matched_tests(xrays: pd.DataFrame, seed: int) -> pd.DataFrame:
    """Both test sets, the larger one sampled to the smaller one's mix of classes (notebook 06)."""
    tested = xrays[xrays["split"] == "test"]
    if tested["dataset"].nunique() < 2:
        return tested
    larger, smaller = (rows for _, rows in tested.groupby("dataset", sort=False))
    return pd.concat([matched_sample(larger, like=smaller, seed=seed), smaller])


def feature_blocks(study: pd.DataFrame, settings: Settings) -> Blocks:
    """The last hidden layer of each network's trained head (notebook 02), and the GLCM features."""
    method, blocks = settings.ensemble, {}
    for network in find_networks(settings):
        pooled = embed(study, network, method.size, method.pooling)
        head = train_head(pooled, study, method.head, method.scheduled, settings.seed)
        blocks[network.title] = head.hidden(pooled)
    return blocks | {"GLCM": texture(study, method.glcm)}


@cached
def _select(x: np.ndarray, y: np.ndarray, k: int) -> tuple[list[int], float]:
    from helpers.fast.mrmr import select_mrmr

    start = time.process_time()
    return select_mrmr(pd.DataFrame(x), y, k), time.process_time() - start


def select(features: pd.DataFrame, study: pd.DataFrame, k: int) -> Selection:
    """mRMR, on the training rows alone."""
    positions, seconds = _select(*examples(features, study, "train"), k)
    return Selection(features.columns[positions].tolist(), seconds)


def selected_blocks(study: pd.DataFrame, settings: Settings) -> Blocks:
    """The features that mRMR keeps of each block (notebook 03)."""
    method = settings.ensemble
    return {
        name: block[
            select(block, study, method.glcm.keep if name == "GLCM" else method.keep).columns
        ]
        for name, block in feature_blocks(study, settings).items()
    }


def feature_combinations(sources: list[str]) -> list[tuple[str, ...]]:
    """Every choice of networks, and then all of them with GLCM."""
    networks = [name for name in sources if name != "GLCM"]
    sizes = range(1, len(networks) + 1)
    return [choice for size in sizes for choice in combinations(networks, size)] + [tuple(sources)]


def concatenate(blocks: Blocks, sources: tuple[str, ...] | None = None) -> pd.DataFrame:
    return pd.concat([blocks[name] for name in sources or blocks], axis=1, ignore_index=True)


def full_predictions(
    study: pd.DataFrame, settings: Settings, classifiers: list[str] | None = None
) -> pd.DataFrame:
    """The whole method, from pixels to each classifier's predictions on all features."""
    features = concatenate(blocks := selected_blocks(study, settings))
    return pd.concat(
        prediction_rows(
            study,
            classify(classifier, features, study, settings.seed).probabilities,
            trained_on=trained_on(study),
            classifier=name,
            features=" + ".join(blocks),
        )
        for name, classifier in settings.ensemble.classifiers
        if classifiers is None or name in classifiers
    )
