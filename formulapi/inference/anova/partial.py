"""Analysis of variance of types II and III: each term is tested after the others."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...arguments import choose
from ...errors import FormulapiError
from ...protocols import LeastSquares, is_glm, require_least_squares
from ...report.numbers import Cell
from ...report.tables import AnovaTable
from ..wald import covariance_of, wald_statistic
from .sequential import chi_squared_tail, f_tail, ratio, response_text

Hypotheses = dict[str, set[str]]  # for each term, the terms that are left out of both models compared


def partial_anova(mod: Any, type: int | str = 2, *, test_statistic: str | None = None, vcov: Any = None) -> AnovaTable:
    """Tests of each term of an lm or a glm after the other terms: `Anova` of R's car package.

    Parameters
    ----------
    mod : fit from lm, aov or glm
    type : {2, 3, "II", "III"}
        Type II leaves out the interactions that contain the term. Type III keeps them, and is only
        meaningful with contrasts that sum to zero, such as "contr.sum".
    test_statistic : {"LR", "F", "Wald"}, optional
        For a glm; by default the likelihood ratio.
    vcov : matrix or function, optional
        A robust covariance, which gives Wald tests.

    Examples
    --------
    >>> import formulapi as fp
    >>> fp.partial_anova(fp.lm("mpg ~ wt + factor(cyl)", fp.data("mtcars")))["Sum Sq"].round(1).tolist()
    [118.2, 95.3, 183.1]
    """
    fit = require_least_squares(mod, "partial_anova")
    numeral = {"2": "II", "II": "II", "3": "III", "III": "III"}.get(str(type).removesuffix(".0"))
    if numeral is None:
        raise FormulapiError(f"`type` must be 2 or 3, not {type!r}. The fit's own anova() gives type I.")
    design = fit.predictor.design
    statistic = choose(
        "test_statistic",
        test_statistic or ("LR" if is_glm(fit) else "F"),
        ("LR", "F", "Wald") if is_glm(fit) else ("F",),
    )
    is_wald = vcov is not None or statistic == "Wald"
    if (numeral == "III" or is_wald) and fit.rank < len(design.column_names):
        raise FormulapiError(
            "Some coefficients are aliased, so only type=2 without `vcov` is defined. Or drop their terms."
        )
    tested = [term for term in design.terms if term.pieces or (numeral == "III" and (is_wald or not is_glm(fit)))]
    hypotheses = {
        term.label: {other.label for other in design.terms if numeral == "II" and term.variables < other.variables}
        for term in tested
    }
    columns = _wald_tests(fit, hypotheses, vcov) if is_wald else _comparisons(fit, hypotheses, statistic)
    title = "Analysis of Deviance Table" if is_glm(fit) or is_wald else "Anova Table"
    heading = f"{title} (Type {numeral} tests)\n\nResponse: {response_text(fit)}"
    if is_glm(fit) and statistic == "F" and not is_wald:
        heading += "\nError estimate based on Pearson residuals \n"
    return AnovaTable(heading, [*hypotheses, "Residuals"][: len(columns["Df"])], columns)


def _comparisons(fit: LeastSquares, hypotheses: Hypotheses, statistic: str) -> dict[str, Sequence[Cell]]:
    fit_terms, every = fit.submodels(), {term.label for term in fit.predictor.design.terms}
    gains: list[Cell] = []
    dfs = []
    for label, left_out in hypotheses.items():
        larger, smaller = fit_terms(every - left_out) if left_out else fit, fit_terms(every - left_out - {label})
        dfs.append(larger.rank - smaller.rank)
        gains.append(max(0.0, smaller.deviance - larger.deviance) if dfs[-1] else None)
    if statistic == "LR":
        ratios = [None if gain is None else gain / fit.dispersion for gain in gains]
        p_values = [None if x is None else chi_squared_tail(x, df) for x, df in zip(ratios, dfs, strict=True)]
        return {"LR Chisq": ratios, "Df": dfs, "Pr(>Chisq)": p_values}
    residual_sum = float(np.square(fit.pearson_residuals).sum())
    values = [
        None if gain is None else ratio(gain * fit.df_residual, df * residual_sum)
        for gain, df in zip(gains, dfs, strict=True)
    ]
    return {"Sum Sq": [*gains, residual_sum], **_f_columns(values, dfs, fit.df_residual, "F value")}


def _f_columns(values: Sequence[Cell], dfs: Sequence[int], residual_df: int, header: str) -> dict[str, Sequence[Cell]]:
    p_values = [None if f is None else f_tail(f, df, residual_df) for f, df in zip(values, dfs, strict=True)]
    return {"Df": [*dfs, residual_df], header: [*values, None], "Pr(>F)": [*p_values, None]}


def _wald_tests(fit: LeastSquares, hypotheses: Hypotheses, vcov: Any) -> dict[str, Sequence[Cell]]:
    columns, estimates, covariance = fit.predictor.design.columns, fit.coef.to_numpy(), covariance_of(fit, vcov)

    def joint(labels: set[str]) -> float:
        chosen = [column for label in labels for column in columns[label]]
        return wald_statistic(estimates[chosen], covariance[np.ix_(chosen, chosen)])

    values = [joint(left_out | {label}) - joint(left_out) for label, left_out in hypotheses.items()]
    dfs = [len(columns[label]) for label in hypotheses]
    if not is_glm(fit):
        return _f_columns([value / df for value, df in zip(values, dfs, strict=True)], dfs, fit.df_residual, "F")
    return {"Df": dfs, "Chisq": values, "Pr(>Chisq)": list(map(chi_squared_tail, values, dfs))}
