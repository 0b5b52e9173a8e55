"""Durbin and Watson's (1950) statistic at several lags, with p-values from the bootstrap."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, get_args

import numpy as np
import pandas as pd

from ..._support.arguments import choose, whole_number
from ..._support.arrays import Floats
from ..._support.errors import FormulapiError
from ...probability.random import rnorm, sample_int
from ...protocols import Fitted, Scores
from ...report.layout import Grid, number_grid
from ...report.printout import Part, TablePrintout
from ..classical.null_distributions import MOST_DRAWS, batches
from ..classical.samples import sample_of
from .residual_regression import residual_regression

Claim = Literal["two.sided", "positive", "negative"]
_CLAIMS: dict[Claim, str] = {"two.sided": "!=", "positive": ">", "negative": "<"}
_MOST_LAGS = 1000
Draws = Literal["resample", "normal"]


@dataclass(frozen=True, eq=False, repr=False)
class DurbinWatsonTest(TablePrintout):
    """The result of `durbin_watson_test`.

    Attributes
    ----------
    r, dw, p : array
        The autocorrelation, the statistic and the p-value at each lag from 1. Without simulation, `p` is None.
    alternative : str
    """

    r: Floats
    dw: Floats
    p: Floats | None
    alternative: Claim

    def to_frame(self) -> pd.DataFrame:
        """The autocorrelation, the statistic and the p-value at each lag."""
        columns = {"lag": np.arange(len(self.r)) + 1, "Autocorrelation": self.r, "D-W Statistic": self.dw}
        return pd.DataFrame(columns if self.p is None else {**columns, "p-value": self.p})

    def _parts(self) -> list[Part]:
        grid, subject = number_grid(self.to_frame()), "rho[lag]" if len(self.r) > 1 else "rho"
        claim = f" Alternative hypothesis: {subject} {_CLAIMS[self.alternative]} 0"
        return [Grid([""] * len(self.r), grid.headers, grid.columns), claim]


def durbin_watson_test(
    model: Any,
    max_lag: int = 1,
    simulate: bool = True,
    reps: int = 1000,
    method: Draws = "resample",
    alternative: Claim = "two.sided",
) -> DurbinWatsonTest | Floats:
    """Durbin and Watson's test at several lags, by the bootstrap: `durbinWatsonTest` of R's car.

    For lag 1, `dw_test` gives the exact p-value.

    Parameters
    ----------
    model : fit from lm or aov, or array
        Residuals alone give just the statistics.
    max_lag : int
    simulate : bool
        Give p-values, from `reps` draws. After `set_seed` they are R's.
    reps : int
    method : {"resample", "normal"}
        Whether the errors are drawn from the residuals or from a normal distribution.
    alternative : {"two.sided", "positive", "negative"}
        The sign of the autocorrelation.

    Examples
    --------
    >>> import formulapi as fp
    >>> fp.set_seed(1)
    >>> fp.durbin_watson_test(fp.lm("dist ~ speed", fp.data("cars")))
     lag Autocorrelation D-W Statistic p-value
       1       0.1604322      1.676225   0.192
     Alternative hypothesis: rho != 0
    """
    alternative, method = choose("alternative", alternative, _CLAIMS), choose("method", method, get_args(Draws))
    scores = (
        residual_regression(model, None, None, purpose="durbin_watson_test").scores
        if isinstance(model, Fitted)
        else None
    )
    residuals = sample_of(model, "model") if scores is None else scores.residuals
    if len(residuals) < 2 or np.isnan(residuals).any() or not residuals.any():
        raise FormulapiError("The test needs at least two residuals, none missing and not all zero.")
    residuals = residuals / np.abs(residuals).max()
    lags = range(1, whole_number("max_lag", max_lag, 1, min(len(residuals) - 1, _MOST_LAGS)) + 1)
    statistics = _statistics(residuals[None], lags)[0]
    if scores is None:
        return np.asarray(statistics)
    correlations = np.array([residuals[lag:] @ residuals[:-lag] for lag in lags]) / (residuals @ residuals)
    if not simulate:
        return DurbinWatsonTest(correlations, statistics, None, alternative)

    def errors(count: int) -> Any:
        return rnorm(count) if method == "normal" else residuals[sample_int(len(residuals), count, True) - 1]

    below = _share_below(statistics, scores, errors, whole_number("reps", reps, 1, MOST_DRAWS))
    p_values = {"positive": below, "negative": 1 - below, "two.sided": 2 * np.minimum(below, 1 - below)}
    return DurbinWatsonTest(correlations, statistics, p_values[alternative], alternative)


def _statistics(residuals: Floats, lags: range) -> Floats:
    """For each row of residuals, the statistic at each lag."""
    steps = (residuals[:, lag:] - residuals[:, :-lag] for lag in lags)
    squares = np.column_stack([np.einsum("ij,ij->i", step, step) for step in steps])
    with np.errstate(invalid="ignore"):
        return np.asarray(squares / np.einsum("ij,ij->i", residuals, residuals)[:, None])


def _share_below(statistics: Floats, scores: Scores, errors: Callable[[int], Any], reps: int) -> Floats:
    basis, below = np.concatenate(list(scores.columns())), np.zeros(len(statistics))
    for count in batches(reps, len(basis)):
        drawn = errors(count * len(basis)).reshape(count, -1)
        drawn -= drawn @ basis @ basis.T
        below += (_statistics(drawn, range(1, len(statistics) + 1)) < statistics).sum(axis=0)
    return below / reps
