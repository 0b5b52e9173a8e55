"""Tests that samples have one variance: the F test, Bartlett (1937), Levene (1960), Brown and Forsythe (1974)."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from ..._support.arguments import choose, proportion
from ..._support.arrays import Floats
from ..._support.errors import FormulapiError, listing
from ..._support.pandas_objects import index_of
from ...frame.recipe import NaAction
from ...protocols import Fitted, LeastSquares, model_of
from ...protocols.uncertainty import f_tail
from ...report.htest import HypothesisTest
from ...report.numbers import format_number
from ...report.tables import AnovaTable
from ...tables.values import Factor, Logical, Value
from ...vectors.inputs import as_number
from ..anova.tables import chi_squared_tail
from .groups import Groups, compared, crossed, factor_beside, grouped, response_and_groups
from .null_distributions import Alternative, Tails, alternative_of, interval_for
from .samples import name_of, refuse_formula_arguments, sample_of, table_given


def var_test(
    x: Any,
    y: Any = None,
    *,
    ratio: float = 1,
    alternative: Alternative = "two.sided",
    conf_level: float = 0.95,
    data: Any = None,
    subset: Any = None,
    na_action: NaAction | None = None,
    env: Mapping[str, Any] | None = None,
) -> HypothesisTest:
    """The F test of the ratio of two normal samples' variances: R's `var.test`.

    Parameters
    ----------
    x, y : array, Series or fit from lm
        Two samples, or two fits; or the formula `"y ~ group"` and the data.
    ratio : float
        The ratio under the null hypothesis.
    alternative : {"two.sided", "less", "greater"}
    conf_level : float
        The level of the interval for the ratio.
    data, subset, na_action, env
        For a formula, as for `lm`.

    Examples
    --------
    >>> import formulapi as fp
    >>> round(fp.var_test("len ~ supp", fp.data("ToothGrowth")).estimate, 3)
    0.639
    """
    alternative, level = alternative_of(alternative), proportion("conf_level", conf_level)
    if (ratio := as_number("ratio", ratio)) <= 0:
        raise FormulapiError(f"`ratio` must be above 0, not {ratio:g}.")
    if isinstance(x, Fitted):
        refuse_formula_arguments(subset=subset)
        name, (variances, dfs) = f"{name_of(x, 'x')} and {name_of(y, 'y')}", _residual_variances([x, y], "var_test")
    else:
        name, samples, *_ = compared("var_test", x, y, False, data, subset, na_action, env)
        if len(samples) != 2 or min(map(len, samples)) < 2 or not min(map(np.ptp, samples)):
            raise FormulapiError('var_test needs two samples of at least two values that vary, or "y ~ group".')
        variances = np.array([(sample - sample[0]).var(ddof=1) for sample in samples])
        dfs = np.array([len(sample) - 1.0 for sample in samples])
    estimate = float(variances[0] / variances[1])
    statistic = estimate / ratio
    tails = Tails(float(special.fdtr(*dfs, statistic)), float(special.fdtrc(*dfs, statistic)))

    def limit(side: int, tail: float) -> float:
        return estimate * special.fdtri(*dfs[::-1], tail) if side < 0 else estimate / special.fdtri(*dfs, tail)

    return HypothesisTest(
        "F test to compare two variances",
        name,
        "F",
        statistic,
        tails.p_value(alternative),
        pd.Series(dfs, index_of(["num df", "denom df"])),
        alternative,
        "ratio of variances",
        ratio,
        {"ratio of variances": estimate},
        interval_for(alternative, level, limit, (0, np.inf)),
        level,
    )


def bartlett_test(
    x: Any,
    g: Any = None,
    *,
    data: Any = None,
    subset: Any = None,
    na_action: NaAction | None = None,
    env: Mapping[str, Any] | None = None,
) -> HypothesisTest:
    """Bartlett's test that normal groups have one variance: R's `bartlett.test`.

    Parameters
    ----------
    x : str, array, Series or list
        The formula `"y ~ group"`, the values, or a list of samples or of fits from lm.
    g, data, subset, na_action, env
        As for `kruskal_test`.

    Examples
    --------
    >>> import formulapi as fp
    >>> round(fp.bartlett_test("weight ~ feed", fp.data("chickwts")).p_value, 3)
    0.66
    """
    if isinstance(x, list | tuple) and len(x) > 1 and isinstance(x[0], Fitted):
        refuse_formula_arguments(subset=subset)
        name, (variances, dfs) = name_of(x, "x"), _residual_variances(list(x), "bartlett_test")
    else:
        groups = grouped("bartlett_test", x, g, data, subset, na_action, env)
        if groups.counts.min() < 2:
            raise FormulapiError("bartlett_test needs at least two values in each group. Leave out the smaller ones.")
        name, dfs = groups.data_name, groups.counts - 1.0
        variances = groups.squares / groups.pooled_variance() / dfs
    df = len(dfs) - 1
    with np.errstate(divide="ignore"):
        statistic = float(dfs @ np.log(np.average(variances, weights=dfs) / variances))
    statistic = max(statistic, 0) / float(1 + ((1 / dfs).sum() - 1 / dfs.sum()) / (3 * df))
    method = "Bartlett test of homogeneity of variances"
    return HypothesisTest(method, name, "Bartlett's K-squared", statistic, chi_squared_tail(statistic, df), df)


def levene_test(
    y: Any,
    group: Any = None,
    *,
    center: str | Callable[..., float] | None = None,
    trim: float | None = None,
    data: Any = None,
    subset: Any = None,
    na_action: NaAction | None = None,
    env: Mapping[str, Any] | None = None,
) -> AnovaTable:
    """Levene's test that groups have one variance, which needs no normality: `leveneTest` of R's car.

    Parameters
    ----------
    y : str, fit from lm or aov, array or Series
        A formula or a fit of factors, whose combinations are the groups; or the values.
    group : array, Series or table, optional
        The values' groups; after a formula, the data.
    center : {"median", "mean"} or function, optional
        What the deviations in each group are taken from. By default the median (Brown and Forsythe 1974).
    trim : float, optional
        The share of each group that the mean leaves out at each end.
    data, subset, na_action, env
        For a formula, as for `lm`.

    Examples
    --------
    >>> import formulapi as fp
    >>> float(fp.levene_test("weight ~ feed", fp.data("chickwts"))["Pr(>F)"]["group"].round(3))
    0.59
    """
    if isinstance(y, str):
        rows = table_given(group, data), subset, na_action, env
        groups = _cells(*response_and_groups(y, rows, 'levene_test needs "y ~ group" or "y ~ a * b"', 0)[1:])
    elif isinstance(y, Fitted):
        refuse_formula_arguments(data=table_given(group, data), subset=subset, na_action=na_action, env=env)
        frame = model_of(y, LeastSquares, "levene_test").frame
        if frame.weights is not None or frame.offset is not None:
            raise FormulapiError("levene_test takes no weights or offset. Pass the residuals and their groups.")
        groups = _cells(frame.numeric_response(), {label: frame.value(label) for label in frame.recipe.variables})
    else:
        refuse_formula_arguments(data=data, subset=subset, na_action=na_action, env=env)
        sample = sample_of(y, "y")
        groups = Groups.of("", sample, factor_beside(y, len(sample), group, "group"))
    centres, label = _centres(groups, center, trim)
    spreads = replace(groups, values=np.abs(groups.values - centres[groups.codes]))
    if spreads.squares.sum() <= 1e-20 * groups.squares.sum():
        raise FormulapiError("In each group all values are equally far from the centre. Use groups of three or more.")
    df = len(groups.levels) - 1
    statistic = spreads.squares_between / df / spreads.pooled_variance()
    p_value = f_tail(statistic, df, groups.df_within)
    return AnovaTable(
        f"Levene's Test for Homogeneity of Variance (center = {label})",
        ["group", " "],
        {"Df": [df, groups.df_within], "F value": [statistic, None], "Pr(>F)": [p_value, None]},
    )


def _residual_variances(fits: list[Any], purpose: str) -> tuple[Floats, Floats]:
    models = [model_of(fit, LeastSquares, purpose) for fit in fits]
    if not all(model.df_residual and model.deviance for model in models):
        raise FormulapiError(f"{purpose} needs fits that leave residuals. Use more rows or fewer terms.")
    return np.array([model.dispersion for model in models]), np.array([model.df_residual for model in models], float)


def _cells(response: Floats, variables: Mapping[str, Value]) -> Groups:
    if numeric := [label for label, value in variables.items() if not isinstance(value, Factor | Logical)]:
        raise FormulapiError(f"levene_test compares groups, but {listing(numeric)} is numeric. Put factor() around it.")
    if not variables:
        raise FormulapiError('levene_test compares groups. Name them, as in "y ~ group".')
    return Groups.of("", response, crossed(list(variables.values())))


def _centres(groups: Groups, center: Any, trim: float | None) -> tuple[Floats, str]:
    """Each group's centre, and its name in the heading."""
    if trim is not None and not 0 <= (trim := as_number("trim", trim)) < 0.5:
        raise FormulapiError(f"`trim` must be at least 0 and below 0.5, not {trim:g}.")
    options, suffix = ({}, "") if trim is None else ({"trim": trim}, f": {format_number(trim)}")
    if callable(center):
        centres = [as_number("center", center(part, **options)) for part in groups.split()]
        return np.array(centres), getattr(center, "__name__", "function") + suffix
    label = "median" if center is None else f'"{choose("center", center, ("median", "mean"))}"'
    if label == '"mean"':
        from scipy import stats

        return np.array([stats.trim_mean(part, trim or 0) for part in groups.split()]), label + suffix
    if trim is not None:
        raise FormulapiError('`trim` goes with center="mean".')
    return np.array([np.median(part) for part in groups.split()]), label
