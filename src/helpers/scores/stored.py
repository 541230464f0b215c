"""Read and write a run's predictions.parquet, and read its tables."""

from pathlib import Path

import pandas as pd
from filelock import FileLock

from helpers.errors import InputError
from helpers.places import cache_folder, write_whole

FILE = "predictions.parquet"
NAMES = [
    "dataset",
    "trained_on",
    "class",
    "label",
    "level",
    "set",
    "within",
]  # may look like numbers


def write_predictions(folder: Path, profile: str, experiment: str, rows: pd.DataFrame) -> None:
    """Replace one experiment's rows."""
    tables = [rows.assign(profile=profile, experiment=experiment)]
    with FileLock(cache_folder() / "predictions.lock"):  # notebooks may run side by side
        if (folder / FILE).exists():
            tables.append(
                pd.read_parquet(folder / FILE, filters=[("experiment", "!=", experiment)])
            )
        table = pd.concat(tables).sort_values("experiment", kind="stable")
        table = table.loc[:, table.notna().any() | (table.columns == "experiment")]
        scores = [column for column in table if column.startswith("p_")]
        packing = {"use_byte_stream_split": scores, "use_dictionary": [*table.columns.drop(scores)]}
        write_whole(folder / FILE, table.to_parquet(index=False, compression="zstd", **packing))


def _existing(path: Path) -> Path:
    if not path.exists():
        raise InputError(f"There is no {path} yet: run the first part of this notebook")
    return path


def read_predictions(folder: Path, experiment: str) -> pd.DataFrame:
    """One experiment's rows, without the other experiments' columns."""
    rows = pd.read_parquet(_existing(folder / FILE), filters=[("experiment", "==", experiment)])
    rows = rows.drop(columns=["profile", "experiment"], errors="ignore").dropna(axis=1, how="all")
    return rows.astype({key: int for key in ("seed", "images") if key in rows})


def read_table(folder: Path, name: str) -> pd.DataFrame:
    zipped = folder / f"{name}.csv.gz"
    path = zipped if zipped.exists() else _existing(folder / f"{name}.csv")
    table = pd.read_csv(path, dtype=dict.fromkeys(NAMES, str), keep_default_na=False, na_values="")
    table = table.replace(r"^'(?=[=+\-@\t\r])", "", regex=True)  # as `as_csv` marks text
    return table.drop(columns="profile")
