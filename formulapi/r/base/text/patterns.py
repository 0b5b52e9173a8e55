"""Searching text with R's regular expressions, as far as Python's `re` can be made to read them alike."""

import re
import string
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from ...._support.errors import FormulapiError
from ....vectors.inputs import as_switch
from .atoms import one_text, shaped_like, texts_of
from .strings import each_text

_CLASSES = {"alpha": "a-zA-Z", "digit": "0-9", "alnum": "a-zA-Z0-9", "upper": "A-Z", "lower": "a-z", "blank": r" \t"}
_CLASSES |= {"space": r"\s", "punct": re.escape(string.punctuation), "xdigit": "0-9a-fA-F"}
_TOKEN = re.compile(r"\[\^?\]?(?:\[:\w+:\]|[^\]])*\]|\\.|\(\?<?.|\{\d+,?\d*\}[?+]?|[*+?][?+]|.", re.DOTALL)
_MEMBER = re.compile(r"\[:(\w+):\]|\[[.=]|\\.|--|.", re.DOTALL)
_BY_LOCALE = re.compile(r"\[:(?!digit|xdigit)|\\[wWbB]")
_LOOKAROUND = ("(?=", "(?!", "(?<=", "(?<!")


class _Pattern:
    def __init__(self, pattern: Any, ignore_case: bool, perl: bool, fixed: bool) -> None:
        self.text, self.is_perl = one_text("pattern", pattern), as_switch("perl", perl)
        self.is_fixed = as_switch("fixed", fixed)
        is_caseless = as_switch("ignore_case", ignore_case) and not fixed
        self.needs_ascii = not fixed and bool(_BY_LOCALE.search(self.text) or (is_caseless and not self.text.isascii()))
        self.tokens = [re.escape(self.text)] if fixed else [*map(self._translated, _TOKEN.findall(self.text))]
        flags = re.ASCII | (re.IGNORECASE if is_caseless else 0) | (0 if perl else re.DOTALL)
        try:
            self.regex = re.compile("".join(self.tokens), flags)
        except (re.error, OverflowError, RecursionError) as error:
            raise self.refusal(f"is not valid ({error})") from None
        is_lazy = any(len(token) > 1 and token[0] in "*+?{" and token[-1] == "?" for token in self.tokens)
        self.wants_longest = not (perl or is_lazy) and not {"|", "?", "*", "("}.isdisjoint(self.tokens)

    def refusal(self, why: str) -> FormulapiError:
        return FormulapiError(f"The pattern {self.text!r:.60} {why}. Rewrite it, or use fixed=True or Python's `re`.")

    def _translated(self, token: str) -> str:
        if token[0] == "[" and len(token) > 2:
            return f"[{_MEMBER.sub(self._member, token[1:-1])}]"
        is_known_escape = token[1:] in "dDsSwWbBnrt123456789" or not (token[1:].isalnum() or token[1:] in "<>`'")
        is_known_group = token == "(?:" or (self.is_perl and token in _LOOKAROUND)
        is_possessive = len(token) > 1 and token[0] in "*+?{" and token[-1] == "+"
        if (token[0] == "\\" and not is_known_escape) or (token[:2] == "(?" and not is_known_group):
            raise self.refusal(f"has {token}, which Python reads otherwise")
        if token == "{" or (is_possessive and not self.is_perl):
            raise self.refusal(f"has {token} where Python reads it otherwise")
        return r"\Z" if token == "$" and not self.is_perl else token

    def _member(self, match: re.Match[str]) -> str:
        """One item between brackets, where POSIX takes a backslash for itself."""
        member = match[0]
        if match[1] in _CLASSES:
            return _CLASSES[match[1]]
        if len(member) == 1:
            return member if member in "^-" else re.escape(member)
        if member[0] == "\\" and self.is_perl and (member[1] in "dDsSwWnrt" or not member[1].isalnum()):
            return member
        if member[0] == "\\" and not self.is_perl and not member[1].isalnum() and member[1] not in "-[":
            return re.escape(member[0] + member[1].strip("\\"))
        raise self.refusal(f"has {member} between brackets, which Python reads otherwise")

    def checked(self, text: str) -> str:
        if self.needs_ascii and not text.isascii():
            raise self.refusal(f"has a class of characters that depends on the locale for {text!r:.60}")
        return text

    def matched(self, match: re.Match[str], may_be_empty: bool) -> re.Match[str]:
        """POSIX takes the longest match, and Python the first; and they step differently over an empty one."""
        if not match[0] and not may_be_empty:
            raise self.refusal("matches empty text")
        if self.wants_longest and match.end() < len(match.string):
            longer = re.compile(f"(?:{self.regex.pattern})(?<=.{{{match.end() + 1}}})", self.regex.flags)
            if longer.match(match.string, match.start()):
                raise self.refusal("has a longer match that R would take, so put the longer choice first")
        return match

    def replaced(self, replacement: Any, x: Any, count: int) -> Any:
        template = one_text("replacement", replacement)
        if not self.is_fixed and re.search(r"\\[ULE0]", template):
            raise self.refusal("comes with \\0, \\U or \\L in the replacement")
        may_be_empty = count == 1 or not template or self.tokens in (["^"], [r"\Z"])

        def filled(match: re.Match[str]) -> str:
            groups = dict(zip("123456789", self.matched(match, may_be_empty).groups(""), strict=False))
            if self.is_fixed or "\\" not in template:
                return template
            return re.sub(r"\\(.?)", lambda at: groups.get(at[1], "" if at[1].isdigit() else at[1]), template)

        return each_text(x, lambda text: self.regex.sub(filled, self.checked(text), count))

    def found(self, x: Any) -> list[bool]:
        return [text is not None and bool(self.regex.search(self.checked(text))) for text in texts_of("x", x)]

    def pieces(self, text: str) -> list[str]:
        ends = [end for match in self.regex.finditer(self.checked(text)) for end in self.matched(match, False).span()]
        pieces = [text[start:stop] for start, stop in zip([0, *ends[1::2]], [*ends[::2], None], strict=True)]
        return pieces if pieces[-1] else pieces[:-1]


