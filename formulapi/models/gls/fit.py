"""The fit by generalised least squares."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np
import pandas as pd

from ..._support.arguments import choose
from ..._support.caller import caller_name
from ..._support.errors import FormulapiError
from ...inference.anova.ratios import LikelihoodRatios, with_comparable_likelihoods
from ...inference.anova.tables import comparable
from ...inference.anova.wald_tables import compare_means, term_tests, wald_anova
from ...inference.wald import warn_if_approximate
from ...report.numbers import Cell
from ...report.printout import Part
from ...report.summaries import value_row
from ...report.tables import AnovaTable
from ...structures.error_structures import structures_of
from ...structures.variances import VarianceFunction, arranged
from .common import layout as nlme
from .common.fit import ModelledVarianceFit
from .model import GlsModel

_TITLES = {
    "corAR1": "AR(1)",
    "corCAR1": "Continuous AR(1)",
    "corCompSymm": "Compound symmetry",
    "varIdent": "Different standard deviations per stratum",
    "varPower": "Power of variance covariate",
    "varExp": "Exponential of variance covariate",
    "varFixed": "fixed weights",
}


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


class GlsFit(ModelledVarianceFit):
    """The result of `gls`. A prediction interval is for an observation that is independent of those fitted."""

    _model: GlsModel

    @property
    def correlation(self) -> float:
        """The parameter of the errors' correlation, nlme's Phi or Rho; zero without a structure."""
        return math.copysign(abs(self._model.correlation) ** (1 / self._model.unit), self._model.correlation)

    @property
    def variance_coef(self) -> pd.Series:
        """The variance functions' parameters as they print: powers, exponents and ratios of standard deviations."""
        found = [values for _, values in self._variance_parameters() if len(values)]
        return pd.concat(found) if found else pd.Series(dtype=float)

    def residuals_of(self, type: Literal["response", "pearson", "normalized"]) -> pd.Series:
        """Residuals of nlme's types: "response"; "pearson", over their standard deviations; or "normalized".

        The last are also freed of the correlation, so they look independent if the model holds.
        """
        model, frame = self._model, self._model.frame
        if choose("type", type, ("response", "pearson", "normalized")) == "response":
            return self.residuals
        found = self._pearson_residuals()
        if type.startswith("n"):
            order, correlation, _ = arranged(structures_of(self.call)[0], frame.counted())
            rows = frame.counted_rows[order]
            found[rows] = correlation.freed(model.correlation, found[None, rows])[0]
        return self._by_row(found)

    def anova(
        self,
        *others: Self,
        type: Literal["sequential", "marginal"] = "sequential",
        test: Literal["Chisq", "LRT"] | None = None,
    ) -> AnovaTable:
        """Wald F tests of the terms, or tests of this fit and nested `others`.

        Parameters
        ----------
        *others : GlsFit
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
        if test is not None and choose("test", test, ("Chisq", "LRT")) and not others:
            raise FormulapiError('`test` compares several fits. For the terms of one, use drop1(fit, test="Chisq").')
        if others:
            models = comparable(self._model, others)
            if test is None and len({model.rank for model in models}) > 1:
                warn_if_approximate(max(models, key=lambda model: model.parameter_count))
            return (None if test else compare_means(models)) or _comparison([self, *others])
        is_marginal = choose("type", type, ("sequential", "marginal")) == "marginal"
        if self._model.small_sample:
            return wald_anova(self._model, is_marginal)
        tests = term_tests(self._model, is_marginal)
        parts = {"numDF": "numerator_df", "F-value": "statistic", "p-value": "p_value"}
        columns = {header: [getattr(test, name) for test in tests.values()] for header, name in parts.items()}
        return nlme.GlsAnova(f"Denom. DF: {self.df_residual} ", list(tests), columns)

    def summary(self, *, vcov: Any = None) -> GlsSummary:
        """The summary in nlme's layout."""
        return GlsSummary(**self._summary_fields(vcov, has_correlation=True), _structures=self._structure_lines())

    def _variance_parameters(self) -> Iterator[tuple[VarianceFunction, pd.Series]]:
        estimates = iter(self._model.variance_coefficients[1:])
        for function in self._model.functions:
            structure, values = function.structure, [next(estimates) for _ in function.names]
            if structure.kind == "varIdent":
                yield function, pd.Series(np.exp([0, *values]), function.strata)
            elif structure.is_fixed and structure.kind != "varFixed":
                yield function, pd.Series({"power" if structure.kind == "varPower" else "expon": structure.value})
            else:
                yield function, pd.Series(values, function.names, dtype=float)

    def _structure_lines(self) -> list[str]:
        lines, (correlation, variances) = [], structures_of(self.call)
        if correlation:
            value = pd.Series({"Rho" if correlation.kind == "corCompSymm" else "Phi": self.correlation})
            lines += [f"Correlation Structure: {_TITLES[correlation.kind]}", f" Formula: {correlation.formula} "]
            lines += [" Parameter estimate(s):", value_row(value)]
            if self._model.correlation and not 0 < abs(self.correlation) < 1 - 1e-7:  # Phi has lost its digits
                lines.append(f" Correlation at a distance of {self._model.unit:.7g}: {self._model.correlation:.7g}")
        if variances:
            lines.append("Combination of variance functions: " if len(variances) > 1 else "Variance function:")
        for function, values in self._variance_parameters():
            structure = function.structure
            strata = ", different strata" * (bool(structure.groups) and structure.kind != "varIdent")
            lines += [f" Structure: {_TITLES[structure.kind]}{strata}", f" Formula: {structure.formula} "]
            lines += [" Parameter estimates:", value_row(values)] if len(values) else []
        return lines


def _comparison(given: Sequence[GlsFit]) -> nlme.GlsAnova:
    models, note = with_comparable_likelihoods(comparable(given[0]._model, given[1:]))
    ratios = LikelihoodRatios.of(models)
    criteria = ratios.criteria([model.bic_rows for model in models if isinstance(model, GlsModel)])
    columns: dict[str, Sequence[Cell]] = {"Model": range(1, len(models) + 1), "df": ratios.counts, **criteria}
    p_values = ratios.p_values()
    if any(p is not None for p in p_values):
        tests = zip(ratios.gains, p_values, strict=True)
        columns["L.Ratio"] = [None if p is None else abs(gain or 0.0) for gain, p in tests]
        columns["p-value"] = p_values
    names = [caller_name(fit, f"model {number}") for number, fit in enumerate(given, 1)]
    return nlme.GlsAnova(note.strip(), names, columns)
