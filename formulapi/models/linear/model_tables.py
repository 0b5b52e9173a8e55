"""Tables of the effects and means of a designed experiment."""

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from ..._support.arguments import choose
from ..._support.arrays import Floats
from ..._support.caller import warn
from ..._support.errors import FormulapiError, listing
from ..._support.pandas_objects import index_of
from ...design.blocks import model_matrix
from ...design.design import CodedTerm, Design
from ...frame.frame import Frame
from ...numerics.linear.aliasing import factorize
from ...numerics.linear.shifts import Shifts
from ...numerics.linear.triangle import merge_triangles
from ...protocols import LeastSquares, Model, model_of
from ...report.layout import Grid, named_vector, number_grid, pad_right, width_of
from ...report.numbers import format_number, format_numbers, missing_as_na, zap_small
from ...report.printout import Part, TablePrintout
from ...tables.levels import codes_in
from .model import tolerance_of
from .strata import StrataModel

_MOST_CELLS = 1_000_000
_DIGITS = 4


@dataclass(frozen=True, eq=False, repr=False)
class ModelTables(TablePrintout):
    """The result of `model_tables`. Index it by a term for that term's table.

    Attributes
    ----------
    type : {"effects", "means"}
    grand_mean : float or None
    tables, n : dict of Series
        For each term, the value and the number of rows of each combination of its levels.
    se : Series or None
        For each term, the standard error of an effect, or of the difference between two means.
    """

    type: str
    grand_mean: float | None
    tables: Mapping[str, pd.Series]
    n: Mapping[str, pd.Series]
    se: pd.Series | None

    def _members(self) -> Mapping[str, pd.Series]:
        return self.tables

    def to_frame(self) -> pd.DataFrame:
        """The values and counts, with a row for each term and combination of levels."""
        counts = self.n
        rows = [
            (term, ":".join(np.ravel(levels)), value, count)
            for term, table in self.tables.items()
            for (levels, value), count in zip(table.items(), counts[term], strict=True)
        ]
        return pd.DataFrame(rows, columns=["term", "levels", self.type[:-1], "n"]).set_index(["term", "levels"])

    def _parts(self) -> list[Part]:
        parts: list[Part] = [f"Tables of {self.type}"]
        if self.type == "means" and self.grand_mean is not None:
            parts += ["Grand mean", named_vector([""], [format_number(self.grand_mean)])]
        tables, counts = vars(self)["tables"], vars(self)["n"]  # uncopied, since they are only read
        is_balanced = all(each.nunique() == 1 for each in counts.values())
        for term, table in tables.items():
            parts += [f"\n {term} ", level_table(table, None if is_balanced else counts[term])]
        if self.se is not None:
            errors = zip(self.se.index, format_numbers(self.se.tolist(), 4), strict=True)
            cells = [[error, str(counts[term].iloc[0])] for term, error in errors]
            title = "for differences of means" if self.type == "means" else "of effects"
            parts += [f"\nStandard errors {title}", Grid(["", "replic."], list(self.se.index), cells)]
        return parts

    def _grids(self) -> list[Grid]:
        table = self.to_frame()
        return [number_grid(table.set_axis(list(map(" ".join, table.index))), 4)]


class _Effect(NamedTuple):
    coefficients: Floats  # of the model matrix; they give the term's projection of the response
    variance: float  # of one row, over the efficiency with which the term is estimated


def model_tables(
    x: Any, type: Literal["effects", "means"] = "effects", se: bool = False, cterms: Any = None
) -> ModelTables:
    """Tables of the effects or means of each term of factors, as R's `model.tables`.

    A term's effects are what it adds to the terms before it. So in an unbalanced design they depend on the order of
    the terms, and the means are not adjusted for later ones: use `emmeans` there.

    Parameters
    ----------
    x : fit from aov or lm
        Without weights. With `Error()` strata, each term comes from the stratum that estimates it best.
    type : {"effects", "means"}
    se : bool
        Add standard errors, if the design is balanced.
    cterms : str or list of str, optional
        The terms to show; by default all.

    Examples
    --------
    >>> import formulapi as fp
    >>> fp.model_tables(fp.aov("yield ~ block + N", fp.data("npk")), cterms="N")
    Tables of effects
    <BLANKLINE>
     N
    N
          0       1
    -2.8083  2.8083
    """
    type, model = choose("type", type, ("effects", "means")), model_of(x, Model, "model_tables")
    if isinstance(model, StrataModel):
        design, effects = model.design, _effects_in_strata(model)
    else:
        plain = model_of(x, LeastSquares, "model_tables")
        design, effects = plain.predictor.design, _effects(plain)
    if model.frame.weights is not None:
        raise FormulapiError("model_tables takes no weighted fit. Use emmeans for its means.")
    terms = [term for term in design.terms if term.label in effects]
    matrix, mean = model_matrix(design, model.frame), float(model.frame.net_response().mean())
    tables, counts = {}, {}
    for term in _chosen(terms, design, cterms):
        parts = [term] if type == "effects" else [each for each in terms if each.variables <= term.variables]
        values = matrix.times(np.sum([effects[part.label].coefficients for part in parts], axis=0))
        values += mean * (type == "means" and design.has_intercept)
        tables[term.label], counts[term.label] = _by_levels(values, term, design, model.frame)
    errors = None
    if se and any(count.nunique() > 1 for count in counts.values()):
        warn("The design is unbalanced, so the tables have no common standard errors. Use emmeans.")
    elif se and type == "means" and isinstance(model, StrataModel):
        warn('With Error() strata, the standard errors are those of type="effects" only.')
    elif se:
        variances = pd.Series({label: effects[label].variance / count.iloc[0] for label, count in counts.items()})
        errors = np.sqrt(variances * (2 if type == "means" else 1))
    return ModelTables(type, mean if design.has_intercept else None, tables, counts, errors)


