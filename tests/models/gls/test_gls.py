import warnings

import numpy as np
import pandas as pd
import pytest
from scipy import linalg, signal, stats

import formulapi as fp
from formulapi import r
from tests.models.contract import ModelContract, example_data


class TestContract(ModelContract):
    @staticmethod
    def example(*arguments, **options):
        data = example_data(*arguments, **options)
        return data.assign(t=data.groupby("g").cumcount())

    def fit(self, data, **options):
        return fp.gls("y ~ x + g", data, fp.cor_ar1(form="~ t | g"), method="ML", **options)


def panel(groups=12, size=5, seed=1):
    random = np.random.default_rng(seed)
    data = example_data(groups * size, seed).assign(id=np.repeat(np.arange(groups), size))
    data["t"] = random.integers(1, 3, (groups, size)).cumsum(axis=1).ravel()
    data["y"] += random.normal(size=groups)[data["id"]]
    return data.sample(frac=0.9, random_state=seed)


STRUCTURES = {
    fp.cor_ar1: lambda value, lags: value**lags,
    fp.cor_car1: lambda value, lags: value**lags,
    fp.cor_comp_symm: lambda value, lags: np.where(lags == 0, 1, value),
}


def kenward_roger_f(rows, coef, vcov, adjusted, changes, spread):
    """The scaled F and its denominator df, as in section 4 of Kenward and Roger (1997)."""
    q, theta = len(rows), rows.T @ np.linalg.inv(rows @ vcov @ rows.T) @ rows
    products = theta @ changes
    a1, a2 = np.einsum("ab,aii,bjj", spread, products, products), np.einsum("ab,aij,bji", spread, products, products)
    b, g = (a1 + 6 * a2) / (2 * q), ((q + 1) * a1 - (q + 4) * a2) / ((q + 2) * a2)
    c1, c2, c3 = (each / (3 * q + 2 * (1 - g)) for each in (g, q - g, q + 2 - g))
    mean, variance = 1 / (1 - a2 / q), 2 / q * (1 + c1 * b) / ((1 - c2 * b) ** 2 * (1 - c3 * b))
    df = 4 + (q + 2) / (q * variance / (2 * mean**2) - 1)
    wald = rows @ coef @ np.linalg.solve(rows @ adjusted @ rows.T, rows @ coef)
    return df / (mean * (df - 2)) * wald / q, df


@pytest.mark.parametrize("structure", STRUCTURES)
def test_the_fit_and_its_intervals_are_those_of_the_dense_covariance(structure):
    data = panel()
    fit = fp.gls("y ~ x + g", data, structure(form="~ t | id"), fp.var_exp(form="~ x"))
    columns, x, y = fit.model_matrix().to_numpy(), data["x"].to_numpy(), data["y"].to_numpy()
    lags, apart = (np.abs(np.subtract.outer(*[data[name].to_numpy()] * 2)) for name in ("t", "id"))

    def covariance(at):
        sd = np.exp(at[0] + at[1] * x)
        return np.outer(sd, sd) * STRUCTURES[structure](at[2], lags) * (apart == 0)

    def solved(at):
        inverse = np.linalg.inv(covariance(at))
        vcov = np.linalg.inv(columns.T @ inverse @ columns)
        coef = vcov @ columns.T @ inverse @ y
        density = stats.multivariate_normal(columns @ coef, covariance(at)).logpdf(y)
        return coef, vcov, density + np.linalg.slogdet(2 * np.pi * vcov)[1] / 2

    best, steps = np.array([np.log(fit.sigma), fit.variance_coef["expon"], fit.correlation]), 1e-4 * np.eye(3)

    def slopes(function, at=best):
        return np.array([(function(at + step) - function(at - step)) / 2e-4 for step in steps])

    coef, vcov, loglik = solved(best)
    np.testing.assert_allclose([*fit.coef, fit.loglik], [*coef, loglik], rtol=1e-9)
    np.testing.assert_allclose(slopes(lambda at: solved(at)[2]), 0, atol=1e-4)
    spread = np.linalg.inv(-slopes(lambda at: slopes(lambda inner: solved(inner)[2], at)))
    moves = slopes(lambda at: np.linalg.inv(covariance(at))) @ columns
    between = covariance(best) - columns @ vcov @ columns.T
    adjusted = vcov + 2 * vcov @ np.einsum("ab,aij,ik,bkl->jl", spread, moves, between, moves, optimize=True) @ vcov
    gradients = slopes(lambda at: np.log(solved(at)[1].diagonal()))
    df = 2 / np.einsum("ai,ab,bi->i", gradients, spread, gradients)
    np.testing.assert_allclose(
        fit.confint()["97.5 %"] - coef, stats.t.isf(0.025, df) * adjusted.diagonal() ** 0.5, 1e-4
    )
    changes = slopes(lambda at: solved(at)[1])
    expected = kenward_roger_f(np.eye(4)[1:], coef, vcov, adjusted, changes, spread)
    table = fit.update("y ~ 1").anova(fit).to_frame()
    np.testing.assert_allclose(table[["F value", "Den Df"]].iloc[1], expected, 1e-4)
    residuals = fit.residuals.to_numpy()
    assert (fit.residuals_of("normalized") ** 2).sum() == pytest.approx(
        residuals @ linalg.solve(covariance(best), residuals)
    )


