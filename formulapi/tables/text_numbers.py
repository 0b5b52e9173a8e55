"""Recognises numbers that were read as text, and says what stopped them from being read as numbers."""

import re
from collections.abc import Sequence

import numpy as np

from .._support.arrays import Integers
from .._support.errors import listing

PLAIN_NUMBER = re.compile(r"\s*[-+]?(?:(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]{1,4})?|Inf|inf)\s*")
# With decimal commas, thousands separators, a currency, a percent sign or an accountant's brackets.
DRESSED_NUMBER = re.compile(
    r"\s*\(?[-+\u2212]?(?:[$€£¥₹]\s?)?[-+\u2212]?(?:[0-9]+(?:[.,]|[\s'\u2019](?=[0-9]{3})))*[.,]?[0-9]+"
    r"(?:[eE][-+]?[0-9]+)?\s?[%$€£¥₹]?\)?\s*"
)
_PLACEHOLDERS = frozenset(
    ["", "?", ".", "..", "-", "--", "–", "—", "*", "na", "n/a", "n.a.", "nan", "null", "#n/a", "missing"]
)
_MOST_CODES = 10


def are_misread_numbers(texts: Sequence[str], counts: Integers) -> bool:
    """Whether distinct `texts`, occurring `counts` times, are measurements rather than a few codes."""
    texts, counts = texts[:2000], counts[:2000]
    numeric = np.array([len(text) < 50 and bool(DRESSED_NUMBER.fullmatch(text)) for text in texts], bool)
    if not numeric.any():
        return False
    blank = np.array([text.strip().lower() in _PLACEHOLDERS for text in texts], bool)
    if counts[numeric].sum() < 0.7 * counts[~blank].sum():
        return False
    is_dressed = any(not PLAIN_NUMBER.fullmatch(texts[place]) for place in np.flatnonzero(numeric).tolist())
    distinct = numeric.sum()
    return bool(blank.any() or is_dressed or distinct > _MOST_CODES or 2 * distinct > max(counts.sum(), 4))


def why_not_numbers(texts: Sequence[str]) -> str:
    """The offending values and the way out."""
    offending = [text for text in texts if len(text) > 50 or not PLAIN_NUMBER.fullmatch(text)]
    if not offending:
        return f"Its values, such as {listing(texts[:3])}, convert with pd.to_numeric or as.numeric(x)."
    return (
        f"These values are not plain numbers: {listing(offending)}. Clean them, or read the file again "
        "with the `na_values`, `decimal` or `thousands` of pd.read_csv."
    )
