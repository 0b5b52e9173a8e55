"""R's random functions, on one shared stream that gives R's numbers for R's seeds."""

import copy
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd

from .._support.arguments import choose
from .._support.arrays import Floats, Integers
from .._support.errors import FormulapiError
from ..tables.names import in_order_of, names_of, places_among
from ..tables.pairing import is_numbered
from ..vectors.inputs import as_count, as_number, as_numbers, as_switch, as_vector, recycled, refuse_where
from . import rejection, sampling, variates
from .recycling import check_paired
from .stream import Stream

MAX_POPULATION = 4.5e15
MAX_WEIGHTS = 1_000_000
MAX_WEIGHTS_TIMES_DISTINCT_DRAWS = 2_000_000_000

_stream = Stream()
if sys.platform != "win32":
    os.register_at_fork(before=_stream.count_fork, after_in_child=_stream.branch)


def set_seed(
    seed: float | None,
    kind: str | None = None,
    normal_kind: str | None = None,
    sample_kind: str | None = None,
) -> None:
    """Start the random stream where R's ``set.seed`` starts it. NumPy's own stream is not touched.

    Each process forked afterwards gets a stream of its own, fixed by the seed and the order of the forks.

    Parameters
    ----------
    seed : int or None
        Within ±2,147,483,647. None starts from entropy, as the stream does before any seed is set.
    kind, normal_kind : str, optional
        Only R's defaults, ``"Mersenne-Twister"`` and ``"Inversion"``.
    sample_kind : {"Rejection", "Rounding"}, optional
        ``"Rounding"`` gives the samples of R before 3.6, which older books print. As in R, the
        choice lasts until it is changed.

    Examples
    --------
    >>> set_seed(1)
    >>> sample(392, 5)
    array([324, 167, 129, 299, 270])
    """
    start = None if seed is None else int(as_number("seed", seed))
    if start is not None and abs(start) >= 2**31:
        raise FormulapiError(f"`seed` must lie within ±{2**31 - 1:,}, as in R, not {seed}.")
    if kind is not None:
        choose("kind", kind, ("Mersenne-Twister", "default"))
    if normal_kind is not None:
        choose("normal_kind", normal_kind, ("Inversion", "default"))
    if sample_kind is not None:
        _stream.rounding = choose("sample_kind", sample_kind, ("Rejection", "Rounding", "default")) == "Rounding"
    _stream.seed(start)


@contextmanager
def seeded(seed: float | None) -> Iterator[None]:
    """With a seed, the stream starts there, and afterwards goes on from where it was."""
    if seed is None:
        yield
        return
    before = copy.deepcopy(vars(_stream))
    set_seed(seed)
    try:
        yield
    finally:
        vars(_stream).update(before)


def runif(n: Any, min: Any = 0, max: Any = 1) -> Floats:
    """Draw uniform numbers from R's stream.

    Parameters
    ----------
    n : int or array_like
        How many, up to 50 million; of a vector, its length.
    min, max : float or array_like
        The limits, recycled. A missing limit gives NaN.

    Returns
    -------
    ndarray

    Examples
    --------
    >>> set_seed(1)
    >>> runif(3).round(7)
    array([0.2655087, 0.3721239, 0.5728534])
    """
    count = _how_many(n)
    check_paired(min=min, max=max)
    low, high = _parameter("min", min, count), _parameter("max", max, count)
    for name, limit in (("min", low), ("max", high)):
        refuse_where(np.isinf(limit), limit, f"`{name}` must be finite")
    refuse_where(high < low, high, "`max` must be at least `min`")
    drawn = high > low
    values = np.zeros(count)
    values[drawn] = _stream.uniforms(int(np.count_nonzero(drawn)))
    return low + (high - low) * values


def rnorm(n: Any, mean: Any = 0, sd: Any = 1) -> Floats:
    """Draw normal numbers from R's stream.

    Parameters
    ----------
    n : int or array_like
        How many, up to 50 million; of a vector, its length.
    mean, sd : float or array_like
        Recycled. A missing one gives NaN.

    Returns
    -------
    ndarray

    Examples
    --------
    >>> set_seed(1)
    >>> rnorm(3).round(7)
    array([-0.6264538,  0.1836433, -0.8356286])
    """
    count = _how_many(n)
    check_paired(mean=mean, sd=sd)
    centre, spread = _parameter("mean", mean, count), _parameter("sd", sd, count)
    refuse_where((spread < 0) | np.isinf(spread), spread, "`sd` must be finite and 0 or more")
    drawn = (spread > 0) & np.isfinite(centre)
    values = np.zeros(count)
    values[drawn] = _stream.normals(int(np.count_nonzero(drawn)))
    return centre + spread * values


