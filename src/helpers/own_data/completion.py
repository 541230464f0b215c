"""Fill in the settings that follow from `xrays`."""

from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

import pandas as pd

from helpers.data.own_sets import forget_readings, reading_of
from helpers.errors import InputError
from helpers.own_data.roles import assign_roles, first_roles
from helpers.places import cache_folder, home
from helpers.settings import Settings
from helpers.settings.profiles import derive, merge, stated
from helpers.sources.names import SPLIT_WORDS, class_key, class_spellings, is_healthy, plain, some
from helpers.sources.reading import Reading
from helpers.sources.tree import refuse_to_write_in

USUAL = ("covid", "pneumonia", "normal")  # the papers' classes, however they are spelt


def keep_apart(settings: Settings, targets: list[Path]) -> None:
    """Keep our files out of the given folders, and of those that hold a sheet's X-rays."""
    for source in settings.xrays:
        paths = reading_of(source, settings).xrays["path"] if source.is_file() else []
        refuse_to_write_in({Path(path).parent for path in paths} or {source}, targets)


def _read(settings: Settings) -> dict[Path, Reading]:
    folders = [source.parent for source in settings.xrays if plain(source.name) in SPLIT_WORDS]
    if twice := next((parent for parent, n in Counter(folders).items() if n > 1), None):
        raise InputError(f"Those folders are splits of one data set: give {twice} instead")
    forget_readings()
    keep_apart(settings, [home() / "figures", cache_folder()])
    readings = {source: reading_of(source, settings) for source in settings.xrays}
    first, *others = readings.values()
    for name, message in first.unmet.items():
        if all(name in reading.unmet for reading in others):
            raise InputError(message)
    return readings


def _is_split(site: pd.Series, source: pd.Series) -> bool:
    """Whether a site's split is given. A lone `train` or `val` folder gives none."""
    given = {*source.dropna()}
    holds_out = given == {"validation"} and source.isna().any()
    return bool(site.notna().any() and ("test" in given or len(given) > 1 or holds_out))


def _datasets(readings: dict[Path, Reading], split: Any) -> dict[str, Any]:
    """Each source, or each of its sites, is a data set."""
    sites = [
        (
            str(site) or (source.name if source.is_dir() else source.stem),
            {"folder" if source.is_dir() else "sheet": source, "site": site},
            _is_split(rows["split"], reading.xrays["split"]),
        )
        for source, reading in readings.items()
        for site, rows in reading.xrays.groupby("site")
    ]
    titles, datasets = Counter(["outliers", *(title for title, *_ in sites)]), {}
    for number, (title, place, is_split) in enumerate(sites, 1):
        title = f"{title} {number}" if titles[title] > 1 else title
        method = {"split": {"method": "folders" if is_split else "grouped"}}
        datasets[title] = {"title": title, **place, "all_classes": False}
        datasets[title] |= merge(method, {"split": split})
    return datasets


def _classes(settings: Settings, readings: list[Reading]) -> dict[str, list[str]]:
    """Each class with its spellings. The first is the one to detect, so the healthy come last."""
    ignored = {class_key(name) for d in settings.datasets.values() for name in d.ignore}
    labels, classes = {name: name for name in USUAL}, defaultdict(list)
    for name in sorted({name for reading in readings for name in reading.xrays["label"].unique()}):
        if class_key(name) not in ignored:
            classes[labels.setdefault(class_key(name), name.casefold())].append(name)
    if "all" in classes:
        raise InputError(
            "The tables call their totals 'all': rename that class with --merge NAME=all"
        )
    listed = [labels.get(class_key(name), name) for reading in readings for name in reading.order]
    usual = sorted(classes, key=lambda name: (is_healthy(name), name != "covid", name))
    return {label: classes[label] for label in [*listed, *usual] if label in classes}


def _detected_first(classes: dict[str, list[str]], detect: str | None) -> dict[str, list[str]]:
    if detect is None:
        return classes
    if not (first := class_spellings(classes).get(class_key(detect))):
        raise InputError(f"--detect: {detect!r} is none of the classes, {some(classes, 20)}")
    return {first: classes[first]} | classes


def complete(settings: Settings, to_train: bool = True) -> Settings:
    """Fill in the classes, data sets and roles of a profile with `xrays`. Any other is left as it
    is. One class will do, unless the X-rays are `to_train` on.
    """
    if settings.is_complete:
        return settings
    given, readings = stated(settings), _read(settings)
    classes = settings.classes or _classes(settings, [*readings.values()])
    forced = {"classes": _detected_first(classes, settings.options.detect)}
    if to_train and len(classes) < 2:
        raise InputError(
            f"The X-rays have the one class {some(classes)}: two are needed. Give a folder per "
            "class, or name the labels with --label-column. "
            "`cxr-repro describe` shows how they were read."
        )
    datasets = _datasets(readings, given.get("split") or {})
    found = {"datasets": datasets} | first_roles(list(datasets))
    draft = derive(settings, found, forced | {"multilevel": {"rounds": [{}]}})
    return derive(settings, merge(found, assign_roles(draft, given)), forced)
