"""A t test of each pair of groups."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from ..._support.arguments import choose
from ..._support.arrays import Floats
from ..._support.errors import FormulapiError, escaped
from ..._support.pandas_objects import named_table
from ...frame.recipe import NaAction
from ...report.layout import matrix_grid
from ...report.numbers import format_p_values
from ...report.printout import Part, TablePrintout
from .adjustments import ADJUSTMENTS, PAdjustment, adjusted
from .groups import factor_beside, grouped, in_level_order
from .null_distributions import Alternative, alternative_of
from .sample_tests import variance_of_difference
from .samples import sample_of

_MOST_GROUPS = 2000


@dataclass(frozen=True, eq=False, repr=False)
class PairwiseTests(TablePrintout):
    """The result of `pairwise_t_test`.

    Attributes
    ----------
    p_value : DataFrame
        The adjusted p-values of each row's group against each earlier column's.
    method, data_name, p_adjust_method : str
    """

    method: str
    data_name: str
    p_value: pd.DataFrame
    p_adjust_method: str

    def to_frame(self) -> pd.DataFrame:
        """The p-values, unrounded."""
        return self.p_value

    def tidy(self) -> pd.DataFrame:
        """A row for each pair, with the columns of R's broom."""
        table = self.p_value
        rows, columns = np.tril_indices(len(table))
        return pd.DataFrame(
            {"group1": table.index[rows], "group2": table.columns[columns], "p_value": table.to_numpy()[rows, columns]}
        )

    def _parts(self) -> list[Part]:
        return [
            f"\n\tPairwise comparisons using {self.method} \n\ndata:  {escaped(self.data_name)} \n",
            matrix_grid(self.p_value, lambda values: [cell.replace("NA", "-") for cell in format_p_values(values, 2)]),
            f"\nP value adjustment method: {self.p_adjust_method} ",
        ]


def pairwise_t_test(
    x: Any,
    g: Any = None,
    *,
    p_adjust_method: PAdjustment = "holm",
    pool_sd: bool | None = None,
    paired: bool = False,
    alternative: Alternative = "two.sided",
    var_equal: bool = False,
    data: Any = None,
    subset: Any = None,
    na_action: NaAction | None = None,
    env: Mapping[str, Any] | None = None,
) -> PairwiseTests:
    """Compare each pair of groups by a t test, and adjust the p-values: R's `pairwise.t.test`.

    Parameters
    ----------
    x : array, Series or str
        The values, or the formula `"y ~ group"`.
    g : array, Series or table
        The values' groups; after a formula, the data.
    p_adjust_method : str
        A method of `p_adjust`.
    pool_sd : bool, optional
        Use one standard deviation from all groups, which is the default unless `paired`.
    paired : bool
        Pair the values of two groups in the order in which they come.
    alternative : {"two.sided", "less", "greater"}
        How the mean of a later group may differ from that of an earlier one.
    var_equal : bool
        Without `pool_sd`, pool the two variances of each pair. By default the tests are Welch's.
    data, subset, na_action, env
        For a formula, as for `lm`.

    Examples
    --------
    >>> import formulapi as fp
    >>> fp.pairwise_t_test("len ~ dose", fp.data("ToothGrowth")).tidy().round(5)
      group1 group2  p_value
    0      1    0.5  0.00000
    1      2    0.5  0.00000
    2      2      1  0.00001
    """
    adjustment, alternative = choose("p_adjust_method", p_adjust_method, ADJUSTMENTS), alternative_of(alternative)
    if paired and (pool_sd or isinstance(x, str)):
        raise FormulapiError("Paired tests take the values and their groups, with no formula and no `pool_sd`.")
    groups = grouped("pairwise_t_test", x, g, data, subset, na_action, env)
    levels = list(groups.levels)
    if len(levels) > _MOST_GROUPS:
        raise FormulapiError(f"There are {len(levels):,} groups; the limit is {_MOST_GROUPS:,}. Check what `g` holds.")
    later, earlier = np.tril_indices(len(levels), -1)
    differences: Floats = groups.means[later] - groups.means[earlier]
    if paired:
        method, (differences, variances, dfs) = "paired t tests", _within_pairs(x, g, len(levels))
    elif pool_sd is None or pool_sd:
        method, dfs = "t tests with pooled SD", np.array(float(groups.df_within))
        variances = groups.pooled_variance() * (1 / groups.counts[later] + 1 / groups.counts[earlier])
    else:
        method, pairs = "t tests with non-pooled SD", [later, earlier]
        variances, dfs = variance_of_difference(groups.squares[pairs], groups.counts[pairs], var_equal)
    if len(flat := np.flatnonzero(~(variances > 0))):
        first, second = levels[earlier[flat[0]]], levels[later[flat[0]]]
        raise FormulapiError(f"The groups {first!r} and {second!r} have too few values that vary. Leave one out.")
    statistics = differences / np.sqrt(variances)
    if alternative == "two.sided":
        p_values = 2 * special.stdtr(dfs, -np.abs(statistics))
    else:
        p_values = special.stdtr(dfs, statistics if alternative == "less" else -statistics)
    table = np.full((len(levels) - 1,) * 2, np.nan)
    table[later - 1, earlier] = adjusted(p_values, adjustment)
    return PairwiseTests(method, groups.data_name, named_table(table, levels[1:], levels[:-1]), adjustment)


def _within_pairs(x: Any, g: Any, count: int) -> tuple[Floats, Floats, Floats]:
    """The mean differences, their variances and their degrees of freedom. A missing value keeps its place."""
    values = sample_of(x, "x")
    codes = in_level_order(factor_beside(x, len(values), g, "g")).codes
    sizes = np.bincount(codes[codes >= 0])
    if len(sizes) != count or np.ptp(sizes) or codes.min() < 0:
        raise FormulapiError("Paired tests need the same number of values in each group. Mark absent ones as NaN.")
    table = values[np.argsort(codes, kind="stable")].reshape(count, -1)
    found = []
    with np.errstate(divide="ignore", invalid="ignore"):
        for later in range(1, count):
            differences = table[later] - table[:later]
            pairs = np.isfinite(differences).sum(axis=1)
            means = np.nansum(differences, axis=1) / pairs
            variances = np.nansum((differences - means[:, None]) ** 2, axis=1) / (pairs - 1) / pairs
            found.append([means, np.where(variances > (1e-14 * means) ** 2, variances, 0), pairs - 1])
    means, variances, dfs = np.hstack(found)
    return means, variances, dfs
