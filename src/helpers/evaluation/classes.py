"""Match a model's classes with the X-rays' labels."""

import re
import shlex
from collections import defaultdict

import numpy as np
import pandas as pd

from helpers.errors import InputError
from helpers.scores.predictions import class_names
from helpers.sources.names import class_key, is_healthy, some

Matching = dict[str, str]  # for each class of the model, the class that it is scored as


def _denied(name: str) -> str | None:
    """The `class_key` of "TB" for "no TB" or "non-TB"."""
    denial = re.fullmatch(r"(?i)no[nt]?[ _-]+(.+)", name)
    return denial and class_key(denial[1])


def _stated(classes: list[str], labels: list[str], match: dict[str, list[str]]) -> Matching:
    by_key, label_of = ({class_key(name): name for name in names} for names in (classes, labels))
    matching, rest = {}, {}
    for label, names in match.items():
        if class_key(label) not in label_of:
            raise InputError(f"--match: {label!r} is none of the labels, {some(labels, 20)}")
        for name in names:
            if name == "*":
                rest = dict.fromkeys(classes, label_of[class_key(label)])
            elif (known := by_key.get(class_key(name))) and known not in matching:
                matching[known] = label_of[class_key(label)]
            elif known:
                raise InputError(f"--match gives the class {name!r} twice: --merge the labels")
            else:
                raise InputError(
                    f"--match: the model has no class {name!r}, only {some(classes, 20)}"
                )
    named = {name: label_of[key] for key, name in by_key.items() if key in label_of}
    return rest | named | matching


def _advice(labels: list[str], classes: list[str]) -> str:
    """Options that would settle it, with the healthy labels in a healthy class."""
    merged = defaultdict(list)
    for label in labels:
        alike = [name for name in classes if is_healthy(name) == is_healthy(label)]
        merged[(alike or classes)[0]].append(f'"{label}"' if "," in label else label)
    return " ".join(f"--merge {shlex.quote(f'{c}=' + ','.join(n))}" for c, n in merged.items())


def match_classes(classes: list[str], labels: list[str], match: dict[str, list[str]]) -> Matching:
    """By `match`, and else by name. "no X" stands for all that is left on the other side. A class
    that no label stands for keeps its name, and is a wrong answer for every X-ray.
    """
    if len({*map(class_key, classes)}) < len(classes) or "all" in map(class_key, classes):
        raise InputError(f"The model's classes must differ, and none be 'all': {some(classes, 20)}")
    matching = _stated(classes, labels, match)
    free = [name for name in classes if name not in matching]
    unmatched = [label for label in labels if label not in matching.values()]
    if len(unmatched) == 1 and free:
        denies_a_class = _denied(unmatched[0]) in {*map(class_key, classes)}
        is_denied = len(classes) == 2 and _denied(free[0]) in {*map(class_key, matching)}
        rest = [name for name in free if class_key(name) != _denied(unmatched[0])]
        if rest and (denies_a_class or is_denied):
            matching, unmatched = matching | dict.fromkeys(rest, unmatched[0]), []
    if unmatched:
        raise InputError(
            f"The model has no class {some(unmatched, 20)}: its classes are {some(classes, 20)}. "
            f"Say which each label is, as in {_advice(unmatched[:20], free or classes)}; or give a "
            "label several classes with --match LABEL=A,B; or leave it out with --ignore LABEL."
        )
    matching = {name: matching.get(name, name) for name in classes}
    if len({*matching.values()}) < 2:
        raise InputError("--match makes all of the model's classes one: two are needed")
    return matching


def scored_classes(matching: Matching, labels: list[str], is_chosen: bool) -> list[str]:
    """The one to detect comes first: the first label if it `is_chosen`, else the first disease."""
    names = [*dict.fromkeys([*labels, *matching.values()])]
    first = names[0] if is_chosen else min(names, key=is_healthy)
    return [*dict.fromkeys([first, *names])]


def rematched(
    answers: pd.DataFrame, matching: Matching, classes: list[str], threshold: float | None = None
) -> pd.DataFrame:
    """The probabilities of the scored classes, and the `answer`. That is the model's likeliest
    class, as `predict` gives it, unless there is a threshold for the first of the classes.
    """
    scored_as = np.array([matching[name] for name in class_names(answers)], object)
    given = answers.filter(regex="^p_").to_numpy(float)
    chances = {f"p_{name}": given[:, scored_as == name].sum(axis=1).clip(max=1) for name in classes}
    if threshold is not None:
        reached = chances[f"p_{classes[0]}"] >= threshold
        given = np.where(scored_as == classes[0], np.where(reached, 2, -1)[:, None], given)
    return pd.DataFrame({"answer": scored_as[given.argmax(axis=1)], **chances}, answers.index)
