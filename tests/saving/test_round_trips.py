"""Unusual columns, labels and histories of a fit, through a file and back."""

import datetime
import decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import formulapi as fp
from formulapi import r
from tests.saving.checks import assert_same_reports, assert_same_table, reopened
from tests.saving.test_formulas import DATA

pytestmark = pytest.mark.filterwarnings("ignore::formulapi.FormulapiWarning")

SECRET = DATA.rename(index="SECRET{}".format)
COLUMNS = {
    "decimals": [decimal.Decimal(f"{x:.3f}") for x in DATA.w],
    "long doubles": DATA.w.to_numpy(np.longdouble),
    "big-endian": DATA.w.to_numpy().astype(">f8"),
    "Arrow's dictionary": pd.arrays.ArrowExtensionArray(pa.array(DATA.grade)),
    "Arrow's float32": pd.array(DATA.narrow.to_numpy(), "float32[pyarrow]"),
    "Arrow's booleans": pd.array([None, *DATA.flag[1:]], "bool[pyarrow]"),
    "Arrow's times": pd.arrays.ArrowExtensionArray(pa.array(DATA.day)),
}


@pytest.mark.parametrize("kind", COLUMNS)
def test_a_column_keeps_its_meaning(kind, tmp_path):
    data = pd.DataFrame({"y": DATA.y.to_numpy(), "v": COLUMNS[kind]})
    fit = fp.lm("y ~ factor(v)" if "float32" in kind else "y ~ v", data)
    assert_same_table(reopened(fit, tmp_path, rows=True).predict(data), fit.predict(data))


def test_dates_as_labels_stay_dates(tmp_path):
    fit = fp.lm("y ~ x", DATA.set_axis([datetime.date(2024, 1, 1 + row % 9) for row in range(len(DATA))]))
    assert_same_table(reopened(fit, tmp_path, rows=True).residuals, fit.residuals)


@pytest.mark.parametrize(
    "fitted",
    [
        lambda: fp.lm("y ~ x", SECRET[:18], by="g"),
        lambda: fp.lm("y ~ x", SECRET.assign(x=[np.inf, *DATA.x[1:]]), by="g"),
        lambda: fp.lm("cbind(y, w) ~ x", SECRET[:6]),
        lambda: fp.rlm("y ~ x", SECRET[:7]),
        lambda: fp.ivreg("y ~ x | w", SECRET[:7]),
    ],
)
def test_no_summary_or_message_names_a_row(fitted, tmp_path):
    fit = fitted()
    before = str(fit.summary())
    fit.save(tmp_path / "fit")
    assert "SECRET" in before + str(list(getattr(fit, "failures", ())))
    assert b"SECRET" not in (tmp_path / "fit").read_bytes()
    assert str(fit.summary()) == before


@pytest.mark.parametrize("effects", ["(z | subject)", "(z | subject) + (1 | g)"])
def test_a_mixed_model_with_hardly_any_residual_variance(effects, tmp_path):
    data = DATA.assign(y=DATA.x + 1e3 * np.sin(np.arange(160) // 8) + 3e-3 * DATA.w)
    fit = fp.lmer(f"y ~ x + {effects}", data)
    found, expected = (x.predict(data, "prediction", se_fit=True) for x in (reopened(fit, tmp_path), fit))
    assert_same_table(found.se_fit, expected.se_fit)
    assert_same_table(found.upr - found.lwr, expected.upr - expected.lwr, rtol=1e-6)


@pytest.mark.parametrize("rows", [False, True])
def test_lm_list_stays_one(rows, tmp_path):
    fit = r.lmList("y ~ x | school", DATA, pool=False)
    loaded = reopened(fit, tmp_path, rows)
    assert_same_reports(loaded, fit)
    assert_same_table(loaded.coef, fit.coef)
    assert str(loaded.summary(pool=True)) == str(fit.summary(pool=True))


def test_what_is_derived_from_a_loaded_fit_has_its_own_numbers(tmp_path):
    for fit, choice in [(fp.pcr("y ~ x + w + g", DATA), 2), (fp.cv_glmnet("y ~ x + w", DATA, nlambda=8), "lambda.min")]:
        found, expected = reopened(fit, tmp_path).at(choice), fit.at(choice)
        assert_same_table(found.coef, expected.coef)
        assert_same_table(found.tidy(), expected.tidy())
        assert_same_table(found.predict(DATA), expected.predict(DATA))
        with pytest.raises(fp.FormulapiError, match="loaded without its rows"):
            found.save(tmp_path / "part")
    fit = fp.lm("y ~ x", DATA)
    assert str(fp.step(reopened(fit, tmp_path), trace=0)) == str(fit)


@pytest.mark.parametrize(
    "fitted",
    [
        lambda: fp.lm("y ~ ns(x, 3) + w + z", DATA, subset="-(1:30)"),
        lambda: fp.glm("count ~ ns(x, 3) + w + z", "poisson", DATA, weights=DATA.w, start=[2, 0, 0, 0, 0, 0]),
        lambda: fp.feols("y ~ x + w + z | g", DATA, subset=DATA.x > 2),
    ],
)
def test_nested_fits_need_only_the_rows_that_were_used(fitted, tmp_path):
    fit = fitted()
    loaded = reopened(reopened(fit, tmp_path, rows=True), tmp_path, rows=True)
    for result in (lambda x: fp.wald_test(x, "z"), lambda x: fp.lr_test(x, "w"), lambda x: x.anova()):
        assert str(result(loaded)) == str(result(fit))
    with pytest.raises(fp.FormulapiError, match="data="):
        loaded.update(". ~ . - z")  # which would use more rows


def test_a_search_from_a_loaded_fit_keeps_its_subset(tmp_path):
    fit = fp.lm("y ~ ns(x, 3) + w + narrow", DATA, subset="-(1:30)")
    found, expected = fp.step(reopened(fit, tmp_path, rows=True), trace=0), fp.step(fit, trace=0)
    assert expected.formula != fit.formula
    assert_same_reports(found, expected)
    assert_same_reports(found.update(data=DATA[9:]), expected.update(data=DATA[9:]))


def test_a_table_of_clusters_loses_the_unused_rows(tmp_path):
    fit = fp.feols("y ~ x + z", DATA, cluster=DATA[["subject", "time"]])
    assert_same_reports(reopened(fit, tmp_path, rows=True), fit)


def test_saving_and_opening_print_no_trace(tmp_path, capsys):
    fit = fp.nls("y ~ a * x^b", DATA, {"a": 5, "b": 1}, trace=True)
    capsys.readouterr()
    reopened(fit, tmp_path, rows=True)
    assert not capsys.readouterr().out


def test_too_many_groups_are_refused_before_each_is_fitted(tmp_path):
    x = np.arange(80_000)
    fits = fp.lm("y ~ x", {"x": x % 8, "y": np.sin(x), "g": x // 8}, by="g")
    with pytest.raises(fp.FormulapiError, match="fewer groups"):
        fits.save(tmp_path / "fit")
    assert len(fits._model.fits) == 1


def test_ranova_asks_for_the_rows(tmp_path):
    with pytest.raises(fp.FormulapiError, match="rows"):
        fp.ranova(reopened(fp.lmer("y ~ x + (1 | subject)", DATA), tmp_path))
