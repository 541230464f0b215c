import subprocess
import sys
import time

import numpy as np
import pytest
from makers import manifest

from helpers.cache import fingerprint, step
from helpers.errors import InputError
from helpers.images.pixels import CHUNK, per_image

pytestmark = pytest.mark.usefixtures("empty_cache")


def test_a_step_is_keyed_by_content_and_version():
    calls = []

    def total(values, scale=1):
        calls.append(scale)
        return values.sum() * scale

    first, values = step(1)(total), np.arange(6.0).reshape(2, 3)
    assert [first(values), first(np.asfortranarray(values), scale=1), first(values, 2)] == [
        15,
        15,
        30,
    ]
    assert calls == [1, 2]
    first(values.reshape(3, 2)), step(2)(total)(values)
    assert calls == [1, 2, 1, 1]


def test_fingerprints_are_the_same_in_another_process():
    code = "from helpers.cache import *; print(fingerprint(pd.DataFrame({'a': ['x']}), np.eye(2)))"
    printed = subprocess.check_output([sys.executable, "-c", code], text=True).strip()
    assert printed == fingerprint(manifest([1, 0, 0], a="x")[["a"]], np.eye(2))


def numbers(rows):
    return np.array([[int(image, 16)] for image in rows["id"]])


def test_each_image_is_computed_once():
    xrays, met = manifest([10, 0, 0]), []

    def compute(rows):
        met.extend(rows["id"])
        return numbers(rows)

    per_image(xrays[:6], "test", "key", compute)
    assert per_image(xrays.iloc[[9, 1, 9]], "test", "key", compute).ravel().tolist() == [9, 1, 9]
    assert len(met) == 7


def test_a_killed_run_resumes(tmp_path):
    code = f"""
import time, pathlib, numpy as np, pandas as pd
from helpers.images.pixels import per_image
def compute(rows):
    if rows.index[0] >= {2 * CHUNK}:
        pathlib.Path({str(tmp_path / "halfway")!r}).touch()
        time.sleep(60)
    return rows.index.to_numpy()[:, None]
per_image(pd.DataFrame({{"id": [f"{{n:020x}}" for n in range(200)]}}), "test", "key", compute)
"""
    with subprocess.Popen([sys.executable, "-c", code]) as process:
        while not (tmp_path / "halfway").exists() and process.poll() is None:
            time.sleep(0.05)
        process.kill()
    result = per_image(manifest([200, 0, 0]), "test", "key", lambda rows: -numbers(rows)).ravel()
    assert result.tolist() == [n if n < 2 * CHUNK else -n for n in range(200)]


def test_features_too_large_for_memory_are_refused_after_one_chunk():
    with pytest.raises(InputError, match="Flat needs .* GB"):
        per_image(manifest([9, 0, 0]), "Flat", 0, lambda _: np.broadcast_to(0.0, (9, 10**11)))


def test_what_cannot_fit_in_memory_is_refused_after_one_chunk():
    chunks = []

    def huge(rows):
        chunks.append(len(rows))
        return np.broadcast_to(np.float32(0), (len(rows), 10**11))

    with pytest.raises(InputError, match="^Huge needs .* over half of this machine's memory"):
        per_image(manifest([200, 0, 0]), "Huge", "huge", huge)
    assert chunks == [CHUNK]
