"""glm on a Dask DataFrame. The search is the one in memory, and each of its points is a pass over the partitions."""

import functools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self, cast

import numpy as np

from ..._support.arrays import Floats
from ..._support.caller import silenced, warn
from ..._support.progress import counting_passes
from ...design.blocks import model_matrix
from ...design.design import INTERCEPT, Design
from ...design.predictor import LinearPredictor
from ...fits.partitioned import LazyRows
from ...formula.nodes import Formula
from ...frame.call import ModelCall
from ...frame.frame import Frame, RowsElsewhere
from ...inference.wald import warn_of_separation
from ...numerics.irls.distributions import Gaussian
from ...numerics.irls.iteration import Converged, GlmProblem
from ...numerics.irls.partitioned import PartitionedProblem, Settled
from ...numerics.linear.blocks import BlockMatrix
from ...partitioned.frames import PartitionedFrame, prepare_in_partitions, total
from ...partitioned.table import DaskTable
from ...protocols import Model, Scores, Submodel
from ...protocols.capabilities import ScoredInPartitions
from ...structures.families import Family
from ...structures.glm_responses import trials_of, warn_of_fractions, with_trials_as_weights
from ...tables.values import Factor
from .fit import GlmFit
from .model import GlmModel
from .setting import GlmSetting, if_several, setting_of, start_of


class _Sums(NamedTuple):
    """Over the rows. They also tell whether two fits have the same."""

    weights: float
    responses: float
    squares: float
    several_trials: float  # the partitions that have a row with several


@dataclass(frozen=True, eq=False)
class PartitionedSetting(GlmSetting):
    """The frames that it takes are in partitions. `local` is the setting of one partition."""

    local: GlmSetting
    sums: _Sums

    def problem(self, frame: Frame, design: Design) -> GlmProblem:
        rows, local = cast(PartitionedFrame, frame), self.local

        def over_partitions(function: Callable[[GlmProblem], Any], merge: Callable[..., Any]) -> Any:
            def of_some(*parts: Any) -> Any:
                return merge(*some) if (some := [part for part in parts if part is not None]) else None

            return rows.reduce(
                lambda own: function(local.problem(own, design)) if own.weighted_count else None, of_some
            )

        empty, functions = model_matrix(design, rows.empty()), (self.family.distribution, self.family.link_functions)
        shape = BlockMatrix(len(rows), empty.width, empty.fill, design.has_intercept, design.shifts)
        return cast(GlmProblem, PartitionedProblem(over_partitions, shape, self.average(frame), *functions))

    def average(self, frame: Frame) -> float:
        return self.sums.responses / self.sums.weights

    def submodel(self, frame: Frame, design: Design, means: Callable[[], Floats]) -> Submodel:
        with counting_passes("glm"):
            state = self.fit_near(frame, design, means)[2]
        absent = cast(Floats, RowsElsewhere(frame.recipe, len(frame)))
        return Submodel(state.deviance, state.factorization.rank, absent, absent)


@dataclass(frozen=True, eq=False)
class _Ending(RowsElsewhere):
    """What a fit in memory keeps beside its rows."""

    deviance: float
    iterations: int
    is_on_boundary: bool = False


@dataclass(frozen=True, eq=False, repr=False)
class PartitionedGlm(GlmModel, ScoredInPartitions):
    setting: PartitionedSetting
    settled: Settled
    counts: tuple[int, int]  # of the rows that count, and of those with a missing value
    known_loglik: float
    known_null_deviance: float

    @classmethod
    def estimate(
        cls, call: ModelCall, frame: Frame, design: Design, setting: GlmSetting, start: Floats | None = None
    ) -> Self:
        rows, family = cast(PartitionedFrame, frame), setting.family
        assert isinstance(setting, PartitionedSetting)
        design, problem, state = cast(tuple[Design, PartitionedProblem, Settled], setting.fit(frame, design, start))
        df = rows.nobs - state.factorization.rank
        dispersion = 1.0 if family.has_fixed_dispersion else float(state.pearson_sum) / (df or math.nan)
        loglik, null_deviance = rows.reduce(_closing_sums(setting, design, state, rows.nobs), total).tolist()
        if design.has_intercept and rows.recipe.offsets:
            null_deviance = setting.submodel(frame, design.keeping([INTERCEPT]), lambda: state.mean).deviance
        predictor = LinearPredictor(design, state.factorization, state.coefficients)
        ending = cast(Converged, _Ending(rows.recipe, len(rows), state.deviance, state.step.number))
        shared = call, frame, predictor, setting, problem.separation(state), dispersion, ending, None
        return cls(*shared, state, (rows.nobs, rows.missing_count), loglik, null_deviance)

    @property
    def kind(self) -> type[Model]:
        return GlmModel

    @property
    def nobs(self) -> int:
        return self.counts[0]

    @property
    def missing_count(self) -> int:
        return self.counts[1]

    @property
    def loglik(self) -> float:
        return self.known_loglik

    @property
    def null_deviance(self) -> float:
        return self.known_null_deviance

    def has_same_rows(self, other: Model) -> bool:
        if not isinstance(other, PartitionedGlm):
            return super().has_same_rows(other)
        return np.allclose([self.nobs, *self.setting.sums], [other.nobs, *other.setting.sums], rtol=1e-10, atol=0)

    def arguments_for(self, formula: Formula, is_nested: bool) -> dict[str, Any]:
        return super().arguments_for(formula, is_nested=False)

    def _means_to_start(self, frame: Frame) -> Floats:
        return self.settled.mean

    def limits_at_distance(self, places: Sequence[int], z: float) -> tuple[Floats, Floats]:
        with counting_passes("confint"):
            return super().limits_at_distance(places, z)

    def state_in(self) -> Callable[[Frame], tuple[Floats, Floats, Floats, Floats]]:
        """A function that gives a partition's responses, means, working weights and working residuals."""
        local, design, settled = self.setting.local, self.design, self.settled

        def state(frame: Frame) -> tuple[Floats, Floats, Floats, Floats]:
            if not frame.weighted_count:
                return (np.zeros(len(frame)),) * 4
            found = settled.in_rows(rows := local.problem(frame, design))
            return rows.y, found.mean, found.weights, local.working_residuals(rows.y, found.eta, found.mean)

        return state

    def scores_in(self) -> Callable[[Frame], Scores]:
        predictor, state = self.predictor, self.state_in()
        return lambda frame: Scores.of_regression(predictor, frame, *state(frame)[2:])


