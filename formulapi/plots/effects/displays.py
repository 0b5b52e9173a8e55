"""Effect displays (Fox 2003): the model's mean along the predictors of each highest-order term."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple, get_args

import numpy as np
import pandas as pd

from ..._support.arguments import choose, proportion, whole_number
from ..._support.arrays import Floats
from ..._support.errors import FormulapiError, listing
from ...evaluate.expression import columns_in
from ...formula.deparse import wrapped
from ...frame.raw_columns import RawColumn
from ...inference.means.classes import ClassBasis, class_axis
from ...inference.means.combinations import Basis
from ...inference.means.emmeans import basis_for_predictions, means_on
from ...inference.means.estimates import Estimates
from ...inference.means.grid.axes import groups_of
from ...inference.means.grid.reference import (
    ReferenceGrid,
    predictor_named,
    raw_columns,
    reference_grid,
    values_by_name,
)
from ...inference.means.grid.specs import names_of
from ...inference.means.grid.steps import columns_with_slopes, may_jump
from ...inference.means.scales import TYPES, ScaleType
from ...report.layout import Grid, named_vector
from ...report.numbers import format_numbers, missing_as_na, significant
from ...report.printout import Part
from ...report.tables import StatisticsTable
from ...tables.levels import as_factor
from ...tables.values import Matrix, Times, Value, numbers, take, vector
from .traces import Traces, plot_traces

_COLUMNS = {"fit": "estimate", "se": "std_error", "lower": "conf_low", "upper": "conf_high"}
Others = Literal["average", "reference"]


class _Display(NamedTuple):
    """`table` has a few values of each numeric predictor, and `traces` a curve along the first."""

    names: Sequence[str]
    table: Estimates
    traces: Traces


@dataclass(frozen=True, eq=False, repr=False)
class Effects(StatisticsTable):
    """The result of `effects`. Index it by a term for that term's effect, or by a column for its numbers."""

    _displays: Mapping[str, _Display]
    _heading: str = ""
    _has_limits: bool = False

    def __iter__(self) -> Iterator[str]:
        return iter(self._displays)

    def _members(self) -> dict[str, "Effects"]:
        displays = self._displays.items() if self._heading else ()
        return {term: replace(self, _displays={term: display}, _heading="") for term, display in displays}

    def to_frame(self) -> pd.DataFrame:
        """The predictors' values, then `fit`, `se`, `lower` and `upper`. Several terms are stacked by name."""
        frames = {}
        for term, display in self._displays.items():
            labels, found = display.table.table().to_frame().pipe(lambda each: (each.iloc[:, :-5], each.iloc[:, -5:]))
            frames[term] = pd.concat([labels, found.iloc[:, [0, 1, 3, 4]].set_axis(list(_COLUMNS), axis=1)], axis=1)
        if not self._heading:
            return next(iter(frames.values()))
        stacked = pd.concat(frames, names=["term", None])
        return stacked[[*(name for name in stacked if name not in _COLUMNS), *_COLUMNS]]

    def tidy(self) -> pd.DataFrame:
        """The table as plain data, with the snake_case names of R's broom."""
        table = self.to_frame().rename(columns=_COLUMNS)
        return (table.reset_index("term") if self._heading else table).reset_index(drop=True)

    def summary(self) -> "Effects":
        """A copy that prints with its confidence limits."""
        return replace(self, _has_limits=True)

    def plot(self, ax: Any = None, *, rug: bool = True, intervals: bool = True) -> Any:
        """Draw a panel for each term, and return the figure. `rug` marks the data along a numeric axis."""
        return plot_traces(
            [each.traces._replace(has_rug=rug, has_intervals=intervals) for each in self._displays.values()], ax
        )

    def _parts(self) -> list[Part]:
        parts: list[Part] = [self._heading] * bool(self._heading)
        for display in self._displays.values():
            level = f"{100 * display.table.level:g} Percent Confidence Limits"
            titles = [f"{'*'.join(display.names)} effect", *[f"Lower {level}", f"Upper {level}"] * self._has_limits]
            for title, values in zip(titles, display.table.intervals()._intervals().T, strict=False):
                parts += [f"\n {title}", *_array(display, values)]
        return parts

    def _grids(self) -> list[Grid]:
        return [grid for display in self._displays.values() for grid in display.table.table()._grids()]


