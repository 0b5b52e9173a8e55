"""Predictions given some random terms: for fitted groups, new groups or the population, with their intervals.

The error of a prediction comes from the fixed and the random effects together (Henderson 1975). Twice the variance that
the estimated variances give the prediction is added (Kackar and Harville 1984; Prasad and Rao 1990), in the form that
uses each group's own residuals (Rao 2003). The degrees of freedom are Satterthwaite's.
"""

import math
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from ..._support.arrays import Floats, Integers
from ..._support.errors import FormulapiError, listing
from ...design.predictor import Estimate
from ...evaluate.expression import columns_in
from ...formula.deparse import deparse
from ...formula.parser import parse_formula
from ...formula.terms import terms_of
from ...frame.frame import Frame
from ...frame.recipe import Recipe
from ...numerics.degrees_of_freedom import matching_df
from ...protocols import Band, Clustered, Coverage, Model, Uncertainty
from ...structures.responses import Number, Response
from .model import MixedModel
from .solver.linear import LinearProblem
from .terms import groupings_in


def included_terms(model: MixedModel, re_form: Any) -> tuple[int, ...]:
    """The places of the terms that `re_form` names: all for None, and none for "~0" or NaN, which is R's NA."""
    if re_form is None:
        return tuple(model.every_term)
    if (isinstance(re_form, float) and math.isnan(re_form)) or (isinstance(re_form, str) and re_form == "NA"):
        return ()
    grammar = model.reading.grammar
    if not isinstance(re_form, str) or "~" not in re_form or (given := terms_of(parse_formula(re_form, grammar))).terms:
        raise FormulapiError('`re_form` must be None for all random terms, "~0" for none, or some, as in "~ (1 | g)".')
    found: set[int] = set()
    for special in given.specials:
        wanted = set(map(frozenset, special.terms.terms + ((),) * special.terms.has_intercept))
        for variables in groupings_in(special):
            own = {
                place: {each.variables for each in term.design.terms}
                for place, term in enumerate(model.random.terms)
                if set(term.grouping.variables) == set(variables)
            }
            own = {place: parts for place, parts in own.items() if parts <= wanted}
            if set().union(*own.values()) != wanted:
                known = listing(term.label for term in model.random.in_order())
                raise FormulapiError(f"`re_form` has `{deparse(special.node)}`, but the fit's terms are {known}.")
            found |= own.keys()
    return tuple(sorted(found))


