"""Splits text into rows of fields, which keep their quotes.

pandas cannot do the splitting. Its C parser merges the rows between two stray quotes, and pads short lines unseen; its
Python parser ignores quotes between white space; and neither tells row names from a separator at the end of a line.
Python's csv stops at a space beside a quote, and at a long field unless the whole process is told otherwise.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ...errors import FormulapiError

Row = Sequence[str]
Lines = dict[int, Row]  # by the number of the line on which each starts
_HELD = "\0"  # stands for a quoted field while its line is split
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
        masked, held = self._masked("\n" + rest if len(skipped) == skip else "")
        sep, number = self.sep, skip - 1
        for line in (masked if sep else masked.replace("\t", " ")).split("\n"):
            first = number = number + 1
            row = line.split(sep) if sep else list(filter(None, line.split(" ")))
            if _HELD in line:
                for place in [place for place, cell in enumerate(row) if _HELD in cell]:
                    if len(quoted := next(held)) == 1:
                        raise self._unclosed(text, number)
                    row[place] = row[place].replace(_HELD, quoted)
                    number += quoted.count("\n")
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

    def other_separator(self, lines: Sequence[str]) -> str:
        """Advice, if every line holds another of the usual separators."""
        found = (way for sep, way in _SEPARATORS.items() if sep != self.sep and all(sep in line for line in lines))
        return next((f" Its fields seem to be separated otherwise: pass {way}." for way in found), "")

    @property
    def _strict_quote(self) -> str:
        """The mark that must close. Beside it an apostrophe may be a letter, which in R swallows lines."""
        return '"' if '"' in self.quote else self.quote[:1]

    def _masked(self, text: str) -> tuple[str, Iterator[str]]:
        """The text without comments or the quoted fields that a plain split would break; and those fields."""
        held = []

        def hold(found: re.Match[str]) -> str:
            if not found.lastindex:
                return ""
            held.append(quoted := found[found.lastindex])
            return found[0][: -len(quoted)] + _HELD

        patterns = [self._quoted_pattern(mark) for mark in self.quote if mark in text]
        patterns += [f"(?!{_SPREADSHEET_ERRORS}){re.escape(mark)}.*" for mark in self.comment if mark in text]
        return re.sub("|".join(patterns), hold, text) if patterns else text, iter(held)

    def _quoted_pattern(self, quote: str) -> str:
        """A separator and a quoted field that needs holding. The group is the bare mark if it does not close."""
        mark, gap, is_strict = re.escape(quote), re.escape(self.sep or " \t"), quote == self._strict_quote
        stops, limit = rf"{gap}\n{re.escape(self.comment)}", "" if is_strict else r"\n"
        end = rf"(?![^{stops}])"
        if self.sep:
            pad = "[" + " \t".replace(self.sep, "") + "]*+"
            inside = rf"[^{mark}{limit}]++|{mark}{mark}"
            harmless = rf"[^{mark}{stops}]*+{mark}[^{mark}{stops}]*+{end}"  # "Lee", or "Big" Joe
        else:
            pad, inside = "", rf"[^{mark}{limit}\\]++|\\[\s\S]"
            harmless = rf"[^{mark}{stops}\\]*+{mark}{end}"
        unclosed = f"|{mark}" if is_strict or not self.sep else ""
        return rf"[{gap}\n]{pad}(?={mark}(?!{harmless}))({mark}(?:{inside})*+{mark}(?={pad}{end}){unclosed})"

    def _unclosed(self, text: str, number: int) -> FormulapiError:
        advice = self.other_separator([text.split("\n", number)[number - 1]])
        return FormulapiError(
            f"Line {number:,} has a quote that does not close at the end of a field."
            + (advice or ' Mend it, or pass quote="" to read quotes as text.')
        )
