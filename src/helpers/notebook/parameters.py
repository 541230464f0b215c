"""From what a parameters cell holds to a notebook's settings."""

from pathlib import Path

from helpers.notebook.privacy import keep_outputs_unsaved
from helpers.own_data import complete
from helpers.places import PROJECT, typed_path
from helpers.settings import Settings, load_profile
from helpers.settings.profiles import BUILT_IN


def notebook_path(text: str | Path) -> Path:
    """A relative path starts at the project's folder, as in the docs, or else at the notebook's."""
    path = typed_path(text)
    return (path if path.exists() and not (PROJECT / path).exists() else PROJECT / path).resolve()


def open_profile(profile: str, data: str | None) -> Settings:
    """The profile's settings. If it has real X-rays, the notebook stops saving its outputs."""
    named = str(profile).lower() in BUILT_IN
    settings = load_profile(
        profile if named else notebook_path(profile), data and notebook_path(data)
    )
    folders = [dataset.folder or dataset.sheet for dataset in settings.datasets.values()]
    if not settings.phantoms or settings.xrays or any(folders):
        keep_outputs_unsaved()
    return complete(settings)
