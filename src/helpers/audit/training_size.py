"""Is it the size of a training set that makes a model carry over to another data set?"""

import pandas as pd

from helpers.data.splits import draw, leaks
from helpers.fast.embedding import embed
from helpers.models import ensemble
from helpers.models.classifiers import classify
from helpers.scores.predictions import prediction_rows
from helpers.settings import Settings


def shrink(study: pd.DataFrame, counts: pd.Series | int, seed: int) -> pd.DataFrame:
    """The study with so many training images of each class."""
    training = study["split"] == "train"
    return study[~training | study.index.isin(draw(study[training], counts, seed).index)]


def common_counts(studies: dict[str, pd.DataFrame]) -> pd.Series:
    """The most training images of each class that every data set has."""
    counts = [
        rows.loc[rows["split"] == "train", "label"].value_counts() for rows in studies.values()
    ]
    return pd.concat(counts, axis=1).min(axis=1)


def at_size(study: pd.DataFrame, counts: pd.Series, settings: Settings) -> pd.DataFrame:
    """The whole ensemble on a shrunken study. Leakage is judged against the unshrunk one, so the
    test is that of notebook 06.
    """
    rows = ensemble.full_predictions(shrink(study, counts, settings.seed), settings)
    return rows.assign(leaked=leaks(study, study[study["split"] != "test"]))


def probe(study: pd.DataFrame, share: float, settings: Settings, seed: int) -> pd.DataFrame:
    """Predictions of the ensemble's logistic regression, straight on the frozen networks' pooled
    features. Leakage is judged against the whole study, so every size faces the same test.
    """
    counts = share * study.loc[study["split"] == "train", "label"].value_counts()
    method, rows = settings.ensemble, shrink(study, counts.clip(lower=1), seed)
    pooled = {net.title: embed(rows, net, method.size) for net in ensemble.find_networks(settings)}
    result = classify(method.classifiers.LR, ensemble.concatenate(pooled), rows, seed)
    size = int((rows["split"] == "train").sum())
    keys = {
        "trained_on": ensemble.trained_on(study),
        "images": size,
        "seed": seed,
        "features": " + ".join(pooled),
    }
    return prediction_rows(study, result.probabilities, **keys)
