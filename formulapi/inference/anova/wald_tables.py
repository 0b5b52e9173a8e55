"""Analysis of variance by Wald's F tests, which rest on a model's own uncertainty."""

import itertools
import math
from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np
from scipy import linalg, special

from ..._support.arrays import Floats
from ...design.blocks import model_matrix
from ...design.design import INTERCEPT, Design
from ...frame.frame import Frame
from ...protocols import FTest, LinearBasis, Parametric, Restricted, Submodel, Submodels, Uncertainty
from ...protocols.capabilities import is_by_reml
from ...report.numbers import Cell
from ...report.tables import AnovaTable
from ..wald import warn_if_approximate
from .ratios import LikelihoodRatios, with_comparable_likelihoods
from .tables import model_list, numbered_table

_OUTSIDE = 1e-7  # of a column's length: a larger part that another model cannot fit is not rounding


class Separable(ABC):
    """A model whose corrected tests go by the deviance where separation leaves no Wald statistic."""

    @abstractmethod
    def adjusted_submodel(self, frame: Frame, design: Design) -> Submodel:
        """The fit of other columns, at the dispersion on which the model's uncertainty rests."""


def needs_deviance(model: Parametric) -> bool:
    is_separated = isinstance(model, LinearBasis) and model.divergence is not None
    return is_separated and isinstance(model, Separable) and bool(model.small_sample)


def deviance_test(model: Parametric, larger: Design, smaller: Design, frame: Frame) -> FTest:
    """The drop in deviance over its df, referred to F (McCullagh and Nelder 1989). `frame` is that of `smaller`."""
    assert isinstance(model, Separable)
    outer, inner = model.adjusted_submodel(model.frame, larger), model.adjusted_submodel(frame, smaller)
    count, df = outer.size - inner.size, model.uncertainty.least_df
    return FTest(max(inner.deviance - outer.deviance, 0) / count if count else math.nan, count, df)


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
    found, design = model.factorization, model.design
    if needs_deviance(model):
        every, tests = [INTERCEPT, *design.labels], {}
        for count, label in enumerate(design.labels, 2):
            labels = set(every if is_marginal else every[:count])
            tests[label] = deviance_test(model, design.keeping(labels), design.keeping(labels - {label}), model.frame)
        return {label: test for label, test in tests.items() if test.numerator_df}
    rows = np.zeros((found.rank, found.width))
    rows[:, found.kept] = (
        model.design.shifts.original_coefficients(np.eye(found.width))[np.ix_(found.kept, found.kept)]
        if is_marginal
        else found.upper
    )
    tested = {label: rows[found.places(columns)] for label, columns in model.design.columns.items()}
    return {label: _f_test(model, own) for label, own in tested.items() if len(own)}


def wald_anova(model: LinearBasis) -> AnovaTable:
    tests = {label: test for label, test in term_tests(model).items() if label in model.design.labels}
    order = "Terms added sequentially (first to last)"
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
    if len(rows) and needs_deviance(model):
        return deviance_test(model, model.design, design, frame)
    return _f_test(model, rows, excluded @ projected[:, -1] * sizes[-1]) if len(rows) else None


def fitted_alike(model: Submodels, frame: Frame, design: Design) -> LinearBasis:
    """The model with other columns, by REML if the model is."""
    other = model.with_design(frame, design)
    return other.restricted if is_by_reml(model) and isinstance(other, Restricted) else other


def compare_means(models: Sequence[Parametric], **leading: Sequence[Cell]) -> AnovaTable | None:
    """Each fit against the one before, if some have nested means and a corrected uncertainty.

    The chi-squared of a likelihood ratio rejects too often there. Any other step keeps it, as an F with infinite df.
    `leading` are the table's first columns.
    """
    pairs = [sorted(pair, key=lambda model: model.parameter_count) for pair in itertools.pairwise(models)]
    tests = [_test_of_means(*pair) for pair in pairs]
    if not any(tests):
        return None
    notes = next(larger for (_, larger), test in zip(pairs, tests, strict=True) if test).uncertainty.note
    for place, ((smaller, larger), test) in enumerate(zip(pairs, tests, strict=True)):
        if not (count := larger.parameter_count - smaller.parameter_count) or (test and test.numerator_df == count):
            continue
        if test and (statistic := _variance_ratio(smaller, larger)) is not None:
            # Lancaster (1961): each of two independent p-values counts as a chi-squared on its own df.
            statistic += float(special.chdtri(test.numerator_df, max(test.p_value, 1e-300)))
            method = "that F test of the mean and REML's likelihood ratio for the variance, combined (Lancaster 1961)"
        else:
            statistic, method = _likelihood_ratio(smaller, larger), "the likelihood ratio over its Df"
        tests[place] = FTest(statistic / count, count, math.inf)
        notes.append(f"Model {place + 2} is tested by {method}.")
    counts = [model.parameter_count for model in models]
    ratios = LikelihoodRatios(counts, [model.parameter_count - model.comparable_aic / 2 for model in models])
    columns = {**leading, "npar": counts, **ratios.criteria([model.nobs for model in models])}
    heading = "\n".join([f"Analysis of Variance Table\n\n{model_list(models)}", *notes])
    return numbered_table(heading, columns | f_columns([None, *tests]))


def _test_of_means(smaller: Parametric, larger: Parametric) -> FTest | None:
    if not (larger.small_sample and isinstance(smaller, LinearBasis) and isinstance(larger, LinearBasis)):
        return None
    added = larger.parameter_count - larger.rank - (smaller.parameter_count - smaller.rank)  # to the variance
    if added < 0 or smaller.link is not larger.link or (larger.divergence is not None and not needs_deviance(larger)):
        return None
    if added and not isinstance(larger, Restricted):
        return None
    return submodel_test(larger, smaller.design, smaller.frame)


def _likelihood_ratio(smaller: Parametric, larger: Parametric) -> float:
    (smaller, larger), _ = with_comparable_likelihoods([smaller, larger])
    return max(2 * (larger.loglik - smaller.loglik), 0)


def _variance_ratio(smaller: Parametric, larger: Parametric) -> float | None:
    """The likelihood ratio of the two models' variances at the smaller mean, if the larger has that mean's terms."""
    if not (isinstance(smaller, Submodels) and isinstance(larger, Submodels)):
        return None
    between = larger.design.keeping(smaller.design.columns)
    if sorted(between.column_names) != sorted(smaller.design.column_names):
        return None
    other = larger.with_design(larger.frame, between)
    if not (isinstance(smaller, Restricted) and isinstance(other, Restricted)):
        return None
    return _likelihood_ratio(smaller.restricted, other.restricted)
