"""Tests of a linear model's assumptions (Breusch and Pagan 1979; Durbin and Watson 1950; Shapiro and Wilk 1965)."""

import itertools
import math
from typing import Any

import numpy as np

from ..._support.arrays import Floats
from ..._support.errors import FormulapiError
from ...protocols import Scores, overlapping
from ...report.htest import HypothesisTest
from ..anova.tables import chi_squared_tail
from ..classical.null_distributions import (
    Alternative,
    Tails,
    alternative_of,
    normal_tails,
    quadratic_form_tails,
    shapiro_p_value,
    shapiro_weights,
)
from ..classical.samples import known_sample, name_of
from ..covariance.row_keys import row_order
from .residual_regression import residual_regression, variance_design, variance_score

_EXACT_BELOW = 100
_MOST_EXACT_ROWS = 2000  # the exact distribution needs the eigenvalues of an n × n matrix
_CLAIMS = {"greater": "greater than", "two.sided": "not", "less": "less than"}


def bp_test(
    model: Any, varformula: str | None = None, *, studentize: bool = True, data: Any = None, weights: Any = None
) -> HypothesisTest:
    """Breusch and Pagan's test that the variance is constant: R's `bptest`.

    Parameters
    ----------
    model : fit from lm or aov, or a formula
        For a weighted fit, the test is whether the weights have made the variance constant.
    varformula : str, optional
        What the variance may depend on, such as `"~ x + I(x^2)"`. By default, the model's predictors.
    studentize : bool
        Use Koenker's statistic, which does not assume normal errors.
    data : table, optional
        The data of the formulas; by default, the fit's.
    weights : str or array, optional
        The weights of a model that is given as a formula.

    Examples
    --------
    >>> import formulapi as fp
    >>> fit = fp.lm("dist ~ speed", fp.data("cars"))
    >>> fp.bp_test(fit)
    <BLANKLINE>
        studentized Breusch-Pagan test
    <BLANKLINE>
    data:  fit
    BP = 3.2149, df = 1, p-value = 0.07297
    """
    call, predictor, scores, name = residual_regression(model, data, weights, purpose="bp_test")
    frame, design = scores.frame, predictor.design
    if varformula is not None:
        frame, design = variance_design(call, frame, varformula, data)
    statistic, df = variance_score(scores, frame, design, studentize)
    method = "studentized " * bool(studentize) + "Breusch-Pagan test"
    return HypothesisTest(method, name, "BP", statistic, chi_squared_tail(statistic, df), df)


def dw_test(
    model: Any,
    *,
    order_by: Any = None,
    alternative: Alternative = "greater",
    exact: bool | None = None,
    data: Any = None,
) -> HypothesisTest:
    """Durbin and Watson's test that successive errors are uncorrelated: R's `dwtest`.

    Parameters
    ----------
    model : fit from lm or aov, or a formula
    order_by : str, array or Series, optional
        The rows' times, as a formula, a column's name or values. By default the rows are in order.
    alternative : {"greater", "two.sided", "less"}
        How the autocorrelation may differ from zero.
    exact : bool, optional
        Whether the p-value is exact, or from a normal approximation. By default it is exact below 100 rows.
    data : table, optional
        The data of the formulas; by default, the fit's.

    Examples
    --------
    >>> import formulapi as fp
    >>> test = fp.dw_test(fp.lm("dist ~ speed", fp.data("cars")))
    >>> round(test.statistic, 4), round(test.p_value, 5)
    (1.6762, 0.09522)
    """
    alternative = alternative_of(alternative)
    call, _, scores, name = residual_regression(model, data, None, purpose="dw_test")
    scores = scores.in_order(row_order(call, scores.frame.rows, order_by, data))
    if len(scores) - scores.rank < 2:
        raise FormulapiError("dw_test needs at least two residual degrees of freedom. Use more rows or fewer terms.")
    residuals = scores.residuals / np.abs(scores.residuals).max()
    statistic = float(np.square(np.diff(residuals)).sum() / (residuals @ residuals))
    is_exact = len(scores) < _EXACT_BELOW if exact is None else exact
    tails = _exact_tails(scores, statistic) if is_exact else _approximate_tails(scores, statistic)
    claim = f"true autocorrelation is {_CLAIMS[alternative]} 0"
    p_value = tails.reversed().p_value(alternative)  # positive autocorrelation makes the statistic small
    return HypothesisTest("Durbin-Watson test", name, "DW", statistic, p_value, alternative=claim)


def shapiro_test(x: Any) -> HypothesisTest:
    """Shapiro and Wilk's test that a sample is normal: R's `shapiro.test`.

    Parameters
    ----------
    x : array or Series
        From 3 to 5,000 numbers, not counting missing ones.

    Examples
    --------
    >>> import formulapi as fp
    >>> test = fp.shapiro_test(fp.lm("dist ~ speed", fp.data("cars")).residuals)
    >>> round(test.statistic, 5), round(test.p_value, 5)
    (0.94509, 0.02152)
    """
    values = np.sort(known_sample(x, "x"))
    if not 3 <= len(values) <= 5000:
        raise FormulapiError(
            f"shapiro_test needs from 3 to 5,000 values, not {len(values):,}. Judge other samples by a Q-Q plot."
        )
    if values[0] == values[-1]:
        raise FormulapiError("All the values of `x` are the same, so their shape cannot be tested.")
    values = (values - values[0]) / (values[-1] - values[0])
    values -= values.mean()
    weights = shapiro_weights(len(values))
    shortfall = float(np.square(values - weights * (weights @ values)).sum() / (values @ values))
    p_value = shapiro_p_value(shortfall, len(values))
    return HypothesisTest("Shapiro-Wilk normality test", name_of(x, "x"), "W", 1 - shortfall, p_value)


def _exact_tails(scores: Scores, statistic: float) -> Tails:
    """The statistic is a ratio of quadratic forms in the space that the columns leave to the residuals."""
    if len(scores) > _MOST_EXACT_ROWS:
        raise FormulapiError(f"The exact p-value is limited to {_MOST_EXACT_ROWS:,} rows. Pass exact=False.")
    complement = np.linalg.qr(np.concatenate(list(scores.columns())), mode="complete")[0][:, scores.rank :]
    steps = np.diff(complement, axis=0)
    return quadratic_form_tails(np.linalg.eigvalsh(steps.T @ steps) - statistic)


def _approximate_tails(scores: Scores, statistic: float) -> Tails:
    """A normal distribution with the statistic's exact mean and variance (Durbin and Watson 1971)."""
    count, df, edge = len(scores), len(scores) - scores.rank, [np.zeros((1, scores.rank))]
    steps = (np.diff(block, axis=0) for block in overlapping(scores.columns(), 1))
    step_products: Floats = np.zeros((scores.rank, scores.rank))
    second_difference_squares = 0.0
    for block in overlapping(itertools.chain(edge, steps, edge), 1):
        step_products += block[1:].T @ block[1:]
        second_difference_squares += np.square(np.diff(block, axis=0)).sum()
    mean = (2 * (count - 1) - np.trace(step_products)) / df
    mean_square = (2 * (3 * count - 4) - 2 * second_difference_squares + np.square(step_products).sum()) / df
    return normal_tails((statistic - mean) / math.sqrt(2 * (mean_square - mean**2) / (df + 2)))
