"""R's `predict`, whose arguments differ between regressions and time series."""

from typing import Any

import numpy as np
import pandas as pd

from ...._support.argument_names import in_full
from ...._support.errors import FormulapiError, listing
from ...._support.pandas_objects import index_of
from ....fits.fit import Fit
from ....fits.regression import RegressionFit
from ....models.components.fit import ComponentFit
from ....models.discriminant.discriminant import DiscriminantFit
from ....models.forecast.fit import SeriesFit
from ....models.glmnet.fit import PenalisedFit, PenaltyPath
from ....models.linear.fit import LinearFit
from ....models.loess.fit import LoessFit
from ....models.rlm.rlm import RobustFit
from ....models.smooth.fit import GamFit
from ....models.smooth.smoothing_spline.fit import SplineFit
from ....models.survival.cox.fit import CoxFit
from ....models.survival.parametric.survreg import SurvregFit
from ...classifiers import classification
from ...components import component_predictions
from ...penalties import predicted
from ...smooth import with_unconditional_errors
from .annotated import annotated
from .extractors import called


def predict(
    object: Any, newdata: Any = None, se_fit: bool | None = None, *, terms: Any = None, s: Any = None, **options: Any
) -> Any:
    """The fit's `predict()`, with R's spellings.

    Parameters
    ----------
    object : fit
    newdata : table, dict or int, optional
        For `loess`, also a vector or matrix of the predictors.
        For a series, the number of steps, which can also be named `n_ahead`. As in R, such a forecast
        has the columns `pred` and `se`, unless an `interval` is asked for or `se_fit` is False.
    se_fit : bool, optional
        For lm, glm, rlm and loess, the result then also has the attributes `df` and `residual_scale`.
    terms : str, int or list, optional
        With type="terms", the terms to keep, by label or by position counted from 1.
    s : float, list or str, optional
        The penalty, for a fit from `glmnet`.
    **options
        Those of the fit's `predict()`. `weights` may be a one-sided formula.

    Examples
    --------
    >>> import formulapi as fp
    >>> fit = fp.lm("dist ~ speed", fp.data("cars"))
    >>> predict(fit, {"speed": 19}, interval="predict").round(2)
         fit    lwr    upr
    0  57.14  25.76  88.51
    >>> predict(fp.arima(fp.data("LakeHuron"), (1, 0, 0)), n_ahead=1).round(2)
            pred    se
    1973  579.82  0.73
    """
    options |= {} if s is None else {"s": s}
    if isinstance(object, SeriesFit) and terms is None:
        return _forecast(object, newdata, se_fit, **in_full(_forecast, options))
    if isinstance(object, PenalisedFit | PenaltyPath) and not se_fit and terms is None:
        return predicted(object, newdata, options)
    if isinstance(object, ComponentFit) and not se_fit and terms is None:
        return component_predictions(object, newdata, **in_full(component_predictions, options))
    if isinstance(object, DiscriminantFit) and not se_fit and terms is None:
        own = {name: each for name, each in options.items() if name != "type" or each not in ("response", "class")}
        if own.keys() <= {"prior", "dimen"}:  # R has no `type` here, and passes over the usual ones
            return classification(object, newdata, **own)
    if isinstance(object, GamFit):
        object = with_unconditional_errors(object) if options.pop("unconditional", False) else object
        if options.get("type") == "lpmatrix":
            return object.model_matrix(newdata)
    if isinstance(object, SplineFit):
        return called(object, "predict", options.pop("x", newdata), **options)
    if isinstance(object, LoessFit):
        newdata = object._table_of(newdata)
    options = in_full(object.predict, options) if isinstance(object, Fit) else options
    if terms is not None and not "terms".startswith(options.get("type") or "response"):
        raise FormulapiError('`terms` goes with type="terms".')
    if isinstance(options.get("weights"), str):
        options["weights"] = options["weights"].strip().removeprefix("~")
    given = {"newdata": newdata, "se_fit": se_fit or None}
    result = called(object, "predict", **{key: x for key, x in given.items() if x is not None}, **options)
    result = result if terms is None else _chosen_terms(result, terms)
    if se_fit and isinstance(object, RegressionFit) and isinstance(result, pd.DataFrame):
        is_glm = not isinstance(object, LinearFit)
        return annotated(result, df=object.df_residual, residual_scale=object.dispersion**0.5, is_glm=is_glm)
    if se_fit and isinstance(object, LoessFit):
        return annotated(result, df=object.df_residual, residual_scale=object.sigma)
    if se_fit and isinstance(object, RobustFit) and isinstance(result, pd.DataFrame):
        return annotated(result, df=np.inf, residual_scale=object.s)
    is_listed = se_fit and isinstance(object, GamFit | CoxFit | SurvregFit) and isinstance(result, pd.DataFrame)
    return annotated(result) if is_listed and "se_fit" in result and result.columns.nlevels == 1 else result


def _forecast(fit: SeriesFit, steps: Any, se_fit: bool | None, /, n_ahead: Any = None, **options: Any) -> Any:
    options = in_full(fit.predict, options)
    is_r_spelling = "h" not in options and options.get("interval") is None
    counts = [n for n in (steps, n_ahead, options.pop("h", None)) if n is not None]
    if len(counts) > 1:
        raise FormulapiError("The number of steps is given twice. Pass only `n_ahead`.")
    if not is_r_spelling or se_fit is False:
        return fit.predict(*counts, se_fit=bool(se_fit), **options)
    table = fit.predict(*counts, se_fit=True, **options)
    table.columns = index_of(["pred", "se"])
    return table


def _chosen_terms(table: pd.DataFrame, terms: Any) -> pd.DataFrame:
    """The columns of some terms, which beside intervals or standard errors are the inner level."""
    labels = list(table.columns.unique(-1))
    known = dict(zip(labels, labels, strict=True)) | dict(enumerate(labels, 1))
    wanted = np.ravel(np.array(terms, object)).tolist()
    if unknown := [term for term in wanted if term not in known]:
        raise FormulapiError(f"`terms` has {listing(unknown)}, but the model's terms are {listing(labels)}.")
    chosen = [known[term] for term in wanted]
    if table.columns.nlevels == 1:
        return table[chosen]
    return table[[(part, label) for part in table.columns.unique(0) for label in chosen]]


predict_lm = predict_gam = predict_glm = predict_nls = predict
