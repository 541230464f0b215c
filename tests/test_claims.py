import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from helpers.places import PROJECT
from helpers.scorecard.arithmetic import denominators
from helpers.scorecard.claims import FAILS, HOLDS, UNTESTABLE, judge_claims, verdict
from helpers.scores.intervals import Estimate

RESULTS = PROJECT / "figures" / "cpu"


@pytest.mark.parametrize(
    "claim, low, high, expected",
    [
        ({"rule": "score", "published": 0.95}, 0.92, 0.96, HOLDS),
        ({"rule": "score", "published": 0.95}, 0.90, 0.94, UNTESTABLE),
        ({"rule": "above"}, 0.01, 0.02, HOLDS),
        ({"rule": "above"}, -0.01, 0.02, UNTESTABLE),
        ({"rule": "above"}, -0.02, -0.01, FAILS),
        ({"rule": "above", "margin": -0.01}, -0.005, 0.001, HOLDS),
        ({"rule": "below", "margin": 0.05}, 0.1, 0.2, FAILS),
        ({"rule": "below", "margin": 0.05}, -0.1, 0.04, HOLDS),
        ({"rule": "none"}, 0.5, 0.6, UNTESTABLE),
    ],
)
def test_the_rules(claim, low, high, expected):
    assert verdict(claim, Estimate((low + high) / 2, low, high, 100)) == expected


@given(st.integers(50, 400), st.lists(st.floats(0, 1), min_size=1, max_size=9))
def test_the_true_count_always_fits_its_printed_shares(n, shares):
    assert n in denominators([round(round(share * n) / n, 4) for share in shares], range(50, 401))


def test_the_scorecard_agrees_with_the_tables():
    card = judge_claims(RESULTS).set_index("claim").loc["Binary accuracy on COVID-QU-Ex"]
    table = pd.read_csv(RESULTS / "ensemble/table7.csv").query("classifier == 'RF'")
    row = table.query("`class` == 'covid' and metric == 'accuracy' and scoring == 'no leakage'")
    values = ["ours", "low", "high", "n", "published"]
    assert card[values].tolist() == pytest.approx(row[values].squeeze().tolist(), abs=1e-6)
