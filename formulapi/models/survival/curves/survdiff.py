"""The log-rank test and the G-rho family of Harrington and Fleming (1982)."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ...._support import limits
from ...._support.arrays import Floats
from ...._support.errors import FormulapiError
from ...._support.pandas_objects import named_table
from ....frame.recipe import NaAction
from ....inference.anova.tables import chi_squared_tail
from ....report.layout import Grid
from ....report.numbers import format_number, format_numbers, format_p_values
from ....report.printout import Part, TablePrintout
from ....report.summaries import missing_note
from ..fit import finite_numbers
from ..reading import Strata, cluster_variables, recorded, specials_of
from ..response import follow_up
from ..risk_sets import RiskSets, summed_by
from .groups import frame_of, groups_of


@dataclass(frozen=True, eq=False, repr=False)
class LogRankTest(TablePrintout):
    """The result of `survdiff`.

    Attributes
    ----------
    n : Series
        The rows in each group.
    obs, exp : array
        Each group's weighted events, and those expected; with strata, a column for each.
    var : array
        The covariance of their differences.
    chisq, df, pvalue
    """

    call: str
    n: pd.Series
    obs: Floats
    exp: Floats
    var: Floats
    chisq: float
    df: int
    missing_count: int

    @property
    def pvalue(self) -> float:
        return chi_squared_tail(self.chisq, self.df)

    p_value = pvalue

    def to_frame(self) -> pd.DataFrame:
        """The table as it prints, unrounded."""
        observed, expected = (each.reshape(len(each), -1).sum(axis=1) for each in (self.obs, self.exp))
        with np.errstate(divide="ignore", invalid="ignore"):
            parts = (observed - expected) ** 2 / [expected, self.var.diagonal()]
        headers = "N", "Observed", "Expected", "(O-E)^2/E", "(O-E)^2/V"
        return named_table(np.transpose([self.n, observed, expected, *parts]), self.n.index, headers)

    def tidy(self) -> pd.DataFrame:
        """Each group's rows, and its observed and expected events."""
        return self.to_frame().iloc[:, :3].set_axis(["n", "obs", "exp"], axis=1).reset_index(names="group")

    def glance(self) -> pd.DataFrame:
        """The test as one row."""
        return pd.DataFrame([{"statistic": self.chisq, "df": self.df, "p_value": self.pvalue}])

    def _parts(self) -> list[Part]:
        table, p_value = self.to_frame(), format_p_values([self.pvalue], 1)[0]
        return [
            f"Call:\n{self.call}\n",
            *(f"n={self.n.sum()}, {note.strip(' ()')}.\n" for note in missing_note(self.missing_count)),
            Grid(
                list(table.index),
                list(table.columns),
                [format_numbers(each, 3) for each in table.to_numpy().T.tolist()],
            ),
            f"\n Chisq= {format_number(round(self.chisq, 1), 3)}  on {self.df} degrees of freedom, p= {p_value} ",
        ]


def survdiff(
    formula: str,
    data: Any = None,
    *,
    subset: Any = None,
    na_action: NaAction | None = None,
    rho: float = 0,
    env: Mapping[str, Any] | None = None,
) -> LogRankTest:
    """Test whether groups have the same survival curve.

    Parameters
    ----------
    formula : str
        Such as `"Surv(time, status) ~ arm + strata(site)"`. Groups are compared within strata.
    data, subset, na_action, env
        As for `lm`.
    rho : float
        Each event is weighted by the pooled survival just before it, to this power. 0 gives the log-rank test, and 1
        Peto and Peto's Wilcoxon test.

    Examples
    --------
    >>> import formulapi as fp
    >>> round(fp.survdiff("Surv(dist, dist < 80) ~ speed > 15", fp.data("cars")).chisq, 2)
    20.44
    """
    call = recorded(survdiff, locals())
    frame, power = frame_of(call), float(finite_numbers("rho", rho)[0])
    (labels, groups), (strata, codes) = (
        groups_of(call, frame, False),
        Strata.learned(specials_of(call, "strata"), frame),
    )
    if cluster_variables(call):
        raise FormulapiError(
            "The log-rank test takes rows as independent. For clusters, use coxph's robust score test."
        )
    if len(labels) < 2 or len(labels) * max(len(frame), len(labels)) > limits.MATRIX_SIZE:
        raise FormulapiError(f"survdiff compares a few groups, but there are {len(labels):,}. For a trend, use coxph.")
    sets = RiskSets.of(follow_up(frame), codes, strata.count, np.ones(len(frame)))
    members = sets.at_risk(sets.weights, (groups[:, None] == np.arange(len(labels))).astype(float))
    n, d = members.sum(axis=1), sets.events
    weights: Floats = np.ones(len(sets))
    if power:
        logs = np.log(np.maximum(1 - d / n, np.finfo(float).tiny))
        weights = np.exp(power * (sets.accumulated(logs) - logs))
    shares, spreads = members / n[:, None], weights**2 * d * (n - d) / np.maximum(n - 1, 1)
    variance = np.diag(spreads @ shares) - (shares.T * spreads) @ shares
    expected = summed_by(sets.strata, shares * (weights * d)[:, None], strata.count).T
    places = (groups * strata.count + codes)[sets.event_rows]
    observed = np.bincount(places, weights[sets.event_cells], expected.size).reshape(expected.shape)
    sizes, axes = np.linalg.eigh(variance)
    if not (is_seen := sizes > 1e-10 * max(sizes[-1], 1e-3)).any():
        raise FormulapiError(
            "No event happens while two groups are at risk in one stratum, so there is nothing to test."
        )
    statistic = float(((observed - expected).sum(axis=1) @ axes[:, is_seen]) ** 2 @ (1 / sizes[is_seen]))
    shape = expected.shape if strata.grouping else (len(labels),)
    tables = observed.astype(float).reshape(shape), expected.reshape(shape)
    counts = pd.Series(np.bincount(groups), labels)
    return LogRankTest(call.text(), counts, *tables, variance, statistic, int(is_seen.sum()), frame.rows.missing_count)
