import numpy as np
import pytest
from scipy import stats

from formulapi.numerics import studentized_range
from formulapi.numerics.largest_t import LargestT


def largest(covariance, is_two_sided=True):
    return LargestT.of(covariance, is_two_sided, np.random.default_rng(0))


@pytest.mark.parametrize(("means", "df"), [(2, 5), (3, 4), (6, 65), (12, np.inf), (25, 30)])
def test_all_pairs_have_the_studentized_range(means, df):
    first, second = np.triu_indices(means, 1)
    pairs = np.eye(means)[first] - np.eye(means)[second]
    law, statistics = largest(pairs @ pairs.T), np.array([0.5, 2, 3, 4])
    exact = studentized_range.upper_tail(statistics * 2**0.5, means, df)
    assert [law.upper_tail(each, df) for each in statistics] == pytest.approx(exact, rel=0.02, abs=1e-4)
    assert law.quantile(0.95, df) == pytest.approx(studentized_range.quantile(0.95, means, df) / 2**0.5, rel=1e-3)


@pytest.mark.parametrize("statistic", [-1, 0, 1, 3, 8])
def test_one_side_of_independent_normals(statistic):
    exact = -np.expm1(5 * stats.norm.logcdf(statistic))
    assert largest(np.eye(5), False).upper_tail(statistic, np.inf) == pytest.approx(exact, rel=5e-3, abs=0)


def test_the_range_of_two_normals():
    assert studentized_range.upper_tail(np.array([2 * 2**0.5]), 2, np.inf) == pytest.approx(2 * stats.norm.sf(2))


@pytest.mark.parametrize(("means", "df", "largest_q"), [(60, 3, 40), (500, 2000, 1e4), (100, np.inf, 12)])
def test_many_studentized_ranges_agree_with_a_few(means, df, largest_q):
    q = np.append(np.random.default_rng(0).uniform(0, 12, 2000), [np.inf, np.nan, largest_q])
    many, few = (studentized_range.upper_tail(each, means, df)[-200:] for each in (q, q[-200:]))
    assert many == pytest.approx(few, rel=1e-6, abs=1e-14, nan_ok=True)
