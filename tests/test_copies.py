import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from makers import manifest, on_disk, texture
from PIL import Image, ImageDraw, ImageOps
from scipy import ndimage

from helpers.audit import planted
from helpers.audit.overlap import copy_pairs, count_overlap
from helpers.data.copies import THRESHOLD, connect, copy_groups, matches
from helpers.data.copies.alignment import similarity
from helpers.data.copies.keypoints import describe
from helpers.data.manifest import load_manifest
from helpers.errors import InputError
from helpers.images.pixels import resize
from helpers.phantoms import phantom_sets
from helpers.phantoms.drawing import draw


def chest(seed, size=192, **more):
    return Image.fromarray(draw("normal", seed, size=size, **more).image)


def files(folder, images):
    return on_disk(folder, [np.asarray(image) for image in images], ["covid"] * len(images))


def groups(folder, images):
    """Each image's group, numbered as they come."""
    return pd.factorize(copy_groups(files(folder, images)))[0].tolist()


def alike(a, b):
    return similarity(describe(np.asarray(a)), describe(np.asarray(b))) >= THRESHOLD


def test_cropped_mirrored_and_turned_copies_make_groups_of_four(tmp_path):
    images = [
        copy
        for first in (chest(seed, 128) for seed in range(40))
        for copy in (
            first,
            first.crop((13, 0, 115, 128)).resize((128, 128)),
            ImageOps.mirror(first),
            first.rotate(10, Image.Resampling.BILINEAR),
        )
    ]
    assert groups(tmp_path, images) == np.arange(40).repeat(4).tolist()


