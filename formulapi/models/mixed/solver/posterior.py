"""A draw of the random effects given the data, at the estimated parameters."""

from collections.abc import Sequence

import numpy as np

from ...._support.arrays import Floats, float_errors
from .coupling import Coupling
from .effects import Grouped
from .laplace import LaplaceProblem, RowFit
from .products import Products
from .system import System

_SWEEPS = 30


def normal_errors(
    factors: Sequence[Grouped], roots: Sequence[Floats], weights: Floats, random: np.random.Generator
) -> list[Floats]:
    """Spherical effects less their modes, by perturbing the normal equations (Papandreou and Yuille 2010)."""
    system = System(Products.of(factors, Coupling(factors, 0), weights, np.zeros((0, len(weights)))), roots)
    noise = np.sqrt(weights) * random.standard_normal(len(weights))
    pairs = zip(factors, roots, strict=True)
    return system.solve([root @ z.sums(noise) + random.standard_normal((z.width, z.count)) for z, root in pairs])


@float_errors(all="ignore")
def drawn_predictor(problem: LaplaceProblem, parameters: Floats, random: np.random.Generator) -> Floats:
    """The linear predictor: from Laplace's normal, then Metropolis steps in all the levels of a factor at once."""
    mode = problem.mode(parameters)
    parts = list(zip(problem.factors, mode.system.roots, strict=True))
    errors = normal_errors(problem.factors, mode.system.roots, mode.rows.weights, random)
    eta = mode.rows.eta + sum(factor.times(root @ each) for (factor, root), each in zip(parts, errors, strict=True))
    spherical: list[Floats] = [centre + each for centre, each in zip(mode.spherical, errors, strict=True)]
    if not np.isfinite(deviances := RowFit(problem, eta).deviances).all():  # a mean has left the link's range
        eta, spherical, deviances = mode.rows.eta, [each.copy() for each in mode.spherical], mode.rows.deviances
    scales = [(1 + root**2 @ factor.information(mode.rows.weights)) ** -0.5 for factor, root in parts]
    for _ in range(_SWEEPS):
        for (factor, root), effects, scale in zip(parts, spherical, scales, strict=True):
            step = 2 / factor.width**0.5 * scale * random.standard_normal(scale.shape)
            tried = RowFit(problem, moved := eta + factor.times(root @ step)).deviances
            rise = np.bincount(factor.codes, tried - deviances, factor.count) + (step * (2 * effects + step)).sum(0)
            is_taken = rise < 2 * random.standard_exponential(factor.count)
            effects += step * is_taken
            eta, deviances = np.where(is_taken[factor.codes], [moved, tried], [eta, deviances])
    return np.asarray(eta)
