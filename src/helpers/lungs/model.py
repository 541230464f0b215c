"""The lung model: a segmenter, a gate, and the opaque share from which it says "opacity"."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from helpers.images.pixels import read_mask, resize
from helpers.lungs.gate import Gate
from helpers.lungs.regions import masks, regional_shares, whole_share
from helpers.lungs.segmenter import DRAWN, Segmenter, segmentations
from helpers.patches.encoding import encode, summaries

NO_LUNGS = "no lungs were found"


def log_odds(share: np.ndarray | pd.Series | float) -> np.ndarray:
    """Of an opaque share, kept finite."""
    return logit(np.clip(np.asarray(share, float), 1e-4, 1 - 1e-4))


@dataclass(frozen=True)
class LungModel:
    segmenter: Segmenter
    gate: Gate
    threshold: float  # the opaque share at which p_opacity is a half
    slope: float  # of p_opacity's log odds against the share's
    trained_on: str
    title = "lung model"
    measures = ("opacity_share",)  # what `answer` gives besides probabilities

    @property
    def classes(self) -> list[str]:
        return ["clear", "opacity"]

    @property
    def size(self) -> int:
        return self.segmenter.backbone.encoder.size

    def _judge(self, summaries: np.ndarray, share: np.ndarray) -> pd.DataFrame:
        chance = expit(self.slope * (log_odds(share) - log_odds(self.threshold)))
        refusal = self.gate.refusals(summaries)
        refusal = np.where(np.isnan(share) & (refusal == ""), NO_LUNGS, refusal)
        columns = {"p_clear": 1 - chance, "p_opacity": chance, "opacity_share": share}
        return pd.DataFrame(columns | {"refusal": refusal})

    def look(self, pixels: np.ndarray) -> tuple[pd.DataFrame, np.ndarray]:
        """`answer`, and the segmenter's maps."""
        records = encode(pixels, self.segmenter.backbone)
        maps = self.segmenter.segment(pixels, records)
        return self._judge(records, np.array([*map(whole_share, maps)])), maps

    def answer(self, pixels: np.ndarray) -> pd.DataFrame:
        """For each square image: `p_clear`, `p_opacity`, `opacity_share`, and any `refusal`."""
        return self.look(pixels)[0]

    def logits(self, pixels: np.ndarray) -> np.ndarray:
        """Of `classes`. The odds are even where no lungs are found."""
        chances = self.answer(pixels)["p_opacity"].fillna(0.5)
        return np.column_stack([np.zeros(len(chances)), log_odds(chances)])

    def look_at(self, image: np.ndarray) -> tuple[pd.Series, np.ndarray]:
        """`look` for one image of any shape."""
        answers, maps = self.look(resize(image, self.size)[None])
        return answers.iloc[0], maps[0]


def shares(xrays: pd.DataFrame, segmenter: Segmenter) -> pd.DataFrame:
    """Each X-ray's `opacity_share`, and the same for each lung and zone."""
    maps = segmentations.on_disk(xrays, segmenter)
    each = map(maps.row, range(len(maps)))
    rows = [{"opacity_share": whole_share(own), **regional_shares(own)} for own in each]
    return pd.DataFrame(rows, xrays.index)


def answers(xrays: pd.DataFrame, model: LungModel) -> pd.DataFrame:
    """What the model makes of each X-ray. Unlike in `predict`, a refused one keeps its numbers."""
    opaque, pooled = shares(xrays, model.segmenter), summaries(xrays, model.segmenter.backbone)
    judged = model._judge(pooled, opaque.pop("opacity_share").to_numpy())
    return pd.concat([judged.set_index(xrays.index), opaque], axis=1)


def overlaps(xrays: pd.DataFrame, segmenter: Segmenter, column: str) -> pd.DataFrame:
    """For each X-ray, the two sides of the Dice fraction with the masks that a column names:
    `shared` is twice the pixels in both masks, and `total` the sum of their areas.
    """
    maps, shape, counts = segmentations.on_disk(xrays, segmenter), (DRAWN, DRAWN), []
    for row, path in enumerate(xrays[column]):
        ours = masks(maps.row(row), shape)[column == "infection_mask"]
        drawn = read_mask(path, shape)
        counts.append([2 * np.sum(ours & drawn), np.sum(ours) + np.sum(drawn)])
    return pd.DataFrame(counts, xrays.index, ["shared", "total"])
