"""The elastic net by the active set method (Osborne, Presnell and Turlach 2000).

Coordinate descent crawls with nearly as many columns in use as rows, but given their signs the slopes are linear.
"""

import numpy as np
from scipy.linalg import lapack

from ..._support.arrays import Floats, Integers
from ..._support.errors import FormulapiError
from ...numerics.linear.aliasing import column_norms

_TOLERANCE = 1e-9
_COLLINEAR = 1e-13  # the share of a column's square that the others leave


class ActiveSet:
    """The columns in use, in the order in which they entered, with their slopes and the signs that these must keep."""

    def __init__(self, columns: Floats, response: Floats) -> None:
        self._columns, self._response, self._with_response = columns.T, response, response @ columns
        self._rounding = 1e-13 * column_norms(columns)  # of a product with the residuals
        self._active: Integers = np.zeros(0, int)
        self._slopes: Floats = np.zeros(0)
        self._signs, self._own = np.zeros(0), self._columns[:0]
        self._products = np.zeros((0, 0))  # between the earliest columns in use; `_all_products` adds the rest
        self._factors: dict[float, tuple[Floats, int]] = {}  # of the columns in use, under the latest ridge

    def start_at(self, slopes: Floats) -> None:
        """Before the first `settle`, take up another problem's solution."""
        self._add(entering := slopes.nonzero()[0], np.sign(slopes[entering]))
        self._slopes = slopes[entering]

    def aim_at(self, response: Floats) -> None:
        self._response, self._with_response = response, self._columns @ response

    def settle(self, bound: float, ridge: float) -> tuple[Floats, float]:
        """The slopes under these penalties on their sizes and half their squares, and the residual sum of squares."""
        for _ in range(100 + 20 * len(self._columns)):
            if len(self._active):
                change, reach = self._direction(bound, ridge)
                if len(turns := (change * self._signs < 0).nonzero()[0]):
                    shares = -self._slopes[turns] / change[turns]
                    if (share := shares[shares.argmin()]) < reach:  # go as far as the first to reach zero
                        self._slopes += share * change
                        self._drop(turns[shares == share])
                        continue
                if reach > 1:
                    break
                self._slopes += change
            residuals = self._response - self._slopes @ self._own
            gradient = self._columns @ residuals
            gradient[self._active] = 0
            if not len(entering := (np.abs(gradient) > bound * (1 + _TOLERANCE) + self._rounding).nonzero()[0]):
                slopes = np.zeros(len(gradient))
                slopes[self._active] = self._slopes
                return slopes, float(residuals @ residuals)
            entering = entering[np.argsort(-np.abs(gradient[entering]), kind="stable")[: 5 + len(self._active) // 4]]
            self._add(entering, np.sign(gradient[entering]))
        raise FormulapiError("The search did not converge. Use a larger penalty, or an `alpha` below 1.")

    def _direction(self, bound: float, ridge: float) -> tuple[Floats, float]:
        """The change in the slopes that is best if their signs hold, and the multiple of it that may be taken.

        That is 1 for Newton's step, and infinite for an exchange of collinear columns, which only a zero slope ends.
        """
        own, count = self._own, len(self._own)
        if count > 2 * len(self._response) and ridge > 1e-8 * np.vdot(own, own):
            # Woodbury's identity has an equation for each row instead, and so large a ridge makes it safe.
            lower, centre = _factor(own.T @ own, ridge)[0], -bound / ridge * self._signs
            return centre + own @ lapack.dpotrs(lower, self._response - centre @ own, 1)[0] - self._slopes, 1
        products = self._all_products()
        if ridge not in self._factors:
            self._factors = {ridge: _factor(products, ridge)}
        lower, first = self._factors[ridge]
        if first < count and self._slopes[first - 1 :].any():  # else it is not the first of those that just entered
            # This column can replace a mixture of the earlier ones, with the same fit and a lower penalty.
            change = np.zeros(count)
            change[first] = self._signs[first]
            change[:first] = lapack.dpotrs(lower[:first, :first], -change[first] * products[first, :first], 1)[0]
            return change, np.inf
        if first < count:  # it entered with others, and waits until they have settled
            self._drop(np.arange(first, count))
        right_side = self._with_response[self._active] - bound * self._signs
        return lapack.dpotrs(lower[:first, :first], right_side, 1)[0] - self._slopes, 1

    def _all_products(self) -> Floats:
        if (known := len(self._products)) < len(self._own):
            products = np.empty((len(self._own),) * 2)
            products[:known, :known], products[known:] = self._products, self._own[known:] @ self._own.T
            products[:known, known:] = products[known:, :known].T
            self._products = products
        return self._products

    def _drop(self, places: Integers) -> None:
        self._signs[places] = 0
        kept = self._signs.nonzero()[0]
        self._active, self._slopes, self._signs = self._active[kept], self._slopes[kept], self._signs[kept]
        self._own, kept = self._own.take(kept, axis=0), kept[: kept.searchsorted(len(self._products))]
        self._products = self._products.take(kept, axis=0).take(kept, axis=1)
        self._factors.clear()

    def _add(self, entering: Integers, signs: Floats) -> None:
        self._active, self._signs = np.concatenate([self._active, entering]), np.concatenate([self._signs, signs])
        self._slopes, self._own = np.concatenate([self._slopes, np.zeros(len(entering))]), self._columns[self._active]
        self._factors.clear()


def _factor(products: Floats, ridge: float) -> tuple[Floats, int]:
    """The Cholesky factor of the products plus a ridge, and the number of columns before a collinear one."""
    if ridge:
        products = products.copy()
        products.flat[:: len(products) + 1] += ridge
    lower, failure = lapack.dpotrf(products.T, lower=1, clean=0)
    count = failure - 1 if failure else len(lower)
    collinear = (lower.diagonal()[:count] ** 2 < _COLLINEAR * products.diagonal()[:count]).nonzero()[0]
    return lower, int(collinear[0]) if len(collinear) else count
