"""Measure the copy finder on copies that we make ourselves."""

import io
from collections.abc import Callable

import numpy as np
import pandas as pd
from PIL import Image

from helpers.data.copies import THRESHOLD, TILE, signatures
from helpers.images.edits import edited, warp
from helpers.images.pixels import resize, survey
from helpers.scores.metrics import VALUES, wilson


def _jpeg(image: np.ndarray, quality: int) -> np.ndarray:
    Image.fromarray(image).save(file := io.BytesIO(), "JPEG", quality=quality)
    return np.asarray(Image.open(file))


def _tone(image: np.ndarray, gain: float = 1, gamma: float = 1, lift: float = 0) -> np.ndarray:
    curve = np.clip(255 * gain * np.linspace(0, 1, 256) ** gamma + lift, 0, 255)
    return curve.round().astype(np.uint8)[image]


Change = Callable[[np.ndarray], np.ndarray]
MEANT_TO_FIND: dict[str, Change] = {
    "resized to 96 px": lambda image: resize(image, 96),
    "JPEG at quality 30": lambda image: _jpeg(image, 30),
    "25% brighter": lambda image: _tone(image, gain=1.25),
    "40% darker": lambda image: _tone(image, gain=0.6),
    "gamma 0.6": lambda image: _tone(image, gamma=0.6),
    "gamma 1.6": lambda image: _tone(image, gamma=1.6),
    "resized, lifted and JPEG": lambda image: _jpeg(_tone(resize(image, 160), lift=25), 50),
}
BEYOND_ITS_AIM: dict[str, Change] = {
    "1% cropped from each edge": lambda image: warp(image, zoom=1 / 0.98),
    "2% cropped from each edge": lambda image: warp(image, zoom=1 / 0.96),
    "5% cropped from each edge": lambda image: warp(image, zoom=1 / 0.9),
    "mirrored": lambda image: image[:, ::-1].copy(),
}


def _signatures(xrays: pd.DataFrame) -> np.ndarray:
    return signatures(survey(xrays)["thumbnail"])


def _plant(originals: pd.DataFrame, name: str, change: Change) -> np.ndarray:
    return _signatures(edited(originals, lambda image, _: change(image)))


def recall(originals: pd.DataFrame, changes: dict[str, Change]) -> pd.DataFrame:
    """For each change, the share of the changed films that still match their originals."""
    before, rows = _signatures(originals), []
    for name, change in changes.items():
        found = (_plant(originals, name, change) * before).sum(axis=1) >= THRESHOLD
        rows.append((name, "found", *wilson(int(found.sum()), len(found))))
    return pd.DataFrame(rows, columns=["copy", "metric", *VALUES])


def false_matches(originals: pd.DataFrame, xrays: pd.DataFrame) -> pd.DataFrame:
    """Two counts of wrong matches, among films that are known to differ.

    A planted copy is wrongly matched if it matches any X-ray outside its original's group. A film
    whose name tells its patient is wrongly matched if its group has another patient's film.
    """
    name, change = list(MEANT_TO_FIND.items())[-1]
    planted, wrong = _plant(originals, name, change), np.zeros(len(originals), bool)
    groups = pd.Index(xrays["group"].unique())
    own = groups.get_indexer(originals["group"])[:, None]
    for start in range(0, len(xrays), TILE):
        tile = xrays.iloc[start : start + TILE]
        matched = planted @ _signatures(tile).T >= THRESHOLD
        wrong |= (matched & (own != groups.get_indexer(tile["group"]))).any(axis=1)
    named = xrays.dropna(subset="patient").drop_duplicates(["group", "patient"])
    checks = {
        "a planted copy, with another X-ray": wrong,
        "a film, with another patient's": named.duplicated("group", keep=False),
    }
    rows = [(k, "wrongly matched", *wilson(int(v.sum()), len(v))) for k, v in checks.items()]
    return pd.DataFrame(rows, columns=["match", "metric", *VALUES])
