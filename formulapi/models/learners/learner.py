"""Any scikit-learn regressor behind a formula."""

import copy
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from ..._support.arrays import Floats
from ..._support.errors import FormulapiError
from ..._support.extras import require
from ...design.prepare import prepare
from ...fits.fit import Fit
from ...frame.call import ModelCall, record
from ...frame.frame import Frame
from ...frame.recipe import NaAction
from ...protocols import Model
from ...report.printout import Part
from ...report.summaries import missing_note
from ...report.tables import StatisticsTable
from .features import Features


def learner(
    estimator: Any,
    formula: str,
    data: Any = None,
    *,
    subset: Any = None,
    weights: Any = None,
    offset: Any = None,
    na_action: NaAction | None = None,
    contrasts: Mapping[str, Any] | None = None,
    env: Mapping[str, Any] | None = None,
) -> "LearnerFit":
    """Fit any scikit-learn regressor to R's model matrix, without its intercept column.

    Prediction intervals are conformal by default, and confidence intervals come from the bootstrap.

    Parameters
    ----------
    estimator : scikit-learn regressor or pipeline
        It is cloned, and stays unfitted. A `ColumnTransformer` in it may name the model matrix's columns.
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
    if not isinstance(estimator, base.BaseEstimator) or not (
        isinstance(estimator, base.RegressorMixin) or base.is_regressor(estimator)
    ):
        raise FormulapiError(
            f"`estimator` must be a scikit-learn regressor such as Ridge(), not a {type(estimator).__name__}. "
            "It comes first, and a class of your own inherits RegressorMixin."
        )
    call = record(learner, locals())
    template = base.clone(estimator)
    frame, design = prepare(call := replace(call, arguments={**call.arguments, "estimator": template}))
    selector = require("sklearn.compose", "trees").ColumnTransformer
    by_name = any(isinstance(part, selector) for part in template.get_params().values())
    return LearnerFit(LearnerModel.estimate(call, frame, Features(design.unshifted(), by_name), template))


@dataclass(frozen=True, eq=False, repr=False)
class LearnerModel(Model):
    features: Features
    trained: Any

    resamplings = ("cases",)

    @classmethod
    def estimate(cls, call: ModelCall, frame: Frame, features: Features, template: Any) -> Self:
        return cls(call, frame, features, features.trained(template, frame))

    def refit(self, frame: Frame) -> Self:
        return self.estimate(self.call, frame, self.features.relearned(frame), self.trained)

    def mean_at(self, frame: Frame) -> Floats:
        return self.features.predicted(self.trained.predict, frame)[0]


@dataclass(frozen=True, eq=False, repr=False)
class LearnerSummary(StatisticsTable):
    """A learner's printout and table, without its rows."""

    _printed: Sequence[Part]
    _table: pd.DataFrame

    def tidy(self) -> pd.DataFrame:
        """The features or leaves, as the fit's `tidy` lists them."""
        return self._table.copy()

    to_frame = tidy

    def _parts(self) -> Sequence[Part]:
        return self._printed


class LearnerFit(Fit):
    """The result of `learner`."""

    _model: LearnerModel

    @property
    def estimator(self) -> Any:
        """A copy of the fitted scikit-learn object."""
        return copy.deepcopy(self._model.trained)

    @property
    def feature_names(self) -> list[str]:
        """The columns that the estimator sees."""
        return list(self._model.features.names)

    def tidy(self) -> pd.DataFrame:
        """The features, with the estimator's coefficients or importances if it has them."""
        table = pd.DataFrame({"term": self.feature_names})
        for column, attribute in (("estimate", "coef_"), ("importance", "feature_importances_")):
            if np.size(values := getattr(self._model.trained, attribute, ())) == len(table):
                table[column] = np.ravel(values)
        return table

    def summary(self) -> LearnerSummary:
        """The fit's printout, which says all there is."""
        return LearnerSummary(self._parts(), self.tidy())

    def _parts(self) -> list[Part]:
        return [
            f"\nCall:\n{self.call.text()}\n",
            f"{type(self._model.trained).__name__} on {self.nobs} rows and {len(self.feature_names)} features",
            *missing_note(self._model.frame.rows.missing_count),
            "",
        ]
