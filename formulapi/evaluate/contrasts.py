"""R's codings of a factor's levels as columns."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from .._support.arrays import Floats
from .._support.errors import BadValueError, listing
from ..tables.columns import as_array
from ..tables.decode import decode
from ..tables.levels import label_of
from ..tables.values import Matrix, numbers

CODINGS = ("contr.treatment", "contr.sum", "contr.helmert", "contr.poly", "contr.SAS")
_MOST_POLYNOMIAL_LEVELS = 95  # R's own limit: beyond it the polynomials are not accurate


@dataclass(frozen=True, eq=False)
class Contrast:
    """A factor's coding: one of `CODINGS`, or the user's matrix. `width` keeps only the first columns."""

    coding: str | Matrix
    base: int = 1
    width: int | None = None
    row_names: tuple[str, ...] = ()  # of the user's matrix

    def matrix(self, levels: Sequence[str]) -> Matrix:
        """The contrast matrix, with a row for each level. Its names are the suffixes of the model's columns."""
        if isinstance(self.coding, str):
            full = _standard(self.coding, levels, self.base)
        elif len(self.coding.values) != len(levels) or not np.isfinite(self.coding.values).all():
            raise BadValueError(
                f"the contrast matrix has {len(self.coding.values)} rows, but needs one row of finite "
                f"numbers for each level in use: {listing(levels)}."
            )
        elif set(self.row_names) & set(levels) and self.row_names != tuple(levels) and not self._is_numbered():
            raise BadValueError(
                f"the contrast matrix has the rows {listing(self.row_names)}, but the levels are {listing(levels)}. "
                "Pass its .to_numpy() to go by position, or .reindex() it to the levels."
            )
        else:
            full = _completed(self.coding, self.width or len(levels) - 1)
        return Matrix(full.values[:, : self.width], full.names and full.names[: self.width])

    def _is_numbered(self) -> bool:
        """Whether the row names count from 0 as in pandas, or from 1 as in `contr_sum(3)`."""
        return any(self.row_names == tuple(map(str, range(first, first + len(self.row_names)))) for first in (0, 1))


def coding_named(name: str) -> str | None:
    """The coding that `contr.sum`, `contr_sum` or plain `sum` names."""
    spelled = "contr." + name.replace("_", ".").removeprefix("contr.").lower()
    return next((coding for coding in CODINGS if coding.lower() == spelled), None)


def contrast_of(given: Any) -> Contrast:
    """An entry of the `contrasts` argument: a coding's name, `formulapi.r`'s function of it, or a matrix."""
    if isinstance(given, Contrast):
        return given
    if isinstance(given, str) or callable(given):
        if coding := coding_named(getattr(given, "__name__", str(given))):
            return Contrast(coding)
        raise BadValueError(f"the contrast must be a matrix or one of {listing(CODINGS)}, not {given!r}.")
    value = decode(as_array(given))
    matrix = value if isinstance(value, Matrix) else Matrix(numbers(value)[:, None])
    if hasattr(given, "columns"):
        is_named = any(isinstance(name, str) for name in given.columns)
        matrix = Matrix(matrix.values, tuple(map(str, given.columns)) if is_named else None)
    return Contrast(
        Matrix(matrix.values.copy(), matrix.names),
        width=min(matrix.values.shape[1], max(1, len(matrix.values) - 1)),
        row_names=tuple(map(label_of, given.index)) if isinstance(given, pd.Series | pd.DataFrame) else (),
    )


def _standard(coding: str, levels: Sequence[str], base: int) -> Matrix:
    size = len(levels)
    if coding == "contr.sum":
        return Matrix(np.vstack([np.eye(size - 1), -np.ones(size - 1)]))
    if coding == "contr.helmert":
        return Matrix(np.eye(size, size - 1, -1) * np.arange(1, size) - np.tri(size - 1, size).T)
    if coding == "contr.poly":
        names = (".L", ".Q", ".C", *(f"^{degree}" for degree in range(4, size)))
        return Matrix(_orthogonal_polynomials(size), names[: size - 1])
    base = size if coding == "contr.SAS" else base
    if base > size:
        raise BadValueError(f"the base level is number {base}, but there are only {size} levels.")
    columns = np.eye(size, size - 1, -1) if base == 1 else np.delete(np.eye(size), base - 1, axis=1)
    return Matrix(columns, (*levels[: base - 1], *levels[base:]))


def _orthogonal_polynomials(size: int) -> Floats:
    if size > _MOST_POLYNOMIAL_LEVELS:
        raise BadValueError(
            f"polynomial contrasts take at most {_MOST_POLYNOMIAL_LEVELS} levels, not {size}. "
            "Use factor(x, ordered = FALSE), or the variable as a number."
        )
    scores = np.arange(size) - (size - 1) / 2
    basis = np.full((size, size), size**-0.5)
    for degree in range(1, size):
        column = scores * basis[:, degree - 1]
        for _ in range(2):  # the second pass removes what rounding left of the first
            column -= basis[:, :degree] @ (column @ basis[:, :degree])
        column = column + (-1) ** degree * column[::-1]  # exact symmetry, so that zeros are exact
        basis[:, degree] = column / np.linalg.norm(column)
    return basis[:, 1:]


def _completed(given: Matrix, width: int) -> Matrix:
    """The matrix, widened to `width` with columns orthogonal to it and to the constant."""
    size, own = given.values.shape
    if own >= width:
        return Matrix(given.values[:, :width], given.names and given.names[:width])
    basis = np.linalg.qr(np.column_stack([np.ones(size), given.values]), mode="complete").Q
    names = given.names and given.names + ("",) * (size - 1 - own)
    return Matrix(np.column_stack([given.values, basis[:, own + 1 :]]), names)
