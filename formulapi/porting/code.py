"""Pieces of Python code, and their layout."""

import itertools
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from keyword import iskeyword

from .._support.errors import escaped
from .kinds import UNKNOWN, Kind

LAMBDA, TERNARY, OR, AND, NOT, COMPARISON, BIT_OR, BIT_AND, SUM, PRODUCT, SIGN, POWER, ATOM = range(13)
INDENT = "    "
_WIDTH = 100
_PIECE = re.compile(r'"(?:[^"\\]|\\.)*"|  #.*|, |[^",()\[\]{} ]+|.')
# Comments that Python or its tools would obey.
_DIRECTIVE = re.compile(r"#(?=!|\s*(?:noqa|ruff|flake8|fmt|isort|type|mypy|pragma)\b|\s*%%)", re.IGNORECASE)


class Unported(Exception):
    """The statement cannot be ported. The message says why."""


@dataclass(frozen=True)
class Code:
    text: str
    kind: Kind = UNKNOWN
    binding: int = ATOM
    is_visible: bool = True  # R prints it when it stands alone

    def within(self, binding: int) -> str:
        """The text as an operand, in parentheses if it binds less tightly than `binding`."""
        return self.text if self.binding >= binding else f"({self.text})"


def unlabelled(code: Code) -> Code:
    return Code(f"{code.within(ATOM)}.values", replace(code.kind, index=None, is_column=False, stray_labels=False))


def quoted(text: str) -> str:
    spelled = (each if each.isprintable() and each != "\\" else each.encode("unicode_escape").decode() for each in text)
    return '"' + "".join(spelled).replace('"', '\\"') + '"'


def is_keyword_safe(name: str) -> bool:
    """Whether Python keeps this name as it is. It would normalise some that are not ASCII."""
    return name.isidentifier() and name.isascii() and not iskeyword(name) and name != "__debug__"


def called(function: str, unnamed: Iterable[str] = (), named: Mapping[str, str] | None = None) -> str:
    named = named or {}
    keywords = [f"{name}={text}" for name, text in named.items()]
    if not all(map(is_keyword_safe, named)):
        keywords = [f"**{as_dict(named)}"]
    unnamed = list(unnamed)
    if (
        len(unnamed) == 1
        and not keywords
        and unnamed[0].startswith("(")
        and " := " in unnamed[0]
        and _is_one_group(unnamed[0])
    ):
        return function + unnamed[0]
    return f"{function}({', '.join([*unnamed, *keywords])})"


def _is_one_group(text: str) -> bool:
    return 0 not in _depths(_PIECE.findall(text))[:-1]


def _depths(pieces: list[str]) -> list[int]:
    return list(itertools.accumulate((each in "([{") - (each in ")]}") for each in pieces))


def as_dict(entries: Mapping[str, str]) -> str:
    return "{" + ", ".join(f"{quoted(name)}: {text}" for name, text in entries.items()) + "}"


def comment(text: str) -> str:
    """A comment that can do nothing but be read."""
    return _DIRECTIVE.sub(
        "# R:", escaped(text, "\t").replace("\u200b", "\\u200b").encode(errors="backslashreplace").decode()
    )


def indented(lines: Iterable[str]) -> list[str]:
    """The lines as the body of a statement."""
    body = list(lines)
    while body and not body[0]:
        del body[0]
    has_code = any(line and not line.startswith("#") for line in body)
    return [line and INDENT + line for line in body + ["pass"] * (not has_code)]


def wrapped(line: str) -> Iterator[str]:
    """The line, opened at its widest brackets if it is long."""
    code = line.lstrip()
    if len(line) <= _WIDTH or code.startswith("#"):
        return iter([line])
    return _opened(line[: -len(code)], _PIECE.findall(code))


def _opened(margin: str, pieces: list[str]) -> Iterator[str]:
    depths = _depths(pieces)
    starts = [place for place, each in enumerate(pieces) if each in "([{" and depths[place] == 1]
    ends = [place for place, each in enumerate(pieces) if each in ")]}" and depths[place] == 0]
    start, end = max(zip(starts, ends, strict=True), key=lambda pair: pair[1] - pair[0], default=(0, 0))
    if end - start < 3 or _width(margin, pieces) <= _WIDTH:
        yield margin + "".join(pieces)
        return
    yield margin + "".join(pieces[: start + 1])
    commas = [place + 1 for place in range(start, end) if pieces[place] == ", " and depths[place] == 1]
    current: list[str] = []
    for first, last in itertools.pairwise([start + 1, *commas, end]):
        if current and _width(margin + INDENT, current + pieces[first:last]) > _WIDTH:
            yield from map(str.rstrip, _opened(margin + INDENT, current))
            current = []
        current += pieces[first:last]
    yield from _opened(margin + INDENT, current)
    yield margin + "".join(pieces[end:])


def _width(margin: str, pieces: list[str]) -> int:
    return len(margin) + sum(len(each) for each in pieces if not each.startswith("  #"))
