"""Wald tests of quantile regressions, by their "nid" covariances (Koenker and Bassett 1982)."""

from collections.abc import Sequence

import numpy as np

from ..._support.arrays import Floats
from ..._support.errors import FormulapiError
from ...fits.estimated import DesignFit
from ...formula.deparse import deparse
from ...inference.anova.tables import model_list, numbered_table
from ...protocols.uncertainty import f_tail, wald_statistic
from ...report.numbers import as_character
from ...report.tables import AnovaTable
from .model import QuantileModel

_TITLE = "Quantile Regression Analysis of Deviance Table"


def compare_nested(models: Sequence[QuantileModel]) -> AnovaTable:
    """Each smaller fit against the largest."""
    if len(models) < 2 or len({model.tau for model in models}) > 1:
        raise FormulapiError(
            "anova of rq compares two or more nested fits at one tau. "
            "To compare the slopes at different tau, call it on one fit with a list of tau."
        )
    largest, *smaller = sorted(models, key=lambda model: -model.rank)
    coefficients, covariance = largest.coef.to_numpy(), largest.vcov().to_numpy()
    dropped = [_dropped_columns(largest, model) for model in smaller]
    tests = [(coefficients[places], covariance[np.ix_(places, places)]) for places in dropped]
    return _table(model_list([largest, *smaller]), tests, largest.df_residual)


def _dropped_columns(largest: QuantileModel, smaller: QuantileModel) -> list[int]:
    kept, whole = (
        DesignFit(model).model_matrix().iloc[:, model.predictor.factorization.kept] for model in (smaller, largest)
    )
    offsets = [0 if model.frame.offset is None else model.frame.offset for model in (smaller, largest)]
    if not (set(kept) < set(whole) and kept.equals(whole[kept.columns]) and np.all(offsets[0] == offsets[1])):
        raise FormulapiError(
            f"`{deparse(smaller.call.formula)}` is not nested in `{deparse(largest.call.formula)}`. "
            "A smaller fit must have some of the largest one's columns, and the same offset."
        )
    return [place for place, name in enumerate(largest.coef.index) if name in whole and name not in kept]


def compare_slopes(models: Sequence[QuantileModel]) -> AnovaTable:
    """The test that one model's slopes are the same at each of its rising tau."""
    predictor, taus = models[0].predictor, np.array([model.tau for model in models])
    if not predictor.design.has_intercept or models[0].rank < 2:
        raise FormulapiError("The test of equal slopes needs a formula with an intercept and at least one predictor.")
    slopes, original = predictor.factorization.kept[1:], predictor.design.shifts.original_coefficients
    roots = np.vstack([original(model.uncertainty_by("nid").root)[slopes] for model in models])
    bridge = np.minimum.outer(taus, taus) - np.outer(taus, taus)  # the covariance of the quantiles' scores
    correlations = bridge / np.sqrt(np.outer(bridge.diagonal(), bridge.diagonal()))
    covariance = roots @ roots.T * np.kron(correlations, np.ones((len(slopes), len(slopes))))
    steps = np.kron(np.diff(np.eye(len(taus)), axis=0), np.eye(len(slopes)))
    changes = steps @ np.concatenate([model.coef.to_numpy()[slopes] for model in models])
    listed = " ".join(map(as_character, taus))
    heading = f"Model: {deparse(models[0].call.formula)}\nJoint Test of Equality of Slopes: tau in {{  {listed}  }}\n"
    return _table(heading, [(changes, steps @ covariance @ steps.T)], models[0].nobs * len(taus) - len(changes))


def _table(heading: str, tests: Sequence[tuple[Floats, Floats]], df_residual: int) -> AnovaTable:
    """A row for each set of estimates, given with their covariance, that may all be zero."""
    dfs = [len(estimates) for estimates, _ in tests]
    statistics = [wald_statistic(*test) / df for test, df in zip(tests, dfs, strict=True)]
    return numbered_table(
        f"{_TITLE}\n\n{heading}",
        {
            "Df": dfs,
            "Resid Df": [df_residual] * len(tests),
            "F value": statistics,
            "Pr(>F)": [f_tail(f, df, df_residual) for f, df in zip(statistics, dfs, strict=True)],
        },
    )
