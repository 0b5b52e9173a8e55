"""The coverage that intervals reach on held-out rows, method by method."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from .._support.arrays import Floats
from .._support.errors import FormulapiError, listing
from ..protocols import Coverage, Model, coverage_of
from .methods.choice import METHODS, method_name, valid_methods
from .new_rows import observed_rows
from .original_scale import ORIGINAL_TYPES, prediction_type
from .plan import Plan
from .request import Options, Request


def held_out_coverage(
    model: Model, testdata: Any, interval: str, level: float, method: Any, given: Mapping[str, Any]
) -> pd.DataFrame:
    rest = dict(given)
    coverage = coverage_of(interval, level, rest.pop("side", "both"), rest.pop("content", 0.9))
    if coverage.kind == "confidence" or not model.response.is_exact:
        raise FormulapiError(
            "Coverage is counted on observed values, so it needs "
            'interval="prediction" or "tolerance" and an exact response.'
        )
    type = prediction_type(model, rest.pop("type", None))
    if type not in (None, "response", *ORIGINAL_TYPES):
        raise FormulapiError('Coverage is counted on the response, so `type` can only be "response" or "original".')
    weights, asked = rest.pop("weights", None), method if isinstance(method, list | tuple) else [method]
    asked = (valid_methods(model, coverage.kind) or [None]) if asked == ["all"] else asked
    names = [method_name(model, coverage.kind, each) for each in asked]
    used = {name: {"seed", "n_boot", *METHODS[name].options} - {"vcov"} for name in names}
    if method is None and "bootstrap" not in names:
        Options(n_boot=rest.get("n_boot")).refuse_idle_n_boot()
    if unused := rest.keys() - set().union(*used.values()):
        raise FormulapiError(f"{listing(sorted(unused))} is not an option of the methods {listing(names)}.")
    # A tolerance interval is scored as a claim about its content.
    target = replace(coverage, level=coverage.content) if coverage.kind == "tolerance" else coverage
    rows = {}
    for name in names:
        options = Options(**{option: value for option, value in rest.items() if option in used[name]})
        plan = Plan.of(model, Request(coverage, name, False, type, weights, options))
        # The column itself is read, so that a value outside the transform's domain counts as a miss.
        recipe = plan.recipe if plan.transform is None else replace(plan.recipe, response=plan.transform.original)
        frame = observed_rows(recipe, testdata, "testdata", plan.needs_weights, weights)
        observed, (_, lower, upper) = model.observed(frame), plan.band(frame)
        with np.errstate(invalid="ignore"):
            if not (known := ~np.isnan(lower + 0 * observed) & ~np.isnan(upper)).any():
                raise FormulapiError(f'method="{name}" gives no interval for any row of `testdata`.')
            rows[name] = interval_scores(observed[known], lower[known], upper[known], target) | {"n": int(known.sum())}
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("method")


def interval_scores(observed: Floats, lower: Floats, upper: Floats, coverage: Coverage) -> dict[str, float]:
    """The share covered, the mean width and the mean interval score, of which lower is better.

    The score is the width plus a penalty for each miss (Gneiting and Raftery 2007). For a one-sided
    interval, the distance from the observation to the finite bound takes the place of the width.
    """
    misses = np.maximum(lower - observed, 0) + np.maximum(observed - upper, 0)
    span = {"both": upper - lower, "lower": observed - lower, "upper": upper - observed}[coverage.side]
    return {
        "coverage": float(np.mean(misses == 0)),
        "width": float(np.mean(upper - lower)),
        "score": float(np.mean(span + misses / coverage.tail)),
    }
