"""Tests of proportions: the score test, and the exact binomial test with Clopper and Pearson's (1934) interval."""

import math
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from ...._support.arguments import proportion
from ...._support.arrays import Flags, Floats
from ...._support.errors import FormulapiError
from ....report.htest import HypothesisTest
from ....report.numbers import as_character
from ....tables.names import in_order_of, names_of
from ....vectors.inputs import as_number
from ...anova.tables import chi_squared_tail
from ..null_distributions import Alternative, alternative_of, interval_for, normal_tails
from ..samples import name_of, refuse_idle, sample_of, typed_text
from .chi_squared import warn_if_sparse
from .tables import counts_in, is_tally, refuse_totals, refuse_unnamed_beside_tally, whole


def prop_test(
    x: Any,
    n: Any = None,
    p: Any = None,
    *,
    alternative: Alternative = "two.sided",
    conf_level: float = 0.95,
    correct: bool = True,
) -> HypothesisTest:
    """The score test that proportions are equal, or have given values: R's `prop.test`.

    Parameters
    ----------
    x : int, array or table
        Each group's successes. Without `n`, the successes and the failures: two counts, or two columns.
    n : int or array, optional
        Each group's trials.
    p : float or array, optional
        The proportions under the null hypothesis. For one group the default is 0.5. Like `n`, they pair with the
        groups by name if both have names.
    alternative : {"two.sided", "less", "greater"}
        For one proportion, or for the difference between two.
    conf_level : float
        The level of the interval for that: Wilson's for a proportion, and Wald's for a difference.
    correct : bool
        Apply Yates's correction to one or two groups.

    Examples
    --------
    >>> import formulapi as fp
    >>> test = fp.prop_test([15, 25], [50, 50])
    >>> round(test.p_value, 4), [round(bound, 3) for bound in test.conf_int]
    (0.0662, [-0.408, 0.008])
    """
    alternative, level = alternative_of(alternative), proportion("conf_level", conf_level)
    name, groups, successes, trials = _outcomes(x, n, "out of")
    known = ~np.isnan(successes + trials)
    refuse_unnamed_beside_tally(x, p, "p")
    null = _null_proportions(groups, p, known)
    successes, trials, count = successes[known], trials[known], int(known.sum())
    shares, has_interval = successes / trials, count == 1 or (count == 2 and null is None)
    expected = np.full(count, successes.sum() / trials.sum()) if null is None else null
    if not 0 < expected[0] < 1:
        raise FormulapiError("All the trials have the same outcome, so the groups cannot differ.")
    gaps = np.abs(successes - trials * expected)
    yates = 0.5 if correct and count <= 2 else 0.0
    if has_interval:
        yates = min(yates, float(gaps[0])) if gaps[0] > 1e-14 * trials.sum() else 0.0
    statistic = float(((gaps - yates) ** 2 / (trials * expected * (1 - expected))).sum())
    warn_if_sparse(trials * np.minimum(expected, 1 - expected), "fisher_test" if null is None else "binom_test")
    df, bounds = count - (null is None), None
    if has_interval:
        direction = shares[0] - (expected[0] if count == 1 else shares[1])
        p_value = normal_tails(math.copysign(math.sqrt(statistic), direction)).p_value(alternative)
        bounds = _score_bounds(shares, trials, yates, level, alternative)
    else:
        refuse_idle("for more than two groups, or for several with `p`", alternative=alternative != "two.sided")
        p_value = chi_squared_tail(statistic, df)
    labels = ["p"] if count == 1 else [f"prop {place}" for place in np.flatnonzero(known) + 1]
    if null is not None:
        shown = as_character(null[0]) if count == 1 else f"c({', '.join(map(as_character, null))})"
        name += f", null {'probability' if count == 1 else 'probabilities'} {typed_text('p') or shown}"
    kind = "proportions test" if count == 1 else f"test for {'equality of' if null is None else 'given'} proportions"
    return HypothesisTest(
        f"{count}-sample {kind} {'with' if yates else 'without'} continuity correction",
        name,
        "X-squared",
        statistic,
        p_value,
        df,
        alternative,
        "p" if count == 1 else None,
        None if null is None else float(null[0]) if count == 1 else pd.Series(null, labels),
        dict(zip(labels, shares.tolist(), strict=True)),
        bounds,
        level if bounds else None,
    )


