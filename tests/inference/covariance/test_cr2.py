"""Clusters given as text, against the papers' formulas in matrices of all the rows."""

import itertools

import numpy as np
import pandas as pd
import pytest
from scipy import linalg, special, stats

import formulapi as fp
from formulapi.inference import wald
from formulapi.inference.covariance import cluster_df

pytestmark = pytest.mark.filterwarnings("ignore::formulapi.FormulapiWarning")


def panel():
    random, g = np.random.default_rng(0), np.repeat(np.arange(12), [1, 2, 2, 3, 4, 5, 6, 8, 9, 10, 15, 25])
    data = pd.DataFrame({"g": g, "x": random.normal(size=12)[g], "z": random.normal(size=90), "t": np.arange(90) % 7})
    data["y"] = data.x + random.normal(size=12)[g] + random.normal(size=90)
    data["f"] = pd.Categorical(random.choice(list("abc"), 90))
    return data.assign(k=random.poisson(np.exp(1 + data.y / 3)), w=random.integers(4, size=90)).sample(
        90, random_state=0
    )


DATA = panel()
FITS = {
    "lm": lambda: fp.lm("y ~ x + z + f", DATA, weights="w"),
    "glm": lambda: fp.glm("k ~ x + z + f", "poisson", DATA),
    "rlm": lambda: fp.rlm("y ~ x + z + f", DATA),
    "rq": lambda: fp.rq("y ~ x + z + f", 0.4, DATA),
    "nls": lambda: fp.nls("y ~ a + x1 * x + exp(b * z)", DATA, {"a": 0, "x1": 1, "b": 0.1}),
    "hetlm": lambda: fp.hetlm("y ~ x + z + f", DATA, "~ z"),
    "intreg": lambda: fp.intreg("cbind(floor(y), floor(y) + 1) ~ x + z + f", DATA),
    "polr": lambda: fp.polr("f ~ x + z", DATA),
    "multinom": lambda: fp.multinom("f ~ x + z", DATA),
}


def dense(columns, residuals, groups, contrasts, bread=None):
    """The covariance of the contrasts, and its Wishart df (Pustejovsky and Tipton 2018)."""
    inverse, count = np.linalg.inv(columns.T @ columns), len(contrasts)
    residual_maker, loadings = np.eye(len(columns)) - columns @ inverse @ columns.T, []
    for rows in (groups == each for each in np.unique(groups)):
        adjustment = np.linalg.inv(linalg.sqrtm(residual_maker[np.ix_(rows, rows)]).real)
        loadings.append((rows, contrasts @ (inverse if bread is None else bread) @ columns[rows].T @ adjustment))
    covariance = sum(np.outer(each @ residuals[rows], each @ residuals[rows]) for rows, each in loadings)
    forms = [each @ residual_maker[rows] for rows, each in loadings]
    standardizer = np.linalg.inv(linalg.sqrtm(sum(form @ form.T for form in forms)).real)
    blocks = (standardizer @ a @ b.T @ standardizer for a, b in itertools.product(forms, forms))
    return covariance, count * (count + 1) / sum(np.trace(block) ** 2 + np.trace(block @ block) for block in blocks)


def working_regression(name, fit):
    columns, kept = fit.model_matrix().to_numpy(), DATA.w.to_numpy() > 0
    if name == "lm":
        roots = np.sqrt(DATA.w.to_numpy())
        return (columns * roots[:, None])[kept], (roots * fit.residuals.to_numpy())[kept], DATA.g.to_numpy()[kept], None
    if name == "glm":
        roots = np.sqrt(fit.fitted.to_numpy())
        return columns * roots[:, None], DATA.k.to_numpy() / roots - roots, DATA.g.to_numpy(), None
    residuals, limit = fit.residuals.to_numpy(), 1.345 * fit.sigma
    inner = columns[np.abs(residuals) < limit]
    return columns, residuals.clip(-limit, limit), DATA.g.to_numpy(), np.linalg.inv(inner.T @ inner)


@pytest.mark.parametrize("few_columns", [0, 32])
@pytest.mark.parametrize("name", ["lm", "glm", "rlm"])
def test_covariance_df_and_joint_test_are_the_papers(name, few_columns, monkeypatch):
    monkeypatch.setattr(cluster_df, "_FEW_COLUMNS", few_columns)
    fit = FITS[name]()
    *regression, bread = working_regression(name, fit)
    variances, dfs = zip(*(dense(*regression, row[None], bread) for row in np.eye(5)), strict=True)
    half_widths = np.sqrt(np.ravel(variances)) * stats.t.ppf(0.975, dfs)
    np.testing.assert_allclose(fit.confint(vcov="~ g").iloc[:, 1] - fit.coef, half_widths, rtol=1e-5)
    covariance, df = dense(*regression, np.eye(5)[1:4], bread)
    statistic = fit.coef[1:4] @ np.linalg.solve(covariance, fit.coef[1:4]) * (df - 2) / df / 3
    found = fp.linear_hypothesis(fit, np.eye(5)[1:4], vcov="~ g")["Pr(>F)"]["2"]
    assert found == pytest.approx(stats.f.sf(statistic, 3, df - 2), rel=1e-5)


