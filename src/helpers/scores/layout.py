"""Show a long results table the way a paper prints it."""

import re
from dataclasses import dataclass
from html import escape
from math import nan
from typing import Any

import pandas as pd

# Ten columns then fit JupyterLab in a window of 1,280 px. It keeps inline styles, and no others,
# in a notebook that the reader has not yet run.
NARROW = "font-family: Helvetica, Arial, sans-serif; font-size: 12px"
DECIMALS = re.compile("auc|brier|correlation", re.IGNORECASE)  # scores that are not in percent


@dataclass(repr=False)
class Printed:
    """A pivoted table for a notebook. Each cell holds lines of text, ours first."""

    cells: pd.DataFrame
    caption: str

    def __repr__(self) -> str:
        flat = self.cells.map(lambda cell: cell.replace("\n", " "))
        return f"{self.caption}\n{flat.to_csv()}"

    def _repr_html_(self) -> str:
        def markup(cell: str) -> str:
            first, *rest = (escape(line).replace(" ", "&nbsp;") for line in cell.split("\n"))
            return "<br>".join([f"<b>{first}</b>", *(f"<small>{line}</small>" for line in rest)])

        safe = self.cells.map(markup).rename(index=_text, columns=_text)
        table = safe.to_html(escape=False).replace("<table", f'<table style="{NARROW}"', 1)
        return f"<p>{escape(self.caption)}</p>{table}"


def _text(label: object) -> str:
    return escape(str(label))


def _lines(row: Any) -> list[str]:
    """Our value, and any interval and published value."""
    if pd.isna(row.ours):
        return ["–"]
    low, published = (getattr(row, name, nan) for name in ("low", "published"))
    if DECIMALS.match(row.metric) and pd.notna(low):
        lines, theirs = [f"{row.ours:.3f}", f"{low:.3f} to {row.high:.3f}"], ".4f"
    elif pd.notna(low):
        lines, theirs = [f"{row.ours:.1%}", f"{100 * low:.1f} to {100 * row.high:.1f}"], ".2%"
    else:
        whole = float(row.ours).is_integer() and row.metric != "seconds"
        lines, theirs = [format(row.ours, ",.0f" if whole else ",.2f")], ",.0f"
    return [*lines, f"paper {published:{theirs}}"] if pd.notna(published) else lines


def in_words(row: Any) -> str:
    """A share or another score, with its interval in brackets."""
    if pd.notna(row.ours) and pd.isna(row.low):
        return f"{row.ours:.1%}"
    value, *interval = _lines(row)
    return f"{value} ({interval[0]})" if interval else value


def _grid(
    table: pd.DataFrame, cells: list[str], rows: list[str], columns: list[str]
) -> pd.DataFrame:
    """In the table's own order."""
    keys = table[rows + columns].apply(lambda key: pd.Categorical(key, key.unique()))
    grid = keys.assign(cell=cells).pivot(index=rows, columns=columns, values="cell")
    return grid.sort_index().sort_index(axis=1).fillna("")


def pivot(table: pd.DataFrame, rows: list[str], columns: list[str], caption: str = "") -> Printed:
    """Ours, its 95% interval and the published value in each cell."""
    return Printed(
        _grid(table, ["\n".join(_lines(row)) for row in table.itertuples()], rows, columns), caption
    )


def rounded_pivot(
    table: pd.DataFrame, rows: list[str], columns: list[str], caption: str
) -> Printed:
    """Shares alone, marked as ones that another processor would give a little differently."""
    cells = ["–" if pd.isna(value) else f"≈{value:.0%}" for value in table["ours"]]
    return Printed(_grid(table, cells, rows, columns), caption)
