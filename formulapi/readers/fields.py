"""Splits text into rows of fields, which keep their quotes.

pandas cannot do the splitting. Its C parser merges the rows between two stray quotes, and pads short lines unseen; its
Python parser ignores quotes between white space; and neither tells row names from a separator at the end of a line.
Python's csv stops at a space beside a quote, and at a long field unless the whole process is told otherwise.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._support.errors import FormulapiError

Row = Sequence[str]
Lines = dict[int, Row]  # by the number of the line on which each starts
_BREAK, _UNCLOSED = "\ud800", "\ud801"  # no text has these; they stand for a quoted line break and an open quote
_SPREADSHEET_ERRORS = r"#(?:N/A|NAME\?|(?:DIV/0|VALUE|REF|NUM|NULL)!)"  # cells, which R takes for comments
_SEPARATORS = {"\t": 'sep="\\t"', ";": 'sep=";", or use read_csv2', ",": 'sep=",", or use read_csv', "|": 'sep="|"'}


@dataclass(frozen=True)
class Dialect:
    """A blank `sep` stands for any run of white space."""

    sep: str
    quote: str
    comment: str

    def __post_init__(self) -> None:
        if not all(isinstance(each, str) for each in (self.sep, self.quote, self.comment)):
            raise FormulapiError('`sep`, `quote` and `comment_char` must be text; "" turns off the last two.')
        if len(self.sep) > 1 or len(self.comment) > 1 or (self.sep and self.sep in self.quote + "\r\n"):
            raise FormulapiError('`sep` and `comment_char` must be one character each. For any white space, sep="".')

    def lines(self, text: str, skip: int) -> Iterator[tuple[int, Row]]:
        """The fields of each line that is not blank."""
        *skipped, rest = text.split("\n", skip)
        number = skip - 1
        for line in self._masked("\n" + rest if len(skipped) == skip else "").split("\n"):
            first = number = number + 1
            if _UNCLOSED in line:
                raise self._unclosed(text, number + line.count(_BREAK, 0, line.index(_UNCLOSED)))
            if _BREAK in line:
                number, line = number + line.count(_BREAK), line.replace(_BREAK, "\n")
            row = line.split("\0") if self.sep else list(filter(None, line.split("\0")))
            if len(row) > 1 or (row and row[0].strip()):
                yield first, tuple(row)  # the collector soon stops tracking tuples of text

    def unquoted(self, cell: str, strips: bool = False) -> str:
        """The text of a field. `strips` removes the white space outside its quotes."""
        text = cell.strip(" \t") if strips else cell
        inner = text.lstrip(" \t")
        if not inner or (mark := inner[0]) not in self.quote:
            return text
        inside, closing, after = inner[1:].rpartition(mark)
        is_letter = self.sep and mark != self._strict_quote and (after.strip() or mark in inside.replace(mark * 2, ""))
        if is_letter or not closing:
            return text
        return text[: -len(inner)] + inside.replace(mark * 2 if self.sep else f"\\{mark}", mark) + after

    def unquoted_together(self, cells: Any) -> Any:
        """An array of fields without their quotes, if each is just a pair of them around other text; else None."""
        if not len(cells) or not (mark := self._strict_quote) or not cells[0].startswith(mark):
            return None
        joined = "\0".join(cells)
        texts = joined[1:-1].split(f"{mark}\0{mark}")
        is_plain = len(texts) == len(cells) and joined.endswith(mark) and joined.count(mark) == 2 * len(cells)
        return np.array(texts, object) if is_plain else None

    def other_separator(self, lines: Sequence[str]) -> str:
        """Advice, if every line holds another of the usual separators."""
        found = (way for sep, way in _SEPARATORS.items() if sep != self.sep and all(sep in line for line in lines))
        return next((f" Its fields seem to be separated otherwise: pass {way}." for way in found), "")

    @property
    def _strict_quote(self) -> str:
        """The mark that must close. Beside it an apostrophe may be a letter, which in R swallows lines."""
        return '"' if '"' in self.quote else self.quote[:1]

    def _masked(self, text: str) -> str:
        """The text without comments, with NUL for each separator that is outside quotes."""
        quoted = "|".join(self._quoted_pattern(mark) for mark in self.quote if self._may_enclose(mark, text))
        comments = [f"(?!{_SPREADSHEET_ERRORS}){re.escape(mark)}.*" for mark in self.comment if mark in text]
        gap = re.escape(self.sep or " \t")
        pattern = "|".join([rf"([{gap}\n]{self._pad})({quoted or '(?!)'})", *comments])
        pieces = re.split(pattern, text) if quoted or comments else [text]  # plain text, a separator, a field, ...
        for start in 0, 1:
            for sep in self.sep or " \t":
                pieces[start::3] = [piece.replace(sep, "\0") if piece else "" for piece in pieces[start::3]]
        fields = [field or "" for field in pieces[2::3]]
        pieces[2::3] = [_UNCLOSED if len(field) == 1 else field.replace("\n", _BREAK) for field in fields]
        return "".join(pieces)

    def _may_enclose(self, mark: str, text: str) -> bool:
        """Whether quotes may hide a separator. Usually each field has two or none, which is quick to see."""
        kept = f"{mark}{self.sep}{self.comment}\n"
        if mark not in text or not (self.sep and kept.isascii()):
            return mark in text
        others = bytes(set(range(256)) - set(kept.encode()))
        outline = text.encode(errors="replace").translate(None, others).decode()
        return mark * 3 in outline or outline.count(mark) != 2 * outline.count(mark * 2)

    @property
    def _pad(self) -> str:
        return "[" + " \t".replace(self.sep, "") + "]*+" if self.sep else ""

    def _quoted_pattern(self, quote: str) -> str:
        """A quoted field that a plain split would break, or the bare mark if it does not close."""
        mark, gap, is_strict = re.escape(quote), re.escape(self.sep or " \t"), quote == self._strict_quote
        stops, limit = rf"{gap}\n{re.escape(self.comment)}", "" if is_strict else r"\n"
        end = rf"(?![^{stops}])"
        if self.sep:
            inside = rf"[^{mark}{limit}]++|{mark}{mark}"
            harmless = rf"[^{mark}{stops}]*+{mark}[^{mark}{stops}]*+{end}"  # "Lee", or "Big" Joe
        else:
            inside = rf"[^{mark}{limit}\\]++|\\[\s\S]"
            harmless = rf"[^{mark}{stops}\\]*+{mark}{end}"
        unclosed = "?" if is_strict or not self.sep else ""
        return rf"{mark}(?!{harmless})(?:(?:{inside})*+{mark}(?={self._pad}{end})){unclosed}"

    def _unclosed(self, text: str, number: int) -> FormulapiError:
        advice = self.other_separator([text.split("\n", number)[number - 1]])
        return FormulapiError(
            f"Line {number:,} has a quote that does not close at the end of a field."
            + (advice or ' Mend it, or pass quote="" to read quotes as text.')
        )
