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


def count_levels(xrays: pd.DataFrame) -> pd.DataFrame:
    """A long table of the multi-level protocol's counts by level and class."""
    grid = pd.crosstab(xrays["level"], xrays["label"]).loc[xrays["level"].unique()]
    counts = grid.rename(columns=str).assign(all=grid.sum(axis=1)).stack()
    table = counts.rename_axis(["level", "class"]).reset_index(name="ours")
    return with_sources(table.assign(metric="images"), xrays)


def with_sources(table: pd.DataFrame, xrays: pd.DataFrame) -> pd.DataFrame:
    """Name the data sets behind each row's `level`."""
    sources = xrays.groupby("level")["dataset"].unique().map(" and ".join)
    return table.assign(dataset=table["level"].map(sources))