def rexp(n: Any, rate: Any = 1) -> Floats:
    """Draw exponential numbers from R's stream.

    Parameters
    ----------
    n : int or array_like
        How many, up to 50 million; of a vector, its length.
    rate : float or array_like
        One over the mean, recycled.

    Returns
    -------
    ndarray

    Examples
    --------
    >>> set_seed(1)
    >>> rexp(3).round(7)
    array([0.7551818, 1.1816428, 0.1457067])
    """
    rates = _parameter("rate", rate, _how_many(n))
    refuse_where(~(np.isfinite(rates) & (rates > 0)), rates, "`rate` must be finite and positive")
    return 1 / rates * _stream.exponentials(rates.size)


def rbinom(n: Any, size: Any, prob: Any) -> Integers:
    """Draw binomial counts from R's stream.

    Parameters
    ----------
    n : int or array_like
        How many, up to 50 million; of a vector, its length.
    size, prob : float or array_like
        The number of trials and the chance of success, recycled. The variance may be up to 25 million.

    Returns
    -------
    ndarray

    Examples
    --------
    >>> set_seed(1)
    >>> rbinom(5, 10, 0.5)
    array([4, 4, 5, 7, 4])
    """
    count = _how_many(n)
    check_paired(size=size, prob=prob)
    trials, chance = _parameter("size", size, count), _parameter("prob", prob, count)
    whole = (trials >= 0) & (trials < 2**31 - 1) & (trials == np.floor(trials))
    refuse_where(~whole, trials, f"`size` must be a whole number from 0 to {2**31 - 2:,}")
    refuse_where(~((chance >= 0) & (chance <= 1)), chance, "`prob` must lie from 0 to 1")
    rarer = trials * np.minimum(chance, 1 - chance)
    variance, most = trials * chance * (1 - chance), rejection.BINOMIAL_VARIANCE_LIMIT
    refuse_where(variance > most, variance, f"For R's numbers, size * prob * (1 - prob) must be at most {most:g}")
    counts, drawn = (trials * chance).astype(np.int64), rarer > 0
    counts[drawn] = variates.binomials(_stream, trials[drawn], chance[drawn])
    return counts


def rpois(n: Any, lambda_: Any) -> Integers:
    """Draw Poisson counts from R's stream.

    Parameters
    ----------
    n : int or array_like
        How many, up to 50 million; of a vector, its length.
    lambda_ : float or array_like
        The mean, recycled. At most 1e15.

    Returns
    -------
    ndarray

    Examples
    --------
    >>> set_seed(1)
    >>> rpois(5, 3)
    array([2, 2, 3, 5, 2])
    """
    means = _parameter("lambda_", lambda_, _how_many(n))
    refuse_where(~((means >= 0) & (means <= 1e15)), means, "`lambda_` must be 0 or more, and at most 1e15")
    counts = np.zeros(means.size, dtype=np.int64)
    counts[means > 0] = variates.poissons(_stream, means[means > 0])
    return counts


def sample(x: Any, size: Any = None, replace: bool = False, prob: Any = None) -> np.ndarray:
    """Draw a sample or a permutation from R's stream.

    Parameters
    ----------
    x : int or array_like
        The values to draw from. As in R, a single number n of 1 or more stands for 1, ..., n.
    size : int, optional
        How many, up to 50 million; by default as many as `x` has. A fraction is dropped.
    replace : bool
        Whether a value can be drawn again.
    prob : array_like, optional
        A weight for each value, by name if it is labelled with the values; see `sample_int`.

    Returns
    -------
    ndarray

    Examples
    --------
    >>> set_seed(1)
    >>> sample(["heads", "tails"], 4, replace=True).tolist()
    ['heads', 'tails', 'heads', 'heads']
    """
    values, rows, names = as_vector("x", x), names_of(x), names_of(prob)
    is_by_row = names is not None and (is_numbered(names) or (rows is not None and names.isin(rows).all()))
    if names is None or is_by_row or (places_among(values, names) < 0).all():
        check_paired(x=x, prob=prob)
    else:
        prob = in_order_of(pd.Index(values), prob, "prob")
    if len(values) == 1 and values.dtype.kind in "iuf" and 1 <= values[0] < np.inf:
        return sample_int(values[0], size, replace, prob)
    return np.asarray(values[sample_int(len(values), size, replace, prob) - 1])


