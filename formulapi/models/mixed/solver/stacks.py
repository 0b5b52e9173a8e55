"""A small matrix for each level of a factor. The levels are the last axis, so that NumPy's loops run along them."""

import math

import numpy as np

from ...._support.arrays import Floats, Integers

_NEGLIGIBLE = 1e-13  # a pivot, as a share of its diagonal entry


def product(left: Floats, right: Floats) -> Floats:
    return np.einsum("abm,bcm->acm", left, right)


def times(stack: Floats, vectors: Floats) -> Floats:
    return np.einsum("abm,bm->am", stack, vectors)


def summed(values: Floats, groups: Integers, count: int) -> Floats:
    """The sums by group along the last axis."""
    rows = values.reshape(math.prod(values.shape[:-1]), len(groups))
    return np.array([np.bincount(groups, row, count) for row in rows], float).reshape(*values.shape[:-1], count)


def transposed(stack: Floats) -> Floats:
    return stack.transpose(1, 0, 2)


def cholesky(stack: Floats) -> Floats:
    """The lower factors. A singular matrix gets a column of zeros for each direction that it lacks."""
    if len(stack) == 1:
        return np.sqrt(stack)
    lower = np.zeros_like(stack)
    for j in range(len(stack)):
        column = stack[j:, j] - np.einsum("abm,bm->am", lower[j:, :j], lower[j, :j]) if j else stack[:, 0]
        lower[j:, j] = column / np.sqrt(np.where(column[0] > _NEGLIGIBLE * stack[j, j], column[0], np.inf))
    return lower


def root_of_identity_plus(stack: Floats) -> Floats:
    """The lower factors of `I + stack @ stack.T`."""
    return cholesky(np.einsum("abm,cbm->acm", stack, stack) + np.eye(len(stack))[:, :, None])


def inverse(lower: Floats) -> Floats:
    """The inverses of lower factors, with a row of zeros for each zero pivot."""
    found = np.zeros_like(lower)
    for j in range(len(lower)):
        found[j, j] = 1 / np.where(lower[j, j] > 0, lower[j, j], np.inf)
        if j:
            found[j, :j] = np.einsum("bm,bcm->cm", lower[j, :j], found[:j, :j]) * -found[j, j]
    return found
