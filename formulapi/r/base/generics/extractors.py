"""R's generic functions, which forward to the attributes and methods of a fit."""

from collections.abc import Callable
from typing import Any

import pandas as pd

from ...._support.argument_names import in_full, why_not_callable
from ...._support.caller import caller_name
from ...._support.errors import FormulapiError
from ...._support.pandas_objects import index_of
from ....design import matrices as matrix
from ....inference.anova.coefficient_tests import coef_ci
from ....inference.means.results import MarginalMeans
from ....inference.selection.criteria import with_comparable_criteria
from ....inference.selection.subset_results import Subsets
from ....models.glmnet.fit import PenalisedFit, PenaltyPath
from ....models.linear.aov import AovFit
from ....models.mixed.fit import MixedFit
from ...penalties import coefficients_at
from ..statements.summaries import is_data, summary_of_data

_LME4_NAMES = {"nsim": "n_boot", "oldNames": "signames"}


def _part(thing: Any, name: str, function: str) -> Any:
    # Not `hasattr`, which would compute a property twice, and find a table's columns and methods.
    is_pandas = isinstance(thing, pd.DataFrame | pd.Series)
    if name not in getattr(thing, "__dict__", ()) and (is_pandas or not hasattr(type(thing), name)):
        raise FormulapiError(f"{function}() does not apply to a {type(thing).__name__}.")
    return getattr(thing, name)


def called(thing: Any, name: str, /, *arguments: Any, **options: Any) -> Any:
    """R's generics take any arguments, so those that this fit's method lacks get our own error."""
    method = _part(thing, name, name)
    options = in_full(method, options)
    if fault := why_not_callable(method, len(arguments), tuple(options)):
        raise FormulapiError(f"For a {type(thing).__name__}, {name}() {fault}. Leave it out.")
    return method(*arguments, **options)


def _drops_aliased(fit: Any, complete: bool | None) -> bool:
    return isinstance(fit, AovFit | MixedFit) if complete is None else not complete


def _criterion(name: str, fits: tuple[Any, ...], k: float = 2) -> Any:
    values = [_part(fit, name.lower(), name) + (k - 2) * fit.parameter_count for fit in with_comparable_criteria(fits)]
    return criterion_table(name, fits, values)


def criterion_table(name: str, fits: tuple[Any, ...], values: list[float]) -> Any:
    if len(fits) == 1:
        return values[0]
    labels = [caller_name(fit, f"model {number}") for number, fit in enumerate(fits, 1)]
    return pd.DataFrame({"df": [fit.parameter_count for fit in fits], name: values}, index_of(labels))


def _extractor(name: str, description: str, example: str, result: str) -> Callable[[Any], Any]:
    """A generic that only reads the attribute of its name."""

    def function(object: Any) -> Any:
        return _part(object, name.lower(), name)

    function.__name__ = function.__qualname__ = name
    function.__doc__ = f"""{description}

    Examples
    --------
    >>> import formulapi as fp
    >>> fit = fp.lm("dist ~ speed", fp.data("cars"))
    >>> {example}
    {result}
    """
    return function


fitted = _extractor("fitted", "The fitted values.", "float(fitted(fit)[1].round(2))", "-1.85")
weights = _extractor("weights", "The weights of the rows, or None.", "weights(fit) is None", "True")
sigma = _extractor("sigma", "The residual standard deviation.", "round(sigma(fit), 2)", "15.38")
nobs = _extractor("nobs", "The number of rows that were used.", "nobs(fit)", "50")
df_residual = _extractor("df_residual", "The residual degrees of freedom.", "df_residual(fit)", "48")
deviance = _extractor("deviance", "The deviance; for lm, the residual sum of squares.", "round(deviance(fit))", "11354")
logLik = _extractor("logLik", "The log-likelihood.", "round(logLik(fit), 2)", "-206.58")


