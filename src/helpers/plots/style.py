"""One look for every figure: Okabe and Ito's colour-blind-safe palette, with fixed meanings."""

from collections.abc import Iterable
from itertools import cycle
from typing import Any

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
WIDTH = 1000
CONFIG = {"showSendToCloud": False, "displaylogo": False}  # no button that uploads an X-ray

TEMPLATE = go.layout.Template(layout=pio.templates["simple_white"].layout).update(
    layout={
        "font": {"family": "Helvetica, Arial, sans-serif", "size": 13, "color": INK},
        "colorway": PALETTE,
        "yaxis": {"showgrid": True, "gridcolor": "#E8E8E8"},
        "title": {"x": 0.01, "y": 1, "yanchor": "top", "pad": {"t": 26}, "font": {"size": 17}},
        "margin": {"t": 105, "l": 60, "r": 30, "b": 50},
    }
)
pio.templates.default = TEMPLATE


def colours(names: Iterable[str]) -> dict[str, str]:
    """A colour for each name: its fixed one if it has one, else the next that is free."""
    fixed = {name: FIXED.get(name.split(" (")[0]) for name in names}
    spare = cycle([colour for colour in PALETTE if colour not in fixed.values()] or PALETTE)
    return {name: colour or next(spare) for name, colour in fixed.items()}


def tidy_facets(figure: Any) -> Any:
    """Head plotly express's panels with the value alone, not "column=value"."""
    return figure.for_each_annotation(lambda note: note.update(text=note.text.split("=", 1)[-1]))
