"""R's `tapply` and `aggregate`."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ...._support.argument_names import checked
from ...._support.arguments import choose
from ...._support.arrays import Integers
from ...._support.errors import FormulapiError, listing
from ....inference.classical.samples import table_given
from ....vectors.counts import labelled_cells
from ....vectors.inputs import as_switch
from .covariance import var
from .descriptive import mean, median, quantile, sd, summarised
from .formulas import FormulaVariables, is_formula
from .inputs import Named, columns_of, grouping, is_list_of_vectors, is_table, pandas_array, side_by_side
from .tabulation import cell_numbers

_OURS: dict[str, Callable[..., Any]] = {each.__name__: each for each in (mean, median, quantile, sd, var)}
# Python's own `max` gives a result that depends on where a NaN stands, and its `range` is another thing.
_BUILTINS: dict[str, Callable[..., Any]] = {"sum": sum, "min": min, "max": max, "range": range, "length": len}
_IN_PANDAS = {"sd": "std", **{name: name for name in ("mean", "median", "var", "sum", "min", "max")}}
_summarised = checked(summarised, "FUN", completes=True)


@dataclass(frozen=True)
class _Statistic:
    """The user's `FUN` with its further arguments. Those of R's that we know have a `name`."""

    function: Callable[..., Any]
    name: str | None
    arguments: Sequence[Any]
    options: Mapping[str, Any]

    @classmethod
    def of(cls, given: Any, arguments: Sequence[Any], options: Mapping[str, Any]) -> "_Statistic":
        known = _OURS | _BUILTINS
        if isinstance(given, str) and given in known:
            return cls(known[given], given, arguments, options)
        if not callable(given):
            raise FormulapiError(f"`FUN` must be a function, or one of {listing(known, 12)}, not {given!r:.60}.")
        plain = getattr(given, "__wrapped__", given)
        return cls(given, next((name for name, each in known.items() if each is plain), None), arguments, options)

    def by_group(self, name: str, column: Any, groups: Integers) -> Any:
        """The result in each group that occurs, in increasing order. Rows of the group -1 are left out."""
        array, rows = pandas_array(name, column), np.flatnonzero(groups >= 0)
        if array.ndim > 1:
            raise FormulapiError(f"`{name}` must be one column, not a matrix.")
        if self.name == "length":
            return np.unique(groups[rows], return_counts=True)[1]
        is_plain = self.name in _IN_PANDAS and not self.arguments and self.options.keys() <= {"na_rm"}
        if is_plain and array.dtype.kind in "biuf":
            values = pd.Series(array[rows], copy=False).to_numpy(float, na_value=np.nan)
            if not np.isinf(values).any():
                return self._all_at_once(values, groups[rows])
        rows = rows[np.argsort(groups[rows], kind="stable")]
        pieces = np.split(rows, np.flatnonzero(np.diff(groups[rows])) + 1) if len(rows) else []
        source = column.iloc if isinstance(column, pd.Series) else array
        return [self._apply(source[piece]) for piece in pieces]

    def _all_at_once(self, values: Any, groups: Integers) -> Any:
        found = pd.Series(values).groupby(groups).agg(_IN_PANDAS[str(self.name)])
        is_missing = np.isnan(values) & (not as_switch("na_rm", self.options.get("na_rm", False)))
        return np.where(np.isin(found.index, groups[is_missing]), np.nan, found.to_numpy())

    def _apply(self, values: Any) -> Any:
        if self.name in _BUILTINS:
            return _summarised(self.name, values, *self.arguments, **self.options)
        return self.function(values, *self.arguments, **self.options)


def tapply(X: Any, INDEX: Any, FUN: Any, *arguments: Any, default: Any = np.nan, **options: Any) -> Any:
    """Apply a function to the values in each cell of one or more groupings.

    Parameters
    ----------
    X : array_like
    INDEX : array_like, or a list, dict or table of them
        Rows with a missing group are left out.
    FUN : function or str
        Python's `sum`, `min`, `max`, `range` and `len` stand for R's, so they follow its rule for missing values.
    *arguments, **options
        Passed to `FUN`, such as ``na_rm=True``.
    default : scalar
        The result in an empty cell.

    Returns
    -------
    Series or DataFrame
        Laid out as by `table`. If `FUN` gives several values, a DataFrame with a row for each cell.

    Examples
    --------
    >>> tapply([1, 2, 6], ["a", "b", "b"], mean).to_dict()
    {'a': 1.0, 'b': 4.0}
    """
    (_, values), *groupings = side_by_side([("X", X), *_groupings(INDEX)])
    factors = [grouping(name or "INDEX", each) for name, each in groupings]
    levels = [
        pd.Index(each.levels, object, name=name or None) for (name, _), each in zip(groupings, factors, strict=True)
    ]
    shape = [len(each) for each in levels]
    cells = cell_numbers([each.codes for each in factors], shape)
    occurring = np.flatnonzero(np.bincount(cells + 1)[1:])
    found = _gathered(_Statistic.of(FUN, arguments, options).by_group("X", values, cells)).set_axis(occurring)
    found = found.reindex(range(math.prod(shape)), fill_value=default)
    if isinstance(found, pd.DataFrame):
        return found.set_axis(levels[0] if len(levels) == 1 else pd.MultiIndex.from_product(levels))
    return labelled_cells(found.to_numpy().reshape(shape), levels, counts=False)


def aggregate(
    x: Any,
    by: Any = None,
    FUN: Any = None,
    *arguments: Any,
    data: Any = None,
    subset: Any = None,
    na_action: str = "na.omit",
    env: Mapping[str, Any] | None = None,
    **options: Any,
) -> pd.DataFrame:
    """Summarise columns by groups.

    Parameters
    ----------
    x : formula, table or array_like
        Such as ``"y ~ a + b"``, ``"cbind(y, z) ~ a"`` or ``". ~ a"``; or the values themselves.
    by : list, dict or table
        The groupings. After a formula, the data.
    FUN, *arguments, **options
        As for `tapply`.
    data, subset, env
        As for `lm`.
    na_action : {"na.omit", "na.pass"}
        With a formula, a row that has any missing value is by default left out of every column.

    Returns
    -------
    DataFrame
        A row for each combination that occurs, with the first grouping varying fastest.

    Examples
    --------
    >>> import formulapi as fp
    >>> aggregate("extra ~ group", fp.data("sleep"), mean)
      group  extra
    0     1   0.75
    1     2   2.33
    """
    statistic = _Statistic.of(FUN, arguments, options)
    x, by = (by, x) if is_formula(by) else (x, by)
    if is_formula(x):
        variables = FormulaVariables(x, table_given(by, data), subset, env)
        columns, groupings = [(name, variables.labelled(each)) for name, each in variables.left], variables.right
        omits = choose("na_action", na_action, ("na.omit", "na.pass")) == "na.omit"
    else:
        if by is None or data is not None or subset is not None:
            raise FormulapiError("aggregate() takes a formula with `data` and `subset`, or values with `by`.")
        columns = columns_of(x) if is_table(x) or np.ndim(x) == 2 else [("x", x if np.ndim(x) else [x])]
        groupings = [(name or f"Group.{place}", each) for place, (name, each) in enumerate(_groupings(by), 1)]
        omits = False
    if not columns:
        raise FormulapiError("There is nothing to summarise. Name the columns on the left of the ~.")
    groupings = side_by_side(columns + groupings)[len(columns) :]
    groups = _group_numbers(groupings, columns if omits else [], len(columns[0][1]))
    numbers, firsts = np.unique(groups, return_index=True)
    parts = [pd.Series(pandas_array(name, each)[firsts[numbers >= 0]], name=name) for name, each in groupings]
    for name, column in columns:
        found = _gathered(statistic.by_group(name, column, groups))
        parts.append(found.add_prefix(f"{name}.") if isinstance(found, pd.DataFrame) else found.rename(name))
    return pd.concat(parts, axis=1).set_axis(pd.RangeIndex(len(parts[0])))


def _groupings(given: Any) -> Named:
    if isinstance(given, Mapping):
        return [(str(name), each) for name, each in given.items()]
    if is_table(given):
        return columns_of(given)
    return [("", each) for each in (given if is_list_of_vectors(given) else [given])]


def _group_numbers(groupings: Named, required: Named, size: int) -> Integers:
    """Numbers that increase with the groupings, the last first; -1 where one of them, or of `required`, is missing."""
    groups, is_missing = np.zeros(size, np.int64), np.zeros(size, bool)
    for name, each in reversed(groupings):
        factor = grouping(name, each)
        is_missing |= factor.codes < 0
        groups = pd.factorize(groups * len(factor.levels) + factor.codes, sort=True)[0]
    for _, column in required:
        is_missing |= np.asarray(pd.isna(column)).reshape(size, -1).any(axis=1)
    if is_missing.all():
        raise FormulapiError("No rows are left to summarise: each has a missing value, or `subset` picks none.")
    return np.where(is_missing, -1, groups)


def _gathered(results: Any) -> pd.Series | pd.DataFrame:
    """One entry for each group or, if the results are vectors, one row."""
    if isinstance(results, np.ndarray):
        return pd.Series(results)
    if not results or not all(isinstance(each, pd.Series | np.ndarray | list | tuple | dict) for each in results):
        return pd.Series(np.fromiter(results, object, len(results))).infer_objects()
    rows = [each if isinstance(each, pd.Series | dict) else enumerate(np.ravel(each), 1) for each in results]
    table = pd.DataFrame([dict(row) for row in rows])
    return table.iloc[:, 0].rename(None) if table.shape[1] == 1 else table
