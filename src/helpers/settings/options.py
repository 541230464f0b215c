"""How to read a user's X-rays. Each setting is also an option of the commands, with hyphens."""

from typing import Annotated, Any

from pydantic import BeforeValidator, ConfigDict

from helpers.settings.section import Section


def _text(value: Any) -> Any:
    """YAML reads a bare `no` or `yes` as a truth value, and the word is lost."""
    if isinstance(value, bool):
        raise ValueError("put this word in quotation marks")
    return value


Name = Annotated[str, BeforeValidator(_text)]
Names = Annotated[list[Name], BeforeValidator(lambda v: v if isinstance(v, list) else [v])]


class Options(Section):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    file_column: Name | None = None
    label_column: Name | None = None
    patient_column: Names = []
    site_column: Name | None = None
    split_column: Name | None = None
    keep: dict[Name, Names] = {}  # for a column, the values of the rows to keep
    merge: dict[Name, Names] = {}  # for a class, the labels that it takes in
    detect: Name | None = None
    ignore: Names = []  # columns, sheets, folders and labels
