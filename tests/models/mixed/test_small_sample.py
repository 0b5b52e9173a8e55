"""The tests and intervals of both settings of `small_sample`. What R cannot check is pinned to dense algebra."""

import itertools
import warnings

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, special, stats

import formulapi as fp
from formulapi import r
from formulapi.numerics.differences import central_differences, central_hessian
from tests.models.mixed.test_mixed import grouped, separated

pytestmark = pytest.mark.filterwarnings("ignore:The fit is singular")


def unbalanced(groups=8):
    return (
        grouped(groups, seed=3, spread=2)
        .query("index % 7 > 0")
        .assign(u=lambda d: np.sin(d.g), w=lambda d: 1 + d.h % 3)
    )


def indicators(labels):
    return pd.get_dummies(np.asarray(labels)).to_numpy(float)


def dense_errors(x, parts, variances):
    """Phi, the GLS weights, the REML projection and the expected information, for V = sum(variances * parts)."""
    precision = np.linalg.inv(np.tensordot(variances, parts, 1))
    phi = np.linalg.inv(x.T @ precision @ x)
    projection = precision - (weights := precision @ x @ phi) @ x.T @ precision
    products = projection @ parts
    return phi, weights, projection, np.einsum("iab,jba->ij", products, products) / 2


def satterthwaite(value, gradient, information):
    return 2 * value**2 / np.einsum("ip,ip->p", gradient, np.linalg.solve(information, gradient))


@pytest.mark.parametrize("seed", range(4))
def test_a_nested_fit_with_messy_labels_and_units_has_the_dense_kenward_roger_table(seed):
    random = np.random.default_rng(seed)
    worker = random.integers(110, size=260)
    school, x, w = random.integers(30, size=110)[worker], random.normal(size=260), random.lognormal(size=260)
    site, unit = random.integers(4, size=260), 10.0 ** (4 * seed - 6)
    y = x + random.normal(size=110)[worker] + random.normal(size=30)[school] + random.normal(size=260) / np.sqrt(w)
    labels = {"worker": [f" {each}" if each % 2 else str(each - 1) for each in worker], "school": school * -1e9 + 0.5}
    data = pd.DataFrame({"y": y * unit, "x": x, "u": np.cos(school), "w": w / unit, "site": site, **labels})
    fit = fp.lmer(
        "y ~ x + u + (1 | site) + (1 | school) + (1 | worker)", data.sample(frac=1, random_state=1), weights="w"
    )
    variances = fit.var_corr().to_frame().set_index("grp")["vcov"][["site", "school", "worker", "Residual"]]
    variances = variances.to_numpy() / unit**2 * [1, 1, 1, unit]
    parts = np.array([*(z @ z.T for z in map(indicators, (site, school, worker))), np.diag(1 / w)])
    phi, weights, projection, information = dense_errors(np.column_stack([x**0, x, data.u]), parts, variances)
    scores = (projection @ y @ parts @ projection @ y - np.einsum("ab,iab->i", projection, parts)) / 2
    assert np.where(variances > 0, np.abs(scores), scores).max() < 1e-4  # the REML equations
    moved = parts @ weights
    adjusted = phi + 2 * np.einsum("ij,iap,jaq->pq", np.linalg.inv(information), moved, projection @ moved)
    df = satterthwaite(phi.diagonal(), np.einsum("ap,iap->ip", weights, moved), information)
    np.testing.assert_allclose(fit.coef / unit, y @ weights, rtol=1e-7)
    np.testing.assert_allclose(fit.vcov() / unit**2, phi, rtol=1e-5, atol=1e-8)
    summary = fit.summary(ddf="Kenward-Roger")
    np.testing.assert_allclose(summary.vcov / unit**2, adjusted, rtol=1e-5, atol=1e-8)
    np.testing.assert_allclose(summary.coefficients["df"], df, rtol=1e-4)


