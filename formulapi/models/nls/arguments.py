"""Reads what `nls` is told about its parameters: starting values, bounds and the control of the search."""

import math
from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from ..._support.arguments import named_key, proportion, whole_number
from ..._support.arrays import Floats
from ..._support.errors import FormulapiError, listing
from ...numerics.differences import Bounds
from ...report.numbers import format_number
from ...report.printout import show
from .solver.search import NlsControl

# These tune R's own algorithms, and have nothing to act on here.
_IDLE_CONTROLS = ("minFactor", "printEval", "warnOnly", "nDcentral", "eval.max", "rel.tol", "abs.tol", "x.tol")


def nls_control(maxiter: int = 1000, tol: float = 1e-5, **others: Any) -> dict[str, Any]:
    """Settings for the `control` of `nls`, as R's `nls.control` makes them.

    Parameters
    ----------
    maxiter : int
        The most iterations.
    tol : float
        The largest relative offset that counts as convergence.
    **others
        `scaleOffset` is added, as a standard deviation, to the denominator of the relative offset.
        `minFactor`, `printEval`, `warnOnly` and `nDcentral` are accepted and have no effect.

    Returns
    -------
    dict

    Examples
    --------
    >>> import formulapi as fp
    >>> fp.nls_control(maxiter=200)
    {'maxiter': 200, 'tol': 1e-05}
    """
    settings = {"maxiter": maxiter, "tol": tol, **others}
    control_of(settings)
    return settings


def control_of(given: Any, trace: bool = False) -> NlsControl:
    if given is not None and not isinstance(given, Mapping):
        raise FormulapiError('`control` must be a dict such as {"maxiter": 200}.')
    settings = {str(name).replace("_", "."): value for name, value in (given or {}).items()}
    if unknown := settings.keys() - {"maxiter", "tol", "scaleOffset", *_IDLE_CONTROLS}:
        raise FormulapiError(f"`control` has no setting {listing(sorted(unknown))}. Use maxiter, tol or scaleOffset.")
    offset = settings.get("scaleOffset", 0)
    if not isinstance(offset, Real) or not 0 <= float(offset) < math.inf:
        raise FormulapiError(f"`scaleOffset` must be a number of at least 0, not {offset!r}.")
    return NlsControl(
        whole_number("maxiter", settings.get("maxiter", NlsControl.most_iterations), most=10**8),
        proportion("tol", settings.get("tol", NlsControl.tolerance)),
        float(offset),
        _print_iteration if trace else None,
    )


def _print_iteration(residual_sum: float, parameters: Floats) -> None:
    show(f"{format_number(residual_sum):<12}: par = ({' '.join(map(format_number, parameters.tolist()))})")


def starting_values(start: Any) -> dict[str, Floats]:
    """Each parameter's values; one that takes a subscript has several."""
    if not isinstance(start, Mapping | pd.Series) or not len(start) or not all(isinstance(k, str) for k in dict(start)):
        raise FormulapiError('`start` must name the parameters: a dict such as {"a": 1, "b": 0.5}, or a Series.')
    values = {name: _numbers(f"The start of `{name}`", value) for name, value in start.items()}
    if len(values) < len(start):
        raise FormulapiError("`start` names a parameter twice. Give each one once.")
    if unusable := [name for name, value in values.items() if not len(value) or not np.isfinite(value).all()]:
        raise FormulapiError(f"The start of {listing(unusable)} must be a finite number.")
    return values


def coefficient_names(sizes: Mapping[str, int]) -> list[str]:
    """R's names: `a1`, `a2` for a parameter with two values."""
    names = [f"{name}{i + 1}" if size > 1 else name for name, size in sizes.items() for i in range(size)]
    if repeated := {name for name in sizes if names.count(name) > 1}:
        raise FormulapiError(f"Two parameters would be called {listing(sorted(repeated))}. Rename one.")
    return names


def bounds_of(lower: Any, upper: Any, sizes: Mapping[str, int], names: Sequence[str]) -> Bounds:
    """The bounds of all `names`, of which those that `sizes` does not cover come last and are free."""
    bounds = Bounds(_bound("lower", lower, -np.inf, sizes, names), _bound("upper", upper, np.inf, sizes, names))
    if crossed := [name for name, low, high in zip(names, *bounds, strict=True) if not low < high]:
        raise FormulapiError(
            f"`lower` must be below `upper`, but is not for {listing(crossed)}. "
            "To fix a parameter, write its value in the formula."
        )
    return bounds


def _bound(side: str, given: Any, default: float, sizes: Mapping[str, int], names: Sequence[str]) -> Floats:
    bound, count = np.full(len(names), default), sum(sizes.values())
    owners = np.repeat(list(sizes), list(sizes.values()))
    chosen: list[tuple[Any, Any]] = [] if given is None else [(np.arange(count), given)]
    if isinstance(given, Mapping | pd.Series):
        given = {named_key(key, [*sizes, *names], dict(given)): value for key, value in given.items()}
        if unknown := [name for name in given if name not in sizes and name not in names]:
            raise FormulapiError(f"`{side}` names {listing(unknown)}, but the parameters are {listing(names, 12)}.")
        chosen = [
            (np.flatnonzero(owners == name) if name in sizes else [names.index(name)], value)
            for name, value in given.items()
        ]
    for places, value in chosen:
        values = _numbers(f"`{side}`", value)
        if len(values) not in (1, len(places)) or np.isnan(values).any():
            raise FormulapiError(
                f"`{side}` needs one number, or one for each of {listing(names[i] for i in places)}. "
                "An infinite one sets no bound."
            )
        bound[places] = values
    return bound


def _numbers(subject: str, value: Any) -> Floats:
    try:
        return np.array(value, dtype=float).ravel()
    except (TypeError, ValueError):
        raise FormulapiError(f"{subject} must be a number or a list of numbers, not {value!r}.") from None
