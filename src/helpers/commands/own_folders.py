"""Describe a user's folders as a profile: their classes, and whether they come split."""

import re
from collections import defaultdict
from pathlib import Path
from typing import Any

from helpers.data.tree import SPLIT_FOLDERS, plain, walk
from helpers.errors import InputError
from helpers.profiles import BUILT_IN, load_profile

SPELLINGS = {"covid19": "covid"}


def describe_folder(root: Path) -> tuple[list[str], bool]:
    """The names of a tree's class folders, which are the first that tell its images apart, splits
    aside; and whether it is split into training and something else.
    """
    films = [found for found in walk(root) if found.kind == "film" and found.parts]
    places = sorted({tuple(p for p in f.place if plain(p) not in SPLIT_FOLDERS) for f in films})
    if not places or not all(places):
        raise InputError(f"{root} needs its images in a folder per class, such as tb/ and normal/")
    levels = [{plain(name): name for name in level} for level in zip(*places, strict=False)]
    depth = next((d for d, names in enumerate(levels) if len(names) > 1), len(levels) - 1)
    below = defaultdict(set)
    for place in (place for place in places if len(place) > depth + 1):
        below[plain(place[depth + 1])].add(plain(place[depth]))
    repeated = [n for n, parents in below.items() if len(parents) > 1 and not re.search(r"\d", n)]
    if len(repeated) > 1:
        raise InputError(
            f"In {root}, are the classes {list(levels[depth].values())} or {repeated}? "
            "If the first are sites, give each as a DIR of its own. "
            "If they are the classes, move the images up into them."
        )
    splits = {film.split for film in films}
    return list(levels[depth].values()), None not in splits and splits > {"train"}


def own_profile(folders: list[Path], base: str) -> dict[str, Any]:
    """Settings that add the folders to a profile, as the data sets to audit."""
    if len(parts := [folder for folder in folders if plain(folder.name) in SPLIT_FOLDERS]) > 1:
        parents = [folder.parent for folder in parts]
        if twice := next((parent for parent in parents if parents.count(parent) > 1), None):
            raise InputError(f"Those folders are splits of one data set: give {twice} instead")
    classes: dict[str, list[str]] = {label: [] for label in load_profile(base).classes}
    labels = {plain(label): label for label in classes} | SPELLINGS
    alike = len({folder.name for folder in folders}) < len(folders)
    datasets = {}
    for number, folder in enumerate(folders, 1):
        names, is_split = describe_folder(folder)
        for name in names:
            classes.setdefault(labels.setdefault(plain(name), name.casefold()), []).append(name)
        datasets[f"own{number}"] = {
            "title": f"{folder.name} {number}" if alike else folder.name,
            "folder": str(folder),
            "all_classes": False,
            "split": {"method": "folders" if is_split else "grouped", "test": 0.3, "validation": 0},
        }
    return {
        "extends": base if base.lower() in BUILT_IN else str(Path(base).resolve()),
        "phantoms": None,
        "classes": classes,
        "datasets": datasets,
        "audit": {"datasets": list(datasets), "examined": list(datasets)},
    }
