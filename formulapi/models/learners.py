"""scikit-learn's regressors behind a formula."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from ..arguments import random_generator
from ..arrays import Floats, Integers
from ..design.call import ModelCall, record
from ..design.coding import make_design
from ..design.contrasts import Contrast
from ..design.design import Design
from ..design.frame import Frame
from ..design.matrix import model_matrix
from ..design.prepare import prepare
from ..design.survey import Categorical, survey
from ..design.values import Matrix
from ..errors import FormulapiError, listing
from ..extras import require
from ..formula.terms import terms_of
from ..inference.cross_validation import fold_fits
from ..report.printout import Part
from ..report.summaries import missing_note
from .fit import Fit
from .linear_fit import net_response


def learner(
    estimator: Any,
    formula: str,
    data: Any = None,
    *,
    subset: Any = None,
    weights: Any = None,
    offset: Any = None,
    na_action: str | None = None,
    contrasts: Mapping[str, Any] | None = None,
    env: Mapping[str, Any] | None = None,
) -> "LearnerFit":
    """Fit any scikit-learn regressor to R's model matrix, without its intercept column.

    Prediction intervals are conformal by default, and confidence intervals come from the bootstrap.

    Parameters
    ----------
    estimator : scikit-learn regressor or pipeline
        It is cloned, and stays unfitted.
    formula, data, subset, weights, offset, na_action, contrasts, env
        As for `lm`.

    Examples
    --------
    >>> import formulapi as fp
    >>> from sklearn.linear_model import Ridge
    >>> fit = fp.learner(Ridge(), "dist ~ speed", fp.data("cars"))
    >>> fit.predict({"speed": 19}, interval="prediction", level=0.9).round(1)
    x
    """
    base = require("sklearn.base", "trees")
    if (
        not isinstance(estimator, base.BaseEstimator)
        or not hasattr(estimator, "predict")
        or base.is_classifier(estimator)
    ):
        raise FormulapiError(
            f"`estimator` must be a scikit-learn regressor such as Ridge(), not {estimator!r}. It comes first."
        )
    call = record(
        learner,
        estimator=estimator,
        formula=formula,
        data=data,
        subset=subset,
        weights=weights,
        offset=offset,
        na_action=na_action,
        contrasts=contrasts,
        env=env,
    )
    template = base.clone(estimator)
    frame, design = prepare(call := replace(call, arguments={**call.arguments, "estimator": template}))
    return LearnerFit.estimate(call, frame, design.unshifted(), template)


def quantile_forest(
    formula: str,
    data: Any = None,
    *,
    seed: int | None = None,
    params: Mapping[str, Any] | None = None,
    subset: Any = None,
    weights: Any = None,
    na_action: str | None = None,
    env: Mapping[str, Any] | None = None,
) -> "ForestFit":
    """Fit a quantile regression forest (Meinshausen 2006). It predicts the median.

    Prediction intervals are its quantiles, conformalised; `method="quantile"` gives the raw ones,
    which cover too little.

    Parameters
    ----------
    formula, data, subset, weights, na_action, env
        As for `lm`.
    seed : int, optional
        Makes the fit reproducible.
    params : dict, optional
        Parameters of quantile-forest's `RandomForestQuantileRegressor`.

    Examples
    --------
    >>> import formulapi as fp
    >>> fit = fp.quantile_forest("eruptions ~ waiting", fp.data("faithful"), seed=1, params={"n_estimators": 20})
    >>> fit.predict({"waiting": 80}, interval="prediction").shape
    (1, 3)
    """
    forest = require("quantile_forest", "trees").RandomForestQuantileRegressor(min_samples_leaf=10)
    call = record(
        quantile_forest,
        formula=formula,
        data=data,
        seed=seed,
        params=params,
        subset=subset,
        weights=weights,
        na_action=na_action,
        env=env,
    )
    return ForestFit.estimate(call, *prepare_for_trees(call), configured(forest, call))


def quantile_boost(
    formula: str,
    data: Any = None,
    *,
    seed: int | None = None,
    params: Mapping[str, Any] | None = None,
    subset: Any = None,
    weights: Any = None,
    na_action: str | None = None,
    env: Mapping[str, Any] | None = None,
) -> "BoostFit":
    """Fit gradient boosting of the median, and of other quantiles as intervals need them.

    Prediction intervals are conformalised, as for `quantile_forest`.

    Parameters
    ----------
    formula, data, seed, subset, weights, na_action, env
        As for `quantile_forest`.
    params : dict, optional
        Parameters of scikit-learn's `HistGradientBoostingRegressor`.

    Examples
    --------
    >>> import formulapi as fp
    >>> fit = fp.quantile_boost("eruptions ~ waiting", fp.data("faithful"), seed=1)
    >>> round(fit.predict({"waiting": 80})[0].item())
    4
    """
    booster = require("sklearn.ensemble", "trees").HistGradientBoostingRegressor(
        loss="quantile", quantile=0.5, max_leaf_nodes=8
    )
    call = record(
        quantile_boost,
        formula=formula,
        data=data,
        seed=seed,
        params=params,
        subset=subset,
        weights=weights,
        na_action=na_action,
        env=env,
    )
    return BoostFit.estimate(call, *prepare_for_trees(call), configured(booster, call))


def configured(estimator: Any, call: ModelCall) -> Any:
    """The estimator with the call's `seed` and `params`."""
    params = call.arguments["params"] or {}
    if unknown := params.keys() - estimator.get_params().keys():
        raise FormulapiError(f"{type(estimator).__name__} has no parameter {listing(sorted(unknown))}.")
    return estimator.set_params(
        **{"random_state": int(random_generator(call.arguments["seed"]).integers(2**31)), **params}
    )


