"""Which data sets and splits share X-rays."""

import pandas as pd

from helpers.data.copies import matches
from helpers.data.splits import SPLITS
from helpers.errors import InputError

MAX_PAIRS = 2_000_000  # as many as 2,000 copies of one X-ray make
DESCRIBED = ["dataset", "split", "label", "file"]


def copy_pairs(xrays: pd.DataFrame) -> pd.DataFrame:
    """A row for each pair of files in one group of copies, indexed by their two rows of the
    manifest. Pairs whose labels disagree come first, and then the least similar. Two files that
    are linked only through other copies have no `similarity`.
    """
    sizes = xrays["group"].value_counts()
    if (sizes * (sizes - 1) // 2).sum() > MAX_PAIRS:
        worst = xrays.loc[xrays["group"] == sizes.idxmax(), "path"]
        raise InputError(f"Too many pairs to list: {worst.iloc[0]} has {len(worst) - 1:,} copies")
    files = xrays[["id", "group", *DESCRIBED]].reset_index(names="row")
    pairs = files.merge(files, on="group", suffixes=("_a", "_b"))
    identical = pairs["id_a"] == pairs["id_b"]
    pairs = pairs[(pairs["id_a"] < pairs["id_b"]) | identical & (pairs["row_a"] < pairs["row_b"])]
    links = matches(xrays).rename(columns={"first": "id_a", "second": "id_b"})
    pairs = pairs.merge(links, "left", ["id_a", "id_b"])
    pairs.loc[pairs["id_a"] == pairs["id_b"], "similarity"] = 1.0
    pairs = pairs.assign(labels_agree=pairs["label_a"] == pairs["label_b"])
    columns = [f"{name}_{side}" for side in "ab" for name in DESCRIBED]
    ordered = pairs.sort_values(["labels_agree", "similarity", "row_a", "row_b"])
    return ordered.set_index(["row_a", "row_b"])[[*columns, "similarity", "labels_agree"]]


def count_overlap(xrays: pd.DataFrame) -> pd.DataFrame:
    """How many images of each data set and split have a copy in each other one. On the diagonal,
    an image counts if it has a copy besides itself.
    """
    parts = {
        f"{dataset}, {split}": rows.loc[rows["split"] == split, "group"]
        for dataset, rows in xrays.groupby("dataset", sort=False)
        for split in SPLITS
        if (rows["split"] == split).any()
    }
    counts = [
        (a, b, (mine.duplicated(keep=False) if a == b else mine.isin(theirs)).sum(), len(mine))
        for a, mine in parts.items()
        for b, theirs in parts.items()
    ]
    table = pd.DataFrame(counts, columns=["images of", "with a copy in", "ours", "n"])
    return table.assign(metric="images")
