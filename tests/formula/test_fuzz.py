"""Any string gives a result or a FormulapiError, and input past a limit is refused."""

import contextlib
import subprocess
import sys
import warnings

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, reject, settings, strategies as st

import formulapi as fp
from formulapi.formula.deparse import deparse
from formulapi.formula.parser import parse_expression
from tests.strategies import expressions

RANDOM = np.random.default_rng(0)
DATA = pd.DataFrame({name: RANDOM.uniform(1, 9, 12) for name in ("y", "x", "net pay", "é", "class")}).assign(
    z=RANDOM.normal(size=12),
    g=list("abc") * 4,
    o=pd.Categorical(list("lmhh") * 3, list("lmh"), ordered=True),
    t=[True, False] * 6,
    day=pd.date_range("2020-01-01", periods=12),
    gaps=[1, None, 3] * 4,
)
ENV = {"table": DATA[["x", "g"]], "vector": [2, 4, 6], "half": lambda values: values / 2}


def gives_a_result_or_our_error(formula, **options):
    with contextlib.suppress(fp.FormulapiError), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        fit = fp.lm(formula, DATA, env=ENV, **options)
        assert "Residual standard error" in str(fit.summary())
        assert len(fit.predict(DATA.head(3), interval="confidence")) == 3


@settings(max_examples=300)
@given(st.text() | st.text("yxg~+-*/:^()[]`'\"\\,=$%.01 \n"))
def test_any_text(text):
    gives_a_result_or_our_error(text)
    gives_a_result_or_our_error(f"y ~ {text}")


@settings(max_examples=800)
@given(expressions)
def test_any_expression_in_any_place(code):
    gives_a_result_or_our_error(f"y ~ {code}")
    gives_a_result_or_our_error(f"{code} ~ x")
    for argument in ("subset", "weights"):
        gives_a_result_or_our_error("y ~ x", **{argument: code})


@settings(max_examples=300)
@given(expressions, st.integers(20, 80))
def test_deparsed_text_parses_to_the_same_tree(code, cutoff):
    try:
        tree = parse_expression(code)
    except fp.FormulapiError:
        reject()
    assert parse_expression(deparse(tree)) == parse_expression(deparse(tree, cutoff)) == tree


PAST_LIMITS = """
import resource
import numpy as np, pandas as pd, formulapi as fp
n = 200_000
rows = np.arange(n)
data = pd.DataFrame({"y": rows % 7, "x": rows / n, "id": [f"id{i}" for i in rows], "k": rows % 100})
many = " + ".join(f"I(x^{i})" for i in range(40))
resource.setrlimit(resource.RLIMIT_DATA, (2**31, 2**31))
for formula in [
    "x + " * 100_000 + "x", "(" * 5000 + "x" + ")" * 5000, "-" * 5000 + "x", "I(" + "x^" * 5000 + "x)",
    "x" + "[1]" * 5000, f"({many})^40", many.replace("+", "*"), "id", "factor(x)",
    "factor(k) * factor(k + 1)", "interaction(k, k, k, k, k)",
    "I(x %in% 1:1e12)", "rep(x, 1e9)", "seq(0, 1, by = 1e-12)", "poly(x, 1e6)", "poly(x, k, y, degree = 100)",
    "ns(x, df = 1e9)", "bs(x, degree = 1e6)", "cut(x, 1e9)", "C(k, contr.sum(1e6))", "ordered(k)",
]:
    try:
        fp.lm("y ~ " + formula, data)
    except fp.FormulapiError:
        print("refused")
"""


@pytest.mark.skipif(sys.platform != "linux", reason="the memory cap is Linux's")
def test_input_past_the_limits_is_refused_under_a_memory_cap():
    result = subprocess.run([sys.executable, "-c", PAST_LIMITS], capture_output=True, text=True)
    assert result.stdout.split() == ["refused"] * 21, result.stderr


def test_two_thousand_predictors_are_within_the_limits():
    values = np.random.default_rng(1).normal(size=(2100, 2001))
    data = pd.DataFrame(values).add_prefix("x")
    fit = fp.lm("x0 ~ " + " + ".join(data.columns[1:]), data)
    assert fit.rank == 2001
    assert np.abs(fit.residuals @ values[:, 1:]).max() < 1e-9
    assert "x2000" in str(fit.summary())
