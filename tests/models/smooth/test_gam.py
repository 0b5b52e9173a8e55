import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import formulapi as fp
from formulapi import r


def waves(rows=150, seed=1):
    random = np.random.default_rng(seed)
    data = pd.DataFrame(random.random((rows, 2)), columns=["x", "z"])
    data["g"], data["id"] = np.resize(list("abc"), rows), np.resize([f"i{each}" for each in range(10)], rows)
    data["y"] = np.sin(6 * data.x) + np.resize(random.normal(0, 0.3, 10), rows) + random.normal(0, 0.3, rows)
    return data.assign(k=random.poisson(np.exp(data.y)), w=np.arange(rows) % 4)


DATA = waves()


@pytest.mark.parametrize(
    ("formula", "options", "words"),
    [
        ("y ~ s(w)", {}, "`w` has only 4 distinct values, fewer than k = 10. Write k = 4"),
        ("y ~ te(x, w)", {}, "`w` has only 4"),
        ("y ~ s(g)", {}, 'bs = "re"'),
        ("y ~ s(x, k = 2)", {}, "at least 3"),
        ("y ~ s(x, k = 3000)", {}, "limit of 2,000"),
        ("y ~ te(x, z, k = 50)", {}, "2,500 columns; the limit is 2,000"),
        ("y ~ s(x, k = 90) + s(z, k = 90)", {}, "179 coefficients for 150 rows"),
        ("y ~ s(x, I(2 * x))", {}, "linear function"),
        ('y ~ s(x, bs = "sos")', {}, "no basis"),
        ('y ~ s(x, z, bs = "cr")', {}, r"Use te\(\)"),
        ("y ~ s(x, id = 1)", {}, "no argument 'id'"),
        ("y ~ s(x, by = z > 0.5)", {}, r"factor\(z > 0.5\).*as.numeric"),
        ("y ~ s(x, 4) + s(z)", {}, r"two readings.*s\(z, 4\).*s\(z, k = 10\)"),
        ("y ~ s(x) + s(x, k = 5)", {}, "two smooths"),
        ("y ~ g:s(x)", {}, "interaction"),
        ("y ~ s(x)", {"sp": [1, 2]}, "needs 1 number"),
        ("y ~ s(x)", {"knots": {"z": [0, 1]}}, "`knots` names 'z'"),
        ('y ~ s(x, bs = "ps")', {"knots": {"x": [0.3, 1]}}, "leaves data out"),
        ("y ~ s(x)", {"gamma": 0}, "positive"),
    ],
)
def test_bad_input_names_the_cause(formula, options, words):
    with pytest.raises(fp.FormulapiError, match=words):
        fp.gam(formula, data=DATA, **options)


def test_other_models_point_to_gam():
    with pytest.raises(fp.FormulapiError, match="need gam"):
        fp.lm("y ~ s(x)", DATA)


def test_without_a_smooth_it_is_the_glm():
    ours = fp.gam("k ~ g * x", "poisson", DATA, offset="z")
    plain = fp.glm("k ~ g * x", "poisson", DATA, offset="z", epsilon=1e-14)
    assert_allclose(ours.tidy().iloc[:, 1:], plain.tidy().iloc[:, 1:], 1e-6)
    assert_allclose([ours.aic, ours.null_deviance], [plain.aic, plain.null_deviance])
    assert_allclose(ours.predict(DATA[:5], "prediction"), plain.predict(DATA[:5], "prediction"), 1e-6)
    assert_allclose(ours.residuals_of("working"), plain.residuals_of("working"), 1e-5)


def test_a_random_effect_is_lmer_s():
    ours, mixed = fp.gam('y ~ x + s(id, bs = "re")', data=DATA, method="REML"), fp.lmer("y ~ x + (1 | id)", DATA)
    assert_allclose(ours.fitted, mixed.fitted, atol=1e-5)
    assert_allclose(ours.gcv_ubre, -mixed.loglik)
    assert_allclose(ours.predict({"x": 0, "id": "new"}), ours.coef.iloc[0])


