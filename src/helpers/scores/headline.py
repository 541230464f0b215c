"""The few scores that a reader looks at first, as text."""

import pandas as pd

from helpers.scores.layout import in_words


def headline(scores: pd.DataFrame, key: str, detect: str) -> pd.DataFrame:
    """A row for each value of a key. The last three scores are of the class to detect."""
    wanted = {
        "accuracy": ("all", "accuracy"),
        "balanced accuracy": ("all", "sensitivity"),
        "AUC": (detect, "auc"),
        "sensitivity": (detect, "sensitivity"),
        "specificity": (detect, "specificity"),
    }
    table = {}
    for name, rows in scores.groupby(key, sort=False):
        found = dict(
            zip(zip(rows["class"], rows["metric"], strict=True), rows.itertuples(), strict=True)
        )
        count = found["all", "accuracy"].n if ("all", "accuracy") in found else 0
        cells = {title: in_words(found[at]) if count else "–" for title, at in wanted.items()}
        table[name] = {"X-rays": f"{count:,}", **cells}
    return pd.DataFrame.from_dict(table, orient="index")
