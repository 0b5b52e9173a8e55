"""Negative binomial regression with an estimated theta, as `glm.nb` of R's MASS package."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy import special

from ..._support.arguments import choose
from ..._support.arrays import Floats
from ..._support.errors import FormulapiError
from ..._support.signatures import spelled_out
from ...design.blocks import model_matrix
from ...design.design import Design
from ...design.prepare import Reading
from ...frame.call import ModelCall, record
from ...frame.frame import Frame
from ...frame.recipe import NaAction
from ...inference.anova.ratios import ratio_table
from ...inference.anova.tables import comparable
from ...inference.anova.wald_tables import Separable, compare_means, wald_anova
from ...inference.wald import warn_if_approximate
from ...numerics.degrees_of_freedom import FixedDf, excess_size
from ...numerics.irls.distributions import NegativeBinomial
from ...numerics.linear.aliasing import Factorization
from ...numerics.profile import SearchError
from ...protocols import Coverage, Submodel, Uncertainty
from ...report.numbers import format_with_decimals
from ...report.printout import Part
from ...report.tables import AnovaTable, Columns
from ...structures.families import negative_binomial, poisson
from .deviance import DevianceTest
from .fit import GlmFit
from .glm import warn_of_trouble
from .model import GlmModel
from .setting import GlmSetting, setting_of, start_of
from .summary import GlmSummary
from .theta import ThetaProblem

_MOST_ALTERNATIONS = 200
_SETTLED = 1e-7  # the relative change in theta
_NOISE = 1e-4  # one that no longer shrinks comes from where each fit of the means happened to stop


def glm_nb(
    formula: str,
    data: Any = None,
    *,
    weights: Any = None,
    subset: Any = None,
    na_action: NaAction | None = None,
    start: Any = None,
    control: Mapping[str, Any] | None = None,
    contrasts: Mapping[str, Any] | None = None,
    epsilon: float | None = None,
    maxit: int | None = None,
    link: str = "log",
    small_sample: bool = True,
    env: Mapping[str, Any] | None = None,
) -> "NegativeBinomialFit":
    """Fit counts whose variance is mean + mean² / theta, and estimate theta, as `glm.nb` of R's MASS package does.

    Parameters
    ----------
    formula, data, weights, subset, na_action, start, control, contrasts, epsilon, maxit, env
        As for `glm`. Write an exposure in the formula, as `offset(log(time))`.
    link : {"log", "sqrt", "identity"}
    small_sample : bool
        Rest tests and intervals on Cox and Reid's adjusted theta, with t and F. False gives R's, which take the
        maximum likelihood estimate of theta as known. The estimates are the same.

    Raises
    ------
    FormulapiError
        If the counts vary no more than Poisson counts do, so that theta has no finite estimate.

    Examples
    --------
    >>> import formulapi as fp
    >>> round(fp.glm_nb("breaks ~ wool + tension", fp.data("warpbreaks")).theta, 2)
    9.94
    """
    call = record(glm_nb, locals())
    frame, design = NegativeBinomialModel.reading.prepare(call)
    setting = setting_of(call, frame, negative_binomial(1, link))
    model = NegativeBinomialModel.estimate(call, frame, design, setting, start_of(start, setting, frame, design))
    if math.isinf(model.theta):
        raise FormulapiError(
            f"`{frame.recipe.response_label}` shows no overdispersion about this model, so theta has no finite "
            'estimate. Use glm with family="poisson", or "quasipoisson" for counts that vary less than that.'
        )
    warn_of_trouble(model)
    return NegativeBinomialFit(model)


class NegativeBinomialModel(GlmModel, Separable):
    """A glm with an estimated theta, which submodels and profiles hold as in R. A resample may end at Poisson's."""

    reading = Reading()

    def criterion(self, k: float, scale: float) -> float:
        return super().criterion(k, scale) - 2  # every submodel holds theta, so it does not count

    @classmethod
    def estimate(
        cls, call: ModelCall, frame: Frame, design: Design, setting: GlmSetting, start: Floats | None = None
    ) -> Self:
        problem = ThetaProblem(setting.observed(frame), frame.weights_or_ones)
        design, _, state = _with_theta(setting, math.inf).fit(frame, design, start)
        theta, changes = problem.first(state.mean), [math.inf]
        for _ in range(_MOST_ALTERNATIONS):
            design, _, state = _with_theta(setting, theta).fit(frame, design, state.coefficients)
            before, theta = theta, theta if math.isinf(theta) else problem.best(state.mean, theta)
            changes.append(abs(theta / before - 1))
            is_noise = changes[-2] <= changes[-1] < _NOISE
            if is_noise or math.isclose(before, theta, rel_tol=_SETTLED * max(1, min(before, 1e4) / state.mean.max())):
                return super().estimate(call, frame, design, _with_theta(setting, theta), state.coefficients)
        raise SearchError('The estimate of theta did not settle. Use fewer terms, or glm with family="quasipoisson".')

    @property
    def theta(self) -> float:
        return _theta_of(self.setting)

    @property
    def theta_error(self) -> float:
        return ThetaProblem(self.y, self.frame.weights_or_ones).standard_error(self.by_row.mean, self.theta)

    @property
    def parameter_count(self) -> int:
        return self.rank + 1

    @cached_property
    def _adjusted(self) -> tuple[GlmSetting, Factorization]:
        """The family and the coefficients' information at Cox and Reid's theta."""
        if math.isinf(self.theta):
            return self.setting, self.factorization
        problem, matrix = ThetaProblem(self.y, self.frame.weights_or_ones), model_matrix(self.design, self.frame)
        theta, found = problem.adjusted(self.by_row.mean, self.theta, matrix, self.by_row.weights, self.factorization)
        return _with_theta(self.setting, theta), found

    @property
    def adjusted_theta(self) -> float:
        return _theta_of(self._adjusted[0])

    @property
    def theta_df(self) -> float:
        """The residual df. Weights count rows, and separated rows say nothing of theta."""
        weights, rank = self.frame.weights_or_ones, self.rank
        if self.separation is not None:
            weights, rank = weights[np.isfinite(self.link_at(self.frame))], rank - self.separation.probe.shape[1]
        return max(max(float(np.count_nonzero(weights)), float(weights.sum())) - rank, 1)

    def estimate_uncertainty(self) -> Uncertainty:
        if not self.small_sample:
            return super().estimate_uncertainty()
        method = "Cox and Reid's (1987) adjusted theta, with t and F"
        method += "; under separation, terms are tested by the deviance" * (self.separation is not None)
        return self.uncertainty_from(self._adjusted[1].root, FixedDf(self.theta_df), method)

    @property
    def poor_approximation(self) -> str:
        size = excess_size(math.inf, df := self.theta_df, math.sqrt(1 + self.rank / df))
        return size and f"theta rests on {df:.4g} residual degrees of freedom, so {size}"

    def adjusted_submodel(self, frame: Frame, design: Design) -> Submodel:
        return self._adjusted[0].submodel(frame, design, lambda: self._means_to_start(frame))

    def limits(self, places: Sequence[int], level: float) -> tuple[Floats, Floats]:
        """Student's limits; for an infinite coefficient, those that invert the deviance's F test."""
        if not self.small_sample:
            return super().limits(places, level)
        limits, chosen = np.array(self.wald_limits(places, level, self.uncertainty)), np.array(places, int)
        if (is_infinite := np.isinf(self.coef.to_numpy()[chosen])).any():
            held = GlmModel.estimate(self.call, self.frame, self.design, self._adjusted[0])
            critical = float(special.stdtrit(self.theta_df, (1 + level) / 2))
            limits[:, is_infinite] = held.limits_at_distance(chosen[is_infinite].tolist(), critical)
        return limits[0], limits[1]

    def _prediction_bounds(self, eta: Floats, error: Floats, weights: Floats, coverage: Coverage, df: float) -> Floats:
        source = replace(self, setting=self._adjusted[0]) if self.small_sample else self
        return GlmModel._prediction_bounds(source, eta, error, weights, coverage, df)


