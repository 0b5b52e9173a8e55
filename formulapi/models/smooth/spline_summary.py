"""The package gam's printouts, for models of `s(x, df)`: each smooth as a line and what is left (Hastie 1992)."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ..._support.arrays import Floats
from ...design.blocks import model_matrix
from ...design.design import INTERCEPT
from ...fits.regression import residual_text, shown_residuals
from ...formula.terms import terms_of
from ...numerics.linear.aliasing import Factorization, factorize
from ...numerics.linear.shifts import Shifts
from ...numerics.linear.triangle import triangle_of
from ...protocols.uncertainty import f_tail
from ...report.numbers import Cell, format_number, missing_as_na, rounded
from ...report.printout import Part, TablePrintout
from ...report.summaries import missing_note
from ...report.tables import AnovaTable
from ...tables.values import vector
from .model import GamModel
from .summary import table_of_tests
from .terms import matrix_of


@dataclass(frozen=True, eq=False)
class _Split:
    """The weighted columns of the model's linear part, by term, and the weighted nonlinear part of each smooth."""

    model: GamModel

    @cached_property
    def _roots(self) -> Floats:
        return np.sqrt(self.model.working_weights)

    @cached_property
    def residuals(self) -> Floats:
        return self._roots * self.model.working_residuals

    @cached_property
    def columns(self) -> dict[str, Floats]:
        """In the order of the formula."""
        model, design = self.model, self.model.parametric
        matrix = model_matrix(design, model.frame).dense()
        found = {label: matrix[:, own] for label, own in design.columns.items()}
        for each in model.smooths:
            x = vector(model.frame.value(each.specification.variables[0]))
            found[each.label] = (x - x.mean())[:, None]
        order = [INTERCEPT, *terms_of(model.call.formula).labels]
        return {label: self._roots[:, None] * found[label] for label in order if label in found}

    @cached_property
    def nonlinear(self) -> dict[str, Floats]:
        model, found = self.model, {}
        for each in model.smooths:
            label = each.label
            own = model.predictor.working[model.design.columns[label]]
            values = self._roots * matrix_of(each, model.frame).times(own)
            line = np.column_stack([self._roots, self.columns[label]])
            found[label] = values - line @ np.linalg.lstsq(line, values, rcond=None)[0]
        return found

    def regression(self, response: Floats) -> Factorization:
        whole = np.column_stack([*self.columns.values(), response])
        return factorize(triangle_of([np.asfortranarray(whole)], whole.shape[1]), Shifts(), INTERCEPT in self.columns)


def parametric_effects(split: _Split) -> AnovaTable:
    """The sequential analysis of variance of the linear part, with the nonlinear parts held."""
    model, offset = split.model, 0 if split.model.frame.offset is None else split.model.frame.offset
    linear = np.sqrt(model.working_weights) * (model.eta - offset) - sum(split.nonlinear.values())
    found = split.regression(linear + split.residuals)
    owners = np.repeat(list(split.columns), [each.shape[1] for each in split.columns.values()])[found.kept]
    labels = [label for label in split.columns if label != INTERCEPT and label in owners]
    dfs, sums = (
        [int((owners == label).sum()) for label in labels],
        [float(np.square(found.effects[owners == label]).sum()) for label in labels],
    )
    left, df = float(split.residuals @ split.residuals), model.df_residual
    ratios = [each / size / (left / df) for each, size in zip(sums, dfs, strict=True)]
    columns: dict[str, list[Cell]] = {
        "Df": [*dfs, df],
        "Sum Sq": [*sums, left],
        "Mean Sq": [*(each / size for each, size in zip(sums, dfs, strict=True)), left / df],
        "F value": [*ratios, None],
        "Pr(>F)": [*(f_tail(each, size, df) for each, size in zip(ratios, dfs, strict=True)), None],
    }
    return AnovaTable("Anova for Parametric Effects", [*labels, "Residuals"], columns)


class _NonparametricTable(AnovaTable):
    def _parts(self) -> list[Part]:
        return [self.heading, *table_of_tests(self.rows, self.columns, 5, na="")]


def nonparametric_effects(split: _Split) -> AnovaTable:
    """Approximate score tests: the rise in Pearson's statistic without a nonlinear part, the linear ones refitted."""
    model, rows = split.model, {}
    left, scale_df = float(split.residuals @ split.residuals), math.inf if model.setting.scale else model.df_residual
    for each in model.smooths:
        if (df := (each.specification.df or 1) - 1) > 0:
            rise = (
                split.regression(split.residuals + split.nonlinear[each.label]).residual_sum - left
            ) / model.dispersion
            rows[each.label] = (df, rise if model.setting.scale else rise / df, f_tail(max(rise, 0) / df, df, scale_df))
    headers = ("Npar Df", "Npar Chisq", "P(Chi)") if model.setting.scale else ("Npar Df", "Npar F", "Pr(F)")
    cells = zip(*(rows.get(label, (None,) * 3) for label in split.columns), strict=True)
    return _NonparametricTable(
        "Anova for Nonparametric Effects", list(split.columns), dict(zip(headers, cells, strict=True))
    )


@dataclass(frozen=True, eq=False, repr=False)
class SplineSummary(TablePrintout):
    """The summary of an additive model of smoothing splines, in the layout of the package gam.

    Attributes
    ----------
    parametric_anova, anova : AnovaTable
        The tests of the terms' linear parts in sequence, and of the smooths' nonlinear parts.
    dispersion, deviance, null_deviance, aic : float
    """

    parametric_anova: AnovaTable
    anova: AnovaTable
    dispersion: float
    deviance: float
    null_deviance: float
    aic: float
    _heading: list[str]

    def to_frame(self) -> pd.DataFrame:
        """The tests of the nonlinear parts."""
        return self.anova.to_frame()

    def _members(self) -> Mapping[str, Any]:
        return {"parametric_anova": self.parametric_anova, "anova": self.anova}

    def _parts(self) -> list[Part]:
        return [*self._heading, *self.parametric_anova._parts(), "", *self.anova._parts()]


def spline_anova(model: GamModel) -> AnovaTable:
    return nonparametric_effects(_Split(model))


def spline_summary(model: GamModel) -> SplineSummary:
    split, df_null = _Split(model), model.nobs - model.design.has_intercept
    residuals = residual_text(shown_residuals(model.deviance_residuals, model.frame.rows, model.nobs), 0, model.nobs)
    figures = missing_as_na([model.null_deviance, model.deviance, model.aic, model.dispersion])
    null, own, aic, dispersion = map(format_number, rounded(figures, 4))
    heading = [
        f"\nCall: {model.call.text()}\nDeviance Residuals:\n{residuals}\n",
        f"(Dispersion Parameter for {model.family.family} family taken to be {dispersion})\n",
        f"    Null Deviance: {null} on {df_null} degrees of freedom",
        f"Residual Deviance: {own} on {format_number(round(model.df_residual, 4))} degrees of freedom",
        f"AIC: {aic} ",
        *(note.strip(" ()") + " " for note in missing_note(model.frame.rows.missing_count)),
        "\nNumber of Local Scoring Iterations: NA \n",
    ]
    tables = parametric_effects(split), nonparametric_effects(split)
    return SplineSummary(*tables, model.dispersion, model.deviance, model.null_deviance, model.aic, heading)


def spline_printout(model: GamModel) -> list[Part]:
    total = model.nobs - model.design.has_intercept
    return [
        f"Call:\n{model.call.text()}\n",
        f"Degrees of Freedom: {total} total; {format_number(model.df_residual)} Residual",
        f"Residual Deviance: {format_number(model.deviance)} ",
    ]
