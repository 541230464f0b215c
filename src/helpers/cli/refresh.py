"""`cxr-repro refresh`: rescore figures/cpu/, execute the notebooks, and keep their outputs."""

import re
from pathlib import Path
from typing import Any

import nbformat

from helpers.cli.notebooks import execute
from helpers.cli.redraw import run_results
from helpers.errors import InputError
from helpers.notebook.cells import find_notebooks
from helpers.places import INSTALLED, PROJECT, home, write_whole
from helpers.plots import png

PHANTOMS = PROJECT / "figures" / "demo-stored"  # the tracked versions of figures that show X-rays
DEMO_PARAMETER = re.compile(
    r'(profile = "demo"|results = "real"|\w+ = (None|True|False))\s*(#.*)?|#.*|'
)


def require_demo(notebook: Path) -> None:
    """Outputs are stored in a tracked file, so they must never show real X-rays."""
    for cell in nbformat.read(notebook, 4).cells:
        for line in cell.source.splitlines() * ("parameters" in cell.metadata.get("tags", [])):
            if not DEMO_PARAMETER.fullmatch(line):
                raise InputError(
                    f'Set profile = "demo" and all paths to None in {notebook.name}, before '
                    "storing its outputs"
                )


def store_outputs(executed: Any, notebook: Path) -> None:
    """Keep what GitHub can show and nbval can check; drop timings, progress bars and scripts."""
    executed.metadata = nbformat.read(notebook, 4).metadata
    for cell in executed.cells:
        cell.metadata = {"tags": cell.metadata["tags"]} if cell.metadata.get("tags") else {}
        if cell.cell_type == "code":
            cell.outputs = [output for output in cell.outputs if output.get("name") != "stderr"]
            for data in (output.get("data", {}) for output in cell.outputs):
                for kind in [kind for kind in data if re.search("plotly|widget", kind)]:
                    del data[kind]
    write_whole(notebook, (nbformat.writes(executed) + "\n").encode())


def refresh(only: list[str]) -> None:
    if INSTALLED:
        raise InputError(
            "refresh rewrites a checkout's notebooks: run ./run_all.sh --refresh there"
        )
    if not (png.wanted() and png.get_chrome()):
        raise InputError("Refreshing needs Chrome or Chromium, to draw the notebooks' pictures")
    run_results(only, "cpu")
    for notebook in find_notebooks(only):
        print(notebook.stem, flush=True)
        require_demo(notebook)
        store_outputs(execute(notebook, home() / "runs" / "demo" / notebook.name, {}), notebook)
    for picture in (home() / "figures" / "demo").glob("*/xrays/*.png"):
        write_whole(PHANTOMS / picture.parents[1].name / picture.name, picture.read_bytes())
