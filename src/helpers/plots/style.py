"""One look for every figure: Okabe and Ito's colour-blind-safe palette, with fixed meanings."""

import re
import textwrap
import unicodedata
from collections.abc import Iterable
from functools import partial
from html import escape
from itertools import cycle
from typing import Any

import pandas as pd
import plotly.graph_objects as go
import plotly.io as pio

BLUE, ORANGE, GREEN, RED = "#0072B2", "#E69F00", "#009E73", "#D55E00"
PURPLE, SKY, GREY, INK = "#CC79A7", "#56B4E9", "#8C8C8C", "#222222"
PALETTE = [BLUE, ORANGE, GREEN, PURPLE, SKY, RED, INK, GREY]
FIXED = {
    **{"covid": RED, "pneumonia": ORANGE, "normal": BLUE},
    **{"ResNet50": GREEN, "MobileNetV2": PURPLE, "VGG16": SKY, "VGG19": INK, "AlexNet": GREY},
    **{"ensemble": BLUE, "stronger model": ORANGE},
    **{"no leakage": BLUE, "unseen images": SKY, "paper's way": ORANGE},
}
# In pixels. A figure is as wide as its place; WIDTH is that of its PNG, and about what JupyterLab
# gives it in a window of 1,280. TOP holds a LINE of title, one of note, and panels' headings.
WIDTH, HEIGHT, TOP, LINE = 860, 480, 95, 22
LEFT = 115  # for the headings of a gallery's rows
CONFIG = {"showSendToCloud": False, "displaylogo": False}  # no button that uploads an X-ray

TEMPLATE = go.layout.Template(layout=pio.templates["simple_white"].layout).update(
    layout={
        "font": {"family": "Helvetica, Arial, sans-serif", "size": 13, "color": INK},
        "colorway": PALETTE,
        "yaxis": {"showgrid": True, "gridcolor": "#E8E8E8"},
        "title": {"x": 0.01, "y": 1, "yanchor": "top", "pad": {"t": 26}, "font": {"size": 17}},
        "margin": {"t": TOP, "l": 60, "r": 30, "b": 50},
        "legend": {
            **{"orientation": "h", "traceorder": "normal", "x": 0.5, "xanchor": "center"},
            **{"yref": "container", "y": 0.005, "yanchor": "bottom"},
        },
        "hoverlabel": {"align": "left"},
    }
)
pio.templates.default = TEMPLATE


def colours(names: Iterable[str]) -> dict[str, str]:
    """A colour for each name: its fixed one if it has one, else the next that is free."""
    fixed = {name: FIXED.get(name.split(" (")[0]) for name in names}
    spare = cycle([colour for colour in PALETTE if colour not in fixed.values()] or PALETTE)
    return {name: colour or next(spare) for name, colour in fixed.items()}


def plain(text: object) -> str:
    """Text that plotly cannot take for markup."""
    return escape(str(text), quote=False)


def plain_table(table: pd.DataFrame) -> pd.DataFrame:
    table = table.astype(dict.fromkeys(table.select_dtypes("category"), object))
    return table.map(lambda value: plain(value) if isinstance(value, str) else value)


def wrapped(text: str, characters: int) -> list[str]:
    return [plain(line) for line in textwrap.wrap(text, characters, break_on_hyphens=False)]


def _width(text: str) -> float:
    """In pixels at the figures' 13 px, on the wide side."""

    def of(letter: str) -> float:
        if letter in "MWmw@%" or unicodedata.east_asian_width(letter) in "WF":
            return 13
        return 4.2 if letter in " .,:;'!()/-fijlt" else 10 if letter.isupper() else 7.4

    return sum(map(of, text))


def lines_within(text: str, pixels: float, most: int | None = None) -> list[str]:
    """The text in lines no wider than that. Beyond the `most` lines, its middle is left out."""
    for characters in range(max(int(pixels) // 4, 1), 0, -1):
        lines = textwrap.wrap(text, characters, break_on_hyphens=False)
        if all(_width(line) <= pixels for line in lines):
            break
    return [*lines[: most - 2], "…", lines[-1]] if most and len(lines) > most else lines


def label(text: object, pixels: float, most: int = 4) -> str:
    """A user's name for a figure: `plain`, and in `lines_within` that width."""
    return "<br>".join(map(plain, lines_within(str(text), pixels, most)))


def joined(table: pd.DataFrame, keys: Iterable[str | None]) -> pd.Series:
    """Each row's values of those keys that are given, as the name of its series."""
    values = table[list(dict.fromkeys(filter(None, keys)))].astype(str)
    return pd.Series([", ".join(row) for row in values.to_numpy()], table.index, name="series")


def hover(*lines: str, series: str = "%{meta}") -> str:
    """A hover template: the series in bold, by default the trace's `meta`, over its values."""
    return "<br>".join([f"<b>{series}</b>", *lines]) + "<extra></extra>"


def tidy_facets(figure: Any) -> Any:
    """Head plotly express's panels with the value alone, not "column=value"."""
    return figure.for_each_annotation(lambda note: note.update(text=note.text.split("=", 1)[-1]))


def square_panels(figure: Any) -> Any:
    """Keep each panel square at any width, if its two axes have one range."""
    figure.update_xaxes(constrain="domain")
    return figure.for_each_yaxis(lambda y: y.update(scaleanchor=y.anchor, constrain="domain"))


def _heading(title: str, pixels: float) -> str:
    """A bracket at its end gets a line of its own."""
    parts = re.split(r"\n| (?=\([^(]*$)", title)
    return "<br>".join(label(part, pixels, 6) for part in parts) or " "


def head_panels(figure: Any, rows: list[str], columns: list[str], side: str) -> Any:
    """Headings over the columns, and at the "left" or "right" of the rows, which stay beside
    their panels when those shrink to squares. The top margin grows to hold them.
    """
    heading = partial(
        figure.add_annotation, xref="x domain", yref="y domain", showarrow=False,
        exclude_empty_subplots=False,
    )  # fmt: skip
    headings = [_heading(title, (WIDTH - LEFT - 90) / max(4, len(columns))) for title in columns]
    for column, text in enumerate(headings, 1):
        heading(text=text, x=0.5, y=1, xanchor="center", yanchor="bottom", row=1, col=column)
    for row, title in enumerate(rows, 1):
        beside = partial(heading, y=0.5, yanchor="middle", row=row)
        if side == "left":
            beside(text=_heading(title, LEFT - 10), x=0, xanchor="right", xshift=-6, col=1)
        else:
            beside(text=plain(title) or " ", x=1, xanchor="left", textangle=90, col=len(columns))
    return figure.update_layout(margin_t=TOP + 17 * max(text.count("<br>") for text in headings))
