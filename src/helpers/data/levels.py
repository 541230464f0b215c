"""The multi-level protocol: a base set, test levels, and what each round adds to training."""

import pandas as pd

from helpers.data.splits import SPLITS, draw, hash_fraction, require_every_class
from helpers.errors import InputError
from helpers.images.edits import distort
from helpers.settings.multilevel import Multilevel

BASE, DISTORTED = "Base", "Distorted"


def assign_levels(xrays: pd.DataFrame, outliers: pd.DataFrame, method: Multilevel) -> pd.DataFrame:
    """The rows that the protocol uses, with a `level`. No copy of an outlier stays in the base."""
    rest = xrays.drop(outliers.index)
    base = rest[(rest["folder"] == method.base) & (rest["split"] != "test")]
    base = base[~base["group"].isin(outliers["group"])]
    require_every_class(base if len(base) else xrays[xrays["folder"] == method.base], SPLITS[:2])
    parts = [base.assign(level=BASE)]
    for level in method.levels:
        own = rest[(rest["folder"] == level.source) & (rest["split"] == "test")]
        if (rows := outliers if level.source == "outliers" else own).empty:
            raise InputError(f"{level.name} has no test images: its source is '{level.source}'")
        parts.append(rows.assign(level=level.name, split="test"))
    return pd.concat(parts)


def with_distorted(
    xrays: pd.DataFrame, method: Multilevel, seed: int
) -> tuple[pd.DataFrame, list[dict[str, float]]]:
    """The protocol again, with distorted films from the first level in the outliers' place.

    They have the outliers' class counts, and the rounds add the same shares of them.
    """
    odd = next((level.name for level in method.levels if level.source == "outliers"), "")
    counts = xrays.loc[xrays["level"] == odd, "label"].value_counts().to_dict()
    first = xrays[xrays["level"] == method.levels[0].name]
    films = distort(draw(first, counts if odd else len(first), seed), method.distortion, seed)
    rows = pd.concat([xrays[xrays["level"] != odd], films.assign(level=DISTORTED)])
    rounds = [
        {DISTORTED if name == odd else name: share for name, share in shares.items()}
        for shares in method.rounds
    ]
    return rows.reset_index(drop=True), rounds


def _first_share(rows: pd.DataFrame, share: float, seed: int) -> pd.DataFrame:
    """The start of one random queue in which the classes are evenly spread."""
    tickets = hash_fraction(rows["id"], seed).groupby(rows["label"], observed=True)
    place = (tickets.rank(method="first") - 0.5) / tickets.transform("size")
    return rows.loc[place.sort_values(kind="stable").index[: int(share * len(rows) + 0.5)]]


def additions(
    xrays: pd.DataFrame, rounds: list[dict[str, float]], seed: int
) -> dict[str, pd.DataFrame]:
    """The test images that each round trains on. A larger share holds every smaller one."""
    return {
        f"Round {number}": pd.concat(
            [xrays.iloc[:0]]
            + [_first_share(xrays[xrays["level"] == n], share, seed) for n, share in shares.items()]
        )
        for number, shares in enumerate(rounds, 1)
    }
