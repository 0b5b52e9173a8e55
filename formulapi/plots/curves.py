"""The predictions along a section: the fitted curves and their bands."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .._support.arguments import choose
from .._support.arrays import Floats
from .._support.errors import FormulapiError
from ..evaluate.expression import columns_in
from ..inference.simultaneous import adjustment_named
from ..intervals.methods.choice import METHODS, method_name, valid_methods
from ..intervals.original_scale import SmearedMean, on_scale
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

    def part(self, rows: slice) -> "Curves":
        ribbons = [replace(each, lower=each.lower[rows], upper=each.upper[rows]) for each in self.ribbons]
        return Curves({name: each[rows] for name, each in self.means.items()}, ribbons, self.weight)


def curves_along(
    parts: Mapping[str, Any],
    newdata: dict[str, Any],
    interval: Any,
    level: float,
    type: str,
    options: dict[str, Any],
    is_crowded: bool = False,
) -> Curves:
    if options.keys() & {"se_fit", "newdata"}:
        raise FormulapiError("plot_fit takes no `se_fit` or `newdata`. Use `at` to choose the predictors' values.")
    model = model_of(next(iter(parts.values())), Model, "plot_fit")
    parts = {label or ("mean" if type == "mean" else model.plot_labels[1]): part for label, part in parts.items()}
    options, scale = dict(options), dict[str, Any](type=type)
    simultaneous, weight = adjustment_named(options.pop("simultaneous", None)), None
    of_mean = on_scale(model, type, "confidence")[0]
    if isinstance(of_mean, SmearedMean):  # it depends on the spread, and so on the weight
        weight = _weight(model, newdata, given := options.pop("weights", None))
        scale["weights"] = given if weight is None else weight
    else:
        of_mean = model
    centres = {label: part.predict(newdata, **scale).to_numpy() for label, part in parts.items()}
    if np.isnan(list(centres.values())).all():
        raise FormulapiError(
            "The fit cannot estimate the response with the other predictors held at these values, "
            "as when one is determined by another. Choose other values with `at`, or drop the aliased terms."
        )
    kinds = _default_kinds(model, of_mean, options, len(parts) > 1) if interval is None else _asked_kinds(interval)
    if is_crowded and interval is None and "confidence" in kinds and not options.keys() & {"weights", "calibration"}:
        kinds = ["confidence"]
    if simultaneous and "confidence" not in kinds:
        raise FormulapiError('`simultaneous` widens the band of the curve. Ask for it with interval="confidence".')
    ribbons = []
    for kind in kinds:
        chosen = dict(options)
        if kind == "confidence":
            chosen.pop("weights", None)
            chosen["simultaneous"] = simultaneous
        elif "weights" not in scale and (weight := _weight(model, newdata, options.get("weights"))) is not None:
            chosen["weights"] = weight
        for number, (label, part) in enumerate(parts.items()):
            # The centre is read again, because a prior moves it.
            centres[label], lower, upper = part.predict(newdata, kind, level, **chosen | scale).to_numpy().T
            ribbons.append(
                Ribbon(
                    kind, _name(of_mean if kind == "confidence" else model, kind, level, chosen), number, lower, upper
                )
            )
    if not ribbons and options:
        raise FormulapiError(f"`{next(iter(options))}` is for a band, but none is drawn. Choose one with `interval`.")
    return Curves(centres, ribbons, weight)


def _asked_kinds(interval: Any) -> list[str]:
    asked = {choose("interval", each, (*_KINDS, "none")) for each in np.ravel(np.array(interval, dtype=object))}
    return [kind for kind in _KINDS if kind in asked]


def _default_kinds(model: Model, of_mean: Model, options: dict[str, Any], is_several: bool) -> list[str]:
    """The bands that the method gives; without one, those that need no bootstrap, which may be slow."""
    valid = {"prediction": valid_methods(model, "prediction"), "confidence": valid_methods(of_mean, "confidence")}
    if options.get("vcov") is not None or options.get("bca"):  # these apply only to the mean
        return ["confidence"]
    if (method := options.get("method")) is not None:
        name = choose("method", method, METHODS)
        kinds = [kind for kind in valid if name in valid[kind]] or ["prediction"]
    elif is_several and model.response.has_range:  # the quantiles themselves show the spread
        return []
    else:
        kinds = [kind for kind in valid if valid[kind][:1] not in ([], ["bootstrap"])]
    is_of_means = is_several or not model.response.has_range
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
    details += [f"(simultaneous, {options['simultaneous']})"] if options.get("simultaneous") else []
    return " ".join([canvas.percent(level), kind, *details])
