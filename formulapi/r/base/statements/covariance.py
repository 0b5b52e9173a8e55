"""R's `var`, `cov`, `cor` and `scale`."""

import itertools
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from ...._support.arguments import choose
from ...._support.arrays import Floats
from ...._support.caller import warn
from ...._support.errors import FormulapiError
from ....inference.classical.ranks import ranks_of
from ....tables.names import in_order_of
from ....tables.pairing import aligned, paired_with
from ....vectors.inputs import as_numbers, check_length
from .inputs import as_frame, is_table, numbers_of, pandas_array

_USES = ("everything", "all.obs", "complete.obs", "na.or.complete", "pairwise.complete.obs")
_METHODS = ("pearson", "kendall", "spearman")


def var(x: Any, y: Any = None, na_rm: bool = False, use: str | None = None) -> Any:
    """The variance, with the divisor n - 1 where NumPy has n; of several columns, their covariances.

    Parameters
    ----------
    x, y, use
        As for `cor`.
    na_rm : bool
        Whether to leave out the rows that have a missing value.

    Returns
    -------
    float, DataFrame or ndarray

    Examples
    --------
    >>> var([1, 2, 3, 4, 5])
    2.5
    """
    return cov(x, y, use or ("na.or.complete" if na_rm else "everything"))


def cov(x: Any, y: Any = None, use: str = "everything", method: str = "pearson") -> Any:
    """Covariances between columns, where NumPy's are between rows.

    Parameters
    ----------
    x, y, use, method
        As for `cor`.

    Returns
    -------
    float, DataFrame or ndarray

    Examples
    --------
    >>> cov([1, 2, 3], [2, 4, 9])
    3.5
    """
    return _association(x, y, use, method, is_scaled=False)


def cor(x: Any, y: Any = None, use: str = "everything", method: str = "pearson") -> Any:
    """Correlations between columns.

    Parameters
    ----------
    x, y : vector, matrix or table
        Without `y`, the columns of `x` are compared with each other.
    use : {"everything", "all.obs", "complete.obs", "na.or.complete", "pairwise.complete.obs"}
        A missing value makes its column's results missing, or is an error, or drops its row from all pairs, or
        only from its own. The last is what pandas does.
    method : {"pearson", "kendall", "spearman"}

    Returns
    -------
    float, DataFrame or ndarray
        A number for two vectors, and a DataFrame if columns have names.

    Examples
    --------
    >>> import formulapi as fp
    >>> cor(fp.data("cars")).round(3)
           speed   dist
    speed  1.000  0.807
    dist   0.807  1.000
    """
    if y is None and not is_table(x) and pandas_array("x", x).ndim == 1:
        raise FormulapiError("cor() needs two vectors, or a table or matrix. Pass `y` too.")
    return _association(x, y, use, method, is_scaled=True)


def scale(x: Any, center: Any = True, scale: Any = True) -> Any:
    """Centre each column and divide it by its standard deviation. Missing values stay, and do not count.

    Parameters
    ----------
    x : vector, matrix or table
    center, scale : bool or array_like
        Whether to, or a number for each column. Without centring, the divisor is the root mean square.

    Returns
    -------
    Series, DataFrame or ndarray
        In the shape of `x`. A pandas result has "scaled:center" and "scaled:scale" in its `attrs`.

    Examples
    --------
    >>> scale([1, 2, 3])
    array([-1.,  0.,  1.])
    """
    cells, names, is_vector = _columns("x", x)
    counts, used = np.count_nonzero(~np.isnan(cells), axis=0), {}
    with np.errstate(all="ignore"):
        if center is not False:
            means = np.nansum(cells, axis=0) / counts
            means += np.nan_to_num(np.nansum(cells - means, axis=0) / counts)  # so that a constant leaves exactly 0
            used["scaled:center"] = _by_column("center", center, names, means, 0)
            cells = cells - used["scaled:center"]
        if scale is not False:
            spreads = np.sqrt(np.nansum(cells**2, axis=0) / np.maximum(counts - 1, 1))
            used["scaled:scale"] = _by_column("scale", scale, names, spreads, 1)
            cells = cells / used["scaled:scale"]
    if isinstance(x, pd.Series):
        result = pd.Series(cells[:, 0], x.index, name=x.name, copy=True)
    elif names is not None:
        result = pd.DataFrame(cells, as_frame(x).index, names, copy=True)
    else:
        return np.array(cells[:, 0] if is_vector else cells)
    result.attrs = {name: numbers.tolist() for name, numbers in used.items()}
    return result


def _by_column(name: str, given: Any, names: pd.Index | None, computed: Floats, neutral: float) -> Floats:
    if isinstance(given, bool | np.bool_):
        return computed if given else np.full(len(computed), neutral)
    if names is not None:
        given = in_order_of(names, given, name) if isinstance(given, dict) else aligned(given, names, name, "argument")
    found = as_numbers(name, given).ravel()
    if len(found) != len(computed):
        raise FormulapiError(f"`{name}` must be True, False or a number for each of the {len(computed)} columns.")
    return found


