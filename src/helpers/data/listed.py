"""The X-rays that a user names in a text file."""

from collections import defaultdict
from pathlib import Path

import pandas as pd

from helpers.errors import InputError


def listed_xrays(xrays: pd.DataFrame, path: Path) -> pd.DataFrame:
    """The file names one to a line, each by the end of its path."""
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
