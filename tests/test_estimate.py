"""What a long run says before it starts, and when it refuses."""

import json
import re
import shutil
import sys
from types import SimpleNamespace

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from helpers.cache import entries
from helpers.errors import InputError
from helpers.notebook import estimate, workload
from helpers.notebook.cells import find_notebooks
from helpers.notebook.workload import Counts
from helpers.places import NOTEBOOKS, PROJECT
from helpers.settings import load_profile

PAPER = load_profile("paper")
NUMBERS = [path.name[:2] for path in find_notebooks([])]


@pytest.fixture
def announce(monkeypatch, empty_cache, capsys):
    """What is printed on two cores, for data sets of 1,000 X-rays and with so many GB free."""
    splits = ["train"] * 700 + ["validation"] * 100 + ["test"] * 200
    xrays = pd.concat(pd.DataFrame({"split": splits, "folder": name}) for name in PAPER.datasets)
    monkeypatch.setattr(estimate, "load_manifest", lambda _, names: xrays.query("folder in @names"))
    monkeypatch.setattr(estimate, "describe_machine", lambda: {"device": "CPU", "cores": 2})

    def said(*numbers, free=1000, on_drive=1000, settings=PAPER):
        def usage(path):
            return SimpleNamespace(free=1e9 * (on_drive if path.name == "drive" else free))

        monkeypatch.setattr(shutil, "disk_usage", usage)
        estimate.announce(settings, numbers or NUMBERS)
        return capsys.readouterr().out

    return said


def hold(path, gigabytes):
    """A file that seems so large, and takes no room."""
    path.parent.mkdir(parents=True)
    with path.open("wb") as file:
        file.truncate(int(gigabytes * 1e9))


def test_only_a_long_run_is_announced(announce, demo, monkeypatch):
    assert re.fullmatch(r"Rough estimate, from an empty cache: \d+ days and .* GB\.\n", announce())
    assert announce("01", "07") == announce("audit") == "" != announce("08")
    monkeypatch.delattr(estimate, "load_manifest")
    assert announce(settings=demo) == ""


def test_an_audit_costs_no_more_past_its_sample():
    def seconds(xrays, sample):
        audit = PAPER.audit.model_copy(update={"sample": sample})
        settings = PAPER.model_copy(update={"audit": audit})
        steps = workload.steps(settings, {"audit"}, lambda *_: Counts(xrays, 0, xrays // 4))
        return sum(step.seconds for step in steps)

    assert estimate.LONG < seconds(30_000, 2000) == seconds(300_000, 2000) < seconds(30_000, None)


def test_a_short_disk_stops_it_unless_the_cache_has_the_results(announce, monkeypatch):
    with pytest.raises(InputError, match=r"about 7\.\d GB more in .*cache, where 3\.0 GB are free"):
        announce("08", free=3)
    hold(entries.locate("_encode", "another notebook's"), 6)
    with pytest.raises(InputError, match="CXR_REPRO_CHECK_DISK=0"):
        announce("08", free=3)
    with monkeypatch.context() as patch:
        patch.setenv("CXR_REPRO_CHECK_DISK", "0")
        assert "left" not in announce("08", free=3)
    hold(entries.locate("_fit_keras", "trained"), 6)
    assert re.search(r"days and 1\.\d GB are left", announce("08", free=3))


def test_the_trainings_need_their_room_on_the_drive(announce, monkeypatch, tmp_path):
    monkeypatch.setenv("CXR_REPRO_DRIVE", str(tmp_path / "drive"))
    with pytest.raises(InputError, match="set CXR_REPRO_DRIVE"):
        announce("08", on_drive=3)
    announce("08", free=3)
    hold(tmp_path / f"drive/v{entries.VERSION}/_fit_keras/trained", 6)
    assert "are left" in announce("08", on_drive=3)


def test_colab_is_told_of_the_drive_until_it_has_one(announce, monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "google.colab", SimpleNamespace())
    assert "drive.mount" in announce("08")
    monkeypatch.setenv("CXR_REPRO_DRIVE", str(tmp_path / "MyDrive/drive"))
    with pytest.raises(InputError, match="MyDrive, which is not there: mount it"):
        announce("08")
    (tmp_path / "MyDrive").mkdir()
    assert "drive.mount" not in announce("08")


def totals(settings, numbers, count):
    steps = list(workload.steps(settings, set(numbers), count))
    return sum(step.seconds for step in steps), sum(step.size for step in steps)


@pytest.mark.parametrize("paper, slower", [("ensemble", 4.5), ("multilevel", 2.5)])
def test_the_time_is_within_a_factor_of_two_of_the_committed_runs(paper, slower):
    """`slower` is the ratio of docs/performance.md's GFLOP/s, for a run on its slower cores."""
    record = json.loads((PROJECT / "figures/cpu" / paper / "run.json").read_bytes())
    section = type(getattr(PAPER, paper)).model_validate(record["settings"][paper])
    settings = PAPER.model_copy(update={paper: section, "repeats": record["settings"]["repeats"]})
    images = [sum(data["images"].values()) for data in record["data"].values()]
    sizes = dict(zip(section.datasets, images, strict=True))

    def count(_, names):
        tested = sum(sizes[name] for name in names if name.startswith("dataset"))
        rest = sum(map(sizes.get, names)) - tested
        return Counts(0.72 * rest, 0.08 * rest, 0.2 * rest + tested)

    took = sum(times["since_cache_was_empty"] for times in record["seconds"].values())
    seconds, _ = totals(settings, (name[:2] for name in record["seconds"]), count)
    assert took / 2 < seconds * slower < took * 2


@given(st.sets(st.sampled_from(NUMBERS)), st.sampled_from(NUMBERS), st.integers(0, 10**5))
def test_more_notebooks_and_xrays_never_cost_less(numbers, another, xrays):
    less = totals(PAPER, numbers, lambda *_: Counts(xrays, xrays, xrays))
    more = totals(PAPER, {*numbers, another}, lambda *_: Counts(xrays + 1, xrays, xrays))
    assert 0 <= less[0] <= more[0] and 0 <= less[1] <= more[1]


def test_the_estimate_looks_for_functions_that_exist():
    files = [*(PROJECT / "src").rglob("*.py"), *NOTEBOOKS.glob("*.ipynb")]
    defined = set(re.findall(r"def (\w+)", "".join(path.read_text("utf-8") for path in files)))
    kinds = "FEATURES", "INPUTS", "TRAININGS", "ANSWERS", "PATCHES"
    assert {name for kind in kinds for name in getattr(workload, kind)} <= defined
