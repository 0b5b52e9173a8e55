"""Stepwise choice of terms by AIC (Akaike 1974; Venables and Ripley 2002)."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple, TypeVar, get_args

from ..._support.arguments import choose, whole_number
from ..._support.errors import FormulapiError, listing
from ...formula.deparse import wrapped
from ...formula.terms import Term, term_code, terms_of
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
    scale : float
        The error variance if it is known, which gives Mallows' Cp.
    direction : {"both", "backward", "forward"}, optional
        By default "both" with a `scope`, and "backward" without.
    trace : int
        Print R's account of each step, unless 0.
    steps : int
        The most steps to take.
    k : float
        The penalty for each coefficient: 2 gives AIC, and log(n) BIC.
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
    lower, upper = _bounds(model, scope)
    if not math.isfinite(score := criterion.of(model)):
        raise FormulapiError(
            "The AIC is not finite for a perfect fit or a quasi family, so step cannot compare models. Use drop1."
        )

    def announce(title: str) -> None:
        if trace:
            show(f"{title}:  AIC={format_number(round(score, 2))}\n{wrapped(model.call.formula)}\n")

    announce("Start")
    stages = [Stage.of("", model, score)]
    for _ in range(whole_number("steps", steps, 0)):
        terms = terms_of(model.call.formula).terms
        to_drop = [] if direction == "forward" else droppable(terms, lower)
        to_add = [] if direction == "backward" else addable(terms, upper)
        if (change := _best_change(model, to_drop, to_add, criterion, test, bool(trace))) is None:
            break
        previous, before = model, score
        fit = changed(fit, f"~ . {change.code}", model.reading.written_parts(model.call), is_nested=True)
        model = model_of(fit, TermSubsets, "step")
        if len(model.frame) != len(previous.frame):
            raise FormulapiError(
                f"After the step `{change.shown}` the model uses {len(model.frame)} rows, not {len(previous.frame)}, "
                "so the AICs cannot be compared. Drop the rows with missing values first."
            )
        score = criterion.of(model)
        announce("\nStep")
        stages.append(Stage.of(change.shown, model, score))
        if score >= before + 1e-7:
            break
    return fit, stages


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


def _best_change(
    model: TermSubsets, to_drop: list[Term], to_add: list[Term], criterion: Criterion, test: str, trace: bool
) -> _Change | None:
    """A change such as `- x`, or None if none helps."""
    rows: dict[str, Row] = {}
    changes: dict[str, _Change] = {}
    for sign, terms, tabulate in (("-", to_drop, deletions), ("+", to_add, additions)):
        if not terms:
            continue
        table = tabulate(model, terms, test, criterion)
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
