"""The search for a glm's maximum, wherever its rows are. It starts and stops as R documents."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Generic, NamedTuple, Protocol, Self, TypeVar

import numpy as np

from ..._support.arrays import Flags, Floats, Integers
from ..linear.aliasing import Factorization
from ..profile import HeldMinimum, SearchError
from .barrier import NoRoomError
from .deviance import is_convex, predictor_range
from .distributions import Distribution
from .links import Link
from .restarts import Restarts

R_ITERATIONS = 25
TINY_DEVIANCE = 1e-4
_CAREFUL_ITERATIONS = 300
_MOST_HALVINGS = 50


@dataclass(frozen=True)
class Control:
    epsilon: float = 1e-8
    maxit: int | None = None  # None: R's 25, and then a more careful search

    @property
    def most(self) -> int:
        return self.maxit or _CAREFUL_ITERATIONS


class Step(NamedTuple):
    """The regression that led to a point."""

    weights: Floats
    factorization: Factorization
    is_careful: bool = False
    number: int = 0
    was_cut_short: bool = False


class _Point(Protocol):
    @property
    def coefficients(self) -> Floats | None: ...

    @property
    def deviance(self) -> float: ...


class _Found(_Point, Protocol):
    @property
    def coefficients(self) -> Floats: ...

    @property
    def was_cut_short(self) -> bool: ...


Point = TypeVar("Point", bound=_Point)
Found = TypeVar("Found", bound=_Found)
Deviances = TypeVar("Deviances", float, Floats)


def has_settled(old: Deviances, new: Deviances, epsilon: float, floor: float = 0.1) -> np.ndarray:
    return np.asarray(abs(new - old) < epsilon * (abs(new) + floor))


def is_stuck(new: Deviances, lowest: Deviances) -> bool | Flags:
    """Whether an iteration has settled above an earlier point: far out, where the means are clipped."""
    return new > lowest + 1e-3 * (abs(lowest) + 0.1)


class Scoring(ABC, Generic[Point, Found]):
    """Fisher's scoring, by iteratively reweighted least squares (Nelder and Wedderburn 1972)."""

    distribution: Distribution
    link: Link
    held: Integers | None  # columns whose coefficients stay at zero

    @property
    def is_bounded(self) -> bool:
        """Whether some linear predictors give no valid mean."""
        return any(map(math.isfinite, predictor_range(self.distribution, self.link)))

    def solve(self, control: Control, start: Floats | None = None, start_mean: Floats | None = None) -> Found:
        """R's iteration, and then a look for a lower minimum of the deviance if there can be one."""
        with np.errstate(all="ignore"):
            found = self._descend(self._first_point(start, start_mean), control)
            if self.held is None and (found is not None or control.maxit is None):
                found = self._lowest(found, control)
        if found is None:
            raise SearchError(
                f"The fit did not converge in {control.most} iterations. Try `start` values, a larger `maxit`, the "
                "family's default link, or fewer terms."
            )
        return found

    def _descend(self, first: Point, control: Control, careful: bool = False) -> Found | None:
        """R's plain iteration; if that does not settle, a search that only takes steps that lower the deviance."""
        found, is_valid = None, not math.isnan(first.deviance)
        # A profile that has come to the edge has no iterations of R's to keep.
        is_profile_at_edge = self.held is not None and first.coefficients is not None and self._starts_at_edge(first)
        if is_valid and not is_profile_at_edge:
            most = control.most if careful else control.maxit or R_ITERATIONS
            found = self._iterate(first, control.epsilon, most, careful)
        if self.is_bounded:
            if found is None or found.was_cut_short or self.ends_at_edge(found):
                return self._within(first, found, control.most)
        elif not is_valid:
            raise SearchError("No valid starting values were found. Pass `start`, or use another link.")
        return found if found or careful else self._iterate(first, control.epsilon, control.most, careful=True)

    def _lowest(self, found: Found | None, control: Control) -> Found | None:
        """`found`, unless a descent from elsewhere ends clearly lower."""

        def beats(other: Point | Found) -> bool:
            margin = max(100 * control.epsilon, 1e-6)
            return found is None or other.deviance < found.deviance - margin * (abs(found.deviance) + floor)

        floor = 0.0 if found is None else self._floor(found.deviance)
        # R's iteration can overshoot to where the deviance is flat, and stop. A descent from a constant cannot.
        if found is not None and not self.is_bounded and beats(constant := self._constant_point()):
            found = self._descend(constant, control, careful=True)
        if is_convex(self.distribution, self.link) or math.isnan((known := found or self._constant_point()).deviance):
            return found
        assert known.coefficients is not None
        root = self._factorized(self.prior_triangle()).root
        restarts = self.restarts_near(root, known.coefficients)
        for step in restarts.lower_minima() if root.size else ():
            # What is valid for a sample may take other rows' means out of their range.
            shortened = (self.at(known.coefficients + root @ step * share) for share in (1, 0.97, 0.9, 0.7, 0.4))
            rival = next((point for point in shortened if not math.isnan(point.deviance)), None)
            other = None if rival is None else self._descend(rival, control, careful=True)
            found = other if other is not None and beats(other) else found
        return found

    def is_valid(self, coefficients: Floats) -> bool:
        """Whether every mean is inside the family's range."""
        with np.errstate(all="ignore"):
            return not math.isnan(self.at(coefficients).deviance)

    def held_minimum(self, column: int, deviance: float, allowed: float) -> HeldMinimum:
        """The minimiser for one coefficient's profile, whose limits are where `deviance` has risen by `allowed`."""
        held = np.append(np.zeros(0, int) if self.held is None else self.held, column)

        def minimum(starts: tuple[Floats, ...]) -> tuple[Floats, float]:
            fixed = np.where(np.arange(self.width) == column, starts[0], 0)
            problem = self.holding(held, fixed)
            for start in (starts[0] - fixed, None):
                try:
                    found = problem.solve(Control(1e-10), start)
                except NoRoomError:
                    return fixed, math.inf
                except SearchError:
                    continue
                return found.coefficients + fixed, (found.deviance - deviance) / allowed
            raise SearchError

        return minimum

    def _floor(self, deviance: float) -> float:
        """R adds 0.1 to the deviance before judging a change. In tiny units that would stop the fit at once."""
        if deviance > TINY_DEVIANCE:
            return 0.1
        null_deviance = self._constant_point().deviance
        return min(0.1, 1000 * null_deviance) if null_deviance > 0 else 0.1

    def _iterate(self, point: Point, epsilon: float, most: int, careful: bool) -> Found | None:
        lowest = math.inf
        for iteration in range(1, most + 1):
            weights, found = self._step(point, careful)
            if found is None:
                return None
            new = self.at(found.solve())
            if math.isnan(new.deviance) and point.coefficients is None:
                point = self._constant_point()
            slack = epsilon * (abs(point.deviance) + 0.1)
            ceiling = point.deviance + slack if careful and point.coefficients is not None else math.inf
            is_cut = not new.deviance <= ceiling
            for _ in range(_MOST_HALVINGS):
                if new.deviance <= ceiling or new.coefficients is None or point.coefficients is None:
                    break
                new = self.at((new.coefficients + point.coefficients) / 2)
            if math.isnan(new.deviance) or new.coefficients is None:
                return None
            lowest = min(lowest, new.deviance)
            if has_settled(point.deviance, new.deviance, epsilon, self._floor(new.deviance)):
                if is_stuck(new.deviance, lowest):
                    return None
                end, (moved, size) = self._ending(point, new, Step(weights, found, careful, iteration, is_cut))
                # Some rows may be far from settled by their own deviance, which that of the others can hide.
                if not moved > 10 * epsilon**0.5 * (size + self._floor(new.deviance)):
                    return end
            point = new
        return None

    # What reads the rows

    @property
    @abstractmethod
    def width(self) -> int: ...

    @abstractmethod
    def at(self, coefficients: Floats) -> Point:
        """The point of these coefficients, with a deviance of NaN outside the family's range."""

    @abstractmethod
    def holding(self, held: Integers, fixed: Floats) -> Self:
        """The problem with these columns held, and the predictor of the `fixed` coefficients added to its offset."""

    @abstractmethod
    def prior_triangle(self) -> Floats:
        """The triangle of the columns under the prior weights."""

    @abstractmethod
    def ends_at_edge(self, found: Found) -> bool: ...

    @abstractmethod
    def _starts_at_edge(self, first: Point) -> bool: ...

    @abstractmethod
    def _first_point(self, start: Floats | None, mean: Floats | None) -> Point: ...

    @abstractmethod
    def _constant_point(self) -> Point:
        """The intercept alone, which is valid where R's start or first step may not be."""

    @abstractmethod
    def _step(self, point: Point, careful: bool) -> tuple[Floats, Factorization | None]:
        """The working weights at `point`, and the regression of the working response."""

    @abstractmethod
    def _factorized(self, triangle: Floats) -> Factorization: ...

    @abstractmethod
    def _ending(self, old: Point, new: Point, step: Step) -> tuple[Found, Floats]:
        """The result at `new`; and of the rows that still move, the summed changes in deviance and the deviance."""

    @abstractmethod
    def _within(self, first: Point, plain: Found | None, most: int) -> Found | None:
        """The maximum over the valid means, or the `plain` iteration's if that had reached it."""

    @abstractmethod
    def restarts_near(self, root: Floats, coefficients: Floats) -> Restarts: ...
