"""Can the class be told without the lungs, and does the model look at them?"""

from typing import Any

import numpy as np
import pandas as pd

from helpers.audit.views import NO_LUNGS
from helpers.data.splits import assign_splits, draw, leaks
from helpers.images.pixels import load_masks
from helpers.models.finetuning import Checkpoint, Learner, fine_tune, predict
from helpers.models.heatmaps import grad_cam_maps, occlusion_maps
from helpers.scores.metrics import score
from helpers.scores.paired import bootstrap_mean
from helpers.scores.predictions import NO_LEAKAGE, prediction_rows
from helpers.settings.data import Split
from helpers.settings.multilevel import Heatmaps

MARGIN = 0.05  # how far above chance a whole interval must lie to count as a shortcut
FEWEST = 5  # images of a class, on each side of the split, for it to take part
FEWEST_STEPS = 75
REGIONS = {  # the mask, and the mask of the area that it is a share of
    "lungs": ("lung_mask", None),
    "infection": ("infection_mask", None),
    "infection, within the lungs": ("infection_mask", "lung_mask"),
}


def trainable(xrays: pd.DataFrame) -> pd.DataFrame:
    """The training rows and unleaked test rows, of the classes that have enough of both.
    Empty unless two classes do.
    """
    tested = xrays["split"] == "test"
    rows = xrays[(xrays["split"] == "train") | tested & ~leaks(xrays, xrays[~tested])]
    counts = pd.crosstab(rows["label"], rows["split"]).reindex(columns=["train", "test"])
    kept = list(counts.index[(counts >= FEWEST).all(axis=1)])
    rows = rows[rows["label"].isin(kept if len(kept) > 1 else [])]
    return rows.assign(label=rows["label"].cat.remove_unused_categories())


def train(learner: Learner, xrays: pd.DataFrame) -> Checkpoint:
    """Fine-tune on the training rows. Few images get more epochs, lest a shortcut go unlearnt."""
    rows, recipe = xrays[xrays["split"] == "train"], learner.recipe
    epochs = max(recipe.epochs, -(-FEWEST_STEPS * recipe.batch // len(rows)))
    fitted = {
        "classes": len(xrays["label"].cat.categories),
        "recipe": recipe.model_copy(update={"epochs": epochs}),
    }
    return fine_tune(learner.model_copy(update=fitted), rows)


def evaluate(model: Checkpoint, xrays: pd.DataFrame, **keys: object) -> pd.DataFrame:
    probabilities = predict(model, xrays[xrays["split"] == "test"])
    return prediction_rows(xrays, probabilities, network=model.title, **keys)


def balanced_accuracy(predictions: list[pd.DataFrame], by: list[str]) -> pd.DataFrame:
    """The mean of the classes' sensitivities, beside what guessing would get."""
    tables = [
        score(rows, by)
        .query(f"`class` == 'all' and metric == 'sensitivity' and scoring == '{NO_LEAKAGE}'")
        .assign(metric="balanced accuracy", chance=1 / rows["label"].nunique())
        for rows in predictions
    ]
    return pd.concat(tables, ignore_index=True).drop(columns="class")


def flag_views(scores: pd.DataFrame) -> pd.DataFrame:
    """`shortcut`: a view without the lungs' contents scores surely and clearly above chance."""
    above = scores["low"] > scores["chance"] + MARGIN
    return scores.assign(shortcut=scores["view"].isin(NO_LUNGS) & above)


def by_origin(xrays: pd.DataFrame, label: str, most: int, seed: int) -> pd.DataFrame:
    """One class's X-rays, labelled by data set. A film in several data sets has no one origin,
    and is left out.
    """
    rows = xrays[xrays["label"] == label]
    rows = rows[rows.groupby("group")["dataset"].transform("nunique") == 1].drop_duplicates("group")
    rows = draw(
        rows.assign(label=pd.Categorical(rows["dataset"], xrays["dataset"].unique())), most, seed
    )
    if rows.empty:
        return rows
    # The draw kept this seed's lowest tickets, and the same seed would send them all to the test.
    split = assign_splits(rows, Split(test=0.3, validation=0), seed + 1)
    return trainable(rows.assign(split=split))


def heat_inside(model: Any, xrays: pd.DataFrame, occlusion: Heatmaps | None = None) -> pd.DataFrame:
    """The share of the heat inside each kind of mask, by a checkpoint's Grad-CAM or any model's
    occlusion. Heat spread evenly would put the mask's share of the area there: that is `chance`.
    `excess` is the paired difference.
    """
    rows = []
    for region, (column, within) in REGIONS.items():
        if (masked := xrays.dropna(subset=[column, "lung_mask"])).empty:
            continue
        heat = (
            occlusion_maps(model, masked, occlusion) if occlusion else grad_cam_maps(model, masked)
        )
        size = heat.shape[-1]
        field = load_masks(masked, within, size) if within else np.ones(heat.shape, bool)
        heat, masks = heat * field, load_masks(masked, column, size) & field
        usable = masks.any(axis=(1, 2)) & heat.any(axis=(1, 2))
        heat, masks, field = heat[usable], masks[usable], field[usable]
        share = pd.Series((heat * masks).sum(axis=(1, 2)) / heat.sum(axis=(1, 2)))
        chance = pd.Series(masks.sum(axis=(1, 2)) / field.sum(axis=(1, 2)))
        for metric, values in {"heat": share, "chance": chance, "excess": share - chance}.items():
            rows.append({"region": region, "metric": metric, **bootstrap_mean(values)._asdict()})
    table = pd.DataFrame(rows, columns=["region", "metric", "ours", "low", "high", "n"])
    keys = {"dataset": xrays["dataset"].iloc[0], "network": model.title}
    return table.assign(**keys, method="occlusion" if occlusion else "Grad-CAM")


def flag_heat(table: pd.DataFrame) -> pd.DataFrame:
    """`shortcut`: by occlusion, the lungs do not surely get more heat than chance would give."""
    lungs = table.eval("method == 'occlusion' and region == 'lungs' and metric == 'excess'")
    return table.assign(shortcut=lungs & (table["low"] <= 0))
