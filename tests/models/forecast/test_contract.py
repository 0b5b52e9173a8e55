"""What every model of a series must do."""

import io
import pickle
from functools import partial

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import formulapi as fp

pytestmark = pytest.mark.filterwarnings("error", "ignore::DeprecationWarning:statsmodels")

MODELS = {
    "naive": fp.naive,
    "seasonal drift": partial(fp.naive, period=12, drift=True),
    "gbm": fp.gbm,
    "arma": partial(fp.arima, order=(1, 0, 0)),
    "seasonal arima": partial(fp.arima, order=(0, 1, 1), seasonal=(0, 1, 0)),
    "garch": partial(fp.arima, order=(0, 1, 0), garch=(1, 0)),
}
AIR = fp.data("AirPassengers").astype(float)
PAST, LATER = AIR.iloc[:132], AIR.iloc[132:]


@pytest.fixture(scope="module", params=MODELS.values(), ids=MODELS)
def model(request):
    return request.param


@pytest.fixture(scope="module")
def fit(model):
    return model(PAST)


def test_results_carry_the_index(fit):
    table = fit.predict(h=12, interval="pred", se_fit=True)
    assert list(table) == ["fit", "lwr", "upr", "se_fit"]
    assert table.index.equals(LATER.index)
    assert ((table.lwr < table.fit) & (table.fit < table.upr)).all()
    np.testing.assert_allclose(fit.predict(h=3), table.fit[:3])
    assert fit.fitted.index.equals(PAST.index)
    assert fit.residuals.count() == fit.nobs == fit.glance().nobs[0]


def test_one_sided_bounds_are_those_of_a_wider_interval(fit):
    both, lower = fit.predict(3, "prediction", 0.8), fit.predict(3, "prediction", 0.9, side="lower")
    np.testing.assert_allclose(lower.lwr, both.lwr)
    assert (lower.upr == np.inf).all()


def test_tables_agree(fit):
    table = fit.tidy(conf_int=True)
    assert list(table.term) == list(fit.coef.index) == list(fit.vcov()) == list(fit.summary().to_frame().index)
    np.testing.assert_allclose(table.std_error, np.sqrt(np.diag(fit.vcov())))
    for row in table[table.p_value > 1e-8].itertuples():
        assert np.abs(fit.confint(row.term, 1 - row.p_value).to_numpy()).min() < 1e-5 * row.std_error
    assert str(fit.summary()).splitlines()[-1] == str(fit).splitlines()[-1]


def test_is_immutable_and_picklable(model, fit):
    y = PAST.copy()
    own = model(y)
    y.iloc[:] = 1
    for handed_out in (own.coef, own.residuals, own.vcov(), own.predict(2)):
        handed_out.iloc[:] = 0
    with pytest.raises(AttributeError):
        own.call = ""
    own = pickle.loads(pickle.dumps(own))
    assert own.predict(2, "prediction").equals(fit.predict(2, "prediction"))
    assert own.tidy().equals(fit.tidy())
    assert own.fitted.equals(fit.fitted)


@pytest.mark.parametrize("unit", [1e-9, 1e12])
def test_units_do_not_matter(model, fit, unit):
    scaled = model(PAST * unit)
    np.testing.assert_allclose(scaled.predict(3, "prediction") / unit, fit.predict(3, "prediction"), rtol=1e-4)
    assert scaled.loglik == pytest.approx(fit.loglik - fit.nobs * np.log(unit))


def test_missing_values_at_the_ends_count_as_steps(model, fit):
    padded = PAST.astype("Float64").reindex(pd.period_range("1948-11", "1960-02", freq="M"))
    pd.testing.assert_frame_equal(model(padded).predict(2, "prediction"), fit.predict(4, "prediction")[2:])


def test_coverage_matches_later_values_by_label(fit):
    band = fit.predict(12, "prediction", 0.8)
    assert fit.coverage(LATER.to_numpy(), level=0.8)["coverage"].item() == LATER.between(band.lwr, band.upr).mean()
    assert fit.coverage(LATER[6:], level=0.8)["width"].item() == pytest.approx((band.upr - band.lwr)[6:].mean())
    with pytest.raises(fp.FormulapiError, match="must follow"):
        fit.coverage(AIR)


def test_fan_chart_shows_the_intervals(fit):
    figure = Figure()
    ax = figure.subplots()
    assert fit.plot(h=6, level=0.9, ax=ax) is figure
    assert ax.collections[0].get_paths()[0].vertices[:, 1].max() == fit.predict(6, "prediction", 0.9).upr.max()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"interval": "confidence"}, "one of 'prediction'"),
        ({"interval": "prediction", "method": "bootstrap", "seed": 1}, "own theory"),
        ({"newdata": {"x": 1}}, "h=10"),
        ({"h": 10_001}, "10,000"),
        ({"level": 95}, "level=0.95"),
    ],
)
def test_bad_requests_are_refused(fit, arguments, message):
    with pytest.raises(fp.FormulapiError, match=message):
        fit.predict(**arguments)


@pytest.mark.parametrize(
    ("y", "message"),
    [
        ([1.0], "observations"),
        (["1", "?", "3"], r"'\?'"),
        ([1, np.inf, 2], "infinite"),
        (np.ones((5, 2)), "one column"),
        (PAST[::-1], "sort_index"),
    ],
)
def test_bad_series_are_refused(model, y, message):
    with pytest.raises(fp.FormulapiError, match=message):
        model(y)


def test_a_name_is_drawn_as_text():
    ax = Figure().subplots()
    fp.naive(PAST.rename("$a^$")).plot(h=1, ax=ax).savefig(io.BytesIO())
    assert ax.get_ylabel() == "$a^$"
