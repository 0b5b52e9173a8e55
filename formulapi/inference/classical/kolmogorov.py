"""Kolmogorov's test of a sample against a distribution, and Smirnov's of two samples."""

import inspect
import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from scipy import special

from ..._support.arguments import whole_number
from ..._support.arrays import Flags, Floats
from ..._support.caller import warn
from ..._support.errors import FormulapiError, listing
from ...frame.recipe import NaAction
from ...probability.distributions import pchisq, pf, pnorm, pt
from ...report.htest import HypothesisTest
from ...vectors.inputs import as_number
from .groups import compared
from .null_distributions import MOST_DRAWS, Alternative, alternative_of, simulated_p_value
from .ranks import ranks_of
from .samples import refuse_idle

_EXACT_BELOW, _EXACT_PAIRS_BELOW = 100, 10_000
_MOST_EXACT_VALUES = 20_000
_STATISTICS = {"two.sided": "D", "greater": "D^+", "less": "D^-"}
_DISTRIBUTIONS: dict[str, Callable[..., Any]] = {  # with R's parameters
    "pnorm": pnorm,
    "pt": pt,
    "pchisq": pchisq,
    "pf": pf,
    "punif": lambda q, min=0, max=1: np.clip((q - min) / (max - min), 0, 1),
    "pexp": lambda q, rate=1: -np.expm1(-rate * q.clip(0)),
    "pgamma": lambda q, shape, rate=1, scale=1: special.gammainc(shape, q.clip(0) * rate / scale),
    "pbeta": lambda q, shape1, shape2: special.betainc(shape1, shape2, q.clip(0, 1)),
    "plnorm": lambda q, meanlog=0, sdlog=1: special.ndtr((np.log(q.clip(0)) - meanlog) / sdlog),
    "pweibull": lambda q, shape, scale=1: -np.expm1(-((q.clip(0) / scale) ** shape)),
    "plogis": lambda q, location=0, scale=1: special.expit((q - location) / scale),
    "pcauchy": lambda q, location=0, scale=1: np.arctan2(scale, location - q) / np.pi,
}


def ks_test(
    x: Any,
    y: Any = None,
    *parameters: Any,
    alternative: Alternative = "two.sided",
    exact: bool | None = None,
    simulate_p_value: bool = False,
    B: int = 2000,
    data: Any = None,
    subset: Any = None,
    na_action: NaAction | None = None,
    env: Mapping[str, Any] | None = None,
    **named_parameters: Any,
) -> HypothesisTest:
    """The Kolmogorov-Smirnov test of a sample's distribution, or that two have the same: R's `ks.test`.

    Parameters
    ----------
    x : array, Series or str
        A sample, or a formula: `"y ~ group"` or `"y ~ 1"`.
    y : array, Series, str, function or table
        A second sample; a continuous distribution function, or R's name for one, such as "pnorm", "punif",
        "pexp" or "pgamma"; after a formula, the data.
    *parameters, **named_parameters
        Those of the distribution. They must not have been estimated from the sample.
    alternative : {"two.sided", "less", "greater"}
        Where the distribution function of `x` may lie: "greater" means smaller values.
    exact : bool, optional
        By default the p-value is exact below 100 values without ties, or below 10,000 pairs of two samples.
    simulate_p_value : bool
        For two samples, replace the large-sample p-value with one from `B` permutations, which follow `set_seed`.
    B : int
    data, subset, na_action, env
        For a formula, as for `lm`.

    Examples
    --------
    >>> import formulapi as fp
    >>> round(fp.ks_test("len ~ supp", fp.data("ToothGrowth")).p_value, 4)
    0.0617
    """
    alternative, has_distribution = alternative_of(alternative), isinstance(y, str) or callable(y)
    name, samples, _, levels = compared(
        "ks_test", x, None if has_distribution else y, False, data, subset, na_action, env
    )
    if len(samples) + has_distribution != 2 or not min(map(len, samples)):
        raise FormulapiError('ks_test needs two samples with values, or one and a distribution such as "pnorm".')
    if has_distribution:
        probabilities = _cdf_values(samples[0], y, parameters, named_parameters)
        if len(np.unique(samples[0])) < len(probabilities):
            warn("The sample has ties, which a continuous distribution does not give. Rounding distorts the test.")
            exact = bool(exact)
        kind, statistic, p_value = _one_sample(probabilities, alternative, exact)
        refuse_idle("on one sample's asymptotic p-value", simulate_p_value=simulate_p_value and kind != "Exact")
    elif parameters or named_parameters:
        extra = listing([*parameters, *named_parameters])
        raise FormulapiError(f"ks_test of two samples has no use for {extra}. Name the options, as in exact=False.")
    else:
        draws = whole_number("B", B, 1, MOST_DRAWS) if simulate_p_value else 0
        kind, statistic, p_value = _two_samples(samples[0], samples[1], alternative, exact, draws)
    side = "above" if alternative == "greater" else "below"
    first, second = levels or "xy"
    other = "the null hypothesis" if has_distribution else f"that of {second}"
    return HypothesisTest(
        f"{kind} {'one' if has_distribution else 'two'}-sample Kolmogorov-Smirnov test",
        name,
        _STATISTICS[alternative],
        statistic,
        min(p_value, 1.0),
        alternative="two-sided" if alternative == "two.sided" else f"the CDF of {first} lies {side} {other}",
    )


