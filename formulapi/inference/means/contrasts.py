"""The families of contrasts among some means, with emmeans's labels."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from ..._support.arguments import choose, named_key
from ..._support.arrays import Integers
from ..._support.errors import FormulapiError, listing
from ...tables.levels import label_of
from ...tables.text_numbers import PLAIN_NUMBER
from ...vectors.inputs import as_numbers
from ..labelled_values import values_by_label
from .grid.axes import Axis, Codes

MINUS = "\0"  # in a label: shown as a minus, or as a slash if the difference has become a ratio
AGAINST_CONTROL = "dunnett"  # a default adjustment, whose method depends on the correlations
MOST_CONTRASTS = 200_000
_MOST_FOR_DENSE = 2000  # means, if each contrast involves them all
_DEGREES = ("linear", "quadratic", "cubic", "quartic", "degree 5", "degree 6")
_ADJUSTMENTS = {
    **dict.fromkeys(["pairwise", "revpairwise", "tukey"], "tukey"),
    **dict.fromkeys(["trt.vs.ctrl", "trt.vs.ctrl1", "trt.vs.ctrlk", "dunnett"], AGAINST_CONTROL),
    **dict.fromkeys(["consec", "mean_chg"], "mvt"),
    **dict.fromkeys(["eff", "del.eff"], "fdr"),
    **dict.fromkeys(["poly", "helmert", "identity"], "none"),
}


class Contrasts(NamedTuple):
    """`weights` has a row for each label and a column for each mean. `adjust` is the default adjustment."""

    labels: list[str]
    weights: Any
    adjust: str = "none"


class Choices(NamedTuple):
    """Levels, by label or by number from 1."""

    ref: Any = None
    reverse: bool = False
    include: Any = None
    exclude: Any = None


def cell_labels(axes: Mapping[str, Axis], codes: Codes, rows: Integers) -> list[str]:
    """A number alone would say little, so it comes after its predictor's name."""
    columns = []
    for name, axis in axes.items():
        prefix = name if all(map(PLAIN_NUMBER.fullmatch, axis.labels)) else ""
        columns.append([prefix + axis.labels[code] for code in codes[name][rows]])
    return [" ".join(parts) for parts in zip(*columns, strict=True)] or ["overall"] * len(rows)


def plain_labels(axes: Mapping[str, Axis], codes: Codes, rows: Integers) -> list[str]:
    return [" ".join(axis.labels[codes[name][row]] for name, axis in axes.items()) for row in rows]


def method_of_contrasts(method: Any) -> str:
    return choose("method", named_key(method, _ADJUSTMENTS) if isinstance(method, str) else method, _ADJUSTMENTS)


def contrasts_among(labels: Sequence[str], method: Any, choices: Choices, plain: Sequence[str] = ()) -> Contrasts:
    """The contrasts of a named family or of the user's weights. Levels may also be chosen by their `plain` labels."""
    if not isinstance(method, str):
        if any(each is not None and each is not False for each in choices):
            raise FormulapiError(
                "`ref`, `reverse`, `include` and `exclude` do not apply to your own weights. Leave them out."
            )
        return _given(labels, method, plain)
    name, every = method_of_contrasts(method), np.arange(len(labels))
    used = every if choices.include is None else _places("include", choices.include, labels, plain)
    used = used if choices.exclude is None else used[~np.isin(used, _places("exclude", choices.exclude, labels, plain))]
    if len(used) < 2 and name != "identity":
        raise FormulapiError(
            "A contrast needs two means or more in a group. Name a factor before the |, or give `at` several values."
        )
    if choices.ref is not None and _ADJUSTMENTS[name] != AGAINST_CONTROL:
        raise FormulapiError(f'`ref` chooses the control of "trt.vs.ctrl", but the method is {name!r}. Leave it out.')
    if choices.reverse and name in _DENSE and name != "mean_chg":
        raise FormulapiError(f"`reverse` turns differences round, but the method is {name!r}. Leave it out.")
    shown = [f"({label})" if re.search(rf"[-+*/{MINUS}]", label) else label for label in (labels[i] for i in used)]
    if _ADJUSTMENTS[name] == AGAINST_CONTROL:
        ref = (
            used[[-1 if name.endswith("k") else 0]]
            if choices.ref is None
            else _places("ref", choices.ref, labels, plain)
        )
        if not np.isin(ref, used).all() or len(ref) == len(used):
            raise FormulapiError("`ref` must be among the levels that are compared, and leave some others.")
        found = _against_control(shown, np.flatnonzero(np.isin(used, ref)), choices.reverse)
    elif _ADJUSTMENTS[name] == "tukey":
        found = _pairwise(shown, choices.reverse != (name == "revpairwise"))
    elif name == "consec":
        earlier = np.arange(len(used) - 1)
        found = _differences(shown, *((earlier, earlier + 1) if choices.reverse else (earlier + 1, earlier)))
    else:
        _check_count(len(used), _MOST_FOR_DENSE, f"means for the {name} contrasts")
        found = _DENSE[name](shown)
        found = found._replace(weights=-found.weights) if choices.reverse else found
    weights = sparse.csr_array(found.weights)
    weights = sparse.csr_array((weights.data, used[weights.indices], weights.indptr), (len(found.labels), len(labels)))
    return Contrasts(found.labels, weights, _ADJUSTMENTS[name])


def check_contrast_count(count: int) -> None:
    _check_count(count, MOST_CONTRASTS, "contrasts")


