"""A lung model as a folder: a JSON card and a safetensors file. DINOv2 comes from the hub."""

import functools
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from pydantic import BaseModel, Field, ValidationError
from safetensors.numpy import load_file, save

from helpers.cache import content_id
from helpers.errors import InputError
from helpers.lungs.gate import Gate
from helpers.lungs.model import LungModel
from helpers.lungs.segmenter import Segmenter
from helpers.networks.weights import find_network
from helpers.patches.encoding import Backbone
from helpers.patches.novelty import Typical
from helpers.places import write_whole
from helpers.settings.stronger import Encoder

SHIPPED = Path(__file__).with_name("shipped")
CARD, TRAINED = "lungs.json", "lungs.safetensors"


class Card(BaseModel):
    format: Literal[1] = 1
    trained_on: str
    encoder: Encoder
    threshold: Annotated[float, Field(ge=0, le=1)]
    slope: Annotated[float, Field(gt=0)]
    sha256: dict[str, str]  # the start of the other file's, and of DINOv2's


def save_lung_model(model: LungModel, folder: Path) -> None:
    segmenter, (typical, kernel, bias) = model.segmenter, model.gate
    tensors = segmenter.tensors()
    tensors |= {f"typical.{name}": values for name, values in typical._asdict().items()}
    tensors |= {"gate.kernel": kernel, "gate.bias": bias}
    write_whole(folder / TRAINED, save({k: np.ascontiguousarray(v) for k, v in tensors.items()}))
    card = Card(
        trained_on=model.trained_on,
        encoder=segmenter.backbone.encoder,
        threshold=model.threshold,
        slope=model.slope,
        sha256={
            TRAINED: content_id(folder / TRAINED),
            "dinov2": str(segmenter.backbone.network.weights_id),
        },
    )
    write_whole(folder / CARD, (card.model_dump_json(indent=1) + "\n").encode())


def load_lung_model(folder: Path, weights: Path | None = None) -> LungModel:
    """`weights` is a folder that may hold DINOv2, as in a profile."""
    try:
        card = Card.model_validate_json((folder / CARD).read_bytes())
    except ValidationError as error:
        raise InputError(f"{folder / CARD} is damaged: {error.errors()[0]['msg']}") from None
    if content_id(folder / TRAINED) != card.sha256.get(TRAINED):
        raise InputError(f"{folder / TRAINED} is damaged, or belongs to another model")
    network = find_network("dinov2", weights)
    if network.weights_id != card.sha256.get("dinov2"):
        raise InputError(f"{network.path} is not the DINOv2 that the lung model was trained on")
    tensors = load_file(folder / TRAINED)
    typical = Typical(*(tensors.pop(f"typical.{name}") for name in Typical._fields))
    gate = Gate(typical, tensors.pop("gate.kernel"), tensors.pop("gate.bias"))
    segmenter = Segmenter.taken_from(tensors, Backbone(network=network, encoder=card.encoder))
    return LungModel(segmenter, gate, card.threshold, card.slope, card.trained_on)


@functools.cache
def shipped_model(weights: Path | None = None) -> LungModel:
    """The one that notebook 16 trained on real X-rays, and that comes with the package."""
    return load_lung_model(SHIPPED, weights)
