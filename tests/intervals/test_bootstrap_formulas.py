"""Each bootstrap interval against its definition, worked out from the same replicates or from chosen ones."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import formulapi as fp
from formulapi.intervals.methods import bootstrap, resampling

RANDOM = np.random.default_rng(3)
DATA = pd.DataFrame({"x": np.arange(15.0), "w": RANDOM.uniform(0.2, 5, 15)})
DATA["y"] = 2 + DATA.x + 3 * RANDOM.exponential(size=15) / np.sqrt(DATA.w)
FIT, NEW = fp.lm("y ~ x", DATA, weights="w"), pd.DataFrame({"x": [7.0, 30], "w": [4, 0.25]})
COLUMNS = np.sqrt(DATA.w.to_numpy())[:, None] * np.column_stack([np.ones(15), DATA.x])
SOLVER = np.linalg.pinv(COLUMNS)
MODIFIED = (np.sqrt(DATA.w) * FIT.residuals).to_numpy() / np.sqrt(1 - np.diag(COLUMNS @ SOLVER))
OPTIONS = {"method": "bootstrap", "seed": 1}


@pytest.fixture
def replicates(monkeypatch):
    """The values of the statistic, as they are drawn."""
    drawn = []

    def recorded(*arguments):
        drawn.append(resampling.bootstrap(*arguments))
        return drawn[-1].copy()

    monkeypatch.setattr(bootstrap, "bootstrap", recorded)
    return drawn


def replace_replicates(monkeypatch, changes):
    """Make each replicate the fit's own statistic plus a row of `changes`."""
    monkeypatch.setattr(bootstrap, "bootstrap", lambda model, statistic, *_: statistic.of(model) + changes)


def order_statistic(values, rank):
    return np.sort(values, axis=0)[rank - 1]


@pytest.mark.parametrize(("count", "level", "rank"), [(39, 0.95, 1), (99, 0.9, 5), (98, 0.9, 4), (100, 0.5, 25)])
def test_percentile_limits_are_order_statistics_rounded_outwards(replicates, count, level, rank):
    found = FIT.confint(level=level, n_boot=count, **OPTIONS)
    np.testing.assert_allclose(found.T, [order_statistic(replicates[0], each) for each in (rank, count + 1 - rank)])


def test_too_few_resamples_to_reach_the_level_are_refused():
    with pytest.raises(fp.FormulapiError, match="too few"):
        FIT.confint(n_boot=38, **OPTIONS)


def test_bca_limits_follow_efron_with_ties_counted_as_half(monkeypatch):
    changes = np.append(np.zeros(999), np.linspace(-1, 1.3, 9000))[:, None] * [1, 2]
    replace_replicates(monkeypatch, changes)
    left_out = np.array([np.linalg.lstsq(*without(row), rcond=None)[0] for row in range(15)])
    acceleration = -stats.skew(left_out) / (6 * np.sqrt(15))
    bias = stats.norm.ppf(stats.percentileofscore(changes[:, 0], 0, "mean") / 100)
    low, high = (stats.norm.cdf(bias + (bias + z) / (1 - acceleration * (bias + z))) for z in stats.norm.interval(0.8))
    ranks = np.array([np.floor(10_000 * low), np.ceil(10_000 * high)], int)
    expected = FIT.coef.to_numpy() + np.take_along_axis(np.sort(changes, axis=0), ranks - 1, axis=0)
    np.testing.assert_allclose(FIT.confint(level=0.8, bca=True, n_boot=9999, **OPTIONS).T, expected)


def without(row):
    return np.delete(COLUMNS, row, axis=0), np.delete((np.sqrt(DATA.w) * DATA.y).to_numpy(), row)


@pytest.mark.parametrize(("resample", "variances"), [("wild", MODIFIED**2), ("residual", MODIFIED.var())])
def test_resampled_noise_gives_the_coefficients_its_covariance_and_no_bias(replicates, resample, variances):
    FIT.confint(resample=resample, n_boot=20_000, **OPTIONS)
    covariance = SOLVER * variances @ SOLVER.T
    np.testing.assert_allclose(np.cov(replicates[0].T), covariance, rtol=0.04)
    assert (np.abs(replicates[0].mean(axis=0) - FIT.coef) < 0.025 * np.sqrt(np.diag(covariance))).all()


def test_held_out_residuals_are_resampled_on_the_scale_of_unit_weight():
    curve = fp.loess("y ~ x", DATA, weights="w", span=1, degree=1)
    plain = resampling.held_out_predictions(curve._model, resampling.default_folds(curve._model), seed=0)
    np.testing.assert_allclose(resampling.noise_pool(curve._model), (DATA.y - plain) * np.sqrt(DATA.w))


