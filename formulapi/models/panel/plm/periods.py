"""Which periods follow each other, whether the times are numbers, dates, categories or text."""

import re

import numpy as np
import pandas as pd

from ...._support.arrays import Floats, Integers
from ...._support.errors import FormulapiError, listing
from ....tables.collation import sort_text
from ....tables.times import timestamps
from ....tables.values import SECONDS_PER_DAY, Factor, Times, Value, length, take, vector
from ..groups import labels_of, sorted_codes
from ..solver.codes import Codes

_OFF_GRID = 0.05  # of a step, for times that were rounded, such as 2001.083
_SHORTEST_WEEK, _SHORTEST_MONTH = 6.9 * SECONDS_PER_DAY, 27.9 * SECONDS_PER_DAY
_ISO_DATE = re.compile(r"\d{4}-(0[1-9]|1[0-2])(-\d\d)?")


def periods_of(time: Value, sees_gaps: bool) -> Integers:
    """Whole numbers are periods as they stand. Other times count in their order.

    With `sees_gaps`, a step of a regular series or a category is a period even if no row has it.
    """
    codes = sorted_codes(time)
    distinct = take(time, codes.some_value(np.arange(length(time))))
    labels = labels_of(distinct)
    numbers = pd.to_numeric(pd.Series(labels), errors="coerce").to_numpy(float)
    are_numbers = np.isfinite(numbers).all() and len(set(numbers)) == len(numbers)
    if are_numbers and (np.abs(numbers) < 2.0**52).all() and not (numbers % 1).any():
        return numbers.astype(np.int64)[codes.of_row]
    if isinstance(distinct, Times) and not distinct.is_duration:
        found = _of_moments(distinct.values, distinct.timezone)
    elif not isinstance(distinct, Factor):
        found = _on_grid(vector(distinct))
    elif are_numbers:
        found = _on_grid(numbers)
    elif distinct.is_text or (not distinct.is_ordered and list(sort_text(labels)) == labels):  # nobody chose the order
        found = _of_text(labels)
    else:
        found = distinct.codes.astype(np.int64)
    return (found if sees_gaps else _ranks(found))[codes.of_row]


def in_order(time: Value) -> Codes:
    return Codes(of_row := _ranks(periods_of(time, False)), int(of_row.max()) + 1)


def _ranks(values: np.ndarray) -> Integers:
    return np.asarray(pd.factorize(values, sort=True)[0])


def _on_grid(numbers: Floats) -> Integers:
    """Distinct numbers in steps of their least difference; or their ranks, if they lie on no such grid."""
    ranks, steps = _ranks(numbers), np.diff(np.sort(numbers))
    if not len(steps) or not steps.all():
        return np.argsort(np.argsort(numbers, kind="stable"))
    steps = steps / steps.min()
    if np.abs(steps - steps.round()).max() > _OFF_GRID or steps.max() > len(numbers):
        return ranks
    return np.append(0, np.cumsum(steps.round().astype(np.int64)))[ranks]


def _of_moments(seconds: Floats, timezone: object = None) -> Integers:
    """Days and hours have no grid, since nights, weekends and holidays are no gaps."""
    least = np.diff(np.sort(seconds)).min(initial=np.inf)
    if least < _SHORTEST_MONTH:
        return _ranks(seconds) if least < _SHORTEST_WEEK else _on_grid(seconds)
    moments = timestamps(seconds, timezone)
    months = np.asarray(12 * moments.year + moments.month, float)
    return _on_grid(months if len(set(months)) == len(months) else seconds)


def _of_text(labels: list[str]) -> Integers:
    """Labels that differ in one number, as "wave10" does, or in several of which the first is a year."""
    if all(map(_ISO_DATE.fullmatch, labels)) and len(set(map(len, labels))) == 1:
        dates = pd.to_datetime(pd.Series(labels), errors="coerce")
        if dates.notna().all():
            return _of_moments(dates.to_numpy("M8[s]").astype(float))
    if len({re.sub(r"\d+", "0", label) for label in labels}) == 1:
        fields = np.array([re.findall(r"\d+", label) for label in labels], float)
        fields = fields[:, np.ptp(fields, axis=0) > 0]
        if len(set(map(tuple, fields))) == len(labels):
            if fields.shape[1] <= 1:
                return _on_grid(fields.sum(axis=1))
            if fields[:, 0].min() >= 1000:
                return np.argsort(np.lexsort(fields.T[::-1]))
    raise FormulapiError(
        f"The periods {listing(labels)} are text, whose alphabetical order may not be that of time. "
        "Make them dates or numbers, or an ordered category."
    )
