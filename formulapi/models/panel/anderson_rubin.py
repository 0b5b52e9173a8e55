"""Anderson and Rubin's (1949) test and confidence set, which hold however weak the instruments are.

If the slope is b, the excluded instruments explain nothing of y - b e. The set holds each b that this test keeps.
"""

import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from scipy import linalg, special

from ..._support.arguments import choose, proportion
from ..._support.arrays import Floats
from ..._support.errors import FormulapiError, escaped
from ...numerics.linear.triangle import triangle_of
from ...protocols import FTest, Uncertainty
from ...protocols.uncertainty import wald_statistic
from ...report.numbers import format_number, format_p_values, percent_labels
from ...report.printout import Part, TablePrintout
from .diagnostics import WEAK_F, Covariance, Diagnostics
from .solver.regression import Instruments, Regression

Intervals = list[tuple[float, float]]


@dataclass(frozen=True, eq=False, repr=False)
class AndersonRubin(TablePrintout):
    """The result of `anderson_rubin`.

    Attributes
    ----------
    intervals : list of (float, float)
        The confidence set. Weak instruments give unbounded pieces; an empty set rejects the instruments themselves.
    statistic, p_value : float
        The F test that the slope is `null`.
    df : tuple
    """

    term: str
    null: float
    statistic: float
    df: tuple[float, float]
    p_value: float
    level: float
    intervals: Intervals
    method: str

    def to_frame(self) -> pd.DataFrame:
        """A row for each piece of the confidence set."""
        headers = percent_labels([(1 - self.level) / 2, (1 + self.level) / 2])
        return pd.DataFrame(self.intervals, [self.term] * len(self.intervals), headers, dtype=float)

    def _parts(self) -> list[Part]:
        p_value = format_p_values([self.p_value], 4)[0]
        return [
            f"\n\t{self.method}\n",
            f"F = {format_number(self.statistic, 5)}, df1 = {self.df[0]}, df2 = {format_number(self.df[1], 5)}, "
            f"p-value {'= ' * (p_value[0] != '<')}{p_value}",
            f"alternative hypothesis: true slope of {escaped(self.term)} is not equal to {format_number(self.null)}",
            f"{format_number(100 * self.level)} percent confidence set:",
            f" {_set_text(self.intervals, 7)}\n",
        ]


def _set_text(intervals: Intervals, digits: int) -> str:
    pieces = (f"({format_number(low, digits)}, {format_number(high, digits)})" for low, high in intervals)
    return " and ".join(pieces) or "empty, so the instruments disagree with each other"


def sets_if_weak(fit: Regression, names: Sequence[str], covariance: Covariance, tests: Diagnostics) -> list[str]:
    """A summary's line for each regressor whose t test cannot be trusted."""
    lines = []
    for name in (name for name, test in tests.first_stages.items() if test.statistic < WEAK_F):
        try:
            found = _set_text(anderson_rubin(fit, names, covariance, name, 0.95, 0).intervals, 4)
        except FormulapiError:
            found = "not available with this covariance"
        lines.append(f"The instruments of {escaped(name)} are weak. Anderson-Rubin 95% set: {found}.")
    return lines


def anderson_rubin(
    fit: Regression, names: Sequence[str], covariance: Covariance, parm: Any, level: Any, null: Any
) -> AndersonRubin:
    """`names` are those of the regressors."""
    if (found := fit.instruments) is None:
        raise FormulapiError("anderson_rubin needs an endogenous regressor, and this fit has none. Use confint().")
    if not (isinstance(null, Real) and math.isfinite(null)):
        raise FormulapiError(f"`null` must be one finite number, not {null!r:.60}.")
    level, places = proportion("level", level), {names[place]: place for place in found.endogenous}
    if isinstance(parm, str) and parm not in places:
        parm = parm.removeprefix("fit_")
    term = next(iter(places)) if parm is None and len(places) == 1 else choose("parm", parm, places)
    own = fit.auxiliary(fit.units(found.every), fit.residual_loadings)
    uncertainty, place = covariance(own), places[term]
    if not own.residual_sum > 1e-26 * fit.sum_of_squares(fit.response):
        raise FormulapiError("The fit passes through every row, so no test holds. Use more rows or fewer terms.")
    # In t = (b - estimate) / unit, y - b e is the residual less t times `direction`, and both are of one size.
    estimate, unit = fit.coefficients[place], (fit.residual_sum / _spread(fit, found, place)) ** 0.5
    direction = unit * fit.regressors[:, place]
    if len(places) == 1:
        test, boundaries = _single(fit, found, own, direction, covariance, level)
    elif uncertainty.matrix is None:
        test, boundaries = _subset(fit, found, place, direction, uncertainty, level)
    else:
        raise FormulapiError(
            "With several endogenous regressors, the Anderson-Rubin test of one holds only for errors of one variance. "
            'Leave `vcov` out, or for feols pass vcov="iid".'
        )
    pieces = _accepted(lambda t: test(t).p_value >= 1 - level, boundaries)
    intervals = [(float(estimate + unit * low), float(estimate + unit * high)) for low, high in pieces]
    at_null = test((float(null) - estimate) / unit)
    how = "" if uncertainty.matrix is None else f", {uncertainty.kind or 'with the given covariance'}"
    method = f"{'Subset ' * (len(places) > 1)}Anderson-Rubin test{how}"
    return AndersonRubin(term, float(null), at_null.statistic, at_null[1:], at_null.p_value, level, intervals, method)


