"""`cxr-repro describe`: how folders and sheets are read, and the result as a label sheet."""

import hashlib
from pathlib import Path
from typing import Any

from helpers.data.manifest import load_manifest
from helpers.errors import InputError
from helpers.own_data import complete, keep_apart, summary
from helpers.places import cache_folder, typed_path, write_whole
from helpers.scores.sheets import label_sheet
from helpers.settings.profiles import own_profile


def _receipt(content: bytes) -> Path:
    """An empty file by which we know a sheet that we wrote, and that nobody has edited."""
    return cache_folder() / "described" / hashlib.sha256(content).hexdigest()


def _require_replaceable(csv: Path) -> None:
    if not csv.exists():
        return
    if not csv.is_file() or (content := csv.read_bytes()) and not _receipt(content).exists():
        raise InputError(f"{csv} exists, and may hold your own work: choose another name")


def describe(paths: list[str], csv: str | None, profile: str, **options: Any) -> None:
    sources, target = [*map(typed_path, paths)], typed_path(csv).resolve() if csv else None
    if target in [source.resolve() for source in sources]:
        raise InputError(f"{target} is being read: choose another name")
    if target:
        _require_replaceable(target)
    settings = complete(own_profile(sources, profile, options), to_train=False)
    keep_apart(settings, [target] if target else [])
    print(summary(settings), flush=True)
    if target:
        content = label_sheet(load_manifest(settings, settings.audit.datasets))
        write_whole(_receipt(content), b"")
        write_whole(target, content)
        print(f"Wrote {target}. Edit it as you like, and give it in place of the folders.")
