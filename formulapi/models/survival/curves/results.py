"""Survival curves as users hold them, and their summary."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Self, Unpack

import numpy as np
import pandas as pd

from ...._support.arguments import choose
from ...._support.arrays import Floats
from ...._support.errors import FormulapiError
from ...._support.pandas_objects import index_of, named_series, named_table
from ....inference.wald import chosen_coefficients
from ....report.layout import Grid, number_grid
from ....report.numbers import format_number, format_numbers
from ....report.printout import Part, TablePrintout
from ....report.summaries import missing_note, number_row
from ..fit import divisor, finite_numbers, finite_times
from .curve import Curve, Limits
from .figure import CurveStyle, draw_curves

if TYPE_CHECKING:
    from matplotlib.figure import Figure

RestrictedMean = float | Literal["none", "common", "individual"]
_COUNTS = ("time", "n_risk", "n_event", "n_censor")
_ESTIMATES = ("surv", "cumhaz", "std_err", "std_chaz", "lower", "upper")
_MOST_PRINTED = 99_999  # numbers in a table, as in R


def _column(name: str, description: str) -> Any:
    return property(lambda curves: curves._joined(name), doc=description)


@dataclass(frozen=True, eq=False, repr=False)
class CurveTable(TablePrintout):
    """Curves one after the other. For a Cox model and several new rows, each estimate has a column for each row."""

    call: str
    _curves: Sequence[Curve]  # the groups of one new row, then those of the next
    _groups: Sequence[str]  # the one group of all rows has an empty label
    _new_rows: Sequence[str]  # if there are several, that share the groups
    _limits: Limits
    _missing_count: int
    _notes: Sequence[str]

    time = _column("time", "The times.")
    n_risk = _column("n_risk", "The number at risk just before each time.")
    n_event = _column("n_event", "The events at each time; in a summary, since the time before.")
    n_censor = _column("n_censor", "The rows that are censored, counted as the events are.")
    surv = _column("surv", "The probability to have had no event.")
    cumhaz = _column("cumhaz", "The cumulative hazard.")
    std_chaz = _column("std_chaz", "The standard error of the cumulative hazard.")
    lower = _column("lower", "The lower confidence limit of the survival.")
    upper = _column("upper", "The upper confidence limit of the survival.")

    def _joined(self, name: str) -> Floats:
        curves = self._curves[: len(self._groups)] if name in _COUNTS else self._curves
        found = np.concatenate([getattr(curve, name) for curve in curves])
        return found.reshape(len(self._new_rows), -1).T if self._new_rows and name not in _COUNTS else found

    @property
    def labels(self) -> list[str]:
        """The name of each curve."""
        return [", ".join(filter(None, (group, row))) for row in self._new_rows or [""] for group in self._groups]

    @property
    def n(self) -> np.ndarray:
        """The number of rows in each group."""
        return np.array([curve.records for curve in self._curves[: len(self._groups)]])

    @property
    def conf_int(self) -> float:
        """The confidence level."""
        return self._limits.level

    @property
    def conf_type(self) -> str:
        """The scale on which the limits are symmetric."""
        return self._limits.type

    def to_frame(self) -> pd.DataFrame:
        """A row for each curve and time. `std.err` is that of the survival, and `strata` names the curve."""
        names = [*_COUNTS, *_ESTIMATES[: 4 if self.conf_type == "none" else 6]]
        table = {
            name.replace("_", "."): np.concatenate([getattr(each, name) for each in self._curves]) for name in names
        }
        codes = np.repeat(np.arange(len(self._curves)), [len(curve.time) for curve in self._curves])
        labels = pd.Categorical(self.labels, list(dict.fromkeys(self.labels)))[codes]
        return pd.DataFrame(table | ({"strata": labels} if any(self.labels) else {}))

    def tidy(self) -> pd.DataFrame:
        """`to_frame()` with the snake_case names of R's broom."""
        names = {"surv": "estimate", "std.err": "std_error", "lower": "conf_low", "upper": "conf_high"}
        table = self.to_frame().drop(columns=["cumhaz", "std.chaz"])
        return table.rename(columns=lambda name: names.get(name, name.replace(".", "_")))

    def _missing_lines(self) -> list[str]:
        return [f"{note.strip(' ()')} " for note in missing_note(self._missing_count)]


