"""Replace a model's files all together, in a folder that may hold other files too.

The new files are written to a hidden draft folder. Renaming that folder is the one step that
decides: before it the old model is untouched, and after it whoever next opens the folder moves
the remaining files into place.
"""

import os
import shutil
from pathlib import Path

from filelock import FileLock

from helpers.cache import fingerprint
from helpers.places import cache_folder

CARD, BACKBONE, TRAINED = "model.json", "dinov2.safetensors", "trained.safetensors"
TABLES = SCORES, UNREADABLE = ("scores.csv", "unreadable.csv")
DRAFT, COMPLETE = ".cxr-repro-draft", ".cxr-repro-complete"


def _lock(folder: Path) -> FileLock:
    return FileLock(cache_folder() / f"model-{fingerprint(str(folder.resolve()))}.lock")


def _move_into_place(folder: Path) -> None:
    """Safe to repeat. The old tables go first and the new come last, so that scores never lie
    beside a model that did not earn them.
    """
    if not (complete := folder / COMPLETE).exists():
        return
    if (complete / CARD).exists():
        for name in TABLES:
            (folder / name).unlink(missing_ok=True)
    for name in (BACKBONE, TRAINED, CARD, *TABLES):
        if (complete / name).exists():
            (complete / name).replace(folder / name)
    shutil.rmtree(complete)


def finish_saving(folder: Path) -> None:
    """Complete a save that was killed after its deciding step."""
    if (folder / COMPLETE).exists():
        with _lock(folder):
            _move_into_place(folder)


def replace_files(folder: Path, files: dict[str, bytes]) -> None:
    with _lock(folder):
        _move_into_place(folder)
        shutil.rmtree(draft := folder / DRAFT, ignore_errors=True)
        draft.mkdir(parents=True)
        try:
            for name, content in files.items():
                with (draft / name).open("wb") as file:
                    file.write(content)
                    file.flush()
                    os.fsync(file.fileno())
            draft.rename(folder / COMPLETE)
        finally:
            shutil.rmtree(draft, ignore_errors=True)
        _move_into_place(folder)
