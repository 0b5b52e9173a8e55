"""A pickle holds only what the fit used."""

import copy
import pickle
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose

import formulapi as fp

NUMBER = 123456.789
TABLE = fp.data("cars").assign(g=list("ab") * 25, name=[f"SECRET{i}" for i in range(50)])
TABLE.loc[2, ["speed", "dist"]] = np.nan, NUMBER
TABLE.loc[49, ["dist", "g"]] = NUMBER, "SECRET, and long enough to be stored apart"


def assert_no_secret(thing):
    stored = pickle.dumps(thing)
    assert [part for part in (b"SECRET", np.float64(NUMBER).tobytes()) if part in stored] == []
    return pickle.loads(stored)


@pytest.mark.parametrize("na_action", ["na.omit", "na.exclude"])
@pytest.mark.parametrize("library", [pd.DataFrame, pl.from_pandas, pa.table, lambda table: table.to_dict("list")])
def test_unused_rows_columns_and_variables_stay_behind(library, na_action):
    weights, z = np.append(np.ones(49), NUMBER), np.append(np.sin(np.arange(49)), NUMBER)
    env = {"token": "SECRET", "z": z}
    fit = fp.lm("dist ~ speed + g + z", library(TABLE), subset="1:20", weights=weights, na_action=na_action, env=env)
    restored = assert_no_secret(fit)
    assert str(restored.summary()) == str(assert_no_secret(fit.summary())) == str(fit.summary())
    pd.testing.assert_series_equal(restored.residuals, fit.residuals)
    pd.testing.assert_series_equal(restored.augment()["cooksd"], fit.augment()["cooksd"])
    assert_allclose(fp.vcov_cl(restored, "~ g"), fp.vcov_cl(fit, "~ g"))
    with pytest.raises(fp.FormulapiError, match="data= and weights="):
        restored.update()
    assert_allclose(restored.update(data=TABLE, weights=None, env=env).coef, fit.coef)


def test_labels_of_unused_rows_and_the_rest_of_a_table_stay_behind():
    labelled = TABLE.set_axis(pd.MultiIndex.from_arrays([[*range(49), "SECRET"], range(50)]))
    assert_no_secret(fp.lm("dist ~ speed", labelled, subset="1:20"))
    assert_no_secret(fp.lm("TABLE$dist[5:20] ~ TABLE$speed[5:20]"))


def test_an_update_that_needs_a_dropped_column_asks_for_the_data():
    mtcars, hp = fp.data("mtcars"), np.arange(32.0)  # noqa: F841
    restored = pickle.loads(pickle.dumps(fp.lm("mpg ~ wt + qsec", mtcars)))
    assert_allclose(restored.update(". ~ wt").coef, fp.lm("mpg ~ wt", mtcars).coef)
    with pytest.raises(fp.FormulapiError, match="data="):
        restored.update(". ~ . + hp")
    assert restored.update(". ~ . + hp", data=mtcars).rank == 4


def test_a_copy_keeps_everything():
    assert copy.deepcopy(fp.lm("mpg ~ wt", fp.data("mtcars"))).update(". ~ . + hp").rank == 3


def test_a_pickled_summary_has_no_residuals():
    summary = fp.glm("am ~ wt", "binomial", fp.data("mtcars")).summary()
    restored = pickle.loads(pickle.dumps(summary))
    assert_allclose(restored.cov_scaled, summary.cov_scaled)
    with pytest.raises(fp.FormulapiError, match="no rows"):
        _ = restored.deviance_resid


def test_threads_leave_the_warning_filters_alone():
    def job(_):
        return fp.nls("rate ~ V * conc / (K + conc)", fp.data("Puromycin"), {"V": 200, "K": 0.05}).confint()

    job(0)
    before = list(warnings.filters)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(job, range(40)))
    assert warnings.filters == before


@pytest.mark.parametrize("kind", [object, "category"])
def test_a_column_that_the_formula_leaves_out_stays_behind(kind):
    table = fp.data("cars").assign(name=TABLE.name[:50].to_numpy()).astype({"name": kind})
    fit = fp.lm("dist ~ . - name", table)
    restored = assert_no_secret(fit)
    assert str(restored.summary()) == str(fit.summary())
    assert_allclose(restored.update("log(.) ~ .").coef, fit.update("log(.) ~ .").coef)
    with pytest.raises(fp.FormulapiError, match="data="):
        restored.update()


@pytest.mark.parametrize("kind", [object, "category"])
@pytest.mark.parametrize("labels", ["ward", ["ward", "speed"]])
def test_labels_of_rows_that_were_filtered_out_stay_behind(kind, labels):
    whole = fp.data("cars").assign(ward=["a"] * 40 + ["SECRET"] * 10).astype({"ward": kind})
    table = whole.set_index(labels, drop=False)[:40]
    table.attrs["source"] = "SECRET"
    fit = fp.lm("dist ~ speed", table, weights=table.speed)
    assert_allclose(assert_no_secret(fit).update().coef, fit.coef)
