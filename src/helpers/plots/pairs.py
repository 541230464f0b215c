"""Figures of copies: who shares X-rays with whom, and the pairs themselves."""

from html import escape
from typing import Any

import numpy as np
import pandas as pd
import plotly.express as px

from helpers.images.pixels import load_pixels
from helpers.plots.controls import captioned
from helpers.plots.galleries import gallery
from helpers.plots.style import hover


def overlap_matrix(table: pd.DataFrame) -> Any:
    """Counts of images, each shaded by its share of the row's images."""
    shares = table.assign(share=table["ours"] / table["n"])
    share, counts = (
        shares.pivot_table(value, "images of", "with a copy in", sort=False, aggfunc="first")
        for value in ("share", "ours")
    )
    figure = px.imshow(
        share.to_numpy(), x=[*map(escape, share.columns)], y=[*map(escape, share.index)],
        zmin=0, zmax=1, aspect="auto", color_continuous_scale="Blues",
        labels={"x": "with a copy in", "y": "images of", "color": "share"},
    )  # fmt: skip
    copied = hover("%{text:,} (%{z:.1%}) have a copy in", "%{x}", series="%{y}")
    figure.update_traces(text=counts.to_numpy(), texttemplate="%{text:,}", hovertemplate=copied)
    figure.update_layout(height=330 + 34 * len(share), coloraxis_colorbar_tickformat=".0%")
    return figure.update_yaxes(showgrid=False).update_xaxes(tickangle=-35)


def pair_gallery(pairs: pd.DataFrame, xrays: pd.DataFrame) -> Any:
    """Each pair in a column, under its labels and similarity."""
    sides = {
        name: load_pixels(xrays.loc[pairs.index.get_level_values(level)], 128)
        for level, name in enumerate(["one file", "its copy"])
    }
    titles = [f"{p.label_a} / {p.label_b} ({p.similarity:.2f})" for p in pairs.itertuples()]
    return gallery(sides, titles)


def pair_page(pairs: pd.DataFrame, xrays: pd.DataFrame, position: int) -> str:
    rows = xrays.loc[list(pairs.index[position])]
    lines = [f"{row.dataset}, {row.split}, {row.label}: {row.file}" for row in rows.itertuples()]
    similarity = f"similarity {pairs['similarity'].iloc[position]:.3f}"
    return captioned(np.hstack(list(load_pixels(rows, 256))), *lines, similarity)
