"""A generalised mixed model's deviance, by Laplace's method or adaptive quadrature (Liu and Pierce 1994)."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import special

from ...._support.arrays import Floats
from ....numerics.irls.distributions import Binomial, Distribution, Poisson
from ....numerics.irls.links import LINKS, Link
from . import stacks
from .coupling import Coupling
from .effects import Grouped, Roots
from .linear import LinearProblem
from .products import Products
from .search import Deviance
from .system import System

_MOST_ITERATIONS, _MOST_HALVINGS = 300, 30
_SETTLED = 1e-10  # a step in the spherical effects
_QUICK = 0.05  # a step over the one before, up to which an earlier factorization serves
_CACHED_NUMBERS = 2**14  # in one array, so that it stays in the processor's cache
_LARGEST_EXPONENT = 500  # so that a score stays finite at a node that has no weight
_DIFFERENCE = 1e-5  # in the linear predictor


class RowFit(NamedTuple):
    deviances: Floats
    scores: Floats  # of the log-likelihood, by the linear predictor
    weights: Floats  # Fisher's


class Mode(NamedTuple):
    spherical: list[Floats]
    eta: Floats
    rows: RowFit
    system: System

    def effects(self) -> list[Floats]:
        return [root @ each for root, each in zip(self.system.roots, self.spherical, strict=True)]


@dataclass(frozen=True, eq=False)
class LaplaceProblem:
    """The parameters are those of `roots`, then the fixed effects."""

    factors: Sequence[Grouped]
    coupling: Coupling
    roots: Roots
    fixed: Floats
    y: Floats
    weights: Floats
    offset: Floats | float
    distribution: Distribution
    link_name: str
    points: int  # of the quadrature; more than 1 needs a single scalar term

    @property
    def link(self) -> Link:
        return LINKS[self.link_name]

    @cached_property
    def rule(self) -> tuple[Floats, Floats]:
        """The Gauss-Hermite nodes, and the logs of their masses over the normal kernel."""
        nodes, masses = special.roots_hermitenorm(self.points)
        return nodes, np.log(masses / math.sqrt(2 * math.pi)) + nodes**2 / 2

    def searched(self) -> Deviance:
        """The deviance, as a function that seeks each mode from the one before."""
        latest: Mode | None = None

        def deviance(parameters: Floats) -> tuple[float, Floats]:
            nonlocal latest
            try:
                mode = self.mode(parameters, latest)
                value, gradient = self._at(mode)
            except np.linalg.LinAlgError:
                value = math.inf
            if not math.isfinite(value):
                return math.inf, np.full(len(parameters), np.nan)
            latest = mode
            return value, gradient

        return deviance

    @np.errstate(all="ignore")
    def mode(self, parameters: Floats, start: Mode | None = None) -> Mode:
        """The conditional mode, by penalised Fisher scoring. Raises LinAlgError if there is none."""
        roots, base = self.roots.of(parameters), self.fixed @ parameters[self.roots.count :] + self.offset

        def tried(spherical: list[Floats]) -> tuple[float, Floats, RowFit]:
            eta = base + self._random_part(roots, spherical)
            rows = self.rows(eta)
            return float(rows.deviances.sum() + sum(np.square(each).sum() for each in spherical)), eta, rows

        def ascent(spherical: list[Floats], rows: RowFit) -> list[Floats]:
            return _plus(self._sums(roots, rows.scores), spherical, -1)

        spherical: list[Floats] = start.spherical if start else [np.zeros((x.width, x.count)) for x in self.factors]
        value, eta, rows = tried(spherical)
        system, gradient, size = start.system if start else None, ascent(spherical, rows), 1.0
        for _ in range(_MOST_ITERATIONS if math.isfinite(value) else 0):
            if system is None or not _SETTLED <= _largest(step := system.solve(gradient)) < _QUICK * min(size, 1):
                system = System(Products.of(self.factors, self.coupling, rows.weights, np.zeros((0, len(eta)))), roots)
                step = system.solve(gradient)
            if (size := _largest(step)) < _SETTLED:
                return Mode(spherical, eta, rows, system)
            for halvings in range(_MOST_HALVINGS):
                found = tried(moved := _plus(spherical, step, 0.5**halvings))
                # Off the canonical link, scoring can swing about the mode by too little for the deviance to show.
                overshoots = _dot(following := ascent(moved, found[2]), step) < -0.6 * _dot(gradient, step)
                if found[0] <= value + 1e-11 * (1 + value) and not overshoots:
                    break
            else:
                break
            spherical, (value, eta, rows), gradient = moved, found, following
        if start is not None:  # a far start must not decide that there is no mode
            return self.mode(parameters)
        raise np.linalg.LinAlgError

    def linearised(self, mode: Mode) -> LinearProblem:
        """The weighted regression of the last step of scoring."""
        working = mode.eta - self.offset + mode.rows.scores / mode.rows.weights
        return LinearProblem.of(self.factors, self.roots, self.fixed, working, mode.rows.weights, True)

    def rows(self, eta: Floats) -> RowFit:
        mean, scores, weights = self._scoring(eta)
        is_valid = (self.distribution.lowest < mean) & (mean < self.distribution.highest)
        if self.link.needs_positive:
            is_valid &= eta > 0
        deviances = self.weights * self.distribution.unit_deviance(self.y, mean)
        return RowFit(deviances if is_valid.all() else np.where(is_valid, deviances, np.inf), scores, weights)

    def _scoring(self, eta: Floats) -> tuple[Floats, Floats, Floats]:
        mean = self.link.inverse(eta)
        slope = self.link.slope(eta, mean)
        ratio = self.weights * slope / self.distribution.variance(mean)
        return mean, ratio * (self.y - mean), ratio * slope

    def _random_part(self, roots: Sequence[Floats], spherical: Sequence[Floats]) -> Floats:
        parts = zip(self.factors, roots, spherical, strict=True)
        return np.asarray(sum(factor.times(root @ each) for factor, root, each in parts))

    def _sums(self, roots: Sequence[Floats], values: Floats) -> list[Floats]:
        return [root @ factor.sums(values) for factor, root in zip(self.factors, roots, strict=True)]

    @np.errstate(all="ignore")
    def _at(self, mode: Mode) -> tuple[float, Floats]:
        """The gradient adds, to what holds at a fixed mode, the change in the weights as the mode moves."""
        system, roots = mode.system, mode.system.roots
        (_, *above), (_, *below) = (self._scoring(mode.eta + move) for move in (_DIFFERENCE, -_DIFFERENCE))
        score_derivatives, weight_derivatives = ((a - b) / (2 * _DIFFERENCE) for a, b in zip(above, below, strict=True))
        sums = [factor.sums(mode.rows.scores) for factor in self.factors]
        through_weights = system.leverages(self.factors) * weight_derivatives
        if self.points == 1:
            value = mode.rows.deviances.sum() + _dot(mode.spherical, mode.spherical) + system.log_determinant
            by_eta, by_root, by_mode = -2 * mode.rows.scores, system.gradients(system.rest_inverse), None
            by_root = [each - 2 * own @ u.T for each, own, u in zip(by_root, sums, mode.spherical, strict=True)]
        else:
            value, by_eta, by_root, by_mode, shares = self._quadrature(mode)
            through_weights *= shares[self.factors[0].codes]
        right = self._sums(roots, through_weights)
        adjoint = self._by_observed_information(
            mode, right if by_mode is None else [right[0] + by_mode], -score_derivatives
        )
        through_weights += score_derivatives * self._random_part(roots, adjoint)
        by_root = [
            each + factor.sums(through_weights) @ u.T + own @ v.T
            for each, factor, u, own, v in zip(by_root, self.factors, mode.spherical, sums, adjoint, strict=True)
        ]
        return float(value), np.append(self.roots.gathered(by_root), (by_eta + through_weights) @ self.fixed)

    def _by_observed_information(self, mode: Mode, right: list[Floats], observed: Floats) -> list[Floats]:
        """Solve by conjugate gradients, preconditioned by Fisher's information. A canonical link takes one step."""
        roots, found = mode.system.roots, [np.zeros_like(each) for each in right]
        direction = mode.system.solve(right)
        first = size = _dot(right, direction)
        for _ in range(_MOST_ITERATIONS):
            if size <= 1e-18 * first:
                break
            image = _plus(self._sums(roots, observed * self._random_part(roots, direction)), direction, 1)
            length = size / _dot(direction, image)
            found, right = _plus(found, direction, length), _plus(right, image, -length)
            solved = mode.system.solve(right)
            size, before = _dot(right, solved), size
            direction = _plus(solved, direction, size / before)
        return found

    def _shifted(self, mode: Mode, shifts: Floats) -> tuple[Floats, Floats]:
        """The rows' deviances and scores away from the mode. A canonical link's come from the cumulant function."""
        if self.link_name == "logit" and isinstance(self.distribution, Binomial):
            inverse_mean = 1 + np.exp(negated := -mode.eta - shifts)
            halves = np.log(inverse_mean) + (self.y - 1) * negated + self._saturated_binomial
            return 2 * self.weights * halves, self.weights * (self.y - 1 / inverse_mean)
        if self.link_name == "log" and isinstance(self.distribution, Poisson):
            rises = mode.rows.weights * np.expm1(np.minimum(shifts, _LARGEST_EXPONENT))  # in the expected counts
            return mode.rows.deviances + 2 * (rises - self.weights * self.y * shifts), mode.rows.scores - rises
        return self.rows(mode.eta + shifts)[:2]

    @cached_property
    def _saturated_binomial(self) -> Floats:
        return special.xlogy(self.y, self.y) + special.xlogy(1 - self.y, 1 - self.y)

    def _quadrature(self, mode: Mode) -> tuple[float, Floats, list[Floats], Floats, Floats]:
        """The deviance, and its derivatives by the predictor, the root, the modes and the log determinants."""
        (factor,), root, centres = self.factors, mode.system.roots[0].item(), mode.spherical[0][0]
        information = mode.system.products.reduced[0, 0] ** 2
        widths = (1 + root**2 * information) ** -0.5
        nodes, log_masses = self.rule
        places, row_widths = centres + np.outer(nodes, widths), factor.times(root * widths[None])
        (deviances, sums), scores = np.empty((2, *places.shape)), np.empty((len(nodes), len(self.y)))
        size = max(_CACHED_NUMBERS // len(self.y), 1)
        for batch in (slice(start, start + size) for start in range(0, len(nodes), size)):
            by_row, scores[batch] = self._shifted(mode, nodes[batch, None] * row_widths)
            deviances[batch] = stacks.summed(by_row, factor.codes, factor.count)
            sums[batch] = stacks.summed(scores[batch] * factor.columns, factor.codes, factor.count)
        logs = log_masses[:, None] - (deviances + places**2) / 2
        masses = np.exp(logs - (highest := logs.max(axis=0)))
        totals, posterior = highest + np.log(masses.sum(axis=0)), masses / masses.sum(axis=0)
        by_place = 2 * posterior * (places - root * sums)
        shares = 1 - widths / 2 * (nodes @ by_place)
        by_eta = -2 * np.einsum("kn,kn->n", posterior.take(factor.codes, axis=1), scores)
        by_root = 2 * root * shares @ (information * widths**2) - 2 * (posterior * sums * places).sum()
        value = -2 * float(totals.sum() + np.log(widths).sum())
        return value, by_eta, [np.full((1, 1), by_root)], by_place.sum(axis=0)[None], shares


def _plus(left: Sequence[Floats], right: Sequence[Floats], multiple: float) -> list[Floats]:
    return [a + multiple * b for a, b in zip(left, right, strict=True)]


def _largest(step: Sequence[Floats]) -> float:
    return float(max(np.abs(each).max() for each in step))


def _dot(left: Sequence[Floats], right: Sequence[Floats]) -> float:
    return float(sum(np.vdot(a, b) for a, b in zip(left, right, strict=True)))
