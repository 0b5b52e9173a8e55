"""What users see of a fit from feols, fepois or feglm."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ...._support.errors import FormulapiError, UnknownNameError, listing
from ...._support.pandas_objects import named_table
from ....formula.deparse import deparse
from ....inference.wald import summary_columns, uncertainty_of
from ....protocols import FTest, Uncertainty
from ....report.printout import Part
from ..anderson_rubin import AndersonRubin, anderson_rubin, sets_if_weak
from ..clusters import clusters_named
from ..covariance import Errors
from ..diagnostics import (
    Covariance,
    Diagnostics,
    first_stage_tests,
    model_based,
)
from ..fit import EffectsFit, specification
from ..solver.codes import connected_sets
from .generalised import FeglmModel
from .model import FixestModel
from .reading import ENDOGENOUS, EXCLUDED, chosen_covariance, corrections_of
from .summary import FixestSummary, glm_measures, linear_measures

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class FixedEffects(dict[str, pd.Series]):
    """Each factor's effects by its name, which is also an attribute, as R's `$` ports."""

    def __getattr__(self, name: str) -> pd.Series:
        if name not in self:
            raise UnknownNameError(f"There are no effects of `{name}`, only of {listing(self)}.")
        return self[name]


class FixestFit(EffectsFit):
    """The result of `feols`, `fepois` or `feglm`."""

    _model: FixestModel

    @property
    def deviance(self) -> float:
        """The residual deviance; for `feols`, the weighted sum of squares of the residuals."""
        return self._model.deviance

    @property
    def removed(self) -> dict[str, int]:
        """The number of complete rows that were not used, by cause: "singletons", "perfect fits" or "separation"."""
        return dict(self._model.removed)

    def fixef(self) -> FixedEffects:
        """The effects of each absorbed factor.

        As in fixest, a later factor's effect is zero in the first row of each set of rows that are linked. Effects
        compare only within such a set.

        Examples
        --------
        >>> import formulapi as fp
        >>> fp.feols("mpg ~ wt | cyl + am", fp.data("mtcars")).fixef()["cyl"].round(2).to_dict()
        {'4': 33.9, '6': 29.65, '8': 27.82}
        """
        effects, absorber = self._model.linear.effects, self._model.absorber
        if absorber is None:
            raise FormulapiError("This fit has no fixed effects. Name them after a bar, as in y ~ x | firm.")
        values, first = [each.values.copy() for each in effects], absorber.factors[0]
        for own, factor in zip(values[1:], absorber.factors[1:], strict=True):
            sets = connected_sets(first, factor).of_row
            shifts = own[factor.of_row[np.unique(sets[factor.of_row], return_index=True)[1]]]
            own -= shifts[sets]
            values[0] += shifts[sets[first.some_value(factor.of_row)]]
        found = FixedEffects()
        for each, own in zip(effects, values, strict=True):
            order = (order := each.groups.order())[each.levels[order] >= 0]
            found[each.groups.name] = pd.Series(own[each.levels[order]], pd.Index(each.groups.labels())[order])
        return found

    def summary(
        self, vcov: Any = None, *, cluster: Any = None, se: str | None = None, ssc: Mapping[str, Any] | None = None
    ) -> FixestSummary:
        """fixest's summary, with the within R² and the tests of any instruments.

        Parameters
        ----------
        vcov, cluster, se, ssc : optional
            Another covariance, as for `feols`; `vcov` may also be a function or a matrix. The rows stay the same.

        Examples
        --------
        >>> import formulapi as fp
        >>> round(fp.feols("weight ~ Time | Chick", fp.data("ChickWeight")).summary("hetero").within_r_squared, 3)
        0.823
        """
        model, errors = self._with(vcov, cluster, se, ssc)
        is_named = vcov is None or isinstance(vcov, str)
        uncertainty = self._by(model, errors) if is_named else uncertainty_of(self, vcov)
        tests, statistics = None, self._statistics()
        notes, found = [], model.regression
        if model.by_row.correction is not None:
            notes = [
                "The slopes have Fernández-Val and Weidner's correction for the bias from the fixed effects.",
                "Their standard errors allow for the bias that may remain.",
            ]
        elif found.instruments is not None and model.small_sample:
            tests = Diagnostics.of(found, model.names, covariance := _by_errors(model, errors), True)
            notes = [*tests.note, *sets_if_weak(found, model.names, covariance, tests)]
        elif found.instruments is not None:  # fixest's suppose independent errors of one variance
            tests = Diagnostics.of(found, model.names, model_based(model.covariances.effect_count), False)
            tests = tests._replace(first_stages=_first_stages(model, errors))
        return FixestSummary(
            call=self.call.text(),
            names=list(self.coef.index),
            columns=summary_columns(self, uncertainty),
            _method_note=uncertainty.note_unless_given,
            statistics=statistics,
            dropped=self.dropped,
            _heading=self._heading()
            + [f"Standard-errors: {errors.label if is_named else 'Custom'} "] * bool(self.rank),
            _measures=glm_measures(statistics) if isinstance(model, FeglmModel) else linear_measures(statistics),
            _tests=tests,
            _notes=notes,
        )

    def vcov(
        self,
        vcov: str | None = None,
        *,
        cluster: Any = None,
        se: str | None = None,
        ssc: Mapping[str, Any] | None = None,
    ) -> pd.DataFrame:
        """The covariance matrix of the coefficients: the fit's own, or another as for `feols`.

        Examples
        --------
        >>> import formulapi as fp
        >>> float(fp.feols("mpg ~ wt | cyl", fp.data("mtcars")).vcov("HC1").iloc[0, 0].round(3))
        0.432
        """
        return named_table(self._uncertainty(vcov, cluster, se, ssc).covariance, self.coef.index)

    def anderson_rubin(
        self, parm: str | None = None, level: float = 0.95, *, null: float = 0, vcov: str | None = None
    ) -> AndersonRubin:
        """The test and confidence set that hold with weak instruments, as for `ivreg`, by the fit's covariance.

        Examples
        --------
        >>> import formulapi as fp
        >>> fp.feols("mpg ~ 1 | cyl | wt ~ disp", fp.data("mtcars")).anderson_rubin().to_frame().round(2)
            2.5 %  97.5 %
        wt  -5.39   -0.76
        """
        if vcov is not None and not isinstance(vcov, str):
            raise FormulapiError('anderson_rubin fits other regressions, so `vcov` must be a name such as "hetero".')
        model, errors = self._with(vcov)
        return anderson_rubin(model.regression, model.names, _by_errors(model, errors), parm, level, null)

    def plot_event_study(
        self, term: str | int = 1, level: float = 0.95, *, vcov: Any = None, simultaneous: Any = None, ax: Any = None
    ) -> "Figure":
        """Draw the coefficients of an `i()` term against its levels, with their intervals: fixest's `iplot`.

        Parameters
        ----------
        term : str or int
            The term as it is written, or its number among the `i()` terms, from 1.
        level, vcov, simultaneous
            As for `confint`. With simultaneous="mvt" the intervals hold together, as a look for pre-trends needs.
        ax : matplotlib Axes, optional

        Examples
        --------
        >>> import formulapi as fp
        >>> fit = fp.feols("weight ~ i(Time, Diet == 3, ref = 0) | Chick + Time", fp.data("ChickWeight"))
        >>> fit.plot_event_study().axes[0].get_xlabel()
        'Time'
        """
        from .event_study import plot_event_study

        return plot_event_study(self, self._model, term, level, vcov, simultaneous, ax)

    def _uncertainty(self, vcov: Any, cluster: Any = None, se: Any = None, ssc: Any = None) -> Uncertainty:
        if vcov is not None and not isinstance(vcov, str):
            raise FormulapiError('Here `vcov` must name a covariance, such as "hetero" or "~ firm".')
        return self._by(*self._with(vcov, cluster, se, ssc))

    def _by(self, model: FixestModel, errors: Errors) -> Uncertainty:
        is_own = model is self._model and errors is model.errors
        return uncertainty_of(self) if is_own else model.covariances.of(model.regression, errors)

    def _with(self, vcov: Any, cluster: Any = None, se: Any = None, ssc: Any = None) -> tuple[FixestModel, Errors]:
        """The model with other corrections, and the covariance that the arguments name, or else its own."""
        model = self._model
        if ssc is not None:
            model = replace(model, setting=model.setting._replace(corrections=corrections_of(ssc)))
        if cluster is None and se is None and not isinstance(vcov, str):
            return model, self._model.errors
        kind, clusters = chosen_covariance(vcov, cluster, se, model.setting.effects)
        return model, Errors(kind, {} if clusters is None else clusters_named(clusters, self.call, model.frame))

    def _heading(self) -> list[str]:
        model, shown = self._model, self.call.shown
        response = model.frame.recipe.response_label
        if isinstance(model, FeglmModel):
            given, family = self.call.arguments.get("family"), model.family.family
            family = f'binomial(link = "{given}")' if given in ("logit", "probit") else family
            title = "Poisson estimation" if given is None else f"GLM estimation, family = {family}"
            lines = [f"{title}, Dep. Var.: {response}"]
        elif ENDOGENOUS in (parts := dict(self.call.formula.parts)):
            endogenous, excluded = (deparse(parts[part]).replace(" + ", ", ") for part in (ENDOGENOUS, EXCLUDED))
            lines = ["TSLS estimation: Second stage", f"|- D.V.   : {response}", f"|- Endo.  : {endogenous}"]
            lines += [f"|- Instr. : {excluded}", f"Dep. Var.: {response}"]
        else:
            lines = [f"OLS estimation, Dep. Var.: {response}"]
        lines.append(f"Observations: {self.nobs:,}")
        if model.small_sample and model.removed:
            lines.append("Rows removed: " + ",  ".join(f"{cause}: {count:,}" for cause, count in model.removed.items()))
        lines += [
            f"{name.title()}: {deparse(shown[name])}" for name in ("subset", "offset", "weights") if name in shown
        ]
        sizes = [f"{each.groups.name}: {len(each.values):,}" for each in model.linear.effects]
        return lines + [f"Fixed-effects: {',  '.join(sizes)}"] * bool(sizes)

    def _parts(self) -> Sequence[Part]:
        return self.summary()._parts()

    def _specification(self, vcov: Any) -> dict[str, float]:
        model, errors = self._with(vcov)
        effects = [f"Fixed effects: {each.groups.name}" for each in model.linear.effects]
        clusters = errors.clusters if vcov is None or isinstance(vcov, str) else {}
        return specification(effects, clusters, _first_stages(model, errors))

    def _row_names(self) -> dict[str, str]:
        """An instrumented regressor's, without the prefix `fit_`."""
        return dict(zip(self._model.linear.names, self._model.names, strict=False))

    def _statistics(self) -> dict[str, float]:
        model, shared = self._model, super()._statistics()
        if isinstance(model, FeglmModel):
            del shared["sigma"]
            return model.shares | {"deviance": self.deviance} | shared
        total = self.nobs if model.frame.weights is None else model.frame.weights.sum()
        return model.shares | {"rmse": math.sqrt(self.deviance / total)} | shared


def _by_errors(model: FixestModel, errors: Errors) -> Covariance:
    return lambda regression: model.covariances.of(regression, errors)


def _first_stages(model: FixestModel, errors: Errors) -> dict[str, FTest]:
    """In this test fixest does not count the effects that are nested in the clusters."""
    covariance = (
        _by_errors(model, errors)
        if model.small_sample
        else model_based(model.covariances.counted_effects(errors.clusters))
    )
    return first_stage_tests(model.regression, model.names, covariance)
