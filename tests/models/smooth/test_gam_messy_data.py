import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from scipy.interpolate import CubicSpline

import formulapi as fp

RANDOM = np.random.default_rng(3)
DATA = pd.DataFrame(RANDOM.random((240, 2)), columns=["x", "z"]).assign(
    g=RANDOM.choice(list("abc"), 240), number=np.arange(240) % 12, w=RANDOM.choice([0.5, 1, 2, 7], 240)
)
DATA["id"] = "i" + DATA.number.astype(str)
DATA["y"] = np.sin(6 * DATA.x) + RANDOM.normal(0, 0.5, 12)[DATA.number] + RANDOM.normal(0, 0.4, 240)
DATA["k"] = RANDOM.poisson(np.exp(DATA.y))


def test_standard_errors_do_not_depend_on_the_order_or_units_of_the_rows():
    others = [DATA[::-1], *(DATA.assign(x=DATA.x * unit) for unit in (1e-6, -1, 3, 1e6))]
    fits = [fp.gam('y ~ g + s(x, bs = "cr", by = g)', data=each, weights="w") for each in (DATA, *others)]
    first, *errors = (fit.predict(se_fit=True)["se_fit"].sort_index() for fit in fits)
    assert_allclose(errors, [first] * 5, 1e-5)


@pytest.mark.parametrize("method", ["GCV.Cp", "REML"])
def test_the_units_of_a_quasipoisson_rate_do_not_matter(method):
    fits = (fp.gam(f"I(k * {unit}) ~ s(x)", "quasipoisson", DATA, method=method) for unit in (1, 1e-6, 1e-12))
    first, *errors = (fit.predict(se_fit=True)["se_fit"] for fit in fits)
    assert_allclose(errors, [first] * 2, 0.01)


@pytest.mark.parametrize("smooth", ["s(x, z, by = g)", "te(x, z, by = g, k = 3)"])
def test_marginal_effects_set_one_variable_of_a_smooth(smooth):
    fit = fp.gam(f"y ~ g + {smooth}", data=DATA)
    a, b, c = (fit.predict(DATA.assign(z=0.2, g=each)).mean() for each in "abc")
    assert_allclose(fp.marginal_effects(fit, "g", at={"z": 0.2}).estimate, [b - a, c - a])


def test_a_spline_of_very_skewed_values_is_still_a_line_at_one_df_and_the_smoothing_spline_at_more():
    data = {"x": np.exp(14 * np.linspace(0, 1, 24)), "y": np.sin(np.arange(24) / 4)}
    assert_allclose(fp.gam("y ~ s(x, 1)", data=data).fitted, fp.lm("y ~ x", data).fitted, atol=1e-5)
    # Reinsch's form: the residuals of a smoothing spline are proportional to the jumps of its third derivative.
    fit = fp.gam("y ~ s(x, 4)", data=data)
    jumps = np.diff(CubicSpline(data["x"], fit.fitted, bc_type="natural").c[0], prepend=0, append=0)[12:]
    assert_allclose(fit.residuals[12:] / jumps, fit.residuals.iloc[-1] / jumps[-1], 1e-3)


def test_a_level_of_by_that_a_fold_lacks_costs_only_its_own_rows():
    data = DATA.assign(g=DATA.g.mask((DATA.index % 3 == 0) & (DATA.index < 30), "rare"))
    with pytest.warns(fp.FormulapiWarning, match="10 of 240"):
        found = fp.cross_validate(fp.gam("y ~ g + s(x, by = g, k = 5)", data=data), data.index % 3).predictions
    rows = (data.index % 3 == 0) & (data.g != "rare")
    alone = fp.gam("y ~ g + s(x, by = g, k = 5)", data=data[data.index % 3 > 0])
    assert_allclose(found[data.index[rows]], alone.predict(data[rows]), atol=1e-4)


def test_a_new_group_s_prediction_interval_has_the_groups_variance():
    data = DATA.assign(y=DATA.y + DATA.z * (DATA.number % 3 - 1))
    fit = fp.gam('y ~ x + s(id, bs = "re") + s(id, z, bs = "re")', data=data, method="REML", small_sample=False)
    mixed = fp.lmer("y ~ x + (1 | id) + (0 + z | id)", data)
    band = fit.predict({"x": 0.5, "z": 2, "id": ["i1", "new"]}, "prediction", se_fit=True)
    added = ((band.upr - band.fit) / stats.t.ppf(0.975, fit.df_residual)) ** 2 - band.se_fit**2 - fit.scale
    intercept, slope, _ = mixed.var_corr().to_frame()["vcov"]
    assert_allclose(added, [0, intercept + 4 * slope], 1e-3, 1e-9)
    counts, new = fp.gam('k ~ s(id, bs = "re")', "poisson", DATA), {"id": ["new"]}
    assert counts.predict(new, "prediction").upr[0] > stats.poisson.ppf(0.975, counts.predict(new, type="response")) + 1


def test_a_known_scale_is_that_of_the_likelihood():
    fit = fp.gam("y ~ s(x)", data=DATA, weights="w", scale=0.3)
    assert_allclose(fit.loglik, stats.norm.logpdf(DATA.y, fit.fitted, np.sqrt(0.3 / DATA.w)).sum())
    fit = fp.gam("exp(y) ~ s(x)", "inverse.gaussian(link = 'log')", DATA, scale=0.3)
    assert_allclose(fit.loglik, stats.invgauss.logpdf(np.exp(DATA.y), 0.3 * fit.fitted, scale=1 / 0.3).sum())


def test_a_fractional_k_is_rounded():
    assert len(fp.gam("y ~ s(x, k = 5.6)", data=DATA).coef) == 6


@pytest.mark.parametrize(
    ("formula", "options", "words"),
    [
        ('y ~ s(number, bs = "re")', {}, r"factor\(number\).*as.numeric\(number\)"),
        ('y ~ s(x, number, bs = "re")', {}, r"factor\(number\)"),
        ("y ~ s(x, 4)", {"knots": {"x": [0, 1]}}, "take knots are of nothing"),
        ("y ~ s(I(x + 1e7 * (x > 0.99)))", {}, 'too far beyond.*bs = "cr"'),
        ("y ~ s(x, 4)", {"sp": [2]}, "from its `df`"),
    ],
)
def test_input_that_would_be_misread_or_ignored_is_refused(formula, options, words):
    with pytest.raises(fp.FormulapiError, match=words):
        fp.gam(formula, data=DATA, **options)


def test_the_ways_out_for_numbered_groups_work():
    groups, text, slope, slopes = (
        fp.gam(f'y ~ s({each}, bs = "re")', data=DATA)
        for each in ("factor(number)", "id", "as.numeric(number)", "g, number")
    )
    assert_allclose(groups.fitted, text.fitted)
    assert (len(slope.coef), len(slopes.coef)) == (2, 4)


@pytest.mark.parametrize("method", ["GCV.Cp", "REML", "ML"])
@pytest.mark.parametrize("far", [999, 9999])
@pytest.mark.parametrize(("response", "family"), [("y", "gaussian"), ("k", "poisson")])
def test_a_far_outlier_does_not_hide_the_optimum(response, family, far, method):
    fit = fp.gam(f"{response} ~ s(x)", family, DATA.assign(x=DATA.x.mask(DATA.index < 3, far)), method=method)
    assert fit.gcv_ubre <= min(fit.update(sp=[np.exp(each)]).gcv_ubre for each in range(-38, 0, 4)) + 1e-6
    assert fit.edf.item() > 4
