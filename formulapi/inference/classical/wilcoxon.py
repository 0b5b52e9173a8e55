"""Wilcoxon's (1945) signed rank and rank sum tests, with the estimate and interval of Hodges and Lehmann (1963)."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import special

from ..._support.arguments import proportion, whole_number
from ..._support.arrays import Floats, Integers
from ..._support.caller import warn
from ..._support.errors import FormulapiError
from ...frame.recipe import NaAction
from ...report.htest import HypothesisTest
from ...vectors.inputs import as_number
from .groups import compared
from .null_distributions import Alternative, Tails, alternative_of
from .ranks import ranks_of, rounding_in

_EXACT_BELOW = 50
_MOST_EXACT_VALUES = 1000
_MOST_EXACT_PAIRS = 100_000
_MOST_LISTED = 20_000


@dataclass(frozen=True, eq=False)
class _Sums:
    """The Walsh averages or pairwise differences: each of `first` plus each of `second` from its `starts` on, sorted.

    The statistic counts those above `mu`, so the estimate and the bounds are order statistics of them.
    """

    first: Floats
    second: Floats
    starts: Integers

    def ordered(self, rank: int) -> float:
        """The `rank`-th smallest, by bisection until few enough are left to list."""
        low, high = self.first[0] + self.second[0], self.first[-1] + self.second[-1]
        rounding = 8 * np.spacing(max(np.abs(self.first).max(), np.abs(self.second).max()))
        begin, end = self.starts, np.full(len(self.first), len(self.second))
        while (end - begin).sum() > _MOST_LISTED:
            if high - low <= rounding:  # they are all tied
                row = np.argmax(end > begin)
                return float(self.first[row] + self.second[begin[row]])
            middle = (low + high) / 2
            cut = np.clip(np.searchsorted(self.second, middle - self.first[::-1], "right")[::-1], begin, end)
            if (cut - self.starts).sum() >= rank:
                high, end = middle, cut
            else:
                low, begin = middle, cut
        rows = np.repeat(np.arange(len(begin)), end - begin)
        listed = self.first[rows] + self.second[np.arange(len(rows)) + (end - np.cumsum(end - begin))[rows]]
        place = rank - 1 - (begin - self.starts).sum()
        return float(np.partition(listed, place)[place])


@dataclass(frozen=True, eq=False)
class _Null:
    """The distribution of a count from 0 to `most`, which is symmetric: exact, or else normal."""

    most: int
    sd: float
    continuity: float
    exact: Floats | None = None  # cumulative

    def at_most(self, count: float) -> float:
        if self.exact is not None:
            return min(float(self.exact[int(count)]), 1.0)
        if not self.sd:
            return 1.0
        return float(special.ndtr((count + self.continuity - self.most / 2) / self.sd))

    def tails(self, count: float) -> Tails:
        return Tails(self.at_most(count), self.at_most(self.most - count))

    def rejected(self, tail: float) -> int:
        """How many of the lowest counts a test at this level rejects."""
        if self.exact is not None:
            return int(np.searchsorted(self.exact, tail * (1 - 1e-12)))
        return min(max(math.ceil(self.most / 2 - self.continuity + self.sd * special.ndtri(tail)), 0), self.most)


def wilcox_test(
    x: Any,
    y: Any = None,
    *,
    alternative: Alternative = "two.sided",
    mu: float = 0,
    paired: bool = False,
    exact: bool | None = None,
    correct: bool = True,
    conf_int: bool = False,
    conf_level: float = 0.95,
    digits_rank: float = math.inf,
    data: Any = None,
    subset: Any = None,
    na_action: NaAction | None = None,
    env: Mapping[str, Any] | None = None,
) -> HypothesisTest:
    """Wilcoxon's signed rank test of one sample or of pairs, or the rank sum (Mann-Whitney) test of two.

    Parameters
    ----------
    x, y, alternative, paired, conf_level, data, subset, na_action, env
        As for `t_test`.
    mu : float
        The location, or the shift, under the null hypothesis. The signed rank test leaves out the values that equal
        it; its estimate and interval use them all.
    exact : bool, optional
        Whether the p-value is exact, which needs data without ties. By default it is, below 50 values a sample.
    correct : bool
        Correct the normal approximation for continuity.
    conf_int : bool
        Add the estimate of Hodges and Lehmann, and its interval at `conf_level`.
    digits_rank : int, optional
        Values that agree to this many significant digits are tied. Those that differ only by rounding always are.

    Examples
    --------
    >>> import formulapi as fp
    >>> test = fp.wilcox_test("len ~ supp", fp.data("ToothGrowth"), exact=False, conf_int=True)
    >>> round(test.p_value, 4), round(test.estimate, 4)
    (0.0645, 4.0)
    """
    alternative, level, mu = alternative_of(alternative), proportion("conf_level", conf_level), as_number("mu", mu)
    name, samples, pairs, _ = compared("wilcox_test", x, y, paired, data, subset, na_action, env, by_rank=True)
    is_signed, sizes = len(samples) == 1, [len(sample) for sample in samples]
    shifted = _significant(np.concatenate([samples[0] - mu, *samples[1:]]), digits_rank)
    rounding = np.sum([rounding_in(each) for each in pairs or [np.concatenate(samples)]], axis=0)
    is_kept = np.abs(shifted) > rounding if is_signed else np.ones(len(shifted), bool)
    shifted, has_zeros = shifted[is_kept], not is_kept.all()
    ranks = ranks_of(np.abs(shifted) if is_signed else shifted, rounding[is_kept])
    sizes = [len(ranks)] if is_signed else sizes
    if not min(sizes) or not (is_signed or np.ptp(ranks)):
        raise FormulapiError("wilcox_test needs values in each sample, which differ from `mu` or from the others.")
    statistic = float(ranks[shifted > 0].sum() if is_signed else ranks[: sizes[0]].sum() - math.comb(sizes[0] + 1, 2))
    most = math.comb(sizes[0] + 1, 2) if is_signed else math.prod(sizes)
    null = _Null(most, _sd(ranks, sizes), 0.5 * bool(correct))
    if max(sizes) < _EXACT_BELOW if exact is None else exact:
        if has_zeros or len(np.unique(ranks)) < len(ranks):
            warn("There are ties or zeros, so the p-value is approximate. Pass exact=False to say that this is meant.")
        else:
            null = replace(
                null,
                exact=np.cumsum(_signed_rank_distribution(*sizes) if is_signed else _rank_sum_distribution(*sizes)),
            )
    method = "Wilcoxon signed rank" if is_signed else "Wilcoxon rank sum"
    method += " exact test" if null.exact is not None else " test" + " with continuity correction" * bool(correct)
    test = HypothesisTest(
        method,
        name,
        "V" if is_signed else "W",
        statistic,
        null.tails(statistic).p_value(alternative),
        alternative=alternative,
        null_name="location" if is_signed and not pairs else "location shift",
        null_value=mu,
    )
    return _with_interval(test, samples, rounding, null, level) if conf_int else test


def _significant(values: Floats, digits: float) -> Floats:
    if digits == math.inf:
        return values
    decimals = whole_number("digits_rank", digits, 1, 22) - 1
    return np.array([float(f"{value:.{decimals}e}") for value in values])


def _sd(ranks: Floats, sizes: list[int]) -> float:
    """The permutation standard deviation of the statistic given these ranks, which allows for ties."""
    if len(sizes) == 1:
        return math.sqrt(ranks @ ranks) / 2
    return math.sqrt(math.prod(sizes) / len(ranks) * ranks.var(ddof=1))


def _with_interval(
    test: HypothesisTest, samples: list[Floats], rounding: Floats, null: _Null, level: float
) -> HypothesisTest:
    first = np.sort(samples[0])
    if len(samples) == 1:
        label, sums = "(pseudo)median", _Sums(first / 2, first / 2, np.arange(len(first)))
        ranks, null = ranks_of(samples[0], rounding), replace(null, most=math.comb(len(first) + 1, 2))
    else:
        label, sums = "difference in location", _Sums(first, np.sort(-samples[1]), np.zeros(len(first), int))
        ranks = np.concatenate([ranks_of(first), len(first) + ranks_of(samples[1])])
    # At almost any other shift, only the ties within each sample are left.
    null = replace(null, sd=_sd(ranks, [len(sample) for sample in samples]))
    sides = 2 if test.alternative == "two.sided" else 1
    if not (rank := null.rejected((1 - level) / sides)):
        rank, reached = 1, max(1 - sides * null.at_most(0), 0)
        if reached < level - 1e-12:
            warn(f"There are too few values for an interval at {level:.4g}, so it is given at {reached:.4g}.")
            level = reached
    lower = -math.inf if test.alternative == "less" else sums.ordered(rank)
    upper = math.inf if test.alternative == "greater" else sums.ordered(null.most + 1 - rank)
    middle = [sums.ordered(place) for place in {(null.most + 1) // 2, null.most // 2 + 1}]
    return replace(test, estimates={label: sum(middle) / len(middle)}, conf_int=(lower, upper), conf_level=level)


def _signed_rank_distribution(count: int) -> Floats:
    """The null distribution of the signed rank statistic: each rank is added or not, with probability 1/2."""
    if count > _MOST_EXACT_VALUES:
        raise FormulapiError(f"The exact p-value is limited to {_MOST_EXACT_VALUES:,} values. Pass exact=False.")
    ways = np.zeros(math.comb(count + 1, 2) + 1)
    ways[0] = 1
    for rank in range(1, count + 1):
        reach = math.comb(rank, 2) + 1
        ways[rank : rank + reach] += ways[:reach]
    return ways / 2.0**count


def _rank_sum_distribution(first: int, second: int) -> Floats:
    """The null distribution of the rank sum: a Gaussian binomial, in whole numbers because its recurrence cancels."""
    (small, large), most = sorted((first, second)), first * second
    if most > _MOST_EXACT_PAIRS:
        raise FormulapiError(
            f"The exact p-value is limited to {_MOST_EXACT_PAIRS:,} pairs of values. Pass exact=False."
        )
    half = most // 2 + 1
    ways = np.zeros(half + small, object)
    ways[0] = 1
    for step in range(1, small + 1):
        ways[large + step :] -= ways[: -large - step].copy()
        rows = ways[: len(ways) // step * step].reshape(-1, step)
        rows[:] = rows.cumsum(axis=0)
    lower = (ways[:half] / math.comb(first + second, first)).astype(float)
    return np.concatenate([lower, lower[: most + 1 - half][::-1]])