@pytest.mark.parametrize("kind", ["confidence", "prediction"])
def test_a_groups_interval_adds_twice_the_variance_due_to_the_estimated_variances(kind):
    data, new = unbalanced(), pd.DataFrame({"g": [0, 5, 99], "x": [1.0, -1, 0], "u": 0.5})
    fit = fp.lmer("y ~ x + u + (1 | g)", data, weights="w")
    x, z, rows = fit.model_matrix().to_numpy(), indicators(data.g), fit.model_matrix(new).to_numpy()
    parts, at = np.array([z @ z.T, np.diag(1 / data.w)]), fit.var_corr().to_frame()["vcov"].to_numpy()

    def moments(variances):
        _, weights, projection, _ = dense_errors(x, parts, variances)
        shared = variances[0] * (data.g.to_numpy()[:, None] == new.g.to_numpy())
        blup = weights @ rows.T + projection @ shared
        error = (blup * (np.tensordot(variances, parts, 1) @ blup - 2 * shared)).sum(axis=0) + variances[0]
        return np.array([data.y.to_numpy() @ blup, error + variances[1] * (kind == "prediction")])

    information, gradients = dense_errors(x, parts, at)[3], central_differences(moments, at, 1e-5 * at)
    mean, error = moments(at)
    error += 2 * np.einsum("ip,ip->p", gradients[:, 0], np.linalg.solve(information, gradients[:, 0]))
    margin = stats.t.ppf(0.975, satterthwaite(error, gradients[:, 1], information)) * np.sqrt(error)
    band = fit.predict(new, kind, allow_new_levels=True, weights=1 if kind == "prediction" else None)
    np.testing.assert_allclose(band, np.column_stack([mean, mean - margin, mean + margin]), atol=1e-4)


def count_deviance(data, x):
    """The exact deviance of a Poisson model, in the standard deviation and the fixed effects."""
    grid, z = np.linspace(-7, 7, 141), indicators(data.g)

    def deviance(at):
        eta = (x @ at[1:])[:, None] + at[0] * grid
        return (
            -2 * special.logsumexp(z.T @ (data["count"].to_numpy()[:, None] * eta - np.exp(eta)) - grid**2 / 2, 1).sum()
        )

    return deviance


def test_a_count_models_errors_are_those_of_the_adjusted_likelihood():
    data = unbalanced()
    fit = fp.glmer("count ~ x + u + (1 | g)", data, "poisson")
    x, z = fit.model_matrix().to_numpy(), indicators(data.g)
    parts, deviance = np.array([z @ z.T, np.diag(1 / fit.fitted)]), count_deviance(data, x)

    def adjusted(at):
        return deviance(at) - np.linalg.slogdet(dense_errors(x, parts, [at[0] ** 2, 1])[0])[1]

    estimates = np.append(fit.part("theta"), fit.coef)
    np.testing.assert_allclose(central_differences(deviance, estimates, np.full(4, 1e-5)), 0, atol=1e-3)
    at = optimize.minimize(adjusted, estimates + 0.2).x
    covariance = 2 * np.linalg.inv(central_hessian(adjusted, at, np.full(4, 1e-3)))
    np.testing.assert_allclose(fit.vcov(), covariance[1:, 1:], rtol=1e-3, atol=1e-6)
    phi, weights, _, information = dense_errors(x, parts, [at[0] ** 2, 1])
    df = satterthwaite(phi.diagonal(), np.square(z.T @ weights).sum(axis=0)[None], information[:1, :1])
    np.testing.assert_allclose(fit.summary().coefficients["df"], df, rtol=1e-3)


@pytest.mark.parametrize(
    "fitter",
    [
        lambda right: fp.lmer(f"y ~ {right} + (x | g)", unbalanced()),
        lambda right: fp.glmer(f"count ~ {right} + (1 | g)", unbalanced(), "poisson"),
    ],
)
def test_every_route_gives_one_test_and_one_interval(fitter):
    fit, smaller = fitter("x + u"), fitter("x")
    row = fit.tidy(True).set_index("term").loc["u"]
    tables = fit.anova(), fit.anova(smaller), fp.partial_anova(fit), fp.drop1(fit, test="F")
    tables += (fp.add1(smaller, "~ . + u", test="F"), fit.summary())
    np.testing.assert_allclose([table.to_frame().iloc[-1, -1] for table in tables], row.p_value, rtol=1e-5)
    others = fit.confint("u"), fp.delta_method(fit, "u").to_frame(), fp.emtrends(fit, "1", var="u").to_frame()
    for table in others:
        np.testing.assert_allclose(table.iloc[0, -2:].astype(float), [row.conf_low, row.conf_high], rtol=1e-5)
    band = fit.predict({"x": 0, "u": 0}, "confidence", re_form="~0")
    np.testing.assert_allclose(band.iloc[0, 1:], fit.confint("(Intercept)").iloc[0])


def test_quadrature_is_the_default_where_the_random_terms_allow_it():
    data = grouped()
    one, two = (fp.glmer(f"count ~ x + (1 | g){more}", data, "poisson") for more in ("", " + (1 | h)"))
    assert "nAGQ = 11" in str(one)
    assert "Laplace" in str(two)
    assert "nAGQ = 100" in str(fp.glmer("y ~ treated + (1 | g)", separated(8), "binomial"))
    laplace = r.glmer("count ~ x + (1 | g)", data, "poisson")
    with pytest.warns(fp.FormulapiWarning, match="compared by Laplace"):
        assert one.anova(two)["logLik"].iloc[0] == pytest.approx(laplace.loglik, abs=1e-7)


