"""The fits of several responses, solved on one factorisation."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NoReturn, Self

import numpy as np
import pandas as pd

from ..._support.errors import FormulapiError, listing
from ..._support.signatures import spelled_out
from ...design.design import Design
from ...design.first_fit import FirstFit
from ...evaluate.binder import Binder
from ...evaluate.source import MemorySource
from ...fits.stacked import StackedFit, StackedSummary
from ...formula.deparse import as_expression, deparse
from ...formula.nodes import EMPTY, Call, Formula, Index, Name, Node, Number
from ...frame.call import ModelCall
from ...frame.frame import Frame
from ...inference.anova.multivariate import MultivariateTest, compare_responses, sequential_manova
from ...inference.wald import chosen_coefficients
from ...numerics.linear.triangle import triangle_of
from ...protocols import Responses
from ...report.layout import Grid, matrix_grid
from ...report.numbers import format_number, format_numbers, missing_as_na, zap_small
from ...report.printout import Part
from ...report.tables import AnovaTable
from ...tables.values import Matrix
from .aov import AovFit
from .aov_table import missing_lines
from .fit import LinearFit
from .model import LinearModel, tolerance_of

MOST_RESPONSES = 1000


class LinearFits(StackedFit):
    """The result of `lm` with several responses. Index it by a response's name for that one's `LinearFit`."""

    _model: Responses
    _part_class = LinearFit

    def __getitem__(self, response: str) -> LinearFit:
        if response not in self._model.parts:
            raise FormulapiError(f"There is no response {response!r}. Choose from {listing(self._model.parts)}.")
        return LinearFit(self._models()[response])

    def vcov(self) -> pd.DataFrame:
        """The covariance of all coefficients, between responses too, under R's labels `response:coefficient`."""
        upper, predictor = self._model.residual_upper, self._model.first.predictor
        between = upper.T @ upper / (self.df_residual or np.nan)
        return pd.DataFrame(np.kron(between, predictor.covariance(predictor.factorization.root)), *[self._names()] * 2)

    @spelled_out(StackedFit.confint)
    def confint(self, parm: Any = None, level: float = 0.95, **options: Any) -> pd.DataFrame:
        """Each response's own confidence intervals, labelled as in `vcov`. See `LinearFit.confint`."""
        limits = super().confint(None, level, **options).set_axis(self._names())
        return limits.iloc[chosen_coefficients(self._names(), parm)]

    def summary(self, *, vcov: Any = None, correlation: bool = False) -> "StackedSummary | AnovaTable":
        """Each response's summary; see `LinearFit.summary`."""
        summaries = {label: self[label].summary(vcov=vcov, correlation=correlation) for label in self._model.parts}
        return StackedSummary(summaries, "Response {} :")

    def summary_aov(self) -> StackedSummary:
        """Each response's own analysis of variance."""
        tables = {label: AovFit(part).summary() for label, part in self._models().items()}
        return StackedSummary({label: replace(table, digits=5) for label, table in tables.items()}, " Response {} :")

    def anova(self, *others: Self, test: MultivariateTest = "Pillai") -> AnovaTable:
        """Multivariate tests of the terms in sequence, or of this fit and nested `others`.

        Parameters
        ----------
        *others : LinearFits
            Fits of the same responses.
        test : {"Pillai", "Wilks", "Hotelling-Lawley", "Roy"}
            Roy's F is an upper bound, so its p-value is too small unless the term has one degree of freedom.

        Examples
        --------
        >>> import formulapi as fp
        >>> float(fp.lm("cbind(mpg, qsec) ~ wt", fp.data("mtcars")).anova()["Pillai"]["wt"].round(3))
        0.796
        """
        if not all(isinstance(other, LinearFits) for other in others):
            raise FormulapiError("anova compares fits of the same responses. Choose a test by name, as in test=....")
        if others:
            return compare_responses([fit._model for fit in (self, *others)], test)
        return sequential_manova(self._model, test, intercept=True, heading="Analysis of Variance Table\n")

    def _curves(self) -> NoReturn:
        raise FormulapiError(f"The responses have no common scale to draw on. {self._model.way_to_one}")

    def _models(self) -> dict[str, LinearModel]:
        return {label: part for label, part in self._model.parts.items() if isinstance(part, LinearModel)}

    def _names(self) -> list[str]:
        return [f"{label}:{name}" for label in self._model.parts for name in self._model.first.design.column_names]

    def _keys(self) -> list[tuple[dict[str, object], LinearFit]]:
        return [({"response": label}, LinearFit(part)) for label, part in self._models().items()]

    def _parts(self) -> list[Part]:
        grid = matrix_grid(self.coef, lambda values: format_numbers(missing_as_na(values), 4), gap=2)
        table: list[Part] = ["Coefficients:", grid] if grid.row_labels else ["No coefficients"]
        return [f"\nCall:\n{self.call.text()}\n", *table, ""]


