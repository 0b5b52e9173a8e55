"""Stepwise choice of terms by AIC (Akaike 1974; Venables and Ripley 2002)."""

import functools
import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple, TypeVar, get_args

from ..._support.arguments import choose, whole_number
from ..._support.caller import silenced
from ..._support.errors import FormulapiError, listing
from ...formula.deparse import wrapped
from ...formula.terms import Term, term_code, terms_of
from ...frame.call import ModelCall, TermSearch
from ...frame.frame import Frame
from ...protocols import Fitted, TermSubsets, changed, model_of
from ...report.numbers import Cell, format_number
from ...report.printout import show
from ...report.tables import AnovaTable
from .path import Stage, with_path
from .single_terms import Criterion, addable, additions, deletions, droppable, scope_terms

Direction = Literal["both", "backward", "forward"]
F = TypeVar("F", bound=Fitted)
Row = dict[str, Cell]


class _Change(NamedTuple):
    shown: str
    code: str


@dataclass(frozen=True)
class _Rules:
    lower: tuple[Term, ...]
    upper: tuple[Term, ...]
    direction: str
    criterion: Criterion
    steps: int


@dataclass(frozen=True, eq=False)
class Search(TermSearch):
    """A stepwise search, kept so that each fold can choose its own terms (Ambroise and McLachlan 2002)."""

    start: Fitted
    call: ModelCall  # which, like `frame`, has every variable in the scope
    frame: Frame
    rules: _Rules

    def repeated(self, fold: Frame) -> TermSubsets:
        """The model that the search chooses on some rows of `frame`."""
        start = model_of(self.start, TermSubsets, "step")
        fit = _with_call(self.start, self.call.with_formula(start.call.formula))
        return [model for _, _, model in _walk(fit, self.rules, "none", False, fold)][-1]

    def __reduce__(self) -> tuple[type[TermSearch], tuple[()], dict[str, str]]:
        return TermSearch, (), {"obstacle": "a pickled fit does not keep the columns that the search passed over"}


def _search_from(fit: Fitted, rules: _Rules) -> TermSearch:
    start = model_of(fit, TermSubsets, "step")
    if (call := start.call).search is not None:
        return TermSearch(obstacle="the search began at the result of another")
    offered = {name: None for term in rules.upper for name in term if name not in start.frame.recipe.variables}
    if rules.direction == "backward" or not offered:
        return Search(fit, call, start.frame, rules)
    with suppress(FormulapiError), silenced():
        call = replace(call, arguments={**call.arguments, **start.reading.written_parts(call)})
        call = call.with_formula(call.updated_formula(" + ".join(["~ .", *(term_code((name,)) for name in offered)])))
        if len(frame := start.reading.prepare(call)[0]) == len(start.frame):
            return Search(fit, call, frame, rules)
    return TermSearch(obstacle="some terms of its scope are missing or undefined in the fitted rows")


def _with_call(fit: F, call: ModelCall) -> F:
    return replace(fit, _model=replace(model_of(fit, TermSubsets, "step"), call=call))


def step(
    object: F,
    scope: Any = None,
    scale: float = 0,
    direction: Direction | None = None,
    trace: int = 1,
    *,
    steps: int = 1000,
    k: float = 2,
    test: Literal["none", "F", "Chisq", "LRT", "Rao"] = "none",
) -> F:
    """Choose the terms of a model by AIC, adding or dropping one at a time.

    Parameters
    ----------
    object : fit from lm, aov, glm, rq, intreg or hetlm
        The model to start from.
    scope : str, fit or dict, optional
        The largest model to consider, or a dict of `lower` and `upper` formulas.
    direction : {"both", "backward", "forward"}, optional
        By default "both" with a `scope`, and "backward" without.
    trace : int
        Print R's account of each step, unless 0.
    steps : int
        The most steps to take.
    scale, k
        As for `drop1`.
    test : {"none", "F", "Chisq"}
        A test to show in the trace.

    Returns
    -------
    The fit of the chosen model. As in R, its `anova` prints as the path that was taken; it can still be called.

    Examples
    --------
    >>> import formulapi as fp
    >>> fp.step(fp.lm("mpg ~ .", fp.data("mtcars")), trace=0).formula
    'mpg ~ wt + qsec + am'
    """
    return with_path(*search(object, scope, Criterion(k, scale), direction, trace, steps, test))


