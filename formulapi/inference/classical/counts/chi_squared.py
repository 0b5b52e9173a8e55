"""Pearson's (1900) chi-squared tests, with Yates's (1934) correction, and McNemar's (1947) test of symmetry."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...._support.arguments import whole_number
from ...._support.arrays import Flags, Floats
from ...._support.caller import warn
from ...._support.errors import FormulapiError
from ....report.htest import HypothesisTest
from ....tables.names import in_order_of
from ...anova.tables import chi_squared_tail
from ..null_distributions import MOST_DRAWS, simulated_p_value
from ..samples import sample_of
from .tables import (
    Counts,
    counts_in,
    refuse_unnamed_beside_tally,
    simulated_with_margins,
    simulation_note,
    two_way,
    whole,
)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ChiSquaredTest(HypothesisTest):
    """The result of `chisq_test`: a test, with a number for each cell.

    Attributes
    ----------
    observed, expected : array, Series or DataFrame
        With the labels of the counts, if they had any.
    residuals, stdres : array, Series or DataFrame
        Their differences, over the root of the expected count and over their own standard deviation.
    """

    observed: Any
    expected: Any
    residuals: Any
    stdres: Any


def chisq_test(
    x: Any,
    y: Any = None,
    *,
    correct: bool = True,
    p: Any = None,
    rescale_p: bool = False,
    simulate_p_value: bool = False,
    B: int = 2000,
) -> ChiSquaredTest:
    """Pearson's test that rows and columns are independent, or that counts fit given shares: R's `chisq.test`.

    Parameters
    ----------
    x : matrix, DataFrame, array, Series or dict
        A table of counts, or one count for each category. With `y`, each case's category.
    y : array or Series, optional
        Each case's second category. Incomplete cases are left out.
    correct : bool
        Apply Yates's correction to a table of 2 by 2.
    p : array, Series or dict, optional
        The categories' probabilities, by name if both have names; by default they are equal.
    rescale_p : bool
        Divide `p` by its sum.
    simulate_p_value : bool
        Take the p-value from `B` random tables, which follow `set_seed`.
    B : int

    Examples
    --------
    >>> import formulapi as fp
    >>> round(fp.chisq_test([[12, 7], [5, 9]]).p_value, 4)
    0.2276
    """
    counts = counts_in(x, "x") if y is None else two_way(x, y, "chisq_test")
    draws = whole_number("B", B, 1, MOST_DRAWS) if simulate_p_value else 0
    observed, total = counts.values, counts.values.sum()
    if observed.size < 2 or not total:
        raise FormulapiError("chisq_test needs at least two counts, of which one is above 0.")
    if observed.ndim == 1:
        refuse_unnamed_beside_tally(x, p, "p")
        shares = _shares(counts, p, rescale_p)
        method, spread = "Chi-squared test for given probabilities", 1 - shares
    elif p is not None:
        raise FormulapiError("`p` goes with one count for each category. A table's margins give its expected counts.")
    else:
        rows, columns = observed.sum(axis=1) / total, observed.sum(axis=0) / total
        method, shares, spread = "Pearson's Chi-squared test", np.outer(rows, columns), np.outer(1 - rows, 1 - columns)
    if not shares.all():
        raise FormulapiError("A row, a column or an entry of `p` is zero, so nothing is expected there. Leave it out.")
    expected = total * shares
    gaps = np.abs(observed - expected)
    if correct and not draws and observed.shape == (2, 2) and gaps.min() > 1e-14 * total:
        method, gaps = method + " with Yates' continuity correction", np.maximum(gaps - 0.5, 0)
    statistic, df = float((gaps**2 / expected).sum()), math.prod(size - 1 for size in observed.shape)
    if draws:
        method, p_value = method + simulation_note(draws), _simulated(observed, expected, statistic, draws)
    else:
        p_value = chi_squared_tail(statistic, df)
        warn_if_sparse(expected, "simulate_p_value=True" + " or fisher_test" * (observed.ndim == 2))
    residuals = (observed - expected) / np.sqrt(expected)
    return ChiSquaredTest(
        method,
        counts.data_name,
        "X-squared",
        statistic,
        p_value,
        math.nan if draws else df,
        observed=counts.labelled(observed),
        expected=counts.labelled(expected),
        residuals=counts.labelled(residuals),
        stdres=counts.labelled(residuals / np.sqrt(spread)),
    )


def mcnemar_test(x: Any, y: Any = None, *, correct: bool = True) -> HypothesisTest:
    """McNemar's test that paired categories change as often one way as the other: R's `mcnemar.test`.

    Parameters
    ----------
    x : matrix, DataFrame, array or Series
        A table of counts, whose rows and columns pair by name. With `y`, each case's first category.
    y : array or Series, optional
        Each case's second category.
    correct : bool
        Correct a table of 2 by 2 for continuity.

    Examples
    --------
    >>> import formulapi as fp
    >>> round(fp.mcnemar_test([[794, 150], [86, 570]]).statistic, 3)
    16.818
    """
    name, table, _ = two_way(x, y, "mcnemar_test", is_square=True)
    if table.shape[0] != table.shape[1]:
        raise FormulapiError("mcnemar_test needs the same categories in the rows and the columns.")
    above = np.triu_indices(len(table), 1)
    changes, gaps = (table + table.T)[above], np.abs(table - table.T)[above]
    if not changes.any():
        raise FormulapiError("No case changes its category, so there is nothing to test.")
    is_corrected = bool(correct and len(table) == 2 and gaps.any())
    seen = changes > 0  # a pair of categories between which nobody moves says nothing
    statistic, df = float(((gaps[seen] - is_corrected) ** 2 / changes[seen]).sum()), int(seen.sum())
    method = "McNemar's Chi-squared test" + " with continuity correction" * is_corrected
    return HypothesisTest(method, name, "McNemar's chi-squared", statistic, chi_squared_tail(statistic, df), df)


def warn_if_sparse(expected: Floats, way_out: str) -> None:
    if expected.min() < 5 - 1e-9:
        warn(f"Some expected counts are below 5, so the chi-squared approximation may be poor. Use {way_out}.")


def _shares(counts: Counts, p: Any, rescale: bool) -> Floats:
    size = len(counts.values)
    if p is None:
        return np.full(size, 1 / size)
    shares = sample_of(in_order_of(counts.labels[0] if counts.labels else None, p, "p"), "p")
    if len(shares) != size or not (shares >= 0).all() or not shares.any():
        raise FormulapiError(f"`p` must hold a probability for each of the {size:,} counts.")
    if not rescale and abs(shares.sum() - 1) > 1.5e-8:
        raise FormulapiError(f"`p` sums to {shares.sum():.9g}, not 1. Pass rescale_p=True to divide it by that.")
    return shares / shares.sum()


def _simulated(observed: Floats, expected: Floats, statistic: float, draws: int) -> float:
    def are_extreme(tables: Any) -> Flags:
        statistics = ((tables - expected) ** 2 / expected).reshape(len(tables), -1).sum(axis=1)
        return np.asarray(statistics >= statistic * (1 - 1e-12))

    table = whole(observed, "x")
    if table.ndim == 2:
        return simulated_with_margins(table, are_extreme, draws)
    total = int(table.sum())
    return simulated_p_value(
        lambda generator, count: are_extreme(generator.multinomial(total, expected / total, count)), draws, table.size
    )
