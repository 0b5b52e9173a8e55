"""The basis of one margin, learned from the rows."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ...._support import limits
from ...._support.arrays import Floats, Integers
from ...._support.errors import BadValueError
from ....evaluate.expression import Apply, Column, empty_like, evaluate
from ....tables.levels import as_factor
from ....tables.values import Factor, Logical, Matrix, Value, length, numbers, take, vector
from ..smoothing_spline.knots import default_knots
from ..specification import Margin
from .columns import in_basis
from .splines import Basis, cubic_knots, cubic_spline, p_spline
from .thin_plate import MOST_KNOTS, default_order, polynomial_count, sampled_knots, thin_plate_spline

_BLOCK_ROWS = 4096
_KEPT_NUMBERS = 2**21
_WIDEST_RANGE = 3e5  # in interquartile ranges, beyond which rounding hides a thin plate's curves


@dataclass(frozen=True, eq=False)
class Covariates:
    """The values of a smooth's variables, by label. In a basis's expression, a column stands for each."""

    values: Mapping[str, Value]

    def __len__(self) -> int:
        return length(next(iter(self.values.values())))

    def column(self, label: str) -> Column:
        return Column(label, empty_like(self.values[label]))

    def only(self, labels: tuple[str, ...]) -> "Covariates":
        """One variable is sorted, which finds its pieces faster. Only sums and extremes are taken over its rows."""
        if len(labels) == 1 and isinstance(value := self.values[labels[0]], np.ndarray):
            return Covariates({labels[0]: np.sort(value)})
        return Covariates({label: self.values[label] for label in labels})

    def at(self, columns: Apply, rows: slice | Integers = slice(None)) -> Floats:
        return numbers(evaluate(columns, lambda column: take(self.values[column.name], rows)))

    def blocks(self, columns: Apply) -> Iterator[Floats]:
        return (self.at(columns, slice(start, start + _BLOCK_ROWS)) for start in range(0, len(self), _BLOCK_ROWS))

    @cached_property
    def points(self) -> Floats:
        for label, value in self.values.items():
            if isinstance(value, Factor | Logical | Matrix) and not _is_one_column(value):
                raise BadValueError(
                    f"`{label}` must be one column of numbers. A factor enters as a term of its own, as the `by` "
                    f'of a smooth, or as a random effect: s({label}, bs = "re").'
                )
        return np.column_stack([vector(value) for value in self.values.values()])

    @cached_property
    def distinct(self) -> Floats:
        """The distinct points, in order."""
        ordered = (
            np.sort(self.points, axis=0) if len(self.values) == 1 else self.points[np.lexsort(self.points.T[::-1])]
        )
        return ordered[np.append(True, (ordered[1:] != ordered[:-1]).any(axis=1))]


@dataclass(frozen=True, eq=False)
class Measured:
    """A basis with what its columns show in the rows."""

    basis: Basis
    means: Floats
    largest_row: float  # sum of absolute values

    @classmethod
    def of(cls, basis: Basis, rows: Covariates) -> "Measured":
        kept = list(rows.blocks(basis.columns)) if len(rows) * len(basis.penalty) <= _KEPT_NUMBERS else None
        scales = np.ones(len(basis.penalty))
        if basis.is_unscaled:
            squares = sum(np.einsum("ij,ij->j", block, block) for block in kept or rows.blocks(basis.columns))
            scales = np.sqrt(len(rows) / squares)
        total, largest = np.zeros(len(scales)), 0.0
        for block in kept or rows.blocks(basis.columns):
            total += np.ones(len(block)) @ block
            largest = max(largest, (np.abs(block) @ scales).max())
        if basis.is_unscaled:
            basis = Basis(
                in_basis(basis.columns, np.diag(scales)), basis.penalty * np.outer(scales, scales), basis.rank
            )
        return cls(basis, total * scales / len(rows), largest)


def _is_one_column(value: Value) -> bool:
    return isinstance(value, Matrix) and value.values.shape[1] == 1


def smoothing_spline_basis(rows: Covariates, df: float) -> Basis:
    """A natural cubic spline on the knots of `smooth_spline`, or on as many of them as make a difference at this df."""
    ((label, _),), knots = rows.values.items(), default_knots(rows.distinct[:, 0])
    if len(knots) < max(4, df + 1):
        raise BadValueError(
            f"`{label}` has {len(rows.distinct)} distinct values, which give {len(knots)} knots. A smoothing spline "
            "needs four, and more than its `df`. Lower `df`, or enter the variable as a line or a factor."
        )
    if len(knots) > (enough := int(20 + 6 * df)):
        places = np.linspace(0, 1, len(knots)) + (knots - knots[0]) / np.ptp(knots)  # even in rank and in value
        knots = knots[np.unique(places.searchsorted(np.linspace(0, 2 - 1e-9, enough)))]
    return cubic_spline(rows.column(label), knots, False)


def margin_basis(margin: Margin, rows: Covariates, knots: Mapping[str, Floats]) -> Basis:
    if margin.basis == "re":
        return _random_effect(rows)
    given = [knots[name] for name in margin.variables if name in knots]
    if margin.basis in ("tp", "ts"):
        return _thin_plate(margin, rows, given)
    x, distinct, own = rows.column(margin.variables[0]), rows.distinct[:, 0], np.unique(given[0]) if given else None
    if margin.basis == "ps":
        order, differences = (*margin.orders, *margin.orders, 2, 2)[:2]
        size = _checked_size(margin, rows, max(10, order + 2), max(order + 2, differences + 1))
        return p_spline(x, distinct, size, order + 1, differences, own)
    is_cyclic = margin.basis == "cc"
    size = _checked_size(margin, rows, 10, 3 + is_cyclic)
    return cubic_spline(x, cubic_knots(distinct, size, own, is_cyclic), is_cyclic)


def _checked_size(margin: Margin, rows: Covariates, default: int, least: int) -> int:
    size, count, names = margin.k or default, len(rows.distinct), "`, `".join(margin.variables)
    if size < least:
        raise BadValueError(f"this basis needs a `k` of at least {least}. For a straight line, leave s() out.")
    if size > count:
        way_out = f"Write k = {count} or less" if count >= least else "No smooth has so few"
        raise BadValueError(
            f"`{names}` has only {count} distinct value{'s' * (count > 1)}, fewer than k = {size}. {way_out}; or enter "
            f"it as a straight line, or as factor({margin.variables[0]})."
        )
    return size


def _thin_plate(margin: Margin, rows: Covariates, given: list[Floats]) -> Basis:
    dimension = len(margin.variables)
    order = margin.orders[0] if margin.orders and margin.orders[0] else default_order(dimension)
    if 2 * order <= dimension:
        raise BadValueError(f"a thin plate spline of {dimension} variables needs an `m` above {dimension // 2}.")
    polynomials = polynomial_count(dimension, order)
    size = _checked_size(margin, rows, polynomials + (8, 27, 100)[min(dimension, 3) - 1], polynomials + 1)
    if given and (len(given) < dimension or len(set(map(len, given))) > 1):
        raise BadValueError("`knots` must give each variable of a thin plate spline the same number of values.")
    lowest, lower, upper, highest = rows.distinct[(np.array([0, 1, 3, 4]) * (len(rows.distinct) - 1)) // 4, 0]
    if dimension == 1 and highest - lowest > _WIDEST_RANGE * (upper - lower):
        raise BadValueError(
            f"`{margin.variables[0]}` spans {lowest:g} to {highest:g}, too far beyond most of its values for a thin "
            'plate spline. Look for codes of missing values, take its log, or write bs = "cr".'
        )
    centre = rows.points.mean(axis=0)
    knots = np.unique(np.column_stack(given), axis=0) if given else sampled_knots(rows.distinct, centre)
    if not size <= len(knots) <= MOST_KNOTS:
        raise BadValueError(f"a thin plate spline takes from k = {size} to {MOST_KNOTS:,} knots, not {len(knots):,}.")
    spread = np.linalg.svd((knots - knots.mean(axis=0)) / np.ptp(knots, axis=0).clip(1e-300), compute_uv=False)
    if spread[-1] < 1e-8 * spread[0]:
        raise BadValueError("one of its variables is constant, or a linear function of the others. Leave it out.")
    basis = thin_plate_spline([rows.column(name) for name in margin.variables], knots, centre, size, order)
    if margin.orders[1:] != (0,):
        return basis
    rank = basis.rank  # without the polynomials
    return replace(basis, columns=in_basis(basis.columns, np.eye(size)[:, :rank]), penalty=basis.penalty[:rank, :rank])


def _random_effect(rows: Covariates) -> Basis:
    """The columns of the variables' interaction, with a ridge penalty."""
    levels = {
        label: as_factor(value).in_order()
        for label, value in rows.values.items()
        if isinstance(value, Factor | Logical)
    }
    factors = tuple(
        Apply("smooth.indicators", (rows.column(label),), (levels[label],)) if label in levels else rows.column(label)
        for label in reversed(list(rows.values))
    )
    if numeric := tuple(label for label in rows.values if label not in levels):
        _ = rows.only(numeric).points
    check_width(
        width := math.prod(map(len, levels.values())), " For a random effect of more levels, use lmer or glmer."
    )
    return Basis(Apply("smooth.product", factors, (None,)), np.eye(width), width, is_cardinal=True)


def check_width(width: int, way_out: str = " Lower `k`.") -> None:
    if width > limits.BASIS_SIZE:
        raise BadValueError(f"the basis would have {width:,} columns; the limit is {limits.BASIS_SIZE:,}.{way_out}")
