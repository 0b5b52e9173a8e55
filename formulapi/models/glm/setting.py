"""Poses a glm's frame and design to the solver: for the fit and its submodels."""

import math
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ..._support.arguments import named_key, proportion, whole_number
from ..._support.arrays import Floats
from ..._support.errors import FormulapiError, listing
from ...design.blocks import model_matrix
from ...design.design import Design
from ...design.first_fit import settled
from ...frame.call import ModelCall
from ...frame.frame import Frame
from ...inference.classical.samples import numbers_in
from ...numerics.irls.distributions import Binomial
from ...numerics.irls.iteration import Control, Converged, GlmProblem
from ...numerics.linear.aliasing import Factorization
from ...numerics.profile import SearchError
from ...protocols import Submodel
from ...structures.families import Family
from ...structures.glm_responses import observed_means, response_levels, trials_of


@dataclass(frozen=True, eq=False)
class GlmSetting:
    family: Family
    levels: tuple[str, ...] | None  # of a categorical response
    control: Control
    has_start: bool

    def observed(self, frame: Frame) -> Floats:
        return observed_means(frame, self.family, self.levels)

    def problem(self, frame: Frame, design: Design) -> GlmProblem:
        frame = _with_stand_ins(frame)
        matrix, y, family = model_matrix(design, frame), self.observed(frame), self.family
        functions, trials = (family.distribution, family.link_functions), trials_of(frame, family)
        return GlmProblem(matrix, y, frame.weights_or_ones, frame.offset, *functions, trials=trials)

    def fit(
        self, frame: Frame, design: Design, start: Floats | None = None, means: Floats | None = None
    ) -> tuple[Design, GlmProblem, Converged]:
        """Go on with the design that is returned: its shifts may differ."""
        earlier: list[Converged] = []

        def attempt(design: Design) -> tuple[Factorization, GlmProblem]:
            problem = self.problem(frame, design)
            is_resumed = bool(earlier) and start is not None  # `start` is for the columns of the first attempt
            earlier.append(problem.solve(self.control, *((None, earlier[-1].mean) if is_resumed else (start, means))))
            return earlier[-1].factorization, problem

        return *settled(design, attempt), earlier[-1]

    def fit_near(
        self, frame: Frame, design: Design, means: Callable[[], Floats]
    ) -> tuple[Design, GlmProblem, Converged]:
        """The fit of other terms from R's start; if that fails or the user chose one, also from a fit's `means`."""
        try:
            usual = self.fit(frame, design)
        except SearchError:
            return self.fit(frame, design, means=means())
        if self.has_start:
            with suppress(SearchError):
                near = self.fit(frame, design, means=means())
                return near if near[2].deviance < usual[2].deviance * (1 - 1e-6) else usual
        return usual

    def working_residuals(self, y: Floats, eta: Floats, mean: Floats) -> Floats:
        with np.errstate(over="ignore"):
            return (y - mean) / self.family.link_functions.slope(eta, mean)

    def deviance_residuals(self, y: Floats, mean: Floats, weights: Floats) -> Floats:
        return np.sign(y - mean) * np.sqrt(np.maximum(weights * self.unit_deviances(y, mean), 0))

    def submodel(self, frame: Frame, design: Design, means: Callable[[], Floats]) -> Submodel:
        _, problem, state = self.fit_near(frame, design, means)
        residuals = self.working_residuals(problem.y, state.eta, state.mean)
        return Submodel(state.deviance, state.factorization.rank, state.weights, residuals)

    def null_deviance(self, frame: Frame, intercept_only: Design, means: Floats) -> float:
        if intercept_only.has_intercept and frame.offset is not None:
            return self.submodel(frame, intercept_only, lambda: means).deviance
        return self.constant_deviance(frame, self.average(frame) if intercept_only.has_intercept else None)

    def average(self, frame: Frame) -> float:
        return float(np.average(self.observed(frame), weights=frame.weights))

    def constant_deviance(self, frame: Frame, average: float | None) -> float:
        """The deviance of one mean for all rows; without one, that of the offset alone."""
        frame = frame.counted()
        y, offset = self.observed(frame), np.zeros(1) if frame.offset is None else frame.offset
        deviances = self.unit_deviances(y, self.family.linkinv(offset) if average is None else np.full(1, average))
        return float(deviances.sum() if frame.weights is None else frame.weights @ deviances)

    def unit_deviances(self, y: Floats, mean: Floats) -> Floats:
        """Each row's deviance, which is 0 where the mean is the response, even at the edge of its range."""
        with np.errstate(all="ignore"):
            return np.where(y == mean, 0, self.family.distribution.unit_deviance(y, mean))

    def loglik(self, y: Floats, mean: Floats, weights: Floats, trials: Floats | None, deviance: float) -> float:
        """`trials` are those of a response of two counts, if any row has several."""
        if not self.family.has_likelihood:
            return math.nan
        distribution, used = self.family.distribution, weights > 0
        y, mean, weights = y[used], mean[used], weights[used]
        if isinstance(distribution, Binomial) and trials is not None:
            return float(weights / trials[used] @ distribution.log_probabilities(y, mean, trials[used]))
        with np.errstate(all="ignore"):
            return distribution.loglik(y, mean, weights, deviance)


def _with_stand_ins(frame: Frame) -> Frame:
    """Each row of weight zero copies one that counts. Its own mean could leave the family's range, and stop the fit."""
    if frame.weights is None or frame.weighted_count in (0, len(frame)):
        return frame
    rows = np.where(frame.weights > 0, np.arange(len(frame)), frame.weights.argmax())
    return replace(frame.take(rows), weights=frame.weights)


def if_several(trials: Floats | None) -> Floats | None:
    return trials if trials is not None and (trials > 1).any() else None


def setting_of(call: ModelCall, frame: Frame, family: Family) -> GlmSetting:
    control = call.arguments["control"] or {}
    if not isinstance(control, Mapping) or control.keys() - {"epsilon", "maxit"}:
        raise FormulapiError('`control` takes only epsilon and maxit, as in {"maxit": 50}.')
    epsilon, maxit = (control.get(name, call.arguments[name]) for name in ("epsilon", "maxit"))
    limits = Control(
        Control.epsilon if epsilon is None else proportion("epsilon", epsilon),
        None if maxit is None else whole_number("maxit", maxit),
    )
    return GlmSetting(family, response_levels(frame, family), limits, call.arguments["start"] is not None)


def start_of(given: Any, setting: GlmSetting, frame: Frame, design: Design) -> Floats | None:
    """The user's starting coefficients, for the shifted columns. Labelled ones go by name."""
    if given is None:
        return None
    if isinstance(given, Mapping) or (
        isinstance(given, pd.Series) and not given.index.equals(pd.RangeIndex(len(given)))
    ):
        keys = {named_key(key, design.column_names): key for key, _ in given.items()}
        if len(keys) < len(given) or keys.keys() != set(design.column_names):
            raise FormulapiError(
                f"`start` names {listing(given.keys())}, but the coefficients are {listing(design.column_names)}. "
                "Use those names, or pass a list in their order."
            )
        given = [given[keys[name]] for name in design.column_names]
    start = numbers_in(given, "start")
    if len(start) != len(design.column_names) or not np.isfinite(start).all():
        raise FormulapiError(f"`start` needs {len(design.column_names)} finite numbers, one for each coefficient.")
    start = design.shifts.solved_coefficients(start)
    if not setting.problem(frame, design).is_valid(start):
        raise FormulapiError(
            "The starting values give means outside the family's range. Pass other `start` values, or none."
        )
    return start
