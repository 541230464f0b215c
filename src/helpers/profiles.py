"""A profile's name or YAML file to checked settings."""

import difflib
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError
from pydantic_core import ErrorDetails

from helpers.errors import InputError
from helpers.places import PARAMS
from helpers.settings import Section, Settings

BUILT_IN = ("demo", "cpu", "paper")


def _merge(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    """Sections merge key by key, and `null` removes a key. Lists and single values replace."""
    merged = dict(base)
    for key, value in changes.items():
        nested = isinstance(value, dict) and isinstance(base.get(key), dict)
        merged[key] = _merge(base[key], value) if nested else value
    return {key: value for key, value in merged.items() if value is not None}


def _locate(profile: str | Path, beside: Path) -> Path:
    if str(profile).lower() in BUILT_IN:
        return PARAMS / f"{str(profile).lower()}.yaml"
    if not (path := beside / Path(profile).expanduser()).is_file():
        raise InputError(f"No profile '{profile}': give {', '.join(BUILT_IN)} or a YAML file")
    return path.resolve()


def _anchor_paths(values: dict[str, Any], folder: Path) -> None:
    """A path in a profile is relative to that profile."""
    for key, value in values.items():
        if isinstance(value, dict):
            _anchor_paths(value, folder)
        elif key in ("data", "weights", "listed_in", "folder") and isinstance(value, str):
            values[key] = folder / Path(value).expanduser()


def _read(path: Path, children: tuple[Path, ...] = ()) -> dict[str, Any]:
    if path in children:
        raise InputError(f"{path} extends itself")
    try:
        values = yaml.safe_load(path.read_bytes())
    except yaml.YAMLError as error:
        raise InputError(f"{path} is not valid YAML: {error}") from error
    if not isinstance(values, dict) or ("extends" not in values and path.parent != PARAMS):
        raise InputError(f"{path} must name its parent, in a line such as 'extends: cpu'")
    _anchor_paths(values, path.parent)
    if "extends" not in values:
        return values
    parent = _locate(str(values.pop("extends")), path.parent)
    return _merge(_read(parent, (*children, path)), values)


def _explain(error: ErrorDetails) -> str:
    where = ".".join(map(str, error["loc"]))
    if error["type"] == "extra_forbidden":
        known = {field for section in Section.__subclasses__() for field in section.model_fields}
        typed = str(error["loc"][-1])
        close = difflib.get_close_matches(typed, known - {typed}, 1)
        return f"{where}: no such setting" + (f"; did you mean '{close[0]}'?" if close else "")
    given = "" if isinstance(error["input"], dict) else f", not {error['input']!r}"
    return f"{where}: {error['msg']}{given}".removeprefix(": ").replace("Value error, ", "")


def load_profile(profile: str | Path = "demo", data: str | Path | None = None) -> Settings:
    """`profile` is demo, cpu, paper or a YAML file; `data` is the folder of the data sets."""
    path = _locate(profile, Path.cwd())
    if path.parent != PARAMS and path.stem.lower() in BUILT_IN:
        raise InputError(f"Rename {path}: its results would replace the '{path.stem}' profile's")
    if "name" in (values := _read(path)):
        raise InputError(f"In {path}, name: no such setting; a profile has the name of its file")
    values["name"] = path.stem
    if data:
        values["data"] = Path(data).expanduser().resolve()
    try:
        settings = Settings.model_validate(values)
    except ValidationError as error:
        raise InputError("\n  ".join([f"In {path}:", *map(_explain, error.errors())])) from None
    if settings.phantoms and settings.data:
        raise InputError(
            f"The '{settings.name}' profile draws phantoms and reads no data folder. "
            "For real X-rays use the cpu profile, or one that extends it."
        )
    for folder in (settings.data, settings.weights):
        if folder and not folder.is_dir():
            raise InputError(f"No such folder: {folder}")
    return settings
