"""R's functions that make factors. Their levels are frozen at fit time."""

import functools
import itertools
import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ..._support import limits
from ..._support.arrays import Floats
from ..._support.errors import BadValueError, listing
from ...tables.levels import as_factor, check_level_count, codes_in, distinct_values, labelled, labels_of_numbers
from ...tables.stored import in_precision_of
from ...tables.values import Factor, Logical, Matrix, Value, length, numbers, vector
from ..contrasts import CODINGS, Contrast
from ..expression import Apply, Bound, Column, transform
from ..kernels import recoding, reference_first
from ..source import Sample, known_numbers
from .parameters import count, flag, scalar, text, texts

CodingName = Value | str  # the binder passes a bare name such as contr.sum as text


def _levels_in_use(x: Sample) -> tuple[str, ...]:
    x = x.for_levels()
    like = x.like()
    if isinstance(like, Factor | Logical):
        used = set().union(*x.each(lambda value: as_factor(value).used_levels()))
        check_level_count(len(used))
        return as_factor(like).in_order(used)
    distinct = sorted(set().union(*x.each(lambda value: distinct_values(value)[1][: limits.LEVELS + 1])))
    check_level_count(len(distinct))
    as_integers = isinstance(x.bound, Column) and x.bound.holds_integers
    return tuple(dict.fromkeys(labels_of_numbers(distinct, like, as_integers)))


def declared(x: Sample) -> Factor:
    """An empty factor with the levels that `x` has, or would get from `factor`."""
    like = x.like()
    return like if isinstance(like, Factor) and not like.is_text else Factor(np.zeros(0, int), _levels_in_use(x))


@transform("recode")
def _recode(levels: tuple[str, ...], result: Factor, name: str | None, x: Value) -> Factor:
    """`result` holds the code that each of `levels` becomes."""
    return replace(result, codes=np.append(result.codes, -1).astype(np.int32)[codes_in(x, levels, name)])


def with_levels(x: Sample, like: Factor) -> Bound:
    result = replace(like, codes=np.arange(len(like.levels)))
    return Apply("recode", (x.bound,), (like.levels, result, x.label))


def _factor(
    x: Sample,
    levels: Value | None = None,
    labels: Value | None = None,
    exclude: Value | None = None,
    ordered: Value | None = None,
) -> Bound:
    if isinstance(like := x.like(), Logical) and isinstance(levels, np.ndarray):
        x = replace(x, bound=Apply("rowwise", (x.bound,), ("as.numeric", (None,))))  # TRUE is the level 1
    chosen, result = recoding(
        _levels_in_use(x) if levels is None else texts(levels, "levels"),
        None if labels is None else texts(labels, "labels"),
        () if exclude is None else as_factor(exclude).used_levels(),
        flag(ordered, "ordered", getattr(like, "is_ordered", False)),
    )
    # As in R, values outside levels that the user chose are missing.
    name = x.label if levels is None and exclude is None else None
    return Apply("recode", (x.bound,), (chosen, result, name))


def _ordered(x: Sample, levels: Value | None = None, labels: Value | None = None) -> Bound:
    return _factor(x, levels, labels, ordered=np.ones(1))


def _as_factor(x: Sample) -> Bound:
    return with_levels(x, declared(x))


def _as_ordered(x: Sample) -> Bound:
    return _ordered(x)


def _relevel(x: Sample, ref: Value) -> Bound:
    like = declared(x)
    reference = int(scalar(ref, "ref")) if isinstance(ref, np.ndarray) else text(ref, "ref")
    order = reference_first(like.levels, like.is_ordered, reference)
    return with_levels(x, Factor(like.codes, tuple(like.levels[place] for place in order)))


@transform("interaction")
def _cross(levels: tuple[str, ...], *values: Value) -> Factor:
    codes, stride = np.zeros(1, int), 1
    for factor in map(as_factor, values):
        codes = np.where((codes < 0) | (factor.codes < 0), -1, codes + stride * factor.codes.astype(int))
        stride *= len(factor.levels)
    return labelled(codes, levels)


def interaction(
    *factors: Sample, drop: Value | None = None, sep: Value | None = None, lex_order: Value | None = None
) -> Bound:
    likes = [declared(x) for x in factors]
    check_level_count(math.prod(max(1, len(like.levels)) for like in likes))
    between = "." if sep is None else text(sep, "sep")
    step = -1 if flag(lex_order, "lex.order") else 1  # by default the first factor varies fastest
    cells = itertools.product(*(like.levels for like in likes[::-step]))
    levels = tuple(between.join(cell[::-step]) for cell in cells)
    parts = [with_levels(x, like) for x, like in zip(factors, likes, strict=True)]
    crossed = Apply("interaction", tuple(parts[::step]), (levels,))
    if flag(drop, "drop"):
        return _factor(replace(factors[0], bound=crossed, label=", ".join(x.label for x in factors)))
    return crossed


