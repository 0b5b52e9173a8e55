"""A model's reference grid: every level of each factor, and each covariate at its mean.

Means over the grid are the population marginal means of Searle, Speed and Milliken (1980).
"""

import itertools
import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ...._support.arguments import named_key
from ...._support.arrays import Floats, Integers
from ...._support.errors import FormulapiError, listing, nearest
from ....design.design import CodedTerm, Design
from ....evaluate.expression import Bound, Column, columns_in, empty_like
from ....frame.frame import Frame
from ....frame.raw_columns import RawColumn, raw_column
from ....tables.levels import as_factor, codes_in
from ....tables.values import Factor, Matrix, Times, Value, numbers, take, vector
from ....vectors.inputs import as_numbers
from .axes import Axis, every_combination, groups_of, matches
from .steps import step_families, with_steps_as_columns

Reducer = Callable[[Floats], Any]
_GLANCE = 500  # rows that show at once that a column has many values, or that two factors are crossed
_OFFSET_ARGUMENT = "(offset)"


@dataclass(frozen=True, eq=False)
class ReferenceGrid:
    """`variables` and `offsets` are expressions of the `axes`. `parents` has the factors that each is nested in."""

    design: Design
    frame: Frame
    axes: Mapping[str, Axis]
    variables: Mapping[str, Bound]
    offsets: Mapping[str, Bound] = field(default_factory=dict)
    fixed_offset: float = 0.0
    parents: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    families: Sequence[set[str]] = ()  # of steps that share columns
    crosses_steps: bool = False  # so that a step's contrasts are its own jump, with its family held fixed

    def linked_steps(self) -> list[list[str]]:
        """For each family, its axes whose rows can be counted, unless nesting links them already."""
        nested = set(self.with_parents(self.parents))
        counted = [name for name, axis in self.axes.items() if axis.observed is not None and name not in nested]
        return [names for family in self.families if len(names := [x for x in counted if x in family]) > 1]

    def varying_in(self, bounds: Iterable[Bound]) -> list[str]:
        """The axes with several values that some expressions read."""
        names = dict.fromkeys(column.name for bound in bounds for column in columns_in(bound))
        return [name for name in names if len(self.axes[name]) > 1]

    def varying_in_term(self, term: CodedTerm) -> list[str]:
        return self.varying_in(self.variables[piece.variable] for piece in term.pieces)

    def with_parents(self, names: Iterable[str]) -> list[str]:
        names = list(names)
        return list(dict.fromkeys([*names, *(outer for name in names for outer in self.parents.get(name, ()))]))

    def with_values(self, name: str, values: Value) -> "ReferenceGrid":
        return replace(self, axes={**self.axes, name: replace(self.axes[name], values=values)})

    def cells(self, names: Collection[str]) -> dict[str, Integers]:
        """The combinations of some axes, the first fastest. A nested factor takes only its parents' own levels."""
        codes = every_combination({name: len(self.axes[name]) for name in names if name not in self.parents})
        count = len(next(iter(codes.values()), [0]))
        for name in filter(names.__contains__, self.parents):
            nest, totals = self.tally([*self.parents[name], name])
            left, right = matches(codes, count, nest, len(totals), self.parents[name])
            codes, count = {**{each: codes[each][left] for each in codes}, name: nest[name][right]}, len(left)
        if not count:
            raise FormulapiError("No row has the levels that `at` gives a nested factor and its parent. Choose others.")
        order = groups_of([codes[name] for name in names], count)[1]
        return {name: codes[name][order] for name in names}

    def tally(self, names: Iterable[str]) -> tuple[dict[str, Integers], Floats]:
        """The combinations of some factors that the fitted rows have, and their total weights."""
        codes, weights = self._observed
        names = list(names)
        groups, examples = groups_of([codes[name] for name in names], len(weights))
        return {name: codes[name][examples] for name in names}, np.bincount(groups, weights).astype(float)

    @cached_property
    def _observed(self) -> tuple[dict[str, Integers], Floats]:
        codes = {
            name: codes_in(axis.observed, tuple(axis.labels), None)
            for name, axis in self.axes.items()
            if axis.observed is not None
        }
        weights = self.frame.weights_or_ones
        is_in_grid = np.logical_and.reduce([each >= 0 for each in codes.values()])
        if is_in_grid.all():
            return codes, weights
        return {name: each[is_in_grid] for name, each in codes.items()}, weights[is_in_grid]


