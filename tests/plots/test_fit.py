"""plot_fit draws what predict gives."""

import numpy as np
import pandas as pd
import pytest
from matplotlib import dates, pyplot
from numpy.testing import assert_allclose
from sklearn.linear_model import LinearRegression

import formulapi as fp
from tests.plots import drawn

CARS, MTCARS = fp.data("cars"), fp.data("mtcars")


def assert_band(ax, fit, kind, newdata, number=0, **options):
    """`newdata` makes a table from the band's x."""
    x, lower, upper = drawn.band(ax, kind, number)
    expected = fit.predict(newdata(x), kind, type="response", **options)
    assert_allclose(np.c_[drawn.curve(ax, number=number)[:, 1], lower, upper], expected, rtol=1e-7)


def test_draws_against_the_raw_column_with_the_others_held():
    fit = fp.lm("log(mpg) ~ factor(cyl) + poly(wt, 2) + log(hp)", MTCARS)
    (ax,) = fit.plot_fit(level=0.9).axes
    for kind in ("confidence", "prediction"):
        assert_band(ax, fit, kind, lambda x: {"wt": x, "hp": 123, "cyl": 8}, level=0.9)
    held = fit.predict(MTCARS.assign(hp=123, cyl=8))
    assert_allclose(drawn.points(ax), np.c_[MTCARS.wt, held + fit.residuals])
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("wt", "log(mpg)")
    assert ax.get_title(loc="left") == "Partial residuals. Held at cyl = 8, hp = 123"
    assert drawn.legend(ax) == ["fit", "90% confidence", "90% prediction"]


@pytest.mark.parametrize(
    ("options", "names"),
    [
        ({"method": "boot", "n_boot": 100, "seed": 1}, ["95% confidence (bootstrap)", "95% prediction (bootstrap)"]),
        ({"method": "conformal"}, ["95% prediction (conformal)"]),
        ({"method": "bayes"}, ["95% confidence (bayes)", "95% prediction (bayes)"]),
        ({"vcov": fp.vcov_hc}, ["95% confidence"]),
    ],
)
def test_draws_the_bands_that_a_method_gives(options, names):
    fit = fp.lm("dist ~ speed", CARS)
    (ax,) = fit.plot_fit(**options).axes
    assert drawn.legend(ax)[1:] == names
    for name in names:
        assert_band(ax, fit, name.split()[1], lambda x: {"speed": x}, **options)


def test_tolerance_band():
    fit = fp.lm("dist ~ speed", CARS)
    (ax,) = fit.plot_fit(interval="tolerance", content=0.99).axes
    assert_band(ax, fit, "tolerance", lambda x: {"speed": x}, content=0.99)
    assert drawn.legend(ax) == ["fit", "95% tolerance for 99%"]


def test_by_and_at():
    fit = fp.lm("mpg ~ wt * factor(cyl) + hp", MTCARS)
    (ax,) = fit.plot_fit("wt", by="cyl", at={"hp": 100}, points="raw").axes
    for number, cyl in enumerate((4, 6, 8)):
        assert_band(ax, fit, "confidence", lambda x, cyl=cyl: {"wt": x, "hp": 100, "cyl": cyl}, number)
        own = MTCARS[MTCARS.cyl == cyl]
        assert_allclose(drawn.points(ax, number), own[["wt", "mpg"]])
        assert_allclose(drawn.curve(ax, number=number)[[0, -1], 0], [own.wt.min(), own.wt.max()])
    assert drawn.curve(fit.plot_fit(at={"wt": [0, 9]}).axes[0])[[0, -1], 0].tolist() == [0, 9]


def test_factor_gets_error_bars():
    fit = fp.lm("weight ~ feed", fp.data("chickwts"), subset='feed != "linseed"')
    (ax,) = fit.plot_fit().axes
    feeds = drawn.ticks(ax.xaxis)
    assert feeds == ["casein", "horsebean", "meatmeal", "soybean", "sunflower"]
    for kind in ("confidence", "prediction"):
        _, lower, upper = drawn.bars(ax, kind)
        assert_allclose(np.c_[drawn.curve(ax)[:, 1], lower, upper], fit.predict({"feed": feeds}, kind))


