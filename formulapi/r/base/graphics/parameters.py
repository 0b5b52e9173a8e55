"""R's graphical parameters: those of one call, and `par`, which sets their defaults."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from ...._support.argument_names import completed, refuse_unknown
from ...._support.arguments import whole_number
from ...._support.errors import FormulapiError
from ...._support.extras import require
from ....report.figures import pages
from ....vectors.inputs import as_numbers, as_switch, recycled

# Spacing, the ends of lines, shading and finer points of style, which are accepted and left to matplotlib.
LAYOUT = set(
    """mar mai oma omi mgp mex tcl tck xpd ask lend ljoin no_readonly pin ps lab xaxp yaxp lheight family font fg adj
    srt line outer padj hadj gap_axis lwd_ticks col_ticks cex_sub col_sub font_sub font_labels density angle axis_lty
    radius edges quiet equilogs outcol outpch outcex outbg medcol medlwd medlty boxlwd boxlty boxcol whisklty whisklwd
    whiskcol staplewex staplelty staplelwd staplecol""".split()  # noqa: SIM905
)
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
        given = dict(zip(completed(given, {*NAMES, *LAYOUT}, NAMES), given.values(), strict=True))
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
_overlay: dict[str, bool] = {}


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
    if asked == ["usr"]:
        ax = require("matplotlib.pyplot", "plot").gca()
        return np.concatenate(
            [each.get_transform().transform(each.get_view_interval()) for each in (ax.xaxis, ax.yaxis)]
        )
    refuse_unknown(
        "par", asked or [name for name in given if name not in LAYOUT], (*_SETTABLE, *["new", "bg"] * (not asked))
    )
    if "new" in given:
        _overlay["new"] = as_switch("new", given["new"])
    rows, columns, by_column = pages.division()
    current = {**vars(Parameters(**_defaults)), "mfrow": (rows, columns), "mfcol": (rows, columns)}
    if asked:
        return current[asked[0]]
    if not given.keys() - {"no_readonly"}:
        return {name: current[name] for name in _SETTABLE if name != ("mfrow" if by_column else "mfcol")}
    for name in ("mfrow", "mfcol"):
        if name in given:
            pages.divide(*_shape(name, given[name]), by_column=name == "mfcol")
    _defaults.update({name: value for name, value in given.items() if name in NAMES and name != "bg"})
    return {name: current[name] for name in given if name in _SETTABLE}


def _shape(name: str, given: Any) -> tuple[int, int]:
    sizes = [whole_number(name, size, 1, _MOST_CELLS) for size in np.ravel(given).tolist()]
    if len(sizes) != 2:
        raise FormulapiError(f"`{name}` must be the numbers of rows and of columns, such as [2, 2].")
    return sizes[0], sizes[1]


def takes_overlay() -> bool:
    """Whether `par(new=True)` puts the next plot over the last. It holds for one plot."""
    return bool(_overlay.pop("new", False))


def layout(mat: Any, widths: Any = 1, heights: Any = 1, respect: bool = False) -> int:
    """Divide the page: plot 1 takes the cells of `mat` that hold 1, and so on. Gives the number of plots.

    Examples
    --------
    >>> layout([[1, 1], [2, 3]], heights=[2, 1])
    3
    >>> dev_off()
    """
    cells = as_numbers("mat", np.asarray(mat))
    cells = cells.reshape(-1, 1) if cells.ndim < 2 else cells
    rows, columns = _shape("mat", cells.shape)
    places = [np.nonzero(cells == number) for number in range(1, whole_number("mat", cells.max(), 1, cells.size) + 1)]
    ratios = recycled(as_numbers("heights", heights), rows), recycled(as_numbers("widths", widths), columns)
    if not all(len(down) for down, _ in places) or not all(len(each) and (each > 0).all() for each in ratios):
        raise FormulapiError("`mat` must hold every number up to its largest, and the sizes must be positive.")
    spans = [(slice(down.min(), down.max() + 1), slice(across.min(), across.max() + 1)) for down, across in places]
    pages.divide(rows, columns, spans=spans, ratios={"height_ratios": ratios[0], "width_ratios": ratios[1]})
    return len(spans)


def dev_off() -> None:
    """End the page, and undo `par` and `layout`. The figures stay open, for `pyplot.show()` or `savefig`.

    Examples
    --------
    >>> _ = par(pch=19)
    >>> dev_off()
    >>> par("pch") is None
    True
    """
    _defaults.clear()
    _overlay.clear()
    pages.divide(1, 1)