@transform("cut")
def _bin(breaks: Floats, closed_right: bool, keeps_end: bool, like: Factor | None, x: Value) -> Value:
    values, breaks = in_precision_of(x, vector(x)), in_precision_of(x, breaks)
    codes = np.searchsorted(breaks, values, side="left" if closed_right else "right") - 1
    if keeps_end:
        codes[values == breaks[0 if closed_right else -1]] = 0 if closed_right else len(breaks) - 2
    codes[codes >= len(breaks) - 1] = -1
    if like is None:
        return np.where(codes < 0, np.nan, codes + 1)
    return replace(like, codes=np.append(like.codes, -1)[codes])


def _cut(
    x: Sample,
    breaks: Value,
    labels: Value | None = None,
    include_lowest: Value | None = None,
    right: Value | None = None,
    dig_lab: Value | None = None,
    ordered_result: Value | None = None,
) -> Bound:
    edges = _even_breaks(x, count(breaks, "breaks", 2)) if length(breaks) == 1 else np.sort(known_numbers(breaks))
    if len(edges) < 2 or not (edges[1:] > edges[:-1]).all():
        raise BadValueError("the breaks must be at least two different numbers, with none repeated.")
    closed_right, keeps_end = flag(right, "right", True), flag(include_lowest, "include.lowest")
    like = None
    if not (isinstance(labels, Logical) and not flag(labels, "labels")):
        digits = 3 if dig_lab is None else count(dig_lab, "dig.lab", most=17)
        names = _bin_labels(edges, digits, closed_right, keeps_end) if labels is None else texts(labels, "labels")
        if len(names) != len(edges) - 1:
            raise BadValueError(f"there are {len(names)} labels for {len(edges) - 1} intervals.")
        like = labelled(np.arange(len(names)), names, flag(ordered_result, "ordered_result"))
    if x.source.all_rows is not None:  # a held-out row beyond a fold's breaks goes to the nearest bin
        edges = np.array([-np.inf, *edges[1:-1], np.inf])
    return Apply("cut", (x.bound,), (edges, closed_right, keeps_end, like))


def _even_breaks(x: Sample, bins: int) -> Floats:
    """Equal widths, with the ends moved out by 0.1% of the range."""
    low, high = x.range()
    if not math.isfinite(high - low):
        raise BadValueError("the values to cut have no finite range.")
    margin = ((high - low) or abs(low) or 1) / 1000
    if low == high:
        return np.linspace(low - margin, high + margin, bins + 1)
    return np.array([low - margin, *np.linspace(low, high, bins + 1)[1:-1], high + margin])


def _bin_labels(edges: Floats, digits: int, closed_right: bool, keeps_end: bool) -> list[str]:
    for shown in range(digits, max(digits, 12) + 1):
        ends = [f"{edge + 0.0:.{shown}g}".replace("inf", "Inf") for edge in edges]
        if len(set(ends)) == len(ends):
            break
    else:
        return [f"Range_{number}" for number in range(1, len(edges))]
    names = [f"({a},{b}]" if closed_right else f"[{a},{b})" for a, b in itertools.pairwise(ends)]
    if keeps_end:
        place = 0 if closed_right else -1
        names[place] = f"[{names[place][1:-1]}]"
    return names


def _set_contrast(
    object_: Sample,
    contr: CodingName | None = None,
    how_many: Value | None = None,
    *,
    base: Value | None = None,
) -> Bound:
    like = declared(object_)
    coding: str | Matrix
    if contr is None:
        coding = "contr.poly" if like.is_ordered else "contr.treatment"
    elif isinstance(contr, Factor):
        coding = text(contr, "contr")
    else:
        coding = contr if isinstance(contr, str | Matrix) else Matrix(numbers(contr)[:, None])
    if isinstance(coding, str) and coding not in CODINGS:
        raise BadValueError(f"the contrast must be a matrix or one of {listing(CODINGS)}.")
    width = None if how_many is None else count(how_many, "how.many")
    contrast = Contrast(coding, 1 if base is None else count(base, "base"), width)
    return with_levels(object_, replace(like, contrast=contrast))


def _contrast_matrix(coding: str, n: Value, base: Value | None = None) -> Matrix:
    levels = [str(i + 1) for i in range(count(n, "n", 2, 1000))] if length(n) == 1 else texts(n, "n")
    if not 2 <= len(levels) <= 1000:
        raise BadValueError("a contrast matrix made in a formula takes from 2 to 1,000 levels.")
    return Contrast(coding, 1 if base is None else count(base, "base")).matrix(levels)


FACTORS: dict[str, Callable[..., Bound | Value]] = {
    "factor": _factor,
    "as.factor": _as_factor,
    "droplevels": _factor,
    "ordered": _ordered,
    "as.ordered": _as_ordered,
    "relevel": _relevel,
    "interaction": interaction,
    "cut": _cut,
    "C": _set_contrast,
    **{coding: functools.partial(_contrast_matrix, coding) for coding in CODINGS},
}
