"""`cxr-repro audit`: notebooks 12 and 13 on anyone's folders, as one HTML report."""

import os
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

from helpers.audit.inputs import find_networks, load_xrays
from helpers.commands.notebooks import execute, find_notebooks
from helpers.commands.own_folders import own_profile
from helpers.errors import InputError
from helpers.figures.style import CONFIG
from helpers.places import cache_folder, write_whole
from helpers.profiles import load_profile
from helpers.report import PLOTLY

LEFT_OUT = {"papers", "interactive"}  # tags of the cells that do not belong in the report
PAGE = """<!doctype html><html lang="en"><meta charset="utf-8"><title>X-ray audit</title>
<style>body {{font: 15px/1.5 Helvetica, Arial, sans-serif; max-width: 1040px; margin: 2em auto}}
table {{border-collapse: collapse; margin: 1em 0}} .anchor-link, .prompt {{display: none}}
td, th {{border: 1px solid #ddd; padding: 3px 10px; text-align: right}}</style>
<script>{plotly}</script>
<p>An audit of {folders}, by cxr-repro. This is research software, not a medical device.
The report shows some of the X-rays: share it only as you would share them.</p>{body}</html>"""


def _as_html(notebook: Any) -> str:
    for output in (output for cell in notebook.cells for output in cell.get("outputs", [])):
        if figure := output.get("data", {}).get(PLOTLY):
            plot = pio.to_html(
                figure, CONFIG, include_plotlyjs=False, full_html=False, validate=False
            )
            output.data = nbformat.from_dict({"text/html": plot})
    for cell in (cell for cell in notebook.cells if cell.cell_type == "code"):
        cell.outputs = [output for output in cell.outputs if output.get("name") != "stderr"]
    exporter = HTMLExporter(template_name="basic", exclude_input=True, exclude_output_prompt=True)
    return exporter.from_notebook_node(notebook)[0]


def audit(paths: list[str], out: str, base: str) -> None:
    folders = list(dict.fromkeys(Path(path).expanduser().resolve() for path in paths))
    target = Path(out).expanduser().resolve()
    for inner in [target, *folders]:
        if outer := next((f for f in folders if f in inner.parents or f == inner is target), None):
            raise InputError(f"{inner} lies in {outer}, which is being audited: keep them apart")
    if target.is_file():
        raise InputError(f"--out must be a folder, and {target} is a file")
    with tempfile.TemporaryDirectory() as scratch:
        (profile := Path(scratch, "audit.yaml")).write_text(
            yaml.safe_dump(own_profile(folders, base), sort_keys=False)
        )
        os.environ.update(
            CXR_REPRO_CACHE=str(cache_folder()), CXR_REPRO_HOME=scratch, CXR_REPRO_PNG="0"
        )
        settings = load_profile(profile)
        find_networks(settings)
        print(f"Read {len(load_xrays(settings)):,} images", flush=True)
        target.mkdir(parents=True, exist_ok=True)
        parts = []
        for path in find_notebooks(["12", "13"]):
            print(path.stem, flush=True)
            notebook = nbformat.read(path, 4)
            notebook.cells = [
                c for c in notebook.cells if not LEFT_OUT & {*c.metadata.get("tags", [])}
            ]
            nbformat.write(notebook, trimmed := Path(scratch, path.name))
            executed = execute(
                trimmed, cache_folder() / "audit" / path.name, {"profile": str(profile)}
            )
            parts.append(_as_html(executed))
        shutil.copyfile(
            Path(scratch, "figures/audit/audit/duplicates.csv"), target / "duplicates.csv"
        )
    names = escape(", ".join(settings.datasets[name].title for name in settings.audit.datasets))
    page = PAGE.format(plotly=get_plotlyjs(), folders=names, body="".join(parts))
    write_whole(target / "report.html", page.encode())
    print(f"Wrote {target / 'report.html'} and duplicates.csv")
