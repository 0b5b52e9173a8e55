"""A term's smooths: tensor products, constraints, `by` variables, and coordinates in which penalties are diagonal."""

import functools
import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from ...._support.arrays import Floats
from ...._support.errors import BadValueError
from ....evaluate.expression import Apply
from ....tables.levels import as_factor
from ....tables.values import Factor, Logical, Value, vector
from ..specification import Margin, Specification
from .columns import in_basis
from .margins import Covariates, Measured, check_width, margin_basis, smoothing_spline_basis
from .splines import Basis


@dataclass(frozen=True, eq=False)
class Smooth:
    """One smooth of a model. Its coefficients are `axes @ u`, and its j-th penalty is `diagonals[j] @ u**2`."""

    specification: Specification
    label: str
    columns: Apply
    axes: Floats
    diagonals: Floats
    is_centred: bool  # it sums to zero over the rows
    level: str | None = None  # of a factor `by`

    @property
    def width(self) -> int:
        return len(self.axes)

    @property
    def is_random(self) -> bool:
        return self.specification.function == "s" and self.specification.margins[0].basis == "re"

    @property
    def penalised_width(self) -> int:
        return int(self.diagonals.any(axis=0).sum())

    def contains(self, other: "Smooth") -> bool:
        """Whether it can take over the other's effect, as te(x, z) can that of s(x)."""
        own, theirs = self.specification, other.specification
        is_alike = (own.by, self.level) == (theirs.by, other.level) and not (self.is_random or other.is_random)
        return is_alike and own.function != "ti" and set(theirs.variables) < set(own.variables)

    def with_levels_of(self, other: "Smooth") -> "Smooth":
        """The smooth that accepts each level of `by` that the other does."""
        if self.level is None:
            return self
        indicator, curve = other.columns.arguments[0], self.columns.arguments[1]
        return replace(self, columns=replace(self.columns, arguments=(indicator, curve)))


def smooths_of(
    term: Specification, values: Mapping[str, Value], knots: Mapping[str, Floats], select: bool
) -> list[Smooth]:
    """The term's smooth, or one for each level of its `by`. `select` penalises the null space too."""
    rows = Covariates(values).only(term.variables)
    if term.function != "s":
        measured, axes, diagonals = _tensor_product(term, rows, knots)
    else:
        (margin,) = term.margins
        basis = margin_basis(margin, rows, knots) if term.df is None else smoothing_spline_basis(rows, term.df)
        measured = Measured.of(basis, rows)
        if _lacks_polynomials(margin):
            measured = Measured.of(replace(measured.basis, columns=_less(measured.basis.columns, measured.means)), rows)
        axes, diagonals = _spectrum(measured.basis, margin.basis)
    diagonals = _scaled(axes, diagonals, measured.largest_row)[[not margin.is_fixed for margin in term.margins]]
    columns, by = measured.basis.columns, None if term.by is None else values[term.by]
    is_varying = by is not None and not isinstance(by, Factor | Logical) and np.ptp(vector(by)) > 0
    is_centred = not is_varying and all(map(_is_centred, term.margins))
    if is_centred and term.function != "ti":
        free = _orthogonal_to(measured.means)
        columns, (axes, diagonals) = in_basis(columns, free), _constrained(axes, diagonals, measured.means, free)
    if select and len(diagonals) and term.df is None and not diagonals.any(axis=0).all():
        diagonals = np.vstack([diagonals, ~diagonals.any(axis=0)])
    smooth = Smooth(term, term.label, columns, axes, diagonals, is_centred)
    return [smooth] if term.by is None else _times_by(smooth, Covariates(values), term.by)


def _is_centred(margin: Margin) -> bool:
    return margin.basis != "re" and not _lacks_polynomials(margin)


def _lacks_polynomials(margin: Margin) -> bool:
    return margin.basis in ("tp", "ts") and margin.orders[1:] == (0,)


def _less(columns: Apply, means: Floats) -> Apply:
    """A thin plate spline without its polynomials, centred by taking away its means."""
    *state, last = columns.state
    assert isinstance(last, np.ndarray)
    last = last.copy()
    last[(slice(None), 0) if columns.name == "smooth.piecewise" else len(np.asarray(state[1]))] -= means
    return replace(columns, state=(*state, last))


def _spectrum(basis: Basis, name: str) -> tuple[Floats, Floats]:
    """The penalty's eigenvectors, and its eigenvalues in one row, with exact zeros for its null space."""
    if name == "re":
        return basis.penalty, np.ones((1, basis.rank))
    values, vectors = np.linalg.eigh(basis.penalty)
    nullity = len(values) - basis.rank
    if values[nullity] < 1e-9 * values[-1]:
        values, vectors = _graded_spectrum(basis.penalty, nullity)
    shrinkage = {"ts": np.full(nullity, 0.1), "cs": np.array([0.01, 0.1])}.get(name, 0.0)
    values[:nullity] = values[nullity] * shrinkage
    return vectors, values[None]


