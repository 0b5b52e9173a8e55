"""R's matrix algebra, which keeps names and takes a vector as a column."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import linalg

from ...._support.errors import FormulapiError
from ....vectors.inputs import as_count, check_length
from .cells import Cells, Names, cells_of, is_factor, is_frame, recycled
from .operators import matrix_product
from .subscripts import dropped


def _matrix(numbers: np.ndarray, rows: Names, columns: Names) -> Cells:
    return Cells(numbers.ravel(order="F"), numbers.shape, (rows, columns))


def as_matrix(x: Any) -> Any:
    """A data frame as a matrix, or a vector as one column.

    Examples
    --------
    >>> as_matrix((1, 2)).shape
    (2, 1)
    """
    cells = cells_of(x).as_matrix()
    if is_frame(x) and cells.values.dtype == object and any(dtype.kind == "f" for dtype in x.dtypes):
        raise FormulapiError("R would turn the numbers into text of 7 digits. Leave out the columns of text.")
    return cells.plain()


def transpose(x: Any) -> Any:
    """R's `t`. A vector becomes one row.

    Examples
    --------
    >>> transpose((1, 2))
    array([[1, 2]])
    """
    return cells_of(as_matrix(x)).transposed().plain()


def drop(x: Any) -> Any:
    """A matrix of one row or column as a vector.

    Examples
    --------
    >>> drop(np.ones((2, 1)))
    array([1., 1.])
    """
    return x if is_frame(x) else dropped(cells_of(x)).plain()


def crossprod(x: Any, y: Any = None) -> Any:
    """The product of the transpose of `x` and `y`, by default `x`.

    Examples
    --------
    >>> crossprod((1, 2))
    array([[5.]])
    """
    return matrix_product(cells_of(x).transposed(), cells_of(x if y is None else y).as_matrix()).plain()


def solve(a: Any, b: Any = None) -> Any:
    """The solution of `a @ x = b`, by default the inverse.

    Examples
    --------
    >>> solve(2 * np.eye(2), (1, 3))
    array([0.5, 1.5])
    """
    left = cells_of(a).as_matrix()
    right = _matrix(np.eye(left.shape[0]), None, left.names[0]) if b is None else cells_of(b)
    try:
        found = np.linalg.solve(left.numbers(), right.numbers())
    except (np.linalg.LinAlgError, ValueError) as error:
        raise FormulapiError(f"solve needs a square matrix of full rank, and a row of `b` for each: {error}") from None
    return Cells(found.ravel(order="F"), found.shape, (left.names[1], *right.names[1:])).plain()


def diag(x: Any = 1, nrow: int | None = None, ncol: int | None = None) -> Any:
    """A matrix's diagonal; the matrix with this diagonal; or for one number, the identity of that size.

    Examples
    --------
    >>> diag(diag(2))
    array([1., 1.])
    """
    cells = cells_of(x)
    if cells.is_matrix:
        size = min(cells.shape)
        rows, columns = (None if names is None else names[:size] for names in cells.names)
        is_named = rows is not None and columns is not None and rows.equals(columns)
        return Cells.vector(cells.values[:: cells.shape[0] + 1][:size], rows if is_named else None).plain()
    if nrow is None and len(cells.values) == 1:
        return diag(1, cells.values[0], ncol)
    height = len(cells.values) if nrow is None else as_count("nrow", nrow)
    width = height if ncol is None else as_count("ncol", ncol)
    check_length("`diag`", height * width)
    numbers = np.zeros((height, width))
    np.fill_diagonal(numbers, recycled(cells.numbers(), min(height, width)))
    names = cells.flat_names if nrow is None else None
    return _matrix(numbers, names, names).plain()


def chol(x: Any) -> Any:
    """The upper triangle whose cross-product is `x`.

    Examples
    --------
    >>> chol(4 * np.eye(2))
    array([[2., 0.],
           [0., 2.]])
    """
    cells = cells_of(x).as_matrix()
    try:
        return cells.holding(np.linalg.cholesky(cells.numbers().T).ravel()).plain()
    except np.linalg.LinAlgError:
        raise FormulapiError("chol needs a square matrix that is positive definite.") from None


def eigen(x: Any, symmetric: bool = True) -> dict[str, Any]:
    """The `values` of a symmetric matrix, from the largest, and their `vectors`.

    Examples
    --------
    >>> eigen(diag((1, 3)))["values"]
    array([3., 1.])
    """
    numbers = cells_of(x).as_matrix().numbers()
    if not symmetric or numbers.shape != numbers.T.shape or not np.allclose(numbers, numbers.T, 1e-12, 1e-14):
        raise FormulapiError("eigen takes a symmetric matrix. For others, use numpy.linalg.eig.")
    values, vectors = linalg.eigh(numbers, driver="evr")  # the routine that R's help names, which fixes the signs
    return {"values": values[::-1], "vectors": vectors[:, ::-1]}


def svd(x: Any) -> dict[str, Any]:
    """The singular values `d`, and the left and right vectors `u` and `v`.

    Examples
    --------
    >>> svd(diag((1, 3)))["d"]
    array([3., 1.])
    """
    left, values, right = linalg.svd(cells_of(x).as_matrix().numbers(), full_matrices=False)
    return {"d": values, "u": left, "v": right.T}


def as_table(x: Any) -> Any:
    """A matrix or named vector as a table of counts. Dimensions that have no names get A, B, C and so on.

    Examples
    --------
    >>> as_table(np.array([[1, 2]]))
      A B
    A 1 2
    """
    cells = cells_of(x)
    if is_factor(cells.values) or any(
        size > 26 and own is None for size, own in zip(cells.shape, cells.names, strict=True)
    ):
        raise FormulapiError("as_table takes numbers, with names on any dimension of more than 26.")
    letters = pd.Index(list("ABCDEFGHIJKLMNOPQRSTUVWXYZ"))
    names = tuple(letters[:size] if own is None else own for size, own in zip(cells.shape, cells.names, strict=True))
    return replace(cells, names=names, is_table=True).plain()
