"""Specification tests of a linear model (Cook and Weisberg 1983; Ramsey 1969; Breusch 1978; Godfrey 1978)."""

import functools
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from ..._support.arguments import choose, whole_number
from ..._support.arrays import Floats
from ..._support.errors import FormulapiError
from ..._support.limits import COLUMNS
from ..._support.pandas_objects import index_of, named_series, named_table
from ...design.blocks import dense_matrix
from ...formula.deparse import deparse
from ...formula.parser import parse_formula
from ...numerics.linear.triangle import triangle_of
from ...protocols import Scores
from ...protocols.uncertainty import f_tail
from ...report.htest import HypothesisTest
from ...report.numbers import format_number, format_p_values
from ...report.printout import Part
from ...vectors.inputs import as_number, as_numbers
from ..anova.coefficient_tests import CoefficientTest
from ..anova.tables import chi_squared_tail, ratio
from ..covariance.row_keys import row_order
from ..wald import wald_columns
from .residual_regression import (
    ResidualRegression,
    excess_squares,
    residual_regression,
    variance_design,
    variance_score,
)

_MOST_POWER = 20
_ALIASED = 1e-9
Raised = Literal["fitted", "regressor", "princomp"]


@dataclass(frozen=True, eq=False, repr=False)
class VarianceScoreTest(HypothesisTest):
    """The result of `ncv_test`: a test, which prints as in R's car.

    Attributes
    ----------
    ChiSquare, Df, p : float
        R's names for `statistic`, `parameter` and `p_value`.
    """

    ChiSquare = property(lambda self: self.statistic)
    Df = property(lambda self: self.parameter)
    p = property(lambda self: self.p_value)

    def _parts(self) -> list[Part]:
        p_value = format_p_values([self.p_value], 5)[0]
        return [
            f"{self.method} \nVariance formula: {self.data_name} ",
            f"Chisquare = {format_number(self.statistic)}, Df = {self.parameter}, p = {p_value}",
        ]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class SerialCorrelationTest(HypothesisTest):
    """The result of `bg_test`: a test, with the regression of the residuals on the predictors and their own lags.

    Attributes
    ----------
    coefficients : Series
    vcov : DataFrame
    """

    coefficients: pd.Series
    vcov: pd.DataFrame

    def coef_test(self) -> CoefficientTest:
        """A test of each of those coefficients."""
        df = float(self.parameter.iloc[1]) if isinstance(self.parameter, pd.Series) else math.inf
        columns = wald_columns(self.coefficients.to_numpy(), np.sqrt(np.diag(self.vcov)), df)
        return CoefficientTest(list(self.coefficients.index), columns, df)


class _Extended(NamedTuple):
    """The regression of the residuals on the model's orthonormal columns and some more."""

    triangle: Floats  # of those columns and the residuals
    added: int  # how many of the further columns are not aliased
    gained: float  # the sum of squares that they explain
    left: float
    df: int

    def f_test(self) -> tuple[float, float, pd.Series]:
        statistic = ratio(self.gained / self.added, self.left / self.df)
        return (
            statistic,
            f_tail(statistic, self.added, self.df),
            pd.Series([self.added, self.df], index_of(["df1", "df2"])),
        )


