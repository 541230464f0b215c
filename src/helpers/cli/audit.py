"""`cxr-repro audit`: notebooks 12 and 13 on anyone's folders or sheets, as one HTML report."""

import os
import re
import shutil
import tempfile
from html import escape
from pathlib import Path
from typing import Any

import nbformat
import plotly.io as pio
import yaml
from nbconvert import HTMLExporter
from plotly.offline import get_plotlyjs

from helpers.cli.notebooks import execute
from helpers.data.manifest import load_manifest, unreadable
from helpers.errors import InputError
from helpers.networks.weights import find_network
from helpers.notebook.cells import SKIPPED, find_notebooks
from helpers.own_data import complete, keep_apart, summary
from helpers.places import cache_folder, typed_path, write_whole
from helpers.plots.display import PLOTLY
from helpers.plots.style import CONFIG
from helpers.scores.sheets import list_unreadable
from helpers.settings.profiles import BUILT_IN, load_profile, own_profile
from helpers.sources.tree import refuse_to_write_in

LEFT_OUT = {"papers", *SKIPPED}  # tags of the cells that are not for the report
PAGE = """<!doctype html><html lang="en"><meta charset="utf-8"><title>X-ray audit</title>
<style>body {{font: 15px/1.5 Helvetica, Arial, sans-serif; max-width: 1040px; margin: 2em auto}}
table {{border-collapse: collapse; margin: 1em 0}} .anchor-link, .prompt {{display: none}}
pre {{white-space: pre-wrap}}
td, th {{border: 1px solid #ddd; padding: 3px 10px; text-align: right}}</style>
<script>{plotly}</script>
<p>An audit of {folders}, by cxr-repro. This is research software, not a medical device.
The report shows some of the X-rays: share it only as you would share them.</p>
<pre>{described}</pre><p>{left_out}</p>{body}</html>"""


def _as_html(notebook: Any) -> str:
    for output in (output for cell in notebook.cells for output in cell.get("outputs", [])):
        if figure := output.get("data", {}).get(PLOTLY):
            plot = pio.to_html(
                figure, CONFIG, include_plotlyjs=False, full_html=False, validate=False
            )
            output.data = nbformat.from_dict({"text/html": plot})
    for cell in (cell for cell in notebook.cells if cell.cell_type == "code"):
        cell.outputs = [output for output in cell.outputs if output.get("name") != "stderr"]
    notebook.cells[0].source = re.sub(r"^# \d+ · ", "# ", notebook.cells[0].source)
    exporter = HTMLExporter(template_name="basic", exclude_input=True, exclude_output_prompt=True)
    return exporter.from_notebook_node(notebook)[0]


def _profile(sources: list[Path], base: str, options: dict[str, Any]) -> dict[str, Any]:
    """The notebooks need two classes, but a single one can be searched for copies."""
    settings = complete(own_profile(sources, base, options), to_train=False)
    splits = load_manifest(settings, settings.audit.datasets).groupby("folder")["split"]
    # Each data set is trained on, so one that holds only test images is split like any other.
    resplit = {name: {"split": {"method": "grouped"}} for name, own in splits if {*own} == {"test"}}
    classes = settings.classes
    spare: dict[str, list[str]] = {f"not {name}": [] for name in classes if len(classes) < 2}
    return {
        "extends": base if base.lower() in BUILT_IN else str(typed_path(base).resolve()),
        "xrays": [str(source) for source in sources],
        "options": settings.options.model_dump(),
        "classes": classes | spare,
        "datasets": resplit,
        "split": {"test": 0.3, "validation": 0},
    }


def audit(paths: list[str], out: str, profile: str, **options: Any) -> None:
    sources = list(dict.fromkeys(typed_path(path).resolve() for path in paths))
    target = typed_path(out).resolve()
    refuse_to_write_in(filter(Path.is_dir, sources), [target])
    for inner in sources:
        if outer := next((folder for folder in sources if folder in inner.parents), None):
            raise InputError(f"{inner} lies in {outer}, which is being audited: keep them apart")
    if target.is_file():
        raise InputError(f"--out must be a folder, and {target} is a file")
    with tempfile.TemporaryDirectory() as scratch:
        (own := Path(scratch, "audit.yaml")).write_text(
            yaml.safe_dump(_profile(sources, profile, options), sort_keys=False)
        )
        os.environ.update(
            CXR_REPRO_CACHE=str(cache_folder()), CXR_REPRO_HOME=scratch, CXR_REPRO_PNG="0"
        )
        settings = complete(load_profile(own))
        keep_apart(settings, [target])
        print(described := summary(settings), flush=True)
        recipe = settings.audit.network
        find_network(
            recipe.architecture, settings.weights, recipe.pretrained
        )  # fails now, if it will
        target.mkdir(parents=True, exist_ok=True)
        parts = []
        for path in find_notebooks(["12", "13"]):
            print(path.stem, flush=True)
            notebook = nbformat.read(path, 4)
            notebook.cells = [
                c for c in notebook.cells if not LEFT_OUT & {*c.metadata.get("tags", [])}
            ]
            nbformat.write(notebook, trimmed := Path(scratch, path.name))
            executed = execute(trimmed, cache_folder() / "audit" / path.name, {"profile": str(own)})
            parts.append(_as_html(executed))
        shutil.copyfile(
            Path(scratch, "figures/audit/audit/duplicates.csv"), target / "duplicates.csv"
        )
    names = escape(", ".join(settings.datasets[name].title for name in settings.audit.datasets))
    left_out = list_unreadable(unreadable(settings, settings.audit.datasets), target)
    page = PAGE.format(
        plotly=get_plotlyjs(),
        folders=names,
        described=escape(described),
        left_out=left_out,
        body="".join(parts),
    )
    write_whole(target / "report.html", page.encode())
    print(f"Wrote {target / 'report.html'} and duplicates.csv. {left_out}".strip())
