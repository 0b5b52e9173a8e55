"""Serial structures do not depend on the unit of time, and keep the gaps of rows that are left out."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import signal

import formulapi as fp


@pytest.fixture
def data():
    random = np.random.default_rng(1)
    data = pd.DataFrame({"t": np.arange(200), "x": random.normal(size=200)})
    noise = random.normal(size=200)
    noise[0] /= np.sqrt(1 - 0.9**2)
    return data.assign(y=data.x + signal.lfilter([1], [1, -0.9], noise))


@pytest.mark.parametrize("unit", [1e-9, 1 / 365, 86400, 1e12, pd.Timedelta("1min"), pd.Timedelta("7D")])
@pytest.mark.parametrize("value", [None, 0.2])
def test_the_unit_of_continuous_time_does_not_matter(data, unit, value):
    plain = fp.gls("y ~ x", data, fp.cor_ar1())
    fit = fp.gls("y ~ x", data.assign(t=data.t * unit), fp.cor_car1(value, "~ t"))
    assert fit.loglik == pytest.approx(-264.767, abs=0.001)  # nlme's, in steps
    assert_allclose(fit.confint(), plain.confint(), rtol=1e-5)
    assert_allclose(fit.residuals_of("normalized"), plain.residuals_of("normalized"), atol=1e-5)


@pytest.mark.parametrize("unit", [2, 7, 86400])
@pytest.mark.parametrize("structure", [fp.cor_ar1, fp.cor_car1])
def test_the_correlation_is_that_of_one_unit(data, structure, unit):
    fit = fp.gls("y ~ x", data.assign(t=data.t * unit), structure(form="~ t"))
    assert fit.correlation**unit == pytest.approx(fp.gls("y ~ x", data, fp.cor_ar1()).correlation)


def test_a_correlation_that_rounds_to_zero_is_also_printed_at_a_gap(data):
    fit = fp.gls("y ~ x", data.assign(t=data.t / 1e6), fp.cor_car1(form="~ t"))
    assert f"distance of 1e-06: {fp.gls('y ~ x', data, fp.cor_ar1()).correlation:.4f}"[:-1] in str(fit)


@pytest.mark.parametrize("structure", [fp.cor_ar1, fp.cor_car1])
@pytest.mark.parametrize("column", ["y", "x", "w"])
@pytest.mark.parametrize("groups", [np.zeros(200), np.arange(200) // 50, np.arange(200) % 4])
def test_rows_that_are_left_out_keep_their_steps(data, structure, column, groups):
    data = data.assign(g=groups, w=1.0)
    data["t"] = data.groupby("g").cumcount()
    data.loc[np.random.default_rng(0).random(200) < 0.3, column] = 0 if column == "w" else np.nan
    fit, timed = (fp.gls("y ~ x", data, structure(form=form), weights="w") for form in ("~ 1 | g", "~ t | g"))
    assert fit.correlation == pytest.approx(timed.correlation)
    assert_allclose(pickle.loads(pickle.dumps(fit)).residuals_of("normalized"), timed.residuals_of("normalized"))


def test_a_row_without_a_group_is_a_gap_in_the_group_around_it(data):
    data["g"] = np.where(data.t % 7 == 3, None, np.where(data.t < 100, "a", "b"))
    fit, timed = (fp.gls("y ~ x", data, fp.cor_ar1(form=form)) for form in ("~ 1 | g", "~ t | g"))
    assert fit.correlation == pytest.approx(timed.correlation)


def test_a_subset_is_a_series_unless_its_holes_are_uneven(data):
    for subset, rows in ("t > 20", data.t > 20), ("t %% 2 == 0", data.t % 2 == 0):
        fit = fp.gls("y ~ x", data, fp.cor_ar1(), subset=subset)
        assert fit.correlation == pytest.approx(fp.gls("y ~ x", data[rows], fp.cor_ar1()).correlation)
    with pytest.raises(fp.FormulapiError, match=r"name the time.*filter the table"):
        fp.gls("y ~ x", data, fp.cor_ar1(), subset="x > -1")
