"""What DICOM headers say of an X-ray. The patient leaves here only as a hash."""

import warnings
from contextlib import suppress
from pathlib import Path

import pandas as pd

from helpers.cache import cached, fingerprint, stamp
from helpers.images.reader import is_dicom
from helpers.progress import progress
from helpers.sources.names import is_nobody

FIELDS = ["PatientID", "Modality", "ViewPosition", "BodyPartExamined", "InstitutionName"]
TAGS = ["PatientName", *FIELDS]  # the name stands in for an ID that names nobody


def patient_key(name: str) -> str:
    """A hash of a PatientID, or "" if that names nobody."""
    return "" if is_nobody(name) or not name.strip("0") else f"dicom {fingerprint(name)}"


def _fields(path: str) -> list[str]:
    from pydicom import dcmread

    try:
        header = dcmread(path, force=True, stop_before_pixels=True, specific_tags=[*TAGS])
        raw = [getattr(header.get_item(field), "value", None) or b"" for field in TAGS]
        name, patient, *others = (value.decode("latin-1").strip(" \0") for value in raw)
    except Exception:  # A damaged file is reported when its pixels are read.
        return [""] * len(FIELDS)
    return [patient_key(patient) or patient_key(name), *others]


@cached
def _read(stamps: list[tuple[str, int, int, int]]) -> list[list[str]]:
    with warnings.catch_warnings(action="ignore"):  # pydicom's can quote a patient's name
        return [_fields(path) for path, *_ in progress(stamps, desc="Reading headers")]


def read_headers(paths: list[Path]) -> pd.DataFrame:
    """The FIELDS of the DICOM files among the paths, indexed by their position."""
    stamps = {}
    for number, path in enumerate(progress(paths, desc="Finding DICOM files")):
        with suppress(OSError):
            if path.is_file() and is_dicom(path):
                stamps[number] = stamp(path)
    rows = _read([*stamps.values()]) if stamps else []
    return pd.DataFrame(rows, pd.Index([*stamps], dtype=int), FIELDS, dtype=object)
