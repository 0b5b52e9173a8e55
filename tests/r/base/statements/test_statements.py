"""What the statements do with Python's containers. Their numbers are held to R's in oracle/scripts/statements.R."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import formulapi as fp
from formulapi import r

COLUMNS = {"y": [4, None, 1, 7, 2], "x": [0.5, 1.5, 1.0, 3.0, 2.0], "g": ["b", "a", "B", None, "b"]}
TABLES = {
    "nullable": lambda columns: pd.DataFrame(columns).convert_dtypes(),
    "arrow-backed": lambda columns: pd.DataFrame(columns).convert_dtypes(dtype_backend="pyarrow"),
    "polars": pl.DataFrame,
    "arrow": pa.table,
    "dict": dict,
}
STATEMENTS = [
    lambda d: r.summary(d),
    lambda d: r.table(d["g"], d["y"], useNA="ifany"),
    lambda d: (r.mean(d["y"]), r.sd(d["y"], True), r.median(d["y"], True), r.cor(d["x"], d["y"], "complete")),
    lambda d: r.quantile(d["y"], na_rm=True),
    lambda d: r.tapply(d["y"], d["g"], max).to_dict(),
    lambda d: r.tapply(d["y"], d["g"], r.mean, trim=0.1).to_dict(),
    lambda d: r.aggregate("y ~ g", d, sum).to_dict("list"),
    lambda d: r.na_omit(d).x.tolist(),
    lambda d: r.data_frame(d, z=d["x"]).z.tolist(),
    lambda d: r.cbind(1, d["x"]).shape,
    lambda d: r.levels(r.as_factor(d["g"])),
    lambda d: r.scale(d["x"]).tolist(),
]


@pytest.mark.parametrize("kind", TABLES)
def test_every_library_gives_what_pandas_does(kind):
    for statement in STATEMENTS:
        assert str(statement(TABLES[kind](COLUMNS))) == str(statement(pd.DataFrame(COLUMNS)))


def test_results_share_no_memory_with_the_data():
    data = pd.DataFrame({"x": [1.0, 2.0], "y": [3.0, 5.0]})
    before, column = data.copy(), np.array([1.0, 2.0])
    for result in (r.data_frame(data), r.cbind(data), r.na_omit(data), r.scale(data, False, False)):
        result.iloc[0, 0] = 99
    for result in (r.matrix(column), r.cbind(column), r.na_omit(column), r.scale(column, False, False)):
        result[0] = 99
    assert data.equals(before)
    assert column.tolist() == [1, 2]


@pytest.mark.parametrize(
    "statement",
    [r.table, r.cor, r.cbind, r.data_frame, lambda x, g: r.tapply(x, g, sum), lambda x, g: r.aggregate(x, [g], sum)],
)
def test_rows_that_could_pair_in_two_ways_are_refused(statement):
    x = pd.Series([1, 2, 4])
    with pytest.raises(fp.FormulapiError, match="by position or by label"):
        statement(x, x[::-1])


def test_variables_name_their_columns():
    dose, plot = [1, 2], ["a", "b"]
    assert list(r.data_frame(dose, plot, [3, 4])) == ["dose", "plot", "X3"]
    assert str(r.table(dose, plot)).split()[:2] == ["plot", "dose"]


def test_a_table_of_counts_is_a_pandas_object():
    counts = r.table(["a", "b", "b"], [1, 1, 2])
    assert counts.loc["b", "2"] == 1
    assert counts.sum(axis=1).to_dict() == {"a": 1, "b": 2}
    assert str(pickle.loads(pickle.dumps(counts))) == str(counts)
    assert "index" in str(counts.reset_index())


def test_a_summary_is_a_series_whose_offspring_print_their_own_values():
    found = r.summary([1, 2, 6])
    assert found["Mean"] == 3
    assert str(pickle.loads(pickle.dumps(found))) == str(found)
    assert "12" in str(found * 2)
    assert "Max." not in str(found[:2])


def test_dates_stay_dates():
    days = pd.to_datetime(["2020-01-01", "2020-01-02", "2020-01-06"])
    assert (r.mean(days), r.median(days), r.quantile(days, 1)) == (pd.Timestamp("2020-01-03"), days[1], days[2])


def test_an_ordered_factor_has_quantiles():
    assert r.quantile(r.ordered(["z", "z", "a"], ["z", "a"]), [0.5, 1], type=1).tolist() == ["z", "a"]


def test_labels_cannot_steer_the_terminal():
    data = {"\x1b[2J": pd.Categorical(["\x1b[31m", "b"])}
    assert "\x1b" not in f"{r.summary(data)}{r.table(data)}{r.table(*data.values(), [1, 2])}"


def test_a_table_past_the_limit_is_refused():
    with pytest.raises(fp.FormulapiError, match="limit"):
        r.table(range(10_000), range(10_000))


@pytest.mark.parametrize(
    "statement",
    [lambda d: r.mean(d.size), lambda d: r.median(x=d.size), lambda d: r.quantile(d.size), lambda d: r.table(d.count)],
)
def test_a_column_hidden_by_an_attribute_of_pandas_is_refused(statement):
    with pytest.raises(fp.FormulapiError, match=r'For the column, write \w+\["(size|count)"\]'):
        statement(pd.DataFrame({"size": [1, 2], "count": [3, 4]}))


def test_shares_need_numbers_and_take_a_margin_once():
    with pytest.raises(fp.FormulapiError, match="`x`"):
        r.prop_table(pd.Series(["a", "b"]))
    assert r.prop_table(r.table(["a", "b", "b"]), [1, 1]).tolist() == [1, 1]


def test_a_single_value_is_a_group_of_one():
    assert r.aggregate(3, [["a"]], r.mean).x.tolist() == [3]


def test_named_vectors_are_bound_by_name():
    mtcars = fp.data("mtcars")
    fits = [fp.lm(f"mpg ~ {terms}", mtcars).coef for terms in ("wt", "qsec + hp + wt", "drat")]
    for table in r.rbind(*fits), r.cbind(*fits).T:
        assert [row.dropna().to_dict() for _, row in table.iterrows()] == [each.to_dict() for each in fits]
    counts = r.rbind(r.table([4, 6, 6]), r.table([6, 8]), pd.Series([8, 8, 8, 6, 4, 4]).value_counts())
    assert counts.sort_index(axis=1).to_numpy().tolist() == [[1, 2, 0], [0, 1, 1], [2, 1, 3]]


@pytest.mark.parametrize("statement", [r.cbind, r.rbind, r.data_frame])
def test_labelled_values_are_not_recycled(statement):
    y = pd.Series([1.0, 2, 3, 4])
    with pytest.raises(fp.FormulapiError, match="not repeated"):
        statement(y, y[::2])


def test_named_centres_go_by_name():
    assert r.scale({"a": [1, 2], "b": [5, 7]}, {"b": 5, "a": 1}, False).to_numpy().tolist() == [[0, 0], [1, 2]]


def test_aggregate_hands_over_a_labelled_series_with_a_formula():
    sleep = fp.data("sleep")
    assert r.aggregate("extra ~ group", sleep, lambda v: v.std()).extra.tolist() == pytest.approx([1.789010, 2.002249])
    found = r.aggregate("extra ~ group", sleep, lambda v: (v == sleep.extra[v.index]).sum(), subset="extra > 0")
    assert found.extra.tolist() == [5, 9]


def test_a_printed_result_is_not_bound_as_its_headers():
    means = fp.emmeans(fp.lm("breaks ~ wool * tension", fp.data("warpbreaks")), "~ wool * tension")
    with pytest.raises(fp.FormulapiError, match="to_frame"):
        r.rbind(means, means)
