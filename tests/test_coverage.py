"""How often each kind of 95% interval holds the truth, in small, perfect and clustered samples.

`python tests/test_coverage.py` prints the ranges in docs/departures.md, from more samples.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

from helpers.scores import intervals, metrics, outside, paired, roc


class Design(NamedTuple):
    patients: tuple[int, ...]  # of each class
    skill: float  # the distance between the classes' scores, in standard deviations
    xrays: float = 1  # of a patient, on average
    likeness: float = 0  # the correlation between the scores of one patient's X-rays


DESIGNS = {
    "small": Design((5, 5), 1.5),
    "small and nearly perfect": Design((10, 10), 4),
    "a rare class": Design((5, 60), 2),
    "three classes": Design((8, 20, 20), 2.5),
    "large": Design((150, 150), 2),
    "few patients with many X-rays": Design((10, 10), 1.5, 4, 0.8),
    "patients, nearly perfect": Design((35, 36), 4.5, 3.2, 0.9),
    "patients whose X-rays differ": Design((30, 30), 2, 3, 0.2),
}


def sample(design, random, times=1):
    """Each X-ray's class and patient, and three correlated draws of normal noise."""
    classes = np.repeat(np.arange(len(design.patients)), np.multiply(design.patients, times))
    cluster = np.repeat(np.arange(len(classes)), random.geometric(1 / design.xrays, len(classes)))
    shared, own = random.normal(size=(4, len(classes))), random.normal(size=(4, len(cluster)))
    noise = design.likeness**0.5 * shared[:, cluster] + (1 - design.likeness) ** 0.5 * own
    return classes[cluster], cluster, 0.8**0.5 * noise[0] + 0.2**0.5 * noise[1:]


def estimates(design, truth, cluster, noise):
    ill, size, ones = truth == 0, len(design.patients), np.ones(len(truth))
    right = noise < design.skill / 2
    weaker = noise[1] < design.skill / 2 - 0.3
    scores = noise[0] + design.skill * ill, noise[1] + (design.skill - 0.3) * ill
    area, mean = np.exp(noise[2] / 2), intervals.bootstrap_mean
    rows = pd.DataFrame({"cluster": cluster, "score": 1.0 * right[0], "a": noise[0], "b": noise[1]})
    rows["total"], rows["shared"] = area, area * norm.cdf(noise[0] + design.skill / 2)
    macro = metrics.macro(metrics.margins_of(truth, (truth + ~right[0]) % size, cluster, size))
    return {
        "proportion": intervals.share_of(right[0], cluster),
        "sensitivity": intervals.share_of(right[0][ill], cluster[ill]),
        "AUC": roc.auc(ill, scores[0], cluster),
        "AUC difference": roc.auc_difference(ill, *scores, cluster),
        **{f"macro {name}": estimate for name, estimate in macro.items()},
        "mean over models": mean(pd.Series(right.mean(axis=0)), cluster, paired.SHARE),
        "paired difference": mean(pd.Series(ones * right[0] - weaker), cluster, paired.DIFFERENCE),
        "unpaired difference": paired.gap(rows[ill], rows.assign(score=ones * weaker)[~ill]),
        "Dice": outside.pooled_dice(rows),
        "mean without bounds": mean(pd.Series(noise[0]), cluster),
        "correlation": outside.correlation(rows, "a", "b"),
    }


def coverage(design, samples, population):
    """The truth is the estimate from a `population` of patients, where resampling is not needed."""
    random = np.random.default_rng(0)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(intervals, "RESAMPLES", 1)
        huge = estimates(design, *sample(design, random, population // sum(design.patients)))
    held = [
        {
            kind: found.low <= huge[kind].ours <= found.high
            for kind, found in estimates(design, *sample(design, random)).items()
            if not np.isnan(found.ours)
        }
        for _ in range(samples)
    ]
    return pd.DataFrame(held).astype(float).mean()


def table(samples, population):
    return pd.DataFrame({name: coverage(d, samples, population) for name, d in DESIGNS.items()})


def test_every_kind_of_interval_holds_the_truth_about_as_often_as_it_says(monkeypatch):
    monkeypatch.setattr(intervals, "RESAMPLES", 400)
    held = table(70, 40_000)
    assert held.notna().all(axis=None) and held.min(axis=None) > 0.85, held.to_string()
    assert held.mean(axis=1).min() > 0.92 and held["large"].mean() < 0.98, held.to_string()


def test_the_simulation_notices_intervals_that_ignore_patients():
    design, random = DESIGNS["few patients with many X-rays"], np.random.default_rng(0)
    shares = [intervals.share_of(sample(design, random)[2][0] < 0) for _ in range(200)]
    assert np.mean([share.low <= 0.5 <= share.high for share in shares]) < 0.8


if __name__ == "__main__":
    held = table(1000, 400_000)
    print(
        held.set_axis(range(len(DESIGNS)), axis=1)
        .assign(least=held.min(axis=1), most=held.max(axis=1))
        .round(3)
        .to_string()
    )
