"""Splits text into rows of fields, and explains the layouts that cannot be a table.

pandas cannot do the splitting. Its C parser merges the rows between two stray quotes, and pads short lines unseen; its
Python parser ignores quotes between white space; and neither tells row names from a separator at the end of a line.
"""

import csv
import io
import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from ...errors import FormulapiError
from ...tables.text_numbers import DRESSED_NUMBER

Row = Sequence[str]
Lines = dict[int, Row]  # by the number of the line on which each ends
_SEPARATORS = {"\t": 'sep="\\t"', ";": 'sep=";", or use read_csv2', ",": 'sep=",", or use read_csv', "|": 'sep="|"'}
_TOP = 12  # the lines that are searched for a header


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
        if "\0" in text:
            raise FormulapiError('The file holds NUL bytes. If it is text, pass its fileEncoding, such as "utf-16-le".')
        stream = io.StringIO(text.removeprefix("\ufeff"), newline=None)
        skipped = sum(1 for _ in itertools.islice(stream, skip))
        rows = self._separated(stream, skipped) if self.sep else self._spaced(stream, skipped)
        return ((number, row) for number, row in rows if len(row) > 1 or (row and row[0].strip()))

    def _separated(self, stream: io.StringIO, skipped: int) -> Iterator[tuple[int, Row]]:
        # An apostrophe stays a letter where double quotes are allowed too. In R it swallows the lines up to the next.
        mark = '"' if '"' in self.quote else self.quote[:1]
        if self.comment and self.comment in stream.getvalue():
            quoted = f"{re.escape(mark)}[^{re.escape(mark)}]*{re.escape(mark)}" if mark else "(?!)"
            stream = io.StringIO(re.sub(f"({quoted})|{re.escape(self.comment)}.*", r"\1", stream.read()))
        quoting: Any = csv.QUOTE_MINIMAL if mark else csv.QUOTE_NONE
        reader, ended = csv.reader(stream, delimiter=self.sep, quotechar=mark or None, quoting=quoting, strict=True), 0
        try:
            for row in reader:
                ended = reader.line_num
                yield skipped + ended, tuple(row)  # the collector soon stops tracking tuples of text
        except csv.Error as error:
            line = stream.getvalue().split("\n", skipped + ended + 1)[skipped + ended]
            raise FormulapiError(
                f"Line {skipped + ended + 1:,} has a quote that does not close at the end of a field ({error})."
                + (self._other_separator([line]) or ' Mend it, or pass quote="" to read quotes as text.')
            ) from None

    def _spaced(self, stream: io.StringIO, skipped: int) -> Iterator[tuple[int, Row]]:
        marks, comment = [re.escape(mark) for mark in self.quote], re.escape(self.comment)
        quoted = "|".join(rf"{mark}(?:[^{mark}\\]|\\.)*+{mark}" for mark in marks) or "(?!)"
        field = re.compile(rf"({quoted})|([^ \t\n{comment}]+)" + f"|{comment}.*" * bool(comment))
        is_special = re.compile("|".join([*marks, *filter(None, [comment]), r"[^\x00-\x7f]"])).search
        for number, line in enumerate(stream, skipped + 1):
            if not is_special(line):
                yield number, tuple(line.split())
                continue
            found = [(inside, bare) for inside, bare in field.findall(line) if inside or bare]
            if any(bare and bare[0] in self.quote for _, bare in found):
                raise FormulapiError(f'Line {number:,} has a quote that does not close. Mend it, or pass quote="".')
            yield number, tuple(bare or inside[1:-1].replace(f"\\{inside[0]}", inside[0]) for inside, bare in found)

    def unquoted(self, text: str) -> str:
        """A field without the quotes that the splitting left: single ones, and those that follow a space."""
        inner = text.lstrip(" ")
        if self.sep and len(inner) > 1 and inner[0] == inner[-1] and inner[0] in self.quote:
            is_left = inner != text or (inner[0] != '"' and '"' in self.quote)
            return text[: -len(inner)] + inner[1:-1] if is_left and inner[0] not in inner[1:-1] else text
        return text

    def refuse_wrong_layout(self, lines: Lines, has_header: bool, is_usual_sep: bool) -> None:
        """R would read these without a word: as one column, or with a title for the names."""
        top = _top(lines)
        if len(top[0][1]) == 1 and is_usual_sep and (advice := self._other_separator(self._texts(top))):
            raise FormulapiError(f"The file would be read as one column.{advice}")
        if has_header and sum(map(bool, top[0][1])) <= 1 and (advice := _later_header(top)):
            raise FormulapiError(f"Line {top[0][0]} does not name the columns.{advice}")

    def uneven(self, lines: Lines, number: int, width: int) -> FormulapiError:
        top, count = _top(lines), len(lines[number])
        usual = "Pass fill=True to read the rest as missing." if count < width else "Quote the fields that hold `sep`."
        advice = _later_header(top) or self._other_separator(self._texts(top))
        return FormulapiError(f"Line {number:,} has {count} fields, where {width} are expected.{advice or f' {usual}'}")

    def _texts(self, top: list[tuple[int, Row]]) -> list[str]:
        return [(self.sep or " ").join(row) for _, row in top]

    def _other_separator(self, texts: list[str]) -> str:
        found = (way for sep, way in _SEPARATORS.items() if sep != self.sep and all(sep in text for text in texts))
        return next((f" Its fields seem to be separated otherwise: pass {way}." for way in found), "")


def _top(lines: Lines) -> list[tuple[int, Row]]:
    return list(itertools.islice(lines.items(), _TOP))


def _later_header(top: list[tuple[int, Row]]) -> str:
    """Advice, if the first full line is not the first, and is words above a line with numbers."""
    width = max(len(row) for _, row in top)
    full = [(number, row) for number, row in top if 2 * sum(map(bool, row)) > width and len(row) == width > 1]
    if len(full) < 2 or full[0][0] == top[0][0]:
        return ""
    has_numbers = [any(DRESSED_NUMBER.fullmatch(cell[:50]) for cell in row) for _, row in full[:2]]
    return f" The header seems to be line {full[0][0]}: pass skip={full[0][0] - 1}." * (has_numbers == [False, True])
