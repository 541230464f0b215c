"""Data sets as a manifest: a DataFrame with a row per X-ray.

| column | holds |
| --- | --- |
| folder, dataset | the data set's name in the profile, and its title in results |
| path, file | where the image is, and its name inside the data set |
| id | the start of the file's SHA-256 |
| label | its class; the categories are the profile's classes, in order |
| split | train, validation or test |
| group | shared by near-copies, across all the data sets that were loaded together |
| patient, lung_mask, infection_mask | where known |
"""

import shutil
from collections.abc import Iterable
from pathlib import Path

import pandas as pd
import yaml
from filelock import FileLock

from helpers.cache import content_id, fingerprint, remember, stamp
from helpers.data import phantom_sets
from helpers.data.copies import copy_groups
from helpers.data.downloads import download
from helpers.data.folders import scan
from helpers.data.splits import assign_splits
from helpers.errors import InputError
from helpers.places import PARAMS, cache_folder
from helpers.progress import progress
from helpers.settings import Phantoms, Settings


def phantom_folder(phantoms: Phantoms) -> Path:
    """The phantoms, drawn once and laid out like the real downloads."""
    folder = cache_folder() / "phantoms" / fingerprint(phantom_sets.VERSION, phantoms)
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_suffix(".lock")):
        if not folder.exists():
            shutil.rmtree(draft := folder.with_suffix(".draft"), ignore_errors=True)
            phantom_sets.write_phantoms(draft, phantoms.scale, shortcut=phantoms.shortcut)
            draft.rename(folder)
    return folder


def _root(settings: Settings, name: str) -> Path:
    if own := settings.datasets[name].folder:
        return own
    if settings.phantoms:
        return phantom_folder(settings.phantoms) / name
    return settings.data / name if settings.data else download(name)


def identify(paths: Iterable[str]) -> list[str]:
    """The files' content IDs."""
    files = [Path(path) for path in paths]
    try:
        key = f"identify/{fingerprint([stamp(file) for file in files])}"
        return remember(key, lambda: [content_id(file) for file in progress(files, desc="Hashing")])
    except OSError as error:
        raise InputError(f"Cannot read {error.filename}: {error.strerror}") from error


def _find(settings: Settings, name: str) -> pd.DataFrame:
    dataset = settings.datasets[name]
    xrays = scan(_root(settings, name), dataset, settings.classes)
    xrays["id"] = identify(xrays["path"])
    stand_ins = yaml.safe_load((PARAMS / "stand_ins.yaml").read_bytes())
    drawn = settings.phantoms and not dataset.folder
    remark = "phantoms" if drawn else stand_ins.get(fingerprint(sorted(xrays["id"])))
    title = f"{dataset.title} ({remark})" if remark else dataset.title
    return xrays.assign(folder=name, dataset=title)


def load_manifest(settings: Settings, names: Iterable[str]) -> pd.DataFrame:
    """The named data sets in one manifest. Every image is opened, so a bad one stops us here."""
    xrays = pd.concat([_find(settings, name) for name in dict.fromkeys(names)], ignore_index=True)
    xrays["label"] = pd.Categorical(xrays["label"], list(settings.classes))
    xrays["group"] = copy_groups(xrays)
    xrays["patient"] = xrays["patient"].astype("string")
    of_copies = xrays.groupby("group")["patient"].transform("first")
    xrays["patient"] = xrays["patient"].fillna(of_copies)
    xrays["split"] = pd.concat(
        assign_splits(rows, settings.datasets[str(name)].split, settings.seed)
        for name, rows in xrays.groupby("folder")
    )
    return xrays
