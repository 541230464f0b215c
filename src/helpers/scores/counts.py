"""How many X-rays a manifest holds."""

import pandas as pd


def count_images(**stages: pd.DataFrame) -> pd.DataFrame:
    """A long table of each manifest's counts by data set, class and split, totals ("all") too."""
    tables = []
    for stage, xrays in stages.items():
        for dataset, rows in xrays.groupby("dataset", sort=False):
            grid = pd.crosstab(rows["label"], rows["split"], margins=True, margins_name="all")
            splits = [name for name in ("train", "validation", "test", "all") if name in grid]
            counts = grid[splits].stack().rename_axis(["class", "split"]).rename("ours")
            tables.append(counts.reset_index().assign(dataset=dataset, metric=stage))
    return pd.concat(tables, ignore_index=True)[["dataset", "class", "split", "metric", "ours"]]


def count_classes(sets: dict[str, pd.DataFrame], key: str) -> pd.DataFrame:
    """A long table of each manifest's counts by class, with the manifest's name under `key`."""
    counts = {
        name: rows["label"].value_counts(sort=False).rename(str) for name, rows in sets.items()
    }
    return pd.concat(counts, names=[key, "class"]).reset_index(name="ours").assign(metric="images")


def with_sources(table: pd.DataFrame, xrays: pd.DataFrame) -> pd.DataFrame:
    """Name the data sets behind each row's `level`."""
    sources = xrays.groupby("level")["dataset"].unique().map(" and ".join)
    return table.assign(dataset=table["level"].map(sources))
