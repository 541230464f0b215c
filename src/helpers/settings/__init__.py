"""Every setting of a profile, with its type and range. docs/profiles.md explains them."""

from helpers.settings.profiles import load_profile
from helpers.settings.whole import PAPERS, Settings

__all__ = ["PAPERS", "Settings", "load_profile"]