def prepare_for_trees(call: ModelCall) -> tuple[Frame, Design]:
    """A tree can split off any level, so each gets a column; an ordered factor gets one of its ranks."""
    frame, design = prepare(call)
    found, codings = survey(frame), {}
    for label, levels in design.levels.items():
        variable = found[label]
        if isinstance(variable, Categorical) and variable.like.is_ordered:
            codings[label] = Contrast(Matrix(np.arange(1.0, len(levels) + 1)[:, None], ("",)), width=1)
        elif len(levels) > 2:
            codings[label] = Contrast(Matrix(np.eye(len(levels)), levels), width=len(levels))
    return frame, make_design(terms_of(call.formula), found, codings)


def features(design: Design, frame: Frame) -> Floats:
    return model_matrix(design, frame).dense()[:, design.has_intercept :]


def trained(template: Any, design: Design, frame: Frame) -> Any:
    """A clone of `template`, fitted to the rows whose weight is not zero."""
    if not design.labels:
        raise FormulapiError("A learner needs at least one predictor on the right of the ~.")
    estimator, options = require("sklearn.base", "trees").clone(template), {}
    if frame.weights is not None:
        frame = frame.take(np.flatnonzero(frame.weights))
        name, last = estimator.steps[-1] if hasattr(estimator, "steps") else ("", estimator)
        if not require("sklearn.utils.validation", "trees").has_fit_parameter(last, "sample_weight"):
            raise FormulapiError(f"{type(last).__name__} takes no weights. Leave `weights` out.")
        options[f"{name}__sample_weight" if name else "sample_weight"] = frame.weights
    try:
        return estimator.fit(features(design, frame), np.array(net_response(frame)), **options)
    except ValueError as error:
        raise FormulapiError(f"{type(estimator).__name__} could not be fitted: {error}") from error


@dataclass(frozen=True, eq=False, repr=False)
class LearnerFit(Fit):
    """The result of `learner`. `estimator` is the fitted scikit-learn object.

    Examples
    --------
    >>> import formulapi as fp
    >>> from sklearn.linear_model import LinearRegression
    >>> fit = fp.learner(LinearRegression(), "dist ~ speed", fp.data("cars"))
    >>> fit.feature_names, fit.estimator.coef_.round(3).tolist()
    (['speed'], [3.932])
    """

    design: Design
    estimator: Any

    is_flexible = True
    resamplings = ("cases",)

    @classmethod
    def estimate(cls, call: ModelCall, frame: Frame, design: Design, template: Any) -> Self:
        return cls(call, frame, design, trained(template, design, frame))

    def refit(self, frame: Frame) -> Self:
        return self.estimate(self.call, frame, self.design, self.estimator)

    def _apply(self, frame: Frame, predict: Callable[[Floats], Any]) -> Floats:
        """`predict` of the frame's features, which gives one value or one row of values for each."""
        inputs = features(self.design, frame)
        finite = np.isfinite(inputs).all(axis=1)
        # scikit-learn refuses infinite values and empty input, so those get a row of zeros.
        values = np.asarray(
            predict(np.vstack([np.where(finite[:, None], inputs, 0), np.zeros(inputs.shape[1])])), float
        )[:-1].T
        return np.where(finite, values, np.nan) + (0 if frame.offset is None else frame.offset)

    def mean_at(self, frame: Frame) -> Floats:
        return self._apply(frame, lambda inputs: np.ravel(self.estimator.predict(inputs)))

    @cached_property
    def _latest_folds(self) -> dict[bytes, list[Any]]:
        return {}

    def fold_fits(self, rows: Integers, labels: Integers) -> Iterable[Any]:
        """The fits without each fold. They are costly, so the latest are kept for the next `predict`."""
        if labels.tobytes() not in self._latest_folds:
            self._latest_folds.clear()
            self._latest_folds[labels.tobytes()] = list(fold_fits(self, rows, labels))
        return self._latest_folds[labels.tobytes()]

    @property
    def feature_names(self) -> list[str]:
        """The columns that the estimator sees."""
        return self.design.column_names[self.design.has_intercept :]

    def tidy(self) -> pd.DataFrame:
        """The features, with the estimator's coefficients or importances if it has them."""
        table = pd.DataFrame({"term": self.feature_names})
        for column, attribute in (("estimate", "coef_"), ("importance", "feature_importances_")):
            if np.size(values := getattr(self.estimator, attribute, ())) == len(table):
                table[column] = np.ravel(values)
        return table

    def summary(self) -> Self:
        """The fit itself, whose printout says all there is."""
        return self

    def _parts(self) -> list[Part]:
        return [
            f"\nCall:\n{self.call.text()}\n",
            f"{type(self.estimator).__name__} on {self.nobs} rows and {len(self.feature_names)} features",
            *missing_note(self.frame.rows.missing_count),
            "",
        ]


@dataclass(frozen=True, eq=False, repr=False)
class ForestFit(LearnerFit):
    """The result of `quantile_forest`."""

    def quantiles_at(self, frame: Frame, probabilities: Sequence[float]) -> Floats:
        return self._apply(frame, lambda inputs: self.estimator.predict(inputs, quantiles=list(probabilities)))


@dataclass(frozen=True, eq=False, repr=False)
class BoostFit(LearnerFit):
    """The result of `quantile_boost`."""

    @cached_property
    def _boosters(self) -> dict[float, Any]:
        return {}

    def quantiles_at(self, frame: Frame, probabilities: Sequence[float]) -> Floats:
        for probability in set(probabilities) - self._boosters.keys():
            template = require("sklearn.base", "trees").clone(self.estimator).set_params(quantile=probability)
            self._boosters[probability] = trained(template, self.design, self.frame)
        return np.sort([self._apply(frame, self._boosters[each].predict) for each in probabilities], axis=0)
