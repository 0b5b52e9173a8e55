"""The arrays that a scikit-learn estimator gets from a frame, and the way back from what it returns."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from ..arrays import Floats
from ..design.design import Design
from ..design.frame import Frame
from ..design.matrix import model_matrix
from ..errors import FormulapiError
from ..extras import require
from ..solve.aliasing import column_norms
from .linear_fit import net_response

_LARGEST = float(np.finfo(np.float32).max)  # trees convert to float32


@dataclass(frozen=True, eq=False)
class Features:
    """The model matrix without its intercept, then the response, each less its centre and over its spread."""

    design: Design
    centres: Floats
    spreads: Floats

    @classmethod
    def as_given(cls, design: Design) -> Self:
        if not design.labels:
            raise FormulapiError("A learner needs at least one predictor on the right of the ~.")
        count = len(design.column_names) - design.has_intercept + 1
        return cls(design.unshifted(), np.zeros(count), np.ones(count))

    @classmethod
    def standardised(cls, design: Design, frame: Frame) -> Self:
        """For trees, whose float32 and absolute thresholds would make the result depend on the units."""
        plain, rows = cls.as_given(design), frame.counted()
        columns = np.column_stack([plain.of(rows), net_response(rows)])
        centres = np.median(columns, axis=0)
        spreads = column_norms(columns - centres) / np.sqrt(len(rows))
        return cls(plain.design, centres, np.where(spreads > 0, spreads, 1))

    @property
    def names(self) -> list[str]:
        return self.design.column_names[self.design.has_intercept :]

    def of(self, frame: Frame) -> Floats:
        columns = model_matrix(self.design, frame).dense()[:, self.design.has_intercept :]
        return (columns - self.centres[:-1]) / self.spreads[:-1]

    def target(self, frame: Frame) -> Floats:
        return (net_response(frame) - self.centres[-1]) / self.spreads[-1]

    def trained(self, template: Any, frame: Frame) -> Any:
        """A clone of `template`, fitted to the rows whose weight is not zero."""
        estimator, frame, options = require("sklearn.base", "trees").clone(template), frame.counted(), {}
        if frame.weights is not None:
            name, last = estimator.steps[-1] if hasattr(estimator, "steps") else ("", estimator)
            if not require("sklearn.utils.validation", "trees").has_fit_parameter(last, "sample_weight"):
                raise FormulapiError(f"{type(last).__name__} takes no weights. Leave `weights` out.")
            options[f"{name}__sample_weight" if name else "sample_weight"] = frame.weights.copy()
        try:
            return estimator.fit(self.of(frame), self.target(frame), **options)
        except ValueError as error:
            raise FormulapiError(f"{type(estimator).__name__} could not be fitted: {error}") from error

    def apply(self, function: Callable[[Floats], Any], frame: Frame) -> Floats:
        """`function` of the frame's features, transposed; NaN where a feature is infinite."""
        inputs = self.of(frame)
        finite = np.all(np.isfinite(inputs), axis=1)
        # scikit-learn refuses infinite values and empty input, so those rows are zeros, and one row is added.
        inputs = np.pad(np.where(finite[:, None], inputs, 0).clip(-_LARGEST, _LARGEST), ((0, 1), (0, 0)))
        return np.where(finite, np.array(function(inputs), dtype=float)[:-1].T, np.nan)

    def predicted(self, predict: Callable[[Floats], Any], frame: Frame) -> Floats:
        """`apply` for a function that predicts the target, on the scale of the response."""
        values = self.centres[-1] + self.spreads[-1] * self.apply(predict, frame)
        return values if frame.offset is None else values + frame.offset
