"""Tests that a smooth is zero."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..._support.arrays import Floats, Integers
from ...numerics.linear.aliasing import column_norms
from ...protocols.uncertainty import f_tail
from .bases.smooths import Smooth
from .model import GamModel
from .solver.posterior import Posterior
from .solver.problems import upper_factor

_LEAST_IN_R = 2e-7  # mgcv's integration gives 0 for any smaller tail


class SmoothTest(NamedTuple):
    edf: float
    reference_df: float
    chi_squared: float
    p_value: float


class _Tested(NamedTuple):
    """The estimates in the basis of the Wald tests."""

    posterior: Posterior
    root: Floats
    working: Floats


def smooth_tests(model: GamModel) -> list[SmoothTest]:
    posterior, root, working = model.estimates.posterior, model.predictor_root, model.predictor.working
    if model.small_sample and (basis := _hierarchical_basis(model)) is not None:
        inverse = np.linalg.inv(basis)
        posterior = replace(posterior, axes=inverse @ posterior.axes, coaxes=posterior.coaxes @ basis)
        root, working = inverse @ root, inverse @ working
    return [_smooth_test(model, each, _Tested(posterior, root, working)) for each in model.smooths]


def _smooth_test(model: GamModel, smooth: Smooth, tested: _Tested) -> SmoothTest:
    own = np.intersect1d(model.design.columns[smooth.label], kept := model.factorization.kept)
    if not len(own):
        return SmoothTest(0, 0, math.nan, math.nan)
    # Other terms may hold all of its unpenalised functions, as in s(x) + s(z) + s(x, z).
    if len(own) > smooth.penalised_width:
        return SmoothTest(float(model.edf[own].sum()), *_wald_test(model, own, tested))
    columns, count = model.estimates.posterior.columns, np.sum(kept < len(model.parametric.column_names))
    added = upper_factor(columns[:, np.append(kept[:count], own)])[count:, count:]
    if np.abs(added).max(initial=0) < 1e-7 * np.abs(columns[:, own]).max():  # as in g + s(g, bs = "re")
        return SmoothTest(0, 0, math.nan, math.nan)
    is_nesting = any(set(each.specification.variables) < set(smooth.specification.variables) for each in model.smooths)
    overlaps = len(own) < smooth.width and (bool(model.small_sample) or not is_nesting)  # else mgcv has this test too
    return SmoothTest(float(model.edf[own].sum()), *_variance_component_test(model, own, overlaps))


def _tail(statistic: float, weights: Floats, model: GamModel) -> float:
    """Of a weighted sum of squares, divided by the scale or its estimate."""
    dfs, scale_df = np.ones(len(weights)), max(1, round(model.df_residual))
    if model.setting.scale:
        found = chi_squared_sum_tail(statistic, weights, dfs)
    else:
        found = chi_squared_sum_tail(0, np.append(weights, -statistic / scale_df), np.append(dfs, scale_df))
    return found if model.small_sample or found > _LEAST_IN_R else 0.0


def _hierarchical_basis(model: GamModel) -> Floats | None:
    """Combinations of the columns that leave each smooth orthogonal to those it contains; None if none contains any.

    The penalties may give te(x, z) the effect of x, and a line in z that s(z) then cancels. In this basis each effect
    is tested in the lowest term that can hold it, as in Hooker's (2007) functional analysis of variance.
    """
    pairs = [(each, inner) for each in model.smooths if (inner := list(filter(each.contains, model.smooths)))]
    if not pairs:
        return None
    columns, places, kept = model.estimates.posterior.columns, model.design.columns, model.factorization.kept
    basis, parametric = np.eye(columns.shape[1]), np.arange(len(model.parametric.column_names))
    for outer, inner in pairs:
        lower = np.intersect1d(np.concatenate([parametric, *(places[each.label] for each in inner)]), kept)
        sizes, own = column_norms(columns[:, lower]).clip(1e-150), places[outer.label]
        basis[np.ix_(lower, own)] = (
            -np.linalg.lstsq(columns[:, lower] / sizes, columns[:, own], 1e-7)[0] / sizes[:, None]
        )
    return basis


def _wald_test(model: GamModel, own: Integers, tested: _Tested) -> tuple[float, float, float]:
    """Wood's (2013a) test of the smooth's values, with a pseudoinverse of their covariance of fractional rank."""
    posterior, root, working = tested
    upper = upper_factor(posterior.columns[:, own])
    axes, errors, _ = np.linalg.svd(upper @ root[own], full_matrices=False)
    scores = upper @ working[own] @ (axes * np.where(axes[0] < 0, -1, 1)) / errors
    rank = max(1.0, min(float(posterior.reference_df[own].sum()), float(np.sum(errors > 1e-7 * errors[0]))))
    whole, fraction = int(rank), rank % 1
    if fraction < 1e-9:
        statistic = float(scores[:whole] @ scores[:whole])
        return rank, statistic, f_tail(statistic / rank, rank, model.uncertainty.least_df)
    last, further = scores[whole - 1 : whole + 1]
    squares = float(scores[:whole] @ scores[:whole] + fraction * further**2)
    mixed = float(math.sqrt(2 * fraction * (1 - fraction)) * last * further)
    larger = (1 + fraction + math.sqrt(1 - fraction**2)) / 2
    weights = np.append(np.ones(whole - 1), [larger, 1 + fraction - larger])
    # The eigenvectors' signs are arbitrary, so the p-value is the mean over both.
    return rank, squares + mixed, sum(_tail(squares + each, weights, model) for each in (mixed, -mixed)) / 2


def _variance_component_test(model: GamModel, own: Integers, overlaps: bool) -> tuple[float, float, float]:
    """Wood's (2013b) test for a smooth that its penalty can remove, given the other random effects' variances.

    One that `overlaps` other smooths picks up what their penalties shrink away, so they all count as random effects.
    """
    posterior, columns = model.estimates.posterior, model.estimates.posterior.columns
    is_penalised = posterior.penalty > 0
    penalty_root = np.sqrt(posterior.penalty[is_penalised])[:, None] * posterior.coaxes[is_penalised]
    random = [model.design.columns[each.label] for each in model.smooths if each.is_random and len(each.diagonals)]
    random_columns = own[:0] if overlaps else np.setdiff1d(np.concatenate([own, *random]), own)
    if len(random_columns):
        loadings = columns[:, random_columns] / np.linalg.norm(penalty_root[:, random_columns], axis=0).clip(1e-150)
        columns = np.linalg.cholesky(np.eye(len(columns)) + loadings @ loadings.T).T @ columns
    order = np.append(np.setdiff1d(model.factorization.kept, np.append(own, random_columns)), own)
    upper = upper_factor(np.vstack([columns, penalty_root])[:, order])[-len(own) :, -len(own) :]
    statistic = float(np.square(upper @ model.predictor.working[own]).sum()) / posterior.scale
    if overlaps:
        columns = np.vstack([columns, penalty_root * ~np.isin(np.arange(columns.shape[1]), own)])
    spread = upper @ posterior.root[own] @ (columns @ posterior.root).T / posterior.scale
    weights = np.linalg.svd(spread, compute_uv=False) ** 2
    weights = weights[weights > weights[0] * np.finfo(float).eps ** 0.8]
    return len(weights), statistic, _tail(statistic, weights, model) if len(weights) else 1.0


def chi_squared_sum_tail(value: float, weights: Floats, dfs: Floats) -> float:
    """P(sum of weights * chi-squared(dfs) > value), for a value that is not negative. Some weight is positive.

    The moment generating function is inverted along a hyperbola through its saddle point, by the trapezoid rule
    (Rice 1980). Unlike Davies's method, which mgcv uses, that keeps its relative accuracy far out in the tail.
    """
    from scipy.optimize import brentq  # slow to import

    value, weights = value / weights.max(), weights / weights.max()
    if value <= 0 and weights.min() >= 0:
        return 1.0
    if value > 1e4 * dfs.sum() or weights.min() < -1e100:
        return 0.0

    def slope(t: float) -> float:
        return float(dfs @ (weights / (1 - 2 * t * weights))) - value - 1 / t

    # The smaller tail is integrated. For the lower one, the path passes the pole at 0 on its left.
    is_lower, count = value < dfs @ weights, dfs[weights > 0].sum()
    if not is_lower:
        saddle = brentq(slope, 0.25 / (count + 1), 0.5 - 1e-14)
    elif slope(least := max(-1e25, (0.5 - 1e-14) / min(weights.min(), -1e-30))) >= 0:
        return 1.0
    else:
        saddle = -math.exp(brentq(lambda log: slope(-math.exp(log)), -40, math.log(-least) - 1e-14))
    width = 1 / math.sqrt(2 * dfs @ (weights / (1 - 2 * saddle * weights)) ** 2 + saddle**-2)
    # The tilt damps the oscillations that few df leave; far out, the integrand falls by half the df for each unit.
    tilt, step = min(0.4, 1 / math.sqrt(count)), min(0.08, 0.5 / math.sqrt(count))
    nodes = np.arange(0, 6 + 36 / count - min(math.log(width), 0), step)
    rise, run = np.sinh(nodes), np.cosh(nodes)
    path = saddle + width * (tilt * (run - 1) + 1j * rise)
    logs = -np.log(1 - 2 * np.outer(path, weights)) @ dfs / 2 - path * value
    terms = (np.exp(logs) / path * width * (tilt * rise + 1j * run)).imag
    return min(max(is_lower + float(terms.sum() - terms[0] / 2) * step / math.pi, 0.0), 1.0)
