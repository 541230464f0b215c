"""Figures of copies: who shares X-rays with whom, and the pairs themselves."""

from typing import Any

import numpy as np
import pandas as pd
import plotly.express as px

from helpers.images.pixels import load_pixels
from helpers.plots.controls import captioned
from helpers.plots.galleries import gallery
from helpers.plots.style import WIDTH, hover, label, plain


def overlap_matrix(table: pd.DataFrame) -> Any:
    """Counts of images, each shaded by its share of the row's images."""
    shares = table.assign(share=table["ours"] / table["n"])
    share, counts = (
        shares.pivot_table(value, "images of", "with a copy in", sort=False, aggfunc="first")
        for value in ("share", "ours")
    )
    figure = px.imshow(
        share.to_numpy(), x=[*map(plain, share.columns)], y=[*map(plain, share.index)],
        zmin=0, zmax=1, aspect="auto", color_continuous_scale="Blues",
        labels={"x": "with a copy in", "y": "images of", "color": "share"},
    )  # fmt: skip
    copied = hover("%{text:,} (%{z:.1%}) have a copy in", "%{x}", series="%{y}")
    figure.update_traces(text=counts.to_numpy(), texttemplate="%{text:,}", hovertemplate=copied)
    names = [label(name, WIDTH / 4, 3) for name in share.index]
    lines = 1 + max(name.count("<br>") for name in names)
    if len(share) * 17 * lines > WIDTH / 2:  # too many for the columns to be named in full
        names = [f"{number}. {name}" for number, name in enumerate(names, 1)]
        across = {"ticktext": [*range(1, len(share) + 1)], "tickangle": 0}
    else:
        across = {"ticktext": names, "tickangle": -35 if lines == 1 else -90}
    height = 390 + max(34, 8 + 17 * lines) * len(share)
    figure.update_layout(height=height, coloraxis_colorbar_tickformat=".0%")
    places = [*map(plain, share.index)]
    figure.update_yaxes(showgrid=False, tickvals=places, ticktext=names)
    return figure.update_xaxes(tickvals=places, **across)


def pair_gallery(pairs: pd.DataFrame, xrays: pd.DataFrame) -> Any:
    """Each pair in a column, under its labels and similarity."""
    sides = {
        name: load_pixels(xrays.loc[pairs.index.get_level_values(level)], 128)
        for level, name in enumerate(["one file", "its copy"])
    }
    titles = [
        " /\n".join(dict.fromkeys([str(pair.label_a), str(pair.label_b)]))
        + f" ({pair.similarity:.2f})" * bool(pd.notna(pair.similarity))
        for pair in pairs.itertuples()
    ]
    return gallery(sides, titles)


def pair_page(pairs: pd.DataFrame, xrays: pd.DataFrame, position: int) -> str:
    rows = xrays.loc[list(pairs.index[position])]
    lines = [f"{row.dataset}, {row.split}, {row.label}: {row.file}" for row in rows.itertuples()]
    similarity = f"similarity {pairs['similarity'].iloc[position]:.3f}"
    return captioned(np.hstack(list(load_pixels(rows, 256))), *lines, similarity)
