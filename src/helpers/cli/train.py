"""`cxr-repro train`: fit the stronger model to a user's X-rays, score it and save it."""

import pandas as pd

from helpers.data.manifest import load_manifest, unreadable
from helpers.errors import InputError
from helpers.files.sources import refuse_to_write_in
from helpers.models import stronger
from helpers.own_data import complete
from helpers.places import typed_path, write_whole
from helpers.scores.layout import layout
from helpers.scores.metrics import score
from helpers.scores.predictions import NO_LEAKAGE
from helpers.scores.sheets import as_csv, list_unreadable
from helpers.settings.profiles import own_profile
from helpers.stronger.model_folder import require_room, save_model

FEWEST = 20  # X-rays, below which unlike images cannot be told


def _held_out_scores(predictions: pd.DataFrame) -> pd.DataFrame:
    """For all test X-rays together and, if there are several sites, for each."""
    sites = [predictions] if predictions["dataset"].nunique() > 1 else []
    table = score(pd.concat([predictions.assign(dataset="all"), *sites]), ["dataset"])
    return table[table["scoring"] == NO_LEAKAGE]


def train(paths: list[str], out: str, profile: str, overwrite: bool) -> None:
    sources = [typed_path(path).resolve() for path in paths]
    require_room(target := typed_path(out).resolve(), overwrite)
    refuse_to_write_in(sources, [target])
    settings = complete(own_profile(sources, profile))
    xrays = load_manifest(settings, settings.audit.datasets)
    for source in dict.fromkeys(
        d.sheet or d.folder for d in settings.datasets.values() if not d.parts
    ):
        print(f"Labels from {source}")
    print(pd.crosstab(xrays["label"], xrays["split"]).to_string())
    print(f"The patient is known for {xrays['patient'].count():,} of {len(xrays):,}.", flush=True)
    if not (tested := (xrays["split"] == "test").sum()) or len(xrays) - tested < FEWEST:
        raise InputError(f"Training needs {FEWEST} X-rays, and at least one more to test on")
    target.mkdir(parents=True, exist_ok=True)  # a place that cannot be written stops us here
    model = stronger.fit(xrays, settings)
    predictions = stronger.evaluate(model, xrays)
    scores = _held_out_scores(predictions)
    save_model(model, target, overwrite)
    write_whole(target / "scores.csv", as_csv(scores))
    clean = predictions[~predictions["leaked"]]
    print(f"\nHeld out: {len(clean):,} test X-rays with no copy or patient in training.")
    if len(clean):
        shown = layout(scores[scores["dataset"] == "all"], ["metric"], ["class"]).cells
        print(shown.replace("\n(.*)", r" (\1)", regex=True).to_string())
        print(f"predict would give no label to {clean['flagged'].sum()} of them.")
    left_out = list_unreadable(unreadable(settings, settings.audit.datasets), target)
    print(f"Wrote the model and scores.csv to {target}. {left_out}".strip())
    print("A high score can come from outside the lungs: check with `cxr-repro audit`.")
