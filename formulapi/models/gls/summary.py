"""The summary of a fit by generalised least squares."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from ...report.printout import Part
from .common import layout as nlme


@dataclass(frozen=True, eq=False, repr=False)
class GlsSummary(nlme.NlmeSummary):
    """What `summary()` of a `gls` fit returns. It prints as nlme's does.

    Attributes
    ----------
    coefficients, correlation : DataFrame
        The table of coefficients, and their correlations.
    sigma, aic, bic, loglik : float
    residual_quartiles : list

    Examples
    --------
    >>> import formulapi as fp
    >>> fp.gls("dist ~ speed", fp.data("cars")).summary().coefficients["Std.Error"].round(3).tolist()
    [6.758, 0.416]
    """

    correlation: pd.DataFrame
    _structures: Sequence[str]

    @property
    def tTable(self) -> pd.DataFrame:
        """nlme's name for `coefficients`."""
        return self.coefficients

    def _parts(self) -> list[Part]:
        structures = ["", *self._structures] if self._structures else []
        estimates = nlme.estimates_grid(self.names, self.columns)
        return self._framed(
            [*structures, "\nCoefficients:", estimates, *self._method_note, *nlme.correlation_text(self.correlation)]
        )
