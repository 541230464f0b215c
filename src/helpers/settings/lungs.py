"""Settings of the lung model, and of the outside test."""

from typing import Annotated

from pydantic import Field, PositiveFloat

from helpers.settings.section import Batch, Count, Many, Section, Share
from helpers.settings.stronger import WIDTH, Augmentations, Encoder


class Decoder(Section):
    width: Annotated[int, Field(ge=6, le=WIDTH)]
    dropout: Share
    epochs: Count
    learning_rate: PositiveFloat
    batch: Batch


class Lungs(Section):
    encoder: Encoder
    coarse: Decoder
    fine: Decoder
    augmentations: Augmentations
    spoiled_per_change: Many
    false_alarms: Share
