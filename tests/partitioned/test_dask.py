"""lm and glm on partitions give what they give in memory, on a cluster of two worker processes."""

import datetime
import decimal
import pickle

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from dask.distributed import Client, LocalCluster

import formulapi as fp
from formulapi.partitioned.quantiles import exact_quantiles

FORMULAS = [
    ("y ~ x * g + z", {}),
    ("log(y) ~ scale(x) + poly(z, 3) + o", {"weights": "w"}),
    ("y ~ ns(x, 4) + bs(z, df = 5) + factor(k)", {"subset": "x > 1.5"}),
    ("y ~ I(x - median(x, na.rm = TRUE)) + cut(z, 3) + relevel(factor(g), 'c')", {"na_action": "na.exclude"}),
    ("y ~ x + I(2 * x) + day + flag + offset(z)", {"weights": "w * (k < 3)"}),
    ("I(y + 1e9) ~ I(z + 1.7e9) * g", {}),
    ("y ~ poly(I(z + 10), 5, raw = TRUE)", {"tol": 1e-12}),
    ("y ~ 1", {}),
]


@pytest.fixture(scope="module")
def cluster():
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    unwatched = {"distributed.worker.profile.enabled": False, "distributed.admin.tick.interval": "1s"}
    with dask.config.set(unwatched), LocalCluster(processes=True, **options) as workers, Client(workers):
        yield


@pytest.fixture(scope="module")
def data():
    random, n = np.random.default_rng(3), 6000
    table = pd.DataFrame({"x": random.uniform(1, 5, n), "z": random.normal(size=n), "w": random.uniform(1, 2, n)})
    table["g"] = random.choice(["a", "B", "c"], n)
    table.loc[5990:, "g"] = "in the last partition only"
    table["o"] = pd.Categorical(random.choice(["low", "mid", "high"], n), ["low", "mid", "high"], ordered=True)
    table["k"], table["flag"] = random.integers(1, 4, n), random.random(n) < 0.3
    table["day"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(400, size=n), "D")
    table["y"] = 20 + table["x"] + table["z"] + random.normal(size=n)
    table.loc[[3, 2500, 2501], "x"] = np.nan
    return table


@pytest.fixture(scope="module")
def parts(data):
    cuts = [slice(0, 2400), slice(0, 0), slice(2400, 2403), slice(2403, None)]
    return dd.from_delayed([dask.delayed(data.iloc[rows]) for rows in cuts], meta=data.iloc[:0], verify_meta=False)


def after_call(printout):
    return str(printout).split("Coefficients", 1)[1]


def without_call(printout):
    return str(printout).split("Residuals:", 1)[1]


@pytest.mark.parametrize(("formula", "options"), FORMULAS)
def test_a_fit_on_a_cluster_equals_the_fit_in_memory(cluster, data, parts, formula, options):
    expected, fit = fp.lm(formula, data, **options), fp.lm(formula, parts, **options)
    pd.testing.assert_series_equal(fit.coef, expected.coef, rtol=1e-9)
    assert without_call(fit.summary()) == without_call(expected.summary())
    assert str(fit.anova()) == str(expected.anova())
    assert fit.aic == pytest.approx(expected.aic, rel=1e-12)
    lazy = fit.residuals, fit.predict(interval="prediction"), fit.predict(parts, interval="confidence")
    assert all(map(dask.is_dask_collection, lazy))
    wanted = expected.residuals, expected.predict(interval="prediction"), expected.predict(data, interval="confidence")
    for result, want in zip(dask.compute(*lazy), wanted, strict=True):
        assert result.index.tolist() == want.index.tolist()
        np.testing.assert_allclose(result, want, rtol=1e-9, atol=1e-9)


def test_a_glm_on_a_cluster_equals_the_fit_in_memory(cluster, data, parts):
    expected, fit = (fp.glm("flag ~ x + g", "binomial", each, subset="g %in% c('a', 'B')") for each in (data, parts))
    assert after_call(fit.summary(vcov="HC3")) == after_call(expected.summary(vcov="HC3"))
    pd.testing.assert_frame_equal(fp.vcov_cl(fit, "~ day"), fp.vcov_cl(expected, "~ day"), rtol=1e-8)


def test_a_parquet_folder_gives_the_same_fit(cluster, data, tmp_path):
    dd.from_pandas(data, npartitions=20).to_parquet(tmp_path)
    formula = "y ~ x * o + g + day"
    pd.testing.assert_series_equal(fp.lm(formula, dd.read_parquet(tmp_path)).coef, fp.lm(formula, data).coef, rtol=1e-9)


def test_fits_compare_update_pickle_and_predict_rows_in_memory(data, parts):
    small, expected = fp.lm("y ~ x", parts), fp.lm("y ~ x + g", data)
    large = pickle.loads(pickle.dumps(small.update(". ~ . + g")))
    assert str(small.anova(large)) == str(expected.update("y ~ x").anova(expected))
    assert str(fp.drop1(large)) == str(fp.drop1(expected))
    assert str(fp.partial_anova(large)) == str(fp.partial_anova(expected))
    pd.testing.assert_series_equal(large.predict(data.head()), expected.predict(data.head()))
    np.testing.assert_allclose(expected.predict(parts).compute(), expected.predict(data))
    with pytest.raises(fp.FormulapiError, match="same rows"):
        small.anova(fp.lm("y ~ z", parts))


def test_categories_that_differ_by_partition_are_joined_in_order(data):
    lazy = dd.from_pandas(data.sort_values("k", ascending=False, ignore_index=True), npartitions=4).astype(
        {"k": "category"}
    )
    pd.testing.assert_series_equal(fp.lm("y ~ k", lazy).coef, fp.lm("y ~ k", data.astype({"k": "category"})).coef)


