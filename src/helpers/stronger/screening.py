"""A model's opinion of any files."""

from collections.abc import Iterable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from helpers.cache import cached
from helpers.errors import InputError
from helpers.images.inspection import inspect_files, read_in_chunks
from helpers.images.pixels import resize
from helpers.places import typed_path
from helpers.sources.names import printable
from helpers.sources.tree import walk
from helpers.stronger.opening import AnyModel
from helpers.stronger.opening import open_model as open_model

UNREADABLE = "unreadable: "


def named(model: AnyModel) -> str:
    return f"The {model.title}, trained on {model.trained_on or 'X-rays that it does not name'}"


def find_xrays(sources: Iterable[str | Path]) -> list[str]:
    """The given files, and the images in the given folders except masks, each once."""
    paths, sources = [], [typed_path(source) for source in sources]
    for source in sources:
        if not source.exists():
            raise InputError(f"No such file or folder: {source}")
        paths += [f.path for f in walk(source).xrays] if source.is_dir() else [source]
    if not paths:
        raise InputError(f"No images in {', '.join(map(str, sources))}")
    return list(dict.fromkeys(printable(str(path)) for path in paths))


def predict_files(model: AnyModel, paths: list[str]) -> pd.DataFrame:
    """A row per file: `path`, `label`, a `p_` column per class, the model's other measures, and a
    `note`. A file that is unreadable, or that the model declines, has only a note.
    """
    names = [*(f"p_{name}" for name in model.classes), *model.measures]
    values, notes = np.full((len(paths), len(names)), np.nan), []
    prepare = getattr(model, "prepare", partial(resize, size=model.size))
    for chunk in read_in_chunks(paths, prepare, "Predicting"):
        notes += [UNREADABLE + text if image is None else text for image, text in chunk.values()]
        if images := {row: image for row, (image, _) in chunk.items() if image is not None}:
            answers = model.answer(np.stack([*images.values()]))
            values[list(images)] = answers[names]
            for row, why in zip(images, answers["refusal"], strict=True):
                if why:
                    values[row], notes[row] = np.nan, "; ".join(filter(None, [why, notes[row]]))
    likeliest = np.take(model.classes, values[:, : len(model.classes)].argmax(axis=1))
    labels = np.where(np.isnan(values[:, 0]), "", likeliest)
    columns = dict(zip(names, values.T, strict=True))
    return pd.DataFrame({"path": paths, "label": labels, **columns, "note": notes})


def require_readable(results: pd.DataFrame) -> None:
    """Call before writing, so that a run that read nothing replaces no earlier predictions."""
    if results["note"].str.startswith(UNREADABLE).all():
        path, note = results.iloc[0][["path", "note"]]
        raise InputError(f"None of the files can be read. {path} is {note}")


def summary(results: pd.DataFrame) -> str:
    labels = results.loc[results["label"] != "", "label"].value_counts()
    unreadable = results["note"].str.startswith(UNREADABLE).sum()
    counts = [
        *(f"{count:,} {label}" for label, count in labels.items()),
        f"{len(results) - labels.sum() - unreadable:,} unlike the training X-rays",
        f"{unreadable:,} unreadable",
    ]
    return f"{len(results):,} file{'s' * (len(results) > 1)}: {', '.join(counts)}"


@cached
def _predict_unchanged(model: AnyModel, files: pd.DataFrame) -> pd.DataFrame:
    return predict_files(model, files["path"].tolist())


def kept_predictions(model: AnyModel, paths: list[str]) -> pd.DataFrame:
    """`predict_files` for a notebook, which should rerun at once while nothing has changed."""
    require_readable(results := _predict_unchanged(model, inspect_files(paths)))
    return results
