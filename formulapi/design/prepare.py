"""From a recorded call to its model frame and design, for a formula in any number of parts."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from .._support.caller import warn
from ..evaluate.binder import Binder
from ..evaluate.expression import Bound
from ..evaluate.source import MemorySource
from ..formula.deparse import deparse
from ..formula.nodes import Formula, Node
from ..formula.terms import Terms, terms_of
from ..frame.assemble import training_frame
from ..frame.call import ModelCall
from ..frame.frame import Frame
from ..frame.recipe import Recipe, make_recipe
from .coding import make_design
from .design import Design
from .variables import Survey, refuse_misread_numbers, survey, warn_of_levels_spelled_alike

_ROW_ARGUMENTS = ("subset", "weights", "offset", "na_action")


@dataclass(frozen=True, eq=False)
class Reading:
    """How a model reads its call, where that differs from lm. The rows are those that are complete in every part."""

    response: Callable[[Binder, Node], Bound] = Binder.bind
    parts: Mapping[str, Callable[[ModelCall], Terms]] = field(default_factory=dict)  # arguments that are formulas
    specials: tuple[str, ...] = ()  # the special terms that it knows, such as "|"
    has_terms: bool = True  # if not, the right side is the model's own business
    finish: Callable[[ModelCall, Frame], Frame] = lambda call, frame: frame
    contrasts: Callable[[ModelCall, Survey], Mapping[str, Any] | None] = lambda call, _: call.arguments.get("contrasts")

    def terms(self, call: ModelCall) -> tuple[Terms, dict[str, Terms]]:
        """Those of the formula, and of each part that gets a design: an argument's, or a special term's."""
        terms = terms_of(call.formula) if self.has_terms else Terms(call.formula.response, {}, (), (), False)
        inside = {deparse(special.node): special.terms for special in terms.specials}
        return terms, {name: read(call) for name, read in self.parts.items()} | inside

    def tidied(self, formula: Formula) -> Formula:
        """An updated formula as the new call should show it."""
        return terms_of(formula).formula() if self.has_terms else formula

    def written_parts(self, call: ModelCall) -> dict[str, str]:
        """The arguments that are formulas, written out so that they no longer follow the main one."""
        return {name: deparse(read(call).formula()) for name, read in self.parts.items()}

    def recipe(self, call: ModelCall, binder: Binder) -> Recipe:
        terms, parts = self.terms(call)
        for power in (power for each in (terms, *parts.values()) for power in each.idle_powers):
            warn(f"In a formula ^ crosses terms, so `{power}` raises nothing to a power. For that, write I({power}).")
        groups = [special.groups for special in terms.specials if special.groups is not None]
        rows = {name: call.arguments.get(name) for name in _ROW_ARGUMENTS}
        return make_recipe(
            binder, terms, *parts.values(), *groups, read_response=self.response, specials=self.specials, **rows
        )

    def design(self, call: ModelCall, recipe: Recipe, found: Survey) -> Design:
        terms, parts = self.terms(call)
        coded = {label for each in (terms, *parts.values()) for term in each.terms for label in term}
        found = {label: variable for label, variable in found.items() if label in coded}
        refuse_misread_numbers(found, recipe.variables)
        warn_of_levels_spelled_alike(found, recipe.variables)
        contrasts = self.contrasts(call, found)
        design = make_design(terms, found, contrasts)
        given = dict.fromkeys(self.parts, contrasts)  # as in lme4, a special term keeps its factors' own contrasts
        return replace(design, parts={name: make_design(each, found, given.get(name)) for name, each in parts.items()})

    def frame(self, call: ModelCall, binder: Binder, columns: Mapping[str, Bound] | None = None) -> Frame:
        """`columns` are the variables of a formula that has no terms."""
        recipe = self.recipe(call, binder)
        recipe = recipe if columns is None else replace(recipe, variables=columns)
        return self.finish(call, training_frame(recipe, binder.source.reader, binder.index))

    def prepare(self, call: ModelCall, keep_unused_levels: bool = False) -> tuple[Frame, Design]:
        frame = self.frame(call, Binder(MemorySource(call.table), call.workspace))
        return frame, self.design(call, frame.recipe, survey(frame, keep_unused_levels))


prepare = Reading().prepare
