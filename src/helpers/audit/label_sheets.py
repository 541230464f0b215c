"""X-rays as a label sheet that the commands take back. One that a user edited is never replaced."""

import hashlib
from pathlib import Path

import pandas as pd

from helpers.places import cache_folder, write_whole
from helpers.scores.sheets import label_sheet


def _receipt(content: bytes) -> Path:
    """An empty file by which we know a sheet that we wrote, and that nobody has edited."""
    return cache_folder() / "described" / hashlib.sha256(content).hexdigest()


def is_replaceable(csv: Path) -> bool:
    if not csv.is_file():
        return not csv.exists()
    return not (content := csv.read_bytes()) or _receipt(content).exists()


def write_label_sheet(csv: Path, xrays: pd.DataFrame) -> None:
    write_whole(_receipt(content := label_sheet(xrays)), b"")
    write_whole(csv, content)
