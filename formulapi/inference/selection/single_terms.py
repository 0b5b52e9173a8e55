"""Single term deletions and additions (Chambers and Hastie 1992, chapter 6)."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, Literal, get_args

from ..._support.arguments import choose
from ..._support.caller import warn
from ..._support.errors import FormulapiError, listing
from ...formula.deparse import wrapped
from ...formula.terms import Term, Terms, term_code, terms_of
from ...frame.frame import Frame
from ...protocols import FTest, LeastSquares, LinearBasis, Regression, Submodel, Submodels, TermSubsets, model_of
from ...protocols.uncertainty import f_tail
from ...report.numbers import Cell, format_number
from ...report.tables import AnovaTable
from ..anova.score_statistic import score_statistic
from ..anova.tables import chi_squared_tail, ratio, warn_if_f_is_unsuitable
from ..anova.wald_tables import f_columns, fitted_alike, submodel_test
from ..wald import warn_if_approximate

Test = Literal["none", "F", "Chisq", "LRT", "Rao"]


@dataclass(frozen=True)
class Criterion:
    """AIC with the penalty `k`; Mallows' Cp if the variance `scale` is known."""

    k: float = 2
    scale: float = 0

    def __post_init__(self) -> None:
        if not all(isinstance(x, Real) and 0 <= float(x) < math.inf for x in (self.k, self.scale)):
            raise FormulapiError(f"`k` and `scale` must be numbers of at least 0, not {self.k!r} and {self.scale!r}.")

    def score(self, model: TermSubsets, submodel: Submodel, rows: int) -> float:
        """The criterion, up to a constant."""
        return model.misfit(submodel.deviance, rows, self.scale) + self.k * submodel.size

    def of(self, model: TermSubsets) -> float:
        return model.criterion(self.k, self.scale)


def extract_aic(fit: Any, scale: float = 0, k: float = 2) -> tuple[float, float]:
    """The number of coefficients and the criterion that `step` minimises: R's `extractAIC`.

    For lm it differs from `fit.aic` by a constant.

    Examples
    --------
    >>> import formulapi as fp
    >>> rank, aic = fp.extract_aic(fp.lm("dist ~ speed", fp.data("cars")))
    >>> rank, round(aic, 2)
    (2, 275.26)
    """
    model = model_of(fit, TermSubsets, "extract_aic")
    return model.as_submodel().size, Criterion(k, scale).of(model)


def droppable(terms: Sequence[Term], protected: Sequence[Term] = ()) -> list[Term]:
    """The terms that are not part of a higher one."""
    sets, kept = [set(term) for term in terms], set(map(frozenset, protected))
    higher = [other for other in sets if len(other) > 1]
    return [
        term
        for term, own in zip(terms, sets, strict=True)
        if own not in kept and not any(own < other for other in higher)
    ]


def addable(terms: Sequence[Term], scope: Sequence[Term]) -> list[Term]:
    """The terms of `scope` that are absent, and have no absent part."""
    present = set(map(frozenset, terms))
    absent = {frozenset(term): term for term in scope if frozenset(term) not in present}
    return [term for own, term in absent.items() if len(own) == 1 or not any(other < own for other in absent)]


def scope_terms(model: TermSubsets, scope: Any) -> Terms:
    """The terms of a formula in which `.` is the fit's own, of a list of labels, or of another fit."""
    if isinstance(scope, list | tuple) and all(isinstance(label, str) for label in scope):
        scope = "~" + " + ".join(scope or ["1"])
    scope = getattr(scope, "formula", scope)
    text = f"~ {scope}" if isinstance(scope, str) and "~" not in scope else scope
    formula = model.call.updated_formula(text)
    if formula.parts != model.call.formula.parts:
        raise FormulapiError("`scope` chooses among the terms of the formula's first part. Change others by update.")
    return terms_of(replace(formula, grammar=model.reading.grammar))