@dataclass(frozen=True, eq=False, repr=False)
class CurvesSummary(CurveTable):
    """The curves at some times. `table` has each one's counts, restricted mean and median."""

    table: pd.DataFrame | pd.Series

    std_err = _column("std_err", "The standard error of the survival.")

    @property
    def strata(self) -> pd.Categorical | None:
        """The group of each time."""
        sizes = [len(curve.time) for curve in self._curves[: len(self._groups)]]
        return (
            pd.Categorical(np.repeat(self._groups, sizes), list(dict.fromkeys(self._groups)))
            if any(self._groups)
            else None
        )

    def _parts(self) -> list[Part]:
        parts: list[Part] = [f"Call: {self.call}\n", *self._missing_lines()]
        for place, group in enumerate(self._groups):
            columns = self._printed_columns(self._curves[place :: len(self._groups)])
            count, most = len(columns["time"]), _MOST_PRINTED // len(columns)
            parts += [f"{'':16}{group} "] * bool(group)
            if group and count == 1:  # R drops a matrix of one row to a vector
                parts.append(number_row(list(columns), [each[0] for each in columns.values()], 3))
            else:
                cells = [_cells(values[:most], name == "std.err") for name, values in columns.items()]
                parts.append(
                    Grid([""] * min(count, most), list(columns), cells) if count else " " * 5 + " ".join(columns)
                )
            parts += [f" [ {count - most} more rows are in to_frame() ]"] * (count > most) + [""] * bool(group)
        return [*parts, *self._notes]

    def _printed_columns(self, curves: Sequence[Curve]) -> dict[str, Floats]:
        first = curves[0]
        columns = {"time": first.time, "n.risk": first.n_risk, "n.event": first.n_event}
        if len(curves) > 1:
            return columns | {f"survival{number}": curve.surv for number, curve in enumerate(curves, 1)}
        ends = {f"{end} {100 * self.conf_int:.7g}% CI": getattr(first, end) for end in ("lower", "upper")}
        return columns | {"survival": first.surv, "std.err": first.std_err} | ({} if self.conf_type == "none" else ends)


def _cells(values: Floats, shows_nan: bool) -> list[str]:
    """`format_numbers` to three digits, for a long column: a few of its values decide the layout of all."""
    known = values[np.isfinite(values) & (values != 0)]
    exponents = np.floor(np.log10(np.abs(known)))
    leading = np.round(np.abs(known) / 10 ** (exponents - 2))
    digits = 3 - (leading % 10 == 0).astype(int) - (leading % 100 == 0) - (leading == 1000)
    deciding = [
        known[np.argmax(each)] for each in (known, -known, -exponents, digits, digits - exponents) if len(known)
    ]
    mantissa, power, _ = format_numbers([0.0, *deciding], 3)[0].partition("e")
    cells = list(map(f"%.{len(mantissa.partition('.')[2])}{power or 'f'}".__mod__, values.tolist()))
    for place in np.flatnonzero(np.isnan(values)):
        cells[place] = "NaN" if shows_nan else "NA"
    return cells


class TimeQuantiles(NamedTuple):
    """Quantiles of survival curves, and their confidence limits."""

    quantile: pd.DataFrame | pd.Series
    lower: pd.DataFrame | pd.Series
    upper: pd.DataFrame | pd.Series

    def __repr__(self) -> str:
        def text(each: pd.DataFrame | pd.Series) -> str:
            return (
                number_grid(each).text() if isinstance(each, pd.DataFrame) else number_row(each.index, each.tolist(), 7)
            )

        return "\n".join(f"${name}\n{text(each)}\n" for name, each in self._asdict().items())


