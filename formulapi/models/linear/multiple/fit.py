"""The fits of several responses."""

from dataclasses import replace
from typing import Any, NoReturn, Self

import numpy as np
import pandas as pd

from ...._support.errors import FormulapiError, listing
from ...._support.signatures import spelled_out
from ....fits.stacked import StackedFit, StackedSummary
from ....inference.anova.multivariate import MultivariateTest, compare_responses, sequential_manova
from ....inference.wald import chosen_coefficients
from ....protocols import Responses
from ....report.layout import Grid
from ....report.numbers import format_number, format_numbers, missing_as_na, zap_small
from ....report.printout import Part
from ....report.tables import AnovaTable
from ..aov import AovFit
from ..aov_table import missing_lines
from ..fit import LinearFit
from ..model import LinearModel


class LinearFits(StackedFit):
    """The result of `lm` with several responses. Index it by a response's name for that one's `LinearFit`.

    Examples
    --------
    >>> import formulapi as fp
    >>> fit = fp.lm("cbind(mpg, qsec) ~ wt", fp.data("mtcars"))
    >>> fit.coef.round(2)
                   mpg   qsec
    (Intercept)  37.29  18.88
    wt           -5.34  -0.32
    >>> fit["qsec"].formula
    'qsec ~ wt'
    """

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
        """Each response's own analysis of variance.

        Examples
        --------
        >>> import formulapi as fp
        >>> fp.manova("cbind(mpg, qsec) ~ wt", fp.data("mtcars")).summary_aov()["qsec"]["Df"].tolist()
        [1.0, 30.0]
        """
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
        coef = self.coef
        cells, size = format_numbers(missing_as_na(coef.to_numpy().T.ravel().tolist()), 4), len(coef)
        columns = [cells[place * size : (place + 1) * size] for place in range(coef.shape[1])]
        grid = Grid(list(coef.index), list(coef.columns), columns, gap=2, align_left=True)
        return [f"\nCall:\n{self.call.text()}\n", *(["Coefficients:", grid] if size else ["No coefficients"]), ""]


class ManovaFit(LinearFits):
    """The result of `manova`: several responses whose `summary` and `tidy` are multivariate tests.

    Examples
    --------
    >>> import formulapi as fp
    >>> fp.manova("cbind(mpg, qsec) ~ wt", fp.data("mtcars")).tidy()["term"].tolist()
    ['wt', 'Residuals']
    """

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
