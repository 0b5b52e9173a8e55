"""Honest significant differences between a factor's means (Tukey 1953; for unequal groups, Kramer 1956)."""

import itertools
import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, get_args

import numpy as np
import pandas as pd

from ..._support.arguments import choose, proportion
from ..._support.arrays import Floats
from ..._support.caller import warn
from ..._support.errors import FormulapiError, listing
from ...design.blocks import model_matrix
from ...design.design import CodedTerm
from ...formula.deparse import quote_name
from ...numerics import studentized_range
from ...protocols import LeastSquares, model_of
from ...report.figures.means import plot_tukey
from ...report.layout import number_grid
from ...report.numbers import format_number
from ...report.printout import NamedTables, Part
from ...report.tables import StatisticsTable
from ...tables.levels import codes_in
from .combinations import Basis
from .contrasts import Choices, contrasts_among
from .grid.axes import every_combination
from .grid.reference import ReferenceGrid, grid_of_variables
from .grid.rows import marginal_rows

_MOST_MEANS = 500
_TIE = 1e-11  # of a standard error: a smaller difference is rounding
_ADJUSTED = (
    "Differences are adjusted for all other terms, with equal weights for other factors\n"
    "and numeric variables at their means; NA is not estimable. R's TukeyHSD differs\n"
    'for {}; means="sequential" reproduces it.'
)
Means = Literal["marginal", "sequential"]


@dataclass(frozen=True, eq=False, repr=False)
class TukeyIntervals(NamedTables, StatisticsTable):
    """The result of `tukey_hsd`. A term's table is `result["term"]`, or `result.term` as in R."""

    call: str
    level: float
    is_ordered: bool
    tables: Mapping[str, pd.DataFrame]
    unlike_r: tuple[str, ...]  # the terms whose tables are not R's

    def _members(self) -> Mapping[str, pd.DataFrame]:
        return self.tables

    def to_frame(self) -> pd.DataFrame:
        """All the tables, indexed by term and contrast."""
        return pd.concat(self.tables, names=["term", "contrast"])

    def plot(self, ax: Any = None) -> Any:
        """Draw the intervals, and return the figure."""
        return plot_tukey(self.tables, self.level, ax)

    def _parts(self) -> list[Part]:
        parts: list[Part] = [
            "  Tukey multiple comparisons of means",
            f"    {format_number(100 * self.level, 2)}% family-wise confidence level",
            *["    factor levels have been ordered"] * self.is_ordered,
            f"\nFit: {self.call}\n",
        ]
        for term, table in self.tables.items():
            parts += [f"${quote_name(term)}", number_grid(table.round({"p adj": 7})), ""]
        return parts + [_ADJUSTED.format(listing(self.unlike_r))] * bool(self.unlike_r)


def tukey_hsd(
    x: Any, which: Any = None, ordered: bool = False, conf_level: float = 0.95, *, means: Means = "marginal"
) -> TukeyIntervals:
    """Simultaneous intervals for all differences between a factor's means: R's `TukeyHSD`.

    Parameters
    ----------
    x : fit from aov or lm
    which : str or list of str, optional
        The terms to compare. By default, all that are made of factors.
    ordered : bool
        Sort the levels by their means, so that every difference is positive.
    conf_level : float
        The family-wise confidence level.
    means : {"marginal", "sequential"}
        "marginal" compares the model's own means, with equal weights for the levels of other factors and
        numeric variables at their means; what it cannot estimate is NaN. "sequential" compares R's, which are
        adjusted only for earlier terms and can contradict the fit. They agree in one-way and balanced designs.

    Examples
    --------
    >>> import formulapi as fp
    >>> fp.tukey_hsd(fp.aov("weight ~ group", fp.data("PlantGrowth")))["group"].round(3)
                diff    lwr    upr  p adj
    trt1-ctrl -0.371 -1.062  0.320  0.391
    trt2-ctrl  0.494 -0.197  1.185  0.198
    trt2-trt1  0.865  0.174  1.556  0.012
    """
    model, level = model_of(x, LeastSquares, "tukey_hsd"), proportion("conf_level", conf_level)
    if not model.df_residual:
        raise FormulapiError("tukey_hsd needs a fit from aov or lm that has residual degrees of freedom.")
    design, kept = model.predictor.design, model.predictor.factorization.kept
    factors = {
        term.label: term
        for term in design.terms
        if term.pieces and term.variables <= design.levels.keys() and np.isin(design.columns[term.label], kept).any()
    }
    wanted = list(factors) if which is None else [which] if isinstance(which, str) else list(which)
    if not wanted or not set(wanted) <= factors.keys():
        raise FormulapiError(
            f"tukey_hsd compares the levels of the model's factors, which are: {listing(factors) or 'none'}. "
            "A numeric variable becomes one with factor(x)."
        )
    is_marginal = choose("means", means, get_args(Means)) == "marginal"
    numeric = [term.label for term in design.terms if not term.variables <= design.levels.keys()]
    if numeric and not is_marginal:
        warn(f"The terms {listing(numeric)} are not factors; means are adjusted only for the terms before their own.")
    tables, unlike_r, grid = {}, [], grid_of_variables(design, model.frame)
    for label in wanted:
        names = _cell_names(model, factors[label])
        chosen = sequential = _sequential_means(model, factors[label], len(names))
        if is_marginal:
            chosen = _marginal_means(model, grid, factors[label], sequential)
            unlike_r += [label] * (not chosen.agree_with(sequential, model.dispersion**0.5))
        tables[label] = _comparisons(model, names, chosen, ordered, level)
    return TukeyIntervals(model.call.text(), level, ordered, tables, tuple(unlike_r))


