"""The rows of a user's data sets, under the profile's classes."""

import functools
from contextlib import suppress
from pathlib import Path

import pandas as pd

from helpers.data.patients import comparable
from helpers.errors import InputError
from helpers.settings import Settings
from helpers.settings.data import Dataset
from helpers.settings.options import Options
from helpers.sources.names import class_key, class_spellings, fold
from helpers.sources.reading import Reading, read_source


@functools.cache
def _read(source: Path, options: str, classes: frozenset[str]) -> Reading:
    return read_source(source, Options.model_validate_json(options), classes)


def forget_readings() -> None:
    """A source is read once for all its sites, and once for a profile with `xrays`."""
    _read.cache_clear()


def reading_of(source: Path, settings: Settings) -> Reading:
    """What a source means by itself or, if that is unclear or gives other classes than the
    profile's, with the folders that name those as its labels.
    """
    ignored = [name for dataset in settings.datasets.values() for name in dataset.ignore]
    known = frozenset([*class_spellings(settings.classes), *map(class_key, ignored)])
    read = functools.partial(_read, source, settings.options.model_dump_json())
    if not settings.classes:
        return read(frozenset())
    with suppress(InputError):
        reading = read(frozenset())
        if reading.is_from_sheet or {*map(class_key, reading.xrays["label"].unique())} <= known:
            return reading
    return read(known)


def patient_names(settings: Settings, xrays: pd.DataFrame) -> pd.Series:
    """For rows of a user's manifest, their patients' `comparable` names."""
    read = pd.concat([reading_of(source, settings).xrays for source in settings.xrays])
    names = read.drop_duplicates("path").set_index("path")["patient_names"]
    return comparable(xrays["path"].map(names))


def own_rows(reading: Reading, dataset: Dataset, classes: dict[str, list[str]]) -> pd.DataFrame:
    """Those of the data set's `site`, and `within` its folder, less what it is to `ignore`."""
    xrays, source = reading.xrays, dataset.sheet or dataset.folder or dataset.title
    if dataset.site is not None:
        sites = [site for site in xrays["site"].unique() if fold(site) == fold(dataset.site)]
        if (xrays := xrays[xrays["site"].isin(sites)]).empty:
            raise InputError(f"{source} has no rows of the site '{dataset.site}'")
    if dataset.ignore or dataset.within:
        ignored, within = {*map(class_key, dataset.ignore)}, class_key(dataset.within or "")
        names = (xrays["label"] + "/" + xrays["file"]).map(
            lambda path: {"", *map(class_key, path.split("/")[:-1])}
        )
        kept = [within in own and ignored.isdisjoint(own) for own in names]
        xrays = xrays[kept].loc[lambda rows: ~rows["label"].map(class_key).isin(ignored)]
    labels = xrays["label"].map(class_key).map(class_spellings(classes))
    for unknown in xrays[labels.isna()].itertuples():
        raise InputError(
            f"In {source}, the label {unknown.label!r} of {unknown.file} names no class. Add it "
            "to `classes` in your profile, or to that data set's `ignore` list."
        )
    if dataset.all_classes and not dataset.sheet:
        for label in (label for label in classes if label not in {*labels}):
            raise InputError(f"{source} has no images of the class '{label}'")
    return xrays.assign(label=labels).drop(columns="site")
