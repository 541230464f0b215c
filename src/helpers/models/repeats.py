"""The models behind the papers' closest comparisons, trained again with other seeds."""

import pandas as pd

from helpers.data.levels import DISTORTED, additions, with_distorted
from helpers.fast.embedding import embed
from helpers.models import ensemble, multilevel
from helpers.models.classifiers import classify
from helpers.models.perceptron import train_head
from helpers.scores.predictions import prediction_rows
from helpers.settings import Settings


def repeat_ensemble(study: pd.DataFrame, settings: Settings, seed: int) -> pd.DataFrame:
    """Predictions under a `model` key: the heads under both regimes, every classifier on all
    selected features, and the forest on each network alone and on unselected features.
    """
    method, reseeded = settings.ensemble, settings.model_copy(update={"seed": seed})
    tested, results = study.index[study["split"] == "test"], []
    blocks, forest = ensemble.selected_blocks(study, reseeded), method.classifiers.RF
    for network in ensemble.find_networks(settings):
        pooled = embed(study, network, method.size, method.pooling)
        for regime, schedule in {"plain": method.plain, "scheduled": method.scheduled}.items():
            head = train_head(pooled, study, method.head, schedule, seed)
            results.append(
                (f"{regime} head", network.title, head.probabilities(pooled.loc[tested]))
            )
        alone = classify(forest, blocks[network.title], study, seed)
        results.append(("RF, one network", network.title, alone.probabilities))
    fits = [(name, classifier, blocks) for name, classifier in method.classifiers]
    fits.append(("RF, no mRMR", forest, ensemble.feature_blocks(study, reseeded)))
    for name, classifier, features in fits:
        result = classify(classifier, ensemble.concatenate(features), study, seed)
        results.append((name, " + ".join(blocks), result.probabilities))
    keys = {"trained_on": ensemble.trained_on(study), "seed": seed}
    return pd.concat(
        prediction_rows(study, probabilities, **keys, model=model, features=features)
        for model, features, probabilities in results
    ).query("dataset == trained_on")


def repeat_rounds(xrays: pd.DataFrame, settings: Settings, seed: int) -> pd.DataFrame:
    """Both series of rounds for the `repeated` networks, scored where the rounds draw from.
    The seed picks the base images that a round sees and their order; the additions stay.
    """
    method, tables = settings.multilevel, []
    twin, twin_shares = with_distorted(xrays, method, settings.seed)
    adapted = list(multilevel.first_additions(settings))
    for rows, shares, levels in [(xrays, method.rounds, adapted), (twin, twin_shares, [DISTORTED])]:
        added = additions(rows, shares, settings.seed)
        rounds = {
            title: models
            for title, models in multilevel.train_rounds(rows, added, settings, seed).items()
            if models["Round 1"].learner.recipe.architecture in method.repeated
        }
        tables.append(multilevel.score_rounds(rounds, rows, added, levels))
    return pd.concat(tables).assign(seed=seed)
