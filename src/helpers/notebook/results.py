"""The second part of a notebook: tables and figures from stored predictions."""

from typing import Literal

import pandas as pd
from IPython.display import Image, display

from helpers.errors import InputError
from helpers.notebook.parameters import open_profile
from helpers.notebook.report import Report
from helpers.places import PROJECT
from helpers.scores.stored import read_predictions, read_table
from helpers.settings import load_profile

REDRAWN = "cpu-redrawn"  # the folder of figures/ for what is drawn from the committed results


class Results(Report):
    """The profile's own results if it has real X-rays, and else the committed ones of the cpu
    profile. `results="live"` takes the profile's own in any case.
    """

    def __init__(self, paper: str, profile: str, results: Literal["real", "live"] = "real") -> None:
        if results not in ("real", "live"):
            raise InputError(f'results must be "real" or "live", not {results!r}')
        settings = open_profile(profile, None)
        self.committed = results == "real" and bool(settings.phantoms)
        settings = load_profile("cpu") if self.committed else settings
        super().__init__(settings, paper, REDRAWN if self.committed else settings.name)
        self.source = PROJECT / "figures" / "cpu" if self.committed else self.folder.parent

    def predictions(self, experiment: str, paper: str = "") -> pd.DataFrame:
        """A row for each X-ray and model of one experiment."""
        return read_predictions(self.source / (paper or self.paper), experiment)

    def stored(self, name: str) -> pd.DataFrame:
        """A table that the method measured, and that predictions cannot give."""
        return read_table(self.source / self.paper, name)

    def picture(self, name: str) -> None:
        """The committed PNG of a figure that only training can draw. A run draws its own."""
        if self.committed:
            display(Image((self.source / self.paper / f"{name}.png").read_bytes()))
