import numpy as np
import pandas as pd
import pytest

from formulapi import FormulapiError
from formulapi.r import dnorm, pchisq, pf, pnorm, pt, qchisq, qf, qnorm, qt


def test_scalars_give_a_float():
    assert type(pt(np.float32(1), np.int64(3))) is float
    assert np.isnan(qt(np.nan, 3))


def test_series_keeps_its_index_and_its_gaps():
    given = pd.Series([0, None], index=["a", "b"], name="t", dtype="Int64")
    expected = pd.Series([0.5, np.nan], index=["a", "b"], name="t")
    pd.testing.assert_series_equal(pt(given, 5), expected)
    pd.testing.assert_series_equal(pnorm(0, mean=given), expected)


def test_shape_is_kept_and_parameters_recycle_down_columns():
    assert qnorm(np.full((2, 3), 0.5), mean=[1, 2]).tolist() == [[1, 1, 1], [2, 2, 2]]
    assert dnorm([]).shape == (0,)


@pytest.mark.parametrize("lower_tail", [True, False])
@pytest.mark.parametrize(
    ("p", "q", "df"), [(pt, qt, [30]), (pt, qt, [1e5]), (pchisq, qchisq, [50]), (pf, qf, [40, 25])]
)
def test_quantile_inverts_probability_far_into_the_tails(p, q, df, lower_tail):
    log_p = -np.logspace(-100, 3.5, 208)
    x = q(log_p, *df, lower_tail=lower_tail, log_p=True)
    np.testing.assert_allclose(p(x, *df, lower_tail=lower_tail, log_p=True), log_p, rtol=1e-10)


def test_far_tails_agree_with_closed_forms():
    x = np.logspace(0, 150, 31)
    np.testing.assert_allclose(pchisq(x, 2, lower_tail=False, log_p=True), -x / 2, rtol=1e-13)
    np.testing.assert_allclose(pf(x, 2, 30, lower_tail=False, log_p=True), -15 * np.log1p(x / 15), rtol=1e-13)
    np.testing.assert_allclose(pt(-(x**1.9), 1), np.arctan(x**-1.9) / np.pi, rtol=1e-12)


def test_degrees_of_freedom_that_overflow_the_noncentral_f_are_refused():
    with pytest.raises(FormulapiError, match="degrees of freedom this extreme"):
        qf(0.5, 1e-300, 1e300, ncp=10)
