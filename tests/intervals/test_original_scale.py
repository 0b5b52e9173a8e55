import dask.dataframe as dd
import numpy as np
import pytest

import formulapi as fp

CARS = fp.data("cars")
NEW = {"speed": [10.0, 20.0]}
LOG = fp.lm("log(dist) ~ speed", CARS)
FITS = {
    "lm": LOG,
    "glm": fp.glm("log(dist) ~ speed", fp.Gamma("log"), CARS),
    "nls": fp.nls("log(dist) ~ a * speed^b", CARS, {"a": 1, "b": 0.5}),
    "rq": fp.rq("log(dist) ~ speed", [0.33, 0.61], CARS).at(0.33),
    "hetlm": fp.hetlm("log(dist) ~ speed", CARS),
    "tree": fp.tree("log(dist) ~ speed", CARS, seed=1),
}


@pytest.mark.parametrize("interval", ["confidence", "prediction"])
@pytest.mark.parametrize("name", FITS)
def test_every_models_band_is_mapped_back(name, interval):
    plain = FITS[name].predict(NEW, interval, type="response")
    np.testing.assert_allclose(FITS[name].predict(NEW, interval, type="original"), np.exp(plain))


@pytest.mark.parametrize("response", ["cbind(log(lo), log(hi))", "log(cbind(lo, hi))"])
def test_brackets_are_mapped_back_and_have_a_lognormal_mean(response):
    data = CARS.assign(lo=(CARS.dist // 10 * 10).replace(0, np.nan), hi=CARS.dist // 10 * 10 + 10)
    fit = fp.intreg(f"{response} ~ speed", data)
    np.testing.assert_allclose(fit.predict(NEW, "pred", type="original"), np.exp(fit.predict(NEW, "pred")))
    np.testing.assert_allclose(fit.predict(NEW, type="mean"), np.exp(fit.predict(NEW) + fit.sigma**2 / 2))


def test_a_decreasing_transform_swaps_the_side():
    fit = fp.lm("1 / mpg ~ wt", fp.data("mtcars"))
    lower = fit.predict({"wt": 3}, "prediction", side="lower", type="original", se_fit=True).iloc[0]
    upper = fit.predict({"wt": 3}, "prediction", side="upper", se_fit=True).iloc[0]
    np.testing.assert_allclose(lower, [1 / upper.fit, 1 / upper.upr, np.inf, upper.se_fit / upper.fit**2])


def test_a_bound_beyond_the_transforms_range_stops_at_its_end():
    assert fp.lm("sqrt(dist) ~ speed", CARS).predict({"speed": 1}, "prediction", type="original")["lwr"][0] == 0
    assert fp.lm("1 / dist ~ speed", CARS).predict({"speed": 20}, "prediction", type="original")["upr"][0] == np.inf


@pytest.mark.parametrize(
    ("response", "inverse"),
    [("log(y)", np.exp), ("-2 * log10(y + 1)", lambda t: 10 ** (t / -2) - 1), ("y^(1/3)", lambda t: t**3)],
)
@pytest.mark.parametrize("weights", [None, "x"])
def test_smearing_many_rows_is_the_plain_average(response, inverse, weights):
    random = np.random.default_rng(1)
    x = random.uniform(1, 2, 5000)
    fit = fp.lm(f"{response} ~ x", {"x": x, "y": np.exp(3 + x + random.normal(0, 0.4, 5000))}, weights=weights)
    power, new = 0.5 * bool(weights), np.array([1.2, 1.9])
    smeared = fit.predict({"x": new}).to_numpy()[:, None] + np.outer(new**-power, fit.residuals * x**power)
    np.testing.assert_allclose(fit.predict({"x": new}, type="mean"), inverse(smeared).mean(axis=1), rtol=1e-7)


def test_the_error_of_the_smeared_mean_is_the_lognormals():
    random = np.random.default_rng(2)
    fit = fp.lm("log(y) ~ 1", {"y": np.exp(random.normal(0, 0.5, 100_000))})
    found = fit.predict({"x": [1]}, "confidence", type="mean", se_fit=True).iloc[0]
    assert found["se_fit"] == pytest.approx(np.sqrt((np.exp(0.25) - 1) * np.exp(0.25) / 100_000), rel=0.02)
    assert found["upr"] - found["lwr"] == pytest.approx(2 * 1.96 * found["se_fit"], rel=1e-3)


@pytest.mark.parametrize("name", ["lm", "nls", "rq", "hetlm", "tree"])
def test_the_mean_has_its_own_confidence_interval_and_the_same_prediction_interval(name):
    fit = FITS[name]
    options = {} if fit._model.minimises_squares else {"n_boot": 49, "seed": 1}
    mean, band = fit.predict(NEW, type="mean"), fit.predict(NEW, "confidence", type="mean", **options)
    assert (fit.predict(NEW, type="original") < mean).all() and mean.between(band["lwr"], band["upr"]).all()
    expected = fit.predict(NEW, "prediction", type="original").assign(fit=mean)
    np.testing.assert_allclose(fit.predict(NEW, "prediction", type="mean"), expected)


def test_coverage_is_in_original_units_and_counts_a_zero_as_a_miss():
    test = CARS[::5].assign(dist=lambda d: d.dist.where(d.speed > 4, 0))
    band, found = LOG.predict(test, "prediction", type="original"), LOG.coverage(test, type="original").iloc[0]
    assert found["coverage"] == test.dist.between(band.lwr, band.upr).mean() < 1
    assert found["width"] == pytest.approx((band.upr - band.lwr).mean())


@pytest.mark.parametrize("newdata", [None, CARS])
def test_augment_adds_up_to_the_column(newdata):
    table = LOG.augment(newdata, type="mean")
    np.testing.assert_allclose(table["fitted"] + table["resid"], table["dist"])


@pytest.mark.parametrize("type", ["original", "mean"])
@pytest.mark.parametrize("weights", [None, "1 / dist"])
def test_the_plot_is_in_the_units_of_the_column(type, weights):
    fit = fp.lm("log(dist) ~ speed", CARS, weights=weights)
    ax = fit.plot_fit(type=type, weights=0.03).axes[0]
    x, y = next(line for line in ax.lines if line.get_gid() == "fit").get_data()
    np.testing.assert_allclose(y, fit.predict({"speed": x}, type=type, weights=0.03 if type == "mean" else None))
    assert ax.get_ylabel() == "dist" and ax.dataLim.y1 >= 120 and ax.dataLim.y0 > 0


def test_partitions_are_mapped_back():
    table = dd.from_pandas(CARS, npartitions=2)
    found = fp.lm("log(dist) ~ speed", table).predict(interval="prediction", type="original").compute()
    np.testing.assert_allclose(found, np.exp(LOG.predict(interval="prediction")))
    np.testing.assert_allclose(LOG.predict(table, type="mean").compute(), LOG.predict(type="mean"))


@pytest.mark.parametrize("response", ["abs(dist - 30)", "(dist - 30)^2", "log(dist / speed)", "log(round(dist))"])
def test_what_cannot_be_undone_is_refused(response):
    with pytest.raises(fp.FormulapiError, match="monotone function of one column"):
        fp.lm(f"{response} ~ speed", CARS).predict(type="original")
