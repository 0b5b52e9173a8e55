"""A smoothing spline in a file. It is its own model."""

from ....frame.frame import LEFT_OUT
from ....saving import Attributes, Computed, Context, Entry, Form, Restored, array, places, read_data, write_data
from .fit import SplineFit

_NUMBERS = ("df", "spar", "lambda_", "ratio", "cv_crit", "pen_crit")
_BY_VALUE = ("x", "y", "w", "yin", "lev")


def _write(fit: SplineFit) -> Entry:
    spline = {"range": fit._range, "knots": fit._spline[0], "coefficients": fit._spline[1]}
    numbers = {name: getattr(fit, name) for name in _NUMBERS}
    return {"call": fit.call, **spline, **numbers, "cv": fit.cv, "is_weighted": fit._is_weighted}


def _fields(entry: Entry) -> Attributes:
    coefficients = array(entry["coefficients"], None)
    spline = array(entry["knots"], len(coefficients) + 4).copy(), coefficients.copy()
    numbers = {name: float(entry[name]) for name in _NUMBERS}
    return {"call": str(entry["call"]), "_spline": spline, "cv": bool(entry["cv"]), **numbers}


def _read(entry: Entry, context: Context) -> Restored:
    (low, high), by_row = entry["range"], dict.fromkeys((*_BY_VALUE, "data"), Computed(LEFT_OUT.refuse))
    return SplineFit, _fields(entry) | by_row | {"_range": (low, high), "_is_weighted": bool(entry["is_weighted"])}


def _write_rows(fit: SplineFit) -> Entry:
    return {name: getattr(fit, name) for name in _BY_VALUE} | {"data": write_data(fit.data), "places": fit._places}


def _with_rows(document: Entry, context: Context) -> SplineFit:
    count = len((rows := document["rows"])["x"])
    by_value = {name: array(rows[name], count).copy() for name in _BY_VALUE}
    by_row = {"data": read_data(rows["data"]), "_places": places(rows["places"], count)}
    return SplineFit(**_fields(document["model"]), **by_value, **by_row)


Form("smooth_spline", SplineFit, (), _write, _read, write_rows=_write_rows, with_rows=_with_rows)
