"""Ports a recorded program, runs it statement by statement, and compares each value with R's."""

import contextlib
import io
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

import formulapi as fp
from formulapi.porting.script import translate
from formulapi.r.base.values.cells import cells_of, entries, is_frame, is_list, tabled, texts

from .generate import PRELUDE


def difference(value, wanted):
    value = tabled(value.coef if isinstance(value, fp.Fit) else value)
    if "parts" in wanted:
        if not (is_list(value) or is_frame(value)) or len(found := entries(value)) != len(wanted["parts"]):
            return "not such a list"
        if wanted["names"] and [name for name, _ in found] != [name or "" for name in wanted["names"]]:
            return f"names {[name for name, _ in found]}, not {wanted['names']}"
        return next(filter(None, map(difference, (each for _, each in found), wanted["parts"])), "")
    if is_list(value) or is_frame(value):
        return "a list"
    cells = cells_of(value)
    if len(cells.values) != len(wanted["values"]):
        return f"{len(cells.values)} values, not {len(wanted['values'])}"
    if not wanted["values"]:
        return ""
    if len(cells.values) > 1 and list(cells.shape) != (wanted["dim"] or [len(cells.values)]):
        return f"the shape {cells.shape}, not {wanted['dim']}"
    if wanted["levels"] != (list(cells.values.categories) if isinstance(cells.values, pd.Categorical) else None):
        return f"not the levels {wanted['levels']}"
    if (
        any(isinstance(each, str) for each in wanted["values"])
        or wanted["levels"] is not None
        or cells.values.dtype == object
    ):
        found = [None if pd.isna(each) else each for each in texts(cells.values)]
        return "" if found == wanted["values"] else f"{found}, not {wanted['values']}"
    found, expected = cells.numbers().ravel("F").clip(-1e300, 1e300), np.array(wanted["values"], float)
    if not np.allclose(found, expected, 1e-7, 1e-9, equal_nan=True):
        return f"{found}, not {expected}"
    return (
        ""
        if wanted["is_logical"] == (cells.values.dtype.kind == "b") or np.isnan(found).all()
        else "logical on one side"
    )


def replayed(program):
    """For each statement up to the first that is not "equal": its verdict, its R and what went wrong."""
    translation = translate([(1, PRELUDE), *((1, code) for _, code, _ in program)], Path())
    scope = {"__name__": "__main__"}
    prelude, *chunks = ("\n".join(line for piece in chunk for line in piece.lines) for chunk in translation.chunks)
    with warnings.catch_warnings(action="ignore"), contextlib.redirect_stdout(io.StringIO()):
        exec("\n".join([*translation.header, prelude]), scope)  # noqa: S102
        for (name, code, wanted), python in zip(program, chunks, strict=True):
            if "# NOT PORTED" in python:
                yield "left", code, python
                return
            try:
                exec(python, scope)  # noqa: S102
            except Exception as error:
                yield "refused", code, f"{python}\n{error!r}"
                return
            fault = difference(scope[name], wanted)
            yield "different" if fault else "equal", code, f"{python}\n{fault}"
            if fault:
                return
