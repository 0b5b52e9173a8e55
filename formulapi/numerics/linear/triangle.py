"""The triangular factor of a QR, from rows in blocks."""

from collections.abc import Iterable, Iterator

import numpy as np
from scipy.linalg import blas, lapack

from ..._support.arrays import Floats

_NEAR_UNDERFLOW = 1e-250


def triangle_of(blocks: Iterable[Floats], width: int) -> Floats:
    """The square upper triangle R of the stacked blocks A, by Householder: R'R = A'A. Blocks may be overwritten."""
    triangle = np.zeros((width, width), order="F")
    panel = min(width, 4 if width < 48 else 16 if width < 256 else 32)
    for block in blocks:
        if block.size:
            triangle = lapack.dtpqrt(0, panel, triangle, block, overwrite_a=True, overwrite_b=True)[0]
    return triangle


def triangle_by_products(blocks: Iterable[Floats], width: int, most_condition: float) -> Floats | None:
    """R as the Cholesky factor of A'A, at a third of a QR's cost; None unless the condition number is small."""
    products = np.zeros((width, width), order="F")
    for block in blocks:
        products = blas.dsyrk(1.0, block, 1.0, products, trans=1, overwrite_c=True)
    squares = products.diagonal()
    triangle, failed = lapack.dpotrf(products)
    if failed or not (squares.min() > _NEAR_UNDERFLOW and squares.max() < np.inf):
        return None
    return triangle if np.abs(lapack.dtrtri(triangle / np.sqrt(squares))[0]).max() < most_condition else None


def merge_triangles(*triangles: Floats) -> Floats:
    """The triangle of all the rows that went into these triangles."""
    return triangle_of((np.array(triangle, order="F") for triangle in triangles), len(triangles[0]))


def split_triangle(whole: Floats, width: int) -> Iterator[Floats]:
    """From the triangle of `width` columns and several responses, that of the columns and each response."""
    yield np.asfortranarray(whole[: width + 1, : width + 1])
    for response in whole.T[width + 1 :]:
        own = whole[: width + 1, : width + 1].copy(order="F")
        own[:, -1] = np.append(response[:width], np.hypot.reduce(response[width:]))
        yield own
