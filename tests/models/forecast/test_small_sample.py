"""The small-sample errors of ARIMA and GARCH fits, against calculations with whole covariance matrices."""

from functools import partial

import numpy as np
import pytest
from scipy import linalg, optimize, signal, stats
from statsmodels.tools.numdiff import approx_fprime, approx_hess
from statsmodels.tsa.arima_process import arma_acovf

import formulapi as fp
from formulapi import r
from formulapi.models.forecast.orders import Orders, free_of
from formulapi.models.forecast.restricted import expected_information

pytestmark = pytest.mark.filterwarnings("error", "ignore::DeprecationWarning:statsmodels")

COUNT, AHEAD = 40, 4
SHOCKS = np.random.default_rng(4).normal(size=COUNT)
COMPLETE = 7 + 3 * signal.lfilter([1, 0.4], [1, -0.6], SHOCKS)
GAPPED = np.where(np.isin(np.arange(COUNT), [5, 6, 20]), np.nan, COMPLETE)
gradient = partial(approx_fprime, centered=True)


def information(sides, coefficients, count):
    """Fisher's, for a normal series that starts from rest: half the trace of products of V^-1 dV."""

    def covariance(coefficients):
        ar, ma = sides(coefficients)
        weights = signal.lfilter(ma, ar, np.eye(count), axis=0)
        return weights @ weights.T

    moves = 1e-5 * np.eye(len(coefficients))
    changes = [(covariance(coefficients + move) - covariance(coefficients - move)) / 2e-5 for move in moves]
    relative = np.linalg.solve(covariance(coefficients), changes)
    return np.einsum("aij,bji->ab", relative, relative) / 2


def arma_sides(coefficients):
    return [1, -coefficients[0]], [1, coefficients[1]]


class DenseArma:
    """An ARMA(1, 1) with a mean, by REML."""

    def __init__(self, y):
        self.known = np.flatnonzero(np.isfinite(y))
        self.y, self.count = y[self.known], len(self.known)
        self.reml = optimize.minimize(self.loss, [0.5, 0.3], method="Nelder-Mead", tol=1e-10).x
        self.mean, self.precision, squares = self.gls(self.reml)
        self.df = self.count - 3
        self.variance = squares / self.df

    def covariance(self, coefficients, rows):
        return linalg.toeplitz(arma_acovf(*arma_sides(coefficients), COUNT + AHEAD))[np.ix_(rows, self.known)]

    def gls(self, coefficients):
        inverse = np.linalg.inv(self.covariance(coefficients, self.known))
        mean = (inverse @ self.y).sum() / inverse.sum()
        return mean, inverse.sum(), (self.y - mean) @ inverse @ (self.y - mean)

    def loss(self, coefficients):
        _, precision, squares = self.gls(coefficients)
        log_determinant = np.linalg.slogdet(self.covariance(coefficients, self.known))[1]
        return (self.count - 1) * np.log(squares) + log_determinant + np.log(precision)

    def inverse_information_at(self, coefficients):
        return np.linalg.inv(information(arma_sides, coefficients, self.count))

    def inverse_average_information(self):
        def scaled_errors(coefficients):
            factor = np.linalg.cholesky(self.covariance(coefficients, self.known))
            return np.linalg.solve(factor, self.y - self.mean) * stats.gmean(factor.diagonal())

        jacobian, errors = gradient(self.reml, scaled_errors), scaled_errors(self.reml)
        linearised = jacobian.T @ jacobian * self.df / (errors @ errors)
        return 2 * np.linalg.inv(linearised + information(arma_sides, self.reml, self.count))

    def satterthwaite(self, variances, covariance):
        by_coefficient = approx_fprime(self.reml, lambda x: np.log(variances(x)), 1e-3, centered=True)
        return 2 / (np.diag(by_coefficient @ covariance @ by_coefficient.T) + 2 / self.df)

    def forecast(self, coefficients):
        """The means, the variances for shocks of variance 1, and the weights of the series' mean."""
        across = self.covariance(coefficients, COUNT + np.arange(AHEAD))
        weights = across @ np.linalg.inv(self.covariance(coefficients, self.known))
        variances = arma_acovf(*arma_sides(coefficients), 2)[0] - np.diag(weights @ across.T)
        return self.mean + weights @ (self.y - self.mean), variances, 1 - weights.sum(axis=1)


