"""R's density, probability and quantile functions of the normal, t, F and chi-squared distributions."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import special

from .._support.arrays import Floats
from .._support.errors import FormulapiError
from ..vectors.inputs import as_switch, refuse_where
from . import tails
from .central import CHISQ, Distribution, F, T
from .documentation import documented
from .noncentral import noncentral
from .recycling import Numbers, elementwise

MAX_NCP = 1e5

# Stands in for infinite degrees of freedom: the two differ only where log p is below -1e80.
_EXTREME_DF = "With an `ncp`, degrees of freedom this extreme overflow. Give numbers nearer to 1."
_ENDLESS_DF = 1e100


@documented("dnorm(0)", 0.398942)
def dnorm(x: Any, mean: Any = 0, sd: Any = 1, log: bool = False) -> Numbers:
    """The density of the normal distribution."""
    is_log = as_switch("log", log)

    def density(x: Floats, mean: Floats, sd: Floats) -> Floats:
        z = _standardized(x, mean, sd)
        log_density = -z * z / 2 - np.log(sd * np.sqrt(2 * np.pi))
        log_density = np.where(sd == 0, np.where(x == mean, np.inf, -np.inf), log_density)
        return log_density if is_log else np.exp(log_density)

    return elementwise(density, x=x, mean=mean, sd=sd)


@documented("pnorm(1.96)", 0.975002)
def pnorm(q: Any, mean: Any = 0, sd: Any = 1, lower_tail: bool = True, log_p: bool = False) -> Numbers:
    """The cumulative probability of the normal distribution."""
    sign = 1 if as_switch("lower_tail", lower_tail) else -1
    tail = special.log_ndtr if as_switch("log_p", log_p) else special.ndtr
    return elementwise(lambda *values: tail(sign * _standardized(*values)), q=q, mean=mean, sd=sd)


@documented("qnorm(0.975)", 1.959964)
def qnorm(p: Any, mean: Any = 0, sd: Any = 1, lower_tail: bool = True, log_p: bool = False) -> Numbers:
    """The quantile of the normal distribution."""
    sign = 1 if as_switch("lower_tail", lower_tail) else -1
    is_log = as_switch("log_p", log_p)

    def quantile(p: Floats, mean: Floats, sd: Floats) -> Floats:
        check_probabilities(p, is_log)
        _check_sd(sd)
        z = sign * (special.ndtri_exp if is_log else special.ndtri)(p)
        return np.where(np.isinf(z), z, mean + sd * z)

    return elementwise(quantile, p=p, mean=mean, sd=sd)


@documented("dt(0, 1)", 0.31831)
def dt(x: Any, df: Any, ncp: Any = 0, log: bool = False) -> Numbers:
    """The density of the t distribution."""
    return _density(T, x, log, df=df, ncp=ncp)


@documented("pt(-2, 10)", 0.036694)
def pt(q: Any, df: Any, ncp: Any = 0, lower_tail: bool = True, log_p: bool = False) -> Numbers:
    """The cumulative probability of the t distribution."""
    return _probability(T, q, lower_tail, log_p, df=df, ncp=ncp)


@documented("qt(0.975, 48)", 2.010635)
def qt(p: Any, df: Any, ncp: Any = 0, lower_tail: bool = True, log_p: bool = False) -> Numbers:
    """The quantile of the t distribution."""
    return _quantile(T, p, lower_tail, log_p, df=df, ncp=ncp)


@documented("df(1, 2, 2)", 0.25)
def df(x: Any, df1: Any, df2: Any, ncp: Any = 0, log: bool = False) -> Numbers:
    """The density of the F distribution."""
    return _density(F, x, log, df1=df1, df2=df2, ncp=ncp)


@documented("pf(3.2, 2, 30, lower_tail=False)", 0.054992)
def pf(q: Any, df1: Any, df2: Any, ncp: Any = 0, lower_tail: bool = True, log_p: bool = False) -> Numbers:
    """The cumulative probability of the F distribution."""
    return _probability(F, q, lower_tail, log_p, df1=df1, df2=df2, ncp=ncp)


@documented("qf(0.95, 2, 30)", 3.31583)
def qf(p: Any, df1: Any, df2: Any, ncp: Any = 0, lower_tail: bool = True, log_p: bool = False) -> Numbers:
    """The quantile of the F distribution."""
    return _quantile(F, p, lower_tail, log_p, df1=df1, df2=df2, ncp=ncp)


@documented("dchisq(2, 2)", 0.18394)
def dchisq(x: Any, df: Any, ncp: Any = 0, log: bool = False) -> Numbers:
    """The density of the chi-squared distribution."""
    return _density(CHISQ, x, log, df=df, ncp=ncp)


@documented("pchisq(3.84, 1)", 0.949956)
def pchisq(q: Any, df: Any, ncp: Any = 0, lower_tail: bool = True, log_p: bool = False) -> Numbers:
    """The cumulative probability of the chi-squared distribution."""
    return _probability(CHISQ, q, lower_tail, log_p, df=df, ncp=ncp)


@documented("qchisq(0.95, 1)", 3.841459)
def qchisq(p: Any, df: Any, ncp: Any = 0, lower_tail: bool = True, log_p: bool = False) -> Numbers:
    """The quantile of the chi-squared distribution."""
    return _quantile(CHISQ, p, lower_tail, log_p, df=df, ncp=ncp)


def _density(distribution: Distribution, x: Any, log: bool, **parameters: Any) -> Numbers:
    is_log = as_switch("log", log)

    def density(distribution: Distribution, x: Floats, values: list[Floats]) -> Floats:
        finite = np.isfinite(x)
        log_density = np.where(finite, distribution.log_density(np.where(finite, x, 1), *values), -np.inf)
        return log_density if is_log else np.exp(log_density)

    return _evaluate(density, distribution, x=x, **parameters)


def _probability(distribution: Distribution, q: Any, lower_tail: bool, log_p: bool, **parameters: Any) -> Numbers:
    lower = as_switch("lower_tail", lower_tail)
    tail = tails.log_probability if as_switch("log_p", log_p) else tails.probability
    return _evaluate(
        lambda distribution, q, values: tail(distribution, q, lower, values), distribution, q=q, **parameters
    )


def _quantile(distribution: Distribution, p: Any, lower_tail: bool, log_p: bool, **parameters: Any) -> Numbers:
    lower, is_log = as_switch("lower_tail", lower_tail), as_switch("log_p", log_p)

    def quantile(distribution: Distribution, p: Floats, values: list[Floats]) -> Floats:
        check_probabilities(p, is_log)
        return tails.quantile(distribution, p, lower, is_log, values)

    return _evaluate(quantile, distribution, p=p, **parameters)


def _evaluate(
    function: Callable[[Distribution, Floats, list[Floats]], Floats], distribution: Distribution, **arguments: Any
) -> Numbers:
    """Apply `function` to `arguments`: the points, the degrees of freedom and ncp, in that order."""

    def by_centrality(points: Floats, *parameters: Floats) -> Floats:
        *dfs, ncp = parameters
        _check_parameters(distribution, dfs, ncp)
        dfs = [np.where(np.isinf(values), _ENDLESS_DF, values) for values in dfs]
        result, is_central = np.empty_like(points), ncp == 0
        if is_central.any():
            result[is_central] = function(distribution, points[is_central], [values[is_central] for values in dfs])
        if not is_central.all():
            shifted = [values[~is_central] for values in (*dfs, ncp)]
            if any(((values < 1e-100) | (values > 1e100)).any() for values in shifted[:-1]):  # older SciPy guesses
                raise FormulapiError(_EXTREME_DF)
            try:
                result[~is_central] = function(noncentral(distribution), points[~is_central], shifted)
            except OverflowError:
                raise FormulapiError(_EXTREME_DF) from None
        return result

    return elementwise(by_centrality, **arguments)


def _check_parameters(distribution: Distribution, dfs: list[Floats], ncp: Floats) -> None:
    for values in dfs:
        refuse_where(values <= 0, values, "Degrees of freedom must be positive")
    refuse_where(np.abs(ncp) > MAX_NCP, ncp, f"`ncp` must be at most {MAX_NCP:g} in size")
    refuse_where(ncp < distribution.least, ncp, "`ncp` must be 0 or more")
    endless = np.isinf(dfs)
    if (endless.any(axis=0) & (ncp != 0)).any() or (distribution is not T and endless.all(axis=0).any()):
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
