"""The profile likelihood of the Box-Cox power of a linear model's response (Box and Cox 1964)."""

import math
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from ..._support.arguments import proportion
from ..._support.arrays import Floats
from ..._support.errors import FormulapiError
from ...design.blocks import model_matrix
from ...numerics.profile import SearchError, profile_limit
from ...protocols import LeastSquares, model_of
from ...report.figures import canvas
from ...report.numbers import format_number
from ...report.printout import Part, TablePrintout

_AS_LOG = 2.0**-100  # a power that gives the logarithm to every digit
_FINE_POINTS = 100
_MOST_POINTS = 10_000
_BATCH_NUMBERS = 2**17


@dataclass(frozen=True, eq=False, repr=False)
class BoxCox(TablePrintout):
    """The result of `boxcox`.

    Attributes
    ----------
    x, y : ndarray
        The powers tried and their log-likelihoods, as in R.
    best : float
        The power of greatest likelihood, which may lie outside that range.
    interval : tuple of float
        Its likelihood-ratio interval; an end that does not exist is infinite.
    """

    x: Floats
    y: Floats
    best: float
    interval: tuple[float, float]
    level: float

    def to_frame(self) -> pd.DataFrame:
        """The profile."""
        return pd.DataFrame({"lambda": self.x, "log_lik": self.y})

    def plot(self, ax: Any = None) -> Any:
        """Draw the profile with its interval, and return the figure."""
        return plot_boxcox(self.x, self.y, self.best, self.interval, self.level, ax)

    def _parts(self) -> list[Part]:
        low, high = (format_number(end, 4) for end in self.interval)
        return [
            f"Box-Cox power: {format_number(self.best, 4)}",
            f"{100 * self.level:g}% confidence interval: {low} to {high}",
        ]


def boxcox(object: Any, lambda_: Any = None, *, interp: bool = False, level: float = 0.95) -> BoxCox:
    """Find the power of a positive response that best suits a linear model, as `boxcox` of R's MASS does.

    Parameters
    ----------
    object : fit from lm or aov
    lambda_ : sequence of float, optional
        The powers to try; by default -2 to 2 in steps of 0.1.
    interp : bool
        Try 100 evenly spaced powers over that range instead.
    level : float
        The confidence level of the interval.

    Examples
    --------
    >>> import formulapi as fp
    >>> fp.boxcox(fp.lm("Volume ~ log(Height) + log(Girth)", fp.data("trees")))
    Box-Cox power: -0.06732
    95% confidence interval: -0.2424 to 0.1095
    """
    from scipy.optimize import minimize_scalar

    model, level = model_of(object, LeastSquares, "boxcox"), proportion("level", level)
    powers = np.arange(-20, 21) / 10 if lambda_ is None else np.sort(pd.to_numeric(np.ravel(lambda_), errors="coerce"))
    if not 0 < len(powers) <= _MOST_POINTS or not np.isfinite(powers).all():
        raise FormulapiError(f"`lambda_` must hold from 1 to {_MOST_POINTS:,} finite powers.")
    powers = np.linspace(powers[0], powers[-1], _FINE_POINTS) if interp else powers
    profile = _profile(model)
    size = max(1, _BATCH_NUMBERS // len(model.frame))
    values = np.concatenate([profile(powers[start : start + size]) for start in range(0, len(powers), size)])

    def deviance(power: float) -> float:
        found = -2 * float(profile(np.array([power]))[0])
        return math.inf if math.isnan(found) else max(found, -sys.float_info.max)

    peak = powers[np.nanargmax(values)]
    best = minimize_scalar(deviance, (peak, peak + 0.1))
    if not best.success:
        raise SearchError("The likelihood has no maximum in the power. Use more rows or fewer terms.")

    def held(starts: tuple[Floats, ...]) -> tuple[Floats, float]:
        return starts[0], (deviance(starts[0][0]) - best.fun) / special.chdtri(1, 1 - level)

    low, high = (profile_limit(held, np.array([best.x]), 0, np.array([side]), "lambda") for side in (-0.5, 0.5))
    return BoxCox(powers, values, float(best.x), (low, high), level)


def _profile(model: LeastSquares) -> Callable[[Floats], Floats]:
    frame, response = model.frame, model.observed(model.frame)
    if frame.offset is not None or not model.deviance:
        raise FormulapiError("boxcox needs a fit from lm that has residuals and no offset.")
    if response.min() <= 0:
        raise FormulapiError(
            f"boxcox needs a positive response, but `{frame.recipe.response_label}` has {response.min():g}. "
            "Add a constant to it."
        )
    weights = frame.weights_or_ones
    logs = np.log(response / np.exp(np.log(response[weights > 0]).mean()))  # scaled so that the Jacobian is 1
    matrix, root = model_matrix(model.predictor.design, frame).held(), model.predictor.factorization.root

    def profile(powers: Floats) -> Floats:
        nonzero = np.where(np.abs(powers) < _AS_LOG, _AS_LOG, powers)[:, None]
        with np.errstate(all="ignore"):
            values = np.expm1(logs * nonzero) / nonzero
            products = matrix.transposed_times((values * weights).T)
            values -= matrix.times(root.dot(root.T.dot(products))).T
            return -model.nobs / 2 * np.log(np.square(values).dot(weights))

    return profile


def plot_boxcox(
    lambdas: Floats, loglik: Floats, best: float, interval: Sequence[float], level: float, ax: Any = None
) -> Any:
    """Draw the profile, its best power, the interval, and the height at which the interval is cut."""
    order = np.argsort(lambdas)
    lambdas, loglik = np.asarray(lambdas, float)[order], np.asarray(loglik, float)[order]
    lower, upper = interval
    figure, ax = canvas.single(ax)
    ax.plot(lambdas, loglik, color=canvas.FIT, linewidth=1.8, gid="profile")
    ax.set_xlim(ax.get_xlim())
    start, end = np.clip(interval, lambdas[0], lambdas[-1])
    height = np.nanmax(loglik) - special.chdtri(1, 1 - level) / 2
    handles = [
        ax.axvline(best, color=canvas.ACCENT, linewidth=1.2, gid="best"),
        ax.axvspan(start, end, color=canvas.FIT, alpha=0.15, linewidth=0, gid="interval"),
    ]
    ax.axhline(height, color=canvas.GUIDE, linestyle="--", linewidth=1, gid="cutoff")
    names = [f"λ = {best:.3g}", f"{canvas.percent(level)} interval: {lower:.3g} to {upper:.3g}"]
    canvas.legend(ax, handles, names, loc="lower center", frameon=True, framealpha=0.95)
    canvas.label(ax, "λ", "log-Likelihood")
    return figure
