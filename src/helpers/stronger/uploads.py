"""A model's results for a few files as HTML, and the button that uploads such files."""

import base64
import tempfile
from collections.abc import Callable
from html import escape
from pathlib import Path
from typing import Any

import ipywidgets
import pandas as pd

from helpers.plots.controls import Panel
from helpers.stronger.explanation import explained
from helpers.stronger.screening import AnyModel, named, predict_files, summary

AT_ONCE = 4  # files between two reports of progress
WRAPPED = '<div style="max-width: 16em; overflow-wrap: anywhere">{}</div>'
FIGURE = """<figure style="display: inline-block; vertical-align: top">
<img src="data:image/png;base64,{}" width="360" alt=""><figcaption>{}</figcaption></figure>"""


def results_table(model: AnyModel, results: pd.DataFrame, names: list[str] | pd.Series) -> str:
    """Long names and notes wrap, so that the label stays in view."""
    shown = results.assign(path=names).rename(columns=escape)
    shown["label"] = shown["label"].map(escape)
    for column in ("path", "note"):
        shown[column] = shown[column].map(lambda text: WRAPPED.format(escape(text)))
    with pd.option_context("display.max_colwidth", None):
        table = shown.to_html(
            index=False, na_rep="", float_format="{:.1%}".format, max_rows=200, escape=False
        )
    return f"<p>{escape(named(model))}</p>{table}"


def pictures(model: AnyModel, results: pd.DataFrame, names: list[str] | pd.Series) -> str:
    """Where the model looked in each file that got a label."""
    parts = []
    for name, row in zip(names, results.itertuples(), strict=True):
        if row.label:
            picture = base64.b64encode(explained(model, row.path, row.label)).decode()
            parts.append(FIGURE.format(picture, WRAPPED.format(escape(f"{name}: {row.label}"))))
    return "".join(parts)


def uploaded_page(
    model: AnyModel, upload: Any, heatmaps: bool, report: Callable[[int], None] = lambda done: None
) -> str:
    """The results for a FileUpload's value, which is a dict in Colab's older ipywidgets. `report`
    is told how many files are done.
    """
    files = list(upload.items()) if isinstance(upload, dict) else [(f["name"], f) for f in upload]
    names, tables, drawn = [name for name, _ in files], [], ""
    with tempfile.TemporaryDirectory() as scratch:
        paths = [str(Path(scratch, str(number))) for number in range(len(files))]
        for path, (_, file) in zip(paths, files, strict=True):
            Path(path).write_bytes(file["content"])
        for start in range(0, len(files), AT_ONCE):
            report(start)
            tables.append(predict_files(model, paths[start : start + AT_ONCE]))
            if heatmaps:
                drawn += pictures(model, tables[-1], names[start : start + AT_ONCE])
    results = pd.concat(tables, ignore_index=True)
    return f"<p>{escape(summary(results))}</p>{results_table(model, results, names)}{drawn}"


def upload_panel(model: AnyModel, heatmaps: bool = False) -> Panel:
    button = ipywidgets.FileUpload(
        multiple=True, description="Upload X-rays", layout={"width": "auto"}
    )
    drawing = ipywidgets.Checkbox(heatmaps, description="with heatmaps")
    again = ipywidgets.Button(description="Try again", layout={"display": "none"})
    page = ipywidgets.HTML(escape(named(model)))

    def report(done: int) -> None:
        total = len(button.value)
        page.value = f'<progress value="{done}" max="{total}"></progress> {done} of {total} files'

    def update(_: object) -> None:
        if not button.value:
            return
        again.layout.display = "none"
        try:
            page.value = uploaded_page(model, button.value, drawing.value, report)
        except (KeyboardInterrupt, Exception) as error:  # a widget's callback would hide it
            page.value = escape(f"Stopped: {str(error) or 'interrupted'}")
            again.layout.display = None

    button.observe(update, "value")
    drawing.observe(update, "value")
    again.on_click(update)
    return Panel([ipywidgets.HBox([button, drawing, again]), page])
