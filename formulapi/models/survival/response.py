"""`Surv(...)` as a response. A frame holds it as a matrix, whose column names say how the times are censored."""

from collections.abc import Callable
from typing import NamedTuple, cast

import numpy as np

from ..._support.arguments import choose
from ..._support.arrays import Flags, Floats
from ..._support.errors import BadValueError, FormulapiError, listing
from ...evaluate.binder import Binder
from ...evaluate.expression import Apply, Bound, Constant, evaluate, transform
from ...evaluate.functions.parameters import match_arguments, texts
from ...formula.nodes import Node
from ...formula.terms import is_call_of
from ...frame.frame import Frame
from ...structures.responses import Response
from ...tables.values import Factor, Matrix, Times, Value, vector

COLUMNS = {
    "right": ("time", "status"),
    "left": ("latest", "status"),
    "counting": ("start", "stop", "status"),
    "interval": ("time1", "time2", "status"),
}
_TIME_COUNTS = {"right": 1, "left": 1, "interval": 2, "counting": 2, "interval2": 2}
_RIGHT, _EXACT, _LEFT, _BETWEEN = range(4)  # R's codes for interval data
_USAGE = "Surv(time, status), or Surv(start, stop, status)"
_MULTI_STATE = (
    "the status is a factor or text, which asks for a multi-state model, and those are not supported. "
    'Name the event, as in Surv(time, status == "dead").'
)


class SurvivalTime(Response):
    described = "survival times"


class FollowUp(NamedTuple):
    """Each row is at risk in (start, stop], which ends in an event or not. Without `start`, from the outset."""

    start: Floats | None
    stop: Floats
    is_event: Flags


def _signature(
    time: Node, time2: Node | None = None, event: Node | None = None, type: str = "", origin: float = 0
) -> None:
    """The arguments of R's `Surv`."""


def read_surv(binder: Binder, node: Node) -> Bound:
    """Anything but a call of `Surv` must be a stored result of one, which `checked_surv` sees to."""
    if not is_call_of(node, ("Surv", "survival::Surv")):
        return binder.bind(node)
    given = {parameter.name: each.value for parameter, each in match_arguments("Surv", _signature, node.arguments)}
    kind = texts(binder.value_of(given.pop("type")), "type")[0] if "type" in given else None
    origin = float(vector(binder.value_of(given.pop("origin")))[0]) if "origin" in given else 0.0
    parts = [binder.bind(given[name]) for name in ("time", "time2", "event") if name in given]
    return _surv(parts, kind, origin, binder.source.whole)


def stored_surv(values: list[Value], type: str | None, origin: float) -> Matrix:
    """`Surv` outside a formula."""
    bound = _surv([Constant(value) for value in values], type, origin, lambda part: cast(Constant, part).value)
    return cast(Matrix, evaluate(bound, lambda column: column.like))


def _surv(parts: list[Bound], type: str | None, origin: float, value_of: Callable[[Bound], Value]) -> Bound:
    kind = _surv_type(type, len(parts))
    if len(parts) == _TIME_COUNTS[kind]:
        parts.append(Constant(np.ones(1)))
    lowest = lowest_status(kind, value_of(parts[-1]))
    return Apply("survival.surv", tuple(parts), (kind, origin, lowest))


def _surv_type(given: str | None, count: int) -> str:
    """The type of censoring, for a call with `count` vectors."""
    if given == "mstate":
        raise BadValueError('multi-state models are not supported. Name one event, as in Surv(time, state == "dead").')
    kind = choose("type", given or ("counting" if count == 3 else "right"), _TIME_COUNTS)
    if count not in {"right": (1, 2), "left": (1, 2), "interval2": (2,)}.get(kind, (3,)):
        wanted = " and ".join(["a time" if _TIME_COUNTS[kind] == 1 else "two times", "a status"][: 2 - ("2" in kind)])
        raise BadValueError(f'type = "{kind}" takes {wanted}, but {count} vector(s) were given.')
    return kind


