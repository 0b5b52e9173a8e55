"""The fit of a curve by nonlinear least squares."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..._support.errors import FormulapiError
from ..._support.signatures import spelled_out
from ...fits.estimated import EstimatedFit
from ...formula.deparse import wrapped
from ...inference.anova.tables import change_tests, comparable, model_list, numbered_table, step_columns
from ...inference.wald import correlation_of, summary_columns, uncertainty_of
from ...report.numbers import Cell, format_number
from ...report.printout import Part
from ...report.summaries import CoefficientSummary, correlation_parts, missing_note, number_row
from ...report.tables import AnovaTable
from .model import NonlinearModel


class NonlinearFit(EstimatedFit):
    """The result of `nls`. Its intervals for predictions come from the delta method."""

    _model: NonlinearModel

    @property
    def deviance(self) -> float:
        """The weighted residual sum of squares."""
        return self._model.deviance

    @spelled_out(EstimatedFit.confint)
    def confint(self, parm: Any = None, level: float = 0.95, **options: Any) -> pd.DataFrame:
        """Confidence intervals, by default from the profile. As in R, the headers have no space."""
        return super().confint(parm, level, **options).rename(columns=lambda header: header.replace(" ", ""))

    def anova(self, *others: "NonlinearFit") -> AnovaTable:
        """F tests of nested fits, each against the one before.

        Parameters
        ----------
        *others : NonlinearFit
            One or more fits to the same rows.

        Examples
        --------
        >>> import formulapi as fp
        >>> line = fp.nls("dist ~ a * speed", fp.data("cars"), {"a": 1})
        >>> power = line.update(". ~ a * speed^b", start={"a": 1, "b": 1})
        >>> float(line.anova(power)["F value"].iloc[1].round(2))
        9.1
        """
        if not others:
            raise FormulapiError("A nonlinear fit has no terms to test. Compare nested fits: small.anova(large).")
        models = comparable(self._model, others)
        dfs, sums = [model.df_residual for model in models], [model.deviance for model in models]
        columns = step_columns(("Res.Df", "Res.Sum Sq", "Df", "Sum Sq"), dfs, sums)
        statistics: list[Cell] = [None]
        p_values: list[Cell] = [None]
        for i in range(1, len(models)):  # unlike lm's table, each pair is judged by the larger of the two
            larger = min(models[i - 1 : i + 1], key=lambda model: model.df_residual)
            test = change_tests("F", [columns["Df"][i]], [columns["Sum Sq"][i]], larger.sigma**2, larger.df_residual)
            statistics += test["F"]
            p_values += test["Pr(>F)"]
        heading = f"Analysis of Variance Table\n\n{model_list(models)}"
        return numbered_table(heading, columns | {"F value": statistics, "Pr(>F)": p_values})

    def summary(self, *, vcov: Any = None, correlation: bool = False) -> "NonlinearSummary":
        """R's summary: the table of parameters and the residual standard error.

        Parameters
        ----------
        vcov, correlation
            As for a linear model.

        Examples
        --------
        >>> import formulapi as fp
        >>> fp.nls("rate ~ SSmicmen(conc, Vm, K)", fp.data("Puromycin")).summary().coefficients.round(3)
            Estimate  Std. Error  t value  Pr(>|t|)
        Vm   190.806       8.765   21.770       0.0
        K      0.060       0.011    5.608       0.0
        """
        uncertainty = uncertainty_of(self, vcov)
        return NonlinearSummary(
            call=self.call.text(),
            names=self._model.shape.names,
            columns=summary_columns(self, uncertainty),
            formula=wrapped(self.call.formula),
            sigma=self.sigma,
            df=(self.rank, self.df_residual),
            convergence=self._convergence(),
            missing_count=self._model.frame.rows.missing_count,
            _method_note=uncertainty.note,
            correlation=correlation_of(self, uncertainty) if correlation else None,
        )

    def _convergence(self) -> str:
        return (
            f"Number of iterations to convergence: {self._model.minimum.iterations} \n"
            f"Achieved convergence tolerance: {format_number(self._model.minimum.relative_offset, 4)}"
        )

    def _statistics(self) -> dict[str, float]:
        return {"sigma": self.sigma, "deviance": self.deviance} | super()._statistics()

    def _parts(self) -> list[Part]:
        weights, table = self._model.frame.weights, self.call.table
        is_weighted = weights is not None and np.ptp(weights) > 0
        return [
            "Nonlinear regression model",
            f"  model: {wrapped(self.call.formula).replace(chr(10), '')}",
            f"   data: {'parent.frame()' if table is None else table.name}",
            number_row(self._model.shape.names, self._model.minimum.parameters.tolist()),
            f" {'weighted ' if is_weighted else ''}residual sum-of-squares: {format_number(self.deviance, 4)}\n",
            self._convergence(),
        ]


@dataclass(frozen=True, eq=False, repr=False)
class NonlinearSummary(CoefficientSummary):
    """What `summary()` of an `nls` fit returns. It prints as R does.

    Attributes
    ----------
    coefficients, parameters : DataFrame
        Estimates, standard errors, t values and p-values.
    sigma : float
    df : tuple
        The number of parameters and the residual degrees of freedom.
    """

    formula: str
    sigma: float
    df: tuple[int, float]
    convergence: str
    missing_count: int
    correlation: pd.DataFrame | None

    parameters = CoefficientSummary.coefficients

    def _parts(self) -> list[Part]:
        correlations = correlation_parts(self.correlation)[1:]
        return [
            f"\nFormula: {self.formula}\n",
            *self._table_parts("Parameters:"),
            f"\nResidual standard error: {format_number(self.sigma, 4)} on {self.df[1]} degrees of freedom",
            *["\nCorrelation of Parameter Estimates:"] * len(correlations),
            *correlations,
            f"\n{self.convergence}",
            *missing_note(self.missing_count),
            "",
        ]
