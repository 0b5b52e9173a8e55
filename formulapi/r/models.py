"""R's spellings of the functions about models whose arguments differ from those in `formulapi`."""

from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd

from .._support.argument_names import in_full
from .._support.arguments import instance_of, proportion, whole_number
from .._support.errors import FormulapiError
from ..design.matrices import contrast_matrix
from ..evaluate.contrasts import CODINGS
from ..inference.anova.partial import Statistic, partial_anova
from ..inference.covariance.robust import vcov_hc, white_type
from ..inference.selection import boxcox as power
from ..inference.selection.cross_validation import corrected_error
from ..models.linear.aov import AovFit
from ..models.linear.fit import LinearFit
from ..models.linear.lm import lm
from ..models.linear.model import LinearModel
from ..models.linear.multiple import LinearFits
from ..probability.random import sample
from ..protocols import Model, Regression, model_of
from ..report.tables import AnovaTable
from ..vectors.inputs import as_switch
from .base.generics.extractors import called


def Anova(
    mod: Any,
    type: int | str = 2,
    *,
    test_statistic: Statistic | None = None,
    white_adjust: Any = False,
    vcov_: Any = None,
) -> AnovaTable:
    """`formulapi.partial_anova`. `white_adjust` is True or a type of `vcovHC` such as "hc1"."""
    if white_adjust:
        vcov_ = vcov_hc(mod, white_type("white_adjust", white_adjust))
    return partial_anova(mod, type, test_statistic=test_statistic, vcov=vcov_)


def boxcox(
    object: Any, lambda_: Any = None, plotit: bool = True, interp: bool | None = None, *, data: Any = None
) -> power.BoxCox:
    """`formulapi.boxcox` of a fit or a formula. As in R, it draws the profile on a finer grid by default."""
    is_coarse = lambda_ is None or np.size(lambda_) < 100
    fit = lm(object, data) if isinstance(object, str) else object
    result = power.boxcox(fit, lambda_, interp=plotit and is_coarse if interp is None else interp)
    if plotit:
        result.plot()
    return result


def summary_lm(object: LinearFit, **options: Any) -> Any:
    """The coefficient summary of any linear model, also of one from `aov`."""
    return LinearFit.summary(
        instance_of(LinearFit, object, "summary_lm", "lm or aov"), **in_full(LinearFit.summary, options)
    )


def summary_aov(object: LinearFit | LinearFits, **options: Any) -> Any:
    """The analysis of variance of any linear model, also of one from `lm`; for several responses, of each."""
    if isinstance(object, LinearFits):
        return called(object, "summary_aov", **options)
    return called(AovFit(model_of(object, LinearModel, "summary_aov")), "summary", **options)


def weighted_residuals(obj: Any, drop0: bool = True) -> pd.Series:
    """The deviance residuals; for lm, the residuals times the root of the weights. `drop0` omits weights of zero."""
    model_of(obj, Regression, "weighted_residuals")
    found = obj.residuals_of("deviance")
    return found[obj.weights.to_numpy() != 0] if as_switch("drop0", drop0) and obj.weights is not None else found


def glm_control(epsilon: float = 1e-8, maxit: int = 25, trace: bool = False) -> dict[str, float]:
    """The `control` of `glm`."""
    if trace:
        raise FormulapiError("glm prints no trace. Leave out `trace`; the fit's `iter` counts the iterations.")
    return {"epsilon": proportion("epsilon", epsilon), "maxit": whole_number("maxit", maxit)}


def loess_control(surface: str = "interpolate", **settings: Any) -> dict[str, Any]:
    """The `control` of `loess`: `surface`, `statistics`, `trace_hat`, `cell` and `iterations`."""
    return {"surface": surface, **settings}


def cv_glm(
    data: Any, glmfit: Any, cost: Callable[[Any, Any], float] | None = None, K: int | None = None
) -> SimpleNamespace:
    """Cross-validation as `cv.glm` of R's boot package, with folds from R's random stream.

    Its `delta` holds the estimate, and the estimate with Burman's (1989) correction for the smaller fits.

    Examples
    --------
    >>> import formulapi as fp
    >>> cars = fp.data("cars")
    >>> cv_glm(cars, fp.glm("dist ~ speed", data=cars)).delta.round(2).tolist()
    [246.41, 246.21]
    """
    model = model_of(glmfit, Model, "cv_glm")
    count = len(model.frame)
    if len(data) != count:
        raise FormulapiError(f"`data` has {len(data)} rows, but the fit used {count}. Drop the unused rows first.")
    folds = count if K is None else whole_number("K", K, 2, count)
    labels = sample(np.tile(np.arange(folds), -(-count // folds)), count)
    return SimpleNamespace(K=folds, delta=np.array(corrected_error(model, labels, cost)))


def _contrast_function(coding: str) -> Callable[..., pd.DataFrame]:
    def function(n: Any, base: int = 1) -> pd.DataFrame:
        return contrast_matrix(coding, n, base)

    function.__name__ = function.__qualname__ = coding.replace(".", "_")
    function.__doc__ = f"`formulapi.contrast_matrix` for `{coding}`, of a number or list of levels."
    return function


contr_treatment, contr_sum, contr_helmert, contr_poly, contr_SAS = map(_contrast_function, CODINGS)
