"""A profile's name or YAML file to checked settings. No image is opened here."""

import difflib
from functools import reduce
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError
from pydantic_core import ErrorDetails

from helpers.errors import InputError
from helpers.places import PARAMS, typed_path
from helpers.settings.section import Section
from helpers.settings.whole import INCOMPLETE, Settings

BUILT_IN = ("demo", "cpu", "paper")
PATHS = ("data", "weights", "listed_in", "folder", "sheet")
NOT_INHERITED = {  # by a profile with `xrays`, since they describe other data
    **dict.fromkeys(["phantoms", "classes", "datasets"]),
    "ensemble": {"stands_in_for": None},
    "multilevel": {"stands_in_for": None, "outliers": {"counts": None, "listed_in": None}},
}
UNKNOWN: dict[str, Any] = {
    "classes": {},
    "datasets": {},
    "multilevel": {"outliers": {"counts": {}}},
}


class _Loader(yaml.SafeLoader):
    """PyYAML would keep only the last block of a key that is given twice."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key in (key for key, _ in node.value if isinstance(key, yaml.ScalarNode)):
            if key.value in seen:
                line = key.start_mark.line + 1
                raise yaml.YAMLError(f"line {line} gives '{key.value}' again: join the two")
            seen.add(key.value)
        return super().construct_mapping(node, deep)


def merge(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    """Sections merge key by key, and `null` removes a key. Lists and single values replace."""
    merged = dict(base)
    for key, value in changes.items():
        nested = isinstance(value, dict) and isinstance(base.get(key), dict)
        merged[key] = merge(base[key], value) if nested else value
    return {key: value for key, value in merged.items() if value is not None}


def _locate(profile: str | Path, beside: Path) -> Path:
    if str(profile).lower() in BUILT_IN:
        return PARAMS / f"{str(profile).lower()}.yaml"
    if not (path := beside / typed_path(profile)).is_file():
        raise InputError(f"No profile '{profile}': give {', '.join(BUILT_IN)} or a YAML file")
    return path.resolve()


def _anchor_paths(values: dict[str, Any], folder: Path) -> None:
    """A path in a profile is relative to that profile."""
    for key, value in values.items():
        if isinstance(value, dict) and key != "options":
            _anchor_paths(value, folder)
        elif key in PATHS and isinstance(value, str):
            values[key] = folder / typed_path(value)


def _read(path: Path, children: tuple[Path, ...] = ()) -> list[dict[str, Any]]:
    """The values of each file that a profile extends, and lastly its own."""
    if path in children:
        raise InputError(f"{path} extends itself")
    try:
        values = yaml.load(path.read_bytes(), _Loader)
    except yaml.YAMLError as error:
        raise InputError(f"{path} is not valid YAML: {error}") from error
    if not isinstance(values, dict) or ("extends" not in values and path.parent != PARAMS):
        raise InputError(f"{path} must name its parent, in a line such as 'extends: cpu'")
    if "name" in values:
        raise InputError(f"In {path}, name: no such setting; a profile has the name of its file")
    _anchor_paths(values, path.parent)
    if sources := values.get("xrays"):
        sources = sources if isinstance(sources, list) else [sources]
        values["xrays"] = [path.parent / typed_path(str(source)) for source in sources]
    if "extends" not in values:
        return [values]
    parent = _locate(str(values.pop("extends")), path.parent)
    return [*_read(parent, (*children, path)), values]


def _explain(error: ErrorDetails) -> str:
    where = ".".join(map(str, error["loc"]))
    if error["type"] == "extra_forbidden":
        known = {field for section in Section.__subclasses__() for field in section.model_fields}
        typed = str(error["loc"][-1])
        close = difflib.get_close_matches(typed, known - {typed}, 1)
        return f"{where}: no such setting" + (f"; did you mean '{close[0]}'?" if close else "")
    given = "" if isinstance(error["input"], dict) else f", not {error['input']!r}"
    return f"{where}: {error['msg']}{given}".removeprefix(": ").replace("Value error, ", "")


def _validate(layers: list[dict[str, Any]], origin: object, context: str = "") -> Settings:
    try:
        return Settings.model_validate(reduce(merge, layers), context=context)
    except ValidationError as error:
        raise InputError("\n  ".join([f"In {origin}:", *map(_explain, error.errors())])) from None


def _incomplete(
    parents: list[dict[str, Any]], own: list[dict[str, Any]], origin: object
) -> Settings:
    """A profile with `xrays`, checked as far as it can be before they are read."""
    inherited, given = [*parents, NOT_INHERITED, UNKNOWN], reduce(merge, own)
    own = [*own, {"xrays": list(dict.fromkeys(path.resolve() for path in given["xrays"]))}]
    named = given["datasets"] if isinstance(given.get("datasets"), dict) else {}
    titles = {"datasets": {name: {"title": str(name)} for name in named}}
    # A round may name a level that is derived only later.
    unchecked: dict[str, Any] = {"split": None, "multilevel": {"rounds": [{}]}}
    settings = _validate([*inherited, titles, *own, unchecked], origin, INCOMPLETE)
    settings._layers = inherited, own
    return settings


def stated(settings: Settings) -> dict[str, Any]:
    """What an incomplete profile sets beside `xrays`, itself or in one that extends it."""
    return reduce(merge, settings._layers[1]) if settings._layers else {}


def derive(settings: Settings, found: dict[str, Any], forced: dict[str, Any]) -> Settings:
    """Complete settings. What was `found` overrides the parents' values, and yields to those that
    are `stated`. What is `forced` overrides both.
    """
    inherited, own = settings._layers or ([], [])
    layers = [*inherited, found, *own, {"split": None, "classes": None}, forced]
    return _validate(layers, f"the profile '{settings.name}'")


def _settle(layers: list[dict[str, Any]], origin: object) -> Settings:
    at = max((depth for depth, layer in enumerate(layers) if "xrays" in layer), default=0)
    if layers[at].get("xrays"):
        settings = _incomplete(layers[:at], layers[at:], origin)
    else:
        settings = _validate(layers, origin)
    if settings.phantoms and settings.data:
        raise InputError(
            f"The '{settings.name}' profile draws phantoms and reads no data folder. "
            "For real X-rays use the cpu profile, or one that extends it."
        )
    for folder in (settings.data, settings.weights):
        if folder and not folder.is_dir():
            raise InputError(f"No such folder: {folder}")
    return settings


def load_profile(profile: str | Path = "demo", data: str | Path | None = None) -> Settings:
    """`profile` is demo, cpu, paper or a YAML file; `data` is the folder of the data sets."""
    path = _locate(profile, Path.cwd())
    name = path.stem.lower().strip(". ")
    if name in (*BUILT_IN, "cache", "") and path not in (PARAMS / f"{n}.yaml" for n in BUILT_IN):
        taken = f"the '{name}' profile's" if name in BUILT_IN else "other files"
        raise InputError(f"Rename {path}: its results would replace {taken}")
    folder = {"data": typed_path(data).resolve()} if data else {}
    return _settle([*_read(path), {"name": path.stem, **folder}], path)


def own_profile(
    sources: list[Path],
    base: str = "cpu",
    options: dict[str, Any] | None = None,
    split: dict[str, Any] | None = None,
) -> Settings:
    """A profile, named "own", that extends `base` with `xrays: sources`. Those of a command's
    `options` that were given override the base's.
    """
    layers = _read(path := _locate(base, Path.cwd()))
    own = {"name": "own", "xrays": sources, "options": given_options(options or {})}
    return _settle([*layers, own | ({"split": split} if split else {})], path)


def given_options(options: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value}