def _graded_spectrum(penalty: Floats, nullity: int) -> tuple[Floats, Floats]:
    """Very uneven knots put the least eigenvalues below rounding. A root's singular values keep twice the range."""
    sizes = np.sqrt(penalty.diagonal().clip(0))
    sizes[sizes == 0] = 1
    values, vectors = np.linalg.eigh(penalty / np.outer(sizes, sizes))
    root = sizes[:, None] * vectors[:, nullity:] * np.sqrt(values[nullity:].clip(1e-15))
    axes, lengths, _ = np.linalg.svd(root)
    return np.append(np.zeros(nullity), lengths[::-1] ** 2), axes[:, ::-1]


def _scaled(axes: Floats, diagonals: Floats, largest_row: float) -> Floats:
    """Penalties of the size of the columns' cross-product, which is the scale of mgcv's smoothing parameters."""
    norms = [np.abs(axes * diagonal @ axes.T).sum(axis=0).max() for diagonal in diagonals]
    return diagonals * largest_row**2 / np.array(norms)[:, None]


def _orthogonal_to(means: Floats) -> Floats:
    """The coefficients whose smooth sums to zero over the rows (Wood 2017, section 5.4.1)."""
    return np.linalg.qr(means[:, None], "complete")[0][:, 1:]


def _constrained(axes: Floats, diagonals: Floats, means: Floats, free: Floats) -> tuple[Floats, Floats]:
    """Axes within the span of `free` on which the penalties are still diagonal."""
    is_null = ~diagonals.any(axis=0)
    if not is_null.any():
        (diagonal,) = diagonals
        values, vectors = np.linalg.eigh(free.T @ (axes * diagonal @ axes.T) @ free)
        return vectors, values.clip(diagonal.min())[None]
    # An unpenalised function takes away each penalised one's mean, which changes no penalty.
    null, rest = axes[:, is_null], axes[:, ~is_null]
    loadings = means @ null
    rest = rest - np.outer(null @ loadings, means @ rest) / (loadings @ loadings)
    null = null @ _orthogonal_to(loadings)
    return free.T @ np.hstack([null, rest]), np.pad(diagonals[:, ~is_null], ((0, 0), (null.shape[1], 0)))


def _tensor_product(
    term: Specification, rows: Covariates, knots: Mapping[str, Floats]
) -> tuple[Measured, Floats, Floats]:
    """The product of the margins, with a penalty for each (Wood 2006). The penalties share their eigenvectors."""
    check_width(math.prod(margin.k or 1 for margin in term.margins if margin.basis != "re"))
    bases = [
        _tensor_margin(margin, rows.only(margin.variables), knots, term.function == "ti") for margin in term.margins
    ]
    check_width(width := math.prod(len(basis.penalty) for basis in bases))
    spectra = [_spectrum(basis, margin.basis) for basis, margin in zip(bases, term.margins, strict=True)]
    axes = functools.reduce(np.kron, [vectors for vectors, _ in spectra])
    grids = np.meshgrid(*(values[0] for _, values in spectra), indexing="ij")
    columns = Apply("smooth.product", tuple(basis.columns for basis in bases), (None,))
    return Measured.of(Basis(columns, np.eye(width), width), rows), axes, np.array([grid.ravel() for grid in grids])


def _tensor_margin(margin: Margin, rows: Covariates, knots: Mapping[str, Floats], is_centred: bool) -> Basis:
    measured = Measured.of(basis := margin_basis(margin, rows, knots), rows)
    is_cardinal, basis = basis.is_cardinal, measured.basis
    if is_centred and _is_centred(margin):
        basis = _changed(basis, _orthogonal_to(measured.means))
    if is_cardinal or len(margin.variables) > 1:
        return basis
    # As in mgcv, the coefficients become the values at evenly spaced points, if that is stable.
    even = np.linspace(rows.points.min(), rows.points.max(), len(basis.penalty))
    values = Covariates({margin.variables[0]: even}).at(basis.columns)
    return _changed(basis, np.linalg.inv(values)) if np.linalg.cond(values) < 2e10 else basis


def _changed(basis: Basis, change: Floats) -> Basis:
    return Basis(in_basis(basis.columns, change), change.T @ basis.penalty @ change, min(basis.rank, change.shape[1]))


def _times_by(smooth: Smooth, rows: Covariates, by: str) -> list[Smooth]:
    value, column = rows.values[by], rows.column(by)
    if isinstance(value, Logical):
        raise BadValueError(
            f"`{by}` is logical. For a curve in each group write by = factor({by}); for one curve that applies "
            f"where it is true, by = as.numeric({by})."
        )
    if not isinstance(value, Factor):
        columns = Apply("smooth.product", (column, smooth.columns), (None,))
        return [replace(smooth, label=f"{smooth.label}:{by}", columns=columns)]
    levels, found = as_factor(value).in_order(), []
    for place, level in list(enumerate(levels))[value.is_ordered :]:  # an ordered factor's curves are differences
        indicator = Apply("smooth.level", (column,), (levels, place, by))
        columns = Apply("smooth.product", (indicator, smooth.columns), (None,))
        found.append(replace(smooth, label=f"{smooth.label}:{by}{level}", columns=columns, level=level))
    return found