@pytest.fixture(scope="module", params=[COMPLETE, GAPPED], ids=["complete", "with gaps"])
def three_fits(request):
    y = request.param
    return fp.arima(y, (1, 0, 1)), r.arima(y, (1, 0, 1)), DenseArma(y)


def test_covariance_is_remls_with_the_bias_of_maximum_likelihood(three_fits):
    fit, of_r, dense = three_fits
    bias, observed = fit.coef - [*dense.reml, dense.mean], of_r._model.estimates.covariance[:2, :2]
    expected = linalg.block_diag(observed * dense.count / dense.df, dense.variance / dense.precision)
    np.testing.assert_allclose(fit.vcov(), expected + np.outer(bias, bias), rtol=1e-3, atol=1e-6)
    assert fit.coef.equals(of_r.coef)
    assert fit.predict(AHEAD).equals(of_r.predict(AHEAD))


def test_degrees_of_freedom_are_satterthwaites(three_fits):
    fit, _, dense = three_fits
    inverse_at = dense.inverse_information_at
    expected = dense.satterthwaite(lambda x: [*inverse_at(x).diagonal(), 1 / dense.gls(x)[1]], inverse_at(dense.reml))
    np.testing.assert_allclose(fit.summary().coefficients["df"], expected, rtol=1e-3)


def test_forecast_intervals_allow_for_the_estimates(three_fits):
    fit, _, dense = three_fits
    found, (means, variances, of_mean) = fit.predict(AHEAD, "prediction", se_fit=True), dense.forecast(dense.reml)
    by_coefficient = gradient(dense.reml, lambda x: dense.forecast(x)[0])
    covariance = dense.inverse_average_information()
    squares = dense.variance * (variances + of_mean**2 / dense.precision) + (found.fit - means) ** 2
    errors = np.sqrt(squares + np.diag(by_coefficient @ covariance @ by_coefficient.T))
    np.testing.assert_allclose(found.se_fit, errors, rtol=1e-4)
    df = dense.satterthwaite(lambda x: dense.forecast(x)[1], covariance)
    np.testing.assert_allclose(found.upr - found.fit, stats.t.ppf(0.975, df) * errors, rtol=1e-4)


@pytest.mark.filterwarnings("ignore::formulapi.FormulapiWarning")
def test_forecast_intervals_stay_in_proportion_where_roots_cancel():
    for seed in range(60):
        y = np.random.default_rng(seed).normal(size=30).cumsum()
        ours, of_r = (each.arima(y, (2, 1, 2)).predict(10, "prediction") for each in (fp, r))
        assert ((ours.upr - ours.lwr) < 5 * (of_r.upr - of_r.lwr)).all(), seed


def test_seasonal_information_is_fishers():
    orders, coefficients = Orders(2, 0, 1, 1, 0, 1, 4), np.array([0.5, -0.2, 0.3, 0.6, -1])
    free = free_of([np.array(each) for each in ([1, -0.5, 0.2], [1, 0.3], [1, -0.6], [1, -1.0])])
    expected = information(lambda x: orders.polynomials(x.tolist()), coefficients, 30)
    np.testing.assert_allclose(expected_information(orders, free, 30), expected, rtol=1e-6)


def test_white_noise_and_a_random_walk_have_students_exact_intervals():
    fit, line = fp.arima(SHOCKS), fp.lm("y ~ 1", {"y": SHOCKS})
    np.testing.assert_allclose(fit.confint(), line.confint())
    np.testing.assert_allclose(fit.predict(1, "prediction"), line.predict(interval="prediction")[:1], atol=1e-7)
    walk = np.append(0, SHOCKS.cumsum())
    np.testing.assert_allclose(fp.naive(walk, drift=True).confint(), line.confint())
    band = fp.arima(walk, (0, 1, 0)).predict(3, "prediction")
    np.testing.assert_allclose(
        band.upr - band.fit, stats.t.ppf(0.975, COUNT) * np.sqrt(np.mean(SHOCKS**2) * np.r_[1:4])
    )