def search(
    fit: Any, scope: Any, criterion: Criterion, direction: str | None, trace: int, steps: int, test: str
) -> tuple[Any, Sequence[Stage]]:
    """The chosen fit, and the models on the way to it."""
    model = model_of(fit, TermSubsets, "step")
    direction = choose("direction", direction or ("backward" if scope is None else "both"), get_args(Direction))
    rules = _Rules(*_bounds(model, scope), direction, criterion, whole_number("steps", steps, 0))
    if not math.isfinite(criterion.of(model)):
        raise FormulapiError(
            "The AIC is not finite for a perfect fit or a quasi family, so step cannot compare models. Use drop1."
        )
    stages, chosen = [], fit
    for change, chosen, model in _walk(fit, rules, test, bool(trace)):  # noqa: B007
        stages.append(Stage.of(change, model, score := criterion.of(model)))
        if trace:
            title = "\nStep" if change else "Start"
            show(f"{title}:  AIC={format_number(round(score, 2))}\n{wrapped(model.call.formula)}\n")
    return _with_call(chosen, replace(model.call, search=_search_from(fit, rules))), stages


def _walk(
    fit: F, rules: _Rules, test: str, trace: bool, fold: Frame | None = None
) -> Iterator[tuple[str, F, TermSubsets]]:
    """The start and each step: its change, its fit, and its model, on the rows of `fold` if there is one."""

    def model_for(fit: F) -> TermSubsets:
        model = model_of(fit, TermSubsets, "step")
        return model if fold is None else model.refit(fold)

    yield "", fit, (model := model_for(fit))
    for _ in range(rules.steps):
        if (change := _best_change(model, rules, test, trace, fold)) is None:
            return
        fit = changed(
            fit, f"~ . {change.code}", model.reading.written_parts(model.call), is_nested=True, keeps_parts=True
        )
        previous, model = model, model_for(fit)
        if len(model.frame) != len(previous.frame):
            raise FormulapiError(
                f"After the step `{change.shown}` the model uses {len(model.frame)} rows, not {len(previous.frame)}, "
                "so the AICs cannot be compared. Drop the rows with missing values first."
            )
        yield change.shown, fit, model
        if rules.criterion.of(model) >= rules.criterion.of(previous) + 1e-7:
            return


def _bounds(model: TermSubsets, scope: Any) -> tuple[tuple[Term, ...], tuple[Term, ...]]:
    """The terms that must stay, and those that may come."""
    own = terms_of(model.call.formula).terms
    limits = scope if isinstance(scope, Mapping) else {"upper": "~ ." if scope is None else scope}
    if limits.keys() - {"lower", "upper"}:
        raise FormulapiError(f"`scope` takes the keys lower and upper, not {listing(limits)}.")
    lower, upper = (
        () if limits.get(key) is None else scope_terms(model, limits[key]).terms for key in ("lower", "upper")
    )
    if absent := addable(own, lower):
        raise FormulapiError(f"The lower scope has terms that are not in the model: {listing(map(':'.join, absent))}.")
    return lower, upper


def _best_change(model: TermSubsets, rules: _Rules, test: str, trace: bool, fold: Frame | None) -> _Change | None:
    """A change such as `- x`, or None if none helps."""
    own = terms_of(model.call.formula).terms
    to_drop = [] if rules.direction == "forward" else droppable(own, rules.lower)
    to_add = [] if rules.direction == "backward" else addable(own, rules.upper)
    rows: dict[str, Row] = {}
    changes: dict[str, _Change] = {}
    for sign, terms, tabulate in (("-", to_drop, deletions), ("+", to_add, functools.partial(additions, fold=fold))):
        if not terms:
            continue
        table = tabulate(model, terms, test, rules.criterion)
        columns = table.columns
        for place, label in enumerate(table.rows):
            name = f"{sign} {label}" if place else label
            row = {header: cells[place] for header, cells in columns.items()}
            if row["Df"] != 0 or sign == "-":
                rows.setdefault(name, row)
            changes[name] = _Change(name, f"{sign} {term_code(terms[place - 1])}")
        if redundant := [name for name, row in rows.items() if row["Df"] == 0]:
            return changes[redundant[-1]]
    if not rows:
        return None
    header = "Cp" if "Cp" in rows["<none>"] else "AIC"
    order = sorted(rows, key=lambda name: rows[name][header] or 0.0)
    if trace:
        show(AnovaTable("", order, {column: [rows[name][column] for name in order] for column in rows["<none>"]}))
    return None if order[0] == "<none>" else changes[order[0]]
