"""Many small linear models at once."""

import numpy as np
from scipy import special

from ..._support.arrays import Floats
from ...fits.many.batches import Batch, BatchSolver, Solved, criteria
from ...frame.call import ModelCall
from ...numerics.irls.distributions import gaussian_loglik
from ...numerics.linear.batches import solve_batch, times
from .model import LinearModel, tolerance_of

_LEAST_RESIDUAL = 1e-5  # as a share of the response; a closer fit needs refinement


class LinearBatches(BatchSolver):
    reading, is_least_squares = LinearModel.reading, True

    def solve(self, call: ModelCall, batch: Batch) -> Solved:
        y, weights, design = batch.shaped(batch.frame.net_response()), batch.weights, batch.design
        shift = y[:, :1] * design.has_intercept  # so that a large offset costs no digits
        found = solve_batch(batch.columns, y - shift, weights, design.shifts, tolerance_of(call))
        residuals = (y - shift) - times(batch.columns, found.coefficients)
        found.coefficients[:, :1] += shift
        deviances, nobs, rank = (weights * residuals**2).sum(axis=1), batch.nobs, len(design.column_names)
        df, size = nobs - rank, np.square(found.effects).sum(axis=1)
        sigma = np.sqrt(deviances / df)
        is_regular = found.is_regular & (df > 0) & (deviances > _LEAST_RESIDUAL**2 * size + 1e-200) & np.isfinite(sigma)

        def statistics() -> dict[str, Floats]:
            explained = np.square(found.effects[:, design.has_intercept :]).sum(axis=1)
            slopes, r_squared = rank - design.has_intercept or np.nan, explained / (explained + deviances)
            logs = np.broadcast_to(np.log(np.where(weights > 0, weights, 1)).sum(axis=1), len(y))
            rows = zip(np.where(is_regular, deviances, 0).tolist(), nobs.tolist(), logs.tolist(), strict=True)
            logliks = np.array([gaussian_loglik(*row) for row in rows])
            return {
                "r_squared": r_squared,
                "adj_r_squared": 1 - (1 - r_squared) * (nobs - design.has_intercept) / df,
                "sigma": sigma,
                "statistic": (statistic := explained / slopes / sigma**2),
                "p_value": special.fdtrc(slopes, df, statistic),
                "df": np.full(len(y), slopes),
            } | criteria(logliks, rank + 1, deviances, df, nobs)

        roots, fitted = found.roots * sigma[:, None, None], y + batch.offset - residuals
        return Solved(is_regular, found.coefficients, roots, df.astype(float), sigma, fitted, residuals, statistics)
