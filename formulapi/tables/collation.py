"""The order of text in R's en_US locale (the Unicode Collation Algorithm), on every machine.

Letters decide first, then accents, then case: `10 9 a A b B é f`.
"""

import functools
import unicodedata
from collections.abc import Iterable

# Spaces and punctuation come before symbols, then currencies, digits and letters.
_PUNCTUATION = "\t\n\v\f\r _-‐‒–—,;:!¡?¿.·'‘’‚‹›\"“”„«»()[]{}§¶@*/\\&#%‰†‡•`´¨^¯°©®←→↑↓+±÷×<=>¬|¦~−∞≈≤≥"  # noqa: RUF001
_CURRENCIES = "¤¢$£¥"
_ACCENTS = "\u0301\u0300\u0306\u0302\u030c\u030a\u0308\u030b\u0303\u0307\u0338\u0327\u0328\u0304\u0335"
# Letters that Unicode does not decompose but that sort as a variant of other letters.
_VARIANTS = {
    "ß": "s\u036fs",
    "æ": "a\u036fe",
    "œ": "o\u036fe",
    "ø": "o\u0338",
    "ł": "l\u0335",
    "đ": "d\u0335",
    "ħ": "h\u0335",
    "ð": "d\u036f",
    "ς": "σ",
}
# Letters of their own, placed straight after another letter.
_FOLLOWERS = {"ı": "i", "ŋ": "n", "ə": "e", "є": "е", "і": "и", "ґ": "г", "ј": "и"}  # noqa: RUF001

Key = tuple[list[tuple[int, float]], list[int], list[int]]


def sort_text(strings: Iterable[str]) -> list[str]:
    """The strings in R's order."""
    return sorted(strings, key=lambda text: (collation_key(text), text))


def collation_key(text: str) -> Key:
    """A key that compares as R compares `text`."""
    letters, accents, cases = [], [], []
    for character in text:
        for letter, accent, case in _weights(character):
            if letter is not None:
                letters.append(letter)
            accents.append(accent)
            cases.append(case)
    return letters, accents, cases


@functools.lru_cache(maxsize=4096)
def _weights(character: str) -> list[tuple[tuple[int, float] | None, int, int]]:
    if character in _PUNCTUATION:
        return [((0, _PUNCTUATION.index(character)), 0, 0)]
    plain = unicodedata.normalize("NFKD", character)
    case = 2 * character.isupper() + (plain != unicodedata.normalize("NFD", character))
    weights: list[tuple[tuple[int, float] | None, int, int]] = []
    for part in "".join(_VARIANTS.get(part, part) for part in plain.lower()):
        if unicodedata.combining(part):
            weights.append((None, 1 + _ACCENTS.index(part) if part in _ACCENTS else ord(part), 0))
        elif part in _PUNCTUATION or unicodedata.category(part) not in ("Cc", "Cf"):
            weights.append((_letter_weight(part), 0, case))
    return weights


def _letter_weight(letter: str) -> tuple[int, float]:
    category = unicodedata.category(letter)
    if letter in _PUNCTUATION:
        return 0, _PUNCTUATION.index(letter)
    if category == "Sc":
        return 2, _CURRENCIES.index(letter) if letter in _CURRENCIES else ord(letter)
    if category == "Nd":
        return 3, unicodedata.digit(letter)
    if letter in _FOLLOWERS:
        return 4, ord(_FOLLOWERS[letter]) + 0.5
    return (1 if category[0] in "PSZ" else 4), ord(letter)
