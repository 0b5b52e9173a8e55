"""A tall matrix that exists one block of rows at a time."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from scipy.linalg import blas, lapack

from ...arrays import Floats
from .shifts import Shifts
from .triangle import triangle_of

BLOCK_ROWS = 4096
_BLOCK_NUMBERS = 2**21  # wide matrices get shorter blocks


def column_count(response: Floats) -> int:
    return response.shape[1] if response.ndim > 1 else 1


@dataclass(eq=False)
class BlockMatrix:
    """`fill(rows, out)` writes a block. Column 0 is all ones if `has_intercept`."""

    row_count: int
    width: int
    fill: Callable[[slice, Floats], None]
    has_intercept: bool = False
    shifts: Shifts = field(default_factory=Shifts)

    @cached_property
    def _only_block(self) -> Floats:
        block = np.empty((self.row_count, self.width), order="F")
        self.fill(slice(0, self.row_count), block)
        return block

    def blocks(self, spare: int = 0, size: int | None = None) -> Iterator[tuple[slice, Floats]]:
        """Each block with its rows, and `spare` unset columns at its right. The next block overwrites it."""
        size = size or min(BLOCK_ROWS, _BLOCK_NUMBERS // (self.width + 1))
        buffer = np.empty(min(size, self.row_count) * (self.width + spare))
        for start in range(0, self.row_count, size):
            count = min(size, self.row_count - start)
            block = buffer[: count * (self.width + spare)].reshape((count, self.width + spare), order="F")
            if count == self.row_count <= BLOCK_ROWS:
                block[:, : self.width] = self._only_block
            else:
                self.fill(slice(start, start + count), block[:, : self.width])
            yield slice(start, start + count), block

    def dense(self) -> Floats:
        """The whole matrix, for the few methods that need it."""
        whole = np.empty((self.row_count, self.width), order="F")
        for rows, block in self.blocks():
            whole[rows] = block
        return whole

    def held(self) -> "BlockMatrix":
        """The same matrix for many passes: built once, if it is no larger than a block may be."""
        if self.row_count * self.width > _BLOCK_NUMBERS:
            return self
        return BlockMatrix(self.row_count, self.width, array_matrix(self.dense()).fill, self.has_intercept, self.shifts)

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
        """The triangular factor of `sqrt(weights) * [matrix, response]`."""
        blocks = (block for _, block in self.weighted_blocks(response, weights))
        return triangle_of(blocks, self.width + column_count(response))

    def quick_triangle(self, response: Floats, weights: Floats) -> Floats:
        """The triangle to about ten digits, which is enough for a step of an iteration.

        Cross-products cost a third of a QR but square the condition number, so they are used only if it is small.
        """
        if self.row_count > BLOCK_ROWS:
            products = np.zeros((self.width + 1,) * 2, order="F")
            for _, block in self.weighted_blocks(response, weights):
                products = blas.dsyrk(1.0, block, 1.0, products, trans=1, overwrite_c=True)
            triangle, failed = lapack.dpotrf(products)
            if not failed and np.abs(lapack.dtrtri(triangle / np.sqrt(products.diagonal()))[0]).max() < 300:
                return triangle
        return self.triangle(response, weights)

    def times(self, coefficients: Floats) -> Floats:
        """`matrix @ coefficients`."""
        product = np.empty((self.row_count, *coefficients.shape[1:]))
        for rows, block in self.blocks():
            np.dot(block, coefficients, out=product[rows])
        return product

    def squared_norms(self, transform: Floats) -> Floats:
        """The squared length of each row of `matrix @ transform`."""
        norms = np.empty(self.row_count)
        for rows, block in self.blocks():
            product = block @ transform
            np.einsum("ij,ij->i", product, product, out=norms[rows])
        return norms


def array_matrix(array: Floats) -> BlockMatrix:
    """An array that is already in memory, as a block matrix."""
    return BlockMatrix(len(array), array.shape[1], lambda rows, out: np.copyto(out, array[rows]))
