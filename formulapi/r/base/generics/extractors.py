"""R's generic functions, which forward to the attributes and methods of a fit."""

from collections.abc import Callable
from typing import Any

import pandas as pd

from ...._support.argument_names import checked, in_full
from ...._support.caller import caller_name
from ...._support.errors import FormulapiError
from ...._support.pandas_objects import index_of
from ....design import matrices as matrix
from ....inference.anova.coefficient_tests import coef_ci
from ....inference.means.results import MarginalMeans
from ....inference.selection.criteria import warn_if_incomparable
from ....inference.selection.subset_results import Subsets
from ....models.components.fit import ComponentFit
from ....models.glmnet.fit import PenalisedFit, PenaltyPath
from ....models.linear.aov import AovFit
from ....models.mixed.fit import MixedFit
from ....models.mixed.lme.fit import LmeFit
from ....models.panel.fixest.fit import FixestFit
from ....models.smooth.fit import GamFit
from ....models.survival.cox.fit import CoxFit
from ....models.survival.parametric.survreg import SurvregFit
from ...components import component_coefficients
from ...penalties import coefficients_at
from ..statements.summaries import is_data, summary_of_data

_FIXEST_NAMES = {"cluster", "se", "ssc"}
_LME4_NAMES = {"nsim": "n_boot", "oldNames": "signames"}


def _part(thing: Any, name: str, function: str) -> Any:
    # Not `hasattr`, which would compute a property twice, and find a table's columns and methods.
    is_pandas = isinstance(thing, pd.DataFrame | pd.Series)
    if name not in getattr(thing, "__dict__", ()) and (is_pandas or not hasattr(type(thing), name)):
        raise FormulapiError(f"{function}() does not apply to a {type(thing).__name__}.")
    return getattr(thing, name)


def called(thing: Any, name: str, /, *arguments: Any, **options: Any) -> Any:
    """The result of the method `name`, with R's matching of arguments."""
    return checked(_part(thing, name, name), f"{type(thing).__name__}.{name}", completes=True)(*arguments, **options)


def _drops_aliased(fit: Any, complete: bool | None) -> bool:
    return isinstance(fit, AovFit | MixedFit) if complete is None else not complete


def _criterion(name: str, fits: tuple[Any, ...], k: float = 2) -> Any:
    values = [_part(fit, name.lower(), name) + (k - 2) * fit.parameter_count for fit in fits]
    return criterion_table(name, fits, values)


def criterion_table(name: str, fits: tuple[Any, ...], values: list[float]) -> Any:
    if len(fits) == 1:
        return values[0]
    if any(isinstance(value, pd.Series) for value in values):
        raise FormulapiError(f"One of these is several fits. Call {name} on each, and compare the results.")
    warn_if_incomparable(fits)
    labels = [caller_name(fit, f"model {number}") for number, fit in enumerate(fits, 1)]
    return pd.DataFrame({"df": [fit.parameter_count for fit in fits], name: values}, index_of(labels))


def _extractor(name: str, description: str) -> Callable[[Any], Any]:
    """A generic that only reads the attribute of its name."""

    def function(object: Any) -> Any:
        return _part(object, name.lower(), name)

    function.__name__ = function.__qualname__ = name
    function.__doc__ = f"The fit's `{name.lower()}`: {description}."
    return function


weights = _extractor("weights", "the weights of the rows, or None")
sigma = _extractor("sigma", "the residual standard deviation")
df_residual = _extractor("df_residual", "the residual degrees of freedom")
deviance = _extractor("deviance", "for lm, the residual sum of squares")
logLik = _extractor("logLik", "the log-likelihood")


def fitted(object: Any) -> Any:
    """The fit's `fitted` values. As in R, a Cox model gives its linear predictor."""
    return _part(object, "linear_predictors" if isinstance(object, CoxFit) else "fitted", "fitted")


def nobs(object: Any) -> Any:
    """The fit's `nobs`, the number of rows that were used. As in R, a Cox model counts its events."""
    return _part(object, "nevent" if isinstance(object, CoxFit) else "nobs", "nobs")


def summary(object: Any, *arguments: Any, **options: Any) -> Any:
    """The fit's `summary()`, or R's summary of a vector or table, which takes `maxsum` and `digits`."""
    if is_data(object):
        return summary_of_data(object, *arguments, **options)
    return called(object, "summary", *arguments, **options)


def anova(object: Any, *others: Any, **options: Any) -> Any:
    """The fit's `anova()`: sequential, or against nested fits."""
    return called(object, "anova", *others, **options)


def confint(object: Any, parm: Any = None, level: float = 0.95, **options: Any) -> Any:
    """The `confint()` of a fit, or of marginal means."""
    if isinstance(object, MixedFit):
        options = {_LME4_NAMES.get(name, name): value for name, value in options.items()}
    if isinstance(object, FixestFit) and (named := {key: options.pop(key) for key in options.keys() & _FIXEST_NAMES}):
        options["vcov"] = object._uncertainty(options.get("vcov"), **named)
    return called(object, "confint", **({} if parm is None else {"parm": parm}), level=level, **options)


