"""What `predict` says along a section: the fitted curves and their bands."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..arguments import choose
from ..arrays import Floats
from ..design.expression import columns_in
from ..errors import FormulapiError
from ..intervals.request import coverage_of
from . import canvas
from .response import is_glm

_KINDS = ("tolerance", "prediction", "confidence")  # the widest first, so that it lies beneath
_ONLY_FOR_OBSERVATIONS = ("conformal", "residual")


@dataclass(frozen=True, eq=False)
class Ribbon:
    kind: str
    name: str
    curve: int
    lower: Floats
    upper: Floats


@dataclass(frozen=True, eq=False)
class Curves:
    """`means` has one curve, or one for each quantile. `weight` is the one assumed for a new observation."""

    means: dict[str, Floats]
    ribbons: list[Ribbon]
    weight: float | None


def curves_along(fit: Any, newdata: dict[str, Any], interval: Any, level: float, options: dict[str, Any]) -> Curves:
    if options.keys() & {"type", "se_fit", "newdata"}:
        raise FormulapiError(
            "plot_fit draws on the scale of the response, so it takes no `type`, `se_fit` or `newdata`. "
            "Use `at` to choose the predictors' values, and termplot for the link scale."
        )
    means = fit.predict(newdata, type="response")
    if np.isnan(means.to_numpy()).all():
        raise FormulapiError(
            "The fit cannot estimate the response with the other predictors held at these values, "
            "as when one is determined by another. Choose other values with `at`, or drop the aliased terms."
        )
    is_several = isinstance(means, pd.DataFrame)
    name = f"tau= {fit.tau}" if hasattr(fit, "tau") else "fit"
    centres = {str(key): column.to_numpy() for key, column in (means.items() if is_several else [(name, means)])}
    ribbons, weight = [], None
    for kind in _kinds(fit, interval, options.get("method"), is_several):
        chosen = dict(options)
        if kind == "confidence":
            chosen.pop("weights", None)
        elif (weight := _weight(fit, newdata, options.get("weights"))) is not None:
            chosen["weights"] = weight
        found = fit.predict(newdata, kind, level, type="response", **chosen)
        for number, key in enumerate(centres):
            # The centre is read again, because a prior moves it.
            centres[key], lower, upper = (found[key] if is_several else found)[["fit", "lwr", "upr"]].to_numpy().T
            ribbons.append(Ribbon(kind, _name(kind, level, options), number, lower, upper))
    if not ribbons and options:
        raise FormulapiError(f"`{next(iter(options))}` is for a band, but none is drawn. Choose one with `interval`.")
    return Curves(centres, ribbons, weight)


def _kinds(fit: Any, interval: Any, method: Any, is_several: bool) -> list[str]:
    """The bands that were asked for; by default, those that the model and the method can give."""
    if interval is not None:
        asked = {choose("interval", each, (*_KINDS, "none")) for each in np.ravel(np.array(interval, dtype=object))}
        return [kind for kind in _KINDS if kind in asked]
    if is_several:  # the quantiles themselves show the spread
        return ["confidence"] if method else []
    if isinstance(method, str) and method and any(name.startswith(method) for name in _ONLY_FOR_OBSERVATIONS):
        return ["prediction"]
    # A new binary outcome is just 0 or 1, and a quasi family has no distribution to draw one from.
    if is_glm(fit) and fit.family_name[0].startswith(("binomial", "quasi")):
        return ["confidence"]
    return [kind for kind in _KINDS[1:] if kind in fit.theory_intervals or (method and kind == "confidence")]


def _weight(fit: Any, newdata: dict[str, Any], given: Any) -> float | None:
    """One weight for the whole band: the user's, or the median if the weights do not follow from the predictors."""
    if given is not None:
        if not isinstance(given, str) and np.ndim(given):
            raise FormulapiError("`weights` must be one number, or an R expression of the predictors in a string.")
        return None if isinstance(given, str) else given
    bound, weights = fit.frame.recipe.weights, fit.frame.weights
    if bound is None or all(column.name in newdata for column in columns_in(bound)):
        return None
    return float(np.quantile(weights[weights > 0], 0.5, method="lower"))


def _name(kind: str, level: float, options: dict[str, Any]) -> str:
    coverage = coverage_of(kind, level, options.get("side", "both"), options.get("content", 0.9))
    details = [f"for {canvas.percent(coverage.content)}"] if kind == "tolerance" else []
    details += [] if coverage.side == "both" else [f"{coverage.side} bound"]
    details += [f"({options['method']})"] if options.get("method") else []
    return " ".join([canvas.percent(level), kind, *details])