@pytest.mark.parametrize("method", ["REML", "ML"])
def test_without_structures_the_intervals_are_those_of_lm(method):
    data = example_data(15)
    fit, plain = fp.gls("y ~ x", data, weights="w", method=method), fp.lm("y ~ x", data, weights="w")
    pd.testing.assert_frame_equal(fit.predict(data, "prediction"), plain.predict(data, "prediction"))


def test_without_a_correlation_it_is_hetlm():
    data = example_data(40)
    fit, other = fp.gls("y ~ x + g", data, weights=fp.var_power(form="~ x")), fp.hetlm("y ~ x + g", data, "~ log(x)")
    pd.testing.assert_frame_equal(fit.predict(data, "prediction"), other.predict(data, "prediction"))
    assert fit.loglik == pytest.approx(other.loglik)


def test_pairs_give_the_paired_t_interval():
    sleep = fp.data("sleep")
    differences = sleep["extra"].to_numpy()[10:] - sleep["extra"].to_numpy()[:10]
    fit = fp.gls("extra ~ group", sleep, "corCompSymm(form = ~ 1 | ID)")
    np.testing.assert_allclose(fit.confint("group2").iloc[0], stats.ttest_1samp(differences, 0).confidence_interval())


def test_units_offsets_and_the_order_of_the_rows_do_not_matter():
    data, errors = panel(), (fp.cor_ar1(form="~ t | id"), fp.var_exp(form="~ x"))
    fit = fp.gls("y ~ x", data, *errors)
    moved = fp.gls("I(1e-9 * y + 1e-3) ~ I(x + 1e6)", data.assign(t=data["t"] + 10**9)[::-1], *errors)
    np.testing.assert_allclose([moved.correlation, moved.coef.iloc[1] * 1e9], [fit.correlation, fit.coef["x"]], 1e-7)


def test_a_long_series_needs_no_square_matrix():
    random = np.random.default_rng(1)
    shocks = random.normal(size=100_001)
    assert fp.gls("y ~ 1", {"y": shocks[1:] + shocks[:-1]}, fp.cor_ar1()).correlation == pytest.approx(0.5, abs=0.01)


def test_new_rows_need_only_what_their_interval_uses():
    fit = fp.gls("y ~ x + t - t", panel(), fp.cor_ar1(form="~ t | id"), fp.var_ident(form="~ 1 | g"))
    assert fit.predict({"x": 2}, "confidence").notna().all(axis=None)
    assert fit.predict({"x": 2, "g": "a"}, "prediction").notna().all(axis=None)
    with pytest.raises(fp.FormulapiError, match="new"):
        fit.predict({"x": 2, "g": "new"}, "prediction")
    with pytest.raises(fp.FormulapiError, match="bootstrap"):
        fit.predict({"x": 2}, "confidence", method="bootstrap")


def test_fits_by_reml_with_different_means_are_compared_by_ml():
    larger = fp.gls("y ~ x + g", panel(), fp.cor_comp_symm(form="~ 1 | id"))
    table = larger.update(". ~ . - g").anova(larger, test="LRT")
    assert table["L.Ratio"].iloc[1] == pytest.approx(fp.drop1(larger, test="Chisq")["LRT"]["g"])
    assert "maximum likelihood" in str(table)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"correlation": "corAR1(form = ~ t)"}, "same time"),
        ({"correlation": "corAR1(form = ~ x | id)"}, "corCAR1"),
        ({"correlation": "corAR1(form = ~ 1 | x)"}, "two rows"),
        ({"correlation": "corAR1(1.5)"}, "between -1 and 1"),
        ({"correlation": "corARMA(p = 2)"}, "It knows"),
        ({"correlation": "corAR1(shape = 2)"}, "shape"),
        ({"correlation": "corCompSymm()"}, "no maximum"),
        ({"correlation": "corCompSymm(form = ~ 1 | id + t)"}, "combination"),
        ({"weights": "varIdent(form = ~ 1 | id:g)"}, "combination"),
        ({"correlation": 0.5}, "structure"),
        ({"weights": fp.cor_ar1()}, "correlation="),
        ({"weights": "varPower(form = ~ id)"}, "zero"),
        ({"weights": "varExp(form = ~ y)"}, "response"),
        ({"weights": "varExp(form = ~ 0 * x)"}, "constant"),
        ({"weights": "~ x - 3"}, "negative"),
        ({"weights": "varIdent(form = ~ g)"}, "groups"),
    ],
)
def test_what_cannot_be_fitted_is_refused(options, words):
    with pytest.raises(fp.FormulapiError, match=words):
        fp.gls("y ~ x", panel(), **options)


