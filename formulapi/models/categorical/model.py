"""What polr and multinom share: all but the link that turns predictors into probabilities."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from scipy import special

from ..._support import limits
from ..._support.arrays import Floats, Integers, float_errors, spectral_root
from ..._support.errors import FormulapiError
from ..._support.pandas_objects import named_series
from ...design.blocks import model_matrix
from ...design.design import Design
from ...design.first_fit import FirstFit
from ...design.predictor import Estimate, LinearPredictor, solved_covariance
from ...frame.frame import Frame
from ...intervals.frequency_weights import refuse_counts, tally_of
from ...numerics.degrees_of_freedom import NORMAL
from ...numerics.irls.separation import Separation, separated_limits
from ...numerics.linear.aliasing import Factorization
from ...numerics.linear.shifts import Shifts
from ...protocols import Classes, Scored, Scores, TermSubsets, Uncertainty
from ...structures.class_responses import rows_by_class
from .solver.links import ClassLink
from .solver.problem import ClassProblem, expanded_shifts

_UNBOUNDED = 1e3  # one individual's standard error of log odds, beyond which separation drives them


@dataclass(frozen=True, eq=False)
class ClassEstimates:
    link: ClassLink
    levels: tuple[str, ...]
    blank: LinearPredictor  # of no coefficients: the offset, and NaN in the rows that cannot be estimated
    shifts: Shifts
    working: Floats  # the parameters of the shifted columns
    root: Floats  # of their covariance
    loglik: float
    total: float  # of the weights
    separation: Separation | None

    @classmethod
    def of(cls, frame: Frame, design: Design, link: ClassLink) -> Self:
        """The maximum-likelihood estimates. The link's number of classes is taken from the response."""
        first, problem, levels, total = _problem_of(frame, design, link)
        (best, separation), expanded = problem.solve(), problem.link.expanded(problem.whitener)
        working, root = expanded @ best.parameters, expanded @ best.covariance_root() / total**0.5
        shifts = expanded_shifts(problem.link, first.matrix)
        return cls(
            problem.link, levels, first.predictor(), shifts, working, root, best.loglik * total, total, separation
        )


def _problem_of(frame: Frame, design: Design, link: ClassLink) -> tuple[FirstFit, ClassProblem, tuple[str, ...], float]:
    rows, classes = rows_by_class(frame)
    link, total = replace(link, count=len(classes.levels)), float(rows.weights_or_ones.sum())
    size = len(link.column_of_parameter(len(design.column_names)))
    if link.count > limits.CLASSES or size > limits.CLASS_PARAMETERS:
        raise FormulapiError(
            f"`{frame.recipe.response_label}` has {link.count:,} classes, which need {size:,} coefficients. The limits "
            f"are {limits.CLASSES} and {limits.CLASS_PARAMETERS:,}. Merge classes, or for a measurement use lm."
        )
    zeros, shares = np.zeros(len(rows)), rows.weights_or_ones / total
    first, offset = FirstFit.of(design, replace(rows, offset=None), zeros, shares), rows.offset
    problem = ClassProblem.of(
        link, first.matrix, first.factorization, zeros if offset is None else offset, classes.codes, shares
    )
    return first, problem, classes.levels, total


