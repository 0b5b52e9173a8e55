"""What the fits and summaries of lm and glm share: both end in a weighted regression."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, cast, get_args

import numpy as np
import pandas as pd

from .._support.arguments import choose
from .._support.arrays import Floats
from .._support.errors import FormulapiError
from ..design.predictor import LinearPredictor
from ..frame.rows import Rows
from ..inference.diagnostics.influence import Influence, cooks_distance, hat_values, rstandard, rstudent
from ..inference.diagnostics.term_effects import partial_residuals
from ..protocols import Regression
from ..report.numbers import zap_small
from ..report.summaries import CoefficientSummary, number_row
from .estimated import DesignFit
from .foreign_names import OF_REGRESSIONS

ResidualType = Literal["deviance", "pearson", "working", "response", "partial"]
QUARTILE_NAMES = ("Min", "1Q", "Median", "3Q", "Max")
LISTED_RESIDUALS_DF = 5  # with no more degrees of freedom than this, R lists every residual
ShownResiduals = tuple[list[str], list[float]]

_INFLUENCE: dict[str, Callable[[Any], Any]] = {
    "hatvalues": hat_values,
    "rstandard": rstandard,
    "rstudent": rstudent,
    "cooks.distance": cooks_distance,
}


class RegressionFit(DesignFit):
    """A fit from lm, aov or glm."""

    _model: Regression
    _foreign_names = OF_REGRESSIONS

    @property
    def deviance(self) -> float:
        """The residual deviance; for lm, the weighted residual sum of squares."""
        return self._model.deviance

    @property
    def dispersion(self) -> float:
        """For lm the residual variance; for a glm 1 if the family fixes it, and otherwise Pearson's estimate."""
        return self._model.dispersion

    def residuals_of(self, type: ResidualType) -> pd.Series | pd.DataFrame:
        """Residuals of one of R's types: "deviance", "pearson", "working", "response" or "partial"."""
        model, kind = self._model, choose("type", type, get_args(ResidualType))
        if kind == "partial":
            return partial_residuals(self)
        if kind == "response":
            return self._by_row(model.observed(model.frame) - model.fitted())
        return self._by_row(getattr(model, f"{kind}_residuals"))

    def _formula_part(self, name: str, kind: str | None) -> Any:
        if name == "residuals" and kind:
            return self.residuals_of(cast(ResidualType, kind))  # checked there
        return _INFLUENCE[name](self) if name in _INFLUENCE else super()._formula_part(name, kind)

    def _formula_field(self, name: str) -> Any:
        """R's fit holds the residuals and weights of its last regression, which for a glm are the working ones."""
        if name == "weights":
            return None if (weights := self._model.working_weights) is None else self._by_row(weights)
        return self._formula_part(name, "working" if name == "residuals" else None)

    def _diagnostics(self) -> dict[str, Floats]:
        influence, counts = Influence(self._model), self._model.frame.weights_or_ones > 0
        measures = influence.hat, influence.deleted_sigma, influence.cooks_distance(), influence.standardized()
        return dict(zip(("hat", "sigma", "cooksd", "std_resid"), np.where(counts, measures, np.nan), strict=True))

    def _statistics(self) -> dict[str, float]:
        _sigma, *criteria, df, nobs = super()._statistics().items()
        return dict([*criteria, ("deviance", self.deviance), df, nobs])


@dataclass(frozen=True, eq=False, repr=False)
class RegressionSummary(CoefficientSummary):
    """A summary whose residuals are computed on demand, and left out of a pickle."""

    missing_count: int
    correlation: pd.DataFrame | None
    _predictor: LinearPredictor
    _residuals: Callable[[], pd.Series]

    @property
    def cov_unscaled(self) -> pd.DataFrame:
        """The inverse weighted cross-product of the columns that are not aliased."""
        found = self._predictor.factorization
        return self._predictor.covariance(found.root).iloc[found.kept, found.kept]

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_residuals": _no_residuals}


def shown_residuals(residuals: Floats, rows: Rows, df_residual: float) -> ShownResiduals:
    """The residuals' quartiles by R's default definition, or all of them if there are few."""
    if df_residual <= LISTED_RESIDUALS_DF:
        return [str(label) for label in rows.printed], residuals.tolist()
    ordered = np.sort(residuals)
    places = [(len(ordered) - 1) * quarter / 4 for quarter in range(5)]
    quartiles = [ordered[int(at)] + at % 1 * (ordered[math.ceil(at)] - ordered[int(at)]) for at in places]
    return list(QUARTILE_NAMES), [float(value) for value in quartiles]


def residual_text(shown: ShownResiduals, rank: int, df_residual: float) -> str:
    names, values = shown
    if not df_residual:
        return f"ALL {rank} residuals are 0: no residual degrees of freedom!"
    if tuple(names) == QUARTILE_NAMES:
        values = [value or 0.0 for value in zap_small(values, 5)]
    return number_row(names, values)


def _no_residuals() -> pd.Series:
    raise FormulapiError("A pickled summary holds no rows, and so no residuals. Take them from the fit.")
