"""The covariances that quantreg offers for the coefficients (Koenker 2005, sections 3.4 and 3.9).

Each is returned as a root: a matrix whose product with its own transpose is the covariance.
The sandwich roots of one problem end in the same factor, so the product of two gives their cross-covariance,
apart from the correlation of the two quantiles' scores.
"""

import math
from typing import Any, Literal, get_args

import numpy as np
from scipy import special
from scipy.linalg import lapack

from ..._support.arguments import random_generator, whole_number
from ..._support.arrays import Floats
from ..._support.caller import warn
from ..._support.errors import FormulapiError
from .solver.problem import QuantileProblem, solve_program

StandardErrors = Literal["nid", "iid", "ker", "boot"]
METHODS = get_args(StandardErrors)
_DRAWS_PER_RESAMPLE = 20


def estimate_root(
    problem: QuantileProblem, tau: float, coefficients: Floats, se: str, resamples: Any, seed: Any
) -> Floats:
    width = len(coefficients)
    if se == "boot":
        return problem.root @ _bootstrap_root(problem, tau, whole_number("R", resamples, 2), seed)
    if se == "nid":
        densities = _quotient_densities(problem, tau)
    else:
        residuals = problem.program.weights * problem.exact_difference(problem.response, coefficients)
        densities = _kernel_densities(residuals, tau) if se == "ker" else _common_density(residuals, tau, width)
    weighted, triangle = problem.scores
    curvatures, axes, _ = lapack.dsyev(weighted.T @ (weighted * densities[:, None]))
    if not curvatures[0] > width * np.finfo(float).eps * curvatures[-1]:
        raise too_many_ties(f'"{se}"', tau)
    if crossings := np.count_nonzero(densities == 0) * (se == "nid"):
        warn(
            f"{crossings} non-positive fis: the fits just below and above tau = {tau:g} meet or cross in that many "
            'rows. If these are a large share, use se="boot".'
        )
    return math.sqrt(tau * (1 - tau)) * problem.root @ (axes / curvatures @ (triangle @ axes).T)


def too_many_ties(method: str, tau: float) -> FormulapiError:
    return FormulapiError(
        f"The {method} standard errors at tau = {tau:g} cannot be estimated: the response has too many ties there, "
        'or too few rows lie beyond that quantile. Use se="boot" in summary or vcov; '
        'confint, tidy and predict take vcov=fit.vcov(se="boot").'
    )


def normal_density(values: Any) -> Any:
    return np.exp(-0.5 * np.square(values)) / math.sqrt(2 * math.pi)


def _bandwidth(tau: float, count: int) -> float:
    """Hall and Sheather's (1988) bandwidth, for 95% intervals."""
    score = special.ndtri(tau)
    return (1.5 * (special.ndtri(0.975) * normal_density(score)) ** 2 / (2 * score**2 + 1) / count) ** (1 / 3)


def _inner_bandwidth(tau: float, count: int) -> float:
    """The bandwidth, halved until both its ends are probabilities."""
    bandwidth = _bandwidth(tau, count)
    return bandwidth / 2 ** max(0, math.ceil(math.log2(bandwidth / min(tau, 1 - tau))))


def _quotient_densities(problem: QuantileProblem, tau: float) -> Floats:
    """Each row's density, from the gap between two neighbouring fits (Hendricks and Koenker 1992)."""
    bandwidth = _inner_bandwidth(tau, len(problem.response))
    lower, upper = (problem.solve(tau + step).coefficients for step in (-bandwidth, bandwidth))
    gaps = problem.exact_difference(problem.matrix @ upper, lower)
    gaps[gaps <= 1e-10 * np.median(np.abs(gaps))] = np.inf
    return 2 * bandwidth / (problem.program.weights * gaps)


def _kernel_densities(residuals: Floats, tau: float) -> Floats:
    """Powell's (1991) estimate, with a normal kernel."""
    bandwidth = _inner_bandwidth(tau, len(residuals))
    spread = min(residuals.std(ddof=1), np.ptp(np.quantile(residuals, [0.25, 0.75])) / 1.34)
    width = spread * np.ptp(special.ndtri([tau - bandwidth, tau + bandwidth]))
    return normal_density(residuals / width) / width if width else np.zeros(len(residuals))


def _common_density(residuals: Floats, tau: float, width: int) -> Floats:
    """One density for all rows: the inverse slope of the residuals' quantile function around zero."""
    count = len(residuals)
    others = residuals[residuals != 0]
    wanted = 1 + max(width + 1, math.ceil(count * _bandwidth(tau, count)))
    nearest = np.sort(others[np.argsort(np.abs(others), kind="stable")[:wanted]])
    if len(nearest) < 2:
        return np.zeros(count)
    ranks = (count - len(others) + 1 + np.arange(len(nearest))) / (count - width)
    line = QuantileProblem(np.vander(ranks, 2, increasing=True), nearest, np.ones(len(nearest)))
    sparsity = line.solve(0.5).coefficients[1]
    return np.full(count, 1 / sparsity if sparsity > 0 else 0.0)


def _bootstrap_root(problem: QuantileProblem, tau: float, resamples: int, seed: Any) -> Floats:
    """The root from fits to rows drawn with replacement. A draw that cannot estimate every coefficient is replaced."""
    random, count = random_generator(seed), len(problem.response)
    estimates = []
    for _ in range(_DRAWS_PER_RESAMPLE * resamples):
        rows, multiples = np.unique(random.integers(count, size=count), return_counts=True)
        if (resample := problem.program.take(rows, multiples)).has_full_rank:
            estimates.append(solve_program(resample, tau).coefficients)
        if len(estimates) == resamples:
            deviations = np.array(estimates) - np.mean(estimates, axis=0)
            return np.asarray(np.linalg.qr(deviations, mode="r")).T / math.sqrt(resamples - 1)
    raise FormulapiError(
        "Nearly every bootstrap resample lacks the rows to estimate some coefficient. "
        'Merge rare factor levels, drop terms, or use se="ker".'
    )
