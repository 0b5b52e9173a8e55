"""R's functions of the other continuous distributions. Most are transformations of the normal, t, F or chi-squared."""

from typing import Any

import numpy as np
from scipy import special

from .._support.arrays import Floats
from .._support.errors import FormulapiError
from ..vectors.inputs import as_numbers, refuse_where
from . import rejection, tails
from .central import CHISQ, Distribution, F, T
from .distributions import dnorm, pnorm, qnorm
from .family import FINITE, NOT_NEGATIVE, POSITIVE, Family
from .random import rnorm
from .stream import Stream
from .variates import one_by_one


def tail_of(distribution: Distribution, x: Floats, lower: bool, is_log: bool, *parameters: Floats) -> Floats:
    return (tails.log_probability if is_log else tails.probability)(distribution, x, lower, parameters)


def _log_complement(log_p: Floats) -> Floats:
    return np.where(log_p > -np.log(2), np.log(-np.expm1(log_p)), np.log1p(-np.exp(log_p)))


def _log_chance(p: Floats, is_same_tail: bool, is_log: bool) -> Floats:
    if is_same_tail:
        return p if is_log else np.log(p)
    return _log_complement(p) if is_log else np.log1p(-p)


def _width(low: Floats, high: Floats) -> Floats:
    refuse_where(high <= low, high, "`max` must be above `min`")
    return high - low


def _uniform_tail(x: Floats, lower: bool, is_log: bool, low: Floats, high: Floats) -> Floats:
    p = np.clip((x - low if lower else high - x) / _width(low, high), 0, 1)
    return np.log(p) if is_log else p


def _uniform_quantile(p: Floats, lower: bool, is_log: bool, low: Floats, high: Floats) -> Floats:
    share = (np.exp(p) if lower else -np.expm1(p)) if is_log else p if lower else 1 - p
    return low + share * _width(low, high)


dunif, punif, qunif = Family(
    "unif", "uniform", "0, 4", lambda min=0, max=1: {"min": (min, FINITE), "max": (max, FINITE)}
).functions(
    lambda x, low, high: np.where((x < low) | (x > high), -np.inf, -np.log(_width(low, high))),
    _uniform_tail,
    _uniform_quantile,
    (0.25, 0.25, 3.6),
)


def _weibull_log_density(x: Floats, shape: Floats | float, scale: Floats) -> Floats:
    return np.where(x < 0, -np.inf, np.log(shape / scale) + special.xlogy(shape - 1, x / scale) - (x / scale) ** shape)


def _weibull_tail(x: Floats, lower: bool, is_log: bool, shape: Floats | float, scale: Floats) -> Floats:
    log_upper = -((np.maximum(x, 0) / scale) ** shape)
    if lower:
        return _log_complement(log_upper) if is_log else -np.expm1(log_upper)
    return log_upper if is_log else np.exp(log_upper)


def _weibull_quantile(p: Floats, lower: bool, is_log: bool, shape: Floats | float, scale: Floats) -> Floats:
    return scale * np.abs(_log_chance(p, not lower, is_log)) ** (1 / shape)


_WEIBULL = Family(
    "weibull", "Weibull", "2", lambda shape, scale=1: {"shape": (shape, POSITIVE), "scale": (scale, POSITIVE)}
)
dweibull, pweibull, qweibull = _WEIBULL.functions(
    _weibull_log_density, _weibull_tail, _weibull_quantile, (0.735759, 0.632121, 1.517427)
)
rweibull = _WEIBULL.generator(
    lambda stream, shape, scale: scale * (-np.log(stream.uniforms(shape.size))) ** (1 / shape)
)

dexp, pexp, qexp = Family("exp", "exponential", "2", lambda rate=1: {"rate": (rate, POSITIVE)}).functions(
    lambda x, rate: _weibull_log_density(x, 1, 1 / rate),
    lambda x, lower, is_log, rate: _weibull_tail(x, lower, is_log, 1, 1 / rate),
    lambda p, lower, is_log, rate: _weibull_quantile(p, lower, is_log, 1, 1 / rate),
    (0.270671, 0.864665, 1.151293),
)


def _gamma_parameters(shape: Any, rate: Any = None, scale: Any = None) -> dict[str, tuple[Any, str]]:
    if rate is not None and scale is not None:
        raise FormulapiError("Give `rate` or `scale`, which is 1 / rate, but not both.")
    if scale is None:
        return {"shape": (shape, POSITIVE), "rate": (1 if rate is None else rate, POSITIVE), "scale": (1, POSITIVE)}
    return {"shape": (shape, POSITIVE), "rate": (1, POSITIVE), "scale": (scale, POSITIVE)}


_GAMMA = Family("gamma", "gamma", "2", _gamma_parameters)
dgamma, pgamma, qgamma = _GAMMA.functions(
    lambda x, shape, rate, scale: CHISQ.log_density(2 * x * rate / scale, 2 * shape) + np.log(2 * rate / scale),
    lambda x, lower, is_log, shape, rate, scale: tail_of(CHISQ, 2 * x * rate / scale, lower, is_log, 2 * shape),
    lambda p, lower, is_log, shape, rate, scale: (
        tails.quantile(CHISQ, p, lower, is_log, [2 * shape]) * scale / rate / 2
    ),
    (0.367879, 0.264241, 3.88972),
)
rgamma = _GAMMA.generator(lambda stream, shape, rate, scale: scale / rate * one_by_one(rejection.gamma, stream, shape))


