"""The groups of X-rays that `--by` asks for."""

import difflib
from itertools import pairwise

import numpy as np
import pandas as pd

from helpers.errors import InputError
from helpers.sources.names import fold, is_nobody, plain, some
from helpers.sources.reading import Reading

NOT_GIVEN = "not given"
MOST_GROUPS = 50
FEW = 6  # different numbers, up to which each is a group
NUMBER = r"^([-+]?\d+(?:[.,]\d+)?)(?: ?[yY](?:ears?|rs?)?)?$"  # DICOM writes an age as 058Y


def _cells(readings: list[Reading], name: str, paths: pd.Series) -> pd.Series | None:
    found = []
    for reading in readings:
        headings = [heading for heading in reading.columns if plain(heading) == plain(name)]
        found += [reading.columns[name if name in headings else h] for h in headings[:1]]
    if not found:
        return None
    cells = pd.concat(found)
    return paths.map(cells[~cells.index.duplicated()]).fillna("").astype(str)


def _quartiles(numbers: pd.Series) -> list[float]:
    """To three digits, and above the least value, so that no band is empty."""
    cuts = {float(f"{cut:.3g}") for cut in numbers.quantile([0.25, 0.5, 0.75], "higher")}
    return sorted(cut for cut in cuts if cut > numbers.min()) or [
        numbers[numbers > numbers.min()].min()
    ]


def _bands(numbers: pd.Series, cuts: list[float]) -> pd.Series:
    names = [f"{low:g} to under {high:g}" for low, high in pairwise(cuts)]
    names = [f"under {cuts[0]:g}", *names, f"{cuts[-1]:g} or more"]
    return pd.cut(numbers, [-np.inf, *cuts, np.inf], right=False, labels=names)


def _groups(cells: pd.Series, cuts: list[float]) -> pd.Series:
    """Numbers come first, in their order. Spellings that differ only in case are one group."""
    absent = cells.map(lambda cell: is_nobody(cell) and plain(cell) != "none" and cell not in "+-")
    cells = cells.mask(absent | (cells == ""))
    numbers = pd.to_numeric(cells.str.extract(NUMBER)[0].str.replace(",", "."))
    groups, order = cells.groupby(cells.map(fold, na_action="ignore")).transform("first"), []
    if cuts or (numbers.nunique() > FEW and numbers.count() > cells.count() / 2):
        bands = _bands(numbers, cuts or _quartiles(numbers))
        groups, order = bands.astype(object).fillna(groups), [*bands.cat.categories]
    order += [*groups[numbers.dropna().sort_values().index], *sorted(groups.dropna(), key=fold)]
    kind = pd.CategoricalDtype([*dict.fromkeys([*order, NOT_GIVEN])])
    return groups.astype(object).fillna(NOT_GIVEN).astype(kind).cat.remove_unused_categories()


def subgroups(xrays: pd.DataFrame, readings: list[Reading], by: list[str]) -> dict[str, pd.Series]:
    """Each X-ray's group, by site and by each column. `age=40,60` says where to cut the bands."""
    sites = xrays["dataset"].astype("category")
    found = {"site": sites} if sites.nunique() > 1 else {}
    for option in by:
        name, _, given = option.partition("=")
        try:
            cuts = sorted({float(cut) for cut in given.split(",")}) if given else []
            if not np.isfinite(cuts).all():
                raise ValueError
        except ValueError:
            raise InputError(f"--by {option}: after = come numbers, as in age=40,60") from None
        if plain(name) == "site":
            found["site"] = sites
        elif (cells := _cells(readings, name, xrays["path"])) is None:
            known = [*dict.fromkeys(name for reading in readings for name in reading.columns)]
            close = difflib.get_close_matches(name, known, len(known) or 1, 0)
            raise InputError(
                f"--by: there is no column {name!r}. The columns are {some(close, 12)}"
            )
        elif (count := (groups := _groups(cells, cuts)).nunique()) > MOST_GROUPS:
            raise InputError(
                f"--by: {name!r} has {count:,} values, over the limit of {MOST_GROUPS}"
            )
        else:
            found[name] = groups
    return found