def test_a_leverage_near_one_costs_the_df_no_digits():
    data = DATA.assign(z=np.where(DATA.g == 0, 1e5, DATA.z))
    fit = fp.lm("y ~ x + z", data)
    wanted = dense(fit.model_matrix().to_numpy(), fit.residuals.to_numpy(), data.g.to_numpy(), np.eye(3)[1:2])[1]
    assert fit.summary(vcov="~ g").coefficients["df"]["x"] == pytest.approx(wanted, rel=1e-5)


def test_very_wide_fits_get_a_close_lower_bound(monkeypatch):
    data = pd.DataFrame(np.random.default_rng(0).normal(size=(1000, 4)), columns=list("yabc"))
    fit = fp.lm("y ~ a + b + c", data.assign(g=np.arange(1000) // 5))
    exact = fit.summary(vcov="~ g")
    monkeypatch.setattr(cluster_df, "_FEW_COLUMNS", 0)
    monkeypatch.setattr(cluster_df, "_MOST_OPERATIONS", 0)
    bound = fit.summary(vcov="~ g")
    ratios = [*bound.coefficients["df"] / exact.coefficients["df"], bound.f_denominator_df / exact.f_denominator_df]
    assert 0.97 < min(ratios) <= max(ratios) < 1


def test_two_ways_take_the_least_df():
    fit = fp.lm("y ~ x + z", DATA)
    both, *each = (fit.summary(vcov=text).coefficients for text in ("~ g + t", "~ g", "~ t"))
    np.testing.assert_allclose(both["df"], np.minimum(each[0]["df"], each[1]["df"]))
    np.testing.assert_allclose(both["Std. Error"] ** 2, np.diag(fp.vcov_cl(fit, "~ g + t", "HC2")))


def test_what_one_cluster_alone_determines_has_no_test():
    table = fp.lm("y ~ z + factor(g)", DATA).tidy(True, vcov="~ g").set_index("term")
    assert table["p_value"].notna().tolist() == table["conf_low"].notna().tolist() == (table.index == "z").tolist()


@pytest.mark.parametrize("name", FITS)
def test_a_summary_names_the_method_and_computes_it_once(name, monkeypatch):
    calls, real = [], wald.clustered_uncertainty
    monkeypatch.setattr(wald, "clustered_uncertainty", lambda *given: calls.append(1) or real(*given))
    assert "CR2 for clusters by g, with Bell-McCaffrey df" in str(FITS[name]().summary(vcov="~ g"))
    assert len(calls) == 1


@pytest.mark.parametrize("name", ["lm", "glm", "rlm", "rq", "hetlm", "intreg"])
def test_every_result_has_one_interval_and_p_value(name):
    fit, vcov = FITS[name](), "~ g"
    table = fit.tidy(True, vcov=vcov).set_index("term")
    limits, p_value = table[["conf_low", "conf_high"]], table["p_value"]["x"]
    np.testing.assert_allclose(fp.coef_ci(fit, vcov=vcov), limits)
    np.testing.assert_allclose(fp.delta_method(fit, "x", vcov=vcov).to_frame().iloc[0, -2:], limits.loc["x"], rtol=1e-6)
    assert fp.coef_test(fit, vcov).to_frame().iloc[1, -1] == pytest.approx(p_value)
    assert fp.linear_hypothesis(fit, "x", vcov=vcov).to_frame().iloc[-1, -1] == pytest.approx(p_value)
    assert fp.partial_anova(fit, vcov=vcov).to_frame().iloc[0, -1] == pytest.approx(p_value)
    assert "CR2" in str(fp.compare_models(fit, vcov=vcov))
    means = fp.emmeans(fit, "f", at={"x": 0, "z": 0}, vcov=vcov).to_frame()
    np.testing.assert_allclose(means.iloc[0, -2:].to_numpy(float), limits.iloc[0])
    band = fit.predict(
        {"x": 0, "z": 0, "f": "a"}, interval="confidence", vcov=vcov, **{"type": "link"} if name == "glm" else {}
    )
    np.testing.assert_allclose(band.iloc[0, 1:], limits.iloc[0])


def test_the_default_type_of_vcov_cl_is_rs():
    for fit, type in ((fp.lm("y ~ f", DATA), "HC1"), (fp.aov("y ~ f", DATA), "HC0")):
        assert fp.vcov_cl(fit, "~ g").equals(fp.vcov_cl(fit, "~ g", type))


def test_means_of_an_ordinal_fit_take_the_clusters_df():
    fit = FITS["polr"]()
    dfs = fp.coef_test(fit, "~ g").df
    latent = fp.emmeans(fit, "x", at={"x": [0, 1]}, vcov="~ g").pairs().to_frame()
    assert latent["df"].item() == pytest.approx(dfs[0])
    assert fp.emmeans(fit, "f", mode="prob", vcov="~ g").to_frame()["df"].tolist() == [min(dfs)] * 3
    band = fit.predict(DATA[:1], type="probs", interval="confidence", vcov="~ g")["a"].iloc[0]
    row = np.array([-DATA.x.iloc[0], -DATA.z.iloc[0], 1, 0])  # the log odds of the lowest class
    error = np.sqrt(row @ wald.uncertainty_of(fit, "~ g").covariance @ row)
    assert np.diff(special.logit(band[["fit", "upr"]])).item() == pytest.approx(stats.t.ppf(0.975, min(dfs)) * error)
