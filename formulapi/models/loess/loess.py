"""Local regression."""

from collections.abc import Mapping
from numbers import Real
from typing import Any, Literal

import numpy as np

from ..._support.arguments import choose, named_key, whole_number
from ..._support.errors import FormulapiError, listing
from ...design.prepare import Reading
from ...evaluate.binder import Binder
from ...evaluate.source import MemorySource
from ...frame.call import record
from ...frame.recipe import NaAction
from .fit import LoessFit
from .model import LoessModel, RobustLoessModel
from .solver.smoother import Settings

_CONTROL = {"surface": "interpolate", "statistics": "approximate", "trace_hat": "exact", "cell": 0.2, "iterations": 4}
_MOST_PREDICTORS = 4


def loess(
    formula: str,
    data: Any = None,
    *,
    weights: Any = None,
    subset: Any = None,
    na_action: NaAction | None = None,
    span: float = 0.75,
    degree: int = 2,
    parametric: Any = False,
    drop_square: Any = False,
    normalize: bool = True,
    family: Literal["gaussian", "symmetric"] = "gaussian",
    control: Mapping[str, Any] | None = None,
    surface: Literal["interpolate", "direct"] | None = None,
    env: Mapping[str, Any] | None = None,
) -> LoessFit:
    """Fit a smooth surface by local polynomials, as R's `loess` does.

    Parameters
    ----------
    formula : str
        A response and one to four numeric predictors. Whether they are joined by `+` or `*`, they interact.
    data, weights, subset, na_action, env
        As for `lm`.
    span : float
        The share of the rows in each neighbourhood. Above 1, all rows, with a radius wider by its square root.
    degree : {1, 2}
        That of the local polynomials.
    parametric, drop_square : names, positions counted from 1, or a bool for each predictor
        The predictors that play no part in distances, and those that get no square.
    normalize : bool
        Scale several predictors to a common trimmed standard deviation.
    family : {"gaussian", "symmetric"}
        Least squares, or Tukey's biweight, which resists outliers.
    control : dict, optional
        R's `surface`, `statistics`, `trace_hat`, `cell` and `iterations`.
    surface : {"interpolate", "direct"}, optional
        The same as in `control`. The first predicts NaN beyond the data; the second is slower, and extrapolates.

    Examples
    --------
    >>> import formulapi as fp
    >>> fit = fp.loess("dist ~ speed", fp.data("cars"))
    >>> round(fit.enp, 2), round(fit.sigma, 2)
    (4.78, 15.29)
    """
    call = record(loess, locals())
    frame = Reading().frame(call, Binder(MemorySource(call.table), call.workspace))
    names = list(frame.recipe.variables)
    if not 0 < len(names) <= _MOST_PREDICTORS or frame.offset is not None:
        raise FormulapiError(f"loess takes 1 to {_MOST_PREDICTORS} numeric predictors, and no offset.")
    if not isinstance(control or {}, Mapping) or set(control or {}) - set(_CONTROL):
        raise FormulapiError(f"`control` must be a dict of some of {listing(_CONTROL)}.")
    given: dict[str, Any] = {**_CONTROL, **(control or {})}
    settings = Settings(
        _positive("span", span),
        whole_number("degree", degree, 1, 2),
        choose("family", family, ("gaussian", "symmetric")),
        bool(normalize),
        _chosen("parametric", parametric, names),
        _chosen("drop_square", drop_square, names),
        choose("surface", surface or given["surface"], ("interpolate", "direct")),
        choose("statistics", given["statistics"], ("approximate", "exact")),
        choose("trace_hat", given["trace_hat"], ("exact", "approximate")),
        _positive("cell", given["cell"]),
        whole_number("iterations", given["iterations"], 1, 1000),
    )
    if all(settings.parametric) or (any(settings.drop_square) and (settings.degree == 1 or len(names) == 1)):
        raise FormulapiError("One predictor must not be `parametric`, and `drop_square` needs degree=2 and several.")
    model = (LoessModel if settings.family == "gaussian" else RobustLoessModel).estimate(call, frame, settings)
    model.smoother.check()
    return LoessFit(model)


def _positive(name: str, value: Any) -> float:
    if not isinstance(value, Real) or not 0 < float(value) < np.inf:
        raise FormulapiError(f"`{name}` must be a number above 0, not {value!r}.")
    return float(value)


def _chosen(name: str, given: Any, names: list[str]) -> tuple[bool, ...]:
    picks = np.ravel(given)
    if picks.dtype == bool and len(picks) in (1, len(names)):
        return tuple(np.resize(picks, len(names)).tolist())
    if picks.dtype.kind == "U":
        labels = [choose(name, named_key(each, names), names) for each in picks.tolist()]
    else:
        labels = [names[whole_number(name, each, 1, len(names)) - 1] for each in picks.tolist()]
    return tuple(label in labels for label in names)