@dataclass(frozen=True, eq=False, repr=False)
class SurvivalCurves(CurveTable):
    """The result of `survfit`. It prints each curve's events and median; its attributes are R's, as arrays."""

    _is_robust: bool
    _is_greenwood: bool  # the restricted mean's variance
    _rmean: RestrictedMean = "none"
    _is_observed: bool = True  # the curves are of the rows at risk, and not of a model's new rows

    @property
    def std_err(self) -> Floats:
        """As in R, the standard error of the log of the survival; with a robust variance, of the survival."""
        errors, surv = self._joined("std_err"), self._joined("surv")
        with np.errstate(all="ignore"):
            return errors if self._is_robust else np.where(surv == 0, np.inf, errors / surv)

    @property
    def strata(self) -> pd.Series | None:
        """The number of times in each group."""
        sizes = [len(curve.time) for curve in self._curves[: len(self._groups)]]
        return pd.Series(sizes, index_of(self._groups)) if any(self._groups) else None

    def curves(self, which: Any) -> Self:
        """Some of the curves, by their labels or their numbers counted from 1."""
        labels = self.labels
        places = chosen_coefficients(labels, which)
        groups = [labels[place] for place in places] if len(places) > 1 else [""]
        return replace(self, _curves=[self._curves[place] for place in places], _groups=groups, _new_rows=())

    def restricted_mean(self, rmean: RestrictedMean = "common") -> Self:
        """The curves, whose printout and `table` have the mean time up to a limit: R's `print(rmean=)`.

        Parameters
        ----------
        rmean : float, "common" or "individual"
            The limit: a time, the last one of all curves, or each curve's own last.

        Examples
        --------
        >>> import formulapi as fp
        >>> fp.survfit("Surv(dist, dist < 80) ~ 1", fp.data("cars")).restricted_mean(60).table[["rmean"]].round(2)
        rmean    38.22
        dtype: float64
        """
        if not isinstance(rmean, Real):
            return replace(self, _rmean=choose("rmean", rmean, ("none", "common", "individual")))
        if not self._curves[0].origin < rmean < math.inf:
            raise FormulapiError(f"`rmean` must be a time after the start, not {rmean!r}.")
        return replace(self, _rmean=float(rmean))

    @property
    def _end(self) -> float:
        return self._rmean if isinstance(self._rmean, float) else max(float(curve.time[-1]) for curve in self._curves)

    def _table(self, scale: float = 1) -> pd.DataFrame:
        rows, end = [], self._end
        for curve in self._curves:
            most = curve.n_risk.max() if curve.subjects is None else curve.subjects
            own_end = curve.time[-1] if self._rmean == "individual" else end
            means = () if self._rmean == "none" else curve.restricted_mean(own_end, self._is_greenwood)
            times = [*means, *curve.quantiles(0.5, is_median=True)[: 1 if self.conf_type == "none" else 3]]
            rows.append([curve.records, most, curve.n_risk[0], curve.n_event.sum(), *np.divide(times, scale)])
        headers = ["records", "n.max" if self._curves[0].subjects is None else "n.id", "n.start", "events"]
        headers += ["rmean", "se(rmean)"] * (self._rmean != "none")
        headers += ["median", *[f"{self.conf_int:.15g}{end}CL" for end in "LU"] * (self.conf_type != "none")]
        return named_table(rows, self.labels if any(self.labels) else ["[1,]"], headers)

    @property
    def table(self) -> pd.DataFrame | pd.Series:
        """Each curve's counts and median, unrounded."""
        return self._shaped(self._table())

    def _shaped(self, table: pd.DataFrame) -> pd.DataFrame | pd.Series:
        return table if any(self.labels) else named_series(table.iloc[0], table.columns)

    def quantile(self, probs: Any = (0.25, 0.5, 0.75), conf_int: bool = True, scale: float = 1) -> Any:
        """The times by which these shares have had the event; NaN where a curve does not fall so far.

        Parameters
        ----------
        probs : float or list
        conf_int : bool
            Give `quantile`, `lower` and `upper`, and not the first alone.
        scale : float
            A divisor of the times.

        Examples
        --------
        >>> import formulapi as fp
        >>> fp.survfit("Surv(dist, dist < 80) ~ 1", fp.data("cars")).quantile().quantile.to_dict()
        {'25': 26.0, '50': 36.0, '75': 56.0}
        """
        shares = finite_numbers("probs", probs)
        if shares.min() < 0 or shares.max() > 1:
            raise FormulapiError("`probs` must lie between 0 and 1.")
        found = np.array([[curve.quantiles(share) for share in shares] for curve in self._curves]) / divisor(
            "scale", scale
        )
        headers = [cell.strip() for cell in format_numbers((100 * shares).tolist())]
        tables = [self._shaped(named_table(found[:, :, part], self.labels, headers)) for part in range(3)]
        return TimeQuantiles(*tables) if conf_int and self.conf_type != "none" else tables[0]

    def summary(
        self,
        times: Any = None,
        censored: bool = False,
        scale: float = 1,
        extend: bool = False,
        rmean: RestrictedMean = "common",
    ) -> CurvesSummary:
        """The curves at each event, or at some times.

        Parameters
        ----------
        times : float or list, optional
            The result keeps their order.
        censored : bool
            Without `times`, show the times of censoring too.
        scale : float
            A divisor of the times that are shown, such as 365.25.
        extend : bool
            Keep the `times` that are past the end of a curve.
        rmean
            As for `restricted_mean`.

        Examples
        --------
        >>> import formulapi as fp
        >>> fp.survfit("Surv(dist, dist < 80) ~ 1", fp.data("cars")).summary([20, 60]).surv.round(2).tolist()
        [0.8, 0.22]
        """
        if times is None:
            curves = [curve if censored else curve.at_events() for curve in self._curves]
        else:
            times = finite_times("times", times)
            curves = [
                curve.at(times if extend else times[times - 1e-13 * np.abs(times) <= curve.time[-1]])
                for curve in self._curves
            ]
            if not any(len(curve.time) for curve in curves):
                raise FormulapiError("All the `times` are past the end of the follow-up. Choose others, or `extend`.")
        curves = [replace(curve, time=curve.time / divisor("scale", scale)) for curve in curves]
        table = self._shaped(self.restricted_mean(rmean)._table(scale))
        return CurvesSummary(
            self.call, curves, self._groups, self._new_rows, self._limits, self._missing_count, self._notes, table
        )

    def plot(self, **style: Unpack[CurveStyle]) -> "Figure":
        """Draw the curves with their confidence bands, censoring marks and the numbers at risk.

        Parameters
        ----------
        conf_int, mark_time, risk_table : bool
            Draw the bands, the marks and the numbers. All are True by default.
        fun : {"surv", "event", "cumhaz", "cloglog"}
            The survival, its complement, the cumulative hazard, or its log against log time.
        times : list, optional
            The ticks, at which the numbers at risk stand.
        xscale : float
            A divisor of the times. `times` and `xlim` are in the new unit.
        legend : bool
        labels : list of str, optional
            The curves' names.
        col, lty, lwd
            matplotlib's colours, line styles and widths, recycled over the curves.
        add : bool
            Draw only the curves, on an `ax` that has others, and by default in their `xscale`.
        xlab, ylab, main, xlim, ylim, ax

        Examples
        --------
        >>> import formulapi as fp
        >>> fp.survfit("Surv(mpg, vs) ~ am", fp.data("mtcars")).plot(xlab="Months").axes[0].get_xlabel()
        'Months'
        """
        is_observed = not self._new_rows and self._is_observed
        return draw_curves(self._curves, self.labels, {"risk_table": is_observed, "mark_time": is_observed, **style})

    def _parts(self) -> list[Part]:
        table = self._table()
        records, most, first = table.to_numpy().T[:3]
        if np.allclose(most, first, rtol=1e-7) or table.columns[1] == "n.id":
            table = table.drop(columns="n.start").rename(columns={table.columns[1]: "n"})
            table = table.drop(columns="records") if np.allclose(records, most, rtol=1e-7) else table
        footer = [f"    * restricted mean with upper limit =  {format_number(self._end, 3)} "] * (self._rmean != "none")
        footer = ["   * restricted mean with variable upper limit"] if self._rmean == "individual" else footer
        grid = number_grid(table.rename(columns={"rmean": "rmean*"}), 3)
        return [f"Call: {self.call}\n", *(f"   {line}" for line in self._missing_lines()), grid, *footer, *self._notes]