def _beta_parameters(shape1: Any, shape2: Any, ncp: Any = None) -> dict[str, tuple[Any, str]]:
    if ncp is not None and as_numbers("ncp", ncp).any():
        raise FormulapiError("There is no non-central beta distribution. Use the F distribution's `ncp`.")
    return {"shape1": (shape1, POSITIVE), "shape2": (shape2, POSITIVE)}


def _beta_log_density(x: Floats, a: Floats, b: Floats) -> Floats:
    inside = special.xlogy(a - 1, x) + special.xlog1py(b - 1, -x) - special.betaln(a, b)
    return np.where((x < 0) | (x > 1), -np.inf, inside)


def beta_tail(x: Floats, lower: bool, is_log: bool, a: Floats, b: Floats) -> Floats:
    share = np.clip(x, 0, 1)
    return tail_of(F, share / (1 - share) * (b / a), lower, is_log, 2 * a, 2 * b)


def _beta_quantile(p: Floats, lower: bool, is_log: bool, a: Floats, b: Floats) -> Floats:
    odds = tails.quantile(F, p, lower, is_log, [2 * a, 2 * b]) * (a / b)
    return np.where(np.isinf(odds), 1, odds / (1 + odds))


dbeta, pbeta, qbeta = Family("beta", "beta", "2, 1", _beta_parameters).functions(
    _beta_log_density, beta_tail, _beta_quantile, (2.0, 1.0, 0.948683)
)
rbeta = Family("beta", "beta", "2, 1", lambda shape1, shape2: _beta_parameters(shape1, shape2)).generator(
    lambda stream, a, b: one_by_one(rejection.beta, stream, a, b)
)


_LOGNORMAL = Family(
    "lnorm",
    "log-normal",
    "1",
    lambda meanlog=0, sdlog=1: {"meanlog": (meanlog, FINITE), "sdlog": (sdlog, NOT_NEGATIVE)},
)
dlnorm, plnorm, qlnorm = _LOGNORMAL.functions(
    lambda x, mean, sd: np.where(x > 0, dnorm(np.log(x), mean, sd, True) - np.log(x), -np.inf),
    lambda x, lower, is_log, mean, sd: pnorm(np.log(np.maximum(x, 0)), mean, sd, lower, is_log),
    lambda p, lower, is_log, mean, sd: np.exp(qnorm(p, mean, sd, lower, is_log)),
    (0.241971, 0.158655, 9.791861),
)
rlnorm = _LOGNORMAL.generator(lambda _, mean, sd: np.exp(rnorm(sd.size, mean, sd)))


def _location_and_scale(location: Any = 0, scale: Any = 1) -> dict[str, tuple[Any, str]]:
    return {"location": (location, FINITE), "scale": (scale, POSITIVE)}


def _logistic_quantile(p: Floats, lower: bool, is_log: bool, location: Floats, scale: Floats) -> Floats:
    return location + (scale if lower else -scale) * (p - _log_complement(p) if is_log else special.logit(p))


_LOGISTIC = Family("logis", "logistic", "0", _location_and_scale)
dlogis, plogis, qlogis = _LOGISTIC.functions(
    lambda x, at, scale: special.log_expit((x - at) / scale) + special.log_expit((at - x) / scale) - np.log(scale),
    lambda x, lower, is_log, at, s: (special.log_expit if is_log else special.expit)((x - at if lower else at - x) / s),
    _logistic_quantile,
    (0.196612, 0.731059, 2.197225),
)
rlogis = _LOGISTIC.generator(lambda stream, at, scale: at + scale * special.logit(stream.uniforms(at.size)))

_CAUCHY = Family("cauchy", "Cauchy", "0", _location_and_scale)
dcauchy, pcauchy, qcauchy = _CAUCHY.functions(
    lambda x, at, scale: T.log_density((x - at) / scale, 1.0) - np.log(scale),
    lambda x, lower, is_log, at, scale: tail_of(T, (x - at) / scale, lower, is_log, np.ones(x.size)),
    lambda p, lower, is_log, at, scale: at + scale * tails.quantile(T, p, lower, is_log, [np.ones(p.size)]),
    (0.159155, 0.75, 3.077684),
)
rcauchy = _CAUCHY.generator(lambda stream, at, scale: at + scale * np.tan(np.pi * stream.uniforms(at.size)))


def _mean_square(stream: Stream, df: float) -> float:
    """A chi-squared number over its degrees of freedom. The floor keeps one that underflows from ending a ratio."""
    return max(2 * rejection.gamma(stream, df / 2) / df, 5e-324)


rchisq = Family("chisq", "chi-squared", "5", lambda df: {"df": (df, POSITIVE)}).generator(
    lambda stream, df: 2 * one_by_one(rejection.gamma, stream, df / 2)
)
rt = Family("t", "t", "5", lambda df: {"df": (df, POSITIVE)}).generator(
    lambda stream, df: one_by_one(lambda stream, df: stream.normal() / _mean_square(stream, df) ** 0.5, stream, df)
)
rf = Family("f", "F", "2, 5", lambda df1, df2: {"df1": (df1, POSITIVE), "df2": (df2, POSITIVE)}).generator(
    lambda stream, *dfs: one_by_one(
        lambda stream, a, b: _mean_square(stream, a) / _mean_square(stream, b), stream, *dfs
    )
)