def test_the_units_and_origins_of_the_variables_do_not_matter():
    moved = DATA.assign(x=pd.Timestamp("2020-01-01") + pd.to_timedelta(DATA.x * 1000, "D"), y=DATA.y * 1e-6 + 1)
    plain, other = (fp.gam("y ~ s(x)", data=each, method="REML") for each in (DATA, moved))
    assert_allclose((other.fitted - 1) * 1e6, plain.fitted, atol=1e-6)


def test_a_line_beside_its_smooth_is_aliased_with_it():
    both, alone = (fp.gam(each, data=DATA) for each in ("y ~ x + s(x)", "y ~ s(x)"))
    assert both.coef.isna().sum() == 1
    assert "Rank: 10/11" in str(both.summary())
    assert_allclose(both.predict({"x": [0.2, 2]}, se_fit=True), alone.predict({"x": [0.2, 2]}, se_fit=True), 1e-5)


@pytest.mark.parametrize("gam", [fp.gam, r.gam])
def test_a_smooth_that_adds_nothing_to_the_other_terms_is_not_significant(gam):
    formula = 'y ~ g + s(x) + s(twice) + s(g, bs = "re")'
    tails = gam(formula, data=DATA.assign(twice=2 * DATA.x), method="REML").summary().s_table["p-value"]
    assert tails["s(twice)"] > 0.05
    assert np.isnan(tails["s(g)"])


def test_an_aliased_smooth_is_tested_with_the_others_as_random_effects():
    fit = fp.gam("y ~ x + s(x, k = 5) + s(z, k = 5)", data=DATA.assign(y=DATA.y - np.sin(6 * DATA.x)), sp=[1, 0.1])
    own = (fit.coef.notna() & fit.coef.index.str.startswith("s(x)")).to_numpy()
    model, slopes = fit._model, fit.coef.to_numpy()[own]
    covariance = fit.vcov().to_numpy()[np.ix_(own, own)]
    statistic = slopes @ np.linalg.solve(covariance, slopes)
    # Less its own prior's part, the covariance has the eigenvalues of the smooth's block of the shrinkage matrix.
    columns = model.estimates.posterior.columns
    weights = np.linalg.eigvals(np.nan_to_num(fit.vcov().to_numpy())[own] @ columns.T @ columns[:, own]).real
    random, df = np.random.default_rng(0), round(fit.df_residual)
    draws = random.chisquare(1, (100_000, 3)) @ weights / fit.sigma**2 / random.chisquare(df, 100_000) * df
    assert fit.summary().s_table["p-value"].iloc[0] == pytest.approx(np.mean(draws > statistic), abs=0.005)


def test_the_coefficients_that_a_tensor_product_loses_leave_the_main_effects_precise():
    data = DATA.assign(y=DATA.y + np.sin(6 * DATA.z) / 2)
    nested, apart = (r.gam(f"y ~ s(x) + s(z) + {kind}(x, z)", data=data, method="REML") for kind in ("te", "ti"))
    assert nested.coef.isna().sum() == 2
    assert nested.summary().s_table["F"]["s(z)"] > 0.6 * apart.summary().s_table["F"]["s(z)"]


def only_x_matters():
    random = np.random.default_rng(0)
    x, z = random.random((2, 1500))
    return {"x": x, "z": z, "y": np.sin(6 * x) + random.normal(size=1500) / 2}


def test_the_search_takes_a_main_effect_back_from_a_tensor_product():
    fit = r.gam("y ~ s(x) + s(z) + te(x, z)", data=only_x_matters(), method="REML")
    assert_allclose(fit.edf, [7.652, 1, 1.001], atol=0.005)  # mgcv's


