"""The user's vectors, tables and groupings as the statements read them."""

import inspect
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ...._support.arrays import Floats
from ...._support.caller import caller_arguments, caller_name
from ...._support.errors import FormulapiError, listing
from ....evaluate.expression import blamed_on
from ....report.printout import TablePrintout
from ....tables.columns import as_array, library_of, polars_to_pandas
from ....tables.decode import decode, holds_integers
from ....tables.levels import as_factor, check_level_count, codes_in, distinct_values, labelled, labels_of_numbers
from ....tables.pairing import aligned
from ....tables.table import Table
from ....tables.times import timestamps
from ....tables.values import Factor, Logical, Matrix, Times, Value, numbers
from ....vectors.counts import CrossCounts
from ....vectors.factors import as_categorical
from ....vectors.labelled import LabelledMatrix

Named = list[tuple[str, Any]]  # names may be blank, and may repeat
_FOREIGN_TABLES = ("DataFrame", "Table", "RecordBatch")


def is_table(thing: Any) -> bool:
    is_foreign = library_of(thing) in ("polars", "pyarrow") and type(thing).__name__ in _FOREIGN_TABLES
    return is_foreign or isinstance(thing, pd.DataFrame | Mapping)


def is_list_of_vectors(thing: Any) -> bool:
    """Whether it stands for R's `list(a, b)`, and not for `c(1, 2)`."""
    return isinstance(thing, list | tuple) and bool(thing) and pd.api.types.is_list_like(thing[0])


def as_frame(table: Any) -> pd.DataFrame:
    """A table of any library, or a matrix, as pandas'. It may be the user's own, so it must not be changed."""
    if isinstance(table, pd.DataFrame):
        return table
    if isinstance(table, np.ndarray) and not table.dtype.names:
        return pd.DataFrame(table, columns=[f"V{place + 1}" for place in range(table.shape[1])])
    return Table(table, "x").to_pandas()


def columns_of(table: Any) -> Named:
    return [(str(name), column) for name, column in as_frame(table).items()]


def pandas_array(name: str, given: Any) -> Any:
    """A vector or matrix as an array that pandas can hold, in which a list's numbers have a numeric type."""
    given = given.to_numpy() if isinstance(given, LabelledMatrix | CrossCounts) else given
    if isinstance(given, TablePrintout):  # iterating over one gives its headers
        raise FormulapiError(f"`{name}` is a printed result, not a vector. Its numbers are in its .to_frame().")
    is_array = isinstance(given, np.ndarray) or library_of(given) in ("polars", "pyarrow")
    is_vector = is_array or pd.api.types.is_list_like(given, allow_sets=False) or pd.api.types.is_scalar(given)
    if given is None or is_table(given) or not is_vector:
        advice = " Pass one of its columns." * is_table(given)
        if inspect.ismethod(given):  # R's `d$count`, ported
            advice = f' For the column, write table["{given.__name__}"].'
        raise FormulapiError(f"`{name}` must be a list, array or column, not a {type(given).__name__}.{advice}")
    array = as_array(given)
    if library_of(array) == "polars":
        array = polars_to_pandas(array)
    if isinstance(array, np.ndarray) and array.dtype == object:
        table = pd.DataFrame(array, dtype=object).infer_objects()
        return as_array(table[0]) if array.ndim == 1 else table.to_numpy()
    return array


def value_of(name: str, given: Any) -> Value:
    array = pandas_array(name, given)
    with blamed_on(name):
        return decode(array)


def sample_value(function: str, x: Any) -> Value:
    """The first argument of `function`. R's `d$size` ports to pandas' count of cells, which would pass for a sample."""
    if isinstance(x, int | np.integer) and (typed := caller_arguments(function, ("x",)).get("x", "")).endswith(".size"):
        raise FormulapiError(
            f'`{typed}` is the number of cells. For the column, write {typed.removesuffix(".size")}["size"]; '
            f"for that number, [{typed}]."
        )
    return value_of("x", x)


def numbers_of(name: str, given: Any) -> Floats:
    value = value_of(name, given)
    with blamed_on(name):
        return numbers(value)


def as_pandas(value: Value) -> Any:
    """The array that decodes to `value`."""
    if isinstance(value, Factor):
        return np.asarray(as_categorical(value), object) if value.is_text else as_categorical(value)
    if isinstance(value, Logical):
        return pd.arrays.BooleanArray(value.values == 1, np.isnan(value.values))
    if not isinstance(value, Times):
        return numbers(value)
    if value.is_duration:
        return pd.to_timedelta(value.values, unit="s").array
    is_known = np.isfinite(value.values)
    return timestamps(np.where(is_known, value.values, 0), value.timezone).where(is_known).array


def side_by_side(named: Named) -> Named:
    """Vectors of one length, whose rows pair up in only one way."""
    index = next((thing.index for _, thing in named if isinstance(thing, pd.Series | pd.DataFrame)), None)
    if index is not None:
        named = [(name, aligned(thing, index, name or "the column")) for name, thing in named]
    sizes = [len(pandas_array(name or "x", thing)) for name, thing in named]
    if len(set(sizes)) > 1:
        raise FormulapiError(f"The arguments must have one value for each row, but have {listing(sizes)} values.")
    return named


def grouping(name: str, given: Any) -> Factor:
    """R's `as.factor`: a factor keeps all its levels, and anything else gets those that occur, sorted."""
    array = pandas_array(name, given)
    with blamed_on(name):
        if isinstance(array, np.ndarray) and array.dtype.kind in "iu" and array.ndim == 1:  # hashing beats sorting
            codes, distinct = pd.factorize(array, sort=True)
            check_level_count(len(distinct))
            return Factor(codes, tuple(map(str, distinct.tolist())))
        value = decode(array)
        if isinstance(value, np.ndarray):
            codes, distinct = distinct_values(value)
            check_level_count(len(distinct))
            return labelled(codes, labels_of_numbers(distinct, value, holds_integers(array)))
        return factor_of(value)


def factor_of(value: Value) -> Factor:
    if isinstance(value, Factor) and not value.is_text:
        return value
    if isinstance(value, Matrix):
        value = value.values.ravel(order="F")
    factor = as_factor(value)
    levels = factor.in_order()
    return Factor(codes_in(factor, levels, None), levels)


def named_arguments(function: str, unnamed: Sequence[Any], named: Mapping[str, Any]) -> Named:
    """The arguments with their names. As in R, a plain variable goes by its own name."""
    places = tuple(map(str, range(len(unnamed))))
    typed = caller_arguments(function, places) if unnamed else {}
    texts = [typed.get(place) or caller_name(thing, "") for place, thing in zip(places, unnamed, strict=True)]
    names = [text if text.isidentifier() else "" for text in texts]
    return [*zip(names, unnamed, strict=True), *named.items()]
