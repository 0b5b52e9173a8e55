"""Replays the Python port of a recorded R script and compares each result with R's answer."""

import contextlib
import difflib
import io
import json
import re
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

import formulapi as fp
import formulapi.r

NUMBER = re.compile(r"\d+(?:\.(\d+))?(?:e([-+]\d+))?")
CALL = re.compile(
    r"^(?:Call:|Fit:|(?:Generalized l|L)inear mixed model fit).*?(?=\n\n)|^   data: [^\n]*|^data:  [^\n]*", re.M | re.S
)
DTYPES = {"double": "float64", "integer": "Int64", "logical": "boolean", "character": "object"}
INFINITY = 1e308  # JSON has no infinity


def load_column(column):
    if column["type"] in ("factor", "ordered"):
        return pd.Series(pd.Categorical(column["values"], column["levels"], column["type"] == "ordered"))
    series = pd.Series(column["values"], dtype=DTYPES[column["type"]])
    return series if series.hasnans or column["type"] == "double" else pd.Series(series.tolist())


def load_data(path):
    stored = json.loads(path.read_text(encoding="utf-8"))
    if "vector" in stored:
        return load_column(stored["vector"])
    return pd.DataFrame({c["name"]: load_column(c) for c in stored["columns"]}).set_axis(stored["rows"])


def same_line(got, want):
    """Equal, or the same layout with numbers one unit apart in the last digit (a rounding tie)."""
    if re.sub(r"\d", "0", got) != re.sub(r"\d", "0", want):
        return False
    return all(
        abs(float(a[0]) - float(b[0])) <= (1.01 * 10.0 ** (int(b[2] or 0) - len(b[1])) if b[1] else 0)
        for a, b in zip(NUMBER.finditer(got), NUMBER.finditer(want), strict=True)
    )


def text_fault(value, step):
    def lines(text):
        text = text if step.get("verbatim") else CALL.sub("Call", text)
        return [line.rstrip() for line in text.strip("\n").splitlines()]

    got, want = lines(str(value)), lines(step["text"])
    if len(got) == len(want) and all(map(same_line, got, want)):
        return None
    return "\n".join(difflib.unified_diff(want, got, "R", "formulapi", lineterm="", n=1))


def value_fault(value, step):
    want = np.array(step["values"], dtype=float)
    got = np.asarray(value, dtype=float).ravel().clip(-INFINITY, INFINITY)
    if got.shape != want.shape:
        return f"{got.size} values, R has {want.size}"
    labelled = isinstance(value, pd.Series | pd.DataFrame)
    for key, axis in (("rows", "index"), ("columns", "columns")):
        if step.get(key) and (want.size > 1 or labelled):
            labels = [str(label) for label in getattr(value, axis, [])] if labelled else []
            if labels != step[key]:
                return f"{key} {labels[:12]}, R has {step[key][:12]}"
    floor = step["rtol"] * 1e-3 * np.abs(want[np.abs(want) < INFINITY]).max(initial=0)
    close = np.isclose(got, want, rtol=step["rtol"], atol=floor, equal_nan=True)
    if close.all():
        return None
    first = int(np.argmin(close))
    return f"value {first} is {got[first]!r}, R has {want[first]!r} ({(~close).sum()} of {want.size} differ)"


def step_fault(step, scope):
    try:
        if "text" not in step and "values" not in step:
            exec(step["python"], scope)  # noqa: S102
            return "was not refused" if "refused" in step else None
        value = eval(step["python"], scope)  # noqa: S307
    except fp.FormulapiError as error:
        return None if "refused" in step and step["refused"] in str(error) else f"refused: {error}"
    return text_fault(value, step) if "text" in step else value_fault(value, step)


def output(function):
    """What a function prints."""
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        function()
    return printed.getvalue()


def faults(recording: Path):
    """A description of each step of the recording whose result is not R's."""
    script = json.loads(recording.read_text(encoding="utf-8"))
    scope = {"np": np, "pd": pd, "fp": fp, "output": output}
    scope |= {name: value for name, value in vars(formulapi.r).items() if callable(value)}
    scope |= {name: load_data(recording.parents[1] / "data" / f"{name}.json") for name in script["data"]}
    with warnings.catch_warnings(), contextlib.redirect_stdout(io.StringIO()):
        warnings.simplefilter("ignore", fp.FormulapiWarning)
        found = [(step, step_fault(step, scope)) for step in script["steps"]]
    return [f"{recording.stem}.R:{step['line']}: {step['python']}\n{why}" for step, why in found if why]
