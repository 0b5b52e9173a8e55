"""Poses a frame and its smooths to the solver, and gathers the estimates."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..._support.arrays import Floats
from ..._support.errors import FormulapiError
from ...design.blocks import model_matrix
from ...design.design import Design
from ...design.first_fit import settled
from ...design.predictor import LinearPredictor
from ...frame.frame import Frame
from ...numerics.irls.distributions import Binomial
from ...numerics.linear.aliasing import Factorization
from ...numerics.linear.blocks import array_matrix
from ...numerics.profile import SearchError
from ...structures.families import Family
from .bases.smooths import Smooth
from .coordinates import Coordinates
from .setting import GamSetting
from .solver.criteria import MarginalLikelihood
from .solver.posterior import Curvature, Posterior
from .solver.problems import Likelihood, Quadratic, upper_factor
from .solver.search import Objective, Penalties, Point, approached, is_minimum, lowest, open_gradient
from .solver.theta import ThetaPoint, with_best_theta
from .terms import matrix_of

_MOST_ROUNDS = 50
_NEARLY_REMOVED = 5.0  # added to the log smoothing parameter that halves a smooth's best determined coefficient


@dataclass(frozen=True, eq=False)
class Estimates:
    predictor: LinearPredictor
    posterior: Posterior
    family: Family  # with its theta
    sp: Floats
    score: float  # the criterion, on mgcv's scale
    gradient: Floats  # by the estimated parameters
    deviance: float
    likelihood_scale: float  # at which the log-likelihood is taken
    is_separated: bool


def estimate(frame: Frame, design: Design, smooths: Sequence[Smooth], setting: GamSetting) -> Estimates:
    def attempt(design: Design) -> tuple[Factorization, _Posed]:
        posed = _Posed(frame.counted(), design, smooths, setting)
        return posed.coordinates.aliasing, posed

    with np.errstate(all="ignore"):
        return settled(design, attempt)[1].estimates()


class _Posed:
    """A Gaussian model reads its rows once, block by block. Any other holds its model matrix."""

    def __init__(self, frame: Frame, design: Design, smooths: Sequence[Smooth], setting: GamSetting) -> None:
        self.frame, self.design, self.smooths, self.setting = frame, design, smooths, setting
        self.y, self.offset = setting.observed(frame), 0.0 if frame.offset is None else frame.offset
        matrix, family, self.shift = model_matrix(design, frame), setting.family, 0.0
        if not matrix.width:
            raise FormulapiError("The model has no coefficient to estimate. Add a term or the intercept.")
        self.problem: Quadratic | Likelihood
        if setting.is_linear:
            net, self.weights = self.y - self.offset, frame.weights_or_ones
            self.shift = design.response_shift(float(net.min()), float(net.max()))
            triangle = matrix.triangle(net - self.shift, frame.weights)
        else:
            parts = frame.weights_or_ones, self.offset, family.distribution, family.link_functions, setting.is_canonical
            rows = Likelihood(matrix.dense(), self.y, *parts, np.zeros(0))
            eta = family.link_functions.apply(means := self._starting_means())
            score, self.weights = rows.score_and_weights(eta, means, True)
            triangle = array_matrix(rows.matrix).quick_triangle(eta - self.offset + score / self.weights, self.weights)
        if not np.isfinite(np.square(triangle)).all():
            raise FormulapiError("The numbers are too large, or too small, to fit. Rescale the variables.")
        self.coordinates = found = Coordinates.of(design, smooths, setting, triangle, len(frame))
        if found.unpenalised * setting.gamma >= len(frame) or not found.axes.size:
            raise FormulapiError(
                f"{found.unpenalised} unpenalised coefficients leave nothing to estimate from {len(frame)} rows. "
                "Use fewer terms, or more rows."
            )
        self.problem = self.first = found.regression(triangle)
        self.floors = found.floors(self.first.root)
        if not setting.is_linear:
            level = family.link_functions.apply(np.full(len(frame), np.average(means, weights=frame.weights)))
            constant = (self.weights * (level - self.offset)) @ rows.matrix @ found.axes
            constant[found.unpenalised :] = 0
            self.problem = replace(rows, matrix=rows.matrix @ found.axes, fallback=constant)

    def _starting_means(self) -> Floats:
        family = self.setting.family
        means = family.distribution.start(self.y, self.frame.weights_or_ones)
        # R's start adds a constant. The penalties are measured by these weights, so it must not swamp small rates.
        level, excess = (np.average(each, weights=self.frame.weights) for each in (self.y, means - self.y))
        if excess > level > 0:
            means = self.y + (means - self.y) * level / excess
        if family.link != "identity" and means.min() <= 0 and family.link_functions.power is not None:
            if means.max() <= 0:
                raise FormulapiError(f"The {family.link} link needs some positive responses. Choose another link.")
            means = np.maximum(means, means[means > 0].mean() / 10)
        return means

    @cached_property
    def _targets(self) -> dict[int, Smooth]:
        """The smooths that have a `df`, by the place of their penalty."""
        owners = [each for each in self.smooths for _ in each.diagonals]
        return {place: each for place, each in enumerate(owners) if each.specification.df is not None}

    def _sp(self, weights: Floats) -> Floats:
        found = self.setting.sp.copy()
        for place, smooth in self._targets.items():
            columns = matrix_of(smooth, self.frame)
            found[place] = _sp_for_df(smooth, columns.triangle(np.ones(len(weights)), weights))
        return found

    def _objective(self, sp: Floats, setting: GamSetting) -> Objective:
        found, is_free, sizes = self.coordinates, np.isnan(sp), self.first.information.diagonal()
        fixed = sp[~is_free] @ found.diagonals[~is_free]
        penalties = Penalties(found.diagonals[is_free], fixed, np.where(sizes > 0, sizes, 1), self.floors[is_free])
        problem = self.problem
        if isinstance(problem, Likelihood):
            problem = replace(problem, distribution=setting.family.distribution)
        return Objective(problem, penalties, setting.criterion(self.frame, self.y, found.unpenalised, found.log_volume))

    def _search(self, sp: Floats) -> Point | ThetaPoint:
        """A smooth that contains others can hold their effects in a valley that no single parameter leads out of."""
        objective = self._objective(sp, self.setting)
        _, medians, greatest = objective.penalties.balances
        contains = [any(map(each.contains, self.smooths)) for each in self.smooths for _ in each.diagonals]
        found = self._search_from(objective, sp, medians)
        if (is_outer := np.array(contains, bool)[np.isnan(sp)]).any():
            other = self._search_from(objective, sp, np.where(is_outer, greatest + _NEARLY_REMOVED, medians))
            return other if other.value < found.value and is_minimum(other) else found
        return found

    def _search_from(self, objective: Objective, sp: Floats, start: Floats) -> Point | ThetaPoint:
        penalties = objective.penalties
        for rho in (start, penalties.balances[2], penalties.bounds[1]):
            first = self.first.solve(penalties.total(rho))
            if (point := objective.at(rho, None if first is None else first.coefficients)) is not None:
                break
        else:
            raise SearchError(
                f"gam found no fit whose means lie within the range of the {self.setting.family.family} family. "
                "Use the family's default link, or fewer terms."
            )
        point = approached(point)
        if self.setting.estimates_theta:
            limits = -12.0, math.log(1e5 * max(1, self.y.mean()))
            return with_best_theta(
                ThetaPoint(lambda theta: self._objective(sp, self.setting.at_theta(theta)), point, 0.0, limits)
            )
        return lowest(point)

    def estimates(self) -> Estimates:
        sp = self._sp(self.weights)
        for _ in range(_MOST_ROUNDS):  # a `df` holds under the final weights, as in local scoring
            reached = self._search(sp)
            point = reached.point if isinstance(reached, ThetaPoint) else reached
            problem, eta, before = point.objective.problem, point.solution.eta, sp
            if not self._targets or isinstance(problem, Quadratic) or eta is None:
                break
            if np.allclose(sp := self._sp(problem.weights_at(eta, True)), before, 1e-6, 0, equal_nan=True):
                break
        else:
            raise SearchError("The smoothing splines' `df` did not settle. Lower them.")
        if not is_minimum(reached):
            raise SearchError(
                f"gam did not reach the minimum of {self.setting.criterion_name}. Use a lower `k`, the family's "
                'default link, or method="REML".'
            )
        sp[np.isnan(sp)] = np.exp(point.rho)
        return self._gathered(reached, point, sp)

    def _gathered(self, reached: Point | ThetaPoint, point: Point, sp: Floats) -> Estimates:
        setting, found, criterion, fit = self.setting, self.coordinates, point.objective.criterion, point.fit
        family, deviance = setting.family, fit.deviance
        if isinstance(reached, ThetaPoint):
            family = setting.at_theta(math.exp(reached.log_theta)).family
        scale = likelihood_scale = setting.scale or self._scale(point)
        curvature = None
        if isinstance(criterion, MarginalLikelihood):
            likelihood_scale = criterion.best_scale(fit.penalised_deviance)
            curvature = _curvature(reached, point, criterion) if len(point.rho) else None
        marginal = MarginalLikelihood(len(self.y), scale, 1, found.unpenalised, True, 0)
        parts = point.quadratic, point.objective.penalties, point.rho, fit.expected_upper, scale, marginal, curvature
        posterior, working = Posterior(found.axes, found.coaxes, *parts), found.axes @ point.solution.coefficients
        working[0] += self.shift
        information = fit.expected_information[: found.unpenalised, : found.unpenalised]
        is_separated = family.distribution.is_discrete and np.linalg.eigvalsh(information).min(initial=1) < 1e-6
        if isinstance(family.distribution, Binomial) and point.solution.eta is not None:
            mean = family.linkinv(point.solution.eta)
            is_separated |= bool(np.minimum(mean, 1 - mean).min() < 1e-15 and deviance < 1)
        predictor, score = LinearPredictor(self.design, found.aliasing, working), criterion.reported(point.value)
        return Estimates(
            predictor, posterior, family, sp, score, open_gradient(reached), deviance, likelihood_scale, is_separated
        )

    def _scale(self, point: Point) -> float:
        """Pearson's estimate, with Fletcher's (2012) correction."""
        df, family = len(self.y) - point.fit.effective_df, self.setting.family
        if point.solution.eta is None:
            return point.solution.deviance / df
        mean = family.linkinv(point.solution.eta)
        pearson = self.frame.weights_or_ones @ ((self.y - mean) ** 2 / family.distribution.variance(mean)) / df
        if family.distribution.lowest < 0:
            return float(pearson)
        return float(
            pearson / max(0.1, 1 + np.mean(family.distribution.variance_elasticity(mean) * (self.y / mean - 1)))
        )


def _curvature(reached: Point | ThetaPoint, point: Point, criterion: MarginalLikelihood) -> Curvature:
    """With an estimated scale, the Hessian gets back the row that profiling took out."""
    hessian = reached.derivatives.hessian
    slopes = reached.slopes if isinstance(reached, ThetaPoint) else point.sensitivity.slopes
    if criterion.scale is not None:
        return Curvature(hessian, slopes)
    deviance = point.fit.penalised_deviance
    mixed = point.sensitivity.penalised_deviance().gradient / (-2 * criterion.best_scale(deviance) * criterion.gamma)
    row = np.append(mixed, own := criterion.scale_curvature(deviance))
    return Curvature(np.pad(hessian, (0, 1)) + np.outer(row, row) / own, np.pad(slopes, ((0, 1), (0, 0))))


def _sp_for_df(smooth: Smooth, triangle: Floats) -> float:
    """The penalty at which the smooth alone has a trace of its df + 1. `triangle` is of its columns and a constant."""
    from scipy.optimize import brentq  # slow to import

    (diagonal,), columns, df = smooth.diagonals, triangle[:, :-1] @ smooth.axes, smooth.specification.df or 1
    ordered = np.column_stack(
        [triangle[:, -1], columns[:, diagonal == 0], columns[:, diagonal > 0] / np.sqrt(diagonal[diagonal > 0])]
    )
    strengths = np.linalg.svd(upper_factor(ordered)[2:, 2:], compute_uv=False) ** 2

    def excess(rho: float) -> float:
        return 1 + float((strengths / (strengths + math.exp(rho))).sum()) - df

    low, high = math.log(strengths[-1] + 1e-30 * strengths[0]) - 20, math.log(strengths[0]) + 25
    return math.exp(low if excess(low) <= 0 else high if excess(high) >= 0 else brentq(excess, low, high))
