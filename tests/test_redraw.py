"""The real results, from the committed predictions alone."""

import os
import subprocess
import sys

import pandas as pd
import pytest
from makers import profile

from helpers.errors import InputError
from helpers.notebook import Results, Run, parameters
from helpers.places import PROJECT

COMMITTED = PROJECT / "figures" / "cpu"


@pytest.fixture(scope="module")
def redrawn(tmp_path_factory):
    home = tmp_path_factory.mktemp("redraw")
    for name in ("tensorflow", "huggingface_hub"):
        (home / f"{name}.py").write_text("raise ImportError('redrawing needs none')")
    path = os.pathsep.join([str(home), *sys.path])
    variables = os.environ | {"CXR_REPRO_HOME": str(home), "PYTHONPATH": path}
    subprocess.run([sys.executable, "-m", "helpers.cli", "redraw"], env=variables, check=True)
    return home / "figures"


def test_the_committed_tables_are_what_the_committed_predictions_give(redrawn):
    tables = sorted((redrawn / "cpu-redrawn").glob("*/*.csv"))
    assert len(tables) > 40
    for path in tables:
        committed = pd.read_csv(COMMITTED / path.parent.name / path.name)
        pd.testing.assert_frame_equal(pd.read_csv(path), committed, obj=str(path))
    assert (redrawn / "README.md").read_text() == (PROJECT / "figures/README.md").read_text()


def test_the_index_leads_to_every_figure_that_needs_no_training(redrawn):
    index = (redrawn / "index.html").read_text()
    pictures = [path.relative_to(COMMITTED).with_suffix("") for path in COMMITTED.glob("*/*.png")]
    missing = {path.as_posix() for path in pictures if f"cpu-redrawn/{path}.html" not in index}
    diagrams = {*(f"ensemble/figure{n}" for n in (2, 3, 4, 5)), "multilevel/figure10_block"}
    trained = {"ensemble/figure6", "multilevel/figure8_means", "multilevel/figure9_means"}
    assert missing == diagrams | trained


def test_phantoms_stand_in_for_the_result_only_on_request(tmp_path, monkeypatch):
    monkeypatch.setenv("CXR_REPRO_HOME", str(tmp_path))
    assert "real X-rays" in Results("ensemble", "demo").origin
    assert "phantoms" in (live := Results("ensemble", "demo", "live")).origin
    with pytest.raises(InputError, match="run the first part of this notebook"):
        live.predictions("heads")
    assert Results("ensemble", "paper").source == tmp_path / "figures/paper"


def test_a_path_in_a_parameters_cell_starts_at_the_projects_folder(tmp_path, monkeypatch):
    (tmp_path / "notebooks").mkdir()
    profile(tmp_path, "extends: demo\nseed: 7")
    monkeypatch.setattr(parameters, "PROJECT", tmp_path)
    monkeypatch.chdir(tmp_path / "notebooks")
    assert [Run("01", path).settings.seed for path in ("mine.yaml", "../mine.yaml")] == [7, 7]
