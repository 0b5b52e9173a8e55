"""What users see of a mixed model."""

from collections.abc import Mapping
from typing import Any, Literal, get_args

import numpy as np
import pandas as pd

from ..._support.arguments import choose, proportion
from ..._support.caller import warn
from ..._support.errors import FormulapiError
from ..._support.signatures import spelled_out
from ...fits.estimated import DesignFit
from ...fits.fit import Fit
from ...inference.comparison.columns import Specified
from ...inference.simultaneous import Adjustment
from ...inference.wald import correlation_of, summary_columns, uncertainty_of
from ...protocols import Uncertainty
from ...protocols.coverage import Interval
from ...report.printout import Part
from ...report.tables import AnovaTable
from .comparison import comparison_table, f_comparison
from .confidence import confidence_table
from .generalised import GeneralisedMixedModel
from .hypotheses import df_method, f_tests, hypotheses
from .matrices import PARTS
from .model import MixedModel
from .predictions import Conditioned
from .results import (
    GroupTables,
    RandomEffects,
    VarianceComponents,
    group_coefficients,
    random_effects,
    variance_components,
)
from .summary import MOST_CORRELATED, MixedSummary, criteria, group_counts, heading, printed_fit

DfMethod = Literal["Satterthwaite", "Kenward-Roger"]
_DDF = "`ddf` is for the t and F tests of a fit from lmer. Leave it out."
_TYPES = {"1": "I", "2": "II", "3": "III", "I": "I", "II": "II", "III": "III"}


