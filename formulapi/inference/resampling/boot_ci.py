"""Confidence intervals from the replicates of `boot` (Davison and Hinkley 1997, chapter 5)."""

import copy
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from ..._support.arguments import choose, proportion, whole_number
from ..._support.arrays import Floats
from ..._support.caller import warn
from ..._support.errors import FormulapiError
from ...frame.call import call_text
from ...report.numbers import format_number, format_numbers, rounded
from ...report.printout import Part, TablePrintout
from ..classical.samples import refuse_idle
from .boot import Boot
from .influence_values import influence_values


class _Kind(NamedTuple):
    name: str
    header: str
    word: str


_KINDS = {
    "norm": _Kind("normal", "      Normal        ", "normal"),
    "basic": _Kind("basic", "      Basic         ", "basic"),
    "stud": _Kind("student", "    Studentized     ", "studentized"),
    "perc": _Kind("percent", "     Percentile     ", "percentile"),
    "bca": _Kind("bca", "       BCa          ", "BCa"),
}
Function = Callable[[Any], Any]


def _interval(kind: str) -> Any:
    return property(
        lambda self: copy.copy(self._intervals.get(kind)), doc=f"The {_KINDS[kind].word} intervals, or None."
    )


@dataclass(frozen=True, eq=False, repr=False)
class BootIntervals(TablePrintout):
    """The result of `boot_ci`.

    As in R, `normal`, `basic`, `student`, `percent` and `bca` are arrays with a row for each level. The level comes
    first and the two limits last; between them, all but `normal` have the ranks of the replicates that were used.
    """

    R: int
    t0: float
    _call: str
    _scale: str
    _intervals: Mapping[str, Floats]

    normal, basic, student, percent, bca = map(_interval, _KINDS)

    def to_frame(self) -> pd.DataFrame:
        """A row for each kind of interval and level."""
        rows = [(_KINDS[kind].name, row[0], *row[-2:]) for kind, table in self._intervals.items() for row in table]
        return pd.DataFrame(rows, columns=["type", "level", "lower", "upper"]).set_index("type")

    def _parts(self) -> list[Part]:
        kinds = list(self._intervals)
        levels = (100 * self._intervals[kinds[0]][:, 0]).tolist()
        ends = np.array([table[:, -2:] for table in self._intervals.values()])
        largest = np.abs(ends[np.isfinite(ends)]).max(initial=1e-9)
        decimals = min(max(4 - math.ceil(math.log10(largest)), 0), 4)
        texts = format_numbers([*levels, *rounded(ends.ravel().tolist(), decimals)])[len(levels) :]
        cells, first = np.reshape(texts, ends.shape), len(kinds) if len(kinds) < 4 else len(kinds) - 2
        blocks = []
        for block in filter(None, (range(first), range(first, len(kinds)))):
            lines = ["Level" + "".join(_KINDS[kinds[place]].header for place in block)]
            for row, level in enumerate(levels):
                limits = ("({}, {} )".format(*cells[place, row]) for place in block)
                lines.append("   ".join([f"{format_number(level)}%", *limits]))
            blocks.append("\n".join(lines))
        heading = f"BOOTSTRAP CONFIDENCE INTERVAL CALCULATIONS\nBased on {self.R} bootstrap replicates"
        return [
            f"{heading}\n\nCALL : \n{self._call}\n\nIntervals : ",
            "\n\n".join(blocks),
            self._scale,
            *self._cautions(),
        ]

    def _cautions(self) -> list[str]:
        lines = []
        for kind, table in self._intervals.items():
            word, ranks = _KINDS[kind].word, table[:, 1:-2]
            nearest = np.minimum(ranks, self.R + 1 - ranks).min(initial=np.inf)
            lines += [f"Warning : {word[0].upper()}{word[1:]} Intervals used Extreme Quantiles"] * bool(nearest <= 1)
            lines += [f"Some {word} intervals may be unstable"] * bool(nearest <= 10)
        return lines


