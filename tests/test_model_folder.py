"""The model folder's formats, written out by hand. Every later release must still read them so."""

import hashlib
import json
import os
import shutil
from dataclasses import replace
from itertools import count
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from makers import texture
from PIL import Image
from safetensors.numpy import load_file, save_file

from helpers.errors import InputError
from helpers.networks.weights import find_network
from helpers.stronger.model_folder import load_model, require_room, save_model
from helpers.stronger.saving import records_folder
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


DECODER = {"decoder.0": (8, 8, 2, 384), "decoder.1": 2}
LUNGS = {"format": 2, "lungs": {"size": 28, "blocks": 3}}


def written(folder, shapes, card, **more):
    folder.mkdir()
    trained = {"typical.precision": np.eye(384), "typical.limits": np.array([1e3, -1])}
    for number, (name, shape) in enumerate(shapes.items()):
        wave = np.sin(np.arange(np.prod(shape)) ** 2 + number).reshape(shape) / 3
        trained[name] = (wave + name.endswith(("spread", "variance", "gamma"))).astype(np.float32)
    save_file(trained | more, folder / "trained.safetensors")
    (folder / "dinov2.safetensors").symlink_to(find_network("dinov2").path)
    sums = {p.name: hashlib.sha256(p.read_bytes()).hexdigest()[:20] for p in folder.iterdir()}
    (folder / "model.json").write_text(json.dumps(card | {"sha256": sums}))
    return folder


@pytest.fixture
def folder(tmp_path):
    return written(tmp_path / "model", SHAPES, CARD)