class MixedFit(DesignFit, Specified):
    """The result of `lmer` or `glmer`. `coef` holds the fixed effects."""

    _model: MixedModel

    @property
    def is_singular(self) -> bool:
        """Whether a variance of the random effects is zero, or some are perfectly correlated."""
        return self._model.is_singular

    @property
    def deviance(self) -> float:
        """For `lmer`, minus twice the log-likelihood that was maximised; for `glmer`, the squared residuals' sum."""
        model = self._model
        return -2 * self.loglik if model.has_residual_variance else float(np.square(model.residuals()).sum())

    @property
    def r_squared(self) -> pd.Series:
        """The shares of variance that the fixed effects explain (`marginal`), and all effects (`conditional`)."""
        return pd.Series(self._model.r_squared(), ["marginal", "conditional"])

    def ranef(self) -> RandomEffects:
        """Each group's random effects, with their conditional variances. `plot()` draws the caterpillar plot."""
        return random_effects(self._model)

    def group_coef(self) -> GroupTables:
        """Each group's coefficients: the fixed effects plus its own, as lme4's `coef` gives them."""
        return group_coefficients(self._model)

    def var_corr(self) -> VarianceComponents:
        """The variances and correlations of the random effects."""
        return variance_components(self._model)

    def part(self, name: str) -> Any:
        """A part of the model as lme4's `getME` names it, such as "theta", "Z" or "Lambda". Z and Lambda are sparse."""
        return PARTS[choose("name", name, PARTS)](self._model)

    def residuals_of(self, type: Literal["response", "pearson", "deviance"]) -> pd.Series:
        """The "response", "pearson" or "deviance" residuals, given the random effects."""
        model, type = self._model, choose("type", type, ("response", "pearson", "deviance"))
        if type == "response":
            return self._by_row(model.observed(model.frame) - model.fitted())
        is_pearson = type == "pearson" or model.has_residual_variance
        return self._by_row(model.pearson_residuals) if is_pearson else self.residuals

    def summary(self, *, correlation: bool | None = None, ddf: DfMethod | None = None) -> MixedSummary:
        """The variances, and the fixed effects with their tests.

        Parameters
        ----------
        correlation : bool, optional
            Whether to print the fixed effects' correlations; by default, if there are at most 12.
        ddf : {"Kenward-Roger", "Satterthwaite"}, optional
            For `lmer`, the method of the tests, in place of the one that `small_sample` chose.

        Examples
        --------
        >>> import formulapi as fp
        >>> fp.lmer("weight ~ Time + (Time | Chick)", fp.data("ChickWeight")).summary().ngrps.to_dict()
        {'Chick': 50}
        """
        model, uncertainty = self._model, self._uncertainty(ddf)
        is_correlated = self.rank <= MOST_CORRELATED if correlation is None else correlation
        scaled = model.pearson_residuals[model.frame.counted_rows] / self.sigma
        return MixedSummary(
            call=self.call.text(),
            names=model.design.column_names,
            columns=summary_columns(self, uncertainty),
            heading=heading(model, uncertainty),
            criteria=criteria(model, is_brief=True),
            residual_quartiles=np.quantile(scaled, np.linspace(0, 1, 5)).tolist(),
            vcov=model.with_uncertainty(uncertainty).vcov(),
            varcor=self.var_corr(),
            group_counts=group_counts(model),
            nobs=self.nobs,
            sigma=self.sigma,
            loglik=self.loglik,
            is_singular=self.is_singular,
            correlation=correlation_of(self, uncertainty) if is_correlated else None,
            _method_note=[] if uncertainty.method == df_method(uncertainty) else uncertainty.note,  # as in the title
        )

    def anova(
        self,
        *others: Fit,
        type: int | str | None = None,
        ddf: DfMethod | None = None,
        refit: bool = True,
        test: Literal["Chisq", "LRT"] | None = None,
    ) -> AnovaTable:
        """F tests of the fixed terms, or tests of this fit against nested `others`.

        With `small_sample`, fits that differ only in fixed effects are compared by the larger one's F test. Any others
        are compared by likelihood ratio.

        Parameters
        ----------
        *others
            Fits to the same rows, of which some may be by `lm` or `glm`.
        type : {3, 2, 1}, optional
            Type 3, the default, does not depend on the contrasts. Without `small_sample`, `glmer` has only lme4's
            sequential table; see `partial_anova`.
        ddf : {"Kenward-Roger", "Satterthwaite"}, optional
            As for `summary`. With one other fit, the F test of the fixed effects in which the two differ.
        refit : bool
            Whether to compare by maximum likelihood. REML serves if the fixed effects are the same.
        test : {"Chisq", "LRT"}, optional
            Either asks for likelihood ratios.

        Examples
        --------
        >>> import formulapi as fp
        >>> fit = fp.lmer("weight ~ Time + Diet + (Time | Chick)", fp.data("ChickWeight"))
        >>> fit.anova()["DenDF"].round(1).tolist()
        [48.7, 45.5]
        """
        choose("test", test or "Chisq", ("Chisq", "LRT"))
        model, numeral = self._model, _TYPES.get(str(type).removesuffix(".0"))
        if type is not None and (others or numeral is None):
            raise FormulapiError("`type` must be 1, 2 or 3, and is for the terms of a single fit.")
        if others:
            if ddf is not None:
                return f_comparison([self, *others], choose("ddf", ddf, get_args(DfMethod)).lower())
            return comparison_table([self, *others], refit, allows_f=refit and test is None)
        if test is not None or not refit:
            raise FormulapiError(
                "`test` and `refit` are for comparing several fits. For chi-squared tests of one fit's terms, use "
                'partial_anova, or drop1 with test="Chisq".'
            )
        if isinstance(model, GeneralisedMixedModel) and not model.small_sample and ddf is None:
            if numeral not in (None, "I"):
                raise FormulapiError(f"For tests of type {numeral} after glmer, use partial_anova or drop1.")
            return model.sequential_table()
        if numeral in (None, "III") and model.rank < len(self.coef):
            warn("Some coefficients are aliased, as by empty cells, so type III tests compare only what is left.")
        uncertainty = self._uncertainty(ddf)
        title = f"Type {numeral or 'III'} Analysis of Variance Table with {df_method(uncertainty)}"
        return f_tests(model, uncertainty, title, hypotheses(model, numeral or "III"))

    def confint(  # type: ignore[override]
        self,
        parm: Any = None,
        level: float = 0.95,
        *,
        method: Literal["profile", "bootstrap", "wald"] | None = None,
        n_boot: int | None = None,
        seed: Any = None,
        signames: bool = True,
        vcov: Any = None,
        simultaneous: Adjustment | None = None,
    ) -> pd.DataFrame:
        """Confidence intervals for the standard deviations, their correlations and the fixed effects.

        Parameters
        ----------
        parm : str, int or list, optional
            Names, or numbers from 1; ``"beta_"`` for the fixed effects and ``"theta_"`` for the others.
        level : float
        method : {"profile", "bootstrap", "wald"}, optional
            With `small_sample`, the default gives the fixed effects the t intervals of `summary`, and profiles the
            restricted likelihood for the rest. Without, it is lme4's "profile" of the full likelihood. The bootstrap
            simulates new groups and rows. "wald" is for the fixed effects, and without `small_sample` uses z.
        n_boot, seed
            For the bootstrap, which by default simulates 500 data sets.
        signames : bool
            Whether to number the random effects' parameters as lme4 does, or to spell them out.
        vcov : matrix, optional
            Another covariance, for "wald".
        simultaneous : {"bonferroni", "scheffe", "mvt"}, optional
            Make the chosen intervals hold together. The last two need method="wald".

        Examples
        --------
        >>> import formulapi as fp
        >>> fp.lmer("height ~ age + (1 | Seed)", fp.data("Loblolly")).confint(signames=False).round(2)
                             2.5 %  97.5 %
        sd_(Intercept)|Seed   0.00    1.94
        sigma                 2.41    3.36
        (Intercept)          -2.59   -0.03
        age                   2.51    2.67
        """
        return confidence_table(self, self._model, parm, level, method, n_boot, seed, signames, vcov, simultaneous)

    def tidy(
        self, conf_int: bool = False, conf_level: float = 0.95, *, exponentiate: bool = False, vcov: Any = None
    ) -> pd.DataFrame:
        """The fixed effects, then the standard deviations and correlations, as plain data after R's broom.mixed.

        Parameters
        ----------
        conf_int, conf_level
            Add limits for the fixed effects, which agree with their p-values.
        exponentiate, vcov
            As for `lm`.

        Examples
        --------
        >>> import formulapi as fp
        >>> fp.lmer("height ~ age + (1 | Seed)", fp.data("Loblolly")).tidy()["term"].tolist()
        ['(Intercept)', 'age', 'sd__(Intercept)', 'sd__Observation']
        """
        model, uncertainty = self._model, uncertainty_of(self, vcov)
        fixed = super().tidy(exponentiate=exponentiate, vcov=uncertainty)
        if not uncertainty.is_normal:
            fixed.insert(4, "df", np.where(self.coef.isna(), np.nan, uncertainty.coefficient_df))
        if conf_int:
            limits = np.column_stack(
                model.wald_limits(range(len(fixed)), proportion("conf_level", conf_level), uncertainty)
            )
            fixed[["conf_low", "conf_high"]] = np.exp(limits) if exponentiate else limits
        rows = [{"effect": "fixed", "group": None, **row} for row in fixed.to_dict("records")]
        for group, first, second, _, value in self.var_corr().to_frame().itertuples(index=False):
            term = f"cor__{first}.{second}" if pd.notna(second) else f"sd__{'Observation' if pd.isna(first) else first}"
            rows.append({"effect": "ran_pars", "group": group, "term": term, "estimate": value})
        return pd.DataFrame(rows, columns=["effect", "group", *fixed.columns])

    @spelled_out(Fit.predict)
    def predict(
        self,
        newdata: Any = None,
        interval: Interval | Literal["none"] | None = None,
        level: float = 0.95,
        *,
        re_form: Any = None,
        allow_new_levels: bool = False,
        **options: Any,
    ) -> Any:
        """Predict for fitted groups, new groups or the population, with any interval.

        Parameters
        ----------
        newdata, level
            As for `lm`.
        interval : {"confidence", "prediction"}, optional
            Whether to cover the mean of the row's groups, or one new observation in them. Both allow for the errors
            in the fixed effects, the random effects and the variances.
        re_form : str, optional
            The random terms to use, as in "~ (1 | g)"; by default all. With "~0" the mean is the population's, and
            a new observation is from a new group.
        allow_new_levels : bool
            Whether to take a group that the fit has not seen as a new draw from the population, or to refuse it.
        **options
            `type`, `se_fit`, `side` and `weights`, as for `lm` and `glm`.

        Examples
        --------
        >>> import formulapi as fp
        >>> fit = fp.lmer("weight ~ Time + (Time | Chick)", fp.data("ChickWeight"))
        >>> fit.predict({"Time": 10, "Chick": ["1", "new"]}, "prediction", allow_new_levels=True).round()
             fit   lwr    upr
        0  106.0  81.0  132.0
        1  114.0  54.0  173.0
        """
        if options.get("type") and "terms".startswith(str(options["type"])):
            return super().predict(newdata, interval, level, **options)
        if options.get("vcov") is not None:
            options["vcov"] = uncertainty_of(self, options["vcov"])
        return self._given(re_form, allow_new_levels).predict(newdata, interval, level, **options)

    @spelled_out(Fit.augment)
    def augment(
        self, newdata: Any = None, *, re_form: Any = None, allow_new_levels: bool = False, **options: Any
    ) -> pd.DataFrame:
        """The data with the columns `fitted` and `resid`. The options are those of `predict`."""
        return self._given(re_form, allow_new_levels).augment(newdata, **options)

    @spelled_out(Fit.coverage)
    def coverage(
        self,
        testdata: Any,
        interval: Literal["prediction", "tolerance"] = "prediction",
        level: float = 0.95,
        *,
        re_form: Any = None,
        **options: Any,
    ) -> pd.DataFrame:
        """How well prediction intervals do on rows that were not fitted, of fitted groups or new ones."""
        return self._given(re_form, True).coverage(testdata, interval, level, **options)

    @spelled_out(Fit.plot_fit)
    def plot_fit(self, x: str | None = None, *, re_form: Any = "~0", **options: Any) -> Any:
        """Draw the population's curve, or those of the groups that `x`, `by` or `at` names; see `Fit.plot_fit`."""
        at = options.get("at")
        named = {str(name) for name in (x, options.get("by"), *(at if isinstance(at, Mapping) else ()))}
        return _Predictions(Conditioned.of(self._model, re_form, True).with_groups(named)).plot_fit(x, **options)

    def _specification(self, vcov: Any) -> dict[str, float]:
        rows: dict[str, float] = {f"Groups: {name}": len(table) for name, table in self.group_coef().items()}
        for group, first, second, value, _ in self.var_corr().to_frame().itertuples(index=False):
            terms = ", ".join(name for name in (first, second) if isinstance(name, str))
            rows[f"{'Covariance' if isinstance(second, str) else 'Variance'}: {group} {terms}".strip()] = float(value)
        return rows

    def _predicting(self) -> Fit:
        return self._given(None, False)

    def _given(self, re_form: Any, allows_new: bool) -> Fit:
        return _Predictions(Conditioned.of(self._model, re_form, allows_new))

    def _uncertainty(self, ddf: str | None) -> Uncertainty:
        if ddf is None:
            return uncertainty_of(self)
        if not self._model.df_methods:
            raise FormulapiError(_DDF)
        return self._model.uncertainty_by_df_method(choose("ddf", ddf, get_args(DfMethod)).lower())

    def _statistics(self) -> dict[str, float]:
        marginal, conditional = self._model.r_squared()
        return {"r_squared_marginal": marginal, "r_squared_conditional": conditional, **super()._statistics()}

    def _parts(self) -> list[Part]:
        return printed_fit(self._model)


class _Predictions(Fit):
    """A fit whose predictions are conditional on some of the random terms."""

    def _parts(self) -> list[Part]:
        return [self.call.text()]
