"""The fit of a local regression."""

import itertools
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from ..._support.errors import FormulapiError, listing
from ...evaluate.expression import Column
from ...fits.fit import Fit
from ...inference.anova.tables import comparable, ratio
from ...protocols import coverage_of
from ...protocols.uncertainty import f_tail
from ...report.numbers import Cell, format_number
from ...report.printout import Part, Result
from ...report.tables import AnovaTable
from .model import LoessModel


@dataclass(frozen=True, eq=False, repr=False)
class LoessSummary(Result):
    """What `summary()` of a `loess` fit returns.

    Attributes
    ----------
    s, enp, trace_hat : float
        The residual standard error, the equivalent number of parameters, and the trace of the smoother.
    """

    s: float
    enp: float
    trace_hat: float
    _lines: list[Part]

    def _parts(self) -> list[Part]:
        return self._lines


class LoessFit(Fit):
    """The result of `loess`. Its intervals take the smoother's bias as negligible."""

    _model: LoessModel

    @property
    def sigma(self) -> float:
        """The residual standard error, also called `s`."""
        return self._model.smoother.statistics.scale

    s = sigma

    @property
    def enp(self) -> float:
        """The equivalent number of parameters."""
        return self._model.smoother.statistics.enp

    @property
    def df_residual(self) -> float:
        """The degrees of freedom of its intervals and tests."""
        return self._model.smoother.statistics.df

    def anova(self, *others: Self) -> AnovaTable:
        """Approximate F tests of each fit against the one before, judged by the one with most parameters."""
        if not others:
            raise FormulapiError("A surface has no terms to test. Compare two fits: fit.anova(fit.update(span=0.5)).")
        models = comparable(self._model, others)
        found = [model.smoother.statistics for model in models]
        largest = max(found, key=lambda each: each.enp)
        values: list[Cell] = [None]
        p_values: list[Cell] = [None]
        for before, after in itertools.pairwise(found):
            lost = before.one_delta - after.one_delta
            gain = before.scale**2 * before.one_delta - after.scale**2 * after.one_delta
            value, df = ratio(gain, lost * largest.scale**2), ratio(lost**2, abs(before.two_delta - after.two_delta))
            values.append(value if value >= 0 else None)
            p_values.append(f_tail(value, df, largest.df) if value >= 0 else None)
        heading = "\n".join(f"Model {number}: {model.call.text()}" for number, model in enumerate(models, 1))
        sums = [each.scale**2 * each.one_delta for each in found]
        return AnovaTable(
            f"{heading}\n\nAnalysis of Variance:   denominator df {format_number(round(largest.df, 2))}\n",
            [f"[{row + 1},]" for row in range(len(found))],
            {"ENP": [round(each.enp, 2) for each in found], "RSS": sums, "F-value": values, "Pr(>F)": p_values},
        )

    def tidy(self, conf_int: bool = False, conf_level: float = 0.95) -> pd.DataFrame:
        """The surface as plain data, with a row for each distinct point that was fitted, in order."""
        model = self._model
        points, places = np.unique(model.smoother.x, axis=0, return_index=True)
        frame = model.frame.counted().take(places)
        mean, error = model.estimate_at(frame)
        columns = {"estimate": mean, "std_error": error}
        if conf_int:
            band = coverage_of("confidence", conf_level).around(mean, error, self.df_residual)
            columns |= {"conf_low": band.lwr, "conf_high": band.upr}
        names = [f"{name}_data" if name in columns else name for name in frame.recipe.variables]
        return pd.DataFrame(points, columns=names).assign(**columns)

    def summary(self) -> LoessSummary:
        """The fit's printout, with the trace of the smoother and the settings."""
        settings, found = self._model.smoother.settings, self._model.smoother.statistics
        parametric, dropped = (" ".join(map(str, each)).upper() for each in (settings.parametric, settings.drop_square))
        lines = [
            f"Trace of smoother matrix: {format_number(round(found.trace, 2))}  ({settings.trace_hat})",
            f"\nControl settings:\n  span     :  {format_number(settings.span)} \n  degree   :  {settings.degree} ",
            f"  family   :  {settings.family}"
            + f"\t    iterations = {settings.iterations}" * (settings.family != "gaussian"),
            f"  surface  :  {settings.surface}"
            + f"\t  cell = {format_number(settings.cell)}" * (settings.surface != "direct"),
            f"  normalize:  {str(settings.normalize).upper()}\n parametric:  {parametric}\ndrop.square:  {dropped} ",
        ]
        return LoessSummary(found.scale, found.enp, found.trace, [*self._parts(), *lines])

    def _table_of(self, values: Any) -> Any:
        """New data from R's bare vector or matrix of the predictors. A table, or a row of one, stays as it is."""
        variables = list(self._model.frame.recipe.variables.values())
        names = [column.name for column in self._model.frame.recipe.predictors()]
        is_bare = isinstance(values, list | tuple | range | np.ndarray | pd.Series | int | float | np.number)
        if not is_bare or (isinstance(values, pd.Series) and set(names) <= set(values.index)):
            return values
        table = pd.DataFrame(np.atleast_1d(values) if np.isscalar(values) else values)
        if set(names) <= set(table.columns):
            return table
        if table.shape[1] != len(variables) or not all(isinstance(each, Column) for each in variables):
            raise FormulapiError(
                "Bare values need a column for each predictor, and a formula that transforms none. "
                f"Give a table or dict of {listing(names)}."
            )
        return table.set_axis(names, axis=1)

    def _statistics(self) -> dict[str, float]:
        return {"sigma": self.sigma, "enp": self.enp, "df_residual": self.df_residual, "nobs": self.nobs}

    def _parts(self) -> list[Part]:
        name = "Standard Error" if self._model.smoother.settings.family == "gaussian" else "Scale Estimate"
        return [
            f"Call:\n{self.call.text()}\n\nNumber of Observations: {self.nobs} ",
            f"Equivalent Number of Parameters: {format_number(round(self.enp, 2))} ",
            f"Residual {name}: {format_number(self.sigma, 4)} ",
        ]