def _closing_sums(setting: PartitionedSetting, design: Design, state: Settled, nobs: int) -> Callable[[Frame], Floats]:
    """A function that gives a partition's shares of the log-likelihood and of the deviance of a constant."""
    local, sums, distribution = setting.local, setting.sums, setting.family.distribution
    average = sums.responses / sums.weights if design.has_intercept else None

    def shares(frame: Frame) -> Floats:
        if not frame.weighted_count:
            return np.zeros(2)
        with np.errstate(all="ignore"):
            point = (rows := local.problem(frame, design)).at(state.coefficients)
        # A likelihood takes its dispersion from the deviance, so each partition gets its share of the whole.
        share = frame.weighted_count / nobs if isinstance(distribution, Gaussian) else rows.weights.sum() / sums.weights
        deviance = point.deviance if distribution.is_discrete else share * state.deviance
        loglik = local.loglik(rows.y, point.mean, rows.weights, rows.trials if sums.several_trials else None, deviance)
        return np.array([loglik, local.constant_deviance(frame, average)])

    return shares


def _used_levels(frame: Frame) -> set[str]:
    return set(frame.response.used_levels()) if isinstance(frame.response, Factor) else set()


def _union(*sets: set[str]) -> set[str]:
    return set().union(*sets)


def _setting(call: ModelCall, rows: PartitionedFrame, family: Family, levels: set[str]) -> PartitionedSetting:
    if isinstance(like := (example := rows.empty()).response, Factor):
        every = tuple(levels) if like.is_text else like.levels
        codes = np.flatnonzero([level in levels for level in every])
        example = replace(example, response=replace(like, codes=codes, levels=every))
    local = setting_of(call, example, family)

    def sums(frame: Frame) -> tuple[Floats, set[str]]:
        y, weights = local.observed(frame), frame.weights_or_ones
        with silenced() as messages:
            warn_of_fractions(y, frame, family)
        has_several = if_several(trials_of(frame, family)) is not None
        return np.array([weights.sum(), weights @ y, weights @ y**2, has_several]), set(messages)

    found, messages = rows.reduce(sums, lambda *parts: (total(*(a for a, _ in parts)), _union(*(b for _, b in parts))))
    for message in messages:
        warn(message)
    return PartitionedSetting(family, local.levels, local.control, local.has_start, local, _Sums(*found.tolist()))


@counting_passes("glm")
def fit_in_partitions(call: ModelCall, table: DaskTable, family: Family) -> "DaskGlmFit":
    finish = functools.partial(with_trials_as_weights, family=family, may_be_empty=True)
    rows, design, levels = prepare_in_partitions(call, table, GlmModel.reading, (_used_levels, _union), finish)
    frame, setting = cast(Frame, rows), _setting(call, rows, family, levels)
    start = start_of(call.arguments["start"], setting, frame, design)
    model = PartitionedGlm.estimate(call, frame, design, setting, start)
    warn_of_separation(model.coef)
    return DaskGlmFit(model)


class DaskGlmFit(LazyRows, GlmFit):
    """The result of `glm` on a Dask DataFrame. `fitted`, `residuals` and `predict()` are lazy."""

    _model: PartitionedGlm
    _in_memory = GlmFit

    @property
    def residuals(self) -> Any:
        """The deviance residuals, as a Dask Series."""
        local, state = self._model.setting.local, self._model.state_in()
        return self._lazily(lambda frame: local.deviance_residuals(*state(frame)[:2], frame.weights_or_ones))
