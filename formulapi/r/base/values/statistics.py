"""Further functions of R that regression scripts call: cross-tables, simulated data and a search on one line."""

import dataclasses
from collections.abc import Callable, Mapping
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import minimize_scalar

from ...._support.errors import FormulapiError
from ....probability.random import rnorm, runif, sample_int
from ....vectors.factors import factor
from ....vectors.inputs import as_count
from ..statements.formulas import FormulaVariables
from ..statements.groups import tapply
from ..statements.tabulation import table
from .algebra import as_table, eigen
from .attributes import length
from .cells import Cells, cells_of, entries, is_factor, is_list, joined
from .frames import split
from .loops import lapply
from .reductions import colSums, rowSums, sum_
from .subscripts import pick
from .vectors import by_position, unlist


def xtabs(formula: str, data: Any = None, *, subset: Any = None, env: Mapping[str, Any] | None = None) -> Any:
    """Count the rows in each cell of the variables on the right of a formula, or sum the one on its left.

    Examples
    --------
    >>> xtabs("n ~ g", {"g": ["a", "b", "a"], "n": [1, 2, 3]})
    g
    a b
    4 2
    """
    variables = FormulaVariables(formula, data, subset, env)
    if not variables.left:
        return table(**dict(variables.right))
    if len(variables.left) > 1 or len(variables.right) > 2:
        raise FormulapiError("xtabs sums one variable over one or two others. For more, use pandas' pivot_table.")
    return as_table(tapply(variables.left[0][1], dict(variables.right), sum, default=0, na_rm=True))


def margin_table(x: Any, margin: Any = None) -> Any:
    """The totals of a two-way table's rows (1) or columns (2), or of all its cells.

    Examples
    --------
    >>> margin_table(np.array([[1, 2], [3, 4]]), 1)
    array([3., 7.])
    """
    if margin is None:
        return sum_(x)
    if np.ndim(margin) or margin not in (1, 2):
        raise FormulapiError("`margin` must be 1 for rows or 2 for columns.")
    totals = cells_of((rowSums if margin == 1 else colSums)(x))
    return dataclasses.replace(totals, is_table=cells_of(x).is_table).plain()


def stack(x: Any) -> pd.DataFrame:
    """The vectors of a dict, or a table's columns that are not factors, as `values` and the factor `ind`.

    Examples
    --------
    >>> stack({"b": (1, 2), "a": 3}).ind.tolist()
    ['b', 'b', 'a']
    """
    parts = {name: values for name, each in entries(x) if not is_factor(values := cells_of(each).values)}
    groups = np.repeat(np.array(list(parts), object), [len(each) for each in parts.values()])
    return pd.DataFrame({"values": joined(list(parts.values())), "ind": factor(groups, list(parts))})


def by(data: Any, INDICES: Any, FUN: Callable[[Any], Any]) -> Any:
    """The function of the rows in each level of a grouping: a dict, or a Series if each gives one number.

    Examples
    --------
    >>> by((1, 2, 3), ("a", "b", "a"), sum_).tolist()
    [4.0, 2.0]
    """
    found = lapply(split(data, INDICES), lambda group: FUN(group) if np.size(group) else np.nan)
    return unlist(lapply(found, float)) if all(isinstance(each, Real) for each in found.values()) else found


def sample_of(x: Any, size: Any = None, replace: bool = False, prob: Any = None) -> Any:
    """`sample` that keeps a factor's levels and a vector's names, and also takes a list or a table's columns.

    Examples
    --------
    >>> sample_of(pd.Categorical(["a"], ["a", "b"])).categories.tolist()
    ['a', 'b']
    """
    is_count = not is_list(x) and np.size(x) == 1 and cells_of(x).values.dtype.kind in "iuf" and np.all(x >= 1)
    places = sample_int(x if is_count else length(x), size, replace, by_position(prob))
    return pick(places, ...) if is_count else pick(x, places)


def mvrnorm(n: int = 1, mu: Any = 0, Sigma: Any = 1) -> Any:
    """Draws from a multivariate normal on R's stream, by the covariance's eigenvectors (Ripley 1987, section 4.2).

    Examples
    --------
    >>> mvrnorm(5, (0, 0), np.eye(2)).shape
    (5, 2)
    """
    n, means, parts = as_count("n", n), cells_of(mu), eigen(Sigma)
    if len(means.values) != len(parts["values"]) or parts["values"][-1] < -1e-6 * abs(parts["values"][0]):
        raise FormulapiError("`Sigma` must be a covariance matrix with a row for each of `mu`.")
    normals = rnorm(n * len(means.values)).reshape((n, len(means.values)), order="F")
    draws = means.numbers().ravel() + (normals * np.sqrt(parts["values"].clip(0))) @ parts["vectors"].T
    names = cells_of(Sigma).names[0] if means.flat_names is None else means.flat_names
    return (Cells.vector(draws[0], names) if n == 1 else Cells(draws.ravel("F"), draws.shape, (None, names))).plain()


def jitter(x: Any, factor: float = 1, amount: float | None = None) -> Any:
    """Add uniform noise from R's stream, by default of up to a fifth of the least gap between values.

    Examples
    --------
    >>> jitter((1, 2, 2)).round()
    array([1., 2., 2.])
    """
    cells = cells_of(x)
    numbers = cells.numbers().ravel(order="F")
    known = numbers[np.isfinite(numbers)]
    spread = np.ptp(known) or abs(known[0]) or 1
    if amount is None:
        distinct = np.unique(known.round(3 - int(np.floor(np.log10(spread)))))
        amount = factor / 5 * abs(np.diff(distinct).min() if len(distinct) > 1 else (distinct[0] or spread) / 10)
    amount = amount or factor * spread / 50
    return cells.holding(numbers + runif(len(numbers), -amount, amount)).plain()


def optimize(f: Callable[[float], Any], interval: Any) -> dict[str, float]:
    """A local `minimum` of a function on an interval, and the `objective` there, by Brent (1973) at R's tolerance.

    Examples
    --------
    >>> round(optimize(lambda x: (x - 1) ** 2, (0, 3))["minimum"], 3)
    1.0
    """
    ends, tolerance = cells_of(interval).numbers(), np.finfo(float).eps ** 0.25
    found = minimize_scalar(f, bounds=(ends.min(), ends.max()), method="bounded", options={"xatol": tolerance})
    return {"minimum": float(found.x), "objective": float(found.fun)}