def test_a_tensor_product_that_holds_a_main_effect_makes_no_idle_term_significant():
    fit = fp.gam("y ~ s(x) + s(z) + te(x, z)", data=only_x_matters(), sp=[1e6, 1e6, 0.1, 1e6])
    assert fit.edf["s(x)"] < 1.01
    assert (fit.summary().s_pv < 0.05).tolist() == [True, False, False]


def test_an_unpenalised_tensor_product_is_tested_for_what_it_adds():
    additive = 'y ~ s(x, bs = "cr", k = 4, fx = TRUE) + s(z, bs = "cr", k = 4, fx = TRUE)'
    small, large = (fp.gam(additive + more, data=DATA) for more in ("", " + te(x, z, k = 4, fx = TRUE)"))
    statistic = (small.deviance - large.deviance) / 9 / large.sigma**2
    assert large.summary().s_table["F"].iloc[-1] == pytest.approx(statistic)


def test_an_exact_line_is_fitted_as_one():
    assert_allclose(fp.gam("I(2 * x) ~ s(x)", data=DATA, method="REML").edf, 1, 1e-4)


def test_separation_and_an_ordered_by_are_warned_of():
    with pytest.warns(fp.FormulapiWarning, match="no finite estimate"):
        fit = fp.gam('I(k * (g != "a")) ~ g + s(x)', "poisson", DATA, method="REML")
    assert_allclose(fit.fitted[DATA.g == "a"], 0, atol=1e-5)
    with pytest.warns(fp.FormulapiWarning, match="first level gets no curve"):
        fp.gam("y ~ s(x, by = ordered(g), k = 4)", data=DATA)


def test_each_fold_learns_its_own_knots():
    is_held, formula = np.arange(150) % 2 == 0, 'y ~ g + s(scale(x), by = g, bs = "cr", k = 5)'
    held_out = fp.cross_validate(fp.gam(formula, data=DATA), is_held.astype(int)).predictions
    assert_allclose(held_out[is_held], fp.gam(formula, data=DATA[~is_held]).predict(DATA[is_held]), atol=1e-6)


def test_small_sample_widens_the_band_of_a_smooth_that_was_estimated_as_a_line():
    data = DATA.assign(y=DATA.x + np.resize([0.3, -0.3], 150))
    ours, mgcv = (fp.gam("y ~ s(x)", data=data, method="REML", small_sample=each) for each in (True, False))
    assert_allclose(ours.edf, 1, 1e-4)
    ratio = ours.predict(se_fit=True)["se_fit"] / mgcv.predict(se_fit=True)["se_fit"]
    assert ratio.min() > 1
    assert 1.1 < ratio.mean() < 1.5
    assert "Kass and Steffey" in str(ours.summary())
    assert "Kass" not in str(mgcv.summary())


def test_the_averaged_covariance_is_the_mean_over_refits():
    fit = fp.gam("y ~ s(x)", data=DATA, method="REML")
    logs = np.log(fit.sp.iloc[0]) + np.linspace(-4, 4, 25)
    refits = [fit.update(sp=[np.exp(each)], scale=fit.scale, small_sample=False) for each in logs]
    masses = np.exp([fit.gcv_ubre - each.gcv_ubre for each in refits] - logs / 2)
    bands = [each.predict(DATA[:9], se_fit=True) for each in refits]
    squares = [each["se_fit"] ** 2 + (each["fit"] - fit.fitted[:9]) ** 2 for each in bands]
    assert_allclose(fit.predict(DATA[:9], se_fit=True)["se_fit"], np.average(squares, 0, masses) ** 0.5, 0.005)


def test_an_excluded_smooth_stays_out_of_the_bootstrap():
    fit, new = fp.gam('y ~ s(id, bs = "re")', data=DATA, sp=[0.01]), {"id": ["i1", "i2"]}
    band = fit.predict(new, "confidence", exclude="s(id)", method="bootstrap", n_boot=40, seed=1)
    assert_allclose(band.iloc[0], band.iloc[1])
    with pytest.raises(fp.FormulapiError, match="only a confidence interval"):
        fit.predict(new, "prediction", exclude="s(id)")


