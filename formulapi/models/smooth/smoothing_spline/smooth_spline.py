"""The cubic smoothing spline of R's `smooth.spline` (Green and Silverman 1994)."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ...._support.arguments import whole_number
from ...._support.arrays import Floats, Integers
from ...._support.caller import warn
from ...._support.errors import FormulapiError
from ....frame.call import call_text
from ....inference.classical.samples import sample_of
from ....tables.pairing import aligned
from ....vectors.inputs import as_number, as_switch
from .fit import SplineFit
from .knots import default_knots
from .search import best_spar, lambda_at, spar_for_df
from .solver import BandedSpline, SplineSolution


def smooth_spline(
    x: Any,
    y: Any = None,
    w: Any = None,
    df: float | None = None,
    spar: float | None = None,
    lambda_: float | None = None,
    cv: bool = False,
    *,
    all_knots: bool = False,
    nknots: int | None = None,
    df_offset: float = 0,
    penalty: float = 1,
    tol: float | None = None,
) -> SplineFit:
    """Fit a cubic smoothing spline, as R's `smooth.spline` does. For intervals and more terms, use `gam`.

    Parameters
    ----------
    x, y : array_like
        Without `y`, `x` is a table of both, or the response at 1, 2, 3 and so on.
    w : array_like, optional
        The weights.
    df, spar, lambda_ : float, optional
        The smoothness, as the trace of the smoother, as R's scale-free parameter, or as the penalty's coefficient.
    cv : bool
        If none is given, leave-one-out cross-validation chooses it, rather than GCV.
    all_knots, nknots : optional
        Whether each distinct `x` is a knot, or how many are. By default all of up to 49, and about 200 of thousands.
    df_offset, penalty : float
        GCV counts `df_offset + penalty * df` degrees of freedom.
    tol : float, optional
        Values of `x` that are this close are one; by default, a millionth of the interquartile range.

    Returns
    -------
    SplineFit

    Examples
    --------
    >>> import formulapi as fp
    >>> cars = fp.data("cars")
    >>> fit = fp.smooth_spline(cars.speed, cars.dist)
    >>> round(fit.df, 2), fit.predict([10, 20]).y.round(1).tolist()
    (2.64, [21.9, 60.7])
    """
    call = call_text(smooth_spline, locals()).replace("lambda. =", "lambda =")
    if sum(each is not None for each in (df, spar, lambda_)) > 1:
        raise FormulapiError("`df`, `spar` and `lambda_` each set the smoothness. Give only one of them.")
    index, x, y, weights = _rows(x, y, w)
    pooled = _Pooled.of(x, y, weights, tol)
    low, span, count = pooled.x[0], pooled.x[-1] - pooled.x[0], len(pooled.x)
    chosen = count if as_switch("all_knots", all_knots) else nknots and whole_number("nknots", nknots, 4, count)
    scaled = (pooled.x - low) / span
    spline = BandedSpline.of(scaled, pooled.y, pooled.weights, default_knots(scaled, chosen))
    score = (
        pooled.leave_one_out
        if as_switch("cv", cv)
        else pooled.gcv(as_number("df_offset", df_offset), as_number("penalty", penalty))
    )
    if cv and count < len(x):
        warn("`x` has ties, which leave-one-out cross-validation leaves out together. GCV needs no such choice.")
    if lambda_ is not None:
        spar, coefficient = math.nan, as_number("lambda_", lambda_)
    elif spar is not None:
        coefficient = lambda_at(spline, spar := as_number("spar", spar))
    else:
        spar, last, _ = best_spar(spline, score) if df is None else spar_for_df(spline, as_number("df", df))
        coefficient = lambda_at(spline, last)
    if not 0 <= coefficient < math.inf or (found := spline.at(coefficient)) is None or not 1.9 < found.df < count + 0.1:
        raise FormulapiError("This smoothness is too extreme to compute. Use a `spar` from -1.5 to 1.5, or `df`.")
    fitted = found.fitted + pooled.centre
    return SplineFit(
        call,
        pooled.x,
        fitted,
        pooled.weights,
        pooled.y + pooled.centre,
        found.leverages,
        found.df,
        spar,
        coefficient,
        spline.ratio,
        bool(cv),
        pooled.leave_each_row_out(found, y, weights) if cv else score(found),
        float(pooled.weights @ (pooled.y - found.fitted) ** 2),
        pd.DataFrame({"x": x, "y": y, "w": weights}, index),
        (spline.sequence, found.coefficients + pooled.centre),
        pooled.places,
    )


def _rows(x: Any, y: Any, w: Any) -> tuple[pd.Index | None, Floats, Floats, Floats]:
    if y is None and isinstance(x, dict | pd.DataFrame | np.ndarray) and (table := pd.DataFrame(x)).shape[1] == 2:
        x, y = (table[name] for name in (("x", "y") if set(table) == {"x", "y"} else table))
    elif y is None:
        x, y = np.arange(1, len(sample_of(x, "x")) + 1), x
    index = next((each.index for each in (x, y) if isinstance(each, pd.Series)), None)
    given = {"x": x, "y": y} | ({} if w is None else {"w": w})
    columns = [
        sample_of(each if index is None else aligned(each, index, name, "peer"), name) for name, each in given.items()
    ]
    if len({each.shape for each in columns}) > 1:
        raise FormulapiError(
            f"`{'`, `'.join(given)}` must have one length, but have {[len(each) for each in columns]}."
        )
    if any(np.isnan(each).any() for each in columns):
        raise FormulapiError("smooth_spline takes no missing values. Drop their rows first, or use gam.")
    weights = np.ones(len(columns[0])) if w is None else columns[2]
    if (weights < 0).any() or not weights.any():
        raise FormulapiError("smooth_spline needs some rows, whose weights are not negative and not all zero.")
    return index, columns[0].copy(), columns[1].copy(), weights * np.count_nonzero(weights) / weights.sum()


@dataclass(frozen=True, eq=False)
class _Pooled:
    """The rows that share an `x`, as one. The response is less its `centre`."""

    x: Floats
    y: Floats
    weights: Floats
    centre: float
    places: Integers  # of each row
    within: float  # the sum of squares about the pools' means
    count: int  # of the rows that have a weight

    @classmethod
    def of(cls, x: Floats, y: Floats, weights: Floats, tol: Any) -> "_Pooled":
        order = np.argsort(x)
        ordered = x[order]
        if tol is None:
            quartiles = np.interp(np.array([0.25, 0.75]) * (len(x) - 1), np.arange(len(x)), ordered)
            tol = 1e-6 * (quartiles[1] - quartiles[0] or ordered[-1] - ordered[0] or 1)
        if not 0 < as_number("tol", tol) < math.inf:
            raise FormulapiError("`tol` must be a positive number.")
        bins = np.round((ordered - x.mean()) / tol)
        is_first, places = np.append(True, bins[1:] != bins[:-1]), np.empty(len(x), int)
        places[order] = is_first.cumsum() - 1
        totals, centre = np.bincount(places, weights).astype(float), float(weights @ y / weights.sum())
        if np.count_nonzero(totals) < 4:
            raise FormulapiError("A smoothing spline needs at least four distinct values of `x`. Fit a line with lm.")
        means = np.bincount(places, weights * (y - centre)) / np.where(totals > 0, totals, 1)
        within = float(weights @ (y - centre - means[places]) ** 2)
        return cls(ordered[is_first], means, totals, centre, places, within, int(np.count_nonzero(weights)))

    def gcv(self, offset: float, penalty: float) -> Callable[[SplineSolution], float]:
        def score(found: SplineSolution) -> float:
            left = 1 - (offset + penalty * found.df) / self.count
            return (
                (self.within + float(self.weights @ (self.y - found.fitted) ** 2)) / self.count / left**2
                if left > 1e-6
                else math.inf
            )

        return score

    def leave_each_row_out(self, found: SplineSolution, y: Floats, weights: Floats) -> float:
        """What R reports. What it minimises leaves tied rows out together."""
        shares = weights / np.where(self.weights > 0, self.weights, 1)[self.places]
        with np.errstate(all="ignore"):
            errors = (y - self.centre - found.fitted[self.places]) / (1 - found.leverages[self.places] * shares)
        return float(weights @ errors**2) / self.count

    def leave_one_out(self, found: SplineSolution) -> float:
        if (left := 1 - found.leverages).min() < 1e-9:
            return math.inf
        return float(self.weights @ ((self.y - found.fitted) / left) ** 2) / self.count
