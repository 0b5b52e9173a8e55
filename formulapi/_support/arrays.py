"""The types of arrays in annotations, and small operations on arrays."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Integers = NDArray[np.integer[Any]]
Flags = NDArray[np.bool_]
_Ignore = Literal["ignore"] | None


@contextmanager
def float_errors(
    *, all: _Ignore = None, divide: _Ignore = None, over: _Ignore = None, invalid: _Ignore = None
) -> Iterator[None]:
    """`np.errstate` as a decorator. NumPy 1's own saves one state for all calls, which recursion and threads lose."""
    with np.errstate(all=all, divide=divide, over=over, invalid=invalid):
        yield


def read_only(array: Floats) -> Floats:
    """A view through which the array cannot be changed."""
    view = array.view()
    view.flags.writeable = False
    return view


def rows_by_group(codes: Integers, count: int = 0) -> list[Integers]:
    """The rows that have each code from 0, for at least `count` codes."""
    if len(sizes := np.bincount(codes, minlength=count)) == 1:
        return [np.arange(len(codes))]
    return np.split(np.argsort(codes.astype(np.min_scalar_type(len(sizes))), kind="stable"), np.cumsum(sizes)[:-1])


def spectral_root(covariance: Floats) -> Floats:
    """A root whose columns are the principal axes, from the least. Negative eigenvalues count as zero."""
    variances, axes = np.linalg.eigh(covariance)
    return np.asarray(axes * np.sqrt(np.maximum(variances, 0)))
