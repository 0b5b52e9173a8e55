"""Tests that several groups have one location (Welch 1951; Kruskal and Wallis 1952; Friedman 1937)."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ..._support.arrays import Floats
from ..._support.errors import FormulapiError
from ..._support.pandas_objects import index_of
from ...formula.deparse import deparse
from ...formula.nodes import Chain
from ...formula.parser import parse_formula
from ...frame.recipe import NaAction
from ...protocols.uncertainty import f_tail
from ...report.htest import HypothesisTest
from ...tables.levels import as_factor
from ...tables.values import Factor
from ..anova.tables import chi_squared_tail
from .groups import Groups, crossed, factor_beside, grouped, in_level_order, response_and_groups
from .ranks import ranks_of, scores_of
from .samples import (
    matrix_of,
    name_of,
    numbers_of,
    refuse_formula_arguments,
    sample_of,
    table_given,
    variables_of,
)


def oneway_test(
    formula: str,
    data: Any = None,
    *,
    subset: Any = None,
    na_action: NaAction | None = None,
    var_equal: bool = False,
    env: Mapping[str, Any] | None = None,
) -> HypothesisTest:
    """Welch's test that groups have one mean, whatever their variances: R's `oneway.test`.

    Parameters
    ----------
    formula : str
        `"y ~ group"`. With several variables on the right, their combinations are the groups.
    data, subset, na_action, env
        As for `lm`.
    var_equal : bool
        Pool the variances, which gives the F test of an analysis of variance.

    Examples
    --------
    >>> import formulapi as fp
    >>> fp.oneway_test("weight ~ feed", fp.data("chickwts")).parameter.round(2).to_dict()
    {'num df': 5.0, 'denom df': 29.95}
    """
    name, values, by = response_and_groups(formula, (data, subset, na_action, env), 'oneway_test needs "y ~ group"', 1)
    name += f" and {deparse(parse_formula(formula).predictors)}"
    groups = Groups.of(name, values, crossed(list(by.values())))
    df = len(groups.levels) - 1
    if var_equal:
        statistic, df_within = groups.squares_between / df / groups.pooled_variance(), float(groups.df_within)
    else:
        weights = groups.counts / groups.variances()
        unevenness = float(((1 - weights / weights.sum()) ** 2 / (groups.counts - 1)).sum()) / (df * (df + 2))
        between = float(weights @ (groups.means - np.average(groups.means, weights=weights)) ** 2)
        statistic, df_within = between / df / (1 + 2 * (df - 1) * unevenness), 1 / (3 * unevenness)
    method = "One-way analysis of means" + ("" if var_equal else " (not assuming equal variances)")
    dfs = pd.Series([df, df_within], index_of(["num df", "denom df"]))
    return HypothesisTest(method, name, "F", statistic, f_tail(statistic, df, df_within), dfs)


def kruskal_test(
    x: Any,
    g: Any = None,
    *,
    data: Any = None,
    subset: Any = None,
    na_action: NaAction | None = None,
    env: Mapping[str, Any] | None = None,
) -> HypothesisTest:
    """Kruskal and Wallis's rank test that groups have one location: R's `kruskal.test`.

    Parameters
    ----------
    x : str, array, Series or list
        The formula `"y ~ group"`, the values, or a list, dict or DataFrame of samples. In the first two, the
        values may be an ordered factor.
    g : array, Series or table, optional
        The values' groups; after a formula, the data.
    data, subset, na_action, env
        For a formula, as for `lm`.

    Examples
    --------
    >>> import formulapi as fp
    >>> round(fp.kruskal_test("weight ~ feed", fp.data("chickwts")).statistic, 3)
    37.343
    """
    groups = grouped("kruskal_test", x, g, data, subset, na_action, env, by_rank=True)
    ranks = replace(groups, values=ranks_of(groups.values))
    if not (variance := float(ranks.values.var(ddof=1))):  # which allows for ties
        raise FormulapiError("All the values are the same, so the groups cannot be ranked.")
    statistic, df = ranks.squares_between / variance, len(groups.levels) - 1
    method, label = "Kruskal-Wallis rank sum test", "Kruskal-Wallis chi-squared"
    return HypothesisTest(method, groups.data_name, label, statistic, chi_squared_tail(statistic, df), df)


def friedman_test(
    y: Any,
    groups: Any = None,
    blocks: Any = None,
    *,
    data: Any = None,
    subset: Any = None,
    na_action: NaAction | None = None,
    env: Mapping[str, Any] | None = None,
) -> HypothesisTest:
    """Friedman's rank test of groups that each have one value in each block: R's `friedman.test`.

    Parameters
    ----------
    y : str, matrix, DataFrame, array or Series
        The formula `"y ~ group | block"`, a row for each block, or the values. A block with a missing value is
        left out.
    groups, blocks : array or Series, optional
        Those of the values. After a formula, `groups` is the data.
    data, subset, na_action, env
        For a formula, as for `lm`.

    Examples
    --------
    >>> import formulapi as fp
    >>> round(fp.friedman_test("extra ~ group | ID", fp.data("sleep")).p_value, 4)
    0.0027
    """
    from scipy import stats

    if isinstance(y, str):
        formula = parse_formula(y)
        sides = formula.predictors
        if formula.response is None or not isinstance(sides, Chain) or tuple(sides.operators) != ("|",):
            raise FormulapiError(f'friedman_test needs "y ~ group | block", not {y!r}.')
        nodes = [formula.response, *sides.operands]
        values, *factors = variables_of(nodes, table_given(groups, data), subset, na_action, env)
        name = " and ".join(map(deparse, nodes))
        table = _by_block(numbers_of(values, formula.response, scores_of), *map(as_factor, factors))
    else:
        refuse_formula_arguments(data=data, subset=subset, na_action=na_action, env=env)
        if groups is None and blocks is None:
            name, table = name_of(y, "y"), matrix_of(y, "y")
        else:
            name = f"{name_of(y, 'y')}, {name_of(groups, 'groups')} and {name_of(blocks, 'blocks')}"
            sample = sample_of(y, "y", scores_of)
            by = factor_beside(y, len(sample), groups, "groups"), factor_beside(y, len(sample), blocks, "blocks")
            table = _by_block(sample, *by)
    table = table[~np.isnan(table).any(axis=1)]
    table[:] = ranks_of(table.ravel()).reshape(table.shape)  # which settles the ties
    if not table.size or not np.ptp(table, axis=1).any():
        raise FormulapiError("friedman_test needs a block with a value for each of several groups, not all the same.")
    df = table.shape[1] - 1
    ranks = stats.rankdata(table, axis=1) - (df + 2) / 2
    statistic = float(df * np.square(ranks.sum(axis=0)).sum() / np.square(ranks).sum())
    method, label = "Friedman rank sum test", "Friedman chi-squared"
    return HypothesisTest(method, name, label, statistic, chi_squared_tail(statistic, df), df)


def _by_block(values: Floats, groups: Factor, blocks: Factor) -> Floats:
    """The values as a table of blocks by groups, without the blocks that lack a group."""
    groups, blocks = in_level_order(groups), in_level_order(blocks)
    if (groups.codes < 0).any() or (blocks.codes < 0).any():
        raise FormulapiError("`groups` and `blocks` may have no missing values. Leave those rows out.")
    width = len(groups.levels)
    cells = blocks.codes * width + groups.codes
    order = np.argsort(cells)
    if (np.diff(cells[order]) == 0).any():
        raise FormulapiError("A group has several values in one block. Average them first, or use aov.")
    is_whole = np.bincount(blocks.codes) == width
    return values[order[is_whole[blocks.codes[order]]]].reshape(is_whole.sum(), width)