@pytest.mark.parametrize("options", [{"order": (1, 0, 1)}, {"garch": (1, 0)}], ids=["arma", "garch"])
def test_every_table_has_the_same_tests(options):
    fit = fp.arima(COMPLETE, **options)
    table = fit.tidy(conf_int=True).set_index("term")
    np.testing.assert_allclose(fit.summary().coefficients.iloc[:, -1], table.p_value)
    np.testing.assert_allclose(fp.coef_test(fit).to_frame().iloc[:, -1], table.p_value)
    limits = fp.delta_method(fit, list(table.index)).to_frame().iloc[:, -2:]
    np.testing.assert_allclose(limits, table[["conf_low", "conf_high"]], rtol=1e-6)
    assert "Standard errors and tests use" in str(fit)
    assert "Standard errors and tests use" in str(fit.summary())


def test_a_unit_root_under_reml_is_named_and_leaves_the_forecasts_finite():
    fit = fp.arima(np.arange(COUNT) + SHOCKS.cumsum(), (1, 0, 0))
    assert "do not bound the mean" in str(fit)
    assert np.ptp(fit.confint("intercept").to_numpy()) > 20 * COUNT
    assert fit.sigma < fit.predict(1, se_fit=True).se_fit.item() < 1.3 * fit.sigma


def test_reml_leaves_the_unit_circle_where_maximum_likelihood_piles_up():
    y = signal.lfilter([1, -0.8], [1], np.random.default_rng(6).normal(size=COUNT))

    def loss(ma):
        inverse = np.linalg.inv(linalg.toeplitz(np.r_[1 + ma * ma, ma, np.zeros(COUNT - 2)]))
        squares = y @ inverse @ y - (inverse @ y).sum() ** 2 / inverse.sum()
        return (COUNT - 1) * np.log(squares) - np.linalg.slogdet(inverse)[1] + np.log(inverse.sum())

    fit, reml = fp.arima(y, (0, 0, 1)), optimize.minimize_scalar(loss, bounds=(-1, 0), method="bounded").x
    assert fit.coef["ma1"] == pytest.approx(-1, abs=1e-4)
    assert fit._model._restricted.arma[0] == pytest.approx(reml, abs=1e-4)
    assert reml > -0.95


def test_garch_has_the_sandwich_covariance():
    y = 100 * np.diff(np.log(fp.data("EuStockMarkets")["SMI"].to_numpy()))

    def terms(parameters):
        mu, omega, alpha, beta = parameters
        squares = (y - mu) ** 2
        past = np.append(squares.mean(), squares[:-1])
        variances = signal.lfilter([1], [1, -beta], omega + alpha * past, zi=[beta * squares.mean()])[0]
        return stats.norm.logpdf(y, mu, np.sqrt(variances))

    fit = fp.arima(y, garch=(1, 1))
    at = fit.coef.to_numpy()
    influence = gradient(at, terms) @ np.linalg.inv(approx_hess(at, lambda x: terms(x).sum()))
    np.testing.assert_allclose(fit.vcov(), influence.T @ influence, rtol=5e-3)
    with pytest.warns(fp.FormulapiWarning, match="kurtosis"):
        fp.arima(y, garch=(1, 1), small_sample=False).confint()


def test_rs_intervals_warn_only_where_they_are_poor():
    with pytest.warns(fp.FormulapiWarning, match="small_sample=True"):
        r.arima(SHOCKS.cumsum(), (1, 0, 0)).confint()
    r.arima(fp.data("LakeHuron"), (1, 0, 0)).confint()
    r.arima(fp.data("USAccDeaths"), (0, 1, 1), (0, 1, 1)).summary()
