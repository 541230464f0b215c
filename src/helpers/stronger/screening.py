"""A model's opinion of any files."""

from collections.abc import Iterable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from helpers.cache import cached
from helpers.data.manifest import identify
from helpers.errors import InputError
from helpers.images.inspection import inspect_files, read_in_chunks
from helpers.images.pixels import resize
from helpers.places import typed_path
from helpers.sources.names import printable
from helpers.sources.tree import walk
from helpers.stronger.model import Model
from helpers.stronger.novelty import oddities
from helpers.stronger.patches import encode

UNREADABLE = "unreadable: "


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


def predict_files(model: Model, paths: list[str]) -> pd.DataFrame:
    """A row per file: `path`, `label`, a `p_` column per class, and a `note`. A file that is
    unreadable, or unlike the training X-rays, has a note and no label or probabilities.
    """
    chances, notes = np.full((len(paths), len(model.classes)), np.nan), []
    for chunk in read_in_chunks(paths, partial(resize, size=model.size), "Predicting"):
        notes += [UNREADABLE + text if image is None else text for image, text in chunk.values()]
        if pictures := {row: image for row, (image, _) in chunk.items() if image is not None}:
            records = encode(np.stack([*pictures.values()]), model.backbone)
            chances[list(pictures)] = model.probabilities(model.committee.vote(records))
            for row, why in zip(pictures, oddities(model.typical, records), strict=True):
                if why:
                    chances[row], notes[row] = np.nan, "; ".join(filter(None, [why, notes[row]]))
    labels = np.where(np.isnan(chances[:, 0]), "", np.take(model.classes, chances.argmax(axis=1)))
    columns = {f"p_{name}": chances[:, k] for k, name in enumerate(model.classes)}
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
def _predict_unchanged(model: Model, files: pd.DataFrame) -> pd.DataFrame:
    return predict_files(model, files["path"].tolist())


def kept_predictions(model: Model, paths: list[str]) -> pd.DataFrame:
    """`predict_files` for a notebook, which should rerun at once while nothing has changed."""
    require_readable(results := _predict_unchanged(model, inspect_files(paths)))
    return results


def as_manifest(results: pd.DataFrame, model: Model) -> pd.DataFrame:
    """The files that got a label, as X-rays of that class."""
    labelled = results[results["label"] != ""]
    return labelled.assign(
        id=identify(labelled["path"]),
        label=pd.Categorical(labelled["label"], model.classes),
    )
