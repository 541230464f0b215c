import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from makers import manifest, predictions
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import brier_score_loss
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from helpers.data.splits import assign_folds
from helpers.errors import InputError
from helpers.networks.weights import find_network
from helpers.patches.encoding import Backbone, encode
from helpers.patches.linear import fit_linear
from helpers.patches.novelty import fit_typical, oddities
from helpers.scores.calibration import calibration_scores, reliability
from helpers.settings.stronger import Encoder
from helpers.stronger.committee import fit_blend
from helpers.stronger.patch_heads import fit_heads, load_heads

# transformers 5.27.1 on PyTorch 2.13: hidden_states[8] of the pattern below, normalised by patch
TRANSFORMERS = [0.2617, -0.5156, 0.4748, -1.0594, 0.8682, 0.6543, -1.3348, 0.67]


def test_the_keras_dinov2_equals_the_reference():
    r, c = np.mgrid[:224, :224]
    pattern = ((np.sin(r / 9) * np.cos(c / 13) * 0.4 + 0.5) * 200 + (r * c) % 53).astype(np.uint8)
    backbone = Backbone(network=find_network("dinov2"), encoder=Encoder(size=224, blocks=8))
    (record,) = encode(pattern[None], backbone)
    sampled = record["map"][range(0, 16, 2), range(15, 0, -2), range(0, 384, 48)]
    np.testing.assert_allclose(sampled, TRANSFORMERS, atol=1e-3)
    patches = record["map"].reshape(256, 384).astype(float)
    np.testing.assert_allclose(
        record["pooled"][-768:], np.hstack([patches.std(axis=0), patches.mean(axis=0)]), atol=2e-3
    )


@given(st.lists(st.integers(0, 25), min_size=90, max_size=90), st.integers(0, 99))
def test_folds_keep_a_patient_together_and_leave_every_class_to_learn(patients, seed):
    names = [f"{row // 30}-{patient}" for row, patient in enumerate(patients)]
    xrays = manifest([30, 30, 30], patient=names)
    people = xrays.groupby("label", observed=True)["patient"].nunique()
    if people.min() < 2:
        with pytest.raises(InputError, match="patients or distinct X-rays"):
            assign_folds(xrays, 5, seed)
        return
    folds = assign_folds(xrays, 5, seed)
    assert xrays.assign(fold=folds).groupby("patient")["fold"].nunique().max() == 1
    assert all(xrays["label"][folds != fold].nunique() == 3 for fold in range(5))


def head_logits(demo, maps, labels, learns, inside=None):
    """What two heads that were trained on these maps make of any others."""
    heads = demo.stronger.heads.model_copy(update={"dropout": 0})
    inside = np.ones(maps.shape[:3], "f4") if inside is None else inside
    weights = fit_heads(lambda rows: maps[rows], inside, labels, learns, heads, 60, 0)
    model = load_heads(3, heads, 2, weights)
    return lambda maps: model([maps, inside[..., None]]).numpy()


def test_a_head_learns_nothing_from_its_own_fold_not_even_in_batch_normalisation(demo):
    random = np.random.default_rng(0)
    maps, labels = random.normal(size=(40, 3, 3, 32)), random.integers(2, size=40)
    own, others = np.arange(40) % 2 == 0, maps.copy()
    learns, flipped = np.stack([~own, own], axis=1), np.where(own, 1 - labels, labels)
    others[own] = np.sort(maps[own], axis=0)  # each feature keeps its mean and spread
    before = head_logits(demo, maps, labels, learns)(maps)
    after = head_logits(demo, others, flipped, learns)(maps)
    np.testing.assert_allclose(before[:, 0], after[:, 0], atol=0.02)
    assert (before[:, 1].argmax(axis=1) == labels)[own].all()
    assert np.abs(before[:, 1] - after[:, 1]).max() > 1


