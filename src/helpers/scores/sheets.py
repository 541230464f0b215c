"""Tables as CSV files that are safe to open in a spreadsheet."""

from pathlib import Path

import pandas as pd

from helpers.places import write_whole

FORMULA_STARTS = r"^(?=[=+\-@\t\r])(?!-\d+\Z)"  # a class may be called -1


def as_csv(table: pd.DataFrame) -> bytes:
    """The table without its index. Text that a spreadsheet would run gets a leading apostrophe."""
    table = table.astype(dict.fromkeys(table.select_dtypes("category"), str))
    table = table.replace(FORMULA_STARTS, "'", regex=True)
    return table.to_csv(index=False, float_format="%.6g").encode()


def count_unreadable(files: pd.DataFrame) -> str:
    count = f"{len(files):,} unreadable file{'s' * (len(files) > 1)}"
    return f"Left out {count}: see unreadable.csv" if len(files) else ""


def list_unreadable(files: pd.DataFrame, folder: Path) -> str:
    """Write unreadable.csv and return a sentence that counts it. With no such files, remove an
    earlier list and return "".
    """
    path = folder / "unreadable.csv"
    if files.empty:
        path.unlink(missing_ok=True)
        return ""
    write_whole(path, as_csv(files))
    return count_unreadable(files)