class ManovaFit(LinearFits):
    """The result of `manova`: several responses whose `summary` and `tidy` are multivariate tests."""

    def summary(self, test: MultivariateTest = "Pillai", intercept: bool = False) -> AnovaTable:  # type: ignore[override]
        """The tests of `anova`, by default without that of the intercept."""
        return sequential_manova(self._model, test, intercept)

    def tidy(self, test: MultivariateTest = "Pillai") -> pd.DataFrame:  # type: ignore[override]
        """The summary as plain data."""
        return self.summary(test).tidy()

    def _parts(self) -> list[Part]:
        fits = [AovFit(part) for part in self._models().values()]
        tables, stratum = [fit.summary() for fit in fits], fits[0]._stratum()
        sums = iter(format_numbers(zap_small([total for table in tables for total in table.columns["Sum Sq"]], 7)))
        rows = [[next(sums) for _ in table.rows] for table in tables]
        cells = list(zip(*rows, map(format_number, tables[0].columns["Df"]), strict=True))
        errors = " ".join(format_number(fit.sigma) for fit in fits)
        return [
            f"Call:\n   {self.call.text()}\n\nTerms:",
            Grid([*self._model.parts, "Deg. of Freedom"], tables[0].rows, cells),
            "",
            *[f"Residual standard errors: {errors}"] * bool(self.df_residual),
            *stratum.balance(),
            *missing_lines(self._model.frame.rows.missing_count),
        ]


def has_several_responses(frame: Frame) -> bool:
    return isinstance(frame.response, Matrix) and frame.response.values.shape[1] > 1


def fit_responses(call: ModelCall, frame: Frame, design: Design, alone: Callable[..., object]) -> Responses:
    """The model of each response, as a call of `alone` would give it."""
    assert isinstance(frame.response, Matrix) and call.formula.response is not None
    source = MemorySource(call.table)
    source.reader = frame.reader  # which has the columns at hand
    binder, calls, frames = Binder(source, call.workspace), {}, []
    for (label, node), values in zip(
        _columns(call.formula.response, frame.response), frame.response.values.T, strict=True
    ):
        arguments = {**call.arguments, "formula": deparse(formula := Formula(node, call.formula.predictors))}
        shown = {**call.shown, "formula": as_expression(formula)}
        calls[label] = replace(call, function=alone, arguments=arguments, shown=shown, formula=formula)
        recipe = replace(frame.recipe, response=binder.bind(node), response_label=deparse(node))
        frames.append(replace(frame, recipe=recipe, response=np.ascontiguousarray(values)))
    responses = [each.numeric_response() for each in frames]
    firsts = FirstFit.of_each(design, frame, responses, frame.weights, tolerance_of(call))
    parts = dict(zip(calls, map(LinearModel.refined, calls.values(), frames, firsts), strict=True))
    upper = triangle_of([np.array([part.pearson_residuals for part in parts.values()]).T], len(parts))
    return Responses(call, frame, parts, f'Pick a response with fit["{next(iter(parts))}"].', upper)


def _columns(response: Node, matrix: Matrix) -> list[tuple[str, Node]]:
    """Each column's label, and the code that gives it."""
    count = matrix.values.shape[1]
    if count > MOST_RESPONSES:
        raise FormulapiError(f"The limit is {MOST_RESPONSES:,} responses, not {count:,}. Fit them in batches.")
    if isinstance(response, Call) and response.function == "cbind" and len(response.arguments) == count:
        nodes = [argument.value for argument in response.arguments]
        defaults = [node.text if isinstance(node, Name) else deparse(node) for node in nodes]
    else:
        nodes = [Index(response, "[", (EMPTY, Number(number + 1))) for number in range(count)]
        defaults = [f"Y{number + 1}" for number in range(count)]
    labels = [name or default for name, default in zip(matrix.names or defaults, defaults, strict=True)]
    if len(set(labels)) < count:
        raise FormulapiError(f"The responses {listing(labels)} must differ in name, as in cbind(a = y, b = y + x).")
    return list(zip(labels, nodes, strict=True))
