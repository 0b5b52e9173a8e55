"""R's graphical parameters: those of one call, and `par`, which sets their defaults."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from ...._support.argument_names import refuse_unknown
from ...._support.arguments import whole_number
from ...._support.errors import FormulapiError
from ....report.figures import pages

# matplotlib works out the spacing and the ends of lines by itself, so these are accepted and change nothing.
LAYOUT = {"mar", "mai", "oma", "omi", "mgp", "tcl", "tck", "xpd", "ask", "lend", "ljoin", "no_readonly"}
_OF_ONE_PLOT = {"main", "sub", "xlab", "ylab", "xlim", "ylim", "log", "asp", "axes", "frame_plot", "type", "bg", "ax"}
_MOST_CELLS = 10


@dataclass(frozen=True)
class Parameters:
    """Graphical parameters as the user gave them. None leaves the choice to the function that draws."""

    col: Any = None
    bg: Any = None
    pch: Any = None
    cex: Any = 1
    lty: Any = 1
    lwd: Any = 1
    type: str | None = None
    main: Any = None
    sub: Any = None
    xlab: Any = None
    ylab: Any = None
    xlim: Any = None
    ylim: Any = None
    log: str = ""
    asp: float | None = None
    axes: bool = True
    ann: bool = True
    frame_plot: bool | None = None
    bty: str = "l"
    pty: str = "m"
    las: int | None = None
    xaxt: str = "s"
    yaxt: str = "s"
    xaxs: str = "r"
    yaxs: str = "r"
    cex_main: float | None = None
    cex_lab: float | None = None
    cex_axis: float | None = None
    col_main: Any = None
    col_lab: Any = None
    col_axis: Any = None
    font_main: int | None = None
    font_lab: int | None = None
    font_axis: int | None = None
    ax: Any = None

    @classmethod
    def of(cls, function: str, given: Mapping[str, Any], **usual: Any) -> "Parameters":
        """The parameters `given`, over the function's `usual` ones, over those that `par` has set."""
        refuse_unknown(function, [name for name in given if name not in LAYOUT], NAMES)
        chosen = {name: value for name, value in given.items() if name in NAMES and value is not None}
        return cls(**{**_defaults, **usual, **chosen})

    def otherwise(self, **usual: Any) -> "Parameters":
        """A copy with `usual` in place of the parameters that are still None."""
        return replace(self, **{name: value for name, value in usual.items() if getattr(self, name) is None})

    def by_point(self, change: Callable[[str, Any], Any]) -> "Parameters":
        """A copy with a change to each parameter that may have a value for each point."""
        return replace(self, **{name: change(name, getattr(self, name)) for name in ("col", "bg", "pch", "cex")})


NAMES = tuple(field.name for field in fields(Parameters))
_SETTABLE = ("mfrow", "mfcol", *(name for name in NAMES if name not in _OF_ONE_PLOT))
_defaults: dict[str, Any] = {}


def par(settings: Mapping[str, Any] | str | None = None, /, **named: Any) -> Any:
    """Divide the page among the plots that follow, or set the defaults of their parameters.

    Parameters
    ----------
    settings : dict or str, optional
        What an earlier call returned, to go back to it; or a name, to ask for its value.
    **named
        `mfrow` or `mfcol`, the rows and columns of a page, up to 10 each; or parameters such as `pch` and `las`.
        Margins such as `mar` are accepted, but matplotlib sets them.

    Returns
    -------
    dict
        The values that these replaced; without arguments, all the values.

    Examples
    --------
    >>> from formulapi.r import hist, plot
    >>> old = par(mfrow=[1, 2])
    >>> len(plot([1, 4, 9]).axes), len(hist([1, 4, 9]).figure.axes)
    (1, 2)
    >>> par(old)
    {'mfrow': (1, 2)}
    """
    if not isinstance(settings, Mapping | str | None):
        raise FormulapiError("par() takes named settings, as in par(mfrow=[2, 2]), or what an earlier call returned.")
    asked = [settings] if isinstance(settings, str) else []
    given = {} if isinstance(settings, str) else {**(settings or {}), **named}
    refuse_unknown("par", asked or [name for name in given if name not in LAYOUT], _SETTABLE)
    rows, columns, by_column = pages.division()
    current = {**vars(Parameters(**_defaults)), "mfrow": (rows, columns), "mfcol": (rows, columns)}
    if asked:
        return current[asked[0]]
    if not given.keys() - {"no_readonly"}:
        return {name: current[name] for name in _SETTABLE if name != ("mfrow" if by_column else "mfcol")}
    for name in ("mfrow", "mfcol"):
        if name in given:
            pages.divide(*_shape(name, given[name]), by_column=name == "mfcol")
    _defaults.update({name: value for name, value in given.items() if name in NAMES})
    return {name: current[name] for name in given if name in _SETTABLE}


def _shape(name: str, given: Any) -> tuple[int, int]:
    sizes = [whole_number(name, size, 1, _MOST_CELLS) for size in np.ravel(given).tolist()]
    if len(sizes) != 2:
        raise FormulapiError(f"`{name}` must be the numbers of rows and of columns, such as [2, 2].")
    return sizes[0], sizes[1]
