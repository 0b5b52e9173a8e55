"""The contents of a regression table, whatever it is written in, and its plain forms."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ..._support.errors import escaped
from .. import export
from ..layout import Grid
from ..numbers import STAR_THRESHOLDS, Cell, stars
from ..printout import Part
from ..tables import SIGNIFICANCE_LEGEND

_SUFFIX_WIDTH = 4  # for stars or a bracket, so that the numbers line up


@dataclass(frozen=True)
class Stars:
    """Each code after the largest p-value that earns it, from the smallest up."""

    thresholds: tuple[tuple[float, str], ...]

    def code(self, p_value: Cell) -> str:
        return stars(p_value, self.thresholds)

    def legend(self) -> list[tuple[str, str]]:
        """Each code with its p-value in decimals."""
        return [(code, f"{limit:.12f}".rstrip("0")) for limit, code in self.thresholds]


R_STARS = Stars(STAR_THRESHOLDS)


class Entry(NamedTuple):
    """A rounded number or an interval; or the user's text."""

    text: str = ""
    stars: str = ""
    brackets: str = ""
    is_text: bool = False

    @property
    def is_interval(self) -> bool:
        return self.brackets == "[]"

    @property
    def bracketed(self) -> str:
        return self.brackets[:1] + self.text + self.brackets[1:]


class Row(NamedTuple):
    label: str
    entries: Sequence[Entry]


@dataclass(frozen=True)
class Sheet:
    caption: str
    headings: Sequence[str]
    subheadings: Row
    sections: Sequence[Sequence[Row]]  # with a rule between them
    stars: Stars
    notes: Sequence[str]

    def columns(self) -> list[list[Entry]]:
        """The entries below the headings."""
        rows = [row for section in self.sections for row in section]
        return [[row.entries[place] for row in rows] for place in range(len(self.headings))]

    def heading_row(self) -> Row:
        return Row("", [Entry(heading, is_text=True) for heading in self.headings])

    def grid(self) -> Grid:
        labels = [self.subheadings.label, *(row.label for section in self.sections for row in section)]
        columns = zip(self.subheadings.entries, self.columns(), strict=True)
        cells = [[_plain(entry) for entry in (first, *rest)] for first, rest in columns]
        return Grid(labels, [heading + " " * _SUFFIX_WIDTH for heading in self.headings], cells)

    def parts(self) -> list[Part]:
        legend = [SIGNIFICANCE_LEGEND] if self.stars == R_STARS else self._plain_legend()
        title = [f"{escaped(self.caption)}\n"] if self.caption else []
        return [*title, self.grid(), *legend, *map(escaped, self.notes)]

    def markdown(self) -> str:
        title = [f"Table: {export.markdown_text(self.caption)}"] if self.caption else []
        notes = " ".join([*self.notes, *self._plain_legend()])
        below = [f"Note: {export.markdown_text(notes)}"] if notes else []
        return "\n\n".join([*title, export.to_markdown(self.grid()), *below])

    def _plain_legend(self) -> list[str]:
        legend = self.stars.legend()
        return ["; ".join(f"{code} p < {limit}" for code, limit in legend)] if legend else []


def _plain(entry: Entry) -> str:
    return entry.brackets[:1] + entry.text + (entry.brackets[1:] or f" {entry.stars}").ljust(_SUFFIX_WIDTH)
