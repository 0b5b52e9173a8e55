"""Ordinal regression, with the printouts of `polr` in R's MASS package."""

import itertools
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import numpy as np
import pandas as pd

from ..._support.arguments import choose, whole_number
from ..._support.arrays import Floats, Integers
from ..._support.errors import FormulapiError, listing
from ..._support.signatures import spelled_out
from ...design.design import INTERCEPT, Design
from ...design.prepare import prepare
from ...frame.call import ModelCall, record
from ...frame.frame import Frame
from ...frame.recipe import NaAction
from ...inference.wald import correlation_of, uncertainty_of, value_columns, warn_of_separation
from ...numerics.irls.separation import Separation
from ...protocols import LinearBasis
from ...report.layout import Grid, number_grid
from ...report.printout import Part
from ...report.summaries import correlation_parts, missing_note, value_row
from ...report.tables import rounded_grid
from ...tables.values import Factor, Matrix
from .fit import CategoricalFit, CategoricalSummary
from .model import ClassEstimates, ClassModel
from .solver.cumulative import LATENT, Cumulative
from .solver.links import ClassLink


def polr(
    formula: str,
    data: Any = None,
    *,
    weights: Any = None,
    subset: Any = None,
    na_action: NaAction | None = None,
    contrasts: Mapping[str, Any] | None = None,
    Hess: bool = False,
    method: Literal["logistic", "probit", "loglog", "cloglog", "cauchit"] = "logistic",
    env: Mapping[str, Any] | None = None,
) -> "OrdinalFit":
    """Fit proportional odds, or another cumulative link, to ordered classes, as `polr` of R's MASS package does.

    Parameters
    ----------
    formula : str
        The response is a factor or `Categorical` with its levels in order, or numbers.
    data, weights, subset, na_action, contrasts, env
        As for `multinom`.
    Hess : bool
        R's option, which changes nothing here: the fit always has its covariance.
    method : {"logistic", "probit", "loglog", "cloglog", "cauchit"}

    Returns
    -------
    OrdinalFit
        Under separation, the coefficients that have no finite estimate are infinite, with a warning.

    Examples
    --------
    >>> import formulapi as fp
    >>> fp.polr("gear ~ wt", fp.data("mtcars")).predict({"wt": 3}, type="probs").round(2)
         3    4    5
    0  0.4  0.5  0.1
    """
    call = record(polr, locals())
    frame, design = prepare(call)
    label, response = frame.recipe.response_label, frame.response
    if isinstance(response, Matrix):
        raise FormulapiError(f"The response `{label}` has several columns. Give a row for each class, with `weights`.")
    if isinstance(response, Factor) and response.is_text:
        raise FormulapiError(
            f"The response `{label}` is text, so the order of {listing(response.in_order())} is not known. Give it, "
            f"as in factor({label}, levels = c(...)); write factor({label}) for this order; or use multinom."
        )
    if not design.has_intercept:
        raise FormulapiError("The thresholds of polr are its intercepts, so the formula must keep its own.")
    model = OrdinalModel.estimate(call, frame, design, Cumulative(0, choose("method", method, LATENT)))
    if len(model.levels) < 3:
        raise FormulapiError(f'The response `{label}` has only two classes. Use glm with family="binomial".')
    warn_of_separation(model.coef)
    return OrdinalFit(model)


