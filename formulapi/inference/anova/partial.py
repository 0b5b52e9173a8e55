"""Analysis of variance of types II and III, in which each term is tested after the others (Fox and Weisberg 2019)."""

import math
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np

from ..._support.arguments import choose
from ..._support.arrays import Floats
from ..._support.caller import warn
from ..._support.errors import FormulapiError, listing
from ...design.design import INTERCEPT, Design
from ...protocols import (
    Fitted,
    LeastSquares,
    LinearBasis,
    Regression,
    Responses,
    Stratified,
    TermSubsets,
    Termwise,
    Uncertainty,
    model_of,
)
from ...protocols.uncertainty import FTest, f_tail, wald_statistic
from ...report.numbers import Cell
from ...report.tables import AnovaTable
from ...structures.responses import Counts
from ..wald import uncertainty_of
from .multivariate import TESTS, partial_manova
from .repeated import RepeatedMeasures, repeated_effects
from .tables import chi_squared_tail, ratio
from .wald_tables import deviance_test, f_columns, needs_deviance

Hypotheses = dict[str, set[str]]  # for each term, the terms that are left out of both models compared
Statistic = Literal["F", "LR", "Wald", "Chisq", "Pillai", "Wilks", "Hotelling-Lawley", "Roy"]


def partial_anova(
    mod: Any,
    type: int | str = 2,
    *,
    test_statistic: Statistic | None = None,
    vcov: Any = None,
) -> AnovaTable:
    """Tests of each term after the other terms: `Anova` of R's car package.

    Parameters
    ----------
    mod : any fit with a model matrix
        An `aov` with `Error(subject / within)` gives `RepeatedMeasures`, whose tests do not depend on the contrasts.
    type : {2, 3, "II", "III"}
        Type II leaves out the interactions that contain the term. Type III keeps them, and is only
        meaningful with contrasts that sum to zero, such as "contr.sum".
    test_statistic : {"LR", "F", "Wald", "Chisq"}, optional
        By default F for lm, the likelihood ratio for glm and intreg, Chisq for mixed models, and else Wald.
        Several responses take "Pillai", "Wilks", "Hotelling-Lawley" or "Roy".
    vcov : matrix, function or str, optional
        A robust covariance, which gives Wald tests.

    Examples
    --------
    >>> import formulapi as fp
    >>> fp.partial_anova(fp.lm("mpg ~ wt + factor(cyl)", fp.data("mtcars")))["Sum Sq"].round(1).tolist()
    [118.2, 95.3, 183.1]
    """
    numeral = {"2": "II", "II": "II", "3": "III", "III": "III"}.get(str(type).removesuffix(".0"))
    if numeral is None:
        raise FormulapiError(f"`type` must be 2 or 3, not {type!r}. The fit's own anova() gives type I.")
    if isinstance(mod, Fitted) and isinstance(several := mod._model, Responses):
        statistic = choose("test_statistic", test_statistic or TESTS[0], TESTS)
        if vcov is not None or several.first.rank < len(several.first.coef):
            raise FormulapiError(f"Multivariate tests take no `vcov` and no aliased terms. {several.way_to_one}")
        return partial_manova(several, _hypotheses(several.first, numeral, False), statistic, numeral)
    if isinstance(mod, Fitted) and isinstance(mod._model, Stratified):
        if vcov is not None or test_statistic not in (None, "F"):
            raise FormulapiError("Repeated measures have only F tests. Leave out `vcov` and `test_statistic`.")
        return RepeatedMeasures.of(repeated_effects(mod._model, numeral), numeral)
    model = model_of(mod, Termwise, "partial_anova")
    known = tuple(dict.fromkeys(("F",) * bool(model.small_sample) + model.anova_tests))
    statistic = choose("test_statistic", test_statistic or known[0], known)
    is_own_f = statistic == "F" and bool(model.small_sample or model.df_methods)
    is_wald = vcov is not None or statistic in ("Wald", "Chisq") or is_own_f
    hypotheses = _hypotheses(model, numeral, is_wald)
    title, tests, notes = "Analysis of Deviance Table", "Wald chisquare tests" if statistic == "Chisq" else "tests", []
    if not is_wald:
        columns = _comparisons(model_of(mod, TermSubsets, "partial_anova"), hypotheses, statistic)
        if isinstance(model, LeastSquares):
            title = "Anova Table"
        elif statistic == "F":
            notes = ["Error estimate based on Pearson residuals \n"]
    elif is_own_f and vcov is None and needs_deviance(model):
        columns, notes = _deviance_tests(model, hypotheses), model.uncertainty.note
    elif is_own_f and vcov is None and not model.small_sample and "kenward-roger" in model.df_methods:  # as in car
        found = _wald_tests(model, hypotheses, model.uncertainty_by_df_method("kenward-roger"), statistic)
        columns = {"F": found["F"], "Df": found["Df"], "Df.res": found["Den Df"], "Pr(>F)": found["Pr(>F)"]}
        tests = "Wald F tests with Kenward-Roger df"
    else:
        uncertainty = uncertainty_of(mod, vcov, "wald")
        columns, notes = _wald_tests(model, hypotheses, uncertainty, statistic), uncertainty.note_unless_given
    heading = "\n".join([f"{title} (Type {numeral} {tests})\n\nResponse: {model.response_name}", *notes])
    return AnovaTable(heading, [*hypotheses, "Residuals"][: len(columns["Df"])], columns)


