"""The fit of `lme`, with nlme's printouts."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any, Literal

import numpy as np
import pandas as pd

from ...._support.arguments import choose, proportion, whole_number
from ...._support.errors import FormulapiError
from ...._support.pandas_objects import named_table
from ...._support.signatures import spelled_out
from ....fits.estimated import DesignFit
from ....fits.fit import Fit
from ....formula.deparse import deparse
from ....inference.anova.nlme_tables import nlme_anova
from ....inference.wald import correlation_of, summary_columns, uncertainty_of
from ....protocols.coverage import Interval
from ....report import nlme
from ....report.layout import named_vector
from ....report.numbers import format_number, format_numbers
from ....report.printout import Part
from ....report.summaries import value_row
from ....report.tables import AnovaTable
from ..fit import MixedFit
from ..results import GroupTables, RandomEffects
from ..solver.effects import parents_of
from .intervals import HEADERS, LmeIntervals, variance_tables
from .layout import LevelVariances, nested_name
from .model import LmeModel
from .reading import levels_in


@dataclass(frozen=True, eq=False, repr=False)
class LmeSummary(nlme.NlmeSummary):
    """The summary of an `lme` fit.

    Attributes
    ----------
    tTable, correlation : DataFrame
        The table of the fixed effects, and their correlations.
    sigma, aic, bic, loglik : float
    """

    correlation: pd.DataFrame
    _above: Sequence[Part]

    def _parts(self) -> list[Part]:
        estimates = nlme.estimates_grid(self.names, self.columns)
        # Unlike that of gls, it has no blank line before the correlations, and sigma among the random effects.
        correlations = [x.lstrip("\n") if isinstance(x, str) else x for x in nlme.correlation_text(self.correlation)]
        *parts, residuals, _ = self._framed([*self._above, estimates, *self._method_note, *correlations])
        return [*parts, str(residuals).replace("residuals", "Within-Group Residuals"), "", self.counts]


class LmeFit(MixedFit):
    """The result of `lme`. A prediction interval is for an error that is independent of those fitted."""

    _model: LmeModel

    confint = DesignFit.confint  # type: ignore[assignment]

    @property
    def sigma(self) -> float:
        """The errors' standard deviation, where the variance functions are 1."""
        return self._model.sigma * self._model.sigma_ratio(self._model.error_parameters)

    @property
    def bic(self) -> float:
        """The Bayesian information criterion; by maximum likelihood, or with `small_sample=False` nlme's."""
        count = self.nobs if self._model.small_sample else self._model.bic_rows
        return self.aic + (math.log(count) - 2) * self.parameter_count

    @property
    def correlation(self) -> float:
        """The parameter of the errors' correlation, nlme's Phi or Rho; zero without a structure."""
        return self._model.errors.correlation

    @property
    def variance_coef(self) -> pd.Series:
        """The variance functions' parameters as they print: powers, exponents and ratios of standard deviations."""
        return self._model.errors.variance_coef()

    def var_corr(self) -> LevelVariances:
        """The variances and correlations of the random effects, by level."""
        return LevelVariances.of(self._model)

    def ranef(self) -> RandomEffects:
        """Each group's random effects by level, from the outermost in, with their conditional variances."""
        found = super().ranef()
        return RandomEffects(self._by_level(found), GroupTables(self._by_level(found.variances)))

    def group_coef(self) -> GroupTables:
        """Each group's coefficients by level: the fixed effects, plus its own and those of the groups that hold it."""
        above, found = self.coef.dropna().to_frame().T, {}
        codes = [np.zeros(self.nobs, int), *self._model.level_codes]
        for (name, table), outer, inner in zip(self._by_level(super().ranef()).items(), codes, codes[1:], strict=False):
            inherited = above.iloc[parents_of(inner, outer)].set_axis(table.index)
            above = found[name] = inherited.add(table, fill_value=0)[inherited.columns.union(table.columns, sort=False)]
        return GroupTables(found)

    def residuals_of(self, type: Literal["response", "pearson", "normalized"]) -> pd.Series:  # type: ignore[override]
        """Residuals given the random effects: "response", "pearson", or "normalized", which are also uncorrelated."""
        model = self._model
        if (type := choose("type", type, ("response", "pearson", "normalized"))) == "response":
            return self.residuals
        found = model.pearson_residuals / model.sigma
        return self._by_row(found if type == "pearson" else model.errors.normalized(model.frame, found))

    def intervals(self, level: float = 0.95, which: Literal["all", "var-cov", "fixed"] = "all") -> LmeIntervals:
        """Confidence intervals for all parameters.

        With `small_sample` those of the variances profile the restricted likelihood. Without, they are nlme's normal
        approximations.
        """
        model, level = self._model, proportion("level", level)
        which, tables = choose("which", which, ("all", "var-cov", "fixed")), dict[str, pd.DataFrame | GroupTables]()
        if which != "var-cov":
            uncertainty = replace(uncertainty_of(self), matrix=model.vcov().to_numpy())
            lower, upper = model.wald_limits(range(len(coef := self.coef)), level, uncertainty)
            tables["fixed"] = named_table(np.column_stack([lower, coef.to_numpy(), upper]), coef.index, HEADERS)
        tables |= {} if which == "fixed" else variance_tables(model, level)
        note = "\nFixed effects have Satterthwaite's df, and the rest the profile of the restricted likelihood."
        return LmeIntervals(tables, level, [note] * bool(model.small_sample))

    def anova(  # type: ignore[override]
        self,
        *others: Fit,
        type: Literal["sequential", "marginal"] = "sequential",
        test: Literal["Chisq", "LRT"] | None = None,
    ) -> AnovaTable:
        """Wald F tests of the terms, or tests of this fit and `others` from `lme` or `gls`; see `GlsFit.anova`."""
        return nlme_anova(self, others, type, test)

    @spelled_out(MixedFit.predict)
    def predict(
        self,
        newdata: Any = None,
        interval: Interval | Literal["none"] | None = None,
        level: float = 0.95,
        **options: Any,
    ) -> Any:
        """As for `lmer`. As in nlme, a whole `level` counts the levels of groups to use: 0 is the population."""
        if isinstance(level, Integral):
            if options.get("re_form") is not None:
                raise FormulapiError("A whole `level` and `re_form` both choose the random effects. Leave one out.")
            depth = whole_number("level", level, 0, len(self._model.random.groupings))
            used = [f"({term.label})" for term in self._model.random.terms if len(term.grouping.variables) <= depth]
            level, options["re_form"] = 0.95, "~" + (" + ".join(used) or "0")
        return super().predict(newdata, interval, level, **options)

    def summary(self) -> LmeSummary:  # type: ignore[override]
        """The summary in nlme's layout."""
        model, uncertainty = self._model, uncertainty_of(self)
        standardised = model.pearson_residuals[model.frame.counted_rows] / model.sigma
        suffix = " (ML)" * bool(model.small_sample and model.is_restricted)
        return LmeSummary(
            call=self.call.text(),
            names=model.design.column_names,
            columns=summary_columns(self, uncertainty, nlme.HEADERS, "DF"),
            **{name: getattr(self, name) for name in ("sigma", "aic", "bic", "loglik")},
            residual_quartiles=np.quantile(standardised, np.linspace(0, 1, 5)).tolist(),
            correlation=correlation_of(self, uncertainty),
            heading=self._heading(),
            counts=self._counts(),
            _criteria=(f"AIC{suffix}", f"BIC{suffix}", "logLik (REML)" if suffix else "logLik"),
            _above=[*self.var_corr().effects_parts(), *model.errors.lines(), f"Fixed effects:  {self.formula} "],
            _method_note=uncertainty.note,
        )

    def _by_level(self, tables: GroupTables) -> dict[str, pd.DataFrame]:
        groupings, found = sorted(self._model.random.groupings, key=lambda each: len(each.variables)), {}
        for (name, variances), grouping in zip(self.var_corr().items(), groupings, strict=True):
            found[name] = tables[grouping.name][variances.columns].set_axis(grouping.labels("/"))
        return found

    def _heading(self) -> str:
        method, shown = "REML" if self._model.is_restricted else "maximum likelihood", self.call.shown
        lines = [f"  {name.title()}: {deparse(shown[name])} " for name in ("data", "subset") if name in shown]
        return "\n".join([f"Linear mixed-effects model fit by {method}", *lines])

    def _counts(self) -> str:
        names = list(map(nested_name, levels_in(self.call.arguments["random"])))
        counts = format_numbers(sorted(each.count for each in self._model.random.groupings))
        groups = f"{counts[0]} " if len(names) == 1 else f"\n{named_vector(names, counts)}"
        return f"Number of Observations: {self.nobs}\nNumber of Groups: {groups}"

    def _parts(self) -> list[Part]:
        return [
            self._heading(),
            f"  Log-{'restricted-' * self._model.is_restricted}likelihood: {format_number(self.loglik)}",
            f"  Fixed: {self.formula} \n{value_row(self.coef)}",
            *self.var_corr().effects_parts(),
            *self._model.errors.lines(),
            self._counts(),
        ]
