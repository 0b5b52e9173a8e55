"""From the structures and a model frame to the arrays that the search needs."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from .._support.arrays import Floats, Integers
from .._support.errors import FormulapiError, listing
from ..evaluate.expression import blamed_on
from ..formula.deparse import deparse
from ..formula.nodes import Node
from ..frame.call import ModelCall
from ..frame.frame import Frame
from ..frame.rows import Rows
from ..numerics.linear.aliasing import factorize
from ..numerics.linear.blocks import array_matrix
from ..numerics.linear.shifts import Shifts
from ..tables.levels import as_factor, distinct_values, places_in
from ..tables.values import Factor, is_missing, vector
from .correlations import Correlation, Exchangeable, Independent, Serial
from .error_structures import Structure, structures_of

MOST_STRATA = 200
_STEP = "(step)"
_START = 0.3  # the correlation of typical neighbours


def _covariate(frame: Frame, node: Node) -> Floats:
    with blamed_on(label := deparse(node)):
        return vector(frame.value(label))


def group_codes(frame: Frame, groups: tuple[Node, ...]) -> Integers:
    """A number for each row's group, which rises with R's order of the groups."""
    codes = np.zeros(len(frame), int)
    for node in groups:
        if isinstance(value := frame.value(deparse(node)), Factor):
            own = places_in(value.levels, value.in_order(value.levels))[value.codes]
        else:
            own = distinct_values(value)[0]
        codes = np.unique(codes * (int(own.max()) + 1) + own, return_inverse=True)[1]
    return codes


def arranged(structure: Structure | None, frame: Frame) -> tuple[Integers, Correlation, float]:
    """The order of the rows by group and time, their correlation in that order, and its parameter's first value."""
    if structure is None:
        return np.arange(len(frame)), Independent(len(frame)), 0.0
    groups = group_codes(frame, structure.groups)
    sizes = np.bincount(groups)
    if sizes.max() < 2:
        raise FormulapiError(f"No group of {structure.formula} has two rows to correlate. Leave `correlation` out.")
    order: Integers
    found: Correlation
    if structure.kind == "corCompSymm":
        order, found, start = np.argsort(groups, kind="stable"), Exchangeable(sizes, -1 / (sizes.max() - 1)), _START
    else:
        order, found, start = _in_time(structure, frame, groups)
    lowest = -1 if structure.kind == "corAR1" else found.lowest
    if structure.value is not None and not lowest < structure.value < 1:
        raise FormulapiError(f"The `value` of {structure.kind} must lie between {lowest:.3g} and 1 here.")
    given = math.copysign(abs(structure.value or 0) ** found.unit, structure.value or 0)
    if structure.is_fixed or (abs(given) > 1e-3 and found.lowest < given < 1 - 1e-6):  # zero may be a flat spot
        start = given
    return order, found, start


def correlated(structure: Structure | None, frame: Frame, value: float, normals: Floats) -> Floats:
    """Independent standard normals, with a column for each row of the frame, given the structure's correlation."""
    if structure is not None:
        order, correlation, _ = arranged(structure, frame)
        normals[:, order] = correlation.correlated(value, normals[:, order])
    return normals


def _in_time(structure: Structure, frame: Frame, groups: Integers) -> tuple[Integers, Serial, float]:
    times = vector(frame.value(_STEP)) if structure.covariate is None else _covariate(frame, structure.covariate)
    order = np.lexsort((times, groups))
    is_pair = np.diff(groups[order]) == 0
    gaps, gap_of_pair = np.unique(np.where(is_pair, steps := np.diff(times[order]), 0), return_inverse=True)
    if not (steps := steps[is_pair]).all():
        raise FormulapiError(
            f"Two rows of one group of {structure.formula} have the same time, so they would be one observation. "
            'Name the groups, as in form="~ time | subject".'
        )
    if structure.kind == "corAR1" and (gaps % 1).any():
        raise FormulapiError(f"corAR1 needs whole steps of time in {structure.formula}. For others, use corCAR1.")
    # The search runs in a unit that the gaps choose, so that the user's makes no difference.
    usual = float(np.median(steps))
    unit = math.gcd(*map(int, gaps)) if structure.kind == "corAR1" else max(float(steps.min()), usual / 1000)
    unit = 1 if structure.is_fixed else unit
    has_sign = structure.kind == "corAR1" and unit % 2
    return order, Serial(gaps / unit, gap_of_pair, -1.0 if has_sign else 0.0, unit), _START ** (unit / usual)


