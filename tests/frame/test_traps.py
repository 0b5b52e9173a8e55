"""Variables, functions and labels that could silently mean something else."""

import functools
import io

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import formulapi as fp
from formulapi import r

CARS = fp.data("cars")
FORMULA = "dist ~ poly(speed, degree)"
LIBRARIES = [dict, pd.DataFrame, pl.DataFrame, pa.table, lambda d: pd.DataFrame(d).astype({"g": "category"})]


@pytest.mark.parametrize("kind", ["lambda", "def"])
def test_a_kept_closure_does_not_read_a_later_call_s_variable(kind):
    kept = []

    def register(degree):
        def rank():
            return fp.lm(FORMULA, CARS).rank

        kept.append({"def": rank, "lambda": lambda: fp.lm(FORMULA, CARS).rank}[kind])
        return kept[0]()

    assert register(2) == 3
    with pytest.raises(fp.FormulapiError, match="env="):
        register(5)


def test_a_closure_that_a_branch_may_have_skipped_is_refused_at_every_call():
    """The first call cannot be told from a later one that finds the closure stored and never run."""
    kept = []

    def register(degree):
        if not kept:
            kept.append(lambda: fp.lm(FORMULA, CARS).rank)
        return kept[0]()

    for degree in 2, 5:
        with pytest.raises(fp.FormulapiError, match="env="):
            register(degree)


def test_closures_of_the_running_call_read_its_variable():
    def ranks(degree):
        several = [lambda: fp.lm(FORMULA, CARS).rank for _ in range(2)]
        return [each() for each in several] + [CARS.pipe(lambda d: fp.lm(FORMULA, d).rank)]

    assert [ranks(degree) for degree in (1, 2, 3)] == [[2] * 3, [3] * 3, [4] * 3]


def test_a_function_may_mention_a_variable_not_yet_set():
    def doubled(x):
        return 2 * x if len(x) else fit.coef

    fit = fp.lm("dist ~ doubled(speed)", CARS, env={"doubled": doubled})
    assert fit.coef.iloc[1] == pytest.approx(3.932409 / 2)


def test_a_function_s_defaults_are_frozen():
    scale = [2.0]

    def scaled(x, by=scale, *, again=scale):
        return x * by[0] * again[0]

    fits = [fp.lm("dist ~ f(speed)", CARS, env={"f": f}) for f in (scaled, functools.partial(scaled, by=scale))]
    scale[0] = 7.0
    assert [fit.update().coef.iloc[1] for fit in fits] == pytest.approx([3.932409 / 4] * 2)


@pytest.mark.parametrize("term", ["-id", "abs(-id)", "floor(id)", "round(id)"])
def test_long_integers_keep_their_last_digit(term):
    data = {"id": 2**60 + np.arange(6) % 3, "y": [1, 2, 4, 3, 4, 8]}
    assert fp.lm(f"y ~ factor({term})", data).fitted.tolist() == pytest.approx([2, 3, 6] * 2)


@pytest.mark.parametrize("library", LIBRARIES)
def test_an_accent_has_one_spelling(library):
    data = library({"g": ["Gen\u00e8ve", "Gene\u0300ve", "Gen\u00e8ve", "Bern", "Bern"], "y": [4, 5, 6, 1, 3]})
    fit = fp.lm("y ~ g", data)
    assert fit.coef.tolist() == pytest.approx([2, 3])
    assert fit.predict({"g": "Gene\u0300ve"}).item() == pytest.approx(5)
    assert fp.lm("y ~ 1", data, subset="g == 'Gene\u0300ve'").nobs == 3
    assert r.factor(["\u00e8", "e\u0300"]).codes.tolist() == [0, 0]


@pytest.mark.parametrize("library", LIBRARIES)
@pytest.mark.parametrize("blank", ["", " "])
def test_blank_cells_are_not_a_group(library, blank):
    data = library({"g": ["a", "b", blank, "a", "b"], "y": [1, 4, 90, 3, 6]})
    for formula in ("y ~ g", "y ~ factor(g)"):
        with pytest.raises(fp.FormulapiError, match="blank in 1 row"):
            fp.lm(formula, data)
    assert fp.lm("y ~ g", data, subset=f"g != '{blank}'").coef.tolist() == pytest.approx([2, 3])
    assert fp.lm(f"y ~ relevel(factor(g), '{blank}')", data).coef.tolist() == pytest.approx([90, -88, -85])
    assert fp.lm("y ~ ifelse(g == 'a', 'a', '')", data).coef.iloc[0] == pytest.approx(100 / 3)


def test_only_a_misplaced_header_is_blamed():
    fit = fp.lm("y ~ treated", {"y": [1, 2, 4], "treated": [0, 1, 1]})
    with pytest.raises(fp.FormulapiError, match="Its columns are"):
        fit.predict({"x": [1.5, 2], "arm": ["treated", "control"]})
    with pytest.raises(fp.FormulapiError, match="wrong header row"):
        fit.predict(pd.read_csv(io.StringIO("Trial,\ny,treated\n1,0\n2,1")))


@pytest.mark.parametrize(
    ("options", "name"),
    [
        ({"interval": "confidence", "n_boot": 2000}, "n_boot"),
        ({"n_boot": 99}, "n_boot"),
        ({"side": "lower"}, "side"),
        ({"interval": "prediction", "content": 0.8}, "content"),
    ],
)
def test_an_argument_of_predict_without_effect_is_refused(options, name):
    with pytest.raises(fp.FormulapiError, match=f"`{name}` has no effect"):
        fp.lm("dist ~ speed", CARS).predict({"speed": 3}, **options)
