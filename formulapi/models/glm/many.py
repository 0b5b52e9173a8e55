"""Many small generalised linear models at once."""

from dataclasses import dataclass

import numpy as np

from ..._support.arrays import Floats
from ...design.design import INTERCEPT
from ...fits.many.batches import Batch, BatchSolver, Solved, criteria
from ...frame.call import ModelCall
from ...numerics.irls.batches import BatchMaxima, score_batch
from ...numerics.linear.shifts import Shifts
from ...structures.families import Family
from ...structures.glm_responses import trials_of, warn_of_fractions
from .model import GlmModel
from .setting import if_several, setting_of


@dataclass(frozen=True, eq=False)
class GlmBatches(BatchSolver):
    family: Family

    reading, is_least_squares = GlmModel.reading, False

    def mean_of(self, eta: Floats) -> Floats:
        return self.family.linkinv(eta)

    def solve(self, call: ModelCall, batch: Batch) -> Solved:
        family, frame, design, nobs = self.family, batch.frame, batch.design, batch.nobs
        setting, rank = setting_of(call, frame, family), len(design.column_names)
        y, trials = batch.shaped(observed := setting.observed(frame)), trials_of(frame, family)
        warn_of_fractions(observed, frame, family)
        weights, offset = (np.broadcast_to(each, y.shape) for each in (batch.weights, batch.offset))
        start = batch.shaped(family.distribution.start(observed, frame.weights_or_ones if trials is None else trials))

        def maxima(columns: Floats, shifts: Shifts) -> BatchMaxima:
            columns, functions = (
                np.broadcast_to(columns, (*y.shape, columns.shape[2])),
                (family.distribution, family.link_functions),
            )
            return score_batch(columns, shifts, y, weights, offset, start, functions, setting.control)

        found, df = maxima(batch.columns, design.shifts), nobs - rank
        is_regular, mean = found.is_regular & (df > 0), family.link_functions.inverse(found.eta)
        if INTERCEPT in design.columns and frame.offset is not None:
            null = maxima(batch.columns[:, :, :1], Shifts())
            is_regular, null_deviances = is_regular & null.is_regular, null.deviances
        else:
            average = (weights * y).sum(axis=1, keepdims=True) / weights.sum(axis=1, keepdims=True)
            null_mean = average if design.has_intercept else family.linkinv(offset)
            null_deviances = (weights * setting.unit_deviances(y, null_mean)).sum(axis=1, where=batch.is_row)

        def statistics() -> dict[str, np.ndarray]:
            logliks = np.full(len(y), np.nan)
            for each in np.flatnonzero(is_regular):
                own = None if trials is None else if_several(trials.reshape(y.shape)[each])
                logliks[each] = setting.loglik(y[each], mean[each], weights[each], own, found.deviances[each])
            count = rank + (family.has_likelihood and not family.distribution.is_discrete)
            null: dict[str, np.ndarray] = {"null_deviance": null_deviances, "df_null": nobs - design.has_intercept}
            return null | criteria(logliks, count, found.deviances, df, nobs)

        is_fixed = family.has_fixed_dispersion
        sigma, test_df = (np.ones(len(y)), df + np.inf) if is_fixed else (np.sqrt(found.pearson_sums / df), df + 0.0)
        roots, residuals = found.roots * sigma[:, None, None], setting.deviance_residuals(y, mean, weights)
        return Solved(is_regular, found.coefficients, roots, test_df, sigma, found.eta, residuals, statistics)
