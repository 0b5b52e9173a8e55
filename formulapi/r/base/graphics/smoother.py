"""R's `lowess`, the smoother that `lines` draws."""

from typing import Any, NamedTuple

import numpy as np

from ...._support.arguments import whole_number
from ...._support.arrays import Floats
from ...._support.errors import FormulapiError
from ....numerics.lowess import lowess as smooth
from ....tables.pairing import paired_with
from ....vectors.inputs import as_number, as_numbers
from ..statements.inputs import numbers_of
from .additions import lines, points
from .coordinates import columns_given, point_pairs
from .parameters import Parameters


class Smooth(NamedTuple):
    x: Floats
    y: Floats


def lowess(x: Any, y: Any = None, f: float = 2 / 3, iter: int = 3, delta: float | None = None) -> Smooth:
    """Cleveland's robust scatterplot smoother.

    Parameters
    ----------
    x, y : array
        Or, as for `plot`, a table of the two.
    f : float
        The share of the points that bear on the smooth at each one.
    iter : int
        The number of passes that take weight from outliers.
    delta : float, optional
        The smooth is interpolated over gaps up to this; by default 1% of the range of `x`.

    Returns
    -------
    named tuple
        The sorted `x`, and the smooth `y` at each.

    Examples
    --------
    >>> import formulapi as fp
    >>> cars = fp.data("cars")
    >>> float(lowess(cars.speed, cars.dist).y[0].round(3))
    4.965
    """
    if y is None:
        x, y = (each.numbers for each in point_pairs(columns_given("lowess", x, None, Parameters())[0]))
    x, y = numbers_of("x", x).ravel(), as_numbers("y", paired_with(x, y, "y")).ravel()
    if len(x) != len(y) or not (np.isfinite(x).all() and np.isfinite(y).all()):
        raise FormulapiError("`x` and `y` must be finite and of one length. Drop the rows with missing values first.")
    span, delta = as_number("f", f), None if delta is None else as_number("delta", delta)
    if span <= 0 or (delta or 0) < 0:
        raise FormulapiError("`f` must be more than 0, and `delta` 0 or more.")
    return Smooth(*smooth(x, y, span, whole_number("iter", iter, least=0), delta))


def panel_smooth(x: Any, y: Any, *, col_smooth: Any = 2, span: float = 2 / 3, iter: int = 3, **parameters: Any) -> Any:
    """Add points and their `lowess` smooth, as a panel of `pairs`.

    Examples
    --------
    >>> import formulapi as fp
    >>> from formulapi.r import pairs
    >>> len(pairs(fp.data("cars"), panel=panel_smooth).axes)
    4
    """
    figure, across, up = points(x, y, **parameters), numbers_of("x", x), numbers_of("y", y)
    if (is_known := np.isfinite(across + up)).any():
        lines(lowess(across[is_known], up[is_known], span, iter), **parameters | {"col": col_smooth})
    return figure