@dataclass(frozen=True, eq=False, repr=False)
class OrdinalModel(ClassModel, LinearBasis):
    """A cumulative link model, whose `predictor` is the latent mean, measured from the mean of the thresholds."""

    has_profile = True

    @classmethod
    def estimate(cls, call: ModelCall, frame: Frame, design: Design, link: ClassLink) -> Self:
        found = ClassEstimates.of(frame, design, link)
        return cls(call, frame, replace(found.blank, working=_latent(found, found.working)), found)

    def with_design(self, frame: Frame, design: Design) -> Self:
        return self.estimate(self.call, frame, design, self.found.link)

    @property
    def names(self) -> list[str]:
        return [*self.design.column_names[1:], *map("|".join, itertools.pairwise(self.levels))]

    @property
    def term_places(self) -> Mapping[str, Integers]:
        return {label: places for label, places in super().term_places.items() if label != INTERCEPT}

    @property
    def rank(self) -> int:
        return self.predictor.factorization.rank + len(self.levels) - 2

    def coefficient_rows(self, rows: Floats) -> Floats:
        return super().coefficient_rows(rows) @ _latent(self.found, np.eye(len(self.names)))

    @property
    def predictor_root(self) -> Floats:
        return _latent(self.found, self.uncertainty.root)

    @property
    def predictor_covariance(self) -> Floats:
        return _latent(self.found, _latent(self.found, self._working_covariance).T)

    @property
    def divergence(self) -> Separation | None:
        if (own := self.found.separation) is None:
            return None
        return replace(own, direction=_latent(self.found, own.direction), probe=_latent(self.found, own.probe))


def _latent(found: ClassEstimates, parameters: Floats) -> Floats:
    cuts = len(found.levels) - 1
    return np.concatenate([-parameters[-cuts:].mean(axis=0, keepdims=True), parameters[:-cuts]])


class OrdinalFit(CategoricalFit):
    """The result of `polr`. `vcov`, `tidy` and `summary` have the slopes and then the thresholds."""

    _model: OrdinalModel
    _anova_title = "ordinal regression models"

    @property
    def coef(self) -> pd.Series:
        """The slopes, also called `coefficients`. A positive one moves rows towards the higher classes."""
        return self._model.coef.iloc[: 1 - len(self.lev)]

    coefficients = coef

    @property
    def zeta(self) -> pd.Series:
        """The thresholds between the classes."""
        return self._model.coef.iloc[1 - len(self.lev) :]

    @spelled_out(CategoricalFit.confint)
    def confint(self, parm: Any = None, level: float = 0.95, **options: Any) -> pd.DataFrame:
        """Profile intervals, with the options of any fit's `confint`. Thresholds get one if `parm` names them."""
        return super().confint(range(1, len(self.coef) + 1) if parm is None else parm, level, **options)

    def summary(self, digits: int = 4, *, vcov: Any = None, correlation: bool = False) -> "OrdinalSummary":
        """R's summary, which has no p-values; `tidy` has them. `vcov` and `correlation` are as for a linear model."""
        uncertainty = uncertainty_of(self, vcov)
        return OrdinalSummary(
            *(self.call.text(), self._model.names, value_columns(self, uncertainty), self.deviance, self.aic),
            correlation_of(self, uncertainty) if correlation else None,
            self._footer(),
            whole_number("digits", digits, 1, 15),
            len(self.coef),
            _method_note=uncertainty.note,
        )

    def _footer(self) -> str:
        return "\n".join([super()._footer(), *map(str.strip, missing_note(self._model.frame.rows.missing_count))])

    def _parts(self) -> list[Part]:
        slopes = f"Coefficients:\n{value_row(self.coef)}" if len(self.coef) else "No coefficients"
        return [f"Call:\n{self.call.text()}\n\n{slopes}\n\nIntercepts:\n{value_row(self.zeta)}", self._footer()]


@dataclass(frozen=True, eq=False, repr=False)
class OrdinalSummary(CategoricalSummary):
    """What `summary()` of a `polr` fit returns. It prints as R does.

    Attributes
    ----------
    coefficients, coef : DataFrame
        The slopes, then the thresholds.
    deviance, aic : float
    """

    _slope_count: int

    def _parts(self) -> list[Part]:
        *slopes, thresholds = self._grids()
        return [
            f"Call:\n{self.call}\n\n{'Coefficients:' if slopes else 'No coefficients'}",
            *slopes,
            "\nIntercepts:",
            thresholds,
            *self._method_note,
            self._footer,
            *correlation_parts(self.correlation, self._digits),
        ]

    def _grids(self) -> list[Grid]:
        table, count = self.to_frame(), self._slope_count
        return [*[number_grid(table[:count], self._digits)] * bool(count), rounded_grid(table[count:], self._digits)]
