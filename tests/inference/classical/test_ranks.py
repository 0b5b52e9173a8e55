"""Rank tests against their definitions, at sizes and with ties that the recorded answers do not reach."""

import itertools

import numpy as np
import pytest
from scipy import stats

import formulapi as fp

pytestmark = pytest.mark.filterwarnings("ignore::formulapi.FormulapiWarning")


@pytest.mark.parametrize("decimals", [0, 1, 12])
@pytest.mark.parametrize("offset", [0, 1e9])
def test_estimate_is_the_median_of_all_differences(decimals, offset):
    generator = np.random.default_rng(decimals)
    x, y = (offset + generator.normal(shift, 2, size).round(decimals) for shift, size in ((1, 700), (0, 501)))
    assert fp.wilcox_test(x, y, conf_int=True).estimate == pytest.approx(np.median(x[:, None] - y), abs=1e-6)
    means = np.add.outer(x, x)[np.triu_indices(len(x))] / 2
    assert fp.wilcox_test(x, mu=0.123, conf_int=True).estimate == pytest.approx(np.median(means), abs=1e-6)


@pytest.mark.parametrize("sizes", [(12, 9), (300, 200), (15,), (400,)])
def test_interval_holds_the_shifts_that_the_test_accepts(sizes):
    samples = [np.random.default_rng(size).normal(size=size) for size in sizes]
    for bound, inwards in zip(fp.wilcox_test(*samples, conf_int=True).conf_int, (1e-9, -1e-9), strict=True):
        assert fp.wilcox_test(*samples, mu=bound + inwards).p_value >= 0.05
        assert fp.wilcox_test(*samples, mu=bound - inwards).p_value < 0.05


def test_an_interval_that_cannot_reach_its_level_says_which_it_has():
    with pytest.warns(fp.FormulapiWarning, match="too few values"):
        assert fp.wilcox_test([1, 2, 4, 8, 9.5], conf_int=True).conf_level == 1 - 2 / 32


def test_exact_rank_sum_keeps_its_digits_in_the_far_tail_of_large_samples():
    test = fp.wilcox_test(np.arange(120), np.arange(120, 250), alternative="less", exact=True)
    assert test.p_value == pytest.approx(1 / stats.binom(250, 0.5).pmf(120) / 2.0**250, rel=1e-9, abs=0)


@pytest.mark.parametrize("alternative", ["two.sided", "less", "greater"])
def test_smirnov_with_ties_is_the_permutation_test(alternative):
    pooled = np.array([1, 2, 2, 3, 3, 1, 2, 3, 4, 4, 6.0])
    splits = [np.isin(range(11), chosen) for chosen in itertools.combinations(range(11), 5)]
    tests = [fp.ks_test(pooled[split], pooled[~split], alternative=alternative) for split in splits]
    assert tests[0].p_value == pytest.approx(np.mean([test.statistic >= tests[0].statistic for test in tests]))
    fp.set_seed(1)
    simulated = fp.ks_test(
        pooled[:5], pooled[5:], alternative=alternative, exact=False, simulate_p_value=True, B=20_000
    )
    assert simulated.p_value == pytest.approx(tests[0].p_value, abs=0.012)


def test_hommel_is_the_closure_of_simes_test():
    p_values = np.random.default_rng(2).random(8) ** 3
    subsets = [np.array(each) for size in range(1, 9) for each in itertools.combinations(range(8), size)]
    simes = [(len(each) * np.sort(p_values[each]) / np.arange(1, len(each) + 1)).min() for each in subsets]
    closed = [max(p for p, each in zip(simes, subsets, strict=True) if place in each) for place in range(8)]
    assert fp.p_adjust(p_values, "hommel") == pytest.approx(closed)
