"""Phantoms as files in the cache, laid out like the real downloads."""

import shutil
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from filelock import FileLock

from helpers.cache import entries, fingerprint, stamp
from helpers.phantoms import outside_sets, phantom_sets
from helpers.places import cache_folder
from helpers.settings.data import Phantoms


def _drawn_once(name: str, write: Callable[[Path], None]) -> Path:
    """The folder is drawn again unless every file in it is as it was left."""
    folder, record = cache_folder() / "phantoms" / name, entries.locate("phantoms", name)

    def stamps() -> set[object]:
        return {stamp(path) for path in folder.rglob("*") if path.is_file()}

    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_suffix(".lock")):
        with suppress(KeyError):
            if entries.read(record) == stamps():
                return folder
        shutil.rmtree(folder, ignore_errors=True)
        write(folder)
        entries.write(record, stamps())
    return folder


def phantom_folder(phantoms: Phantoms) -> Path:
    """The papers' five data sets."""
    return _drawn_once(
        fingerprint(phantom_sets.VERSION, phantoms),
        lambda to: phantom_sets.write_phantoms(to, phantoms.scale, shortcut=phantoms.shortcut),
    )


def outside_folder() -> Path:
    """The three outside sets."""
    name = fingerprint("outside", outside_sets.VERSION)
    return _drawn_once(name, outside_sets.write_outside_phantoms)
