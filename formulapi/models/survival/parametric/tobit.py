"""Tobin's (1958) regression: `survreg` for a response that piles up at known limits, with AER's printout."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from ...._support.arguments import choose
from ...._support.errors import FormulapiError
from ...._support.pandas_objects import named_series
from ....evaluate.binder import Binder
from ....frame.call import ModelCall
from ....frame.frame import Frame
from ....frame.recipe import NaAction
from ....inference.anova.wald_tables import slopes_test
from ....inference.wald import uncertainty_of
from ....protocols import FTest
from ....report.numbers import format_number, format_p_values
from ....report.printout import Part
from ....report.summaries import CoefficientSummary, coefficient_row, missing_note, number_row
from ..reading import SURVIVAL, SurvivalReading, cluster_variables, recorded, without_weightless_strata
from ..response import surv_matrix, time_brackets
from .errors import DISTRIBUTIONS
from .fit import CensoredFit
from .lifetimes import ClusteredLifetimeModel, LifetimeModel
from .survreg import Dist, SurvregFit


def _censored(call: ModelCall, frame: Frame) -> Frame:
    frame = without_weightless_strata(call, frame)
    y, left, right = frame.numeric_response(), call.arguments["left"], call.arguments["right"]
    ends = np.where(y <= left, -np.inf, np.minimum(y, right)), np.where(y >= right, np.inf, np.maximum(y, left))
    return replace(frame, response=surv_matrix("interval2", 0, 0, *ends, np.ones(1)))


class TobitModel(LifetimeModel):
    reading = SurvivalReading(**{**SURVIVAL, "response": Binder.bind, "finish": _censored})


class ClusteredTobitModel(TobitModel, ClusteredLifetimeModel):
    pass


def tobit(
    formula: str,
    data: Any = None,
    *,
    left: float = 0,
    right: float = math.inf,
    dist: Dist = "gaussian",
    weights: Any = None,
    subset: Any = None,
    na_action: NaAction | None = None,
    robust: bool | None = None,
    cluster: Any = None,
    contrasts: Mapping[str, Any] | None = None,
    small_sample: bool = True,
    env: Mapping[str, Any] | None = None,
) -> "TobitFit":
    """Fit a linear model to a response that is censored at fixed limits. It predicts the uncensored response.

    Parameters
    ----------
    formula : str
        Such as `"hours ~ age"`.
    left, right : float
        A response at or beyond one of these is censored there.
    data, dist, weights, subset, na_action, robust, cluster, contrasts, small_sample, env
        As for `survreg`.

    Examples
    --------
    >>> import formulapi as fp
    >>> fp.tobit("mpg ~ wt", fp.data("mtcars"), left=17).coef.round(2).to_dict()
    {'(Intercept)': 42.27, 'wt': -7.19}
    """
    call = recorded(tobit, locals())
    if not (isinstance(left, Real) and isinstance(right, Real) and left < right):
        raise FormulapiError(f"`left` and `right` must be numbers in rising order, not {left!r:.40} and {right!r:.40}.")
    kind = ClusteredTobitModel if cluster_variables(call) else TobitModel
    return TobitFit(kind.estimate(call, *kind.reading.prepare(call), choose("dist", dist, DISTRIBUTIONS)))


def _scale_line(scale: float | pd.Series) -> str:
    if isinstance(scale, pd.Series):
        return f"\nScale:\n{number_row(list(scale.index), scale.tolist())}\n"
    return f"\nScale: {format_number(scale, 4)} \n"


@dataclass(frozen=True, eq=False, repr=False)
class TobitSummary(CoefficientSummary):
    """The summary of a `tobit` fit. `n` counts the rows by their censoring, and `wald` tests all slopes."""

    n: pd.Series
    missing_count: int
    scale: float | pd.Series
    loglik: float
    df: float
    iterations: int
    _distribution: str
    _test: FTest | None

    @property
    def wald(self) -> float:
        return math.nan if self._test is None else self._test.statistic * self._test.numerator_df

    def _parts(self) -> list[Part]:
        missing = "".join(f" {note.strip()}" for note in missing_note(self.missing_count))
        parts: list[Part] = [
            f"\nCall:\n{self.call}\n\nObservations:{missing}\n{number_row(list(self.n.index), self.n.tolist(), 7)}\n",
            *self._table_parts(),
            _scale_line(self.scale),
            f"{self._distribution} distribution\nNumber of Newton-Raphson Iterations: {self.iterations} ",
            f"Log-likelihood: {self.loglik:.4g} on {self.df} Df",
        ]
        if test := self._test:
            p_value = format_p_values([test.p_value], 5)[0]
            parts.append(f"Wald-statistic: {self.wald:5.4g} on {test.numerator_df} Df, p-value: {p_value} ")
        return [*parts, ""]


class TobitFit(SurvregFit):
    """The result of `tobit`."""

    def summary(self, *, vcov: Any = None) -> TobitSummary:  # type: ignore[override]
        """The counts of censored rows, the coefficients and the log scale, and Wald's test of all slopes."""
        model, plain, uncertainty = self._model, CensoredFit.summary(self, vcov=vcov), uncertainty_of(self, vcov)
        (lower, upper), letter = time_brackets(model.frame.counted()), list(plain.columns)[2]
        counts = [len(lower), np.isinf(lower).sum(), (lower == upper).sum(), np.isinf(upper).sum()]
        headers = "Estimate", "Std. Error", f"{letter} value", f"Pr(>|{letter}|)"
        return TobitSummary(
            plain.call,
            plain.names,
            dict(zip(headers, plain.columns.values(), strict=True)),
            named_series(counts, ["Total", "Left-censored", "Uncensored", "Right-censored"]),
            plain.missing_count,
            self.scale,
            self.loglik,
            self.parameter_count,
            plain.iterations,
            model.distribution.title,
            plain._f_test or (slopes_test(model, uncertainty) if self.rank > model.design.has_intercept else None),
            _method_note=uncertainty.note,
        )

    def _parts(self) -> list[Part]:
        return [f"\nCall:\n{self.call.text()}\n\nCoefficients:\n{coefficient_row(self.coef)}", _scale_line(self.scale)]
