"""A habit from Python, statsmodels or R gets an error with the right spelling."""

import io
import traceback

import numpy as np
import pandas as pd
import polars as pl
import pytest

import formulapi as fp
from formulapi import r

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
        ("s(x)", "need gam"),
        ("lo(x)", "need gam"),
        ("ploy(x, 2)", "Did you mean `poly`"),
        ("factr(g)", "Did you mean `factor`"),
        ("logit(x)", "know. A formula can call"),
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


CARS = fp.data("mtcars")
FITS = [fp.lm("mpg ~ wt", CARS), fp.glm("am ~ wt", "binomial", CARS)]


@pytest.mark.parametrize(
    ("fit", "name"),
    [
        (fit, names.split()[0])
        for fit in FITS
        for cls in type(fit).__mro__
        for names in vars(cls).get("_foreign_names", ())
    ],
    ids=lambda each: each if isinstance(each, str) else type(each).__name__,
)
def test_the_code_advised_for_an_attribute_runs(fit, name):
    assert not hasattr(fit, name)
    with pytest.raises(fp.FormulapiError) as caught:
        getattr(fit, name)
    variables = {"fp": fp, "fit": fit, "newdata": CARS, "data": CARS, "formula": "mpg ~ wt", "hypothesis": "wt = 0"}
    assert eval(str(caught.value).partition("Write: ")[2], variables) is not None  # noqa: S307


def test_a_fit_is_advised_only_what_it_has():
    with pytest.raises(AttributeError, match="object has no attribute 'rsquared'"):
        _ = fp.rq("mpg ~ wt", data=CARS).rsquared


def test_a_bug_in_a_property_is_not_hidden(monkeypatch):
    monkeypatch.setattr(fp.LinearFit, "sigma", property(lambda fit: fit._model.absent))
    with pytest.raises(AttributeError, match="absent"):
        _ = FITS[0].sigma


@pytest.mark.parametrize(
    ("name", "hint"),
    [
        ("summary", "write fit.summary(). R's spelling comes with: from formulapi.r import summary"),
        ("AIC", "write fit.aic."),
        ("TukeyHSD", "Write fp.tukey_hsd."),
        ("Anova", "Write fp.partial_anova."),
        ("read_csv", "from formulapi.r import read_csv"),
        ("OLS", "Write fp.lm("),
        ("FormulaRegressor", "from formulapi.sklearn import"),
        ("cross_validation", "Did you mean `cross_validate`?"),
    ],
)
def test_a_function_of_another_name(name, hint):
    with pytest.raises(AttributeError) as caught:
        getattr(fp, name)
    assert hint in str(caught.value)


OTHER_METHODS = """gamm nlme nlmer rlmer blmer glmmTMB felm pglm clm clmm lrm lmm
tsls gnls nlrq lqs gee lmrob glmrob hetglm ctree arfima ets mancova betabinomial z_test adf_test"""


@pytest.mark.parametrize("package", [fp, r], ids=["formulapi", "r"])
@pytest.mark.parametrize("name", OTHER_METHODS.split())
def test_another_method_is_not_taken_for_a_slip(package, name):
    with pytest.raises(fp.FormulapiError) as caught:
        getattr(package, name)
    assert "Did you mean" not in "".join(traceback.format_exception_only(caught.value))
    assert caught.value.name is None  # from which Python makes its own guess


@pytest.mark.parametrize("package", [fp, r], ids=["formulapi", "r"])
@pytest.mark.parametrize(
    ("name", "meant"),
    [("gml", "glm"), ("lmre", "lmer"), ("emeans", "emmeans"), ("ttest", "t_test"), ("multinomial", "multinom")],
)
def test_a_slip_of_the_keys_gets_its_spelling(package, name, meant):
    with pytest.raises(AttributeError, match=f"Did you mean `{meant}`"):
        getattr(package, name)
