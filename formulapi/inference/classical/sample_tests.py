"""Student's t tests of one sample, of two, and of pairs."""

import functools
import math
from collections.abc import Mapping
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from ...arguments import proportion
from ...arrays import Floats
from ...errors import FormulapiError, listing
from ...formula.deparse import deparse
from ...formula.nodes import Call
from ...report.htest import HypothesisTest
from ...report.numbers import EPSILON
from ...tables.levels import as_factor
from .null_distributions import alternative_of, student_tails
from .samples import (
    confidence_bounds,
    name_of,
    numbers_of,
    pairs_of,
    refuse_formula_arguments,
    sample_of,
    table_given,
    terms_in,
    variables_of,
)


class _Means(NamedTuple):
    """What a t test compares: one or two samples under the names of their means."""

    data_name: str
    null_name: str
    samples: dict[str, Floats]


def t_test(
    x: Any,
    y: Any = None,
    *,
    alternative: str = "two.sided",
    mu: float = 0,
    paired: bool = False,
    var_equal: bool = False,
    conf_level: float = 0.95,
    data: Any = None,
    subset: Any = None,
    na_action: str | None = None,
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
        Pool the two variances. By default the test is Welch's.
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
    if not isinstance(mu, Real) or not math.isfinite(mu):
        raise FormulapiError(f"`mu` must be one finite number, not {mu!r:.60}.")
    if isinstance(x, str):
        means = _from_formula(x, paired, table_given(y, data), subset, na_action, env)
    else:
        refuse_formula_arguments(data=data, subset=subset, na_action=na_action, env=env)
        means = _from_vectors(x, y, paired)
    samples = list(means.samples.values())
    error, df = _standard_error(samples, var_equal or len(samples) == 1)
    estimates = {name: _mean(sample) for name, sample in means.samples.items()}
    if error <= 10 * EPSILON * max(map(abs, estimates.values())):
        raise FormulapiError("The data are essentially constant, so there is no spread to judge the mean by.")
    if len(samples) == 1:
        method = "Paired t-test" if means.null_name == "mean difference" else "One Sample t-test"
        difference = _mean(samples[0])
    else:
        method = "Two Sample t-test" if var_equal else "Welch Two Sample t-test"
        origin = samples[0].mean()  # so that a large offset costs no digits
        difference = float((samples[0] - origin).mean() - (samples[1] - origin).mean())
    statistic = (difference - float(mu)) / error
    return HypothesisTest(
        method,
        means.data_name,
        "t",
        statistic,
        student_tails(statistic, df).p_value(alternative),
        parameter=df,
        alternative=alternative,
        null_name=means.null_name,
        null_value=float(mu),
        estimates=estimates,
        conf_int=confidence_bounds(difference, error, functools.partial(special.stdtrit, df), level, alternative),
        conf_level=level,
        stderr=error,
    )


def _mean(sample: Floats) -> float:
    """With a second pass for the rounding of the first, which can decide the last printed digit."""
    rough = sample.mean()
    return float(rough + (sample - rough).mean())


def _standard_error(samples: list[Floats], pooled: bool) -> tuple[float, float]:
    """That of the mean or the difference, with its degrees of freedom."""
    counts = np.array([len(sample) for sample in samples])
    df = float(counts.sum() - len(counts))
    if counts.min() < (1 if pooled else 2) or not df:
        sizes = " and ".join(map(str, counts))
        raise FormulapiError(f"A t test needs at least two values in each sample, but there are {sizes}.")
    squares = np.array([len(sample) * sample.var() for sample in samples])
    if pooled or not squares.any():
        return math.sqrt(squares.sum() / df * (1 / counts).sum()), df
    variances = squares / (counts - 1) / counts
    return math.sqrt(variances.sum()), float(1 / ((variances / variances.sum()) ** 2 / (counts - 1)).sum())


def _from_vectors(x: Any, y: Any, paired: bool) -> _Means:
    def known(given: Any, name: str) -> Floats:
        values = sample_of(given, name)
        return values[~np.isnan(values)]

    if y is None and not paired:
        return _Means(name_of(x, "x"), "mean", {"mean of x": known(x, "x")})
    name = f"{name_of(x, 'x')} and {name_of(y, 'y')}"
    if paired:
        return _Means(name, "mean difference", {"mean difference": np.subtract(*pairs_of(x, y))})
    return _Means(name, "difference in means", {"mean of x": known(x, "x"), "mean of y": known(y, "y")})


def _from_formula(formula: str, paired: bool, data: Any, *rows: Any) -> _Means:
    terms = terms_in(formula, data)
    response, groups = terms.response, list(terms.variables.values())
    is_pair = isinstance(response, Call) and response.function == "Pair" and len(response.arguments) == 2
    if response is None or len(groups) > (0 if is_pair else 1):
        raise FormulapiError(f'A t test needs "y ~ group", "y ~ 1" or "Pair(x, y) ~ 1", not {formula!r}.')
    name = deparse(response)
    if is_pair and isinstance(response, Call):
        nodes = [argument.value for argument in response.arguments]
        first, second = map(numbers_of, variables_of(nodes, data, *rows), nodes)
        return _Means(name, "mean difference", {"mean difference": first - second})
    if paired:
        raise FormulapiError('Groups do not say which rows pair up. Pass two vectors, or write "Pair(x, y) ~ 1".')
    values, *grouping = variables_of([response, *groups], data, *rows)
    sample = numbers_of(values, response)
    if not grouping:
        return _Means(name, "mean", {"mean of x": sample})
    factor, label = as_factor(grouping[0]), deparse(groups[0])
    levels = factor.in_order()
    if len(levels) != 2:
        raise FormulapiError(
            f"A t test compares two groups, but `{label}` has {len(levels):,}: {listing(levels)}. "
            "Pick two with `subset`, or use aov."
        )
    return _Means(
        f"{name} by {label}",
        f"difference in means between group {levels[0]} and group {levels[1]}",
        {f"mean in group {level}": sample[factor.codes == factor.levels.index(level)] for level in levels},
    )
