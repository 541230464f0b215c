"""The notebooks' way to a complete profile."""

from pathlib import Path

from helpers import settings
from helpers.own_data import complete


def load_profile(profile: str | Path = "demo", data: str | Path | None = None) -> settings.Settings:
    return complete(settings.load_profile(profile, data))
