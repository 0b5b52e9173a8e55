"""Which methods give intervals for which model's coefficients."""

import functools
from collections.abc import Callable, Mapping
from dataclasses import fields
from typing import Any

import numpy as np
import pandas as pd

from ..._support.arguments import choose
from ..._support.arrays import Floats
from ..._support.errors import FormulapiError, listing
from ...inference.combinations import Combinations
from ...inference.simultaneous import adjustment_named, bonferroni
from ...inference.wald import limits_table, uncertainty_of, warn_if_approximate
from ...protocols import Clustered, Estimated, Fitted, LeastSquares, Parametric, coverage_of, model_of
from ..request import Options
from .bayes import credible_limits
from .bootstrap import bootstrap_limits
from .choice import METHODS, refuse_unused

Limits = Callable[[list[int], float], tuple[Floats, Floats]]


def coefficient_limits(
    fit: Fitted, parm: Any, level: float, vcov: Any, method: str | None, simultaneous: Any, given: Mapping[str, Any]
) -> pd.DataFrame:
    """Intervals for the coefficients: the model's own, unless a `method` or a covariance is named."""
    model, adjustment = model_of(fit, Estimated, "confint"), adjustment_named(simultaneous)
    if unknown := given.keys() - {option.name for option in fields(Options)}:
        raise FormulapiError(f"confint has no argument {listing(sorted(unknown))}.")
    options = Options(**given, vcov=vcov)
    if method is None and vcov is None:
        warn_if_approximate(model)
    if adjustment in ("scheffe", "mvt"):
        return limits_table(model.coef, parm, level, _joint_limits(fit, model, method, options, adjustment))
    limits = (
        model.limits if method is None and vcov is None and not given else _named(fit, model, method, options, given)
    )

    def adjusted(places: list[int], level: float) -> tuple[Floats, Floats]:
        count = int(model.coef.iloc[sorted(set(places))].notna().sum()) if adjustment else 1
        return limits(places, bonferroni(coverage_of("confidence", level), count).level)

    return limits_table(model.coef, parm, level, adjusted)


def _named(fit: Fitted, model: Estimated, method: str | None, options: Options, given: Mapping[str, Any]) -> Limits:
    limits: dict[str, Limits] = {
        "wald": lambda places, level: model.wald_limits(places, level, uncertainty_of(fit, options.vcov, "wald"))
    }
    if model.has_profile:
        limits["profile"] = model.profile_limits
    if isinstance(model, Parametric) and model.resamplings and not isinstance(model, Clustered):
        limits["bootstrap"] = functools.partial(bootstrap_limits, model, options)
    if isinstance(model, LeastSquares):
        limits["bayes"] = functools.partial(credible_limits, model, options)
    if method is None and given:
        takers = [name for name in ("bootstrap", "bayes") if name in limits]
        raise FormulapiError(
            f"`{min(given)}` goes with a `method`. Those with options are: {listing(takers) or 'none'}."
        )
    name = choose("method", method or "wald", limits)
    used = METHODS[name].options if name in METHODS else ("vcov",) * (name == "wald")
    refuse_unused(options, used, f'method="{name}"')
    return limits[name]


def _joint_limits(fit: Fitted, model: Estimated, method: str | None, options: Options, adjustment: str) -> Limits:
    if method not in (None, "wald"):
        raise FormulapiError(
            f'simultaneous="{adjustment}" gives Wald intervals, so leave `method` out. "bonferroni" suits every method.'
        )
    refuse_unused(options, ("vcov",), f'simultaneous="{adjustment}"')
    options.refuse_idle_n_boot()
    finite = np.isfinite(model.coef.to_numpy())

    def limits(places: list[int], level: float) -> tuple[Floats, Floats]:
        known, ends = [place for place in sorted(set(places)) if finite[place]], np.full((2, len(finite)), np.nan)
        found = Combinations.of(model, np.eye(len(finite))[known], uncertainty_of(fit, options.vcov, "wald"))
        ends[:, known] = found.limits(level, adjustment, options.seed)
        return ends[0, places], ends[1, places]

    return limits
