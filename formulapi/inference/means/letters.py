"""Compact letter displays, by Piepho's (2004) insertion and absorption."""

import string
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from ..._support.arrays import Flags
from ..._support.errors import FormulapiError
from ...report.numbers import format_number
from .contrasts import Choices
from .estimates import Estimates
from .table import MeansTable

SYMBOLS = "1234567890" + string.ascii_uppercase + string.ascii_lowercase
_MOST_SETS = 2000
_CAUTION = (
    "NOTE: If two or more means share the same grouping symbol,\n"
    "      then we cannot show them to be different.\n"
    "      But we also did not show them to be the same."
)


def letter_table(means: Estimates, alpha: float, symbols: str, adjust: str, sort: bool, reverse: bool) -> MeansTable:
    """The intervals of the means, and a column in which those that do not differ share a symbol."""
    shown = means.table()
    values = shown._columns[str(shown._estimate)] * (-1 if reverse else 1)
    order = [rows[np.argsort(values[rows], kind="stable")] if sort else rows for rows in means.groups()]
    means = means.taken(np.concatenate(order))
    pairs = replace(means.contrasts("pairwise", Choices()), adjust=adjust, averaged=()).table()
    labels, p_values = [""] * len(means), pairs._columns["p.value"]
    for rows in means.groups():
        first, second = np.triu_indices(len(rows), 1)
        own, p_values = p_values[: len(first)], p_values[len(first) :]
        is_known = ~np.isnan(means.combinations.estimates[rows])
        sets = shared_sets(is_known, zip(first[own < alpha], second[own < alpha], strict=True))
        for row, text in zip(rows, spelled(sets[::-1] if reverse and not sort else sets, symbols), strict=True):
            labels[row] = " " + text
    table = means.table()
    notes = [*dict.fromkeys([*table._notes, *pairs._notes]), f"significance level used: alpha = {format_number(alpha)}"]
    return replace(table, _columns={**table._columns, ".group": labels}, _notes=[*notes, _CAUTION])


def shared_sets(is_known: Flags, differing: Iterable[tuple[int, int]]) -> Flags:
    """A row for each symbol, saying who has it. Two share one unless they are among the `differing` pairs."""
    sets = is_known[None].copy()
    for first, second in differing:
        if not (holds_both := sets[:, first] & sets[:, second]).any():
            continue
        kept, halves = sets[~holds_both], np.repeat(sets[holds_both], 2, axis=0)
        halves[::2, first] = halves[1::2, second] = False
        sets = np.vstack([kept, *(half for half in halves if not (kept >= half).all(axis=1).any())])
        if len(sets) > _MOST_SETS:
            raise FormulapiError("These comparisons need too many letters to be read. Look at pairs() instead.")
    sets = sets[np.lexsort(~sets.T[::-1])]
    for place in reversed(range(len(sets))):  # drop a symbol that says nothing that the others do not
        others = np.delete(sets, place, axis=0)[:, sets[place]].astype(float)
        if (others.T @ others).all():
            sets = np.delete(sets, place, axis=0)
    return sets


def spelled(sets: Flags, symbols: str, blank: str = " ") -> list[str]:
    if len(sets) > len(set(symbols)) or len(set(symbols)) < len(symbols):
        raise FormulapiError(f"The display needs {len(sets)} different symbols. Give that many as `letters`.")
    return ["".join(symbol if has else blank for symbol, has in zip(symbols, own, strict=False)) for own in sets.T]
