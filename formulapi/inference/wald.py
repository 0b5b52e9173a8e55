"""Tests and confidence intervals for single coefficients, from their standard errors."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from ..arguments import proportion
from ..arrays import Floats
from ..errors import FormulapiError, listing
from ..protocols import Estimated
from ..report.numbers import Cell, percent_labels


def two_sided_p(statistics: Floats, df: float) -> Floats:
    """Student's p-values; the normal ones when `df` is infinite."""
    return 2 * (special.ndtr(-np.abs(statistics)) if df == np.inf else special.stdtr(df, -np.abs(statistics)))


def critical_value(tail: float, df: float) -> float:
    """Student's quantile with `tail` above it; the normal one when `df` is infinite."""
    if df == np.inf:
        return -float(special.ndtri(tail))
    # Older releases of SciPy stop at nine digits, so take one step of Newton's method.
    t = float(special.stdtrit(df, tail))
    density = math.exp(-special.betaln(df / 2, 0.5) - (df + 1) / 2 * math.log1p(t * t / df)) if df > 0 else 0
    return float((special.stdtr(df, t) - tail) * math.sqrt(df) / density - t) if density > 0 else -t


def wald_columns(
    estimates: Floats, errors: Floats, df: float, estimate_header: str = "Estimate"
) -> dict[str, list[Cell]]:
    """The four columns of a coefficient table. Coefficients that have no finite estimate get NA."""
    with np.errstate(divide="ignore", invalid="ignore"):
        statistics = estimates / errors
    letter = "z" if df == np.inf else "t"
    headers = estimate_header, "Std. Error", f"{letter} value", f"Pr(>|{letter}|)"
    values = estimates, errors, statistics, two_sided_p(statistics, df)
    columns: dict[str, list[Cell]] = {header: column.tolist() for header, column in zip(headers, values, strict=True)}
    for row in np.flatnonzero(~np.isfinite(estimates)):
        for header in headers[int(np.isinf(estimates[row])) :]:
            columns[header][row] = None
    return columns


def covariance_of(fit: Estimated, vcov: Any) -> Floats:
    """The covariance of all coefficients: the fit's own, a given matrix, or a function of the fit."""
    if vcov is None:
        return fit.vcov().to_numpy()
    given = vcov(fit) if callable(vcov) else vcov
    coefficients = fit.coef
    names, estimated = coefficients.index, np.flatnonzero(np.isfinite(coefficients.to_numpy()))
    if isinstance(given, pd.DataFrame) and names.is_unique and not isinstance(given.index, pd.RangeIndex):
        for labels in (given.index, given.columns):
            if not set(names[estimated]) <= set(labels) <= set(names):
                raise FormulapiError(
                    f"`vcov` is labelled {listing(labels)}, but the coefficients are {listing(names)}."
                )
        return given.reindex(index=names, columns=names).to_numpy(float)
    if np.shape(given) == (len(names),) * 2:
        return np.asarray(given, dtype=float)
    if np.shape(given) != (len(estimated),) * 2:
        raise FormulapiError(
            f"`vcov` must be a {len(estimated)} × {len(estimated)} matrix, such as vcov_hc(fit), "
            "or a function of the fit that returns one."
        )
    full = np.full((len(names),) * 2, np.nan)
    full[np.ix_(estimated, estimated)] = given
    return full


def standard_errors(fit: Estimated, vcov: Any = None) -> Floats:
    with np.errstate(invalid="ignore"):
        return np.sqrt(covariance_of(fit, vcov).diagonal())


def correlation_of(fit: Estimated, vcov: Any = None) -> pd.DataFrame:
    """The correlations of the coefficients that have a finite estimate."""
    coefficients, errors = fit.coef, standard_errors(fit, vcov)
    with np.errstate(invalid="ignore"):
        full = pd.DataFrame(covariance_of(fit, vcov) / np.outer(errors, errors), coefficients.index, coefficients.index)
    finite = np.isfinite(coefficients.to_numpy())
    return full.loc[finite, finite]


def wald_statistic(departures: Floats, covariance: Floats) -> float:
    """The squared length of `departures` in the metric of their covariance; NaN if that is singular."""
    if not len(departures):
        return 0.0
    if not np.isfinite(covariance).all() or not (covariance.diagonal() > 0).all():
        return np.nan
    errors = np.sqrt(covariance.diagonal())
    variances, axes = np.linalg.eigh(covariance / np.outer(errors, errors))
    return float(np.sum(((departures / errors) @ axes) ** 2 / variances)) if variances[0] > 1e-14 else np.nan


def chosen_coefficients(names: Sequence[str], parm: Any) -> list[int]:
    """The places of the coefficients that `parm` names or, as in R, numbers from 1."""
    if parm is None:
        return list(range(len(names)))
    places = []
    for item in parm if pd.api.types.is_list_like(parm) else [parm]:
        if item in names:
            places.append(names.index(item))
        elif isinstance(item, int | float | np.number) and item in range(1, len(names) + 1):
            places.append(int(item) - 1)
        else:
            raise FormulapiError(
                f"`parm` must name coefficients or number them from 1, not {item!r}. They are {listing(names, 12)}."
            )
    return places


def interval_table(names: Sequence[str], lower: Any, upper: Any, level: float) -> pd.DataFrame:
    """Bounds under R's headers, such as `2.5 %`."""
    tail = (1 - level) / 2
    return pd.DataFrame(np.column_stack([lower, upper]), list(names), percent_labels([tail, 1 - tail]))


def wald_intervals(fit: Estimated, parm: Any, level: float, vcov: Any = None, df: float | None = None) -> pd.DataFrame:
    level = proportion("level", level)
    coefficients, df = fit.coef, fit.test_df if df is None else df
    critical = critical_value((1 - level) / 2, df)
    margins, estimates = critical * standard_errors(fit, vcov), coefficients.to_numpy()
    table = interval_table(coefficients.index, estimates - margins, estimates + margins, level)
    return table.iloc[chosen_coefficients(list(coefficients.index), parm)]
