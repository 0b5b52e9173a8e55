"""What the models of fixest and plm share: slopes beside absorbed effects. Dropped columns have no coefficient."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from ..._support.arrays import Floats, Integers
from ..._support.caller import warn
from ..._support.errors import FormulapiError, listing
from ..._support.pandas_objects import named_series
from ...design.design import Design
from ...design.predictor import Estimate
from ...frame.frame import Frame
from ...frame.recipe import Recipe
from ...numerics.degrees_of_freedom import DegreesOfFreedom, FixedDf
from ...numerics.linear.aliasing import Factorization
from ...protocols import OwnCovariances, Termwise
from .predictor import EffectsPredictor, check_digits_for_predictions
from .solver.absorber import Absorber, Projection
from .solver.regression import Regression


@dataclass(frozen=True, eq=False, repr=False)
class EffectsModel(Termwise, OwnCovariances):
    linear: EffectsPredictor
    allows_new: bool = field(default=False, kw_only=True)  # a fold predicts NaN for a level that it has not seen
    kept_null_effects: list[Floats] | None = field(default=None, kw_only=True)  # for when the rows are gone

    resamplings = ()  # rows that share an effect cannot be drawn one by one

    @property
    @abstractmethod
    def regression(self) -> Regression:
        """The last one, of the transformed rows."""

    @property
    @abstractmethod
    def absorber(self) -> Absorber | None: ...

    @property
    def design(self) -> Design:
        return self.linear.design

    @property
    def factorization(self) -> Factorization:
        return self.linear.factorization

    @property
    def coef_columns(self) -> Integers:
        return self.factorization.kept

    @property
    def coef(self) -> pd.Series:
        kept = self.factorization.kept
        return named_series(self.linear.coefficients[kept], [self.linear.names[place] for place in kept])

    @property
    def rank(self) -> int:
        return self.factorization.rank

    @property
    def dropped(self) -> list[str]:
        kept = set(self.factorization.kept.tolist())
        return [name for place, name in enumerate(self.linear.names) if place not in kept]

    @property
    def term_places(self) -> Mapping[str, Integers]:
        return {label: np.flatnonzero(np.isin(self.coef_columns, own)) for label, own in self.design.columns.items()}

    @property
    def df_of_given_covariance(self) -> DegreesOfFreedom | None:
        return None if isinstance(self.uncertainty.df, FixedDf) else FixedDf(self.uncertainty.least_df)

    def warn_of_dropped(self) -> None:
        if dropped := self.dropped:
            causes = "the fixed effects or " * bool(self.linear.effects) + "the other terms"
            warn(f"Dropped {listing(dropped, 12)}, which {causes} explain exactly.")

    # Predictions

    @property
    def theory_intervals(self) -> tuple[str, ...]:  # type: ignore[override]
        """A robust covariance denies the one variance on which a new row's interval would rest."""
        return ("confidence", "prediction")[: 1 + (self.uncertainty.matrix is None)]

    def recipe_for(self, kind: str | None) -> Recipe:
        return self.frame.recipe.keeping(self.linear.variables)

    def fold_fit(self, frame: Frame, seen: Integers) -> Self:
        return replace(self.refit(frame), allows_new=True)

    def without_rows(self) -> Self:
        return replace(super().without_rows(), kept_null_effects=self._null_effects)

    @cached_property
    def _null_effects(self) -> list[Floats]:
        if self.kept_null_effects is not None or len(self.linear.effects) < 2:
            return self.kept_null_effects or []
        assert self.absorber is not None
        return self.absorber.split(self.absorber.null_effects())

    def _levels(self, frame: Frame) -> list[Integers]:
        if frame is self.frame and self.absorber is not None:
            return [factor.of_row for factor in self.absorber.factors]
        return self.linear.levels_in(frame, self.allows_new)

    def link_at(self, frame: Frame) -> Floats:
        return self.linear.at(frame, self._levels(frame), [] if frame is self.frame else self._null_effects)

    def mean_at(self, frame: Frame) -> Floats:
        return self.link_at(frame)

    def _coefficient_rows(self, frame: Frame, levels: list[Integers]) -> Floats:
        return self.linear.centred(frame, levels, np.eye(len(self.linear.names))[:, self.coef_columns])

    def df_at(self, frame: Frame) -> Floats | float:
        if isinstance(df := self.uncertainty.df, FixedDf) or self.absorber is not None:
            return self.uncertainty.least_df
        return df.of_contrasts(self._coefficient_rows(frame, []))

    def link_estimate(self, frame: Frame) -> Estimate:
        """The slopes are uncorrelated with the levels' means, so their variances add."""
        values, levels, uncertainty = self.link_at(frame), self._levels(frame), self.uncertainty
        columns = self._coefficient_rows(frame, levels)
        if uncertainty.matrix is None:
            variances = np.square(columns @ uncertainty.root).sum(axis=1)
        else:
            check_digits_for_predictions(self.factorization)
            variances = np.einsum("ij,ij->i", columns @ uncertainty.matrix, columns)
        if self.absorber is not None:
            if uncertainty.matrix is not None:
                raise FormulapiError(
                    "A robust covariance leaves the errors of the fixed effects unknown, so predictions get no "
                    'standard errors from it. Fit with vcov="iid", or ask for interval="prediction" or "none".'
                )
            variances += self.sigma**2 * Projection(self.absorber, self.regression.weights).variances(levels)
        return Estimate(values, np.where(np.isnan(values), np.nan, np.sqrt(np.maximum(variances, 0))))

    def estimate_at(self, frame: Frame) -> Estimate:
        return self.link_estimate(frame)
