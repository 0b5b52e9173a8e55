"""Tests and confidence intervals for single coefficients, from their standard errors."""

import functools
from collections.abc import Callable, Sequence
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from ..arguments import proportion
from ..arrays import Floats
from ..caller import warn
from ..errors import FormulapiError, listing
from ..named import named_table
from ..protocols import Estimated, Fitted, model_of
from ..report.numbers import Cell, percent_labels
from .covariance.robust import HC_TYPES, vcov_cl, vcov_hc


def two_sided_p(statistics: Floats, df: Floats | float) -> Floats:
    """Student's p-values; the normal ones when `df` is infinite."""
    sizes = -np.abs(statistics)
    return 2 * (special.ndtr(sizes) if _is_infinite(df) else special.stdtr(df, sizes))


def _is_infinite(df: Floats | float) -> bool:
    return bool((df == np.inf).all() if isinstance(df, np.ndarray) else df == np.inf)


def wald_columns(
    estimates: Floats, errors: Floats, df: Floats | float, estimate_header: str = "Estimate"
) -> dict[str, list[Cell]]:
    """The four columns of a coefficient table. Coefficients that have no finite estimate get NA."""
    with np.errstate(divide="ignore", invalid="ignore"):
        statistics = estimates / errors
    letter = "z" if _is_infinite(df) else "t"
    headers = estimate_header, "Std. Error", f"{letter} value", f"Pr(>|{letter}|)"
    values = estimates, errors, statistics, two_sided_p(statistics, df)
    columns: dict[str, list[Cell]] = {header: column.tolist() for header, column in zip(headers, values, strict=True)}
    for row in np.flatnonzero(~np.isfinite(estimates)):
        for header in headers[int(np.isinf(estimates[row])) :]:
            columns[header][row] = None
    return columns


def coefficient_columns(fit: Fitted, vcov: Any = None) -> dict[str, list[Cell]]:
    """`wald_columns` of a fit."""
    model = model_of(fit, Estimated, "A coefficient table")
    return wald_columns(model.coef.to_numpy(), standard_errors(fit, vcov), model.coefficient_df)


def is_matrix(vcov: Any) -> bool:
    """Whether a `vcov` argument belongs to one fit, and is not a way to get the covariance of any."""
    return not (vcov is None or callable(vcov) or isinstance(vcov, str))


def given_covariance(fit: Fitted, vcov: Any, **options: Any) -> Any:
    """The matrix that a `vcov` argument is, computes or names. The `options` go on to a function."""
    if options and not callable(vcov):
        raise FormulapiError(f"There is no argument {listing(options)}. Further ones only go on to a `vcov` function.")
    function = _named_covariance(vcov) if isinstance(vcov, str) else vcov
    return function(fit, **options) if callable(function) else vcov


def _named_covariance(name: str) -> Callable[[Fitted], pd.DataFrame]:
    if name.lstrip().startswith("~"):
        return functools.partial(vcov_cl, cluster=name)
    types = {type.lower(): type for type in HC_TYPES}
    if name.lower() not in types:
        raise FormulapiError(
            f'As text, `vcov` must be one of {listing(HC_TYPES, 12)}, or clusters such as "~ firm", not {name!r:.60}.'
        )
    return functools.partial(vcov_hc, type=types[name.lower()])


def warn_of_separation(coefficients: pd.Series) -> None:
    if (is_infinite := np.isinf(coefficients.to_numpy())).any():
        infinite = coefficients.index[is_infinite]
        warn(
            "Separation: some responses are predicted perfectly, so there is no finite estimate for "
            f"{listing(infinite, 12)}. Merge sparse levels or drop the predictor; likelihood-ratio tests remain valid."
        )


def value_columns(fit: Fitted, vcov: Any = None) -> dict[str, list[Cell]]:
    """The table as R's MASS package has it, without p-values."""
    return dict(zip(("Value", "Std. Error", "t value"), coefficient_columns(fit, vcov).values(), strict=False))


def covariance_of(fit: Fitted, vcov: Any) -> Floats:
    """The covariance of all coefficients: the fit's own, or the `given_covariance`."""
    model = model_of(fit, Estimated, "`vcov`")
    if vcov is None:
        return model.vcov().to_numpy()
    given = given_covariance(fit, vcov)
    coefficients = model.coef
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
            'a function of the fit that returns one, or a name such as "HC3".'
        )
    full = np.full((len(names),) * 2, np.nan)
    full[np.ix_(estimated, estimated)] = given
    return full


def standard_errors(fit: Fitted, vcov: Any = None) -> Floats:
    with np.errstate(invalid="ignore"):
        return np.sqrt(covariance_of(fit, vcov).diagonal())


def correlation_of(fit: Fitted, vcov: Any = None) -> pd.DataFrame:
    """The correlations of the coefficients that have a finite estimate."""
    coefficients, errors = model_of(fit, Estimated, "summary").coef, standard_errors(fit, vcov)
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


def chosen_df(df: Any) -> float:
    """The user's degrees of freedom, of which 0 stands for infinity, as in R."""
    if not (isinstance(df, Real) and float(df) >= 0):
        raise FormulapiError(f"`df` must be a number that is not negative, not {df!r:.60}.")
    return float(df) or np.inf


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


def limits_table(
    coefficients: pd.Series, parm: Any, level: float, limits: Callable[[list[int], float], tuple[Floats, Floats]]
) -> pd.DataFrame:
    """The `limits` of the coefficients that `parm` picks, under R's headers such as `2.5 %`."""
    level, names = proportion("level", level), coefficients.index.tolist()
    places = chosen_coefficients(names, parm)
    headers = percent_labels([(1 - level) / 2, (1 + level) / 2])
    return named_table(np.column_stack(limits(places, level)), [names[place] for place in places], headers)