def effects(
    fit: Any,
    terms: Any = None,
    *,
    at: Mapping[str, Any] | None = None,
    points: int = 5,
    others: Others = "average",
    type: ScaleType = "response",
    level: float = 0.95,
    vcov: Any = None,
) -> Effects:
    """The model's mean along each highest-order term, with the other predictors held: R's `allEffects`.

    Its `plot()` draws them. Other numeric predictors, and any offset, are at their means. Rows count equally.

    Parameters
    ----------
    fit : fit with a model matrix
    terms : str or list of str, optional
        Columns of the data, joined by `:` within a term. In the plot the first numeric one lies along the axis,
        the next gets colours, and any others panels.
    at : dict, optional
        The values of a term's predictors, or the one at which another is held.
    points : int
        The number of round values that a numeric predictor takes in the table.
    others : {"average", "reference"}
        Other factors are averaged in proportion to their levels' counts, or held at their first level.
    type : {"response", "link", "original"}
        The scale, as for `predict`.
    level, vcov
        As for `emmeans`.

    Examples
    --------
    >>> import formulapi as fp
    >>> fit = fp.glm("case ~ education + age", "binomial", fp.data("infert"))
    >>> [ax.get_xlabel() for ax in fp.effects(fit).plot().axes]
    ['education', 'age']
    """
    return effect_displays(fit, terms, at, points, others, type, level, vcov)


def effect_displays(
    fit: Any, terms: Any, at: Any, points: Any, others: Any, type: Any, level: Any, vcov: Any, at_point: bool = False
) -> Effects:
    """The displays of `effects`. With `at_point`, steps and offsets follow the columns' values, as in a prediction."""
    basis, scale = basis_for_predictions(fit, "effects", type, vcov)
    model, level, points = basis.model, proportion("level", level), whole_number("points", points, 2, 1000)
    holds_first = choose("others", others, get_args(Others)) == "reference"
    frame = replace(model.frame.counted(), weights=None)
    plain = reference_grid(model.design, frame, at, np.mean, followed=None)
    columns = raw_columns(frame, [*plain.variables.values(), *plain.offsets.values()])
    for name in columns.keys() - columns_with_slopes(frame):  # a value that was not seen may be in no bin
        columns[name] = replace(columns[name], level_count=max(columns[name].level_count, 1))
    given = {predictor_named(name, columns, "at") for name in values_by_name(at)}
    classes = [class_axis(basis.classes)] if isinstance(basis, ClassBasis) else []
    has_steps = not at_point and any(map(may_jump, plain.variables.values()))
    label = _y_label(basis, scale is None, choose("type", type, TYPES))

    def grid_for(names: Sequence[str]) -> ReferenceGrid:
        grid = reference_grid(model.design, frame, at, np.mean, followed=names) if has_steps else plain
        grid = grid if at_point else _with_mean_offsets(grid, {*given, *names})
        return basis.with_axis(grid) if isinstance(basis, ClassBasis) else grid

    def means(
        grid: ReferenceGrid, names: Sequence[str], values: Mapping[str, Value], by: Sequence[str] = ()
    ) -> Estimates:
        held = grid
        for name in grid.axes.keys() - given:
            if name in values:
                held = held.with_values(name, values[name])
            elif holds_first and name not in grid.with_parents(names) and name not in grid.parents:
                held = held.with_values(name, take(grid.axes[name].values, slice(1)))
        found = means_on(held, basis, [name for name in names if name not in by], by, "outer")
        return replace(found, scale=scale, is_mapped_back=True, level=level)

    displays = {}
    for names in _highest_terms(plain) if terms is None else _named_terms(terms, columns):
        if any(isinstance(columns[name].value, Matrix) for name in names):
            raise FormulapiError(f"The term {listing([':'.join(names)])} has a matrix. Choose others with `terms`.")
        grid = grid_for(names)
        few = {name: _few_values(plain, columns[name], points) for name in names if not columns[name].is_discrete}
        x = columns[next(iter(few), names[0])]
        rest = [*classes, *(name for name in names if name != x.name)]
        along = few | ({} if x.is_discrete or x.distinct_count < 3 else {x.name: x.grid(x.known)})
        traces = Traces(means(grid, [x.name, *rest], along, rest[1:]), x, label)
        displays[":".join(names)] = _Display(names, means(grid, [*names, *classes], few), traces)
    if not displays:
        raise FormulapiError("The model has no predictor whose effect could be shown. Use predict().")
    return Effects(displays, "" if isinstance(terms, str) else f" model: {wrapped(model.call.formula)}")


