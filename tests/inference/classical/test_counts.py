"""Tests of counts against enumeration and SciPy, and the labels of their tables."""

import itertools

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

import formulapi as fp

pytestmark = pytest.mark.filterwarnings("ignore::formulapi.FormulapiWarning")


def tables_with(rows, columns):
    if len(rows) == 1:
        yield [columns]
        return
    for first in itertools.product(*(range(min(column, rows[0]) + 1) for column in columns)):
        if sum(first) == rows[0]:
            yield from ([first, *rest] for rest in tables_with(rows[1:], np.subtract(columns, first)))


@pytest.mark.parametrize("shape", [(2, 3), (5, 2), (3, 3), (3, 4), (4, 4)])
@pytest.mark.parametrize("seed", range(3))
def test_fisher_sums_the_tables_that_are_no_likelier(shape, seed):
    table = np.random.default_rng(seed).multinomial(14, np.full(np.prod(shape), 1 / np.prod(shape))).reshape(shape)
    costs = special.gammaln(np.array([*tables_with(table.sum(axis=1), table.sum(axis=0))]) + 1).sum(axis=(1, 2))
    chances = special.softmax(-costs)
    expected = chances[costs >= special.gammaln(table + 1).sum() - 1e-9].sum()
    assert fp.fisher_test(table).p_value == pytest.approx(expected, rel=1e-10)


@pytest.mark.parametrize("table", [[[3, 1], [1, 3]], [[2, 15], [10, 3]], [[0, 5], [7, 2]], [[900, 1], [1, 400]]])
@pytest.mark.parametrize("level", [0.95, 0.9999])
def test_odds_ratio_has_all_its_digits(table, level):
    test, found = fp.fisher_test(table, conf_level=level), stats.contingency.odds_ratio(table)
    assert [test.estimate, *test.conf_int] == pytest.approx([found.statistic, *found.confidence_interval(level)], 1e-6)


def test_fisher_of_large_counts_nears_the_normal_interval():
    table = np.array([[250_000, 249_000], [251_000, 252_500]])
    middle, margin = np.log(250 * 252.5 / 249 / 251), 1.959964 * np.sqrt((1 / table).sum())
    assert np.log(fp.fisher_test(table).conf_int) == pytest.approx([middle - margin, middle + margin], abs=2e-5)


def test_a_table_beyond_the_exact_test_is_refused():
    with pytest.raises(fp.FormulapiError, match="simulate_p_value"):
        fp.fisher_test(np.full((6, 6), 50))


def test_simulation_repeats_after_set_seed_and_nears_the_exact_test():
    table, found = [[3, 1, 4], [1, 5, 2]], []
    for _ in range(2):
        fp.set_seed(3)
        found.append(fp.fisher_test(table, simulate_p_value=True, B=20_000).p_value)
    assert found[0] == found[1] == pytest.approx(fp.fisher_test(table).p_value, abs=0.012)
    fp.set_seed(3)
    simulated = fp.chisq_test([7, 13], simulate_p_value=True, B=20_000).p_value
    assert simulated == pytest.approx(fp.binom_test(7, 20).p_value, abs=0.012)


def test_mcnemar_pairs_levels_by_name():
    before, after = list("aaaabbbbbb"), list("abbbbbbbba")
    reordered = pd.Categorical(after, ["b", "a"])
    assert fp.mcnemar_test(before, reordered).statistic == fp.mcnemar_test(before, after).statistic == 0.25
    assert fp.mcnemar_test(before, list("bbbbbbbbbb")).statistic == 9 / 4
    assert fp.mcnemar_test(pd.crosstab(np.array(before), reordered)).statistic == 0.25


def test_margins_are_not_taken_for_counts():
    cars = fp.data("mtcars")
    with pytest.raises(fp.FormulapiError, match="totals"):
        fp.chisq_test(pd.crosstab(cars.cyl, cars.am, margins=True))
