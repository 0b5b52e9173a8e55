"""Linear and generalised linear models with absorbed effects."""

import math
from abc import abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, NamedTuple, Self

import numpy as np

from ...._support.arrays import Floats
from ....design.design import Design
from ....frame.call import ModelCall
from ....frame.frame import Frame
from ....numerics.degrees_of_freedom import excess_size
from ....numerics.irls.distributions import gaussian_loglik
from ....protocols import GaussianNoise, RFunctions, Scored, Scores, Uncertainty
from ....tables.snapshots import WITHHELD
from ..clusters import Ways, clusters_named, name_of
from ..covariance import Corrections, Covariances, Errors
from ..groups import Groups
from ..model import EffectsModel
from ..predictor import EffectsPredictor, effects_of
from ..solver.absorber import Absorber, Projection
from ..solver.bias import Correction
from ..solver.regression import Columns, Regression, negligible_sizes
from ..tables import INSTRUMENTS, filled_table
from .indicators import Indicator, column_names
from .reading import EFFECTS, ENDOGENOUS, EXCLUDED, FixestReading, kind_of
from .sample import Sample


class Setting(NamedTuple):
    effects: Ways
    kind: str  # of covariance
    clusters: Ways
    corrections: Corrections
    indicators: dict[str, Indicator]

    def table(self, design: Design, frame: Frame, response: Floats) -> tuple[Floats, Columns]:
        names_of = partial(column_names, indicators=self.indicators) if self.indicators else None
        return filled_table(design, frame, response, names_of)


class Solved(NamedTuple):
    regression: Regression
    absorber: Absorber | None
    mean: Floats | None = None  # of a glm
    correction: Correction | None = None  # of binomial slopes


@dataclass(frozen=True, eq=False, repr=False)
class FixestModel(EffectsModel, Scored):
    setting: Setting
    names: list[str]  # of the regressors as they are written, and of the further instruments
    removed: dict[str, int]  # the number of rows, by cause
    by_row: Solved

    @property
    def regression(self) -> Regression:
        return self.by_row.regression

    @property
    def absorber(self) -> Absorber | None:
        return self.by_row.absorber

    @property
    def absorbed(self) -> object:
        return set(map(frozenset, self.setting.effects))

    @cached_property
    def covariances(self) -> Covariances:
        setting = self.setting
        return Covariances(self.frame, self.absorber, setting.effects, bool(self.small_sample), setting.corrections)

    @cached_property
    def errors(self) -> Errors:
        known = dict(zip(self.setting.effects, self.absorber.factors if self.absorber else (), strict=True))
        ways = self.setting.clusters
        return Errors(
            self.setting.kind, {name_of(way): known.get(way) or Groups.learned(way, self.frame)[1] for way in ways}
        )

    def estimate_uncertainty(self) -> Uncertainty:
        return self.covariances.of(self.regression, self.errors)

    def named_uncertainty(self, name: str) -> Uncertainty:
        kind, clusters = kind_of(name, self.setting.effects)
        errors = Errors(kind, {} if clusters is None else clusters_named(clusters, self.call, self.frame))
        return self.covariances.of(self.regression, errors)

    def uncertainty_in_r(self, functions: RFunctions) -> Uncertainty:
        return self.uncertainty

    @property
    def poor_approximation(self) -> str:
        """fixest takes the normal distribution for counts, however few the clusters are."""
        sizes = [codes.size for codes in self.errors.clusters.values()]
        return excess_size(math.inf, min(sizes) - 1, 1) if sizes and self.uncertainty.is_normal else ""

    @property
    def df_residual(self) -> int:
        return self.nobs - self.rank - self.covariances.effect_count

    @property
    def parameter_count(self) -> int:
        """fixest does not count the errors' variance."""
        return self.nobs - self.df_residual + (bool(self.small_sample) and not self.covariances.has_fixed_dispersion)

    @property
    def sigma(self) -> float:
        return math.sqrt(self.covariances.dispersion(self.regression))

    @property
    @abstractmethod
    def deviance(self) -> float: ...

    @property
    @abstractmethod
    def shares(self) -> dict[str, float]:
        """The measures of the share that is explained, by their names in `glance`."""

    def scores(self) -> Scores:
        found = self.regression
        scores = Scores.of_array(
            self.frame, found.table, found.projected @ found.factorization.root, found.root, found.residuals()
        )
        return replace(scores, all_weights=found.weights, has_leverages=False)

    def __getstate__(self) -> dict[str, Any]:
        """Clusters that were given as values would keep rows that the fit did not use."""
        state = super().__getstate__()
        if (call := state["call"]).lacks_rows and any(way[0].startswith("(") for way in self.setting.clusters):
            state["call"] = replace(call, arguments={**call.arguments, "cluster": WITHHELD})
        return state


@dataclass(frozen=True, eq=False, repr=False)
class FeolsModel(FixestModel, GaussianNoise):  # type: ignore[override]
    reading = FixestReading(parts=(EFFECTS, ENDOGENOUS, EXCLUDED))

    @classmethod
    def estimate(cls, call: ModelCall, sample: Sample, design: Design, setting: Setting) -> Self:
        frame, absorber = sample.frame, sample.absorber
        table, columns = setting.table(design, frame, frame.net_response())
        floors, stacked = None, table[:0]
        if absorber is not None:
            floors = negligible_sizes(table, frame.weights)
            stacked = Projection(absorber, frame.weights).absorb(table)
        found, count = Regression.of(table, frame.weights, columns, floors), columns.regressor_count
        effects = effects_of(
            sample.groups, sample.levels, absorber, stacked[:, :count], stacked @ found.residual_loadings
        )
        exogenous = {term.variables for term in design.parts.get(INSTRUMENTS, design).terms}
        endogenous = [
            place for term in design.terms if term.variables not in exogenous for place in design.columns[term.label]
        ]
        names = [f"fit_{name}" if place in endogenous else name for place, name in enumerate(columns.names[:count])]
        linear = EffectsPredictor(design, names, found.factorization, found.coefficients, effects)
        return cls(call, frame, linear, setting, list(columns.names), sample.removed, Solved(found, absorber))

    def refit(self, frame: Frame) -> Self:
        return self.estimate(self.call, Sample.of(frame.counted(), self.setting.effects), self.design, self.setting)

    def residuals(self) -> Floats:
        return self.regression.residuals()

    def fitted(self) -> Floats:
        return self.observed(self.frame) - self.residuals()

    @property
    def deviance(self) -> float:
        return self.regression.residual_sum

    @property
    def loglik(self) -> float:
        if self.regression.instruments is not None:
            return math.nan
        weights = self.frame.weights
        return gaussian_loglik(self.deviance, self.nobs, 0.0 if weights is None else float(np.log(weights).sum()))

    @cached_property
    def shares(self) -> dict[str, float]:
        """With instruments, fixest's are those of the second stage's regression on the first stage's fitted values."""
        found, y, weights = self.regression, self.frame.net_response(), self.frame.weights
        is_centred = self.absorber is not None or self.design.has_intercept
        centred = y - np.average(y, weights=weights) if is_centred else y
        total, left = (
            float(centred @ (centred if weights is None else centred * weights)),
            found.factorization.residual_sum,
        )
        unexplained = left / total if total else math.nan
        adjusted = 1 - unexplained * (self.nobs - is_centred) / (self.df_residual if self.df_residual > 0 else math.nan)
        shares = {"r_squared": 1 - unexplained, "adj_r_squared": adjusted}
        if self.absorber is not None and self.rank:
            shares["within_r_squared"] = 1 - left / (found.sum_of_squares(found.response) or math.nan)
        return shares
