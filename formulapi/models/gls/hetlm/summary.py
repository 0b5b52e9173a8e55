"""The summary of a linear model with a model for the variance, after that of nlme's `gls`."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from ...._support.pandas_objects import named_columns
from ....report.printout import Part
from ....report.summaries import correlation_parts, missing_note
from ....report.tables import Columns
from ..common import layout as nlme

_REML_CRITERIA = ("AIC (ML)", "BIC (ML)", "logLik")


@dataclass(frozen=True, eq=False, repr=False)
class VarianceSummary(nlme.NlmeSummary):
    """What `summary()` of a `hetlm` fit returns.

    Attributes
    ----------
    coefficients, variance_coefficients : DataFrame
        Estimates, standard errors, test statistics and p-values, of the mean and of the log variance.
    sigma, aic, bic, loglik : float

    Examples
    --------
    >>> import formulapi as fp
    >>> fp.hetlm("dist ~ speed", fp.data("cars")).summary().variance_coefficients["Value"].round(3).to_dict()
    {'(Intercept)': 3.522, 'speed': 0.117}
    """

    is_restricted: bool
    variance: str
    variance_names: Sequence[str]
    variance_columns: Columns
    missing_count: int

    @property
    def variance_coefficients(self) -> pd.DataFrame:
        """The table of the log variance's coefficients that could be estimated."""
        return named_columns(self.variance_columns, self.variance_names).dropna(subset="Value")

    def _parts(self) -> list[Part]:
        middle: list[Part] = [
            "\nCoefficients:",
            nlme.estimates_grid(self.names, self.columns),
            *self._method_note,
            *correlation_parts(self.correlation),
            f"\nLog variance: {self.variance}",
            nlme.estimates_grid(self.variance_names, self.variance_columns),
        ]
        framed = self._framed(middle, _REML_CRITERIA) if self.is_restricted else self._framed(middle)
        return [*framed, *missing_note(self.missing_count)]
