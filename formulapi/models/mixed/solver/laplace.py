"""A generalised mixed model's deviance, by Laplace's method or adaptive quadrature (Liu and Pierce 1994)."""

import contextlib
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import special

from ...._support.arrays import Flags, Floats, float_errors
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
_ROUNDING = 1 + 1e-11
_MANY_LEVELS = 50
_SLIGHT = 0.01  # an expected fall in the deviance, up to which the slopes alone judge a step
_CACHED_NUMBERS = 2**14  # in one array, so that it stays in the processor's cache
_LARGEST_EXPONENT = 350  # so that a score stays finite at a node that has no weight
_DIFFERENCE = 1e-5  # in the linear predictor

# Nodes × levels: the deviances and the sums of the scores. Then each row's mean score, given the nodes' probabilities.
AtNodes = tuple[Floats, Floats, Callable[[Floats], Floats]]


class RowFit:
    """The rows at a linear predictor: their scores, Fisher's weights, and on demand their deviances."""

    def __init__(self, problem: "LaplaceProblem", eta: Floats) -> None:
        self.problem, self.eta, self.mean = problem, eta, (mean := problem.link.inverse(eta))
        slope, ratio = problem.link.slope(eta, mean), problem.weights
        if not problem.is_canonical:
            ratio = ratio * slope / problem.distribution.variance(mean)
        self.scores, self.weights = ratio * (problem.y - mean), ratio * slope

    @cached_property
    def is_valid(self) -> Flags:
        distribution = self.problem.distribution
        is_valid = (distribution.lowest < self.mean) & (self.mean < distribution.highest)
        return is_valid & (self.eta > 0) if self.problem.link.needs_positive else is_valid

    @cached_property
    def deviances(self) -> Floats:
        deviances = self.problem.weights * self.problem.distribution.unit_deviance(self.problem.y, self.mean)
        return deviances if self.is_valid.all() else np.where(self.is_valid, deviances, np.inf)

    def derivatives(self) -> tuple[Floats, Floats]:
        """Of the scores and the weights, by the linear predictor."""
        if self.problem.is_canonical:
            return -self.weights, self.weights * (1 - 2 * self.mean if self.problem.link_name == "logit" else 1)
        above, below = (RowFit(self.problem, self.eta + move) for move in (_DIFFERENCE, -_DIFFERENCE))
        return (above.scores - below.scores) / (2 * _DIFFERENCE), (above.weights - below.weights) / (2 * _DIFFERENCE)


