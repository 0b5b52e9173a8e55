"""Thin plate regression splines (Wood 2003): the leading eigenvectors of the full spline's kernel."""

import itertools
import math
from collections.abc import Callable, Sequence

import numpy as np

from ...._support.arrays import Floats
from ....evaluate.expression import Apply, Bound
from ....probability.sampling import distinct as sample_without_replacement
from ....probability.stream import Stream
from .columns import kernel_blocks, monomials
from .splines import Basis, with_straight_ends

MOST_KNOTS = 2000
_SMALL_KERNEL = 300  # knots, up to which the kernel's matrix is quicker than running sums
_FEW_KNOTS = 80  # up to here, all eigenvectors cost less than a few by Lanczos's method


def default_order(dimension: int) -> int:
    """The lowest order of derivative whose penalty gives a smooth surface."""
    return (dimension + 1) // 2 + 1


def polynomial_count(dimension: int, order: int) -> int:
    return math.comb(order + dimension - 1, dimension)


def sampled_knots(distinct: Floats, centre: Floats) -> Floats:
    """The distinct points; of very many, those that mgcv draws with its fixed seed."""
    if len(distinct) <= MOST_KNOTS:
        return distinct
    if distinct.shape[1] > 1:  # mgcv orders these as text
        deciding = distinct[:, :1] if (np.diff(distinct[:, 0]) > 0).all() else distinct
        texts = [[f"{each:.15g}" for each in column] for column in (deciding - centre[: deciding.shape[1]]).T.tolist()]
        distinct = distinct[np.lexsort(texts[::-1])]
    stream = Stream()
    stream.seed(1)
    return distinct[np.sort(sample_without_replacement(stream, len(distinct), MOST_KNOTS))]


def thin_plate_spline(variables: Sequence[Bound], knots: Floats, centre: Floats, size: int, order: int) -> Basis:
    """`knots` has a row for each distinct point; those of one variable are in order."""
    points, dimension = knots - centre, len(variables)
    every = itertools.product(range(order), repeat=dimension)
    powers = np.array([each[::-1] for each in every if sum(each) < order])
    is_cubic = (dimension, order) == (1, 2)
    if is_cubic and len(points) > _SMALL_KERNEL:
        values, vectors = _leading(lambda weights: _cubic_taylor(points[:, 0], weights)[0], len(points), size)
    else:
        kernel = np.empty((len(points), len(points)))
        for rows, block in kernel_blocks(points, points, order):
            kernel[rows] = block
        values, vectors = _leading(kernel, len(points), size)
    # The weights must be orthogonal to the polynomials. Reflecting from the last row up gives mgcv's columns, on
    # which its ML criterion and its penalty of the null space depend.
    free = np.linalg.qr((vectors.T @ monomials(points, powers))[::-1], "complete")[0][::-1, len(powers) :][:, ::-1]
    rank = size - len(powers)
    weights, penalty = np.zeros((len(points) + len(powers), size)), np.zeros((size, size))
    weights[: len(points), :rank], weights[len(points) :, rank:] = vectors @ free, np.eye(len(powers))
    penalty[:rank, :rank] = free.T * values @ free
    if not is_cubic:
        columns = Apply("smooth.thin_plate", tuple(variables), (centre, points, order, powers, weights))
        return Basis(columns, penalty, rank, is_unscaled=True)
    taylor = np.stack(_cubic_taylor(points[:, 0], weights[:-2].T), 0).transpose(2, 0, 1)
    taylor[:, 0, -2], taylor[:, 0, -1], taylor[:, 1, -1] = 1, points[:, 0], 1
    pieces = with_straight_ends(taylor[:-1], taylor[-1, :2])
    return Basis(Apply("smooth.piecewise", tuple(variables), (knots[:, 0], False, pieces)), penalty, rank, False, True)


def _leading(kernel: Floats | Callable[[Floats], Floats], count: int, size: int) -> tuple[Floats, Floats]:
    """The `size` eigenvalues that lie farthest from zero, in falling order, and their vectors."""
    if count <= max(_FEW_KNOTS, 3 * size):
        values, vectors = np.linalg.eigh(kernel(np.eye(count)) if callable(kernel) else kernel)
    else:
        from scipy.sparse.linalg import LinearOperator, eigsh  # slow to import

        operator = LinearOperator((count, count), kernel, dtype=float) if callable(kernel) else kernel
        values, vectors = eigsh(operator, size, v0=np.cos(np.arange(count) ** 2), tol=1e-13)
    chosen = np.argsort(-np.abs(values))[:size]
    chosen = chosen[np.argsort(-values[chosen])]
    return values[chosen], vectors[:, chosen] * np.where(vectors[0, chosen] < 0, -1, 1)


def _cubic_taylor(knots: Floats, weights: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    """The Taylor coefficients at each knot of the sum of `weights * |x - knots|^3 / 12`, from running sums.

    In one dimension the spline is a cubic, so no matrix of rows by knots is needed. The last axis is the knots'.
    """
    gaps, distances = knots[1:] - knots[:-1], knots - knots[0]

    def running(first: Floats, steps: Floats) -> Floats:
        return np.concatenate([first[..., None], steps * gaps], axis=-1).cumsum(axis=-1)

    total = weights.cumsum(axis=-1)
    cubic = (2 * total - total[..., -1:]) / 12
    step = cubic[..., :-1] * gaps
    quadratic = running(weights @ distances / 4, 3 * cubic[..., :-1])
    linear = running(weights @ distances**2 / -4, 2 * quadratic[..., :-1] + 3 * step)
    constant = running(
        weights @ (distances**2 * distances) / 12, linear[..., :-1] + gaps * (quadratic[..., :-1] + step)
    )
    return constant, linear, quadratic, cubic
