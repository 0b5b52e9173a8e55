"""What `predict` says along a section: the fitted curves and their bands."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..arguments import choose
from ..arrays import Floats
from ..errors import FormulapiError
from ..evaluate.expression import columns_in
from ..intervals.methods.choice import METHODS, method_name, valid_methods
from ..protocols import Model, coverage_of, model_of
from ..report.figures import canvas

_KINDS = ("tolerance", "prediction", "confidence")  # the widest first, so that it lies beneath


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


def curves_along(
    parts: Mapping[str, Any], newdata: dict[str, Any], interval: Any, level: float, options: dict[str, Any]
) -> Curves:
    if options.keys() & {"type", "se_fit", "newdata"}:
        raise FormulapiError(
            "plot_fit draws on the scale of the response, so it takes no `type`, `se_fit` or `newdata`. "
            "Use `at` to choose the predictors' values, and termplot for the link scale."
        )
    model = model_of(next(iter(parts.values())), Model, "plot_fit")
    parts = {label or model.plot_labels[1]: part for label, part in parts.items()}
    centres = {label: part.predict(newdata, type="response").to_numpy() for label, part in parts.items()}
    if np.isnan(list(centres.values())).all():
        raise FormulapiError(
            "The fit cannot estimate the response with the other predictors held at these values, "
            "as when one is determined by another. Choose other values with `at`, or drop the aliased terms."
        )
    ribbons, weight = [], None
    for kind in _default_kinds(model, options, len(parts) > 1) if interval is None else _asked_kinds(interval):
        chosen = dict(options)
        if kind == "confidence":
            chosen.pop("weights", None)
        elif (weight := _weight(model, newdata, options.get("weights"))) is not None:
            chosen["weights"] = weight
        for number, (label, part) in enumerate(parts.items()):
            # The centre is read again, because a prior moves it.
            centres[label], lower, upper = part.predict(newdata, kind, level, type="response", **chosen).to_numpy().T
            ribbons.append(Ribbon(kind, _name(model, kind, level, options), number, lower, upper))
    if not ribbons and options:
        raise FormulapiError(f"`{next(iter(options))}` is for a band, but none is drawn. Choose one with `interval`.")
    return Curves(centres, ribbons, weight)


def _asked_kinds(interval: Any) -> list[str]:
    asked = {choose("interval", each, (*_KINDS, "none")) for each in np.ravel(np.array(interval, dtype=object))}
    return [kind for kind in _KINDS if kind in asked]


def _default_kinds(model: Model, options: dict[str, Any], is_several: bool) -> list[str]:
    """The bands that the method gives; without one, those that need no bootstrap, which may be slow."""
    if options.get("vcov") is not None or options.get("bca"):  # these apply only to the mean
        return ["confidence"]
    if (method := options.get("method")) is not None:
        name = choose("method", method, METHODS)
        kinds = [kind for kind in _KINDS[1:] if name in valid_methods(model, kind)] or ["prediction"]
    elif is_several and model.plots_prediction_band:  # the quantiles themselves show the spread
        return []
    else:
        kinds = [kind for kind in _KINDS[1:] if valid_methods(model, kind)[:1] not in ([], ["bootstrap"])]
    is_of_means = is_several or not model.plots_prediction_band
    return ["confidence"] if is_of_means and "confidence" in kinds else kinds


def _weight(model: Model, newdata: dict[str, Any], given: Any) -> float | None:
    """One weight for the whole band: the user's, or the median if the weights do not follow from the predictors."""
    if given is not None:
        if not isinstance(given, str) and np.ndim(given):
            raise FormulapiError("`weights` must be one number, or an R expression of the predictors in a string.")
        return None if isinstance(given, str) else given
    bound, weights = model.frame.recipe.weights, model.frame.weights
    if bound is None or weights is None or all(column.name in newdata for column in columns_in(bound)):
        return None
    return float(np.quantile(weights[weights > 0], 0.5, method="lower"))


def _name(model: Model, kind: str, level: float, options: dict[str, Any]) -> str:
    coverage = coverage_of(kind, level, options.get("side", "both"), options.get("content", 0.9))
    details = [f"for {canvas.percent(coverage.content)}"] if kind == "tolerance" else []
    details += [] if coverage.side == "both" else [f"{coverage.side} bound"]
    method = method_name(model, kind, options.get("method"))
    details += [] if method == "theory" else [f"({method})"]
    return " ".join([canvas.percent(level), kind, *details])