def _with_mean_offsets(grid: ReferenceGrid, named: Collection[str]) -> ReferenceGrid:
    """An offset still follows a column that is no predictor, if the user has `named` it."""
    predictors = {column.name for bound in grid.variables.values() for column in columns_in(bound)}
    offsets, total = {}, grid.fixed_offset
    for label, bound in grid.offsets.items():
        if any(column.name in named and column.name not in predictors for column in columns_in(bound)):
            offsets[label] = bound
        else:
            total += float(vector(grid.frame.evaluate(bound)).mean())
    return replace(grid, offsets=offsets, fixed_offset=total)


def _y_label(basis: Basis, is_unmapped: bool, type: str) -> str:
    model = basis.model
    if isinstance(basis, ClassBasis):
        return "Probability"
    if type == "original" and model.frame.recipe.response is not None and not is_unmapped:
        read = columns_in(model.frame.recipe.response)
        return read[0].name if len(read) == 1 and model.link.power == 1 else f"{model.mean_name} in original units"
    return "Linear prediction" if type == "link" and model.link.power != 1 else model.plot_labels[0]


def _highest_terms(grid: ReferenceGrid) -> list[list[str]]:
    read = (
        list(
            dict.fromkeys(column.name for piece in term.pieces for column in columns_in(grid.variables[piece.variable]))
        )
        for term in grid.design.terms
    )
    terms = {frozenset(names): names for names in read if names}
    return [names for key, names in terms.items() if not any(key < other for other in terms)]


def _named_terms(terms: Any, columns: Mapping[str, RawColumn]) -> list[list[str]]:
    each = terms if isinstance(terms, list | tuple) else [terms]
    return [names for term in each if (names := names_of(term, columns, "terms"))]


def _few_values(grid: ReferenceGrid, column: RawColumn, count: int) -> Value:
    """The middle value of each bin, if factors of this column alone are all that the model makes of it."""
    reads = {label: [each.name for each in columns_in(bound)] for label, bound in grid.variables.items()}
    labels = [label for label, names in reads.items() if column.name in names]
    if not labels or any(label not in grid.design.levels or len(reads[label]) > 1 for label in labels):
        return _round_values(column, count)
    rows = column.known[np.argsort(numbers(column.value)[column.known])]
    bins, _ = groups_of([as_factor(grid.frame.value(label, rows)).codes for label in labels], len(rows))
    sizes = np.bincount(bins)
    return take(column.value, rows[np.sort(np.argsort(bins, kind="stable")[np.cumsum(sizes) - 1 - sizes // 2])])


def _round_values(column: RawColumn, count: int) -> Value:
    """Evenly spaced over the range, with the fewest digits that keep them apart; or else values that occur."""
    seen = numbers(column.value)[column.known]
    exact = np.linspace(seen.min(), seen.max(), count)
    if column.distinct_count < 3 or column.level_count or isinstance(column.value, Times):
        distinct, rows = np.unique(seen, return_index=True)
        return take(column.value, column.known[rows[np.unique(np.searchsorted(distinct, exact))]])
    candidates = (np.array([significant(value, digits) for value in exact], float) for digits in range(1, 16))
    return next((values for values in candidates if len(set(values)) == count), exact)


def _array(display: _Display, values: Floats) -> list[Part]:
    """The values as R prints an array with named dimensions."""
    table, (first, *others) = display.table, list(display.table.axes)
    cells = np.full([len(axis) for axis in table.axes.values()], np.nan)
    cells[tuple(table.codes[name] for name in table.axes)] = values
    if not others:
        return [first, named_vector(table.axes[first].labels, format_numbers(missing_as_na(cells.tolist())))]
    parts: list[Part] = []
    for reversed_place in np.ndindex(cells.shape[:1:-1]):
        place = reversed_place[::-1]
        held = ", ".join(
            f"{name} = {table.axes[name].labels[code]}" for name, code in zip(others[1:], place, strict=True)
        )
        labels = [first, *(f"  {label}" for label in table.axes[first].labels)]
        columns = [
            [label, *format_numbers(missing_as_na(column))]
            for label, column in zip(table.axes[others[0]].labels, cells[(..., *place)].T.tolist(), strict=True)
        ]
        grid = Grid(labels, [""] * len(columns), columns).text().split("\n", 1)[1]
        parts += [*[f", , {held}\n"] * bool(held), " " * max(map(len, labels)) + others[0], grid, *[""] * bool(held)]
    return parts
