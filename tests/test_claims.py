import json
import shutil
from itertools import product

import numpy as np
import pandas as pd
import pytest
from browser import layout_faults, needs_chrome
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from helpers.errors import InputError
from helpers.places import PROJECT
from helpers.plots import claims_chart
from helpers.plots.report_page import report_page
from helpers.scorecard import judge_claims, stand_ins
from helpers.scorecard.arithmetic import denominators
from helpers.scorecard.evidence import measure
from helpers.scorecard.rules import (
    FAILS,
    HOLDS,
    INCONCLUSIVE,
    NEEDS_ORIGINAL,
    SMALLER,
    UNMEASURABLE,
    sample_needed,
    verdict,
)
from helpers.scores.intervals import NOTHING, Estimate

RESULTS = PROJECT / "figures" / "cpu"
LEVEL_1 = "{}'s accuracy at Level 1 in Round 1"


@pytest.fixture(scope="module")
def card():
    return judge_claims(RESULTS).set_index("claim")


def rerun(tmp_path, **recipes):
    """The committed results, under a record in which those networks had other settings."""
    shutil.copytree(RESULTS, tmp_path / "cpu", ignore=shutil.ignore_patterns("*.png", "xrays"))
    record = json.loads((path := tmp_path / "cpu/multilevel/run.json").read_text())
    for recipe in record["settings"]["multilevel"]["networks"]:
        recipe |= recipes.get(recipe["architecture"], {"size": 96})
    path.write_text(json.dumps(record))
    return tmp_path / "cpu"


@pytest.mark.parametrize(
    "null, claimed, low, high, expected",
    [
        (0, 10, 1, 10, HOLDS),
        (0, 10, 20, 30, HOLDS),
        (0, 10, 1, 9, SMALLER),
        (0, 10, 0, 10, INCONCLUSIVE),
        (0, 1.53, -0.6, 0.5, FAILS),
        (0, 10, -9, -1, FAILS),
        (93, 95, 50, 100, INCONCLUSIVE),  # a wide interval confirms no score
        (5, 0, -1, 4, HOLDS),
        (5, 0, 10, 20, FAILS),
    ],
)
def test_the_rules(null, claimed, low, high, expected):
    assert verdict(Estimate((low + high) / 2, low, high, 100), null, claimed) == expected
    assert verdict(Estimate(-(low + high) / 2, -high, -low, 100), -null, -claimed) == expected
    assert verdict(NOTHING, null, claimed) == INCONCLUSIVE


@given(st.floats(-3, 3), st.floats(0.5, 5))
def test_the_sample_needed_settles_four_simulated_studies_in_five(truth, error):
    needed = sample_needed(Estimate(truth, truth - 1.96 * error, truth + 1.96 * error, 100), 0, 1)
    error *= (100 / needed) ** 0.5
    studies = np.random.default_rng(0).normal(truth, error, 400)
    verdicts = [verdict(Estimate(x, x - 1.96 * error, x + 1.96 * error, 1), 0, 1) for x in studies]
    assert verdicts.count(INCONCLUSIVE) <= 0.25 * len(studies)


@given(st.integers(50, 400), st.lists(st.floats(0, 1), min_size=1, max_size=9))
def test_the_true_count_always_fits_its_printed_shares(n, shares):
    assert n in denominators([round(round(share * n) / n, 4) for share in shares], range(50, 401))


def test_the_scorecard_agrees_with_the_tables(card):
    values = ["ours", "low", "high", "n", "published"]
    for claim, name, query in [
        (
            "Binary accuracy on COVID-QU-Ex",
            "ensemble/table7",
            "classifier == 'RF' and `class` == 'covid'",
        ),
        (
            LEVEL_1.format("MobileNet"),
            "multilevel/table2",
            "network == 'MobileNetV2' and level == 'Level 1' and `class` == 'all'",
        ),
    ]:
        table = pd.read_csv(RESULTS / f"{name}.csv").query(query)
        row = table.query("metric == 'accuracy' and scoring == 'no leakage'")[values].squeeze()
        assert card.loc[claim, values].tolist() == pytest.approx(row.tolist(), abs=1e-6)


def test_only_a_claim_without_a_statistic_is_unmeasurable_and_every_gap_is_explained(card):
    assert (card["verdict"] == UNMEASURABLE).equals(card["metric"].isna())
    assert card.loc[card["verdict"].isin([INCONCLUSIVE, NEEDS_ORIGINAL]), "why"].all()
    assert "to gain" in card.loc["Adding 50% of the outliers helps on them", "why"]
    assert "paper's way" in card.loc["Accuracy drops on outliers", "why"]


