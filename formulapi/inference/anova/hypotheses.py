"""Linear restrictions on coefficients, read from equations and written back as R's car prints them."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..._support.arrays import Floats
from ..._support.errors import FormulapiError, listing
from ...report.numbers import as_character
from ...tables.levels import label_of
from ...tables.pairing import is_numbered
from ..labelled_values import values_by_label

_NUMBER = r"(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"


class Restrictions(NamedTuple):
    """The hypothesis `matrix @ coefficients == rhs`."""

    matrix: Floats
    rhs: Floats

    def equations(self, names: Sequence[str]) -> list[str]:
        return [
            f"{_left_side(row, names)} = {'- ' * bool(value < 0)}{as_character(abs(value))}"
            for row, value in zip(self.matrix, self.rhs, strict=True)
        ]

    def sides(self, names: Sequence[str]) -> list[str]:
        """The left sides as labels, without car's double spaces."""
        return [_left_side(row, names).replace("  + ", " + ") for row in self.matrix]


def _left_side(row: Floats, names: Sequence[str]) -> str:
    terms = (_written(multiple, name) for multiple, name in zip(row, names, strict=True) if multiple)
    return "".join(terms).lstrip().removeprefix("+ ")


def _written(multiple: float, name: str) -> str:
    sign = " - " if multiple < 0 else "  + "
    return sign + (name if abs(multiple) == 1 else f"{as_character(abs(multiple))} {name}")


def restrictions_of(hypothesis: Any, rhs: Any, coefficients: pd.Series) -> Restrictions:
    """The restrictions in equations, or in a matrix with a column for each coefficient or each that is not aliased."""
    names = list(coefficients.index)
    items = np.atleast_1d(np.asarray(hypothesis := as_table(hypothesis), dtype=object))
    if items.size and all(isinstance(item, str) for item in items):
        rows = np.array([_equation(text, names) for text in items])
        if rhs is not None and rows[:, -1].any():
            raise FormulapiError("The right-hand side is given twice: in the equations and as `rhs`. Leave one out.")
        matrix, rhs = rows[:, :-1], -rows[:, -1] if rhs is None else rhs
        labels = list(items)
    else:
        labels = list(map(label_of, hypothesis.index)) if isinstance(hypothesis, pd.DataFrame) else []
        if isinstance(hypothesis, pd.DataFrame) and not is_numbered(hypothesis.columns):
            hypothesis = hypothesis.rename(columns=label_of)
            if unknown := [name for name in hypothesis.columns if name not in names]:
                raise FormulapiError(
                    f"The hypothesis names {listing(unknown)}, but the coefficients are {listing(names, 12)}. "
                    "Rename its columns, or pass its .to_numpy() to go by position."
                )
            hypothesis = hypothesis.reindex(columns=names, fill_value=0)
        given = np.atleast_2d(_finite(hypothesis, "The hypothesis must be equations or a matrix of finite numbers."))
        columns = np.flatnonzero(coefficients.notna() | (given.shape[1] == len(names)))
        if given.shape[1:] != columns.shape or not len(given):
            raise FormulapiError(f"The hypothesis matrix needs a column for each coefficient: {listing(names, 12)}.")
        matrix = np.zeros((len(given), len(names)))
        matrix[:, columns] = given
    sides = Restrictions(matrix, np.zeros(len(matrix))).sides(names) if isinstance(rhs, Mapping | pd.Series) else []
    rhs = values_by_label(rhs, "rhs", labels or sides, sides)
    values = _finite(0 if rhs is None else rhs, "`rhs` must be finite numbers.").ravel()
    if len(values) not in (1, len(matrix)):
        raise FormulapiError(f"`rhs` has {len(values)} values for {len(matrix)} restrictions.")
    if not matrix.any(axis=1).all() or np.linalg.matrix_rank(_equilibrated(matrix)) < len(matrix):
        raise FormulapiError("A restriction is empty, or repeats or contradicts the others. Leave it out.")
    return Restrictions(matrix, np.resize(values, len(matrix)))


def as_table(hypothesis: Any) -> Any:
    """One or several rows of weights by name, as a table. Any other hypothesis is returned as it is."""
    rows = hypothesis if isinstance(hypothesis, list | tuple) else [hypothesis]
    if not rows or not all(isinstance(row, Mapping | pd.Series) for row in rows):
        return hypothesis
    if isinstance(hypothesis, pd.Series):
        is_text = all(isinstance(item, str) for item in hypothesis)
        return hypothesis if is_text else hypothesis.to_frame(hypothesis.name or 1).T
    names = dict.fromkeys(name for row in rows for name, _ in row.items())
    labels = [getattr(row, "name", None) or number for number, row in enumerate(rows, 1)]
    return pd.DataFrame([[row.get(name, 0) for name in names] for row in rows], labels, list(names))


def _equilibrated(matrix: Floats) -> Floats:
    used = matrix[:, matrix.any(axis=0)]
    used = used / np.abs(used).max(axis=0)
    return np.asarray(used / np.abs(used).max(axis=1, keepdims=True))


def _finite(given: Any, complaint: str) -> Floats:
    try:
        values = np.asarray(given, dtype=float)
    except (TypeError, ValueError):
        raise FormulapiError(complaint) from None
    if not np.isfinite(values).all():
        raise FormulapiError(complaint)
    return values


def _equation(text: str, names: list[str]) -> Floats:
    """Each coefficient's multiple, then the constant, with everything moved to the left of the `=`."""
    # Names may hold operators, as `I(x - 1)` does, so the longest that ends a term wins.
    longest_first = sorted(names, key=len, reverse=True)
    any_name = "|".join(r"\s*".join(map(re.escape, name.split(" "))) for name in longest_first) or "(?!)"
    term = re.compile(
        rf"(?P<signs>[-+\s]*)(?:(?:(?P<before>{_NUMBER})\s*\*?\s*)??(?P<name>{any_name})|(?P<constant>{_NUMBER}))"
        rf"(?:\s*(?P<operator>[*/])\s*(?P<after>{_NUMBER}))?\s*(?:(?P<equals>==?)|(?=[-+]|$))"
    )
    row, place, side = np.zeros(len(names) + 1), 0, 1
    while place < len(text) or not place:
        found = term.match(text, place)
        divisor = float(found["after"]) if found and found["operator"] == "/" else 1
        if not found or not divisor or (found["equals"] and (side < 0 or found.end() == len(text))):
            raise FormulapiError(
                f"The hypothesis {text!r:.200} cannot be read from {text[place:].strip()!r:.60} on. "
                f'Write one linear equation, such as "2 * a = b + 1", in the coefficients {listing(names, 12)}.'
            )
        size = float(found["before"] or found["constant"] or 1) / divisor
        size *= float(found["after"]) if found["operator"] == "*" else 1
        row[_column(found["name"], names) if found["name"] else -1] += side * (-1) ** found["signs"].count("-") * size
        place, side = found.end(), -1 if found["equals"] else side
    return _finite(row, f"The numbers in the hypothesis {text!r:.200} must be finite.")


def _column(written: str, names: list[str]) -> int:
    places = [place for place, name in enumerate(names) if name == written]
    places = places or [place for place, name in enumerate(names) if "".join(name.split()) == "".join(written.split())]
    if len(places) > 1:
        raise FormulapiError(f"Several coefficients are named {written!r}. Give the hypothesis as a matrix.")
    return places[0]
