"""The films least like the rest: by a rule, or from the user's list."""

from collections import defaultdict
from pathlib import Path

import numpy as np
import pandas as pd

from helpers.cache import cached
from helpers.errors import InputError
from helpers.images.pixels import survey
from helpers.images.thumbnails import halve, unit_rows
from helpers.settings.multilevel import Outliers

NEIGHBOURS = slice(
    5, 30
)  # the 6th to the 30th; the nearest five may be copies, odd in the same way


@cached
def typicality(thumbnails: np.ndarray) -> np.ndarray:
    """Each 32 x 32 thumbnail's mean correlation with its 6th to 30th nearest neighbours."""
    rows, means = unit_rows(halve(thumbnails)), []
    kept = min(NEIGHBOURS.stop + 1, len(rows))
    for start in range(0, len(rows), 512):
        nearest = np.partition(rows[start : start + 512] @ rows.T, -kept, axis=1)[:, -kept:]
        others = np.sort(nearest, axis=1)[:, -2::-1]  # nearest first, without the film itself
        means.append(others[:, NEIGHBOURS].mean(axis=1))
    return np.concatenate(means)


def _listed(xrays: pd.DataFrame, path: Path) -> pd.DataFrame:
    """The films that a text file names, one to a line, each by the end of its path."""
    try:
        lines = path.read_text("utf-8-sig").splitlines()
    except (OSError, UnicodeError) as error:
        raise InputError(f"Cannot read the list of outliers, {path}, as UTF-8: {error}") from error
    by_name = defaultdict(list)
    for index, full in xrays["path"].items():
        by_name[Path(full).name.casefold()].append((index, Path(full).as_posix().casefold()))
    chosen = set()
    for number, line in enumerate(lines, 1):
        if name := line.strip(" \t\"',;").replace("\\", "/").casefold().removeprefix("./"):
            candidates = by_name[name.rsplit("/", 1)[-1]]
            found = [index for index, full in candidates if full.endswith("/" + name.lstrip("/"))]
            if len(found) != 1:
                raise InputError(f"{path}, line {number}: {line!r} matches {len(found)} images")
            chosen.add(found[0])
    return xrays[xrays.index.isin(chosen)]


def find_outliers(xrays: pd.DataFrame, rule: Outliers) -> pd.DataFrame:
    pool = xrays[xrays["folder"].isin(rule.datasets)]
    if rule.listed_in or pool.empty:
        return _listed(pool, rule.listed_in) if rule.listed_in else pool
    typical = pd.Series(typicality(survey(pool)["thumbnail"]), pool.index)
    if rule.split:
        pool = pool[pool["split"] == rule.split]
    rank = typical[pool.index].groupby(pool["label"], observed=True).rank(method="first")
    return pool[rank <= pool["label"].map(rule.counts).astype(float)]