def _effects(model: LeastSquares) -> dict[str, _Effect]:
    design, found = model.predictor.design, model.predictor.factorization
    places = {label: np.isin(found.kept, design.columns[label]) for label in design.labels}
    return {
        label: _Effect(found.root[:, own] @ found.effects[own], model.dispersion)
        for label, own in places.items()
        if own.any()
    }


def _effects_in_strata(model: StrataModel) -> dict[str, _Effect]:
    """The effects of a generally balanced design (Nelder 1965), each from its most efficient stratum."""
    strata, design = list(model.strata.values()), model.design
    whole = merge_triangles(*(stratum.found.triangle for stratum in strata))
    found = factorize(whole, Shifts(), design.has_intercept, tolerance_of(model.call))
    bases = [stratum.found.triangle[:, :-1] @ found.root for stratum in strata]
    effects = {}
    for label in design.labels:
        if not (own := np.isin(found.kept, design.columns[label])).any():
            continue
        efficiencies = [np.sum(basis[:, own] ** 2) / own.sum() for basis in bases]
        best = len(strata) - 1 - int(np.argmax(np.round(efficiencies, 8)[::-1]))
        share = bases[best][:, own].T / efficiencies[best]
        if not np.allclose(share @ bases[best], np.eye(found.rank)[own], atol=1e-7):
            raise FormulapiError(
                f"The design is unbalanced, so no stratum estimates `{label}` on its own. Use lmer and emmeans."
            )
        coefficients = found.root[:, own] @ (share @ strata[best].found.triangle[:, -1])
        effects[label] = _Effect(coefficients, strata[best].variance / efficiencies[best])
    return effects


def _chosen(terms: list[CodedTerm], design: Design, cterms: Any) -> list[CodedTerm]:
    of_factors = {term.label: term for term in terms if term.variables <= design.levels.keys()}
    if not of_factors:
        raise FormulapiError("model_tables needs a term of factors. If numbers stand for groups, write factor(x).")
    wanted = list(of_factors) if cterms is None else np.ravel(cterms).tolist()
    if unknown := [label for label in wanted if label not in of_factors]:
        raise FormulapiError(f"`cterms` has {listing(unknown)}, but the terms of factors are {listing(of_factors)}.")
    return [term for label, term in of_factors.items() if label in wanted]


def _by_levels(values: Floats, term: CodedTerm, design: Design, frame: Frame) -> tuple[pd.Series, pd.Series]:
    """The mean of the values, and their number, for each combination of the term's levels."""
    levels = {piece.variable: design.levels[piece.variable] for piece in term.pieces}
    shape = tuple(map(len, levels.values()))
    if (size := math.prod(shape)) > _MOST_CELLS:
        raise FormulapiError(f"`{term.label}` has over {_MOST_CELLS:,} cells. Choose other terms with `cterms`.")
    cells = np.ravel_multi_index([codes_in(frame.value(name), own, name) for name, own in levels.items()], shape)
    axes = [index_of(own, name) for name, own in levels.items()]
    index, counts = pd.MultiIndex.from_product(axes) if len(axes) > 1 else axes[0], np.bincount(cells, minlength=size)
    with np.errstate(invalid="ignore"):
        return pd.Series(np.bincount(cells, values, size) / counts, index), pd.Series(counts, index)


def level_table(table: pd.Series, counts: pd.Series | None) -> str:
    """`table` has every combination of levels, the last factor's varying fastest. Counts go under the values."""
    names = [str(name) for name in table.index.names]
    levels = [list(table.index.unique(place)) for place in range(len(names))]
    if counts is not None and len(names) == 1:
        return number_grid(pd.DataFrame([table, counts], ["", "rep"]), _DIGITS).text()
    values = table.to_numpy(float).reshape([len(own) for own in levels])
    if counts is not None:
        levels[0] = [label for level in levels[0] for label in (level, "rep")]
        values = np.stack([values, counts.to_numpy().reshape(values.shape)], axis=1).reshape(-1, *values.shape[1:])
    texts = format_numbers(zap_small(missing_as_na(values.ravel().tolist()), _DIGITS))
    if len(names) == 1:
        return f"{names[0]}\n{named_vector(levels[0], texts)}"
    cells = np.where(np.isnan(values), "", np.reshape(texts, values.shape))
    if len(names) == 2:
        return _two_way(names, levels, cells)
    slices = []
    for backwards in itertools.product(*(range(size) for size in reversed(values.shape[2:]))):
        places = backwards[::-1]
        where = ", ".join(f"{names[2 + j]} = {levels[2 + j][place]}" for j, place in enumerate(places))
        slices.append(f", , {where}\n\n{_two_way(names, levels, np.moveaxis(cells, (0, 1), (-2, -1))[places])}\n")
    return "\n".join(slices)


def _two_way(names: Sequence[str], levels: Sequence[Sequence[str]], cells: np.ndarray) -> str:
    widest = max(map(width_of, levels[0]))
    indent = max(2, width_of(names[0]) - widest)
    labels, margin = [" " * indent + level for level in levels[0]], indent + widest
    lines = Grid(labels, levels[1], cells.T.tolist(), align_left=True).text().split("\n")
    for top in range(0, len(lines), len(labels) + 1):
        lines[top] = f"{' ' * margin}{names[1]}\n{pad_right(names[0], margin)}{lines[top][margin:]}"
    return "\n".join(lines)
