"""A faster route for models with factors.

Each column is a function of the row's cell (its combination of levels) times a product of numeric
variables, a monomial. `y ~ a*b + x + a:x + g` may have 78 columns, but it has two monomials: 1 and x.
Within a cell, then, the rows are `monomials @ C` for one small matrix C, and a QR of the monomials and
the response shrinks them to three rows with the same cross-products. Only those are widened to 78.
"""

from collections.abc import Callable, Iterator

import numpy as np
from scipy.linalg import lapack

from ..._support.arrays import Floats, Integers
from .blocks import BLOCK_ROWS, BlockMatrix, column_count
from .triangle import triangle_of

_SORTED_NUMBERS = 2**21  # rows are sorted by cell this many numbers at a time
_TABLE_NUMBERS = 2**19  # and cells are widened this many at a time
_WORTH_SORTING = 1.7  # if it makes the rows this many times narrower


def cells_pay_off(rows: int, width: int, cells: int, monomials: int) -> bool:
    """Compare rough costs, in nanoseconds, of the two routes."""
    plain_row = 8 * width + 0.07 * width**2
    runs = min(rows, cells * -(-rows * (monomials + 1) // _SORTED_NUMBERS))
    return runs * (10_000 + (monomials + 1) * plain_row) < rows * plain_row / 2


class CellMatrix(BlockMatrix):
    """`matrix[i, j] = cell_rows([cell_of_row[i]])[0, j] * monomials[i, monomial_of_column[j]]`."""

    def __init__(
        self,
        plain: BlockMatrix,
        monomials: BlockMatrix,
        monomial_of_column: Integers,
        cell_of_row: Integers,
        cell_count: int,
        cell_rows: Callable[[Integers], Floats],
    ) -> None:
        super().__init__(plain.row_count, plain.width, plain.fill, plain.has_intercept, plain.shifts)
        self.monomials = monomials
        self.monomial_of_column = monomial_of_column
        self.cell_of_row = cell_of_row.astype(np.min_scalar_type(cell_count))  # short keys sort by radix
        self.cell_count = cell_count
        self._sorted_rows = max(BLOCK_ROWS, _SORTED_NUMBERS // (monomials.width + 1))
        self.cell_rows, self._has_table = cell_rows, cell_count * self.width <= _TABLE_NUMBERS
        if self._has_table:
            table = np.asfortranarray(cell_rows(np.arange(cell_count)))
            self.cell_rows, is_numeric = table.__getitem__, (table == 1).all(axis=0).tolist()
            self._columns = list(zip(table.T, is_numeric, monomial_of_column.tolist(), strict=True))
            self.fill = self._fill

    def _fill(self, rows: slice, out: Floats) -> None:
        monomials, cells = np.empty((len(out), self.monomials.width), order="F"), self.cell_of_row[rows].astype(np.intp)
        self.monomials.fill(rows, monomials)
        for column, (by_cell, is_numeric, monomial) in zip(out.T, self._columns, strict=True):
            np.multiply(1.0 if is_numeric else by_cell.take(cells, mode="wrap"), monomials[:, monomial], out=column)

    def _runs(self, rows: slice) -> tuple[Integers, list[tuple[int, int, int]]]:
        """The order that sorts these rows by cell, and each cell with its start and end in that order."""
        cells = self.cell_of_row[rows]
        counts = np.bincount(cells)
        present = np.flatnonzero(counts)
        ends = np.cumsum(counts[present])
        runs = zip(present.tolist(), (ends - counts[present]).tolist(), ends.tolist(), strict=True)
        return np.argsort(cells, kind="stable"), list(runs)

    def _batches(self, count: int, numbers_each: int) -> Iterator[slice]:
        size = max(1, _TABLE_NUMBERS // numbers_each)
        return (slice(start, min(start + size, count)) for start in range(0, count, size))

    def _triangle(self, response: Floats, weights: Floats | None, most_condition: float) -> Floats:
        count = column_count(response)
        if self._has_table and self.width + count < _WORTH_SORTING * (self.monomials.width + count):
            return super()._triangle(response, weights, most_condition)
        return triangle_of(self._shrunk_rows(response, weights), self.width + count)

    def _shrunk_rows(self, response: Floats, weights: Floats | None) -> Iterator[Floats]:
        count = column_count(response)
        narrow = self.monomials.width + count
        for rows, block in self.monomials.weighted_blocks(response, weights, self._sorted_rows):
            order, runs = self._runs(rows)
            for column in block.T:
                column[:] = column.take(order)
            for batch in self._batches(len(runs), narrow * (self.width + count)):
                shrunk = np.zeros((len(runs[batch]), narrow, narrow))
                for triangle, (_, start, end) in zip(shrunk, runs[batch], strict=True):
                    if end - start > BLOCK_ROWS:
                        parts = (block[i : min(i + BLOCK_ROWS, end)] for i in range(start, end, BLOCK_ROWS))
                        triangle[:] = triangle_of(parts, narrow)
                    else:
                        triangle[: end - start] = lapack.dgeqrf(block[start:end])[0][:narrow]
                wide = np.triu(shrunk)[:, :, [*self.monomial_of_column, *range(-count, 0)]]
                wide[:, :, :-count] *= self.cell_rows(np.array([cell for cell, _, _ in runs[batch]]))[:, None, :]
                yield wide.reshape(-1, self.width + count)

    def _by_cell(self, transform: Floats, reduce: Callable[[Floats], Floats]) -> Floats:
        """`reduce` of each cell's `C @ transform`, which has one row for each monomial."""
        groups = [self.monomial_of_column == monomial for monomial in range(self.monomials.width)]
        reduced = []
        for batch in self._batches(self.cell_count, max(self.width, len(groups) * transform.shape[1])):
            table = self.cell_rows(np.arange(batch.start, batch.stop))
            reduced.append(reduce(np.stack([table[:, group] @ transform[group] for group in groups], axis=1)))
        return np.concatenate(reduced)

    def times(self, coefficients: Floats) -> Floats:
        if coefficients.ndim > 1:
            return super().times(coefficients)
        slopes = self._by_cell(coefficients[:, None], lambda slopes: slopes[:, :, 0]).T.copy()
        varies = (slopes != slopes[:, :1]).any(axis=1)
        product, shared = np.empty(self.row_count), np.where(varies, 0, slopes[:, 0])
        for rows, block in self.monomials.blocks():
            cells, part = self.cell_of_row[rows].astype(np.intp), np.dot(block, shared, out=product[rows])
            for monomial in np.flatnonzero(varies):
                part += block[:, monomial] * slopes[monomial].take(cells, mode="wrap")
        return product

    def squared_norms(self, transform: Floats) -> Floats:
        if not transform.size:
            return np.zeros(self.row_count)
        roots = self._by_cell(transform, lambda each: np.asarray(np.linalg.qr(each.swapaxes(1, 2), mode="r")))
        norms = np.empty(self.row_count)
        for rows, block in self.monomials.blocks(size=self._sorted_rows):
            order, runs = self._runs(rows)
            columns, products = block.T.take(order, axis=1), block.T[: roots.shape[1]]
            for cell, start, end in runs:
                products[:, start:end] = roots[cell] @ columns[:, start:end]
            norms[rows][order] = np.einsum("ij,ij->j", products, products)
        return norms
