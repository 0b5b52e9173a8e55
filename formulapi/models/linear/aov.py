"""Analysis of variance: a linear model that prints by term rather than by coefficient."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

from ...design.prepare import prepare
from ...formula.terms import terms_of
from ...frame.call import record
from ...frame.recipe import NaAction
from ...inference.anova.sequential import warn_if_perfect
from ...numerics.linear.aliasing import DEFAULT_TOLERANCE
from ...report.printout import Part
from ...report.tables import AnovaTable
from .aov_table import Stratum, missing_lines, splits_of
from .fit import LinearFit
from .model import LinearModel
from .strata import StrataModel
from .strata_fit import StrataFit


def aov(
    formula: str,
    data: Any = None,
    *,
    contrasts: Mapping[str, Any] | None = None,
    subset: Any = None,
    weights: Any = None,
    offset: Any = None,
    na_action: NaAction | None = None,
    tol: float = DEFAULT_TOLERANCE,
    env: Mapping[str, Any] | None = None,
) -> "AovFit | StrataFit":
    """Fit an analysis of variance, as R's `aov` does. The arguments are those of `lm`.

    A term such as `Error(subject / time)` gives strata, each with its own residuals, and a `StrataFit`.

    Examples
    --------
    >>> import formulapi as fp
    >>> fp.aov("weight ~ group", fp.data("PlantGrowth")).summary()
                Df Sum Sq Mean Sq F value Pr(>F)
    group        2  3.766  1.8832   4.846 0.0159 *
    Residuals   27 10.492  0.3886
    ---
    Signif. codes:  0 ‘***’ 0.001 ‘**’ 0.01 ‘*’ 0.05 ‘.’ 0.1 ‘ ’ 1
    """
    call = record(aov, locals(), StrataModel.reading.grammar)
    if terms_of(call.formula).specials:
        return StrataFit(StrataModel.estimate(call))
    return AovFit(replace(LinearModel.estimate(call, *prepare(call)), cluster_type="HC0"))  # as R's vcovCL


class AovFit(LinearFit):
    """The result of `aov`: a linear model whose `summary` and `tidy` are by term."""

    def summary(  # type: ignore[override]
        self, intercept: bool = False, split: Any = None, expand_split: bool = True, keep_zero_df: bool = True
    ) -> AnovaTable:
        """The sequential analysis of variance.

        Parameters
        ----------
        intercept : bool
            Give the intercept a row.
        split : dict, optional
            For some terms, named sets of their contrasts, counted from 1. Each set gets a row, which holds what
            its contrasts add to the earlier ones.
        expand_split : bool
            Split a factor's interactions as well.
        keep_zero_df : bool
            Show a set whose contrasts are all aliased.

        Examples
        --------
        >>> import formulapi as fp
        >>> fit = fp.aov("len ~ ordered(dose)", fp.data("ToothGrowth"))
        >>> fit.summary(split={"ordered(dose)": {"linear": 1, "quadratic": 2}})["Sum Sq"].round().tolist()
        [2426.0, 2401.0, 25.0, 1026.0]
        """
        warn_if_perfect(self._model)
        splits = splits_of(self._model.predictor.design, split, expand_split)
        return self._stratum().summary(splits, intercept, keep_zero_df, self._model.totals.missing)

    def tidy(self) -> pd.DataFrame:  # type: ignore[override]
        """The analysis of variance as plain data."""
        return self.summary().tidy()

    def _stratum(self) -> Stratum:
        model, found = self._model, self._model.predictor.factorization
        return Stratum(model.design, found, model.solution.effects, model.df_residual, model.deviance, found.width)

    def _parts(self) -> list[Part]:
        missing = missing_lines(self._model.totals.missing)
        return [f"Call:\n   {self.call.text()}", *self._stratum().printout(), *missing]
