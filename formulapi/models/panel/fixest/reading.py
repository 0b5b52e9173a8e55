"""fixest's formulas, `y ~ x | effects | endogenous ~ instruments`, and its arguments for the covariance."""

import re
from collections.abc import Mapping
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np

from ...._support.arguments import choose
from ...._support.arrays import Integers
from ...._support.errors import FormulapiError, listing
from ....design.design import Design
from ....design.prepare import Reading
from ....design.relearn import fold_source
from ....design.variables import survey
from ....evaluate.expression import blamed_on, columns_in
from ....formula import nodes
from ....formula.deparse import deparse
from ....formula.nodes import Argument, Call, Chain, Formula, Index, Node, Number, Parentheses, Part
from ....formula.terms import NO_TERMS, Terms, tidied
from ....frame.assemble import training_frame
from ....frame.call import ModelCall
from ....frame.frame import Frame
from ....frame.recipe import Recipe, make_recipe
from ..clusters import Ways, bound_clusters, factor_terms
from ..covariance import Corrections
from ..formulas import terms_with_instruments
from ..tables import INSTRUMENTS, without_intercept, without_shifts, without_weightless
from .indicators import Indicator, IndicatorBinder, as_columns, with_indicators

EFFECTS, ENDOGENOUS, EXCLUDED = (
    Part("effects", "codes"),
    Part("endogenous", "columns"),
    Part("instruments", "columns", "~"),
)
_KINDS = {
    **dict.fromkeys(["iid", "standard", "normal", "const"], "iid"),
    **dict.fromkeys(["hetero", "white"], "hetero"),
    **{kind.lower(): kind for kind in ("HC0", "HC1", "HC2", "HC3")},
    "hc": "HC0",
}
_WAYS = {"cluster": 1, "twoway": 2, "threeway": 3, "fourway": 4}


def _with_powers(node: Node) -> Node:
    """fixest reads `x^2` as `I(x^2)`."""
    match node:
        case Chain((Parentheses(), Number()), ("^",)):
            raise FormulapiError(
                f"`{deparse(node)}` is a power to fixest, but crosses terms in lm. Write I({deparse(node)}) for the "
                "power, or cross the terms with *."
            )
        case Chain((_, Number()), ("^",)):
            return Call("I", (Argument(node),))
        case Chain(operands, operators):
            return Chain(tuple(map(_with_powers, operands)), operators)
        case Parentheses(inner):
            return Parentheses(_with_powers(inner))
    return node


def effect_terms(formula: Formula) -> Terms:
    if (node := dict(formula.parts).get(EFFECTS)) is None:
        return NO_TERMS
    terms = factor_terms(node)
    for label, variable in terms.variables.items():
        if isinstance(variable, Index) and variable.bracket != "$":
            raise FormulapiError(f"`{label}` asks for absorbed slopes. Put i(factor, variable) among the regressors.")
    if terms.offsets:
        raise FormulapiError("The formula's part for effects takes no offset. Put it in the first part.")
    return terms


class FixestReading(Reading):
    def terms(self, call: ModelCall) -> tuple[Terms, dict[str, Terms]]:
        formula = call.formula
        first, parts = _with_powers(formula.predictors), {part: _with_powers(node) for part, node in formula.parts}
        last = [Number(1)] * bool(effect_terms(formula).terms)  # the effects hold an intercept, whatever is written
        if ENDOGENOUS not in parts:
            return terms_with_instruments(formula, [first, *last], [])
        return terms_with_instruments(formula, [parts[ENDOGENOUS], first, *last], [parts[EXCLUDED], first, *last])

    def tidied(self, formula: Formula) -> Formula:
        terms, parts = (
            effect_terms(formula),
            {part: _with_powers(node) for part, node in formula.parts if part != EFFECTS},
        )
        found = tidied(replace(formula, predictors=_with_powers(formula.predictors)).with_parts(parts))
        products = [nodes.join("^", [terms.variables[label] for label in term]) for term in terms.terms]
        return found.with_parts(dict(found.parts) | ({EFFECTS: nodes.join("+", products)} if products else {}))

    def frame_with_clusters(self, call: ModelCall, binder: IndicatorBinder, clusters: Any) -> tuple[Frame, Ways]:
        """As in fixest, a row goes if its cluster is missing or its weight is zero."""
        (terms, parts), effects = self.terms(call), effect_terms(call.formula)
        if INSTRUMENTS in parts:
            _refuse_overlap(call.formula, parts[INSTRUMENTS])
        rows = {name: call.arguments[name] for name in ("subset", "weights", "offset", "na_action")}
        recipe = make_recipe(binder, terms, *parts.values(), effects, **rows)
        ways, variables = ([], {}) if clusters is None else bound_clusters(clusters, binder)
        recipe = replace(recipe, variables={**variables, **recipe.variables, **binder.slopes})
        frame = training_frame(recipe, binder.source.reader, binder.index)
        if frame.rows.selected is not None and recipe.learned:
            frame = training_frame(_learned_in_subset(frame, frame.rows.selected, call), frame.reader, binder.index)
        return without_weightless(self.finish(call, frame)), ways

    def design_with_indicators(self, call: ModelCall, frame: Frame, indicators: dict[str, Indicator]) -> Design:
        terms, parts = self.terms(call)
        used = {label for each in (terms, *parts.values()) for term in each.terms for label in term}
        found = survey(replace(frame, stores={label: frame.stores[label] for label in used}))
        design = without_shifts(self.design(call, frame.recipe, as_columns(found, indicators, terms.has_intercept)))
        design = with_indicators(design, found, indicators) if indicators else design
        if INSTRUMENTS in parts:
            exogenous = {term.variables for term in design.parts[INSTRUMENTS].terms}
            ordered = sorted(design.terms, key=lambda term: (bool(term.pieces), term.variables in exogenous))
            design = replace(design, terms=tuple(ordered))
        return without_intercept(design) if effect_terms(call.formula).terms else design


