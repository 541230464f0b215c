"""Open every file once, and say which cannot be used and why."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd

from helpers.cache import CHUNK, kept_id
from helpers.errors import InputError, Unreadable
from helpers.images.pixels import WORKERS, survey
from helpers.images.reader import read_with_note, reason
from helpers.progress import progress


def _identify(path: str) -> tuple[str, str]:
    """A file's content ID, or else why it has none."""
    try:
        (file := Path(path)).stat()  # says why, where `is_file` only says no
        if not file.is_file():
            return "", "a folder that cannot be read" if file.is_dir() else "not a file"
        return kept_id(file), ""
    except (OSError, ValueError) as error:
        return "", reason(error)


def read_in_chunks(
    paths: list[str], use: Callable[[np.ndarray], np.ndarray], task: str
) -> Iterator[dict[int, tuple[np.ndarray | None, str]]]:
    """By each file's position: what `use` makes of its picture, and the reader's note; or else
    None and the problem.
    """

    def attempt(path: str) -> tuple[np.ndarray | None, str]:
        try:
            image, note = read_with_note(path)
        except InputError as error:
            return None, str(error).removeprefix(f"{path}: ")
        return use(image), note

    with (
        ThreadPoolExecutor(WORKERS) as pool,
        progress(total=len(paths), desc=task, unit=" images") as bar,
    ):
        for start in range(0, len(paths), CHUNK):
            yield (chunk := dict(enumerate(pool.map(attempt, paths[start : start + CHUNK]), start)))
            bar.update(len(chunk))


def inspect_files(paths: list[str]) -> pd.DataFrame:
    """A row per path: its `id`, and the `problem` that makes it unreadable or "". A readable
    file is decoded only once. Problems are not cached, since some of them pass.
    """
    rows = [(path, *_identify(path)) for path in progress(paths, desc="Hashing")]
    files = pd.DataFrame(rows, columns=["path", "id", "problem"], dtype=object)
    try:
        survey.on_disk(files[files["id"] != ""])
    except Unreadable as error:
        by_id = files["path"].map(error.problems).groupby(files["id"]).transform("first")
        return files.assign(problem=files["problem"].mask(by_id.notna(), by_id))
    return files
