"""Student's t tests of one sample, of two, and of pairs."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy import special

from ..._support.arguments import proportion
from ..._support.arrays import Floats, Integers
from ..._support.errors import FormulapiError
from ...frame.recipe import NaAction
from ...report.htest import HypothesisTest
from ...report.numbers import EPSILON
from ...vectors.inputs import as_number
from .groups import Compared, compared
from .null_distributions import Alternative, alternative_of, interval_for, student_tails


def t_test(
    x: Any,
    y: Any = None,
    *,
    alternative: Alternative = "two.sided",
    mu: float = 0,
    paired: bool = False,
    var_equal: bool = False,
    conf_level: float = 0.95,
    data: Any = None,
    subset: Any = None,
    na_action: NaAction | None = None,
    env: Mapping[str, Any] | None = None,
) -> HypothesisTest:
    """Student's test of one mean, or of the difference between two: R's `t.test`.

    Parameters
    ----------
    x : array, Series or str
        A sample, or a formula: `"y ~ group"`, `"y ~ 1"` or `"Pair(before, after) ~ 1"`.
    y : array, Series or table, optional
        The second sample; after a formula, the data.
    alternative : {"two.sided", "less", "greater"}
    mu : float
        The mean, or the difference, under the null hypothesis.
    paired : bool
        Test the differences between `x` and `y`.
    var_equal : bool
        Pool the two variances. One sample may then be a single value. By default the test is Welch's.
    conf_level : float
        The level of the confidence interval.
    data, subset, na_action, env
        For a formula, as for `lm`.

    Examples
    --------
    >>> import formulapi as fp
    >>> fp.t_test("extra ~ group", fp.data("sleep")).estimate.round(2).to_dict()
    {'mean in group 1': 0.75, 'mean in group 2': 2.33}
    """
    alternative, level = alternative_of(alternative), proportion("conf_level", conf_level)
    mu = as_number("mu", mu)
    means = compared("t_test", x, y, paired, data, subset, na_action, env)
    samples, (null_name, names) = means.samples, _names(means)
    error, df = _standard_error(samples, var_equal or len(samples) == 1)
    estimates = dict(zip(names, map(_mean, samples), strict=True))
    if error <= 10 * EPSILON * max(map(abs, estimates.values())):
        raise FormulapiError("The data are essentially constant, so there is no spread to judge the mean by.")
    if len(samples) == 1:
        method = "Paired t-test" if means.is_paired else "One Sample t-test"
        difference = _mean(samples[0])
    else:
        method = "Two Sample t-test" if var_equal else "Welch Two Sample t-test"
        origin = samples[0].mean()  # so that a large offset costs no digits
        difference = float((samples[0] - origin).mean() - (samples[1] - origin).mean())
    statistic = (difference - mu) / error
    return HypothesisTest(
        method,
        means.data_name,
        "t",
        statistic,
        student_tails(statistic, df).p_value(alternative),
        parameter=df,
        alternative=alternative,
        null_name=null_name,
        null_value=mu,
        estimates=estimates,
        conf_int=interval_for(
            alternative, level, lambda side, tail: difference - side * error * special.stdtrit(df, tail)
        ),
        conf_level=level,
        stderr=error,
    )


def _names(means: Compared) -> tuple[str, list[str]]:
    """The names of the quantity under test and of the estimates."""
    if len(means.samples) == 1:
        return ("mean difference", ["mean difference"]) if means.is_paired else ("mean", ["mean of x"])
    if not means.levels:
        return "difference in means", ["mean of x", "mean of y"]
    groups = [f"group {level}" for level in means.levels]
    return f"difference in means between {' and '.join(groups)}", [f"mean in {group}" for group in groups]


def _mean(sample: Floats) -> float:
    """The mean, with a second pass for the rounding of the first, which can decide the last printed digit."""
    rough = sample.mean()
    return float(rough + (sample - rough).mean())


def _standard_error(samples: list[Floats], pooled: bool) -> tuple[float, float]:
    """The standard error of the mean or of the difference, with its degrees of freedom."""
    counts = np.array([len(sample) for sample in samples])
    if counts.min() < (1 if pooled else 2) or counts.sum() == len(counts):
        sizes = " and ".join(map(str, counts))
        advice = " To test a mean against a number, pass it as `mu`; to pool the variances, pass var_equal=True."
        raise FormulapiError(
            f"A t test needs at least two values in each sample, but there are {sizes}."
            + advice * bool(len(counts) == 2 and counts.min() == 1 and not pooled)
        )
    squares = np.array([len(sample) * sample.var() for sample in samples])
    variance, df = variance_of_difference(squares, counts, pooled or not squares.any())
    return math.sqrt(variance), float(df)


def variance_of_difference(squares: Floats, counts: Integers, pooled: bool) -> tuple[Any, Any]:
    """The variance of a mean or of a difference of means, and its df: Student's, or else Welch's (1947).

    The first axis of the sums of squares and the counts is that of the samples.
    """
    with np.errstate(divide="ignore", invalid="ignore"):
        if pooled:
            df = (counts - 1.0).sum(axis=0)
            return squares.sum(axis=0) / df * (1 / counts).sum(axis=0), df
        parts = squares / (counts - 1) / counts
        return parts.sum(axis=0), 1 / ((parts / parts.sum(axis=0)) ** 2 / (counts - 1)).sum(axis=0)