@dataclass(frozen=True, eq=False, repr=False)
class ClassModel(Classes, TermSubsets, Scored):
    found: ClassEstimates

    @property
    @abstractmethod
    def names(self) -> list[str]:
        """The names of the parameters."""

    @property
    def levels(self) -> tuple[str, ...]:
        return self.found.levels

    @property
    def design(self) -> Design:
        return self.found.blank.design

    @property
    def factorization(self) -> Factorization:
        return self.found.blank.factorization

    @property
    def coef_columns(self) -> Integers:
        return self.found.link.column_of_parameter(self.factorization.width)

    @property
    def term_places(self) -> Mapping[str, Integers]:
        return {label: np.flatnonzero(np.isin(self.coef_columns, own)) for label, own in self.design.columns.items()}

    def refit(self, frame: Frame) -> Self:
        return self.with_all_classes(super().refit(frame))

    def tally(self) -> Frame | None:
        return tally_of(rows_by_class(self.frame)[0])

    # Predictions

    def _blocks(self, frame: Frame) -> Iterator[tuple[slice, Floats, Floats]]:
        """Rows, their columns and their predictors."""
        offset = self.found.blank.at(frame)
        for rows, block in model_matrix(self.design, frame).blocks():
            yield rows, block, self.found.link.predictors(block, offset[rows], self.found.working)

    @float_errors(all="ignore")
    def mean_at(self, frame: Frame) -> Floats:
        log_odds = np.empty((len(frame), len(self.levels)))
        for rows, _, predictors in self._blocks(frame):
            for place in range(len(self.levels)):
                log_odds[rows, place] = self.found.link.log_odds(predictors, place)[0]
        return special.expit(log_odds)

    @float_errors(all="ignore")
    def log_odds_at(self, frame: Frame, place: int) -> Estimate:
        (values, variances), link = np.empty((2, len(frame))), self.found.link
        solved = None if self.uncertainty.matrix is None else self._working_covariance
        for rows, block, predictors in self._blocks(frame):
            values[rows], by_predictor = link.log_odds(predictors, place)
            gradient = link.gradient(block, by_predictor)
            pair = (gradient @ self.found.root,) * 2 if solved is None else (gradient @ solved, gradient)
            variances[rows] = np.einsum("ij,ij->i", *pair)
        return Estimate(values, np.sqrt(variances))

    @float_errors(all="ignore")
    def linearised(self, rows: Floats, offsets: Floats) -> Floats:
        link, root = self.found.link, self.found.root
        if self.uncertainty.matrix is not None:
            root = spectral_root(self._working_covariance)[:, len(root) - self.rank :]
        is_open = np.linalg.norm(rows @ self.factorization.null_probe, axis=1) > 1
        predictors, found = link.predictors(rows, np.where(is_open, np.nan, offsets), self.found.working), []
        for place in range(link.count):
            log_odds, by_predictor = link.log_odds(predictors, place)
            chance, rest = special.expit([log_odds, -log_odds])
            loadings = link.gradient(rows, by_predictor) @ root
            if self.found.separation is not None:  # at 0 or 1 the gradient vanishes, which would claim certainty
                chance[~(np.linalg.norm(loadings, axis=1) * self.found.total**0.5 < _UNBOUNDED)] = np.nan
            found.append(np.column_stack([chance, loadings * (chance * rest)[:, None]]))
        return np.array(found)

    @property
    def _working_covariance(self) -> Floats:
        if self.found.separation is not None:
            raise FormulapiError("Some coefficients are infinite, so `vcov` does not cover them all. Leave it out.")
        return solved_covariance(self.found.shifts, np.nan_to_num(self.uncertainty.covariance))

    # Inference

    @property
    def individuals(self) -> float:
        return self.found.total

    @property
    def loglik(self) -> float:
        return self.found.loglik

    @property
    def coef(self) -> pd.Series:
        """The coefficients: NaN if aliased, and infinite if separation leaves no finite estimate."""
        values, separation = self.found.shifts.original_coefficients(self.found.working), self.found.separation
        if separation is not None:
            values = np.where(separation.signs != 0, np.copysign(np.inf, separation.signs), values)
        return named_series(np.where(np.isin(self.coef_columns, self.factorization.kept), values, np.nan), self.names)

    def estimate_uncertainty(self) -> Uncertainty:
        return Uncertainty(NORMAL, "", self.found.root, self.found.shifts, np.isfinite(self.coef.to_numpy()))

    def limits(self, places: Sequence[int], level: float) -> tuple[Floats, Floats]:
        """Profile-likelihood limits of the coefficients (Venzon and Moolgavkar 1988)."""
        found, problem = self.found, _problem_of(self.frame, self.design, self.found.link)[1]
        best, rise = problem.solve()[0], float(special.ndtri((1 - level) / 2)) ** 2 / found.total
        combinations = found.shifts.original_coefficients(found.link.expanded(problem.whitener))
        root = best.covariance_root()
        bounds = np.full((2, len(places)), np.nan)
        for row, place in enumerate(places):
            if (combination := combinations[place]).any():
                held = problem.held_minimum(combination, best.loglik, rise / 2)
                both = np.vstack([combination @ root, root])
                estimate, covariances = np.append(combination @ best.parameters, best.parameters), both @ both[0] * rise
                bounds[:, row] = separated_limits(
                    held, estimate, 0, covariances, self.names[place], found.separation, place
                )
        return bounds[0], bounds[1]

    @float_errors(all="ignore")
    def scores(self) -> Scores:
        refuse_counts(rows_by_class(self.frame)[0], self.title)
        found, observed, rows = self.found, self.observed(self.frame), np.zeros((len(self.frame), len(self.names)))
        for part, block, predictors in self._blocks(self.frame):
            by_predictor = np.zeros_like(predictors)
            for place, is_own in enumerate(observed[part].T > 0):
                log_odds, own = found.link.log_odds(predictors[:, is_own], place)
                by_predictor[:, is_own] += own * special.expit(-log_odds)
            rows[part] = found.link.gradient(block, by_predictor)
        root, ones = found.shifts.original_coefficients(found.root), np.ones(len(rows))
        return replace(Scores.of_array(self.frame, rows, found.root, root, ones), has_leverages=False)
