"""The bootstrap of any statistic (Davison and Hinkley 1997)."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, get_args

import numpy as np
import pandas as pd
from scipy import special

from ..._support import limits
from ..._support.arguments import choose, whole_number
from ..._support.arrays import Floats, Integers, read_only, rows_by_group
from ..._support.errors import FormulapiError, listing
from ..._support.progress import progress
from ...frame.call import call_text
from ...probability.random import sample_int
from ...report.figures import canvas
from ...report.layout import number_grid
from ...report.printout import Part, TablePrintout
from ...tables.collation import sort_text
from ...tables.pairing import aligned
from ..classical.samples import refuse_idle

Simulation = Literal["ordinary", "balanced", "permutation", "parametric"]
_TITLES: dict[Simulation, str] = {
    "ordinary": "ORDINARY NONPARAMETRIC BOOTSTRAP",
    "parametric": "PARAMETRIC BOOTSTRAP",
    "balanced": "BALANCED BOOTSTRAP",
    "permutation": "DATA PERMUTATION",
}
StatisticType = Literal["i", "f", "w"]
_AT_ONCE = 1_000_000


@dataclass(frozen=True, eq=False)
class Scheme:
    """The strata within which rows are resampled, from R's stream in R's order, and how a statistic takes them."""

    stype: str  # the statistic takes "i"ndices, "f"requencies or "w"eights
    strata: Integers  # of each row, numbered from 0

    @property
    def stratum_sizes(self) -> Integers:
        """The size of each row's stratum."""
        return np.bincount(self.strata)[self.strata]

    def argument_for(self, rows: Integers) -> Integers | Floats:
        """The statistic's second argument for a resample of these rows, which count from 0."""
        if self.stype == "i":
            return np.add(rows, 1, dtype=np.int64)
        counts = np.bincount(rows, minlength=len(self.strata))
        return counts if self.stype == "f" else counts / np.bincount(self.strata, counts)[self.strata]

    def draw(self, sim: str, count: int) -> Integers:
        """The rows of `count` resamples, one in each row of the result."""
        drawn = np.empty((len(self.strata), count), np.min_scalar_type(len(self.strata)))
        for members in rows_by_group(self.strata):
            size = len(members)
            if size == 1:
                drawn[members] = members
            elif sim == "balanced":
                drawn[members] = members[(sample_int(size * count) - 1) % size].reshape(count, size).T
            elif sim == "permutation":
                for resample in range(count):
                    drawn[members, resample] = members[sample_int(size) - 1]
            else:  # R draws the first row of every resample, then the second, and so on
                for some in np.array_split(members, min(size, -(-size * count // _AT_ONCE))):
                    drawn[some] = members[sample_int(size, len(some) * count, True) - 1].reshape(-1, count)
        return np.ascontiguousarray(drawn.T)


@dataclass(frozen=True, eq=False, repr=False)
class Boot(TablePrintout):
    """The result of `boot`.

    Attributes
    ----------
    t0 : ndarray
        The statistics of the data.
    t : ndarray
        Those of the resamples, one in each row.
    R, sim
        As they were given.
    """

    t0: Floats
    t: Floats
    R: int
    sim: Simulation
    _call: str
    _names: tuple[str, ...]  # of the statistics, if they have any
    _scheme: Scheme
    _rows: Integers | None  # of each resample
    _statistic: Callable[[Any], Any] | None  # of the second argument alone

    def to_frame(self) -> pd.DataFrame:
        """The original value, the bias and the standard error of each statistic. Missing replicates are left out."""
        replicates = pd.DataFrame(self.t, columns=[f"t{number}*" for number in range(1, len(self.t0) + 1)])
        with np.errstate(invalid="ignore"):
            columns = {"original": self.t0, "bias": replicates.mean() - self.t0, "std. error": replicates.std()}
        return pd.DataFrame(columns)

    def plot(self, index: int = 1, *, ax: Any = None) -> Any:
        """Draw a histogram and a normal quantile plot of the replicates of one statistic, counted from 1."""
        place = whole_number("index", index, 1, len(self.t0)) - 1
        if len(np.unique(values := self.t[np.isfinite(self.t[:, place]), place])) < 2:
            raise FormulapiError("The replicates do not vary, so there is nothing to draw. Check the statistic.")
        return plot_replicates(values, self.t0[place], ax)

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_statistic": None}  # it holds the data, and may be a lambda

    def _parts(self) -> list[Part]:
        title = _TITLES[self.sim]
        if self._scheme.strata.any():
            title = f"STRATIFIED {title.removeprefix('ORDINARY NONPARAMETRIC ')}"
        table, is_lost = self.to_frame(), np.isnan(self.t).all(axis=0)
        grid = number_grid(table[~is_lost].set_axis(["original", " bias  ", " std. error"], axis=1))
        lost = [f"WARNING: All values of {name} are NA" for name in table.index[is_lost]]
        return [f"\n{title}\n\n\nCall:\n{self._call}\n\n\nBootstrap Statistics :", grid, *lost]


def boot(
    data: Any,
    statistic: Callable[..., Any],
    R: int,
    sim: Simulation = "ordinary",
    stype: StatisticType = "i",
    strata: Any = None,
    *,
    m: int = 0,
    ran_gen: Callable[[Any, Any], Any] | None = None,
    mle: Any = None,
    **arguments: Any,
) -> Boot:
    """Bootstrap a statistic of your own, as R's `boot` does. After `set_seed`, the resamples are R's.

    Parameters
    ----------
    data : table or array
        Its rows are resampled. If their labels are row numbers in another order, the statistic sees them renumbered.
    statistic : function
        Of the data and a resample; it returns one or several numbers, which go by their labels if they have any. The
        resample's positions count from 1, as `sample`'s do, so write `lambda d, i: f(d.iloc[i - 1])`.
    R : int
        The number of resamples.
    sim : {"ordinary", "parametric", "balanced", "permutation"}
        With "parametric", the statistic is of `ran_gen(data, mle)` alone.
    stype : {"i", "f", "w"}
        Whether the statistic gets positions, each row's frequency, or weights that sum to 1 in each stratum.
    strata : array, optional
        Resample within these groups.
    m : int
        Give the statistic a third argument: this many further positions, for the errors of predictions.
    ran_gen, mle : optional
        The function that simulates data for a parametric bootstrap, and its second argument.
    **arguments
        Passed on to the statistic.

    Examples
    --------
    >>> import formulapi as fp
    >>> fp.set_seed(1)
    >>> result = fp.boot(fp.data("cars"), lambda d, i: fp.lm("dist ~ speed", d.iloc[i - 1]).coef, 999)
    >>> result.to_frame().round(3)
         original   bias  std. error
    t1*   -17.579  0.150       5.704
    t2*     3.932 -0.015       0.413
    """
    call = call_text(boot, locals(), arguments)
    count, sim = whole_number("R", R, 1, limits.BOOT_DRAWS), choose("sim", sim, _TITLES)
    if not callable(statistic):
        raise FormulapiError("`statistic` must be a function, such as lambda d, i: d.iloc[i - 1].mean().")
    if (ran_gen is None) == (sim == "parametric"):
        raise FormulapiError('sim="parametric" and `ran_gen`, the function that simulates data, go together.')
    if (m := whole_number("m", m, 0)) and (sim != "ordinary" or strata is not None):
        raise FormulapiError(
            "`m` goes only with the ordinary bootstrap, without strata. Draw further rows with sample."
        )
    if ran_gen is not None:
        refuse_idle('with sim="parametric"', strata=strata is not None)
        first = statistic(data, **arguments)
        original = _numbers(first)
        values = _replicates(lambda _: _like(first, statistic(ran_gen(data, mle), **arguments)), count, len(original))
        return Boot(original, values, count, sim, call, _names(first), Scheme("i", np.zeros(0, int)), None, None)
    if isinstance(data, dict | str) or not hasattr(data, "__len__") or not len(data):
        raise FormulapiError("`data` must be a table or an array with some rows. For a dict, use pandas.DataFrame.")
    if len(data) * count > limits.BOOT_DRAWS:
        raise FormulapiError(f"Rows times `R` may be at most {limits.BOOT_DRAWS:,}. Lower `R`.")
    scheme = Scheme(choose("stype", stype, get_args(StatisticType)), _strata(strata, data))
    of_resample = functools.partial(statistic, _indexable(data), **arguments)
    rows = scheme.draw(sim, count)
    further = sample_int(len(data), m * count, True).reshape(m, count).T

    def value(resample: Integers, more: Integers) -> Any:
        return of_resample(scheme.argument_for(resample), *[more] * bool(m))

    try:
        first = value(np.arange(len(data)), np.ones(m, int))
    except (IndexError, KeyError) as error:
        raise FormulapiError(
            f"The statistic failed with {type(error).__name__}: {error!s:.80}. "
            "Its positions count from 1: take rows with d.iloc[i - 1], or x[i - 1] of a NumPy array."
        ) from error
    except TypeError as error:
        raise FormulapiError(
            f"The statistic failed: {error!s:.200}. It gets the data, the resample, and any argument that boot lacks."
        ) from error
    original = _numbers(first)
    values = _replicates(lambda draw: _like(first, value(rows[draw], further[draw])), count, len(original))
    again = None if m else lambda argument: _like(first, of_resample(argument))
    return Boot(original, values, count, sim, call, _names(first), scheme, rows, again)


def _names(first: Any) -> tuple[str, ...]:
    return tuple(map(str, first.index)) if isinstance(first, pd.Series) and first.index.dtype.kind == "O" else ()


def _like(first: Any, result: Any) -> Any:
    """A resample's `result`, with whatever has labels in the order of the data's own result."""
    if isinstance(first, list | tuple) and isinstance(result, list | tuple) and len(first) == len(result):
        return list(map(_like, first, result))
    if not isinstance(first, pd.Series | pd.DataFrame) or np.shape(result) != first.shape or first.size == 1:
        return result
    for axis, (wanted, own) in enumerate(zip(first.axes, getattr(result, "axes", ()), strict=False)):
        if not own.equals(wanted):
            if not (own.is_unique and wanted.is_unique and wanted.isin(own).all()):
                raise FormulapiError(
                    f"The statistic is labelled {listing(wanted)} for the data, but {listing(own)} for a resample. "
                    "Have it return the same labels each time, or its .to_numpy() to go by position."
                )
            result = result.reindex(wanted, axis=axis)
    return result


def _indexable(data: Any) -> Any:
    """Row numbers in another order are put in order, or `d.y[i - 1]` would pick other rows than those drawn."""
    if isinstance(data, pd.Series | pd.DataFrame) and data.index.dtype.kind in "iuf":
        positions = pd.RangeIndex(len(data)) + int(0 not in data.index)
        return data.set_axis(positions) if positions.isin(data.index).all() else data
    return np.array(data) if isinstance(data, list) else data


def _numbers(result: Any) -> Floats:
    try:
        if result is not None and (values := np.array(result, float).ravel(order="F")).size:
            return values
    except (TypeError, ValueError):
        pass
    raise FormulapiError(f"The statistic must return one or more numbers, not this {type(result).__name__}.")


def _replicates(of_resample: Callable[[int], Any], count: int, width: int) -> Floats:
    values = np.empty((count, width))
    for resample in progress(range(count), "boot", count):
        if len(found := _numbers(of_resample(resample))) != width:
            raise FormulapiError(
                f"The statistic gave {width} numbers for the data, but {len(found)} for resample {resample + 1}. "
                "If a resample can lack a level of a factor, pass the factor as `strata`."
            )
        values[resample] = found
    return read_only(values)


def _strata(strata: Any, data: Any) -> Integers:
    """Each row's stratum, numbered in the order of R's levels."""
    if strata is None:
        return np.zeros(len(data), int)
    if isinstance(data, pd.Series | pd.DataFrame):
        strata = aligned(strata, data.index, "strata", "argument")
    if np.ndim(strata) != 1 or len(strata) != len(data) or pd.isna(np.asarray(strata)).any():
        raise FormulapiError(f"`strata` must give a group for each of the {len(data):,} rows, with none missing.")
    codes, levels = pd.factorize(pd.Series(strata), sort=True)
    if levels.inferred_type == "string":
        return pd.Index(sort_text(levels)).get_indexer(levels)[codes]
    return codes


def plot_replicates(values: Floats, original: float, ax: Any = None) -> Any:
    """A histogram with the original value marked, and a normal quantile plot."""
    figure, (histogram, quantiles) = canvas.panels(2, ax)
    bins = min(max(len(values) // 25, 10), 100)
    histogram.hist(values, bins, density=True, color=canvas.GUIDE, edgecolor="white", linewidth=0.4)
    histogram.axvline(original, color=canvas.ACCENT, linestyle="--", gid="original")
    canvas.label(histogram, "t*", "Density", "Histogram of t")
    normal = special.ndtri(np.arange(1, len(values) + 1) / (len(values) + 1))
    quantiles.scatter(normal, np.sort(values), s=10, color=canvas.DATA, linewidths=0, gid="replicates")
    quantiles.plot(normal, values.mean() + values.std(ddof=1) * normal, color=canvas.FIT, linestyle="--")
    canvas.label(quantiles, "Quantiles of Standard Normal", "t*")
    return figure
