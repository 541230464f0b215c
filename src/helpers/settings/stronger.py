"""Settings of the stronger model."""

from typing import Annotated

from pydantic import Field, PositiveFloat

from helpers.settings.section import Batch, Count, Many, Section, Share

PATCH, WIDTH = 14, 384  # a patch's pixels a side, and its features
Augmentations = Annotated[int, Field(ge=0, le=20)]  # altered versions of each training X-ray


class Encoder(Section):
    """How much of DINOv2 runs, and on how large a picture."""

    size: Annotated[int, Field(ge=28, le=518, multiple_of=PATCH)]
    blocks: Annotated[int, Field(ge=1, le=12)]

    @property
    def side(self) -> int:
        """In patches."""
        return self.size // PATCH


class Heads(Section):
    members: Annotated[int, Field(ge=2, le=20)]
    width: Annotated[int, Field(ge=1, le=WIDTH)]
    dropout: Share
    epochs: Count
    fewest_steps: Annotated[int, Field(ge=1, le=100_000)]
    learning_rate: PositiveFloat
    batch: Batch


class Stronger(Section):
    encoder: Encoder
    heads: Heads
    augmentations: Augmentations
    view_per_class: Many
    occluded_per_class: Count