@pytest.mark.parametrize("columns", [None, ["g"], ["k"]])
def test_categorize_orders_levels_as_pandas_does(data, columns):
    table = data[["y", "k", "g", "x"]].assign(unused="text")
    fit = fp.lm("y ~ g + k", dd.from_pandas(table, npartitions=3).categorize(columns))
    expected = fp.lm("y ~ g + k", table.astype(dict.fromkeys(columns or ["g"], "category")))
    pd.testing.assert_series_equal(fit.coef, expected.coef)
    np.testing.assert_allclose(fit.fitted.compute(), expected.fitted)


def test_categories_in_conflicting_orders_are_refused():
    tables = [pd.DataFrame({"y": [1.0, 2], "g": pd.Categorical(["a", "b"], list(order))}) for order in ("ab", "ba")]
    with pytest.raises(fp.FormulapiError, match="CategoricalDtype"):
        fp.lm("y ~ g", dd.from_map(lambda table: table, tables, meta=tables[0].iloc[:0], enforce_metadata=False))


@pytest.mark.parametrize("count", [1, 2, 7])
@pytest.mark.parametrize("term", ["stay", "time", "factor(time)", "factor(id)", "I(id %% 2)", "I(dose <= 0.2)"])
def test_the_partitioning_does_not_change_the_values(term, count):
    steps = np.arange(14) // 2
    stay = pd.to_timedelta(24 * steps + (steps == 6), "h")
    table = pd.DataFrame({"y": np.sin(np.arange(14)), "stay": stay, "time": pd.Timestamp("2020-01-01") + stay})
    table = table.assign(id=2**53 - 3 + steps, dose=np.float32(steps / 10))
    fit = fp.lm(f"y ~ {term}", dd.from_pandas(table, npartitions=count))
    pd.testing.assert_series_equal(fit.coef, fp.lm(f"y ~ {term}", table).coef)


@pytest.mark.parametrize("make", [lambda k: datetime.date(2020, 1, k), datetime.timedelta, decimal.Decimal])
def test_objects_that_dask_turned_into_text_are_refused(make):
    table = pd.DataFrame(
        {"y": np.sin(np.arange(40)), "z": pd.Series([make(1 + i % 4) for i in range(40)], dtype=object)}
    )
    lazy = dd.from_pandas(table, npartitions=2)
    with pytest.raises(fp.FormulapiError, match=r"dd\.to_datetime"):
        fp.lm("y ~ z", lazy)
    assert fp.lm("y ~ factor(z)", lazy).rank == 4


@pytest.mark.parametrize(
    "change",
    [
        lambda part, random: part[(random.random(len(part)) < 0.5) | ~part["g"].duplicated()],  # no level leaves
        lambda part, random: part.assign(z=random.permutation(part["z"].to_numpy())),
        lambda part, random: part.assign(g=random.permutation(part["g"].to_numpy())),
    ],
)
def test_rows_that_change_between_passes_are_refused(data, change):
    unstable = dd.from_pandas(data, npartitions=3).map_partitions(lambda part: change(part, np.random.default_rng()))
    with pytest.raises(fp.FormulapiError, match="persist"):
        fp.lm("y ~ z + g", unstable)
    steady = unstable.persist()
    pd.testing.assert_series_equal(fp.lm("y ~ z + g", steady).coef, fp.lm("y ~ z + g", steady.compute()).coef)


@pytest.mark.parametrize(
    ("attempt", "words"),
    [
        (lambda table: fp.lm("y ~ rank(x)", table), "column of the Dask DataFrame"),
        (lambda table: fp.lm("y ~ x", table, subset="1:10"), "no positions"),
        (lambda table: fp.lm("y ~ x", table, weights=np.ones(6000)), "no positions"),
        (lambda table: fp.lm("y ~ x", table, subset="x > 100"), "No rows"),
        (lambda table: fp.lm("y ~ x", table, na_action="na.fail"), "missing values"),
        (lambda table: fp.lm("y ~ x", table).predict(table[["z"]]), "no column `x`"),
        (lambda table: fp.rstudent(fp.lm("y ~ x", table)), "rows in memory"),
        (lambda table: fp.newey_west(fp.lm("y ~ x", table)), "rows in memory"),
        (lambda table: fp.vcov_cl(fp.lm("y ~ x", table), np.ones(6000)), "no positions"),
        (lambda table: fp.vcov_cl(fp.lm("y ~ z", table), "x"), "missing in the row"),
        (lambda table: fp.lm("y ~ x", table, by="g"), "rows in memory"),
        (lambda table: fp.lm("y ~ x", table).predict({"x": 1}, "prediction", method="conformal"), "rows in memory"),
    ],
)
def test_what_needs_all_rows_at_once_is_refused_with_the_way_out(parts, attempt, words):
    with pytest.raises(fp.FormulapiError, match=words):
        attempt(parts)


@pytest.mark.parametrize("seed", range(6))
def test_quantiles_of_partitions_are_exact(seed):
    random = np.random.default_rng(seed)
    parts = [random.standard_cauchy(size).round(seed) + 3 * seed * size / 1e4 for size in (0, 1, 700, 5000, 30_000)]
    wanted = [0, 0.001, 0.25, 0.5, 0.77, 1]
    found = exact_quantiles(lambda function: [function(part) for part in parts], wanted)
    np.testing.assert_allclose(found, np.quantile(np.concatenate(parts), wanted), rtol=1e-14)


def test_adding_terms_says_that_it_needs_the_rows():
    fit = fp.lm("mpg ~ wt", dd.from_pandas(fp.data("mtcars"), npartitions=2))
    with pytest.raises(fp.FormulapiError, match="in memory"):
        fp.add1(fit, "~ . + hp")