def summary(object: Any, *arguments: Any, **options: Any) -> Any:
    """The fit's `summary()`, or R's summary of a vector or table, which takes `maxsum` and `digits`.

    Examples
    --------
    >>> import formulapi as fp
    >>> fit = fp.lm("dist ~ speed", fp.data("cars"))
    >>> round(summary(fit).r_squared, 3)
    0.651
    """
    if is_data(object):
        return summary_of_data(object, *arguments, **options)
    return called(object, "summary", *arguments, **options)


def anova(object: Any, *others: Any, **options: Any) -> Any:
    """The fit's `anova()`: sequential, or against nested fits.

    Examples
    --------
    >>> import formulapi as fp
    >>> fit = fp.lm("dist ~ speed", fp.data("cars"))
    >>> anova(fit)["Df"].tolist()
    [1.0, 48.0]
    """
    return called(object, "anova", *others, **options)


def confint(object: Any, parm: Any = None, level: float = 0.95, **options: Any) -> Any:
    """The `confint()` of a fit, or of marginal means.

    Examples
    --------
    >>> import formulapi as fp
    >>> fit = fp.lm("dist ~ speed", fp.data("cars"))
    >>> confint(fit, "speed").round(2)
           2.5 %  97.5 %
    speed    3.1    4.77
    """
    if isinstance(object, MixedFit):
        options = {_LME4_NAMES.get(name, name): value for name, value in options.items()}
    return called(object, "confint", **({} if parm is None else {"parm": parm}), level=level, **options)


def confint_default(object: Any, parm: Any = None, level: float = 0.95) -> pd.DataFrame:
    """Wald intervals for the coefficients, with normal quantiles.

    Examples
    --------
    >>> import formulapi as fp
    >>> confint_default(fp.glm("am ~ wt", "binomial", fp.data("mtcars")), "wt").round(2)
        2.5 %  97.5 %
    wt  -6.84   -1.21
    """
    return coef_ci(object, parm, level, df=0)


def vcov(
    object: Any, complete: Any = None, *, id: Any = None, round: bool = False, s: Any = None, exact: bool = False
) -> Any:
    """The covariance matrix of the coefficients. `complete` and `id` are as for `coef`.

    Examples
    --------
    >>> import formulapi as fp
    >>> fit = fp.lm("dist ~ speed", fp.data("cars"))
    >>> vcov(fit).shape
    (2, 2)
    """
    if isinstance(object, Subsets):
        return object.vcov(complete if id is None else id)
    covariance = _part(object, "vcov", "vcov")()
    if not _drops_aliased(object, complete):
        return covariance
    estimates = object.coef if isinstance(object, AovFit | MixedFit) else object.tidy()["estimate"]
    estimated = estimates.notna().to_numpy()
    return covariance.loc[estimated, estimated]


def coef(
    object: Any, complete: Any = None, *, id: Any = None, round: bool = False, s: Any = None, exact: bool = False
) -> Any:
    """A fit's coefficients, or a summary's table of them.

    `complete` keeps the aliased ones, as NaN. As in R, that is the default except for `aov`.
    For the result of `regsubsets`, the second argument is the subset's `id`. For that of `powerTransform`, `round`
    gives the rounded powers. For that of `glmnet`, the path is interpolated at the penalty `s`, unless `exact`.
    A mixed model has each group's.

    Examples
    --------
    >>> import formulapi as fp
    >>> fit = fp.lm("dist ~ speed", fp.data("cars"))
    >>> coef(fit).round(2).tolist()
    [-17.58, 3.93]
    """
    if round:
        return _part(object, "roundlam", "coef(round=True)")
    if isinstance(object, Subsets):
        return object.coef(complete if id is None else id)
    if isinstance(object, PenalisedFit | PenaltyPath):
        return coefficients_at(object, complete if s is None else s, exact)
    if isinstance(object, MixedFit):
        return object.group_coef()
    estimates = _part(object, "coef", "coef")
    return estimates.dropna(how="all") if _drops_aliased(object, complete) else estimates


