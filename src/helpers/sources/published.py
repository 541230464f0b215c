"""The papers' five data sets, whose layouts and file names are known."""

from pathlib import Path

import pandas as pd

from helpers.errors import InputError
from helpers.settings.data import Dataset
from helpers.sources.names import SPLIT_WORDS, class_key, class_spellings, plain
from helpers.sources.tree import Found, walk

# Kermany et al.'s two ways of naming a file, and the BIMCV collection's
PATIENT = r"(?:^|/)(person\d+_(?:bacteria|virus)|(?:normal2-)?im-\d+|sub-s\d+)[^/]*$"


def named_patients(files: pd.Series) -> pd.Series:
    return files.str.casefold().str.extract(PATIENT)[0]


def _split(xray: Found) -> str | None:
    return next(filter(None, (SPLIT_WORDS.get(plain(part)) for part in xray.parts[::-1])), None)


def scan(root: Path, dataset: Dataset, classes: dict[str, list[str]]) -> pd.DataFrame:
    """A row per X-ray. Its label is the nearest folder above it that names a class."""
    labels, ignored = class_spellings(classes), set(map(class_key, dataset.ignore))
    listing, labelled, unlabelled = walk(root), [], []
    for xray in listing.xrays:
        names = [class_key(part) for part in xray.parts]
        if ignored & set(names) or (dataset.within and class_key(dataset.within) not in names):
            continue
        if label := next((labels[name] for name in names[::-1] if name in labels), None):
            labelled.append((xray, label))
        else:
            unlabelled.append(xray)

    # Images that lie above the class folders illustrate a download's README.
    above = {xray.parts[:depth] for xray, _ in labelled for depth in range(len(xray.parts))}
    if strays := [xray for xray in unlabelled if xray.parts not in above]:
        raise InputError(
            f"{strays[0].path.parent} holds images but names no class. Add its name to "
            "`classes` in your profile, or to that data set's `ignore` list."
        )
    empty = [label for label in classes if label not in {label for _, label in labelled}]
    if empty and (dataset.all_classes or not labelled):
        inside = f" inside a '{dataset.within}' folder" if dataset.within else ""
        raise InputError(
            f"{root} has no images of the class '{empty[0]}'{inside}. "
            f"Its folder may be called {', '.join([empty[0], *classes[empty[0]]])}."
        )
    xrays = pd.DataFrame(
        {"path": str(xray.path), "file": xray.file, "label": label, "split": _split(xray)}
        for xray, label in labelled
    )
    masks = listing._replace(xrays=[xray for xray, _ in labelled]).paired_masks()
    return xrays.assign(**masks, patient=named_patients(xrays["file"]))
