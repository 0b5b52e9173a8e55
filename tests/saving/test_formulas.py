"""Whatever a formula and its data may be, the saved fit is the same fit."""

import pickle

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pytest

import formulapi as fp
from formulapi import r
from tests.models.contract import example_data
from tests.saving.checks import assert_same_reports, assert_same_table, reopened

pytestmark = pytest.mark.filterwarnings("ignore::formulapi.FormulapiWarning")


def messy(rows=160):
    random = np.random.default_rng(5)
    data = example_data(rows).assign(
        z=random.normal(size=rows),
        stamp=1.7e9 + random.uniform(0, 100, rows),
        day=pd.Timestamp("2024-03-01", tz="Europe/Paris") + pd.to_timedelta(random.integers(0, 90, rows), "D"),
        wait=pd.to_timedelta(random.integers(1, 500, rows), "h"),
        grade=pd.Categorical(random.choice(["low", "mid", "top"], rows), ["top", "mid", "low", "none"], ordered=True),
        band=pd.cut(random.uniform(size=rows), [0, 0.5, 1]),
        flag=pd.array(random.random(rows) < 0.5, "boolean"),
        narrow=random.choice([0.1, 0.2, 0.3], rows).astype("float32"),
        long=2**60 + random.integers(0, 3, rows),
        subject=np.repeat([f"s{i}" for i in range(rows // 8)], 8),
        school=np.repeat(np.arange(rows // 32), 32),
        time=np.tile(np.arange(8), rows // 8),
    )
    data["y"] += random.normal(size=rows // 8).repeat(8) + random.normal(size=rows // 32).repeat(32)
    data["a b"], data["é.x"] = data.z**2, data.z**3
    data.loc[["r2", "r41"], "z"] = np.nan
    return data


DATA = messy()
KNOTS, OTHER, FIRST = [2.0, 3.0], DATA[["x", "w"]] * 2, fp.lm("w ~ x", DATA)
ENV = {"knots": KNOTS, "k": 2, "other": OTHER, "first": FIRST, "v": DATA.w.to_numpy() ** 2}
FORMULAS = [
    "y ~ poly(x, k) * g + z",
    "y ~ ns(x, df = 3) + bs(w, knots = 1) + scale(z)",
    "y ~ ns(x, knots = knots) + poly(x, w, degree = 2)[, 3] + z",
    "log(y) ~ cut(x, 3) + I(z > median(z, na.rm = TRUE)) + offset(log(w))",
    "1 / y ~ I(x - mean(x)) + np.hypot(x, z) + pmin(w, 1) + ifelse(g %in% c('a', 'b'), x, 0)",
    "y ~ C(g, sum) * stamp + relevel(factor(time), ref = '3') + z",
    "y ~ day + wait + grade + band + flag + z",
    "y ~ factor(narrow) + factor(long) + I(narrow > 0.2) + z",
    "y ~ `a b` + é.x + interaction(g, flag) + ave(x, g) + z",
    "y ~ x + I(2 * x) + g:flag + z - 1",
    "y ~ x + subject - subject + z + I(coef(first)[2] * w) + I(w^2 - mean(other$w))",
]


@pytest.mark.parametrize("rows", [False, True])
@pytest.mark.parametrize("formula", FORMULAS)
def test_learned_transforms_stay_learned(formula, rows, tmp_path):
    fit = fp.lm(formula, DATA, subset="x > 1.3", env=ENV)
    loaded, new = reopened(fit, tmp_path, rows), DATA[DATA.x > 1.3][::7]
    assert_same_reports(loaded, fit)
    for options in ({"interval": "tolerance"}, {"type": "terms", "se_fit": True}, {"type": "original"}):
        assert_same_table(loaded.predict(new, **options), fit.predict(new, **options))
    assert str(loaded.anova()) == str(fit.anova())


@pytest.mark.parametrize("subset", [None, "x > 1.3"])
@pytest.mark.parametrize("formula", ["y ~ rank(x) + z", "y ~ other$x + v", "y ~ fitted(first) + cumsum(w) + z"])
def test_what_came_from_outside_the_row_is_kept_with_the_rows(formula, subset, tmp_path):
    fit = fp.lm(formula, DATA, subset=subset, env=ENV)
    loaded = reopened(fit, tmp_path, rows=True)
    assert_same_reports(loaded, fit)
    assert_same_table(loaded.residuals, fit.residuals)
    fit.save(tmp_path / "bare")
    assert ENV["v"][-1].tobytes() not in (tmp_path / "bare").read_bytes()


FITS = {
    "no table": lambda: fp.lm("y ~ x", env={"y": DATA.y, "x": DATA.x.to_numpy()}),
    "polars": lambda: fp.lm("y ~ .", pl.from_pandas(DATA[["y", "x", "g", "z"]])),
    "two-level index": lambda: fp.lm("y ~ x + z", DATA.set_index(["subject", "day"]), na_action="na.exclude"),
    "repeated rows": lambda: fp.lm("y ~ x + z", DATA, subset="c(1:50, 1:20)"),
    "contrasts": lambda: fp.lm("y ~ g + grade", DATA, contrasts={"g": r.contr_sum, "grade": r.contr_helmert(3)}),
    "responses": lambda: fp.lm("cbind(y, w) ~ poly(x, 2) + z", DATA, subset="x > 1.3"),
    "trials": lambda: fp.glm("cbind(count, 30 - count) ~ x + z", fp.binomial("probit"), DATA, offset="w / 9"),
    "classes": lambda: fp.glm("grade ~ x + z", "binomial", DATA),
    "gamma": lambda: fp.glm("y ~ x + z", fp.Gamma("log"), DATA, start=[2, 0, 0]),
    "gaps": lambda: fp.gls(
        "y ~ x + z", DATA, fp.cor_ar1(form="~ 1 | subject"), fp.var_ident(form="~ 1 | g"), method="ML"
    ),
    "R's gls": lambda: r.gls("y ~ x + z", DATA, weights=r.varPower()),
    "slopes": lambda: fp.lmer("y ~ x + z + (x | subject) + (1 | g)", DATA, REML=False),
    "R's lmer": lambda: r.lmer("y ~ stamp + z + (1 | school / subject)", DATA),
    "nested": lambda: fp.lmer("y ~ x + (x || school / subject) + (1 | g)", messy(1600)),
    "lme": lambda: fp.lme("y ~ x + z", DATA, "~ 1 | subject", fp.cor_ar1(), fp.var_exp(form="~ x"), method="ML"),
    "glmer_nb": lambda: fp.glmer_nb("I(count * (1 + 2 * flag)) ~ x + z + (1 | school)", DATA),
    "two ways": lambda: fp.feols("y ~ x + z | subject + g", DATA, "iid", weights="w"),
    "clusters": lambda: fp.feols("y ~ x + z", DATA, cluster=DATA.subject),
    "singletons": lambda: fp.feols("y ~ x + i(g) | lo^flag", DATA, "iid"),
    "lags": lambda: fp.plm("y ~ lag(x, 0:1) + z", DATA, index=["subject", "time"]),
    "robust survreg": lambda: fp.survreg("Surv(y, flag) ~ x + z + cluster(subject)", DATA),
    "cox": lambda: fp.coxph("Surv(y, flag) ~ scale(x) + z + strata(g)", DATA, cluster=DATA.subject),
    "random smooth": lambda: fp.gam("y ~ te(x, z, k = 3) + s(subject, bs = 're')", data=DATA),
    "nb smooth": lambda: fp.gam("count ~ s(x, by = g, k = 4, bs = 'cr') + g + z", fp.nb, DATA),
    "curves": lambda: fp.nls("y ~ a[g] + b * x^c + z", DATA, {"a": [4, 4, 4], "b": 2, "c": 1}),
    "hurdle": lambda: fp.hurdle("I(count * flag) ~ x + offset(log(w)) | z + offset(w)", DATA, dist="negbin"),
    "psi": lambda: fp.rlm("y ~ x + z", DATA, psi=r.psi_bisquare),
    "random folds": lambda: fp.cv_glmnet("y ~ poly(x, 3) + z", DATA, nlambda=8),
    "picked penalty": lambda: fp.glmnet("y ~ x + g + z", DATA, nlambda=8).at(0.05),
    "random segments": lambda: r.pcr("y ~ x + g + z", data=DATA, validation="CV"),
    "unseeded tree": lambda: fp.tree("y ~ x + grade + z", DATA),
    "groups": lambda: fp.glm("count ~ poly(x, 2) + z", "poisson", DATA, by=["g", "flag"]),
}


@pytest.mark.parametrize("rows", [False, True])
@pytest.mark.parametrize("kind", FITS)
def test_each_kind_of_fit_on_messy_data(kind, rows, tmp_path):
    fit = FITS[kind]()
    loaded, new = reopened(fit, tmp_path, rows), DATA[8:48]
    assert_same_reports(loaded, fit)
    for interval in (None, "confidence", "prediction"):
        try:
            found = loaded.predict(new, interval)
        except fp.FormulapiError as error:
            assert interval is not None
            assert kind in (
                "clusters",
                "cox",
                "psi",
                "random folds",
                "picked penalty",
                "random segments",
                "unseeded tree",
            )
            assert "rows" in str(error) or interval == "confidence" or rows
        else:
            assert_same_table(found, fit.predict(new, interval), rtol=1e-7)


def test_a_new_group_widens_the_interval_as_before(tmp_path):
    new = DATA[3:6].assign(subject="new")
    for kind, options in {"slopes": {"allow_new_levels": True}, "random smooth": {}}.items():
        fit = FITS[kind]()
        found = reopened(fit, tmp_path).predict(new, "prediction", **options)
        assert_same_table(found, fit.predict(new, "prediction", **options), rtol=1e-7)


def test_a_tree_parts_new_values_at_its_cuts_as_before(tmp_path):
    x = np.tile(np.arange(1, 21) / 10, 20)
    fit = fp.tree("y ~ x", {"x": x, "y": np.sin(3 * x)}, seed=1, cp=0)
    new = {"x": np.round(np.arange(0, 2.2, 0.025), 3)}
    assert_same_table(reopened(fit, tmp_path).predict(new, "confidence"), fit.predict(new, "confidence"))


def test_a_fit_to_partitions_is_saved_without_them(tmp_path):
    fit = fp.glm("count ~ x + g", "poisson", dd.from_pandas(DATA[["count", "x", "g"]], npartitions=2))
    loaded = reopened(fit, tmp_path)
    assert_same_reports(loaded, fit)
    new = dd.from_pandas(DATA[["x", "g"]], npartitions=2)
    assert_same_table(loaded.predict(new).compute(), fit.predict(new).compute())
    with pytest.raises(fp.FormulapiError, match="partitions"):
        fit.save(tmp_path / "fit", rows=True)


def test_few_residuals_are_listed_without_their_labels(tmp_path):
    fit = fp.lm("y ~ x", DATA[:5].rename(index="SECRET{}".format))
    lines = str(reopened(fit, tmp_path).summary()).splitlines()
    assert b"SECRET" not in (tmp_path / "fit").read_bytes()
    assert lines[5].split() == ["1", "2", "3", "4", "5"]
    assert lines[6].split() == str(fit.summary()).splitlines()[6].split()


def test_a_loaded_fit_is_saved_pickled_and_updated(tmp_path):
    fit = fp.lm("y ~ poly(x, k) + z", DATA, weights="w", env=ENV)
    loaded = reopened(fit, tmp_path)
    loaded.save(tmp_path / "again")
    assert (tmp_path / "again").read_bytes() == (tmp_path / "fit").read_bytes()
    assert_same_reports(pickle.loads(pickle.dumps(loaded)), fit)
    assert_same_reports(loaded.update(data=DATA[:90]), fit.update(data=DATA[:90]))
    with pytest.raises(fp.FormulapiError, match="without its rows"):
        loaded.save(tmp_path / "again", rows=True)


def test_a_summary_keeps_its_numbers_and_its_warning(tmp_path):
    fit = fp.lm("y ~ x + g", DATA)
    summary = reopened(fit, tmp_path).summary()
    assert (summary.r_squared, summary.df) == (fit.summary().r_squared, fit.summary().df)
    assert_same_table(summary.cov_unscaled, fit.summary().cov_unscaled)
    table = summary.coefficients
    table.iloc[0, 0] = 0
    assert_same_table(summary.coefficients, fit.summary().coefficients)
    with pytest.raises(fp.FormulapiError, match="rows=True"):
        _ = summary.residuals
    with pytest.warns(fp.FormulapiWarning, match="small_sample"):
        reopened(r.glmer("count ~ x + (1 | g)", DATA, "poisson"), tmp_path).summary()


def test_terms_that_were_searched_for_are_still_not_cross_validated(tmp_path):
    fit = fp.step(fp.lm("y ~ x + w + g", DATA), trace=0)
    with pytest.raises(fp.FormulapiError, match="step"):
        fp.cross_validate(reopened(fit, tmp_path, rows=True))


def shifted_root(x, by=0.5):
    return np.sqrt(x + by)


@pytest.mark.parametrize("rows", [False, True])
@pytest.mark.parametrize(
    "fitted",
    [
        lambda env: fp.lm("y ~ f(x, by = 2) + g", DATA, env=env),
        lambda env: fp.nls("y ~ a * f(x, b)", DATA, {"a": 5, "b": 1}, env=env),
        lambda env: fp.lm("y ~ f(x)", DATA, by="g", env=env),
    ],
)
def test_a_users_function_is_named_handed_over_and_checked(fitted, rows, tmp_path):
    fit = fitted(env := {"f": shifted_root})
    loaded = reopened(fit, tmp_path, rows, env)
    assert_same_table(pickle.loads(pickle.dumps(loaded)).predict(DATA, "prediction"), fit.predict(DATA, "prediction"))
    assert b"shifted_root" not in (tmp_path / "fit").read_bytes()
    with pytest.raises(fp.FormulapiError, match=r"'f'.*env="):
        fp.load_fit(tmp_path / "fit")
    with pytest.raises(fp.FormulapiError, match="does not give what it gave"):
        fp.load_fit(tmp_path / "fit", env={"f": lambda x, by=0.5: np.log(x + by)})


@pytest.mark.parametrize("rows", [False, True])
def test_a_smoothing_spline(rows, tmp_path):
    fit = fp.smooth_spline(DATA.x, DATA.y, DATA.w)
    loaded = reopened(fit, tmp_path, rows)
    assert (str(loaded), loaded.df) == (str(fit), fit.df)
    assert_same_table(pickle.loads(pickle.dumps(loaded)).predict([0, 2.5, 9], 1), fit.predict([0, 2.5, 9], 1))
    if rows:
        assert_same_table(loaded.residuals, fit.residuals)
    else:
        with pytest.raises(fp.FormulapiError, match="rows=True"):
            _ = loaded.yin
