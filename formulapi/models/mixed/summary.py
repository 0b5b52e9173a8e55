"""The printouts of a mixed model, after those of lme4 and lmerTest."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...formula.deparse import wrapped
from ...protocols import Uncertainty
from ...protocols.capabilities import is_by_reml
from ...report.abbreviation import abbreviated
from ...report.layout import Grid, named_vector
from ...report.numbers import format_number, format_numbers, zap_small
from ...report.printout import Part
from ...report.summaries import CoefficientSummary, coefficient_row, lower_triangle, number_row
from ...report.tables import statistics_table
from .generalised import GeneralisedMixedModel
from .hypotheses import df_method
from .model import MixedModel
from .results import VarianceComponents, variance_components

SINGULAR = "The fit is singular: a variance of the random effects is zero, or some are perfectly correlated."
MOST_CORRELATED = 12  # fixed effects whose correlations are printed unasked


@dataclass(frozen=True, eq=False, repr=False)
class MixedSummary(CoefficientSummary):
    """What `summary()` of a mixed model returns.

    Attributes
    ----------
    coefficients, coef : DataFrame
        The fixed effects, with their standard errors and tests.
    vcov : DataFrame
        The covariance matrix of the fixed effects.
    varcor : VarianceComponents
    ngrps : Series
        The number of groups of each factor.
    sigma, loglik : float
    is_singular : bool
    """

    heading: str
    criteria: str
    residual_quartiles: Sequence[float]
    vcov: pd.DataFrame
    varcor: VarianceComponents
    group_counts: Mapping[str, int]
    nobs: int
    sigma: float
    loglik: float
    is_singular: bool
    correlation: pd.DataFrame | None

    @property
    def ngrps(self) -> pd.Series:
        """The number of groups of each factor."""
        return pd.Series(self.group_counts)

    def _parts(self) -> list[Part]:
        quartiles = [value or 0.0 for value in zap_small(self.residual_quartiles, 5)]
        parts: list[Part] = [
            f"{self.heading}\n\n{self.criteria}\n",
            f"Scaled residuals: \n{number_row(('Min', '1Q', 'Median', '3Q', 'Max'), quartiles)}\n",
            "Random effects:",
            self.varcor._grid(4, has_variances=True),
            _counts(self.nobs, self.group_counts),
        ]
        if len(table := self.coefficients):
            *estimates, statistic, _ = columns = {str(name): cells.tolist() for name, cells in table.items()}
            shown = statistics_table(
                list(table.index), columns, 4, estimates=estimates, statistics=[statistic], na="NA"
            )
            parts += ["\nFixed effects:", *shown, *self._method_note]
        if self.correlation is not None and len(self.correlation) > 1:
            names, values = list(self.correlation.index), self.correlation.to_numpy().round(3).ravel()
            cells = [f"{value + 0.0:.3f}" for value in values]
            grid = lower_triangle(cells, abbreviated(names, 11), abbreviated(names, 6))
            parts += ["\nCorrelation of Fixed Effects:", grid]
        return [*parts, *_notes(self.aliased, self.is_singular)]

    def _grids(self) -> list[Grid]:
        return [self.varcor._grid(4, has_variances=True), *super()._grids()]


def _counts(nobs: int, groups: Mapping[str, int]) -> str:
    return f"Number of obs: {nobs}, groups:  " + "; ".join(f"{name}, {count}" for name, count in groups.items())


def _notes(is_aliased: pd.Series, is_singular: bool) -> list[str]:
    dropped = (
        f"Not estimated, because the other fixed effects determine them: {', '.join(is_aliased.index[is_aliased])}"
    )
    return [dropped] * bool(is_aliased.any()) + [SINGULAR] * is_singular


def group_counts(model: MixedModel) -> dict[str, int]:
    return {term.grouping.name: term.grouping.count for term in model.random.in_order()}


def heading(model: MixedModel, uncertainty: Uncertainty | None = None) -> str:
    if isinstance(model, GeneralisedMixedModel):
        points = model.by_row.points
        method = "Laplace approximation" if points == 1 else f"adaptive quadrature, nAGQ = {points}"
        lines = [f"Generalized linear mixed model fit by maximum likelihood ({method})"]
        lines.append(f" Family: {model.family.family}  ( {model.family.link} )")
    else:
        method = "REML" if is_by_reml(model) else "maximum likelihood"
        lines = [
            f"Linear mixed model fit by {method}" + (f". t-tests use {df_method(uncertainty)}" if uncertainty else "")
        ]
    shown = model.call.shown
    names = (name for name in ("formula", "data", "weights", "offset", "subset") if name in shown)
    return "\n".join([*lines, *(f"{name.capitalize():>7}: {wrapped(shown[name])}" for name in names)])


def criteria(model: MixedModel, is_brief: bool) -> str:
    deviance, count = -2 * model.loglik, model.parameter_count
    if is_by_reml(model):
        return f"REML criterion at convergence: {format_number(round(deviance, 1 if is_brief else 4))}"
    values = deviance + 2 * count, deviance + np.log(model.nobs) * count, model.loglik, deviance
    cells = format_numbers([round(value, 1 if is_brief else 4) for value in values], 7 if is_brief else 8)
    return named_vector(["AIC", "BIC", "logLik", "-2*log(L)", "df.resid"], [*cells, str(model.df_residual)])


def printed_fit(model: MixedModel) -> list[Part]:
    fixed = model.coef.dropna()
    return [
        heading(model),
        criteria(model, is_brief=False),
        "Random effects:",
        variance_components(model)._grid(4, has_variances=False),
        _counts(model.nobs, group_counts(model)),
        f"Fixed Effects:\n{coefficient_row(fixed)}" if len(fixed) else "No fixed effect coefficients",
        *_notes(model.coef.isna(), model.is_singular),
    ]
