"""Exact tolerance intervals under normal errors (Krishnamoorthy and Mathew 2009, chapters 2 and 3)."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import special

from ..._support.arrays import Floats
from ...frame.frame import Frame
from ...protocols import Band, Coverage, Parametric

_NORMAL_REACH = 8.5
_NEGLIGIBLE = 1e-14
_NODES = 64
_SOLVED_EXACTLY = 200  # distinct leverages; between that many, the factor is interpolated to seven digits
_LEAST_ERROR = 1e-4


def tolerance_band(model: Parametric, frame: Frame, coverage: Coverage) -> Band:
    mean, error = model.estimate_at(frame)
    noise = model.noise_sd(frame)
    ratio = np.divide(error, noise, out=np.where(np.isnan(error), np.nan, 0.0), where=noise > 0)
    margin = noise * tolerance_factors(ratio, model.df_residual, coverage)
    return coverage.band(mean, mean - margin, mean + margin)


def tolerance_factors(errors: Floats, df: float, coverage: Coverage) -> Floats:
    """The multiples of the estimated sd, for means whose standard errors are `errors` times the sd."""
    factors, known = np.full(len(errors), np.nan), np.isfinite(errors)
    distinct, places = np.unique(np.maximum(errors[known], _LEAST_ERROR), return_inverse=True)
    solve = _two_sided if coverage.side == "both" else _one_sided
    if len(distinct) <= _SOLVED_EXACTLY or distinct[-1] < distinct[0] * (1 + 1e-9):
        factors[known] = solve(distinct[:_SOLVED_EXACTLY], df, coverage).take(places, mode="clip")
    else:
        from scipy.interpolate import CubicSpline

        grid = np.linspace(np.log(distinct[0]), np.log(distinct[-1]), _SOLVED_EXACTLY)
        factors[known] = CubicSpline(grid, solve(np.exp(grid), df, coverage))(np.log(distinct))[places]
    return factors


def _one_sided(errors: Floats, df: float, coverage: Coverage) -> Floats:
    from scipy.stats import nct

    return errors * nct.ppf(coverage.level, df, special.ndtri(coverage.content) / errors)


def _bisect(is_too_small: Callable[[Floats], Any], low: Floats, high: Floats, steps: int) -> Floats:
    for _ in range(steps):
        middle = (low + high) / 2
        moves_up = is_too_small(middle)
        low, high = np.where(moves_up, middle, low), np.where(moves_up, high, middle)
    return (low + high) / 2


def half_width(miss: Floats, content: float) -> Floats:
    """The half-width that holds `content` of the standard normal although its centre is off by `miss`."""
    width = np.maximum(miss + special.ndtri(content), special.ndtri((1 + content) / 2))
    for _ in range(6):  # Newton's method, from a close lower bound
        density = (np.exp(-((width - miss) ** 2) / 2) + np.exp(-((width + miss) ** 2) / 2)) / np.sqrt(2 * np.pi)
        width = width + (special.ndtr(miss - width) + special.ndtr(-miss - width) - (1 - content)) / density
    return width


def _two_sided(errors: Floats, df: float, coverage: Coverage) -> Floats:
    content = coverage.content
    nodes, weights = np.polynomial.legendre.leggauss(_NODES)
    sd_range = np.sqrt(special.chdtri(df, np.array([[1 - _NEGLIGIBLE], [_NEGLIGIBLE]])) / df)

    def confidence(factors: Floats) -> Floats:
        # Integrate over the standardised miss of the mean, where the estimated sd leaves the outcome open.
        widths = factors * sd_range

        def holds_content(miss: Floats) -> Any:
            return special.ndtr(miss * errors + widths) - special.ndtr(miss * errors - widths) > content

        first, last = _bisect(holds_content, np.zeros_like(widths), np.full_like(widths, _NORMAL_REACH), 24)
        misses = first + (last - first) * (nodes[:, None] + 1) / 2
        chances = special.chdtrc(df, df * (half_width(misses * errors, content) / factors) ** 2)
        integral = weights @ (chances * np.exp(-(misses**2) / 2)) * (last - first) / np.sqrt(2 * np.pi)
        return 2 * special.ndtr(first) - 1 + integral

    # The factor lies between that for a known mean and Bonferroni's for the mean and the sd together.
    risk = 1 - coverage.level
    low = np.full_like(errors, special.ndtri((1 + content) / 2) * np.sqrt(df / special.chdtri(df, coverage.level)))
    high = half_width(errors * special.ndtri(1 - risk / 4), content) * np.sqrt(df / special.chdtri(df, 1 - risk / 2))
    return _bisect(lambda factors: confidence(factors) < coverage.level, low, high, 32)
