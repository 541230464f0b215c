"""Settings of the lung model, and of the outside test."""

from typing import Annotated

from pydantic import Field, PositiveFloat

from helpers.settings.section import Batch, Count, Fraction, Many, Section, Share
from helpers.settings.stronger import WIDTH, Encoder


class Decoder(Section):
    width: Annotated[int, Field(ge=6, le=WIDTH)]
    dropout: Share
    epochs: Count
    learning_rate: PositiveFloat
    batch: Batch


class Samples(Section):
    """How many X-rays go through DINOv2, which takes most of the time."""

    augmented_share: Fraction
    spoiled_per_change: Many
    validation_per_class: Many
    test_per_class: Many
    altered_per_class: Many


class Lungs(Section):
    encoder: Encoder
    decoder: Decoder
    samples: Samples
    false_alarms: Share
