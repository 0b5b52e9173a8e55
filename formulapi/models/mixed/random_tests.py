"""Likelihood-ratio tests of the random terms, as lmerTest's `ranova` (Kuznetsova, Brockhoff and Christensen 2017)."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ..._support.errors import FormulapiError
from ...design.variables import survey
from ...formula.deparse import deparse, wrapped
from ...formula.parser import parse_formula
from ...formula.terms import terms_of
from ...inference.anova.tables import chi_squared_tail
from ...protocols import Model, StructuredErrors, model_of
from ...report.numbers import Cell
from ...report.tables import AnovaTable
from .linear import LinearMixedModel
from .terms import groupings_in


class _Written(NamedTuple):
    """One random term, each of whose slopes is a product of variables."""

    has_intercept: bool
    slopes: Sequence[tuple[str, ...]]
    group: str

    def __str__(self) -> str:
        effects = ["0"] * (not self.has_intercept) + [":".join(each) for each in self.slopes]
        return f"({' + '.join(effects) or 1} | {self.group})"


def _written_terms(model: LinearMixedModel) -> Iterator[_Written]:
    for special in terms_of(model.call.formula).specials:
        own = special.terms
        for group in map(":".join, groupings_in(special)):
            if special.kind == "||":
                yield from [_Written(True, (), group)] * own.has_intercept
                yield from (_Written(False, [slope], group) for slope in own.terms)
            else:
                yield _Written(own.has_intercept, own.terms, group)


def _reductions(term: _Written, reduces: bool) -> Iterator[tuple[str, list[_Written]]]:
    """Each test's label, and what it leaves of the term. A slope inside an interaction stays."""
    if not (reduces and term.slopes):
        yield str(term), []
        return
    for slope in term.slopes:
        if not any(set(slope) < set(other) for other in term.slopes):
            left = term._replace(slopes=[each for each in term.slopes if each != slope])
            yield f"{':'.join(slope)} in {term}", [left] * bool(left.slopes or left.has_intercept)


def _formula(model: LinearMixedModel, terms: Sequence[_Written]) -> str:
    fixed = replace(terms_of(model.call.formula), specials=()).formula()
    return " + ".join([deparse(fixed), *map(str, terms)])


def _refitted(model: LinearMixedModel, terms: Sequence[_Written]) -> tuple[int, float]:
    """The parameter count and the log-likelihood with these random terms, on the same rows and fixed columns."""
    if not terms:
        rise = model.linear.deviance(np.zeros(model.random.roots.count))[0] - model.optimum.value
        return model.rank + 1, model.loglik - rise / 2
    call = replace(model.call, formula=parse_formula(_formula(model, terms), model.reading.grammar))
    bare = replace(call, arguments={**call.arguments, "contrasts": None})
    parts = model.reading.design(bare, model.frame.recipe, survey(model.frame)).parts
    found = model.estimate(call, model.frame, replace(model.design, parts=parts), model.is_restricted)
    return found.parameter_count, found.loglik


def ranova(model: Any, reduce_terms: bool = True) -> AnovaTable:
    """Test each random term of a fit from `lmer` by the likelihood ratio, restricted if the fit is by REML.

    A variance of zero is on the edge of its range. So with `small_sample` the p-value is that of an equal mixture of
    chi-squared on Df and Df - 1 (Stram and Lee 1994). Without, it is lmerTest's plain chi-squared, which is larger.

    Parameters
    ----------
    model : MixedFit
    reduce_terms : bool
        Whether to take the slopes out of a term one at a time, or to take out each term whole.

    Examples
    --------
    >>> import formulapi as fp
    >>> fit = fp.lmer("weight ~ Time + Diet + (Time | Chick)", fp.data("ChickWeight"))
    >>> fp.ranova(fit)["LRT"].dropna().round().to_dict()
    {'Time in (Time | Chick)': 780.0}
    """
    fitted = model_of(model, Model, "ranova")
    if not isinstance(fitted, LinearMixedModel) or isinstance(fitted, StructuredErrors):
        raise FormulapiError(f"ranova takes a fit from lmer, not {fitted.title}. Compare two fits with anova.")
    terms, full = list(_written_terms(fitted)), (fitted.parameter_count, fitted.loglik)
    labels, rows = ["<none>"], list[tuple[Cell, ...]]([(*full, 2 * (full[0] - full[1]), None, None, None)])
    for place, term in enumerate(terms):
        for label, left in _reductions(term, reduce_terms):
            count, loglik = _refitted(fitted, [*terms[:place], *left, *terms[place + 1 :]])
            statistic, df = max(2 * (full[1] - loglik), 0), full[0] - count
            p_value = chi_squared_tail(statistic, df) if df > 0 else None
            if fitted.small_sample and p_value is not None and statistic > 1e-6:
                p_value = (p_value + (chi_squared_tail(statistic, df - 1) if df > 1 else 0)) / 2
            labels.append(label)
            rows.append((count, loglik, 2 * (count - loglik), statistic, df, p_value))
    formula = wrapped(parse_formula(_formula(fitted, terms), fitted.reading.grammar))
    heading = f"ANOVA-like table for random-effects: Single term deletions\n\nModel:\n{formula}"
    columns = dict(zip(("npar", "logLik", "AIC", "LRT", "Df", "Pr(>Chisq)"), zip(*rows, strict=True), strict=True))
    note = "P-values use an equal mixture of chi-squared on Df and Df - 1 (Stram and Lee 1994)."
    return AnovaTable(heading, labels, columns, _footer=[note] * bool(fitted.small_sample))
