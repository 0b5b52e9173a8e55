"""The axes along which a ridge shrinks, for columns in any units."""

import numpy as np
from scipy import linalg

from ..._support.arrays import Floats
from ...numerics.linear.aliasing import column_norms

_COLLINEAR = 1e-10  # a singular value over the largest
_ROUNDING = 1e-14  # in a column of length 1
_LIKE_UNITS = 100  # the longest column over the shortest


def principal_axes(columns: Floats) -> tuple[Floats, Floats, Floats]:
    """The singular value decomposition, without the axes that collinear columns leave."""
    norms = column_norms(columns)
    has_like_units = norms.max() <= _LIKE_UNITS * norms.min(where=norms > 0, initial=np.inf)
    units = 1.0 if has_like_units else np.where(norms > 0, norms, 1)
    left, sizes, right = np.linalg.svd(columns / units, full_matrices=False)
    kept = sizes > _COLLINEAR * sizes[0]
    left, sizes, right = left[:, kept], sizes[kept], right[kept]
    if has_like_units:
        return left, sizes, right
    order = (-norms).argsort()
    basis, rows = np.linalg.qr(sizes[:, None] * right[:, order])
    rows[np.abs(rows) < _ROUNDING] = 0  # or what a long copy leaves could pass for a short column
    # Unlike divide and conquer, pivoting and QR iteration keep the digits of the short columns (Drmač 2017).
    rotation, upper, pivots = linalg.qr(rows * norms[order], mode="economic", pivoting=True)
    right, sizes, inner = linalg.svd(upper.T, full_matrices=False, lapack_driver="gesvd")
    return left @ (basis @ rotation @ inner.T), sizes, right[order[pivots].argsort()].T
