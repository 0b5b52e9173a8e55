"""What R cannot vouch for: high levels, simulated GARCH paths, and refusals."""

import warnings

import numpy as np
import pytest
import scipy.optimize

import formulapi as fp

pytestmark = pytest.mark.filterwarnings("error", "ignore::DeprecationWarning:statsmodels")

NILE = fp.data("Nile").astype(float)


@pytest.mark.parametrize("order", [(1, 0, 0), (0, 1, 1)])
@pytest.mark.parametrize("y", [NILE, NILE.mask(NILE > 1200)], ids=["complete", "with gaps"])
def test_level_does_not_matter(y, order):
    low, high = fp.arima(y, order), fp.arima(y + 1e12, order)
    np.testing.assert_allclose(high.predict(3, "prediction") - 1e12, low.predict(3, "prediction"), rtol=1e-4)
    np.testing.assert_allclose(np.diag(high.vcov()), np.diag(low.vcov()), rtol=1e-3)


def simulate(random, steps, ar, ma, omega, alpha, beta, change, error, variance):
    for _ in range(steps):
        variance = omega + alpha * error**2 + beta * variance
        shock = np.sqrt(variance) * random.standard_normal(np.shape(change))
        change, error = ar * change + ma * error + shock, shock
        yield change


def test_garch_forecast_has_the_moments_of_simulated_paths():
    random = np.random.default_rng(1)
    y = np.cumsum(list(simulate(random, 600, 0.5, 0.3, 0.1, 0.15, 0.75, 0.0, 0.0, 1.0)))
    y[-1] += 5  # a shock, so that the variance is far from its long-run value
    fit = fp.arima(y, (1, 1, 1), garch=(1, 1))
    now = np.full(200_000, y[-1] - y[-2]), fit.residuals.iloc[-1], fit.volatility.iloc[-1] ** 2
    paths = y[-1] + np.cumsum(list(simulate(random, 15, *fit.coef, *now)), axis=0)
    forecast = fit.predict(15, se_fit=True)
    np.testing.assert_allclose(paths.std(axis=1), forecast.se_fit, rtol=0.01)
    np.testing.assert_allclose((paths.mean(axis=1) - forecast.fit) / forecast.se_fit, 0, atol=0.01)


@pytest.mark.parametrize(
    ("y", "arguments", "message"),
    [
        (np.sin(np.arange(60)), {"order": (2, 0, 0)}, "did not converge"),
        (np.sin(np.arange(200)), {"order": (2, 0, 0)}, "did not converge"),
        ((-1.0) ** np.arange(60), {"order": (1, 0, 0)}, "did not converge"),
        (np.arange(30) / 10, {"order": (0, 2, 1)}, "constant after differencing"),
        (NILE, {"order": (1, 1)}, r"\(p, d, q\)"),
        (NILE, {"order": (31, 0, 0)}, "from 0 to 30"),
        (NILE, {"seasonal": (0, 1, 1)}, "period=12"),
        (NILE, {"seasonal": (0, 1, 1), "period": 365}, "limit is 200"),
        (NILE, {"garch": (0, 1)}, "at least one"),
        (NILE.mask(NILE > 1200), {"garch": (1, 1)}, "unbroken"),
        (NILE.iloc[:10], {"seasonal": (1, 0, 0), "period": 12}, "too few observations"),
        (NILE.iloc[:4], {"order": (2, 1, 2)}, "too few observations"),
        (NILE.mask(np.arange(100) % 4 == 1), {"seasonal": (0, 1, 0), "period": 4}, "A season"),
    ],
)
def test_refusals(y, arguments, message):
    with pytest.raises(fp.FormulapiError, match=message):
        fp.arima(y, **arguments)


def test_a_fit_runs_under_the_users_warning_filters(monkeypatch):
    huron, seen, minimize = fp.data("LakeHuron"), [], scipy.optimize.minimize

    def watched(*arguments, **options):
        seen.append(list(warnings.filters))
        return minimize(*arguments, **options)

    monkeypatch.setattr(scipy.optimize, "minimize", watched)
    fp.arima(huron, (1, 0, 1))
    assert seen
    assert all(filters == warnings.filters for filters in seen)


def test_an_omega_of_zero_leaves_the_other_standard_errors():
    y = np.random.default_rng(3).normal(size=200) * 0.99 ** np.arange(200)
    fit = fp.arima(y, garch=(1, 1))
    assert fit.coef["omega"] < 1e-9
    assert np.isnan(fit.vcov().loc["omega", "omega"])
    assert fit.vcov().loc["beta1", "beta1"] > 0
