"""B-splines (de Boor 1978) and natural cubic splines, as R's `bs` and `ns` parametrise them."""

import math
from collections.abc import Callable

import numpy as np

from ..._support.arrays import Floats, Integers
from ...tables.values import Matrix, Value, vector
from ..expression import Apply, Bound, transform
from ..source import Sample
from .parameters import check_matrix_size, count, flag
from .statistics import GroupedSource, statistics_of

_MOST_DEGREE = 20
_MOST_KNOTS = 1000


def _continued(knots: Floats, degree: int, coefficients: Floats, is_natural: bool, x: Floats) -> Floats:
    """Combinations of B-splines, continued past the boundary by the last polynomial piece or a line."""
    import scipy.interpolate  # slow to import, and most formulas have no spline

    spline = scipy.interpolate.BSpline.construct_fast(knots, coefficients, degree, extrapolate=not is_natural)
    result = spline(x)
    if is_natural and math.isnan(result.sum()):
        inside = np.clip(x[outside := np.isnan(result[:, 0])], knots[0], knots[-1])
        result[outside] = spline(inside) + spline(inside, 1) * (x[outside] - inside)[:, None]
    return np.asarray(result)


@transform("spline")
def _basis(knots: Floats, degree: int, coefficients: Floats, is_natural: bool, value: Value) -> Matrix:
    check_matrix_size(len(x := vector(value)), coefficients.shape[1])
    # Copies, because SciPy refuses the unaligned buffers that Dask may send to a worker.
    return Matrix(_continued(np.array(knots), degree, np.array(coefficients, order="C"), is_natural, np.array(x)))


@transform("spline_by_group")
def _bases(sizes: Integers, knots: Floats, degree: int, coefficients: Floats, is_natural: bool, value: Value) -> Matrix:
    check_matrix_size(len(x := np.array(vector(value))), coefficients.shape[-1])
    ends, each = np.cumsum(sizes).tolist(), np.broadcast_to(coefficients, (len(sizes), *coefficients.shape[1:]))
    groups = zip(knots, np.array(each, order="C"), [0, *ends], ends, strict=False)
    return Matrix(np.concatenate([_continued(t, degree, c, is_natural, x[start:end]) for t, c, start, end in groups]))


def _applied(x: Sample, knots: Floats, degree: int, coefficients: Floats, is_natural: bool) -> Bound:
    if isinstance(x.source, GroupedSource):
        return Apply("spline_by_group", (x.bound,), (x.source.sizes, knots, degree, coefficients, is_natural))
    return Apply("spline", (x.bound,), (knots[0], degree, coefficients[0], is_natural))


def _knots(x: Sample, degree: int, inner_count: int, given: Value | None, boundary: Value | None) -> Floats:
    """Each group's full knot sequence. Inner knots that were not given lie at evenly spaced quantiles."""
    column = statistics_of(x)
    ends = column.ranges() if boundary is None else np.sort(vector(boundary))[None]
    is_range = ends.shape[1] == 2 and np.isfinite(ends).all(axis=1) & (ends[:, 0] < ends[:, 1])
    column.require(is_range, "a spline needs two different, finite boundary knots; by default, the range of x.")
    low, high = ends[:, :1], ends[:, 1:]
    if given is not None or inner_count <= 0:
        inner = ends[:, :0] if given is None else np.sort(vector(given))[None]
    else:
        inside = column if boundary is None else column.within(*ends[0])
        inner = inside.quantiles(np.arange(1, inner_count + 1) * (1 / (inner_count + 1)))
        for end, side in (low, 1), (high, -1):
            if (is_tied := inner == end).any():  # R moves a quantile on the boundary 1/8 of the way to the next knot
                gaps = np.where(is_tied, np.inf, side * (inner - end)).min(axis=1, keepdims=True)
                inner = np.where(is_tied, end + side * gaps / 8, inner)
    column.require(
        ((inner > low) & (inner < high)).all(axis=1) & (inner.shape[1] <= _MOST_KNOTS),
        f"a spline takes at most {_MOST_KNOTS:,} knots, all strictly between {low[0, 0]:g} and {high[0, 0]:g}. "
        "Choose other `knots`, a smaller `df` or wider `Boundary.knots`.",
    )
    order = degree + 1
    knots = np.empty((len(x.source.sizes) if isinstance(x.source, GroupedSource) else 1, inner.shape[1] + 2 * order))
    knots[:, :order], knots[:, order:-order], knots[:, -order:] = low, inner, high
    return knots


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
    return _applied(x, sequence, power, np.eye(sequence.shape[1] - power - 1)[None, :, not keeps_first :], False)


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
    # The second derivatives at each end, where only the three nearest B-splines have one (de Boor 1978, chapter X).
    curvature = np.zeros((len(sequence), sequence.shape[1] - 4, 2))
    for side, inwards in enumerate([slice(None), slice(None, None, -1)]):
        near, far = (sequence[:, inwards][:, 4:6] - sequence[:, inwards][:, :1]).T
        with np.errstate(all="ignore"):
            first, third = 6 / near / near, 6 / near / far
        curvature[:, inwards, side][:, :3] = np.transpose([first, -first - third, third])
    statistics_of(x).require(np.isfinite(curvature).all(axis=(1, 2)), "the knots are too close together. Rescale x.")
    straight_at_ends = np.linalg.qr(curvature[:, not keeps_first :], mode="complete").Q[:, :, 2:]
    return _applied(x, sequence, 3, np.eye(curvature.shape[1])[:, not keeps_first :] @ straight_at_ends, True)


SPLINES: dict[str, Callable[..., Bound]] = {"bs": _bs, "ns": _ns}
