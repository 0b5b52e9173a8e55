import numpy as np
import pytest
from scipy.linalg import cholesky, solve_triangular, toeplitz
from scipy.optimize import approx_fprime
from statsmodels.tsa.arima_process import arma_acovf

from formulapi.models.forecast.filters import BandFilter, KalmanFilter
from formulapi.models.forecast.gaps import Gaps
from formulapi.models.forecast.garch import Garch
from formulapi.models.forecast.innovations import innovations
from formulapi.models.forecast.orders import Orders

AR = [[1], [1, -0.9], [1, -0.5, 0.3, -0.2], np.convolve([1, -0.5], [1, 0, 0, 0, 0, -0.7])]
MA = [[1], [1, -1], [1, 2.5], [1, 0.4, 0.3, -0.2], np.convolve([1, 0.4], [1, 0, 0, 0, 0, 0, 0, 0.6])]


@pytest.mark.parametrize("count", [1, 3, 40, 700])
@pytest.mark.parametrize("ar", AR)
@pytest.mark.parametrize("ma", MA)
def test_the_band_agrees_with_the_whole_covariance_matrix(count, ar, ma):
    ar, ma, values = np.array(ar, float), np.array(ma, float), np.random.default_rng(0).normal(size=count)
    factor = cholesky(toeplitz(arma_acovf(ar, ma, 700)[:count]), lower=True)
    (errors,), log_spread = innovations([values], ar, ma)
    np.testing.assert_allclose(log_spread, np.log(factor.diagonal()).sum(), rtol=1e-9, atol=1e-10)
    np.testing.assert_allclose(errors, solve_triangular(factor, values, lower=True), rtol=1e-8, atol=1e-8)


@pytest.mark.parametrize("count", [14, 900])
@pytest.mark.parametrize("order", [(0, 0, 0), (2, 0, 0), (0, 1, 2), (2, 2, 1)])
@pytest.mark.parametrize("seasonal", [(0, 0, 0), (1, 0, 1), (0, 1, 1)])
def test_both_filters_forecast_alike(count, order, seasonal):
    random, orders = np.random.default_rng(1), Orders(*order, *seasonal, 4)
    values, sides = random.normal(size=count), orders.polynomials(random.uniform(-0.45, 0.45, orders.count).tolist())
    band, kalman = (kind(values, orders).final_state(*sides, 0.0).forecast(12) for kind in (BandFilter, KalmanFilter))
    np.testing.assert_allclose(band, kalman, rtol=1e-6, atol=1e-6)


@pytest.mark.parametrize("garch", [Garch(1, 0), Garch(1, 1), Garch(3, 2)])
def test_the_gradients_of_garch_are_those_of_its_likelihood(garch):
    random, size = np.random.default_rng(2), len(garch.names)
    point = np.append(random.uniform(0.05, 0.3, size), random.normal(size=20))

    def misfit(point):
        variances = garch.variances(point[:size], point[size:])
        return np.mean(np.log(variances) + point[size:] ** 2 / variances) / 2

    gradients = garch.gradients(point[:size], point[size:], garch.variances(point[:size], point[size:]))
    np.testing.assert_allclose(np.concatenate(gradients), approx_fprime(point, misfit), atol=1e-6)


@pytest.mark.parametrize("order", [(0, 0, 0), (3, 0, 0), (0, 1, 2), (2, 2, 1)])
@pytest.mark.parametrize("seasonal", [(0, 0, 0), (1, 0, 1), (0, 1, 1)])
def test_gaps_as_outliers_have_the_likelihood_of_the_kalman_filter(order, seasonal):
    random, orders = np.random.default_rng(3), Orders(*order, *seasonal, 4)
    values, constants = random.normal(size=70), []
    values[[0, 2, 3, 17, *range(30, 41), 69]] = np.nan
    for _ in range(2):
        equation = *orders.polynomials(random.uniform(-0.3, 0.3, orders.count).tolist()), 0.4 * (not orders.lost)
        (ours,), spread = Gaps(values, orders).whitened(*equation)
        (errors,), kalman_spread = KalmanFilter(values, orders).innovations(*equation)
        assert ours @ ours == pytest.approx(errors @ errors, rel=1e-7)
        constants.append(spread - kalman_spread)
    assert constants[0] == pytest.approx(constants[1] if orders.lost else 0, abs=1e-7)
