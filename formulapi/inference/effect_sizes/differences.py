"""Standardised differences of means: Cohen's (1988) d and Hedges' (1981) g."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from scipy import special

from ..._support.arguments import proportion
from ..._support.errors import FormulapiError
from ...frame.recipe import NaAction
from ...protocols import LeastSquares
from ...vectors.inputs import as_number
from ..classical.groups import compared
from ..classical.samples import refuse_idle
from ..means.contrasts import cell_labels
from ..means.results import MarginalMeans, MeansAndContrasts
from ..means.scales import scale_of
from .table import EffectSizes, noncentrality_limits

_EXACT = "from the noncentral t (Steiger and Fouladi 1997)"
_HUGE = 1e3  # a t statistic beside which only the standard deviation is uncertain


def cohens_d(
    x: Any,
    y: Any = None,
    *,
    mu: float = 0,
    paired: bool = False,
    var_equal: bool = True,
    level: float = 0.95,
    data: Any = None,
    subset: Any = None,
    na_action: NaAction | None = None,
    env: Mapping[str, Any] | None = None,
) -> EffectSizes:
    """A difference of means in standard deviations, with an interval, and Hedges' unbiased estimate of it.

    Parameters
    ----------
    x, y, mu, paired, data, subset, na_action, env
        As for `t_test`. Pairs are measured by the spread of their differences. `x` may also be the `emmeans` of a fit
        from `lm` or `aov`, whose pairs are compared, or their contrasts; the unit is then the fit's `sigma`.
    var_equal : bool
        Whether two samples share one variance. If not, the unit is the root of their variances' mean.
    level : float
        Of each interval on its own.

    Examples
    --------
    >>> import formulapi as fp
    >>> fp.cohens_d("len ~ supp", fp.data("ToothGrowth")).to_frame().iloc[0, :3].round(2).to_dict()
    {'cohens_d': 0.49, 'cohens_d_low': -0.02, 'cohens_d_high': 1.01}
    """
    level, mu = proportion("level", level), as_number("mu", mu)
    if isinstance(x, MarginalMeans | MeansAndContrasts):
        others = {"y": y is not None, "data": data is not None, "subset": subset is not None, "paired": paired}
        refuse_idle("on marginal means", **others, mu=mu, var_equal=not var_equal)
        return _of_contrasts(x.contrasts if isinstance(x, MeansAndContrasts) else x, level)
    found = compared("cohens_d", x, y, paired, data, subset, na_action, env)
    samples, counts = found.samples, np.array([len(each) for each in found.samples])
    if counts.min() < 2 or not any(np.ptp(each) for each in samples):
        raise FormulapiError("Cohen's d needs at least two values in each sample, and some spread to measure by.")
    variances, df = np.array([each.var(ddof=1) for each in samples]), float(np.sum(counts - 1))
    difference = samples[0].mean() - sum(each.mean() for each in samples[1:]) - mu
    if var_equal or len(samples) == 1:
        d, method = difference / math.sqrt((counts - 1) @ variances / df), _EXACT
        limits = _limits(d, math.sqrt(np.sum(1 / counts)), df, level)
    else:
        shares, d, method = variances / variances.mean(), difference / math.sqrt(variances.mean()), "by Bonett (2008)"
        df = 4 / float(shares**2 @ (1 / (counts - 1)))
        margin = special.ndtri((1 + level) / 2) * math.sqrt(d**2 / (2 * df) + shares @ (1 / (counts - 1)))
        limits = [d - margin, d + margin]
    return _table([" - ".join(found.levels) or found.data_name], [(d, *limits)], df, level, method)


def _of_contrasts(means: MarginalMeans, level: float) -> EffectSizes:
    estimates = (means if means._estimates.heading == "estimate" else means.pairs())._estimates
    found, model = estimates.combinations, estimates.combinations.basis.model
    # With weights, sigma is that of a row of weight 1, so d would depend on their scale.
    is_weighted = (model.frame.counted().weights_or_ones != 1).any()
    if not isinstance(model, LeastSquares) or is_weighted or model.supplied is not None or not model.sigma > 0:
        raise FormulapiError(
            "Cohen's d of contrasts is in units of the one error of lm or aov, without weights, `vcov` or `df`. "
            "For another fit, choose the unit and its df with the means' eff_size(sigma, edf)."
        )
    if estimates.scale is None and scale_of(model) is not None:
        raise FormulapiError("`sigma` is on the scale of the transformed response. Take the means without regrid().")
    pairs = zip(found.estimates / model.sigma, found.errors / model.sigma, strict=True)
    rows = [(d, *_limits(d, error, model.df_residual, level)) for d, error in pairs]
    labels = cell_labels(estimates.shown_axes(), estimates.codes, np.arange(len(found)))
    return _table(labels, rows, model.df_residual, level, _EXACT)


def _limits(d: float, error: float, df: float, level: float) -> list[float]:
    """`error` is the standard error of the difference, in standard deviations."""
    from scipy import stats  # slow to import; in older SciPy, `special` has fewer digits

    if not error > 0:
        return [d, d]
    if abs(t := d / error) > _HUGE:
        return sorted(d * math.sqrt(special.chdtri(df, (1 + side * level) / 2) / df) for side in (1, -1))

    def lower_tail(ncp: float) -> float:
        chance = float(stats.nct.cdf(t, df, ncp))
        return float(t > ncp) if math.isnan(chance) else chance  # far out in a tail

    return [error * each for each in noncentrality_limits(lower_tail, t, math.sqrt(1 + t**2 / (2 * df)), level)]


def _table(labels: Sequence[str], rows: Sequence[Sequence[float]], df: float, level: float, method: str) -> EffectSizes:
    """Both estimates are of one quantity, so they share its interval."""
    d, low, high = np.array(rows, float).T
    bias = math.exp(special.gammaln(df / 2) - special.gammaln((df - 1) / 2)) / math.sqrt(df / 2)
    columns = {
        name + suffix: cells.tolist()
        for name, values in (("cohens_d", d), ("hedges_g", bias * d))
        for suffix, cells in (("", values), ("_low", low), ("_high", high))
    }
    return EffectSizes("Standardised differences", labels, columns, level, method)
