"""R's functions whose result for a row depends on that row alone."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import special

from ..._support.arrays import Floats
from ..._support.caller import warn
from ..._support.errors import BadValueError
from ...numerics import powers
from ...tables.levels import as_factor, labelled
from ...tables.text_numbers import DRESSED_NUMBER, PLAIN_NUMBER, why_not_numbers
from ...tables.times import as_times, moments
from ...tables.values import SECONDS_PER_DAY, Factor, Logical, Matrix, Times, Value, is_missing, numbers, vector
from ..expression import transform
from .operators import choosing, elementwise, keeping_digits, truth
from .parameters import call_with, flag


def _mathematical(function: Callable[..., Any], *values: Value) -> Value:
    """`elementwise`, with R's warning when a number lies outside the function's domain."""
    result = elementwise(function, *values)
    undefined = is_missing(result)
    if undefined.any() and (undefined & ~functools.reduce(np.logical_or, map(is_missing, values))).any():
        name = getattr(function, "__name__", "").lstrip("_")
        warn(f"NaNs produced by {name}(): some values lie outside its domain, and count as missing.")
    return Logical(result) if isinstance(result, np.ndarray) and _gives_truth(function) else result


def _gives_truth(function: Callable[..., Any]) -> bool:
    return isinstance(function, np.ufunc) and all(kind.endswith("?") for kind in function.types if "O" not in kind)


def _of_one(function: Callable[..., Any], x: Value) -> Value:
    return _mathematical(function, x)


@transform("ufunc")
def _ufunc(name: str, *values: Value) -> Value:
    return _mathematical(getattr(np, name), *values)


@transform("rowwise")
def _call(name: str, keywords: tuple[str | None, ...], *values: Value) -> Value:
    return call_with(ROWWISE[name], keywords, *values)


def _log(x: Value, base: Value | None = None) -> Value:
    natural = _mathematical(np.log, x)
    return natural if base is None else elementwise(np.divide, natural, _mathematical(np.log, base))


def _atan2(y: Value, x: Value) -> Value:
    return elementwise(np.arctan2, y, x)


def _power(family: str, U: Value, lambda_: Value) -> Value:
    return elementwise(functools.partial(powers.transformed, family=family), U, lambda_)


def _to_decimals(x: Floats, decimals: Floats) -> Floats:
    """The nearer of the two candidates in floating point, and the even one in a tie, as R documents."""
    scale = 10.0 ** np.clip(np.round(decimals), -300, 300)
    whole = np.floor(x * scale)
    down, up = whole / scale, np.ceil(x * scale) / scale
    takes_down = (x - down < up - x) | ((x - down == up - x) & (whole % 2 == 0))
    return np.where(np.abs(x * scale) < 1e15, np.where(takes_down, down, up), x + 0 * scale)


def _round(x: Value, digits: Value | None = None) -> Value:
    return keeping_digits(np.rint, x) if digits is None else elementwise(_to_decimals, x, digits)


def _signif(x: Value, digits: Value | None = None) -> Value:
    def rounded(x: Floats, digits: Floats) -> Floats:
        decimals = np.maximum(np.round(digits), 1) - 1 - np.floor(np.log10(np.abs(x)))
        up, down = 10.0 ** np.maximum(decimals, 0), 10.0 ** np.maximum(-decimals, 0)
        return np.where(np.isfinite(up * down), np.rint(x * up / down) * down / up, x)

    return elementwise(rounded, x, np.array([6.0]) if digits is None else digits)


def _parallel(strict: np.ufunc, lenient: np.ufunc, *values: Value, na_rm: Value | None = None) -> Value:
    extreme = lenient if flag(na_rm, "na.rm") else strict
    return choosing(lambda *arrays: functools.reduce(extreme, arrays), *values)


def _ifelse(test: Value, yes: Value, no: Value) -> Value:
    condition = truth(test)
    if isinstance(yes, Factor) or isinstance(no, Factor):
        first, second = as_factor(yes), as_factor(no)
        codes = np.where(condition == 1, first.codes, second.spread(np.arange(len(second.levels)), -1))
        codes = np.where((condition == 0) & (codes >= 0), codes + len(first.levels), codes)
        return labelled(np.where(np.isnan(condition), -1, codes), first.levels + second.levels, is_text=True)
    branches = (vector(value) if isinstance(value, Matrix) else value for value in (yes, no))
    chosen = choosing(
        lambda first, second: np.where(condition == 1, first, np.where(condition == 0, second, np.nan)), *branches
    )
    return Logical(numbers(chosen)) if isinstance(yes, Logical) and isinstance(no, Logical) else chosen


def _identity(x: Value) -> Value:
    return x


def _is_na(x: Value) -> Logical:
    return Logical(is_missing(x).astype(float))


def _xor(x: Value, y: Value) -> Logical:
    return Logical(np.abs(truth(x) - truth(y)))


def _as_numeric(x: Value) -> Floats:
    if not isinstance(x, Factor):
        return vector(x)
    if not x.is_text:
        return x.spread(np.arange(1.0, len(x.levels) + 1))
    unread = [text for text in x.used_levels() if len(text) > 400 or not PLAIN_NUMBER.fullmatch(text)]
    if dressed := [text for text in unread if DRESSED_NUMBER.fullmatch(text[:50])]:
        raise BadValueError(f"numbers would be lost as NA. {why_not_numbers(dressed)}")
    if unread:
        warn(f"NAs introduced by as.numeric(): {unread[0][:60]!r} is not a number, and counts as missing.")
    return x.spread([float(t) if len(t) <= 400 and PLAIN_NUMBER.fullmatch(t) else np.nan for t in x.levels])


def _as_integer(x: Value) -> Floats:
    return np.trunc(_as_numeric(x))


def _as_logical(x: Value) -> Logical:
    if not isinstance(x, Factor):
        return Logical(truth(x))
    meanings = {"true": 1.0, "t": 1.0, "false": 0.0, "f": 0.0}
    return Logical(x.spread([meanings.get(level.lower(), np.nan) for level in x.levels]))


def _as_character(x: Value) -> Factor:
    factor = as_factor(x)
    return Factor(factor.codes, factor.levels, is_text=True)


def _as_date(x: Value) -> Times:
    if isinstance(x, Times) and x.timezone is not None:
        raise BadValueError("these times have a time zone. Make a column of dates with .dt.date instead.")
    moment = as_times(x, moments(np.zeros(0))) if isinstance(x, Factor) else x
    days = moment.values / SECONDS_PER_DAY if isinstance(moment, Times) else vector(moment)
    return moments(np.floor(days) * SECONDS_PER_DAY)


def _as_matrix(x: Value) -> Value:
    return x if isinstance(x, Matrix) else Matrix(numbers(x)[:, None])


def _without_poles(function: np.ufunc) -> Callable[[Floats], Floats]:
    """SciPy can be infinite at 0 and the negative integers, where R has NaN."""
    return functools.wraps(function)(lambda x: np.where((x <= 0) & (x == np.floor(x)), np.nan, function(x)))


_OF_ONE = {
    **{name: getattr(np, name) for name in ("abs", "sign", "sqrt", "exp", "expm1", "log1p", "log2", "log10")},
    **{name: getattr(np, name) for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh", "floor", "trunc")},
    **{"a" + name: getattr(np, "arc" + name) for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh")},
    "ceiling": np.ceil,
    "gamma": _without_poles(special.gamma),
    "lgamma": special.gammaln,
    "digamma": _without_poles(special.digamma),
    "plogis": special.expit,
    "qlogis": special.logit,
    "pnorm": special.ndtr,
    "qnorm": special.ndtri,
    "is.finite": np.isfinite,
    "is.infinite": np.isinf,
}

ROWWISE: dict[str, Callable[..., Value]] = {
    **{name: functools.partial(_of_one, function) for name, function in _OF_ONE.items()},
    **{name: functools.partial(keeping_digits, _OF_ONE[name]) for name in ("abs", "floor", "ceiling", "trunc")},
    **{family: functools.partial(_power, family) for family in powers.FAMILIES},
    "I": _identity,
    "offset": _identity,
    "log": _log,
    "atan2": _atan2,
    "round": _round,
    "signif": _signif,
    "pmin": functools.partial(_parallel, np.minimum, np.fmin),
    "pmax": functools.partial(_parallel, np.maximum, np.fmax),
    "ifelse": _ifelse,
    "is.na": _is_na,
    "xor": _xor,
    "as.numeric": _as_numeric,
    "as.double": _as_numeric,
    "as.integer": _as_integer,
    "as.logical": _as_logical,
    "as.character": _as_character,
    "as.Date": _as_date,
    "as.matrix": _as_matrix,
}
