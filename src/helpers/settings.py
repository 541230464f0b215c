"""Every setting of a profile, with its type and range. docs/profiles.md explains them."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

from helpers.networks.catalogue import CATALOGUE, Architecture

Fraction = Annotated[float, Field(ge=0, le=1)]
Share = Annotated[float, Field(ge=0, lt=1)]
Size = Annotated[int, Field(ge=32, le=1024)]
GreyLevel = Annotated[int, Field(ge=0, le=255)]
Pooling = Literal["average", "flatten", "stages"]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Split(Section):
    method: Literal["folders", "stratified", "grouped", "test"] = "grouped"
    test: Share = 0.2
    validation: Share = 0.2  # of what the test split leaves


class Dataset(Section):
    title: str
    folder: Path | None = Field(None, exclude=True)
    all_classes: bool = True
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


class Outliers(Section):
    datasets: list[str]
    counts: dict[str, NonNegativeInt]
    listed_in: Path | None = Field(None, exclude=True)


class Distortion(Section):
    """Ranges of size; each film draws its own amounts and directions."""

    degrees: tuple[float, float]
    zoom: tuple[Share, Share]
    shift: tuple[Share, Share]


class Level(Section):
    name: str
    source: str  # a data set, whose test split is used, or "outliers"


class Recipe(Section):
    """How one network is fine-tuned."""

    architecture: Architecture
    pretrained: bool = True
    size: Annotated[int, Field(ge=64, le=1024)]
    trained_blocks: Literal["all"] | NonNegativeInt = "all"
    dense_top: bool = False
    epochs: PositiveInt
    learning_rate: PositiveFloat
    batch: PositiveInt = 32

    @model_validator(mode="after")
    def _is_trainable(self) -> Self:
        blocks = max(CATALOGUE[self.architecture].stages)
        if self.trained_blocks != "all" and (self.trained_blocks > blocks or not self.pretrained):
            limit = f"at most {blocks}" if self.pretrained else "'all' without pretrained weights"
            raise ValueError(f"trained_blocks of {self.architecture} must be {limit}")
        if self.dense_top and not (CATALOGUE[self.architecture].dense_top and self.size == 224):
            raise ValueError("dense_top is for AlexNet and the VGGs, at size 224")
        return self


class Continuation(Section):
    """What every round does, starting from the base checkpoint."""

    images: PositiveInt
    repeats: PositiveInt
    learning_rate_factor: PositiveFloat


class Heatmaps(Section):
    patch: Annotated[float, Field(gt=0, le=1)]
    stride: Annotated[float, Field(ge=0.02, le=1)]
    occluded_per_class: PositiveInt
    averaged_per_class: PositiveInt


class Multilevel(Section):
    base: str
    stands_in_for: dict[str, str] = {}
    outliers: Outliers
    distortion: Distortion
    levels: Annotated[list[Level], Field(min_length=1)]
    rounds: Annotated[list[dict[str, Share]], Field(min_length=1)]
    networks: Annotated[list[Recipe], Field(min_length=1)]
    featured: Architecture
    repeated: Annotated[list[Architecture], Field(min_length=1)]
    continuation: Continuation
    heatmaps: Heatmaps

    @property
    def datasets(self) -> list[str]:
        names = [self.base, *self.outliers.datasets, *(level.source for level in self.levels)]
        return [name for name in dict.fromkeys(names) if name != "outliers"]

    @model_validator(mode="after")
    def _names_agree(self) -> Self:
        levels = [level.name for level in self.levels]
        networks = [recipe.architecture for recipe in self.networks]
        for names in (levels, [level.source for level in self.levels], networks):
            if len(set(names)) < len(names):
                raise ValueError(f"{names} has a name twice")
        if unknown := [name for shares in self.rounds for name in shares if name not in levels]:
            raise ValueError(f"a round adds '{unknown[0]}', which is not one of {levels}")
        if unknown := [name for name in (self.featured, *self.repeated) if name not in networks]:
            raise ValueError(f"'{unknown[0]}' is featured or repeated, but not one of {networks}")
        return self


class Audit(Section):
    datasets: Annotated[list[str], Field(min_length=1)]
    examined: list[str]
    planted: PositiveInt
    network: Recipe
    border: Annotated[float, Field(gt=0, lt=0.5)]
    per_class: PositiveInt
    curve: Annotated[list[Annotated[float, Field(gt=0, le=1)]], Field(min_length=1)]


class Settings(Section):
    name: str
    seed: Annotated[int, Field(ge=0, lt=2**30)]
    repeats: PositiveInt
    data: Path | None = None
    phantoms: Phantoms | None = None
    weights: Path | None = None
    classes: Annotated[dict[str, list[str]], Field(min_length=2)]
    datasets: dict[str, Dataset]
    ensemble: Ensemble
    multilevel: Multilevel
    audit: Audit

    @property
    def seeds(self) -> range:
        """For the comparisons that are repeated because their differences are small."""
        return range(self.seed, self.seed + self.repeats)

    @model_validator(mode="after")
    def _names_exist(self) -> Self:
        users = (self.ensemble, self.ensemble.cleaning, self.multilevel, self.audit)
        for name in (name for user in users for name in user.datasets):
            if name not in self.datasets:
                raise ValueError(f"'{name}' is not one of the datasets {list(self.datasets)}")
        if unknown := [name for name in self.audit.examined if name not in self.audit.datasets]:
            raise ValueError(f"'{unknown[0]}' is examined, but not in audit.datasets")
        if unknown := [
            name for name in self.multilevel.outliers.counts if name not in self.classes
        ]:
            raise ValueError(f"'{unknown[0]}' is not one of the classes {list(self.classes)}")
        return self