def _columns(name: str, given: Any) -> tuple[Floats, pd.Index | None, bool]:
    """The matrix, its column names, and whether it was a vector."""
    if not is_table(given):
        array = pandas_array(name, given)
        found = numbers_of(name, array)
        return found[:, None] if found.ndim == 1 else found, None, array.ndim == 1
    table = as_frame(given)
    cells = np.empty(table.shape, order="F")
    for place, (label, column) in enumerate(table.items()):
        cells[:, place] = numbers_of(str(label), column)
    return cells, table.columns, False


def _association(x: Any, y: Any, use: str, method: str, is_scaled: bool) -> Any:
    use, method = choose("use", use, _USES), choose("method", method, _METHODS)
    first, rows, is_vector = _columns("x", x)
    second, columns, is_other_vector = (first, rows, is_vector) if y is None else _columns("y", paired_with(x, y, "y"))
    if len(first) != len(second):
        raise FormulapiError(f"`x` and `y` must pair up, but they have {len(first):,} and {len(second):,} rows.")
    check_length("The matrix of all pairs of columns", first.shape[1] * second.shape[1])
    if use in _USES[1:4] and not (complete := ~(np.isnan(first).any(axis=1) | np.isnan(second).any(axis=1))).all():
        if use == "all.obs" or (use == "complete.obs" and not complete.any()):
            which = "Some rows have" if complete.any() else "Every row has"
            raise FormulapiError(f'{which} missing values. Fill them in, or pass use="pairwise.complete.obs".')
        first = first[complete]
        second = first if y is None else second[complete]
    found = _all_pairs(first, second, method, is_scaled)
    if use == "pairwise.complete.obs":
        _fill_pairwise(found, first, second, method, is_scaled)
    elif is_scaled and y is None and len(first) > 1:
        np.fill_diagonal(found, 1)
    if is_vector and is_other_vector:
        return float(found[0, 0])
    return found if rows is None and columns is None else pd.DataFrame(found, rows, columns)


def _fill_pairwise(found: Floats, x: Floats, y: Floats, method: str, is_scaled: bool) -> None:
    """Work out again each pair that has a missing value, on its own complete rows."""
    x_known, y_known = ~np.isnan(x), ~np.isnan(y)
    for i, j in np.argwhere(~np.outer(x_known.all(axis=0), y_known.all(axis=0))):
        if y is x and j < i:
            found[i, j] = found[j, i]
        else:
            rows = x_known[:, i] & y_known[:, j]
            found[i, j] = _all_pairs(x[:, i][rows, None], y[:, j][rows, None], method, is_scaled).item()


def _all_pairs(x: Floats, y: Floats, method: str, is_scaled: bool) -> Floats:
    if len(x) < 2:
        return np.full((x.shape[1], y.shape[1]), np.nan)
    if method != "pearson":
        x, y = (ranks := _ranked(x)), ranks if y is x else _ranked(y)
    with np.errstate(all="ignore"):
        parts = _concordances(x, y) if method == "kendall" else _products(x, y, is_scaled)
        products, x_squares, y_squares = parts
        if not is_scaled:
            return products
        if not (x_squares.all() and y_squares.all()):
            warn("A column is constant, so its correlations are missing.")
        found = np.clip(products / np.sqrt(np.outer(x_squares, y_squares)), -1, 1)
    if y is x:
        np.fill_diagonal(found, np.rint(found.diagonal()))
    return found


def _ranked(columns: Floats) -> Floats:
    return np.reshape([ranks_of(column) for column in columns.T], columns.shape[::-1]).T


def _products(x: Floats, y: Floats, is_scaled: bool) -> tuple[Floats, Floats, Floats]:
    """The covariances, and the variances of each side."""

    def centred(columns: Floats) -> Floats:
        shifted = columns - columns[0]  # exactly zero for a constant
        if is_scaled:  # by a power of two, so that squares neither overflow nor vanish
            shifted *= 0.5 ** np.frexp(np.maximum(shifted.max(axis=0), -shifted.min(axis=0)))[1]
        shifted -= shifted.mean(axis=0)
        return shifted

    left, divisor = centred(x), len(x) - 1
    right = left if y is x else centred(y)
    x_squares, y_squares = (np.einsum("ij,ij->j", each, each) / divisor for each in (left, right))
    return left.T @ right / divisor, x_squares, y_squares


def _concordances(x: Floats, y: Floats) -> tuple[Floats, Floats, Floats]:
    """Over ordered pairs of rows: the concordant less the discordant, and those not tied on each side."""

    def untied(column: Floats) -> float:
        ties = np.unique(column, return_counts=True)[1].astype(float)
        return np.nan if np.isnan(column).any() else len(column) ** 2 - ties @ ties

    left, right = (np.array([untied(column) for column in each.T]) for each in (x, y))
    found = np.sqrt(np.outer(left, right))
    for i, j in itertools.product(range(len(left)), range(len(right))):
        if y is x and j <= i:
            found[i, j] = found[j, i]
        elif found[i, j] > 0:
            found[i, j] = np.rint(found[i, j] * stats.kendalltau(x[:, i], y[:, j]).statistic)
    return found, left, right