def _spread(fit: Regression, found: Instruments, place: int) -> float:
    return fit.auxiliary(fit.units(found.included), fit.regressors[:, place]).residual_sum


def _critical(test: FTest, level: float) -> float:
    """The Wald statistic at which a test rejects, from the F test of a statistic of 1."""
    _, count, df = test
    if math.isnan(df):
        raise FormulapiError("The clusters are too few to test these instruments. Use fewer, or another `vcov`.")
    return (
        float(special.chdtri(count, 1 - level) / count if df == math.inf else special.fdtri(count, df, level)) / test[0]
    )


def _single(
    fit: Regression, found: Instruments, own: Regression, direction: Floats, covariance: Covariance, level: float
) -> tuple[Callable[[float], FTest], np.ndarray]:
    """The instruments' coefficients g are linear in t, and their covariance V quadratic, so three fits give both.

    The set ends where c V - g g' is singular: at the eigenvalues of a quadratic matrix polynomial.
    """
    rows, size = np.eye(own.rank)[len(found.included) :], len(found.excluded)
    whitener = own.factorization.upper[-size:, -size:] / fit.residual_sum**0.5
    fits = [fit.auxiliary(own.regressors, own.response - t * direction) for t in (-1, 1)]
    uncertainty = covariance(own)
    before, middle, after = (
        whitener @ each.covariance_of(rows) @ whitener.T
        for each in (covariance(fits[0]), uncertainty, covariance(fits[1]))
    )
    v0, v1, v2 = middle, (after - before) / 2, (after + before) / 2 - middle
    g0 = whitener @ own.coefficients[-size:]
    g1 = whitener @ fits[1].coefficients[-size:] - g0
    at_one = uncertainty.f_test(rows, 1.0)
    critical, both = _critical(at_one, level), np.outer(g0, g1)
    if not np.isfinite([v0, v1, v2]).all() or math.isnan(wald_statistic(g0, v0)):
        raise FormulapiError(
            "The covariance of the instruments' coefficients is singular. Use fewer, or another `vcov`."
        )
    c0, c1, c2 = critical * v0 - np.outer(g0, g0), critical * v1 - both - both.T, critical * v2 - np.outer(g1, g1)
    zero, unit = np.zeros((size, size)), np.eye(size) * np.abs(c0).max()
    roots = linalg.eigvals(np.block([[zero, unit], [-c0, -c1]]), np.block([[unit, zero], [zero, c2]]))

    def test(t: float) -> FTest:
        return at_one._replace(statistic=at_one.statistic * wald_statistic(g0 + t * g1, v0 + t * v1 + t * t * v2))

    return test, roots


def _subset(
    fit: Regression, found: Instruments, place: int, direction: Floats, uncertainty: Uncertainty, level: float
) -> tuple[Callable[[float], FTest], np.ndarray]:
    """The least statistic over the other slopes, with fewer df (Guggenberger, Kleibergen, Mavroeidis and Chen 2012)."""
    others = fit.regressors[:, found.endogenous[found.endogenous != place]]
    columns = np.column_stack([fit.units(found.every), fit.residual_loadings, -direction, others])
    upper = triangle_of([fit.triangle @ columns], columns.shape[1])[len(found.included) :, len(found.every) :]
    explained, left = (part.T @ part for part in np.split(upper, [len(found.excluded)]))
    count, df = len(found.excluded) - others.shape[1], uncertainty.least_df
    form = explained - float(special.fdtri(count, df, level)) * count / df * left
    profiled = form[:2, :2] - form[:2, 2:] @ np.linalg.solve(form[2:, 2:], form[2:, :2])

    def test(t: float) -> FTest:
        basis = linalg.block_diag([[1], [t]], np.eye(others.shape[1]))
        share = linalg.eigh(basis.T @ explained @ basis, basis.T @ (explained + left) @ basis, eigvals_only=True)[0]
        return FTest(max(float(share / (1 - share)), 0) * df / count, count, df)

    return test, np.roots([profiled[1, 1], 2 * profiled[0, 1], profiled[0, 0]])


def _accepted(is_kept: Callable[[float], bool], roots: np.ndarray) -> Intervals:
    """The stretches between the real roots in which the test keeps the slope, joined where they touch."""
    roots = roots[np.isfinite(roots)]
    ends = np.unique(roots.real[np.abs(roots.imag) <= 1e-9 * np.abs(roots)]).tolist()
    pieces: Intervals = []
    for low, high in itertools.pairwise([-math.inf, *ends, math.inf]):
        if is_kept(_between(low, high)):
            pieces.append((pieces.pop()[0] if pieces and pieces[-1][1] == low else low, high))
    return pieces


def _between(low: float, high: float) -> float:
    if math.isfinite(low):
        return (low + high) / 2 if math.isfinite(high) else low + 1 + abs(low)
    return high - 1 - abs(high) if math.isfinite(high) else 0.0
