"""Does the site alone tell an X-ray's class? Then a pooled score flatters any model."""

import numpy as np
import pandas as pd
from scipy.stats import chi2_contingency

from helpers.scores.roc import auc

LEAST_AUC, CHANCE = 0.6, 0.01  # that the site must reach, and the p-value that it must be under


def site_warning(xrays: pd.DataFrame, classes: list[str]) -> str:
    """A sentence about the first class that the site predicts, or "". Each X-ray is ranked by the
    share of its site that is of the class. Small sites differ by chance, hence the test.
    """
    for name in classes:
        rows = xrays.assign(positive=xrays["label"] == name)
        once = rows.drop_duplicates(["cluster", "dataset", "positive"])
        counts = pd.crosstab(once["dataset"], once["positive"])
        if min(counts.shape) < 2 or chi2_contingency(counts).pvalue > CHANCE:
            continue
        shares = rows.groupby("dataset")["positive"].transform("mean")
        area = auc(rows["positive"].to_numpy(), np.asarray(shares)).ours
        if area >= LEAST_AUC:
            return (
                f"The site predicts the class: '{name}' is {shares.min():.0%} of one site and "
                f"{shares.max():.0%} of another, so the site alone gives an AUC of {area:.2f}. "
                "Go by each site's scores, not the pooled ones."
            )
    return ""
