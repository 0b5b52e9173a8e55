"""The searches reach the highest peak, and a GARCH likelihood gives every value a density."""

import numpy as np
import pytest
from scipy import signal

import formulapi as fp
from benchmarks.forecast_optimum import MODELS, fitted, restarted, series
from formulapi.models.forecast.orders import Orders, free_of
from formulapi.models.forecast.search import Peak, best_of

pytestmark = pytest.mark.filterwarnings("ignore::formulapi.FormulapiWarning")


@pytest.mark.parametrize("model", MODELS, ids=str)
@pytest.mark.parametrize("seed", [4, 5])
def test_no_restart_ends_higher(seed, model):
    y = series(seed, *model)
    assert fitted(y, *model)[0] > restarted(y, *model, restarts=6) - 0.01


def test_an_arma_of_too_high_an_order_is_as_likely_as_rs():
    random = np.random.default_rng(50)
    y = signal.lfilter([1, random.uniform(-0.8, 0.8)], [1, -random.uniform(-0.3, 0.9)], random.normal(size=300))[50:]
    assert fp.arima(y + 10, (2, 0, 2)).loglik > -335.8822 - 0.01  # R's, with method = "ML"


def test_a_season_that_the_model_lacks_is_found():
    """R's search stops at -688.70, and R gives this higher value at our estimates."""
    assert fp.arima(fp.data("AirPassengers"), (2, 1, 2)).loglik == pytest.approx(-671.59, abs=0.01)


@pytest.mark.parametrize("seed", range(4))
def test_higher_orders_are_no_less_likely(seed):
    y = np.random.default_rng(seed).normal(size=100)
    assert np.diff([fp.arima(y, (order, 0, order)).loglik for order in range(4)]).min() > -1e-6


def test_volatility_that_lasts_is_found_beside_volatility_that_passes():
    y, variance = np.random.default_rng(58).standard_t(4, 600) / 2**0.5, 1.0
    for step in range(len(y)):
        y[step] *= variance**0.5
        variance = 0.02 + 0.03 * y[step] ** 2 + 0.95 * variance
    squares, alpha, beta = (y[100:] - 0.0144) ** 2, 0.01054, 0.98847
    start = squares.mean()
    variances = signal.lfilter([1], [1, -beta], 1e-5 + alpha * np.append(start, squares[:-1]), zi=[beta * start])[0]
    lasting = -(np.log(2 * np.pi * variances) + squares / variances).sum() / 2
    assert fp.arima(y[100:], garch=(1, 1)).loglik > lasting - 0.01


@pytest.mark.parametrize("seasonal", [(1, 0, 0), (0, 0, 1)])
@pytest.mark.parametrize("period", [24, 60])
def test_a_long_lag_earns_nothing_in_white_noise(seasonal, period):
    y = np.random.default_rng(3).normal(size=300)
    gains = [
        fp.arima(y, seasonal=seasonal, period=period, garch=garch).loglik - fp.arima(y, garch=garch).loglik
        for garch in (None, (1, 1))
    ]
    assert gains[1] == pytest.approx(gains[0], abs=0.3)


@pytest.mark.parametrize("order", [(2, 0, 0), (1, 1, 1)])
def test_garch_errors_without_clusters_give_the_plain_model(order):
    y = signal.lfilter([1, 0.4], [1, -0.5, 0.2], np.random.default_rng(0).normal(size=200) * np.tile([1, 5], 100))
    y = y.cumsum() if order[1] else y
    plain, garch = fp.arima(y, order, small_sample=False), fp.arima(y, order, garch=(1, 0))
    assert garch.coef["alpha1"] == 0
    assert garch.loglik == pytest.approx(plain.loglik)
    np.testing.assert_allclose(garch.predict(3, "prediction"), plain.predict(3, "prediction"), rtol=1e-3)


def test_a_lower_peak_is_not_reported_when_a_search_passed_it():
    with pytest.raises(fp.FormulapiError, match="did not converge"):
        best_of([Peak(np.zeros(1), 1.0, True), Peak(np.ones(1), 0.9, False)], "")


def test_free_parameters_survive_the_way_to_polynomials():
    free = np.random.default_rng(0).normal(size=8)
    np.testing.assert_allclose(free_of(Orders(3, 0, 2, 2, 0, 1, 4).factors(free)), free)


def test_the_second_start_at_a_cycle_is_tried_after_the_first_has_gained():
    assert fp.arima(fp.data("AirPassengers"), (3, 0, 2)).loglik == pytest.approx(-678.126, abs=0.01)


def test_gaps_do_not_turn_the_sign_of_a_coefficient():
    y = signal.lfilter([1], [1, 0.8], np.random.default_rng(0).normal(size=150))
    assert fp.arima(np.where(np.arange(150) % 5 % 3, np.nan, y), (1, 0, 0)).coef["ar1"] == pytest.approx(-0.8, abs=0.1)
    with pytest.raises(fp.FormulapiError, match="leaves the signs"):
        fp.arima(np.where(np.arange(150) % 2, np.nan, y), (1, 0, 0))


def test_the_peak_that_a_gross_outlier_adds_is_found():
    random = np.random.default_rng(4)
    y = random.normal(size=500)
    y[random.integers(500)] = 100
    fit = fp.arima(y, garch=(1, 1))
    assert fit.coef["alpha1"] == 1  # 22 above the peak at an alpha of 0
    assert fit.loglik > restarted(y, (0, 0, 0), None, (1, 1), restarts=4) - 0.01
