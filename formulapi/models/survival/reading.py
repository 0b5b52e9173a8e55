"""How a survival model reads its call: `strata()`, `cluster()`, and the arguments that name groups of rows."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from ..._support.arrays import Integers
from ..._support.errors import FormulapiError, listing
from ...design.prepare import Reading
from ...evaluate.binder import Binder
from ...formula.deparse import deparse
from ...formula.nodes import Call, Chain, Formula, Grammar, Name, Node, Parentheses, Unary, walk
from ...formula.parser import parse_expression
from ...formula.terms import Special, is_call_of, terms_of
from ...frame.call import ModelCall, record
from ...frame.frame import Frame
from ...frame.recipe import Recipe, bind_argument
from ...report.layout import pad_right, width_of
from ...structures.groupings import Grouping
from ...tables.values import Factor
from .response import checked_surv, read_surv

_SPECIALS = ("strata", "cluster", "survival::strata", "survival::cluster")
_GROUP_ARGUMENTS = ("cluster", "id")
_UNSUPPORTED = {
    "frailty": "Frailty terms are not supported. Use cluster(g) for robust errors, or strata(g).",
    "pspline": "Penalised terms such as pspline() are not supported. For a curve, write ns(x, df = 4).",
    "ridge": "Penalised terms such as ridge() are not supported. Enter the predictors as they are.",
    "tt": "tt() is not supported. Split the follow-up into (start, stop] rows, with the covariate's value in each.",
}


class SurvivalReading(Reading):
    def recipe(self, call: ModelCall, binder: Binder) -> Recipe:
        recipe = super().recipe(call, binder)
        given = {name: _code(call.arguments.get(name)) for name in _GROUP_ARGUMENTS}
        groups = {f"({name})": bound for name in given if (bound := bind_argument(binder, name, given[name]))}
        return replace(recipe, variables={**recipe.variables, **groups}) if groups else recipe


def without_weightless_strata(call: ModelCall, frame: Frame) -> Frame:
    """A stratum whose weights are all zero has no hazard or scale, so its rows are left out as if by `subset`."""
    if frame.weights is None or not frame.weights.any():
        return frame
    codes = codes_of(frame, _variables(specials_of(call, "strata")))
    if (is_kept := (np.bincount(codes, frame.weights) > 0)[codes]).all():
        return frame
    rows, kept = frame.rows, frame.take(np.flatnonzero(is_kept))
    if rows.complete is None:
        return kept
    stays = ~rows.complete
    stays[rows.complete] = is_kept
    selected = np.flatnonzero(stays) if rows.selected is None else rows.selected[stays]
    return replace(kept, rows=replace(rows, selected=selected, complete=rows.complete[stays]))


SURVIVAL: dict[str, Any] = {
    "response": read_surv,
    "specials": _SPECIALS,
    "finish": lambda call, frame: checked_surv(without_weightless_strata(call, frame)),
}


def _code(given: Any) -> Any:
    return given.strip().removeprefix("~") if isinstance(given, str) else given


def recorded(function: Callable[..., Any], variables: Mapping[str, Any]) -> ModelCall:
    """The call, which shows `cluster` and `id` as code."""
    call = record(function, variables, Grammar((), _SPECIALS, ()))
    _refuse_unsupported(call.formula)
    given = {name: variables.get(name) for name in _GROUP_ARGUMENTS}
    code = {name: parse_expression(_code(value)) for name, value in given.items() if isinstance(value, str)}
    for name, node in code.items():
        if isinstance(node, Chain) and set(node.operators) == {"+"} and all(isinstance(x, Name) for x in node.operands):
            raise FormulapiError(
                f'{name}="{deparse(node)}" would add up the labels. For their combinations, write interaction(a, b); '
                'for clusters in two ways, use vcov="~ a + b" afterwards.'
            )
    return replace(call, shown={**call.shown, **code})


def _refuse_unsupported(formula: Formula) -> None:
    for node in walk(formula.predictors):
        if isinstance(node, Call):
            if advice := _UNSUPPORTED.get(node.function.removeprefix("survival::").partition(".")[0]):
                raise FormulapiError(f"The formula has `{deparse(node)}`. {advice}")
            if node.function in _SPECIALS and any(argument.name for argument in node.arguments):
                raise FormulapiError(f"`{deparse(node)}` takes only variables, without names or options.")
            if node.function in _SPECIALS and any(_is_arithmetic(argument.value) for argument in node.arguments):
                raise FormulapiError(
                    f"`{deparse(node)}` has two readings. For the combinations of variables, part them by commas; "
                    "for arithmetic, wrap it in I()."
                )
        elif isinstance(node, Chain) and {"*", ":"} & set(node.operators) and any(map(_is_strata, node.operands)):
            raise FormulapiError(
                f"`{deparse(node)}` crosses a term with strata. For an effect that differs between them, "
                "write x + x:factor(g) + strata(g), or x:factor(g) + strata(g) for each one's own."
            )


def _is_arithmetic(node: Node) -> bool:
    """Whether R computes what a formula would read as several terms."""
    if isinstance(node, Parentheses):
        return _is_arithmetic(node.inner)
    if isinstance(node, Unary):
        return node.operator == "-"
    return isinstance(node, Chain) and bool({"+", "-", "*", "/", "^", "%in%"} & set(node.operators))


def _is_strata(node: Node) -> bool:
    return is_call_of(node, ("strata", "survival::strata"))


def specials_of(call: ModelCall, kind: str) -> list[Special]:
    return [special for special in terms_of(call.formula).specials if special.kind.endswith(kind)]


def _variables(specials: Sequence[Special]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(label for special in specials for label in special.groups.variables))


def codes_of(frame: Frame, variables: tuple[str, ...]) -> Integers:
    """Each row's combination of some variables, numbered from 0 without gaps."""
    return Grouping.learned(variables, frame)[1] if variables else np.zeros(len(frame), np.intp)