def boot_ci(
    boot_out: Boot,
    conf: Any = 0.95,
    type: Any = "all",
    index: Any = None,
    var_t0: float | None = None,
    var_t: Any = None,
    t0: float | None = None,
    t: Any = None,
    L: Any = None,
    h: Function | None = None,
    hdot: Function | None = None,
    hinv: Function | None = None,
) -> BootIntervals:
    """Confidence intervals from the result of `boot`, as R's `boot.ci`.

    Parameters
    ----------
    boot_out : Boot
    conf : float or list
        The confidence levels.
    type : {"all", "norm", "basic", "stud", "perc", "bca"} or list
    index : int, str or pair, optional
        Which statistic, by its label or counted from 1, and which one is its variance for "stud". The default is the
        first. If `type` names "stud" and the statistic is two unlabelled numbers, the second is its variance.
    var_t0, var_t : optional
        The variance of the statistic and of each replicate, if `index` does not point to them.
    t0, t : optional
        Another statistic and its replicates, in place of those in `boot_out`.
    L : array, optional
        The influence value of each row, for "bca". By default they are estimated.
    h, hdot, hinv : function, optional
        A transformation on whose scale to work, its derivative, and its inverse.

    Examples
    --------
    >>> import formulapi as fp
    >>> fp.set_seed(1)
    >>> result = fp.boot(fp.data("cars"), lambda d, i: fp.lm("dist ~ speed", d.iloc[i - 1]).coef, 999)
    >>> fp.boot_ci(result, type=["perc", "bca"], index=2).to_frame().round(3)
             level  lower  upper
    type
    percent   0.95  3.138  4.734
    bca       0.95  3.230  4.908
    """
    call = call_text(boot_ci, locals())
    if not isinstance(boot_out, Boot):
        raise FormulapiError('boot_ci takes the result of boot. For a fit, use confint(method="bootstrap").')
    if boot_out.sim == "permutation":
        raise FormulapiError('Permutations give a test, not intervals. Use sim="ordinary".')
    levels = np.array([proportion("conf", level) for level in np.ravel(conf).tolist() or [conf]])
    if index is None:  # R takes any second statistic for the variance of the first, though it is as often a slope
        is_bare_pair = len(boot_out.t0) == 2 and not boot_out._names
        index = [1, 2] if is_bare_pair and "stud" in _types(type) else 1
    place, statistic = _statistic(boot_out, index, t0, t, var_t0, var_t)
    kinds = _kinds(_types(type), statistic.variances is not None, boot_out.sim != "parametric")
    refuse_idle("without `h`", hdot=hdot is not None and h is None)
    if h is not None and hdot is None and ("stud" in kinds or var_t0 is not None):
        raise FormulapiError("With `h`, a variance needs its derivative, `hdot`.")
    original = statistic if h is None else statistic.transformed(h, hdot)
    intervals = {}
    for kind in kinds:
        skew = 0.0
        if kind == "bca":
            influences = (
                influence_values(boot_out, place, None if t is None else statistic.replicates) if L is None else L
            )
            # A decreasing transformation turns the skew round.
            turn = 1 if h is None else np.sign(h(np.nanmax(statistic.replicates)) - h(np.nanmin(statistic.replicates)))
            skew = turn * _acceleration(np.asarray(influences, float), boot_out)
        ranks, ends = original.limits(kind, levels, skew)
        intervals[kind] = np.column_stack([levels, ranks, ends if hinv is None else np.sort(hinv(ends), axis=1)])
    scale = "Calculations and Intervals on " + ("Original Scale" if h is None else " Transformed Scale")
    if h is not None and hinv is not None:
        scale = "Calculations on Transformed Scale;  Intervals on Original Scale"
    estimate = original.value if hinv is None else float(hinv(original.value))
    return BootIntervals(int(np.isfinite(original.replicates).sum()), estimate, call, scale, intervals)


@dataclass(frozen=True, eq=False)
class _Statistic:
    value: float
    replicates: Floats
    variance: float | None
    variances: Floats | None
    is_variance_given: bool  # by name; as in R, only then does the normal interval use it

    def transformed(self, h: Function, hdot: Function | None) -> "_Statistic":
        value, replicates = float(h(self.value)), np.asarray(h(self.replicates), float)
        variance = None if hdot is None or self.variance is None else self.variance * hdot(self.value) ** 2
        variances = None if hdot is None or self.variances is None else self.variances * hdot(self.replicates) ** 2
        return _Statistic(value, replicates, variance, variances, self.is_variance_given)

    def limits(self, kind: str, levels: Floats, acceleration: float) -> tuple[Floats, Floats]:
        """The ranks that are used, and the limits, with a row for each level."""
        values, tails = self.replicates[np.isfinite(self.replicates)], (1 + np.outer(levels, [-1, 1])) / 2
        if kind == "norm":
            error = math.sqrt(self.variance) if self.is_variance_given and self.variance else values.std(ddof=1)
            return tails[:, :0], 2 * self.value - values.mean() + special.ndtri(tails) * error
        if kind == "basic":
            ranks, ends = _quantiles(values, tails[:, ::-1])
            return ranks, 2 * self.value - ends
        if kind == "stud":
            assert self.variance is not None
            assert self.variances is not None
            with np.errstate(divide="ignore", invalid="ignore"):
                pivots = (self.replicates - self.value) / np.sqrt(self.variances)
            ranks, ends = _quantiles(pivots[np.isfinite(pivots)], tails[:, ::-1])
            return ranks, self.value - math.sqrt(self.variance) * ends
        if kind == "bca":
            if not math.isfinite(bias := special.ndtri(np.mean(values < self.value))):
                raise FormulapiError('No replicate lies on one side of the estimate, so BCa fails. Use type="perc".')
            shifted = bias + special.ndtri(tails)
            with np.errstate(divide="ignore"):
                tails = special.ndtr(bias + shifted / np.maximum(1 - acceleration * shifted, 0))
        return _quantiles(values, tails)


