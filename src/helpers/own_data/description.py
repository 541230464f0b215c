"""Say how a user's X-rays were read."""

import pandas as pd

from helpers.data.manifest import load_manifest
from helpers.settings import Settings


def summary(settings: Settings) -> str:
    xrays = load_manifest(settings, settings.audit.datasets)
    return pd.crosstab(xrays["label"], xrays["split"]).to_string()
