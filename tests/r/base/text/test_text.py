"""Text and printing, against what R printed for cases.R, and the cases that are refused."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import formulapi as fp
from formulapi import r

CASES = json.loads((Path(__file__).parent / "cases.json").read_text(encoding="utf-8"))
SCOPE = {name: getattr(r, name) for name in r.__all__} | {"np": np, "pd": pd, "cc": r.c, "Inf": np.inf}
SCOPE |= {name: fp.data(name) for name in ("cars", "iris", "mtcars", "airquality", "chickwts")}
SCOPE |= {"column": lambda table, name: table[name]}
SCOPE["BOD"] = pd.DataFrame({"Time": [1.0, 2, 3, 4, 5, 7], "demand": [8.3, 10.3, 19, 16, 15.6, 19.8]})


@pytest.mark.parametrize("case", CASES, ids=[case["python"][:60] for case in CASES])
def test_the_output_is_that_of_r(case, capsys):
    eval(case["python"], SCOPE)  # noqa: S307
    assert capsys.readouterr().out == case["output"]


@pytest.mark.parametrize(
    ("code", "words"),
    [
        (r"gsub('\\<a', '', 'a')", "reads otherwise"),
        (r"gsub('[\\w]', '', 'a')", "between brackets"),
        ("gsub('(?=a)', '', 'a')", "reads otherwise"),
        ("sub('a|ab', '', 'abc')", "longer match"),
        ("gsub('b*', 'X', 'abc')", "empty text"),
        ("grepl('[[:alpha:]]', 'é')", "locale"),
        ("grepl('(', 'a')", "not valid"),
        (r"sub('(a)', '\\U\\1', 'a', perl=True)", "in the replacement"),
        ("strsplit('aab', '^a')", "cuts off"),
        ("sprintf('%d', 1.5)", "cannot write"),
        ("sprintf('%d', factor(['a']))", "cannot write"),
        ("sprintf('%s %s', 1)", "more than 1"),
        ("sprintf('5%', 1)", "not supported"),
        ("sprintf('%d%d', [1, 2], [1, 2, 3])", "recycled"),
        ("formatC(3.6, format='d')", "cannot write"),
        ("formatC(3.6, format='fg')", "one of"),
        ("paste(cars)", "not a table"),
        ("cat({'a': 1})", "not a list"),
        ("cat('a' * 50, 'b' * 50, fill=True)", "wrap"),
        ("nchar(factor(['a']))", "as_character"),
        ("show(lm('dist ~ speed', cars), digits=3)", "own digits"),
        ("show(pd.Timestamp('2020-01-01 10:00'))", "times of day"),
    ],
)
def test_what_would_differ_from_r_is_refused(code, words):
    with pytest.raises(fp.FormulapiError, match=words):
        eval(code, SCOPE)  # noqa: S307


def test_scalars_give_scalars():
    results = [r.paste("a", 1), r.sprintf("%d", np.int64(2)), r.format_(2.5), r.nchar("ab"), r.grepl("a", "a")]
    assert [type(each) for each in results] == [str, str, str, int, bool]


def test_missing_values_of_every_column_type(capsys):
    columns = {"a": ["x", None], "f": pd.Categorical([None, "u"]), "l": pd.array([None, True])}
    r.show(pd.DataFrame(columns | {"d": pd.to_datetime(["2020-01-01", None]), "i": pd.array([1, None])}))
    assert capsys.readouterr().out.splitlines() == [
        "     a    f    l          d  i",
        "1    x <NA>   NA 2020-01-01  1",
        "2 <NA>    u TRUE       <NA> NA",
    ]


def test_a_result_prints_as_itself(capsys):
    fit = r.lm("dist ~ speed", fp.data("cars"))
    r.show(r.anova(fit))
    assert capsys.readouterr().out == f"{r.anova(fit)}\n"


def test_a_terminal_is_not_sent_control_characters(capsys):
    r.cat("\x1b[2J")
    r.message("\x1b[2J", 1.5)
    assert capsys.readouterr() == ("\\033[2J", "\\033[2J1.5\n")
