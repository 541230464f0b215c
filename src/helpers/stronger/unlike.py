"""Pictures that a model should refuse, made from X-rays or in their place."""

import io
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import quote

import numpy as np
import pandas as pd
from PIL import Image
from skimage import color, data

from helpers.images.edits import edited
from helpers.images.pixels import load_pixels
from helpers.patches.encoding import summaries
from helpers.patches.novelty import oddities
from helpers.places import write_whole
from helpers.scores.intervals import VALUES, share_of
from helpers.stronger.model import Model

PHOTOGRAPHS = ["camera", "astronaut", "coffee", "coins", "moon", "page"]  # scikit-image ships these


def _photograph(random: np.random.Generator) -> np.ndarray:
    """A square from one of them."""
    picture = getattr(data, random.choice(PHOTOGRAPHS))()
    grey = (255 * color.rgb2gray(picture)).astype(np.uint8) if picture.ndim == 3 else picture
    side = random.integers(min(grey.shape) // 2, min(grey.shape))
    top, left = random.integers(np.subtract(grey.shape, side))
    return grey[top : top + side, left : left + side]


KINDS: dict[str, Any] = {
    "photograph": lambda image, random: _photograph(random),
    "blank": lambda image, random: np.full_like(image, random.integers(256)),
    "noise": lambda image, random: random.integers(256, size=image.shape, dtype=np.uint8),
    "inverted": lambda image, random: 255 - image,
    "on its side": lambda image, random: np.rot90(image),
    "upside down": lambda image, random: np.rot90(image, 2),
}


def _replace(image: np.ndarray, row: Any, kind: str) -> np.ndarray:
    return np.ascontiguousarray(KINDS[kind](image, np.random.default_rng(int(row.id, 16))))


def unlike_xrays(xrays: pd.DataFrame) -> dict[str, pd.DataFrame]:
    return {kind: edited(xrays, partial(_replace, kind=kind)) for kind in KINDS}


def flag_rates(model: Model, pictures: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """The share of each kind of picture that the model flags as unlike its training X-rays."""
    rows = []
    for kind, xrays in pictures.items():
        flagged = oddities(model.typical, summaries(xrays, model.backbone)) != ""
        rows.append((kind, "flagged", *share_of(flagged, xrays.get("cluster"))))
    return pd.DataFrame(rows, columns=["pictures", "metric", *VALUES])


def write_examples(xrays: pd.DataFrame, folder: Path) -> Path:
    """A folder like one that a user might bring: X-rays, three unlike images and a broken file."""
    pictures = dict(zip(xrays["label"], load_pixels(xrays, 256), strict=True))
    made = unlike_xrays(xrays[:1])
    for kind in ("photograph", "blank", "inverted"):
        pictures[kind] = load_pixels(made[kind], 256)[0]
    files = {}
    for name, picture in pictures.items():
        Image.fromarray(picture).save(file := io.BytesIO(), "PNG")
        files[name] = file.getvalue()
    for name, content in (files | {"truncated": files["inverted"][:500]}).items():
        path = folder / f"{quote(name, safe=' ')}.png"
        if not path.exists() or path.read_bytes() != content:  # or it would be hashed again
            write_whole(path, content)
    return folder
