"""The subsets that a search found, with their criteria, coefficients and plot."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd
from scipy import linalg

from ..._support.arguments import choose, whole_number
from ..._support.arrays import Flags, Floats
from ..._support.errors import FormulapiError
from ...design.blocks import model_matrix
from ...design.design import Design
from ...frame.assemble import new_frame
from ...frame.recipe import Recipe
from ...numerics.linear.aliasing import factorize
from ...numerics.linear.axes import householder_triangle
from ...numerics.linear.shifts import Shifts
from ...report.figures import canvas
from ...report.layout import Grid
from ...report.numbers import format_numbers
from ...report.printout import Part, Result, TablePrintout

SubsetCriterion = Literal["bic", "Cp", "adjr2", "r2"]
_SCALES: dict[SubsetCriterion, tuple[str, int]] = {
    "bic": ("bic", 1),
    "Cp": ("cp", 1),
    "adjr2": ("adjr2", -1),
    "r2": ("rsq", -1),
}
_MOST_TICKS = 25


@dataclass(frozen=True)
class Search:
    """The settings of a search. Columns are those of the design."""

    call: str
    method: str
    nbest: int
    nvmax: int
    inside: Sequence[int]
    outside: Sequence[int]
    order: Sequence[int]  # as R shows the columns: the forced in, the free, the forced out


@dataclass(frozen=True, eq=False, repr=False)
class SubsetsSummary(TablePrintout):
    """The criteria of the best subsets. Each is a Series by the subset's `id`, which counts from 1.

    Attributes
    ----------
    which : DataFrame
        For each subset, labelled by its size, whether each column is in it.
    outmat : DataFrame
        The same in stars, as it prints.
    rsq, rss, adjr2, cp, bic : Series
        As in R, `bic` is up to a constant, and `cp` takes its variance from the model of all columns.
    """

    _heading: Sequence[Part]
    which: pd.DataFrame
    outmat: pd.DataFrame
    rsq: pd.Series
    rss: pd.Series
    adjr2: pd.Series
    cp: pd.Series
    bic: pd.Series

    def to_frame(self) -> pd.DataFrame:
        """The size and the criteria of each subset."""
        criteria = {name: getattr(self, name) for name in ("rsq", "rss", "adjr2", "cp", "bic")}
        return pd.DataFrame({"size": self.which.index, **criteria})

    def _parts(self) -> list[Part]:
        cells = [[f'"{mark}"' for mark in column] for column in self.outmat.to_numpy().T]
        return [*self._heading, Grid(list(self.outmat.index), list(self.outmat.columns), cells, align_left=True)]

    def _grids(self) -> list[Grid]:
        return [Grid(list(self.outmat.index), list(self.outmat.columns), self.outmat.to_numpy().T.tolist())]


@dataclass(frozen=True, eq=False, repr=False)
class Subsets(Result):
    """The result of `regsubsets`. It holds no rows.

    A subset's `id` is its place in the summary, counted from 1. By default that is its size.
    """

    _search: Search
    _recipe: Recipe
    _design: Design
    _triangle: Floats
    nobs: int
    _chosen: Sequence[Sequence[int]]
    formula: str

    def summary(self, all_best: bool = True) -> SubsetsSummary:
        """Which columns each subset has, and its criteria. Without `all_best`, only the best of each size."""
        start, count = int(self._design.has_intercept), self.nobs
        sizes = np.array([len(columns) - start for columns in self._chosen])
        places = np.arange(len(sizes)) - np.searchsorted(sizes, sizes) + 1
        ids = np.flatnonzero((places == 1) | bool(all_best))
        sizes, places, chosen = sizes[ids], places[ids], [self._chosen[each] for each in ids.tolist()]
        flags = np.zeros((len(ids), len(self._search.order)), bool)
        for row, columns in zip(flags, chosen, strict=True):
            row[list(columns)] = True
        flags, names = flags[:, self._search.order], self._names(self._search.order)
        labels = [f"{size}  ( {place} )" for size, place in zip(sizes, places, strict=True)]
        rss = np.array([self._factor(columns)[-1, -1] ** 2 for columns in chosen])
        full = factorize(self._triangle, Shifts(), bool(start))
        variance = full.residual_sum / (count - full.rank) if count > full.rank else math.nan
        with np.errstate(divide="ignore", invalid="ignore"):
            unexplained = rss / np.sum(self._triangle[start:, -1] ** 2)
            criteria = (
                1 - unexplained,
                rss,
                1 - unexplained * (count - start) / (count - start - sizes),
                rss / variance - count + 2 * (sizes + start),
                count * np.log(unexplained) + (sizes + start) * math.log(count),
            )
        stars, index = np.where(flags[:, start:], "*", " "), pd.Index(ids + 1, name="id")
        return SubsetsSummary(
            self._parts(),
            pd.DataFrame(flags, sizes, names),
            pd.DataFrame(stars, labels, names[start:], dtype=object),
            *(pd.Series(values, index) for values in criteria),
        )

    def coef(self, id: Any) -> Any:
        """The coefficients of a subset; a list of them for several."""
        return self._each(id, lambda columns: pd.Series(self._solved(columns), self._names(columns)))

    def vcov(self, id: Any) -> Any:
        """The covariance of a subset's coefficients. It makes no allowance for the search."""

        def covariance(columns: Sequence[int]) -> pd.DataFrame:
            factor, names, df = self._factor(columns), self._names(columns), self.nobs - len(columns)
            root = linalg.inv(factor[:-1, :-1]) * factor[-1, -1]
            return pd.DataFrame(root @ root.T / (df or math.nan), names, names)

        return self._each(id, covariance)

    def predict(self, newdata: Any, id: Any) -> Any:
        """A subset's predictions. `newdata` needs every predictor of the formula."""
        frame = new_frame(self._recipe, newdata)
        matrix = model_matrix(self._design, frame)

        def predictions(columns: Sequence[int]) -> pd.Series:
            coefficients = np.bincount(columns, self._solved(columns), len(self._search.order)).astype(float)
            return frame.rows.series(matrix.times(coefficients) + (0 if frame.offset is None else frame.offset))

        return self._each(id, predictions)

    def plot(
        self,
        labels: Any = None,
        main: str | None = None,
        scale: SubsetCriterion = "bic",
        *,
        ax: Any = None,
    ) -> Any:
        """Draw which columns each subset has, with the best by `scale` on top: "bic", "Cp", "adjr2" or "r2"."""
        summary, scale = self.summary(), choose("scale", scale, _SCALES)
        name, sign = _SCALES[scale]
        if not np.isfinite(values := summary[name].to_numpy()).all():
            raise FormulapiError(f'A subset fits perfectly, so {scale} cannot order them. Use scale="r2".')
        names = list(summary.which.columns if labels is None else labels)
        if len(names) != summary.which.shape[1]:
            raise FormulapiError(f"`labels` needs {summary.which.shape[1]} names, one for each column of `which`.")
        order = np.argsort(sign * values, kind="stable")
        return plot_subsets(summary.which.to_numpy()[order], values[order], names, scale, main, ax)

    def _each(self, id: Any, result: Callable[[Sequence[int]], Any]) -> Any:
        numbers = [whole_number("id", each, 1, len(self._chosen)) for each in np.ravel(id).tolist()]
        found = [result(self._chosen[number - 1]) for number in numbers]
        return found[0] if len(found) == 1 else found

    def _names(self, columns: Sequence[int]) -> list[str]:
        return [self._design.column_names[column] for column in columns]

    def _factor(self, columns: Sequence[int]) -> Floats:
        return householder_triangle(self._triangle[:, [*columns, -1]])

    def _solved(self, columns: Sequence[int]) -> Floats:
        factor = self._factor(columns)
        return linalg.solve_triangular(factor[:-1, :-1], factor[:-1, -1])

    def _parts(self) -> list[Part]:
        search, has_intercept = self._search, self._design.has_intercept
        columns = search.order[has_intercept:]
        forced = [[str(column in own).upper() for column in columns] for own in (search.inside, search.outside)]
        method = "'sequential replacement'" if search.method == "seqrep" else search.method
        return [
            "Subset selection object",
            *[f"Call: {search.call}"] * bool(search.call),
            f"{len(columns)} Variables {' (and intercept)' * has_intercept}",
            Grid(self._names(columns), ["Forced in", "Forced out"], forced),
            f"{search.nbest} subsets of each size up to {search.nvmax}\nSelection Algorithm: {method}",
        ]


def plot_subsets(which: Flags, values: Floats, names: Sequence[str], scale: str, title: str | None, ax: Any) -> Any:
    """A row for each subset, from the best down, fading as its criterion gets worse."""
    figure, axes = canvas.single(ax, (min(max(6.8, 0.22 * len(names)), 30), 5.2))
    distances = np.abs(values - values[0])
    shades = np.ma.masked_where(~which, np.broadcast_to((distances / (distances[-1] or 1))[:, None], which.shape))
    edges = [np.arange(size + 1) - 0.5 for size in which.shape[::-1]]
    axes.pcolormesh(*edges, shades, cmap="gray", vmin=0, vmax=1.25, edgecolors="white", linewidth=0.5, gid="subsets")
    axes.set_ylim(len(values) - 0.5, -0.5)
    rows = range(0, len(values), -(-len(values) // _MOST_TICKS))
    canvas.name_ticks(axes.yaxis, rows, format_numbers(values[rows].tolist(), 2))
    canvas.name_levels(axes, range(len(names)), [str(name) for name in names])
    canvas.label(axes, y=scale, title=title)
    return figure
