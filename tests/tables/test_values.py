"""Values of every type and library arrive unchanged: in a fit, in new data and in `augment`."""

import datetime
import pickle
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pytest
from numpy.testing import assert_allclose

import formulapi as fp

Y = np.array([1.0, 3, 2, 5, 4, 7, 9, 6])
CODES = [1, 0, None, 1, 2, 0, 2, 1]
MISSING = [code is None for code in CODES]


def spread(*values):
    return [None if code is None else values[code] for code in CODES]


def masked(values, dtype):
    return np.ma.array(np.array([values[code or 0] for code in CODES], dtype), mask=MISSING)


TEXT, WHOLE, TENTHS = ("a", "b", "c"), (1, 2, 4), (0.1, 0.2, 0.4)
LONG, HUGE = tuple(2**60 + k for k in WHOLE), tuple(2**120 + k for k in WHOLE)
DECIMALS = tuple(Decimal(str(x)) for x in TENTHS)
DATES = (datetime.date(1500, 1, 1), datetime.date(2020, 2, 29), datetime.date(9999, 12, 31))
DAYS = [(date - datetime.date(1970, 1, 1)).days for date in DATES]
NOONS = tuple(datetime.datetime.combine(date, datetime.time(12)) for date in DATES)
ZONED = tuple(noon.replace(tzinfo=datetime.UTC) for noon in NOONS)
STAYS = (datetime.timedelta(hours=6), datetime.timedelta(2), datetime.timedelta(200_000))
CLOCKS = (datetime.time(1), datetime.time(2, 30), datetime.time(23))
# Three values, the numbers that they are in a model, and their Arrow and Polars types.
KINDS = {
    "uint8": (WHOLE, WHOLE, pa.uint8(), pl.UInt8),
    "int64": (WHOLE, WHOLE, pa.int64(), pl.Int64),
    "float32": (TENTHS, np.float32(TENTHS), pa.float32(), pl.Float32),
    "decimal": (DECIMALS, TENTHS, pa.decimal128(9, 1), pl.Decimal(9, 1)),
    "long": (LONG, None, pa.int64(), pl.Int64),
    "unsigned": (tuple(2**63 + k for k in WHOLE), None, pa.uint64(), pl.UInt64),
    "huge": (HUGE, None, pa.decimal256(40, 0), pl.Int128),
    "text": (TEXT, None, pa.large_string(), pl.String),
    "view": (TEXT, None, pa.string_view(), pl.Categorical),
    "enum": (TEXT, None, pa.string(), pl.Enum(TEXT)),
    "bytes": ((b"a", b"b", b"c"), None, pa.binary_view(), pl.Binary),
    "date": (DATES, DAYS, pa.date32(), pl.Date),
    "date64": (DATES, DAYS, pa.date64(), pl.Date),
    "time": (NOONS, np.add(DAYS, 0.5), pa.timestamp("ms"), pl.Datetime("ms")),
    "zoned": (ZONED, np.add(DAYS, 0.5) * 86_400, pa.timestamp("us", "UTC"), pl.Datetime("us", "UTC")),
    "duration": (STAYS, (0.25, 2, 200_000), pa.duration("s"), pl.Duration("us")),
    "clock": (CLOCKS, None, pa.time64("us"), pl.Time),
}
TABLES = {
    "arrow": lambda x, arrow, polars: pa.table({"y": Y, "x": pa.array(x, arrow)}),
    "pandas-arrow": lambda x, arrow, polars: pd.DataFrame(
        {"y": Y, "x": pd.arrays.ArrowExtensionArray(pa.array(x, arrow))}
    ),
    "polars": lambda x, arrow, polars: pl.DataFrame({"y": Y, "x": pl.Series(x, dtype=polars)}),
    "objects": lambda x, arrow, polars: pd.DataFrame({"y": Y, "x": pd.Series(x, dtype=object)}),
}


def check_column(table, values, numbers):
    groups = fp.lm("y ~ 0 + factor(x)", table)
    assert_allclose(groups.coef, [5, 4, 6.5])
    assert_allclose(groups.predict(table), np.array(spread(5, 4, 6.5), float))
    assert_allclose(pickle.loads(pickle.dumps(groups)).predict({"x": list(values)}), [5, 4, 6.5])
    assert fp.lm("y ~ 1", table, subset="x == chosen", env={"chosen": [values[1]]}).nobs == 3
    if numbers is not None:
        plain = {"y": Y, "x": np.array(spread(*numbers), float)}
        for formula, options in [("y ~ x", {}), ("x ~ y", {}), ("y ~ 1", {"weights": "abs(x)"})]:
            assert_allclose(*(fp.lm(formula, each, **options).coef for each in (table, plain)), rtol=1e-6)
    assert_allclose(fp.lm("y ~ 0 + factor(x)", fp.lm("y ~ 1", table).augment()).coef, [5, 4, 6.5])


