import warnings

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats

import formulapi as fp
from formulapi.models.rq import model as rq_fit
from tests.models.contract import ModelContract, example_data

pytestmark = pytest.mark.filterwarnings("ignore::formulapi.FormulapiWarning")
FORMULA = "y ~ x + g"


class TestContract(ModelContract):
    def fit(self, data, **options):
        return fp.rq(FORMULA, 0.47, data, **options)


def normal_table(random, rows, predictors):
    table = pd.DataFrame(random.normal(size=(rows, predictors))).add_prefix("x")
    return table.assign(y=table.sum(axis=1) + random.normal(size=rows))


@pytest.fixture
def data():
    return example_data()


@pytest.mark.parametrize("se", [None, "rank", "nid", "iid", "ker", "boot"])
@pytest.mark.parametrize(("shift", "scale"), [(2.0**31, 1), (0, 1e-12), (0, 1e12)])
def test_units_and_origins_do_not_matter(data, se, shift, scale):
    data[["x", "y"]] = (data[["x", "y"]] * 2**20).round() / 2**20  # so that shifting is exact

    def slope_row(table):
        return fp.rq("y ~ x", 0.31, table).summary(se, R=20, seed=1).coefficients.loc["x"].to_numpy()[:2]

    expected = slope_row(data)
    np.testing.assert_allclose(slope_row(data.assign(x=data["x"] * scale + shift)) * scale, expected, rtol=1e-9)
    np.testing.assert_allclose(slope_row(data.assign(y=data["y"] * scale + shift)) / scale, expected, rtol=1e-9)


def test_confidence_bands_survive_a_timestamp(data):
    moved = data.assign(x=data["x"] + 1.7e9)
    bands = [fp.rq("y ~ x", 0.31, table).predict(interval="confidence") for table in (moved, data)]
    np.testing.assert_allclose(*bands, rtol=1e-5)


def test_an_aliased_column_has_no_coefficient_and_changes_nothing(data):
    data["twice"] = 2 * data["x"]
    fit, plain = fp.rq("y ~ x + twice + g", 0.31, data), fp.rq(FORMULA, 0.31, data)
    assert fit.coef.isna().tolist() == [False, False, True, False, False]
    pd.testing.assert_frame_equal(fit.summary().coefficients, plain.summary().coefficients)
    assert fit.predict({"x": 1, "twice": [2, 3], "g": "a"}, interval="prediction").isna().sum(axis=1).tolist() == [0, 3]


def test_whole_weights_repeat_rows_and_zero_weights_drop_them(data):
    data["w"] = np.arange(len(data)) % 3
    fit = fp.rq(FORMULA, 0.31, data, weights="w")
    np.testing.assert_allclose(fit.coef, fp.rq(FORMULA, 0.31, data.loc[data.index.repeat(data["w"])]).coef)
    dropped = fit.update(subset="w > 0")
    np.testing.assert_allclose(fit.vcov(), dropped.vcov())
    assert fit.loglik == pytest.approx(dropped.loglik)
    assert fit.loglik == pytest.approx(fit.update(weights="1000 * w").loglik)


@pytest.mark.parametrize(("tau", "sign"), [(0, 1), (1e-9, 1), (1, -1)])
def test_the_extreme_quantiles_touch_the_data_from_outside(data, tau, sign):
    assert (sign * fp.rq(FORMULA, tau, data).residuals).min() == pytest.approx(0, abs=1e-12)


def test_as_many_rows_as_coefficients_fit_exactly():
    fit = fp.rq("y ~ x", data={"x": [1, 3], "y": [2, 8]})
    assert fit.coef.tolist() == [-1, 3]
    assert fit.summary().coefficients["Std. Error"].isna().all()
    assert fp.rq("y ~ 1", data={"y": [7]}).coef.tolist() == [7]


def test_a_model_without_coefficients_predicts_its_offset(data):
    fit = fp.rq("y ~ 0 + offset(x)", data=data)
    np.testing.assert_array_equal(fit.fitted, data["x"])
    assert fit.summary().coefficients.empty
    assert "120 residual" in str(fit)