def ncv_test(model: Any, var_formula: str | None = None, *, data: Any = None) -> VarianceScoreTest:
    """The score test that the variance is constant (Cook and Weisberg 1983): `ncvTest` of R's car.

    Parameters
    ----------
    model : fit from lm or aov, or a formula
    var_formula : str, optional
        What the variance may depend on, such as `"~ x + z"`. By default, the fitted values.
    data : table, optional
        The data of the formulas; by default, the fit's.

    Examples
    --------
    >>> import formulapi as fp
    >>> fp.ncv_test(fp.lm("dist ~ speed", fp.data("cars")))
    Non-constant Variance Score Test
    Variance formula: ~ fitted.values
    Chisquare = 4.650233, Df = 1, p = 0.031049
    """
    regression = residual_regression(model, data, None, purpose="ncv_test")
    if var_formula is None:
        fitted, shown, df = _fitted(regression), "fitted.values", 1
        standardized = (fitted - fitted.mean()) / fitted.std()
        statistic = float(standardized @ excess_squares(regression.scores)) ** 2 / len(fitted) / 2
    else:
        frame, design = variance_design(regression.call, regression.scores.frame, var_formula, data)
        statistic, df = variance_score(regression.scores, frame, design, studentize=False)
        shown = deparse(parse_formula(var_formula).predictors)
    method = "Non-constant Variance Score Test"
    return VarianceScoreTest(method, f"~ {shown}", "Chisquare", statistic, chi_squared_tail(statistic, df), df)


def reset_test(model: Any, power: Any = (2, 3), type: Raised = "fitted", data: Any = None) -> HypothesisTest:
    """Ramsey's test that powers of the fitted values or the predictors add nothing: `resettest` of R's lmtest.

    Parameters
    ----------
    model : fit from lm or aov, or a formula
    power : int or list of int
    type : {"fitted", "regressor", "princomp"}
        Whose powers are added: the fitted values', each numeric predictor's, or their first principal component's.
    data : table, optional
        The data of a formula.

    Examples
    --------
    >>> import formulapi as fp
    >>> round(fp.reset_test(fp.lm("dist ~ speed", fp.data("cars"))).p_value, 3)
    0.222
    """
    regression, type = residual_regression(model, data, None, purpose="reset_test"), choose("type", type, _RAISED)
    powers = sorted({whole_number("power", each, 1, _MOST_POWER) for each in as_numbers("power", power).ravel()})
    columns, scores = _RAISED[type](regression), regression.scores
    if not columns.size or not powers:
        raise FormulapiError("reset_test needs a numeric predictor and a power to raise it to.")
    is_spanned = regression.predictor.design.has_intercept and (type != "fitted" or scores.frame.offset is None)
    if is_spanned and {1, *powers} == set(range(1, powers[-1] + 1)):
        columns = columns - columns.mean(axis=0)  # which keeps the span, and the digits of values far from zero
    columns = columns / np.maximum(np.abs(columns).max(axis=0), np.finfo(float).tiny)
    raised = np.hstack([functools.reduce(np.multiply, [columns] * each) for each in powers])
    found = _extended(scores, raised * scores.root_weights[:, None])
    return HypothesisTest("RESET test", regression.name, "RESET", *found.f_test())


