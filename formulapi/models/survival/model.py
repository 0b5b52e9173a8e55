"""What the regressions of a survival time share: strata, robust errors, concordance, and scales to predict on."""

from abc import abstractmethod
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import ClassVar, Self

import numpy as np

from ..._support.arrays import Floats, Integers, spectral_root
from ..._support.errors import FormulapiError
from ...design.predictor import Estimate
from ...frame.frame import Frame
from ...frame.recipe import Recipe
from ...inference.covariance.cluster_df import BellMcCaffrey
from ...inference.covariance.clusters import cluster_spectra
from ...intervals.frequency_weights import tally_of
from ...intervals.link_scale import LinkScale
from ...numerics.degrees_of_freedom import NORMAL, DegreesOfFreedom, excess_size
from ...numerics.linear.triangle import triangle_of
from ...protocols import Band, Clustered, Coverage, Model, Ranked, Scored, Submodels, Uncertainty
from ...tables.values import numbers
from .concordance import PairCounts, count_pairs
from .reading import Strata, cluster_variables, codes_of
from .response import SurvivalTime, follow_up
from .risk_sets import RiskSets, summed_by

CR2 = "the robust covariance CR2, with Bell-McCaffrey df"


@dataclass(frozen=True, eq=False, repr=False)
class SurvivalModel(Submodels, Scored, Ranked):
    strata: Strata = field(kw_only=True)
    is_robust: bool = field(kw_only=True)

    response = SurvivalTime()
    resamplings: ClassVar[tuple[str, ...]] = ("cases",)
    risk_sign: ClassVar[int]  # of the link's effect on the risk

    @property
    def submodel_tests(self) -> tuple[str, ...]:  # type: ignore[override]
        """A robust covariance says that the likelihood is not the data's own."""
        return () if self.is_robust else ("Chisq", "LRT")

    def response_ends(self, frame: Frame) -> tuple[Floats, Floats]:
        assert frame.response is not None
        return numbers(frame.response), numbers(frame.response)

    def observed(self, frame: Frame) -> Floats:
        """The status, by which a splitter may stratify its folds."""
        return self.response_ends(frame)[0][:, -1]

    def recipe_for(self, kind: str | None) -> Recipe:
        return self.frame.recipe.keeping(self.design.variables)

    def needs_weights(self, method: str) -> bool:
        return False

    def unlinked(self, links: Floats) -> Floats:
        return np.exp(links) if self.link.power == 0 else links

    def on_scale(self, type: str | None, kind: str | None) -> Model:
        return LinkScale(self.call, self.frame, self) if type in ("link", "lp", "linear") else self

    def mean_at(self, frame: Frame) -> Floats:
        return self.unlinked(self.link_at(frame))

    def estimate_at(self, frame: Frame) -> Estimate:
        links, errors = self.link_estimate(frame)
        return Estimate(means := self.unlinked(links), errors * means if self.link.power == 0 else errors)

    def theory_band(self, frame: Frame, coverage: Coverage) -> Band:
        return coverage.band(*map(self.unlinked, coverage.around(*self.link_estimate(frame), self.df_at(frame))))

    def tally(self) -> Frame | None:
        return None if self.is_robust else tally_of(self.frame)

    def cluster_codes(self, frame: Frame) -> Integers | None:
        return codes_of(frame, variables) if (variables := cluster_variables(self.call)) else None

    @cached_property
    def sandwich(self) -> tuple[Floats, DegreesOfFreedom]:
        """A root of the robust covariance (Lin and Wei 1989), of the coefficients and then any further parameters."""
        scores, clusters = self.scores(), self.cluster_codes(self.frame)
        if clusters is not None and not np.ptp(scores.pick(clusters)):
            raise FormulapiError("All the rows are in one cluster. A robust covariance needs at least two.")
        if self.small_sample and scores.rank:
            scores = scores.orthonormalized()
            spectra = list(cluster_spectra(scores, np.arange(len(self.frame)) if clusters is None else clusters))
            meat = triangle_of((each.sums(0.5) for each in spectra), scores.rank)
            return scores.root @ meat.T, BellMcCaffrey(scores.root[: len(self.coef)], spectra)
        rows = np.concatenate(list(scores.blocks()))
        if clusters is not None:
            rows = summed_by(scores.pick(clusters), rows, int(clusters.max()) + 1)
        return scores.root @ spectral_root(rows.T @ rows), NORMAL

    def robust_uncertainty(self) -> Uncertainty:
        root, df = self.sandwich
        working = self.design.shifts.solved_coefficients(root[: len(self.coef)])
        return self.uncertainty_from(working, df, CR2 if self.small_sample else "")

    @property
    def few_clusters(self) -> str:
        """Why R's robust tests miss their level, if they do."""
        if not self.is_robust or (clusters := self.cluster_codes(self.frame)) is None:
            return ""
        count = int(clusters.max()) + 1
        size = excess_size(np.inf, max(count - 1, 1), (count / max(count - 1, 1)) ** 0.5)
        return size and f"the robust covariance rests on {count} clusters, so {size}"

    def pairs(self, frame: Frame, links: Floats, groups: Integers) -> PairCounts:
        """Rows are compared within `groups`."""
        sets = RiskSets.of(follow_up(frame), groups, int(groups.max()) + 1, frame.weights_or_ones)
        return count_pairs(sets, self.risk_sign * links, self.cluster_codes(frame))

    def held_out_concordance(self, frame: Frame, predictions: Floats, folds: Integers) -> tuple[float, float]:
        groups = np.unique(folds * self.strata.count + self.strata.codes(frame), return_inverse=True)[1]
        found = self.pairs(frame, predictions, groups)
        return found.concordance, found.standard_error