def test_only_a_flat_optimum_warns():
    with pytest.warns(fp.FormulapiWarning, match="Solution may be nonunique"):
        fp.rq("y ~ 1", data={"y": [1, 2, 3, 4]})
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert fp.rq("y ~ 1", data={"y": [1, 2, 3]}).is_unique


@pytest.mark.parametrize("side", ["both", "lower", "upper"])
def test_prediction_bounds_never_cross(data, side):
    fit, far = fp.rq("y ~ x", data=data), {"x": np.linspace(-1e4, 1e4, 41)}
    pair = fit.update(tau=[0.1, 0.9]).predict(far)
    assert (pair.iloc[:, 0] > pair.iloc[:, 1]).any()
    band = fit.predict(far, interval="prediction", level=0.8, side=side, method="quantile")
    assert ((band["lwr"] <= band["fit"]) & (band["fit"] <= band["upr"])).all()


@pytest.mark.parametrize("level", [0.9, 0.3])
def test_a_one_sided_bound_is_the_quantile_of_its_level(data, level):
    fit, new = fp.rq("y ~ x", data=data, weights="w"), {"x": 3}
    upper = fit.predict(new, interval="prediction", level=level, side="upper", method="quantile")["upr"]
    np.testing.assert_allclose(upper, fit.update(tau=level).predict(new))


@pytest.mark.parametrize(
    ("rows", "predictors", "tau", "side"), [(32, 3, 0.5, "both"), (100, 10, 0.9, "both"), (50, 5, 0.2, "lower")]
)
def test_prediction_intervals_hold_their_level_with_few_rows(rows, predictors, tau, side):
    random = np.random.default_rng(0)
    fits = (fp.rq("y ~ .", tau, normal_table(random, rows, predictors)) for _ in range(15))
    shares = [fit.coverage(normal_table(random, 200, predictors), side=side)["coverage"].item() for fit in fits]
    assert 0.93 < np.mean(shares) < 0.99


@pytest.mark.parametrize("tau", [0.5, 0.9])
def test_confidence_intervals_hold_their_level_with_few_rows(tau):
    random = np.random.default_rng(0)
    limits = np.vstack([fp.rq("y ~ .", tau, normal_table(random, 100, 10)).confint()[1:] for _ in range(50)])
    assert 0.93 < np.mean((limits[:, 0] <= 1) & (limits[:, 1] >= 1)) < 0.99


def induced_smoothing(x, y, tau, start):
    """Brown and Wang's iteration in the plain columns, for a continuous response: the bread and the effective rows."""
    covariance = np.linalg.inv(x.T @ x) * y.var()
    for _ in range(60):
        widths = np.sqrt(np.diag(x @ covariance @ x.T))
        start = optimize.fsolve(lambda b, s: x.T @ (stats.norm.cdf((x @ b - y) / s) - tau), start, (widths,))
        densities = stats.norm.pdf(y, x @ start, widths)
        bread = np.linalg.inv(x.T * densities @ x)
        covariance = tau * (1 - tau) * bread @ x.T @ x @ bread
    return bread, densities.sum() ** 2 / np.sum(densities**2)


@pytest.mark.parametrize(("rows", "tau"), [(60, 0.3), (400, 0.85)])
def test_the_default_uncertainty_is_induced_smoothing(rows, tau):
    table = normal_table(np.random.default_rng(1), rows, 3).assign(w=np.linspace(1, 3, rows))
    fit = fp.rq("y ~ x0 + x1 + x2", tau, table, weights="w")
    x = fit.model_matrix().to_numpy() * table[["w"]].to_numpy()
    bread, df = induced_smoothing(x, (table.y * table.w).to_numpy(), tau, fit.coef.to_numpy())
    covariance = tau * (1 - tau) * bread @ x.T @ x @ bread
    np.testing.assert_allclose(fit.vcov(), covariance, rtol=2e-3, atol=1e-3 * covariance.max())
    half_widths = stats.t.ppf(0.975, df) * np.sqrt(np.diag(covariance))
    np.testing.assert_allclose(fit.confint().iloc[:, 1] - fit.coef, half_widths, rtol=1e-3)
    hotelling = fit.coef[1:] @ np.linalg.solve(covariance[1:, 1:], fit.coef[1:]) * (df - 2) / df / 3
    np.testing.assert_allclose(fit.anova(fit.update("y ~ 1")).to_frame().iloc[0, :3], [3, df - 2, hotelling], rtol=2e-3)
    scores = x * (tau - (fit.residuals.to_numpy() < -1e-10))[:, None]
    np.testing.assert_allclose(np.diag(fp.sandwich(fit)), np.diag(bread @ scores.T @ scores @ bread), rtol=2e-3)