@pytest.mark.parametrize("term", ["cut(speed, 3)", "factor(speed %/% 10)", "I(speed > 15)"])
def test_factor_made_from_a_measurement_is_a_step_curve(term):
    fit = fp.lm(f"dist ~ {term}", CARS)
    assert_band(fit.plot_fit().axes[0], fit, "confidence", lambda x: {"speed": x})


def test_glm_is_on_the_response_scale():
    data = MTCARS.assign(box=np.where(MTCARS.am == 1, "manual", "automatic"))
    fit = fp.glm("box ~ wt", "binomial", data)
    (ax,) = fit.plot_fit().axes
    assert_band(ax, fit, "confidence", lambda x: {"wt": x})
    assert_allclose(drawn.points(ax)[:, 1], MTCARS.am)
    assert (ax.get_ylabel(), drawn.legend(ax)) == ("P(box = manual)", ["fit", "95% confidence"])


def test_offsets_are_held_and_never_the_default_axis():
    fit = fp.glm("carb ~ offset(log(gear)) + factor(am)", "poisson", MTCARS)
    (ax,) = fit.plot_fit().axes
    assert_allclose(drawn.curve(ax)[:, 1], fit.predict({"am": [0, 1], "gear": 4}, type="response"))
    fit = fp.lm("mpg ~ wt", MTCARS, offset=MTCARS.gear.to_numpy())
    x, y = drawn.curve(fit.plot_fit().axes[0]).T
    assert_allclose(y, fit.coef.iloc[0] + fit.coef.iloc[1] * x + 4)


def test_weights():
    fit = fp.lm("dist ~ speed", CARS, weights="1 / speed")
    assert_band(fit.plot_fit().axes[0], fit, "prediction", lambda x: {"speed": x})
    fit = fp.lm("mpg ~ wt", MTCARS, weights=MTCARS.carb - 1)
    (ax,) = fit.plot_fit().axes
    assert_band(ax, fit, "prediction", lambda x: {"wt": x}, weights=2)
    assert "weight 2" in ax.get_title(loc="left")
    assert len(drawn.points(ax)) == fit.nobs
    assert_band(fit.plot_fit(weights=9).axes[0], fit, "prediction", lambda x: {"wt": x}, weights=9)


def test_workspace_variables_and_missing_rows():
    u, v = np.array([1, 2, np.nan, 4, 5, 7]), np.array([2, 1, 3, 6, np.nan, 9])
    fit = fp.lm("v ~ sqrt(u)", env={"u": u, "v": v}, na_action="na.exclude")
    (ax,) = fit.plot_fit().axes
    assert drawn.points(ax).tolist() == [[1, 2], [2, 1], [4, 6], [7, 9]]
    assert_band(ax, fit, "prediction", lambda x: {"u": x})


@pytest.mark.parametrize("zone", [None, "Asia/Tokyo"])
def test_dates_stay_dates(zone):
    days = pd.date_range("2021-03-01", periods=50, tz=zone)
    fit = fp.lm("dist ~ day + speed", CARS.assign(day=days))
    (ax,) = fit.plot_fit().axes
    assert_allclose(drawn.points(ax)[:, 0], dates.date2num(days), rtol=1e-12)
    assert_allclose(drawn.curve(ax)[[0, -1], 1], fit.predict({"day": days[[0, -1]], "speed": 15}))
    assert "Apr" in drawn.ticks(ax.xaxis)
    assert "day = 2021-03-25" in fit.plot_fit("speed").axes[0].get_title(loc="left")


def test_one_sided_band_runs_to_the_edge():
    fit = fp.lm("dist ~ speed", CARS)
    (ax,) = fit.plot_fit(interval="pred", side="upper").axes
    x, lower, upper = drawn.band(ax, "prediction")
    assert_allclose(upper, fit.predict({"speed": x}, "prediction", side="upper").upr)
    assert_allclose(lower, ax.get_ylim()[0])


@pytest.mark.filterwarnings("ignore:.*non-positive fis")
def test_each_quantile_has_its_curve_and_band():
    fit = fp.rq("dist ~ speed", [0.25, 0.75], CARS)
    (ax,) = fit.plot_fit(interval="confidence").axes
    for number, tau in enumerate(fit.tau):
        assert_band(ax, fit.at(tau), "confidence", lambda x: {"speed": x}, number)
    assert drawn.legend(fit.plot_fit().axes[0]) == ["tau= 0.25", "tau= 0.75"]


