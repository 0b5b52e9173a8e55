"""R's search path: attached tables, the data sets of attached packages, and R's constants."""

import functools
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace

import pandas as pd

from .. import datasets
from .._support.errors import FormulapiError
from .code import Code, Unported, called, quoted, unlabelled
from .imports import Imports
from .kinds import COUNT, FLAG, TEXT, UNKNOWN, Kind, Lost, array, kind_of
from .known import WITHOUT_DATA

DATA_SET = "a data set"


@dataclass(eq=False)
class Attachment:
    """An attached table. The columns that later lines read become variables where it was attached."""

    name: str
    table: Code
    statement: int
    lines: list[str] = field(default_factory=list)


Source = Attachment | str | None  # where a name was found: a table, DATA_SET, or None for a constant


class SearchPath:
    def __init__(self, use: Imports, assigned: Collection[str]) -> None:
        self.use = use
        self.assigned = assigned
        self.attached: list[Attachment | Lost] = []
        self.packages: list[str] = []

    def find(self, name: str, is_needed: bool, depth: int | None = None) -> tuple[Code, Source] | None:
        """The code that gets a name. Unless it `is_needed`, it is not guessed to be where the names are unknown."""
        depth = len(self.attached) if depth is None else depth
        if not depth:
            if (constant := self._constant(name)) is not None:
                return constant, None
            data = self.data_set(name, self.packages, is_needed and name not in self.assigned)
            return None if data is None else (data, DATA_SET)
        if isinstance(place := self.attached[depth - 1], Lost):
            raise Unported(f"`{name}` may be a column attached on line {place.line}, which is not ported")
        columns = place.table.kind.columns
        further = None if name in (columns or ()) else self.find(name, is_needed and columns is not None, depth - 1)
        if columns is None and not (is_needed or further):
            return None
        column = column_or(place.table, name, lambda: further[0] if further and columns is None else None)
        if column is None:
            return further
        return unlabelled(column) if column.kind.has_row_names else column, place  # a fit numbers such rows afresh

    def _constant(self, name: str) -> Code | None:
        if name in ("T", "F"):
            return Code(str(name == "T"), replace(FLAG, value=name == "T"))
        if name in ("letters", "LETTERS"):
            letters = self.use("ascii_lowercase" if name == "letters" else "ascii_uppercase", "string")
            return Code(f"{self.use('c')}(*{letters})", array(TEXT, 26))
        return Code(f"{self.use('np')}.pi", COUNT) if name == "pi" else None

    def data_set(self, name: str, packages: Sequence[str], may_guess: bool) -> Code | None:
        """Only installed and cached packages are read. A name that is in none is taken for the one other package's."""
        listed = {package: _data_names(package) for package in [*packages[::-1], "", "datasets"]}
        owner = next((package for package, names in listed.items() if names and name in names), None)
        unread = [package for package in packages if listed[package] is None and package not in WITHOUT_DATA]
        if owner is None and (len(unread) != 1 or not may_guess):
            return None
        package = unread[0] if owner is None else owner
        text = called(f"{self.use('fp')}.data", [quoted(name)], {"package": quoted(package)} if package else {})
        kind, has_names = (UNKNOWN, False) if owner is None else _data_kind(name, package)
        return Code(text + ".rename(None)" * has_names, kind)


def column_or(table: Code, name: str, otherwise: Callable[[], Code | None]) -> Code | None:
    """The table's column of that name if it has one, as far as that can be told before it is run."""
    columns = table.kind.columns
    column = Code(f"{table.text}[{quoted(name)}]", table.kind.column(name) if table.kind.type == "frame" else UNKNOWN)
    if columns is not None:
        return column if name in columns else otherwise()
    other = otherwise()
    return column if other is None else Code(f"{table.text}.get({quoted(name)}, {other.text})")


def _data_names(package: str) -> Collection[str] | None:
    return _package_names(package) if package else _bundled_names()


_package_names = functools.lru_cache(maxsize=256)(datasets.package_data_names)


@functools.cache
def _bundled_names() -> frozenset[str]:
    return frozenset(datasets.data()["name"])


@functools.lru_cache(maxsize=256)
def _data_kind(name: str, package: str) -> tuple[Kind, bool]:
    """The kind of a data set, and whether it is a named vector that would pass for a column."""
    try:
        data = datasets.data(name, package or None)
    except FormulapiError as error:
        raise Unported(f"the data set cannot be read: {error}") from None
    has_names = type(data) is pd.Series and data.name is not None and data.index.inferred_type == "string"
    return kind_of(data, is_fixed=True), has_names