def _theta_of(setting: GlmSetting) -> float:
    distribution = setting.family.distribution
    return distribution.theta if isinstance(distribution, NegativeBinomial) else math.inf


def _with_theta(setting: GlmSetting, theta: float) -> GlmSetting:
    link = setting.family.link
    family = poisson(link) if math.isinf(theta) else replace(negative_binomial(theta, link), has_fixed_dispersion=True)
    return replace(setting, family=family)


class NegativeBinomialFit(GlmFit):
    """The result of `glm_nb`."""

    _model: NegativeBinomialModel

    @property
    def theta(self) -> float:
        """The maximum likelihood estimate of theta. The smaller it is, the more the counts vary."""
        return self._model.theta

    @property
    def SE_theta(self) -> float:
        """The standard error of `theta`."""
        return self._model.theta_error

    @property
    def twologlik(self) -> float:
        """Twice the log-likelihood."""
        return 2 * self.loglik

    def anova(self, *others: GlmFit, test: DevianceTest | bool | None = None) -> AnovaTable:
        """Tests of the terms in sequence, or of this fit and nested `others`.

        Parameters
        ----------
        *others : NegativeBinomialFit
            Fits to the same rows.
        test : {"F", "Chisq", "LRT"}, optional
            With `small_sample`, F by default. The others name R's likelihood ratio, which for one fit holds theta.

        Examples
        --------
        >>> import formulapi as fp
        >>> fit = fp.glm_nb("breaks ~ wool + tension", fp.data("warpbreaks"))
        >>> fit.anova(fit.update(". ~ wool"))["theta"].round(1).tolist()
        [7.0, 9.9]
        """
        models = sorted(comparable(self._model, others), key=lambda model: model.rank)
        thetas = [model.theta for model in models]
        if models[-1].small_sample and test in (None, "F"):
            if table := compare_means(models, theta=thetas) if others else wald_anova(self._model):
                return table
        elif test is None:
            warn_if_approximate(models[-1])
        if not others:
            return super().anova(test=test)
        choose("test", test or "Chisq", ("Chisq", "LRT"))
        columns: Columns = {
            "theta": thetas,
            "Resid. df": [model.df_residual for model in models],
            "2 x log-lik.": [2 * model.loglik for model in models],
        }
        return ratio_table("Negative Binomial Models", models, columns, "df")

    @spelled_out(GlmFit.summary)
    def summary(self, **options: Any) -> "NegativeBinomialSummary":
        """The summary of a glm, with the same options, and then theta."""
        own: dict[str, Any] = {"theta": self.theta, "SE_theta": self.SE_theta, "twologlik": self.twologlik}
        model, lines = self._model, []
        if model.small_sample:
            lines = [f"     Adjusted theta:  {model.adjusted_theta:.4g}, on {model.theta_df:.7g} df"]
        return NegativeBinomialSummary(**vars(super().summary(**options)), **own, _adjusted_theta=lines)

    def _statistics(self) -> dict[str, float]:
        return {"theta": self.theta} | super()._statistics()


@dataclass(frozen=True, eq=False, repr=False)
class NegativeBinomialSummary(GlmSummary):
    """The summary of a `glm_nb` fit: a glm's, with `theta`, `SE_theta` and `twologlik`."""

    theta: float
    SE_theta: float
    twologlik: float
    _adjusted_theta: Sequence[str]  # the line, if any, that gives it

    def _parts(self) -> list[Part]:
        decimals = max(2 - math.floor(math.log10(min(self.SE_theta, 100))), 0)
        return [
            *super()._parts(),
            f"\n              Theta:  {self.theta:.{decimals}f} \n          Std. Err.:  {self.SE_theta:.{decimals}f} ",
            *self._adjusted_theta,
            f"\n 2 x log-likelihood:  {format_with_decimals(round(self.twologlik, 3), decimals)} ",
        ]
