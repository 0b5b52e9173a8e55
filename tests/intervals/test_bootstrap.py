import numpy as np
import pytest
from scipy import stats

import formulapi as fp
from formulapi.intervals.methods import bootstrap
from formulapi.intervals.methods.resampling import noise_pool
from tests.models.contract import example_data

DATA, NEW = example_data(150), example_data(4, seed=5)
FIT = fp.lm("y ~ x + g", DATA)


def widths(band):
    return np.diff(np.asarray(band)[:, -2:])


@pytest.mark.parametrize("bca", [False, True])
@pytest.mark.parametrize("resample", ["cases", "residual", "wild"])
def test_confidence_intervals_are_near_the_exact_ones_under_normal_errors(resample, bca):
    fit = fp.lm("y ~ x + g", example_data(1000))
    options = {"method": "bootstrap", "resample": resample, "bca": bca, "seed": 1}
    np.testing.assert_allclose(widths(fit.confint(**options)), widths(fit.confint()), rtol=0.1)
    np.testing.assert_allclose(
        widths(fit.predict(NEW, "confidence", **options)), widths(fit.predict(NEW, "confidence")), rtol=0.1
    )


@pytest.mark.parametrize("kind", ["prediction", "tolerance"])
@pytest.mark.parametrize("side", ["both", "lower", "upper"])
def test_intervals_for_observations_are_near_the_exact_ones(kind, side):
    fit = fp.lm("y ~ x + g", example_data(1500), weights="w")
    found = fit.predict(NEW, kind, side=side, method="bootstrap", n_boot=300, seed=1)
    np.testing.assert_allclose(found, fit.predict(NEW, kind, side=side), atol=0.25)


def test_the_residuals_that_are_resampled_are_as_large_as_the_errors():
    """In a group of m rows, a residual's variance is (m - 1) / m of an error's."""
    data = example_data(9).assign(g=list("aaabbbccc"))
    expected = (data.y - data.groupby("g").y.transform("mean")) * np.sqrt(3 / 2)
    curve = fp.nls('y ~ a + b * (g == "b") + c * (g == "c")', data, {"a": 1, "b": 1, "c": 1})
    for fit in (fp.lm("y ~ g", data), curve):
        np.testing.assert_allclose(noise_pool(fit._model), expected, rtol=1e-6)


@pytest.mark.parametrize("resample", ["cases", "residual", "wild"])
def test_the_closed_form_equals_refitting(resample, monkeypatch):
    fit = fp.lm("y ~ I(x + 1e6) + g + I(2 * x)", DATA, weights="w * (x > 1.5)")
    options = {"method": "bootstrap", "resample": resample, "bca": True, "n_boot": 60, "seed": 4}
    quick = fit.confint(**options), fit.predict(NEW, "confidence", **options)
    monkeypatch.setattr("formulapi.intervals.methods.resampling._has_closed_form", lambda *_: False)
    np.testing.assert_allclose(quick[0], fit.confint(**options), rtol=1e-7)
    np.testing.assert_allclose(quick[1], fit.predict(NEW, "confidence", **options), rtol=1e-7)


def test_bca_agrees_with_scipy_on_a_skewed_mean():
    y = np.random.default_rng(1).lognormal(size=40)
    found = fp.lm("y ~ 1", {"y": y}).confint(method="bootstrap", bca=True, n_boot=40_000, seed=1)
    expected = stats.bootstrap((y,), np.mean, n_resamples=40_000, random_state=1).confidence_interval
    np.testing.assert_allclose(found.iloc[0], expected, rtol=0.01)


def test_a_seed_fixes_the_result_however_the_rows_are_batched(monkeypatch):
    def band(seed):
        return FIT.predict(NEW, "prediction", method="bootstrap", n_boot=200, seed=seed)

    whole = band(1)
    monkeypatch.setattr(bootstrap, "_KEPT_NUMBERS", 300)
    np.testing.assert_allclose(band(1), whole, rtol=1e-12)
    assert not np.allclose(band(2), whole)


def test_resamples_that_lose_the_reference_level_are_counted_and_left_out_where_it_matters():
    data = DATA.assign(g=["0 rare"] * 3 + list(DATA["g"][3:]), y=DATA["y"] + 100 * (np.arange(150) < 3))
    with pytest.warns(fp.FormulapiWarning, match=r"\d+ of 2000 resamples lost a factor level"):
        table = fp.lm("y ~ x + g", data).confint(method="bootstrap", level=0.99, seed=1)
    assert (table.loc[["ga", "gb", "gc"]] < -90).all(axis=None)


def test_too_many_lost_resamples_are_an_error_only_for_what_needs_them():
    fit = fp.lm("y ~ x + g", DATA.assign(g=["once", *DATA["g"][1:]]))
    options = {"method": "bootstrap", "n_boot": 100, "seed": 1}
    assert np.isfinite(fit.confint("x", **options)).all(axis=None)
    with pytest.raises(fp.FormulapiError, match='resample="residual"'):
        fit.confint(**options)


def test_a_glm_is_resampled_on_the_scale_asked_for():
    fit, options = fp.glm("count ~ x", "poisson", DATA), {"method": "bootstrap", "n_boot": 100, "seed": 1}
    link, mean = (fit.predict(NEW, "confidence", type=type, **options) for type in ("link", "response"))
    np.testing.assert_allclose(np.exp(link), mean)
    np.testing.assert_allclose(fit.predict(NEW, "prediction", **options), fit.predict(NEW, "prediction"), atol=1)
    tolerance, prediction = fit.predict(NEW, "tolerance", **options), fit.predict(NEW, "prediction", 0.9)
    assert (tolerance["upr"] >= prediction["upr"]).all()
    assert (tolerance["lwr"] <= prediction["lwr"]).all()