def bg_test(
    model: Any,
    order: int = 1,
    order_by: Any = None,
    type: Literal["Chisq", "F"] = "Chisq",
    data: Any = None,
    fill: float | None = 0,
) -> SerialCorrelationTest:
    """Breusch and Godfrey's test that errors up to some rows apart are uncorrelated: `bgtest` of R's lmtest.

    Parameters
    ----------
    model : fit from lm or aov, or a formula
    order : int
        The largest lag.
    order_by : str, array or Series, optional
        The rows' times, as a formula, a column's name or values. By default the rows are in order.
    type : {"Chisq", "F"}
    data : table, optional
        The data of the formulas; by default, the fit's.
    fill : float
        What stands for the residuals before the first. With NaN, the rows that need them are left out.

    Examples
    --------
    >>> import formulapi as fp
    >>> round(fp.bg_test(fp.lm("dist ~ speed", fp.data("cars")), order=2).p_value, 3)
    0.249
    """
    call, predictor, scores, name = residual_regression(model, data, None, purpose="bg_test")
    scores = scores.in_order(row_order(call, scores.frame.rows, order_by, data))
    order, type = whole_number("order", order, 1, min(len(scores), COLUMNS)), choose("type", type, ("Chisq", "F"))
    first = math.nan if fill is None or fill != fill else as_number("fill", fill)
    padded = np.concatenate([np.full(order, first), scores.residuals])
    skipped = order if math.isnan(first) else 0
    found = _extended(scores, np.lib.stride_tricks.sliding_window_view(padded[:-1], order)[:, ::-1], skipped)
    columns, effects = found.triangle[:-1, :-1], found.triangle[:-1, -1]
    if found.added < order or np.abs(columns.diagonal()[: scores.rank]).min(initial=1) < _ALIASED:
        raise FormulapiError("The lagged residuals and the predictors are collinear. Lower `order`, or use fill=0.")
    kept = predictor.factorization.kept
    names = [predictor.design.column_names[place] for place in kept] + [f"lag(resid)_{lag + 1}" for lag in range(order)]
    root = np.linalg.inv(columns)
    root[: scores.rank] = scores.root[kept] @ root[: scores.rank]
    if type == "F":
        statistic, p_value, parameter = found._replace(gained=float(effects @ effects)).f_test()
    else:
        statistic = (len(scores) - skipped) * float(effects @ effects / (effects @ effects + found.left))
        p_value, parameter = chi_squared_tail(statistic, order), order
    return SerialCorrelationTest(
        f"Breusch-Godfrey test for serial correlation of order up to {order}",
        name,
        "LM test",
        statistic,
        p_value,
        parameter,
        coefficients=named_series(root @ effects, names),
        vcov=named_table(root @ root.T * found.left / found.df, names),
    )


def _extended(scores: Scores, more: Floats, skipped: int = 0) -> _Extended:
    rank, residuals = scores.rank, scores.residuals

    def blocks() -> Iterator[Floats]:
        for rows, block in scores.placed_columns():
            if rows.stop > skipped:
                yield np.column_stack([block, more[rows], residuals[rows]])[max(skipped - rows.start, 0) :]

    triangle = triangle_of(blocks(), rank + more.shape[1] + 1)
    norms = np.linalg.norm(triangle[:, rank:-1], axis=0)
    directions, lengths, _ = np.linalg.svd(triangle[rank:-1, rank:-1] / np.where(norms, norms, 1))
    squares, is_new = (directions.T @ triangle[rank:-1, -1]) ** 2, lengths > _ALIASED
    added = int(is_new.sum())
    df = len(scores) - skipped - rank - added
    if not added or df < 1:
        raise FormulapiError("The added columns are in the model already, or use up its rows. Add others, or fewer.")
    return _Extended(triangle, added, float(squares[is_new].sum()), triangle[-1, -1] ** 2 + squares[~is_new].sum(), df)


def _fitted(regression: ResidualRegression) -> Floats:
    fitted = regression.scores.pick(regression.predictor.at(regression.scores.frame))
    if np.ptp(fitted) <= 1e-14 * np.abs(fitted).max():
        raise FormulapiError("The fitted values are all the same, so nothing can depend on them. Add a predictor.")
    return fitted


def _numeric_columns(regression: ResidualRegression) -> Floats:
    """The model matrix's columns of the terms that are one numeric variable."""
    design = regression.predictor.design.unshifted()
    labels = [
        term.label for term in design.terms if len(term.pieces) == 1 and not term.variables & design.levels.keys()
    ]
    places = [place for label in labels for place in design.columns[label]]
    return regression.scores.pick(dense_matrix(design, regression.scores.frame)[:, places])


def _first_component(regression: ResidualRegression) -> Floats:
    columns = _numeric_columns(regression)
    if not columns.size:
        return columns
    centred = columns - columns.mean(axis=0)
    return np.asarray(columns @ np.linalg.eigh(centred.T @ centred)[1][:, -1:])


_RAISED: dict[Raised, Callable[[ResidualRegression], Floats]] = {
    "fitted": lambda regression: _fitted(regression)[:, None],
    "regressor": _numeric_columns,
    "princomp": _first_component,
}
