"""Any scikit-learn regressor or classifier behind a formula."""

import copy
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from ..._support import limits
from ..._support.arrays import Floats
from ..._support.errors import FormulapiError, listing
from ..._support.extras import require
from ...design.prepare import prepare
from ...fits.classes import ClassifierFit
from ...fits.fit import Fit
from ...frame.call import ModelCall, record
from ...frame.frame import Frame
from ...frame.recipe import NaAction
from ...intervals.frequency_weights import tally_of
from ...protocols import Classifier, Model
from ...report.printout import Part
from ...report.summaries import missing_note
from ...report.tables import PrintedSummary
from ...structures.class_responses import rows_by_class
from ...tables.levels import label_of
from .features import ClassFeatures, Features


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
    """Fit any scikit-learn regressor or classifier to R's model matrix, without its intercept column.

    Prediction intervals are conformal by default, and confidence intervals come from the bootstrap. A classifier
    predicts as `multinom` does, and its weights count individuals.

    Parameters
    ----------
    estimator : scikit-learn regressor, classifier or pipeline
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
        isinstance(estimator, base.RegressorMixin) or base.is_regressor(estimator) or _is_classifier(estimator)
    ):
        raise FormulapiError(
            f"`estimator` must be a scikit-learn regressor or classifier, not a {type(estimator).__name__}. "
            "It comes first, and a class of your own inherits RegressorMixin or ClassifierMixin."
        )
    call = record(learner, locals())
    template = base.clone(estimator)
    frame, design = prepare(call := replace(call, arguments={**call.arguments, "estimator": template}))
    selector = require("sklearn.compose", "trees").ColumnTransformer
    by_name = any(isinstance(part, selector) for part in template.get_params().values())
    if _is_classifier(template):
        features = ClassFeatures(design.unshifted(), by_name)
        return ClassLearnerFit(ClassLearnerModel.estimate(call, frame, features, template))
    return LearnerFit(LearnerModel.estimate(call, frame, Features(design.unshifted(), by_name), template))


def _is_classifier(estimator: Any) -> bool:
    base = require("sklearn.base", "trees")
    return isinstance(estimator, base.ClassifierMixin) or base.is_classifier(estimator)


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
class ClassLearnerModel(Classifier, LearnerModel):
    classes: tuple[str, ...] = ()
    total: float = 0

    @classmethod
    def estimate(cls, call: ModelCall, frame: Frame, features: Features, template: Any) -> Self:
        if frame.offset is not None:
            raise FormulapiError("A classifier takes no offset. Make it a predictor.")
        if not hasattr(template, "predict_proba"):
            raise FormulapiError(
                f"{type(template).__name__} gives no probabilities. Wrap it in scikit-learn's CalibratedClassifierCV."
            )
        rows, classes = rows_by_class(frame)
        if len(classes.levels) > limits.CLASSES:
            raise FormulapiError(f"The response has over {limits.CLASSES} classes. For a measurement use a regressor.")
        trained = features.trained(_with_class_codes(template, classes.levels), rows)
        return cls(call, frame, features, trained, classes.levels, float(rows.weights_or_ones.sum()))

    @property
    def levels(self) -> tuple[str, ...]:
        return self.classes

    @property
    def individuals(self) -> float:
        return self.total

    def refit(self, frame: Frame) -> Self:
        return self.with_all_classes(self.estimate(self.call, frame, self.features, self.call.arguments["estimator"]))

    def tally(self) -> Frame | None:
        return tally_of(rows_by_class(self.frame)[0])

    def mean_at(self, frame: Frame) -> Floats:
        return self.features.apply(self.trained.predict_proba, frame, len(self.levels)).T


def _with_class_codes(template: Any, levels: tuple[str, ...]) -> Any:
    """The estimator sees the classes as 0, 1, ... in the order of their levels, so `class_weight` must too."""
    places, changes = {level: place for place, level in enumerate(levels)}, {}
    for name, given in template.get_params().items():
        if name.endswith("class_weight") and isinstance(given, dict):
            if not places.keys() >= set(map(label_of, given)):
                raise FormulapiError(f"`class_weight` must name classes, which are {listing(levels)}.")
            changes[name] = {places[label_of(level)]: weight for level, weight in given.items()}
    return require("sklearn.base", "trees").clone(template).set_params(**changes)


class LearnerSummary(PrintedSummary):
    """A learner's printout and table, without its rows."""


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


class ClassLearnerFit(ClassifierFit, LearnerFit):
    """The result of `learner` for a classifier. Its `estimator` knows the classes by their places in `lev`."""

    _model: ClassLearnerModel
