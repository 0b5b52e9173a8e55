"""Which methods give which intervals for which models."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields
from typing import Any

import pandas as pd

from ..arguments import choose
from ..errors import FormulapiError, listing
from ..frame.frame import Frame
from ..protocols import is_linear_model
from .bayes import bayes_band, credible_intervals
from .bootstrap import bootstrap_band, coefficient_intervals
from .conformal import conformal_band, gives_quantiles
from .held_out import residual_band
from .request import Band, Coverage, Options, Request


@dataclass(frozen=True)
class Method:
    band: Callable[[Any, Frame, Coverage, Options], Band]
    gives: Callable[[Any, str], bool]  # for this fit, this kind of interval
    options: tuple[str, ...] = ()


def _can_be_resampled(fit: Any, kind: str) -> bool:
    return kind == "confidence" or fit.has_additive_noise or hasattr(fit, "response_bounds")


def _can_be_held_out(fit: Any, kind: str) -> bool:
    return kind == "prediction" and fit.has_exact_response


def _raw_quantiles(fit: Any, frame: Frame, coverage: Coverage, options: Options) -> Band:
    return coverage.band(fit.mean_at(frame), *fit.quantiles_at(frame, [coverage.tail, 1 - coverage.tail]))


# The first that is valid is the default.
METHODS = {
    "theory": Method(
        lambda fit, *rest: fit.theory_band(*rest), lambda fit, kind: kind in fit.theory_intervals, ("vcov",)
    ),
    "conformal": Method(conformal_band, _can_be_held_out, ("calibration", "folds")),
    "bootstrap": Method(bootstrap_band, _can_be_resampled, ("resample", "bca")),
    "residual": Method(residual_band, _can_be_held_out, ("calibration", "folds")),
    "bayes": Method(bayes_band, lambda fit, kind: kind != "tolerance" and is_linear_model(fit), ("prior",)),
    "quantile": Method(_raw_quantiles, lambda fit, kind: kind == "prediction" and gives_quantiles(fit)),
}


def valid_methods(fit: Any, kind: str) -> list[str]:
    return [name for name, method in METHODS.items() if method.gives(fit, kind)]


def method_name(fit: Any, kind: str, method: str | None) -> str:
    """The method that was asked for, or the default, if it is valid."""
    valid = valid_methods(fit, kind)
    name = next(iter(valid), "theory") if method is None else choose("method", method, METHODS)
    if name not in valid:
        other_kinds = [other for other in ("confidence", "prediction", "tolerance") if METHODS[name].gives(fit, other)]
        raise FormulapiError(
            f'method="{name}" gives no {kind} interval for {fit.call.function.__name__}'
            + (f" (only {' and '.join(other_kinds)} intervals)" if other_kinds else "")
            + f". The methods that do: {listing(valid) or 'none'}."
        )
    return name


def choose_method(fit: Any, request: Request) -> Callable[[Frame], Band] | None:
    coverage, options = request.coverage, request.options
    if options.vcov is not None and not hasattr(fit, "vcov"):
        raise FormulapiError(f"{fit.call.function.__name__} has no coefficients for `vcov` to describe. Leave it out.")
    if coverage is None:
        if request.method is not None:
            raise FormulapiError(
                '`method` says how to make an interval, so also pass interval="prediction" or another kind.'
            )
        _refuse_unused(options, ("vcov",) * request.se_fit, "a prediction without `interval`")
        return None
    name = method_name(fit, coverage.kind, request.method)
    _refuse_unused(options, METHODS[name].options, f'method="{name}"')
    if options.vcov is not None and coverage.kind != "confidence":
        raise FormulapiError(
            'A robust `vcov` says nothing about the spread of one observation, so it takes interval="confidence". '
            "For unequal variance, see hetlm or rq."
        )
    return lambda frame: METHODS[name].band(fit, frame, coverage, options)


def _refuse_unused(options: Options, used: tuple[str, ...], user: str) -> None:
    """An option that would have no effect points to a mistake."""
    for option in options.given():
        if option not in used:
            takers = [name for name, method in METHODS.items() if option in method.options]
            raise FormulapiError(f"`{option}` is not used by {user}. It goes with the method {listing(takers)}.")


def coefficient_bounds(fit: Any, parm: Any, level: float, method: str | None, given: Mapping[str, Any]) -> pd.DataFrame:
    """Intervals for the coefficients by a method other than the model's own."""
    if unknown := given.keys() - {option.name for option in fields(Options)}:
        raise FormulapiError(f"confint has no argument {listing(sorted(unknown))}.")
    name, options = choose("method", method, ["bootstrap", *["bayes"] * is_linear_model(fit)]), Options(**given)
    _refuse_unused(options, METHODS[name].options, f'method="{name}"')
    return (coefficient_intervals if name == "bootstrap" else credible_intervals)(fit, parm, level, options)
