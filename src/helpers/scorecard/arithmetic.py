"""Check the papers' numbers against each other."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
import yaml

from helpers.places import PARAMS
from helpers.scores.published import load_published


def denominators(shares: Iterable[float], candidates: range) -> list[int]:
    """The counts of images for which every share, printed to 0.01%, is a whole number of them."""
    values = np.array(list(shares))
    return [n for n in candidates if (abs(np.round(values * n) / n - values) < 5.01e-5).all()]


def _fit(rounds: pd.DataFrame, level: str, metric: str, stated: int | None = None) -> str:
    """The count of images that best explains a level's printed values."""
    shares = rounds[(rounds["level"] == level) & (rounds["metric"] == metric)]["published"]
    fits = pd.Series([n for share in shares for n in denominators([share], range(50, 1500))])
    best = fits.mode()[0]
    text = f"{(fits == best).sum()} of the {len(shares)} {level} {metric} values fit {best} images"
    return f"{text}, and {(fits == stated).sum()} fit {stated:,}" if stated else text


def _sum(counts: Iterable[int]) -> str:
    terms = list(counts)
    return f"{' + '.join(f'{n:,}' for n in terms)} = {sum(terms):,}"


def errata() -> pd.DataFrame:
    """What each paper says, beside what its own tables give."""
    said = yaml.safe_load((PARAMS / "published/text.yaml").read_bytes())
    table1, table7 = load_published("ensemble", "table1"), load_published("ensemble", "table7")
    tested = table1.query("dataset == 'COVID-QU-Ex' and split == 'test' and `class` != 'all'")
    binary = table7.query("`class` == 'covid' and metric == 'accuracy'")["published"].iloc[0]
    rounds = load_published("multilevel", "table*")
    size = load_published("multilevel", "counts").set_index(["level", "class"])["published"]
    outliers = rounds.query("level == 'Level 3' and metric == 'accuracy'")
    before, _, after, *_ = 100 * outliers.groupby("round")["published"].mean()
    base = size["Base"].drop("all")
    left = said["leftovers"]["normal"] - size["Base", "normal"] - size["Level 1", "normal"]
    found = {
        "binary accuracy": f"Table 7 has {binary:.2%}",
        "test images": f"Table 1 has {_sum(tested['published'])}",
        "sensitivity": _fit(rounds, "Level 4", "sensitivity", size["Level 4", "covid"])
        + f". There are {size['Level 4', 'normal']} normal images",
        "level 2": _fit(rounds, "Level 2", "accuracy", size["Level 2", "all"]),
        "level 3": _fit(rounds, "Level 3", "accuracy", size["Level 3", "all"]),
        "round 3": f"Tables 2 and 4 give {after:.1f} − {before:.1f} = {after - before:.0f} points",
        "base": f"Its classes give {_sum([*base.drop('covid'), said['base']['covid']])}. "
        f"Section 4.2 has {_sum(base)}",
        "level 4": f"Its classes give {_sum(size['Level 4'].drop('all'))}",
        "leftovers": f"The base set and Level 1 leave {left} of Dataset 1's normal images, and "
        f"{_fit(rounds, 'Level 2', 'sensitivity')}. We infer that Level 2 may be those leftovers",
    }
    rows = [(said[key]["paper"], said[key]["says"], text) for key, text in found.items()]
    return pd.DataFrame(rows, columns=["paper", "the text says", "its own numbers give"])
