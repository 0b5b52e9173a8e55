"""Wald and likelihood ratio tests of nested fits, each against the one before."""

import math
from collections.abc import Sequence
from itertools import compress
from numbers import Real
from typing import Any, Literal

import numpy as np

from ..._support.arguments import choose, whole_number
from ..._support.errors import FormulapiError, listing
from ...formula.deparse import deparse
from ...formula.parser import parse_expression
from ...protocols import Estimated, Fitted, Model, Parametric, Regression, changed, model_of
from ...report.tables import AnovaTable, Columns
from ..wald import is_matrix, names_clusters, uncertainty_of
from .coefficient_tests import f_test_of, restricted_distance, wald_test_columns
from .hypotheses import Restrictions
from .ratios import LikelihoodRatios, with_comparable_likelihoods
from .tables import comparable, drops, model_list, numbered_table


def wald_test(fit: Any, *others: Any, vcov: Any = None, test: Literal["F", "Chisq"] | None = None) -> AnovaTable:
    """Wald tests of nested fits: R's `waldtest`.

    Parameters
    ----------
    fit : any fit with a formula and coefficients
    *others : fit, str, int or list
        Each is a fit, a formula that updates the one before, or terms to drop from it, by name or by
        number from 1. By default, the model with only an intercept.
    vcov : matrix, function or str, optional
        The covariance of the larger fit of each pair. For more than two fits it must be a function.
    test : {"F", "Chisq"}, optional
        By default F for a glm and any fit that has t tests, and Chisq for the others.

    Examples
    --------
    >>> import formulapi as fp
    >>> fit = fp.lm("mpg ~ wt + hp", fp.data("mtcars"))
    >>> float(fp.wald_test(fit, "hp", vcov=fp.vcov_hc)["F"]["2"].round(3))
    11.461
    """
    fits, models = _sequence(fit, others, "wald_test")
    is_f = isinstance(models[0], Regression) or names_clusters(vcov) or not uncertainty_of(fit, None, "wald").is_normal
    chosen = choose("test", test or ("F" if is_f else "Chisq"), ("F", "Chisq"))
    if len(fits) > 2 and is_matrix(vcov):
        raise FormulapiError("For more than two fits, `vcov` must be a function such as vcov_hc, or a name.")
    results, notes = [], list[str]()
    for before, following in zip(models, fits[1:], strict=False):
        smaller, larger = sorted(comparable(before, [following]), key=lambda model: model.rank)
        names, inner = larger.coef.index, _estimated_names(smaller)
        tested = larger.coef.notna().to_numpy() & ~np.array([_unordered(name) in inner for name in names], bool)
        if not inner < _estimated_names(larger) or smaller.absorbed != larger.absorbed:
            raise FormulapiError(
                f"`{deparse(smaller.call.formula)}` is not `{deparse(larger.call.formula)}` with some coefficients "
                "left out. Use linear_hypothesis for other restrictions."
            )
        restrictions = Restrictions(np.eye(len(names))[tested], np.zeros(tested.sum()))
        uncertainty = uncertainty_of(fits[models.index(larger)], vcov, "wald")
        notes += [line for line in uncertainty.note_unless_given if line not in notes]
        statistic = restricted_distance(larger, restrictions, uncertainty)
        results.append((statistic, f_test_of(uncertainty, restrictions.matrix, statistic, larger.wald_test_df)))
    dfs = [model.wald_test_df for model in models]
    columns: Columns = {"Res.Df": dfs, "Df": drops(dfs), **wald_test_columns(chosen, results)}
    return numbered_table("\n".join([f"Wald test\n\n{model_list(models)}", *notes]), columns)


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
    first, *_ = models = _sequence(fit, others, "lr_test")[1]
    for other in models:
        if math.isnan(other.loglik):
            raise FormulapiError(
                f"The fit of `{deparse(other.call.formula)}` has no likelihood. Use wald_test or anova."
            )
        if not _has_same_brackets(first, other):
            raise FormulapiError(
                "The likelihood of a bracketed response compares only with that of the same brackets and weights. "
                "Fit both models with intreg, to the same rows."
            )
        if first.nobs != other.nobs or not np.array_equal(first.observed(first.frame), other.observed(other.frame)):
            raise FormulapiError(
                f"The fits were not made on the same rows of one response ({first.nobs:,} and {other.nobs:,} rows). "
                "Drop the rows with a missing value in any variable first, then refit both."
            )
    compared, note = with_comparable_likelihoods(models)
    ratios = LikelihoodRatios.of(compared)
    columns: Columns = {
        "#Df": ratios.counts,
        "LogLik": ratios.logliks,
        "Df": ratios.dfs,
        "Chisq": [gain and abs(gain) for gain in ratios.gains],
        "Pr(>Chisq)": ratios.p_values(),
    }
    return numbered_table(f"Likelihood ratio test{note}\n\n{model_list(models)}", columns)


def _has_same_brackets(first: Model, second: Model) -> bool:
    if first.response.is_exact or second.response.is_exact:
        return bool(first.response.is_exact == second.response.is_exact)
    return bool(first.has_same_rows(second))


def _sequence(first: Any, others: Sequence[Any], purpose: str) -> tuple[list[Fitted], list[Parametric]]:
    fits, models = [first], [model_of(first, Parametric, purpose)]
    for other in others or [". ~ 1"]:
        fits.append(_following(fits[-1], models[-1], other) if isinstance(other, str | Real | list | tuple) else other)
        models.append(model_of(fits[-1], Parametric, purpose))
    return fits, models


def _following(fit: Fitted, model: Model, given: Any) -> Fitted:
    """The next fit. A smaller one keeps to the rows of `fit`, though it could use those where only it has values."""
    if not (isinstance(given, str) and "~" in given):
        labels = model.reading.terms(model.call)[0].labels
        dropped = [_term(item, labels) for item in (given if isinstance(given, list | tuple) else [given])]
        given = " - ".join([". ~ .", *dropped])
    updated, rows = changed(fit, given, {}, is_nested=True), model.frame.rows
    if rows.positions is not None and len(model_of(updated, Model, "A nested test").frame) > len(model.frame):
        return changed(fit, given, {"subset": np.isin(np.arange(len(rows.table_index)), rows.positions)})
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


def _estimated_names(model: Estimated) -> set[tuple[str, ...]]:
    coef = model.coef
    return set(map(_unordered, compress(coef.index.tolist(), ~np.isnan(coef.to_numpy()))))
