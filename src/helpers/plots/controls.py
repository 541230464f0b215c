"""Drop-down menus for JupyterLab, over results that are already in memory."""

from collections.abc import Callable, Iterable
from html import escape
from typing import Any

import ipywidgets
import numpy as np
from plotly.utils import image_array_to_data_uri


def menus(view: Callable[..., Any], **choices: Iterable[Any]) -> ipywidgets.VBox:
    """A menu per keyword. `view` takes the chosen values and returns HTML, or a table."""
    dropdowns = {
        name: ipywidgets.Dropdown(options=list(values), description=name, layout={"width": "auto"})
        for name, values in choices.items()
    }
    page = ipywidgets.HTML()

    def update(_: object = None) -> None:
        shown = view(**{name: menu.value for name, menu in dropdowns.items()})
        page.value = shown if isinstance(shown, str) else shown._repr_html_()

    for menu in dropdowns.values():
        menu.observe(update, "value")
    update()
    return Panel(
        [ipywidgets.HBox(list(dropdowns.values()), layout={"flex_flow": "row wrap"}), page]
    )


class Panel(ipywidgets.VBox):
    def __repr__(self) -> str:
        return "Run this notebook in JupyterLab to use the controls here."


def captioned(picture: np.ndarray, *lines: str) -> str:
    text = "<br>".join(map(escape, lines))
    return f'<img src="{image_array_to_data_uri(picture)}" height="320" alt=""><p>{text}</p>'
