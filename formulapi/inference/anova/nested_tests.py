"""Wald and likelihood ratio tests of nested fits, each against the one before."""

import itertools
import math
from collections.abc import Sequence
from numbers import Real
from typing import Any

import numpy as np

from ...arguments import choose, whole_number
from ...errors import FormulapiError, listing
from ...formula.deparse import deparse
from ...formula.parser import parse_expression
from ...formula.terms import terms_of
from ...protocols import is_least_squares
from ...report.numbers import Cell
from ...report.tables import AnovaTable
from .coefficient_tests import coefficients_of, restricted_distance, wald_test_columns
from .hypotheses import Restrictions
from .restricted import is_restricted, with_comparable_likelihoods
from .sequential import check_comparable, chi_squared_tail, drops, model_list


def wald_test(fit: Any, *others: Any, vcov: Any = None, test: str | None = None) -> AnovaTable:
    """Wald tests of nested fits: R's `waldtest`.

    Parameters
    ----------
    fit : any fit with a formula, `coef` and `vcov()`
    *others : fit, str, int or list
        Each is a fit, a formula that updates the one before, or terms to drop from it, by name or by
        number from 1. By default, the model with only an intercept.
    vcov : matrix or function, optional
        The covariance of the larger fit of each pair. For more than two fits it must be a function.
    test : {"F", "Chisq"}, optional
        By default F for lm, glm and a fit by REML, and Chisq for any other fit.

    Examples
    --------
    >>> import formulapi as fp
    >>> fit = fp.lm("mpg ~ wt + hp", fp.data("mtcars"))
    >>> float(fp.wald_test(fit, "hp", vcov=fp.vcov_hc)["F"]["2"].round(3))
    11.461
    """
    fits = _sequence(fit, others)
    test = choose("test", test or ("F" if is_least_squares(fit) or is_restricted(fit) else "Chisq"), ("F", "Chisq"))
    if len(fits) > 2 and vcov is not None and not callable(vcov):
        raise FormulapiError("For more than two fits, `vcov` must be a function such as vcov_hc.")
    results = []
    for pair in itertools.pairwise(fits):
        smaller, larger = sorted(pair, key=lambda each: each.rank)
        check_comparable(pair)
        names, inner = larger.coef.index, _estimated_names(smaller)
        tested = larger.coef.notna().to_numpy() & ~np.array([_unordered(name) in inner for name in names])
        if not inner < _estimated_names(larger):
            raise FormulapiError(
                f"`{smaller.formula}` is not `{larger.formula}` with some coefficients left out. "
                "Use linear_hypothesis for other restrictions."
            )
        restrictions = Restrictions(np.eye(len(names))[tested], np.zeros(tested.sum()))
        df = larger.joint_df(restrictions.matrix) if is_restricted(larger) else larger.df_residual
        results.append((restricted_distance(larger, restrictions, vcov), int(tested.sum()), df))
    dfs = [each.df_residual for each in fits]
    columns = {"Res.Df": dfs, "Df": drops(dfs), **wald_test_columns(test, results)}
    return _table("Wald test", fits, columns)


def lr_test(fit: Any, *others: Any) -> AnovaTable:
    """Likelihood ratio tests of nested fits: R's `lrtest`.

    Parameters
    ----------
    fit, *others
        As for `wald_test`. The fits may be of different kinds, but must have the same rows and response.
        Fits by REML are refitted by maximum likelihood, unless all are by REML and have one mean.

    Examples
    --------
    >>> import formulapi as fp
    >>> float(fp.lr_test(fp.lm("mpg ~ wt + hp", fp.data("mtcars")), "hp")["Chisq"]["2"].round(3))
    11.377
    """
    fits = _sequence(fit, others)
    for other in fits:
        if math.isnan(getattr(other, "loglik", math.nan)):
            raise FormulapiError(f"The fit of `{other.formula}` has no likelihood. Use wald_test or anova.")
        if not _has_same_brackets(fit, other):
            raise FormulapiError(
                "The likelihood of a bracketed response compares only with that of the same brackets and weights. "
                "Fit both models with intreg, to the same rows."
            )
        observed = [each.observed(each.frame) for each in (fit, other)]
        if fit.nobs != other.nobs or not np.array_equal(observed[0], observed[1], equal_nan=True):
            raise FormulapiError(
                f"The fits were not made on the same rows of one response ({fit.nobs:,} and {other.nobs:,} rows). "
                "Drop the rows with a missing value in any variable first, then refit both."
            )
    compared, note = with_comparable_likelihoods(fits)
    counts, logliks = [each.parameter_count for each in fits], [each.loglik for each in compared]
    dfs = _steps(counts)
    statistics = [step and 2 * abs(step) for step in _steps(logliks)]
    p_values = [
        chi_squared_tail(value, abs(df)) if df and value is not None else None
        for value, df in zip(statistics, dfs, strict=True)
    ]
    columns = {"#Df": counts, "LogLik": logliks, "Df": dfs, "Chisq": statistics, "Pr(>Chisq)": p_values}
    return _table(f"Likelihood ratio test{note}", fits, columns)


def _has_same_brackets(first: Any, second: Any) -> bool:
    if first.has_exact_response or second.has_exact_response:
        return bool(first.has_exact_response == second.has_exact_response)
    return bool(first.has_same_rows(second))


def _sequence(first: Any, others: Sequence[Any]) -> list[Any]:
    fits = [_checked(first)]
    for other in others or [". ~ 1"]:
        fits.append(_following(fits[-1], other))
    return fits


def _checked(fit: Any) -> Any:
    coefficients_of(fit)
    if not hasattr(fit, "formula"):
        raise FormulapiError(
            f"Tests of nested fits need fits with a formula, not a {type(fit).__name__}. "
            "For a model of a series, use linear_hypothesis or compare `aic`."
        )
    return fit


def _following(fit: Any, given: Any) -> Any:
    """The next fit. A smaller one keeps to the rows of `fit`, though it could use those where only it has values."""
    if not isinstance(given, str | Real | list | tuple):
        return _checked(given)
    if not (isinstance(given, str) and "~" in given):
        labels = terms_of(fit.call.formula).labels
        dropped = [_term(item, labels) for item in (given if isinstance(given, list | tuple) else [given])]
        given = " - ".join([". ~ .", *dropped])
    updated, rows = fit.changed(given, {}), fit.frame.rows
    if len(updated.frame) > len(fit.frame):
        updated = fit.changed(given, {"subset": np.isin(np.arange(len(rows.table_index)), rows.positions)})
    return updated


def _term(given: Any, labels: list[str]) -> str:
    if not isinstance(given, str):
        return labels[whole_number("a term's number", given, 1, len(labels)) - 1]
    if (label := deparse(parse_expression(given))) not in labels:
        raise FormulapiError(f"`{given}` is not a term of the model. Its terms are {listing(labels, 12)}.")
    return label


def _unordered(name: str) -> tuple[str, ...]:
    """A coefficient's name, whichever way round its interaction is written."""
    return tuple(sorted(name.split(":")))


def _estimated_names(fit: Any) -> set[tuple[str, ...]]:
    return set(map(_unordered, fit.coef.dropna().index))


def _steps(values: Sequence[float]) -> list[Cell]:
    return [None, *np.diff(values).tolist()]


def _table(title: str, fits: Sequence[Any], columns: dict[str, Any]) -> AnovaTable:
    return AnovaTable(f"{title}\n\n{model_list(fits)}", [str(number + 1) for number in range(len(fits))], columns)