def test_equal_slopes_are_tested_by_the_smoothed_sandwiches():
    table = normal_table(np.random.default_rng(1), 80, 2)
    fits, x = fp.rq("y ~ .", [0.3, 0.6], table), np.column_stack([np.ones(80), table[["x0", "x1"]]])
    (low, low_df), (high, high_df) = (induced_smoothing(x, table.y.to_numpy(), t, fits.at(t).coef) for t in fits.tau)
    between = 0.3 * 0.4 * low @ x.T @ x @ high
    covariance = 0.21 * low @ x.T @ x @ low + 0.24 * high @ x.T @ x @ high - between - between.T
    change, df = np.diff(fits.coef)[1:, 0], low_df + high_df
    hotelling = change @ np.linalg.solve(covariance[1:, 1:], change) * (df - 1) / df / 2
    np.testing.assert_allclose(fits.anova().to_frame().iloc[0, :3], [2, df - 1, hotelling], rtol=2e-3)


def test_every_result_has_one_interval_and_p_value(data):
    fit = fp.rq(FORMULA, 0.8, data[:40])
    table = fit.tidy(conf_int=True).set_index("term")
    limits, p_value = table[["conf_low", "conf_high"]], table["p_value"]["x"]
    np.testing.assert_allclose(fp.coef_ci(fit), limits)
    np.testing.assert_allclose(fp.delta_method(fit, "x").to_frame().iloc[0, -2:], limits.loc["x"], rtol=1e-6)
    np.testing.assert_allclose(fit.predict({"x": 0, "g": "a"}, "confidence").iloc[0, 1:], limits.iloc[0])
    np.testing.assert_allclose(fp.emmeans(fit, "g", at={"x": 0}).to_frame().iloc[0, -2:].tolist(), limits.iloc[0])
    for result in (fit.anova(fit.update("y ~ g")), fp.partial_anova(fit)):
        assert result["Pr(>F)"].iloc[0] == pytest.approx(p_value)
        assert "induced smoothing" in str(result)
    assert fit.summary().coefficients.iloc[1, -1] == pytest.approx(p_value)
    assert "induced smoothing" in str(fit.summary())


@pytest.mark.parametrize("tau", [0.3, 0.5])
def test_on_tied_values_the_error_is_about_the_quantile_of_grouped_data(tau):
    fit = fp.rq("y ~ 1", tau, {"y": np.repeat([0, 2, 4], [100, 300, 100])})
    density = 0.6 / 2
    interpolated = 1 + (tau - 0.2) / density
    squared_error = tau * (1 - tau) / 500 / density**2 + (2 - interpolated) ** 2
    assert fit.vcov().iloc[0, 0] == pytest.approx(squared_error, rel=0.02)
    assert "jittered" in str(fit.summary())


def test_errors_with_ties_depend_on_neither_order_nor_units_nor_the_last_bit():
    random = np.random.default_rng(3)
    table = normal_table(random, 301, 2).eval("y = y + x0").round({"y": 0})
    noise = 1 + 2e-16 * random.integers(-2, 3, len(table))
    other = table.assign(y=10 * table.y * noise + 7, x1=table.x1 + 3).iloc[random.permutation(len(table))]
    first, second = (fp.rq("y ~ x0 + x1", 0.4, each).tidy()["std_error"][1:] for each in (table, other))
    np.testing.assert_allclose(10 * first, second, rtol=1e-3)


