"""The Python that is written: its form, its safety, and the errors for bad scripts."""

import ast
import shutil
import subprocess
from pathlib import Path

import pytest

import formulapi as fp
from formulapi._support import limits
from formulapi.porting import known, signatures

from .generate import PRELUDE
from .record import written_cases

SCRIPT = """# Stopping distances
d <- cars  # a copy
d$log.dist <- log(d$dist)

fit <- lm(log.dist ~ speed, data = d,
          subset = speed > 5)  # without the slowest
summary(fit)$r.sq
for (power in 1:2) {
  # a mean of powers
  print(mean(d$speed^power))
}
"""

PYTHON = """import formulapi as fp
import numpy as np
from formulapi.r import lm, mean, show, summary

# Stopping distances
cars = fp.data("cars")
d = cars  # a copy
d = d.assign(**{"log.dist": np.log(d["dist"])})

fit = lm("log.dist ~ speed", data=d, subset="speed > 5")  # without the slowest
show(summary(fit).r_squared)
for power in range(1, 3):
    # a mean of powers
    show(mean(d["speed"] ** power))
"""


def test_the_port_keeps_names_comments_and_order():
    port = fp.port(SCRIPT.replace("\n", "\r\n"))
    assert (port.text, port.left, port.count()) == (PYTHON, (), "5 of 5 statements ported; 0 left.")


def test_every_function_that_is_listed_exists():
    assert [name for name in known.RESULTS if not hasattr(fp.r, signatures.python_function(name))] == []


@pytest.mark.skipif(not shutil.which("ruff"), reason="ruff is a development tool")
def test_ports_pass_ruffs_default_checks(tmp_path):
    for number, ((_, code),) in enumerate(written_cases()):
        (tmp_path / f"port_{number}.py").write_text(fp.port(f"{PRELUDE}\n{code}").text, encoding="utf-8")
    found = subprocess.run(
        ["ruff", "check", "--isolated", "--no-cache", "."], cwd=tmp_path, capture_output=True, text=True
    )
    assert found.returncode == 0, found.stdout


@pytest.mark.parametrize(
    "text", ['"); import os; ("', "\\", "a\nimport os", "\r\x0c\u2028\u202e", "{x}%s'''", "\x1b[2J", "é\U0001f600"]
)
def test_text_stays_text(text):
    literal = "".join(f"\\U{ord(each):08x}" for each in text)
    line = text.replace("\n", " ").replace("\r", " ")
    python, _ = fp.port(
        f'# coding: utf-7 {line}\nx <- "{literal}" # noqa {line}\ny <- list("{literal}" = 1)\nodd("{literal}")'
    )
    scope = {}
    exec(python.encode(), scope)  # noqa: S102
    assert (scope["x"], scope["y"], len(ast.parse(python).body)) == (text, {text: 1}, 2)
    assert not set(python) & set("\r\x0c\u2028\u202e\x1b")


def test_names_that_python_would_confuse_stay_apart():
    scope, names = {}, ["a.b", "a_b", "`a b`", "`__name__`", "None"]
    lines = [*(f"{name} <- {2**place}" for place, name in enumerate(names)), f"total <- {' + '.join(names)}"]
    exec(fp.port("\n".join(lines)).text, scope)  # noqa: S102
    assert (scope["total"], scope["a_b"]) == (31, 2)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x <- 1\ny <- (2 +\n3", r"Line 2: This \( is never closed"),
        ("x <- 1\n\nlm(y ~ x data)", "Line 3: Unexpected 'data'"),
        ('x <- "open\n', 'Line 1: This " is never closed'),
        ("if (x) 1\nelse 2", "Line 2: Unexpected 'else'"),
        ("x <- 1 +", "Line 1: Unexpected end"),
        ("x <- 2)", r"Line 1: Unexpected '\)'"),
        ("x <- “a”", "Line 1: Unexpected '“'"),
        ("(" * 500 + "1" + ")" * 500, "nested more than"),
        ("x" + " |> f()" * 5000, "nested more than"),
        ("#" * (limits.SCRIPT_LENGTH + 1), "longer than the limit"),
        (Path("a.R"), "read_text"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_script_gets_the_line_and_the_cause(text, message):
    with pytest.raises(fp.FormulapiError, match=message):
        fp.port(text)


@pytest.mark.parametrize("text", ["x <- " + "is.finite(" * 30 + "1" + ")" * 30, "for (i in 1:2) " * 30 + "x <- i"])
def test_nesting_that_would_take_too_long_is_left(text):
    assert [each.reason for each in fp.port(text).left] == ["it is nested too deeply"]


def test_a_scripts_own_method_of_predict_serves_best_subsets():
    # R's `$call` is only this at the top level, so record.R cannot run it. The numbers are Rscript's.
    text = """predict.regsubsets <- function(object, newdata, id, ...) {
  picked <- coef(object, id = id)
  model.matrix(as.formula(object$call[[2]]), newdata)[, names(picked)] %*% picked
}
library(leaps); r <- predict(regsubsets(mpg ~ ., data = mtcars), mtcars[1:3, ], id = 2)"""
    scope = {}
    exec(fp.port(text).text, scope)  # noqa: S102
    assert scope["r"].to_numpy().ravel() == pytest.approx([22.279145, 21.465447, 26.252026])