def binom_test(
    x: Any, n: int | None = None, p: float = 0.5, *, alternative: Alternative = "two.sided", conf_level: float = 0.95
) -> HypothesisTest:
    """The exact test of a proportion, with the interval of Clopper and Pearson: R's `binom.test`.

    Parameters
    ----------
    x : int or pair of ints
        The successes; without `n`, the successes and the failures.
    n : int, optional
        The trials.
    p : float
        The probability of success under the null hypothesis.
    alternative : {"two.sided", "less", "greater"}
    conf_level : float

    Examples
    --------
    >>> import formulapi as fp
    >>> round(fp.binom_test(7, 20, p=0.6).p_value, 4)
    0.037
    """
    from scipy import stats

    alternative, level = alternative_of(alternative), proportion("conf_level", conf_level)
    if not 0 <= (p := as_number("p", p)) <= 1:
        raise FormulapiError(f"`p` must be a probability from 0 to 1, not {p:g}.")
    name, _, *counts = _outcomes(x, n, "and")
    if len(counts[0]) != 1:
        raise FormulapiError("binom_test takes one group. Compare several with prop_test or fisher_test.")
    successes, trials = int(whole(counts[0], "x")[0]), int(whole(counts[1], "n")[0])
    failures = trials - successes

    def limit(side: int, tail: float) -> float:
        if side < 0:
            return special.betaincinv(successes, failures + 1, tail) if successes else 0
        return special.betainccinv(successes + 1, failures, tail) if failures else 1

    return HypothesisTest(
        "Exact binomial test",
        name,
        "number of successes",
        successes,
        float(stats.binomtest(successes, trials, p, alternative.replace(".", "-")).pvalue),
        trials,
        alternative,
        "probability of success",
        p,
        {"probability of success": successes / trials},
        interval_for(alternative, level, limit, (0, 1)),
        level,
        parameter_name="number of trials",
    )


def _outcomes(x: Any, n: Any, joiner: str) -> tuple[str, pd.Index | None, Floats, Floats]:
    """The data's name, the groups' names, and each group's successes and trials."""
    if n is None:
        name, table, labels = counts_in(x, "x")
        if table.shape[-1] != 2:
            raise FormulapiError("Give the trials as `n`, or the successes and failures as two counts or two columns.")
        if is_tally(x) and labels and (outcomes := labels[0].tolist()) != [True, False]:
            raise FormulapiError(
                "value_counts() puts the commoner outcome first, so it does not say which is the success. "
                f"Pass x.loc[{outcomes[0]!r:.60}] or x.loc[{outcomes[1]!r:.60}], and n=x.sum()."
            )
        if labels and labels[-1].inferred_type == "boolean" and labels[-1].tolist() == [False, True]:
            raise FormulapiError(
                "The successes come first, but the first count of `x` is of False. Put True first; "
                "or, to test the share of False, pass .to_numpy()."
            )
        groups = labels[0] if len(labels) == 2 else None
        successes, trials = np.atleast_2d(table)[:, 0], np.atleast_2d(table).sum(axis=1)
    else:
        name = f"{name_of(x, 'x')} {joiner} {name_of(n, 'n')}"
        refuse_unnamed_beside_tally(x, n, "n")
        groups = names_of(n if names_of(x) is None else x)
        x, n = in_order_of(groups, x, "x"), in_order_of(groups, n, "n")
        successes, trials = sample_of(x, "x"), sample_of(n, "n")
        refuse_totals(n, trials, "n")
    if len(successes) != len(trials) or np.isnan(successes + trials).all():
        raise FormulapiError("`x` and `n` must have one count each for every group: its successes and its trials.")
    if ((successes < 0) | (successes > trials) | (trials <= 0)).any():
        raise FormulapiError("Each group needs at least one trial, and from 0 to that many successes.")
    return name, groups, successes, trials


def _null_proportions(groups: pd.Index | None, p: Any, known: Flags) -> Floats | None:
    if p is None:
        return np.array([0.5]) if known.sum() == 1 else None
    null = sample_of(in_order_of(groups, p, "p"), "p")
    if len(null) != len(known) or not ((null > 0) & (null < 1)).all():
        raise FormulapiError(f"`p` must hold a probability between 0 and 1 for each of the {len(known):,} groups.")
    return null[known]


def _score_bounds(shares: Floats, trials: Floats, yates: float, level: float, alternative: str) -> tuple[float, float]:
    """Wilson's (1927) score interval of one proportion, or Wald's of a difference, with a continuity correction."""

    def limit(side: int, tail: float) -> float:
        z, correction = -special.ndtri(tail), yates * (1 / trials).sum()
        if len(shares) == 2:
            margin = z * math.sqrt((shares * (1 - shares) / trials).sum()) + correction
            return np.clip(shares[0] - shares[1] + side * margin, -1, 1)
        share, shrinkage = shares[0] + side * correction, z * z / trials[0]
        if not 0 < share < 1 and (share >= 1) == (side > 0):
            return side > 0
        margin = z * math.sqrt((share * (1 - share) + shrinkage / 4) / trials[0])
        return (share + shrinkage / 2 + side * margin) / (1 + shrinkage)

    return interval_for(alternative, level, limit, (1 - len(shares), 1))
