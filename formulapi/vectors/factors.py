"""R's factors, as pandas Categoricals whose levels are text."""

from collections.abc import Iterable
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from .._support.arguments import whole_number
from .._support.arrays import Integers
from .._support.errors import FormulapiError, listing
from .._support.pandas_objects import index_of
from ..evaluate.expression import blamed_on
from ..evaluate.kernels import recoding, reference_first
from ..tables import values as r_values
from ..tables.categorical import TextCategorical
from ..tables.collation import sort_text
from ..tables.levels import label_of, places_in
from .inputs import as_count, as_switch, as_vector, check_length

Factor: TypeAlias = pd.Categorical | pd.Series


def factor(
    x: Any = (), levels: Any = None, labels: Any = None, exclude: Any = None, ordered: bool | None = None
) -> Factor:
    """Make a factor. As in R its levels are text, and both ``== "4"`` and ``== 4`` find the level "4".

    Parameters
    ----------
    x : array_like
        The values. Missing ones stay missing.
    levels : array_like, optional
        The values that count, in order; any other becomes missing. By default the distinct values,
        sorted as R sorts them in en_US.
    labels : array_like or str, optional
        A name for each level, where equal names merge levels, or one stem to be numbered.
    exclude : array_like, optional
        Values to leave out of the levels.
    ordered : bool, optional
        Whether the levels are ordered. By default only if `x` is.

    Returns
    -------
    Categorical or Series
        A Series with the same index if `x` is one.

    Examples
    --------
    >>> levels(factor(["b", "A", "a"]))
    ['a', 'A', 'b']
    >>> factor([1, 0, 1], labels=["no", "yes"]).tolist()
    ['yes', 'no', 'yes']
    """
    # NumPy would turn nullable integers into floats, which merges long identifiers.
    is_nullable = isinstance(getattr(x, "dtype", None), pd.api.extensions.ExtensionDtype)
    values = pd.array(x) if is_nullable else as_vector("x", x)
    codes, distinct = _factorize(values)
    offered = _sorted_levels(distinct) if levels is None else [v for v in as_vector("levels", levels) if not pd.isna(v)]
    spellings = {level: label_of(level) for level in offered}

    def spelled(items: Iterable[Any]) -> list[str]:
        """A value is the level that it equals, as True is 1."""
        return [spellings.get(item) or label_of(item) for item in items]

    names = None if labels is None else [None if pd.isna(v) else label_of(v) for v in as_vector("labels", labels)]
    is_ordered = getattr(values, "ordered", False) if ordered is None else as_switch("ordered", ordered)
    with blamed_on("factor"):
        kept, result = recoding(_as_text(offered), names, spelled(as_vector("exclude", exclude)), is_ordered)
    places = np.append(places_in(spelled(distinct), kept), np.int32(-1))
    return labelled_like(x, as_categorical(result).take(places[codes], allow_fill=True))


def ordered(x: Any = (), levels: Any = None, labels: Any = None, exclude: Any = None) -> Factor:
    """`factor` with ``ordered=True``. A model codes such a factor by polynomial contrasts.

    Examples
    --------
    >>> ordered(["high", "low"], levels=["low", "high"]).max()
    'high'
    """
    return factor(x, levels, labels, exclude, ordered=True)


def gl(n: int, k: int, length: int | None = None, labels: Any = None, ordered: bool = False) -> pd.Categorical:
    """Make a factor of a regular pattern.

    Parameters
    ----------
    n, k : int
        The number of levels, and how many times in a row each appears.
    length : int, optional
        The length of the result, up to 50 million; by default ``n * k``.
    labels : array_like, optional
        A name for each level; by default 1 to `n`.
    ordered : bool
        Whether the levels are ordered.

    Returns
    -------
    Categorical

    Examples
    --------
    >>> gl(2, 2, 6, labels=["Ctl", "Trt"]).tolist()
    ['Ctl', 'Ctl', 'Trt', 'Trt', 'Ctl', 'Ctl']
    """
    n, k = as_count("n", n), as_count("k", k)
    length = n * k if length is None else as_count("length", length)
    check_length("`gl`", length)
    if length and not n * k:
        raise FormulapiError("`n` and `k` must be at least 1 to fill a `length`.")
    names = _as_text(range(1, n + 1) if labels is None else as_vector("labels", labels))
    if len(set(names)) != len(names) or len(names) < n:
        raise FormulapiError(f"`labels` must give {n} different names, not {listing(names)}.")
    return TextCategorical.from_codes(np.arange(length) // k % n, names, as_switch("ordered", ordered))


def relevel(x: Factor, ref: str | int) -> Factor:
    """Move a level to the front, to make it a model's baseline.

    Parameters
    ----------
    x : Categorical or Series
        An unordered factor.
    ref : str or int
        The level's name or, as in R, its position counted from 1.

    Returns
    -------
    Categorical or Series

    Examples
    --------
    >>> levels(relevel(factor(["a", "b", "c"]), ref="c"))
    ['c', 'a', 'b']
    """
    values = as_vector("x", x)
    if not isinstance(values, pd.Categorical):
        raise FormulapiError("`relevel` needs an unordered factor. Pass factor(x, ordered=False).")
    reference = ref if isinstance(ref, str) else whole_number("ref", ref)
    with blamed_on("relevel"):
        order = reference_first(_as_text(values.categories), values.ordered, reference)
    return labelled_like(x, values.reorder_categories(values.categories[order]))


def levels(x: Any) -> list[str] | None:
    """The levels of a factor.

    Parameters
    ----------
    x : Categorical or Series

    Returns
    -------
    list of str or None
        None, like R's NULL, if `x` is not a factor.

    Examples
    --------
    >>> levels(factor([10, 2, 2]))
    ['2', '10']
    """
    values = as_vector("x", x)
    return _as_text(values.categories) if isinstance(values, pd.Categorical) else None


def _as_text(values: Iterable[Any]) -> list[str]:
    return [label_of(value) for value in values]


def _factorize(values: np.ndarray | pd.Categorical) -> tuple[Integers, np.ndarray | pd.Categorical]:
    try:
        return pd.factorize(values)
    except TypeError as error:
        raise FormulapiError("A factor is made of single values, not of lists. Flatten them with c().") from error


def _sorted_levels(distinct: np.ndarray | pd.Categorical) -> list[Any]:
    if isinstance(distinct, pd.Categorical):
        return list(distinct.sort_values())
    if pd.api.types.infer_dtype(distinct) in ("string", "mixed", "mixed-integer"):
        return sort_text(set(_as_text(distinct)))
    # Numbers that agree to 15 digits have one name, and so are one level.
    return list({label_of(value): value for value in np.sort(distinct)}.values())


def as_categorical(value: r_values.Factor) -> pd.Categorical:
    return TextCategorical.from_codes(value.codes, index_of(value.levels), value.is_ordered)


def labelled_like(x: Any, values: pd.Categorical | np.ndarray) -> Factor | np.ndarray:
    return pd.Series(values, index=x.index, name=x.name) if isinstance(x, pd.Series) else values
