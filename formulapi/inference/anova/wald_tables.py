"""Analysis of variance by Wald's F tests, which rest on a model's own uncertainty."""

import itertools
import math
from collections.abc import Sequence

import numpy as np
from scipy import linalg

from ..._support.arrays import Floats
from ...design.blocks import model_matrix
from ...design.design import Design
from ...frame.frame import Frame
from ...protocols import FTest, LinearBasis, Parametric, Uncertainty
from ...report.numbers import Cell
from ...report.tables import AnovaTable
from ..wald import warn_if_approximate
from .tables import model_list, numbered_table, with_comparable_likelihoods

_OUTSIDE = 1e-7  # of a column's length: a larger part that another model cannot fit is not rounding


def f_columns(tests: Sequence[FTest | None], header: str = "F value") -> dict[str, Sequence[Cell]]:
    parts = {"Df": "numerator_df", "Den Df": "denominator_df", header: "statistic", "Pr(>F)": "p_value"}
    return {name: [test and getattr(test, part) for test in tests] for name, part in parts.items()}


def _f_test(model: LinearBasis, rows: Floats, rhs: Floats | float = 0.0) -> FTest:
    """The test that some independent combinations of the predictor's working coefficients equal `rhs`."""
    uncertainty, original = model.uncertainty, model.design.shifts.original_columns(rows)
    return uncertainty.f_test(original, uncertainty.wald_statistic(original, rows @ model.predictor.working - rhs))


def slopes_test(model: LinearBasis, uncertainty: Uncertainty) -> FTest:
    """The test that every coefficient but the intercept is zero."""
    slopes = model.factorization.kept[model.design.has_intercept :]
    rows = np.eye(model.factorization.width)[slopes]
    return uncertainty.f_test(rows, uncertainty.wald_statistic(rows, model.coef.to_numpy()[slopes]))


def term_tests(model: LinearBasis, is_marginal: bool = False) -> dict[str, FTest]:
    """The test of each term, the intercept too: after the earlier terms, or after all others."""
    warn_if_approximate(model)
    found = model.factorization
    rows = np.zeros((found.rank, found.width))
    rows[:, found.kept] = (
        model.design.shifts.original_coefficients(np.eye(found.width))[np.ix_(found.kept, found.kept)]
        if is_marginal
        else found.upper
    )
    tested = {label: rows[np.isin(found.kept, columns)] for label, columns in model.design.columns.items()}
    return {label: _f_test(model, own) for label, own in tested.items() if len(own)}


def wald_anova(model: LinearBasis, is_marginal: bool = False) -> AnovaTable:
    tests = {label: test for label, test in term_tests(model, is_marginal).items() if label in model.design.labels}
    order = "Each term tested after all others" if is_marginal else "Terms added sequentially (first to last)"
    heading = [f"Analysis of Variance Table\n\nResponse: {model.response_name}\n\n{order}", *model.uncertainty.note]
    return AnovaTable("\n".join(heading), list(tests), f_columns(list(tests.values())))


def submodel_test(model: LinearBasis, design: Design, frame: Frame) -> FTest | None:
    """The test that the mean is that of a smaller design on the same rows; None if that is not nested in it."""
    own, other, root = model.frame.counted(), frame.counted(), model.factorization.root
    offsets = [np.zeros(len(own)) if each.offset is None else each.offset for each in (other, own)]
    columns = np.column_stack([model_matrix(design, other).dense(), offsets[0] - offsets[1]])
    columns /= (sizes := np.maximum(np.linalg.norm(columns, axis=0), np.finfo(float).tiny))
    orthonormal, upper = np.linalg.qr(model_matrix(model.design, own).times(root))
    projected = orthonormal.T @ columns
    if np.linalg.norm(columns - orthonormal @ projected, axis=0).max() > _OUTSIDE:
        return None
    excluded = linalg.null_space(projected[:, :-1].T, _OUTSIDE).T if design.column_names else np.eye(len(upper))
    rows = np.zeros((len(excluded), len(root)))
    rows[:, model.factorization.kept] = excluded @ upper @ model.factorization.upper
    return _f_test(model, rows, excluded @ projected[:, -1] * sizes[-1]) if len(rows) else None


def compare_means(models: Sequence[Parametric]) -> AnovaTable | None:
    """Each fit against the one before, if some differ only in nested means and have a corrected uncertainty.

    The chi-squared of a likelihood ratio rejects too often there. Any other step keeps it, as an F with infinite df.
    """
    pairs = [sorted(pair, key=lambda model: model.parameter_count) for pair in itertools.pairwise(models)]
    tests = [_test_of_means(*pair) for pair in pairs]
    if not any(tests):
        return None
    notes = next(larger for (_, larger), test in zip(pairs, tests, strict=True) if test).uncertainty.note
    for place, (smaller, larger) in enumerate(pairs):
        if not tests[place] and (count := larger.parameter_count - smaller.parameter_count):
            (smaller, larger), _ = with_comparable_likelihoods([smaller, larger])
            tests[place] = FTest(max(2 * (larger.loglik - smaller.loglik) / count, 0), count, math.inf)
            notes.append(f"Model {place + 2} is tested by the likelihood ratio over its Df.")
    counts, aics = [model.parameter_count for model in models], [model.comparable_aic for model in models]
    columns: dict[str, Sequence[Cell]] = {
        "npar": counts,
        "AIC": aics,
        "BIC": [aic + (math.log(models[0].nobs) - 2) * count for aic, count in zip(aics, counts, strict=True)],
        "logLik": [count - aic / 2 for aic, count in zip(aics, counts, strict=True)],
    }
    heading = "\n".join([f"Analysis of Variance Table\n\n{model_list(models)}", *notes])
    return numbered_table(heading, columns | f_columns([None, *tests]))


def _test_of_means(smaller: Parametric, larger: Parametric) -> FTest | None:
    if not (larger.small_sample and isinstance(smaller, LinearBasis) and isinstance(larger, LinearBasis)):
        return None
    if larger.divergence is not None or smaller.parameter_count - smaller.rank != larger.parameter_count - larger.rank:
        return None
    return submodel_test(larger, smaller.design, smaller.frame)
