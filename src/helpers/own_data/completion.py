"""Fill in the settings that follow from `xrays`."""

from helpers.errors import InputError
from helpers.files.sources import describe, refuse_to_write_in
from helpers.own_data.roles import assign_roles, first_roles
from helpers.places import cache_folder, home
from helpers.settings import Settings
from helpers.settings.profiles import derive, merge, stated


def complete(settings: Settings) -> Settings:
    """The classes, data sets and roles of a profile with `xrays`. Any other is left as it is."""
    if settings.is_complete:
        return settings
    given = stated(settings)
    refuse_to_write_in(settings.xrays, [home() / "figures", cache_folder()])
    found = describe(settings.xrays, [n for d in settings.datasets.values() for n in d.ignore])
    forced = {"classes": settings.classes or found["classes"]}
    if len(forced["classes"]) < 2:
        raise InputError(
            f"The X-rays have the one class '{[*forced['classes']][0]}': two are needed"
        )
    for name, dataset in found["datasets"].items():
        found["datasets"][name] = merge(dataset, {"split": given.get("split") or {}})
    found |= first_roles(list(found["datasets"]))
    draft = derive(settings, found, forced | {"multilevel": {"rounds": [{}]}})
    return derive(settings, merge(found, assign_roles(draft, given)), forced)
