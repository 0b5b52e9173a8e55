import warnings

import numpy as np
import pandas as pd
import pytest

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


@pytest.mark.parametrize("se", ["nid", "iid", "ker", "boot"])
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


def test_the_correction_of_confidence_intervals_fades_with_many_rows():
    fit = fp.rq("y ~ x", data=example_data(5000), weights="w")
    np.testing.assert_allclose(np.diff(fit.confint()), np.diff(fit.confint(vcov=fit.vcov())), rtol=0.01)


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
        fit.summary()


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