def reference_grid(
    design: Design,
    frame: Frame,
    at: Any = None,
    reduce: Reducer | None = None,
    offset: float | None = None,
    finds_nesting: bool = True,
    followed: Collection[str] | None = (),
) -> ReferenceGrid:
    """The grid of the raw columns. `reduce` gives a covariate's values; `offset` replaces the model's.

    A step is an axis of its own, unless its column is in `at` or is `followed`. None stands for every column.
    """
    plain = frame = frame.counted()
    at = values_by_name(at)
    if followed is not None:
        names = [column.name for column in frame.recipe.predictors()]
        frame = with_steps_as_columns(frame, [*followed, *(named_key(str(name), names) for name in at)])
    used = {piece.variable for term in design.terms for piece in term.pieces}
    variables = {label: bound for label, bound in frame.recipe.variables.items() if label in used}
    offsets = dict(frame.recipe.offsets) if offset is None else {}
    if (argument := offsets.pop(_OFFSET_ARGUMENT, None)) is not None:
        offset = float(np.mean(vector(frame.evaluate(argument))))
    columns = raw_columns(frame, [*variables.values(), *offsets.values()])
    given = {predictor_named(name, columns, "at"): values for name, values in at.items()}
    if len(given) < len(at):
        raise FormulapiError("`at` names a predictor twice, in two spellings. Leave one out.")
    axes = {
        name: _given_axis(column, given[name]) if name in given else _default_axis(column, reduce)
        for name, column in columns.items()
    }
    grid = ReferenceGrid(design, frame, axes, variables, offsets, offset or 0.0, families=step_families(plain, frame))
    return with_nesting(grid) if finds_nesting else grid


def values_by_name(at: Any) -> dict[Any, Any]:
    if at is not None and not isinstance(at, Mapping | pd.DataFrame | pd.Series):
        raise FormulapiError('`at` must be a dict of predictors and their values, such as {"wt": [2, 4]}.')
    return {} if at is None else dict(at.items())


def grid_of_variables(design: Design, frame: Frame) -> ReferenceGrid:
    """The grid of the formula's variables themselves, in which `log(x)` is at the weighted mean of the logs."""
    axes, frame = {}, frame.counted()
    for label in dict.fromkeys(piece.variable for term in design.terms for piece in term.pieces):
        value = frame.value(label)
        if (levels := design.levels.get(label)) is not None:
            axes[label] = replace(Axis.of_labels(levels), observed=value, is_factor=True)
        else:
            axes[label] = Axis(Matrix(np.average(numbers(value), 0, frame.weights).reshape(1, -1)))
    variables = {label: Column(label, empty_like(axis.values)) for label, axis in axes.items()}
    return with_nesting(ReferenceGrid(design, frame, axes, variables))


def raw_columns(frame: Frame, bounds: Iterable[Bound]) -> dict[str, RawColumn]:
    columns = {column.name: column for bound in bounds for column in columns_in(bound)}
    return {name: raw_column(frame, column) for name, column in columns.items()}


