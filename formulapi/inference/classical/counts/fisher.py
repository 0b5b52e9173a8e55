"""Fisher's (1935) exact test, with the conditional estimate of an odds ratio and Cornfield's (1956) interval."""

import math
from typing import Any

import numpy as np
from scipy import special

from ...._support.arguments import proportion, whole_number
from ...._support.arrays import Flags, Floats, Integers
from ...._support.errors import FormulapiError
from ....report.htest import HypothesisTest
from ....vectors.inputs import as_number
from ..null_distributions import MOST_DRAWS, Alternative, alternative_of, interval_for
from .network import TIED, exact_p_value
from .tables import simulated_with_margins, simulation_note, two_way, whole

_MOST_TABLES = 20_000_000


def fisher_test(
    x: Any,
    y: Any = None,
    *,
    or_: float = 1,
    alternative: Alternative = "two.sided",
    conf_int: bool = True,
    conf_level: float = 0.95,
    simulate_p_value: bool = False,
    B: int = 2000,
) -> HypothesisTest:
    """Fisher's exact test that the rows and columns of a table are independent: R's `fisher.test`.

    Parameters
    ----------
    x : matrix, DataFrame, array or Series
        A table of counts, of any shape. With `y`, each case's category.
    y : array or Series, optional
        Each case's second category. Incomplete cases are left out.
    or_ : float
        For 2 by 2, the odds ratio under the null hypothesis.
    alternative : {"two.sided", "less", "greater"}
        For 2 by 2, how the odds ratio may differ from that.
    conf_int : bool
        For 2 by 2, give the exact interval of the odds ratio at `conf_level`.
    conf_level : float
    simulate_p_value : bool
        For a larger table, take the p-value from `B` random tables, which follow `set_seed`.
    B : int

    Examples
    --------
    >>> import formulapi as fp
    >>> cars = fp.data("mtcars")
    >>> round(fp.fisher_test(cars.cyl, cars.am).p_value, 6)
    0.009105
    """
    alternative, level = alternative_of(alternative), proportion("conf_level", conf_level)
    if (or_ := as_number("or_", or_)) <= 0:
        raise FormulapiError(f"`or_` must be above 0, not {or_:g}.")
    name, counts, _ = two_way(x, y, "fisher_test")
    table, method = whole(counts, "x"), "Fisher's Exact Test for Count Data"
    if table.shape == (2, 2):
        conditional = _NoncentralHypergeometric(table)
        bounds = interval_for(alternative, level, conditional.bound, (0, math.inf)) if conf_int else None
        return HypothesisTest(
            method,
            name,
            "",
            None,
            conditional.p_value(or_, alternative),
            alternative=alternative,
            null_name="odds ratio",
            null_value=or_,
            estimates={"odds ratio": conditional.estimate()},
            conf_int=bounds,
            conf_level=level if bounds else None,
        )
    if alternative != "two.sided" or or_ != 1:
        raise FormulapiError("Only a table of 2 by 2 has an odds ratio. Leave out `alternative` and `or_`.")
    table = table[np.ix_(table.any(axis=1), table.any(axis=0))]
    if min(table.shape) < 2:
        p_value = 1.0
    elif simulate_p_value:
        draws, observed = whole_number("B", B, 1, MOST_DRAWS), special.gammaln(table + 1).sum()

        def are_extreme(tables: Integers) -> Flags:
            return np.asarray(special.gammaln(tables + 1).sum(axis=(1, 2)) >= observed - TIED)

        method, p_value = method + simulation_note(draws), simulated_with_margins(table, are_extreme, draws)
    else:
        p_value = exact_p_value(table)
    return HypothesisTest(method, name, "", None, p_value, alternative=alternative)


class _NoncentralHypergeometric:
    """The distribution of a 2 by 2 table's first cell given the margins, as its distance from the observed count."""

    def __init__(self, table: Integers) -> None:
        (a, b), (c, d) = table.tolist()
        if min(a, d) + min(b, c) > _MOST_TABLES:
            raise FormulapiError(f"fisher_test is limited to a least margin of {_MOST_TABLES:,}. Use chisq_test.")
        self.moves = np.arange(-min(a, d), min(b, c) + 1.0)
        step = self.moves[1:]
        ratios = np.log((b + 1 - step) * (c + 1 - step) / ((a + step) * (d + step)))
        below, above = np.split(ratios, [min(a, d)])  # summed outwards, so that the near ones keep their digits
        self.logs = np.concatenate([-below[::-1].cumsum()[::-1], [0], above.cumsum()])
        self.start = math.log((a + 0.5) * (d + 0.5) / ((b + 0.5) * (c + 0.5)))
        self.error = math.sqrt(sum(1 / (cell + 0.5) for cell in (a, b, c, d)))

    def probabilities(self, log_odds: float, near: slice = slice(None)) -> Floats:
        logs = self.logs[near] + log_odds * self.moves[near]
        weights = np.exp(logs - logs.max())
        return weights / weights.sum()

    def p_value(self, odds: float, alternative: str) -> float:
        if alternative == "two.sided":
            are_extreme = self.logs + math.log(odds) * self.moves <= TIED
        else:
            are_extreme = self.moves <= 0 if alternative == "less" else self.moves >= 0
        return min(float(self.probabilities(math.log(odds))[are_extreme].sum()), 1.0)

    def estimate(self) -> float:
        """The odds ratio at which the expected first cell is the observed one."""
        if not self.moves[0] or not self.moves[-1]:
            return math.inf if self.moves[0] else 0.0
        return self._odds_at(self.moves, 0)

    def bound(self, side: int, tail: float) -> float:
        if not self.moves[-1 if side > 0 else 0]:
            return math.inf if side > 0 else 0.0
        return self._odds_at((side * self.moves <= 0).astype(float), tail)

    def _odds_at(self, values: Floats, mean: float) -> float:
        """The odds ratio at which `values` have this mean. Tables far from the observed one weigh nothing there."""
        from scipy.optimize import brentq

        reach = 100 + 25 / self.error
        near = slice(*np.searchsorted(self.moves, [-reach, reach]))
        span = 40 * self.error
        root = brentq(
            lambda at: self.probabilities(at, near) @ values[near] - mean, self.start - span, self.start + span
        )
        return math.exp(root)
