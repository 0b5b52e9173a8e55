"""A linear mean whose coefficients are shrunk by a penalty."""

import re
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, Self

import numpy as np

from ..._support.arguments import proportion, whole_number
from ..._support.arrays import Floats, float_errors
from ..._support.errors import FormulapiError
from ...design.blocks import model_matrix
from ...design.design import Design
from ...design.predictor import Estimate
from ...design.prepare import Reading
from ...frame.call import ModelCall
from ...frame.frame import Frame
from ...numerics.linear.blocks import BlockMatrix
from ...protocols import Model, Stack
from ...structures.families import Family, family_of, gaussian
from ...structures.glm_responses import observed_means, response_levels, with_trials_as_weights
from ...structures.responses import Counts, Number, Response
from ...tables.values import Logical
from .likelihood import LikelihoodNet
from .path import ElasticNet, Path

MOST_PENALTIES = 10_000
_FAMILIES = (("gaussian", "identity"), ("binomial", "logit"), ("poisson", "log"))


@dataclass(frozen=True, eq=False)
class Outcome:
    family: Family
    levels: tuple[str, ...] | None  # of a categorical response

    @property
    def is_gaussian(self) -> bool:
        return self.family.family == "gaussian"

    @property
    def is_binomial(self) -> bool:
        return self.family.family == "binomial"

    def observed(self, frame: Frame) -> Floats:
        return observed_means(frame, self.family, self.levels)

    @float_errors(over="ignore")
    def means(self, links: Floats) -> Floats:
        return self.family.link_functions.inverse(links)


GAUSSIAN = Outcome(family_of(gaussian), None)


def checked_penalties(name: str, given: Any) -> Floats:
    found = np.ravel(given)
    if (
        found.dtype.kind not in "iuf"
        or not 0 < len(found) <= MOST_PENALTIES
        or not (np.isfinite(found) & (found >= 0)).all()
    ):
        raise FormulapiError(f"`{name}` must be 1 to {MOST_PENALTIES:,} finite numbers, none of them negative.")
    return found.astype(float)


@dataclass(frozen=True, eq=False, repr=False)
class PenalisedModel(Model):
    """A path of penalties, and the one from which the model predicts."""

    design: Design
    path: Path
    penalty: float
    coefficients: Floats
    outcome: Outcome

    reading = Reading(finish=lambda call, frame: with_trials_as_weights(frame, family_of(call.arguments["family"])))
    resamplings = ()  # a bootstrap cannot see the bias of shrinking, so its intervals would not hold their level

    @classmethod
    def estimate(cls, call: ModelCall) -> Self:
        if not isinstance(alpha := call.arguments["alpha"], Real) or not 0 <= float(alpha) <= 1:
            raise FormulapiError(f"`alpha` must be from 0, for ridge, to 1, for the lasso; not {alpha!r}.")
        if ((family := family_of(call.arguments["family"])).family, family.link) not in _FAMILIES:
            raise FormulapiError(
                'glmnet has the families "gaussian", "binomial" and "poisson", with their default links. For others, '
                "use glm, which has no penalty."
            )
        frame, design = cls.reading.prepare(call)
        is_logical = family.family == "binomial" and isinstance(frame.response, Logical)
        outcome = Outcome(family, ("FALSE", "TRUE") if is_logical else response_levels(frame, family))
        if outcome.levels is not None and len(outcome.levels) > 2:
            raise FormulapiError('The response has over two classes. Say which is the success, as in I(y == "yes").')
        if not design.labels:
            raise FormulapiError("A penalty needs at least one predictor on the right of the ~.")
        design = design.unshifted()  # a shift would change what an interaction's penalty means
        path = solved(call, outcome, frame, design, call.arguments["lambda_"])
        return cls(call, frame, design, path, float(path.penalties[0]), path.coefficients[:, 0], outcome)

    def at(self, penalty: float, exact: bool = True) -> Self:
        return replace(self, penalty=penalty, coefficients=self.coefficients_at(np.array([penalty]), exact)[:, 0])

    def refit(self, frame: Frame) -> Self:
        path = solved(self.call, self.outcome, frame, self.design, self.penalty)
        return replace(self, frame=frame, path=path, coefficients=path.coefficients[:, 0])

    def mean_at(self, frame: Frame) -> Floats:
        return self.outcome.means(self.links_of(self.coefficients, frame))

    @property
    def prediction_types(self) -> tuple[str, ...]:  # type: ignore[override]
        return ("link", "response", "class")[self.outcome.is_gaussian : 2 + self.outcome.is_binomial]

    @property
    def response(self) -> Response:
        return Number() if self.outcome.is_gaussian else Counts(self.outcome.family)

    def observed(self, frame: Frame) -> Floats:
        return self.outcome.observed(frame)

    def noise_scale(self, frame: Frame) -> Floats:
        if self.outcome.is_gaussian:
            return super().noise_scale(frame)
        return super().noise_scale(frame) * np.sqrt(self.outcome.family.distribution.variance(self.mean_at(frame)))

    def on_scale(self, type: str | None, kind: str | None) -> Model:
        if kind is not None and type in ("link", "class"):
            raise FormulapiError('An interval is for an observation, so it takes type="response".')
        return self if kind or type == "response" else replace(self, outcome=GAUSSIAN)

    def estimate_at(self, frame: Frame) -> Estimate:
        raise FormulapiError('Shrunk estimates are biased, so have no standard errors. Ask for interval="prediction".')

    def links_of(self, coefficients: Floats, frame: Frame) -> Floats:
        links = model_matrix(self.design, frame).times(coefficients)
        return links if frame.offset is None else (links.T + frame.offset).T

    @property
    def names(self) -> list[str]:
        """The coefficients' names, without backticks around a plain one, as for the columns of a matrix."""
        return [re.sub(r"^`([^`]*)`$", r"\1", name) for name in self.design.column_names]

    @property
    def counts(self) -> Floats:
        """The number of slopes that are not zero, for each penalty."""
        return np.count_nonzero(self.path.coefficients[self.design.has_intercept :], axis=0)

    def coefficients_at(self, penalties: Floats, exact: bool) -> Floats:
        """The coefficients. Beyond the path they are always solved for, where R would give those of its end."""
        found, known = self.path.between(penalties), self.path.penalties
        is_new = ~np.isin(penalties, known) if exact else (penalties < known[-1]) | (penalties > known[0])
        if self.call.arguments["stop_early"] and is_new.any():  # as R: the path's ends, or a path through these too
            longer = solved(self.call, self.outcome, self.frame, self.design, np.union1d(known, penalties))
            return longer.between(penalties) if exact else found
        if is_new.any():
            found[:, is_new] = solved(self.call, self.outcome, self.frame, self.design, penalties[is_new]).between(
                penalties[is_new]
            )
        return found


