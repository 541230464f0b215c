"""Who each of a user's X-rays is of, by its DICOM header as well as its name or sheet."""

import pandas as pd

from helpers.cache import per_image
from helpers.data.copies import connect
from helpers.images.reader import is_dicom


def _from_header(path: str) -> str:
    if not is_dicom(path):
        return ""
    from helpers.images.dicom import patient_key

    return patient_key(path)


@per_image("Reading headers")
def _header_patients(xrays: pd.DataFrame) -> list[str]:
    return [_from_header(path) for path in xrays["path"]]


def with_dicom_patients(xrays: pd.DataFrame) -> pd.Series:
    """The `patient` of each film of one data set. Patients who share a PatientID become one.

    An ID on over ten films, and on most of a class, is an anonymiser's.
    """
    keys = _header_patients(xrays)
    header, labels = pd.Series(keys, xrays.index, "string"), xrays["label"]
    films, in_class, of_class = (
        header.groupby(by).transform("size") for by in (header, [labels, header], labels)
    )
    header = header.mask(header.isin(["", *header[(films > 10) & (in_class > of_class / 2)]]))
    named = xrays["patient"].astype("string")
    known, both = named.fillna(header).dropna(), named.notna() & header.notna()
    return connect(known, named[both], header[both]).reindex(xrays.index) if len(known) else named