def sub(
    pattern: str, replacement: str, x: Any, ignore_case: bool = False, perl: bool = False, fixed: bool = False
) -> Any:
    r"""Replace the first match of a regular expression, or of `fixed` text, in each string.

    Examples
    --------
    >>> sub("([[:alpha:]]+)([0-9])", r"\2\1", "dose1")
    '1dose'
    """
    return _Pattern(pattern, ignore_case, perl, fixed).replaced(replacement, x, 1)


def gsub(
    pattern: str, replacement: str, x: Any, ignore_case: bool = False, perl: bool = False, fixed: bool = False
) -> Any:
    """As `sub`, for every match.

    Examples
    --------
    >>> gsub("[ .]", "_", "a b.c")
    'a_b_c'
    """
    return _Pattern(pattern, ignore_case, perl, fixed).replaced(replacement, x, 0)


def grepl(pattern: str, x: Any, ignore_case: bool = False, perl: bool = False, fixed: bool = False) -> Any:
    """Whether each string has a match. A missing one has none.

    Examples
    --------
    >>> grepl("^x", "x1")
    True
    """
    found = _Pattern(pattern, ignore_case, perl, fixed).found(x)
    return found[0] if found and pd.api.types.is_scalar(x) else np.array(found, bool)


def grep(
    pattern: str,
    x: Any,
    ignore_case: bool = False,
    perl: bool = False,
    value: bool = False,
    fixed: bool = False,
    *,
    invert: bool = False,
) -> Any:
    """The positions, from 1, of the strings that have a match; with `value`, those strings.

    Examples
    --------
    >>> grep("^x", ["y", "x1"])
    array([2])
    """
    texts = np.array(texts_of("x", x), object)
    chosen = np.array(_Pattern(pattern, ignore_case, perl, fixed).found(x), bool) != as_switch("invert", invert)
    if not as_switch("value", value):
        return np.flatnonzero(chosen) + 1
    return (shaped_like(x, list(texts)) if isinstance(x, pd.Series) else texts)[chosen]


def strsplit(x: Any, split: str, fixed: bool = False, perl: bool = False) -> list[Any] | Mapping[str, Any]:
    """A list with the pieces of each string between the matches of `split`; a dict if the strings have names.

    Examples
    --------
    >>> strsplit("a b", " ")[0].tolist()
    ['a', 'b']
    """
    pattern = _Pattern(split, False, perl, fixed)
    if not fixed and not {"^", r"\b", r"\B", *_LOOKAROUND}.isdisjoint(pattern.tokens):
        raise pattern.refusal("looks at the text around a match, which R cuts off as it splits")
    cut = pattern.pieces if pattern.text else list
    pieces = [np.array([None] if text is None else cut(text), object) for text in texts_of("x", x)]
    has_names = isinstance(x, pd.Series) and x.name is None and x.index.dtype.kind == "O" and x.index.is_unique
    return dict(zip(x.index, pieces, strict=True)) if has_names else pieces
