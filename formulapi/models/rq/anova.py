"""Wald tests of quantile regressions, by their sandwich covariances (Koenker and Bassett 1982)."""

from collections.abc import Sequence

import numpy as np

from ..._support.errors import FormulapiError
from ...fits.estimated import DesignFit
from ...formula.deparse import deparse
from ...inference.anova.tables import model_list, numbered_table
from ...inference.wald import warn_if_approximate
from ...numerics.degrees_of_freedom import FixedDf
from ...protocols.uncertainty import FTest, HotellingDf, Uncertainty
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
    warn_if_approximate(largest)
    estimates, uncertainty, tests = largest.coef.to_numpy(), largest.uncertainty, []
    for places in (_dropped_columns(largest, model) for model in smaller):
        rows = np.eye(len(estimates))[places]
        tests.append(uncertainty.f_test(rows, uncertainty.wald_statistic(rows, estimates[places])))
    return _table("\n".join([model_list([largest, *smaller]), *uncertainty.note]), tests)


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
    roots = np.vstack([original(model.uncertainty.root)[slopes] for model in models])
    bridge = np.minimum.outer(taus, taus) - np.outer(taus, taus)  # the covariance of the quantiles' scores
    correlations = bridge / np.sqrt(np.outer(bridge.diagonal(), bridge.diagonal()))
    covariance = roots @ roots.T * np.kron(correlations, np.ones((len(slopes), len(slopes))))
    steps = np.kron(np.diff(np.eye(len(taus)), axis=0), np.eye(len(slopes)))
    changes = steps @ np.concatenate([model.coef.to_numpy()[slopes] for model in models])
    listed = " ".join(map(as_character, taus))
    heading = f"Model: {deparse(models[0].call.formula)}\nJoint Test of Equality of Slopes: tau in {{  {listed}  }}\n"
    warn_if_approximate(min(models, key=lambda model: min(model.tau, 1 - model.tau)))
    joint = Uncertainty(FixedDf(models[0].nobs * len(taus) - len(changes)), matrix=covariance)
    if models[0].small_sample:
        df = HotellingDf(sum(float(model.uncertainty.coefficient_df) for model in models))
        joint = Uncertainty(df, "induced smoothing (Brown and Wang)", matrix=covariance)
    return _table("\n".join([heading, *joint.note]), [joint.f_test(steps, joint.wald_statistic(steps, changes))])


def _table(heading: str, tests: Sequence[FTest]) -> AnovaTable:
    parts = {"Df": "numerator_df", "Resid Df": "denominator_df", "F value": "statistic", "Pr(>F)": "p_value"}
    columns = {name: [getattr(test, part) for test in tests] for name, part in parts.items()}
    return numbered_table(f"{_TITLE}\n\n{heading}", columns)
