"""A trained model as a folder of JSON and safetensors files, which hold no code and no path."""

from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from pydantic import BaseModel, Field, PositiveFloat, ValidationError
from safetensors import safe_open
from safetensors.numpy import load_file, save

from helpers.cache import content_id
from helpers.errors import InputError
from helpers.models.stronger import Model
from helpers.networks.weights import Network
from helpers.places import typed_path, write_whole
from helpers.settings.stronger import Encoder, Heads
from helpers.stronger.committee import Committee
from helpers.stronger.novelty import Typical
from helpers.stronger.patches import Backbone

FORMAT = 1  # a new one must go on reading the old: see tests/test_model_folder.py
CARD, BACKBONE, TRAINED = "model.json", "dinov2.safetensors", "trained.safetensors"


class Preprocessing(BaseModel):
    picture: Literal["8-bit grey, bone bright"] = "8-bit grey, bone bright"
    resize: Literal["bilinear, antialiased, to a square"] = "bilinear, antialiased, to a square"
    colours: Literal["ImageNet mean and deviation"] = "ImageNet mean and deviation"


class Version(BaseModel):
    format: int


class Card(Version):
    classes: Annotated[list[str], Field(min_length=2)]
    preprocessing: Preprocessing
    encoder: Encoder
    heads: Heads
    blend: tuple[PositiveFloat, PositiveFloat]
    sha256: dict[str, str]  # the start of each file's


def require_room(folder: Path, overwrite: bool) -> None:
    """A model goes into a new or empty folder or, if asked, over another model."""
    if (folder / CARD).is_file():
        if not overwrite:
            raise InputError(f"{folder} holds a model already: add --overwrite, or choose another")
    elif folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise InputError(f"{folder} exists and is not a model: choose a new or empty folder")


def _blocks_in_use(backbone: Backbone) -> dict[str, np.ndarray]:
    used = ("embeddings.", *(f"encoder.layer.{n}." for n in range(backbone.encoder.blocks)))
    with safe_open(backbone.network.path, "numpy") as checkpoint:
        names = checkpoint.keys()
        return {name: checkpoint.get_tensor(name) for name in names if name.startswith(used)}


def save_model(model: Model, folder: str | Path, overwrite: bool = False) -> None:
    require_room(folder := Path(folder), overwrite)
    typical = {f"typical.{name}": value for name, value in model.typical._asdict().items()}
    trained = {k: np.ascontiguousarray(v) for k, v in (model.committee.weights | typical).items()}
    for name, tensors in {BACKBONE: _blocks_in_use(model.backbone), TRAINED: trained}.items():
        write_whole(folder / name, save(tensors))
    card = Card(
        format=FORMAT,
        classes=model.classes,
        preprocessing=Preprocessing(),
        encoder=model.backbone.encoder,
        heads=model.committee.heads,
        blend=model.blend,
        sha256={name: content_id(folder / name) for name in (BACKBONE, TRAINED)},
    )
    write_whole(folder / CARD, (card.model_dump_json(indent=1) + "\n").encode())


def _read_card(folder: Path) -> Card:
    try:
        text = (folder / CARD).read_bytes()
        if (version := Version.model_validate_json(text).format) > FORMAT:
            raise InputError(f"{folder} has format {version}, which needs a newer cxr-repro")
        card = Card.model_validate_json(text)
        for name in (BACKBONE, TRAINED):
            if content_id(folder / name) != card.sha256.get(name):
                raise InputError(f"{folder / name} is damaged, or belongs to another model")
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
    committee = Committee(Backbone(network=network, encoder=card.encoder), card.heads, weights)
    return Model(card.classes, committee, card.blend, typical)
