"""Bad input gets an error that names the cause and the way out."""

import io

import numpy as np
import pandas as pd
import polars as pl
import pytest

import formulapi as fp

CARS, IRIS = fp.data("mtcars"), fp.data("iris")


def refused(words):
    return pytest.raises(fp.FormulapiError, match=words)


@pytest.mark.parametrize(
    ("formula", "place"),
    [
        ("y ~ x +", 7),
        ("y ~ (x + z", 10),
        ("y ~ x z", 6),
        ("y ~ x + * z", 8),
        ("y = x", 2),
        ("y ~ x % 2", 6),
        ("名 ~ `x", 5),
    ],
)
def test_a_syntax_error_has_a_caret_under_the_place(formula, place):
    with pytest.raises(fp.FormulapiError) as caught:
        fp.lm(formula, CARS)
    assert str(caught.value).splitlines()[1:] == [f"    {formula}", "    " + " " * place + "^"]


@pytest.mark.parametrize(
    ("formula", "words"),
    [
        ("mpg ~ wt + (wt | cyl)", "mixed model.*not supported"),
        ("mpg ~ wt + Error(cyl)", "Error.*not supported"),
        ("mpg ~ s(wt)", "Smooth terms need gam"),
        ("~ wt", "needs a response"),
        ("mpg ~ 2 * wt", r"I\(2 \* x\)"),
        ("mpg ~ wt^0.5", r"I\(x\^0.5\)"),
        ("mpg ~ 'wt'", "backticks"),
        ("mpg ~ wt:offset(hp)", "interaction"),
        ("mpg ~ lg10(wt)", "Did you mean `log10`"),
        ("mpg ~ np.load('a')", "not a function"),
        ("mpg ~ __import__('os')", "not a function"),
        ("mpg ~ Q('wt')", "backticks"),
        ("mpg ~ poly(cyl, 3)", "less than the 3 distinct"),
        ("mpg ~ poly(wt, degre = 2)", "degre"),
        ("mpg ~ log(vs)", r"log\(vs\).*infinite.*Mazda RX4"),
        ("mpg ~ factor(wt > 0)", "only the level"),
        ("mpg ~ I(cyl == c(4, 6))", "%in%"),
        ("mpg ~ relevel(factor(cyl), ref = 6)", "in quotes"),
        ("mpg ~ I(wt - mean(ifelse(am, NA, wt)))", "na.rm = TRUE"),
        ("mpg ~ mean(wt)", "single value"),
        ("mpg ~ log(factor(cyl))", "factor"),
    ],
)
def test_bad_formulas(formula, words):
    with refused(words):
        fp.lm(formula, CARS)


@pytest.mark.parametrize(
    ("column", "written"),
    [
        ("Sepal Length", "Sepal.Length"),
        ("sepal_length", "Sepal.Length"),
        (" Sepal.Length ", "Sepal.Length"),
        ("2020", "X2020"),
    ],
)
def test_an_unknown_column_suggests_the_near_one(column, written):
    with refused(f"Did you mean `{column}`"):
        fp.lm(f"{written} ~ Species", IRIS.rename(columns={"Sepal.Length": column}))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("y;x\n1;2\n3;4", 'wrong separator.*sep=";"'),
        ("y;x\n1,5;2,5\n3,5;4,5", 'wrong separator.*sep=";"'),
        ("y\tx\n1\t2\n3\t4", "wrong separator"),
        ("y x\n1 2\n3 4", "wrong separator"),
        ("Survey of 2020,\n,\ny,x\n1,2\n3,4", "wrong header row.*row 2"),
        ("Survey\ny,x\n1,2\n3,4", "wrong header row"),
        ("1.5,2\n3,4\n5,6", "no header row"),
    ],
)
def test_a_misread_file_is_named_as_such(text, words):
    with refused(words):
        fp.lm("y ~ x", pd.read_csv(io.StringIO(text)))


@pytest.mark.parametrize(
    ("spell", "shown"),
    [
        (str, "pd.to_numeric"),
        ("{:,}".format, "'1,100'"),
        ("${}".format, r"'\$1100'"),
        ("{},5".format, "'1100,5'"),
        ("{}%".format, "%"),
        (lambda x: "?" if x == 930 else x, r"'\?'"),
    ],
)
@pytest.mark.parametrize("formula", ["mpg ~ hp", "hp ~ wt", "mpg ~ log(hp)", "mpg ~ I(hp > 100)"])
def test_numbers_read_as_text_are_shown(spell, shown, formula):
    with refused(shown):
        fp.lm(formula, CARS.assign(hp=[spell(int(value) * 10) for value in CARS["hp"]]))


def test_a_few_numeric_codes_or_an_explicit_factor_are_meant():
    text = CARS.astype({"cyl": int, "hp": int}).astype({"cyl": str, "hp": str})
    assert fp.lm("mpg ~ cyl", text).coef.index.tolist() == ["(Intercept)", "cyl6", "cyl8"]
    assert fp.lm("mpg ~ factor(hp)", text).rank == 22
    assert fp.lm("mpg ~ . - hp", text).nobs == 32
    np.testing.assert_allclose(fp.lm("mpg ~ as.numeric(hp)", text).coef, fp.lm("mpg ~ hp", CARS).coef)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"subset": np.arange(10)}, 'subset="train"'),
        ({"subset": [True, False]}, "2 values for 32 rows"),
        ({"subset": "0:5"}, "from 1 to 32"),
        ({"subset": "wt > 100"}, "picks none"),
        ({"weights": [1, 2, 3]}, "3 values"),
        ({"weights": pd.Series(np.ones(32))}, "to_numpy"),
        ({"weights": "0 * wt"}, "all weights are zero"),
        ({"na_action": "drop"}, "na.omit"),
        ({"contrasts": {"cyl": "contr.sum"}}, "not a factor"),
        ({"contrasts": {"factor(cyl)": "deviation"}}, "contr.sum"),
        ({"contrasts": {"factor(cyl)": np.eye(2)}}, "one row"),
        ({"tol": -1}, "tol"),
        ({"env": [1]}, "dict"),
    ],
)
def test_bad_arguments(options, words):
    with refused(words):
        fp.lm("mpg ~ wt + factor(cyl)", CARS, **options)


@pytest.mark.parametrize(
    ("data", "words"),
    [
        ("cars.csv", "read_csv"),
        (pl.from_pandas(CARS).lazy(), "collect"),
        ({"mpg": [1, 2, 3], "wt": [1, 2]}, "differ in length"),
        (pd.concat([CARS, CARS[["wt"]]], axis=1), "several columns named `wt`"),
        (CARS.set_index("wt"), "reset_index"),
        (CARS.assign(wt=CARS["wt"] * 1j), "complex"),
        (CARS.assign(wt=[[1]] * 32), "containers"),
        (CARS.head(0), "has none"),
    ],
)
def test_bad_tables(data, words):
    with refused(words):
        fp.lm("mpg ~ wt", data)


@pytest.mark.parametrize(
    ("newdata", "words"),
    [
        ({"wt": "3,5", "cyl": 4}, "`wt` was fitted as numbers"),
        ({"wt": 3, "cyl": 5}, "'5'.*levels are '4', '6', '8'"),
        ({"Wt": 3, "cyl": 4}, "Did you mean `Wt`"),
        ([3, 4], "dict"),
    ],
)
def test_bad_new_data(newdata, words):
    with refused(words):
        fp.lm("mpg ~ wt + factor(cyl)", CARS).predict(newdata)
