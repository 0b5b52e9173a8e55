"""Results that print as R does in a console, and as tables in a notebook."""

import itertools
import sys
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import pandas as pd

from .._support.argument_names import check_methods
from .._support.errors import escaped
from .._support.progress import is_open
from . import export
from .layout import Grid

Part = str | Grid
_LAYOUT = "\n\t"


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


class TablePrintout(Printout):
    """A printout built around one or more tables, which it can export."""

    @abstractmethod
    def to_frame(self) -> pd.DataFrame:
        """The table's numbers, unrounded."""

    def to_markdown(self) -> str:
        """The table as Markdown, rounded as it prints.

        Examples
        --------
        >>> import formulapi as fp
        >>> print(fp.lm("dist ~ speed", fp.data("cars")).anova().to_markdown())
        |           |   Df |   Sum Sq |   Mean Sq |   F value |...
        """
        return "\n\n".join(map(export.to_markdown, self._grids()))

    def to_latex(self) -> str:
        r"""The table as a LaTeX `tabular`, rounded as it prints.

        Examples
        --------
        >>> import formulapi as fp
        >>> print(fp.lm("dist ~ speed", fp.data("cars")).anova().to_latex())
        \begin{tabular}{lrrrrrl}...
        """
        return "\n\n".join(map(export.to_latex, self._grids()))

    def to_html(self) -> str:
        """The table as HTML, rounded as it prints.

        Examples
        --------
        >>> import formulapi as fp
        >>> print(fp.lm("dist ~ speed", fp.data("cars")).anova().to_html())
        <table...
        """
        return "\n".join(map(export.to_html, self._grids()))

    def _grids(self) -> list[Grid]:
        return [part for part in self._parts() if isinstance(part, Grid)]


class Indexed(ABC):
    """A result that is indexed like its `to_frame()`."""

    @abstractmethod
    def to_frame(self) -> pd.DataFrame:
        """The table's numbers, unrounded."""

    @property
    def loc(self) -> Any:
        """pandas' indexer of `to_frame()`."""
        return self.to_frame().loc

    def __getitem__(self, column: str) -> Any:
        return self.to_frame()[column]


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
