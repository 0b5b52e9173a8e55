"""`formulapi port`: its files, its exit codes and its check."""

import json
import shutil
from pathlib import Path

import nbformat
import pytest

import formulapi as fp
from formulapi import r
from formulapi.__main__ import main
from formulapi.porting import check, probe
from formulapi.porting.script import translate

DOCUMENT = """---
title: Cars
---

```{r setup}
knitr::opts_chunk$set(echo = TRUE)
fit <- lm(dist ~ speed, cars)
```

The slope is `r coef(fit)[2]`.

```{r, eval=FALSE}
not R at all
```

```{r}
#| label: slope
slope <- coef(fit)[[2]]
unheard_of()
```
"""


@pytest.fixture(autouse=True)
def _in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("text", "code", "ending"),
    [
        ("x <- 1", 0, "1 of 1 statements ported; 0 left.\n"),
        ("x <- odd()\ny <- 2", 1, "1 of 2 statements ported; 1 left.\n"),
    ],
)
def test_it_writes_only_its_output_and_ends_with_a_count(text, code, ending, capsys):
    Path("a.R").write_text(text)
    assert main(["port", "a.R"]) == code
    assert capsys.readouterr().out.endswith(ending)
    assert sorted(each.name for each in Path().iterdir()) == ["a.R", "a.py"]


@pytest.mark.parametrize(("name", "text"), [("a.R", "x <- ("), ("a.txt", "x <- 1"), ("a.Rmd", "```{r}\nx <- 1")])
def test_a_bad_file_writes_nothing(name, text, capsys):
    Path(name).write_text(text)
    assert main(["port", name]) == main(["port", "absent.R"]) == 2
    assert capsys.readouterr().err.count("formulapi port: ") == 2
    assert [each.name for each in Path().iterdir()] == [name]


def test_a_file_is_replaced_only_by_name():
    Path("a.R").write_text("x <- 1")
    Path("a.py").write_text("edited")
    assert main(["port", "a.R"]) == main(["port", "a.R", "-o", "a.R"]) == 2
    assert (Path("a.py").read_text(), Path("a.R").read_text()) == ("edited", "x <- 1")
    assert main(["port", "a.R", "-o", "a.py"]) == 0
    assert Path("a.py").read_text() == "x = 1\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_scripts_are_read_as_editors_save_them(encoding):
    Path("a.R").write_bytes('x <- "é"\r\n'.encode(encoding))
    main(["port", "a.R"])
    assert Path("a.py").read_text(encoding="utf-8") == 'x = "é"\n'


def test_a_data_file_beside_the_script_gives_attach_its_columns():
    Path("data").mkdir()
    Path("data/d.csv").write_text("pi,y\n3,4\n")
    Path("data/a.R").write_text('attach(read.csv("d.csv")); x <- pi * T')
    assert main(["port", "data/a.R"]) == 0
    assert 'pi = attached["pi"]\nx = pi * True\n' in Path("data/a.py").read_text()


@pytest.mark.parametrize("name", ["a.Rmd", "a.qmd"])
def test_a_document_becomes_a_notebook_with_its_prose(name, capsys):
    Path(name).write_text(DOCUMENT)
    assert main(["port", name]) == 1
    assert "line 19: `unheard_of` is not ported" in capsys.readouterr().out
    nbformat.validate(nbformat.read("a.ipynb", 4))
    cells = [(each["cell_type"], "".join(each["source"])) for each in json.loads(Path("a.ipynb").read_text())["cells"]]
    assert [kind for kind, _ in cells] == ["markdown", "code", "code", "markdown", "code"]
    assert cells[3][1] == "The slope is `r coef(fit)[2]`.\n\n```{r, eval=FALSE}\nnot R at all\n```"
    scope = {}
    exec("\n".join(source for kind, source in cells if kind == "code"), scope)  # noqa: S102
    assert scope["slope"] == pytest.approx(3.932409)


@pytest.mark.parametrize(
    ("theirs", "ours", "is_equal"),
    [
        ("[1] 3.142 2", "a b\n3.141593 2", True),
        ("Call:\nlm(d[1:9, ])\n\n1e-17 <2e-16", "0 <2e-16", True),
        ("0.0123", "0.0126", False),
        ("5 5", "5", False),
        ("12", "13", False),
        ("-1.5", "1.5", False),
    ],
)
def test_printed_numbers_compare_to_the_digits_shown(theirs, ours, is_equal):
    assert (check.printed_difference(theirs, ours) == "") == is_equal


RUNS = {}


def run_once(command, lines, folder, run=check._run):
    """The cases share their Python, whose process is slow to start. Each has its own Rscript."""
    if (key := (*command, *lines)) not in RUNS:
        RUNS[key] = run(command, lines, folder)
    return RUNS[key]


def recorded_r(*sections):
    """In the place of R: what probe.R writes, which is each statement's output and then its variables."""
    output = "".join(f"{printed}{check.MARK}{variables}{check.MARK}" for printed, variables in sections)
    script = Path("Rscript")
    script.write_text(f"#!/bin/sh\ncat <<'END'\n{output}\nEND\necho 'Error: it broke' >&2")
    script.chmod(0o700)
    return str(script.resolve())


@pytest.mark.skipif(not shutil.which("sh"), reason="needs a shell")
@pytest.mark.parametrize(
    ("sections", "expected"),
    [
        ([("", "1 1 2\n"), ("[1] 1.5\n", "")], "1 values of variables and 1 printed numbers agree with R."),
        ([("", "1 1 3\n"), ("[1] 9\n", "")], "line 1: x <- 1:2\nNumber 2 of `x` is 3 in R, and 2 in Python."),
        ([("", "1 1 2\n"), ("[1] 1.7\n", "")], "line 2: mean(x)\nR prints 1.7, and Python does not."),
        ([("", "1 1 2\n")], "line 2: mean(x)\nR stops here: Error: it broke"),
    ],
)
def test_the_check_names_the_first_statement_that_differs(sections, expected, monkeypatch):
    monkeypatch.setattr(check, "_run", run_once)
    monkeypatch.setattr(shutil, "which", lambda _: recorded_r(*sections))
    assert expected in str(check.compare(translate([(1, "x <- 1:2\nmean(x)")], Path()), Path()))


@pytest.mark.skipif(not shutil.which("sh"), reason="needs a shell")
def test_the_check_does_not_look_for_the_numbers_of_a_help_page(monkeypatch):
    monkeypatch.setattr(shutil, "which", lambda _: recorded_r(("The data are from 1974.\n", "")))
    assert not check.compare(translate([(1, "?mtcars")], Path()), Path()).difference


def test_the_check_reads_the_parts_of_a_discriminant_s_prediction():
    iris = fp.data("iris")
    found = r.predict(r.lda("Species ~ Sepal.Length + Sepal.Width", iris), iris[:3])
    assert probe.numbers_of(found) == [*found.posterior.to_numpy().ravel("F"), *found.x.to_numpy().ravel("F")]


def test_the_check_says_that_it_needs_r(monkeypatch, capsys):
    monkeypatch.setattr(shutil, "which", lambda _: None)
    Path("a.R").write_text("x <- 1")
    assert main(["port", "a.R", "--check"]) == 2
    assert "--check needs R" in capsys.readouterr().err