def lowest_status(kind: str, status: Value) -> float:
    """The code of a censored time: 1 if the status is coded 1/2, and else 0."""
    if isinstance(status, Factor):
        raise BadValueError(_MULTI_STATE)
    codes = vector(status)
    return float(kind != "interval" and (codes == 2).any() and not (codes == 0).any())


@transform("survival.surv")
def surv_matrix(kind: str, origin: float, lowest: float, *values: Value) -> Matrix:
    if any(isinstance(value, Times) and not value.is_duration for value in values):
        raise BadValueError("a time is a date. Subtract the date of entry, as in as.numeric(exit - entry).")
    *times, status = np.broadcast_arrays(*map(vector, values))
    times = [each - origin for each in times]
    if kind == "interval2":
        lower, upper = np.where(times[0] == -np.inf, np.nan, times[0]), np.where(times[1] == np.inf, np.nan, times[1])
        status = np.select([np.isnan(lower), np.isnan(upper), lower == upper], [_LEFT, _RIGHT, _EXACT], _BETWEEN)
        kind, times = "interval", [np.where(np.isnan(lower), upper, lower), upper]
    if kind == "interval":
        times[1] = np.where(status == _BETWEEN, times[1], times[0])
    return Matrix(np.array([*times, status - lowest]).T, COLUMNS[kind])


def _columns(frame: Frame) -> tuple[str, Floats]:
    response = frame.response
    for kind, names in COLUMNS.items():
        if isinstance(response, Matrix) and response.names == names:
            return kind, response.values.T
    raise FormulapiError(f"The response must be a survival time: write {_USAGE} on the left of the ~.")


def censoring_of(frame: Frame) -> str:
    return _columns(frame)[0]


def checked_surv(frame: Frame) -> Frame:
    """Only the rows in use are checked, so that `subset` can leave others out."""
    kind, (*times, status) = _columns(frame)

    def refuse(is_bad: Flags, fault: str, way_out: str) -> None:
        if is_bad.any():
            rows = listing(frame.rows.index[is_bad][:7])
            raise FormulapiError(f"In `{frame.recipe.response_label}`, {fault} in the row {rows}. {way_out}")

    is_coded = (status == 0) | (status == 1) | ((kind == "interval") & ((status == _LEFT) | (status == _BETWEEN)))
    codings = (
        "0 (right-censored), 1 (exact), 2 (left) or 3 (between)" if kind == "interval" else "0/1, 1/2 or FALSE/TRUE"
    )
    refuse(~is_coded, f"the status is not coded {codings}", "Name the event, as in Surv(time, status == 2).")
    refuse(np.isinf(times[0]) | np.isinf(times[-1]), "a time is infinite", "Censor it at the end of the follow-up.")
    if kind == "counting":
        refuse(
            times[1] <= times[0], "the stop is not after the start", "Mend the times, or use `subset` to leave it out."
        )
    if kind == "interval":
        refuse(times[1] < times[0], "the interval ends before it starts", "The lower end comes first.")
    return frame


def follow_up(frame: Frame) -> FollowUp:
    kind, columns = _columns(frame)
    if kind not in ("right", "counting"):
        raise FormulapiError(
            f"`{frame.recipe.response_label}` is {kind}-censored, but this method needs {_USAGE}. Use survreg."
        )
    return FollowUp(columns[0] if kind == "counting" else None, columns[-2], columns[-1] == 1)


def time_brackets(frame: Frame) -> tuple[Floats, Floats]:
    """The least and the most that each time can be; infinite where that end is open."""
    kind, (first, *others, status) = _columns(frame)
    if kind == "counting":
        raise FormulapiError("survreg does not take (start, stop] data. Use coxph, or Surv(time, status).")
    if kind == "left":
        return np.where(status == 1, first, -np.inf), first
    return np.where(status == _LEFT, -np.inf, first), np.where(status == _RIGHT, np.inf, (others or [first])[0])


def without_status(response: Bound) -> Bound:
    """The response's times, for new rows whose status is not known."""
    if isinstance(response, Apply) and response.name == "survival.surv":
        return Apply(response.name, (*response.arguments[:-1], Constant(np.ones(1))), response.state)
    return response