def confint_default(object: Any, parm: Any = None, level: float = 0.95) -> pd.DataFrame:
    """`formulapi.coef_ci` with normal quantiles: Wald intervals."""
    return coef_ci(object, parm, level, df=0)


def vcov(
    object: Any, complete: Any = None, *, id: Any = None, vcov: Any = None, cluster: Any = None, ssc: Any = None
) -> Any:
    """The fit's `vcov()`. `complete` and `id` are as for `coef`; for fixest, the second argument names a covariance."""
    if isinstance(object, Subsets):
        return object.vcov(complete if id is None else id)
    if isinstance(object, SurvregFit):
        return object.full_vcov()
    named = {"vcov": complete if isinstance(complete, str) else vcov, "cluster": cluster, "ssc": ssc}
    covariance = called(object, "vcov", **{name: value for name, value in named.items() if value is not None})
    if not _drops_aliased(object, complete):
        return covariance
    estimates = object.coef if isinstance(object, AovFit | MixedFit) else object.tidy()["estimate"]
    estimated = estimates.notna().to_numpy()
    return covariance.loc[estimated, estimated]


def coef(
    object: Any,
    complete: Any = None,
    *,
    id: Any = None,
    round: bool = False,
    s: Any = None,
    exact: bool = False,
    ncomp: Any = None,
    intercept: bool = False,
) -> Any:
    """A fit's coefficients, or a summary's table of them.

    `complete` keeps the aliased ones, as NaN. As in R, that is the default except for `aov`.
    For the result of `regsubsets`, the second argument is the subset's `id`. For that of `powerTransform`, `round`
    gives the rounded powers. For that of `glmnet`, the path is interpolated at the penalty `s`, unless `exact`.
    For `pcr` and `plsr`, they are those of the scaled predictors with `ncomp` components, and the `intercept` if asked.
    A mixed model has each group's.
    """
    if round:
        return _part(object, "roundlam", "coef(round=True)")
    if isinstance(object, Subsets):
        return object.coef(complete if id is None else id)
    if isinstance(object, PenalisedFit | PenaltyPath):
        return coefficients_at(object, complete if s is None else s, exact)
    if isinstance(object, ComponentFit):
        return component_coefficients(object, complete if ncomp is None else ncomp, intercept)
    if isinstance(object, LmeFit):
        return list(object.group_coef().values())[-1]
    if isinstance(object, MixedFit):
        return object.group_coef()
    estimates = _part(object, "coef", "coef")
    return estimates.dropna(how="all") if _drops_aliased(object, complete) else estimates


def residuals(object: Any, type: str | None = None, *, collapse: Any = None, weighted: bool | None = None) -> Any:
    """The fit's `residuals`, or its `residuals_of(type)`. The other arguments are for survival models."""
    options = {name: x for name, x in (("collapse", collapse), ("weighted", weighted)) if x is not None}
    if type is None and not options:
        return _part(object, "residuals", "residuals")
    return _part(object, "residuals_of", "residuals(type=)")(*[type] * (type is not None), **options)


def AIC(object: Any, *others: Any, k: float = 2) -> Any:
    """The fit's `aic`, with the penalty `k` for each parameter; a table for several fits."""
    return _criterion("AIC", (object, *others), k)


def BIC(object: Any, *others: Any) -> Any:
    """The fit's `bic`; a table for several fits."""
    return _criterion("BIC", (object, *others))


def formula(x: Any) -> Any:
    """The fit's `formula`, with `.` written out."""
    return x if isinstance(x, str) else _part(x, "formula", "formula")


def update(object: Any, formula_: str | None = None, **changes: Any) -> Any:
    """The fit's `update()`."""
    _part(object, "update", "update")
    if isinstance(object, MarginalMeans):  # they take the options of their summary
        return called(object, "update", **changes)
    changes = in_full(object.call.function, changes)
    return called(object, "update", changes.pop("formula", formula_), **changes)


def model_matrix(object: Any, data: Any = None, contrasts_arg: Any = None) -> Any:
    """The fit's `model_matrix()`, or `formulapi.model_matrix` of a formula."""
    if isinstance(object, str):
        return matrix.model_matrix(object, data, contrasts_arg)
    return called(object, "model_matrix", data)


def tidy(x: Any, *arguments: Any, **options: Any) -> Any:
    """The `tidy()` of a fit, table or test: its numbers as plain data."""
    options = {"parametric": False, **options} if isinstance(x, GamFit) else options  # as in broom
    return called(x, "tidy", *arguments, **options)


def glance(x: Any) -> Any:
    """The fit's `glance()`: one row that sums it up."""
    return _part(x, "glance", "glance")()


def augment(x: Any, newdata: Any = None, **options: Any) -> Any:
    """The fit's `augment()`: the data with fitted values, residuals and influence measures."""
    return called(x, "augment", newdata, **options)


coefficients, fitted_values, resid, as_formula = coef, fitted, residuals, formula
# R's methods, as scripts spell them out.
anova_lm = anova_glm = anova
confint_lm = confint_glm = confint
residuals_lm = residuals_glm = residuals
summary_glm = summary
