"""The fits of one conditional quantile, and of several."""

from collections.abc import Sequence
from dataclasses import replace
from numbers import Real
from typing import Any, Literal

import numpy as np
import pandas as pd

from ..._support.errors import FormulapiError
from ..._support.pandas_objects import named_table
from ...fits.estimated import DesignFit
from ...fits.stacked import StackedFit, side_by_side
from ...inference.anova.tables import comparable
from ...inference.wald import uncertainty_of, wald_columns
from ...protocols import Stack, Uncertainty
from ...report.numbers import format_numbers, rounded
from ...report.printout import Part
from ...report.tables import AnovaTable
from .anova import compare_nested, compare_slopes
from .covariance import StandardErrors
from .model import QuantileModel, limits_by_rank
from .summary import QuantileSummaries, QuantileSummary, fit_parts

_MOST_RANK_ROWS = 1000  # up to here, quantreg's summary is by rank inversion
_RANK_LEVEL = 0.9


class QuantileFit(DesignFit):
    """The result of `rq` for one tau."""

    _model: QuantileModel

    @property
    def tau(self) -> float:
        """The quantile."""
        return self._model.tau

    @property
    def is_unique(self) -> bool:
        """False if other coefficients may fit equally well."""
        return self._model.is_unique

    @property
    def rho(self) -> float:
        """The loss that was minimized, also called `deviance`: each weighted residual times tau or tau - 1."""
        return self._model.rho

    deviance = rho

    def vcov(self, se: StandardErrors | None = None, *, R: int = 200, seed: Any = None) -> pd.DataFrame:
        """The covariance matrix of the coefficients. The arguments are those of `summary`."""
        return named_table(self._uncertainty(se, R, seed, None).covariance.copy(), self._model.design.column_names)

    def summary(
        self, se: StandardErrors | Literal["rank"] | None = None, *, R: int = 200, seed: Any = None, vcov: Any = None
    ) -> QuantileSummary:
        """The coefficient table, as quantreg prints it.

        Parameters
        ----------
        se : {"nid", "iid", "ker", "boot", "rank"}, optional
            Standard errors from neighbouring quantile fits, from one density for all rows, from a kernel
            estimate of the densities, or from resampling the rows; or 90% limits by rank inversion.
            By default the fit's `small_sample` chooses.
        R : int
            The number of bootstrap resamples.
        seed : int, optional
            Makes the resamples reproducible.
        vcov : matrix, function or str, optional
            A robust covariance, such as `"~ firm"`, in the place of `se`.

        Examples
        --------
        >>> import formulapi as fp
        >>> fp.rq("dist ~ speed", data=fp.data("cars")).summary().coefficients.round(3)
                     Value  Std. Error  t value  Pr(>|t|)
        (Intercept)  -11.6       7.088   -1.637      0.12
        speed          3.4       0.507    6.705      0.00
        """
        return _summaries([self], se, R, seed, vcov)[0]

    def _uncertainty(self, se: str | None, resamples: int, seed: Any, vcov: Any) -> Uncertainty:
        if se is None:
            return uncertainty_of(self, vcov)
        if vcov is not None:
            raise FormulapiError("`se` and `vcov` both choose the standard errors. Leave one out.")
        return self._model.uncertainty_by(se, resamples, seed)

    def anova(self, *others: "QuantileFit") -> AnovaTable:
        """Wald tests of nested fits at the same tau, each against the largest."""
        return compare_nested(comparable(self._model, others))

    def _statistics(self) -> dict[str, float]:
        _sigma, *others = super()._statistics().items()
        return dict([("tau", self.tau), *others])

    def _parts(self) -> list[Part]:
        return fit_parts(self.call.text(), self.coef, self.nobs, self.df_residual)


class QuantileFits(StackedFit):
    """The result of `rq` for several tau. `fit.at(tau)` is the fit of one."""

    _part_class = QuantileFit

    rho = side_by_side("rho", "The losses that were minimized.")

    @property
    def tau(self) -> list[float]:
        """The quantiles, in rising order."""
        return [model.tau for model in self._models()]

    def at(self, tau: float) -> QuantileFit:
        """The fit of one of the quantiles."""
        model = min(self._models(), key=lambda model: abs(model.tau - tau)) if isinstance(tau, Real) else None
        if model is None or not abs(model.tau - tau) < 1e-12:
            raise FormulapiError(f"tau = {tau} was not fitted. Choose from {self.tau}, or use update(tau={tau}).")
        return QuantileFit(replace(model, call=self.call.with_argument("tau", model.tau)))

    def summary(
        self, se: StandardErrors | Literal["rank"] | None = None, *, R: int = 200, seed: Any = None, vcov: Any = None
    ) -> QuantileSummaries:
        """Each quantile's summary; see `QuantileFit.summary`."""
        summaries = _summaries([*map(QuantileFit, self._models())], se, R, seed, vcov)
        return QuantileSummaries(dict(zip(self._model.parts, summaries, strict=True)))

    def anova(self, *others: Any) -> AnovaTable:
        """The Wald test that the slopes are the same at every tau."""
        if others:
            raise FormulapiError(f"Nested fits are compared at one tau. {self._model.way_to_one}")
        return compare_slopes(self._models())

    def _models(self) -> list[QuantileModel]:
        return [part for part in self._model.parts.values() if isinstance(part, QuantileModel)]

    def _keys(self) -> list[tuple[dict[str, object], QuantileFit]]:
        return [({"tau": model.tau}, QuantileFit(model)) for model in self._models()]

    def _parts(self) -> list[Part]:
        return fit_parts(self.call.text(), self.coef, self.nobs, self.df_residual)


def _summaries(
    fits: Sequence[QuantileFit], se: str | None, resamples: int, seed: Any, vcov: Any
) -> list[QuantileSummary]:
    """Those of one regression's quantiles, whose rank inversions go abreast."""
    first, models = fits[0]._model, [fit._model for fit in fits]
    call, names, df = first.call.text(), first.design.column_names, first.df_residual
    if vcov is None and (se == "rank" or (se is None and not first.small_sample and first.nobs <= _MOST_RANK_ROWS)):
        tables, headers = limits_by_rank(models, _RANK_LEVEL).swapaxes(1, 2), ("coefficients", "lower bd", "upper bd")
        return [
            QuantileSummary(call, names, dict(zip(headers, cells, strict=True)), model.tau, df)
            for model, cells in zip(models, np.where(np.isnan(tables), np.array(None), tables).tolist(), strict=True)
        ]
    summaries = []
    for fit in fits:
        known = fit._uncertainty(se, resamples, seed, vcov)
        columns = wald_columns(fit._model.predictor.reported(), known.standard_errors, known.coefficient_df, "Value")
        summaries.append(QuantileSummary(call, names, columns, fit.tau, df, _method_note=known.note))
    return summaries


def stacked(models: Sequence[QuantileModel]) -> QuantileFits:
    """The fits under R's labels, which get more decimals if they would not differ."""
    taus = [model.tau for model in models]
    decimals = next((places for places in range(3, 17) if len(set(rounded(taus, places))) == len(taus)), 17)
    parts = zip((f"tau= {label}" for label in format_numbers(rounded(taus, decimals), decimals)), models, strict=True)
    return QuantileFits(Stack(models[0].call, models[0].frame, dict(parts), f"Pick one with fit.at({taus[0]:g})."))
