"""fixest's `i()`: a column for each level of a factor, or for each level times a variable, named `year::2001:x`."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from ...._support.errors import BadValueError, FormulapiError, listing
from ....design.design import INTERCEPT, CodedTerm, Design, Piece
from ....design.variables import Categorical, Numeric, Survey
from ....evaluate.binder import Binder
from ....evaluate.expression import Apply, Bound, transform
from ....evaluate.functions.parameters import match_arguments, texts
from ....evaluate.source import Source
from ....evaluate.workspace import Workspace
from ....formula.deparse import deparse
from ....formula.nodes import Argument, Call, Name, Node
from ....tables.levels import check_level_count, labelled, places_in
from ....tables.values import Factor, Logical, Matrix, Value

_REFERENCE = "(reference)"


@dataclass(frozen=True)
class Indicator:
    factor: str
    columns: dict[str, str]  # each level's column, unless there are two factors
    reference: str | None  # the first level that was named as one
    has_choice: bool  # of levels; without one, the first is left out beside an intercept
    slope: str | None  # the variable by which the columns are multiplied


@transform("fixest.i")
def _cells(labels: tuple[str, ...], first: Factor, second: Factor | None = None) -> Factor:
    codes = first.codes.astype(np.intp)
    if second is not None:
        codes = np.where((codes < 0) | (second.codes < 0), -1, codes * len(second.levels) + second.codes)
    return labelled(codes, labels)


def _parameters(
    factor_var: Node,
    var: Node | None = None,
    ref: Node | None = None,
    keep: Node | None = None,
    *,
    ref2: Node | None = None,
    keep2: Node | None = None,
) -> None:
    """The signature of `i`."""


class IndicatorBinder(Binder):
    """Binds `i()` as a factor whose levels name the columns, and notes what the design must do with it."""

    def __init__(self, source: Source, workspace: Workspace, fixed: Mapping[str, Bound] | None = None) -> None:
        super().__init__(source, workspace, fixed)
        self.indicators: dict[str, Indicator] = {}
        self.slopes: dict[str, Bound] = {}

    def _call(self, call: Call) -> Bound:
        if call.function not in ("i", "fixest::i"):
            return super()._call(call)
        given = {each.name: argument.value for each, argument in match_arguments("i", _parameters, call.arguments)}
        bound, levels, columns, reference = self._factor(given["factor_var"], given.get("ref"), given.get("keep"))
        bounds, slope, by_level = [bound], None, dict(zip(levels, columns, strict=True))
        if (second := given.get("var")) is not None:
            if (factor := self._as_factor(second)) is not None:
                bound, _, inner, _ = self._factor(factor, given.get("ref2"), given.get("keep2"))
                check_level_count(len(columns) * len(inner))
                columns = [_REFERENCE if _REFERENCE in (a, b) else f"{a}:{b}" for a in columns for b in inner]
                bounds, by_level = [*bounds, bound], {}
            else:
                slope = f"({deparse(second)})"  # apart from the same variable as a term, which may be a factor there
                self.slopes[slope] = self.bind(Call("as.numeric", (Argument(second),)))
        has_choice = bool(given.keys() & {"ref", "keep", "ref2", "keep2"})
        self.indicators[deparse(call)] = Indicator(deparse(given["factor_var"]), by_level, reference, has_choice, slope)
        return Apply("fixest.i", tuple(bounds), (tuple(columns),))

    def _as_factor(self, node: Node) -> Node | None:
        """The second variable, if it is a factor or has the prefix `i.` that makes it one."""
        if (
            isinstance(node, Name)
            and node.text.startswith("i.")
            and node.text not in (self.table.names if self.table else ())
        ):
            return Name(node.text[2:])
        if isinstance(like := self.source.like(self.bind(node)), Matrix):
            raise BadValueError("the second variable must be one column.")
        return node if isinstance(like, Factor) else None

    def _factor(
        self, node: Node, ref: Node | None, keep: Node | None
    ) -> tuple[Bound, tuple[str, ...], list[str], str | None]:
        bound = self.bind(Call("factor", (Argument(node),)))
        like = self.source.like(bound)
        assert isinstance(like, Factor)
        left_out = [] if ref is None else _chosen(self.value_of(ref), like.levels, "ref")
        kept = set(like.levels if keep is None else _chosen(self.value_of(keep), like.levels, "keep")) - set(left_out)
        columns = [f"{deparse(node)}::{level}" if level in kept else _REFERENCE for level in like.levels]
        return bound, like.levels, columns, next(iter(left_out), None)


def _chosen(value: Value, levels: tuple[str, ...], name: str) -> list[str]:
    if isinstance(value, Logical) and name == "ref" and not {"TRUE", "FALSE"} & set(levels):
        return list(levels[: int(value.values.any())])
    places = places_in(given := texts(value, name), levels)
    if (places < 0).all():
        raise BadValueError(f"`{name}` names {listing(given)}, but the levels are {listing(levels, 12)}.")
    return [levels[place] for place in places if place >= 0]


def as_columns(found: Survey, indicators: dict[str, Indicator], has_intercept: bool) -> Survey:
    """The survey in which each `i()` is its columns, so that R's rules for contrasts pass it by."""
    changed = dict(found)
    for label, indicator in indicators.items():
        if isinstance(factor := found.get(label), Categorical):
            skipped = has_intercept and not indicator.has_choice and indicator.slope is None
            if not (columns := [level for level in factor.counts if level != _REFERENCE][skipped:]):
                raise FormulapiError(
                    f"`{label}` has no level but its reference in the rows that are used. Leave it out."
                )
            changed[label] = Numeric(tuple(columns), 0, 1)
    return changed


def with_indicators(design: Design, found: Survey, indicators: dict[str, Indicator]) -> Design:
    """The design in which those columns are made from the factor's levels."""
    levels, pieces = dict(design.levels), {}
    for piece in (piece for term in design.terms for piece in term.pieces if piece.variable in indicators):
        factor, slope = found[label := piece.variable], indicators[piece.variable].slope
        assert isinstance(factor, Categorical)
        levels[label] = tuple(factor.counts)
        picks = np.equal.outer(np.arange(len(levels[label])), places_in(piece.suffixes, levels[label])).astype(float)
        pieces[label] = [replace(piece, contrast=picks), *([] if slope is None else [Piece(slope, ("",))])]
    terms = tuple(
        CodedTerm(term.label, tuple(new for piece in term.pieces for new in pieces.get(piece.variable, [piece])))
        for term in design.terms
    )
    parts = {name: with_indicators(part, found, indicators) for name, part in design.parts.items()}
    return replace(design, terms=terms, levels=levels, parts=parts)


def column_names(design: Design, indicators: dict[str, Indicator]) -> list[str]:
    shown = dict.fromkeys(indicators, "") | {each.slope: each.slope[1:-1] for each in indicators.values() if each.slope}
    return [
        ":".join(
            shown.get(piece.variable, piece.variable) + piece.suffixes[j]
            for piece, j in zip(term.pieces, columns, strict=True)
        )
        or INTERCEPT
        for term in design.terms
        for columns in term.combinations()
    ]