def with_steps(call: ModelCall, frame: Frame) -> Frame:
    """Without a time, a serial structure gets each row's place in its group, in which incomplete rows count."""
    structure, rows = structures_of(call)[0], frame.rows
    if structure is None or structure.kind == "corCompSymm" or structure.covariate is not None:
        return frame
    whole = replace(frame, rows=Rows(rows.table_index))
    groups = np.zeros(len(whole), int)
    for node in structure.groups:
        value = whole.value(deparse(node))
        codes = value.codes if isinstance(value, Factor) else distinct_values(value)[0]
        if (is_unknown := is_missing(value)).any():  # such a row belongs to a group that lies on both sides of it
            known = pd.Series(codes).mask(is_unknown)
            codes = known.ffill().where(known.ffill() == known.bfill(), -1).to_numpy(int)
        groups = pd.factorize(groups * (codes.max() + 2) + codes + 1)[0]
    steps = _places_in_groups(groups)
    if rows.selected is not None:
        strides = pd.Series(steps[rows.selected]).groupby(groups[rows.selected]).diff().dropna()
        if strides.nunique() > 1 and strides.min() > 0:
            raise FormulapiError(
                f"`subset` leaves out rows inside a series of {structure.kind}, which has no time to say whether they "
                'are gaps. To keep the gaps, name the time, as in form="~ time". To close them, filter the table first.'
            )
        steps[rows.selected] = _places_in_groups(groups[rows.selected])
    return replace(frame, stores={**frame.stores, _STEP: steps})


def _places_in_groups(groups: Integers) -> Floats:
    places, order, sizes = np.empty(len(groups)), np.argsort(groups, kind="stable"), np.bincount(groups)
    places[order] = np.arange(1, len(groups) + 1) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    return places


@dataclass(frozen=True)
class VarianceFunction:
    """A part of the log standard deviation: some columns times their parameters."""

    structure: Structure
    strata: tuple[str, ...]  # as in R, in the order in which they first occur once the rows are sorted by group

    @classmethod
    def of(cls, structure: Structure, frame: Frame, correlation: Structure | None) -> Self:
        order = np.argsort(group_codes(frame, correlation.groups if correlation else ()), kind="stable")
        strata = tuple(pd.unique(_strata(structure, frame)[order])) if structure.groups else ()
        if len(strata) > MOST_STRATA:
            raise FormulapiError(f"{structure.kind} takes up to {MOST_STRATA} groups, not {len(strata):,}. Merge some.")
        return cls(structure, strata)

    @property
    def names(self) -> tuple[str, ...]:
        """The names of the parameters that are estimated."""
        if self.structure.is_fixed:
            return ()
        if self.structure.kind == "varIdent":
            return self.strata[1:]
        return self.strata or ("power" if self.structure.kind == "varPower" else "expon",)

    def columns(self, frame: Frame, mean: Floats) -> tuple[Floats, Floats | float]:
        """A row of the array for each parameter, and what is known. Both are infinite where the variance is zero."""
        structure = self.structure
        values: Floats = np.ones(len(frame))
        if structure.covariate is not None:
            values = mean if structure.follows_mean else _covariate(frame, structure.covariate)
        if structure.kind == "varFixed" and (values < 0).any():
            raise FormulapiError(f"A variance cannot be negative, but {structure.formula} is. Use abs(), or varExp.")
        if structure.kind in ("varPower", "varFixed"):
            with np.errstate(divide="ignore"):
                values = np.log(np.abs(values))
        if structure.is_fixed:
            return np.empty((0, len(frame))), values * structure.value if structure.value else 0.0
        if not self.strata:
            return values[None], 0.0
        codes = pd.Index(self.strata).get_indexer(strata := _strata(structure, frame))
        if (codes < 0).any():
            raise FormulapiError(
                f"The fit has no variance for the group {listing(pd.unique(strata[codes < 0]))} of "
                f"{structure.formula}. Its groups are {listing(self.strata)}."
            )
        return np.where(codes == np.arange(len(self.strata))[:, None], values, 0)[structure.kind == "varIdent" :], 0.0


def _strata(structure: Structure, frame: Frame) -> np.ndarray:
    factors = (as_factor(frame.value(deparse(node))) for node in structure.groups)
    first, *others = (np.array(factor.levels, object)[factor.codes] for factor in factors)
    return sum(("*" + each for each in others), first)


def variance_columns(functions: tuple[VarianceFunction, ...], frame: Frame, mean: Floats) -> tuple[Floats, Floats]:
    """The columns of the log variance, as rows after one of ones, and its known part."""
    parts = [function.columns(frame, mean) for function in functions]
    with np.errstate(divide="ignore"):
        known = 2 * sum(known for _, known in parts) - np.log(frame.weights_or_ones)
    return 2 * np.vstack([np.ones(len(frame)), *(columns for columns, _ in parts)]), known


def variance_whitener(columns: Floats, known: Floats) -> Floats:
    """The matrix that makes the log variance's columns orthogonal, with a mean square of 1."""
    if not (np.isfinite(columns).all() and np.isfinite(known).all()):
        raise FormulapiError(
            "The covariate of varPower or varFixed is zero in some row, whose variance would be zero too. "
            "Use varExp, or add a constant to the covariate."
        )
    found = factorize(array_matrix(columns.T).triangle(known), Shifts(), has_intercept=True)
    if found.rank < len(columns):
        raise FormulapiError(
            "The parameters of the variance cannot be told apart: a covariate is constant, or two functions "
            "say the same. Simplify `weights`."
        )
    return found.root * math.sqrt(len(known))
