"""One name for each patient of a user's data sets."""

import re

import pandas as pd

from helpers.cache import fingerprint
from helpers.data.copies import connect


def join_patients(names: pd.Series) -> pd.Series:
    """From each X-ray's (kind of sign, name) pairs. X-rays that share a pair are of one patient,
    and so are those whose surest names are equal, at whatever site and by whatever sign.
    """
    known = names[names.map(len) > 0]
    surest = known.map(lambda pairs: "0" + pairs[0][1])  # sorts first, so it names the patient
    others = known.map(lambda pairs: [f"1{kind} {name}" for kind, name in pairs]).explode()
    joined = connect(surest, surest[others.index], others).str[1:] if len(known) else known
    return joined.reindex(names.index).astype("string")


def comparable(names: pd.Series) -> pd.Series:
    """The pairs that can tell a patient in another run's X-rays too, hashed. A name that
    `anonymous` gave cannot.
    """
    is_ours = re.compile(r"patient\W?[0-9a-f]{20}$").search
    return names.map(
        lambda pairs: [
            (fingerprint(kind), fingerprint(name)) for kind, name in pairs if not is_ours(name)
        ]
    )


def anonymous(xrays: pd.DataFrame) -> pd.Series:
    """For each patient, the smallest content ID of their X-rays. Unlike a hash of a short patient
    ID, it cannot be found by trying IDs.
    """
    smallest = xrays["id"].sort_values().groupby(xrays["patient"]).transform("first")
    return "patient-" + smallest[xrays.index].astype("string")
