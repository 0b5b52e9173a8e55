"""Intervals from a bare sample, with no predictors."""

import math
from numbers import Real
from typing import Any, Literal, get_args

import numpy as np
import pandas as pd
from scipy import special

from .._support.arguments import choose
from .._support.arrays import Floats
from .._support.errors import FormulapiError
from .._support.pandas_objects import named_series
from ..inference.classical.samples import numbers_in
from ..protocols import Band, Coverage, coverage_of
from ..protocols.coverage import Interval, Side
from .methods.tolerance import half_width, tolerance_factors

SampleMethod = Literal["normal", "nonparametric"]


def sample_interval(
    x: Any,
    interval: Interval,
    level: float = 0.95,
    *,
    content: float = 0.9,
    method: SampleMethod = "normal",
    mean: float | None = None,
    sd: float | None = None,
    side: Side = "both",
) -> pd.Series:
    """A confidence, prediction or tolerance interval from one sample.

    Parameters
    ----------
    x : sequence of float
        Missing values are dropped.
    interval : {"confidence", "prediction", "tolerance"}
    level, content, side
        As for a fit's `predict`.
    method : {"normal", "nonparametric"}
        "nonparametric" uses order statistics and holds for any continuous distribution. Its centre
        is the median, and it is unbounded when the sample is too small for the level.
    mean, sd : float, optional
        The population's, if known. For the normal method only.

    Returns
    -------
    Series
        `fit`, `lwr` and `upr`.

    Examples
    --------
    >>> import formulapi as fp
    >>> fp.sample_interval(range(1, 40), "prediction", method="nonparametric").tolist()
    [20.0, 1.0, 39.0]
    """
    coverage = coverage_of(interval, level, side, content)
    values = numbers_in(x, "x")
    values = values[~np.isnan(values)]
    if not len(values) or np.isinf(values).any():
        raise FormulapiError("`x` must hold at least one number, and no infinite ones.")
    if choose("method", method, get_args(SampleMethod)) == "normal":
        band = _normal(values, coverage, _known("mean", mean, -math.inf), _known("sd", sd, 0))
    elif mean is None and sd is None:
        band = _from_order_statistics(values, coverage)
    else:
        raise FormulapiError('A known `mean` or `sd` is of use only with method="normal".')
    return named_series([float(value) for value in band], Band._fields)


def _known(name: str, value: Any, above: float) -> float | None:
    if value is not None and not (isinstance(value, Real) and above < float(value) < math.inf):
        raise FormulapiError(f"`{name}` must be a finite{' positive' * (above == 0)} number, not {value!r}.")
    return None if value is None else float(value)


def _normal(values: Floats, coverage: Coverage, mean: float | None, sd: float | None) -> Band:
    if mean is not None and coverage.kind == "confidence":
        raise FormulapiError("A confidence interval is for an unknown mean. Leave `mean` out.")
    centre = float(values.mean()) if mean is None else mean
    error = 1 / math.sqrt(len(values)) if mean is None else 0.0  # of the centre, in standard deviations
    df = len(values) - (mean is None) if sd is None else math.inf
    if not df:
        raise FormulapiError("One observation says nothing about the spread. Pass `sd`, or more observations.")
    spread = math.sqrt(np.square(values - centre).sum() / df) if sd is None else sd
    if coverage.kind != "tolerance":
        return coverage.around(centre, spread * math.hypot(error, coverage.kind == "prediction"), df)
    if sd is None:
        factor = tolerance_factors(np.array([error]), df, coverage)[0]
    elif coverage.side == "both":
        factor = half_width(np.array([error * coverage.critical()]), coverage.content)[0]
    else:
        factor = special.ndtri(coverage.content) + error * coverage.critical()
    return coverage.band(centre, centre - factor * spread, centre + factor * spread)


def _from_order_statistics(values: Floats, coverage: Coverage) -> Band:
    """The bounds lie as many places in from the ends as the level allows (Wilks 1941)."""
    count, sides = len(values), 2 if coverage.side == "both" else 1
    depths = np.arange(1, count // sides + 1)
    if coverage.kind == "prediction":
        levels = 1 - sides * depths / (count + 1)
    elif coverage.kind == "confidence":
        levels = 1 - sides * special.bdtr(depths - 1, count, 0.5)
    else:
        levels = special.bdtr(count - sides * depths, count, coverage.content)
    depth = np.count_nonzero(levels >= coverage.level - 1e-12)
    ordered = np.concatenate([[-np.inf], np.sort(values), [np.inf]])
    return coverage.band(np.median(values), ordered[depth], ordered[-1 - depth])
