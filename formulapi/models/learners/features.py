"""The arrays that a scikit-learn estimator gets from a frame, and the way back from what it returns."""

import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from ..._support.arrays import Floats
from ..._support.errors import FormulapiError, listing
from ..._support.extras import require
from ...design.blocks import model_matrix
from ...design.design import Design
from ...frame.frame import Frame
from ...tables.values import Factor

_LARGEST = float(np.finfo(np.float32).max)  # trees convert to float32


@dataclass(frozen=True, eq=False)
class Features:
    """The model matrix without its intercept; as a table if the estimator picks its columns `by_name`."""

    design: Design
    by_name: bool

    def __post_init__(self) -> None:
        if not self.design.labels:
            raise FormulapiError("A learner needs at least one predictor on the right of the ~.")

    @property
    def names(self) -> list[str]:
        return self.design.column_names[self.design.has_intercept :]

    def relearned(self, frame: Frame) -> Self:
        """The features as they would be learned from other rows."""
        return self

    def of(self, frame: Frame) -> Floats:
        return model_matrix(self.design, frame).dense()[:, self.design.has_intercept :]

    def target(self, frame: Frame) -> Floats:
        return frame.net_response().copy()

    def response(self, target: Floats) -> Floats:
        """The inverse of `target`, apart from the offset."""
        return target

    def weights(self, frame: Frame) -> Floats | None:
        """The weights, scaled to a mean of 1, since penalties and stopping rules take a weight for a number of rows."""
        return None if frame.weights is None else frame.weights / frame.weights.mean()

    def trained(self, template: Any, frame: Frame) -> Any:
        """A clone of `template`, fitted to the rows whose weight is not zero."""
        estimator, frame = require("sklearn.base", "trees").clone(template), frame.counted()
        weights = self.weights(frame)
        options = {} if weights is None else {_weights_keyword(estimator): weights}
        inputs, target = self._presented(self.of(frame)), self.target(frame)
        with self._explained(f"{type(estimator).__name__} could not be fitted"):
            estimator.fit(inputs, target, **options)
        return estimator

    def apply(self, function: Callable[[Any], Any], frame: Frame, count: int = 1) -> Floats:
        """`function` of the frame's features, as a row for each of its `count` results; NaN at an infinite feature."""
        inputs, values = self.of(frame), np.full((len(frame), count), np.nan)
        if (finite := np.isfinite(inputs).all(axis=1)).any():  # scikit-learn refuses infinite values and empty input
            with self._explained("The estimator could not predict"):
                found = function(self._presented(inputs[finite].clip(-_LARGEST, _LARGEST)))
            values[finite] = np.reshape(found, (-1, count))
        return values.T

    def predicted(self, predict: Callable[[Any], Any], frame: Frame, count: int = 1) -> Floats:
        """`apply` for a function that predicts the target, on the scale of the response."""
        values = self.response(self.apply(predict, frame, count))
        return values if frame.offset is None else values + frame.offset

    def _presented(self, inputs: Floats) -> Floats | pd.DataFrame:
        return pd.DataFrame(inputs, columns=self.names) if self.by_name else inputs

    @contextmanager
    def _explained(self, failure: str) -> Iterator[None]:
        try:
            yield
        except (ValueError, TypeError, LookupError) as error:
            cause = " ".join(str(error).split())
            raise FormulapiError(f"{failure} on the columns {listing(self.names)}: {cause}") from error


class ClassFeatures(Features):
    """Features of a frame whose response is a factor, and whose weights count individuals."""

    def target(self, frame: Frame) -> Floats:
        assert isinstance(frame.response, Factor)
        return frame.response.codes.copy()  # type: ignore[return-value]

    def weights(self, frame: Frame) -> Floats | None:
        return None if frame.weights is None or (frame.weights == 1).all() else frame.weights.copy()


def _weights_keyword(estimator: Any) -> str:
    """The argument of `fit` by which weights reach the regressor, through pipelines, searches and other wrappers."""
    if isinstance(estimator, require("sklearn.pipeline", "trees").Pipeline):
        name, last = estimator.steps[-1]
        return f"{name}__{_weights_keyword(last)}"
    arguments = inspect.getfullargspec(inspect.unwrap(estimator.fit))
    if "sample_weight" in arguments.args + arguments.kwonlyargs:
        return "sample_weight"
    if arguments.varkw is None:
        raise FormulapiError(f"{type(estimator).__name__} takes no weights. Leave `weights` out.")
    parts = estimator.get_params(deep=False)
    wrapped = parts.get("estimator", parts.get("regressor"))
    return "sample_weight" if wrapped is None else _weights_keyword(wrapped)
