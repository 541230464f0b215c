"""Set the papers' numbers, from params/published/, beside ours."""

import re

import pandas as pd

from helpers.places import PARAMS


def load_published(paper: str, name: str) -> pd.DataFrame:
    """One table, or several as one: `name` may hold a * for any characters."""
    return pd.concat(map(pd.read_csv, sorted(PARAMS.glob(f"published/{paper}/{name}.csv"))))


def papers_name(ours: str, stand_ins: dict[str, str]) -> str:
    """What the paper has where we have `ours`: "A (rebuilt) + B" may stand for "A + C"."""
    parts = [re.sub(r" \(.*\)$", "", part) for part in ours.split(" + ")]
    return " + ".join(stand_ins.get(part, part) for part in parts)


def beside_published(
    table: pd.DataFrame, published: pd.DataFrame, stand_ins: dict[str, str]
) -> pd.DataFrame:
    """Add `published`, matched on the published table's keys, and `published_for`, which names
    the paper's network or data set wherever ours is a stand-in for it.
    """
    keys = [key for key in published.columns if key != "published"]
    ours = table[keys].astype(str).reset_index(drop=True)
    theirs = ours.map(lambda name: papers_name(name, stand_ins))
    values = theirs.merge(published.astype(dict.fromkeys(keys, str)), how="left", on=keys)
    differing = theirs.where(theirs != ours).apply(lambda row: "; ".join(row.dropna()), axis=1)
    table = table.assign(published=values["published"].to_numpy())
    position = list(table.columns).index("metric")
    table.insert(position, "published_for", differing.where(values["published"].notna(), "").array)
    return table


def stand_in_notes(table: pd.DataFrame, stand_ins: dict[str, str]) -> list[str]:
    """What in the table stands in for the paper's own networks and data."""
    names = table.filter(["network", "features", "dataset", "trained_on"]).drop_duplicates()
    text = " ".join(map(str, names.to_numpy().ravel()))
    notes = [f"{ours} for {theirs}" for ours, theirs in stand_ins.items() if ours in text]
    notes += [
        f"{name} from scratch" for name in sorted({*re.findall(r"(\w+) \(from scratch", text)})
    ]
    if {"level", "dataset"} <= set(table):
        rebuilt = table.loc[table["dataset"].str.contains("(rebuilt)", regex=False), "level"]
        notes += [f"rebuilt data in {' and '.join(rebuilt.unique())}"] if len(rebuilt) else []
    return notes
