"""Credible and predictive intervals of a linear model, under the reference prior or a conjugate one.

The posterior is normal-inverse-gamma, as in Gelman and others, Bayesian Data Analysis, chapter 14.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import linalg

from ..._support.arrays import Floats
from ..._support.errors import FormulapiError, listing
from ...design.predictor import LinearPredictor
from ...frame.frame import Frame
from ...numerics.linear.aliasing import factorize
from ...numerics.linear.shifts import Shifts
from ...numerics.linear.triangle import triangle_of
from ...protocols import Band, Coverage, LeastSquares, coverage_of
from ..request import Options


@dataclass(frozen=True, eq=False)
class NormalInverseGamma:
    """The conjugate prior of a linear model, for `predict(method="bayes", prior=...)`.

    The error variance is inverse gamma with this `shape` and `rate`. Given it, the coefficients are
    normal with this `mean`, and with `covariance` times the error variance.

    Parameters
    ----------
    mean : float, sequence or dict
        For all coefficients, for each in order, or for some by name (the others get 0).
    covariance : float, sequence, dict or matrix
        Likewise for independent coefficients, where infinity, and any that a dict leaves out, mean
        a flat prior; or a full matrix.
    shape, rate : float
        With both zero, the prior of the log variance is flat.

    Examples
    --------
    >>> import formulapi as fp
    >>> prior = fp.NormalInverseGamma(mean={"speed": 3}, covariance={"speed": 0.001})
    >>> fit = fp.lm("dist ~ speed", fp.data("cars"))
    >>> fit.predict({"speed": 19}, interval="confidence", method="bayes", prior=prior).round(2)
         fit    lwr    upr
    0  55.72  50.73  60.71
    """

    mean: Any = 0.0
    covariance: Any = math.inf
    shape: float = 0.0
    rate: float = 0.0


class _Posterior(NamedTuple):
    """The coefficients are Student's t with `df`, centred on the predictor's, with this `scale`."""

    predictor: LinearPredictor
    scale: float
    df: float


def _by_coefficient(given: Any, names: list[str], name: str, default: float) -> Floats:
    if isinstance(given, pd.DataFrame) and given.columns.inferred_type == "string":
        if not set(given.index) == set(given.columns) == set(names):
            raise FormulapiError(f"The prior's {name} must be labelled {listing(names)}, or be a plain array.")
        given = given.loc[names, names]
    elif isinstance(given, Mapping) or (isinstance(given, pd.Series) and given.index.inferred_type == "string"):
        if unknown := [key for key in given.keys() if key not in names]:  # noqa: SIM118
            raise FormulapiError(
                f"The prior's {name} names {listing(unknown)}, but the coefficients are {listing(names)}."
            )
        given = [given.get(key, default) for key in names]
    values = np.asarray(given)
    shapes = [(), (len(names),), *[(len(names),) * 2] * (name == "covariance")]
    if values.dtype.kind not in "fiu" or values.shape not in shapes or np.isnan(values).any():
        raise FormulapiError(f"The prior's {name} must be numbers for the {len(names)} coefficients {listing(names)}.")
    return np.full(len(names), float(values)) if values.ndim == 0 else values.astype(float)


def _precision_root(covariance: Floats) -> Floats:
    """Rows whose cross-product is the inverse covariance; none for a coefficient with a flat prior."""
    if covariance.ndim == 1 and (covariance > 0).all():
        return np.diag(covariance**-0.5)[np.isfinite(covariance)]
    if covariance.ndim == 2 and np.isfinite(covariance).all() and np.allclose(covariance, covariance.T):
        root, failed = linalg.lapack.dpotrf(covariance, lower=True)
        if not failed:
            return linalg.solve_triangular(root, np.eye(len(root)), lower=True)
    raise FormulapiError("The prior's covariance must be positive variances or a positive definite matrix.")


def _posterior(model: LeastSquares, prior: Any) -> _Posterior:
    """The prior acts as further rows below the data's triangle."""
    if prior is None:
        return _Posterior(model.predictor, model.sigma, model.df_residual)
    if not isinstance(prior, NormalInverseGamma):
        raise FormulapiError("`prior` must be a formulapi.NormalInverseGamma(mean, covariance, shape, rate).")
    design, names = model.predictor.design, model.predictor.design.column_names
    mean = _by_coefficient(prior.mean, names, "mean", 0.0)
    if not (
        np.isfinite(mean).all()
        and all(isinstance(x, Real) and 0 <= float(x) < math.inf for x in (prior.shape, prior.rate))
    ):
        raise FormulapiError("The prior's mean must be finite, and its shape and rate numbers of at least 0.")
    root = _precision_root(_by_coefficient(prior.covariance, names, "covariance", math.inf))
    mean[:1] -= model.solution.response_shift
    rows = np.column_stack([root @ design.shifts.original_coefficients(np.eye(len(names))), root @ mean])
    triangle = triangle_of([model.predictor.factorization.triangle.copy(), rows], len(names) + 1)
    found = factorize(triangle, Shifts(), has_intercept=False, tolerance=1e-12, rows=model.nobs)
    df = 2 * prior.shape + model.nobs + len(root) - found.rank
    working = found.solve()
    working[:1] += model.solution.response_shift
    scale = math.sqrt((2 * prior.rate + found.residual_sum) / df) if df > 0 else math.nan
    return _Posterior(LinearPredictor(design, replace(found, shifts=design.shifts), working), scale, df)


def bayes_band(model: LeastSquares, frame: Frame, coverage: Coverage, options: Options) -> Band:
    predictor, scale, df = _posterior(model, options.prior)
    mean, spread = predictor.estimate_at(frame, predictor.factorization.root * scale)
    if coverage.kind == "prediction":
        spread = np.hypot(spread, scale * model.noise_scale(frame))
    return coverage.around(mean, spread, df)


def credible_limits(model: LeastSquares, options: Options, places: list[int], level: float) -> tuple[Floats, Floats]:
    predictor, scale, df = _posterior(model, options.prior)
    spreads = np.sqrt(predictor.covariance(predictor.factorization.root * scale).to_numpy().diagonal())
    band = coverage_of("confidence", level).around(predictor.coefficients().to_numpy(), spreads, df)
    return band.lwr[places], band.upr[places]
