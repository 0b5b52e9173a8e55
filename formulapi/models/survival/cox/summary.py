"""The printouts of a Cox model, in the layouts of R's survival package."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ...._support.pandas_objects import named_series
from ....inference.anova.tables import chi_squared_tail
from ....inference.wald import summary_columns, uncertainty_of
from ....protocols import Fitted, Uncertainty
from ....report.layout import Grid, number_grid
from ....report.numbers import Cell, format_number, format_p_values, missing_as_na
from ....report.printout import Part
from ....report.summaries import CoefficientSummary, missing_note
from ....report.tables import Columns, statistics_table, tidy_table
from .model import CoxModel


def hazard_ratio_columns(fit: Fitted, model: CoxModel, uncertainty: Uncertainty) -> dict[str, list[Cell]]:
    """Any covariance but the model's own stands beside that, and makes the tests."""
    estimates, is_robust = model.coef.to_numpy(), model.is_robust or uncertainty is not model.uncertainty
    (_, values), (_, errors), *df, (name, statistics), p_values = summary_columns(fit, uncertainty).items()
    naive = {"se(coef)": missing_as_na(model.naive_uncertainty.standard_errors.tolist())} if is_robust else {}
    with np.errstate(over="ignore"):
        first = {"coef": values, "exp(coef)": missing_as_na(np.exp(estimates).tolist()), **naive}
    return first | dict([("robust se" if is_robust else "se(coef)", errors), *df, (name[0], statistics), p_values])


def hazard_ratio_table(names: Sequence[str], columns: Columns) -> list[Part]:
    """As in R, an aliased coefficient shows a standard error of 0."""
    *estimates, statistic, _ = (name for name in columns if name != "df")
    zeros = {
        name: [0.0 if value is None else error for value, error in zip(columns["coef"], columns[name], strict=True)]
        for name in estimates[2:]
    }
    return statistics_table(names, {**columns, **zeros}, 4, estimates=estimates, statistics=[statistic], na="NA")


def infinite_note(names: Sequence[str], estimates: Sequence[Cell]) -> list[str]:
    infinite = [name for name, value in zip(names, estimates, strict=True) if value and math.isinf(value)]
    return [f"The likelihood has no maximum: the coefficient of {', '.join(infinite)} is infinite."] * bool(infinite)


def count_lines(rows: int, events: int, missing: int) -> list[str]:
    return [f"n= {rows}, number of events= {events} ", *(f" {line}" for line in missing_note(missing))]


def null_model_parts(call: str, loglik: float, rows: int, missing: int) -> list[Part]:
    count = f"n={rows} {missing_note(missing)[0].strip()}" if missing else f"n= {rows} "
    return [f"Call:  {call}\n\nNull model\n  log likelihood= {format_number(loglik)} \n  {count}"]


def fit_parts(fit: Fitted, model: CoxModel) -> list[Part]:
    call, missing, names = model.call.text(), model.frame.rows.missing_count, model.design.column_names
    if not names:
        return null_model_parts(call, model.loglik, model.nobs, missing)
    columns = hazard_ratio_columns(fit, model, uncertainty := uncertainty_of(fit))
    starred = hazard_ratio_table(names, columns)[0]
    assert isinstance(starred, Grid)
    ratio = chi_squared_test(2 * (model.loglik - model.solution.logliks[0]), model.rank)
    return [
        f"Call:\n{call}\n",
        replace(starred, headers=[*list(columns)[:-1], "p"], columns=starred.columns[: len(columns)]),
        *uncertainty.note,
        *infinite_note(names, columns["coef"]),
        f"\nLikelihood ratio test={_rounded(ratio['test'])}  on {model.rank} df, p={_p(ratio['pvalue'], 4)}",
        *count_lines(model.nobs, model.event_count, missing),
    ]


def chi_squared_test(statistic: float, df: int) -> pd.Series:
    return named_series([statistic, df, chi_squared_tail(max(statistic, 0), df)], ["test", "df", "pvalue"])


def _rounded(value: float, decimals: int = 2) -> str:
    return format_number(None if math.isnan(value) else round(value, decimals))


def _p(value: float, digits: int = 1) -> str:
    return format_p_values([value], digits)[0]


@dataclass(frozen=True, eq=False, repr=False)
class CoxSummary(CoefficientSummary):
    """The summary of a fit from `coxph` or `clogit`.

    Attributes
    ----------
    coefficients, conf_int : DataFrame
        The tests of the coefficients; the hazard ratios with their confidence limits.
    logtest, waldtest, sctest, robscore : Series
        The likelihood-ratio, Wald, score and robust score tests of all coefficients. The last is None without a robust
        covariance.
    concordance : Series
        Harrell's C and its standard error.
    """

    conf_int: pd.DataFrame
    n: int
    nevent: int
    missing_count: int
    loglik: tuple[float, float]
    logtest: pd.Series
    waldtest: pd.Series
    sctest: pd.Series
    robscore: pd.Series | None
    concordance: pd.Series

    @property
    def coefficients(self) -> pd.DataFrame:
        """The table of the coefficients. As in R, it has the aliased ones too."""
        return self.to_frame()

    @property
    def rsq(self) -> pd.Series:
        """Cox and Snell's R-squared, and the most that it can be."""
        null, own = self.loglik
        return named_series(-np.expm1([2 * (null - own) / self.n, 2 * null / self.n]), ["rsq", "maxrsq"])

    def tidy(self) -> pd.DataFrame:
        """The coefficient table as plain data, with the snake_case names of R's broom."""
        names = {"coef": "estimate", "se(coef)": "std_error", "t": "statistic"}
        return tidy_table(self.to_frame().drop(columns="exp(coef)").rename(columns=names))

    def _parts(self) -> list[Part]:
        if not self.names:
            return null_model_parts(self.call, self.loglik[1], self.n, self.missing_count)
        counts = count_lines(self.n, self.nevent, self.missing_count)
        titles = "Likelihood ratio test", "Wald test            ", "Score (logrank) test "
        tests = [
            f"{title}= {_rounded(statistic)}  on {df:.0f} df,   p={_p(p_value)}"
            for title, (statistic, df, p_value) in zip(titles, (self.logtest, self.waldtest, self.sctest), strict=True)
        ]
        if self.robscore is not None:
            tests[-1] += f",   Robust = {_rounded(self.robscore['test'])}  p={_p(self.robscore['pvalue'])}"
            tests.append(
                "\n  (Note: the likelihood ratio and score tests assume independence of\n"
                "     observations within a cluster, the Wald and robust score tests do not)."
            )
        concordance, error = (_rounded(value, 3) for value in self.concordance)
        return [
            f"Call:\n{self.call}\n\n  " + "\n".join(counts) + "\n",
            *hazard_ratio_table(self.names, self.columns),
            *self._method_note,
            *infinite_note(self.names, self.columns["coef"]),
            "",
            number_grid(self.conf_int, 4),
            f"\nConcordance= {concordance}  (se = {error} )",
            *tests,
            "",
        ]