def test_rs_biased_laplace_estimates_come_with_a_warning_unless_the_groups_separate():
    with pytest.warns(fp.FormulapiWarning, match="small_sample=True"):
        fit = r.glmer("y ~ treated + (1 | g)", separated(8), "binomial")
    assert fit.part("theta").item() > 8  # the likelihood's maximum is at 7.99
    with pytest.raises(fp.FormulapiError, match="all but separate"):
        r.glmer("y ~ treated + (1 | g)", separated(0), "binomial")


@pytest.mark.parametrize(("groups", "count"), [(11, 4), (12, 0)])
def test_rs_large_sample_methods_warn_below_ten_df_between_groups(groups, count):
    data = unbalanced(groups)
    fit, counts = r.lmer("y ~ x + u + (1 | g)", data), r.glmer("count ~ x + u + (1 | g)", data, "poisson")
    calls = [fit.summary, fit.anova, lambda: r.emmeans(fit, "~ 1")]  # which hold their level
    calls += [
        counts.summary,
        lambda: fit.confint("u"),
        lambda: r.Anova(fit),
        lambda: fit.anova(fit.update(". ~ . - u")),
    ]
    warned = []
    for call in calls:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            call()
        warned.append(any("small_sample=True" in str(each.message) for each in caught))
    assert warned == [False] * (7 - count) + [True] * count


def test_rs_means_have_z_tests_above_3000_rows():
    fit = r.lmer("y ~ (1 | g)", grouped(501))
    assert "method: asymptotic" in str(r.emmeans(fit, "~ 1"))
    assert r.emmeans(fit, "~ 1", lmer_df="kenward-roger")["df"].item() == pytest.approx(500)


def test_marginal_effects_average_over_correlated_random_slopes():
    data = grouped(30, 10, slope=1.5).assign(f=lambda d: np.where(d.h % 2, "b", "a"), hit=lambda d: d.y > 1)
    fit = fp.glmer("hit ~ x + f + (x | g)", data, "binomial")
    masses = stats.norm.pdf(nodes := np.linspace(-6, 6, 81))
    effects = np.array(list(itertools.product(nodes, nodes))) @ np.linalg.cholesky(fit.var_corr()["g"]).T

    def mean(x, is_b):
        fixed = fit.coef.iloc[0] + fit.coef["x"] * x + fit.coef["fb"] * is_b
        return np.average(
            special.expit(fixed + effects @ [x**0, x]).mean(axis=1), weights=np.outer(masses, masses).ravel()
        )

    x, is_b = data.x.to_numpy(), data.h.to_numpy() % 2
    expected = (mean(x + 1e-5, is_b) - mean(x - 1e-5, is_b)) / 2e-5, mean(x, 1) - mean(x, 0)
    np.testing.assert_allclose(fp.marginal_effects(fit).to_frame()["estimate"], expected, rtol=1e-4)


def test_a_marginal_effects_error_includes_that_of_the_variance():
    data = unbalanced(20)
    fit = fp.glmer("count ~ x + (1 | g)", data, "poisson", 15, small_sample=False)
    x, at, steps = fit.model_matrix().to_numpy(), np.append(fit.part("theta"), fit.coef), np.full(3, 1e-3)

    def effect(at):
        return at[2] * np.exp(x @ at[1:] + at[0] ** 2 / 2).mean()

    gradient = central_differences(effect, at, steps)
    variance = 2 * gradient @ np.linalg.solve(central_hessian(count_deviance(data, x), at, steps), gradient)
    found = fp.marginal_effects(fit).to_frame().loc["x", ["estimate", "std_error"]]
    np.testing.assert_allclose(found.astype(float), [effect(at), np.sqrt(variance)], rtol=1e-3)


def test_kenward_roger_is_refused_where_it_loses_its_digits():
    random, worker = np.random.default_rng(0), np.arange(60) % 50
    data = pd.DataFrame({"worker": worker, "school": worker // 2, "x": random.normal(size=60)})
    data["y"] = random.normal(size=50)[worker] + random.normal(size=25)[worker // 2] + random.normal(size=60) / 1000
    fit = fp.lmer("y ~ x + (1 | school / worker)", data)
    assert np.isfinite(fit.summary().coefficients.to_numpy()).all()
    with pytest.raises(fp.FormulapiError, match="Satterthwaite"):
        fit.summary(ddf="Kenward-Roger")