def sample_int(n: Any, size: Any = None, replace: bool = False, prob: Any = None) -> Integers:
    """Draw whole numbers from 1 to `n` from R's stream.

    Parameters
    ----------
    n : int
        Up to 4.5e15.
    size : int, optional
        How many, up to 50 million; by default `n`. A fraction is dropped.
    replace : bool
        Whether a number can be drawn again.
    prob : array_like, optional
        `n` weights, which need not sum to 1. At most a million, and without replacement `n` times
        `size` is at most 2e9.

    Returns
    -------
    ndarray

    Examples
    --------
    >>> set_seed(1)
    >>> sample_int(5)
    array([1, 4, 3, 5, 2])
    """
    population = as_number("n", n)
    if not 0 <= population <= MAX_POPULATION:
        raise FormulapiError(f"Can sample from 0 to {MAX_POPULATION:g} values, not {population:g}.")
    items = int(population)
    if items != population > sampling.LARGE_POPULATION:
        raise FormulapiError(f"R does not round a population as large as {population}. Give a whole number.")
    count = as_count("size", items if size is None else size)
    replace = as_switch("replace", replace)
    if count and not items:
        raise FormulapiError("There are no values to sample from. Give at least one.")
    if count > items and not replace:
        raise FormulapiError(f"Cannot take {count:,} of {items:,} values. Take fewer, or set replace=True.")
    if prob is not None:
        shares = _shares(prob, items)
        if replace:
            return sampling.weighted(_stream, shares, count) + 1
        _check_distinct_draws(shares, count)
        return sampling.weighted_distinct(_stream, shares, count) + 1
    return (_stream.below(items, count) if replace else sampling.distinct(_stream, items, count)) + 1


def on_stream(draw: Callable[..., Floats], n: Any, **parameters: Any) -> Floats:
    """What `draw` makes of the stream and of the parameters, recycled to the count that `n` stands for."""
    count = _how_many(n)
    check_paired(**parameters)
    with np.errstate(all="ignore"):
        return draw(_stream, *(_parameter(name, value, count) for name, value in parameters.items()))


def _how_many(n: Any) -> int:
    if isinstance(n, int | float) or n is None:
        return as_count("n", n)
    length = len(as_vector("n", n))
    return as_count("n", n if length == 1 else length)


def _parameter(name: str, value: Any, count: int) -> Floats:
    numbers = as_numbers(name, value).ravel(order="F")
    if count and not numbers.size:
        raise FormulapiError(f"`{name}` is empty. Give at least one number.")
    return recycled(numbers, count)


def _shares(prob: Any, items: int) -> Floats:
    weights = as_numbers("prob", prob).ravel(order="F")
    if weights.size != items:
        raise FormulapiError(f"`prob` has {weights.size:,} weights for {items:,} values. Give one for each.")
    if items > MAX_WEIGHTS:
        raise FormulapiError(f"`prob` has {items:,} weights; the limit is {MAX_WEIGHTS:,}. Use numpy.random.")
    refuse_where(~np.isfinite(weights) | (weights < 0), weights, "`prob` must be finite and 0 or more")
    # Summed in order, not pairwise: the last bit decides which cells of the alias table are short.
    with np.errstate(over="ignore"):
        total = np.cumsum(weights)[-1] if items else 0
    if not 0 < total < np.inf:
        raise FormulapiError(f"`prob` must have a positive, finite sum, not {total:g}.")
    return weights / total


def _check_distinct_draws(shares: Floats, count: int) -> None:
    if count > (possible := np.count_nonzero(shares)):
        raise FormulapiError(
            f"Cannot take {count:,} values when `prob` is positive for only {possible:,}. "
            "Take fewer, or set replace=True."
        )
    if shares.size * count > MAX_WEIGHTS_TIMES_DISTINCT_DRAWS:
        raise FormulapiError(
            f"Without replacement, the limit for {shares.size:,} weights is "
            f"{MAX_WEIGHTS_TIMES_DISTINCT_DRAWS // shares.size:,} draws. Take fewer, or use numpy.random."
        )
