"""Where a notebook's tables, figures and predictions go: to the reader, and to figures/."""

import gzip
import os
from pathlib import Path
from typing import Any

import pandas as pd
from filelock import FileLock
from plotly.offline import get_plotlyjs, get_plotlyjs_version

from helpers.places import cache_folder, home, write_whole
from helpers.plots.display import html_page, show
from helpers.scores.layout import Printed, layout
from helpers.scores.published import beside_published, load_published
from helpers.scores.sheets import as_csv
from helpers.settings import Settings


def _numbered(name: str, title: str) -> str:
    kind = name.rstrip("0123456789")
    return f"{kind.capitalize()} {name[len(kind) :]}. {title}" if kind != name else title


def _as_parquet(table: pd.DataFrame) -> bytes:
    scores = [column for column in table if column.startswith("p_")]
    packing = {"use_byte_stream_split": scores, "use_dictionary": [*table.columns.drop(scores)]}
    return table.to_parquet(index=False, compression="zstd", **packing)


class Report:
    """The results of one profile for one paper, in figures/<profile>/<paper>/."""

    def __init__(self, settings: Settings, paper: str) -> None:
        self.settings, self.paper = settings, paper
        self.folder = home() / "figures" / settings.name / paper
        self._stand_ins = getattr(getattr(settings, paper), "stands_in_for", {})
        drawn = ": drawn phantoms, so not a finding" if settings.phantoms else ""
        self.origin = f"{settings.name} profile{drawn}"

    def compare(self, table: pd.DataFrame, name: str) -> pd.DataFrame:
        """The table with the paper's values from params/published/<paper>/<name>.csv.
        Results that a user's own data went into get none.
        """
        published = load_published(self.paper, name)
        if any(map(self.settings.is_own, getattr(self.settings, self.paper).datasets)):
            published = published.iloc[:0]
        return beside_published(table, published, self._stand_ins)

    def save(self, name: str, table: pd.DataFrame, zipped_too: bool = False) -> None:
        """Write a long table as CSV. Git tracks the zipped copy of one that is too large."""
        table = table.copy()
        if "ours" in table:
            values = ["metric", "ours", "low", "high", "n", "published"]
            table = table.reindex(columns=[*table.columns.drop(values, errors="ignore"), *values])
        table.insert(0, "profile", self.settings.name)
        write_whole(self.folder / f"{name}.csv", text := as_csv(table))
        if zipped_too:
            write_whole(self.folder / f"{name}.csv.gz", gzip.compress(text, mtime=0))

    def table(
        self,
        name: str,
        title: str,
        table: pd.DataFrame,
        rows: list[str],
        columns: list[str],
        part: pd.DataFrame | None = None,
    ) -> Printed:
        """Save a long table, and return it, or `part` of it, laid out. Of several scorings that
        the layout does not tell apart, the first is shown.
        """
        self.save(name, table)
        table, notes = table if part is None else part, [self.origin]
        if "scoring" in table and "scoring" not in rows + columns:
            notes.insert(0, table["scoring"].iloc[0])
            table = table[table["scoring"] == notes[0]]
        if "n" in table and table["n"].nunique() == 1:
            notes.insert(0, f"{table['n'].iloc[0]:,} images")
        notes += filter(None, [self.stand_ins(table)])
        return layout(table, rows, columns, f"{_numbered(name, title)} ({'; '.join(notes)})")

    def stand_ins(self, table: pd.DataFrame, *before: str) -> str:
        """A note, after any others, on what in the table stands in for the paper's own."""
        names = table.filter(["network", "features", "dataset", "trained_on"])
        text = " ".join(names.drop_duplicates().to_numpy().ravel())
        notes = [*before, *(f"{a} for {b}" for a, b in self._stand_ins.items() if a in text)]
        if "AlexNet (from scratch)" in text:
            notes.append("AlexNet from scratch")
        if {"level", "dataset"} <= set(table):
            rebuilt = table.loc[table["dataset"].str.contains("(rebuilt)", regex=False), "level"]
            notes += [f"rebuilt data in {' and '.join(rebuilt.unique())}"] if len(rebuilt) else []
        return "; ".join(notes)

    def figure(self, name: str, title: str, figure: Any, note: str = "") -> None:
        """Show a figure, and save it as HTML and PNG. One that holds X-ray pixels goes to the
        xrays/ subfolder, which git ignores for every profile but demo.
        """
        picture = show(figure, _numbered(name, title), "; ".join(filter(None, [note, self.origin])))
        has_pixels = any(trace.type == "image" for trace in figure.data)
        path = self.folder / ("xrays" if has_pixels else "") / name
        page = html_page(figure, _numbered(name, title), self._plotly_js(path.parent), self.paper)
        html, png_file = path.with_suffix(".html"), path.with_suffix(".png")
        if picture:
            write_whole(png_file, picture)
        elif html.exists() and html.read_bytes() != page.encode():
            png_file.unlink(missing_ok=True)  # it shows an earlier result
        write_whole(html, page.encode())

    @staticmethod
    def _plotly_js(page_folder: Path) -> str:
        script = home() / "figures" / f"plotly-{get_plotlyjs_version()}.min.js"
        if not script.exists():
            write_whole(script, get_plotlyjs().encode())
        return Path(os.path.relpath(script, page_folder)).as_posix()

    def predictions(self, experiment: str, rows: pd.DataFrame) -> None:
        """Replace one experiment's rows in this paper's predictions.parquet."""
        path = self.folder / "predictions.parquet"
        tables = [rows.assign(profile=self.settings.name, experiment=experiment)]
        with FileLock(cache_folder() / "predictions.lock"):  # notebooks may run side by side
            if path.exists():
                tables.append(pd.read_parquet(path, filters=[("experiment", "!=", experiment)]))
            table = pd.concat(tables).sort_values("experiment", kind="stable")
            write_whole(path, _as_parquet(table.dropna(axis=1, how="all")))