@dataclass(frozen=True, eq=False, repr=False)
class PathModel(Stack):
    """A model for each penalty of a path."""

    @classmethod
    def of(cls, model: PenalisedModel) -> Self:
        steps = enumerate(zip(model.path.penalties.tolist(), model.path.coefficients.T, strict=True))
        shared = model.call, model.frame, model.design, model.path
        parts = {f"s{step}": PenalisedModel(*shared, penalty, own, model.outcome) for step, (penalty, own) in steps}
        return cls(model.call, model.frame, parts, "Pick a penalty with fit.at(0.1), or let cv_glmnet choose.")


def solved(call: ModelCall, outcome: Outcome, frame: Frame, design: Design, penalties: Any) -> Path:
    """The solutions at these penalties, or else along the default path."""
    return path_of(call, outcome, frame.counted(), model_matrix(design, frame.counted()), penalties)


def path_of(call: ModelCall, outcome: Outcome, frame: Frame, matrix: BlockMatrix, penalties: Any) -> Path:
    arguments, alpha = call.arguments, float(call.arguments["alpha"])
    weights, penalty = frame.weights_or_ones, (alpha, arguments["standardize"])
    net = (
        ElasticNet.of(matrix, frame.net_response(), weights, *penalty)
        if outcome.is_gaussian
        else LikelihoodNet(matrix, outcome.observed(frame), weights, frame.offset, outcome.family, *penalty)
    )
    if arguments["stop_early"] is not None:
        if not isinstance(net, ElasticNet):
            raise FormulapiError("`stop_early` is for the Gaussian family. Leave it out.")
        net = replace(net, threshold=proportion("stop_early", arguments["stop_early"]))
    if penalties is not None:
        return net.path(np.sort(checked_penalties("lambda_", penalties))[::-1])
    if (ratio := arguments["lambda_min_ratio"]) is None:
        ratio = 0.01 if len(frame) < matrix.width - matrix.has_intercept else 1e-4
    count = whole_number("nlambda", arguments["nlambda"], 2, MOST_PENALTIES)
    return net.path(net.penalties(count, proportion("lambda_min_ratio", ratio)), may_stop=True)
