"""Tukey's honest significant differences between the means of a factor's levels."""

import itertools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..arguments import proportion
from ..caller import warn
from ..design.design import CodedTerm
from ..design.levels import codes_in
from ..design.matrix import model_matrix
from ..errors import FormulapiError, listing
from ..formula.deparse import quote_name
from ..protocols import LeastSquares, is_glm, require_least_squares
from ..report.figures.tukey import plot_tukey
from ..report.numbers import format_number
from ..report.printout import Part, TablePrintout
from ..report.tables import number_grid
from ..solve import studentized_range

_MOST_MEANS = 500


@dataclass(frozen=True, eq=False, repr=False)
class TukeyIntervals(TablePrintout):
    """The result of `tukey_hsd`. A term's table is `result["term"]`, or `result.term` as in R.

    Examples
    --------
    >>> import formulapi as fp
    >>> fp.tukey_hsd(fp.aov("weight ~ group", fp.data("PlantGrowth"))).group.shape
    (3, 4)
    """

    call: str
    level: float
    is_ordered: bool
    tables: Mapping[str, pd.DataFrame]

    def __getitem__(self, term: str) -> pd.DataFrame:
        return self.tables[term].copy()

    def __iter__(self) -> Iterator[str]:
        return iter(self.tables)

    def __getattr__(self, term: str) -> pd.DataFrame:
        if term not in self.__dict__.get("tables", ()):
            raise AttributeError(term)
        return self[term]

    def to_frame(self) -> pd.DataFrame:
        """All the tables, indexed by term and contrast."""
        return pd.concat(self.tables, names=["term", "contrast"])

    def tidy(self) -> pd.DataFrame:
        """One row for each comparison, with snake_case columns."""
        return self.to_frame().set_axis(["estimate", "conf_low", "conf_high", "adj_p_value"], axis=1).reset_index()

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
        return parts


def tukey_hsd(x: Any, which: Any = None, ordered: bool = False, conf_level: float = 0.95) -> TukeyIntervals:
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

    Examples
    --------
    >>> import formulapi as fp
    >>> fp.tukey_hsd(fp.aov("weight ~ group", fp.data("PlantGrowth")))["group"].round(3)
                diff    lwr    upr  p adj
    trt1-ctrl -0.371 -1.062  0.320  0.391
    trt2-ctrl  0.494 -0.197  1.185  0.198
    trt2-trt1  0.865  0.174  1.556  0.012
    """
    fit, level = require_least_squares(x, "tukey_hsd"), proportion("conf_level", conf_level)
    if is_glm(fit) or not fit.df_residual:
        raise FormulapiError("tukey_hsd needs a fit from aov or lm that has residual degrees of freedom.")
    design, kept = fit.predictor.design, fit.predictor.factorization.kept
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
    if numeric := [term.label for term in design.terms if not term.variables <= design.levels.keys()]:
        warn(f"The terms {listing(numeric)} are not factors; means are adjusted only for the terms before their own.")
    tables = {label: _comparisons(fit, factors[label], ordered, level) for label in wanted}
    return TukeyIntervals(fit.call.text(), level, ordered, tables)


def _cell_means(fit: LeastSquares, term: CodedTerm) -> tuple[list[str], np.ndarray, np.ndarray]:
    """The name, mean and weight of each cell. Means are of the fit's parts along this term and its margins."""
    design, found, frame = fit.predictor.design, fit.predictor.factorization, fit.frame
    levels = [design.levels[piece.variable] for piece in term.pieces]
    if (size := int(np.prod([len(each) for each in levels], dtype=float))) > _MOST_MEANS:
        raise FormulapiError(
            f"`{term.label}` has {size:,} means to compare; the limit is {_MOST_MEANS}. Choose `which`."
        )
    margins = [design.columns[other.label] for other in design.terms if other.variables <= term.variables]
    own = np.isin(found.kept, np.concatenate(margins))
    parts = model_matrix(design, frame).times(found.root[:, own] @ found.effects[own])
    codes = [
        codes_in(frame.value(piece.variable), known, None) for piece, known in zip(term.pieces, levels, strict=True)
    ]
    cells = np.ravel_multi_index(codes, [len(each) for each in levels], order="F")
    weights = frame.weights_or_ones
    totals = np.bincount(cells, weights, size)
    totals[totals == 0] = np.nan
    names = [":".join(cell[::-1]) for cell in itertools.product(*levels[::-1])]
    return names, np.bincount(cells, weights * parts, size) / totals, totals


def _comparisons(fit: LeastSquares, term: CodedTerm, ordered: bool, level: float) -> pd.DataFrame:
    names, means, counts = _cell_means(fit, term)
    order = np.argsort(means, kind="stable") if ordered else np.arange(len(means))
    first, second = (order[places] for places in np.triu_indices(len(means), 1))
    differences = means[second] - means[first]
    errors = np.sqrt(fit.dispersion / 2 * (1 / counts[first] + 1 / counts[second]))
    margins = studentized_range.quantile(level, len(means), fit.df_residual) * errors
    with np.errstate(divide="ignore", invalid="ignore"):
        p_values = studentized_range.upper_tail(np.abs(differences) / errors, len(means), fit.df_residual)
    return pd.DataFrame(
        {"diff": differences, "lwr": differences - margins, "upr": differences + margins, "p adj": p_values},
        [f"{names[j]}-{names[i]}" for i, j in zip(first, second, strict=True)],
    )
