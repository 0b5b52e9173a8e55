"""From a call with smooth terms to its frame, design and smooths.

The frame holds the smooths' own variables, which decide the complete rows. The bases are learned from those rows,
and their columns then join the frame as further variables.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ..._support import limits
from ..._support.arguments import named_key
from ..._support.arrays import Floats
from ..._support.caller import warn
from ..._support.errors import FormulapiError, listing
from ...design.design import CodedTerm, Design, Piece
from ...design.prepare import Reading
from ...design.variables import refuse_misread_numbers, survey
from ...evaluate.binder import Binder
from ...evaluate.expression import Apply, Bound, Column, Reader, blamed_on
from ...evaluate.source import MemorySource
from ...formula.nodes import Call, Name, Node
from ...formula.terms import NO_TERMS, Terms, is_call_of, terms_of
from ...frame.call import ModelCall
from ...frame.frame import Deferred, Frame, Store, fetch
from ...inference.classical.samples import numbers_in
from ...numerics.linear.blocks import BlockMatrix
from ...structures.families import Family
from ...structures.glm_responses import with_trials_as_weights
from ...tables.levels import as_factor, codes_in
from ...tables.values import Factor, numbers, take
from .bases.smooths import Smooth, smooths_of
from .specification import FUNCTIONS, Specification, read_smooth

_KEPT_NUMBERS = 2**20  # above this, the smooths' columns are made block by block
READING = Reading(smooths=FUNCTIONS)


@dataclass(frozen=True, eq=False)
class _Parametric(Reading):
    """Reads the terms that are not smooth, with the variables of the others beside them."""

    covariates: Terms = NO_TERMS

    def terms(self, call: ModelCall) -> tuple[Terms, dict[str, Terms]]:
        terms = terms_of(call.formula)
        variables = {label: node for label, node in terms.variables.items() if not is_call_of(node, FUNCTIONS)}
        kept = tuple(term for term in terms.terms if term[0] in variables)
        further = {"covariates": self.covariates} if self.covariates.terms else {}
        return replace(terms, variables=variables, terms=kept), further


def prepare(call: ModelCall, family: Family) -> tuple[Frame, Design, tuple[Smooth, ...]]:
    binder, terms = Binder(MemorySource(call.table), call.workspace), terms_of(call.formula)
    written = {code: node for code, *_ in terms.terms if is_call_of(node := terms.variables[code], FUNCTIONS)}
    specifications, variables = [], dict[str, Node]()
    for code, node in written.items():
        with blamed_on(code):
            specification, own = read_smooth(node, binder)
        specifications.append(specification)
        variables |= own
    _refuse_two_readings(specifications, written)
    covariates = replace(NO_TERMS, variables=variables, terms=tuple((label,) for label in variables))
    frame = with_trials_as_weights(_Parametric(covariates=covariates).frame(call, binder), family)
    found = survey(frame)
    refuse_misread_numbers({label: found[label] for label in variables}, frame.recipe.variables)
    design = _Parametric().design(call, frame.recipe, found)
    _refuse_idle_knots(call, specifications)
    _refuse_numbered_groups(specifications, variables, frame)
    smooths: list[Smooth] = []
    for specification in specifications:
        smooths += learned(specification, call, frame)
        _check(smooths, len(design.column_names))
    _warn_of_flat_first_levels(specifications, frame)
    return with_columns(frame, smooths), with_terms(design, smooths), tuple(smooths)


def learned(term: Specification, call: ModelCall, frame: Frame) -> list[Smooth]:
    """The smooths of a term, from the rows that count."""
    counted, labels = frame.counted(), (*term.variables, *filter(None, [term.by]))
    with blamed_on(term.code):
        values = {label: counted.value(label) for label in labels}
        return smooths_of(term, values, _knots(call, term.variables), call.arguments["select"])


def with_terms(design: Design, smooths: Sequence[Smooth]) -> Design:
    pieces = (Piece(each.label, tuple(f".{j + 1}" for j in range(each.width))) for each in smooths)
    return replace(design, terms=(*design.terms, *(CodedTerm(piece.variable, (piece,)) for piece in pieces)))


def with_columns(frame: Frame, smooths: Sequence[Smooth]) -> Frame:
    """The frame with these smooths' columns, made from its own values of their variables."""
    labels = {name for each in smooths for name in (*each.specification.variables, each.specification.by) if name}
    values = {label: fetch(frame.stores[label], slice(None)) for label in labels}
    for label, value in values.items():
        if isinstance(value, Factor) and frame.rows.positions is not None:  # other rows may hold other levels
            codes = np.full(len(value.codes), -1)
            codes[frame.rows.positions] = value.codes[frame.rows.positions]
            values[label] = replace(value, codes=codes)
    reader, stores = Reader(None, values), dict[str, Store]()
    is_small = len(frame.rows.table_index) * sum(each.width for each in smooths) <= _KEPT_NUMBERS
    for each in smooths:
        stores[each.label] = reader.evaluate(each.columns) if is_small else Deferred(reader, each.columns)
    bounds = {each.label: _of_table(each.columns, frame.recipe.variables) for each in smooths}
    recipe = replace(frame.recipe, variables={**frame.recipe.variables, **bounds})
    return replace(frame, recipe=recipe, stores={**frame.stores, **stores})


def matrix_of(smooth: Smooth, frame: Frame) -> BlockMatrix:
    """The columns of one smooth."""
    return BlockMatrix(
        len(frame), smooth.width, lambda rows, out: np.copyto(out, numbers(frame.value(smooth.label, rows)))
    )


