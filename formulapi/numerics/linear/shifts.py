"""Large constant offsets, taken out of columns before solving and put back into the coefficients.

A timestamp near 1.7e9 that varies by 10 leaves a solver eight digits fewer to work with. If the matrix
solved with has `Z[:, child] = X[:, child] - amount * X[:, parent]`, where the parent is for example the
intercept, it spans the same space and loses nothing.
"""

from dataclasses import dataclass, field

import numpy as np

from ..._support.arrays import Floats, Integers


def exact_shift(low: float, high: float) -> float:
    """The middle of a range that lies far from zero, else 0.

    Subtracting it is exact, because the numbers are within a factor of two of it (Sterbenz's lemma).
    """
    middle = low / 2 + high / 2
    return middle if 0 <= 8 * (high - low) < abs(middle) < np.inf else 0.0


@dataclass(frozen=True, eq=False)
class Shifts:
    children: Integers = field(default_factory=lambda: np.zeros(0, int))
    parents: Integers = field(default_factory=lambda: np.zeros(0, int))
    amounts: Floats = field(default_factory=lambda: np.zeros(0))

    def original_coefficients(self, solved: Floats) -> Floats:
        """The coefficients of X from those of Z. Each column of a matrix is converted."""
        original = solved.copy()
        if len(self.children):
            np.subtract.at(original, self.parents, (solved[self.children].T * self.amounts).T)
        return original

    def solved_coefficients(self, original: Floats) -> Floats:
        """The coefficients of Z from those of X."""
        return Shifts(self.children, self.parents, -self.amounts).original_coefficients(original)

    def original_columns(self, solved: Floats) -> Floats:
        """Rows of X from rows of Z. It also turns Z's triangular factor into X's."""
        if not len(self.children):
            return solved
        original = solved.copy()
        original[:, self.children] += solved[:, self.parents] * self.amounts
        return original

    def orphans(self, kept: Integers) -> Integers:
        """The kept columns whose parent is not kept, so that nothing can absorb their shift."""
        if not len(self.children):
            return self.children
        return self.children[np.isin(self.children, kept) & ~np.isin(self.parents, kept)]


NO_SHIFTS = Shifts()