@pytest.mark.parametrize("library", TABLES)
@pytest.mark.parametrize("kind", KINDS)
def test_every_type_in_every_library(kind, library):
    values, numbers, *types = KINDS[kind]
    check_column(TABLES[library](spread(*values), *types), values, numbers)


@pytest.mark.parametrize(
    ("column", "values", "numbers"),
    [
        (masked(LONG, "i8"), LONG, None),
        (masked(TENTHS, "f4"), TENTHS, TENTHS),
        (masked(TEXT, "U1"), TEXT, None),
        (masked(DATES, "M8[D]"), DATES, DAYS),
        (masked(WHOLE, "m8[D]").astype("m8[ns]"), [datetime.timedelta(k) for k in WHOLE], WHOLE),
        (pd.array(spread(*LONG), "Int64"), LONG, None),
        (pd.array(spread(*TENTHS), "Float32"), TENTHS, TENTHS),
        (pd.Categorical(masked(TENTHS, "f4").filled(np.nan)), TENTHS, None),
        (pd.PeriodIndex(spread(*map(str, DATES)), freq="D"), DATES, DAYS),
        (pa.DictionaryArray.from_arrays(pa.array(CODES, pa.uint64()), TEXT), TEXT, None),
        (pa.DictionaryArray.from_arrays([2, 1, 0, 2, 3, 1, 3, 2], [None, *TEXT]), TEXT, None),
        (pa.DictionaryArray.from_arrays(pa.array(CODES, pa.uint8()), pa.array(TEXT, pa.string_view())), TEXT, None),
        (pa.DictionaryArray.from_arrays(CODES, pa.array(LONG)), LONG, None),
        (pc.run_end_encode(pa.array(spread(*WHOLE))), WHOLE, WHOLE),
    ],
)
def test_masked_and_encoded_columns(column, values, numbers):
    check_column({"y": Y, "x": column}, values, numbers)


def test_chunks_with_their_own_dictionaries():
    chunks = [pa.array(part).dictionary_encode(null_encoding="encode") for part in (["b", None, "a"], ["a", "c", "b"])]
    fit = fp.lm("y ~ 0 + x", pa.table({"y": Y[:6], "x": pa.chunked_array(chunks)}))
    assert fit.coef.to_dict() == pytest.approx({"xb": 4, "xa": 3.5, "xc": 4})


@pytest.mark.parametrize("column", [pa.nulls(8), pl.Series([None] * 8), pl.Series([None] * 8, dtype=pl.String)])
def test_a_column_of_nulls_is_missing(column):
    assert fp.lm("y ~ x", {"y": Y, "x": Y**2}).predict({"x": column}).isna().all()


@pytest.mark.parametrize(
    "values", [spread(*LONG), spread(True, False, True), spread([1], [2, 3], []), spread(*DECIMALS), spread(*CLOCKS)]
)
def test_augment_keeps_the_values_of_polars(values):
    kept = fp.lm("y ~ 1", pl.DataFrame({"y": Y, "x": values})).augment()["x"].tolist()
    assert [None if item is pd.NA else item for item in kept] == values


@pytest.mark.parametrize("base", [10**15, 2**53])
def test_long_identifiers_stay_apart(base):
    table = pd.DataFrame({"id": [base, base, base + 1, base + 1], "y": [1.0, 2, 11, 12]})
    assert_allclose(fp.lm("y ~ id", table.astype({"id": "category"})).predict(table[::2]), [1.5, 11.5])
    assert fp.lm("y ~ factor(id)", table).coef.index[1] == f"factor(id){base + 1}"
    for term in ["I(id %% 2)", f"I(id - {base})", f"I(id == '{base + 1}')", "as.character(id)", "I(rank(id) / 2)"]:
        assert fp.lm(f"y ~ {term}", table).fitted.tolist() == pytest.approx([1.5, 1.5, 11.5, 11.5])


def test_a_typed_number_too_long_to_compare_is_refused():
    table = {"id": 2**53 + np.arange(8), "y": Y}
    assert fp.lm("y ~ 1", table, subset="id > 1e15").nobs == 8
    with pytest.raises(fp.FormulapiError, match="in quotes"):
        fp.lm("y ~ 1", table, subset="id == 9007199254740993")


@pytest.mark.parametrize("dtype", ["f2", "f4"])
def test_narrow_floats_are_the_decimals_they_print_as(dtype):
    table = {"dose": np.repeat(np.array([0.1, 0.2, 0.3], dtype), 4), "y": np.arange(12.0)}
    for condition in ["dose <= 0.2", "0.2 <= dose", "dose %in% c(0.1, 0.3)", "dose < max(dose)"]:
        assert fp.lm("y ~ 1", table, subset=condition).nobs == 8
    assert fp.lm("y ~ factor(dose)", table).coef.index[1] == "factor(dose)0.2"
    assert_allclose(fp.lm("y ~ 0 + cut(dose, c(0, 0.1, 0.2, 0.3))", table).coef, [1.5, 5.5, 9.5])


