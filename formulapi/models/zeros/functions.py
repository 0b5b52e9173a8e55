"""The functions that fit counts in two parts."""

from collections.abc import Mapping
from typing import Any, Literal, get_args

import numpy as np

from ..._support.arguments import choose
from ..._support.caller import warn
from ..._support.errors import FormulapiError, listing
from ...frame.call import ModelCall, record
from ...frame.recipe import NaAction
from .fit import TwoPartFit
from .model import TwoPartModel
from .probabilities import COUNT, TwoParts

CountDistribution = Literal["poisson", "negbin", "geometric"]
ZeroLink = Literal["logit", "probit", "cloglog", "cauchit", "log"]
_DISTRIBUTIONS, _LINKS = get_args(CountDistribution), get_args(ZeroLink)


def zeroinfl(
    formula: str,
    data: Any = None,
    *,
    subset: Any = None,
    na_action: NaAction | None = None,
    weights: Any = None,
    offset: Any = None,
    dist: CountDistribution = "poisson",
    link: ZeroLink = "logit",
    contrasts: Mapping[str, Any] | None = None,
    small_sample: bool = True,
    env: Mapping[str, Any] | None = None,
) -> TwoPartFit:
    """Fit counts that are mixed with extra zeros (Lambert 1992), as `zeroinfl` of R's pscl package does.

    Parameters
    ----------
    formula : str
        `"y ~ x | z"`: the count's log mean, then the chance of an extra zero. Without a bar, both have the same terms.
    data, subset, na_action, contrasts, env
        As for `glm`.
    weights, offset : str or array, optional
        The weights repeat rows. The offset is the count's; either part may have `offset()`.
    dist : {"poisson", "negbin", "geometric"}
    link : {"logit", "probit", "cloglog", "cauchit", "log"}
        Of the zero part.
    small_sample : bool
        With "negbin", allow in the count part's tests and intervals for the estimate of theta. False gives R's z tests.

    Returns
    -------
    TwoPartFit
        A coefficient that has no finite estimate is infinite, with a warning.

    Raises
    ------
    FormulapiError
        If theta has no finite estimate, or the search does not converge.

    Examples
    --------
    >>> import formulapi as fp
    >>> fp.zeroinfl("y ~ 1", {"y": [0, 0, 0, 0, 3, 5, 4, 4]}).coef.round(2).to_dict()
    {'count_(Intercept)': 1.37, 'zero_(Intercept)': -0.04}
    """
    call = record(zeroinfl, locals(), TwoPartModel.reading.grammar)
    return _fit(call, TwoParts(choose("dist", dist, _DISTRIBUTIONS), None, choose("link", link, _LINKS)))


def hurdle(
    formula: str,
    data: Any = None,
    *,
    subset: Any = None,
    na_action: NaAction | None = None,
    weights: Any = None,
    offset: Any = None,
    dist: CountDistribution = "poisson",
    zero_dist: Literal["binomial"] | CountDistribution = "binomial",
    link: ZeroLink = "logit",
    contrasts: Mapping[str, Any] | None = None,
    small_sample: bool = True,
    env: Mapping[str, Any] | None = None,
) -> TwoPartFit:
    """Fit whether a count is positive, and its size if it is (Mullahy 1986), as `hurdle` of R's pscl package does.

    Parameters
    ----------
    formula : str
        `"y ~ x | z"`: the log mean of the count before truncation, then the chance of a positive count.
    zero_dist : {"binomial", "poisson", "negbin", "geometric"}
        The zero part is a binary regression with `link`, or a count of which only zero or not is seen.
    data, subset, na_action, weights, offset, dist, link, contrasts, small_sample, env
        As for `zeroinfl`.

    Returns
    -------
    TwoPartFit

    Examples
    --------
    >>> import formulapi as fp
    >>> fp.hurdle("y ~ 1", {"y": [0, 0, 3, 5, 4, 4]}).coef.round(2).to_dict()
    {'count_(Intercept)': 1.37, 'zero_(Intercept)': 0.69}
    """
    call = record(hurdle, locals(), TwoPartModel.reading.grammar)
    chosen, link = choose("zero_dist", zero_dist, ("binomial", *_DISTRIBUTIONS)), choose("link", link, _LINKS)
    if chosen != "binomial" and link != "logit":
        raise FormulapiError(f'`link` is for zero_dist="binomial", and "{chosen}" has the log. Leave one out.')
    return _fit(call, TwoParts(choose("dist", dist, _DISTRIBUTIONS), chosen, link))


def _fit(call: ModelCall, parts: TwoParts) -> TwoPartFit:
    model = TwoPartModel.estimate(call, *TwoPartModel.reading.prepare(call), parts)
    coefficients = model.coef
    for part, is_infinite in zip(parts.estimated_thetas, model.is_infinite[len(coefficients) :], strict=True):
        if is_infinite and part != COUNT:
            raise FormulapiError('The data do not determine the zero part\'s theta. Use zero_dist="binomial".')
        if is_infinite and model.theta() > 1:
            raise FormulapiError(
                f"`{model.response_name}` shows no overdispersion about this model, so theta has no finite estimate. "
                'Use dist="poisson".'
            )
    if len(infinite := coefficients.index[np.isinf(coefficients.to_numpy())]):
        warn(
            f"There is no finite estimate for {listing(infinite, 12)}: some rows have no extra zeros, or only zeros, "
            "or only ones among their positive counts. Merge sparse levels or simplify that part; the fitted values "
            "and the likelihood stand."
        )
    return TwoPartFit(model)
