"""The coverage that intervals reach on held-out rows, method by method."""

from collections.abc import Mapping
from dataclasses import fields, replace
from typing import Any

import numpy as np
import pandas as pd

from ..errors import FormulapiError, listing
from .methods import METHODS, method_name, valid_methods
from .new_rows import frame_with_response
from .request import Options, coverage_of
from .score import interval_scores


def realised_coverage(
    fit: Any, testdata: Any, interval: str, level: float, method: Any, given: Mapping[str, Any]
) -> pd.DataFrame:
    rest = dict(given)
    coverage = coverage_of(interval, level, rest.pop("side", "both"), rest.pop("content", 0.9))
    if coverage.kind == "confidence" or not fit.has_exact_response:
        raise FormulapiError(
            "Coverage is counted on observed values, so it needs "
            'interval="prediction" or "tolerance" and an exact response.'
        )
    frame = frame_with_response(fit, testdata, "testdata", rest.pop("weights", None))
    asked = (
        valid_methods(fit, coverage.kind)
        if method == "all"
        else method
        if isinstance(method, list | tuple)
        else [method]
    )
    names = [method_name(fit, coverage.kind, each) for each in asked]
    used = {option.name for option in fields(Options) if option.name in ("seed", "n_boot")}.union(
        *(METHODS[name].options for name in names)
    )
    if unused := rest.keys() - (used - {"vcov"}):
        raise FormulapiError(f"{listing(sorted(unused))} is not an option of the methods {listing(names)}.")
    # A tolerance interval is scored as a claim about its content.
    target = replace(coverage, level=coverage.content) if coverage.kind == "tolerance" else coverage
    observed, rows = fit.observed(frame), {}
    for name in names:
        with np.errstate(invalid="ignore"):
            _, lower, upper = METHODS[name].band(fit, frame, coverage, Options(**rest))
            known = ~np.isnan(lower + 0 * observed) & ~np.isnan(upper)
            if not known.any():
                raise FormulapiError(f'method="{name}" gives no interval for any row of `testdata`.')
            rows[name] = interval_scores(observed[known], lower[known], upper[known], target) | {"n": int(known.sum())}
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("method")
