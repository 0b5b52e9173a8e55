"""Cox's model: the hazard is a stratum's baseline times the exponential of a linear predictor."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from ...._support.arrays import Floats, Integers
from ...._support.errors import FormulapiError
from ....design.blocks import model_matrix
from ....design.design import Design
from ....design.predictor import Estimate, LinearPredictor
from ....design.variables import Survey
from ....formula.terms import Terms
from ....frame.call import ModelCall
from ....frame.frame import Frame
from ....frame.recipe import Recipe
from ....numerics.degrees_of_freedom import NORMAL
from ....numerics.irls.links import LINKS
from ....numerics.irls.separation import Separation
from ....protocols import Model, Scores, Uncertainty
from ..concordance import PairCounts, count_pairs
from ..model import SurvivalModel, WithClusters
from ..reading import SURVIVAL, Strata, SurvivalReading, is_robust_by_default, specials_of
from ..response import follow_up
from ..risk_sets import RiskSets
from .baseline import Baseline
from .likelihood import Hazards, PartialLikelihood
from .solver import Solution, means_by, solve


class CoxReading(SurvivalReading):
    """The baseline hazard takes the place of the intercept, with or without `- 1`."""

    def terms(self, call: ModelCall) -> tuple[Terms, dict[str, Terms]]:
        terms, parts = super().terms(call)
        return replace(terms, has_intercept=True), parts

    def design(self, call: ModelCall, recipe: Recipe, found: Survey) -> Design:
        design = super().design(call, recipe, found).unshifted()
        return design.keeping(design.labels)


@dataclass(frozen=True, eq=False)
class Centres:
    """The rows that risks are relative to."""

    strata: Floats  # each stratum's mean of the columns
    sample: Floats  # R's `means`, which are 0 for indicators
    offset: float


@dataclass(frozen=True, eq=False, repr=False)
class CoxModel(SurvivalModel):
    solution: Solution
    centres: Centres
    ties: str
    event_count: int
    reference: str = field(default="sample", kw_only=True)
    anchor: Centres | None = field(default=None, kw_only=True)  # those of the fit that this one is a refit of

    reading = CoxReading(**SURVIVAL)
    prediction_types = ("lp", "risk", "expected", "terms", "survival", "time", "response", "link")
    link = LINKS["log"]
    risk_sign = 1
    ratio_name = "Hazard ratio"
    is_relative = True

    @classmethod
    def estimate(cls, call: ModelCall, frame: Frame, design: Design, ties: str, strata: Strata | None = None) -> Self:
        strata, codes = (
            Strata.learned(specials_of(call, "strata"), frame) if strata is None else (strata, strata.codes(frame))
        )
        weights = frame.weights_or_ones
        sets = RiskSets.of(follow_up(frame), codes, strata.count, weights)
        if not len(sets):
            raise FormulapiError(
                f"`{frame.recipe.response_label}` has no event in the rows that are used. Check the status."
            )
        is_robust = call.arguments.get("robust")
        is_robust = is_robust_by_default(call, frame, sets.is_event) if is_robust is None else bool(is_robust)
        if ties == "exact" and not np.isin(weights, (0, 1)).all():
            raise FormulapiError('Exact ties take no weights. Use Efron\'s method, as in ties="efron".')
        columns = model_matrix(design, frame).dense()
        by_stratum = means_by(codes, strata.count, columns, weights)
        overall = np.bincount(codes, weights, strata.count) @ by_stratum / weights.sum()
        if frame.weights is not None and follow_up(frame).start is not None:  # R's means then ignore the weights
            overall = columns[weights > 0].mean(axis=0)
        offset = 0.0 if frame.offset is None else float(frame.offset[weights > 0].mean())
        centres = Centres(by_stratum, np.where(_are_indicators(columns), 0, overall), offset)
        columns -= by_stratum if strata.count == 1 else by_stratum[codes]
        with np.errstate(all="ignore"):
            offsets = 0.0 if frame.offset is None else frame.offset - offset
            solution = solve(sets, columns, np.abs(by_stratum).max(axis=0), offsets, ties, design.column_names)
        predictor = LinearPredictor(design, solution.factorization, solution.coefficients)
        events = len(sets.event_rows)
        model = cls(call, frame, predictor, solution, centres, ties, events, strata=strata, is_robust=is_robust)
        vars(model)["sets"] = sets
        return model

    def with_design(self, frame: Frame, design: Design) -> Self:
        return self.estimate(
            self.call, frame, design, self.ties, self.strata if frame.stores is self.frame.stores else None
        )

    def refit(self, frame: Frame) -> Self:
        """A resample's risks stay relative to the same row, so that they estimate the same thing."""
        found = self.estimate(self.call, frame, self.design, self.ties, self.strata)
        return replace(found, reference=self.reference, anchor=self.anchor or self.centres)

    @cached_property
    def sets(self) -> RiskSets:
        frame = self.frame
        return RiskSets.of(follow_up(frame), self.strata.codes(frame), self.strata.count, frame.weights_or_ones)

    @cached_property
    def likelihood(self) -> PartialLikelihood:
        frame, codes = self.frame, self.strata.codes(self.frame)
        offset = 0.0 if frame.offset is None else frame.offset - self.centres.offset
        return PartialLikelihood(self.sets, self.centred(frame, codes) @ self.solution.whitener, offset, self.ties)

    @cached_property
    def unwhitener(self) -> Floats:
        """The likelihood's columns times this are the centred ones, with zeros for those that are aliased."""
        found, kept = np.zeros(self.solution.whitener.shape[::-1]), self.factorization.kept
        found[:, kept] = np.linalg.inv(self.solution.whitener[kept])
        return found

    @cached_property
    def hazards(self) -> Hazards:
        return self.likelihood.at(self.unwhitener @ self.predictor.working)

    @cached_property
    def baseline(self) -> Baseline:
        found = Baseline.of(self.hazards, self.unwhitener)
        if not (self.is_robust and self.small_sample):
            return found
        root = self.factorization.root
        dfbeta = self.hazards.score_residuals() @ (self.unwhitener @ root @ root.T) * self.sets.weights[:, None]
        return found.made_robust(self.hazards, dfbeta, self.cluster_codes(self.frame))

    def centred(self, frame: Frame, strata: Integers) -> Floats:
        """The columns less their stratum's means."""
        columns = model_matrix(self.design, frame).dense()
        columns -= self.centres.strata[strata if self.strata.count > 1 else 0]
        return columns

    def is_inestimable(self, centred: Floats) -> np.ndarray:
        return np.asarray(np.square(centred @ self.solution.unseen).sum(axis=1) > 1)

    def log_risks(self, centred: Floats, offset: Floats | None) -> Floats:
        links = centred @ self.predictor.working
        return links if offset is None else links + (offset - self.centres.offset)

    def recipe_for(self, kind: str | None) -> Recipe:
        strata = self.strata.variables if self.reference == "strata" else ()
        return self.frame.recipe.keeping({*self.design.variables, *strata})

    def term_centres(self) -> Floats:
        return self.centres.sample * (self.reference != "zero")

    def _relative(self, frame: Frame) -> tuple[Floats, Floats]:
        """The columns less the reference's, and the linear predictor."""
        columns, centres = model_matrix(self.design, frame).dense(), self.anchor or self.centres
        is_stratified = self.strata.grouping is not None
        is_lost = np.zeros(len(frame), bool)
        if self.solution.unseen.size and set(self.strata.variables) <= frame.stores.keys():
            is_lost = self.is_inestimable(columns - self.centres.strata[self.strata.codes(frame)])
        offset = 0.0 if frame.offset is None else frame.offset
        if self.reference == "strata" and is_stratified:
            columns -= centres.strata[self.strata.codes(frame)]
            offset = offset - centres.offset
        elif self.reference != "zero":
            columns -= centres.sample
        links = columns @ self.predictor.working + offset
        links[is_lost] = np.nan
        return columns, links

    def link_at(self, frame: Frame) -> Floats:
        return self._relative(frame)[1]

    def link_estimate(self, frame: Frame) -> Estimate:
        columns, links = self._relative(frame)
        return Estimate(links, np.sqrt(self.variances(columns)) + 0 * links)

    def covariance_between(self, frame: Frame) -> Floats:
        columns = self._relative(frame)[0]
        return columns @ np.nan_to_num(self.uncertainty.covariance) @ columns.T

    def df_at(self, frame: Frame) -> Floats | float:
        return self.uncertainty.least_df

    def variances(self, gradients: Floats) -> Floats:
        """The variances of linear functions of the coefficients; NaN for those that an infinite one enters."""
        found = np.einsum("ij,ij->i", gradients @ np.nan_to_num(self.uncertainty.covariance), gradients)
        if self.divergence is not None:
            found[np.square(gradients @ self.divergence.probe).sum(axis=1) > 1] = np.nan
        return np.asarray(np.maximum(found, 0))

    @property
    def plot_labels(self) -> tuple[str, str]:
        return "relative hazard", "fit"

    @property
    def divergence(self) -> Separation | None:
        return self.solution.divergence

    @property
    def coef(self) -> pd.Series:
        found, divergence = self.predictor.coefficients(), self.divergence
        return found if divergence is None else found.mask(divergence.signs != 0, np.copysign(np.inf, divergence.signs))

    @property
    def loglik(self) -> float:
        return self.solution.logliks[1]

    @cached_property
    def naive_uncertainty(self) -> Uncertainty:
        return self.uncertainty_from(self.factorization.root, NORMAL)

    def estimate_uncertainty(self) -> Uncertainty:
        return self.robust_uncertainty() if self.is_robust else self.naive_uncertainty

    @property
    def poor_approximation(self) -> str:
        return self.few_clusters

    def residuals(self) -> Floats:
        """The martingale residuals: the events less those expected."""
        return self.observed(self.frame) - self.hazards.risks * self.hazards.exposures()

    def refuse_exact(self, purpose: str) -> None:
        if self.ties == "exact" and len(self.sets.tied):
            raise FormulapiError(f'Exact ties give no {purpose}. Fit with Efron\'s method: "efron".')

    def scores(self) -> Scores:
        self.refuse_exact("scores for each row, and so no robust covariance")
        root = self.factorization.root
        rows, ones = self.hazards.score_residuals(), np.ones(len(self.frame))
        return replace(Scores.of_array(self.frame, rows, self.unwhitener @ root, root, ones), has_leverages=False)

    @cached_property
    def own_pairs(self) -> PairCounts:
        links = self.log_risks(self.centred(self.frame, self.strata.codes(self.frame)), self.frame.offset)
        return count_pairs(self.sets, links, self.cluster_codes(self.frame))

    def has_same_rows(self, other: Model) -> bool:
        own = self.ties, set(self.strata.variables)
        if not isinstance(other, CoxModel) or (other.ties, set(other.strata.variables)) != own:
            raise FormulapiError(
                "A partial likelihood compares only with one of the same strata and ties. Refit alike."
            )
        return super().has_same_rows(other)

    @property
    def kind(self) -> "type[CoxModel]":
        return CoxModel


class ClusteredCoxModel(CoxModel, WithClusters):
    pass


def _are_indicators(columns: Floats) -> np.ndarray:
    """Which columns hold only -1, 0 and 1."""
    found = np.asarray(np.isin(columns[:100], (-1, 0, 1)).all(axis=0))
    for place in np.flatnonzero(found) if len(columns) > 100 else ():
        found[place] = np.array_equal(np.sign(columns[:, place]), columns[:, place])
    return found
