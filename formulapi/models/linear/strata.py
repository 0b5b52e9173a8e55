"""An analysis of variance with `Error()` strata: least squares in each stratum on its own."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import NoReturn, Self

import numpy as np

from ..._support.arrays import Floats, Integers
from ..._support.caller import warn
from ..._support.errors import FormulapiError, listing
from ...design.blocks import dense_matrix
from ...design.coding import make_design
from ...design.design import INTERCEPT, Design
from ...design.first_fit import FirstFit
from ...design.prepare import Reading
from ...design.variables import Categorical, Survey, survey
from ...formula.nodes import children
from ...formula.terms import Terms, terms_of
from ...frame.call import ModelCall
from ...frame.frame import Frame
from ...numerics.linear.aliasing import column_norms, factorize
from ...numerics.linear.shifts import Shifts
from ...numerics.linear.triangle import triangle_of
from ...protocols import Stratified
from ...tables.levels import codes_in
from .aov_table import Stratum
from .model import tolerance_of
from .pooled_strata import USE_LMER, PooledStrata
from .projections import Projection, are_orthogonal, by_bases, by_means, crossed


@dataclass(frozen=True, eq=False, repr=False)
class StrataModel(Stratified):
    design: Design
    strata: Mapping[str, Stratum]
    by_row: Floats  # a column of residuals for each stratum

    reading = Reading(specials=("Error",))

    @classmethod
    def estimate(cls, call: ModelCall) -> Self:
        if call.arguments["weights"] is not None:
            raise FormulapiError("Error() strata take no weights. Leave them out, or fit a mixed model with lmer.")
        if len(specials := terms_of(call.formula).specials) > 1 or len(children(specials[0].node)) > 1:
            raise FormulapiError("The formula has several Error() terms or arguments. Join them, as in Error(a + b).")
        frame, design = cls.reading.prepare(call)
        errors, design = replace(specials[0].groups, has_intercept=design.has_intercept), design.unshifted()
        columns = np.column_stack([dense_matrix(design, frame), frame.net_response()])
        # What is left of a column in a stratum that it does not reach is rounding, and is judged by the whole column.
        spreads = column_norms(columns - columns.mean(axis=0) * design.has_intercept)
        floors = np.maximum(tolerance_of(call) * spreads, 1e-13 * column_norms(columns))[:-1]
        names = [INTERCEPT] * design.has_intercept + [
            *errors.labels,
            "(Within)" if "Within" in errors.labels else "Within",
        ]
        fitted = {
            name: _fit_stratum(design, projection, floors, tolerance_of(call))
            for name, projection in zip(names, _projections(columns, errors, frame), strict=True)
            if projection.df
        }
        residuals = np.column_stack([residuals for _, residuals in fitted.values()])
        return cls(call, frame, design, {name: stratum for name, (stratum, _) in fitted.items()}, residuals)

    @property
    def title(self) -> str:
        return "aov with Error() strata"

    def pooled(self) -> PooledStrata:
        errors = terms_of(self.call.formula).specials[0].groups
        if (groupings := _groupings(replace(errors, has_intercept=False), self.frame, survey(self.frame))) is None:
            raise FormulapiError(f"Means need factors in Error(), so write factor() around a number. {USE_LMER}")
        return PooledStrata.of(self.call, self.frame, self.design, groupings)

    def mean_at(self, frame: Frame) -> NoReturn:
        raise FormulapiError("A fit with Error() strata makes no predictions. Fit the same design with lmer.")

    def refit(self, frame: Frame) -> NoReturn:
        self.mean_at(frame)


def _groupings(errors: Terms, frame: Frame, found: Survey) -> list[Integers] | None:
    """The rows' groups in each error term; None if one has a numeric variable."""
    codes = {}
    for label in {label for term in errors.terms for label in term}:
        if not isinstance(variable := found[label], Categorical):
            return None
        codes[label] = codes_in(frame.value(label), tuple(variable.counts), label)
    terms = [()] * errors.has_intercept + list(errors.terms)
    return [crossed([codes[label] for label in term], len(frame)) for term in terms]


def _projections(columns: Floats, errors: Terms, frame: Frame) -> Iterator[Projection]:
    found = survey(frame)
    used = {label: found[label] for term in errors.terms for label in term}
    if (groupings := _groupings(errors, frame, found)) is None:
        numeric = [label for label, variable in used.items() if not isinstance(variable, Categorical)]
        if units := [term[0] for term in errors.terms if set(term) <= set(numeric)]:
            raise FormulapiError(f"`{units[0]}` is a number, but Error() needs groups. Write factor({units[0]}).")
        warn(f"Error() takes {listing(numeric)} as a number, not as groups. For groups, write factor({numeric[0]}).")
    elif are_orthogonal(groupings):
        return by_means(columns, groupings)
    first = FirstFit.of(make_design(errors, used), frame, columns[:, -1], None)
    basis, kept = first.matrix.dense() @ first.factorization.root, first.factorization.kept
    return by_bases(columns, [basis[:, np.isin(kept, own)] for own in first.design.columns.values()])


def _fit_stratum(design: Design, projection: Projection, floors: Floats, tolerance: float) -> tuple[Stratum, Floats]:
    """The stratum and its residuals."""
    columns = projection.columns
    triangle = triangle_of([np.array(columns, order="F")], columns.shape[1])
    is_absent = column_norms(triangle[:, :-1]) <= floors
    triangle[:, np.flatnonzero(is_absent)] = 0
    found = factorize(triangle, Shifts(), False, tolerance)
    df = projection.df - found.rank
    stratum = Stratum(design, found, found.effects, df, found.residual_sum * (df > 0), int(np.sum(~is_absent)))
    return stratum, (columns[:, -1] - columns[:, :-1] @ found.solve()) * (df > 0)