def _statistic(result: Boot, index: Any, t0: Any, t: Any, var_t0: Any, var_t: Any) -> tuple[int, _Statistic]:
    width, is_variance_given = len(result.t0), var_t0 is not None
    wanted = np.ravel(np.array(index, object)).tolist()
    wanted = [result._names.index(each) + 1 if each in result._names else each for each in wanted]
    if len(places := [whole_number("index", each, 1, width) - 1 for each in wanted]) not in (1, 2):
        raise FormulapiError("`index` names one statistic, and perhaps its variance. Call boot_ci once for each.")
    if (t0 is None) != (t is None) or any(np.size(each) != result.R for each in (t, var_t) if each is not None):
        raise FormulapiError(f"`t0` and `t` go together, and `t` and `var_t` have {result.R} values each.")
    if t is None:
        t0, t = result.t0[places[0]], result.t[:, places[0]]
        if len(places) == 2:
            var_t0 = result.t0[places[1]] if var_t0 is None else var_t0
            var_t = result.t[:, places[1]] if var_t is None else var_t
    value, replicates = float(np.ravel(t0)[0]), np.ravel(t).astype(float)
    if not math.isfinite(value) or len(np.unique(replicates[np.isfinite(replicates)])) < 2:
        raise FormulapiError("The statistic is missing or does not vary. Check that it uses its second argument.")
    variance = float(np.ravel(var_t0)[0]) if var_t0 is not None and np.ravel(var_t0)[0] > 0 else None
    has_variances = variance is not None and var_t is not None and not np.any(np.ravel(var_t) < 0)
    variances = np.ravel(var_t).astype(float) if has_variances else None
    return places[0], _Statistic(value, replicates, variance, variances, is_variance_given)


def _types(type: Any) -> set[str]:
    return {choose("type", each, ("all", *_KINDS)) for each in np.ravel(type).tolist() or [type]}


def _kinds(wanted: set[str], has_variances: bool, has_rows: bool) -> list[str]:
    if "stud" in wanted and not has_variances:
        raise FormulapiError(
            "A studentized interval needs variances. Have the statistic return its own, and say where: index=[1, 2]."
        )
    possible = {"stud": has_variances, "bca": has_rows}
    return [kind for kind in _KINDS if kind in wanted or ("all" in wanted and possible.get(kind, True))]


def _acceleration(influences: Floats, result: Boot) -> float:
    """The acceleration of Efron's (1987) BCa interval: a sixth of the skewness of the influence values."""
    sizes = result._scheme.stratum_sizes
    if len(sizes) and influences.shape != sizes.shape:
        raise FormulapiError(f"`L` must have a value for each of the {len(sizes):,} rows.")
    weighted = influences / sizes if len(sizes) else influences
    if not np.isfinite(weighted).all() or not weighted.any():
        raise FormulapiError('The rows\' influence cannot be estimated, so BCa fails. Use type="perc".')
    return float(np.sum(weighted**3) / (6 * np.sum(weighted**2) ** 1.5))


def _quantiles(values: Floats, tails: Floats) -> tuple[Floats, Floats]:
    """Order statistics, interpolated on the normal scale; first, their ranks."""
    count = len(values)
    ranks = (count + 1) * tails
    if np.any((ranks <= 1) | (ranks >= count)):
        warn("An interval ends at the most extreme replicate, so it may be too short. Raise `R`.")
    positions = special.ndtri(np.arange(1, count + 1) / (count + 1))
    return ranks.round(2), np.interp(special.ndtri(tails), positions, np.sort(values))
