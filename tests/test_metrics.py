import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from makers import CLASSES, predictions
from scipy.stats import binomtest, bootstrap, ttest_1samp
from sklearn import metrics as reference

from helpers.scores.calibration import reliability
from helpers.scores.intervals import bootstrap_mean, share_of, wilson
from helpers.scores.metrics import accuracy, balanced_accuracy, mistakes, score
from helpers.scores.paired import gain, mean_accuracy
from helpers.scores.roc import auc


def guesses(seed, n=120, skill=0.5, **columns):
    truth = np.arange(n) % 3
    noise = np.random.default_rng(seed).random((n, 3))
    probabilities = (noise + skill * np.eye(3)[truth]).round(1) + [0.003, 0.002, 0.001]
    return truth, probabilities, predictions(truth, probabilities, **columns)


@given(st.integers(0, 999))
def test_scores_equal_scikit_learns(seed):
    truth, probabilities, table = guesses(seed)
    guessed = probabilities.argmax(axis=1)
    scores = score(table, []).query("scoring == 'no leakage'").set_index(["class", "metric"])
    assert (scores["low"] <= scores["ours"]).all() and (scores["ours"] <= scores["high"]).all()
    macro = reference.precision_recall_fscore_support(truth, guessed, average="macro")
    expected = {
        ("all", m): v for m, v in zip(["precision", "sensitivity", "f1"], macro, strict=False)
    }
    expected["all", "accuracy"] = reference.accuracy_score(truth, guessed)
    for k, name in enumerate(CLASSES):
        expected[name, "auc"] = reference.roc_auc_score(truth == k, probabilities[:, k])
        expected[name, "accuracy"] = reference.accuracy_score(truth == k, guessed == k)
        expected[name, "precision"] = reference.precision_score(truth == k, guessed == k)
        expected[name, "sensitivity"] = reference.recall_score(truth == k, guessed == k)
        expected[name, "specificity"] = reference.recall_score(truth != k, guessed != k)
    expected["all", "specificity"] = np.mean([expected[name, "specificity"] for name in CLASSES])
    assert scores["ours"].to_dict() == pytest.approx(expected)


@given(st.integers(0, 300), st.integers(0, 300))
def test_wilson_equals_scipys(hits, misses):
    if n := hits + misses:
        expected = binomtest(hits, n).proportion_ci(method="wilson")
        assert wilson(hits, n)[1:3] == pytest.approx(tuple(expected), abs=1e-9)


@pytest.mark.parametrize("metric", ["auc", "f1"])
def test_intervals_agree_with_scipys_bootstrap(metric):
    truth, probabilities, table = guesses(0, 600, 0.3)
    if metric == "auc":
        data, draws = (truth == 0, probabilities[:, 0]), 3000
        statistic = lambda ill, p: np.mean(np.sign(p[ill > 0, None] - p[ill == 0]) + 1) / 2  # noqa: E731
        ours = auc(*data)[1:3]
    else:
        data, draws = (truth, probabilities.argmax(axis=1)), 400
        statistic = lambda a, b: reference.f1_score(a, b, average="macro")  # noqa: E731
        ours = score(table, []).query("metric == 'f1'")[["low", "high"]].iloc[0].tolist()
    theirs = bootstrap(data, statistic, paired=True, n_resamples=draws, method="percentile", rng=0)
    assert ours == pytest.approx(tuple(theirs.confidence_interval), abs=0.01)


def test_the_three_ways_of_scoring():
    flags = {"seen": [True, False, False, False], "leaked": [True, True, False, False]}
    table = predictions([0, 0, 0, 0], np.eye(3)[[0, 0, 0, 2]], **flags)
    scores = accuracy(table, [])[["scoring", "ours", "n"]].to_numpy().tolist()
    assert scores == [
        ["no leakage", 1 / 2, 2],
        ["unseen images", 2 / 3, 3],
        ["paper's way", 3 / 4, 4],
    ]
    wrong = mistakes(table, []).query("ours > 0").iloc[0]
    assert wrong[["true", "predicted", "ours"]].tolist() == ["covid", "normal", 0.5]


def test_repeating_a_model_adds_no_precision():
    table = guesses(0)[2]
    assert mean_accuracy(table.iloc[[*range(120)] * 3], []).equals(mean_accuracy(table, []))


def test_a_paired_gain_sees_what_separate_intervals_miss():
    truth = np.zeros(400, int)
    better, worse = (predictions(truth, np.eye(3)[1 * (np.arange(400) >= k)]) for k in (212, 200))
    assert accuracy(better, [])["low"].iloc[0] < accuracy(worse, [])["ours"].iloc[0]
    assert gain(better, worse).ours == pytest.approx(0.03) and gain(better, worse).low > 0


@given(st.integers(0, 999), st.sampled_from([0.3, 5]))
def test_more_copies_of_a_patients_xray_narrow_no_interval(seed, skill):
    once = guesses(seed, 30, skill, cluster=np.arange(30), model="a")[2]
    often = pd.concat([once] * 4, ignore_index=True).assign(file=range(120))
    for scores in (score, accuracy, balanced_accuracy, mean_accuracy, mistakes):
        first, second = (scores(rows, [])[["ours", "low", "high"]] for rows in (once, often))
        pd.testing.assert_frame_equal(first, second, atol=1e-5)
    pd.testing.assert_series_equal(*(reliability(rows, "model")["low"] for rows in (once, often)))
    gains = [gain(rows, rows.assign(p_covid=0.0))[:3] for rows in (once, often)]
    assert gains[0] == pytest.approx(gains[1])


@given(st.lists(st.booleans(), min_size=1))
def test_without_clusters_a_share_has_wilsons_interval(hits):
    assert share_of(hits) == pytest.approx(wilson(sum(hits), len(hits)))


def test_a_mean_without_bounds_has_students_interval():
    values = pd.Series(np.random.default_rng(0).normal(size=7))
    expected = ttest_1samp(values, 0).confidence_interval()
    assert bootstrap_mean(values)[1:3] == pytest.approx(tuple(expected))


@pytest.mark.parametrize("counts", [[9, 9, 9], [2, 60, 60]])
def test_a_few_right_answers_give_no_certainty(counts):
    truth = np.repeat([0, 1, 2], counts)
    scores = score(predictions(truth, np.eye(3)[truth]), [])
    assert (scores["ours"] == 1).all() and (scores["low"] < 0.99).all()


def test_a_class_that_is_always_missed_might_still_be_found():
    truth = np.repeat([0, 2], [5, 50])
    row = balanced_accuracy(predictions(truth, np.eye(3)[[2] * 55]), []).iloc[0]
    assert row["ours"] == 0.5 and row["high"] > 0.65


def test_an_undefined_score_is_empty():
    scores = score(predictions([0, 0, 0], np.eye(3)[[0, 1, 0]]), []).dropna()
    assert {*zip(scores["class"], scores["metric"], strict=True)} == {
        *(("all", "accuracy"), ("all", "sensitivity"), ("covid", "sensitivity")),
        *(("pneumonia", "specificity"), ("normal", "specificity")),
    }


@pytest.mark.parametrize(
    "known, said", [(0, "unknown"), (1, "known for 1%"), (150, "known for 50%"), (300, "known")]
)
def test_every_score_says_whether_patients_are_known(known, said):
    table = guesses(0, 300, patient_known=np.arange(300) < known)[2]
    for scores in (score, accuracy, mean_accuracy, mistakes):
        assert set(scores(table, [])["patients"]) == {said}
