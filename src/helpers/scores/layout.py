"""Show a long results table the way a paper prints it."""

from dataclasses import dataclass
from html import escape
from typing import Any

import pandas as pd

# Ten columns then fit JupyterLab in a window of 1,280 px. It keeps inline styles, and no others,
# in a notebook that the reader has not yet run.
NARROW = "font-family: Helvetica, Arial, sans-serif; font-size: 12px"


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


def _cell(row: Any) -> str:
    if pd.isna(row.ours):
        return "–"
    is_share = pd.notna(getattr(row, "low", None))
    plain = ",.0f" if float(row.ours).is_integer() and row.metric != "seconds" else ",.2f"
    lines = [format(row.ours, ".1%" if is_share else plain)]
    if is_share:
        lines.append(f"{100 * row.low:.1f} to {100 * row.high:.1f}")
    if pd.notna(getattr(row, "published", None)):
        lines.append(f"paper {row.published:{'.2%' if is_share else ',.0f'}}")
    return "\n".join(lines)


def _grid(
    table: pd.DataFrame, cells: list[str], rows: list[str], columns: list[str]
) -> pd.DataFrame:
    """In the table's own order."""
    keys = table[rows + columns].apply(lambda key: pd.Categorical(key, key.unique()))
    grid = keys.assign(cell=cells).pivot(index=rows, columns=columns, values="cell")
    return grid.sort_index().sort_index(axis=1).fillna("")


def pivot(table: pd.DataFrame, rows: list[str], columns: list[str], caption: str = "") -> Printed:
    """Ours, its 95% interval and the published value in each cell."""
    return Printed(_grid(table, [*map(_cell, table.itertuples())], rows, columns), caption)


def rounded_pivot(
    table: pd.DataFrame, rows: list[str], columns: list[str], caption: str
) -> Printed:
    """Shares alone, marked as ones that another processor would give a little differently."""
    cells = ["–" if pd.isna(value) else f"≈{value:.0%}" for value in table["ours"]]
    return Printed(_grid(table, cells, rows, columns), caption)
