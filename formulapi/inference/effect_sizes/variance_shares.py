"""The shares of variance that the terms of an analysis of variance explain."""

import math
from typing import Any

import numpy as np
from scipy import special

from ..._support.arguments import proportion
from ..._support.errors import FormulapiError
from ...design.design import INTERCEPT
from ...protocols import Capability, LeastSquares, Stratified, model_of
from ..anova.partial import partial_anova
from ..anova.repeated import Effect, repeated_effects
from .table import EffectSizes, noncentrality_limits

_NUMERALS = {"1": "I", "2": "II", "3": "III", "I": "I", "II": "II", "III": "III"}
_HUGE = 1e7  # a non-centrality beside which only the error's variance is uncertain


def effect_sizes(fit: Any, type: int | str = 2, level: float = 0.95) -> EffectSizes:
    """Each term's share of the variance, with an interval.

    Parameters
    ----------
    fit : fit from `lm` or `aov`
        With `Error(subject / within)` it also gets `generalized_eta_squared` (Olejnik and Algina 2003), whose
        divisor is the term's sum of squares plus those of all errors.
    type : {2, 3, 1}
        Of the sums of squares. Repeated measures take 2 or 3.
    level : float

    Returns
    -------
    EffectSizes
        `eta_squared` is a share of the total sum of squares, and `partial_eta_squared` of the term's own plus its
        error's. `omega_squared` (Hays 1963) estimates the same share as the first with less bias, and may be negative.

    Examples
    --------
    >>> import formulapi as fp
    >>> fp.effect_sizes(fp.aov("breaks ~ wool * tension", fp.data("warpbreaks")))["eta_squared"].round(3).tolist()
    [0.049, 0.22, 0.109]
    """
    level, model = proportion("level", level), model_of(fit, Capability, "effect_sizes")
    numeral = _NUMERALS.get(str(type).removesuffix(".0"))
    if numeral is None or (numeral == "I" and isinstance(model, Stratified)):
        raise FormulapiError(f"`type` must be 2 or 3, or without Error() strata 1, not {type!r:.60}.")
    if isinstance(model, Stratified):
        effects, y = repeated_effects(model, numeral), model.frame.net_response()
        total, subjects = float(np.var(y)) * len(y), effects[INTERCEPT]
        strata = {(each.error, each.size * each.error / each.error_df) for each in effects.values()}
        errors, noise = np.sum(list(strata), axis=0)  # in the sample, and as expected without the fitted terms
    else:
        effects, total = _of_least_squares(fit, model_of(fit, LeastSquares, "effect_sizes"), numeral)
        subjects = None
    effects.pop(INTERCEPT, None)
    if not effects or not all(each.error > 1e-24 * total for each in effects.values()):
        raise FormulapiError("Effect sizes need a term to test, and an error that is not zero. Change the model.")
    columns: dict[str, list[float]] = {}
    for each in effects.values():
        variance = each.error / each.error_df
        # The total of the population, less the term's part, from the expected mean squares (Dodd and Schultz 1973).
        excess = each.squares - each.df * variance
        rest = total + (subjects.error / subjects.error_df if subjects else variance) - excess
        limits = [variance * limit for limit in _noncentrality(each, level)]
        sizes = {
            "eta_squared": (each.squares / total, rest),
            "partial_eta_squared": (each.squares / (each.squares + each.error), each.size * variance),
            "omega_squared": (excess / (excess + rest), rest),
        }
        if subjects:
            sizes["generalized_eta_squared"] = each.squares / (each.squares + errors), noise
        for name, (value, others) in sizes.items():
            cells = value, *(limit / (limit + others) for limit in limits)
            for suffix, cell in zip(("", "_low", "_high"), cells, strict=True):
                columns.setdefault(name + suffix, []).append(cell)
    heading = f"Effect sizes from type {numeral} sums of squares\n\nResponse: {model.response_name}"
    method = "from the noncentral F (Steiger 2004), with the rest of the\nvariance at its estimate"
    return EffectSizes(heading, list(effects), columns, level, method)


def _of_least_squares(fit: Any, model: LeastSquares, numeral: str) -> tuple[dict[str, Effect], float]:
    frame = model.frame.counted()
    y, weights = frame.net_response(), frame.weights_or_ones
    if not model.df_residual or not model.design.has_intercept:
        raise FormulapiError("Shares of variance need an intercept and residual degrees of freedom. Change the model.")
    table = (fit.anova() if numeral == "I" else partial_anova(fit, numeral)).to_frame().iloc[:-1]
    rows = zip(table.index, table["Sum Sq"], table["Df"], strict=True)
    effects = {x: Effect(squares, df, model.deviance, int(model.df_residual), len(y)) for x, squares, df in rows if df}
    return effects, float(weights @ (y - np.average(y, weights=weights)) ** 2)


def _noncentrality(effect: Effect, level: float) -> list[float]:
    """Without sphericity, the df and the non-centrality shrink by epsilon (Muller and Barton 1989)."""
    from scipy import stats  # slow to import; in older SciPy, `special` has fewer digits

    epsilon = min(effect.sphericity.huynh_feldt, 1) if effect.sphericity else 1
    top, bottom, f = effect.df * epsilon, effect.error_df * epsilon, effect.f
    if f * top > _HUGE:
        return [f * effect.df * special.chdtri(bottom, (1 + side * level) / 2) / bottom for side in (1, -1)]
    spread = math.sqrt(2 * top + 4 * f * top + 2 * (f * top) ** 2 / bottom)
    limits = noncentrality_limits(lambda ncp: np.fmax(stats.ncf.cdf(f, top, bottom, ncp), 0), f * top, spread, level, 0)
    return [limit / epsilon for limit in limits]
