"""Notices rows that change between passes. The sums ignore the order of the rows and how they are partitioned."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from .._support.errors import FormulapiError

Checksums = dict[tuple[Any, ...], int]  # by the columns that each sum covers


def checksums(partition: pd.DataFrame) -> Checksums:
    """Each column is summed alone, and times the first, so that values which change rows show too."""
    sums: Checksums = {(): len(partition)}
    first = _bits(partition.iloc[:, 0])
    key = first ^ (first >> np.uint64(31)) | np.uint64(1)  # the low bits of round numbers are all zero
    for name, column in partition.items():
        bits = _bits(column)
        sums[(name,)], sums[name, partition.columns[0]] = int(bits.sum()), int(np.einsum("i,i", bits, key))
    return sums


def _bits(column: pd.Series) -> Any:
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "fiubmM":
        return column.to_numpy().astype(float, copy=False).view(np.uint64)
    codes, distinct = pd.factorize(column)
    return np.append(pd.util.hash_array(np.asarray(distinct, object).astype(str).astype(object)), np.uint64(0))[codes]


def total(parts: Sequence[Checksums]) -> Checksums:
    return {columns: sum(part[columns] for part in parts) % 2**64 for columns in parts[0]}


def confirm(seen: Checksums, found: Checksums) -> None:
    """Add what was `found` to what was `seen` in earlier passes, with which it must agree."""
    if any(seen.setdefault(columns, value) != value for columns, value in found.items()):
        raise FormulapiError(
            "The rows of the Dask DataFrame changed between two readings, as they do after unseeded sampling "
            "or when its files change. Fit to data.persist()."
        )
