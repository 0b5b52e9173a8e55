"""What the intervals of several rows must each cover, if they are to hold together."""

from typing import Any

import numpy as np

from .._support.arrays import Floats
from .._support.errors import FormulapiError
from ..frame.frame import Frame
from ..inference.simultaneous import bonferroni, multivariate_t, scheffe
from ..protocols import Classes, Coverage, Model, Parametric, ResponseDistribution
from .request import Request


def refuse_unsuited(model: Model, method: str | None, request: Request) -> None:
    """Scheffé's and the multivariate t are for estimates that are jointly normal."""
    if request.simultaneous is None:
        return
    if method is None or request.type == "terms":
        raise FormulapiError(
            '`simultaneous` widens the intervals of predictions, so pass `interval` and no type="terms".'
        )
    if request.simultaneous == "mvt" and isinstance(model, Classes):
        raise FormulapiError('The probabilities of classes take simultaneous="scheffe" or "bonferroni", not "mvt".')
    is_normal = request.kind == "confidence" or (
        request.kind == "prediction" and not isinstance(model, ResponseDistribution)
    )
    if request.simultaneous != "bonferroni" and not (
        is_normal and method == "theory" and isinstance(model, Parametric)
    ):
        raise FormulapiError(
            f'simultaneous="{request.simultaneous}" needs an interval from standard errors of coefficients, which '
            f'this {request.kind} interval of {model.title} is not. "bonferroni" suits every interval.'
        )


def joint_coverage(model: Model, request: Request, count: int, frame: Frame | None = None) -> Coverage:
    """For `count` statements. The multivariate t also needs their rows."""
    coverage: Any = request.coverage
    if request.simultaneous in (None, "bonferroni"):
        return bonferroni(coverage, count if request.simultaneous else 1)
    assert isinstance(model, Parametric)
    if request.simultaneous == "scheffe":  # Working and Hotelling's band holds for the whole curve
        return scheffe(coverage, model.rank if request.kind == "confidence" else count)
    assert frame is not None
    return multivariate_t(coverage, count, lambda: _covariance(model, request, frame), request.options.seed)


def _covariance(model: Parametric, request: Request, frame: Frame) -> Floats:
    """The covariance of the errors of the rows' predictions."""
    covariance = model.covariance_between(frame)
    return covariance if request.kind == "confidence" else covariance + np.diag(model.noise_sd(frame) ** 2)
