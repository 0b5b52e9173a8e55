"""Forward selection, backward elimination and sequential replacement (Miller 2002, chapter 3)."""

import numpy as np
from scipy.linalg import lapack

from ...._support.arrays import Floats
from ....numerics.linear.aliasing import DEFAULT_TOLERANCE
from .incumbents import Incumbents


def without(columns: Floats, place: int) -> Floats:
    """The residuals of all the columns on the one at `place`."""
    direction = columns[:, place] / np.linalg.norm(columns[:, place])
    return columns - np.outer(direction, direction @ columns)


def sums_after_adding(left: Floats) -> Floats:
    """The residual sum with each column added, from the columns' residuals on a subset; infinite if aliased."""
    squares = np.einsum("ij,ij->j", left[:, :-1], left[:, :-1])
    is_new = squares > DEFAULT_TOLERANCE**2
    residuals = left[:, -1:] - left[:, :-1] * (left[:, -1] @ left[:, :-1] / np.where(is_new, squares, 1))
    return np.where(is_new, np.einsum("ij,ij->j", residuals, residuals), np.inf)


def forward(incumbents: Incumbents) -> None:
    chosen: list[int] = []
    left = incumbents.columns
    while len(chosen) < incumbents.most and np.isfinite(sums := _try_additions(incumbents, chosen, left)).any():
        chosen.append(int(np.argmin(sums)))
        left = without(left, chosen[-1])


def backward(incumbents: Incumbents, independent: list[int]) -> None:
    chosen = list(independent)
    if 0 < len(chosen) <= incumbents.most:
        incumbents.check(frozenset(chosen))
    while len(chosen) > 1:
        triangle = incumbents.triangle(chosen)
        root = lapack.dtrtri(triangle[:-1, :-1])[0]
        sums = triangle[-1, -1] ** 2 + (root @ triangle[:-1, -1]) ** 2 / np.einsum("ij,ij->i", root, root)
        incumbents.offer_each(sums, lambda place: frozenset(chosen) - {chosen[place]})
        del chosen[int(np.argmin(sums))]


def sequential_replacement(incumbents: Incumbents) -> None:
    """After each addition, exchange one member for an outsider for as long as that helps."""
    chosen: list[int] = []
    while (
        len(chosen) < incumbents.most
        and np.isfinite(sums := _try_additions(incumbents, chosen, _left(incumbents, chosen))).any()
    ):
        chosen.append(int(np.argmin(sums)))
        least, unchanged = sums.min(), 1
        while unchanged < len(chosen):
            member = chosen.pop(0)
            sums = _try_additions(incumbents, chosen, _left(incumbents, chosen))
            if sums.min() < least * (1 - 1e-10):
                member, least, unchanged = int(np.argmin(sums)), sums.min(), 0
            chosen.append(member)
            unchanged += 1


def _left(incumbents: Incumbents, chosen: list[int]) -> Floats:
    basis = np.linalg.qr(incumbents.columns[:, chosen])[0]
    return incumbents.columns - basis @ (basis.T @ incumbents.columns)


def _try_additions(incumbents: Incumbents, chosen: list[int], left: Floats) -> Floats:
    sums = sums_after_adding(left)
    incumbents.offer_each(sums, lambda place: frozenset([*chosen, place]))
    return sums
