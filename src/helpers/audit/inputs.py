"""The data and networks of notebooks 12 and 13."""

import pandas as pd

from helpers.data.manifest import load_manifest
from helpers.models.finetuning import make_learner
from helpers.networks.weights import Network
from helpers.settings import Settings


def load_xrays(settings: Settings) -> pd.DataFrame:
    return load_manifest(settings, settings.audit.datasets)


def find_networks(settings: Settings) -> list[Network]:
    return [make_learner(settings.audit.network, settings).network]
