"""B-splines (de Boor 1978) and natural cubic splines, as R's `bs` and `ns` parametrise them."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from ..._support.arrays import Floats
from ..._support.errors import BadValueError
from ...tables.values import Matrix, Value, vector
from ..expression import Apply, Bound, transform
from ..source import Sample
from .parameters import check_matrix_size, count, flag

_MOST_DEGREE = 20
_MOST_KNOTS = 1000


def _b_spline(knots: Floats, degree: int, coefficients: Floats) -> Any:
    from scipy.interpolate import BSpline  # slow to import, and most formulas have no spline

    # Copies, because SciPy refuses the unaligned buffers that Dask may send to a worker.
    return BSpline.construct_fast(np.array(knots), np.array(coefficients, order="C"), degree)


@transform("spline")
def _basis(knots: Floats, degree: int, coefficients: Floats, is_natural: bool, value: Value) -> Matrix:
    """Combinations of B-splines, continued past the boundary by the last polynomial piece or a line."""
    x = np.array(vector(value))
    check_matrix_size(len(x), coefficients.shape[1])
    spline = _b_spline(knots, degree, coefficients)
    if not is_natural:
        return Matrix(spline(x))
    inside = np.clip(x, knots[0], knots[-1])
    result, outside = spline(inside), x != inside
    if outside.any():
        result[outside] += spline(inside[outside], 1) * (x - inside)[outside, None]
    return Matrix(result)


@transform("within")
def _within(low: float, high: float, x: Value) -> Floats:
    values = vector(x)
    return np.where((values >= low) & (values <= high), values, np.nan)


def _knots(x: Sample, degree: int, inner_count: int, given: Value | None, boundary: Value | None) -> Floats:
    """The full knot sequence. Inner knots that were not given lie at evenly spaced quantiles."""
    ends = np.array(x.range()) if boundary is None else np.sort(vector(boundary))
    if len(ends) != 2 or not np.isfinite(ends).all() or ends[0] >= ends[1]:
        raise BadValueError("a spline needs two different, finite boundary knots; by default, the range of x.")
    low, high = ends
    if given is not None:
        inner = np.sort(vector(given))
    else:
        inside = replace(x, bound=Apply("within", (x.bound,), (low, high)))
        inner = inside.quantiles(np.linspace(0, 1, inner_count + 2)[1:-1].tolist()) if inner_count > 0 else ends[:0]
        # Ties can put a quantile on the boundary. R moves it an eighth of the way to the next knot.
        if (inner > low).any():
            inner[inner == low] += (inner[inner > low].min() - low) / 8
        if (inner < high).any():
            inner[inner == high] -= (high - inner[inner < high].max()) / 8
    if len(inner) > _MOST_KNOTS or not ((inner > low) & (inner < high)).all():
        raise BadValueError(
            f"a spline takes at most {_MOST_KNOTS:,} knots, all strictly between {low:g} and {high:g}. "
            "Choose other `knots`, a smaller `df` or wider `Boundary.knots`."
        )
    return np.concatenate([np.full(degree + 1, low), inner, np.full(degree + 1, high)])


def _bs(
    x: Sample,
    df: Value | None = None,
    knots: Value | None = None,
    degree: Value | None = None,
    intercept: Value | None = None,
    boundary_knots: Value | None = None,
) -> Bound:
    power = 3 if degree is None else count(degree, "degree", most=_MOST_DEGREE)
    keeps_first = flag(intercept, "intercept")
    inner_count = 0 if df is None else count(df, "df", most=_MOST_KNOTS) - power - keeps_first
    sequence = _knots(x, power, inner_count, knots, boundary_knots)
    return Apply(
        "spline", (x.bound,), (sequence, power, np.eye(len(sequence) - power - 1)[:, not keeps_first :], False)
    )


def _ns(
    x: Sample,
    df: Value | None = None,
    knots: Value | None = None,
    intercept: Value | None = None,
    boundary_knots: Value | None = None,
) -> Bound:
    keeps_first = flag(intercept, "intercept")
    inner_count = 0 if df is None else count(df, "df", most=_MOST_KNOTS) - 1 - keeps_first
    sequence = _knots(x, 3, inner_count, knots, boundary_knots)
    cubics = np.eye(len(sequence) - 4)[:, not keeps_first :]
    curvature = _b_spline(sequence, 3, cubics)(sequence[[0, -1]], 2)
    if not np.isfinite(curvature).all():
        raise BadValueError("the knots are too close together. Rescale x.")
    straight_at_ends = np.linalg.qr(curvature.T, mode="complete").Q[:, 2:]
    return Apply("spline", (x.bound,), (sequence, 3, cubics @ straight_at_ends, True))


SPLINES: dict[str, Callable[..., Bound]] = {"bs": _bs, "ns": _ns}
