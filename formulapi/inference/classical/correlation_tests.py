"""Tests of association between paired samples."""

import math
from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

import numpy as np
from scipy import special

from ..._support.arguments import choose, proportion
from ..._support.arrays import Floats
from ..._support.caller import warn
from ..._support.errors import FormulapiError
from ...frame.recipe import NaAction
from ...report.htest import HypothesisTest
from ..anova.tables import ratio
from .null_distributions import (
    Alternative,
    Tails,
    alternative_of,
    interval_for,
    kendall_tails,
    normal_tails,
    spearman_tails,
    student_tails,
)
from .ranks import ranks_of
from .samples import (
    name_of,
    numbers_of,
    pairs_of,
    refuse_formula_arguments,
    refuse_idle,
    table_given,
    terms_in,
    variables_of,
)

Correlation = Literal["pearson", "kendall", "spearman"]
_METHODS: dict[Correlation, tuple[str, str, str]] = {  # the title, the estimate's name, and its name in the hypothesis
    "pearson": ("Pearson's product-moment correlation", "cor", "correlation"),
    "kendall": ("Kendall's rank correlation tau", "tau", "tau"),
    "spearman": ("Spearman's rank correlation rho", "rho", "rho"),
}
_KENDALL_EXACT_BELOW = 50
_MOST_KENDALL_EXACT = 500
_MOST_SPEARMAN_SERIES = 1290


class _Association(NamedTuple):
    estimate: float
    statistic_name: str
    statistic: float
    tails: Tails  # of the estimate


def cor_test(
    x: Any,
    y: Any = None,
    *,
    alternative: Alternative = "two.sided",
    method: Correlation = "pearson",
    exact: bool | None = None,
    conf_level: float = 0.95,
    continuity: bool = False,
    data: Any = None,
    subset: Any = None,
    na_action: NaAction | None = None,
    env: Mapping[str, Any] | None = None,
) -> HypothesisTest:
    """Test that two variables are uncorrelated: R's `cor.test`.

    Parameters
    ----------
    x : array, Series or str
        One variable, or the formula `"~ x + y"`.
    y : array, Series or table, optional
        The other variable; after a formula, the data.
    alternative : {"two.sided", "less", "greater"}
    method : {"pearson", "kendall", "spearman"}
    exact : bool, optional
        Whether a rank test uses the permutation distribution, which needs data without ties. By default
        Kendall's does below 50 pairs; Spearman's does up to 9 pairs, and approximates it up to 1,290.
    conf_level : float
        The level of the interval for Pearson's correlation.
    continuity : bool
        Correct a rank test's large-sample p-value for continuity.
    data, subset, na_action, env
        For a formula, as for `lm`.

    Examples
    --------
    >>> import formulapi as fp
    >>> test = fp.cor_test("~ mpg + wt", fp.data("mtcars"))
    >>> round(test.estimate, 3), [round(bound, 3) for bound in test.conf_int]
    (-0.868, [-0.934, -0.744])
    """
    alternative, level = alternative_of(alternative), proportion("conf_level", conf_level)
    method = choose("method", method, _METHODS)
    if isinstance(x, str):
        data = table_given(y, data)
        terms = terms_in(x, data)
        names, nodes = list(terms.variables), list(terms.variables.values())
        if terms.response is not None or len(nodes) != 2:
            raise FormulapiError(f'cor_test needs two variables right of the ~, as in "~ x + y", not {x!r}.')
        first, second = map(numbers_of, variables_of(nodes, data, subset, na_action, env), nodes)
    else:
        refuse_formula_arguments(data=data, subset=subset, na_action=na_action, env=env)
        names, (first, second) = [name_of(x, "x"), name_of(y, "y")], pairs_of(x, y)
    count, least = len(first), 3 if method == "pearson" else 2
    if count < least:
        raise FormulapiError(f"cor_test needs at least {least} complete pairs, but there are {count}.")
    if method != "pearson":
        first, second = ranks_of(first), ranks_of(second)
    for name, values in zip(names, (first, second), strict=True):
        if values.min() == values.max():
            raise FormulapiError(f"`{name}` has the same value in every pair, so it has no correlation.")
    bounds = None
    if method == "pearson":
        found = _pearson(first, second)
        bounds = _fisher_bounds(found.estimate, count, level, alternative) if count > 3 else None
    else:
        found = (_kendall if method == "kendall" else _spearman)(first, second, exact, continuity)
    title, estimate_name, null_name = _METHODS[method]
    return HypothesisTest(
        title,
        " and ".join(names),
        found.statistic_name,
        found.statistic,
        found.tails.p_value(alternative),
        parameter=count - 2 if method == "pearson" else None,
        alternative=alternative,
        null_name=null_name,
        null_value=0,
        estimates={estimate_name: found.estimate},
        conf_int=bounds,
        conf_level=level if bounds else None,
    )


