"""Penalised splines of one variable: cubic, cyclic and P-splines (Wood 2017, section 5.3)."""

import math
from dataclasses import dataclass

import numpy as np

from ...._support.arrays import Floats
from ...._support.errors import BadValueError
from ....evaluate.expression import Apply, Bound


@dataclass(frozen=True, eq=False)
class Basis:
    """Columns and their penalty, before any constraint."""

    columns: Apply
    penalty: Floats
    rank: int  # of the penalty
    is_cardinal: bool = False  # the coefficients are the function's values at the knots
    is_unscaled: bool = False  # each column is yet to be divided by its root mean square


def with_straight_ends(inner: Floats, last: Floats) -> Floats:
    """The pieces between the breaks, with a line before and after. `last` is the value and slope at the last break."""
    pieces = np.zeros((len(inner) + 2, *inner.shape[1:]))
    pieces[1:-1], pieces[0, :2], pieces[-1, :2] = inner, inner[0, :2], last
    return pieces


def cubic_spline(x: Bound, knots: Floats, is_cyclic: bool) -> Basis:
    """The natural or periodic cubic spline through values at the knots, penalised by its squared curvature."""
    gaps = np.diff(knots)[:, None]
    values = np.eye(len(knots) - is_cyclic)[np.arange(len(knots)) % (len(knots) - is_cyclic)]
    left, right, slopes = values[:-1], values[1:], np.diff(values, axis=0) / gaps
    # Continuity of the slope: `gram @ curvatures = differences`, where the curvature is free (Wood 2017, table 5.1).
    free = slice(None) if is_cyclic else slice(1, -1)
    gram = ((2 * left + right).T @ (left * gaps) + (left + 2 * right).T @ (right * gaps))[free, free] / 6
    differences = ((left - right).T @ slopes)[free]
    solved = np.linalg.solve(gram, differences)
    curvatures = values[:, free] @ solved
    before, after = curvatures[:-1], curvatures[1:]
    inner = np.stack([left, slopes - gaps * (2 * before + after) / 6, before / 2, (after - before) / (6 * gaps)], 1)
    pieces = with_straight_ends(inner, np.array([right[-1], slopes[-1] + gaps[-1] * (before[-1] + 2 * after[-1]) / 6]))
    columns = Apply("smooth.piecewise", (x,), (knots, is_cyclic, pieces))
    return Basis(columns, differences.T @ solved, len(knots) - 2, is_cardinal=True)


def cubic_knots(distinct: Floats, count: int, given: Floats | None, is_cyclic: bool) -> Floats:
    """Knots spread evenly through the distinct values. For a cyclic spline, two `given` knots are its ends."""
    if given is not None and is_cyclic and len(given) == 2:
        distinct, given = np.union1d(distinct, given), None
    if given is None:
        return np.interp(np.linspace(0, len(distinct) - 1, count), np.arange(len(distinct)), distinct)
    if len(given) != count:
        raise BadValueError(f"there are {len(given)} different knots, but k is {count}. Make the two agree.")
    return given


def p_spline(x: Bound, distinct: Floats, size: int, degree: int, differences: int, given: Floats | None) -> Basis:
    """B-splines on even knots, whose coefficients' differences are penalised (Eilers and Marx 1996)."""
    from scipy.interpolate import BSpline  # slow to import

    if given is None or len(given) == 2:
        low, high = (distinct if given is None else given)[[0, -1]]
        low, high = low - (high - low) / 1000, high + (high - low) / 1000
        knots: Floats = low + (high - low) / (size - degree) * np.arange(-degree, size + 1)
    elif len(knots := given) != size + degree + 1:
        raise BadValueError(f"a P-spline with k = {size} takes its two ends as knots, or all {size + degree + 1}.")
    breaks = knots[degree : size + 1]
    if distinct[0] < breaks[0] or distinct[-1] > breaks[-1]:
        raise BadValueError(f"the knots span {breaks[0]:g} to {breaks[-1]:g}, which leaves data out. Widen them.")
    spline = BSpline(knots, np.eye(size), degree)
    taylor = np.stack([spline(breaks, power) / math.factorial(power) for power in range(degree + 1)], 1)
    contrasts = np.diff(np.eye(size), differences, axis=0)
    columns = Apply("smooth.piecewise", (x,), (breaks, False, with_straight_ends(taylor[:-1], taylor[-1, :2])))
    return Basis(columns, contrasts.T @ contrasts, size - differences)