def residuals(object: Any, type: str | None = None) -> Any:
    """The residuals; lm and glm have several types.

    Examples
    --------
    >>> import formulapi as fp
    >>> fit = fp.lm("dist ~ speed", fp.data("cars"))
    >>> float(residuals(fit)[0].round(2))
    3.85
    """
    if type is None:
        return _part(object, "residuals", "residuals")
    return _part(object, "residuals_of", "residuals(type=)")(type)


def AIC(object: Any, *others: Any, k: float = 2) -> Any:
    """Akaike's criterion with penalty `k`; a table for several fits.

    Examples
    --------
    >>> import formulapi as fp
    >>> fit = fp.lm("dist ~ speed", fp.data("cars"))
    >>> round(AIC(fit), 2)
    419.16
    """
    return _criterion("AIC", (object, *others), k)


def BIC(object: Any, *others: Any) -> Any:
    """The Bayesian information criterion; a table for several fits.

    Examples
    --------
    >>> import formulapi as fp
    >>> fit = fp.lm("dist ~ speed", fp.data("cars"))
    >>> round(BIC(fit), 2)
    424.89
    """
    return _criterion("BIC", (object, *others))


def formula(x: Any) -> Any:
    """The fit's formula, with `.` written out.

    Examples
    --------
    >>> import formulapi as fp
    >>> fit = fp.lm("dist ~ speed", fp.data("cars"))
    >>> formula(fit)
    'dist ~ speed'
    """
    return x if isinstance(x, str) else _part(x, "formula", "formula")


def update(object: Any, formula_: str | None = None, **changes: Any) -> Any:
    """The fit's `update()`.

    Examples
    --------
    >>> import formulapi as fp
    >>> fit = fp.lm("dist ~ speed", fp.data("cars"))
    >>> formula(update(fit, "sqrt(.) ~ ."))
    'sqrt(dist) ~ speed'
    """
    _part(object, "update", "update")
    if isinstance(object, MarginalMeans):  # they take the options of their summary
        return called(object, "update", **changes)
    changes = in_full(object.call.function, changes)
    return called(object, "update", changes.pop("formula", formula_), **changes)


def model_matrix(object: Any, data: Any = None, contrasts_arg: Any = None) -> Any:
    """The model matrix of a fit or of a formula.

    Examples
    --------
    >>> import formulapi as fp
    >>> fit = fp.lm("dist ~ speed", fp.data("cars"))
    >>> model_matrix(fit).shape
    (50, 2)
    """
    if isinstance(object, str):
        return matrix.model_matrix(object, data, contrasts_arg)
    return called(object, "model_matrix", data)


def tidy(x: Any, *arguments: Any, **options: Any) -> Any:
    """A fit, table or test as plain data.

    Examples
    --------
    >>> import formulapi as fp
    >>> fit = fp.lm("dist ~ speed", fp.data("cars"))
    >>> tidy(fit)["term"].tolist()
    ['(Intercept)', 'speed']
    """
    return called(x, "tidy", *arguments, **options)


def glance(x: Any) -> Any:
    """One row that sums up a fit.

    Examples
    --------
    >>> import formulapi as fp
    >>> fit = fp.lm("dist ~ speed", fp.data("cars"))
    >>> int(glance(fit)["nobs"][0])
    50
    """
    return _part(x, "glance", "glance")()


def augment(x: Any, newdata: Any = None, **options: Any) -> Any:
    """The data with fitted values, residuals and influence measures.

    Examples
    --------
    >>> import formulapi as fp
    >>> fit = fp.lm("dist ~ speed", fp.data("cars"))
    >>> augment(fit).shape
    (50, 8)
    """
    return called(x, "augment", newdata, **options)


coefficients, fitted_values, resid, as_formula = coef, fitted, residuals, formula
# R's methods, as scripts spell them out.
anova_lm = anova_glm = anova
confint_lm = confint_glm = confint
residuals_lm = residuals_glm = residuals
summary_glm = summary
