"""Splits the text of a formula into R's tokens."""

import re
import unicodedata
from dataclasses import dataclass

from .._support import limits
from .._support.errors import FormulapiError
from ..report.layout import width_of

# A letter or a dot starts a name. Accents and vowel signs may follow, which \w does not cover.
NAME = r"(?:[^\W\d]|\.(?![0-9]))(?:[\w.]|[\u0300-\u036f\u0900-\u0dff\u0e31-\u0e4e\u3099\u309a])*"
TOKENS = rf"""(?P<space>\s+|\#[^\n]*)
    |(?P<number>(?:0[xX][0-9a-fA-F]{{1,200}}|(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)L?)
    |(?P<name>{NAME}(?:::{NAME})?)
    |(?P<backticked>`(?:[^`\\]|\\.)+`)
    |(?P<string>"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')
    |(?P<symbol>%[^%\s]*%|\*\*|[<>=!]=|&&|\|\||[-+*/^:~<>!&|=,$()\[\]])"""
_TOKEN = re.compile(TOKENS, re.VERBOSE | re.DOTALL)
_ESCAPE = re.compile(
    r"\\(?:x([0-9a-fA-F]{1,2})|u\{?([0-9a-fA-F]{1,4})\}?|U\{?(0{0,3}[0-9a-fA-F]{1,5})\}?|([0-7]{1,3})|(.))", re.DOTALL
)
CONTROL_ESCAPES = dict(zip("ntrabfv", "\n\t\r\a\b\f\v", strict=True))


@dataclass(frozen=True)
class Token:
    kind: str
    text: str
    position: int


def tokenize(text: str) -> list[Token]:
    """The tokens of `text`, followed by one of the kind "end"."""
    if len(text) > limits.FORMULA_LENGTH:
        raise FormulapiError(
            f"The formula has {len(text):,} characters; the limit is {limits.FORMULA_LENGTH:,}. "
            "Write `y ~ .` to use every column."
        )
    tokens, position = [], 0
    while position < len(text):
        match = _TOKEN.match(text, position)
        if match is None:
            raise syntax_error(_stray(text[position]), text, position)
        if match.lastgroup != "space":
            tokens.append(token_of(match))
        position = match.end()
    return [*tokens, Token("end", "", len(text.rstrip()))]


def token_of(match: re.Match[str]) -> Token:
    kind, word = str(match.lastgroup), match[0]
    if kind in ("backticked", "string"):
        word = _ESCAPE.sub(_unescape, word[1:-1])
    return Token(kind, "^" if (kind, word) == ("symbol", "**") else word, match.start())


def _unescape(match: re.Match[str]) -> str:
    if code := match[1] or match[2] or match[3]:
        return chr(int(code, 16))
    return chr(int(match[4], 8)) if match[4] else CONTROL_ESCAPES.get(match[5], match[5])


def _stray(character: str) -> str:
    if character in "`'\"":
        return f"This {character} is never closed, or encloses no name."
    if character == "%":
        return "R's remainder is %%. A column name that holds % goes in backticks."
    spelled = "" if character.isascii() else f" ({unicodedata.name(character, 'unnamed').lower()})"
    return f"Unexpected {character!r}{spelled}. A column name that holds it goes in backticks."


def syntax_error(message: str, text: str, position: int) -> FormulapiError:
    """An error that shows the text around `position`, with a caret under the place."""
    start = max(0, position - 60)
    before = ("..." if start else "") + text[start:position]
    line = re.sub(r"\s", " ", before + text[position : position + 30])
    return FormulapiError(f"{message}\n    {line}\n    {' ' * width_of(before)}^")
