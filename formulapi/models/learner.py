"""Any scikit-learn regressor behind a formula."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from ..arrays import Floats, Integers
from ..design.call import ModelCall, record
from ..design.design import Design
from ..design.frame import Frame
from ..design.matrix import model_matrix
from ..design.prepare import prepare
from ..errors import FormulapiError
from ..extras import require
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
        fit   lwr   upr
    0  57.1  28.8  80.4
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


def features(design: Design, frame: Frame) -> Floats:
    return model_matrix(design, frame).dense()[:, design.has_intercept :]


def trained(template: Any, design: Design, frame: Frame) -> Any:
    """A clone of `template`, fitted to the rows whose weight is not zero."""
    if not design.labels:
        raise FormulapiError("A learner needs at least one predictor on the right of the ~.")
    estimator, options = require("sklearn.base", "trees").clone(template), {}
    if frame.weights is not None:
        frame = frame.counted()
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
        finite = np.all(np.isfinite(inputs), axis=1)
        # scikit-learn refuses infinite values and empty input, so those rows are zeros, and one row is added.
        inputs[~finite] = 0
        values = np.array(predict(np.pad(inputs, ((0, 1), (0, 0)))), dtype=float)[:-1].T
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