def drop1(object: Any, scope: Any = None, *, test: Test = "none", k: float = 2, scale: float = 0) -> AnovaTable:
    """The effect of dropping each term.

    Parameters
    ----------
    object : fit from lm, aov, glm, rq, rlm, intreg or hetlm
    scope : str or list of str, optional
        The terms to try. By default, those that are not part of an interaction.
    test : {"none", "F", "Chisq", "LRT", "Rao"}
        "Rao" is the score test of a glm. For rq, rlm or `small_sample`, "F" is Wald's, by the fit's own uncertainty.
    k : float
        The penalty for each coefficient: 2 gives AIC, and log(n) BIC.
    scale : float
        The error variance if it is known, which gives Mallows' Cp.

    Examples
    --------
    >>> import formulapi as fp
    >>> fp.drop1(fp.lm("mpg ~ wt + hp", fp.data("mtcars")))
    Single term deletions
    <BLANKLINE>
    Model:
    mpg ~ wt + hp
           Df Sum of Sq    RSS    AIC
    <none>              195.05 63.840
    wt      1   252.627 447.67 88.427
    hp      1    83.274 278.32 73.217
    """
    model = model_of(object, TermSubsets, "drop1")
    own = {frozenset(term): term for term in terms_of(model.call.formula).terms}
    wanted = droppable(list(own.values())) if scope is None else scope_terms(model, scope).terms
    if absent := [":".join(term) for term in wanted if frozenset(term) not in own]:
        raise FormulapiError(f"`scope` has terms that are not in the model: {listing(absent)}.")
    terms, criterion = [own[frozenset(term)] for term in wanted], Criterion(k, scale)
    return model.deletion_table(list(map(":".join, terms)), test, lambda: deletions(model, terms, test, criterion))


def add1(object: Any, scope: Any, *, test: Test = "none", k: float = 2, scale: float = 0) -> AnovaTable:
    """The effect of adding each term.

    Parameters
    ----------
    object : fit from lm, aov, glm, rq, rlm, intreg or hetlm
    scope : str or list of str
        A formula of the terms to try, such as `"~ . + z"`, or their labels.
    test, k, scale
        As for `drop1`.

    Examples
    --------
    >>> import formulapi as fp
    >>> fp.add1(fp.lm("mpg ~ wt", fp.data("mtcars")), "~ . + hp + qsec")
    Single term additions
    <BLANKLINE>
    Model:
    mpg ~ wt
           Df Sum of Sq    RSS    AIC
    <none>              278.32 73.217
    hp      1    83.274 195.05 63.840
    qsec    1    82.858 195.46 63.908
    """
    model = model_of(object, TermSubsets, "add1")
    own, offered = terms_of(model.call.formula).terms, scope_terms(model, scope).terms
    is_list = isinstance(scope, list | tuple)
    wanted = [term for term in offered if addable(own, [term])] if is_list else addable(own, offered)
    if not wanted:
        raise FormulapiError('`scope` has no term to add. Name some, as in "~ . + z".')
    return additions(model, wanted, test, Criterion(k, scale))


def deletions(model: TermSubsets, terms: Sequence[Term], test: str, criterion: Criterion) -> AnovaTable:
    fit_terms, every = model.submodels(model.frame, model.design), set(model.design.columns)
    labels = [":".join(term) for term in terms]
    smaller = [fit_terms(every - {label}) for label in labels]
    base = model.as_submodel()
    scores = (score_statistic(model.design, model.frame, each) for each in smaller)
    others = dict(zip(labels, smaller, strict=True))
    if _is_wald(model, test) and isinstance(model, LinearBasis):
        tests = [submodel_test(model, model.design.keeping(every - {label}), model.frame) for label in labels]
        return _with_f(_table(model, "deletions", base, others, (), model.nobs, "none", criterion), model, tests)
    return _table(model, "deletions", base, others, scores, model.nobs, test, criterion)


def additions(
    model: TermSubsets, terms: Sequence[Term], test: str, criterion: Criterion, fold: Frame | None = None
) -> AnovaTable:
    if not isinstance(model.frame, Frame):
        raise FormulapiError("Adding terms needs the rows in memory. Fit the larger model, and compare them by anova.")
    labels = [":".join(term) for term in terms]
    added = " + ".join(map(term_code, terms))
    call = replace(model.call, arguments={**model.call.arguments, **model.reading.written_parts(model.call)})
    frame, design = model.reading.prepare(call.with_formula(call.updated_formula(f"~ . + {added}")))
    frame = frame if fold is None else fold
    if len(frame) < len(model.frame):
        warn(f"The terms to add have missing values, so only {len(frame)} of {len(model.frame)} rows are compared.")
    label_of = {term.variables: term.label for term in design.terms}
    fit_terms = model.submodels(frame, design)
    present = {label_of[term.variables] for term in model.design.terms}
    sets, base = [present | {label_of[frozenset(term)]} for term in terms], fit_terms(present)
    larger, scores = list(map(fit_terms, sets)), (score_statistic(design.keeping(each), frame, base) for each in sets)
    rows = frame.weighted_count
    others = dict(zip(labels, larger, strict=True))
    if _is_wald(model, test) and isinstance(model, Submodels):
        inner = design.keeping(present)
        tests = [submodel_test(fitted_alike(model, frame, design.keeping(each)), inner, frame) for each in sets]
        return _with_f(_table(model, "additions", base, others, (), rows, "none", criterion), model, tests)
    return _table(model, "additions", base, others, scores, rows, test, criterion)


