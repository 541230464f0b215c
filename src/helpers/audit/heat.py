"""How much of a heatmap falls inside the lungs, and inside the infection."""

import numpy as np
import pandas as pd

from helpers.images.pixels import load_masks
from helpers.scores.intervals import VALUES, bootstrap_mean

REGIONS = {  # the mask, and the mask of the area that it is a share of
    "lungs": ("lung_mask", None),
    "infection": ("infection_mask", None),
    "infection, within the lungs": ("infection_mask", "lung_mask"),
}


def scaled_heat(maps: np.ndarray) -> np.ndarray:
    """The positive part of each map, scaled so that its hottest pixel is 1."""
    evidence = np.maximum(maps, 0)
    peaks = evidence.max(axis=(-2, -1), keepdims=True)
    return evidence / np.where(peaks > 0, peaks, 1)


def true_class_heat(maps: np.ndarray, xrays: pd.DataFrame) -> np.ndarray:
    """From (X-rays, classes, size, size) maps, the scaled one of each X-ray's own class."""
    return scaled_heat(maps[np.arange(len(xrays)), xrays["label"].cat.codes])


def heat_inside(maps: np.ndarray, xrays: pd.DataFrame) -> pd.DataFrame:
    """The share of the true class's heat inside each kind of mask. Heat spread evenly would put
    the mask's share of the area there: that is `chance`. `excess` is the paired difference.
    """
    every, size, rows = true_class_heat(maps, xrays), maps.shape[-1], []
    for region, (column, within) in REGIONS.items():
        if not (known := xrays[[column, "lung_mask"]].notna().all(axis=1).to_numpy()).any():
            continue
        heat, masked = every[known], xrays[known]
        field = load_masks(masked, within, size) if within else np.ones(heat.shape, bool)
        heat, masks = heat * field, load_masks(masked, column, size) & field
        usable = masks.any(axis=(1, 2)) & heat.any(axis=(1, 2))
        heat, masks, field = heat[usable], masks[usable], field[usable]
        share = pd.Series((heat * masks).sum(axis=(1, 2)) / heat.sum(axis=(1, 2)))
        chance = pd.Series(masks.sum(axis=(1, 2)) / field.sum(axis=(1, 2)))
        for metric, values in {"heat": share, "chance": chance, "excess": share - chance}.items():
            bounds = None if metric == "excess" else (0, 1)
            rows.append(
                (region, metric, *bootstrap_mean(values, masked["cluster"][usable], bounds))
            )
    table = pd.DataFrame(rows, columns=["region", "metric", *VALUES])
    return table.assign(dataset=xrays["dataset"].iloc[0])


def flag_heat(table: pd.DataFrame) -> pd.DataFrame:
    """`shortcut`: by occlusion, the lungs do not surely get more heat than chance would give."""
    lungs = table.eval("method == 'occlusion' and region == 'lungs' and metric == 'excess'")
    return table.assign(shortcut=lungs & (table["low"] <= 0))
