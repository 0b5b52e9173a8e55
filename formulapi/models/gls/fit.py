"""The fit by generalised least squares."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import pandas as pd

from ..._support.arguments import choose
from ...fits.fit import Fit
from ...inference.anova.nlme_tables import nlme_anova
from ...report import nlme
from ...report.printout import Part
from ...report.tables import AnovaTable
from .common.fit import ModelledVarianceFit
from .model import GlsModel


@dataclass(frozen=True, eq=False, repr=False)
class GlsSummary(nlme.NlmeSummary):
    """The summary of a `gls` fit, in nlme's layout.

    Attributes
    ----------
    coefficients, correlation : DataFrame
        The table of coefficients, and their correlations.
    sigma, aic, bic, loglik : float
    residual_quartiles : list
    """

    correlation: pd.DataFrame
    _structures: Sequence[str]

    def _parts(self) -> list[Part]:
        structures = ["", *self._structures] if self._structures else []
        estimates = nlme.estimates_grid(self.names, self.columns)
        return self._framed(
            [*structures, "\nCoefficients:", estimates, *self._method_note, *nlme.correlation_text(self.correlation)]
        )


class GlsFit(ModelledVarianceFit):
    """The result of `gls`. A prediction interval is for an observation that is independent of those fitted."""

    _model: GlsModel

    @property
    def correlation(self) -> float:
        """The parameter of the errors' correlation, nlme's Phi or Rho; zero without a structure."""
        return self._model.errors.correlation

    @property
    def variance_coef(self) -> pd.Series:
        """The variance functions' parameters as they print: powers, exponents and ratios of standard deviations."""
        return self._model.errors.variance_coef()

    def residuals_of(self, type: Literal["response", "pearson", "normalized"]) -> pd.Series:
        """Residuals of nlme's types: "response"; "pearson", over their standard deviations; or "normalized".

        The last are also freed of the correlation, so they look independent if the model holds.
        """
        if (type := choose("type", type, ("response", "pearson", "normalized"))) == "response":
            return self.residuals
        found = self._pearson_residuals()
        return self._by_row(found if type == "pearson" else self._model.errors.normalized(self._model.frame, found))

    def anova(
        self,
        *others: Fit,
        type: Literal["sequential", "marginal"] = "sequential",
        test: Literal["Chisq", "LRT"] | None = None,
    ) -> AnovaTable:
        """Wald F tests of the terms, or tests of this fit and nested `others`.

        Parameters
        ----------
        *others : fits from `gls` or `lme`
            With `small_sample`, nested means get Kenward and Roger's F test. Other fits get the likelihood ratio, by
            maximum likelihood unless all are by REML and have one mean.
        type : {"sequential", "marginal"}
            Test each term after the earlier ones, or after all others.
        test : {"Chisq", "LRT"}, optional
            Compare `others` by the likelihood ratio in any case.

        Examples
        --------
        >>> import formulapi as fp
        >>> equal = fp.gls("dist ~ speed", fp.data("cars"))
        >>> float(equal.anova(equal.update(weights=fp.var_exp(form="~ speed")))["p-value"].iloc[1].round(4))
        0.0116
        """
        return nlme_anova(self, others, type, test)

    def summary(self, *, vcov: Any = None) -> GlsSummary:
        """The summary in nlme's layout."""
        return GlsSummary(**self._summary_fields(vcov, has_correlation=True), _structures=self._structure_lines())

    def _structure_lines(self) -> list[str]:
        return self._model.errors.lines()