def _is_wald(model: TermSubsets, test: str) -> bool:
    """Whether the test rests on the larger model's uncertainty: a corrected one, or that of a loss such as rq's."""
    return choose("test", test, get_args(Test)) == "F" and bool(model.small_sample or not model.submodel_tests)


def _with_f(table: AnovaTable, model: LinearBasis, tests: Sequence[FTest | None]) -> AnovaTable:
    """The table with Wald's F tests, each by the uncertainty of the larger model."""
    warn_if_approximate(model)
    heading = "\n".join([table.heading, *model.uncertainty.note])
    return replace(table, heading=heading, columns={**table.columns, **f_columns([None, *tests])})


def _table(
    model: TermSubsets,
    title: str,
    base: Submodel,
    others: dict[str, Submodel],
    score_statistics: Iterable[float],  # worked out only if asked for
    rows: int,
    test: str,
    criterion: Criterion,
) -> AnovaTable:
    is_of_squares = isinstance(model, LeastSquares)
    if (test := choose("test", test, get_args(Test))) not in ("none", *model.submodel_tests):
        why = "" if model.submodel_tests else ", whose loss is no likelihood"
        way_out = 'test="F" or ' * (_is_wald(model, "F") and isinstance(model, LinearBasis))
        raise FormulapiError(f'test="{test}" is not valid for {model.title}{why}. Use {way_out}partial_anova.')
    every = [base, *others.values()]
    pairs = [(other, base) if title == "deletions" else (base, other) for other in others.values()]
    dfs = [larger.size - smaller.size for smaller, larger in pairs]
    gains = [max(0.0, smaller.deviance - larger.deviance) for smaller, larger in pairs]
    scores, deviances = [criterion.score(model, each, rows) for each in every], [each.deviance for each in every]
    columns: dict[str, Sequence[Cell]] = {"Df": [None, *dfs]}
    if isinstance(model, Regression) and not is_of_squares:
        columns["Deviance"] = deviances
        if not math.isnan(model.aic):
            columns["AIC"] = [score - scores[0] + criterion.of(model) for score in scores]
    else:
        columns |= {"Sum of Sq": [None, *gains], "RSS": deviances} if is_of_squares else {}
        columns["Cp" if criterion.scale else "AIC"] = scores
    if test == "F":
        warn_if_f_is_unsuitable(model)
        left = [rows - larger.size for _, larger in pairs]
        values = [
            ratio(gain * rest, df * pair[1].deviance) if df else None
            for gain, df, rest, pair in zip(gains, dfs, left, pairs, strict=True)
        ]
        p_values = [None if f is None else f_tail(f, df, rest) for f, df, rest in zip(values, dfs, left, strict=True)]
        columns |= {"F value": [None, *values], "Pr(>F)": [None, *p_values]}
    elif test != "none":
        ratios = [
            max(0.0, model.misfit(a.deviance, rows, criterion.scale) - model.misfit(b.deviance, rows, criterion.scale))
            for a, b in pairs
        ]
        dispersion = criterion.scale or model.dispersion if isinstance(model, Regression) else 1
        if test == "Rao":
            ratios = [ratio(score, dispersion) for score in score_statistics]
            columns["Rao score" if dispersion == 1 else "scaled Rao sc."] = [None, *ratios]
        elif not is_of_squares:
            columns["LRT" if dispersion == 1 else "scaled dev."] = [None, *ratios]
        columns["Pr(>Chi)"] = [
            None,
            *(chi_squared_tail(x, df) if df else None for x, df in zip(ratios, dfs, strict=True)),
        ]
    scale = f"\n\nscale:  {format_number(criterion.scale)} \n" if criterion.scale else ""
    return AnovaTable(
        f"Single term {title}\n\nModel:\n{wrapped(model.call.formula)}{scale}", ["<none>", *others], columns
    )