@dataclass(frozen=True, eq=False)
class RandomEffect:
    """A random effect, as it widens the prediction interval at a level that the fit has not seen."""

    variables: tuple[str, ...]
    levels: Mapping[str, tuple[str, ...]]  # that were fitted, of the variables that are factors
    columns: Bound
    variance: float

    @classmethod
    def of(cls, smooth: Smooth, fitted: Frame, variance: float) -> Self:
        term, rows = smooth.specification, fitted.counted_rows
        values = {label: fitted.value(label) for label in term.variables}
        levels = {label: as_factor(take(x, rows)).in_order() for label, x in values.items() if isinstance(x, Factor)}
        return cls((*term.variables, *filter(None, [term.by])), levels, smooth.columns, variance)

    def at_new_levels(self, frame: Frame) -> Floats:
        """The variance that it adds to each row; 0 at a level that was fitted."""
        values, is_new = {label: frame.value(label) for label in self.variables}, np.zeros(len(frame), bool)
        for label, levels in self.levels.items():
            is_new |= (codes := codes_in(values[label], levels, None)) < 0
            values[label] = Factor(codes.clip(0), levels)
        if not is_new.any():
            return np.zeros(len(frame))
        loadings = is_new * np.square(numbers(Reader(None, values).evaluate(self.columns))).sum(axis=1)
        return np.where(loadings > 0, loadings * self.variance, 0)


def _of_table(columns: Bound, variables: Mapping[str, Bound]) -> Bound:
    """The expression in the table's columns, rather than the frame's variables."""
    if isinstance(columns, Apply):
        return replace(columns, arguments=tuple(_of_table(each, variables) for each in columns.arguments))
    return variables[columns.name] if isinstance(columns, Column) else columns


def _knots(call: ModelCall, labels: Sequence[str]) -> dict[str, Floats]:
    given = call.arguments["knots"] or {}
    found = {named_key(name, labels): numbers_in(values, "knots") for name, values in given.items()}
    if not all(np.isfinite(each).all() for each in found.values()):
        raise FormulapiError("`knots` must be finite numbers.")
    return found


def _refuse_idle_knots(call: ModelCall, terms: Sequence[Specification]) -> None:
    margins = [margin for term in terms if term.df is None for margin in term.margins if margin.basis != "re"]
    variables = dict.fromkeys(label for margin in margins for label in margin.variables)
    if (given := call.arguments["knots"]) is not None and not isinstance(given, Mapping):
        raise FormulapiError('`knots` must be a dict such as {"month": [0.5, 12.5]}.')
    if idle := [name for name in given or () if named_key(name, variables) not in variables]:
        raise FormulapiError(
            f"`knots` names {listing(idle)}, but the smooths that take knots are of {listing(variables) or 'nothing'}."
        )


def _refuse_two_readings(terms: Sequence[Specification], written: Mapping[str, Call]) -> None:
    bare = [term for term in terms if term.function == "s" and len(written[term.code].arguments) == 1]
    if bare and any(term.df is not None for term in terms):
        (name,) = bare[0].variables
        raise FormulapiError(
            f"Beside a smooth with `df`, `{bare[0].code}` has two readings. For the package gam's, write "
            f"s({name}, 4); for mgcv's, whose smoothness is estimated, s({name}, k = 10)."
        )


def _refuse_numbered_groups(terms: Sequence[Specification], variables: Mapping[str, Node], frame: Frame) -> None:
    """mgcv gives a column of subjects' numbers one shrunken slope, where `(1 | subject)` gives each an effect."""
    for term in terms:
        values = {name: frame.value(name) for each in term.margins if each.basis == "re" for name in each.variables}
        if any(isinstance(each, Factor) for each in values.values()):
            continue
        for label, value in values.items():
            if isinstance(variables[label], Name) and isinstance(value, np.ndarray) and not (value % 1).any():
                raise FormulapiError(
                    f"In `{term.code}`, `{label}` holds whole numbers. If they name groups, write factor({label}); "
                    f"for one shrunken slope, as.numeric({label})."
                )


def _warn_of_flat_first_levels(terms: Sequence[Specification], frame: Frame) -> None:
    """pandas' `cut` gives an ordered factor, where R's does not."""
    common = {term.variables for term in terms if term.by is None}
    for term in terms:
        by = term.by and frame.value(term.by, slice(0, 0))
        if isinstance(by, Factor) and by.is_ordered and term.variables not in common:
            warn(
                f"`{term.by}` is ordered, so as in mgcv its first level gets no curve. Add {term.label} for that "
                f"level, or write by = factor({term.by}, ordered = FALSE)."
            )


def _check(smooths: Sequence[Smooth], parametric: int) -> None:
    labels = [each.label for each in smooths]
    if twice := [label for label in labels if labels.count(label) > 1]:
        raise FormulapiError(f"The formula has two smooths {twice[0]}. Keep one of them.")
    width, count = parametric + sum(each.width for each in smooths), sum(len(each.diagonals) for each in smooths)
    if width > limits.ADDITIVE_COLUMNS or count > limits.SMOOTHING_PARAMETERS:
        raise FormulapiError(
            f"The model would have {width:,} coefficients and {count:,} smoothing parameters, or more; the limits are "
            f"{limits.ADDITIVE_COLUMNS:,} and {limits.SMOOTHING_PARAMETERS}. Lower `k`, or use a `by` of fewer levels."
        )
