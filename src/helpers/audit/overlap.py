"""Which data sets and splits share X-rays."""

import pandas as pd

from helpers.data.copies import MAX_PAIRS, matches
from helpers.data.splits import SPLITS
from helpers.errors import InputError
from helpers.images.pixels import survey

DESCRIBED = ["dataset", "split", "label", "file"]


def copy_pairs(xrays: pd.DataFrame) -> pd.DataFrame:
    """A row for each pair of files that match, indexed by their two rows of the manifest.
    Pairs whose labels disagree come first, and then the least similar.
    """
    distinct = xrays.drop_duplicates("id").sort_values("id")
    near = matches(survey(distinct)["thumbnail"])
    near[["first", "second"]] = distinct["id"].to_numpy()[near[["first", "second"]]]
    same = pd.DataFrame({"first": distinct["id"], "second": distinct["id"], "similarity": 1.0})
    links, copies = pd.concat([near, same]), xrays["id"].value_counts()
    if (links["first"].map(copies) * links["second"].map(copies)).sum() > MAX_PAIRS:
        worst = xrays.loc[xrays["group"] == xrays["group"].mode()[0], "path"]
        raise InputError(f"Too many pairs to list: {worst.iloc[0]} has {len(worst) - 1:,} copies")
    a, b = (xrays[["id", *DESCRIBED]].reset_index(names="row").add_suffix(s) for s in ("_a", "_b"))
    pairs = links.merge(a, left_on="first", right_on="id_a").merge(
        b, left_on="second", right_on="id_b"
    )
    pairs = pairs[(pairs["id_a"] != pairs["id_b"]) | (pairs["row_a"] < pairs["row_b"])]
    pairs = pairs.assign(labels_agree=pairs["label_a"] == pairs["label_b"])
    columns = [f"{name}_{side}" for side in "ab" for name in DESCRIBED]
    ordered = pairs.sort_values(["labels_agree", "similarity", "row_a", "row_b"])
    return ordered.set_index(["row_a", "row_b"])[[*columns, "similarity", "labels_agree"]]


def overlap(xrays: pd.DataFrame) -> pd.DataFrame:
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
