"""A response that is known only as a bracket, `cbind(lo, hi)`.

A frame holds no missing or infinite numbers, so it keeps an open end as the largest finite one.
"""

import numpy as np

from ...._support.errors import BadValueError, FormulapiError, listing
from ....design.prepare import Reading
from ....design.response_transform import ResponseTransform, transform_of_column, unwound
from ....evaluate.binder import Binder
from ....evaluate.expression import Apply, Bound, Column, transform
from ....formula.nodes import Argument, Call, Node, String
from ....frame.call import ModelCall
from ....frame.frame import Frame
from ....structures.responses import OPEN_END, brackets_of
from ....tables.values import Matrix, Value

_USAGE = "intreg needs the two ends of the response's bracket, as in cbind(lo, hi) ~ x"


def _read_response(binder: Binder, response: Node) -> Bound:
    """A row counts as missing if both its ends are open."""
    return Apply("intreg.closed", (binder.bind(_as_cbind(response)),))


def _checked(call: ModelCall, frame: Frame) -> Frame:
    if frame.response is None:
        raise FormulapiError(f"{_USAGE}.")
    lower, upper = brackets_of(frame)
    if (crossed := lower > upper).any():
        raise FormulapiError(
            f"In `{frame.recipe.response_label}`, the lower end lies above the upper end in the row "
            f"{listing(frame.rows.index[crossed][:7])}. The lower end comes first; an open end is missing or infinite."
        )
    return frame


BRACKETS = Reading(response=_read_response, finish=_checked)


def transform_of_ends(frame: Frame, is_same: bool | None = None) -> ResponseTransform | None:
    """The transform of both ends, as in `cbind(log(lo), log(hi))` or `log(cbind(lo, hi))`, if it is the same."""
    closed = frame.recipe.response
    assert isinstance(closed, Apply)
    outer = unwound(closed.arguments[0], frame)
    if not (isinstance(pair := outer.original, Apply) and pair.name == "cbind"):
        return outer if isinstance(pair, Column) else None
    first, last = (transform_of_column(frame, end) for end in (pair.arguments[0], pair.arguments[-1]))
    if first is None or last is None:
        return None
    if is_same is None:
        ends = outer.inverse(np.concatenate(brackets_of(frame)))
        is_same = np.array_equal(first.inverse(ends), last.inverse(ends), equal_nan=True)
    return ResponseTransform(first.original, first.steps + outer.steps) if is_same else None


def _as_cbind(response: Node) -> Node:
    """The survival package's spelling is accepted too."""
    if not isinstance(response, Call) or response.function.removeprefix("survival::") != "Surv":
        return response
    if response.arguments[2:] != (Argument(String("interval2"), "type"),):
        raise FormulapiError(f'{_USAGE}, or Surv(lo, hi, type = "interval2").')
    return Call("cbind", response.arguments[:2])


@transform("intreg.closed")
def _closed(ends: Value) -> Matrix:
    if not isinstance(ends, Matrix) or ends.values.shape[1] != 2:
        raise BadValueError(f"{_USAGE}. For an exact value, both are the same.")
    closed = np.column_stack([np.fmax(ends.values[:, 0], -OPEN_END), np.fmin(ends.values[:, 1], OPEN_END)])
    closed[(closed[:, 0] == -OPEN_END) & (closed[:, 1] == OPEN_END)] = np.nan
    return Matrix(closed)