def cluster_variables(call: ModelCall) -> tuple[str, ...]:
    """What marks the rows that depend on each other: the cluster, or else the subject."""
    specials, is_argument = specials_of(call, "cluster"), call.arguments.get("cluster") is not None
    if len(specials) + is_argument > 1:
        raise FormulapiError('The clusters are given twice. Keep one, or for two ways use vcov="~ a + b" afterwards.')
    return _variables(specials) or ("(cluster)",) * is_argument or ("(id)",) * (call.arguments.get("id") is not None)


def has_sampling_weights(frame: Frame) -> bool:
    return frame.weights is not None and bool((frame.weights % 1).any())


def is_robust_by_default(call: ModelCall, frame: Frame, is_event: np.ndarray) -> bool:
    """R's rule: with clusters, weights that are no counts, or a subject who has several events."""
    if (variables := cluster_variables(call)) and variables != ("(id)",):
        return True
    if has_sampling_weights(frame):
        return True
    return bool(variables) and np.bincount(codes_of(frame, variables)[is_event]).max(initial=0) > 1


def _levels_by_variable(grouping: Grouping) -> list[list[str]]:
    """For each variable, its level in each group."""
    groups, found = np.arange(grouping.count), []
    for pairs, levels in zip(grouping.pairs[::-1], grouping.levels[:0:-1], strict=True):
        groups, own = np.divmod(pairs[groups], len(levels))
        found.append([levels[place] for place in own.tolist()])
    return [[grouping.levels[0][place] for place in groups.tolist()], *found[::-1]]


def group_labels(names: Sequence[str] | None, levels: Sequence[Sequence[str]]) -> list[str]:
    """Labels such as `sex=1, arm=A`, or `1, A` without `names`. As in R, the later levels have one width."""
    if names is None:
        return [", ".join(group) for group in zip(*levels, strict=True)]
    widths = [0, *(max(map(width_of, each)) for each in levels[1:])]
    parts = [
        [f"{name}={pad_right(level, width)}" for level in each]
        for name, each, width in zip(names, levels, widths, strict=True)
    ]
    return group_labels(None, parts)


@dataclass(frozen=True, eq=False)
class Strata:
    """The groups that each have their own baseline hazard or scale. Without a `grouping`, all rows are in one."""

    grouping: Grouping | None
    are_named: bool = True  # R leaves the names out of the labels if every variable is a factor

    @classmethod
    def learned(cls, specials: Sequence[Special], frame: Frame) -> tuple[Self, Integers]:
        variables = _variables(specials)
        are_named = not all(isinstance(frame.value(label, slice(0)), Factor) for label in variables)
        return (
            cls.of_variables(variables, frame, are_named) if variables else (cls(None), np.zeros(len(frame), np.intp))
        )

    @classmethod
    def of_variables(cls, variables: tuple[str, ...], frame: Frame, are_named: bool) -> tuple[Self, Integers]:
        grouping, codes = Grouping.learned(variables, frame)
        return cls(grouping, are_named), codes

    @property
    def variables(self) -> tuple[str, ...]:
        return () if self.grouping is None else self.grouping.variables

    @property
    def count(self) -> int:
        return 1 if self.grouping is None else self.grouping.count

    def labels(self) -> list[str]:
        if self.grouping is None:
            return [""]
        return group_labels(self.variables if self.are_named else None, _levels_by_variable(self.grouping))

    def codes(self, frame: Frame) -> Integers:
        if self.grouping is None:
            return np.zeros(len(frame), np.intp)
        if ((codes := self.grouping.codes(frame, allows_new=True)) < 0).any():
            raise FormulapiError(
                f"The row {listing(frame.rows.index[codes < 0][:7])} is in a stratum that the fit has not seen. "
                f"Its strata are {listing(self.labels())}."
            )
        return codes
