"""The graph of a function."""

from typing import Any

import numpy as np

from ...._support.arguments import whole_number
from ...._support.errors import FormulapiError
from ....vectors.inputs import as_number, as_numbers, as_switch
from .axes import current_axes, finish, new_axes
from .coordinates import point_pairs, typed_names
from .marks import draw
from .parameters import Parameters
from .scales import scale_of


def curve(
    expr: Any, from_: Any = None, to: Any = None, n: int = 101, add: bool = False, type: str = "l", **parameters: Any
) -> dict[str, Any]:
    """Draw a function of a vector at `n` points, and give their `x` and `y`.

    The ends are by default `xlim`; or those of the current plot, if `add`; or else 0 and 1.

    Examples
    --------
    >>> curve(lambda x: x**2, 0, 2, n=3)["y"]
    array([0., 1., 4.])
    """
    if not callable(expr):
        raise FormulapiError("curve() needs a function, as in curve(lambda x: x**2, 0, 1).")
    given = Parameters.of("curve", parameters, type=type)
    given = given.otherwise(xlab="x", ylab=typed_names("curve", expr=expr)[0].removeprefix("lambda x: "))
    ax = current_axes("curve", given) if as_switch("add", add) else None
    usual = as_numbers("xlim", given.xlim) if given.xlim is not None else _span(ax) if ax else (0, 1)
    ends = as_number("from_", usual[0] if from_ is None else from_), as_number("to", usual[-1] if to is None else to)
    is_log = (ax.get_xscale() == "log" if ax else "x" in str(given.log)) and min(ends) > 0
    x = (np.geomspace if is_log else np.linspace)(*ends, whole_number("n", n, 1, 1e7))
    with np.errstate(all="ignore"):
        across, up = point_pairs([("x", x), ("the function's result", expr(x.copy()))], ax)
    ax = ax or new_axes(given)
    draw(ax, across.values, up.values, given)
    if not add:
        finish(ax, given)
    return {"x": x, "y": up.numbers}


def _span(ax: Any) -> Any:
    """The x axis without the margins that were added to it."""
    scale, share = ax.xaxis.get_transform(), ax.margins()[0]
    low, high = scale.transform(np.array(ax.get_xlim()))
    room = (high - low) * share / (1 + 2 * share)
    return scale_of(ax.xaxis).counted(scale.inverted().transform(np.array([low + room, high - room])))
