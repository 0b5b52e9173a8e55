"""What the fits of models by maximum likelihood share: likelihood-ratio tests."""

from dataclasses import replace
from typing import Literal, Self

import numpy as np

from .._support.arguments import choose
from .._support.errors import FormulapiError
from ..design.design import INTERCEPT
from ..formula.deparse import wrapped
from ..inference.anova.tables import change_tests, comparable, numbered_table, step_columns, with_comparable_likelihoods
from ..inference.anova.wald_tables import compare_means, wald_anova
from ..protocols import Submodel, Submodels
from ..report.tables import AnovaTable
from .estimated import DesignFit


class LikelihoodFit(DesignFit):
    """A fit by maximum likelihood whose mean is linear.

    Examples
    --------
    >>> import formulapi as fp
    >>> round(fp.hetlm("dist ~ speed", fp.data("cars"), method="ML").deviance, 1)
    406.1
    """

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
            With `small_sample`, terms and nested means get Wald's F by default. Other comparisons get the likelihood
            ratio, which the last two name. Unless all fits are by REML and have one mean, it is by maximum likelihood.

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
        if others:
            compared, note = with_comparable_likelihoods(comparable(model, others))
            steps = [Submodel(-2 * each.loglik, each.parameter_count) for each in compared]
            heading = "\n".join(f"Model {i}: {fit._model_text()}" for i, fit in enumerate([self, *others], 1)) + note
        else:
            fit_terms = model.submodels(model.frame, design)
            steps = [fit_terms([INTERCEPT, *design.labels[:count]]) for count in range(len(design.labels))]
            steps, heading = [*steps, model.as_submodel()], self._sequence_heading()
        dfs, deviances = [self.nobs - step.size for step in steps], [step.deviance for step in steps]
        found = step_columns(("Resid. Df", "-2*LL", "Df", "Deviance"), dfs, deviances)
        columns = {"Df": found["Df"], "Deviance": found["Deviance"], **found}
        table = numbered_table(
            f"Analysis of Deviance Table\n\n{heading}",
            columns | change_tests("Chisq", found["Df"], found["Deviance"], 1, np.inf),
        )
        return table if others else replace(table, rows=["NULL", *design.labels])

    def _model_text(self) -> str:
        """What tells this fit from others in a comparison."""
        return wrapped(self.call.formula)

    def _sequence_heading(self) -> str:
        return f"Response: {self._model.response_name}\n\nTerms added sequentially (first to last)"
