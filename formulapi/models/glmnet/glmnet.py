"""Ridge, lasso and elastic net, and the choice of their penalty."""

from collections.abc import Mapping
from typing import Any, Literal

import numpy as np

from ..._support.arguments import whole_number
from ..._support.arrays import Integers
from ...frame.call import record
from ...frame.recipe import NaAction
from ...inference.selection.folds import assign_folds
from ...probability.random import sample
from .choice import ChosenModel
from .fit import CrossValidatedFit, PenalisedFit, PenaltyPath
from .measures import measure_of
from .model import PathModel, PenalisedModel


def glmnet(
    formula: str,
    data: Any = None,
    alpha: float = 1,
    lambda_: Any = None,
    *,
    family: Any = "gaussian",
    nlambda: int = 100,
    lambda_min_ratio: float | None = None,
    standardize: bool = True,
    stop_early: float | None = None,
    subset: Any = None,
    weights: Any = None,
    offset: Any = None,
    na_action: NaAction | None = None,
    contrasts: Mapping[str, Any] | None = None,
    env: Mapping[str, Any] | None = None,
) -> PenalisedFit | PenaltyPath:
    """Fit a linear, logistic or Poisson model with a penalty on its slopes, as R's `glmnet` does.

    Parameters
    ----------
    formula, data
        As for `lm`. The intercept has no penalty.
    alpha : float
        1 for the lasso, 0 for ridge, and between them for the elastic net.
    lambda_ : float or array, optional
        The penalty, or several. By default, a path that ends when a step explains hardly more.
    family : {"gaussian", "binomial", "poisson"}
        The response is as for `glm`, and so are the types of prediction. A binomial fit also has type="class".
    nlambda, lambda_min_ratio
        That path's most steps, and its least penalty over its first: 0.0001, or 0.01 with more columns than rows.
    standardize : bool
        Penalise the slopes of columns scaled to a variance of 1. Coefficients are always on the scale of the data.
    stop_early : float, optional
        R's `thresh`, 1e-7 there: stop short of the optimum where R does. For the Gaussian family; slower.
    subset, weights, offset, na_action, contrasts, env
        As for `lm`.

    Returns
    -------
    PenalisedFit or PenaltyPath
        The first if `lambda_` is one number.

    Examples
    --------
    >>> import formulapi as fp
    >>> fp.glmnet("mpg ~ wt + hp", fp.data("mtcars"), alpha=0, lambda_=2).coef.round(2).tolist()
    [34.03, -2.95, -0.03]
    """
    model = PenalisedModel.estimate(record(glmnet, locals()))
    return PenalisedFit(model) if len(model.path.penalties) == 1 else PenaltyPath(PathModel.of(model))


def cv_glmnet(
    formula: str,
    data: Any = None,
    alpha: float = 1,
    lambda_: Any = None,
    *,
    family: Any = "gaussian",
    nfolds: int = 10,
    foldid: Any = None,
    type_measure: Literal["default", "mse", "mae", "deviance", "class", "auc"] = "default",
    nlambda: int = 100,
    lambda_min_ratio: float | None = None,
    standardize: bool = True,
    stop_early: float | None = None,
    subset: Any = None,
    weights: Any = None,
    offset: Any = None,
    na_action: NaAction | None = None,
    contrasts: Mapping[str, Any] | None = None,
    env: Mapping[str, Any] | None = None,
) -> CrossValidatedFit:
    """Choose the penalty of `glmnet` by cross-validation, as R's `cv.glmnet` does.

    Parameters
    ----------
    nfolds : int
        The number of folds. They come from R's random stream, so after `set_seed` they are R's.
    foldid : array, optional
        A fold's label for each row, in place of random folds.
    type_measure : {"default", "mse", "mae", "deviance", "class", "auc"}
        The mean squared or absolute error, or the deviance, which is the default; for the binomial family, also the
        error rate or the area under the ROC curve.
    formula, data, alpha, lambda_, family, nlambda, lambda_min_ratio, standardize, stop_early
        As for `glmnet`.
    subset, weights, offset, na_action, contrasts, env
        As for `lm`.

    Examples
    --------
    >>> import formulapi as fp
    >>> fp.set_seed(1)
    >>> round(fp.cv_glmnet("mpg ~ .", fp.data("mtcars")).lambda_min, 3)
    0.665
    """
    model = PenalisedModel.estimate(record(cv_glmnet, locals()))
    measure_of(model.outcome, type_measure)
    labels: Integers
    if foldid is None:
        drawn = sample(np.arange(len(model.frame)) % whole_number("nfolds", nfolds, 3, max(3, model.nobs)))
        labels = np.unique(drawn[model.frame.counted_rows], return_inverse=True)[1]  # R deals rows of weight zero too
    else:
        labels = assign_folds(model, np.atleast_1d(foldid), None)
    return CrossValidatedFit(ChosenModel.of(model, labels.astype(int), glmnet))
