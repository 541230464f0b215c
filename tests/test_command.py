import subprocess
import sys

import nbformat
import pytest
from makers import profile

from helpers.cli import notebooks, run
from helpers.cli.main import main
from helpers.errors import InputError
from helpers.notebook.cells import find_notebooks


def test_help_imports_nothing_heavy():
    code = "import sys, helpers.cli.main; print({'numpy', 'pandas'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_notebooks_are_picked_by_number_or_name():
    picked = find_notebooks(["4", "01_data_cleaning.ipynb"])
    assert [path.name[:2] for path in picked] == ["01", "04"]


def test_bad_input_stops_the_run_before_any_notebook(tmp_path, monkeypatch):
    monkeypatch.setattr(run, "execute", lambda *_: pytest.fail("a notebook ran"))
    (tmp_path / "vgg19.safetensors").write_text("not weights")
    weights = profile(tmp_path, "extends: demo\nweights: .\nensemble: {networks: [vgg19]}")
    for arguments, message in [
        (["--only", "99"], "No notebook 99"),
        (["cpu", "--data", str(tmp_path / "typo")], "No such folder: .*typo"),
        (["cpu", "--data", str(tmp_path)], "No such folder: .*covidqu"),
        ([str(weights)], "vgg19.safetensors is not a readable safetensors file"),
    ]:
        with pytest.raises(SystemExit, match=message):
            main(["run", *arguments])


def test_a_failed_notebook_is_named_with_its_cause(tmp_path):
    notebook = nbformat.read(find_notebooks(["1"])[0], 4)
    notebook.cells = [nbformat.v4.new_code_cell("1 / 0")]
    nbformat.write(notebook, path := tmp_path / "42_broken.ipynb")
    with pytest.raises(InputError, match="42_broken.ipynb failed in cell 1: ZeroDivisionError"):
        notebooks.execute(path, tmp_path / "out.ipynb", {})
