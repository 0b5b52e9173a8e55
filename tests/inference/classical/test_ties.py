"""Ties are those of the measurements, in whatever unit. Whole numbers, whose arithmetic is exact, are the reference."""

import numpy as np
import pytest
from scipy import stats

import formulapi as fp
from formulapi import r

TESTS = {
    "paired": lambda a, b, unit: fp.wilcox_test(a, b, paired=True, exact=False).p_value,
    "shifted pairs": lambda a, b, unit: fp.wilcox_test(b, a, paired=True, mu=unit, exact=False).p_value,
    "Pair": lambda a, b, unit: fp.wilcox_test("Pair(a, b) ~ 1", {"a": a, "b": b}, exact=False).p_value,
    "differences": lambda a, b, unit: fp.wilcox_test(b - a, mu=2 * unit, exact=False).p_value,
    "rank sum": lambda a, b, unit: fp.wilcox_test(b, a, mu=3 * unit, exact=False).p_value,
    "kruskal": lambda a, b, unit: fp.kruskal_test(b - a, [1, 2, 3] * 8).p_value,
    "friedman": lambda a, b, unit: fp.friedman_test((b - a).reshape(8, 3)).p_value,
    "smirnov": lambda a, b, unit: fp.ks_test(*(b - a).reshape(2, 12)).p_value,
    "kendall": lambda a, b, unit: fp.cor_test(b - a, a, method="kendall", exact=False).p_value,
    "spearman": lambda a, b, unit: r.cor(b - a, a, method="spearman"),
}


def measured(seed):
    generator = np.random.default_rng(seed)
    before = generator.integers(1030, 1080, 24)
    return before, before + generator.integers(-2, 5, 24)


@pytest.mark.parametrize("name", TESTS)
@pytest.mark.parametrize("unit", [0.1, 2.54, 1 / 3, 1e-9])
def test_ties_do_not_depend_on_the_unit(name, unit):
    for before, after in map(measured, range(3)):
        assert TESTS[name](before * unit, after * unit, unit) == pytest.approx(TESTS[name](before, after, 1))


@pytest.mark.parametrize("name", ["paired", "Pair"])
def test_ties_do_not_depend_on_the_storage(name):
    before, after = measured(1)
    wanted = stats.wilcoxon(before, after, correction=True, method="approx").pvalue
    assert TESTS[name](np.float32(before / 10), np.float32(after / 10), 0.1) == pytest.approx(wanted)


def test_a_large_offset_or_range_ties_nothing():
    for values in 1.7e9 + np.arange(12) / 1000, 10.0 ** np.arange(-30, 6, 3):
        assert fp.kruskal_test(values, [1, 2] * 6).statistic == fp.kruskal_test(range(12), [1, 2] * 6).statistic


def test_the_signed_rank_interval_does_not_depend_on_mu():
    values = [0] * 8 + [1, 2, 3, 4, -1, 2]
    at_zero, beside = (fp.wilcox_test(values, mu=mu, exact=False, conf_int=True) for mu in (0, 0.1))
    assert (at_zero.estimate, at_zero.conf_int) == (beside.estimate, beside.conf_int) == (0.5, (0, 1.5))


def test_an_ordered_response_is_ranked():
    esoph = fp.data("esoph")
    for found in fp.kruskal_test("tobgp ~ I(ncases > 0)", esoph), fp.kruskal_test(esoph.tobgp, esoph.ncases > 0):
        assert found.statistic == pytest.approx(1.4668, abs=5e-5)  # R's
    grades = r.ordered([1, 2, 3, 1, 3, 2, 1, 2, 3])
    assert fp.friedman_test(grades, [1, 2, 3] * 3, np.repeat([1, 2, 3], 3)).statistic == pytest.approx(14 / 3)


def test_whole_numbers_that_differ_are_not_tied():
    stamps = np.append(1.7e12 + np.arange(30), 0)  # milliseconds, and one clock that was never set
    groups, ranks = np.arange(31) // 16, np.append(np.arange(1, 31), 0)
    assert fp.kruskal_test(stamps, groups).statistic == fp.kruskal_test(ranks, groups).statistic
    assert fp.cor_test(stamps, ranks, method="kendall").estimate == pytest.approx(1)
