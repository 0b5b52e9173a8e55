"""With `by`, and with `refit`, each member's results are those of a separate fit."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest

import formulapi as fp
from formulapi import r

pytestmark = pytest.mark.filterwarnings("ignore::formulapi.FormulapiWarning")

TERMS = [
    "x + z",
    "x * f",
    "factor(k) + z + I(z > 0)",
    "poly(z, 2) + f",
    "ns(z, 3) + scale(x)",
    "x + I(2 * x) + sometimes_flat",
    "0 + o + offset(z / 9)",
    "as.numeric(factor(k)) + cut(z, 2)",
    "I(x - mean(x, na.rm = TRUE)) + relevel(factor(f), 'b')",
    "I(z + 1e6) + log(w)",
    "1",
]
MODELS = [
    ("y", None),
    ("I(y + 1e9)", None),
    ("count", "poisson"),
    ("answer", "binomial"),
    ("cbind(count, k)", "binomial"),
    ("exp(y / 4)", "Gamma"),
    ("count", "quasipoisson"),
    ("exp(y / 4)", fp.gaussian("log")),
    ("I(y > 1)", fp.binomial("probit")),
]
OPTIONS = [
    {},
    {"weights": "w"},
    {"na_action": "na.exclude", "subset": "z > -1.5"},
    {"offset": "x / 20", "weights": "k"},
    {"subset": "z < max(z)"},
]


def example(seed, sizes=(1, 3, 6, 25, 30, 60, 60)):
    random = np.random.default_rng(seed)
    n = len(groups := np.repeat([f"g{number}" for number in range(len(sizes))], sizes).astype(object))
    data = pd.DataFrame({"g": groups, "x": random.uniform(1, 3, n), "z": random.normal(size=n)})
    data["f"], data["k"] = random.choice(["a", "b", "c"], n), random.integers(1, 4, n)
    data["o"] = pd.Categorical(random.choice(["low", "mid", "high"], n), ["low", "mid", "high"], ordered=True)
    data["w"], data["sometimes_flat"] = random.integers(0, 60, n) / 20, random.normal(size=n) * (groups != "g5")
    data["y"], data["count"] = random.normal(data.x / 2 + data.z / 2), random.poisson(data.x)
    data["answer"] = np.where(np.where(groups == "g4", data.x > 2, data.y > 1), "yes", "no")
    data.loc[(data.g == "g3") & (data.f == "a"), "f"] = "b"
    data.loc[(data.g == "g6") & (data.k == 1), "k"] = 2
    data.loc[random.choice(n, 5), "x"], data.loc[random.choice(n, 3), "g"] = np.nan, None
    return data.sample(frac=1, random_state=seed)


def fitted(formula, family, data, **options):
    return fp.lm(formula, data, **options) if family is None else fp.glm(formula, family, data, **options)


def assert_close(found, expected):
    found, expected = pd.DataFrame(found), pd.DataFrame(expected)
    pd.testing.assert_frame_equal(found, expected, check_dtype=False, check_names=False, rtol=1e-7, atol=1e-9)


def assert_same_tables(rows_of, many, alone):
    for table in ("tidy", "glance"):
        assert_close(rows_of(getattr(many, table)()).reset_index(drop=True), getattr(alone, table)())


@pytest.mark.parametrize("seed", range(33))
def test_each_group_equals_a_separate_fit(seed):
    (response, family), options, data = MODELS[seed % 9], OPTIONS[seed % 5], example(seed)
    formula = f"{response} ~ {TERMS[seed % 11]}"
    many = fitted(formula, family, data, by="g", **options)
    for group, rows in data.groupby("g"):
        try:
            alone = fitted(formula, family, rows, **options)
        except fp.FormulapiError as error:
            assert many.failures[group] == str(error)
            continue
        assert_same_tables(lambda table, group=group: table[table.g == group].drop(columns="g"), many, alone)
        for name in ("fitted", "residuals"):
            values = getattr(many, name)
            assert_close(values[values.index.isin(rows.index)], getattr(alone, name))
        new = rows.loc[alone.fitted.index]
        for request in ({"type": "response"}, {"interval": "confidence"}):
            assert_close(many.predict(new, **request), alone.predict(new, **request))


@pytest.mark.parametrize(("response", "family"), MODELS[:7])
def test_ordinary_groups_need_no_separate_fit(response, family):
    data = example(1, [80] * 4).assign(answer=lambda d: np.where(d.y > 1, "yes", "no"))
    assert not fitted(f"{response} ~ x + poly(z, 2) + f", family, data, by="g")._model.fits


@pytest.mark.parametrize("dtype", [object, "category"])
def test_levels_may_be_nested_in_the_groups(dtype):
    data = example(12, [14] * 12).assign(room=lambda d: (d.f + d.g).astype(dtype))
    many, rows = fp.lm("y ~ x + room", data, by="g"), data[data.g == "g9"]
    assert not many._model.fits
    assert_same_tables(lambda table: table[table.g == "g9"].drop(columns="g"), many, fp.lm("y ~ x + room", rows))
    assert_close(many.predict(data).dropna(), many.fitted)
    with pytest.raises(fp.FormulapiError, match="has not seen"):
        many.predict(data.assign(g="g9"))


def test_padding_leaves_an_infinite_null_deviance_infinite():
    data = example(13, [20, 24]).assign(count=lambda d: d["count"] + 1)
    assert np.isposinf(fp.glm("count ~ 0 + x", fp.poisson("sqrt"), data, by="g").glance().null_deviance).all()


def test_a_bad_group_is_reported_and_stops_no_other():
    data = example(2, [12] * 40)
    data.loc[data.g == "g7", "z"], data.loc[data.g == "g21", "w"] = np.inf, -1
    with pytest.warns(fp.FormulapiWarning, match="no fit for the groups 'g21', 'g7'"):
        many = fp.lm("y ~ z", data, weights="w", by="g")
    assert "infinite" in many.failures["g7"] and many.coef.loc["g7"].isna().all()
    assert_close(many.coef.loc["g30"].rename(None), fp.lm("y ~ z", data[data.g == "g30"], weights="w").coef)
    assert_close(many.fitted[many["g30"].fitted.index], many["g30"].fitted)
    assert many.predict({"z": 1, "g": ["g7", None, "g1"]}).isna().tolist() == [True, True, False]
    with pytest.raises(fp.FormulapiError, match="has no fit"):
        many["g7"]


def test_a_warning_names_its_groups():
    with pytest.warns(fp.FormulapiWarning, match="In the group 'g4': Separation"):
        fp.glm("answer ~ x", "binomial", example(0, [50] * 5), by="g")


def test_the_callers_arrays_are_split_with_the_rows_and_frozen():
    data = example(3, [20] * 3)
    extra, weights = data.z.to_numpy() ** 2, data.w.sort_index() + 1
    many = fp.lm("y ~ x + extra", data, weights=weights.reindex(data.index), by="g")
    expected = fp.lm("y ~ x + I(z^2)", data[data.g == "g1"], weights="w + 1").coef.to_numpy()
    extra[:] = 0
    np.testing.assert_allclose([many.coef.loc["g1"], many["g1"].coef], [expected] * 2)


@pytest.mark.parametrize(
    ("formula", "options"),
    [
        ("I(y / y[1]) ~ I(z - z[1])", {}),
        ("y ~ z + I(round(9 * z) %in% round(9 * w))", {}),
        ("y ~ z", {"subset": "k >= k[1]", "weights": "k / k[2]"}),
        ("y ~ I(z - mean(whole$z))", {}),
        ("y ~ ns(z, 2, Boundary.knots = range(values))", {}),
        ("y ~ I(z %in% halves)", {}),
        ("y ~ z + rounded", {}),
        ("y ~ z + I(z + 1e15)", {}),
        ("count ~ z + rounded", {"family": "poisson"}),
    ],
)
def test_a_group_reads_other_rows_and_rounding_as_a_separate_fit_does(formula, options):
    data = example(8, [30] * 3).assign(rounded=lambda d: np.where(d.k > 1, 0.1 + 0.2, 0.3))
    env = {"whole": data, "values": data.z.to_numpy(), "halves": np.repeat(data.z.to_numpy()[::2], 2)[::-1]}
    function = fp.glm if "family" in options else fp.lm
    many = function(formula, data=data, by="g", env=env, **options)
    for group, rows in data.groupby("g"):
        alone = function(formula, data=rows, env=env, **options)
        assert_same_tables(lambda table, group=group: table[table.g == group].drop(columns="g"), many, alone)


def test_several_variables_form_groups_and_a_dot_leaves_them_out():
    cars = fp.data("mtcars")[["mpg", "wt", "cyl", "am"]]
    many = fp.lm("mpg ~ .", pl.from_pandas(cars), by=["cyl", "am"])
    alone = fp.lm("mpg ~ wt", cars.query("cyl == 8 and am == 0"))
    assert_close(many[8, 0].coef, alone.coef)
    assert_close(many.confint().loc[8, 0], alone.confint())
    assert 'subset(data, cyl == "8" & am == "0")' in " ".join(str(many[8, 0]).split())
    assert many.update("log(.) ~ .").coef.loc[(8, 0), "wt"] == pytest.approx(alone.update("log(.) ~ .").coef["wt"])


@pytest.mark.parametrize("options", [{"interval": "prediction"}, {"interval": "tolerance"}, {"se_fit": True}])
def test_intervals_are_each_groups_own(options):
    data = example(4, [20] * 3)
    many, alone = fp.lm("y ~ x", data, by="g"), fp.lm("y ~ x", data[data.g == "g2"])
    assert_close(many.predict(data, **options)[data.g == "g2"], alone.predict(data[data.g == "g2"], **options))
    assert_close(many.predict({"x": [1, 2]}, **options)["g2"], alone.predict({"x": [1, 2]}, **options))
    assert_close(many.predict(**options).loc[alone.fitted.index], alone.predict(**options))
    for given in ({}, {"vcov": "HC3"}):
        assert_close(many.tidy(True, **given).tail(2).iloc[:, 1:].reset_index(drop=True), alone.tidy(True, **given))


def test_a_pickle_keeps_the_results_and_no_unused_column():
    data = example(5, [20] * 3).assign(secret="confidential")
    many = fp.glm("count ~ x", "poisson", data, by="g")
    copy = pickle.loads(stored := pickle.dumps(many))
    assert b"confidential" not in stored
    assert_close(copy.tidy(), many.tidy())
    assert_close(copy.predict(data), many.predict(data))


@pytest.mark.parametrize(
    ("attempt", "words"),
    [
        (lambda data: fp.lm("y ~ x", data, by="group"), "group"),
        (lambda data: fp.lm("y ~ x", data, by=data.g), "names columns"),
        (lambda data: fp.lm("y ~ absent", data, by="g"), "No group can be fitted.*absent"),
        (lambda data: fp.lm("y ~ x", data, by="g", subset="1:10"), "in the table or in each group"),
        (lambda data: fp.lm("y ~ I(d$z - mean(d$z))", data, by="g", env={"d": data}), "all rows or of each group"),
        (lambda data: fp.lm("cbind(y, z) ~ x", data, by="g"), "one response"),
        (lambda data: fp.lm("y ~ x", data, by="g").predict({"x": 1, "g": "new"}), "no group 'new'"),
        (lambda data: fp.lm("y ~ f", data, by="g").predict({"f": "a", "g": "g3"}), "In the group 'g3'"),
        (lambda data: fp.vcov_hc(fp.lm("y ~ x", data, by="g")), "Pick one group"),
        (lambda data: fp.lm("y ~ x", data).refit(np.ones((3, 2))), "3 values"),
    ],
)
def test_mistakes_are_refused(attempt, words):
    with pytest.raises(fp.FormulapiError, match=words):
        attempt(example(6, [20] * 4))


@pytest.mark.parametrize("family", [None, "poisson", "counts", "classes"])
def test_each_new_response_equals_a_separate_fit(family):
    data, random = example(7, [70]), np.random.default_rng(0)
    columns = {name: pd.Series(random.poisson(2, len(data)), data.index, float) for name in ("a", "b", "count")}
    columns["b"][data.dropna().z.idxmax()] = np.nan
    left, model = "cbind(new, k)" if family == "counts" else "new", family and family.replace("counts", "binomial")
    if family == "classes":
        columns, model = {name: pd.cut(each, [-1, 1, 99]) for name, each in columns.items()}, "binomial"

    def alone(name):
        formula = f"{left} ~ x + poly(z, 2) + f"
        return fitted(formula, model, data.assign(new=columns[name]), subset="z > -1", weights="k")

    given = {name: pd.concat([each, data.k], axis=1) if family == "counts" else each for name, each in columns.items()}
    many = alone("a").refit(pd.concat(given, axis=1).loc[alone("a").fitted.index])
    assert list(many._model.fits) == [1]
    for name in columns:
        fit = alone(name)
        assert_same_tables(lambda table, name=name: table[table.response == name].iloc[:, 1:], many, fit)
        assert_close(many.residuals[name].dropna().rename(None), fit.residuals)
        assert_close(many.predict(data)[name].rename(None), fit.predict(data))
        assert_close(many[name].coef, fit.coef)


def test_new_classes_keep_the_success_of_the_fit():
    data = example(9, [70]).assign(reversed=lambda d: pd.Categorical(d.answer, ["yes", "no"]))
    fit = fp.glm("reversed ~ z", "binomial", data)
    given = {"text": data.answer, "sorted": data.answer.astype("category"), "same": data["reversed"]}
    for names in (["text"], ["sorted", "same"], list(given)):
        np.testing.assert_allclose(fit.refit({name: given[name] for name in names}).coef, [fit.coef] * len(names))
    with pytest.raises(fp.FormulapiError, match="another success"):
        fp.glm("I(y > 1) ~ z", "binomial", data).refit(given)


@pytest.mark.parametrize(
    "keys",
    [
        pd.date_range("2020", periods=3, freq="h", tz="Europe/Paris"),
        pd.period_range("2020", periods=3, freq="M"),
        pd.to_timedelta([1, 2, 3], "h"),
        pd.Index([0.1, 0.2, 0.3], dtype="float32"),
        pd.date_range("2020", periods=3, freq="ns"),
        pd.date_range("2020", periods=3, freq="ns", tz="Europe/Paris"),
        pd.to_timedelta(10**18 + np.arange(3), "ns"),
    ],
)
def test_a_group_is_found_by_its_own_value(keys):
    data = example(10, [30]).assign(**{"my.key": keys.repeat(10)})
    many = fp.lm("y ~ z", data, by="my.key")
    assert_close([many[key].coef for key in many], many.coef.reset_index(drop=True))
    new = {"z": data.z, "my_key": data["my.key"].dt.tz_convert("UTC") if getattr(keys, "tz", 0) else data["my.key"]}
    assert_close(many.predict(new), many.fitted)


@pytest.mark.parametrize("keys", [[0.3, 0.1 + 0.2], [1, "1"], pd.Categorical([0.3, 0.1 + 0.2]), [b"a", "a"]])
def test_keys_that_differ_but_are_written_alike_are_refused(keys):
    with pytest.raises(fp.FormulapiError, match="written alike"):
        fp.lm("y ~ z", example(10, [30]).assign(g=pd.Series(keys).repeat(15).array), by="g")


@pytest.mark.parametrize(
    "term", ["poly(x, z, degree = 2)", "scale(cbind(x, k))", "bs(k, 6)", "ns(scale(x), 3, Boundary.knots = c(-1, 1))"]
)
def test_bases_learned_at_once_are_each_groups_own(term):
    data = example(14, [40, 55, 33, 70, 48])
    data.loc[data.g == "g2", ["x", "k"]] = 1
    with pytest.warns(fp.FormulapiWarning, match="no fit for the group 'g2'"):
        many = fp.lm(f"y ~ {term}", data, by="g")
    for name in many:
        assert_close(many.coef.loc[name].rename(None), fp.lm(f"y ~ {term}", data[data.g == name]).coef)


def test_names_that_are_spelled_alike_stay_apart():
    data = example(11, [40]).assign(fb=lambda d: d.z, g=["a/b", "a"] * 20, h=["c", "b/c"] * 20)
    many = fp.lm("y ~ f + fb", data, by=["g", "h"])
    assert_close(many.coef.iloc[0].rename(None), many["a", "b/c"].coef)
    assert str(many.summary()).count("Call") == 2


def test_lmlist_pools_the_variance_of_groups_that_have_none_of_their_own():
    cars = fp.data("mtcars")
    table = r.lmList("mpg ~ wt | cyl/am", cars).summary().coefficients.loc["wt"]
    joint = fp.lm("mpg ~ 0 + g + g:wt", cars.assign(g=pd.Categorical(cars.cyl * 10 + cars.am))).summary().coefficients
    np.testing.assert_allclose(table, joint[6:])
