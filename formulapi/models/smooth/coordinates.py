"""The solver's coordinates: orthonormal unpenalised columns first, then those on which the penalties are diagonal."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import linalg

from ..._support.arrays import Floats
from ...design.design import Design
from ...numerics.linear.aliasing import Factorization, column_norms, factorize
from ...numerics.linear.triangle import triangle_of
from .bases.smooths import Smooth
from .setting import GamSetting
from .solver.problems import Quadratic, upper_factor


@dataclass(frozen=True, eq=False)
class Coordinates:
    axes: Floats  # the model's coefficients are `axes @` the solver's
    diagonals: Floats  # a row for each penalty
    unpenalised: int
    log_volume: float
    aliasing: Factorization  # only unpenalised functions can be aliased

    @classmethod
    def of(cls, design: Design, smooths: Sequence[Smooth], setting: GamSetting, triangle: Floats, rows: int) -> Self:
        """`triangle` is that of the weighted columns and a response. A penalty whose `sp` is 0 penalises nothing."""
        sp, width, count = setting.sp, len(triangle) - 1, 0
        axes, diagonals = np.eye(width), np.zeros((len(sp), width))
        for smooth in smooths:
            own = slice(start := design.columns[smooth.label][0], start + smooth.width)
            axes[own, own], diagonals[count : count + len(smooth.diagonals), own] = smooth.axes, smooth.diagonals
            count += len(smooth.diagonals)
        is_penalised, columns = diagonals[sp != 0].any(axis=0), triangle[:, :-1]
        free, penalised = axes[:, ~is_penalised], axes[:, is_penalised]
        # Aliasing is judged under a penalty as large as the columns, whatever the smoothing parameters turn out to be.
        sizes = column_norms(columns @ penalised)
        ridge = np.zeros((len(sizes), width + 1), order="F")
        ridge[:, :-1] = np.where(sizes > 0, sizes, 1)[:, None] * np.linalg.inv(axes)[is_penalised]
        whole = triangle_of([triangle.copy("F"), ridge], width + 1)
        found = factorize(whole, design.shifts, design.has_intercept, rows=rows)
        if found.rank < width:
            aliased = (found := _steadiest(found, design, smooths)).aliased
            to_zero = np.eye(width) - found.null_probe @ np.linalg.solve(
                found.null_probe[aliased], np.eye(width)[aliased]
            )
            to_zero[aliased] = 0
            sizes = column_norms(columns @ free)
            order = linalg.qr(columns @ free / np.where(sizes > 0, sizes, 1), mode="r", pivoting=True)[1]
            free, penalised = to_zero @ free[:, np.sort(order[: found.rank - penalised.shape[1]])], to_zero @ penalised
        upper = upper_factor(columns @ free)
        free = free @ np.linalg.inv(upper)
        # ML alone depends on how the penalised columns overlap the others, so it keeps mgcv's for as long as it can.
        axes = np.hstack([free, _disentangled(penalised, free, columns, 1e-3 if setting.method == "ML" else 1e-2)])
        diagonals = np.hstack([np.zeros((len(sp), len(upper))), diagonals[:, is_penalised]])
        return cls(axes, diagonals, len(upper), float(np.log(np.abs(upper.diagonal())).sum()), found)

    @property
    def coaxes(self) -> Floats:
        """The inverse of `axes`, with zeros for the aliased coefficients."""
        found, kept = np.zeros(self.axes.shape[::-1]), self.aliasing.kept
        sizes = np.abs(self.axes[kept]).max(axis=1)
        found[:, kept] = np.linalg.inv(self.axes[kept] / sizes[:, None]) / sizes
        return found

    def floors(self, root: Floats) -> Floats:
        """For each penalty, the least log ratio to it of the information that a column adds to those before it.

        A far outlier makes a smooth's columns nearly collinear, so that their own sizes overstate this by far.
        """
        found = np.full(len(self.diagonals), np.inf)
        for place, diagonal in enumerate(self.diagonals):
            own = np.flatnonzero(diagonal)
            columns = np.hstack([root[:, : self.unpenalised], root[:, own]])
            added = np.abs(upper_factor(columns).diagonal()[self.unpenalised :])
            is_new = added > 1e-10 * column_norms(root[:, own])
            found[place] = np.log(added[is_new] ** 2 / diagonal[own[is_new]]).min(initial=np.inf)
        return found

    def regression(self, triangle: Floats) -> Quadratic:
        """The least squares problem of a triangle. Its deviance stays above rounding, so that it has a logarithm."""
        rounding = 1e-14 * float(column_norms(triangle[:, -1])) or 1e-100
        return Quadratic(triangle[:-1, :-1] @ self.axes, triangle[:-1, -1], math.hypot(triangle[-1, -1], rounding) ** 2)


def _steadiest(found: Factorization, design: Design, smooths: Sequence[Smooth]) -> Factorization:
    """A tensor product's last coefficients are neighbours in one corner, and at zero leave other smooths' lines vague.

    So it loses those that best determine the functions it shares, by pivoting (Wood 2017, section 5.6.3).
    """
    aliased = found.aliased
    loadings = found.null_probe @ np.linalg.inv(found.null_probe[aliased]) * column_norms(found.triangle)[:-1, None]
    for own in (design.columns[each.label] for each in smooths if each.specification.function != "s"):
        if (is_own := np.isin(aliased, own)).any():
            aliased[is_own] = own[linalg.qr(loadings[own][:, is_own].T, mode="r", pivoting=True)[1][: is_own.sum()]]
    upper = upper_factor(np.delete(found.triangle, aliased, axis=1))[:-1]
    return replace(found, kept=np.delete(np.arange(found.width), aliased), upper=upper[:, :-1], effects=upper[:, -1])


def _disentangled(penalised: Floats, free: Floats, columns: Floats, least: float) -> Floats:
    """Takes the unpenalised part out of the axes that are little else, if some rest is a share below `least`.

    Cross-products would lose that rest.
    """
    own, others = columns @ penalised, columns @ free
    loadings = others.T @ own
    shares = column_norms(own - others @ loadings) / column_norms(own)
    is_entangled = (shares > 1e-10) & (shares < 1e-2)
    return penalised - free @ loadings * is_entangled if (shares[is_entangled] < least).any() else penalised
