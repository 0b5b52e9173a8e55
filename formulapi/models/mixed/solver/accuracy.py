"""Checks the approximate likelihood of a generalised mixed model against its integrals, taken on a fine grid.

Where a group's responses are all 0 or all 1, its effect is bounded on one side only. If the effects are large, the
integrand is then far from normal, and the approximation has a maximum that the likelihood lacks (Joe 2008).
"""

import numpy as np

from ...._support.arrays import Floats, float_errors
from .effects import Grouped
from .laplace import LaplaceProblem, Mode

_GRID = np.linspace(-4, 4, 321)  # its sinh is fine near the mode, and reaches far into the tails
LARGE_DEVIATION = 3  # on the scale of the link; smaller ones are not checked
_MOST_ERROR = 0.1  # in a level's log-likelihood, for one point. Beyond it, estimates are off by a third or more.
_MOST_SHARE = 0.2  # of the levels


def misjudged_factor(problem: LaplaceProblem, parameters: Floats) -> int | None:
    """A factor whose integrals are overstated, along some axis of its effects with the other effects at their modes."""
    sizes = [np.linalg.norm(root, 2) for root in problem.roots.of(parameters)]
    if max(sizes) <= LARGE_DEVIATION:
        return None
    try:
        mode = problem.mode(parameters)
    except np.linalg.LinAlgError:  # so far out that the mode is found only from one nearby
        return int(np.argmax(sizes))
    rules = problem.rule, (np.sinh(_GRID), np.log(np.cosh(_GRID) * (_GRID[1] - _GRID[0]) / np.sqrt(2 * np.pi)))
    for place, (factor, root) in enumerate(zip(problem.factors, mode.system.roots, strict=True)):
        deviations, axes = np.linalg.eigh(root)
        for axis in axes.T[np.abs(deviations) > LARGE_DEVIATION]:
            along = Grouped(factor.codes, factor.count, axis[None] @ root @ factor.columns)
            used, exact = (_log_integrals(problem, mode, along, axis @ mode.spherical[place], *rule) for rule in rules)
            if np.mean(used - exact > _MOST_ERROR / problem.points**0.5) > _MOST_SHARE:
                return place
    return None


def separates(problem: LaplaceProblem, parameters: Floats) -> bool:
    """Whether the fixed and random effects classify every binary response rightly (Albert and Anderson 1984)."""
    try:
        means = problem.mode(parameters).rows.mean
    except np.linalg.LinAlgError:
        return True
    return problem.distribution.highest == 1 and np.array_equal(np.round(means), problem.y)


@float_errors(all="ignore")
def _log_integrals(
    problem: LaplaceProblem, mode: Mode, along: Grouped, centres: Floats, nodes: Floats, log_masses: Floats
) -> Floats:
    widths = (1 + along.sums(mode.rows.weights * along.columns[0])) ** -0.5
    total, unit = np.full(along.count, -np.inf), along.times(widths)
    for node, log_mass in zip(nodes, log_masses, strict=True):
        rows = problem.weights * problem.distribution.unit_deviance(
            problem.y, problem.link.inverse(mode.rows.eta + node * unit)
        )
        deviances = np.bincount(along.codes, rows, along.count) + (centres + node * widths[0]) ** 2
        total = np.logaddexp(total, log_mass - np.fmin(deviances, np.inf) / 2)
    return total