def test_a_level_with_one_row_gets_a_wide_interval_and_spoils_no_other(data):
    fit = fp.rq("y ~ x + lone", 0.5, data.assign(lone=np.arange(len(data)) == 0))
    errors, without = (each.tidy()["std_error"] for each in (fit, fp.rq("y ~ x", 0.5, data[1:])))
    assert errors[2] > np.ptp(fit.residuals)
    np.testing.assert_allclose(errors[:2], without, rtol=0.01)


def test_rs_errors_warn_only_where_few_rows_lie_beyond_the_quantile():
    table = normal_table(np.random.default_rng(0), 100, 1)
    with pytest.warns(fp.FormulapiWarning, match="10 rows lie beyond.*small_sample=True"):
        fp.rq("y ~ .", 0.9, table, small_sample=False).confint()
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        fp.rq("y ~ .", 0.45, table, small_sample=False).confint()


def test_rs_summary_leaves_rank_inversion_after_1000_rows():
    fits = (fp.rq("y ~ x", 0.4, example_data(rows), small_sample=False) for rows in (1000, 1001))
    assert [fit.summary().coefficients.columns[1] for fit in fits] == ["lower bd", "Std. Error"]


def test_a_prediction_interval_needs_no_weight_and_ignores_the_scale_of_the_weights(data):
    fits = (fp.rq("y ~ x", [0.3, 0.6], data, weights=data["w"].to_numpy() * unit) for unit in (1, 1000))
    first, second = (fit.predict({"x": [2, 4]}, "prediction") for fit in fits)
    assert np.isfinite(first).all(axis=None)
    np.testing.assert_allclose(first, second)


def test_several_quantiles_plot_the_raw_pair(data):
    (ax,) = fp.rq("y ~ x", [0.3, 0.6], data).plot_fit(method="quantile").axes
    assert "95% prediction (quantile)" in [text.get_text() for text in ax.get_legend().get_texts()]


def test_many_rows_take_three_folds_and_come_near_the_raw_quantiles():
    fit, new = fp.rq("y ~ x", data=example_data(5000)), {"x": [2, 4]}
    band = fit.predict(new, "prediction")
    pd.testing.assert_frame_equal(band, fit.predict(new, "prediction", folds=3))
    np.testing.assert_allclose(band, fit.predict(new, "prediction", method="quantile"), atol=0.1)


def test_the_bootstrap_is_seeded_and_agrees_with_theory():
    fit = fp.rq("y ~ x", data=example_data(1000))
    np.testing.assert_allclose(np.diag(fit.vcov("boot", seed=1)) ** 0.5, np.diag(fit.vcov()) ** 0.5, rtol=0.3)
    assert fit.vcov("boot", R=5, seed=1).equals(fit.vcov("boot", R=5, seed=1))
    assert not fit.vcov("boot", R=5, seed=1).equals(fit.vcov("boot", R=5, seed=2))


def test_ties_that_hide_the_density_are_refused_with_advice(data):
    fit = fp.rq("I(y > 14) ~ x", 0.2, data)
    with pytest.raises(fp.FormulapiError, match='se="boot"'):
        fit.summary("nid")
    r_fit, resampled = fit.update(small_sample=False), fit.vcov("boot", R=20, seed=1) + np.eye(2)
    assert fit.confint(vcov=resampled).equals(r_fit.confint(vcov=resampled))
    with pytest.raises(fp.FormulapiError, match='se="boot"'):
        fit.update("I(0 * y) ~ x").summary()


def test_refit_is_the_fit_to_those_rows(data):
    fit, rows = fp.rq(FORMULA, 0.31, data), np.arange(200) % 90
    np.testing.assert_allclose(
        fit._model.refit(fit._model.frame.take(rows)).coef, fit.update(data=data.iloc[rows]).coef
    )


