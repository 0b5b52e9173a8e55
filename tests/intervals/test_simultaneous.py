import dask.dataframe as dd
import numpy as np
import pytest
from scipy import stats

import formulapi as fp

MTCARS = fp.data("mtcars")
ROWS = MTCARS.iloc[[0, 4, 15, 19]]
FITS = {
    "lm": fp.lm("mpg ~ wt + hp", MTCARS),
    "glm": fp.glm("carb ~ wt + hp", "poisson", MTCARS),
    "nls": fp.nls("mpg ~ a * wt^b + c * hp", MTCARS, {"a": 40, "b": -1, "c": 0}),
    "rq": fp.rq("mpg ~ wt + hp", 0.55, MTCARS),
    "intreg": fp.intreg("cbind(mpg - 1, mpg + 1) ~ wt + hp", MTCARS),
    "gls": fp.gls("mpg ~ wt + hp", MTCARS, correlation=fp.cor_ar1()),
    "rlm": fp.rlm("mpg ~ wt + hp", MTCARS),
    "hetlm": fp.hetlm("mpg ~ wt + hp", MTCARS, "~ wt"),
}
LM = FITS["lm"]


def widths(table):
    return np.diff(table.to_numpy()[:, -2:]).ravel()


@pytest.mark.parametrize("vcov", [False, True])
@pytest.mark.parametrize("name", FITS)
def test_the_multivariate_t_lies_between_one_interval_and_the_bounds(name, vcov):
    fit, vcov = FITS[name], FITS[name].vcov() * 1.5 if vcov else None
    single, exact, *bounds = (
        widths(fit.predict(ROWS, "confidence", simultaneous=each, vcov=vcov))
        for each in (None, "mvt", "bonferroni", "scheffe")
    )
    assert (single < exact).all() and (exact < np.min(bounds, axis=0)).all()


@pytest.mark.parametrize("simultaneous", ["bonferroni", "scheffe", "mvt"])
@pytest.mark.parametrize("name", ["lm", "rq", "intreg", "hetlm", "gls", "rlm"])
def test_a_family_of_one_is_the_plain_interval(name, simultaneous):
    fit = FITS[name]
    np.testing.assert_allclose(fit.confint("wt", simultaneous=simultaneous), fit.confint("wt"), rtol=1e-7)
    np.testing.assert_allclose(fp.linear_hypothesis(fit, "wt").confint(simultaneous=simultaneous), fit.confint("wt"))


@pytest.mark.parametrize("side", ["both", "upper"])
def test_new_observations_are_all_covered_at_the_level(side):
    band, x = LM.predict(ROWS, "prediction", 0.8, simultaneous="mvt", side=side), LM.model_matrix(ROWS).to_numpy()
    shape = x @ LM.vcov().to_numpy() @ x.T + LM.sigma**2 * np.eye(4)
    draws = stats.multivariate_t(band["fit"], shape, LM.df_residual).rvs(200_000, random_state=1)
    is_covered = (band["lwr"].to_numpy() <= draws) & (draws <= band["upr"].to_numpy())
    assert is_covered.all(axis=1).mean() == pytest.approx(0.8, abs=0.003)


@pytest.mark.parametrize("method", ["conformal", "bootstrap", "bayes"])
def test_bonferroni_is_a_higher_level_for_any_method_and_skips_missing_rows(method):
    rows = {"wt": [2, np.nan, 3], "hp": 100}
    joint = LM.predict(rows, "prediction", 0.8, method=method, seed=1, simultaneous="bonferroni")
    np.testing.assert_allclose(joint, LM.predict(rows, "prediction", 0.9, method=method, seed=1))


@pytest.mark.parametrize("simultaneous", ["bonferroni", "scheffe", "mvt"])
def test_an_aliased_coefficient_is_no_part_of_the_family(simultaneous):
    table = fp.lm("mpg ~ wt + hp + I(2 * wt)", MTCARS).confint(simultaneous=simultaneous)
    np.testing.assert_allclose(table, [*LM.confint(simultaneous=simultaneous).to_numpy(), [np.nan] * 2], rtol=1e-6)


def test_partitions_get_only_the_band_that_ignores_the_other_rows():
    table = dd.from_pandas(ROWS.reset_index(drop=True), npartitions=2)
    band = LM.predict(table, "confidence", simultaneous="scheffe").compute()
    np.testing.assert_allclose(band, LM.predict(ROWS, "confidence", simultaneous="scheffe"))
    for fit, newdata in ((LM, table), (fp.lm("mpg ~ wt", table), None)):
        with pytest.raises(fp.FormulapiError, match="rows in memory"):
            fit.predict(newdata, "confidence", simultaneous="bonferroni")


def test_the_plot_widens_only_the_band_of_the_curve():
    legend = LM.plot_fit(simultaneous="scheffe").axes[0].get_legend()
    assert [text.get_text() for text in legend.get_texts()][1:] == [
        "95% confidence (simultaneous, scheffe)",
        "95% prediction",
    ]


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: LM.predict(ROWS, simultaneous="mvt"), "pass `interval`"),
        (lambda: LM.predict(ROWS, "confidence", simultaneous=True), "must be one of"),
        (lambda: LM.predict(ROWS, "tolerance", simultaneous="scheffe"), "bonferroni"),
        (lambda: LM.predict(ROWS, "prediction", method="conformal", simultaneous="mvt"), "bonferroni"),
        (lambda: FITS["glm"].predict(ROWS, "prediction", simultaneous="mvt"), "bonferroni"),
        (lambda: LM.confint(method="bootstrap", simultaneous="mvt"), "bonferroni"),
        (lambda: LM.predict({"wt": np.ones(1001), "hp": 1}, "confidence", simultaneous="mvt"), "1,000"),
    ],
)
def test_refusals(call, words):
    with pytest.raises(fp.FormulapiError, match=words):
        call()


def test_a_mixed_models_family_is_the_parameters_that_get_an_interval():
    fit = fp.lmer("mpg ~ wt + (1 | cyl)", MTCARS)
    joint = fit.confint(level=0.9, method="wald", simultaneous="bonferroni")
    np.testing.assert_allclose(joint, fit.confint(method="wald"))
    assert (widths(fit.confint(level=0.9, method="wald", simultaneous="scheffe"))[2:] > widths(joint)[2:]).all()
    np.testing.assert_allclose(fit.confint("beta_", 0.9, simultaneous="bonferroni"), fit.confint("beta_"))
