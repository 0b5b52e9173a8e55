"""What plm's recorded answers cannot check."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose

import formulapi as fp
from formulapi import r


def panel(seed=0, firms=9, years=8, share=1.0):
    random = np.random.default_rng(seed)
    firm, year = np.divmod(np.arange(firms * years), years)
    x, noise = random.normal(size=(2, len(firm)))
    y = x + 2 * random.normal(size=firms)[firm] + random.normal(size=years)[year] + noise
    data = pd.DataFrame({"firm": firm, "year": 2000 + year, "x": x, "y": y, "size": np.sin(firm), "w": 1 + x**2})
    return data.sample(frac=share, random_state=seed)


def by_hand(data, name, lag):
    earlier = data.assign(year=data.year + lag)[["firm", "year", name]]
    return data[["firm", "year"]].merge(earlier, how="left")[name].to_numpy()


def test_shifts_follow_the_index_and_respect_gaps_in_fits_and_predictions():
    data = panel(share=0.8)
    made = data.assign(a=by_hand(data, "x", 1), b=by_hand(data, "w", -2), c=data.x - by_hand(data, "x", 3))
    fit = fp.plm("y ~ lag(x) + lead(w, 2) + diff(x, 3)", data, model="pooling", subset="year != 2004")
    expected = fp.lm("y ~ a + b + c", made, subset="year != 2004")
    assert_allclose(fit.coef, expected.coef)
    assert_allclose(fit.predict(data), expected.predict(made))
    assert_allclose(fit.predict(pl.from_pandas(data)), expected.predict(made))


@pytest.mark.parametrize("kind", [str, "category", lambda year: pd.to_datetime(year.astype(str))])
def test_periods_may_be_text_or_dates(kind):
    data = panel(share=0.8)
    other = data.assign(year=data.year.astype(kind) if kind in (str, "category") else kind(data.year))
    assert_allclose(fp.plm("y ~ lag(x)", other).coef, fp.plm("y ~ lag(x)", data).coef)


def test_first_differences_skip_gaps_whatever_the_step():
    data = panel(share=0.8)
    expected = fp.lm("dy ~ dx", data.assign(dy=data.y - by_hand(data, "y", 1), dx=data.x - by_hand(data, "x", 1)))
    for step in (1, 5):
        fit = fp.plm("y ~ x", data.assign(year=data.year * step), model="fd")
        assert_allclose(fit.confint(), expected.confint())
        pd.testing.assert_series_equal(fit.residuals, expected.residuals)


def test_a_weighted_two_way_within_model_is_lm_on_dummies():
    data = panel(share=0.8)
    fit = fp.plm("y ~ x", data, effect="twoways", weights="w")
    plain = fp.lm("y ~ 0 + x + factor(firm) + factor(year)", data, weights="w")
    assert_allclose(fit.confint(), plain.confint("x"))
    assert_allclose(fit.fixef(), plain.coef.filter(like="firm"))
    assert_allclose(fit.fixef("time", "dfirst"), plain.coef.filter(like="year"))
    assert_allclose(fit.confint(vcov="~ firm"), plain.confint("x", vcov="~ firm"))


def test_unbalanced_two_way_random_effects_are_generalised_least_squares():
    data = panel(share=0.8)
    fit = fp.plm("y ~ x + size", data, model="random", effect="twoways")
    patterns = [np.eye(len(data)), *(np.equal.outer(*[data[name].to_numpy()] * 2) for name in ("firm", "year"))]
    precision, columns = (
        np.linalg.inv(np.tensordot(fit.components, patterns, 1)),
        fp.model_matrix("~ x + size", data).to_numpy(),
    )
    bread = np.linalg.inv(columns.T @ precision @ columns)
    residuals = data.y.to_numpy() - columns @ (estimates := bread @ columns.T @ precision @ data.y)
    assert (fit.components > 0).all()
    assert_allclose(fit.coef, estimates)
    assert_allclose(fit.vcov(), bread * (residuals @ precision @ residuals) / fit.df_residual)


def test_a_balanced_panel_tests_a_firm_s_constant_as_the_between_model_does():
    data = panel()
    fit, between = (fp.plm("y ~ size", data, model=model) for model in ("random", "between"))
    assert_allclose(fit.confint(), between.confint())
    assert "Satterthwaite" in str(fit.summary())


def test_a_new_row_s_interval_includes_the_random_effect():
    fit = fp.plm("y ~ x", panel(firms=300), model="random")
    band = fit.predict({"x": 0}, "prediction")
    assert (band["upr"] - band["lwr"]).item() / 2 == pytest.approx(1.96 * fit.components.sum() ** 0.5, rel=0.02)


def test_the_corrected_hausman_test_compares_the_within_and_between_slopes():
    data = panel()
    within, between = (fp.plm("y ~ x", data, model=model).tidy().iloc[-1] for model in ("within", "between"))
    test = fp.plm("y ~ x", data).hausman_test()
    expected = (within.estimate - between.estimate) ** 2 / (within.std_error**2 + between.std_error**2)
    assert test.statistic == pytest.approx(expected, rel=0.05)
    assert 7 <= test.parameter["df2"] < 9


@pytest.mark.parametrize(
    ("formula", "data", "options", "message"),
    [
        ("y ~ x", pd.concat([panel(), panel()[:1]]), {}, "duplicate"),
        ("y ~ lag(x)", panel().assign(year=lambda d: d.year * 5), {}, r"lag\(x, 5\)"),
        ("y ~ size", panel(), {}, "No regressor"),
        ("y ~ x", panel(), {"index": ["firm", "yaer"]}, "year"),
        ("y ~ x", panel().set_index(["firm", "year"]), {}, "MultiIndex"),
        ("y ~ x", panel(), {"model": "fd", "effect": "time"}, "takes no effect"),
        ("y ~ x", panel(), {"model": "random", "weights": "w"}, "no weights"),
        ("y ~ x | w", panel(), {"model": "random"}, "no instruments"),
        ("y ~ x + w", panel(firms=3), {"model": "random"}, "too few individuals"),
    ],
)
def test_refusals(formula, data, options, message):
    with pytest.raises(fp.FormulapiError, match=message):
        fp.plm(formula, data, **options)


def months(year):
    return pd.to_datetime(pd.DataFrame({"year": 2000 + (year - 2000) // 4, "month": 3 * (year % 4) + 1, "day": 1}))


REGULAR_TIMES = {
    "numbers as text": lambda year: (year - 1995).astype(str),
    "numbered labels": lambda year: "wave" + (year - 1995).astype(str),
    "sorted categories": lambda year: ("wave" + (year - 1995).astype(str)).astype("category"),
    "chosen categories": lambda year: pd.Categorical.from_codes(year - 2000, list("hgfedcba")),
    "fractions": lambda year: (year / 12).round(3),
    "quarters": months,
    "text dates": lambda year: months(year).astype(str),
    "weeks": lambda year: pd.Timestamp("2020") + pd.to_timedelta(7 * year, "D"),
}


@pytest.mark.parametrize("kind", REGULAR_TIMES.values(), ids=REGULAR_TIMES)
def test_periods_keep_the_order_of_time_and_show_one_that_all_lack(kind):
    data = panel(share=0.9).query("year != 2003")
    other = data.assign(year=kind(data.year))
    for model in ("within", "fd"):
        fit, expected = (fp.plm("y ~ lag(x)", each, model=model) for each in (other, data))
        assert_allclose(fit.coef, expected.coef)
        assert_allclose(fit.robust_vcov("driscoll_kraay"), expected.robust_vcov("driscoll_kraay"))
    assert_allclose(r.plm("y ~ x", other, model="fd").coef, r.plm("y ~ x", data, model="fd").coef)


@pytest.mark.parametrize(
    "kind",
    [lambda year: pd.Timestamp("2020") + pd.to_timedelta(year, "D"), lambda year: months(year).dt.strftime("%Ym%m")],
)
def test_new_data_have_the_fit_s_periods(kind):
    data = panel(share=0.9)
    other, rows = data.assign(year=kind(data.year)), data.year != 2003
    assert_allclose(fp.plm("y ~ lag(x)", other).predict(other[rows]), fp.plm("y ~ lag(x)", data).predict(data[rows]))


@pytest.mark.parametrize("pattern", ["%m/%Y", "%b %Y"])
def test_text_that_hides_the_order_of_time_serves_only_where_that_does_not_matter(pattern):
    data = panel().assign(year=lambda data: months(data.year).dt.strftime(pattern))
    fit = fp.plm("y ~ x", data, effect="twoways")
    assert_allclose(fit.robust_vcov(), fp.plm("y ~ x", panel(), effect="twoways").robust_vcov())
    for attempt in (
        lambda: fp.plm("y ~ lag(x)", data),
        lambda: r.plm("y ~ x", data, model="fd"),
        lambda: fit.robust_vcov("newey_west"),
    ):
        with pytest.raises(fp.FormulapiError, match="alphabetical"):
            attempt()


def test_without_a_period_the_rows_count_for_long_identifiers_and_new_data():
    data = panel().sort_values("year").assign(firm=lambda data: data.firm + 2**60)
    assert_allclose(fp.plm("y ~ lag(x)", data, index="firm").predict(data), fp.plm("y ~ lag(x)", data).predict(data))


def test_a_pdata_frame_keeps_its_periods_in_a_filter_and_shows_an_index_lost_in_a_merge():
    data = panel().sort_index()[["year", "firm", "x", "y"]]
    filtered = r.pdata_frame(data, "firm").query("year != 2003")
    expected = r.plm("y ~ lag(x)", data.query("year != 2003"), index=["firm", "year"])
    assert_allclose(r.plm("y ~ lag(x)", filtered).coef, expected.coef)
    with pytest.raises(fp.FormulapiError, match="lost its index"):
        r.plm("y ~ x", filtered.merge(pd.DataFrame({"firm": range(9), "region": 1})))


def test_amemiya_s_variances_need_regressors_that_vary_within():
    with pytest.raises(fp.FormulapiError, match="part of their variance"):
        fp.plm("y ~ x + size", panel(), model="random", random_method="amemiya")
