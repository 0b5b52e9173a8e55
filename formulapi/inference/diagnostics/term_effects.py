"""A fit term by term: each term's share of the prediction, and how collinear it is with the others."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.linalg import lapack

from ..._support.arrays import Floats
from ..._support.caller import warn
from ..._support.errors import FormulapiError, listing
from ..._support.pandas_objects import index_of, named_series
from ...design.blocks import model_matrix
from ...frame.frame import Frame
from ...numerics.linear.aliasing import column_norms
from ...protocols import Classes, LinearBasis, model_of


class TermEffects(NamedTuple):
    """One column for each term. With an intercept, each is centred on its mean in the fitted rows."""

    labels: list[str]
    values: Floats
    standard_errors: Floats
    constant: float


def term_effects(model: LinearBasis, frame: Frame, with_errors: bool = True) -> TermEffects:
    design, found = model.predictor.design.unshifted(), model.predictor.factorization
    coefficients = model.predictor.design.shifts.original_coefficients(model.predictor.working)
    means = model.term_centres()
    values, errors = np.empty((2, len(frame), len(design.labels)))
    root = model.design.shifts.original_coefficients(model.predictor_root if with_errors else found.root[:, :0])
    for rows, block in model_matrix(design, frame).blocks():
        block -= means
        for place, label in enumerate(design.labels):
            columns = design.columns[label]
            own = block[:, columns]
            values[rows, place] = own @ coefficients[columns]
            loadings = own @ root[columns]
            errors[rows, place] = np.sqrt(np.einsum("ij,ij->i", loadings, loadings))
    return TermEffects(design.labels, values, errors, float(means @ coefficients))


def working_residuals(model: LinearBasis) -> Floats:
    """The residuals on the scale of the linear predictor."""
    if isinstance(model, Classes):
        raise FormulapiError(f"The linear predictor of {model.title} is not observed, so it has no partial residuals.")
    return model.working_residuals


def partial_residuals(model: Any) -> pd.DataFrame:
    """The working residuals plus each term's effect: R's `residuals(type = "partial")`.

    Examples
    --------
    >>> import formulapi as fp
    >>> fp.partial_residuals(fp.lm("mpg ~ wt + hp", fp.data("mtcars"))).head(1).round(3)
                  wt     hp
    Mazda RX4 -0.256 -1.407
    """
    basis = model_of(model, LinearBasis, "partial_residuals")
    effects = term_effects(basis, basis.frame, with_errors=False)
    return basis.frame.rows.table(effects.values + working_residuals(basis)[:, None], effects.labels)


def vif(mod: Any) -> pd.Series | pd.DataFrame:
    """Variance inflation factors of any fit with a model matrix, from its coefficients' correlations.

    Returns
    -------
    Series or DataFrame
        If a term has several columns, the generalised factors of Fox and Monette (1992).

    Examples
    --------
    >>> import formulapi as fp
    >>> fp.vif(fp.lm("mpg ~ wt + hp", fp.data("mtcars"))).round(3).to_dict()
    {'wt': 1.767, 'hp': 1.767}
    """
    model = model_of(mod, LinearBasis, "vif")
    design, coefficients = model.predictor.design, model.coef
    if not (is_finite := np.isfinite(coefficients.to_numpy())).all():
        undefined = coefficients.index[~is_finite]
        raise FormulapiError(f"The coefficients {listing(undefined)} are aliased or infinite. Drop their terms first.")
    if len(design.labels) < 2:
        raise FormulapiError("vif compares terms with each other, so it needs at least two.")
    if not design.has_intercept:
        warn("The model has no intercept, so its variance inflation factors may not be sensible.")
    first = int(design.has_intercept)
    root = design.shifts.original_coefficients(
        model.predictor_root if np.abs(model.predictor_root).sum() > 0 else model.predictor.factorization.root
    )
    root = root[first:] / column_norms(root[first:].T)[:, None]
    if not np.isfinite(root).all():
        raise FormulapiError("The coefficients have no covariance, and so no variance to inflate. Use more rows.")
    columns = np.linalg.inv(np.linalg.qr(root.T, mode="r")).T  # their cross-product is the inverse correlation
    factors, dfs = [], []
    for label in design.labels:
        own = design.columns[label] - first
        factors.append(np.exp(_log_volume(columns[:, own]) + _log_volume(root[own].T)))
        dfs.append(len(own))
    if max(dfs) == 1:
        return named_series(factors, design.labels)
    comparable = np.power(factors, 0.5 / np.array(dfs))
    return pd.DataFrame({"GVIF": factors, "Df": dfs, "GVIF^(1/(2*Df))": comparable}, index_of(design.labels))


def _log_volume(columns: Floats) -> float:
    """The log determinant of the columns' cross-product."""
    return 2 * float(np.log(np.abs(lapack.dgeqrf(columns)[0].diagonal())).sum())