def _cdf_values(sample: Floats, distribution: Any, parameters: tuple[Any, ...], named: dict[str, Any]) -> Floats:
    """The distribution function at the sorted sample."""
    if isinstance(distribution, str):
        if distribution not in _DISTRIBUTIONS:
            raise FormulapiError(
                f"`y` must be a function or one of {listing(_DISTRIBUTIONS, 20)}, not {distribution!r}."
            )
        signature = inspect.signature(_DISTRIBUTIONS[distribution])
        try:
            given = signature.bind(sample, *parameters, **named).arguments
        except TypeError as error:
            raise FormulapiError(f"{distribution} takes {listing(list(signature.parameters)[1:])}: {error}.") from None
        if {"rate", "scale"} <= given.keys():
            raise FormulapiError("`rate` and `scale` are each other's inverse. Leave one out.")
        named = {name: np.float64(as_number(name, value)) for name, value in list(given.items())[1:]}
        distribution, parameters = _DISTRIBUTIONS[distribution], ()
    with np.errstate(all="ignore"):
        probabilities = np.asarray(distribution(np.sort(sample), *parameters, **named), float)
    if probabilities.shape != sample.shape or not (np.diff(probabilities, prepend=0, append=1) > -1e-9).all():
        raise FormulapiError("`y` must give probabilities that rise with the values. Check it and its parameters.")
    return probabilities


def _distance(gaps: Floats, alternative: str) -> Floats:
    return np.abs(gaps) if alternative == "two.sided" else gaps if alternative == "greater" else -gaps


def _asymptotic(statistic: float, count: float, alternative: str) -> float:
    scaled = statistic * math.sqrt(count)
    return float(special.kolmogorov(scaled)) if alternative == "two.sided" else math.exp(-2 * scaled**2)


def _one_sample(probabilities: Floats, alternative: str, exact: bool | None) -> tuple[str, float, float]:
    count = len(probabilities)
    steps = np.arange(count + 1) / count
    statistic = float(max(_distance(edge - probabilities, alternative).max() for edge in (steps[1:], steps[:-1])))
    if not (count < _EXACT_BELOW if exact is None else exact):
        return "Asymptotic", statistic, _asymptotic(statistic, count, alternative)
    if alternative != "two.sided":
        return "Exact", statistic, float(special.smirnov(count, statistic))
    from scipy import stats

    return "Exact", statistic, float(stats.kstwo.sf(statistic, count))


def _two_samples(x: Floats, y: Floats, alternative: str, exact: bool | None, draws: int) -> tuple[str, float, float]:
    pooled, pairs = np.concatenate([np.sort(x), np.sort(y)]), len(x) * len(y)
    order = np.argsort(pooled, kind="stable")
    ends_tie = np.append(np.diff(ranks_of(pooled[order])) > 0, True)
    steps = np.where(order < len(x), len(y), -len(x))  # in units of 1 / pairs, so that equal distances are equal

    def distance(paths: Any) -> Any:
        return _distance(paths.cumsum(axis=-1)[..., ends_tie], alternative).max(axis=-1)

    reached = int(distance(steps))
    statistic = reached / pairs
    if pairs < _EXACT_PAIRS_BELOW if exact is None else exact:
        return "Exact", statistic, _exact_tail(reached, len(x), len(y), ends_tie, alternative)
    if draws:

        def are_extreme(generator: np.random.Generator, count: int) -> Flags:
            return np.asarray(distance(generator.permuted(np.tile(steps, (count, 1)), axis=1)) >= reached)

        return "Monte-Carlo", statistic, simulated_p_value(are_extreme, draws, len(steps))
    if not np.diff(pooled[order]).all():
        warn(
            "There are ties, so the p-value is approximate. Pass exact=True or simulate_p_value=True to allow for them."
        )
    return "Asymptotic", statistic, _asymptotic(statistic, pairs / len(pooled), alternative)


def _exact_tail(distance: int, first: int, second: int, ends_tie: Flags, alternative: str) -> float:
    """The exact tail probability of Smirnov's statistic, conditional on the ties (Schröer and Trenkler 1995)."""
    total = first + second
    if total > _MOST_EXACT_VALUES:
        raise FormulapiError(f"The exact p-value is limited to {_MOST_EXACT_VALUES:,} values. Pass exact=False.")
    taken = np.arange(first + 1.0)  # by the first sample
    probabilities, reached = np.zeros(first + 1), 0.0
    probabilities[0] = 1
    for dealt in range(total):
        moved = probabilities * (first - taken) / (total - dealt)
        probabilities *= (second - dealt + taken) / (total - dealt)
        probabilities[1:] += moved[:-1]
        if ends_tie[dealt]:
            is_far = _distance(taken * total - (dealt + 1) * first, alternative) >= distance
            reached += probabilities[is_far].sum()
            probabilities[is_far] = 0
    return float(reached)
