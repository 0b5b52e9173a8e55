"""From a recorded call to its model frame and design."""

from ..evaluate.binder import Binder
from ..evaluate.source import MemorySource
from ..formula.terms import Terms, terms_of
from ..frame.assemble import training_frame
from ..frame.call import ModelCall
from ..frame.frame import Frame
from ..frame.recipe import Recipe, make_recipe
from .coding import make_design
from .design import Design
from .variables import Survey, refuse_misread_numbers, survey

_ROW_ARGUMENTS = ("subset", "weights", "offset", "na_action")


def prepare(call: ModelCall, keep_unused_levels: bool = False) -> tuple[Frame, Design]:
    """The frame and design of a call whose formula is made of terms."""
    binder = Binder(MemorySource(call.table), call.workspace)
    terms = terms_of(call.formula)
    frame = training_frame(recipe_of(call, binder, terms), binder.source.reader, binder.index)
    return frame, design_of(call, terms, frame.recipe, survey(frame, keep_unused_levels))


def recipe_of(call: ModelCall, binder: Binder, terms: Terms, *more_terms: Terms) -> Recipe:
    return make_recipe(binder, terms, *more_terms, **{name: call.arguments.get(name) for name in _ROW_ARGUMENTS})


def design_of(call: ModelCall, terms: Terms, recipe: Recipe, found: Survey) -> Design:
    refuse_misread_numbers(found, recipe.variables)
    return make_design(terms, found, call.arguments.get("contrasts"))
