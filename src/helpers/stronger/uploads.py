"""A model's results for a few files as HTML, and the button that uploads such files."""

import base64
import tempfile
from html import escape
from pathlib import Path
from typing import Any

import ipywidgets
import pandas as pd

from helpers.plots.controls import Panel
from helpers.stronger.explanation import explained
from helpers.stronger.model import Model
from helpers.stronger.screening import predict_files, summary

FIGURE = """<figure style="display: inline-block">
<img src="data:image/png;base64,{}" width="280" alt=""><figcaption>{}</figcaption></figure>"""


def results_table(results: pd.DataFrame, names: list[str] | pd.Series) -> str:
    with pd.option_context("display.max_colwidth", None):
        shown = results.assign(path=names)
        return shown.to_html(index=False, na_rep="", float_format="{:.1%}".format, max_rows=200)


def _page(model: Model, results: pd.DataFrame, names: list[str], heatmaps: bool) -> str:
    parts = [f"<p>{escape(summary(results))}</p>", results_table(results, names)]
    for name, row in zip(names, results.itertuples(), strict=True):
        if heatmaps and row.label:
            picture = base64.b64encode(explained(model, row.path, row.label)).decode()
            parts.append(FIGURE.format(picture, escape(f"{name}: {row.label}")))
    return "".join(parts)


def uploaded_page(model: Model, upload: Any, heatmaps: bool) -> str:
    """The results for a FileUpload's value, which is a dict in Colab's older ipywidgets."""
    files = upload.items() if isinstance(upload, dict) else [(f["name"], f) for f in upload]
    with tempfile.TemporaryDirectory() as scratch:
        paths = [Path(scratch, str(number)) for number in range(len(files))]
        for path, (_, file) in zip(paths, files, strict=True):
            path.write_bytes(file["content"])
        results = predict_files(model, list(map(str, paths)))
        return _page(model, results, [name for name, _ in files], heatmaps)


def upload_panel(model: Model) -> Panel:
    button = ipywidgets.FileUpload(
        multiple=True, description="Upload X-rays", layout={"width": "auto"}
    )
    heatmaps, page = ipywidgets.Checkbox(description="with heatmaps"), ipywidgets.HTML()

    def update(_: object) -> None:
        if button.value:
            page.value = "Working…"
            page.value = uploaded_page(model, button.value, heatmaps.value)

    button.observe(update, "value")
    heatmaps.observe(update, "value")
    return Panel([ipywidgets.HBox([button, heatmaps]), page])
