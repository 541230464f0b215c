"""A trained model as a folder of JSON and safetensors files, which hold no code and no path."""

import hashlib
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
import pandas as pd
from pydantic import BaseModel, Field, PositiveFloat, PositiveInt, ValidationError
from safetensors import safe_open
from safetensors.numpy import load_file, save

from helpers.cache import content_id
from helpers.errors import InputError
from helpers.lungs.segmenter import Segmenter
from helpers.networks.weights import Network
from helpers.patches.encoding import Backbone
from helpers.patches.novelty import Typical
from helpers.places import typed_path
from helpers.scores.sheets import as_csv
from helpers.settings.stronger import Encoder, Heads
from helpers.stronger.committee import Committee
from helpers.stronger.model import Model
from helpers.stronger.records import index_of, require_room_for_records
from helpers.stronger.saving import (
    BACKBONE,
    CARD,
    DRAFT,
    INDEX,
    SCORES,
    TRAINED,
    finish_saving,
    replace_files,
)

FORMAT = 2  # it adds `lungs`. Every release must read the old ones: see tests/test_model_folder.py


class Preprocessing(BaseModel):
    picture: Literal["8-bit grey, bone bright"] = "8-bit grey, bone bright"
    resize: Literal["bilinear, antialiased, to a square"] = "bilinear, antialiased, to a square"
    colours: Literal["ImageNet mean and deviation"] = "ImageNet mean and deviation"


class Version(BaseModel):
    format: int


class TrainedHeads(Heads):
    batch: PositiveInt  # a profile's limit on it does not bind a model that is trained already


class Description(BaseModel):
    """All that the answers depend on, besides the weights. The trained weights carry a copy."""

    classes: Annotated[list[str], Field(min_length=2)]
    preprocessing: Preprocessing
    encoder: Encoder
    heads: TrainedHeads
    blend: tuple[PositiveFloat, PositiveFloat]
    lungs: Encoder | None = None  # the segmenter's, if the model reads only inside the lungs


class Checksums(Version):
    sha256: dict[str, str]  # the start of each file's


class Card(Description, Checksums):
    """The content of model.json."""

    trained_on: str = ""


def _holds_our_model(folder: Path) -> bool:
    """Other tools write a model.json too."""
    try:
        return TRAINED in Checksums.model_validate_json((folder / CARD).read_bytes()).sha256
    except (OSError, ValidationError):
        return False


def require_room(folder: Path, overwrite: bool) -> None:
    """A model goes into a new or empty folder or, if asked, over another of our models."""
    finish_saving(folder)
    if _holds_our_model(folder):
        if not overwrite:
            raise InputError(f"{folder} holds a model already: add --overwrite, or choose another")
    elif folder.exists() and (folder.is_file() or {*folder.iterdir()} - {folder / DRAFT}):
        raise InputError(
            f"{folder} exists and is not a model of cxr-repro's: choose a new or empty folder"
        )
    require_room_for_records(folder)


def _blocks_in_use(backbone: Backbone, lungs: Encoder | None) -> dict[str, np.ndarray]:
    blocks = max(backbone.encoder.blocks, lungs.blocks if lungs else 0)
    used = ("embeddings.", *(f"encoder.layer.{n}." for n in range(blocks)))
    with safe_open(backbone.network.path, "numpy") as checkpoint:
        names = checkpoint.keys()
        return {name: checkpoint.get_tensor(name) for name in names if name.startswith(used)}


def save_model(
    model: Model,
    folder: str | Path,
    overwrite: bool = False,
    scores: pd.DataFrame | None = None,
    records: tuple[pd.DataFrame, dict[str, bytes]] | None = None,
) -> None:
    """Save the model and its tables together or not at all. An earlier model's tables go.
    `records` are the X-rays that it learned from, and the sheets to keep beside its folder.
    """
    require_room(folder := typed_path(folder), overwrite)
    segmenter = model.committee.segmenter
    description = Description(
        classes=model.classes,
        preprocessing=Preprocessing(),
        encoder=model.backbone.encoder,
        heads=TrainedHeads(**dict(model.committee.heads)),
        blend=model.blend,
        lungs=segmenter.backbone.encoder if segmenter else None,
    )
    typical = {f"typical.{name}": value for name, value in model.typical._asdict().items()}
    trained = model.committee.weights | typical | (segmenter.tensors() if segmenter else {})
    texts = {"description": description.model_dump_json()}
    files = {
        BACKBONE: save(_blocks_in_use(model.backbone, description.lungs)),
        TRAINED: save({k: np.ascontiguousarray(v) for k, v in trained.items()}, texts),
    }
    sums = {name: hashlib.sha256(content).hexdigest()[:20] for name, content in files.items()}
    card = Card(format=FORMAT, sha256=sums, trained_on=model.trained_on, **dict(description))
    files[CARD] = (card.model_dump_json(indent=1) + "\n").encode()
    if scores is not None:
        files[SCORES] = as_csv(scores)
    beside = {INDEX: index_of(sums[TRAINED], records[0]), **records[1]} if records else {}
    replace_files(folder, files, beside)


def _require_unedited(card: Card, folder: Path) -> None:
    """The weights of the first models that were released carry no description to compare."""
    with safe_open(folder / TRAINED, "numpy") as weights:
        saved = (weights.metadata() or {}).get("description")
    for field, value in Description.model_validate_json(saved) if saved else ():
        if getattr(card, field) != value:
            raise InputError(f"{folder / CARD} was edited: the model has {field} {value}")


def _read_card(folder: Path) -> Card:
    try:
        finish_saving(folder)
        text = (folder / CARD).read_bytes()
        if (version := Version.model_validate_json(text).format) > FORMAT:
            raise InputError(f"{folder} has format {version}, which needs a newer cxr-repro")
        card = Card.model_validate_json(text)
        for name in (BACKBONE, TRAINED):
            if content_id(folder / name) != card.sha256.get(name):
                raise InputError(f"{folder / name} is damaged, or belongs to another model")
        _require_unedited(card, folder)
    except OSError as error:
        raise InputError(
            f"{folder} is not a model folder: {error.filename}: {error.strerror}"
        ) from None
    except ValidationError as error:
        first = error.errors()[0]
        where = ": ".join([*map(str, first["loc"]), first["msg"]])
        raise InputError(f"{folder / CARD} is damaged: {where}") from None
    return card


def load_model(folder: str | Path) -> Model:
    card = _read_card(folder := typed_path(folder))
    weights = load_file(folder / TRAINED)
    if weights["linear.bias"].shape != (card.heads.members, len(set(card.classes))):
        raise InputError(f"{folder / CARD} is damaged: its classes do not fit the weights")
    typical = Typical(*(weights.pop(f"typical.{name}") for name in Typical._fields))
    network = Network(
        architecture="dinov2", weights_id=card.sha256[BACKBONE], path=folder / BACKBONE
    )
    backbone, segmenter = Backbone(network=network, encoder=card.encoder), None
    if card.lungs:
        segmenter = Segmenter.taken_from(weights, Backbone(network=network, encoder=card.lungs))
    committee = Committee(backbone, card.heads, weights, segmenter)
    return Model(card.classes, committee, card.blend, typical, card.trained_on)