def predictor_named(name: object, names: Collection[str], argument: str) -> str:
    """The predictor that a user's `name` means. An underscore may stand for a dot, and `x` for `cut(x, 3)`."""
    if (found := named_key(str(name), names)) in names:
        return found
    inside = re.compile(rf"\w\(.*(?<![\w.]){re.escape(str(name))}(?![\w.(])")
    if str(name)[:1].isalpha() and len(made_of := list(filter(inside.search, names))) == 1:
        return made_of[0]
    guess = nearest(str(name), names)
    raise FormulapiError(
        f"`{argument}` names {name!r:.60}, which is not among the predictors ({listing(names, 12) or 'none'})."
        + (f" Did you mean `{guess}`?" if guess else " Name one of them.")
    )


def _default_axis(column: RawColumn, reduce: Reducer | None) -> Axis:
    value = column.value
    if isinstance(value, Factor):
        places = {level: place for place, level in enumerate(value.levels)}
        return Axis(replace(value, codes=np.array([places[level] for level in value.in_order()])), value, True)
    if isinstance(value, Matrix):
        return Axis(replace(value, values=value.values[column.known].mean(axis=0, keepdims=True)))
    if column.is_discrete or (reduce is None and _has_two_values(column)):
        return Axis(take(value, column.level_rows()), value, column.is_discrete)
    found = numbers(value)
    found = found if np.isfinite(found.sum()) else found[column.known]
    reduced = as_numbers("cov_reduce", np.mean(found) if reduce is None else reduce(found.copy())).ravel()
    if not len(reduced) or not np.isfinite(reduced).all():
        raise FormulapiError(f"`{column.name}` has no finite value to be held at. Give it one with `at`.")
    return Axis(replace(value, values=reduced * value.unit) if isinstance(value, Times) else reduced)


def _has_two_values(column: RawColumn) -> bool:
    glance = numbers(column.value)[:_GLANCE]
    return len(np.unique(glance[np.isfinite(glance)])) <= 2 and column.distinct_count == 2


def _given_axis(column: RawColumn, given: Any) -> Axis:
    value = column.read(given)
    if isinstance(value, Matrix):
        return Axis(value)
    codes = value.codes if isinstance(value, Factor) else numbers(value)
    value = take(value, np.sort(np.unique(codes, return_index=True)[1]))
    if column.is_discrete:
        codes_in(value, column.factor.levels, column.name)  # refuses a level that was not fitted
        return Axis(value, column.value, is_factor=True, is_chosen=True)
    is_counted = _has_two_values(column) and (codes_in(value, column.factor.levels, None) >= 0).all()
    return Axis(value, column.value if is_counted else None)


def with_nesting(grid: ReferenceGrid) -> ReferenceGrid:
    """A factor is nested in another if it occurs only in terms with it, or if its level fixes the other's."""
    factors = {name: axis.observed for name, axis in grid.axes.items() if axis.is_factor and axis.observed is not None}
    if len(factors) < 2:
        return grid
    terms: dict[str, set[str]] = {name: set() for name in grid.axes}
    for term in grid.design.terms:
        for column in (column for label in term.variables for column in columns_in(grid.variables[label])):
            terms[column.name].add(term.label)
    glances = {name: as_factor(take(value, slice(_GLANCE))).codes for name, value in factors.items()}
    parents: dict[str, list[str]] = {name: [] for name in factors}
    for outer, inner in itertools.permutations(factors, 2):
        is_nested = terms[inner] < terms[outer] or (
            _fixes(glances[inner], glances[outer])
            and _fixes(as_factor(factors[inner]).codes, as_factor(factors[outer]).codes)
        )
        if is_nested and terms[inner] and inner not in parents[outer]:
            for name in [inner, *(name for name in factors if inner in parents[name])]:
                parents[name] = list(dict.fromkeys([*parents[name], outer, *parents[outer]]))
    outermost_first = sorted(filter(parents.get, parents), key=lambda name: len(parents[name]))
    return replace(grid, parents={name: tuple(parents[name]) for name in outermost_first})


def _fixes(inner: Integers, outer: Integers) -> bool:
    parents = np.zeros(int(inner.max()) + 2, int)
    parents[inner] = outer
    return np.array_equal(parents[inner], outer)
