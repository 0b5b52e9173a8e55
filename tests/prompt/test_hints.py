"""A habit from Python, statsmodels or R gets an error with the right spelling."""

import io

import numpy as np
import pandas as pd
import polars as pl
import pytest

import formulapi as fp

DATA = pd.DataFrame(
    {"y": [1, 3, 2, 5.0], "x": [1, 2, np.nan, 4], "g": list("abab"), "CO(GT)": 1, "Temp (C)": 2, "empty": np.nan}
)


@pytest.mark.filterwarnings("ignore::formulapi.FormulapiWarning")
@pytest.mark.parametrize(
    ("code", "hint"),
    [
        ("I(x > 1 and x < 3)", "`and` as &"),
        ("x > 1 or x < 3", "`or` as |"),
        ("I(not x)", "`not` as !"),
        ("I(not (x > 1))", "as !"),
        ("I(g not in ['a'])", "`not` as !"),
        ("I(g in ['a'])", "`in` as %in%"),
        ("I(x is None)", "is.na(x)"),
        ("I(1 if x > 1 else 0)", "ifelse("),
        ("np.where(x > 1, 1, 0)", "ifelse("),
        ("net pay", "goes in backticks: `net pay`"),
        ("CO(GT)", "backticks: `CO(GT)`"),
        ("log(Temp (C))", "backticks: `Temp (C)`"),
        ("as.numeric(g)", "`g` is text"),
        ("empty", "`empty` is empty"),
        ("I(x - mean(x))", "na.rm = TRUE"),
        ("log(-x)", "defined at these values"),
    ],
)
def test_in_a_formula(code, hint):
    with pytest.raises(fp.FormulapiError) as caught:
        fp.lm(f"y ~ {code}", DATA)
    assert hint in str(caught.value)


@pytest.mark.parametrize("argument", ["subset", "weights", "offset"])
def test_a_polars_expression(argument):
    with pytest.raises(fp.FormulapiError, match=f'such as {argument}=".*not a Polars expression'):
        fp.lm("y ~ x", pl.DataFrame({"y": [1, 3, 2], "x": [1, 2, 3]}), **{argument: pl.col("x") > 1})


@pytest.mark.parametrize(
    ("text", "separator"),
    [
        ("y    x\n1    2\n", r"\s+"),
        ("y    x\tz\n1    2\t3\n", r"\s+"),
        ("y\tx\n1    2\n", r"\s+"),
        ("y\tx\tfull name\n1\t2\tA B\n", r"\t"),
    ],
)
def test_the_separator_that_is_advised_reads_the_file(text, separator):
    with pytest.raises(fp.FormulapiError) as caught:
        fp.lm("y ~ x", pd.read_csv(io.StringIO(text)))
    assert str(caught.value).endswith(f'"{separator}".')
    assert pd.read_csv(io.StringIO(text), sep=separator, engine="python")["x"].tolist() == [2]