def test_comparisons_leave_out_a_smooth_s_coefficients_and_fits_that_are_one():
    line, curve = (fp.gam(each, data=DATA, method="REML") for each in ("z ~ y", "z ~ s(y)"))
    assert "s(y).1" not in str(fp.compare_models(line, curve))
    assert np.isnan(line.anova(curve.update(sp=[1e9]))["Pr(>F)"]).all()


def test_marginal_effects_are_the_mean_slope():
    fit = fp.gam("k ~ g + s(x)", "poisson", DATA)
    up, down = (fit.predict(DATA.assign(x=DATA.x + step), type="response") for step in (1e-5, -1e-5))
    assert_allclose(fp.marginal_effects(fit).estimate["x"], (up - down).mean() / 2e-5, 1e-5)


def test_a_large_gaussian_fit_holds_no_model_matrix():
    data, formula = waves(60_000), 'y ~ s(x, k = 40) + s(z, bs = "cr", k = 40) + s(id, bs = "re")'
    fp.gam(formula, data=DATA)  # for the imports
    tracemalloc.start()
    fit = fp.gam(formula, data=data, method="REML")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < len(data) * len(fit.coef) * 8 / 2
    assert_allclose(fit.deviance, np.square(fit.residuals).sum())


def test_the_check_of_k_finds_a_basis_that_is_too_small():
    small, enough = (fp.gam(f"I(sin(20 * x) + y / 9) ~ s(x, k = {k})", data=DATA).k_check() for k in (4, 25))
    assert small["p-value"].item() < 0.01 < enough["p-value"].item()
    assert "k-index" in str(pickle.loads(pickle.dumps(small)))
    assert len(small.plot().axes) == 4


def test_the_plot_draws_each_term_s_share_with_its_band():
    fit = r.gam('y ~ g + s(x, by = g, k = 5) + te(x, z, k = 3) + s(id, bs = "re")', data=DATA, method="REML")
    curve, *_, surface, effects, parametric = fit.plot(residuals=True, all_terms=True).axes
    x, drawn = curve.lines[0].get_xydata().T
    band = fit.predict({"x": x, "z": 0.5, "g": "a", "id": "i1"}, "confidence", type="terms").xs("s(x):ga", 1, 1)
    assert_allclose(drawn, band["fit"], atol=1e-9)
    shaded, points, rug = curve.collections
    assert_allclose(shaded.get_paths()[0].vertices[:, 1].max(), band["upr"].max())
    assert len(points.get_offsets()) == len(rug.get_segments()) == 50
    assert (surface.get_xlabel(), surface.get_ylabel(), parametric.get_xlabel()) == ("x", "z", "g")
    assert_allclose(effects.collections[0].get_offsets()[:, 1], np.sort(fit.coef.filter(like="s(id)")))


def test_r_s_spellings():
    fit = r.bam("y ~ s(x) + s(z)", data=DATA, discrete=True, nthreads=2)
    assert_allclose(fit.fitted, fp.gam("y ~ s(x) + s(z)", data=DATA, method="REML").fitted)
    assert_allclose(r.predict(fit, DATA[:2], type="lpmatrix") @ r.coef(fit), fit.fitted[:2])
    (ax,) = r.plot(fit, select=2, pages=1, shade=True, seWithMean=True, col="red", xlab="depth").axes
    assert (ax.get_xlabel(), ax.lines[0].get_color()[:7]) == ("depth", "#ff0000")
    assert r.tidy(fit)["term"].tolist() == ["s(x)", "s(z)"]
    assert len(r.plot_Gam(r.lm("y ~ ns(x, 4) + g", DATA), se=True, col="red").axes) == 2
    assert r.gam_check(fit)["k'"].tolist() == [9, 9]
