"""A tall matrix that exists one block of rows at a time."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from ..._support.arrays import Floats, Integers
from .shifts import NO_SHIFTS, Shifts
from .triangle import triangle_by_products, triangle_of

BLOCK_ROWS = 4096
_CACHED_NUMBERS, _BLOCK_NUMBERS = 48_000, 2**21  # narrow matrices get longer blocks, and wide ones shorter
_HARMLESS, _TOLERABLE = 10, 300  # condition numbers whose squares cost two digits, and five


def column_count(response: Floats) -> int:
    return response.shape[1] if response.ndim > 1 else 1


def sample_of(count: int, size: int) -> Integers:
    """The rising places of up to `size` random rows, the same each time."""
    return np.arange(count) if count <= size else np.sort(np.random.default_rng(1).choice(count, size, replace=False))


@dataclass(eq=False)
class BlockMatrix:
    """`fill(rows, out)` writes a block. Column 0 is all ones if `has_intercept`."""

    row_count: int
    width: int
    fill: Callable[[slice, Floats], None]
    has_intercept: bool = False
    shifts: Shifts = NO_SHIFTS
    whole: Floats | None = None  # once it is in memory

    def _in_memory(self) -> Floats | None:
        """The whole matrix, if it was given or is only one block."""
        if self.whole is None and self.row_count <= self._block_rows:
            self.whole = self.dense()
        return self.whole

    @property
    def _block_rows(self) -> int:
        return min(max(BLOCK_ROWS, _CACHED_NUMBERS // (self.width + 1)), _BLOCK_NUMBERS // (self.width + 1))

    def blocks(self, spare: int = 0, size: int | None = None) -> Iterator[tuple[slice, Floats]]:
        """Each block with its rows, and `spare` unset columns at its right. The next block overwrites it."""
        size, whole = size or self._block_rows, self._in_memory()
        block = np.empty((min(size, self.row_count), self.width + spare), order="F")
        for start in range(0, self.row_count, size):
            if (count := self.row_count - start) < len(block):
                block = block.ravel("F")[: count * block.shape[1]].reshape((count, block.shape[1]), order="F")
            rows = slice(start, start + len(block))
            if whole is None:
                self.fill(rows, block[:, : self.width])
            else:
                block[:, : self.width] = whole[rows]
            yield rows, block

    def dense(self) -> Floats:
        """The whole matrix, for the few methods that need it."""
        whole = np.empty((self.row_count, self.width), order="F")
        for start in range(0, self.row_count, self._block_rows):
            rows = slice(start, min(start + self._block_rows, self.row_count))
            self.fill(rows, whole[rows])
        return whole

    def rows_at(self, places: Integers) -> Floats:
        """The rows at some rising places."""
        parts = ((block, slice(*places.searchsorted([rows.start, rows.stop])), rows) for rows, block in self.blocks())
        return np.vstack([block[places[own] - rows.start] for block, own, rows in parts])

    def held(self) -> "BlockMatrix":
        """The matrix for many passes: built once, if it is no larger than a block may be."""
        if self.row_count * self.width > _BLOCK_NUMBERS:
            return self
        return array_matrix(self.dense(), self.has_intercept, self.shifts)

    def weighted_blocks(
        self, response: Floats, weights: Floats | None, size: int | None = None
    ) -> Iterator[tuple[slice, Floats]]:
        """Blocks of `sqrt(weights) * [matrix, response]`. The response may have several columns."""
        for rows, block in self.blocks(spare=column_count(response), size=size):
            block[:, self.width :] = response[rows].reshape(len(block), -1)
            if weights is not None:
                block *= np.sqrt(weights[rows])[:, None]
            yield rows, block

    def triangle(self, response: Floats, weights: Floats | None = None) -> Floats:
        """The triangular factor of `sqrt(weights) * [matrix, response]`, as accurate as a QR makes it."""
        return self._triangle(response, weights, _HARMLESS if self.row_count > 4 * BLOCK_ROWS else 0)

    def quick_triangle(self, response: Floats, weights: Floats) -> Floats:
        """The triangle to about ten digits, which is enough for a step of an iteration."""
        return self._triangle(response, weights, _TOLERABLE if self.row_count > BLOCK_ROWS else 0)

    def _triangle(self, response: Floats, weights: Floats | None, most_condition: float) -> Floats:
        def rows(size: int | None = None) -> Iterator[Floats]:
            return (block for _, block in self.weighted_blocks(response, weights, size))

        width, may_do = self.width + column_count(response), most_condition > 0
        if most_condition == _HARMLESS:  # the first rows show, at little cost, when the products would be in vain
            may_do = triangle_by_products([next(rows(min(BLOCK_ROWS, self._block_rows)))], width, _HARMLESS) is not None
        triangle = triangle_by_products(rows(), width, most_condition) if may_do else None
        return triangle_of(rows(), width) if triangle is None else triangle

    def times(self, coefficients: Floats) -> Floats:
        """`matrix @ coefficients`."""
        if (whole := self._in_memory()) is not None:
            return whole.dot(coefficients)
        product = np.empty((self.row_count, *coefficients.shape[1:]))
        for rows, block in self.blocks():
            np.dot(block, coefficients, out=product[rows])
        return product

    def transposed_times(self, values: Floats) -> Floats:
        """`matrix.T @ values`."""
        if (whole := self._in_memory()) is not None:
            return whole.T.dot(values)
        return np.asarray(sum(block.T @ values[rows] for rows, block in self.blocks()))

    def squared_norms(self, transform: Floats) -> Floats:
        """The squared length of each row of `matrix @ transform`."""
        norms = np.empty(self.row_count)
        for rows, block in self.blocks():
            product = block @ transform
            np.einsum("ij,ij->i", product, product, out=norms[rows])
        return norms


def array_matrix(array: Floats, has_intercept: bool = False, shifts: Shifts = NO_SHIFTS) -> BlockMatrix:
    """An array that is already in memory, as a block matrix."""
    count, width = array.shape
    return BlockMatrix(count, width, lambda rows, out: np.copyto(out, array[rows]), has_intercept, shifts, array)
