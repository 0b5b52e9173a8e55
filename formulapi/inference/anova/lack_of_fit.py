"""The pure-error test of lack of fit (Draper and Smith 1998, chapter 2), and Pearson's test for a fixed dispersion."""

from typing import Any

import numpy as np
import pandas as pd

from ..._support.arrays import Floats, Integers
from ..._support.caller import warn
from ..._support.errors import FormulapiError
from ...evaluate.expression import columns_in
from ...frame.frame import Frame
from ...protocols import Parametric, Regression, model_of
from ...protocols.uncertainty import f_tail
from ...report.tables import AnovaTable, Columns
from ...tables.values import Factor, numbers
from .sequential import warn_if_perfect
from .tables import chi_squared_tail, ratio

_ROWS = ["Lack of fit", "Pure error", "Residuals"]
_LEAST_COUNT, _MOST_SPARSE = 5, 0.2  # Cochran's rule


def lack_of_fit(fit: Any) -> AnovaTable:
    """Test a fit against the model with a free mean for each distinct set of predictors.

    The residuals are split into the misses of those means, and the pure error of the replicates about them.

    Parameters
    ----------
    fit : fit from lm, aov, nls or glm
        A glm's squares are those of its Pearson residuals. If its dispersion is fixed, the test is chi-squared.

    Examples
    --------
    >>> import formulapi as fp
    >>> fp.lack_of_fit(fp.lm("dist ~ speed", fp.data("cars")))
    Lack of fit test
    <BLANKLINE>
    Response: dist
                Df  Sum Sq Mean Sq F value Pr(>F)
    Lack of fit 17  4588.7  269.93  1.2369 0.2948
    Pure error  31  6764.8  218.22
    Residuals   48 11353.5  236.53
    """
    model = model_of(fit, Parametric, "lack_of_fit")
    weights, residuals = _working(model)
    groups = _groups(model.frame.counted())
    totals = np.bincount(groups, weights)
    means = np.bincount(groups, weights * residuals) / np.where(totals > 0, totals, 1)
    lack, pure = float(totals @ means**2), float(weights @ (residuals - means[groups]) ** 2)
    lack_df, pure_df = len(totals) - model.rank, len(groups) - len(totals)
    if lack_df < 1:
        raise FormulapiError(
            f"The fit has a coefficient for each of the {len(totals)} distinct sets of predictors, so it cannot lack "
            "fit. Test a simpler model."
        )
    heading = f"Lack of fit test\n\nResponse: {model.response_name}"
    if isinstance(model, Regression) and model.has_fixed_dispersion:
        _check_expected_counts(model, groups)
        test: Columns = {"Df": [lack_df], "Chisq": [lack], "Pr(>Chisq)": [chi_squared_tail(lack, lack_df)]}
        return AnovaTable(heading, _ROWS[:1], test)
    if not pure_df:
        raise FormulapiError(
            "No two rows have the same predictors, so there is no pure error. "
            "Compare the fit with a more flexible one by anova, such as one with ns(x, df = 4)."
        )
    if isinstance(model, Regression):
        warn_if_perfect(model)
    dfs, squares = [lack_df, pure_df, lack_df + pure_df], [lack, pure, lack + pure]
    statistic = ratio(lack / lack_df, pure / pure_df)
    test = {"F value": [statistic, None, None], "Pr(>F)": [f_tail(statistic, lack_df, pure_df), None, None]}
    return AnovaTable(
        heading, _ROWS, {"Df": dfs, "Sum Sq": squares, "Mean Sq": np.divide(squares, dfs).tolist(), **test}
    )


def _working(model: Parametric) -> tuple[Floats, Floats]:
    """The weights and residuals of the regression in which the fit ends, in the rows that count."""
    if isinstance(model, Regression):
        weights, residuals = model.working_weights, model.working_residuals
    elif model.minimises_squares and model.has_response:
        weights, residuals = model.frame.weights, model.residuals()
    else:
        raise FormulapiError(
            f"lack_of_fit needs the residual squares of lm, aov, nls or glm, which this fit from {model.title} lacks. "
            "Compare it with a more flexible fit by anova."
        )
    rows = model.frame.counted_rows
    return np.ones(len(rows)) if weights is None else weights[rows], residuals[rows]


def _groups(frame: Frame) -> Integers:
    """Each row's group of replicates: rows with the same predictors. An offset may differ between them."""
    groups = np.zeros(len(frame), np.intp)
    columns = {column.name: column for bound in frame.recipe.variables.values() for column in columns_in(bound)}
    for value in map(frame.evaluate, columns.values()):
        for each in (value.codes if isinstance(value, Factor) else numbers(value)).reshape(len(frame), -1).T:
            codes, distinct = pd.factorize(each, use_na_sentinel=False)
            groups = pd.factorize(groups * len(distinct) + codes)[0]
    return groups


def _check_expected_counts(model: Regression, groups: Integers) -> None:
    frame = model.frame.counted()
    means, weights = model.mean_at(frame), frame.weights_or_ones
    expected = np.bincount(groups, weights * means)
    if model.observed(frame).max() <= 1:  # proportions, whose failures count too
        expected = np.append(expected, np.bincount(groups, weights) - expected)
    if (share := np.mean(expected < 1)) > _MOST_SPARSE:
        raise FormulapiError(
            f"Pearson's statistic is not chi-squared here: {share:.0%} of the expected counts are below 1. "
            "Compare the fit with a more flexible one by anova instead."
        )
    if (share := np.mean(expected < _LEAST_COUNT)) > _MOST_SPARSE:
        warn(
            f"The chi-squared approximation may be wrong: {share:.0%} of the expected counts are below {_LEAST_COUNT}. "
            "Compare the fit with a more flexible one by anova instead."
        )
