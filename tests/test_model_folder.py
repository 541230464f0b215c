"""Format 1 of the model folder, written out by hand. Every later release must still read it so."""

import hashlib
import json

import numpy as np
import pytest
from makers import texture
from PIL import Image
from safetensors.numpy import load_file, save_file

from helpers.errors import InputError
from helpers.networks.weights import find_network
from helpers.stronger.model_folder import load_model, save_model
from helpers.stronger.screening import predict_files

NORM = ["gamma", "beta", "moving_mean", "moving_variance"]
HEAD = {
    **{"patch.kernel": (1, 1, 384, 4), "neighbours.kernel": (3, 3, 4, 4)},
    **{f"{part}.bias": 4 for part in ("patch", "neighbours")},
    **{f"{part}_norm.{name}": 4 for part in ("patch", "neighbours") for name in NORM},
    **{"logits.kernel": (8, 2), "logits.bias": 2},
}
SHAPES = {
    **{f"head{member}_{name}": shape for member in range(2) for name, shape in HEAD.items()},
    **{"centre": 384, "spread": 384, "linear.kernel": (2, 2, 2304), "linear.bias": (2, 2)},
    **{"typical.mean": 384, "typical.layout": (16, 16)},
}
CARD = {
    "format": 1,
    "classes": ["ill", "well"],
    "preprocessing": {
        "picture": "8-bit grey, bone bright",
        "resize": "bilinear, antialiased, to a square",
        "colours": "ImageNet mean and deviation",
    },
    "encoder": {"size": 56, "blocks": 2},
    "heads": {
        **{"members": 2, "width": 4, "dropout": 0.3, "epochs": 1},
        **{"fewest_steps": 1, "learning_rate": 0.003, "batch": 16},
    },
    "blend": [1.5, 0.25],
}


@pytest.fixture
def folder(tmp_path):
    (folder := tmp_path / "model").mkdir()
    trained = {"typical.precision": np.eye(384), "typical.limits": np.array([1e3, -1])}
    for number, (name, shape) in enumerate(SHAPES.items()):
        wave = np.sin(np.arange(np.prod(shape)) ** 2 + number).reshape(shape) / 3
        trained[name] = (wave + name.endswith(("spread", "variance", "gamma"))).astype(np.float32)
    save_file(trained, folder / "trained.safetensors")
    (folder / "dinov2.safetensors").symlink_to(find_network("dinov2").path)
    sums = {p.name: hashlib.sha256(p.read_bytes()).hexdigest()[:20] for p in folder.iterdir()}
    (folder / "model.json").write_text(json.dumps(CARD | {"sha256": sums}))
    return folder


def test_format_1_gives_the_probabilities_that_it_always_has(folder, tmp_path):
    paths = [str(tmp_path / f"{seed}.png") for seed in range(3)]
    for seed, path in enumerate(paths):
        Image.fromarray(texture(seed) // (seed + 1)).save(path)
    assert predict_files(load_model(folder), paths)["p_ill"].tolist() == pytest.approx(
        [0.1006, 0.0862, 0.0504], abs=2e-3
    )


def test_saving_keeps_all_that_was_loaded(folder, tmp_path):
    save_model(load_model(folder), again := tmp_path / "again")
    np.testing.assert_equal(*(load_file(f / "trained.safetensors") for f in (folder, again)))
    assert json.loads((again / "model.json").read_text()).items() >= CARD.items()


@pytest.mark.parametrize(
    "change, message",
    [
        ({"format": 2, "classes": None}, "needs a newer cxr-repro"),
        ({"classes": ["a", "b", "c"]}, "classes do not fit"),
        ({"blend": "high"}, "model.json is damaged: blend"),
        ({"sha256": {}}, "damaged, or belongs to another model"),
    ],
)
def test_a_model_that_cannot_be_trusted_is_refused(folder, change, message):
    card = folder / "model.json"
    card.write_text(json.dumps(json.loads(card.read_text()) | change))
    with pytest.raises(InputError, match=message):
        load_model(folder)


def test_a_folder_without_a_model_is_named(tmp_path):
    with pytest.raises(InputError, match="is not a model folder.*model.json"):
        load_model(tmp_path)
