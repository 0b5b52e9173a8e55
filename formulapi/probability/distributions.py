"""R's density, probability and quantile functions of the normal, t, F and chi-squared distributions."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import special

from .._support.arrays import Floats
from .._support.errors import FormulapiError
from ..vectors.inputs import as_switch, refuse_where
from . import central as laws, tails
from .noncentral import noncentral
from .recycling import Numbers, elementwise

MAX_NCP = 1e5

# Stands in for infinite degrees of freedom: the two differ only where log p is below -1e80.
_ENDLESS_DF = 1e100


def dnorm(x: Any, mean: Any = 0, sd: Any = 1, log: bool = False) -> Numbers:
    """The density of the normal distribution.

    Parameters
    ----------
    x : float or array_like
        The points. A Series keeps its index.
    mean, sd : float or array_like
        The mean and standard deviation.
    log : bool
        Whether to give the logarithm.

    Examples
    --------
    >>> round(dnorm(0), 6)
    0.398942
    """
    is_log = as_switch("log", log)

    def density(x: Floats, mean: Floats, sd: Floats) -> Floats:
        z = _standardized(x, mean, sd)
        log_density = -z * z / 2 - np.log(sd * np.sqrt(2 * np.pi))
        log_density = np.where(sd == 0, np.where(x == mean, np.inf, -np.inf), log_density)
        return log_density if is_log else np.exp(log_density)

    return elementwise(density, x=x, mean=mean, sd=sd)


def pnorm(q: Any, mean: Any = 0, sd: Any = 1, lower_tail: bool = True, log_p: bool = False) -> Numbers:
    """The cumulative probability of the normal distribution.

    Parameters
    ----------
    q : float or array_like
        The points. A Series keeps its index.
    mean, sd : float or array_like
        The mean and standard deviation.
    lower_tail, log_p : bool
        Whether the probability is that of the lower tail, and whether it is a logarithm.

    Examples
    --------
    >>> round(pnorm(1.96), 6)
    0.975002
    """
    sign = 1 if as_switch("lower_tail", lower_tail) else -1
    tail = special.log_ndtr if as_switch("log_p", log_p) else special.ndtr
    return elementwise(lambda *values: tail(sign * _standardized(*values)), q=q, mean=mean, sd=sd)


def qnorm(p: Any, mean: Any = 0, sd: Any = 1, lower_tail: bool = True, log_p: bool = False) -> Numbers:
    """The quantile of the normal distribution.

    Parameters
    ----------
    p : float or array_like
        The probabilities. A Series keeps its index.
    mean, sd : float or array_like
        The mean and standard deviation.
    lower_tail, log_p : bool
        Whether the probability is that of the lower tail, and whether it is a logarithm.

    Examples
    --------
    >>> round(qnorm(0.975), 6)
    1.959964
    """
    sign = 1 if as_switch("lower_tail", lower_tail) else -1
    is_log = as_switch("log_p", log_p)

    def quantile(p: Floats, mean: Floats, sd: Floats) -> Floats:
        check_probabilities(p, is_log)
        _check_sd(sd)
        z = sign * (special.ndtri_exp if is_log else special.ndtri)(p)
        return np.where(np.isinf(z), z, mean + sd * z)

    return elementwise(quantile, p=p, mean=mean, sd=sd)


def dt(x: Any, df: Any, ncp: Any = 0, log: bool = False) -> Numbers:
    """The density of the t distribution.

    Parameters
    ----------
    x : float or array_like
        The points. A Series keeps its index.
    df, ncp : float or array_like
        The degrees of freedom and the non-centrality.
    log : bool
        Whether to give the logarithm.

    Examples
    --------
    >>> round(dt(0, 1), 6)
    0.31831
    """
    return _density(laws.T, x, log, df=df, ncp=ncp)


def pt(q: Any, df: Any, ncp: Any = 0, lower_tail: bool = True, log_p: bool = False) -> Numbers:
    """The cumulative probability of the t distribution.

    Parameters
    ----------
    q : float or array_like
        The points. A Series keeps its index.
    df, ncp : float or array_like
        The degrees of freedom and the non-centrality.
    lower_tail, log_p : bool
        Whether the probability is that of the lower tail, and whether it is a logarithm.

    Examples
    --------
    >>> round(pt(-2, 10), 6)
    0.036694
    """
    return _probability(laws.T, q, lower_tail, log_p, df=df, ncp=ncp)


def qt(p: Any, df: Any, ncp: Any = 0, lower_tail: bool = True, log_p: bool = False) -> Numbers:
    """The quantile of the t distribution.

    Parameters
    ----------
    p : float or array_like
        The probabilities. A Series keeps its index.
    df, ncp : float or array_like
        The degrees of freedom and the non-centrality.
    lower_tail, log_p : bool
        Whether the probability is that of the lower tail, and whether it is a logarithm.

    Examples
    --------
    >>> round(qt(0.975, 48), 6)
    2.010635
    """
    return _quantile(laws.T, p, lower_tail, log_p, df=df, ncp=ncp)


def df(x: Any, df1: Any, df2: Any, ncp: Any = 0, log: bool = False) -> Numbers:
    """The density of the F distribution.

    Parameters
    ----------
    x : float or array_like
        The points. A Series keeps its index.
    df1, df2, ncp : float or array_like
        The degrees of freedom of the numerator and denominator, and the non-centrality.
    log : bool
        Whether to give the logarithm.

    Examples
    --------
    >>> round(df(1, 2, 2), 6)
    0.25
    """
    return _density(laws.F, x, log, df1=df1, df2=df2, ncp=ncp)


def pf(q: Any, df1: Any, df2: Any, ncp: Any = 0, lower_tail: bool = True, log_p: bool = False) -> Numbers:
    """The cumulative probability of the F distribution.

    Parameters
    ----------
    q : float or array_like
        The points. A Series keeps its index.
    df1, df2, ncp : float or array_like
        The degrees of freedom of the numerator and denominator, and the non-centrality.
    lower_tail, log_p : bool
        Whether the probability is that of the lower tail, and whether it is a logarithm.

    Examples
    --------
    >>> round(pf(3.2, 2, 30, lower_tail=False), 6)
    0.054992
    """
    return _probability(laws.F, q, lower_tail, log_p, df1=df1, df2=df2, ncp=ncp)


def qf(p: Any, df1: Any, df2: Any, ncp: Any = 0, lower_tail: bool = True, log_p: bool = False) -> Numbers:
    """The quantile of the F distribution.

    Parameters
    ----------
    p : float or array_like
        The probabilities. A Series keeps its index.
    df1, df2, ncp : float or array_like
        The degrees of freedom of the numerator and denominator, and the non-centrality.
    lower_tail, log_p : bool
        Whether the probability is that of the lower tail, and whether it is a logarithm.

    Examples
    --------
    >>> round(qf(0.95, 2, 30), 6)
    3.31583
    """
    return _quantile(laws.F, p, lower_tail, log_p, df1=df1, df2=df2, ncp=ncp)


def dchisq(x: Any, df: Any, ncp: Any = 0, log: bool = False) -> Numbers:
    """The density of the chi-squared distribution.

    Parameters
    ----------
    x : float or array_like
        The points. A Series keeps its index.
    df, ncp : float or array_like
        The degrees of freedom and the non-centrality.
    log : bool
        Whether to give the logarithm.

    Examples
    --------
    >>> round(dchisq(2, 2), 6)
    0.18394
    """
    return _density(laws.CHISQ, x, log, df=df, ncp=ncp)


def pchisq(q: Any, df: Any, ncp: Any = 0, lower_tail: bool = True, log_p: bool = False) -> Numbers:
    """The cumulative probability of the chi-squared distribution.

    Parameters
    ----------
    q : float or array_like
        The points. A Series keeps its index.
    df, ncp : float or array_like
        The degrees of freedom and the non-centrality.
    lower_tail, log_p : bool
        Whether the probability is that of the lower tail, and whether it is a logarithm.

    Examples
    --------
    >>> round(pchisq(3.84, 1), 6)
    0.949956
    """
    return _probability(laws.CHISQ, q, lower_tail, log_p, df=df, ncp=ncp)


def qchisq(p: Any, df: Any, ncp: Any = 0, lower_tail: bool = True, log_p: bool = False) -> Numbers:
    """The quantile of the chi-squared distribution.

    Parameters
    ----------
    p : float or array_like
        The probabilities. A Series keeps its index.
    df, ncp : float or array_like
        The degrees of freedom and the non-centrality.
    lower_tail, log_p : bool
        Whether the probability is that of the lower tail, and whether it is a logarithm.

    Examples
    --------
    >>> round(qchisq(0.95, 1), 6)
    3.841459
    """
    return _quantile(laws.CHISQ, p, lower_tail, log_p, df=df, ncp=ncp)


def _density(law: laws.Law, x: Any, log: bool, **parameters: Any) -> Numbers:
    is_log = as_switch("log", log)

    def density(law: laws.Law, x: Floats, values: list[Floats]) -> Floats:
        finite = np.isfinite(x)
        log_density = np.where(finite, law.log_density(np.where(finite, x, 1), *values), -np.inf)
        return log_density if is_log else np.exp(log_density)

    return _evaluate(density, law, x=x, **parameters)


def _probability(law: laws.Law, q: Any, lower_tail: bool, log_p: bool, **parameters: Any) -> Numbers:
    lower = as_switch("lower_tail", lower_tail)
    tail = tails.log_probability if as_switch("log_p", log_p) else tails.probability
    return _evaluate(lambda law, q, values: tail(law, q, lower, values), law, q=q, **parameters)


def _quantile(law: laws.Law, p: Any, lower_tail: bool, log_p: bool, **parameters: Any) -> Numbers:
    lower, is_log = as_switch("lower_tail", lower_tail), as_switch("log_p", log_p)

    def quantile(law: laws.Law, p: Floats, values: list[Floats]) -> Floats:
        check_probabilities(p, is_log)
        return tails.quantile(law, p, lower, is_log, values)

    return _evaluate(quantile, law, p=p, **parameters)


def _evaluate(function: Callable[[laws.Law, Floats, list[Floats]], Floats], law: laws.Law, **arguments: Any) -> Numbers:
    """Apply `function` to `arguments`: the points, the degrees of freedom and ncp, in that order."""

    def by_centrality(points: Floats, *parameters: Floats) -> Floats:
        *dfs, ncp = parameters
        _check_parameters(law, dfs, ncp)
        dfs = [np.where(np.isinf(values), _ENDLESS_DF, values) for values in dfs]
        result, central = np.empty_like(points), ncp == 0
        result[central] = function(law, points[central], [values[central] for values in dfs])
        if not central.all():
            shifted = [values[~central] for values in (*dfs, ncp)]
            result[~central] = function(noncentral(law), points[~central], shifted)
        return result

    return elementwise(by_centrality, **arguments)


def _check_parameters(law: laws.Law, dfs: list[Floats], ncp: Floats) -> None:
    for values in dfs:
        refuse_where(values <= 0, values, "Degrees of freedom must be positive")
    refuse_where(np.abs(ncp) > MAX_NCP, ncp, f"`ncp` must be at most {MAX_NCP:g} in size")
    refuse_where(ncp < law.least, ncp, "`ncp` must be 0 or more")
    endless = np.isinf(dfs)
    if (endless.any(axis=0) & (ncp != 0)).any() or (law is not laws.T and endless.all(axis=0).any()):
        raise FormulapiError(
            "Only the central t, and one side of the central F, take infinite degrees of freedom. Give a finite number."
        )


def check_probabilities(p: Floats, is_log: bool) -> None:
    if is_log:
        refuse_where(p > 0, p, "With log_p=True, `p` must be 0 or less")
    else:
        refuse_where((p < 0) | (p > 1), p, "`p` must lie from 0 to 1")


def _check_sd(sd: Floats) -> None:
    refuse_where(sd < 0, sd, "`sd` must be 0 or more")


def _standardized(x: Floats, mean: Floats, sd: Floats) -> Floats:
    _check_sd(sd)
    return np.where(sd == 0, np.where(x < mean, -np.inf, np.inf), (x - mean) / sd)