def test_a_head_reads_no_patch_outside_the_lungs(demo):
    random = np.random.default_rng(0)
    maps, labels = random.normal(size=(40, 3, 3, 32)), np.arange(40) % 2
    inside = np.float32(random.random((40, 3, 3)) < 0.6)
    inside[:, 1, 1] = 1
    logits = head_logits(demo, maps, labels, np.ones((40, 2), bool), inside)
    np.testing.assert_array_equal(logits(maps), logits(np.where(inside[..., None], maps, 9)))
    assert (logits(maps)[:, 0].argmax(axis=1) == labels).all()


def test_a_rare_class_counts_as_much_as_a_common_one(demo):
    labels, same = np.int32(np.arange(100) < 10), np.ones((100, 3, 3, 32))
    same[:, 0] = 2
    logits = head_logits(demo, same, labels, np.ones((100, 2), bool))(same)
    assert softmax(logits[0], axis=1)[:, 1] == pytest.approx(0.5, abs=0.15)


@pytest.mark.parametrize("classes", [2, 4])
def test_the_linear_model_equals_a_scikit_learn_pipeline(classes):
    random = np.random.default_rng(classes)
    x, labels = random.normal(3, 5, (80, 40)), np.arange(80) ** 2 // 7 % classes
    kernel, bias = fit_linear(x, labels)
    pipeline = make_pipeline(
        StandardScaler(), LogisticRegression(max_iter=2000, class_weight="balanced")
    ).fit(x, labels)
    np.testing.assert_allclose(
        softmax(x @ kernel.T + bias, 1), pipeline.predict_proba(x), atol=1e-9
    )


def drawn_from(logits, random):
    return (logits + random.gumbel(size=logits.shape)).argmax(axis=1)


def test_the_blend_recovers_the_weights_that_made_the_labels():
    random = np.random.default_rng(0)
    votes = random.normal(0, 2, (20_000, 3, 2))
    assert fit_blend(votes, drawn_from(votes @ [1.2, 0.3], random)) == pytest.approx(
        [1.2, 0.3], abs=0.05
    )


def test_ten_right_answers_do_not_make_a_model_certain():
    labels = np.arange(10) % 2
    votes = np.eye(2)[labels][..., None] * [5, 5]
    assert softmax(votes[0] @ fit_blend(votes, labels)).max() == pytest.approx(11 / 12, abs=0.01)


def test_calibration_tells_honest_probabilities_from_boastful_ones():
    random = np.random.default_rng(0)
    truth = drawn_from(logits := random.normal(0, 2, (5000, 3)), random)
    models = {"honest": softmax(logits, 1), "boastful": softmax(4 * logits, 1)}
    table = pd.concat(predictions(truth, p, model=name) for name, p in models.items())
    scores = calibration_scores(table, "model").set_index(["model", "metric"])["ours"]
    assert scores["honest", "calibration error, points"] < 2
    assert scores["boastful", "calibration error, points"] > 10
    brier = brier_score_loss(truth, models["honest"])
    assert scores["honest", "Brier score x 100"] == pytest.approx(100 * brier)
    assert reliability(table, "model").groupby("model")["n"].sum().tolist() == [5000, 5000]


@pytest.mark.parametrize("trained", [40, 400])
def test_at_most_one_like_picture_in_twenty_is_flagged(trained):
    random = np.random.default_rng(trained)
    records = np.zeros(trained + 1000, [("pooled", "f4", 384), ("layout", "u1", (16, 16))])
    records["pooled"] = random.normal(size=(len(records), 8)) @ random.normal(size=(8, 384))
    records["layout"] = 10 * np.arange(16) + random.integers(60, size=(len(records), 16, 16))
    typical = fit_typical(records[:trained], np.arange(trained) % 5)
    assert (oddities(typical, new := records[trained:]) != "").mean() <= 0.05
    new["pooled"] += random.normal(0, 3, new["pooled"].shape)
    assert (oddities(typical, new) != "").all()
