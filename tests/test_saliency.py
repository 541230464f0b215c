import io

import numpy as np
import pytest
from makers import made_by, on_disk
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image
from scipy.special import expit

from helpers import fast
from helpers.networks import find_network, keras, network_blocks
from helpers.phantoms.drawing import draw
from helpers.stronger.explanation import explained
from helpers.stronger.opening import open_model

METHODS = {
    "occlusion": lambda xrays, model: fast.occlusion_maps(xrays, model, 0.25, 0.125)[0],
    "Grad-CAM": lambda xrays, model: made_by("10", "grad_cam")(xrays, model)[0],
}


def classifier(pixels, features, classes):
    pooled = keras.layers.GlobalAveragePooling2D()(features)
    return keras.Model(pixels, keras.layers.Dense(classes, use_bias=False)(pooled))


@pytest.mark.parametrize("method", METHODS)
def test_heat_falls_on_the_known_evidence_of_each_class(method, tmp_path):
    """Class 0 counts very bright pixels, and class 1 very dark ones."""
    pixels = keras.Input((64, 64, 1))
    detectors = keras.layers.Conv2D(2, 1, activation="relu")(pixels)
    model = classifier(pixels, keras.layers.AveragePooling2D(4)(detectors), 2)
    model.set_weights([np.reshape([1, -1], (1, 1, 1, 2)), np.array([-200, 55]), np.eye(2)])
    image = np.full((64, 64), 128, np.uint8)
    image[8:20, 44:56], image[40:52, 12:24] = 255, 0
    bright, dark = np.maximum(METHODS[method](on_disk(tmp_path, [image], ["covid"]), model), 0)
    assert bright[:32, 32:].sum() > 0.95 * bright.sum() > 0
    assert dark[32:, :32].sum() > 0.8 * dark.sum() > 0


@pytest.mark.parametrize("method", METHODS)
def test_heat_changes_when_the_weights_are_randomised(method, tmp_path):
    keras.utils.set_random_seed(0)
    blocks = network_blocks(keras.Input((96, 96, 1)), find_network("mobilenetv2"))
    model, image = classifier(blocks[0], blocks[7], 8), draw("covid", 0, size=96).image
    before = METHODS[method](on_disk(tmp_path, [image], ["covid"]), model)
    random = np.random.default_rng(0)
    for kernel in (weight for weight in model.weights[:-1] if weight.name == "kernel"):
        kernel.assign(random.permuted(kernel.numpy()))
    after = METHODS[method](on_disk(tmp_path, [image], ["covid"]), model)
    assert np.ptp(before) > 0 and np.ptp(after) > 0
    assert abs(np.corrcoef(before.ravel(), after.ravel())[0, 1]) < 0.5


def heatmap(tmp_path, log_odds, label):
    """How orange each pixel is, less how blue, and the caption."""
    image = np.tile(np.linspace(60, 140, 64).astype(np.uint8), (64, 1)).copy()
    image[::2] += 9
    image[10:18, 10:18], image[44:52, 44:52] = 255, 0
    (path,) = on_disk(tmp_path, [image], ["covid"])["path"]
    model = open_model(lambda pixels: expit(log_odds(pixels)), classes=["no", "yes"], size=64)
    picture = Image.open(io.BytesIO(explained(model, path, label)))
    return np.asarray(picture, int)[:512] @ [1, 0, -1], picture.info["Description"]


def test_a_heatmap_shows_evidence_for_and_against_though_a_grey_patch_sways_the_model(tmp_path):
    def log_odds(pixels):
        is_flat = np.ptp(sliding_window_view(pixels, (12, 12), axis=(1, 2)), axis=(3, 4)) == 0
        bright, dark = (pixels > 250).sum(axis=(1, 2)), (pixels < 5).sum(axis=(1, 2))
        return (bright - dark) / 64 + 3 * is_flat.any(axis=(1, 2))

    for label, sign in {"yes": 1, "no": -1}.items():
        tint, caption = heatmap(tmp_path, log_odds, label)
        assert sign * tint[112, 112] > 100 and sign * tint[384, 384] < -100
        assert abs(tint[400, 100]) < 10 and "Hardly any" not in caption


def test_a_heatmap_without_evidence_says_so(tmp_path):
    tint, caption = heatmap(tmp_path, lambda pixels: np.ones(len(pixels)), "yes")
    assert not tint.any() and "Hardly any evidence" in caption
