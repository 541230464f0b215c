"""Read any tool's predictions from a sheet, and pair them with the X-rays."""

import os
import re
from pathlib import Path

import pandas as pd

from helpers.errors import InputError
from helpers.sources.cells import read_grids
from helpers.sources.matching import Names
from helpers.sources.names import class_key, plain, role_of, some
from helpers.sources.sheets import as_table
from helpers.sources.tree import Found

SLACK = 0.02  # by which rounded probabilities may miss a sum of 1
NO_ROW = "not in the predictions"


def _numbers(cells: pd.Series, path: Path) -> pd.Series:
    """With a decimal comma or a percent sign, as a spreadsheet may save them."""
    text = cells.mask(cells.map(plain).isin(["", "na", "nan", "null", "none"]), "nan")
    numbers = pd.to_numeric(text.str.replace(",", ".").str.rstrip("% "), errors="coerce")
    numbers = numbers.mask(text.str.endswith("%"), numbers / 100)
    for row in cells.index[(text != "nan") & ~numbers.between(-1e-6, 1 + 1e-6)]:
        raise InputError(
            f"{path}, row {row}: {cells.name} is {cells[row]!r}, not a probability from 0 to 1"
        )
    return numbers.clip(0, 1).astype(float)


def _probabilities(table: pd.DataFrame, path: Path, detect: str | None) -> pd.DataFrame:
    """A lone column is its class against the rest. So is the one to detect, where the columns are
    of separate findings.
    """
    headings = [heading for heading in table if re.match("(?i)p_.", heading)]
    chances = pd.DataFrame({f"p_{name[2:]}": _numbers(table[name], path) for name in headings})
    sums = chances.sum(axis=1, skipna=False)
    if len(headings) > 1 and not (off := (sums - 1).abs() > SLACK).any():
        return chances.mask(sums.isna(), axis=0)
    chosen = [
        c for c in chances if len(headings) == 1 or class_key(c[2:]) == class_key(detect or "")
    ]
    if not chosen:
        raise InputError(
            f"{path}, row {off.idxmax()}: the probabilities add up to {sums[off].iloc[0]:.3g}, not "
            "1. If they are of separate findings, choose one with --detect"
        )
    return chances[chosen[:1]].assign(**{f"p_no {chosen[0][2:]}": 1 - chances[chosen[0]]})


def read_predictions(path: Path, detect: str | None) -> pd.DataFrame:
    """By row number: the `p_` columns, and any `path`, `id`, `truth`, `leak` and `note`."""
    if not path.is_file():
        raise InputError(f"No such file of predictions: {path}")
    for table, fault in map(as_table, read_grids(path)):
        if any(re.match("(?i)p_.", heading) for heading in table) and len(table):
            if fault:
                raise InputError(f"{path}, {fault}")
            files = [table[heading] for heading in table if role_of(heading) == "file"]
            texts = {"path": files[0]} if files else {}
            texts |= {
                plain(h): table[h]
                for h in table
                if plain(h) in ("path", "id", "truth", "leak", "note")
            }
            return _probabilities(table, path, detect).assign(**texts)
    raise InputError(f"{path} needs a `path` column, and one like `p_covid` for each class")


def is_from_predict(path: Path) -> bool:
    """Whether a sheet has the columns that `predict` writes, so that its `label` is an answer."""
    headings = (",".join(as_table(grid)[0]) for grid in read_grids(path))
    return any(re.fullmatch("path,label,p_.*,note", line) for line in headings)


def _exact(cells: list[str], paths: list[str], starts: list[Path]) -> dict[str, list[int]]:
    """The cells that lead to a file from one of the `starts`, with the X-rays that it is, if any.
    Empty if none is an X-ray, as when the predictions were made on a copy of the folder.
    """
    numbers = {os.path.abspath(path): number for number, path in enumerate(paths)}
    real = {os.path.realpath(path): number for path, number in numbers.items()}
    found = {}
    for cell in cells:
        ways = (os.path.abspath(start / cell) for start in starts)
        if files := [*filter(os.path.isfile, ways)]:
            known = (numbers.get(file, real.get(os.path.realpath(file))) for file in files)
            found[cell] = [number for number in known if number is not None][:1]
    return found if any(found.values()) else {}


def _by_ending(cells: list[str], paths: list[str], folders: list[Path]) -> dict[str, list[int]]:
    root = Path(os.path.commonpath([*folders, *{os.path.dirname(path) for path in paths}]))
    parts = {path: path.parent.relative_to(root).parts for path in map(Path, paths)}
    xrays = [Found(path, parts[path], parts[path], path.stem) for path in map(Path, paths)]
    return Names(root, xrays, [""] * len(xrays)).files(cells, root)


def paired(table: pd.DataFrame, path: Path, paths: list[str], folders: list[Path]) -> pd.DataFrame:
    """For each of the `paths`, which lie in or near the `folders`: its probabilities, a `note`,
    and the `row` that they are from.
    """
    if "path" not in table:
        raise InputError(f"{path} needs a `path` column that names the X-rays")
    cells = [cell for cell in table["path"].unique() if cell]
    matches = _exact(cells, paths, [path.parent, Path.cwd()])
    if others := [cell for cell in cells if cell not in matches]:
        matches |= _by_ending(others, paths, folders)
    for cell, found in matches.items():
        if len(found) > 1:
            first, second = (paths[number] for number in found[:2])
            raise InputError(f"{path}: {cell!r} matches both {first} and {second}; give its path")
    numbers = table["path"].map({cell: found[0] for cell, found in matches.items() if found})
    if (rows := table.assign(row=table.index, xray=numbers).dropna(subset="xray")).empty:
        raise InputError(f"{path} names {some(cells, 2)}, and no X-ray such as {paths[0]}")
    rows = rows.drop_duplicates(["xray", *rows.filter(regex="^p_")])
    for _, twice in rows[rows.duplicated("xray", keep=False)].groupby("xray"):
        first, second = twice.index[:2]
        raise InputError(f"{path}: rows {first} and {second} disagree on {twice['path'][first]!r}")
    rows = rows.assign(note=rows.get("note", "")).set_index(rows["xray"].astype(int))
    return rows.filter(regex="^p_|^note$|^row$").reindex(range(len(paths))).fillna({"note": NO_ROW})
