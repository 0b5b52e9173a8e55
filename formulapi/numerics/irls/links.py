"""The link functions of generalised linear models.

As R documents, means are kept a machine epsilon inside their range, so that weights stay positive.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import special

from ..._support.arrays import Floats

_EPSILON = float(np.finfo(float).eps)


@dataclass(frozen=True)
class Link:
    apply: Callable[[Floats], Floats]
    inverse: Callable[[Floats], Floats]
    slope: Callable[[Floats, Floats], Floats]  # of the mean in the linear predictor, given both
    power: float | None = None  # of the mean that gives the linear predictor; 0 for the log
    needs_positive: bool = False  # the linear predictor
    reaches_zero: bool = False  # the mean approaches 0 only as the predictor goes to -Inf
    reaches_one: bool = False


def _probability_link(
    quantile: Callable[[Floats], Floats], cdf: Callable[[Floats], Floats], density: Callable[[Floats, Floats], Floats]
) -> Link:
    return Link(
        quantile,
        lambda eta: np.minimum(np.maximum(cdf(eta), _EPSILON), 1 - _EPSILON),
        lambda eta, mean: np.maximum(density(eta, mean), _EPSILON),
        reaches_zero=True,
        reaches_one=True,
    )


LINKS = {
    "logit": _probability_link(special.logit, lambda eta: 1 / (1 + np.exp(-eta)), lambda eta, mean: mean * (1 - mean)),
    "probit": _probability_link(
        special.ndtri, special.ndtr, lambda eta, mean: np.exp(-(eta**2) / 2) / np.sqrt(2 * np.pi)
    ),
    "cauchit": _probability_link(
        lambda mean: np.tan(np.pi * (mean - 0.5)),
        lambda eta: np.arctan2(1, -eta) / np.pi,
        lambda eta, mean: 1 / (np.pi * (1 + eta**2)),
    ),
    "cloglog": _probability_link(
        lambda mean: np.log(-np.log1p(-mean)),
        lambda eta: -np.expm1(-np.exp(eta)),
        lambda eta, mean: np.exp(np.minimum(eta, 700) - np.exp(eta)),
    ),
    "identity": Link(np.positive, np.positive, lambda eta, mean: np.ones_like(eta), 1),
    "log": Link(np.log, lambda eta: np.maximum(np.exp(eta), _EPSILON), lambda eta, mean: mean, 0, reaches_zero=True),
    "sqrt": Link(np.sqrt, np.square, lambda eta, mean: 2 * eta, 0.5, needs_positive=True),
    "inverse": Link(np.reciprocal, np.reciprocal, lambda eta, mean: -(mean**2), -1),
    "1/mu^2": Link(
        lambda mean: mean**-2.0, lambda eta: eta**-0.5, lambda eta, mean: -(mean**3) / 2, -2, needs_positive=True
    ),
}