def test_several_quantiles_are_the_single_fits_side_by_side(data):
    fits, single = fp.rq(FORMULA, np.array([0.71, 0.31, 0.71]), data), fp.rq(FORMULA, 0.31, data)
    label = "tau= 0.31"
    assert fits.tau == [0.31, 0.71]
    for name in ("coef", "fitted", "residuals", "rho", "loglik", "aic", "bic", "sigma"):
        np.testing.assert_array_equal(getattr(fits, name)[label], getattr(single, name))
    assert fits.predict(data, "confidence")[label].equals(single.predict(data, "confidence"))
    assert fits.coverage(data).query("tau == 0.31").drop(columns="tau").equals(single.coverage(data))
    assert fits.confint().loc[label].equals(single.confint())
    assert fits.vcov().loc[label].equals(single.vcov())
    assert fits.summary().coefficients.loc[label].equals(single.summary().coefficients)
    assert fits.tidy().query("tau == 0.31").drop(columns="tau").equals(single.tidy())
    assert fits.glance()["tau"].tolist() == fits.augment()["tau"].unique().tolist() == fits.tau
    assert str(fits.at(0.31).update()) == str(single)
    assert "0.71" in fits.summary().to_markdown()


def test_close_quantiles_get_different_labels(data):
    assert list(fp.rq(FORMULA, [0.5001, 0.5002], data).coef) == ["tau= 0.5001", "tau= 0.5002"]


@pytest.mark.parametrize(
    ("tau", "words"),
    [(90, "tau=0.9"), (-1, "between"), (np.nan, "between"), ("a", "between"), (None, "between"), ([], "empty")],
)
def test_a_bad_tau_is_refused(data, tau, words):
    with pytest.raises(fp.FormulapiError, match=words):
        fp.rq(FORMULA, tau, data)


def test_data_in_the_place_of_tau_is_explained(data):
    with pytest.raises(fp.FormulapiError, match="data="):
        fp.rq(FORMULA, data)


def test_a_matrix_past_the_limit_is_refused(data, monkeypatch):
    monkeypatch.setattr(rq_fit, "MOST_NUMBERS", 100)
    with pytest.raises(fp.FormulapiError, match="limit"):
        fp.rq(FORMULA, data=data)


def test_the_sandwich_of_a_weighted_fit_is_that_of_the_rows_times_their_weights():
    table = normal_table(np.random.default_rng(0), 200, 1).assign(w=np.linspace(1, 5, 200))
    weighted = fp.rq("y ~ x0", 0.4, table, weights="w")
    scaled = fp.rq("I(w * y) ~ 0 + w + I(w * x0)", 0.4, table)
    np.testing.assert_allclose(fp.sandwich(weighted), fp.sandwich(scaled), rtol=1e-6)


@pytest.mark.parametrize("vcov", [None, fp.sandwich])
def test_a_slope_that_rounding_hides_is_within_the_interval(vcov):
    x, noise = np.random.default_rng(0).normal(size=(2, 1000))
    fit = fp.rq("y ~ x", data={"x": x, "y": np.round(0.1 * x + noise)})
    assert fit.coef["x"] == 0
    assert 0.1 < fit.confint(vcov=vcov).loc["x"].iloc[1] < 0.5  # half a step


def test_a_fit_on_a_point_mass_has_no_default_errors():
    x, noise = np.random.default_rng(0).normal(size=(2, 1000))
    with pytest.raises(fp.FormulapiError, match="tobit"):
        fp.rq("y ~ x", 0.3, {"x": x, "y": np.maximum(0.1 * x + noise, 0)}).confint()


@pytest.mark.parametrize("seed", [0, 1, 42])
def test_a_column_from_a_usual_seed_does_not_stall_the_search_among_ties(seed):
    random = np.random.default_rng(seed)
    table = {"u": random.uniform(-1, 1, 60), "g": np.arange(60) % 2, "x": random.normal(size=60)}
    y = np.round(random.normal(size=60) / 3)
    assert fp.rq("y ~ u + g + x", data=table | {"y": y}).rho <= np.abs(y).sum() / 2 + 1e-9


@pytest.mark.parametrize("seed", range(5))
def test_rank_limits_at_the_median_of_an_even_count_ignore_the_order_of_the_rows(seed):
    table = normal_table(np.random.default_rng(seed), 50, 1)
    first, second = (fp.rq("y ~ x0", data=each).summary("rank").coefficients for each in (table, table[::-1]))
    np.testing.assert_allclose(first, second, rtol=1e-9)
