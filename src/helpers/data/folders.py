"""Find the X-rays, labels, splits and masks in a tree of class folders."""

import functools
import os
import re
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from helpers.data.reader import is_image
from helpers.errors import InputError
from helpers.settings import Dataset

SPLITS = {
    **dict.fromkeys(["train", "training"], "train"),
    **dict.fromkeys(["val", "valid", "validation"], "validation"),
    **dict.fromkeys(["test", "testing"], "test"),
}
# Kermany et al.'s two ways of naming a file, and the BIMCV collection's
PATIENT = re.compile(r"person\d+_(?:bacteria|virus)|(?:normal2-)?\bim-\d+|sub-s\d+")
COLUMNS = ["path", "file", "label", "split", "patient", "lung_mask", "infection_mask"]


@functools.cache
def plain(name: str) -> str:
    """A folder's name without case, spaces or punctuation."""
    return re.sub(r"[\W_]", "", name.casefold())


def _image_folders(root: Path) -> Iterator[tuple[tuple[str, ...], list[Path]]]:
    """Each folder that holds images, as the names below `root`, with its images."""
    visited = set()
    for folder, children, files in os.walk(root, followlinks=True):
        if (real := os.path.realpath(folder)) in visited:
            children.clear()
            continue
        visited.add(real)
        children[:] = sorted(name for name in children if not name.startswith((".", "__MACOSX")))
        if images := [path for name in sorted(files) if is_image(path := Path(folder, name))]:
            yield Path(folder).relative_to(root).parts, images


def _mask_column(name: str) -> str | None:
    if not name.endswith(("mask", "masks")):
        return None
    return "infection_mask" if "infection" in name or "lesion" in name else "lung_mask"


def scan(root: Path, dataset: Dataset, classes: dict[str, list[str]]) -> pd.DataFrame:
    """A row per X-ray. Its label is the nearest folder above it that names a class."""
    if not root.is_dir():
        raise InputError(f"No such folder: {root}")
    labels = {plain(name): label for label, names in classes.items() for name in [label, *names]}
    ignored = set(map(plain, dataset.ignore))
    masks: dict[tuple[object, ...], str] = {}
    rows, unlabelled = [], []
    for parts, images in _image_folders(root):
        names = [plain(part) for part in parts]
        if ignored & set(names) or (dataset.within and plain(dataset.within) not in names):
            continue
        if names and (column := _mask_column(names[-1])):
            masks |= {(column, parts[:-1], path.stem): str(path) for path in images}
        elif label := next((labels[name] for name in names[::-1] if name in labels), None):
            split = next((SPLITS[name] for name in names[::-1] if name in SPLITS), None)
            rows += [(path, parts, label, split) for path in images]
        else:
            unlabelled.append(parts)

    # Pictures that lie above the class folders illustrate a download's README.
    above = {parts[:depth] for _, parts, _, _ in rows for depth in range(len(parts))}
    if strays := [parts for parts in unlabelled if parts not in above]:
        raise InputError(
            f"{root.joinpath(*strays[0])} holds images but names no class. Add its name to "
            "`classes` in your profile, or to that data set's `ignore` list."
        )
    empty = [label for label in classes if label not in {row[2] for row in rows}]
    if empty and (dataset.all_classes or not rows):
        inside = f" inside a '{dataset.within}' folder" if dataset.within else ""
        raise InputError(
            f"{root} has no images of the class '{empty[0]}'{inside}. "
            f"Its folder may be called {', '.join([empty[0], *classes[empty[0]]])}."
        )

    def describe(path: Path, parts: tuple[str, ...], label: str, split: str | None) -> list[object]:
        patient = PATIENT.match(path.name.casefold())
        paired = [
            masks.get((column, parts[:-1], path.stem)) or masks.get((column, parts, path.stem))
            for column in COLUMNS[-2:]
        ]
        file = "/".join([*parts, path.name])
        return [str(path), file, label, split, patient and patient[0], *paired]

    return pd.DataFrame([describe(*row) for row in rows], columns=COLUMNS)


def describe_folder(root: Path) -> tuple[list[str], bool]:
    """The names of a tree's class folders, and whether it is split into training and test.

    The classes are the first folders that tell the images apart, splits aside.
    """
    if not root.is_dir():
        raise InputError(f"No such folder: {root}")
    found = [
        parts for parts, _ in _image_folders(root) if parts and not _mask_column(plain(parts[-1]))
    ]
    splits = [{SPLITS[name] for name in map(plain, parts) if name in SPLITS} for parts in found]
    paths = [[part for part in parts if plain(part) not in {*SPLITS, "images"}] for parts in found]
    if not paths or not all(paths):
        raise InputError(
            f"{root} needs its images in a folder per class, such as covid/ and normal/"
        )
    for level in zip(*paths, strict=False):
        if len(names := {plain(name): name for name in level}) > 1:
            break
    return list(names.values()), all(splits) and {"train", "test"} <= set().union(*splits)
