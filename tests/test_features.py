import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from mrmr import mrmr_classif
from skimage.feature import graycomatrix, graycoprops

import helpers
from helpers.errors import InputError
from helpers.fast.glcm import ANGLES, DISTANCES, PROPERTIES
from helpers.phantoms.drawing import draw


def reference(image, distances, angles):
    matrices = graycomatrix(image, distances, angles)
    return np.concatenate([graycoprops(matrices, name).ravel() for name in PROPERTIES])


def test_glcm_equals_scikit_images_and_no_feature_repeats():
    images = np.stack([draw("covid", 1).image, np.full((128, 128), 7, np.uint8)])
    ours = helpers.glcm_features(images)
    assert ours.shape == (2, 144) and len(set(ours[0])) == 144
    for row, image in zip(ours, images, strict=True):
        np.testing.assert_allclose(row, reference(image, DISTANCES, ANGLES), rtol=1e-10, atol=1e-10)


@given(
    arrays(np.uint8, array_shapes(min_dims=2, max_dims=2, max_side=12)),
    st.integers(1, 14),
    st.floats(-7, 7),
)
def test_glcm_at_any_shape_and_offset(image, distance, angle):
    ours = helpers.glcm_features(image[None], [distance], [angle])[0]
    theirs = reference(image, [distance], [angle])
    # scikit-image's rounding error hides a zero variance, where the correlation is 1 by definition
    compared = slice(5 if ours[5] == 1 else 6)
    np.testing.assert_allclose(ours[compared], theirs[compared], rtol=1e-9, atol=1e-9)


def test_glcm_refuses_other_arrays():
    with pytest.raises(InputError, match="uint8"):
        helpers.glcm_features(np.zeros((2, 8, 8)))


def test_mrmr_picks_what_the_library_picks():
    random = np.random.default_rng(0)
    hidden = random.normal(size=(300, 6))
    X = pd.DataFrame(hidden @ random.normal(size=(6, 40)) + random.normal(size=(300, 40)))
    X, y = X.add_prefix("f").assign(dead=0.0), pd.Series(hidden[:, :3].argmax(axis=1))
    ours = helpers.select_mrmr(X, y, 15)
    assert ours == mrmr_classif(X, y, 15, relevance="rf", n_jobs=1, show_progress=False)
    assert sorted(helpers.select_mrmr(X[["dead", "f0", "f1"]], y, 3)) == ["f0", "f1"]


@pytest.mark.parametrize("module, warns", [("mrmr", False), ("helpers.fast.mrmr", True)])
def test_our_mrmr_leaves_warnings_on_where_the_library_silences_them(module, warns):
    code = f"import warnings, {module}; warnings.warn('heard')"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, check=True)
    assert (b"heard" in done.stderr) == warns
