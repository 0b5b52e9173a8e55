"""The groups of rows that the right side of a formula names, for curves and the tests between them."""

import numpy as np

from ...._support.arrays import Integers
from ...._support.errors import FormulapiError
from ....evaluate.binder import Binder
from ....evaluate.source import MemorySource
from ....formula.deparse import deparse
from ....formula.nodes import walk
from ....formula.terms import terms_of
from ....frame.call import ModelCall
from ....frame.frame import Frame
from ..reading import SURVIVAL, Strata, SurvivalReading, group_labels, specials_of

_READING = SurvivalReading(**SURVIVAL)


def frame_of(call: ModelCall) -> Frame:
    """The rows whose weight is not zero."""
    terms = terms_of(call.formula)
    if terms.offsets or any(len(term) > 1 for term in terms.terms):
        raise FormulapiError(
            f"{call.function.__name__} takes groups, without interactions or offsets. "
            "a + b gives a group for each combination."
        )
    return _READING.frame(call, Binder(MemorySource(call.table), call.workspace))


def groups_of(call: ModelCall, frame: Frame, with_strata: bool) -> tuple[list[str], Integers]:
    """The labels of the groups, and each row's."""
    order = {deparse(node): place for place, node in enumerate(walk(call.formula.predictors))}
    parts = {name: Strata.of_variables((name,), frame, False) for (name,) in terms_of(call.formula).terms}
    parts |= {deparse(each.node): Strata.learned([each], frame) for each in specials_of(call, "strata") * with_strata}
    names = sorted(parts, key=order.__getitem__)
    codes: Integers = np.zeros(len(frame), np.intp)
    if not names:
        return [""], codes
    for place, (strata, own) in enumerate(map(parts.__getitem__, names)):
        codes = np.unique(codes * strata.count + own, return_inverse=True)[1] if place else own
    examples = np.zeros(codes.max() + 1, np.intp)
    examples[codes] = np.arange(len(codes))
    return group_labels(
        names, [np.array(parts[name][0].labels())[parts[name][1][examples]].tolist() for name in names]
    ), codes