def test_a_nonlinear_fits_residuals_are_weighted_and_inflated():
    curve = fp.nls("y ~ a + b * x", DATA, {"a": 1, "b": 1}, weights="w")
    expected = FIT.residuals * np.sqrt(DATA.w * 15 / 13)
    np.testing.assert_allclose(resampling.noise_pool(curve._model), expected, atol=1e-6)


def test_a_prediction_error_is_new_noise_less_the_miss_of_the_mean(monkeypatch):
    replace_replicates(monkeypatch, np.full((199, 2), [0.7, -2]))
    noise = np.quantile(MODIFIED, [9.5 / 199, 189.5 / 199], method="weibull")
    expected = FIT.predict(NEW).to_numpy() + np.outer(noise, [0.5, 2]) - [0.7, -2]
    np.testing.assert_allclose(FIT.predict(NEW, "prediction", 0.9, n_boot=199, **OPTIONS)[["lwr", "upr"]].T, expected)


def test_a_flexible_fit_adds_only_the_variance_beyond_the_usual(monkeypatch):
    """The mean varies by 9 at the fitted rows, and by 4 and 25 at the new ones: 0 and 16 beyond the usual."""
    curve, signs = fp.loess("y ~ x", DATA, span=1, degree=1), np.resize([-1.0, 1], 100)
    replace_replicates(monkeypatch, np.outer(signs, [2, 5, *[3] * 15]))
    monkeypatch.setattr(bootstrap, "noise_pool", lambda model: np.zeros(15))
    band = curve.predict({"x": [3, 8]}, "prediction", n_boot=100, **OPTIONS)
    np.testing.assert_allclose([band.fit - band.lwr, band.upr - band.fit], [[0, 4], [0, 4]], atol=1e-12)


@pytest.mark.parametrize("side", ["both", "lower", "upper"])
def test_a_tolerance_margin_suffices_in_the_stated_share_of_resamples(monkeypatch, side):
    changes = np.random.default_rng(1).normal(0.2, [0.5, 3, 0.3], (99, 3))  # in two means, and in the noise's reach
    replace_replicates(monkeypatch, changes)
    middle = np.quantile(MODIFIED, [0.15, 0.85]).mean() if side == "both" else 0
    distance, scales = {"both": np.abs, "lower": np.negative, "upper": np.positive}[side], np.array([0.5, 2])
    errors = MODIFIED[:, None, None] + changes[:, :2] / scales - middle
    margin = order_statistic(np.quantile(distance(errors), 0.7, axis=0, method="weibull") + changes[:, 2:], 90)
    band = FIT.predict(NEW, "tolerance", 0.9, content=0.7, side=side, n_boot=99, **OPTIONS)
    if side != "upper":
        np.testing.assert_allclose(band.lwr - band.fit, (middle - margin) * scales, rtol=1e-3)
    if side != "lower":
        np.testing.assert_allclose(band.upr - band.fit, (middle + margin) * scales, rtol=1e-3)


@pytest.mark.parametrize(("side", "outside", "rank"), [("both", 0.1, 2), ("upper", 0.2, 4)])
def test_a_glms_tolerance_limits_bound_the_quantiles_of_its_response(monkeypatch, side, outside, rank):
    counts = np.linspace(200, 900, 19).round()
    fits = [fp.glm("y ~ 1", "poisson", {"y": [count - 1, count + 1]}) for count in counts]
    monkeypatch.setattr(bootstrap, "bootstrap", lambda _, of, *rest: np.array([of.of(fit._model) for fit in fits]))
    band = fits[9].predict({"x": [1]}, "tolerance", 0.8, content=0.8, side=side, n_boot=19, **OPTIONS).iloc[0]
    assert band.upr == stats.poisson.isf(outside, counts[-rank])
    assert band.lwr == (stats.poisson.ppf(outside, counts[rank - 1]) if side == "both" else -np.inf)


def test_a_corrected_tail_beyond_the_replicates_stops_at_the_last(monkeypatch):
    replace_replicates(monkeypatch, np.linspace(-3, 1, 39)[:, None] * [1, -1])
    found = FIT.confint(bca=True, n_boot=39, **OPTIONS).sub(FIT.coef, axis=0)
    assert [found.iloc[0, 1], found.iloc[1, 0]] == pytest.approx([1, -1])


def test_a_row_that_fixes_its_own_fitted_value_gives_no_residual():
    pool = resampling.noise_pool(fp.lm("y ~ g", {"g": list("abbcc"), "y": [0.3, 1, 3, 2, 8]})._model)
    np.testing.assert_allclose(pool, np.sqrt(2) * np.array([np.nan, -1, 1, -3, 3]))
