import pandas as pd
from hypothesis import given
from hypothesis import strategies as st
from makers import CLASSES, manifest

from helpers.data.splits import SPLITS, assign_splits, leaks, matched_sample, split_together
from helpers.scores.published import load_published
from helpers.settings.data import Split

COUNTS = st.lists(st.integers(5, 60), min_size=3, max_size=3)


def test_the_stratified_split_gives_the_papers_table_1(demo):
    xrays = manifest([790, 2519, 1500])
    split = assign_splits(xrays, demo.datasets["mostafiz"].split, 0)
    ours = pd.crosstab(xrays["label"], split).stack()
    theirs = load_published("ensemble", "table1").query(
        "dataset == 'Mostafiz' and metric == 'kept'"
    )
    theirs = theirs.set_index(["class", "split"])["published"]
    assert ours.tolist() == [theirs[key] for key in ours.index]


@given(COUNTS, st.integers(0, 99), st.sampled_from(["stratified", "grouped"]))
def test_the_order_of_the_files_does_not_matter(counts, seed, method):
    xrays, rule = manifest(counts), Split(method=method, test=0.3, validation=0.3)
    shuffled = xrays.sample(frac=1, random_state=seed)
    assert assign_splits(shuffled, rule, seed).sort_index().equals(assign_splits(xrays, rule, seed))


@given(st.lists(st.tuples(st.integers(0, 40), st.none() | st.integers(0, 15)), min_size=2))
def test_a_grouped_split_leaks_nothing(links):
    groups = [f"g{group}" for group, _ in links]
    patients = [patient if patient is None else f"p{patient}" for _, patient in links]
    xrays = manifest([len(links), 0, 0], group=groups, patient=patients)
    tested = assign_splits(xrays, Split(test=0.5), 0) == "test"
    assert not leaks(xrays[tested], xrays[~tested]).any()


def test_added_files_do_not_move_a_grouped_split():
    xrays = manifest([400, 300, 300])
    whole = assign_splits(xrays, Split(), 0)
    assert assign_splits(xrays[::2], Split(), 0).equals(whole[::2])
    assert 160 < (whole == "test").sum() < 240


def test_leaks_are_copies_and_known_patients():
    xrays = manifest([6, 0, 0], group=list("abcade"), patient=[None, "x", None, None, "x", None])
    assert leaks(xrays[3:], xrays[:3]).tolist() == [True, True, False]


def test_the_matched_sample():
    like = manifest([237, 756, 450])
    for available, expected in [
        ([2264, 2204, 2113], [237, 756, 450]),
        ([500, 252, 280], [79, 252, 150]),
    ]:
        sample = matched_sample(manifest(available), like, 0)
        assert sample["label"].value_counts()[CLASSES].tolist() == expected


@given(st.lists(st.integers(1, 8), min_size=3, max_size=3), st.integers(0, 999))
def test_our_split_tests_every_class_that_can_spare_a_patient(patients, seed):
    xrays = manifest([2 * count for count in patients], folder="a")
    xrays["patient"] = (xrays.index // 2).astype(str)
    xrays["split"] = split_together(xrays, {"a": Split()}, seed)
    assert xrays.groupby("patient")["split"].nunique().max() == 1
    for label, count in zip(CLASSES, patients, strict=True):
        splits = {*xrays.loc[xrays["label"] == label, "split"]}
        assert splits >= ({*SPLITS} if count > 2 else {"train"})


def test_a_chain_of_copies_and_patients_leaks():
    xrays = manifest([4, 0, 0], group=list("abbc"), patient=["x", "x", "y", "y"])
    assert leaks(xrays[3:], xrays[:1]).all()
