"""What the fits of models by maximum likelihood share: likelihood-ratio tests."""

from dataclasses import replace
from typing import Literal, Self

from .._support.arguments import choose
from .._support.errors import FormulapiError
from ..design.design import INTERCEPT
from ..formula.deparse import wrapped
from ..inference.anova.ratios import LikelihoodRatios, with_comparable_likelihoods
from ..inference.anova.tables import comparable, numbered_table
from ..inference.anova.wald_tables import compare_means, wald_anova
from ..inference.wald import warn_if_approximate
from ..protocols import Submodels
from ..report.tables import AnovaTable, Columns
from .estimated import DesignFit


class LikelihoodFit(DesignFit):
    """A fit by maximum likelihood whose mean is linear."""

    _model: Submodels

    @property
    def deviance(self) -> float:
        """Minus twice the log-likelihood."""
        return -2 * self.loglik

    def anova(self, *others: Self, test: Literal["F", "Chisq", "LRT"] | None = None) -> AnovaTable:
        """Tests of the mean's terms in sequence, or of this fit and nested `others`.

        Parameters
        ----------
        *others
            Fits of the same kind to the same rows.
        test : {"F", "Chisq", "LRT"}, optional
            With `small_sample`, terms and nested means get Wald's F by default. The last two name the
            likelihood ratio, for which the fits are by maximum likelihood unless all are by REML and have one mean.

        Examples
        --------
        >>> import formulapi as fp
        >>> constant = fp.hetlm("dist ~ speed", fp.data("cars"), variance="~ 1", method="ML")
        >>> float(constant.anova(constant.update(variance="~ speed"))["Deviance"].iloc[1].round(2))
        7.01
        """
        model, design = self._model, self._model.predictor.design
        if choose("test", test or ("F" if model.small_sample else "Chisq"), ("F", "Chisq", "LRT")) == "F":
            if table := compare_means(comparable(model, others)) if others else wald_anova(model):
                return table
            if test:
                raise FormulapiError('F tests compare nested means of fits with small_sample=True. Use test="Chisq".')
        if test is None:
            warn_if_approximate(model)
        if others:
            compared, note = with_comparable_likelihoods(comparable(model, others))
            ratios = LikelihoodRatios.of(compared)
            heading = "\n".join(f"Model {i}: {fit._model_text()}" for i, fit in enumerate([self, *others], 1)) + note
        else:
            fit_terms = model.submodels(model.frame, design)
            steps = [fit_terms([INTERCEPT, *design.labels[:count]]) for count in range(len(design.labels))]
            steps.append(model.as_submodel())
            ratios = LikelihoodRatios([step.size for step in steps], [step.deviance / -2 for step in steps])
            heading = f"Response: {model.response_name}\n\nTerms added sequentially (first to last)"
        columns: Columns = {
            "Df": ratios.dfs,
            "Deviance": ratios.gains,
            "Resid. Df": [self.nobs - count for count in ratios.counts],
            "-2*LL": [-2 * loglik for loglik in ratios.logliks],
            "Pr(>Chi)": ratios.p_values(),
        }
        table = numbered_table(f"Analysis of Deviance Table\n\n{heading}", columns)
        return table if others else replace(table, rows=["NULL", *design.labels])

    def _model_text(self) -> str:
        """What tells this fit from others in a comparison."""
        return wrapped(self.call.formula)