def test_the_samples_are_those_of_the_predictions_whatever_the_profile_asks(card):
    table = pd.read_csv(RESULTS / "multilevel/table2.csv")
    table = table.query("scoring == 'no leakage' and metric == 'accuracy' and `class` == 'all'")
    n = table.groupby("level")["n"].first().map("{:,.0f}".format)
    assert card.loc["Accuracy drops on outliers", "sample"] == f"{n['Level 1']} + {n['Level 3']}"
    distorted = card[card.index.str.contains("distorted")]
    assert distorted["sample"].tolist() == [n["Distorted"]] * 3


def test_time_saved_pairs_the_fits_of_each_seed():
    fits = product([0, 1], ["fit RF", "fit LR"], ["with mRMR", "without"])
    table = pd.DataFrame([*fits, (0, "select", "with mRMR")], columns=["seed", "step", "selection"])
    saved = measure("time saved", [table.assign(ours=[1, 2, 3, 4, 4, 10, 7, 10, 99])])
    expected = stats.ttest_1samp(shares := [0.5, 0.25, 0.6, 0.3], 0).confidence_interval()
    assert saved == pytest.approx((np.mean(shares), *expected, 4))


def test_a_network_trained_as_in_the_paper_meets_its_own_published_row(tmp_path):
    whole = {"size": 224, "trained_blocks": "all"}
    results = rerun(tmp_path, resnet50=whole, mobilenetv2=whole | {"trained_blocks": 5})
    card = judge_claims(results).set_index("claim")
    resnet, mobilenet = (card.loc[LEVEL_1.format(name)] for name in ("ResNet-50", "MobileNet"))
    assert resnet["verdict"] == verdict(Estimate(*resnet[[*Estimate._fields]]), 0.9708, 0.9908)
    assert mobilenet["verdict"] == NEEDS_ORIGINAL and "5 blocks" in mobilenet["why"]
    assert card.loc["ResNet-50 is the most robust network", "verdict"] == NEEDS_ORIGINAL
    drop = card.loc["Sensitivity drops at another clinic"]
    assert (drop["networks"], drop["published"]) == ("ResNet50", pytest.approx(1 - 0.7778))


def test_failing_any_such_network_the_published_values_are_the_abstracts_means(tmp_path):
    published = judge_claims(rerun(tmp_path)).set_index("claim")["published"]
    assert published["Accuracy drops on outliers"] == pytest.approx(0.981 - 0.561, abs=1e-3)
    assert published["Sensitivity drops on outliers"] == pytest.approx(0.991 - 0.363, abs=1e-3)


def test_stand_ins_follow_from_the_record(tmp_path):
    def replaced(data, networks, phantoms=None):
        method = {"networks": networks, "size": 224, "stands_in_for": {"MobileNetV2": "VGG19"}}
        record = {"settings": {"phantoms": phantoms, "ensemble": method}}
        record["data"] = {title: {"images": {"covid": n}} for title, n in data.items()}
        (tmp_path / "ensemble").mkdir(exist_ok=True)
        (tmp_path / "ensemble/run.json").write_text(json.dumps(record))
        return stand_ins(tmp_path, "ensemble")

    assert not replaced({"COVID-QU-Ex": 32_900, "Mostafiz": 4809}, ["resnet50", "vgg19", "vgg16"])
    assert replaced(
        {"COVID-QU-Ex": 3296, "Mostafiz (rebuilt)": 4809}, ["mobilenetv2", "vgg16"]
    ) == {
        "COVID-QU-Ex": "COVID-QU-Ex (10% of the X-rays)",
        "Mostafiz": "Mostafiz (rebuilt)",
        "ResNet50": "no ResNet50",
        "VGG19": "MobileNetV2 for VGG19",
    }
    with pytest.raises(InputError, match="phantoms"):
        replaced({}, [], phantoms={"scale": 1})


@needs_chrome
def test_the_picture_has_every_claim_and_no_text_collides(card):
    replaced = {paper: stand_ins(RESULTS, paper) for paper in card["paper"].unique()}
    chart = claims_chart(card.reset_index(), replaced)
    assert sorted(text for trace in chart.data for text in trace.text) == sorted(card.index)
    assert layout_faults(report_page("Claims", [], {"All": [chart]})) == []