@pytest.mark.parametrize("start", [pd.Timedelta(0), pd.Timestamp("2020-01-01")])
def test_one_value_does_not_change_a_columns_unit(start):
    hours = 24 * np.arange(20) + (np.arange(20) == 19)
    assert fp.lm("y ~ x", {"x": start + pd.to_timedelta(hours, "h"), "y": hours}).coef["x"] == pytest.approx(24)


def test_a_difference_of_zoned_times_is_in_days():
    table = {"t": pd.date_range("2021-01-01", periods=8, freq="h", tz="Asia/Tokyo"), "y": np.arange(8)}
    assert fp.lm("y ~ I(t - min(t))", table).coef.iloc[1] == pytest.approx(24)


def test_zones_are_never_mixed():
    plain = pd.date_range("2021-11-07 03:00", periods=8, freq="h")
    table = {"plain": plain, "zoned": plain.tz_localize("America/New_York"), "y": np.arange(8)}
    fit = fp.lm("y ~ zoned", table)
    assert_allclose(fit.predict({"zoned": table["zoned"].tz_convert("Asia/Tokyo")}), fit.fitted)
    assert_allclose(fit.predict({"zoned": ["2021-11-07 04:00", "2021-11-07 10:00Z"]}), [1, 2])
    with pytest.raises(fp.FormulapiError, match="skip or repeat"):
        fit.predict({"zoned": "2021-11-07 01:30"})
    for term in ["I(zoned - plain)", "I(zoned > plain)", "pmin(zoned, plain)", "I(plain > '2021-11-07 05:00Z')"]:
        with pytest.raises(fp.FormulapiError, match="tz_localize"):
            fp.lm(f"y ~ {term}", table)
    for name, new in [("plain", table["zoned"]), ("zoned", plain), ("plain", [plain[0], table["zoned"][0]])]:
        with pytest.raises(fp.FormulapiError, match="tz_localize"):
            fp.lm(f"y ~ {name}", table).predict({name: new})


def test_text_dates_reach_the_year_9999():
    fit = fp.lm("y ~ factor(x)", {"y": Y, "x": spread(*DATES)})
    assert fit.coef.index[2] == "factor(x)9999-12-31"
    assert_allclose(fit.predict({"x": ["1500-01-01", "9999-12-31"]}), [5, 6.5])


def test_matrix_columns_go_by_name():
    cars = fp.data("mtcars")
    fit, first = fp.lm("y ~ X", {"y": cars["mpg"], "X": cars[["wt", "hp"]]}), cars[:1]
    for new in (first[["hp", "wt"]], first[["wt", "hp"]].to_numpy(), pl.DataFrame({"hp": [110], "wt": [2.62]})):
        assert_allclose(fit.predict({"X": new}), 23.572329, rtol=1e-6)
    with pytest.raises(fp.FormulapiError, match="to_numpy"):
        fit.predict({"X": first[["wt", "qsec"]]})


@pytest.mark.parametrize(
    "term",
    [
        "I(dose * 10 <= 2)",
        "I(-dose >= -0.2)",
        "I(abs(dose) %in% c(0.1, 0.7))",
        "I(dose * 10 == max(dose) * 10)",
        "I(dose * 10 > limit * 10)",
        "floor(dose * 10)",
        "round(dose, 1)",
        "I(dose %/% 0.05)",
        "factor(dose * 100)",
        "cut(dose * 10, c(0, 2, 3.5, 7))",
    ],
)
def test_steps_of_float32_fall_where_those_of_its_decimals_do(term):
    doses = np.array([0.1, 0.2, 0.35, 0.7] * 2)
    narrow, wide = (
        fp.lm(f"y ~ {term}", {"y": Y, "dose": doses.astype(kind)}, env={"limit": kind(0.2)})
        for kind in (np.float32, np.float64)
    )
    pd.testing.assert_series_equal(narrow.coef, wide.coef)
    assert_allclose(pickle.loads(pickle.dumps(narrow)).predict({"dose": doses.astype(np.float32)}), wide.fitted)


def test_float32_equals_its_own_double():
    dose = np.float32([0.1, 0.2, 0.35, 0.7] * 2)
    assert fp.lm("y ~ 1", {"y": Y, "a": dose, "b": dose.astype(float)}, subset="a == b").nobs == 8


@pytest.mark.parametrize(
    "term",
    [
        "I(id - min(id))",
        "I(max(id) - id)",
        "I(id == max(id))",
        "factor(ifelse(x > 1, id, 0))",
        "factor(ifelse(x > 1, id, NA))",
        "factor(pmin(id, other))",
        "factor(pmax(ifelse(x > 1, id, NA), other, na.rm = TRUE))",
    ],
)
def test_choices_among_long_integers_are_exact(term):
    steps = np.array([7, 8, 9, 7, 8, 9, 7, 8])
    long, short = (
        fp.lm(f"y ~ {term}", {"y": Y, "x": np.arange(8), "id": start + steps, "other": start + steps[::-1]})
        for start in (2**60, 0)
    )
    assert_allclose(long.coef, short.coef)
