"""Which X-rays a model has met: as themselves, as a copy, or through their patient."""

import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from helpers.data.copies import connect, copy_groups
from helpers.data.patients import comparable, join_patients
from helpers.errors import InputError
from helpers.images.inspection import inspect_files
from helpers.settings.options import Options
from helpers.sources.evidence import NONE
from helpers.sources.reading import Reading, read_source

COPY, PATIENT = "a copy is in training", "its patient is in training"


class Leakage(NamedTuple):
    reasons: pd.Series  # COPY, PATIENT or "", for each tested X-ray
    patient_known: pd.Series  # whether its patient could be looked for in training
    trained: int
    unseen: int  # training X-rays whose files are gone or changed, so that no copy can be sought
    nameless: int  # training X-rays whose patients are unknown


def _read(source: Path, options: Options) -> Reading:
    """Labels help to tell patients from classes, but need not be clear."""
    naming = options.model_dump(include={"file_column", "patient_column"})
    with suppress(InputError):
        if "no label" not in "".join((reading := read_source(source, Options(**naming))).left_out):
            return reading
    return read_source(source, Options(**naming, label_column=NONE))


def read_training(sources: list[Path], options: Options) -> pd.DataFrame:
    """The `path`, `id` and `patient_names` of all their X-rays but a test split."""
    xrays = pd.concat([_read(source, options).xrays for source in sources], ignore_index=True)
    xrays = xrays[xrays["split"] != "test"]
    files = inspect_files(xrays["path"].tolist()).set_axis(xrays.index)
    if (readable := files[files["problem"] == ""]).empty:
        raise InputError("--trained-on: there is no readable X-ray outside a test split")
    return readable.assign(patient_names=comparable(xrays["patient_names"]))


def _still_there(trained: pd.DataFrame) -> pd.DataFrame:
    if (present := trained[trained["path"].map(os.path.isfile)]).empty:
        return present
    files = inspect_files(present["path"].tolist()).set_axis(present.index)
    return present[(files["id"] == present["id"]) & (files["problem"] == "")]


def find_leaks(tested: pd.DataFrame, trained: pd.DataFrame, distinct_patients: bool) -> Leakage:
    """With `distinct_patients`, equal names on the two sides are different people."""
    columns, there = ["path", "id", "patient_names"], _still_there(trained)
    both = pd.concat([tested[columns], trained[columns]], keys=["tested", "trained"])
    seen = pd.concat([tested[columns], there[columns]]).drop_duplicates("id")
    groups = both["id"].map(copy_groups(seen).set_axis(seen["id"])).fillna(both["id"])
    names = both["patient_names"].reset_index(drop=True)
    patients = join_patients(names[: len(tested)] if distinct_patients else names)
    patients = patients.reindex(names.index).set_axis(both.index)
    known = patients.notna()
    own = tested["cluster"]  # also holds the links of patients who have no comparable name
    first = pd.concat([groups[known], groups["tested"]])
    linked = connect(groups, first, pd.concat(["\0" + patients[known], "\1" + own]))
    copied, shared = (
        side["tested"].astype(object).isin(side["trained"].astype(object))
        for side in (groups, linked)
    )
    named = (trained["patient_names"].map(len) > 0).groupby(trained["id"]).any()  # by distinct file
    reasons = pd.Series("", tested.index).mask(shared, PATIENT).mask(copied, COPY)
    unseen = int((~named.index.astype(object).isin(seen["id"].astype(object))).sum())
    return Leakage(reasons, known["tested"] & named.any(), len(named), unseen, int((~named).sum()))
