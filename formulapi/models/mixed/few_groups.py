"""Confidence limits that hold with few groups, and whether a fit needs them.

Maximum likelihood ignores the degrees of freedom that the fixed effects use, so its profile runs short.
"""

import numpy as np
from scipy import special

from ...arrays import Floats
from ...protocols import coverage_of
from .limits import Parameters, profile_limits
from .linear import LinearMixedModel
from .model import LEAST_COVERAGE, MixedModel

_RISE = float(special.ndtri(0.975)) ** 2
_MOST_SHIFT = 0.3  # standard errors; a 95% interval that is this far off centre covers 94%


def profile_holds(model: MixedModel) -> bool:
    """Whether lme4's 95% limits can be expected to cover 94%. On the boundary the estimates cannot tell."""
    full = model.unrestricted if isinstance(model, LinearMixedModel) else model
    if full.is_singular:
        return False
    restricted, least = model.restricted_likelihood()
    if restricted(model.likelihood()[1].parameters)[0] - least.value > _MOST_SHIFT**2:
        return False
    known, (_, errors, dfs) = full.coef.notna().to_numpy(), model.coefficient_laws
    errors, dfs = errors[known], dfs[known]
    # As in a regression on n rows, where the deviance is n log(1 + t² / df) and n / df is REML's variance over ML's.
    counts = dfs * (errors / full.coefficient_errors[known]) ** 2
    reach = np.sqrt(dfs * np.expm1(_RISE / counts))
    return bool((2 * special.stdtr(dfs, reach) - 1 >= LEAST_COVERAGE).all())


def few_groups_limits(parameters: Parameters, places: list[int], level: float) -> tuple[Floats, Floats]:
    """The profile of the restricted likelihood for the variances, and Student's t for the fixed effects."""
    own, (estimates, errors, dfs) = parameters.variance_count, parameters.model.coefficient_laws
    margins = coverage_of("confidence", level).critical(dfs) * errors
    ends = np.hstack([np.full((2, own), np.nan), [estimates - margins, estimates + margins]])
    if variances := [place for place in places if place < own]:
        ends[:, variances] = profile_limits(parameters, variances, level, is_restricted=True)
    return ends[0, places], ends[1, places]
