"""The best subsets of the columns of a linear model."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, Literal, get_args

import numpy as np

from ..._support import limits
from ..._support.arguments import choose, named_key, whole_number
from ..._support.arrays import Floats
from ..._support.caller import warn
from ..._support.errors import FormulapiError, listing
from ...design.blocks import model_matrix
from ...design.design import Design
from ...design.prepare import prepare
from ...formula.deparse import deparse
from ...frame.call import record
from ...numerics.linear.aliasing import DEFAULT_TOLERANCE, column_norms, factorize
from ...numerics.linear.axes import householder_triangle
from ...numerics.linear.shifts import Shifts
from .subset_results import Search, Subsets
from .subsets.exhaustive import exhaustive
from .subsets.greedy import backward, forward, sequential_replacement
from .subsets.incumbents import Incumbents

SearchMethod = Literal["exhaustive", "backward", "forward", "seqrep"]


def regsubsets(
    formula: str,
    data: Any = None,
    *,
    weights: Any = None,
    nbest: int = 1,
    nvmax: int | None = 8,
    force_in: Any = None,
    force_out: Any = None,
    intercept: bool = True,
    method: SearchMethod = "exhaustive",
    really_big: bool = False,
    subset: Any = None,
    contrasts: Mapping[str, Any] | None = None,
    env: Mapping[str, Any] | None = None,
) -> Subsets:
    """Find the subsets of each size that have the least residual sum of squares, as R's `regsubsets` does.

    It chooses among the columns of the model matrix, so a factor may enter in part. `step` keeps terms whole.

    Parameters
    ----------
    formula, data, weights, subset, contrasts, env
        As for `lm`. The formula is the largest model.
    nbest : int
        How many subsets of each size to keep.
    nvmax : int or None
        The largest size, not counting the intercept. None is every size.
    force_in, force_out : str, int or list, optional
        Columns that are in every subset, or in none: by name, by term, or by position counted from 1.
    intercept : bool
        False leaves out the intercept's column.
    method : {"exhaustive", "backward", "forward", "seqrep"}
        Only the first is sure to find the best. "seqrep" is forward selection that also exchanges columns.
    really_big : bool
        Allow an exhaustive search of more than 50 columns and 100 million subsets, which may take hours.

    Examples
    --------
    >>> import formulapi as fp
    >>> best = fp.regsubsets("mpg ~ .", fp.data("mtcars"))
    >>> best.coef(best.summary().bic.idxmin()).round(2).to_dict()
    {'(Intercept)': 9.62, 'wt': -3.92, 'qsec': 1.23, 'am': 2.94}
    """
    call = record(regsubsets, locals())
    method = choose("method", method, get_args(SearchMethod))
    nbest = whole_number("nbest", nbest, 1, limits.SUBSETS_KEPT)
    frame, design = prepare(call)
    design = design.unshifted() if intercept else design.unshifted().keeping(design.labels)
    start, width = int(design.has_intercept), len(design.column_names)
    most = width - start if nvmax is None else min(whole_number("nvmax", nvmax), width - start)
    inside, outside = _columns("force_in", force_in, design), _columns("force_out", force_out, design)
    if both := [design.column_names[column] for column in inside if column in outside]:
        raise FormulapiError(f"{listing(both)} is in both `force_in` and `force_out`. Choose one.")
    fixed, free = [*range(start), *inside], sorted({*range(start, width)} - {*inside, *outside})
    if not free or most <= len(inside):
        raise FormulapiError("There is nothing to choose. Add predictors, force fewer, or raise `nvmax`.")
    triangle = model_matrix(design, frame).triangle(frame.net_response(), frame.weights)
    left, independent = _after_fixed(triangle, fixed, free, design)
    incumbents = Incumbents(left, min(most - len(inside), len(independent)), nbest)
    if method == "exhaustive" and not really_big:
        _refuse_long_search(len(free), len(free) - len(independent), incumbents.most)
    if method != "backward":
        {"exhaustive": exhaustive, "forward": forward, "seqrep": sequential_replacement}[method](incumbents)
    else:
        if lost := [design.column_names[column] for place, column in enumerate(free) if place not in independent]:
            warn(f"Earlier columns explain {listing(lost)}, so backward selection starts without them.")
        backward(incumbents, independent)
    chosen = [[*fixed, *(free[place] for place in sorted(places))] for places in incumbents.ranked()]
    search = Search(call.text(), method, nbest, most, inside, outside, [*fixed, *free, *outside])
    return Subsets(search, frame.recipe, design, triangle, frame.weighted_count, chosen, deparse(call.formula))


def _columns(name: str, wanted: Any, design: Design) -> list[int]:
    start, names = int(design.has_intercept), design.column_names
    known = {label: design.columns[label].tolist() for label in design.labels}
    known |= {label: [column] for column, label in enumerate(names) if column >= start}
    given = [] if wanted is None else np.ravel(np.array(wanted, object)).tolist()
    if len(given) == len(names) - start and all(isinstance(each, bool | np.bool_) for each in given):
        return (start + np.flatnonzero(given)).tolist()
    found = set()
    for each in given:
        if not isinstance(each, str):
            found.add(whole_number(name, each, 1, len(names) - start) - 1 + start)
        elif (label := named_key(each, known, given)) in known:
            found.update(known[label])
        else:
            raise FormulapiError(f"`{name}` has {each!r}, but the columns are {listing(names[start:])}.")
    return sorted(found)


def _after_fixed(
    triangle: Floats, fixed: Sequence[int], free: Sequence[int], design: Design
) -> tuple[Floats, list[int]]:
    """The free columns and the response, orthogonal to the fixed ones and scaled; and a largest independent set."""
    ordered = householder_triangle(triangle[:, [*fixed, *free, -1]])
    kept = factorize(ordered, Shifts(), design.has_intercept).kept.tolist()
    if lost := [design.column_names[column] for place, column in enumerate(fixed) if place not in kept]:
        raise FormulapiError(f"The other forced columns explain {listing(lost)}. Take it out of `force_in`.")
    left, own = ordered[len(fixed) :, len(fixed) :], ordered[:, len(fixed) :]
    lengths = column_norms(left)
    floors = np.maximum(DEFAULT_TOLERANCE * column_norms(own[int(design.has_intercept) :]), 1e-13 * column_norms(own))
    if not (independent := [place - len(fixed) for place in kept[len(fixed) :]]):
        raise FormulapiError("There is nothing to choose: no predictor varies apart from the forced ones.")
    floors[-1] = 1e-13 * column_norms(own[:, -1])
    if lengths[-1] <= floors[-1]:
        raise FormulapiError("The response is constant, or the forced columns explain it. Check the formula.")
    return left / np.where(lengths > floors, lengths, np.inf), independent


def _refuse_long_search(width: int, dependent: int, most: int) -> None:
    count = sum(math.comb(width, size) for size in range(most + 1))
    way_out = 'Lower `nvmax`, use method="forward" or "seqrep", or insist with really_big=True.'
    if width > limits.SUBSET_COLUMNS and count > limits.SUBSETS:
        raise FormulapiError(
            f"An exhaustive search takes at most {limits.SUBSET_COLUMNS} columns, or else {limits.SUBSETS:,} subsets. "
            f"This one has {width} columns. {way_out}"
        )
    if dependent > limits.DEPENDENT_SUBSET_COLUMNS and count > limits.DEPENDENT_SUBSETS:
        raise FormulapiError(
            f"{dependent} columns depend on the others, perhaps for want of rows. An exhaustive search takes at most "
            f"{limits.DEPENDENT_SUBSET_COLUMNS} such columns, or else {limits.DEPENDENT_SUBSETS:,} subsets. {way_out}"
        )
