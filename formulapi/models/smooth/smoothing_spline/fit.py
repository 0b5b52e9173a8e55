"""The fit of a smoothing spline."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ...._support.arguments import whole_number
from ...._support.arrays import Floats, Integers
from ....fits.saveable import Saveable
from ....inference.classical.samples import sample_of
from ....report.numbers import format_number
from ....report.printout import Part, Result


@dataclass(frozen=True, eq=False, repr=False)
class SplineFit(Result, Saveable):
    """The result of `smooth_spline`, which `lines` draws.

    Attributes
    ----------
    x, y, w, yin, lev : ndarray
        The distinct values in order, and at each the fitted value, the weight, the mean response and the leverage.
    df, spar, lambda_, ratio : float
        The smoothness on three scales, and the unit of `lambda_`.
    cv : bool
    cv_crit, pen_crit : float
        The score of leave-one-out cross-validation if `cv`, else of GCV; the weighted squares of `yin - y`.
    data : DataFrame
        The rows: `x`, `y` and the weights `w`, scaled to a mean of 1.
    """

    call: str
    x: Floats
    y: Floats
    w: Floats
    yin: Floats
    lev: Floats
    df: float
    spar: float
    lambda_: float
    ratio: float
    cv: bool
    cv_crit: float
    pen_crit: float
    data: pd.DataFrame
    _spline: tuple[Floats, Floats]  # the knots on [0, 1], and the coefficients
    _places: Integers  # of each row in `x`

    @property
    def fitted(self) -> pd.Series:
        """The fitted value of each row."""
        return pd.Series(self.y[self._places], self.data.index)

    @property
    def residuals(self) -> pd.Series:
        """The response minus the fitted values."""
        return (self.data["y"] - self.fitted).rename(None)

    def predict(self, x: Any = None, deriv: int = 0) -> pd.DataFrame:
        """The spline or one of its derivatives, as the columns `x` and `y`. Beyond the data it goes on straight.

        Examples
        --------
        >>> import formulapi as fp
        >>> cars = fp.data("cars")
        >>> fp.smooth_spline(cars.speed, cars.dist, df=5).predict([10], deriv=1).round(2)
              x     y
        0  10.0  3.39
        """
        from scipy.interpolate import BSpline  # slow to import

        order, (low, high) = whole_number("deriv", deriv, 0, 3), self._range
        at, span = self.x if x is None else sample_of(x, "x"), high - low
        spline, scaled = BSpline(*self._spline, 3), (at - low) / span
        inside = scaled.clip(0, 1)
        found = spline(inside, order)
        if (is_outside := np.abs(scaled - inside) > 0).any() and order != 1:
            found = np.where(is_outside, 0, found) if order else found + spline(inside, 1) * (scaled - inside)
        return pd.DataFrame({"x": at, "y": found / span**order}, x.index if isinstance(x, pd.Series) else None)

    @property
    def _range(self) -> tuple[float, float]:
        return self.x[0], self.x[-1]

    @property
    def _is_weighted(self) -> bool:
        return bool(np.ptp(self.data["w"]))

    def _parts(self) -> list[Part]:
        spar = format_number(None if math.isnan(self.spar) else self.spar)
        return [
            f"Call:\n{self.call}\n",
            f"Smoothing Parameter  spar= {spar}  lambda= {format_number(self.lambda_)}",
            f"Equivalent Degrees of Freedom (Df): {format_number(self.df)}",
            f"Penalized Criterion ({'weighted ' * self._is_weighted}RSS): {format_number(self.pen_crit)}",
            f"{'PRESS(l.o.o. CV)' if self.cv else 'GCV'}: {format_number(self.cv_crit)}",
        ]
