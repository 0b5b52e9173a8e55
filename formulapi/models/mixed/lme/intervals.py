"""nlme's `intervals`: limits of the fixed effects, the variances and the errors' parameters."""

import functools
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special

from ...._support.arrays import Floats, float_errors
from ...._support.errors import FormulapiError
from ...._support.pandas_objects import named_table
from ....numerics.differences import central_differences
from ....report.layout import named_vector, number_grid
from ....report.numbers import format_numbers
from ....report.printout import NamedTables, Part
from ..limits import Parameters, profile_limits
from ..results import GroupTables
from ..solver.search import steps_at
from .model import LmeModel
from .reading import levels_in

HEADERS = ("lower", "est.", "upper")
_TITLES = {"fixed": "Fixed effects", "corStruct": "Correlation structure", "varStruct": "Variance function"}


@dataclass(frozen=True, eq=False, repr=False)
class LmeIntervals(NamedTables):
    """Limits and estimates in the tables `fixed`, `reStruct` (by level), `corStruct`, `varStruct` and `sigma`."""

    _tables: Mapping[str, pd.DataFrame | GroupTables]
    _level: float
    _note: list[str]

    def _members(self) -> Mapping[str, pd.DataFrame | GroupTables]:
        return self._tables

    def to_frame(self) -> pd.DataFrame:
        """All the rows, under an outer index of their part or level."""
        parts = (each.items() if isinstance(each, GroupTables) else [(x, each)] for x, each in self._tables.items())
        return pd.concat(dict(pair for pairs in parts for pair in pairs)).copy()

    def _parts(self) -> list[Part]:
        parts: list[Part] = [f"Approximate {100 * self._level:g}% confidence intervals"]
        for name, table in self._tables.items():
            if isinstance(table, GroupTables):
                parts.append("\n Random Effects:")
                parts += [part for level, own in table.items() for part in (f"  Level: {level} ", number_grid(own))]
            elif name == "sigma":
                parts += ["\n Within-group standard error:", named_vector(HEADERS, format_numbers(list(table.iloc[0])))]
            else:
                parts += [f"\n {_TITLES[name]}:", number_grid(table)]
        return [*parts, *self._note]


@dataclass(frozen=True, eq=False)
class _WithErrors(Parameters):
    """The errors' parameters take the place of the fixed effects: the variance functions', then the correlation's."""

    model: LmeModel

    def names(self, are_numbered: bool) -> list[str]:
        errors, count = self.model.errors, len(self.model.error_parameters)
        own = [*(name for each in errors.functions for name in each.names), errors.correlation_name][:count]
        return super().names(False)[: self.variance_count] + own

    def value(self, place: int, at: Floats) -> float:
        model, number = self.model, place - self.variance_count
        own = at[model.random.roots.count + model.rank : -1]
        if number < 0:
            return super().value(place, at) * (model.sigma_ratio(own) ** 2 if number == -1 else 1)
        variance = model.to_variance[1:] @ own[: model.to_variance.shape[1]]
        return float(variance[number] if number < len(variance) else own[-1])


def _wald_limits(parameters: _WithErrors, places: list[int], level: float) -> Floats:
    """Normal limits of the logs of the deviations and the logits of the correlations (Pinheiro and Bates, 2.4.3)."""
    model, least = parameters.model, parameters.model.optimum
    if model.is_singular or not least.is_determined(model.random.roots.count):
        raise FormulapiError(
            "A variance is zero or not determined, so it has no normal approximation. For profile limits fit with "
            'small_sample=True, or ask for which="fixed".'
        )
    is_correlation = np.array([parameters.is_correlation(place) for place in places])
    is_variance = (np.array(places) < parameters.variance_count) & ~is_correlation

    @float_errors(all="ignore")
    def unbounded(searched: Floats) -> Floats:
        at = model.completed(searched)
        values = np.array([parameters.value(place, at) for place in places])
        return np.where(is_variance, np.log(values) / 2, np.where(is_correlation, np.arctanh(values), values))

    gradients = central_differences(unbounded, least.parameters, steps_at(least.parameters))
    # Given the searched parameters, the log of sigma still has an error of its own, which all deviations share.
    variances = np.square(gradients.T @ least.spread()).sum(axis=1) + is_variance / (2 * model.linear.df)
    margins = special.ndtri((1 + level) / 2) * np.sqrt(variances)
    ends = unbounded(least.parameters) + np.outer([-1, 1], margins)
    return np.where(is_variance, np.exp(ends), np.where(is_correlation, np.tanh(ends), ends))


def variance_tables(model: LmeModel, level: float) -> dict[str, pd.DataFrame | GroupTables]:
    """With `small_sample`, from the profile of the restricted likelihood."""
    source = model.restricted if model.small_sample else model
    parameters, errors = _WithErrors(source), model.errors
    places = list(range(len(names := parameters.names(False))))
    method = functools.partial(profile_limits, is_restricted=True) if model.small_sample else _wald_limits
    lower, upper = method(parameters, places, level)
    own, log_sigma = _WithErrors(model), np.log(model.sigma / model.scaling.unit)
    at = np.concatenate([model.parameters, np.zeros(model.rank), model.error_parameters, [log_sigma]])
    estimates = parameters.reported(places, np.array([own.value(place, at) for place in places]))
    rows, terms = np.column_stack([lower, estimates, upper]), model.random.in_order()
    by_level: dict[str, dict[str, Floats]] = {each.name: {} for each in levels_in(model.call.arguments["random"])}
    for (place, a, b), row in zip(parameters.spreads, rows, strict=False):
        effects, level_name = terms[place].names, list(by_level)[len(terms[place].grouping.variables) - 1]
        by_level[level_name][f"sd({effects[a]})" if a == b else f"cor({effects[a]},{effects[b]})"] = row
    levels = {name: named_table(list(own.values()), list(own), HEADERS) for name, own in by_level.items()}
    tables: dict[str, pd.DataFrame | GroupTables] = {"reStruct": GroupTables(levels)}
    first, count = parameters.variance_count, len(errors.coefficients)
    if len(rows) > first + count:
        values = np.array([model.problem.value(np.array([logit])) for logit in rows[-1]])
        tables["corStruct"] = named_table([np.sign(values) * np.abs(values) ** (1 / errors.unit)], names[-1:], HEADERS)
    if count:
        own_rows = rows[first : first + count]
        is_ratio = [each.structure.kind == "varIdent" for each in errors.functions for _ in each.names]
        own_rows[is_ratio] = np.exp(own_rows[is_ratio])
        tables["varStruct"] = named_table(own_rows, names[first : first + count], HEADERS)
    return tables | {"sigma": named_table(rows[first - 1 : first], ["sigma"], HEADERS)}
