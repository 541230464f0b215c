"""A student edits one cell, and the live tables of later notebooks follow."""

import ast
import shutil

import nbformat
import pandas as pd
import pytest
from makers import made_by, profile, variables_of

from helpers.errors import InputError
from helpers.models import load_ensemble
from helpers.notebook import Run, cells
from helpers.phantoms.folders import phantom_folder
from helpers.places import NOTEBOOKS, home
from helpers.stronger.screening import open_model, predict_files

SMALL = """extends: demo
ensemble:
  datasets: [covidqu]
  networks: [mobilenetv2]
  scheduled: {epochs: 3}
  classifiers: {ANN: {schedule: {epochs: 1}}}
multilevel:
  networks:
    - {architecture: mobilenetv2, size: 64, trained_blocks: 1, epochs: 1, learning_rate: 0.01}
  featured: mobilenetv2
  rounds: [{}, {Level 3: 0.5}]
"""


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    return str(profile(tmp_path_factory.mktemp("edits"), SMALL, "small"))


@pytest.fixture
def edit(tmp_path, monkeypatch):
    """Replace text in one cell of a copy of the notebooks."""
    monkeypatch.setattr(cells, "NOTEBOOKS", shutil.copytree(NOTEBOOKS, tmp_path / "notebooks"))

    def replace(number, old, new):
        (path,) = cells.find_notebooks([number])
        notebook = nbformat.read(path, 4)
        (cell,) = (c for c in notebook.cells if c.cell_type == "code" and old in c.source)
        cell.source = cell.source.replace(old, new)
        nbformat.write(notebook, path)

    return replace


def live_table(number, small):
    """What the notebook's last preview cell shows, when that notebook alone is run."""
    variables, notebook = variables_of(number, profile=small), cells.find_notebooks([number])[0]
    tagged = [
        c for c in nbformat.read(notebook, 4).cells if "preview" in c.metadata.get("tags", [])
    ]
    *statements, shown = map(ast.unparse, ast.parse(tagged[-1].source).body)
    exec("\n".join(statements), variables)
    return eval(shown, variables).cells


@pytest.mark.parametrize(
    "old, new",
    [
        ("layers.Dropout(method.head.dropout),", "layers.Dropout(0.3), layers.Dense(4, 'relu'),"),
        ("(first, activation=method.head.activation)", "(first, activation='sigmoid')"),
    ],
)
def test_editing_the_head(edit, small, old, new):
    before = live_table("05", small)
    edit("02", old, new)
    assert not live_table("05", small).equals(before)
    edit("02", new, old)
    assert live_table("05", small).equals(before)


def test_adding_an_svm_and_dropping_lda(edit, small):
    assert list(live_table("06", small)) == ["RF", "LDA", "LR", "ANN"]
    edit("04", "def make_classifiers", "from sklearn.svm import SVC\ndef make_classifiers")
    edit(
        "04",
        '"LDA": LinearDiscriminantAnalysis("lsqr" if shrinkage else "svd", shrinkage)',
        '"SVM": SVC()',
    )
    table = live_table("06", small)
    assert list(table) == ["RF", "SVM", "LR", "ANN"] and table["SVM"].str.fullmatch(r"≈\d+%").all()

    predictions = made_by("04", "classifiers", profile=small).query("features.str.endswith('GLCM')")
    tested = made_by("01", "xrays", profile=small).query("split == 'test'")
    for name, chances in (
        load_ensemble(home() / "runs/small/models/ensemble1").predict(tested).items()
    ):
        stored = predictions[predictions["classifier"] == name].filter(like="p_")
        assert chances.to_numpy() == pytest.approx(stored.to_numpy(), abs=1e-5)
        opened = open_model(home() / "runs/small/models/ensemble1" / name)
        answers = predict_files(opened, tested["path"].tolist()).filter(like="p_")
        assert answers.to_numpy() == pytest.approx(stored.to_numpy(), abs=1e-5)


def test_adding_augmentation(edit, small):
    before = live_table("09", small)
    edit("08", "augmentation = []", "augmentation = [layers.RandomRotation(0.25)]")
    assert not live_table("09", small).equals(before)
    assert variables_of("10", profile=small)["heat"]["MobileNetV2 (Round 2)"].shape == (3, 64, 64)


def test_changing_the_outlier_rule(edit, small):
    before, outliers = live_table("09", small), made_by("07", "levels", profile=small)["Level 3"]
    edit("07", "return 1 - distances[:, 5:].mean(axis=1)", "return thumbnails.mean(axis=1)")
    assert not live_table("09", small).equals(before)
    tested = made_by("08", "rounds", profile=small).query("level == 'Level 3'")
    assert len(set(tested["id"]) - set(outliers["id"])) > 10


def test_a_cell_that_was_run_counts_before_it_is_saved(small, empty_cache):
    Run("01", small).save(xrays=pd.DataFrame({"edited": [1]}))
    assert list(made_by("01", "xrays", profile=small)) == ["edited"]
    with pytest.raises(InputError, match="01_data_cleaning.ipynb does not save typo"):
        made_by("01", "typo", profile=small)


def test_changed_files_reach_later_notebooks(tmp_path, demo):
    shutil.copytree(phantom_folder(demo.phantoms) / "mostafiz", tmp_path / "mostafiz")
    own = profile(tmp_path, "extends: cpu\ndata: .\nensemble: {datasets: [mostafiz]}")
    before = made_by("06", "matched", profile=own)
    next((tmp_path / "mostafiz/Normal").iterdir()).unlink()
    assert not made_by("06", "matched", profile=own).equals(before)
