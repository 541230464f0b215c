"""What `train` keeps of its X-rays. It names files, so it lies beside the model and not in it."""

from pathlib import Path

import pandas as pd
from pydantic import BaseModel, ValidationError

from helpers.cache import content_id
from helpers.errors import InputError
from helpers.stronger.saving import DRAFT, INDEX, TRAINED, records_folder


class Learned(BaseModel):
    path: str
    id: str
    patient_names: list[tuple[str, str]]  # hashed


class Index(BaseModel):
    """The content of records.json."""

    model: str  # the start of the trained weights' SHA-256
    trained_on: list[Learned]


def _index(records: Path) -> Index | None:
    try:
        return Index.model_validate_json((records / INDEX).read_bytes())
    except (OSError, ValidationError):
        return None


def require_room_for_records(folder: Path) -> None:
    records = records_folder(folder)
    is_taken = records.is_file() or records.is_dir() and {*records.iterdir()} - {records / DRAFT}
    if is_taken and not _index(records):
        raise InputError(f"{records} is where the model's records go: move it, or rename the model")


def index_of(weights_id: str, trained: pd.DataFrame) -> bytes:
    rows = trained[[*Learned.model_fields]].to_dict("records")
    return Index(model=weights_id, trained_on=rows).model_dump_json().encode()


def training_xrays(folder: Path) -> pd.DataFrame | None:
    """The X-rays that a model learned from, if the records beside it are that very model's."""
    if not (folder / TRAINED).is_file() or not (index := _index(records_folder(folder))):
        return None
    is_its_own = index.model == content_id(folder / TRAINED)
    return pd.DataFrame(map(dict, index.trained_on)) if is_its_own else None