@dataclass(frozen=True, eq=False, repr=False)
class Conditioned(Clustered):
    """A mixed model's predictions given the `included` terms. A new observation varies by the others too."""

    basis: MixedModel
    included: tuple[int, ...]
    allows_new: bool
    is_link: bool = False

    theory_intervals = ("confidence", "prediction")
    is_flexible = False

    @classmethod
    def of(cls, model: MixedModel, re_form: Any, allows_new: bool) -> Self:
        kind = cls if model.has_residual_variance else _OfCounts
        return kind(model.call, model.frame, model, included_terms(model, re_form), bool(allows_new))  # type: ignore[return-value]

    def with_groups(self, named: set[str]) -> Self:
        """Also given the terms whose groups are made of the `named` columns, and without the other groups."""
        model, variables = self.basis, self.basis.frame.recipe.variables
        included = tuple(
            place
            for place, term in enumerate(model.random.terms)
            if place in self.included
            or {column.name for label in term.grouping.variables for column in columns_in(variables[label])} <= named
        )
        needed = model.recipe_with(included, model.every_term).variables
        recipe = replace(model.frame.recipe, variables={label: variables[label] for label in needed})
        frame = replace(
            model.frame, recipe=recipe, stores={name: model.frame.stores[name] for name in recipe.variables}
        )
        return replace(self, frame=frame, included=included)

    def refit(self, frame: Frame) -> Self:
        return replace(self, frame=frame, basis=self.basis.refit(frame))

    def clusters(self) -> Integers:
        return self.basis.clusters()

    def observed(self, frame: Frame) -> Floats:
        return self.basis.observed(frame)

    def residuals(self) -> Floats:
        return super().residuals() if isinstance(self.response, Number) else self.basis.residuals()

    @property
    def response(self) -> Response:
        return self.basis.response

    def on_scale(self, type: str | None, kind: str | None) -> Model:
        if kind not in (None, "confidence") and type == "link":
            raise FormulapiError('An observation has no value on the link scale. Use type="response".')
        return replace(self, is_link=kind in (None, "confidence") and type != "response")

    def recipe_for(self, kind: str | None) -> Recipe:
        return self.basis.recipe_with(self.included, self.basis.every_term if kind == "prediction" else ())

    def _eta(self, frame: Frame) -> Floats:
        if self.allows_new and frame.recipe is not self.frame.recipe:
            for grouping in {self.basis.random.terms[place].grouping for place in self.included}:
                grouping.refuse_respellings(frame)
        # A fitted row of weight zero may be the only one of its group.
        return self.basis.eta_at(frame, self.included, self.allows_new or frame.recipe is self.frame.recipe)

    def mean_at(self, frame: Frame) -> Floats:
        return self._eta(frame) if self.is_link else self.basis.to_mean(self._eta(frame))

    def estimate_at(self, frame: Frame) -> Estimate:
        """As in lme4, the standard error for `small_sample=False` takes the variances as known."""
        model, eta = self.basis, self._eta(frame)
        if not self.included:
            error = model.link_estimate(frame).standard_error
        elif model.small_sample:
            error = self._error(frame, False)[0] + 0 * eta
        else:
            error = model.sigma * np.sqrt(self._moments(frame, False, model.linear, [model.parameters])[1][0]) + 0 * eta
        if self.is_link:
            return Estimate(eta, error)
        return Estimate(mean := model.to_mean(eta), error * np.abs(model.link.slope(eta, mean)))

    def with_uncertainty(self, uncertainty: Uncertainty) -> Self:
        if self.included:
            raise FormulapiError('`vcov` says nothing of the random effects, so it goes with re_form="~0".')
        return replace(self, basis=self.basis.with_uncertainty(uncertainty))

    def theory_band(self, frame: Frame, coverage: Coverage) -> Band:
        model, eta = self.basis, self._eta(frame)
        if not self.included and coverage.kind == "confidence":
            error, df = model.link_estimate(frame)[1], np.minimum(model.df_at(frame), np.full(len(frame), 1e15))
        else:
            error, df = self._error(frame, coverage.kind == "prediction")
        return model.band(frame, coverage, eta, error, df, self.is_link)

    def _error(self, frame: Frame, is_observation: bool) -> tuple[Floats, Floats]:
        """The root mean squared error of each row's prediction, and its degrees of freedom."""
        errors, (problem, _, sigma) = self.basis.variance_errors, self.basis.restricted_solution
        means, variances = self._moments(frame, is_observation, problem, errors.points)
        added = np.square(errors.changes(means) * (self.basis.scaling.unit / sigma)).sum(axis=0)
        squares = np.maximum(variances[0] + 2 * added, np.finfo(float).tiny)
        changes = errors.changes(variances) + np.outer(errors.scalings, variances[0])
        return sigma * np.sqrt(squares), matching_df(np.square(changes / squares).sum(axis=0))

    def _moments(self, frame: Frame, is_observation: bool, problem: LinearProblem, points: list[Floats]) -> Floats:
        """At each point, the predictions in the solver's units, and their error variances over the residual's."""
        model, random = self.basis, self.basis.random
        codes = random.codes(frame, self.included, allows_new=True)
        fixed, factors = model.scaling.columns(frame), random.factors(frame, codes, self.included)
        unknown = {}  # the columns of the effects about which the data say nothing
        for place in model.every_term if is_observation else self.included:
            is_unknown = (codes[random.roots.terms[place][0]] < 0) | (place not in self.included)
            if is_unknown.any():
                unknown[place] = random.terms[place].columns(frame) * is_unknown
        noise = model.noise_scale(frame) ** 2 if is_observation and model.has_residual_variance else 0
        found = np.empty((2, len(points), len(frame)))
        for point, mean, variance in zip(points, *found, strict=True):
            solved, roots = problem.solve(point), random.roots.by_term(point)
            mean[:] = fixed @ solved.fixed + sum(z.times(b) for z, b in zip(factors, solved.effects(), strict=True))
            variance[:] = solved.system.error_variances(factors, fixed) + noise
            variance += sum(np.square(roots[place] @ columns).sum(axis=0) for place, columns in unknown.items())
        return found


class _OfCounts(Conditioned):
    prediction_types = ("link", "response")
