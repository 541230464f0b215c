"""The ensemble paper's four final classifiers."""

import time
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from helpers.cache import cached
from helpers.models.perceptron import Perceptron, examples
from helpers.settings.ensemble import Ann, Classifier, Forest, Lda, Logistic


class Classified(NamedTuple):
    probabilities: pd.DataFrame  # of the test rows
    seconds: float  # of processor time, spent fitting


def _estimator(classifier: Forest | Lda | Logistic, seed: int) -> Any:
    from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
    from sklearn.ensemble import RandomForestClassifier
    from sklearn.linear_model import LogisticRegression

    if isinstance(classifier, Forest):
        return RandomForestClassifier(classifier.trees, n_jobs=-1, random_state=seed)
    if isinstance(classifier, Logistic):
        return LogisticRegression(C=classifier.C, max_iter=5000)
    return LinearDiscriminantAnalysis(
        "lsqr" if classifier.shrinkage else "svd", classifier.shrinkage
    )


@cached
def _classify(
    classifier: Classifier,
    train: tuple[np.ndarray, np.ndarray],
    validation: tuple[np.ndarray, np.ndarray],
    test: np.ndarray,
    seed: int,
) -> tuple[np.ndarray, float]:
    from sklearn.preprocessing import StandardScaler
    from threadpoolctl import threadpool_limits

    (x, y), (x_validation, y_validation) = train, validation
    if isinstance(classifier, Logistic | Ann) and classifier.standardise:
        scale = StandardScaler().fit(x).transform
        x, x_validation, test = (
            scale(rows) if len(rows) else rows for rows in (x, x_validation, test)
        )
    if isinstance(classifier, Ann):
        from helpers.networks.dense import fit_dense

        start, layers = time.process_time(), classifier.layers
        weights, history = fit_dense(
            (x, y), (x_validation, y_validation), layers, classifier.schedule, seed
        )
        seconds = time.process_time() - start
        network = Perceptron(weights, layers.activation, history)
        return network.probabilities(pd.DataFrame(test)).to_numpy(), seconds
    model = _estimator(classifier, seed)
    with threadpool_limits(1, "blas"):  # at these sizes, more threads mostly wait for each other
        start = time.process_time()
        model.fit(x.astype(float), y)
        seconds = time.process_time() - start
    model.n_jobs = 1  # a forest's threads would add their votes in any order
    return model.predict_proba(test), seconds


def classify(
    classifier: Classifier, features: pd.DataFrame, xrays: pd.DataFrame, seed: int
) -> Classified:
    """Fit on the training rows and predict the test rows. Only the ANN uses validation rows."""
    train, validation, (test, _) = (
        examples(features, xrays, split) for split in ("train", "validation", "test")
    )
    probabilities, seconds = _classify(classifier, train, validation, test, seed)
    return Classified(pd.DataFrame(probabilities, xrays.index[xrays["split"] == "test"]), seconds)