def _correlation(x: Floats, y: Floats) -> float:
    x, y = ((values - values[0]) / np.ptp(values) for values in (x, y))
    x, y = x - x.mean(), y - y.mean()
    return float(np.clip(x @ y / math.sqrt((x @ x) * (y @ y)), -1, 1))


def _t_value(correlation: float, count: int) -> float:
    return ratio(correlation * math.sqrt(count - 2), math.sqrt(1 - correlation**2))


def _pearson(x: Floats, y: Floats) -> _Association:
    estimate = _correlation(x, y)
    statistic = _t_value(estimate, len(x))
    return _Association(estimate, "t", statistic, student_tails(statistic, len(x) - 2))


def _fisher_bounds(estimate: float, count: int, level: float, alternative: str) -> tuple[float, float]:
    """The interval of a correlation by Fisher's (1921) z transformation."""
    with np.errstate(divide="ignore"):
        z, error = np.arctanh(estimate), (count - 3) ** -0.5
    return interval_for(
        alternative, level, lambda side, tail: math.tanh(z - side * error * special.ndtri(tail)), (-1, 1)
    )


def _tie_sizes(values: Floats) -> Floats:
    sizes = np.unique(values, return_counts=True)[1]
    return sizes[sizes > 1].astype(float)


def _can_be_exact(x: Floats, y: Floats) -> bool:
    has_ties = bool(_tie_sizes(x).size or _tie_sizes(y).size)
    if has_ties:
        warn("There are ties, so the p-value is approximate. Pass exact=False to say that this is meant.")
    return not has_ties


def _spearman(x: Floats, y: Floats, exact: bool | None, continuity: bool) -> _Association:
    count, estimate = len(x), _correlation(x, y)
    refuse_idle(f"above {_MOST_SPEARMAN_SERIES:,} pairs", exact=exact and count > _MOST_SPEARMAN_SERIES)
    expected = (count**3 - count) / 6
    squares = expected * (1 - estimate)
    if (exact is None or exact) and count <= _MOST_SPEARMAN_SERIES and _can_be_exact(x, y):
        return _Association(estimate, "S", float(round(squares)), spearman_tails(round(squares), count).reversed())
    corrected = 1 - squares / (expected + 1) if continuity else estimate
    return _Association(estimate, "S", squares, student_tails(_t_value(corrected, count), count - 2))


def _kendall(x: Floats, y: Floats, exact: bool | None, continuity: bool) -> _Association:
    from scipy import stats

    count, ties = len(x), (_tie_sizes(x), _tie_sizes(y))
    estimate = float(stats.kendalltau(x, y, method="asymptotic" if count > 2 else "exact").statistic)
    pairs = count * (count - 1)  # ordered, as are the tied ones
    tied_pairs = [float(sizes @ (sizes - 1)) for sizes in ties]
    score = round(estimate * math.sqrt((pairs - tied_pairs[0]) * (pairs - tied_pairs[1])) / 2)
    if (count < _KENDALL_EXACT_BELOW if exact is None else exact) and _can_be_exact(x, y):
        if count > _MOST_KENDALL_EXACT:
            raise FormulapiError(
                f"Kendall's exact p-value is limited to {_MOST_KENDALL_EXACT} pairs. Pass exact=False."
            )
        concordant = (score + pairs // 2) // 2
        return _Association(estimate, "T", float(concordant), kendall_tails(concordant, count))
    # The variance of the score with ties (Kendall 1970).
    variance = (pairs * (2 * count + 5) - sum(sizes * (sizes - 1) @ (2 * sizes + 5) for sizes in ties)) / 18
    variance += math.prod(tied_pairs) / (2 * pairs)
    if count > 2:
        variance += math.prod(sizes * (sizes - 1) @ (sizes - 2) for sizes in ties) / (9.0 * pairs * (count - 2))
    statistic = float(score - np.sign(score) * bool(continuity)) / math.sqrt(variance)
    return _Association(estimate, "z", statistic, normal_tails(statistic))