class _Means(NamedTuple):
    """`values` are right up to a constant; `variances` are those of each two's difference."""

    values: Floats
    variances: Floats

    @property
    def differences(self) -> Floats:
        return np.where(np.isnan(self.variances), np.nan, self.values - self.values[:, None])

    def agree_with(self, other: "_Means", sigma: float) -> bool:
        return np.allclose(self.variances, other.variances, 1e-8, 0, True) and np.allclose(
            self.differences, other.differences, 1e-8, 1e-8 * sigma, True
        )


def _cell_names(model: LeastSquares, term: CodedTerm) -> list[str]:
    levels = [model.predictor.design.levels[piece.variable] for piece in term.pieces]
    if (size := math.prod(map(len, levels))) > _MOST_MEANS:
        raise FormulapiError(
            f"`{term.label}` has {size:,} means to compare; the limit is {_MOST_MEANS}. Choose `which`."
        )
    return [":".join(cell[::-1]) for cell in itertools.product(*levels[::-1])]


def _sequential_means(model: LeastSquares, term: CodedTerm, size: int) -> _Means:
    """The cells' means of the fit's parts along this term and its margins, taken as independent."""
    design, found, frame = model.predictor.design, model.predictor.factorization, model.frame
    levels = {piece.variable: design.levels[piece.variable] for piece in term.pieces}
    margins = [design.columns[each.label] for each in design.terms if each.pieces and each.variables <= term.variables]
    own = np.isin(found.kept, np.concatenate(margins))
    parts = model_matrix(design, frame).times(found.root[:, own] @ found.effects[own])
    codes = [codes_in(frame.value(label), known, None) for label, known in levels.items()]
    cells = np.ravel_multi_index(codes, [len(each) for each in levels.values()], order="F")
    weights = frame.weights_or_ones
    totals = np.bincount(cells, weights, size)
    totals[totals == 0] = np.nan
    return _Means(
        np.bincount(cells, weights * parts, size) / totals,
        model.dispersion * (1 / totals + 1 / totals[:, None]) * (1 - np.eye(size)),
    )


def _marginal_means(model: LeastSquares, grid: ReferenceGrid, term: CodedTerm, sequential: _Means) -> _Means:
    cells = every_combination({piece.variable: len(grid.axes[piece.variable]) for piece in term.pieces})
    rows, offsets = marginal_rows(grid, cells)
    rows -= rows[np.argmin(np.isnan(offsets))].copy()  # so that what the means share adds no rounding
    means, count = Basis(model).combinations(rows, offsets), len(rows)
    pairs = means.combined(contrasts_among([""] * count, "pairwise", Choices()).weights)
    values, variances = means.values, np.zeros((count, count))
    variances[np.triu_indices(count, 1)] = pairs.errors**2
    variances += variances.T
    # An empty cell that compares with no other has no mean, and so is ordered last.
    is_void = np.isnan(sequential.values) & (np.isfinite(variances).sum(axis=0) == 1)
    variances[is_void] = values[is_void] = np.nan
    return _Means(values, variances)


def _comparisons(model: LeastSquares, names: list[str], means: _Means, ordered: bool, level: float) -> pd.DataFrame:
    order = np.argsort(means.values, kind="stable") if ordered else np.arange(len(names))
    first, second = (order[places] for places in np.triu_indices(len(names), 1))
    differences = means.differences[first, second]
    errors = np.sqrt(means.variances[first, second] / 2)
    rounding = _TIE * errors + 16 * np.finfo(float).eps * np.nanmax(np.abs(means.values))
    differences[np.abs(differences) <= rounding] = 0
    margins = studentized_range.quantile(level, len(names), model.df_residual) * errors
    with np.errstate(divide="ignore", invalid="ignore"):
        p_values = studentized_range.upper_tail(np.abs(differences) / errors, len(names), model.df_residual)
    return pd.DataFrame(
        {"diff": differences, "lwr": differences - margins, "upr": differences + margins, "p adj": p_values},
        [f"{names[j]}-{names[i]}" for i, j in zip(first, second, strict=True)],
    )
