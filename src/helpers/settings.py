"""Every setting of a profile, with its type and range. docs/profiles.md explains them."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import BaseModel, Field, PositiveFloat, PositiveInt, model_validator

from helpers.networks.catalogue import Architecture

Fraction = Annotated[float, Field(ge=0, le=1)]
Share = Annotated[float, Field(ge=0, lt=1)]
Size = Annotated[int, Field(ge=32, le=1024)]
GreyLevel = Annotated[int, Field(ge=0, le=255)]
Pooling = Literal["average", "flatten", "stages"]


class Section(BaseModel, extra="forbid", frozen=True):
    pass


class Split(Section):
    method: Literal["folders", "stratified", "grouped", "test"] = "grouped"
    test: Share = 0.2
    validation: Share = 0.2  # of what the test split leaves


class Dataset(Section):
    title: str
    within: str | None = None
    ignore: list[str] = []
    split: Split = Split()


class Phantoms(Section):
    scale: Annotated[float, Field(gt=0, le=50)] = 1
    shortcut: bool = False


class Cleaning(Section):
    datasets: list[str]
    dark_below: GreyLevel
    max_dark: Fraction
    bright_above: GreyLevel
    max_bright: Fraction


class Schedule(Section):
    epochs: PositiveInt
    learning_rate: PositiveFloat = 1e-3
    batch: PositiveInt = 32
    reduce_after: PositiveInt | None = None
    reduce_by: Share = 0.1
    min_learning_rate: PositiveFloat = 1e-6
    stop_after: PositiveInt | None = None


class Dense(Section):
    """Hidden layers under a softmax. Dropout, if any, follows the first."""

    units: Annotated[list[PositiveInt], Field(min_length=1)]
    dropout: Share = 0
    activation: Literal["relu", "tanh"] = "relu"


class Glcm(Section):
    size: Size
    distances: Annotated[list[PositiveInt], Field(min_length=1)]
    directions: PositiveInt
    keep: PositiveInt


class Forest(Section):
    trees: PositiveInt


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
    datasets: tuple[str, str]
    stands_in_for: dict[str, str] = {}
    cleaning: Cleaning
    networks: Annotated[list[Architecture], Field(min_length=1)]
    size: Size
    pooling: Pooling
    head: Dense
    plain: Schedule
    scheduled: Schedule
    keep: PositiveInt
    glcm: Glcm
    classifiers: Classifiers
    detectors: tuple[Literal["RF", "LDA", "LR", "ANN"], Literal["RF", "LDA", "LR", "ANN"]]


class Settings(Section):
    name: str
    seed: Annotated[int, Field(ge=0, lt=2**31)]
    data: Path | None = None
    phantoms: Phantoms | None = None
    weights: Path | None = None
    classes: Annotated[dict[str, list[str]], Field(min_length=2)]
    datasets: dict[str, Dataset]
    ensemble: Ensemble

    @model_validator(mode="after")
    def _datasets_exist(self) -> Self:
        for name in (*self.ensemble.datasets, *self.ensemble.cleaning.datasets):
            if name not in self.datasets:
                raise ValueError(f"'{name}' is not one of the datasets {list(self.datasets)}")
        return self