def test_a_continuous_correlation_may_be_zero():
    data = {"y": np.cos(2.5 * np.arange(30)), "t": np.arange(30) / 2}
    fit = fp.gls("y ~ 1", data, fp.cor_car1(form="~ t"))
    assert (fit.correlation, fit.parameter_count) == (0, 3)
    np.testing.assert_allclose(fit.confint(), fp.lm("y ~ 1", data).confint())


def test_even_gaps_do_not_hide_a_negative_correlation():
    times = np.sort([*range(0, 120, 2), 11, 51, 91])
    series = signal.lfilter([1], [1, 0.9], np.random.default_rng(1).normal(size=120))[times]
    fit = fp.gls("y ~ 1", {"y": series, "t": times}, fp.cor_ar1(form="~ t"))
    held = [fit.update(correlation=fp.cor_ar1(value, "~ t", fixed=True)).loglik for value in np.linspace(-0.9, 0.9, 19)]
    assert fit.correlation < 0
    assert fit.loglik >= max(held)


def test_the_first_stratum_is_that_of_the_first_row_of_the_first_group():
    data = panel()
    fit = fp.gls("y ~ x", data, fp.cor_ar1(form="~ t | id"), fp.var_ident(form="~ 1 | g"))
    assert list(fit.variance_coef.index) == list(data.sort_values("id", kind="stable")["g"].unique())


def test_cross_validation_keeps_correlated_groups_whole():
    data = panel()
    fit = fp.gls("y ~ x", data, fp.cor_comp_symm(form="~ 1 | id"))
    assert str(fp.cross_validate(fit)) == str(fp.cross_validate(fit, data["id"]))
    with pytest.raises(fp.FormulapiError, match="conformal"):
        fit.predict(data, "prediction", method="conformal")


def test_a_grouped_correlation_is_tested_against_none_in_either_order():
    grouped, plain = fp.gls("y ~ x", panel(), fp.cor_comp_symm(form="~ 1 | id")), fp.gls("y ~ x", panel())
    for table in (grouped.anova(plain), plain.anova(grouped)):
        assert table.to_frame()["L.Ratio"].iloc[1] == pytest.approx(2 * (grouped.loglik - plain.loglik))


def test_criteria_of_different_means_are_by_maximum_likelihood():
    """By REML they would change with the units of a predictor."""
    data = fp.data("longley")
    small, large = (fp.gls(f"Employed ~ {terms}", data, fp.cor_ar1()) for terms in ("GNP", "GNP + Population"))
    expected = [fit.update(method="ML").aic for fit in (small, large)]
    assert r.AIC(small, large)["AIC"].tolist() == pytest.approx(expected)
    assert f"{expected[1]:.3f}" in str(fp.compare_models(small, large))
    assert r.AIC(small, fp.lm("Employed ~ GNP", data))["AIC"].iloc[0] == pytest.approx(expected[0])
    assert r.AIC(small, small.update(correlation=None))["AIC"].iloc[0] == small.aic


def test_r_s_criteria_warn_where_they_do_not_compare():
    data = fp.data("longley")
    small, large = (r.gls(f"Employed ~ {terms}", data, fp.cor_ar1()) for terms in ("GNP", "GNP + Population"))
    with pytest.warns(fp.FormulapiWarning, match="small_sample=True"):
        assert r.AIC(small, large)["AIC"].tolist() == [8 - 2 * small.loglik, 10 - 2 * large.loglik]
    with warnings.catch_warnings(action="error"):
        r.AIC(small, small.update(correlation=None))


@pytest.mark.parametrize("fit", [fp.gls, fp.hetlm])
def test_a_glance_has_one_likelihood(fit):
    found = fit("dist ~ speed", fp.data("cars"))
    by_ml = found.update(method="ML")
    assert found.glance()[["log_lik", "aic", "bic"]].iloc[0].tolist() == pytest.approx(
        [by_ml.loglik, by_ml.aic, by_ml.bic]
    )


def test_every_test_of_a_term_is_the_same():
    fit = fp.gls("y ~ x + g", panel(), fp.cor_ar1(form="~ t | id"), fp.var_exp(form="~ x"))
    smaller = fit.update("y ~ x")
    tables = fp.drop1(fit, test="F"), fp.add1(smaller, "~ . + g", test="F"), fp.partial_anova(fit), smaller.anova(fit)
    found = [table["Pr(>F)"].dropna().iloc[-1] for table in tables]
    np.testing.assert_allclose(found, fit.anova()["p-value"]["g"], 1e-6)


def test_r_s_tests_warn_only_with_few_groups():
    def fit(groups):
        data = panel(groups).assign(z=lambda rows: rows["id"] % 2)
        return r.gls("y ~ z", data, fp.cor_comp_symm(form="~ 1 | id"))

    with pytest.warns(fp.FormulapiWarning, match="rejects about.*small_sample=True"):
        fit(6).summary()
    with warnings.catch_warnings(action="error"):
        fit(40).summary()
