"""glm, and robust covariances, on partitions give what they give in memory."""

import pickle
from functools import partial

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from tqdm import tqdm

import formulapi as fp
from formulapi._support import progress


@pytest.fixture(autouse=True)
def in_this_process():
    with dask.config.set(scheduler="synchronous"):
        yield


@pytest.fixture(scope="module")
def data():
    random, n = np.random.default_rng(5), 400
    table = pd.DataFrame({"x": random.uniform(1, 5, n), "z": random.normal(size=n), "w": random.integers(0, 4, n)})
    table["g"], table["firm"] = random.choice(["a", "B", "c"], n), 2**60 + random.integers(30, size=n)
    table["year"], table["count"] = random.integers(9, size=n) / 2, random.poisson(table.x)
    table["y"] = random.gamma(4, (2 + table.x) / 4)
    table["answer"] = np.where(random.logistic(table.z) > 0, "yes", "no")
    table.loc[390:, ["g", "answer"]] = "rare", "no"
    table.loc[[3, 150], "x"], table.loc[150:152, "w"] = np.nan, 0
    return table


@pytest.fixture(scope="module")
def parts(data):
    cuts = [slice(0, 150), slice(0, 0), slice(150, 153), slice(153, None)]
    return dd.from_delayed([dask.delayed(data.iloc[rows]) for rows in cuts], meta=data.iloc[:0], verify_meta=False)


def after_call(printout):
    return str(printout).split("Coefficients", 1)[1]


@pytest.mark.filterwarnings("ignore:Separation")
@pytest.mark.parametrize(
    ("formula", "family", "options"),
    [
        ("answer ~ poly(z, 2) + x", "binomial", {"na_action": "na.exclude"}),
        ("answer ~ z + g", "binomial", {}),
        ("cbind(count, w) ~ I(z + 1e8) + g", fp.binomial("cloglog"), {"weights": "w", "subset": "x < 4.5"}),
        ("count ~ z + I(2 * z) + offset(log(x))", "poisson", {"weights": "w"}),
        ("count ~ 0 + x", fp.quasipoisson("identity"), {"start": [2]}),
        ("y ~ x", "Gamma", {"weights": "w"}),
        ("y ~ x", fp.gaussian("log"), {"weights": "w"}),
        ("y ~ x", fp.inverse_gaussian("log"), {}),
    ],
)
def test_a_glm_equals_the_fit_in_memory(data, parts, formula, family, options):
    expected, fit = (fp.glm(formula, family, each, **options) for each in (data, parts))
    assert after_call(fit.summary()) == after_call(expected.summary())
    pd.testing.assert_frame_equal(fit.glance(), expected.glance(), rtol=1e-9)
    lazy = dask.compute(fit.residuals, fit.fitted, fit.predict(se_fit=True))
    for result, want in zip(lazy, (expected.residuals, expected.fitted, expected.predict(se_fit=True)), strict=True):
        assert result.index.tolist() == want.index.tolist()
        np.testing.assert_allclose(result, want, rtol=1e-7, atol=1e-9)


def test_a_glm_is_compared_profiled_and_pickled(data, parts):
    expected, fit = (fp.glm("count ~ x", "poisson", each) for each in (data, parts))
    assert str(fit.anova()) == str(expected.anova())
    assert str(fit.anova(fit.update("~ . + z"))) == str(expected.anova(expected.update("~ . + z")))
    pd.testing.assert_frame_equal(fit.confint("x"), expected.confint("x"), rtol=1e-7)
    copy = pickle.loads(stored := pickle.dumps(fit))
    assert str(copy.summary()) == str(fit.summary()) and b"dask_expr" not in stored
    with pytest.raises(fp.FormulapiError, match="rows"):
        fit.anova(fit.update("~ . + z", subset="z > 0"))


@pytest.mark.parametrize("family", [None, "poisson"])
def test_robust_covariances_equal_those_in_memory(data, parts, family):
    function, options = (fp.lm, {}) if family is None else (fp.glm, {"family": family})
    fits = [function("count ~ x + z + I(2 * z)", data=each, weights="w", **options) for each in (data, parts)]
    results = [
        *(lambda fit, type=type: fp.vcov_hc(fit, type) for type in ("const", "HC1", "HC3", "HC5")),
        lambda fit: fp.vcov_cl(fit, "~ firm + year"),
        lambda fit: fp.vcov_cl(fit, ["g", "factor(year)"], "HC3", cadjust=False, multi0=True),
        lambda fit: fit.tidy(vcov="~ firm"),
    ]
    for result in results:
        pd.testing.assert_frame_equal(*map(result, fits), rtol=1e-7, atol=1e-14)


def test_the_passes_are_counted_on_the_console(parts, monkeypatch, capsys):
    monkeypatch.setattr(progress, "_DELAY_SECONDS", 1e-9)
    monkeypatch.setattr("tqdm.tqdm", partial(tqdm, mininterval=0))  # or a quick fit shows nothing
    fp.glm("count ~ x", "poisson", parts)
    assert "glm, passes over the partitions" in capsys.readouterr().err


def test_what_needs_the_rows_is_refused(parts):
    with pytest.raises(fp.FormulapiError, match="rows in memory"):
        fp.glm("count ~ x", "poisson", parts).anova(test="Rao")
    with pytest.raises(fp.FormulapiError, match="edge of the valid means"):
        fp.glm("I(x > 2) ~ x", fp.binomial("log"), parts)
