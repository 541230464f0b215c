"""Settings of the ensemble paper."""

from typing import Annotated, Literal, Self

from pydantic import Field, PositiveFloat, model_validator

from helpers.settings.catalogue import Architecture, require_size
from helpers.settings.section import Batch, Count, Few, Fraction, GreyLevel, Section, Share, Size

Pooling = Literal["average", "flatten", "stages"]


class Cleaning(Section):
    datasets: list[str]
    dark_below: GreyLevel
    max_dark: Fraction
    bright_above: GreyLevel
    max_bright: Fraction


class Schedule(Section):
    epochs: Count
    learning_rate: PositiveFloat = 1e-3
    batch: Batch = 32
    reduce_after: Count | None = None
    reduce_by: Share = 0.1
    min_learning_rate: PositiveFloat = 1e-6
    stop_after: Count | None = None


class Dense(Section):
    """Hidden layers under a softmax. Dropout, if any, follows the first."""

    units: Annotated[list[Annotated[int, Field(ge=1, le=4096)]], Field(min_length=1, max_length=16)]
    dropout: Share = 0
    activation: Literal["relu", "tanh"] = "relu"


class Glcm(Section):
    size: Size
    distances: Annotated[list[Few], Field(min_length=1, max_length=16)]
    directions: Annotated[int, Field(ge=1, le=32)]
    keep: Count


class Forest(Section):
    trees: Count


class Lda(Section):
    shrinkage: Fraction | None = None


class Logistic(Section):
    standardise: bool
    C: PositiveFloat = 1


class Ann(Section):
    standardise: bool
    layers: Dense
    schedule: Schedule


Classifier = Forest | Lda | Logistic | Ann


class Classifiers(Section):
    RF: Forest
    LDA: Lda
    LR: Logistic
    ANN: Ann


class Ensemble(Section):
    datasets: Annotated[list[str], Field(min_length=1, max_length=2)]
    stands_in_for: dict[str, str] = {}
    cleaning: Cleaning
    networks: Annotated[list[Architecture], Field(min_length=1)]
    size: Size
    pooling: Pooling
    head: Dense
    plain: Schedule
    scheduled: Schedule
    keep: Count
    glcm: Glcm
    classifiers: Classifiers
    detectors: tuple[Literal["RF", "LDA", "LR", "ANN"], Literal["RF", "LDA", "LR", "ANN"]]

    @model_validator(mode="after")
    def _networks_fit(self) -> Self:
        for architecture in self.networks:
            require_size(architecture, self.size)
        return self
