"""The ensemble paper's two histogram rules for poor films."""

import numpy as np
import pandas as pd

from helpers.images.pixels import survey
from helpers.settings.ensemble import Cleaning


def inspect_exposure(xrays: pd.DataFrame, rules: Cleaning) -> pd.DataFrame:
    """Add each film's share of `dark` and of `bright` pixels, and the rules' `verdict`."""
    histogram = survey(xrays)["histogram"]
    total = histogram.sum(axis=1)
    dark = histogram[:, : rules.dark_below].sum(axis=1) / total
    bright = histogram[:, rules.bright_above + 1 :].sum(axis=1) / total
    verdict = np.select(
        [~xrays["folder"].isin(rules.datasets), dark > rules.max_dark, bright > rules.max_bright],
        ["kept", "too dark", "too bright"],
        "kept",
    )
    return xrays.assign(dark=dark, bright=bright, verdict=verdict)


def clean(xrays: pd.DataFrame, rules: Cleaning) -> pd.DataFrame:
    return xrays[inspect_exposure(xrays, rules)["verdict"] == "kept"]