def chances(folder):
    paths = [str(folder.with_name(f"{seed}.png")) for seed in range(3)]
    for seed, path in enumerate(paths):
        Image.fromarray(texture(seed) // (seed + 1)).save(path)
    return predict_files(load_model(folder), paths)["p_ill"].tolist()


def test_format_1_gives_the_probabilities_that_it_always_has(folder):
    assert chances(folder) == pytest.approx([0.1006, 0.0862, 0.0504], abs=2e-3)


def test_format_2_does_too_with_a_segmenter_that_needs_more_blocks(tmp_path):
    shapes = SHAPES | DECODER | {"linear.kernel": (2, 2, 768)}
    layers = np.fromfile(Path(__file__).with_name("decoder.json"), np.uint8)
    folder = written(tmp_path / "model", shapes, CARD | LUNGS, decoder=layers)
    save_model(load_model(folder), again := tmp_path / "again")
    assert chances(folder) == chances(again) == pytest.approx([0.0294, 0.0352, 0.0194], abs=1e-3)


def test_saving_keeps_all_that_was_loaded(folder, tmp_path):
    save_model(load_model(folder), again := tmp_path / "again")
    np.testing.assert_equal(*(load_file(f / "trained.safetensors") for f in (folder, again)))
    assert json.loads((again / "model.json").read_text()).items() >= (CARD | {"format": 2}).items()


@pytest.mark.parametrize(
    "change, message",
    [
        ({"format": 3, "classes": None}, "needs a newer cxr-repro"),
        ({"classes": ["a", "b", "c"]}, "classes do not fit"),
        ({"blend": "high"}, "model.json is damaged: blend"),
        ({"sha256": {}}, "damaged, or belongs to another model"),
    ],
)
def test_a_model_that_cannot_be_trusted_is_refused(folder, change, message):
    edit(folder, change)
    with pytest.raises(InputError, match=message):
        load_model(folder)


def edit(folder, change):
    card = folder / "model.json"
    card.write_text(json.dumps(json.loads(card.read_text()) | change))


@pytest.mark.parametrize(
    "change",
    [{"classes": ["well", "ill"]}, {"blend": [0.25, 1.5]}, {"encoder": {"size": 56, "blocks": 1}}],
)
def test_a_new_model_notices_an_edit(folder, tmp_path, change):
    save_model(load_model(folder), new := tmp_path / "new")
    edit(new, {})
    assert load_model(new).classes == CARD["classes"]
    edit(new, change)
    with pytest.raises(InputError, match=f"was edited: the model has {next(iter(change))}"):
        load_model(new)


def test_a_model_opens_whatever_batch_it_was_trained_with(folder):
    edit(folder, {"heads": CARD["heads"] | {"batch": 4096}})
    assert load_model(folder).committee.heads.batch == 4096


@pytest.mark.parametrize("text", ['{"format": "layers-model"}', '{"format": 1}', "[", ""])
def test_another_tools_model_is_never_replaced(tmp_path, text):
    (tmp_path / "model.json").write_text(text)
    with pytest.raises(InputError, match="is not a model"):
        require_room(tmp_path, overwrite=True)


def test_a_users_folder_is_never_taken_for_the_records(tmp_path):
    (mine := tmp_path / "model-records").mkdir()
    (mine / "split.csv").write_text("mine")
    with pytest.raises(InputError, match="model-records is where"):
        require_room(tmp_path / "model", overwrite=True)


def killed_saves(model, start, monkeypatch, **tables):
    """Save into `start`, and copy it as a kill before each change to the disk would leave it."""
    copies, numbers = [], count()

    def after_copying(operation):
        def run(*arguments, **options):
            copies.append(start.with_name(f"killed{next(numbers)}"))
            shutil.copytree(start, copies[-1])
            if records_folder(start).exists():
                shutil.copytree(records_folder(start), records_folder(copies[-1]))
            return operation(*arguments, **options)

        return run

    with monkeypatch.context() as patch:
        for name in ("fsync", "rename", "replace", "unlink", "rmdir"):
            patch.setattr(os, name, after_copying(getattr(os, name)))
        save_model(model, start, overwrite=True, **tables)
    return [*copies, start]


@pytest.fixture
def small(folder, monkeypatch):
    """A model whose saved backbone is a single number, as it is copied many times."""
    blocks = "helpers.stronger.model_folder._blocks_in_use"
    monkeypatch.setattr(blocks, lambda *_: {"embeddings.": np.zeros(1)})
    return load_model(folder)


def test_a_killed_save_leaves_the_old_model_or_the_new(small, tmp_path, monkeypatch):
    old, new = (pd.DataFrame({"of": [name]}) for name in ("ill", "new"))
    trained = pd.DataFrame({"path": ["a.png"], "id": "1", "patient_names": [[]]})
    records = trained, {"split.csv": b"ill", "unreadable.csv": b"ill"}
    save_model(small, target := tmp_path / "target", scores=old, records=records)
    (target / "unreadable.csv").write_text("as an earlier release kept it")
    (target / "notes.txt").write_text("mine")
    model, found = replace(small, classes=["new", "well"]), set()
    for copy in killed_saves(
        model, target, monkeypatch, scores=new, records=(trained, {"split.csv": b"new"})
    ):
        if (copy / "scores.csv").exists():  # even before anything opens the folder
            card = json.loads((copy / "model.json").read_text())
            assert pd.read_csv(copy / "scores.csv")["of"][0] == card["classes"][0]
        found.add(which := load_model(copy).classes[0])
        assert pd.read_csv(copy / "scores.csv")["of"][0] == which
        assert (copy / "unreadable.csv").exists() == (which == "ill")
        assert (records_folder(copy) / "split.csv").read_text() == which
        assert (records_folder(copy) / "unreadable.csv").exists() == (which == "ill")
        assert (copy / "notes.txt").read_text() == "mine"
    assert found == {"ill", "new"}


def test_a_killed_first_save_leaves_a_whole_model_or_room_for_one(small, tmp_path, monkeypatch):
    (target := tmp_path / "target").mkdir()
    for copy in killed_saves(small, target, monkeypatch):
        try:
            save_model(small, copy)
        except InputError as error:
            assert "holds a model already" in str(error)
        assert load_model(copy).classes == small.classes
        assert len(list(copy.iterdir())) == 3


def test_a_folder_without_a_model_is_named(tmp_path):
    with pytest.raises(InputError, match="is not a model folder.*model.json"):
        load_model(tmp_path)
