"""A user's model in the checks of notebook 13."""

from collections.abc import Iterable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from helpers.audit.shortcuts import FEWEST, OWN
from helpers.cache import per_image
from helpers.data.splits import draw, leaks
from helpers.errors import InputError
from helpers.images.pixels import read_each, resize
from helpers.places import typed_path
from helpers.settings import Settings
from helpers.sources.names import class_key, some
from helpers.stronger.opening import AnyModel
from helpers.stronger.records import training_xrays


def classes_as_labels(model: AnyModel, labels: Iterable[str]) -> list[str]:
    """The model's classes in its order, spelt like the labels. Two of them must be labels."""
    spelt = {class_key(label): label for label in labels}
    if sum(class_key(name) in spelt for name in model.classes) < 2:
        raise InputError(
            f"The model's classes are {some(model.classes, 20)}, but the X-rays' labels are "
            f"{some(spelt.values(), 20)}. Two must match: rename labels with --merge CLASS=LABEL"
        )
    return [spelt.get(class_key(name), name) for name in model.classes]


@per_image("Asking your model")
def _answers(xrays: pd.DataFrame, model: AnyModel) -> np.ndarray:
    """The probabilities, even where there are none, and last whether the model refuses."""
    prepare = getattr(model, "prepare", partial(resize, size=model.size))
    answers = model.answer(np.stack(read_each(xrays, prepare)))
    chances = answers[[f"p_{name}" for name in model.classes]].fillna(1 / len(model.classes))
    return np.column_stack([chances, answers["refusal"] != ""]).astype(float)


def ask(model: AnyModel, xrays: pd.DataFrame) -> pd.DataFrame:
    """A column of probabilities for each class, even where `predict` would give no label: a model
    may well find every X-ray odd once its lungs are hidden.
    """
    return pd.DataFrame(_answers(xrays, model)[:, :-1], xrays.index)


def learned_from(model: object) -> pd.Series | None:
    """The content IDs of the training X-rays, if that is the path of a model that records them."""
    known = training_xrays(typed_path(model)) if isinstance(model, str | Path) else None
    return None if known is None else known["id"]


def for_model(
    xrays: pd.DataFrame, model: AnyModel, learned: pd.Series | None, settings: Settings
) -> pd.DataFrame:
    """A sample of the X-rays of the model's classes that are linked to no training X-ray, and which
    of them it has `refused`. Empty unless two classes have enough. Training X-rays are those that
    the model has `learned` from, and those that a given split names.
    """
    classes = classes_as_labels(model, xrays["label"].unique())
    unsplit = [name for name, own in settings.datasets.items() if own.split.method == "grouped"]
    trained = (xrays["split"] != "test") & ~xrays["folder"].isin(unsplit)
    trained |= xrays["id"].isin([] if learned is None else learned)
    rows = xrays[~leaks(xrays, xrays[trained])].assign(split="test", dataset=OWN)
    rows["label"] = rows["label"].cat.set_categories(classes)
    counts = rows["label"].value_counts()
    if len(enough := counts.index[counts >= FEWEST]) < 2:
        return rows[:0]
    rows = draw(rows[rows["label"].isin(enough)], settings.audit.per_class, settings.seed)
    return rows.assign(refused=_answers(rows, model)[:, -1] > 0)
