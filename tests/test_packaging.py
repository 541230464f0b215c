"""The environments agree, and a built package carries the project and no one's X-rays."""

import os
import re
import shutil
import subprocess
import sys
import tarfile
import tomllib
import zipfile

import pytest
import yaml
from hatchling.builders.sdist import SdistBuilder
from hatchling.builders.wheel import WheelBuilder
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from helpers.places import PROJECT

DECLARED = tomllib.loads((PROJECT / "pyproject.toml").read_text())["project"]
LOCK = (PROJECT / "requirements.lock").read_text().splitlines()
PYTHONS = list(SpecifierSet(DECLARED["requires-python"]).filter(f"3.{n}" for n in range(30)))
PRIVATE = [
    "figures/cpu/ensemble/xrays/private.png",
    "figures/cpu/ensemble/private.html",
    "figures/private/ensemble/table5.csv",
    "figures/demo/ensemble/private.csv",
    "notebooks/private.ipynb",
    "notebooks/.ipynb_checkpoints/01_private.ipynb",
    "runs/cpu/01_private.ipynb",
    "xrays/covid/private.png",
]


@pytest.mark.parametrize("python", PYTHONS)
def test_the_lock_pins_what_pyproject_asks_for(python):
    machine = {"python_version": python, "python_full_version": f"{python}.9"}
    pins = {
        canonicalize_name(pin.name): str(pin.specifier).removeprefix("==")
        for pin in map(Requirement, LOCK)
        if not pin.marker or pin.marker.evaluate(machine)
    }
    extras = DECLARED["optional-dependencies"]
    for wanted in map(Requirement, DECLARED["dependencies"] + extras["lab"] + extras["test"]):
        pin = pins.get(canonicalize_name(wanted.name))
        assert pin and pin in wanted.specifier, f"rewrite the lock for {wanted}"
    assert all(re.fullmatch(r"[\w.-]+==[\w.]+( ; [^/]+)?", line) for line in LOCK)


def test_conda_and_binder_install_the_lock_on_a_supported_python():
    python, *rest = yaml.safe_load((PROJECT / "environment.yml").read_text())["dependencies"]
    assert python.removeprefix("python=") in PYTHONS
    assert rest == ["pip", {"pip": ["-r requirements.lock", "-e ."]}]
    read_first_by_binder = ["binder", ".binder", "Dockerfile"]
    assert not any((PROJECT / name).exists() for name in read_first_by_binder)


@pytest.fixture(scope="module", params=["checkout", "runs/checkout"])
def built(request, tmp_path_factory):
    """An sdist and a wheel of a used checkout. Under runs/, hatchling disregards .gitignore."""
    root = tmp_path_factory.mktemp("build") / request.param
    for folder in ["src", "notebooks", "params", "figures/cpu"]:
        shutil.copytree(PROJECT / folder, root / folder)
    for name in ["pyproject.toml", "README.md", "LICENSE", ".gitignore"]:
        shutil.copy(PROJECT / name, root)
    for name in PRIVATE:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()
    return [next(kind(str(root)).build()) for kind in (SdistBuilder, WheelBuilder)]


def test_packages_hold_the_committed_results_and_nothing_private(built):
    with tarfile.open(built[0]) as sdist, zipfile.ZipFile(built[1]) as wheel:
        for names in (sdist.getnames(), wheel.namelist()):
            assert any(name.endswith("figures/cpu/audit/views.png") for name in names)
            assert [name for name in names if "private" in name] == []


@pytest.mark.parametrize("built", ["checkout"], indirect=True)
def test_a_wheel_runs_its_own_notebooks_into_the_working_folder(built, tmp_path):
    shutil.unpack_archive(built[1], site := tmp_path / "site", "zip")
    (work := tmp_path / "work").mkdir()
    variables = os.environ | {"PYTHONPATH": str(site)}
    del variables["CXR_REPRO_HOME"]
    code = "from helpers.cli.main import main; main(['run', '--only', '00'])"
    subprocess.run([sys.executable, "-c", code], cwd=work, env=variables, check=True)
    assert (work / "figures/README.md").read_text() == (PROJECT / "figures/README.md").read_text()
    assert (work / "runs/demo/00_start_here.ipynb").is_file()
