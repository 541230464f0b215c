"""`cxr-repro train`: fit the stronger model to a user's X-rays, score it and save it."""

from pathlib import Path
from typing import Any

import pandas as pd

from helpers import stronger
from helpers.data.manifest import load_manifest, unreadable
from helpers.errors import InputError
from helpers.lungs.storage import shipped_model
from helpers.own_data import complete, keep_apart, summary
from helpers.places import typed_path
from helpers.scores.layout import pivot
from helpers.scores.metrics import score
from helpers.scores.predictions import NO_LEAKAGE
from helpers.scores.sheets import count_unreadable
from helpers.settings.profiles import own_profile
from helpers.sources.tree import refuse_to_write_in
from helpers.stronger.model_folder import require_room, save_model

FEWEST = 20  # X-rays, below which unlike images cannot be told


def _held_out_scores(predictions: pd.DataFrame) -> pd.DataFrame:
    """For all test X-rays together and, if there are several sites, for each."""
    sites = [predictions] if predictions["dataset"].nunique() > 1 else []
    table = score(pd.concat([predictions.assign(dataset="all"), *sites]), ["dataset"])
    return table[table["scoring"] == NO_LEAKAGE]


def _held_out_line(held_out: pd.DataFrame, trained: pd.DataFrame) -> str:
    """It claims nothing of patients who are unknown, on either side."""
    line = f"Held out: {len(held_out):,} test X-rays with no copy"
    tested, others = (rows["patient"].isna().sum() for rows in (held_out, trained))
    if not tested + others:
        return f"{line} or patient in training."
    some = f"For {tested:,} of them and {others:,} training X-rays, patients"
    whose = "Their patients" if tested == len(held_out) else some
    return f"{line} in training. {whose} are unknown, so these scores may be too high."


def train(
    paths: list[str], out: str, profile: str, overwrite: bool, whole_image: bool, **options: Any
) -> None:
    sources = [typed_path(path).resolve() for path in paths]
    require_room(target := typed_path(out).resolve(), overwrite)
    refuse_to_write_in(filter(Path.is_dir, sources), [target])
    settings = complete(own_profile(sources, profile, options))
    keep_apart(settings, [target])
    print(summary(settings), flush=True)
    xrays = load_manifest(settings, settings.audit.datasets)
    if not (tested := (xrays["split"] == "test").sum()) or len(xrays) - tested < FEWEST:
        anew = ". To split them anew, add --split-column none" * bool(tested > len(xrays) / 2)
        raise InputError(f"Training needs {FEWEST} X-rays, and at least one more to test on{anew}")
    target.mkdir(parents=True, exist_ok=True)  # a place that cannot be written stops us here
    segmenter = None if whole_image else shipped_model(settings.weights).segmenter
    model = stronger.fit(xrays, settings, segmenter, settings.stronger.augmentations)
    predictions = stronger.evaluate(model, xrays)
    scores = _held_out_scores(predictions)
    left_out = unreadable(settings, settings.audit.datasets)
    save_model(model, target, overwrite, scores, left_out)
    clean = predictions[~predictions["leaked"]]
    print("\n" + _held_out_line(xrays.loc[clean.index], xrays[xrays["split"] != "test"]))
    if len(clean):
        scored = (scores["dataset"] == "all") & scores["class"].isin(["all", *clean["label"]])
        shown = pivot(scores[scored], ["metric"], ["class"]).cells
        print(shown.replace("\n(.*)", r" (\1)", regex=True).to_string())
        print(f"predict would give no label to {clean['flagged'].sum()} of them.")
    for label in (label for label in settings.classes if label not in {*clean["label"]}):
        print(f"'{label}' has no such test X-ray, and so no score.")
    print(f"Wrote the model and scores.csv to {target}. {count_unreadable(left_out)}".strip())
    print("A high score can come from the hospital alone: check with `cxr-repro audit`.")