class WithClusters(SurvivalModel, Clustered):
    def clusters(self) -> Integers:
        return codes_of(self.frame.counted(), cluster_variables(self.call) or self.strata.variables)


@dataclass(frozen=True, eq=False, repr=False)
class Quantity(Model):
    """A survival model, seen as the model of one thing that it predicts.

    That is a monotone function, `back`, of a working value whose estimate is nearly normal.
    """

    base: SurvivalModel

    theory_intervals: ClassVar[tuple[str, ...]] = ("confidence",)
    response = SurvivalTime()
    is_flexible = False

    @abstractmethod
    def working(self, frame: Frame, with_errors: bool = True) -> Estimate: ...

    def back(self, working: Floats) -> Floats:
        return np.exp(working)

    def derivative(self, working: Floats) -> Floats:
        return np.exp(working)

    def df_at(self, frame: Frame) -> Floats | float:
        return self.base.uncertainty.least_df

    def mean_at(self, frame: Frame) -> Floats:
        return self.back(self.working(frame, with_errors=False).mean)

    def estimate_at(self, frame: Frame) -> Estimate:
        centre, error = self.working(frame)
        return Estimate(self.back(centre), np.abs(self.derivative(centre)) * error)

    def theory_band(self, frame: Frame, coverage: Coverage) -> Band:
        centre, error = self.working(frame)
        margin = coverage.critical(self.df_at(frame)) * error
        return coverage.band(self.back(centre), *np.sort([self.back(centre - margin), self.back(centre + margin)], 0))

    @property
    def resamplings(self) -> tuple[str, ...]:  # type: ignore[override]
        return () if isinstance(self.base, Clustered) else ("cases",)

    def refit(self, frame: Frame) -> Self:
        return replace(self, frame=frame, base=self.base.refit(frame))

    def with_uncertainty(self, uncertainty: Uncertainty) -> Self:
        return replace(self, base=self.base.with_uncertainty(uncertainty))

    def recipe_for(self, kind: str | None) -> Recipe:
        return self.frame.recipe.keeping({*self.base.design.variables, *self.base.strata.variables})

    def needs_weights(self, method: str) -> bool:
        return False

    def tally(self) -> Frame | None:
        return self.base.tally()


# Gauss-Hermite quadrature over a standard normal error of estimation, for predictive distributions.
NODES, _MASSES = np.polynomial.hermite_e.hermegauss(24)
NODE_SHARES = _MASSES / _MASSES.sum()
