"""All that is known of a source's X-rays, as columns, and a record of what became of each."""

import functools
from dataclasses import dataclass, field

import pandas as pd

from helpers.errors import InputError
from helpers.settings.options import Options
from helpers.sources.names import class_key, plain, role_of, some

FOLDERS, FILE_NAMES, HEADERS = "folder names", "file names", "DICOM headers"
SPLIT_FOLDER, SHEET_NAME = "split folder", "sheet name"  # two columns that we add
NONE = "none"  # as an option's column


@dataclass(eq=False)
class Column:
    """A sheet's column, a level of folders, a part of the file names or a DICOM field."""

    name: str
    origin: str  # FOLDERS, FILE_NAMES, HEADERS or the names of sheets
    cells: pd.Series  # text, indexed by X-ray. A sheet may have several rows for one, or none.
    rows: list[tuple[str, int]] = field(default_factory=list)  # each cell's sheet and row
    is_used: bool = False
    remark: str = ""  # why it was not used

    def __str__(self) -> str:
        if self.origin in (FOLDERS, FILE_NAMES):
            return f"{self.origin} ({self.name})"
        return f"{self.name!r} in {self.origin}"

    @property
    def in_sheet(self) -> bool:
        return bool(self.rows)

    @property
    def role(self) -> str | None:
        """What its heading says that it holds."""
        return role_of(self.name) if self.in_sheet else None

    @functools.cached_property
    def values(self) -> pd.Series:
        """The first filled cell of each X-ray that has one."""
        filled = self.cells[self.cells != ""]
        return filled[~filled.index.duplicated()]

    def where(self, xray: int) -> str:
        """The rows that name an X-ray, with their cells."""
        places = (self.cells.index == xray).nonzero()[0]
        told = {self.cells.iloc[at]: self.rows[at] for at in places[::-1] if self.rows}
        return " and ".join(
            f"{cell!r} ({sheet}, row {row})" for cell, (sheet, row) in [*told.items()][::-1]
        )


@dataclass
class Evidence:
    title: str
    xrays: pd.DataFrame  # path, file and masks, indexed by number
    options: Options
    columns: list[Column] = field(default_factory=list)
    facts: dict[str, str] = field(default_factory=dict)  # where each thing came from
    unused: list[tuple[str, str]] = field(default_factory=list)  # sheets and files, with why
    left_out: dict[int, str] = field(default_factory=dict)  # X-rays, with why
    missing: dict[str, list[str]] = field(default_factory=dict)  # by sheet: files not found
    labelling_sheets: set[str] = field(default_factory=set)
    met: set[str] = field(default_factory=set)  # the names in the options that named something

    @property
    def kept(self) -> pd.Index:
        return self.xrays.index.difference(list(self.left_out))

    def leave_out(self, xrays: pd.Index, reason: str) -> None:
        """The first reason for an X-ray stands."""
        self.left_out = dict.fromkeys(xrays, reason) | self.left_out

    def values(self, column: Column) -> pd.Series:
        """The column's values for the X-rays that are kept."""
        return column.values[~column.values.index.isin(self.left_out)]

    def single(self, column: Column, values: pd.Series, what: str) -> pd.Series:
        """What was made of a column's cells, once for each kept X-ray. Its rows must agree."""
        values = values[values.notna() & ~values.index.isin(self.left_out)].astype(object)
        values = values[~pd.MultiIndex.from_arrays([values.index, values]).duplicated()]
        for xray in values.index[values.index.duplicated()]:
            raise self.contradiction(column, xray, what)
        return values

    def contradiction(self, column: Column, xray: int, what: str) -> InputError:
        several = len({sheet for sheet, _ in column.rows}) > 1
        advice = ". Pass over one of the sheets with --ignore SHEET" * several
        return self.question(
            f"{self.xrays['file'][xray]} has two {what}, {column.where(xray)}{advice}"
        )

    def question(self, text: str) -> InputError:
        return InputError(f"In {self.title}, {text}")

    def find(self, name: str | None) -> Column | None:
        """The column that an option names."""
        exact = (column for column in self.columns if column.name == name)
        loose = (column for column in self.columns if name and plain(column.name) == plain(name))
        if name and (column := next(exact, None) or next(loose, None)):
            self.met.add(name)
            return column
        return None

    def free(self, *origins: str) -> list[Column]:
        """The columns that nothing has claimed: those of the sheets, unless `origins` are given."""
        return [
            column
            for column in self.columns
            if (column.origin in origins if origins else column.in_sheet)
            and not (column.is_used or column.remark)
        ]

    def levels(self) -> list[Column]:
        """The levels of folders that nothing has claimed, outermost first."""
        return [column for column in self.free(FOLDERS) if column.name != SPLIT_FOLDER]

    def named(self, names: list[str], values: pd.Series) -> pd.Series:
        """Which of the values an option's names mean, whatever their case and punctuation."""
        keys = values.map({value: class_key(value) for value in values.unique()})
        present = set(keys.unique())
        self.met |= {name for name in names if class_key(name) in present}
        return keys.isin([*map(class_key, names)])

    def use(self, what: str, columns: list[Column], note: str = "") -> None:
        for column in columns:
            column.is_used = True
        parts = [column.name for column in columns if column.origin == FILE_NAMES]
        origins = [str(column) for column in columns if column.origin != FILE_NAMES]
        origins += [f"{FILE_NAMES} ({', '.join(parts)})"] * bool(parts)
        self.facts[what] = " and ".join(origins) + f"; {note}" * bool(note)

    def shown(self, column: Column) -> str:
        return f"{column.name} ({some(sorted(self.values(column).unique()))})"
