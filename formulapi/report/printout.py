"""Results that print as R does in a console, and as tables in a notebook."""

import itertools
import sys
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from .._support.argument_names import check_methods
from .._support.arguments import named_key
from .._support.errors import FormulapiError, escaped, listing
from .._support.progress import is_open
from . import export
from .layout import Grid, number_grid

Part = str | Grid
_LAYOUT = "\n\t"
_MUTABLE = {dict, list, np.ndarray, pd.Series, pd.DataFrame}


class Printout(ABC):
    """A result whose `str` and `repr` are R's printed text."""

    def __init_subclass__(cls) -> None:
        """A public method names the argument that a misspelled or abbreviated one may mean."""
        check_methods(cls)

    @abstractmethod
    def _parts(self) -> Sequence[Part]:
        """The lines and tables of the printout, in order."""

    def __str__(self) -> str:
        return printable("\n".join(part if isinstance(part, str) else part.text() for part in self._parts()))

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        pieces = []
        for is_text, parts in itertools.groupby(self._parts(), lambda part: isinstance(part, str)):
            if not is_text:
                pieces += [export.to_html(part) for part in parts if isinstance(part, Grid)]
            elif text := "\n".join(map(str, parts)).strip("\n"):
                pieces.append(export.preformatted(escaped(text, _LAYOUT)))
        return "<div>" + "\n".join(pieces) + "</div>"


class Result(Printout):
    """A printout that cannot be changed: its fields hand out copies of their arrays, tables and containers."""

    if not TYPE_CHECKING:  # or mypy would accept any attribute

        def __getattribute__(self, name: str) -> object:
            value = object.__getattribute__(self, name)
            is_field = name[0] != "_" and type(value) in _MUTABLE and name in self.__dict__
            return _copied(value) if is_field else value


def _copied(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _copied(each) for key, each in value.items()}
    is_read_only = isinstance(value, np.ndarray) and not value.flags.writeable
    return value.copy() if type(value) in _MUTABLE and not is_read_only else value


class UnknownKeyError(FormulapiError, KeyError):
    """A table was indexed by a name that it lacks."""

    def __str__(self) -> str:
        return escaped(str(self.args[0]))  # a KeyError would put its message in quotes


class TablePrintout(Result):
    """A result that is a table: it is indexed as its `to_frame()` is, and can be exported."""

    @abstractmethod
    def to_frame(self) -> pd.DataFrame:
        """The table's numbers, unrounded."""

    @property
    def loc(self) -> Any:
        """The `loc` indexer of `to_frame()`."""
        return self.to_frame().loc

    def __getitem__(self, key: Any) -> Any:
        members = self._members()
        if isinstance(key, str) and (name := named_key(key, members)) in members:
            return _copied(members[name])
        table = self.to_frame()
        try:
            return table[key]
        except KeyError:
            raise UnknownKeyError(
                f"The table has no {key!r:.60}. Choose from {listing([*members, *table], 12)}."
            ) from None

    def __contains__(self, key: object) -> bool:
        return key in self._members() or key in self.to_frame()

    def _members(self) -> Mapping[str, Any]:
        """For a result of several tables, each table by its name. These names index it before the columns do."""
        return {}

    def to_markdown(self) -> str:
        """The table as Markdown, rounded as it prints."""
        return "\n\n".join(map(export.to_markdown, self._grids()))

    def to_latex(self) -> str:
        """The table as a LaTeX `tabular`, rounded as it prints."""
        return "\n\n".join(map(export.to_latex, self._grids()))

    def to_html(self) -> str:
        """The table as HTML, rounded as it prints."""
        return "\n".join(map(export.to_html, self._grids()))

    def _grids(self) -> list[Grid]:
        """The tables to export: the printed ones, or `to_frame()` if the result prints only text."""
        return [part for part in self._parts() if isinstance(part, Grid)] or [number_grid(self.to_frame())]


class NamedTables(TablePrintout):
    """Several tables by name, which are also attributes, as R's `$` ports."""

    def __iter__(self) -> Iterator[str]:
        return iter(self._members())

    def __len__(self) -> int:
        return len(self._members())

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or named_key(name, members := self._members()) not in members:
            raise AttributeError(f"A {type(self).__name__} has no attribute {name!r}.")
        return self[name]

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *filter(str.isidentifier, self)]


def show(text: str | Printout) -> None:
    """Print a trace, if there is a console."""
    if is_open(sys.stdout):
        print(printable(str(text)))


def printable(text: str) -> str:
    """`text` in a form that the console can encode and will not obey. R also falls back to straight quotes."""
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    if not "‘’".encode(encoding, "ignore"):
        text = text.replace("‘", "'").replace("’", "'")
    if not text.replace("\n", "").replace("\t", "").isprintable():
        text = escaped(text, _LAYOUT)
    return text.encode(encoding, "backslashreplace").decode(encoding)
