"""`confint` of a mixed model: which parameters, by which method, alone or together."""

import functools
from typing import Any

import numpy as np
import pandas as pd

from ..._support.arguments import choose, random_generator, whole_number
from ..._support.arrays import Floats
from ..._support.errors import FormulapiError
from ...fits.estimated import DesignFit
from ...inference.simultaneous import Adjustment, adjustment_named, bonferroni
from ...inference.wald import limits_table, uncertainty_of, warn_if_approximate
from ...protocols import coverage_of
from .limits import Parameters, bootstrap_limits, profile_limits
from .model import MixedModel


def confidence_table(
    fit: DesignFit,
    model: MixedModel,
    parm: Any,
    level: float,
    method: str | None,
    n_boot: int | None,
    seed: Any,
    signames: bool,
    vcov: Any,
    simultaneous: Adjustment | None,
) -> pd.DataFrame:
    if method is not None:
        method = choose("method", str(method).lower(), ("profile", "bootstrap", "wald"))
    elif vcov is not None:
        method = "wald"
    parameters = Parameters(model)
    if vcov is not None and method != "wald":
        raise FormulapiError('`vcov` goes with method="wald".')
    if method != "bootstrap" and (n_boot is not None or seed is not None):
        raise FormulapiError('`n_boot` and `seed` go with method="bootstrap".')
    names, own = parameters.names(signames), parameters.variance_count
    if isinstance(parm, str) and parm in ("theta_", "beta_"):
        parm = list(range(1, own + 1) if parm == "theta_" else range(own + 1, len(names) + 1))

    def wald(places: list[int], level: float) -> tuple[Floats, Floats]:
        ends = model.wald_limits(range(len(names) - own), level, uncertainty_of(fit, vcov, "wald"))
        lower, upper = np.hstack([np.full((2, own), np.nan), ends])[:, places]
        return lower, upper

    def corrected(places: list[int], level: float) -> tuple[Floats, Floats]:
        """The profile of the restricted likelihood for the variances, and the summary's t for the fixed effects."""
        ends = np.array(wald(list(range(len(names))), level))
        if variances := [place for place in places if place < own]:
            ends[:, variances] = profile_limits(parameters, variances, level, is_restricted=True)
        return ends[0, places], ends[1, places]

    if method == "profile" or not (method or model.small_sample):
        warn_if_approximate(model, model.few_groups)
    count = whole_number("n_boot", 500 if n_boot is None else n_boot, 2, 10**6)
    limits: dict[str | None, Any] = {
        "profile": functools.partial(profile_limits, parameters),
        "bootstrap": functools.partial(bootstrap_limits, parameters, count, random_generator(seed)),
        "wald": wald,
        None: corrected if model.small_sample else functools.partial(profile_limits, parameters),
    }
    if (adjustment := adjustment_named(simultaneous)) in ("scheffe", "mvt") and method != "wald":
        raise FormulapiError(f'simultaneous="{adjustment}" goes with method="wald". "bonferroni" suits any method.')

    def adjusted(places: list[int], level: float) -> tuple[Floats, Floats]:
        if adjustment is None or method != "wald":
            family = len(set(places)) if adjustment else 1
            return limits[method](places, bonferroni(coverage_of("confidence", level), family).level)
        ends, fixed = np.full((2, len(names)), np.nan), sorted({place for place in places if place >= own})
        numbers = [place - own + 1 for place in fixed]
        ends[:, fixed] = DesignFit.confint(fit, numbers, level, vcov=vcov, simultaneous=simultaneous).to_numpy().T
        return ends[0, places], ends[1, places]

    return limits_table(pd.Series(np.nan, names), parm, level, adjusted)
