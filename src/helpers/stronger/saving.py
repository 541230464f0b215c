"""Replace a model's files all together, in a folder that may hold other files too.

The new files are written to a hidden draft folder. Renaming that folder is the one step that
decides: before it the old model is untouched, and after it whoever next opens the folder moves
the remaining files into place. The records, which lie beside the folder, have a draft of their own
that follows the same step.
"""

import os
import shutil
from contextlib import suppress
from pathlib import Path

from filelock import FileLock

from helpers.cache import fingerprint
from helpers.places import cache_folder

CARD, BACKBONE, TRAINED = "model.json", "dinov2.safetensors", "trained.safetensors"
INDEX, SCORES, UNREADABLE = "records.json", "scores.csv", "unreadable.csv"
SPLIT, VALIDATION, TEST = "split.csv", "validation.csv", "test.csv"
TABLES = (SCORES, UNREADABLE)  # earlier releases kept the second in the model's folder
RECORDS = (INDEX, SPLIT, VALIDATION, TEST, UNREADABLE)
DRAFT, COMPLETE = ".cxr-repro-draft", ".cxr-repro-complete"


def records_folder(folder: Path) -> Path:
    return Path(f"{folder.resolve()}-records")


def _lock(folder: Path) -> FileLock:
    return FileLock(cache_folder() / f"model-{fingerprint(str(folder.resolve()))}.lock")


def _move_into_place(folder: Path) -> None:
    """Safe to repeat. The old tables go first and the new come last, so that scores never lie
    beside a model that did not earn them.
    """
    if not (complete := folder / COMPLETE).exists():
        return
    records = records_folder(folder)
    if (complete / CARD).exists():
        old = [records / name for name in RECORDS[::-1]] * (records / INDEX).exists()
        for path in (*(folder / name for name in TABLES), *old):
            path.unlink(missing_ok=True)
    for draft, names in (
        (complete, (BACKBONE, TRAINED, CARD, *TABLES)),
        (records / DRAFT, RECORDS),
    ):
        for name in names:
            if (draft / name).exists():
                (draft / name).replace(draft.parent / name)
    with suppress(OSError):
        (records / DRAFT).rmdir()
    shutil.rmtree(complete)


def finish_saving(folder: Path) -> None:
    """Complete a save that was killed after its deciding step."""
    if (folder / COMPLETE).exists():
        with _lock(folder):
            _move_into_place(folder)


def _write(draft: Path, files: dict[str, bytes]) -> None:
    shutil.rmtree(draft, ignore_errors=True)
    for name, content in files.items():
        draft.mkdir(parents=True, exist_ok=True)
        with (draft / name).open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())


def replace_files(folder: Path, files: dict[str, bytes], records: dict[str, bytes]) -> None:
    drafts = folder / DRAFT, records_folder(folder) / DRAFT
    with _lock(folder):
        _move_into_place(folder)
        try:
            _write(drafts[0], files)
            _write(drafts[1], records)
            drafts[0].rename(folder / COMPLETE)
        finally:
            for draft in () if (folder / COMPLETE).exists() else drafts:
                shutil.rmtree(draft, ignore_errors=True)
        _move_into_place(folder)
