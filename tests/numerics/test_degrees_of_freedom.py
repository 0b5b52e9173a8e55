"""The df of joint tests, in cases whose distribution or whose mean is known."""

import numpy as np
import pytest
from scipy import stats

from formulapi.numerics.degrees_of_freedom import KenwardRoger, Satterthwaite


@pytest.mark.parametrize("df", [1, 2, 3, 17])
@pytest.mark.parametrize("count", [1, 2, 4])
def test_kenward_and_roger_reproduce_the_f_test_of_one_estimated_variance(count, df):
    method = KenwardRoger(np.diag([1, 2, 3, 4.0]), np.sqrt(2 / df) * np.eye(4)[None])
    assert method.of_joint_test(np.tri(count, 4)) == pytest.approx((df, 1))


@pytest.mark.parametrize(("count", "df"), [(2, 9), (3, 14)])
def test_kenward_and_roger_reproduce_hotellings_test(count, df):
    """The entries of a Wishart matrix over its df have the variances 2 / df on the diagonal and 1 / df off it."""
    units = np.eye(count)
    pairs = [(np.outer(units[i], units[j]), 1 + (i == j)) for i, j in zip(*np.triu_indices(count), strict=True)]
    method = KenwardRoger(units, np.array([(each + each.T) / np.sqrt(df * share) for each, share in pairs]))
    assert method.of_joint_test(units) == pytest.approx((df - count + 1, (df - count + 1) / df))


def independent_variances(dfs):
    return Satterthwaite(np.diag([1, 3.0]), np.array([np.diag(each) for each in np.diag(np.sqrt(2 / np.array(dfs)))]))


@pytest.mark.parametrize("dfs", [(2.5, 10), (6, 40)])
def test_fai_and_cornelius_match_the_mean_of_the_squared_t_statistics(dfs):
    found = independent_variances(dfs).of_joint_test(np.eye(2))
    assert stats.f.mean(2, found.df) == pytest.approx(stats.t.var(dfs).mean())


def test_a_statistic_without_a_mean_gets_two_df():
    assert independent_variances((1.5, 10)).of_joint_test(np.eye(2)) == (2, 1)
