import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from makers import manifest, on_disk, profile
from scipy import ndimage

from helpers.data.levels import BASE, DISTORTED, additions, with_distorted
from helpers.data.outliers import find_outliers
from helpers.errors import InputError
from helpers.images.edits import warp
from helpers.models import multilevel
from helpers.models.finetuning import round_images
from helpers.phantoms.drawing import draw
from helpers.settings import load_profile
from helpers.settings.multilevel import Continuation, Outliers


def test_the_papers_counts_of_added_images(demo):
    xrays = manifest([107 + 105, 36 + 390, 104 + 234], level="Level 4")
    place = xrays.groupby("label", observed=True).cumcount()
    xrays.loc[place < np.take([107, 36, 104], xrays["label"].cat.codes), "level"] = "Level 3"
    added = additions(xrays, demo.multilevel.rounds, 0)
    assert [len(rows) for rows in added.values()] == [0, 62, 124, 124 + 182, 124 + 365]
    assert added["Round 2"]["label"].value_counts(sort=False).tolist() == [27, 9, 26]


@given(st.lists(st.floats(0, 0.99), min_size=2, max_size=2).map(sorted), st.integers(0, 99))
def test_additions_are_nested(shares, seed):
    added = additions(manifest([9, 4, 20], level="A"), [{"A": s} for s in shares], seed)
    assert set(added["Round 1"].index) <= set(added["Round 2"].index)


@given(st.integers(0, 30))
def test_every_round_takes_equal_steps(count):
    xrays, plan = manifest([50, 30, 0]), Continuation(images=100, repeats=3, learning_rate_factor=1)
    shown = round_images(xrays[:50], xrays[50 : 50 + count], plan, 0)
    assert len(shown) == 100 and (shown.index >= 50).sum() == 3 * count


def test_outliers_and_their_copies_stay_out_of_the_base(demo):
    xrays = multilevel.load_xrays(demo)
    outliers, base = (xrays[xrays["level"] == name] for name in ("Level 3", BASE))
    assert outliers["label"].value_counts().to_dict() == demo.multilevel.outliers.counts
    assert xrays.index.is_unique and not set(outliers["group"]) & set(base["group"])

    twin, rounds = with_distorted(xrays, demo.multilevel, 0)
    distorted = twin[twin["level"] == DISTORTED]
    assert len(distorted) == len(outliers) and not set(distorted["id"]) & set(xrays["id"])
    assert rounds[3] == {DISTORTED: 0.5, "Level 4": 0.25}


def test_other_sites_and_shares_need_no_code(tmp_path):
    text = """extends: demo
multilevel:
  levels: [{name: Home, source: radiography}, {name: Away, source: covidqu}]
  rounds: [{}, {Away: 0.1}]
"""
    settings = load_profile(profile(tmp_path, text))
    xrays = multilevel.load_xrays(settings)
    added = additions(xrays, settings.multilevel.rounds, 0)
    assert list(xrays["level"].unique()) == [BASE, "Home", "Away"]
    assert added["Round 2"]["level"].tolist() == ["Away"] * 10


@pytest.fixture(scope="module")
def films(tmp_path_factory):
    images = [draw("normal", seed).image for seed in range(45)]
    images[:3] = warp(images[0], 60), warp(images[1], zoom=0.5), 255 - images[2]
    return on_disk(tmp_path_factory.mktemp("films"), images, ["normal"] * 45, folder="own")


def test_the_rule_finds_turned_shrunken_and_inverted_films(films):
    found = find_outliers(films, Outliers(datasets=["own"], counts={"normal": 3}))
    assert found.index.tolist() == [0, 1, 2]


def test_a_users_list_of_outliers(films, tmp_path):
    rule = Outliers(datasets=["own"], counts={}, listed_in=tmp_path / "odd.txt")
    windows_path = "\\".join(films["path"][12].split("/")[-2:])
    rule.listed_in.write_text(f'\ufeff7.PNG \r\n\r\n"{windows_path}"\r\n7.png\r\n')
    assert find_outliers(films, rule).index.tolist() == [7, 12]
    rule.listed_in.write_text("7.png\n99.png")
    with pytest.raises(InputError, match="line 2: '99.png' matches 0 images"):
        find_outliers(films, rule)


def test_warp_equals_scipys():
    image = draw("normal", 0).image
    assert np.array_equal(warp(image, right=0.25), ndimage.shift(image, (0, 32), order=0))
    theirs = ndimage.rotate(image, -30, reshape=False, order=1)
    assert np.abs(warp(image, 30).astype(int) - theirs)[30:-30, 30:-30].max() <= 1
