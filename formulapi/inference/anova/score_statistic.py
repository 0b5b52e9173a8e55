"""The score statistic for adding columns to a glm (Rao 1948; Pregibon 1982)."""

from dataclasses import replace

from ...design.design import Design
from ...design.first_fit import FirstFit
from ...frame.frame import Frame
from ...protocols import Regression, Submodel


def score_statistic(larger: Design, frame: Frame, smaller: Submodel | Regression) -> float:
    """The regression sum of squares of the smaller fit's working residuals on the larger design."""
    assert smaller.working_residuals is not None
    plain = frame if frame.offset is None else replace(frame, offset=None)
    first = FirstFit.of(larger, plain, smaller.working_residuals, smaller.working_weights)
    effects = first.factorization.effects[larger.has_intercept :]
    return float(effects @ effects)
