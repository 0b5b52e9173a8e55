"""R's choice of columns for a list of terms (Chambers and Hastie 1992, chapter 2).

Take `y ~ a + a:b`. In the term `a`, removing `a` leaves the intercept, so `a` gets contrasts. In
`a:b`, removing `b` leaves `a`, an earlier term, so `b` gets contrasts; removing `a` leaves `b`, which
is in no earlier term, so `a` gets a column for every level.
"""

import itertools
import math
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from .._support import limits
from .._support.arguments import named_key
from .._support.caller import warn
from .._support.errors import FormulapiError, listing, nearest
from ..evaluate.contrasts import Contrast, contrast_of
from ..evaluate.expression import blamed_on
from ..formula.deparse import quote_name
from ..formula.terms import Terms
from ..numerics.linear.shifts import exact_shift
from ..tables.values import Matrix
from .design import INTERCEPT, CodedTerm, Design, Piece
from .variables import Categorical, Numeric, Survey


def make_design(terms: Terms, survey: Survey, contrasts: Mapping[str, Any] | None = None) -> Design:
    factors = {label: found for label, found in survey.items() if isinstance(found, Categorical)}
    chosen = _chosen_contrasts(contrasts, factors)
    factors = {label: found for label, found in factors.items() if any(label in term for term in terms.terms)}
    in_full = _coded_in_full(terms, factors)
    _check_size(terms, survey, in_full)
    levels = {label: _levels(label, found) for label, found in factors.items()}
    pieces: dict[tuple[str, bool], Piece] = {}
    coded = [CodedTerm(INTERCEPT, ())] if terms.has_intercept else []
    for term, full in zip(terms.terms, in_full, strict=True):
        for label in term:
            if (key := (label, label in full)) not in pieces:
                with blamed_on(label):
                    pieces[key] = _piece(label, survey[label], levels.get(label, ()), label in full, chosen)
        coded.append(CodedTerm(":".join(term), tuple(pieces[label, label in full] for label in term)))
    return Design(_with_shifts(coded, survey), levels)


def _chosen_contrasts(given: Any, factors: Mapping[str, Categorical]) -> dict[str, Contrast]:
    if given is None:
        return {}
    if isinstance(given, list | tuple) and len(given) == 2:  # R's options(contrasts): for unordered and ordered factors
        defaults = {label: given[found.like.is_ordered] for label, found in factors.items() if not found.like.contrast}
        return _chosen_contrasts(defaults, factors)
    if not isinstance(given, Mapping):
        raise FormulapiError('`contrasts` must be a dict such as {"group": "contr.sum"}.')
    chosen = {}
    for name, contrast in given.items():
        label = named_key(name, factors, given)
        label = label if label in factors else quote_name(str(name))
        if label not in factors:
            close = nearest(str(name), factors)
            raise FormulapiError(
                f"`contrasts` names `{name}`, which is not a factor of the model. "
                + (f"Did you mean `{close}`?" if close else f"Its factors are: {listing(factors) or 'none'}.")
            )
        with blamed_on(f"contrasts for {name}"):
            chosen[label] = contrast_of(contrast)
    return chosen


def _coded_in_full(terms: Terms, factors: Collection[str]) -> list[set[str]]:
    """For each term, the factors that get a column for every level."""
    earlier: dict[frozenset[str], None] = {frozenset(): None}
    found = []
    for term in terms.terms:
        variables = frozenset(term)
        margins = {label: variables - {label} for label in term if label in factors}
        found.append(
            {label for label, rest in margins.items() if rest not in earlier and not any(map(rest.issubset, earlier))}
        )
        earlier[variables] = None
    if not terms.has_intercept:
        with_factor = (
            (full, label) for term, full in zip(terms.terms, found, strict=True) for label in term if label in factors
        )
        for full, label in itertools.islice(with_factor, 1):
            full.add(label)
    return found


def _check_size(terms: Terms, survey: Survey, in_full: list[set[str]]) -> None:
    sizes = {
        label: len(found.suffixes if isinstance(found, Numeric) else found.counts) for label, found in survey.items()
    }
    factors = [label for term in terms.terms for label in term if isinstance(survey[label], Categorical)]
    total = terms.has_intercept + sum(
        math.prod(
            max(1, sizes[label] - (label not in full and isinstance(survey[label], Categorical))) for label in term
        )
        for term, full in zip(terms.terms, in_full, strict=True)
    )
    if total > limits.COLUMNS:
        widest = max(factors, key=sizes.__getitem__, default=None)
        advice = 'if it is an identifier, leave it out, or absorb it as in feols("y ~ x | id")'
        cause = f" `{widest}` has {sizes[widest]:,} levels: {advice}." if widest else ""
        raise FormulapiError(
            f"The model would have {f'{total:,}' if total < 10**15 else 'countless'} columns; "
            f"the limit is {limits.COLUMNS:,}.{cause} Fewer interactions also make fewer columns."
        )


def _levels(label: str, found: Categorical) -> tuple[str, ...]:
    levels = found.like.in_order(found.counts)
    if len(levels) < 2:
        raise FormulapiError(
            f"`{label}` has only the level {listing(levels)} in the rows that are used, so it has no effect to "
            "estimate. Leave it out of the formula."
        )
    return levels


def _piece(
    label: str,
    found: Numeric | Categorical,
    levels: tuple[str, ...],
    in_full: bool,
    chosen: Mapping[str, Contrast],
) -> Piece:
    if isinstance(found, Numeric):
        return Piece(label, found.suffixes)
    default = Contrast("contr.poly" if found.like.is_ordered else "contr.treatment")
    contrast = chosen.get(label) or found.like.contrast or default
    if contrast is found.like.contrast and contrast.row_names not in ((), levels):
        warn(f"The contrasts that were saved with `{label}` are dropped, as in R, since some of its levels are absent.")
        contrast = default
    matrix = Matrix(np.eye(len(levels)), levels) if in_full else contrast.matrix(levels)
    return Piece(label, matrix.names or tuple(str(j + 1) for j in range(matrix.values.shape[1])), matrix.values)


def _with_shifts(terms: list[CodedTerm], survey: Survey) -> tuple[CodedTerm, ...]:
    """Take a large offset out of one variable in each term, where an earlier term can absorb it."""
    absorbers = set()
    found = []
    for term in terms:
        for piece in term.pieces:
            numeric = survey[piece.variable]
            if isinstance(numeric, Numeric) and len(piece.suffixes) == 1:
                amount = exact_shift(numeric.low, numeric.high)
                if amount and term.key(without=piece) in absorbers:
                    found.append(term.shifted(piece, amount))
                    break
        else:
            absorbers.add(term.key())
            found.append(term)
    return tuple(found)
