"""From a recorded call to its model frame and design, for a formula in any number of parts."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from .._support.caller import warn
from ..evaluate.binder import Binder
from ..evaluate.expression import Bound
from ..evaluate.saved_table import SavedTable
from ..evaluate.source import MemorySource
from ..formula.deparse import deparse
from ..formula.nodes import Formula, Grammar, Node, Part
from ..formula.terms import NO_TERMS, Terms, terms_of, terms_of_parts, tidied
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
    parts: tuple[Part, ...] = ()  # of its formula, after the first
    formula_arguments: Mapping[str, Callable[[ModelCall], Terms]] = field(default_factory=dict)
    specials: tuple[str, ...] = ()  # such as "|" or "strata"
    smooths: tuple[str, ...] = ()  # the functions, such as "s", whose terms the model builds itself
    has_terms: bool = True  # if not, the model evaluates the right side itself
    finish: Callable[[ModelCall, Frame], Frame] = lambda call, frame: frame
    contrasts: Callable[[ModelCall, Survey], Mapping[str, Any] | None] = lambda call, _: call.arguments.get("contrasts")

    @property
    def grammar(self) -> Grammar:
        """The grammar with which the model's function records its call."""
        return Grammar(self.parts, self.specials, self.smooths)

    def terms(self, call: ModelCall) -> tuple[Terms, dict[str, Terms]]:
        """The terms of the first part, and by name those of each part, argument or special term that gets a design."""
        if not self.has_terms:
            return replace(NO_TERMS, response=call.formula.response), {}
        terms = terms_of(call.formula)
        further = {part.name: each for part, each in terms_of_parts(call.formula).items() if part.role != "codes"}
        further |= {name: read(call) for name, read in self.formula_arguments.items()}
        return terms, further | {
            deparse(each.node): each.terms for each in terms.specials if each.terms is not NO_TERMS
        }

    def tidied(self, formula: Formula) -> Formula:
        """An updated formula as the new call should show it."""
        return tidied(formula) if self.has_terms else formula

    def written_parts(self, call: ModelCall) -> dict[str, str]:
        """The arguments that are formulas, written out so that they no longer follow the main one."""
        return {name: deparse(read(call).formula()) for name, read in self.formula_arguments.items()}

    def recipe(self, call: ModelCall, binder: Binder) -> Recipe:
        terms, parts = self.terms(call)
        for power in (power for each in (terms, *parts.values()) for power in each.idle_powers):
            warn(f"In a formula ^ crosses terms, so `{power}` raises nothing to a power. For that, write I({power}).")
        codes = [special.groups for special in terms.specials]
        codes += [each for part, each in terms_of_parts(call.formula).items() if part.role == "codes"]
        rows = {name: call.arguments.get(name) for name in _ROW_ARGUMENTS}
        return make_recipe(binder, terms, *parts.values(), *codes, read_response=self.response, **rows)

    def design(self, call: ModelCall, recipe: Recipe, found: Survey) -> Design:
        terms, parts = self.terms(call)
        coded = {label: found[label] for each in (terms, *parts.values()) for term in each.terms for label in term}
        refuse_misread_numbers(coded, recipe.variables)
        warn_of_levels_spelled_alike(coded, recipe.variables)
        contrasts = self.contrasts(call, coded)
        # As in R, `contrasts` may name a factor of Error(), and a random term keeps its factors' own contrasts.
        groups = {label: found[label] for each in terms.specials for term in each.groups.terms for label in term}
        design, designs = make_design(terms, coded | groups, contrasts), {}
        of_specials = {deparse(special.node) for special in terms.specials}
        for name, each in parts.items():
            part = make_design(each, coded, None if name in of_specials else contrasts)
            designs[name] = replace(part, offsets=tuple(map(deparse, each.offsets)))
        return replace(design, parts=designs) if designs else design

    def frame(self, call: ModelCall, binder: Binder, columns: Mapping[str, Bound] | None = None) -> Frame:
        """`columns` are the variables of a formula that has no terms."""
        recipe = self.recipe(call, binder)
        recipe = recipe if columns is None else replace(recipe, variables=columns)
        frame = self.finish(call, training_frame(recipe, binder.source.reader, binder.index))
        if isinstance(call.table, SavedTable):
            return replace(frame, stores={**frame.stores, **call.table.remembered.further_variables})
        return frame

    def prepare(self, call: ModelCall, keep_unused_levels: bool = False) -> tuple[Frame, Design]:
        frame = self.frame(call, Binder(MemorySource(call.table), call.workspace))
        return frame, self.design(call, frame.recipe, survey(frame, keep_unused_levels))


prepare = Reading().prepare
