"""The studentized range where R's own integration is too coarse to compare with."""

import pytest
from scipy import stats

import formulapi as fp


@pytest.mark.parametrize(("q", "means", "df"), [(2.5, 200, 2), (9, 2, 2), (0.3, 3, 1), (6, 2000, 40)])
def test_probability_and_its_inverse(q, means, df):
    assert (p := fp.ptukey(q, means, df)) == pytest.approx(stats.studentized_range.cdf(q, means, df), abs=1e-8)
    assert fp.qtukey(p, means, df) == pytest.approx(q)
    assert fp.ptukey(q, means, df, lower_tail=False) == pytest.approx(1 - p)