@given(
    seed=st.integers(0, 999),
    edges=st.tuples(*[st.integers(0, 19)] * 4),
    degrees=st.floats(-15, 15),
    mirror=st.sampled_from([1, -1]),
    padding=st.integers(0, 60),
    gamma=st.floats(0.7, 1.4),
)
def test_any_mix_of_changes_is_a_copy_and_another_chest_is_not(
    seed, edges, degrees, mirror, padding, gamma
):
    """SciPy makes these copies, where `planted` uses Pillow."""
    original, (left, top, right, bottom) = np.asarray(chest(seed)), edges
    turned = ndimage.rotate(255 * (original / 255) ** gamma, degrees, reshape=False, order=1)
    cropped = turned[top : 192 - bottom, left : 192 - right][:, ::mirror]
    copy = np.pad(cropped, [(padding, 0), (0, padding // 2)]).round().astype(np.uint8)
    assert alike(original, copy) and alike(copy, original)
    assert not alike(chest(seed + 1), copy)


def test_a_wide_xray_matches_its_squeezed_padded_and_cropped_squares():
    wide = chest(0).resize((340, 200))
    for square in (Image.Image.resize, ImageOps.pad, ImageOps.fit):
        assert alike(wide, square(wide, (160, 160)))


def labelled(image, frame=0):
    image = ImageOps.expand(image, frame, 230)
    for line in range(2):
        ImageDraw.Draw(image).text((4, 4 + 12 * line), "PORTABLE AP ERECT", 255, stroke_width=1)
    return image


def test_text_and_frames_neither_make_a_copy_nor_hide_one(tmp_path):
    blank = [Image.new("L", (192, 192), grey) for grey in (0, 40)]
    framed = [labelled(image, 12) for image in [*map(chest, range(8)), *blank]]
    assert groups(tmp_path, [*framed, chest(0), labelled(chest(1))]) == [*range(10), 0, 1]


def test_a_patients_next_xray_is_no_copy():
    assert not any(alike(chest(seed, 128), chest(seed, 128, day=1)) for seed in range(20))


def test_images_without_detail_match_nothing(tmp_path):
    shapes = [(1, 1), (1, 500), (700, 2), (64, 64)]
    flat = [np.full(shape, 90, np.uint8) for shape in shapes]
    ramp = np.tile(np.arange(200, dtype=np.uint8), (200, 1))
    assert groups(tmp_path, [*flat, ramp, ramp // 2]) == list(range(6))
    assert groups(tmp_path, flat[:1]) == [0]


@given(st.lists(st.integers(0, 9), min_size=1, max_size=12))
def test_the_search_finds_the_groups_that_were_made(tmp_path_factory, seeds):
    images = [resize(texture(seed), 64 + n) for n, seed in enumerate(seeds)]
    assert (
        groups(tmp_path_factory.mktemp("search"), images)
        == pd.factorize(np.array(seeds))[0].tolist()
    )


def test_crowds_of_close_copies_are_joined_without_comparing_every_pair(tmp_path):
    whole, random = chest(0), np.random.default_rng(0)
    images = [
        np.asarray(view) + random.integers(0, 2, view.size, np.uint8)
        for view in (whole, whole.crop((19, 19, 173, 173)))
        for _ in range(30)
    ]
    xrays = files(tmp_path, [*images, chest(1)])
    assert copy_groups(xrays).value_counts().tolist() == [60, 1]
    assert len(matches(xrays)) < 60 * 59 / 2 / 3


def test_a_verdict_depends_on_neither_the_order_nor_the_other_images(tmp_path):
    xrays = files(tmp_path, [texture(0), texture(0)[4:, :-5], *map(texture, range(1, 40))])
    assert len(alone := matches(xrays[:2])) == 1
    pd.testing.assert_frame_equal(matches(xrays[::-1]), alone)


def test_connect_follows_chains():
    names = pd.Series(list("dcbae"))
    assert connect(names, pd.Series(["d", "x"]), pd.Series(["x", "b"])).tolist() == list("bcbae")


def test_pairs_and_overlap(tmp_path):
    blank = [np.full((64, 64), level, np.uint8) for level in (0, 200)]
    images = [texture(0), texture(0), resize(texture(0), 90) // 2, texture(1), *blank]
    labels = ["covid", "covid", "normal", "covid", "covid", "covid"]
    xrays = on_disk(tmp_path, images, labels, split=["train", "train", "test"] * 2)
    xrays["group"] = copy_groups(xrays)
    pairs = copy_pairs(xrays)
    agreement = {frozenset(rows): agree for rows, agree in pairs["labels_agree"].items()}
    assert agreement == {
        frozenset({0, 1}): True,
        frozenset({0, 2}): False,
        frozenset({1, 2}): False,
    }
    assert pairs["similarity"].min() >= THRESHOLD and pairs["similarity"].iloc[-1] == 1
    counts = count_overlap(xrays)[["ours", "n"]].to_numpy().tolist()
    assert counts == [[2, 4], [2, 4], [1, 2], [0, 2]]


def test_every_pair_of_a_large_group_is_listed(tmp_path):
    xrays = files(tmp_path, [resize(texture(0), 64 + n) for n in range(16)]).assign(split="test")
    pairs = copy_pairs(xrays.assign(group=copy_groups(xrays)))
    assert len(pairs) == 16 * 15 / 2 and pairs["similarity"].count() == len(matches(xrays))


def test_too_many_pairs_to_list_are_refused():
    with pytest.raises(InputError, match="x.png has 2,000 copies"):
        copy_pairs(manifest([2001, 0, 0], group="one", path="x.png"))


def test_the_demos_copies_are_those_that_were_drawn(demo):
    xrays = load_manifest(demo, demo.audit.datasets)
    drawn = sum(exact + altered for *_, exact, altered in phantom_sets.COPIES)
    assert len(xrays) - xrays["group"].nunique() == drawn

    originals = xrays.drop_duplicates("group")[::30]
    assert planted.recall(originals, planted.CHANGES, xrays)["ours"].mean() >= 0.95
    assert planted.false_matches(originals, xrays)["ours"].max() == 0


def test_planted_copies_show_misses_and_wrong_matches(tmp_path):
    xrays = files(tmp_path, [chest(0), chest(0).resize((150, 150)), chest(1)])  # in three groups
    changes = {"kept": lambda image, _: image, "blank": lambda image, _: image.point(lambda _: 0)}
    assert planted.recall(xrays, changes)["ours"].tolist() == [1, 0]
    wrong = planted.false_matches(xrays[:1], xrays.assign(patient=["a", "b", "c"]))
    assert wrong["ours"].tolist() == [1, 0]
    xrays = xrays.assign(patient=["a", "b", "c"], group=[0, 0, 1])
    wrong = planted.false_matches(xrays[2:], xrays)
    assert wrong["ours"].tolist() == pytest.approx([0, 2 / 3])


def test_the_finder_needs_no_tensorflow():
    check = "import sys, helpers.data.copies; sys.exit('tensorflow' in sys.modules)"
    subprocess.run([sys.executable, "-c", check], check=True)