def _learned_in_subset(frame: Frame, rows: Integers, call: ModelCall) -> Recipe:
    """Unlike lm, fixest takes the subset first, so that `scale`, `poly` and the like see only its rows."""
    recipe, (source, columns) = frame.recipe, fold_source(frame, rows)
    binder, bounds = IndicatorBinder(source, call.workspace, columns), recipe.labelled()
    for label, node in recipe.learned.items():
        if any(column.is_learned for column in columns_in(bounds[label])):
            raise FormulapiError(
                f"`{label}` could be worked out from all rows or from `subset`. Filter the data first, "
                "or make it a column."
            )
        with blamed_on(label):
            bounds[label] = binder.bind(node)
    return replace(
        recipe,
        variables={label: bounds[label] for label in recipe.variables},
        offsets={label: bounds[label] for label in recipe.offsets},
        response=bounds.get(recipe.response_label),
        weights=bounds.get("(weights)"),
    )


def _refuse_overlap(formula: Formula, instruments: Terms) -> None:
    written = terms_with_instruments(formula, [_with_powers(dict(formula.parts)[ENDOGENOUS])], [])[0]
    if both := set(map(frozenset, written.terms)) & set(map(frozenset, instruments.terms)):
        raise FormulapiError(
            f"{listing(':'.join(sorted(term)) for term in both)} is endogenous, so it cannot also be an exogenous "
            f"regressor or an instrument in `{deparse(formula)}`. Write it once: y ~ x | e ~ z."
        )


def kind_of(vcov: str, effects: Ways) -> tuple[str, str | None]:
    """The kind of covariance that a text names, and the formula of its clusters."""
    name, tilde, variables = (part.strip() for part in vcov.partition("~"))
    if tilde and name in ("", *_WAYS):
        return "cluster", f"~ {variables}"
    if (key := vcov.strip().lower()) in _WAYS:
        if len(effects) < _WAYS[key]:
            raise FormulapiError(f'vcov="{key}" clusters by fixed effects, and there are too few. Write vcov="~ firm".')
        return "cluster", "~ " + " + ".join(map("^".join, effects[: _WAYS[key]]))
    if key not in _KINDS:
        raise FormulapiError(
            'As text, `vcov` must be "iid", "hetero", "HC0" to "HC3", "cluster", "twoway", or clusters such as '
            f'"~ firm + year", not {vcov!r:.60}. For autocorrelation pass newey_west after the fit, or see plm.'
        )
    return _KINDS[key], None


def chosen_covariance(vcov: Any, cluster: Any, se: Any, effects: Ways) -> tuple[str, Any]:
    """The kind of covariance and its clusters, from fixest's three ways to ask."""
    if sum(each is not None for each in (vcov, se)) > 1:
        raise FormulapiError("`vcov` and `se` are the same argument. Leave one out.")
    vcov = se if vcov is None else vcov
    if cluster is not None:
        if vcov is not None and not (isinstance(vcov, str) and vcov.lower() in _WAYS):
            raise FormulapiError("`cluster` and `vcov` each choose the covariance. Leave one out.")
        return "cluster", cluster
    if vcov is not None and not isinstance(vcov, str):
        raise FormulapiError("Here `vcov` must be text. Give a function or a matrix to summary, confint or tidy.")
    return kind_of(vcov or "iid", effects)


_OLD_NAMES = {"adj": "K_adj", "fixef_K": "K_fixef", "cluster_adj": "G_adj", "cluster_df": "G_df"}


def corrections_of(given: Any) -> Corrections:
    if given is None:
        return Corrections()
    if not isinstance(given, Mapping):
        raise FormulapiError('`ssc` must be a dict such as {"K_fixef": "full"}.')
    names = (_OLD_NAMES.get(name, name) for name in (str(key).replace(".", "_") for key in given))
    found = Corrections(
        **{choose("ssc", name, Corrections._fields): value for name, value in zip(names, given.values(), strict=True)}
    )
    for name in ("K_adj", "K_exact", "G_adj"):
        if not isinstance(getattr(found, name), bool | np.bool_):
            raise FormulapiError(f"In `ssc`, {name} must be True or False.")
    choose("G_df", found.G_df, ("min", "conventional"))
    if not (isinstance(found.t_df, Real) and found.t_df > 0):
        choose("t_df", found.t_df, ("min", "conventional"))
    return found._replace(
        K_fixef=choose("K_fixef", re.sub("^nested$", "nonnested", str(found.K_fixef)), ("nonnested", "none", "full"))
    )
