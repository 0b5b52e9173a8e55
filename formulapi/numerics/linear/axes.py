"""The principal axes of a matrix's rows."""

import numpy as np
from scipy.linalg import lapack

from ..._support.arrays import Floats


def householder_triangle(rows: Floats) -> Floats:
    """The triangle of one Householder QR of all rows. Its signs, which one in blocks would not keep, are R's."""
    return np.triu(lapack.dgeqrf(rows)[0][: rows.shape[1]])


def principal_axes(rows: Floats) -> tuple[Floats, Floats]:
    """The singular values, and the right singular vectors as columns, with the signs that LAPACK gives in R too."""
    # LAPACK itself starts with a QR from this shape on, but would also make the left vectors.
    is_tall = len(rows) >= 11 * rows.shape[1] // 6
    _, sizes, axes = np.linalg.svd(householder_triangle(rows) if is_tall else rows, full_matrices=False)
    return sizes, axes.T
