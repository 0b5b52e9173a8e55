"""Multinomial logistic regression, with the printouts of `multinom` in R's nnet package."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from ..._support.arguments import whole_number
from ..._support.arrays import Floats
from ..._support.errors import FormulapiError
from ..._support.pandas_objects import named_table
from ...design.design import Design
from ...design.prepare import prepare
from ...frame.call import record
from ...frame.frame import Frame
from ...frame.recipe import NaAction
from ...inference.wald import coefficient_columns, correlation_of, uncertainty_of, warn_of_separation
from ...report.layout import number_grid
from ...report.printout import Part
from ...report.summaries import correlation_parts, printed_values
from .fit import CategoricalFit, CategoricalSummary
from .model import ClassEstimates, ClassModel
from .solver.links import Multinomial


def multinom(
    formula: str,
    data: Any = None,
    *,
    weights: Any = None,
    subset: Any = None,
    na_action: NaAction | None = None,
    contrasts: Mapping[str, Any] | None = None,
    Hess: bool = False,
    maxit: int | None = None,
    trace: bool | None = None,
    env: Mapping[str, Any] | None = None,
) -> "MultinomialFit":
    """Fit the log odds of each class against the first, as `multinom` of R's nnet package does.

    Parameters
    ----------
    formula : str
        The response is a factor, text or numbers that name classes, or `cbind` of a count for each class.
    data, subset, na_action, contrasts, env
        As for `lm`.
    weights : str or array, optional
        Frequencies: a row of weight 2 counts as two rows.
    Hess, maxit, trace
        R's options, which change nothing here: the search is silent, goes to the maximum and keeps the covariance.

    Returns
    -------
    MultinomialFit
        Under separation, the coefficients that have no finite estimate are infinite, with a warning.

    Examples
    --------
    >>> import formulapi as fp
    >>> fp.multinom("Species ~ Sepal.Width", fp.data("iris")).coef.round(2)
                (Intercept)  Sepal.Width
    versicolor        18.86        -6.12
    virginica         13.00        -4.08
    """
    call = record(multinom, locals())
    frame, design = prepare(call)
    model = MultinomialModel(call, frame, ClassEstimates.of(frame, design, Multinomial(0)))
    if frame.offset is not None and len(model.levels) > 2:
        raise FormulapiError("One offset does not say which of several classes it favours. Make it a predictor.")
    warn_of_separation(model.coef)
    return MultinomialFit(model)


class MultinomialModel(ClassModel):
    ratio_name = "Odds ratio"

    def with_design(self, frame: Frame, design: Design) -> Self:
        return type(self)(self.call, frame, ClassEstimates.of(frame, design, self.found.link))

    @property
    def names(self) -> list[str]:
        prefixes = [f"{level}:" for level in self.levels[1:]] if len(self.levels) > 2 else [""]
        return [prefix + name for prefix in prefixes for name in self.design.column_names]

    @property
    def df_residual(self) -> int:
        """The residual df of R's anova, in which each row has one for each class but the first."""
        return self.frame.weighted_count * (len(self.levels) - 1) - self.rank

    def limits(self, places: Sequence[int], level: float) -> tuple[Floats, Floats]:
        """Wald limits, as in R; under separation, profile-likelihood limits."""
        if self.found.separation is None:
            return self.wald_limits(places, level, self.uncertainty)
        return super().limits(places, level)


def _by_class(values: Any, classes: Sequence[str], columns: Sequence[str]) -> Any:
    """A row for each class but the first; of two classes, that one row."""
    table = named_table(np.array(values, float).reshape(len(classes) - 1, len(columns)), classes[1:], columns)
    return table.iloc[0].rename(None) if len(table) == 1 else table


class MultinomialFit(CategoricalFit):
    """The result of `multinom`. `vcov`, `confint` and `tidy` name each coefficient as "class:column"."""

    _model: MultinomialModel
    _anova_title = "Multinomial Models"

    @property
    def coef(self) -> Any:
        """The coefficients, also called `coefficients`: a row for each class but the first; for two, a Series."""
        return _by_class(self._model.coef, self.lev, self._model.design.column_names)

    coefficients = coef

    def summary(
        self, correlation: bool = False, digits: int = 7, Wald_ratios: bool = False, *, vcov: Any = None
    ) -> "MultinomialSummary":
        """R's summary. `Wald_ratios` adds the z values; `vcov` and `correlation` are as for a linear model."""
        uncertainty = uncertainty_of(self, vcov)
        return MultinomialSummary(
            *(self.call.text(), self._model.names, coefficient_columns(self, uncertainty), self.deviance, self.aic),
            correlation_of(self, uncertainty) if correlation else None,
            self._footer(),
            whole_number("digits", digits, 1, 15),
            (self.lev, self._model.design.column_names),
            Wald_ratios,
            _method_note=uncertainty.note,
        )

    def _parts(self) -> list[Part]:
        return [f"Call:\n{self.call.text()}\n\nCoefficients:", printed_values(self.coef), self._footer()]


@dataclass(frozen=True, eq=False, repr=False)
class MultinomialSummary(CategoricalSummary):
    """What `summary()` of a `multinom` fit returns. It prints as R does; `to_frame()` also has the p-values.

    Attributes
    ----------
    coefficients, standard_errors, Wald_ratios : DataFrame
        A row for each class but the first.
    deviance, aic : float
    """

    _labels: tuple[Sequence[str], Sequence[str]]
    _shows_ratios: bool

    @property
    def coefficients(self) -> Any:
        """The estimates."""
        return _by_class(self.columns["Estimate"], *self._labels)

    @property
    def standard_errors(self) -> Any:
        """The standard errors of the estimates."""
        return _by_class(self.columns["Std. Error"], *self._labels)

    @property
    def Wald_ratios(self) -> Any:
        """The estimates over their standard errors."""
        return self.coefficients / self.standard_errors

    def _parts(self) -> list[Part]:
        tables = [self.coefficients, self.standard_errors, *[self.Wald_ratios] * self._shows_ratios]
        if isinstance(tables[0], pd.Series):
            tables = [pd.DataFrame(dict(zip(("Values", "Std. Err.", "Value/SE"), tables, strict=False)))]
        parts: list[Part] = [f"Call:\n{self.call}"]
        for title, table in zip(("Coefficients", "Std. Errors", "Value/SE (Wald statistics)"), tables, strict=False):
            parts += [f"\n{title}:", number_grid(table, self._digits)]
        return [*parts, *self._method_note, self._footer, *correlation_parts(self.correlation, self._digits)]
