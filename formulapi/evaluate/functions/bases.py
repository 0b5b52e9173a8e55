"""R's functions that make several numeric columns: cbind, scale and poly."""

import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..._support import limits
from ..._support.arrays import Floats
from ..._support.errors import BadValueError
from ...tables.values import Logical, Matrix, Value, common_length, numbers, vector
from ..expression import Apply, Bound, Constant, transform
from ..source import Sample, known_numbers
from .parameters import check_matrix_size, count, flag


@transform("cbind")
def bind_columns(names: Sequence[str], *values: Value) -> Matrix:
    """R's `cbind`. `names` are those of the vectors; a matrix brings its own."""
    rows = common_length(list(values))
    blocks = [_two_dimensional(value) for value in values]
    check_matrix_size(rows, sum(block.shape[1] for block in blocks))
    headers: list[str] = []
    for name, value, block in zip(names, values, blocks, strict=True):
        headers += (value.names or [""] * block.shape[1]) if isinstance(value, Matrix) else [name]
    joined = np.concatenate([block if len(block) == rows else block.repeat(rows, axis=0) for block in blocks], axis=1)
    return Matrix(joined, tuple(headers) if any(headers) else None)


def _two_dimensional(value: Value) -> Floats:
    found = numbers(value)
    return found if found.ndim == 2 else found[:, None]


@transform("columns")
def _columns(places: tuple[int, ...], names: tuple[str, ...] | None, matrix: Value) -> Value:
    return numbers(matrix)[:, places[0]] if len(places) == 1 else Matrix(numbers(matrix)[:, places], names)


def _columns_of(x: Sample) -> list[Sample]:
    like = x.like()
    if not isinstance(like, Matrix):
        return [x]
    return [replace(x, bound=Apply("columns", (x.bound,), ((j,), None))) for j in range(like.values.shape[1])]


@transform("scale")
def _standardise(centres: Floats, spreads: Floats, x: Value) -> Matrix:
    return Matrix((_two_dimensional(x) - centres) / spreads, x.names if isinstance(x, Matrix) else None)


def _scale(x: Sample, center: Value | None = None, scale: Value | None = None) -> Bound:
    columns = _columns_of(x)

    def setting(given: Value | None, name: str, off: float, learn: Callable[[int], float]) -> Floats:
        if given is None or isinstance(given, Logical):
            return np.array([learn(j) if flag(given, name, True) else off for j in range(len(columns))])
        if len(vector(given)) != len(columns):
            raise BadValueError(f"the argument `{name}` must be TRUE, FALSE or one number for each column.")
        return vector(given)

    def spread(j: int) -> float:
        return math.sqrt(columns[j].sum_of_squares(centres[j]) / max(1, columns[j].count() - 1))

    centres = setting(center, "center", 0.0, lambda j: columns[j].mean())
    spreads = setting(scale, "scale", 1.0, spread)
    if not spreads.all():
        raise BadValueError("the values do not vary, so they cannot be scaled.")
    return Apply("scale", (x.bound,), (centres, spreads))


class _Recurrence(NamedTuple):
    """Orthonormal polynomials by their three-term recurrence (Kennedy and Gentle 1980).

    With u = x - centre: norms[k + 1] p[k + 1] = (u - shifts[k]) p[k] - norms[k] p[k - 1].
    """

    centre: float
    shifts: tuple[float, ...]
    norms: tuple[float, ...]

    def __call__(self, x: Floats) -> list[Floats]:
        """The polynomials from degree 0 up."""
        centred = x - self.centre
        found: list[Floats] = [np.zeros(1), 0 * centred + 1 / self.norms[0]]
        for shift, (before, norm) in zip(self.shifts, itertools.pairwise(self.norms), strict=True):
            found.append(((centred - shift) * found[-1] - before * found[-2]) / norm)
        return found[1:]

    def extended(self, x: Sample) -> "_Recurrence":
        """The recurrence with one degree more."""
        shift = float(x.total(lambda known: (known - self.centre) @ self(known)[-1] ** 2))
        unscaled = _Recurrence(self.centre, (*self.shifts, shift), (*self.norms, 1.0))
        norm = math.sqrt(x.total(lambda known: np.square(unscaled(known)[-1]).sum()))
        return unscaled._replace(norms=(*self.norms, norm))


def _orthonormal(x: Sample, degree: int) -> _Recurrence:
    distinct = np.unique(np.concatenate(x.each(lambda value: pd.unique(known_numbers(value))[: degree + 1])))
    if len(distinct) <= degree:
        raise BadValueError(f"the degree must be less than the {len(distinct)} distinct values of `{x.label}`.")
    recurrence = _Recurrence(x.mean(), (), (math.sqrt(x.count()),))
    for _ in range(degree):
        recurrence = recurrence.extended(x)
        if not 0 < recurrence.norms[-1] < math.inf:
            raise BadValueError(f"the values of `{x.label}` are infinite, or too extreme for a polynomial.")
    return recurrence


def _powers(degree: int, recurrence: tuple[Any, ...] | None, x: Floats) -> list[Floats]:
    return [x**power for power in range(degree + 1)] if recurrence is None else _Recurrence(*recurrence)(x)


@transform("poly")
def _polynomial(
    highest: int, bases: Sequence[tuple[Any, ...] | None], degrees: Sequence[tuple[int, ...]], *values: Value
) -> Matrix:
    rows = common_length(list(values))
    check_matrix_size(rows, len(degrees))
    powers = [_powers(highest, basis, vector(value)) for basis, value in zip(bases, values, strict=True)]
    result = np.ones((rows, len(degrees)), order="F")
    for column, combination in zip(result.T, degrees, strict=True):
        for of_variable, degree in zip(powers, combination, strict=True):
            if degree:
                column *= of_variable[degree]
    return Matrix(result, tuple(".".join(map(str, combination)) for combination in degrees))


def _degree_combinations(variables: int, most: int) -> list[tuple[int, ...]]:
    """The degrees that sum to at most `most`, the first variable's varying fastest."""
    found: list[tuple[int, ...]] = [()]
    for _ in range(variables):
        found = [(degree, *rest) for rest in found for degree in range(most - sum(rest) + 1)]
    return found[1:]


def _poly(x: Sample, *more: Sample, degree: Value | None = None, raw: Value | None = None) -> Bound:
    if len(more) == 1 and isinstance(more[0].bound, Constant):
        degree, more = more[0].bound.value, ()
    highest = 1 if degree is None else count(degree, "degree", most=limits.POLYNOMIAL_DEGREE)
    variables = [column for sample in (x, *more) for column in _columns_of(sample)]
    if len(variables) > limits.POLYNOMIAL_DEGREE:
        raise BadValueError(f"poly takes at most {limits.POLYNOMIAL_DEGREE} variables.")
    check_matrix_size(1, math.comb(highest + len(variables), highest) - 1)
    is_raw = flag(raw, "raw")
    bases = tuple(None if is_raw else tuple(_orthonormal(v, highest)) for v in variables)
    degrees = tuple(_degree_combinations(len(variables), highest))
    return Apply("poly", tuple(variable.bound for variable in variables), (highest, bases, degrees))


BASES: dict[str, Callable[..., Bound]] = {"scale": _scale, "poly": _poly, "polym": _poly}
