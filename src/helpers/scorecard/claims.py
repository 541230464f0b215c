"""The scorecard: each claim of the two papers, our evidence and a verdict."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import yaml

from helpers.errors import InputError
from helpers.places import PARAMS
from helpers.scorecard.evidence import measure
from helpers.scores.intervals import NOTHING, Estimate

HOLDS, FAILS, UNTESTABLE = "holds", "does not hold", "not testable on this data"
RULES = """\
A verdict rests on our 95% interval **without leakage**, by one of three rules.

- A claim of a **score** holds if our interval reaches the published value. If it falls short, the
  claim is not testable on this data: our data or networks differ from the paper's in every such
  row, and a different number from a different experiment refutes nothing.
- A claim of a **difference** holds if our interval lies wholly on the claimed side of zero (or of
  the margin that the row gives), whatever the published size. It does not hold if the interval lies
  wholly on the other side. If the interval spans both, the claim is not testable on this data.
  Differences on the same X-rays are paired, one X-ray at a time.
- A claim gets **no verdict**, and is not testable on this data, if it ranks networks of which ours
  are stand-ins, if it rests on data that we cannot identify, or if it states nothing measurable."""


def verdict(claim: dict[str, Any], ours: Estimate) -> str:
    if claim["rule"] == "none" or np.isnan(ours.ours):
        return UNTESTABLE
    if claim["rule"] == "score":
        return HOLDS if ours.high >= claim["published"] else UNTESTABLE
    margin = claim.get("margin", 0)
    above, below = ours.low > margin, ours.high < margin
    for_it, against = (above, below) if claim["rule"] == "above" else (below, above)
    return HOLDS if for_it else FAILS if against else UNTESTABLE


def judge_claims(results: Path) -> pd.DataFrame:
    """A row per claim. `ours`, `low`, `high` and `n` are without leakage."""
    record = json.loads((results / "ensemble/run.json").read_bytes())
    if record["settings"]["phantoms"]:
        raise InputError(f"{results} comes from phantoms, which give no verdict on a paper")
    rows = []
    for claim in yaml.safe_load((PARAMS / "published/claims.yaml").read_bytes()):
        papers_way, ours = (
            measure(results, claim["statistic"], claim["source"], claim.get("rows", []), unleaked)
            if "statistic" in claim
            else NOTHING
            for unleaked in (False, True)
        )
        rows.append(
            {key: claim.get(key, "") for key in ("paper", "claim", "notebook", "note")}
            | {"verdict": verdict(claim, ours)}
            | {f"papers_way_{key}": value for key, value in papers_way._asdict().items()}
            | {"metric": claim.get("statistic", ""), **ours._asdict()}
            | {"published": claim.get("published", np.nan)}
        )
    return pd.DataFrame(rows)
