import subprocess
import sys
import time
from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from makers import CLASSES, manifest, on_disk, texture
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from helpers.cache import CHUNK, cached, entries, fingerprint, per_image
from helpers.errors import InputError
from helpers.images.edits import edited
from helpers.images.pixels import load_pixels

pytestmark = pytest.mark.usefixtures("empty_cache")


def cell(source, **names):
    exec(source, namespace := {"__name__": "__main__", "cached": cached, **names})
    return namespace


def test_an_edited_function_never_gets_an_old_result(capsys):
    source = """
scale = 2
def lift(x): return x + 1
@cached
def total(values, offset=0):
    print(end="ran ")
    return lift(sum(scale * v for v in values)) + offset
"""
    edits = [("", ""), ("lift(x):", "lift(x): # a remark\n"), ("= 2", "= 3"), ("x + 1", "x - 1")]
    edits += [("=0", "=5"), ("+ offset", "* offset")]
    totals = [cell(source.replace(*edit))["total"](np.arange(3)) for edit in edits]
    assert totals == [7, 7, 10, 5, 12, 0] and capsys.readouterr().out.count("ran") == 5


def test_what_behaves_differently_has_another_fingerprint():
    def values():
        xrays = manifest([1, 1, 0])
        turned = xrays.assign(label=xrays["label"].cat.reorder_categories(CLASSES[::-1]))
        return [
            *(SVC(), SVC(C=2), make_pipeline(StandardScaler(), SVC())),
            SVC().fit([[0], [1]], [0, 1]),
            *(partial(round, ndigits=n) for n in (1, 2)),
            *(cell(f"class A:\n def f(self): return {n}")["A"]() for n in (1, 2)),
            *(xrays, turned, xrays.set_axis([5, 6]), np.eye(2), np.eye(2).ravel()),
        ]

    first = [*map(fingerprint, values())]
    assert first == [*map(fingerprint, values())] and len(set(first)) == len(first)


def test_fingerprints_are_the_same_in_another_process():
    values = "pandas.DataFrame({'a': ['x']}), {'b', 'c'}, lambda x: x in {'d', 'e'}"
    code = f"import pandas, helpers.cache as c; print(c.fingerprint({values}), end='')"
    printed = {subprocess.check_output([sys.executable, "-c", code]) for _ in range(2)}
    assert len(printed) == 1 and len(printed.pop()) == 20


@per_image("Numbers")
def numbers(xrays):
    print(end="." * len(xrays))
    return np.array([[int(image, 16)] * 50 for image in xrays["id"]])


def test_each_image_is_computed_once(capsys):
    xrays = manifest([10, 0, 0])
    numbers(xrays[:6])
    assert numbers(xrays.iloc[[9, 1, 9]])[:, 0].tolist() == [9, 1, 9]
    assert numbers.on_disk(xrays[:6])[[4, 2]][:, 0].tolist() == [4, 2]
    assert capsys.readouterr().out == "." * 7


@given(st.integers(0, 400), st.integers(1, 400), st.booleans())
def test_a_damaged_entry_is_computed_again(start, length, truncated):
    xrays, square = manifest([3, 0, 0]), cached(lambda n: np.arange(n) ** 2)
    before = numbers(xrays), square(60)
    for path in filter(lambda path: path.is_file(), entries.locate().rglob("*")):
        whole = path.read_bytes()
        rest = b"" if truncated else bytes(length) + whole[start + length :]
        path.write_bytes(whole[:start] + rest)
    np.testing.assert_equal((numbers(xrays), square(60)), before)


SCRIPT = """
import sys, time, pathlib, numpy as np, pandas as pd
from helpers.cache import per_image
@per_image("Test")
def numbers(rows):
    if sys.argv[1] == "stall" and rows.index[0] >= 128:
        open("halfway", "w")
        time.sleep(60)
    print(end="." * len(rows), file=sys.stderr)
    return np.repeat(rows.index.to_numpy()[:, None], 9000, 1)
print(numbers(pd.DataFrame({"id": [f"{n:020x}" for n in range(200)]}))[:, -1].sum())
"""


def start(folder, mode):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen([sys.executable, "-c", SCRIPT, mode], cwd=folder, text=True, **pipes)


def test_a_killed_run_resumes(tmp_path):
    with start(tmp_path, "stall") as process:
        while not (tmp_path / "halfway").exists() and process.poll() is None:
            time.sleep(0.05)
        process.kill()
    total, computed = start(tmp_path, "go").communicate()
    assert int(total) == sum(range(200)) and "." * CHUNK in computed and computed.count(".") < 90


def test_runs_may_share_an_empty_cache(tmp_path):
    runs = [start(tmp_path, "go") for _ in range(3)]
    assert [int(run.communicate()[0]) for run in runs] == [sum(range(200))] * 3


def test_what_cannot_fit_in_memory_is_refused_after_one_chunk(capsys):
    @per_image("Huge")
    def huge(rows):
        print(len(rows))
        return np.broadcast_to(np.float32(0), (len(rows), 10**11))

    with pytest.raises(InputError, match="^Huge needs .* over half of this machine's memory"):
        huge(manifest([200, 0, 0]))
    assert capsys.readouterr().out == f"{CHUNK}\n"


def test_a_second_edit_follows_the_first(tmp_path):
    xrays = on_disk(tmp_path, [texture(0)], ["covid"])
    once = edited(xrays, lambda image, row: np.roll(image, int(row.id, 16) % 60 + 1))
    twice = edited(once, lambda image, _: image // 2)
    assert np.array_equal(load_pixels(twice, 64), load_pixels(once, 64) // 2)
    assert twice["id"][0] != edited(xrays, lambda image, _: image // 2)["id"][0]
