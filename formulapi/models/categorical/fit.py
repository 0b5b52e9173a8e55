"""What the fits and summaries of polr and multinom share."""

from dataclasses import dataclass
from typing import ClassVar, Literal, Self

import pandas as pd

from ..._support.arguments import choose
from ...design.design import INTERCEPT
from ...fits.classes import ClassFit
from ...inference.anova.ratios import RatioTable, ratio_table
from ...inference.anova.tables import comparable
from ...report.numbers import format_with_decimals
from ...report.summaries import CoefficientSummary
from ...report.tables import Columns
from .model import ClassModel


class CategoricalFit(ClassFit):
    """A fit from `polr` or `multinom`."""

    _model: ClassModel
    _anova_title: ClassVar[str]

    def anova(self, *others: Self, test: Literal["Chisq", "LRT"] = "Chisq") -> RatioTable:
        """Likelihood-ratio tests: of this fit and nested `others`, or else of its terms in sequence."""
        choose("test", test, ("Chisq", "LRT"))
        model, design, names = self._model, self._model.design, []
        if others:
            models = sorted(comparable(model, others), key=lambda each: each.rank)
        else:
            steps = [design.labels[:count] for count in range(len(design.labels) + 1)]
            models = [model.with_design(model.frame, design.keeping([INTERCEPT, *step])) for step in steps[:-1]]
            models, names = [*models, model], [" + ".join(step) or str(int(design.has_intercept)) for step in steps]
        columns: Columns = {"Resid. df": [m.df_residual for m in models], "Resid. Dev": [-2 * m.loglik for m in models]}
        return ratio_table(self._anova_title, models, columns, "Df", names)

    def _footer(self) -> str:
        return (
            f"\nResidual Deviance: {format_with_decimals(self.deviance, 2)} \nAIC: {format_with_decimals(self.aic, 2)} "
        )


@dataclass(frozen=True, eq=False, repr=False)
class CategoricalSummary(CoefficientSummary):
    deviance: float
    aic: float
    correlation: pd.DataFrame | None
    _footer: str
    _digits: int
