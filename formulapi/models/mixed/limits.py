"""Confidence limits of the standard deviations, correlations and fixed effects: by profile and parametric bootstrap."""

import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
from scipy import special

from ..._support.arrays import Floats
from ..._support.caller import warn
from ..._support.errors import FormulapiError
from ..._support.progress import progress
from ...numerics.profile import SearchError
from .model import MixedModel
from .solver.region import ProfileRegion

_MOST_LOST = 0.2  # of the resamples


class Spread(NamedTuple):
    """A standard deviation, or if `first` and `second` differ a correlation, of one term's effects."""

    term: int
    first: int
    second: int


@dataclass(frozen=True, eq=False)
class Parameters:
    """The reported parameters, in lme4's order, as functions of the likelihood's own."""

    model: MixedModel

    @cached_property
    def spreads(self) -> list[Spread]:
        found = []
        for place, term in enumerate(self.model.random.in_order()):
            columns = range(len(term.names))
            found += [Spread(place, a, a) for a in columns]
            found += [Spread(place, a, b) for a, b in itertools.combinations(columns, 2)]
        return found

    @property
    def variance_count(self) -> int:
        return len(self.spreads) + self.model.has_residual_variance

    def names(self, are_numbered: bool) -> list[str]:
        terms, names = self.model.random.in_order(), []
        for number, (place, a, b) in enumerate(self.spreads, 1):
            own = terms[place].names
            spelled = f"sd_{own[a]}" if a == b else f"cor_{own[b]}.{own[a]}"
            names.append(f".sig{number:02}" if are_numbered else f"{spelled}|{terms[place].grouping.name}")
        residual = [".sigma" if are_numbered else "sigma"] * self.model.has_residual_variance
        return [*names, *residual, *self.model.design.column_names]

    def value(self, place: int, at: Floats) -> float:
        """A parameter's value; for a standard deviation its square, which is smooth at zero."""
        model = self.model
        variance = (model.scaling.unit * np.exp(at[-1])) ** 2 if model.has_residual_variance else 1.0
        if place >= self.variance_count:
            solved = at[model.random.roots.count :][: model.rank]
            original = model.design.shifts.original_coefficients(model.scaling.working(solved))
            return float(model.scaling.basis.reported(original)[place - self.variance_count])
        if place == len(self.spreads):
            return float(variance)
        term, a, b = self.spreads[place]
        root = model.random.original_roots(at)[term]
        if a == b:
            return float(root[a] @ root[a] * variance)
        sizes = math.sqrt(root[a] @ root[a] * (root[b] @ root[b]))
        return float(np.clip(root[a] @ root[b] / sizes, -1, 1)) if sizes else math.nan

    def apart(self, place: int, near: Floats) -> tuple[float, Callable[[Floats], float]]:
        """`value` as a constant plus a function. A coefficient is linear, and a large one would round its changes."""
        if place < self.variance_count:
            return 0.0, partial(self.value, place)
        origin = self.value(place, near)
        slopes = np.array([self.value(place, at) for at in near + np.eye(len(near))]) - origin
        return origin, lambda at: float(slopes @ (at - near))

    def is_correlation(self, place: int) -> bool:
        return place < len(self.spreads) and self.spreads[place].first != self.spreads[place].second

    def reported(self, places: Sequence[int], values: Floats) -> Floats:
        """The parameters as reported, from a column of `value` for each place."""
        is_square = [place < self.variance_count and not self.is_correlation(place) for place in places]
        return np.where(is_square, np.sqrt(np.abs(values)), values)


def profile_limits(
    parameters: Parameters, places: list[int], level: float, is_restricted: bool = False
) -> tuple[Floats, Floats]:
    """Profile limits. As in lme4 they are by maximum likelihood even after REML, unless `is_restricted`."""
    model, known = parameters.model, dict[tuple[int, int], float]()
    rise = float(special.ndtri((1 - level) / 2)) ** 2
    region = ProfileRegion(*model.likelihood(is_restricted), rise, model.random.roots.count, model.farthest_roots)

    def limit(place: int, sign: int) -> float:
        if (place, sign) in known:
            return known[place, sign]
        if parameters.is_correlation(place):  # where a deviation may vanish, any correlation fits as well
            term, *pair = parameters.spreads[place]
            if not all(limit(parameters.spreads.index(Spread(term, a, a)), -1) for a in pair):
                return sign
        elif math.isnan(parameters.value(place, region.least.parameters)):
            return math.nan
        is_spread = place < len(parameters.spreads)
        origin, change = parameters.apart(place, region.least.parameters)
        found = origin + sign * region.highest(lambda at: sign * change(at), is_rough=is_spread)
        if math.isnan(found):
            other = "profile" if is_restricted else "bootstrap"
            raise SearchError(
                f"The profile of `{parameters.names(True)[place]}` could not be followed. Leave it out with `parm`, "
                f'or use method="{other}".'
            )
        if parameters.is_correlation(place):
            found = sign if sign * found > 1 - 1e-6 else found
        elif is_spread and sign < 0 and found <= 1e-7 * np.nan_to_num(limit(place, 1), posinf=1):
            found = 0.0
        known[place, sign] = found
        return found

    limits = np.array([[limit(place, sign) for sign in (-1, 1)] for place in progress(places, "Profiles")], float)
    lower, upper = parameters.reported(places, limits.reshape(-1, 2).T)
    return lower, upper


def bootstrap_limits(
    parameters: Parameters, count: int, random: np.random.Generator, places: list[int], level: float
) -> tuple[Floats, Floats]:
    """Percentiles of the estimates from data simulated with new groups and new noise."""
    tail = (1 - level) / 2
    if (count + 1) * tail < 1 - 1e-9:
        raise FormulapiError(f"n_boot={count} is too few for this level. Use at least {round(1 / tail)}.")
    drawn = progress(itertools.islice(parameters.model.simulated(random), count), "Bootstrap", count)
    values = np.array([[parameters.value(place, at) for place in places] for at in drawn if at is not None])
    if (lost := count - len(values)) > _MOST_LOST * count:
        raise FormulapiError(f'{lost} of {count} simulated data sets could not be fitted. Use method="profile".')
    if lost:
        warn(f"{lost} of {count} simulated data sets could not be fitted, and are left out.")
    known = [column[~np.isnan(column)] for column in parameters.reported(places, values).T]
    limits = [np.quantile(each, [tail, 1 - tail], method="weibull") if len(each) else [np.nan] * 2 for each in known]
    lower, upper = np.array(limits, float).reshape(-1, 2).T
    return lower, upper
