"""The negative binomial mixed model with an estimated theta, as lme4's `glmer.nb`."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from ..._support.arguments import whole_number
from ..._support.arrays import Floats
from ..._support.errors import FormulapiError
from ...design.prepare import Reading
from ...frame.call import record
from ...frame.recipe import NaAction
from ...numerics.irls.distributions import NegativeBinomial
from ...numerics.negative_binomial import rising_terms
from ...structures.families import negative_binomial
from .fit import MixedFit
from .generalised import MOST_POINTS, GeneralisedMixedModel, Setting
from .lmer import prepared, warn_of_trouble
from .solver.laplace import LaplaceProblem, Mode
from .solver.search import Deviance, minimise

_FIRST_THETA = 2.0
_POISSON_LIKE = 1e6  # a theta this many times the mean count
_STEP = 1e-3  # of the dispersion's root, as a share of it


class _ThetaProblem(LaplaceProblem):
    """A last parameter is the root of 1 / theta, in which the deviance is smooth at Poisson's limit."""

    def with_theta(self) -> Deviance:
        latest: Mode | None = None

        def at(parameters: Floats, root: float) -> tuple[float, Floats]:
            nonlocal latest
            theta, y = 1 / (root**2 + 1e-14), self.y
            problem = replace(self, distribution=NegativeBinomial(theta))
            value, gradient = problem._at(mode := problem.mode(parameters, latest))
            latest = mode if math.isfinite(value) else None
            return value - 2 * self.weights @ (rising_terms(y, theta)[0] - (y + theta) * np.log1p(y / theta)), gradient

        def deviance(parameters: Floats) -> tuple[float, Floats]:
            others, root = parameters[:-1], parameters[-1]
            step = _STEP * max(abs(root), 0.1 / (1 + self.y.mean()) ** 0.5)
            try:
                (below, first), (above, second) = at(others, root - step), at(others, root + step)
            except np.linalg.LinAlgError:
                return math.inf, np.full(len(parameters), np.nan)
            return (below + above) / 2, np.append((first + second) / 2, (above - below) / (2 * step))

        return deviance


@dataclass(frozen=True, eq=False, repr=False)
class NegativeBinomialMixedModel(GeneralisedMixedModel):
    """As in lme4, theta is held at its estimate for the standard errors and profiles."""

    reading = Reading(specials=("|", "||"))

    @classmethod
    def with_dispersion(cls, setting: Setting, problem: LaplaceProblem, start: Floats) -> tuple[Setting, Floats]:
        if (problem.y % 1).any():
            raise FormulapiError("glmer_nb needs whole counts. For a rate, model the count with offset(log(exposure)).")
        deviance = _ThetaProblem(*(getattr(problem, each.name) for each in fields(problem))).with_theta()
        found = minimise(deviance, np.append(start, _FIRST_THETA**-0.5), problem.roots).parameters
        theta = 1 / max(float(found[-1]) ** 2, 1 / (_POISSON_LIKE * float(1 + problem.y.mean())))
        return replace(setting, family=negative_binomial(theta)), found[:-1]

    @property
    def parameter_count(self) -> int:
        return super().parameter_count + 1


class NegativeBinomialMixedFit(MixedFit):
    """The result of `glmer_nb`."""

    _model: NegativeBinomialMixedModel

    @property
    def theta(self) -> float:
        """Given the random effects, a count's variance is mean + mean² / theta."""
        return self._model.theta


def glmer_nb(
    formula: str,
    data: Any = None,
    nAGQ: int | None = None,
    *,
    subset: Any = None,
    weights: Any = None,
    na_action: NaAction | None = None,
    offset: Any = None,
    contrasts: Mapping[str, Any] | None = None,
    control: Mapping[str, Any] | None = None,
    small_sample: bool = True,
    env: Mapping[str, Any] | None = None,
) -> NegativeBinomialMixedFit:
    """Fit a mixed model of overdispersed counts with the log link, and estimate their theta, as lme4's `glmer.nb` does.

    Parameters
    ----------
    formula, data, nAGQ, subset, weights, na_action, offset, contrasts, control, small_sample, env
        As for `glmer`.

    Raises
    ------
    FormulapiError
        If, given the random effects, the counts vary no more than Poisson counts do.

    Examples
    --------
    >>> import formulapi as fp
    >>> round(fp.glmer_nb("breaks ~ wool + (1 | tension)", fp.data("warpbreaks")).theta, 1)
    9.2
    """
    call = record(glmer_nb, locals(), NegativeBinomialMixedModel.reading.grammar)
    points = (None if small_sample else 1) if nAGQ is None else whole_number("nAGQ", nAGQ, 1, MOST_POINTS)
    frame, design = prepared(call, NegativeBinomialMixedModel.reading, "glm_nb")
    setting = Setting(negative_binomial(_FIRST_THETA), None, points)
    model = NegativeBinomialMixedModel.estimate(call, frame, design, setting)
    if model.theta > _POISSON_LIKE * model.by_row.y.mean():
        raise FormulapiError(
            f"`{model.response_name}` shows no overdispersion about this model, so theta has no finite estimate. "
            'Use glmer with family="poisson".'
        )
    warn_of_trouble(model)
    return NegativeBinomialMixedFit(model)
