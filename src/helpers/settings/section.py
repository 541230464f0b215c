"""What all sections of a profile share."""

from typing import Annotated

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
)

Fraction = Annotated[float, Field(ge=0, le=1)]
Share = Annotated[float, Field(ge=0, lt=1)]
Size = Annotated[int, Field(ge=32, le=1024)]
GreyLevel = Annotated[int, Field(ge=0, le=255)]
# Every whole number has a limit, so that a slip is refused before it takes all memory or time.
Few = Annotated[int, Field(ge=1, le=100)]
Batch = Annotated[int, Field(ge=1, le=512)]
Count = Annotated[int, Field(ge=1, le=10_000)]
Many = Annotated[int, Field(ge=1, le=10_000_000)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)
