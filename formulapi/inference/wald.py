"""Tests and confidence intervals for single coefficients, from their standard errors."""

from collections.abc import Callable, Sequence
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from .._support.arguments import proportion
from .._support.arrays import Floats
from .._support.caller import warn
from .._support.errors import FormulapiError, listing
from .._support.pandas_objects import named_table
from ..protocols import Estimated, Fitted, OwnCovariances, RFunctions, Uncertainty, model_of
from ..protocols.uncertainty import GIVEN_MATRIX
from ..report.numbers import Cell, percent_labels
from .covariance.robust import HC_TYPES, HcType, clustered_uncertainty, vcov_hc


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
    model, uncertainty = model_of(fit, Estimated, "A coefficient table"), uncertainty_of(fit, vcov)
    return wald_columns(model.coef.to_numpy(), uncertainty.standard_errors, uncertainty.coefficient_df)


def summary_columns(
    fit: Fitted, uncertainty: Uncertainty, headers: Sequence[str] = (), df_header: str = "df"
) -> dict[str, list[Cell]]:
    """A summary's table, under R's `headers` or others, with a third column of df if they may differ between rows."""
    columns = coefficient_columns(fit, uncertainty)
    first, (name, errors), *tests = zip(headers or columns, columns.values(), strict=True)
    if isinstance(dfs := uncertainty.coefficient_df, np.ndarray):
        tests.insert(0, (df_header, [None if se is None else df for se, df in zip(errors, dfs.tolist(), strict=True)]))
    return dict([first, (name, errors), *tests])


def is_matrix(vcov: Any) -> bool:
    """Whether a `vcov` argument belongs to one fit, and is not a way to get the covariance of any."""
    return not (vcov is None or callable(vcov) or isinstance(vcov, str))


def names_clusters(vcov: Any) -> bool:
    return isinstance(vcov, str) and vcov.lstrip().startswith("~")


def uncertainty_of(fit: Fitted, vcov: Any = None, functions: RFunctions | None = None, **options: Any) -> Uncertainty:
    """The uncertainty for a fit's tests and intervals: its own, or one that `vcov` is, computes or names.

    `functions` are the caller's counterparts in R, which a fit with `small_sample=False` follows where they depart from
    R's summary. The `options` go on to a `vcov` function.
    """
    if isinstance(vcov, Uncertainty):
        return vcov
    if options and not callable(vcov):
        raise FormulapiError(f"There is no argument {listing(options)}. Further ones only go on to a `vcov` function.")
    model = model_of(fit, Estimated, "`vcov`" if vcov is not None else "A standard error")
    if isinstance(vcov, str) and isinstance(model, OwnCovariances):
        return model.named_uncertainty(vcov)
    if names_clusters(vcov):
        return clustered_uncertainty(fit, vcov)

    def own() -> Uncertainty:
        return model.uncertainty_in_r(functions) if functions and model.small_sample is False else model.uncertainty

    if vcov is None:
        warn_if_approximate(model)
        return own()
    given = vcov_hc(fit, _hc_type(vcov)) if isinstance(vcov, str) else vcov(fit, **options) if callable(vcov) else vcov
    kind = given.attrs.get("kind") if isinstance(given, pd.DataFrame) else None
    df = model.df_of_given_covariance or own().df
    return Uncertainty(df, GIVEN_MATRIX, matrix=_full_covariance(model.coef, given), kind=kind)


def warn_if_approximate(model: Estimated, reason: str = "") -> None:
    """`reason` is one that holds only for the caller's method."""
    if model.small_sample is False and (reason := reason or model.poor_approximation):
        warn(f"R's tests and intervals do not hold their level here: {reason}. Fit with small_sample=True.")


def _hc_type(name: str) -> HcType:
    types = {type.lower(): type for type in HC_TYPES}
    if name.lower() not in types:
        raise FormulapiError(
            f'As text, `vcov` must be one of {listing(HC_TYPES, 12)}, or clusters such as "~ firm", not {name!r:.60}.'
        )
    return types[name.lower()]


def warn_of_separation(coefficients: pd.Series) -> None:
    if (is_infinite := np.isinf(coefficients.to_numpy())).any():
        infinite = coefficients.index[is_infinite]
        warn(
            "Separation: some responses are predicted perfectly, so there is no finite estimate for "
            f"{listing(infinite, 12)}. Merge sparse levels or drop the predictor; likelihood-ratio tests remain valid."
        )


def value_columns(fit: Fitted, vcov: Any = None) -> dict[str, list[Cell]]:
    """The table as R's MASS package has it, without p-values."""
    columns = coefficient_columns(fit, vcov).values()
    return dict(zip(("Value", "Std. Error", "t value"), columns, strict=False))


def _full_covariance(coefficients: pd.Series, given: Any) -> Floats:
    """The user's matrix, with a row and a column for every coefficient."""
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


def correlation_of(fit: Fitted, vcov: Any = None) -> pd.DataFrame:
    """The correlations of the coefficients that have a finite estimate."""
    coefficients, uncertainty = model_of(fit, Estimated, "summary").coef, uncertainty_of(fit, vcov)
    errors = uncertainty.standard_errors
    with np.errstate(invalid="ignore"):
        full = pd.DataFrame(uncertainty.covariance / np.outer(errors, errors), coefficients.index, coefficients.index)
    finite = np.isfinite(coefficients.to_numpy())
    return full.loc[finite, finite]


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
