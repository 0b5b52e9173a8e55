"""Likelihood-ratio tests of nested models: the computation of all such tables, and the layout of MASS and nnet."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ...formula.deparse import deparse
from ...protocols import Parametric, Restricted, Termwise
from ...protocols.capabilities import is_by_reml
from ...report.layout import Grid
from ...report.numbers import Cell, format_numbers
from ...report.printout import Part
from ...report.tables import AnovaTable
from .tables import chi_squared_tail, drops

_PADDED = ("Df", "df", "2 x log-lik.")
_ROUNDING = 1e-6  # of a difference between two maxima


class LikelihoodRatios(NamedTuple):
    """Each model against the one before, by Wilks's (1938) chi-squared. The first has no test."""

    counts: Sequence[float]  # of the parameters
    logliks: Sequence[float]

    @classmethod
    def of(cls, models: Sequence[Parametric]) -> "LikelihoodRatios":
        return cls([model.parameter_count for model in models], [model.loglik for model in models])

    @property
    def dfs(self) -> list[Cell]:
        """The rise in the number of parameters."""
        return drops([-count for count in self.counts])

    @property
    def gains(self) -> list[Cell]:
        """The rise in twice the log-likelihood."""
        return drops([-2 * loglik for loglik in self.logliks])

    def p_values(self, if_worse: Cell = None) -> list[Cell]:
        """`if_worse` stands where the larger model fits worse, which shows that the two are not nested."""
        return [
            None
            if not df or gain is None
            else chi_squared_tail(abs(gain), abs(df))
            if gain * df > -_ROUNDING
            else if_worse
            for gain, df in zip(self.gains, self.dfs, strict=True)
        ]

    def criteria(self, rows: Sequence[float]) -> dict[str, Sequence[Cell]]:
        """AIC, BIC for each model's number of `rows`, and the log-likelihood."""
        each = list(zip(self.counts, self.logliks, rows, strict=True))
        return {
            "AIC": [2 * count - 2 * loglik for count, loglik, _ in each],
            "BIC": [math.log(size) * count - 2 * loglik for count, loglik, size in each],
            "logLik": self.logliks,
        }


def has_partial_likelihood(model: object) -> bool:
    return isinstance(model, Termwise) and model.is_relative


def likelihoods_compare(models: Sequence[object]) -> bool:
    """Whether none is by REML, or all are and have one mean."""
    restricted = list(filter(is_by_reml, models))
    return not restricted or (len(restricted) == len(models) and all(map(restricted[0].has_same_mean, restricted)))


def by_maximum_likelihood(models: Sequence[Parametric]) -> list[Parametric]:
    return [model.unrestricted if isinstance(model, Restricted) else model for model in models]


def with_comparable_likelihoods(models: Sequence[Parametric]) -> tuple[Sequence[Parametric], str]:
    """The models, by maximum likelihood if need be, and then a line that says so."""
    if likelihoods_compare(models):
        return models, ""
    note = "\nRefitted by maximum likelihood, since restricted likelihoods compare only for one mean."
    return by_maximum_likelihood(models), note


@dataclass(frozen=True, eq=False, repr=False)
class RatioTable(AnovaTable):
    """Likelihood-ratio tests of fits from `polr`, `multinom` or `glm_nb`, the smallest first."""

    models: Sequence[str] = ()

    def _parts(self) -> list[Part]:
        texts = {}
        for name, cells in self.columns.items():
            shown = iter(format_numbers([cell for cell in cells if cell is not None]))
            texts[name] = ["" if cell is None else next(shown) for cell in cells]
        fits, rest = list(texts.items())[:-3], list(texts.items())[-3:]
        tests = ["", *(f"{before} vs {after}" for before, after in zip(self.rows, self.rows[1:], strict=False))]
        table = dict([("Model", list(self.models)), *fits, ("Test", tests), *rest])
        headers = [f"   {name}" if name in _PADDED else name for name in table]
        return [self.heading, Grid(self.rows, headers, list(table.values()))]


def ratio_table(
    title: str, models: Sequence[Parametric], columns: Mapping[str, Sequence[Cell]], df: str, names: Sequence[str] = ()
) -> RatioTable:
    """Each model against the one before, after the given `columns`. `df` heads the tests' degrees of freedom."""
    ratios = LikelihoodRatios.of(models)
    return RatioTable(
        f"Likelihood ratio tests of {title}\n\nResponse: {models[0].response_name}",
        [str(number + 1) for number in range(len(models))],
        {**columns, df: ratios.dfs, "LR stat.": ratios.gains, "Pr(Chi)": ratios.p_values(if_worse=1.0)},
        models=names or [deparse(model.call.formula.predictors) for model in models],
    )
