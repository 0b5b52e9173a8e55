"""R's functions that make several numeric columns: cbind, scale and poly."""

import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ..._support import limits
from ..._support.arrays import Floats, float_errors
from ..._support.errors import BadValueError
from ...tables.values import Logical, Matrix, Value, common_length, numbers, vector
from ..expression import Apply, Bound, Constant, transform
from ..source import Sample
from .parameters import check_matrix_size, count, flag
from .statistics import Moment, statistics_of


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


@float_errors(all="ignore")
def _scale(x: Sample, center: Value | None = None, scale: Value | None = None) -> Bound:
    columns = list(map(statistics_of, _columns_of(x)))

    def setting(given: Value | None, name: str, off: float, learn: Callable[[int], Moment]) -> Floats:
        if given is None or isinstance(given, Logical):
            return np.array([learn(j) if flag(given, name, True) else off for j in range(len(columns))])
        if len(vector(given)) != len(columns):
            raise BadValueError(f"the argument `{name}` must be TRUE, FALSE or one number for each column.")
        return vector(given)

    def spread(j: int) -> Moment:
        squares = columns[j].sum(lambda known: np.square(known - centres[j]))
        return np.sqrt(squares / np.maximum(1, columns[j].count() - 1))

    centres = setting(center, "center", 0.0, lambda j: columns[j].mean())
    spreads = setting(scale, "scale", 1.0, spread)
    columns[0].require(spreads.all(axis=0), "the values do not vary, so they cannot be scaled.")
    return Apply("scale", (x.bound,), (centres.T, spreads.T))


class _Recurrence(NamedTuple):
    """Orthonormal polynomials by their three-term recurrence (Kennedy and Gentle 1980).

    With u = x - centre: norms[k + 1] p[k + 1] = (u - shifts[k]) p[k] - norms[k] p[k - 1].
    """

    centre: Moment
    shifts: tuple[Moment, ...]
    norms: tuple[Moment, ...]

    def __call__(self, x: Floats) -> list[Floats]:
        """The polynomials from degree 0 up."""
        centred = x - self.centre
        found: list[Floats] = [np.zeros(1), 0 * centred + 1 / self.norms[0]]
        for shift, (before, norm) in zip(self.shifts, itertools.pairwise(self.norms), strict=True):
            found.append(((centred - shift) * found[-1] - before * found[-2]) / norm)
        return found[1:]

    def extended(self, total: Callable[[Callable[[Floats], Floats]], Moment]) -> "_Recurrence":
        """The recurrence with one degree more. `total` sums a function over the values."""
        shift = total(lambda known: (known - self.centre) * self(known)[-1] ** 2)
        unscaled = _Recurrence(self.centre, (*self.shifts, shift), (*self.norms, 1.0))
        return unscaled._replace(norms=(*self.norms, total(lambda known: unscaled(known)[-1] ** 2) ** 0.5))


@float_errors(all="ignore")
def _orthonormal(x: Sample, degree: int) -> _Recurrence:
    distinct = (column := statistics_of(x)).distinct_counts(degree + 1)
    column.require(distinct > degree, f"the degree must be less than the {distinct[0]} distinct values of `{x.label}`.")
    recurrence = _Recurrence(column.mean(), (), (column.count() ** 0.5,))
    for _ in range(degree):
        norm = (recurrence := recurrence.extended(column.sum)).norms[-1]
        is_usable = (norm > 0) & (norm < math.inf)
        column.require(is_usable, f"the values of `{x.label}` are infinite, or too extreme for a polynomial.")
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