def _check_count(count: int, most: int, things: str) -> None:
    if count > most:
        raise FormulapiError(f"There would be {count:,} {things}; the limit is {most:,}. Compare fewer, as with `by`.")


def _places(argument: str, given: Any, labels: Sequence[str], plain: Sequence[str]) -> Integers:
    known = {label: place for each in (plain, labels) for place, label in enumerate(each)}
    places = []
    for item in given if pd.api.types.is_list_like(given) else [given]:
        is_position = not isinstance(item, str | bool) and item in range(1, len(labels) + 1)
        if not is_position and label_of(item) not in known:
            raise FormulapiError(
                f"`{argument}` must be labels or positions from 1, not {item!r:.60}. There are {listing(labels, 12)}."
            )
        places.append(int(item) - 1 if is_position else known[label_of(item)])
    return np.unique(np.array(places, int))


def _given(labels: Sequence[str], given: Any, plain: Sequence[str]) -> Contrasts:
    if isinstance(given, list | tuple) and all(isinstance(each, Mapping | pd.Series) for each in given):
        given = dict(enumerate(given, 1))
    elif isinstance(given, list | tuple | np.ndarray):
        rows = np.atleast_2d(as_numbers("method", np.asarray(given, object).ravel()).reshape(np.shape(given)))
        given = {f"c({', '.join(map(label_of, row))})": row for row in rows}
    if not isinstance(given, Mapping | pd.DataFrame) or not len(given):
        raise FormulapiError('`method` must be a name such as "pairwise", or a dict such as {"a - b": [1, -1, 0]}.')
    weights = np.zeros((len(given.keys()), len(labels)))
    spellings = [[label.replace(MINUS, "-") for label in each] for each in (labels, plain)]
    for row, name in zip(weights, given, strict=True):
        values = as_numbers(str(name), values_by_label(given[name], str(name), *spellings, absent=0.0))
        if values.shape != row.shape or not np.isfinite(values).all():
            raise FormulapiError(f"The contrast {name!r:.60} needs a finite weight for each of {listing(labels, 12)}.")
        row[:] = values
    return Contrasts([str(name) for name in given], sparse.csr_array(weights))


def _differences(labels: Sequence[str], first: Integers, second: Integers) -> Contrasts:
    places, starts = np.column_stack([first, second]).ravel(), np.arange(0, 2 * len(first) + 1, 2)
    weights = sparse.csr_array((np.tile([1.0, -1.0], len(first)), places, starts), (len(first), len(labels)))
    return Contrasts([f"{labels[i]} {MINUS} {labels[j]}" for i, j in zip(first, second, strict=True)], weights)


def _pairwise(labels: Sequence[str], reverse: bool) -> Contrasts:
    check_contrast_count(math.comb(len(labels), 2))
    first, second = np.tril_indices(len(labels), -1) if reverse else np.triu_indices(len(labels), 1)
    return _differences(labels, first, second)


def _against_control(labels: Sequence[str], ref: Integers, reverse: bool) -> Contrasts:
    count, others = len(labels), np.setdiff1d(np.arange(len(labels)), ref)
    control = labels[ref[0]] if len(ref) == 1 else f"avg({','.join(labels[place] for place in ref)})"
    sides = others, np.full(len(others), count)
    found = _differences([*labels, control], *(sides[::-1] if reverse else sides))
    # The means, and below them the control's average.
    shares, places = np.append(np.ones(count), np.full(len(ref), 1 / len(ref))), np.append(np.arange(count), ref)
    means = sparse.csr_array((shares, places, np.append(np.arange(count + 1), len(places))), (count + 1, count))
    return found._replace(weights=found.weights @ means)


def _effects(labels: Sequence[str], leaves_own_out: bool = False) -> Contrasts:
    count = len(labels)
    weights = (count * np.eye(count) - 1) / (count - leaves_own_out)
    return Contrasts([f"{label} effect" for label in labels], weights)


def _mean_changes(labels: Sequence[str]) -> Contrasts:
    before = np.arange(1, len(labels))[:, None]
    weights = np.where(np.arange(len(labels)) < before, -1 / before, 1 / (len(labels) - before))
    return Contrasts([f"{labels[place]}|{labels[place + 1]}" for place in range(len(labels) - 1)], weights)


def _helmert(labels: Sequence[str]) -> Contrasts:
    count = len(labels)
    weights = (np.diag(np.arange(count)) - np.tri(count, k=-1))[1:]
    return Contrasts([f"{label} vs earlier" for label in labels[1:]], weights)


def _polynomials(labels: Sequence[str]) -> Contrasts:
    """Orthogonal for equally spaced levels, in the smallest whole numbers, by Gram and Schmidt in exact arithmetic."""
    places = np.arange(len(labels)).astype(object)
    rows = [places**0]
    for _ in _DEGREES[: len(labels) - 1]:
        row = rows[-1] * places
        for earlier in rows[-2:]:
            row = row * (earlier @ earlier) - earlier * (row @ earlier)
        rows.append(row // math.gcd(*row))
    return Contrasts(list(_DEGREES[: len(rows) - 1]), np.array(rows[1:], float))


_DENSE: dict[str, Callable[[Sequence[str]], Contrasts]] = {
    "eff": _effects,
    "del.eff": lambda labels: _effects(labels, leaves_own_out=True),
    "mean_chg": _mean_changes,
    "helmert": _helmert,
    "poly": _polynomials,
    "identity": lambda labels: Contrasts(list(labels), np.eye(len(labels))),
}