def test_nls_and_hetlm():
    data, start = fp.data("Puromycin"), {"Vm": 200, "K": 0.05}
    fit = fp.nls("rate ~ Vm * conc / (K + conc)", data, start)
    assert_band(fit.plot_fit().axes[0], fit, "prediction", lambda x: {"conc": x})
    with pytest.raises(fp.FormulapiError, match="needs a response"):
        fp.nls("~ rate - Vm * conc / (K + conc)", data, start).plot_fit()
    fit = fp.hetlm("mpg ~ wt", MTCARS, variance="~ hp")
    assert_band(fit.plot_fit().axes[0], fit, "prediction", lambda x: {"wt": x, "hp": 123})


def test_brackets_are_lines_and_open_ones_are_marked_at_their_end():
    data = {"x": [1, 2, 3, 4, 5, 6], "lo": [np.nan, 3, 1, 6, 4, 8], "hi": [2, 3, 2, 7, 5, np.nan]}
    fit = fp.intreg("cbind(lo, hi) ~ x", data)
    (ax,) = fit.plot_fit().axes
    assert_band(ax, fit, "prediction", lambda x: {"x": x})
    assert drawn.points(ax).tolist() == [[2, 3]]
    assert_allclose(drawn.bars(ax, "bracket"), [[3, 4, 5], [1, 6, 4], [2, 7, 5]])
    assert [mark.get_offsets().tolist() for mark in drawn.marks(ax, "open bracket")] == [[[6, 8]], [[1, 2]]]
    with pytest.raises(fp.FormulapiError, match="no residuals"):
        fit.plot()


def test_learner_gets_no_bootstrap_unless_asked():
    fit = fp.learner(LinearRegression(), "dist ~ speed", CARS)
    (ax,) = fit.plot_fit(seed=1).axes
    assert drawn.legend(ax) == ["fit", "95% prediction (conformal)"]
    assert_band(ax, fit, "prediction", lambda x: {"speed": x}, seed=1)


def test_many_rows_are_thinned_but_keep_their_outliers():
    x, y = np.random.default_rng(1).normal(size=(2, 100_000))
    y[777] = 12
    shown = drawn.points(fp.lm("y ~ x", {"x": x, "y": y}).plot_fit().axes[0])
    assert len(shown) < 20_000
    assert [x[777], 12] in shown.tolist()


def test_draws_on_the_given_axes():
    figure, (first, second) = pyplot.subplots(1, 2)
    assert fp.lm("dist ~ speed", CARS).plot_fit(ax=second, interval="none", points=False) is figure
    assert (len(first.lines), len(second.lines), len(second.collections)) == (0, 1, 0)
    assert len(pyplot.get_fignums()) == 1


@pytest.mark.parametrize(
    ("formula", "options", "words"),
    [
        ("mpg ~ log(wt)", {"x": "log(wt)"}, "'wt'"),
        ("mpg ~ wt", {"by": "cyl"}, "`by` must name"),
        ("mpg ~ wt + qsec", {"by": "qsec", "panels": False}, "not 30"),
        ("mpg ~ wt + hp", {"x": "wt", "by": "wt"}, "both"),
        ("mpg ~ wt + hp", {"x": "wt", "at": {"hp": [1, 2]}}, "one value"),
        ("mpg ~ wt + hp", {"at": {"hp": np.nan}}, "missing"),
        ("mpg ~ wt + hp", {"at": {"hp": "high"}}, "fitted as numbers"),
        ("mpg ~ wt", {"interval": "credible"}, "`interval`"),
        ("mpg ~ wt", {"type": "terms"}, "scale of the response"),
        ("mpg ~ wt", {"level": 95}, "level=0.95"),
        ("mpg ~ wt", {"ax": 1}, "`ax`"),
        ("mpg ~ 1", {}, "No predictor"),
    ],
)
def test_bad_input_is_refused_and_leaves_no_figure(formula, options, words):
    with pytest.raises(fp.FormulapiError, match=words):
        fp.lm(formula, MTCARS).plot_fit(**options)
    assert not pyplot.get_fignums()