class Mode(NamedTuple):
    spherical: list[Floats]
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
    def is_canonical(self) -> bool:
        return (type(self.distribution), self.link_name) in ((Binomial, "logit"), (Poisson, "log"))

    @cached_property
    def rule(self) -> tuple[Floats, Floats]:
        """The Gauss-Hermite nodes, and the logs of their masses over the normal kernel."""
        nodes, masses = special.roots_hermitenorm(self.points)
        return nodes, np.log(masses / math.sqrt(2 * math.pi)) + nodes**2 / 2

    def searched(self, latest: Mode | None = None) -> Deviance:
        """The deviance, as a function that seeks each mode from the one before."""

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

    @float_errors(all="ignore")
    def mode(self, parameters: Floats, start: Mode | None = None) -> Mode:
        """The conditional mode, by penalised Fisher scoring. Raises LinAlgError if there is none."""
        roots, base = self.roots.of(parameters), self.fixed @ parameters[self.roots.count :] + self.offset

        def tried(spherical: list[Floats]) -> tuple[list[Floats], RowFit, list[Floats]]:
            rows = RowFit(self, base + self._random_part(roots, spherical))
            return spherical, rows, _plus(self._sums(roots, rows.scores), spherical, -1)

        zeros: list[Floats] = [np.zeros((each.width, each.count)) for each in self.factors]
        (spherical, rows, gradient), size = tried(start.spherical if start else zeros), 1.0
        system = start.system if start else None
        for _ in range(_MOST_ITERATIONS if rows.is_valid.all() else 0):
            if system is None or not _SETTLED <= _largest(step := system.solve(gradient)) < _QUICK * min(size, 1):
                system = System(Products.of(self.factors, self.coupling, rows.weights, np.zeros((0, len(base)))), roots)
                step = system.solve(gradient)
            if (size := _largest(step)) < _SETTLED:
                return Mode(spherical, rows, system)
            fall = _dot(gradient, step)
            for halvings in range(_MOST_HALVINGS):
                moved, found, following = tried(_plus(spherical, step, 0.5**halvings))
                # Off the canonical link, scoring can swing about the mode by too little for the deviance to show.
                is_short = found.is_valid.all() and _dot(following, step) >= -0.6 * fall
                if is_short and (fall < _SLIGHT or _penalised(moved, found) <= _penalised(spherical, rows) * _ROUNDING):
                    break
            else:
                break
            spherical, rows, gradient = moved, found, following
        if start is not None:  # a far start must not decide that there is no mode
            return self.mode(parameters)
        raise np.linalg.LinAlgError

    def linearised(self, mode: Mode) -> LinearProblem:
        """The weighted regression of the last step of scoring."""
        working = mode.rows.eta - self.offset + mode.rows.scores / mode.rows.weights
        return LinearProblem.of(self.factors, self.roots, self.fixed, working, mode.rows.weights, True)

    def nearer(self, start: Floats) -> tuple[Floats, Mode | None]:
        """A better start if every factor has many levels, from the linearised model (Schall 1991); and its mode."""
        if min(each.count for each in self.factors) >= _MANY_LEVELS:
            with contextlib.suppress(np.linalg.LinAlgError):
                linear = self.linearised(mode := self.mode(start))
                found = np.append(roots := linear.start(), linear.solve(roots).fixed)
                return found, self.mode(found, mode)
        return start, None

    def _random_part(self, roots: Sequence[Floats], spherical: Sequence[Floats]) -> Floats:
        parts = zip(self.factors, roots, spherical, strict=True)
        return np.asarray(sum(factor.times(root @ each) for factor, root, each in parts))

    def _sums(self, roots: Sequence[Floats], values: Floats) -> list[Floats]:
        return [root @ factor.sums(values) for factor, root in zip(self.factors, roots, strict=True)]

    @float_errors(all="ignore")
    def _at(self, mode: Mode) -> tuple[float, Floats]:
        """The gradient adds, to what holds at a fixed mode, the change in the weights as the mode moves."""
        system, roots = mode.system, mode.system.roots
        score_derivatives, weight_derivatives = mode.rows.derivatives()
        sums = [factor.sums(mode.rows.scores) for factor in self.factors]
        through_weights = system.leverages(self.factors) * weight_derivatives
        if self.points == 1:
            value = _penalised(mode.spherical, mode.rows) + system.log_determinant
            by_eta: Floats = -2 * mode.rows.scores
            by_root, by_mode = system.gradients(system.rest_inverse), None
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
        """Solve by conjugate gradients, preconditioned by Fisher's information, which a canonical link's is."""
        roots, found = mode.system.roots, [np.zeros_like(each) for each in right]
        direction = mode.system.solve(right)
        if self.is_canonical:
            return direction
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

    def _at_nodes(self, rows: RowFit, shifts: Floats) -> AtNodes:
        """With each level's effect moved by its `shifts`."""
        (factor,), scores = self.factors, np.empty((len(shifts), len(self.y)))
        deviances, sums = np.empty((2, *shifts.shape))
        for batch in self._batches:
            moved = RowFit(self, rows.eta + shifts[batch].take(factor.codes, axis=1) * factor.columns)
            scores[batch] = np.where(moved.deviances < math.exp(_LARGEST_EXPONENT), moved.scores, 0)
            deviances[batch], sums[batch] = map(self._by_level, (moved.deviances, scores[batch] * factor.columns))
        return deviances, sums, lambda posterior: self._mean_over_nodes(posterior, scores)

    def _counts_at_nodes(self, rows: RowFit, shifts: Floats) -> AtNodes:
        """An intercept multiplies all the expected counts of its level alike."""
        deviances, sums, expected = map(self._by_level, (rows.deviances, rows.scores, rows.weights))
        rises = np.expm1(shifts)
        return (
            deviances + 2 * (expected * (rises - shifts) - sums * shifts),
            sums - expected * rises,
            lambda posterior: rows.scores - rows.weights * (posterior * rises).sum(axis=0).take(self.factors[0].codes),
        )

    def _odds_at_nodes(self, rows: RowFit, shifts: Floats) -> AtNodes:
        """An intercept multiplies all the odds of its level alike."""
        odds, multiples = np.exp(eta := rows.eta.clip(-_LARGEST_EXPONENT, _LARGEST_EXPONENT)), np.exp(shifts)
        (logs, sums), failures = np.empty((2, *shifts.shape)), np.empty((len(shifts), len(eta)))  # that are expected
        for batch in self._batches:
            totals = 1 + odds * multiples[batch].take(self.factors[0].codes, axis=1)
            logs[batch] = self._by_level(self.weights * np.log(totals))
            sums[batch] = self._by_level(np.divide(self.weights, totals, out=failures[batch]))
        successes = self.weights * self.y
        seen, halves = self.weights - successes, logs + self._by_level(self._saturated_binomial - successes * eta)
        return (
            2 * (halves - self._by_level(successes) * shifts),
            sums - self._by_level(seen),
            lambda posterior: self._mean_over_nodes(posterior, failures) - seen,
        )

    @cached_property
    def _saturated_binomial(self) -> Floats:
        return self.weights * (special.xlogy(self.y, self.y) + special.xlogy(1 - self.y, 1 - self.y))

    @cached_property
    def _batches(self) -> list[slice]:
        size = max(_CACHED_NUMBERS // len(self.y), 1)
        return [slice(start, start + size) for start in range(0, self.points, size)]

    def _by_level(self, values: Floats) -> Floats:
        return stacks.summed(values, self.factors[0].codes, self.factors[0].count)

    def _mean_over_nodes(self, posterior: Floats, values: Floats) -> Floats:
        codes = self.factors[0].codes
        return np.asarray(
            sum(np.einsum("kn,kn->n", posterior[at].take(codes, axis=1), values[at]) for at in self._batches)
        )

    def _quadrature(self, mode: Mode) -> tuple[float, Floats, list[Floats], Floats, Floats]:
        """The deviance, and its derivatives by the predictor, the root, the modes and the log determinants."""
        (factor,), root, centres = self.factors, mode.system.roots[0].item(), mode.spherical[0][0]
        information = mode.system.products.reduced[0, 0] ** 2
        widths = (1 + root**2 * information) ** -0.5
        nodes, log_masses = self.rule
        places, shifts = centres + np.outer(nodes, widths), np.outer(nodes, root * widths)
        at_nodes = self._at_nodes
        if self.is_canonical and (factor.columns == 1).all():
            at_nodes = self._odds_at_nodes if self.link_name == "logit" else self._counts_at_nodes
            shifts = np.minimum(shifts, _LARGEST_EXPONENT)
        deviances, sums, mean_scores = at_nodes(mode.rows, shifts)
        logs = log_masses[:, None] - (deviances + places**2) / 2
        masses = np.exp(logs - (highest := logs.max(axis=0)))
        totals, posterior = highest + np.log(masses.sum(axis=0)), masses / masses.sum(axis=0)
        by_place = 2 * posterior * (places - root * sums)
        shares = 1 - widths / 2 * (nodes @ by_place)
        by_eta = -2 * mean_scores(posterior)
        by_root = 2 * root * shares @ (information * widths**2) - 2 * (posterior * sums * places).sum()
        value = -2 * float(totals.sum() + np.log(widths).sum())
        return value, by_eta, [np.full((1, 1), by_root)], by_place.sum(axis=0)[None], shares


def _penalised(spherical: Sequence[Floats], rows: RowFit) -> float:
    return float(rows.deviances.sum()) + _dot(spherical, spherical)


def _plus(left: Sequence[Floats], right: Sequence[Floats], multiple: float) -> list[Floats]:
    return [a + multiple * b for a, b in zip(left, right, strict=True)]


def _largest(step: Sequence[Floats]) -> float:
    return float(max(np.abs(each).max() for each in step))


def _dot(left: Sequence[Floats], right: Sequence[Floats]) -> float:
    return float(sum(np.vdot(a, b) for a, b in zip(left, right, strict=True)))