def _hypotheses(model: Termwise, numeral: str, is_wald: bool) -> Hypotheses:
    if model.rank < len(model.coef):
        if numeral == "III":
            raise FormulapiError("Some coefficients are aliased, so only type=2 is defined. Or drop their terms.")
        if is_wald and not isinstance(model, LinearBasis):
            raise FormulapiError("Some coefficients are aliased, so this fit has no Wald tests. Drop their terms.")
    terms = model.design.terms
    if numeral == "II":
        tested = [term for term in terms if term.pieces]
        return {term.label: {other.label for other in tested if term.variables < other.variables} for term in tested}
    _warn_of_reference_levels(model.design)
    tests_intercept = (is_wald or isinstance(model, LeastSquares)) and INTERCEPT in model.term_places
    return {term.label: set() for term in terms if term.pieces or tests_intercept}


def _deviance_tests(model: Termwise, hypotheses: Hypotheses) -> dict[str, Sequence[Cell]]:
    design = model.design
    kept = {label: set(design.columns) - left_out for label, left_out in hypotheses.items()}
    nested = [(design.keeping(labels), design.keeping(labels - {label})) for label, labels in kept.items()]
    return f_columns([deviance_test(model, *pair, model.frame) for pair in nested], "F")


def _warn_of_reference_levels(design: Design) -> None:
    """A term inside an interaction is tested where the other factors' columns are zero."""
    factors = {
        piece.variable: None
        for outer in design.terms
        for piece in outer.pieces
        if piece.contrast is not None
        and not np.allclose(piece.contrast.sum(axis=0), 0)
        and any(inner.pieces and inner.variables <= outer.variables - {piece.variable} for inner in design.terms)
    }
    if factors:
        advice = ", ".join(f'{name!r}: "contr.sum"' for name in factors)
        warn(
            f"The contrasts of {listing(factors)} do not sum to zero, so type III tests of the terms inside their "
            f"interactions depend on the reference levels. Refit with contrasts={{{advice}}}, or use type=2."
        )


def _comparisons(model: TermSubsets, hypotheses: Hypotheses, statistic: str) -> dict[str, Sequence[Cell]]:
    fit_terms, every = model.submodels(model.frame, model.design), set(model.design.columns)
    gains: list[Cell] = []
    dfs = []
    for label, left_out in hypotheses.items():
        larger = fit_terms(every - left_out) if left_out else model.as_submodel()
        smaller = fit_terms(every - left_out - {label})
        dfs.append(larger.size - smaller.size)
        gains.append(max(0.0, smaller.deviance - larger.deviance) if dfs[-1] else None)
    if statistic == "LR" or not isinstance(model, Regression):
        dispersion = model.dispersion if isinstance(model, Regression) else 1
        ratios = [None if gain is None else gain / dispersion for gain in gains]
        p_values = [None if x is None else chi_squared_tail(x, df) for x, df in zip(ratios, dfs, strict=True)]
        return {"LR Chisq": ratios, "Df": dfs, "Pr(>Chisq)": p_values}
    residual_sum = model.deviance if model.is_linear else float(np.square(model.pearson_residuals).sum())
    values = [
        None if gain is None else ratio(gain * model.df_residual, df * residual_sum)
        for gain, df in zip(gains, dfs, strict=True)
    ]
    return {"Sum Sq": [*gains, residual_sum], **_f_columns(values, dfs, model.df_residual, "F value")}


def _f_columns(
    values: Sequence[Cell], dfs: Sequence[float], residual_df: float, header: str
) -> dict[str, Sequence[Cell]]:
    p_values = [None if f is None else f_tail(f, df, residual_df) for f, df in zip(values, dfs, strict=True)]
    return {"Df": [*dfs, residual_df], header: [*values, None], "Pr(>F)": [*p_values, None]}


def _wald_tests(
    model: Termwise, hypotheses: Hypotheses, uncertainty: Uncertainty, statistic: str
) -> dict[str, Sequence[Cell]]:
    columns, is_known = model.term_places, model.coef.notna().to_numpy()
    given = np.nan_to_num(model.coef.to_numpy()), np.where(np.outer(is_known, is_known), uncertainty.covariance, 0)
    values, dfs, tests = [], [], []
    for label, left_out in hypotheses.items():
        own, others = columns[label].tolist(), [column for other in left_out for column in columns[other]]
        change: Floats = np.eye(len(is_known))
        estimates, covariance = given
        if isinstance(model, LinearBasis) and not is_known.all():  # the columns that stay in the model come first
            change = model.predictor.factorization.aliasing_first((own + others)[::-1])
            own, others = ([column for column in each if change[column].any()] for each in (own, others))
            estimates, covariance = change @ estimates, change @ covariance @ change.T
        whole, rest = (
            wald_statistic(estimates[each], covariance[np.ix_(each, each)]) for each in (own + others, others)
        )
        rows = np.eye(len(estimates))[own]  # then made uncorrelated with the terms that are left out
        if not math.isnan(rest):
            rows[:, others] = -np.linalg.solve(covariance[np.ix_(others, others)], covariance[np.ix_(others, own)]).T
        values.append(whole - rest if own else math.nan)
        dfs.append(len(own))
        tests.append(uncertainty.f_test(rows @ change, whole - rest) if own else FTest(math.nan, 0, model.df_residual))
    if statistic == "Chisq":
        return {"Chisq": values, "Df": dfs, "Pr(>Chisq)": list(map(chi_squared_tail, values, dfs))}
    if uncertainty.is_normal or (statistic != "F" and isinstance(model.response, Counts) and not uncertainty.df.name):
        return {"Df": dfs, "Chisq": values, "Pr(>Chisq)": list(map(chi_squared_tail, values, dfs))}
    if {test.denominator_df for test in tests} <= {model.df_residual}:
        return _f_columns([test.statistic for test in tests], dfs, model.df_residual, "F")
    if "Chisq" in model.anova_tests:  # as in car's table, but the p-value is that of F
        return {"Chisq": values, **f_columns(tests, "F")}
    return f_columns(tests, "F")
