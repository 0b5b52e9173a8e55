"""The incidental parameter bias of a binomial model's slopes, and Fernández-Val and Weidner's (2016) correction.

With F the inverse link, w the working weights and x the regressors less their effects, the bias is

    -(Σ w x x')⁻¹ Σ w x v F''/F' / 2

where v is the variance of the row's estimated effects. The regressors must be strictly exogenous.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...._support.arrays import Floats
from ...._support.errors import FormulapiError
from ....intervals.frequency_weights import are_whole
from .absorber import Projection
from .codes import Codes
from .irls import GlmProblem, Maximum, derivative
from .regression import Columns, Regression

_MOST_BIAS = 0.4  # as a share of the slopes
# The expansion fails for a level that its regressors all but separate: its variance has no bound, yet it adds nothing
# to the slopes. In a logit of two periods the exact bias is that of a variance from one to two trials at even odds.
_FEWEST_TRIALS = 1.5


class Correction(NamedTuple):
    uncorrected_mean: Floats  # at the maximum of the likelihood
    remainder: Floats  # the likely size of the bias that is left in the slopes that were kept


def corrected(
    problem: GlmProblem, maximum: Maximum, columns: Columns, has_fixed_dispersion: bool
) -> tuple[Maximum, Correction]:
    """The slopes less their bias, with the effects that are likeliest for them. The deviance stays the least."""
    assert problem.absorber is not None
    regression = maximum.regression
    relative = _relative_variances(problem, maximum, has_fixed_dispersion)
    table, bias = regression.table, _bias(problem, maximum, relative)
    bias_squares, slope_squares = (
        regression.sum_of_squares(np.append(each, 0)) for each in (bias, maximum.coefficients)
    )
    dispersion = float(np.average(relative, weights=regression.weights))
    if (share := (bias_squares / (max(slope_squares, dispersion) or 1)) ** 0.5) > _MOST_BIAS:
        raise FormulapiError(
            "The fixed effects have too few trials each: the slopes' bias is too large to correct (incidental "
            "parameters). Use clogit, glmer or feols; or small_sample=False for fixest's biased estimates."
        )
    refitted = problem.with_slopes_held(maximum.eta - table[:, :-1] @ bias)
    effects = maximum.effects.copy()
    effects[:, -1] += effects[:, :-1] @ bias + refitted.effects[:, -1]
    weights, table[:, -1] = problem.linearised(refitted.eta, refitted.mean)
    effects[:, :-1] += Projection(problem.absorber, weights).absorb(table)[:, :-1]
    regression = Regression.of(table, weights, columns, maximum.floors)
    found = maximum._replace(
        regression=regression,
        coefficients=maximum.coefficients - bias,
        effects=effects,
        eta=refitted.eta,
        mean=refitted.mean,
    )
    # The expansion's next term is smaller by about the same share; in simulations, by half of it.
    return found, Correction(maximum.mean, bias[regression.factorization.kept] * share / 2)


def _bias(problem: GlmProblem, maximum: Maximum, relative: Floats) -> Floats:
    """The paper's formula. The same expansion gives sampling weights a further term, which is zero for the logit."""
    link, regression, mean = problem.link, maximum.regression, maximum.mean
    weights = regression.weights
    assert problem.absorber is not None
    assert weights is not None
    curvature = derivative(lambda eta: np.log(link.slope(eta, link.inverse(eta))), maximum.eta)  # F''/F'
    noncanonical = curvature - link.slope(maximum.eta, mean) * (1 - 2 * mean) / (mean * (1 - mean))
    even = np.array([0.5])
    most_variance = even * (1 - even) / link.slope(link.apply(even), even) ** 2 / _FEWEST_TRIALS
    terms = np.zeros(len(mean))
    for factor in _finest(problem.absorber.factors):
        information = factor.totals(weights)[factor.of_row]
        variance = factor.totals(weights * relative)[factor.of_row] / information**2
        term = noncanonical * (relative / information - variance) - curvature * variance / 2
        terms += term * most_variance / np.maximum(variance, most_variance)
    root = regression.factorization.root
    return np.asarray(root @ (root.T @ ((weights * terms) @ regression.table[:, :-1])))


def _relative_variances(problem: GlmProblem, maximum: Maximum, has_fixed_dispersion: bool) -> Floats:
    """The variance of each row's score, over its working weight."""
    y, regression = problem.y, maximum.regression
    weights = np.ones(len(y)) if problem.weights is None else problem.weights
    if has_fixed_dispersion and are_whole(weights) and are_whole(weights * y) and weights.min() > 0.5:  # trials
        return np.ones(len(y))
    if ((y == 0) | (y == 1)).all():  # sampling weights
        return weights
    assert problem.absorber is not None
    return np.full(len(y), regression.residual_sum / max(len(y) - regression.rank - problem.absorber.rank, 1))


def _finest(factors: Sequence[Codes]) -> list[Codes]:
    """A factor adds no effects to one that is nested in it."""
    finest: list[Codes] = []
    for factor in sorted(factors, key=lambda each: -each.size):
        if not any(each.is_nested_in(factor) for each in finest):
            finest.append(factor)
    return finest
