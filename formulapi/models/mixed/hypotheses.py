"""F tests of types I to III, with the hypotheses as SAS defines them (Goodnight 1980).

A term is contained in another that has the same numeric variables and more factors. The rows are scaled as lmerTest
shows them, because the denominator df of an F test depend a little on that.
"""

from collections.abc import Callable

import numpy as np
from scipy import linalg

from ..._support.arrays import Flags, Floats, Integers
from ...design.blocks import model_matrix
from ...design.design import CodedTerm, Design, Piece
from ...protocols import LinearBasis, Uncertainty
from ...report.tables import AnovaTable
from .terms import design_of, in_full

_NEGLIGIBLE = 1e-7


def df_method(uncertainty: Uncertainty) -> str:
    """The method's name, as lmerTest prints it."""
    return f"{uncertainty.df.name.title()}'s method"


def f_tests(model: LinearBasis, uncertainty: Uncertainty, heading: str, tested: dict[str, Floats]) -> AnovaTable:
    """lmerTest's table of the F test of each hypothesis. Only a model with a residual variance has sums of squares."""
    estimates = np.nan_to_num(model.coef.to_numpy())
    table: list[tuple[float | None, ...]] = []
    for rows in tested.values():
        if not (count := len(rows)):
            table.append((None,) * 6)
            continue
        test = uncertainty.f_test(rows, wald := uncertainty.wald_statistic(rows, rows @ estimates))
        squares = wald * model.sigma**2
        table.append((squares, squares / count, count, test.denominator_df, test.statistic, test.p_value))
    headers = list(enumerate(("Sum Sq", "Mean Sq", "NumDF", "DenDF", "F value", "Pr(>F)")))
    shown = headers if model.has_common_sigma else headers[2:]
    return AnovaTable(heading, list(tested), {name: [row[place] for row in table] for place, name in shown})


def hypotheses(model: LinearBasis, type: str) -> dict[str, Floats]:
    """For each term, rows that multiply the coefficients. `type` is "I", "II", "III" or "marginal"."""
    design, frame, kept = model.design, model.frame.counted(), model.predictor.factorization.kept
    columns = {label: np.intersect1d(each, kept) for label, each in design.columns.items()}
    triangle = design.shifts.original_columns(model_matrix(design, frame).triangle(np.zeros(len(frame)))[:, :-1])
    found = {}
    for term in (term for term in design.terms if term.pieces):
        own = columns[term.label]
        higher = [each.label for each in design.terms if _contains(each, term, _plain_numbers)]
        later = np.concatenate([own[:0], *(columns[label] for label in higher)])
        if not len(own) or type == "marginal" or (type == "II" and not higher):
            found[term.label] = np.eye(len(design.column_names))[own]
        elif type == "I":
            found[term.label] = _adjusted(triangle, kept[kept < own[0]], own, kept[kept > own[-1]])
        elif type == "II":
            found[term.label] = _adjusted(triangle, np.setdiff1d(kept, np.append(own, later)), own, later)
        else:
            found[term.label] = _unweighted(model, term)
    return found


def _numeric_variables(term: CodedTerm) -> set[str]:
    return {piece.variable for piece in term.pieces if piece.contrast is None}


def _plain_numbers(term: CodedTerm) -> set[str]:
    """lmerTest's type II takes a basis such as `poly(x, 2)` as it takes a factor."""
    return {piece.variable for piece in term.pieces if piece.suffixes == ("",)}


def _contains(
    higher: CodedTerm, term: CodedTerm, numbers: Callable[[CodedTerm], set[str]] = _numeric_variables
) -> bool:
    return term.variables < higher.variables and numbers(term) == numbers(higher)


def _adjusted(triangle: Floats, earlier: Integers, own: Integers, later: Integers) -> Floats:
    """What a term's least squares effects estimate, after the `earlier` columns."""
    order = np.concatenate([earlier, own, later])
    upper, rows = linalg.qr(triangle[:, order], mode="economic")[1], np.zeros((len(own), triangle.shape[1]))
    rows[:, order] = (upper / upper.diagonal()[:, None])[len(earlier) : len(earlier) + len(own)]
    return rows


def _unweighted(model: LinearBasis, term: CodedTerm) -> Floats:
    """Type III, whatever the contrasts: the estimable functions of the term and of those that contain it, with a
    column for every level, that are orthogonal to the functions of the latter alone."""
    design = model.design
    family = [each for each in design.terms if _numeric_variables(each) == _numeric_variables(term)]
    places = np.concatenate([design.columns[each.label] for each in family])
    is_kept = np.isin(places, model.predictor.factorization.kept)
    full = design_of([in_full(each, design.levels) for each in family], design.levels)
    change = _in_terms_of(model, design_of([each.shifted() for each in family], design.levels), is_kept, full)
    outside = [full.columns[each.label] for each in family if each is not term and not _contains(each, term)]
    own = full.columns[term.label]
    allowed = _annihilating(change[:, np.concatenate([own[:0], *outside])])
    higher = _annihilating(change[:, np.concatenate([own, *outside])])
    tested = _annihilating(allowed @ change @ (higher @ change).T) @ allowed
    # Each row compares one level, or combination, with the first.
    is_first = [
        0 in (j for j, piece in zip(each, term.pieces, strict=True) if _has_contrasts(piece, design))
        for each in in_full(term, design.levels).combinations()
    ]
    functions, chosen = tested @ change, own[:0]
    for column in own[np.argsort(is_first, kind="stable")]:
        if len(chosen) < len(tested) and np.linalg.matrix_rank(functions[:, [*chosen, column]], _NEGLIGIBLE) > len(
            chosen
        ):
            chosen = np.append(chosen, column)
    rows = np.zeros((len(tested), len(design.column_names)))
    rows[:, places[is_kept]] = np.linalg.solve(functions[:, chosen], tested)
    return rows


def _has_contrasts(piece: Piece, design: Design) -> bool:
    return len(piece.suffixes) < len(design.levels.get(piece.variable, ()))


def _annihilating(matrix: Floats) -> Floats:
    """Orthonormal rows whose product with the matrix is zero."""
    if not matrix.size:
        return np.eye(len(matrix))
    axes, sizes, _ = np.linalg.svd(matrix)
    return axes[:, np.count_nonzero(sizes > _NEGLIGIBLE) :].T


def _in_terms_of(model: LinearBasis, coded: Design, is_kept: Flags, full: Design) -> Floats:
    """The columns of the `full` design as combinations of the `coded` one's that are kept."""
    frame, size = model.frame.counted(), 2**21 // len(full.column_names)
    pairs = zip(model_matrix(coded, frame).blocks(size=size), model_matrix(full, frame).blocks(size=size), strict=True)
    products = sum(left[:, is_kept].T @ np.hstack([left[:, is_kept], right]) for (_, left), (_, right) in pairs)
    square, cross = np.hsplit(np.asarray(products), [is_kept.sum()])
    return np.asarray(linalg.cho_solve(linalg.cho_factor(square), cross))
