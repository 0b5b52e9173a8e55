"""Tests and plots of proportional hazards (Grambsch and Therneau 1994)."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd
from scipy import interpolate, special

from ...._support.arguments import choose, instance_of, whole_number
from ...._support.arrays import Floats
from ...._support.errors import FormulapiError
from ...._support.pandas_objects import index_of, named_table
from ....inference.wald import chosen_coefficients
from ....protocols.uncertainty import wald_statistic
from ....report.figures import canvas
from ....report.layout import Grid
from ....report.numbers import format_numbers, format_p_values, missing_as_na
from ....report.printout import Part, TablePrintout
from ..response import follow_up
from ..risk_sets import RiskSets, ranked
from .fit import CoxFit
from .model import CoxModel

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_CURVE_POINTS = 40


@dataclass(frozen=True, eq=False, repr=False)
class ProportionalityTest(TablePrintout):
    """The result of `cox_zph`.

    Attributes
    ----------
    table : DataFrame
        The score tests: `chisq`, `df` and `p`.
    time, x : array
        The time of each event, as it is and transformed.
    y, var : DataFrame
        The scaled Schoenfeld residuals, whose smooth is the coefficient over time, and their covariance.
    """

    table: pd.DataFrame
    time: Floats
    x: Floats
    y: pd.DataFrame
    var: pd.DataFrame
    transform: str

    def to_frame(self) -> pd.DataFrame:
        """The tests, unrounded."""
        return self.table

    def _parts(self) -> list[Part]:
        statistics, dfs, p_values = self.table.to_numpy().T.tolist()
        columns = [format_numbers(missing_as_na(statistics), 3), format_numbers(dfs), format_p_values(p_values, 2)]
        return [Grid(list(self.table.index), list(self.table.columns), columns)]

    def plot(self, var: Any = None, *, resid: bool = True, se: bool = True, df: int = 4, ax: Any = None) -> "Figure":
        """Draw each coefficient against time: a natural spline through the residuals, within two standard errors.

        Parameters
        ----------
        var : str, int or list, optional
            The terms' names, or their numbers counted from 1. By default, all.
        resid, se : bool
            Draw the residuals, and the band.
        df : int
            The spline's degrees of freedom; 2 is a line.
        ax : matplotlib Axes, optional
            One for each term.

        Examples
        --------
        >>> import formulapi as fp
        >>> fp.cox_zph(fp.coxph("Surv(dist) ~ speed", fp.data("cars"))).plot().axes[0].get_ylabel()
        'Beta(t) for speed'
        """
        x, y, variances = self.x, self.y, self.var.to_numpy().diagonal()
        places = chosen_coefficients(list(y.columns), var)
        grid = np.linspace(x.min(), x.max(), _CURVE_POINTS)
        knots = np.unique(np.quantile(np.append(grid, x), np.linspace(0, 1, whole_number("df", df, 2, 100))))
        if len(np.unique(x)) < max(len(knots), 2):
            raise FormulapiError("There are too few distinct event times for this spline. Lower `df`.")
        basis = interpolate.CubicSpline(knots, np.eye(len(knots)), bc_type="natural")
        loadings = basis(grid) @ np.linalg.pinv(basis(x).T @ basis(x))
        curves, leverages = loadings @ (basis(x).T @ y.to_numpy()), np.einsum("ij,ij->i", loadings, basis(grid))
        figure, panels = canvas.panels(len(places), ax)
        for panel, place in zip(panels, places, strict=True):
            curve, margin = curves[:, place], 2 * np.sqrt(leverages * variances[place])
            if resid:
                panel.scatter(x, y.iloc[:, place], s=9, color=canvas.DATA, alpha=0.5, linewidths=0)
            if se:
                panel.fill_between(grid, curve - margin, curve + margin, color=canvas.FIT, alpha=0.2, linewidth=0)
            panel.plot(grid, curve, color=canvas.FIT, gid="fit")
            panel.axhline(y.iloc[:, place].mean(), color=canvas.GUIDE, linestyle="--", linewidth=1)
            if self.transform != "identity":
                self._name_times(panel.xaxis)
            canvas.label(panel, "Time", f"Beta(t) for {y.columns[place]}")
        return figure

    def _name_times(self, axis: Any) -> None:
        x, first = np.unique(self.x, return_index=True)
        times = self.time[first]
        ticks = np.unique([float(f"{time:.2g}") for time in np.interp(np.linspace(x[0], x[-1], 13)[1::2], x, times)])
        order = np.argsort(times)
        canvas.name_ticks(axis, np.interp(ticks, times[order], x[order]), (f"{tick:g}" for tick in ticks))


def cox_zph(
    fit: CoxFit,
    transform: Literal["km", "rank", "identity", "log"] | Callable[[Floats], Any] = "km",
    terms: bool = True,
    singledf: bool = False,
    global_: bool = True,
) -> ProportionalityTest:
    """Test whether each coefficient changes with time, by the score test of adding its column times g(t).

    Parameters
    ----------
    fit : fit from coxph
    transform : {"km", "rank", "identity", "log"} or function
        g(t). The default is the Kaplan-Meier estimate of the distribution function, just before t.
    terms : bool
        Test each term, and not each column.
    singledf : bool
        Test a term of several columns by its linear predictor, on one degree of freedom.
    global_ : bool
        Add the test of all columns.

    Examples
    --------
    >>> import formulapi as fp
    >>> fp.cox_zph(fp.coxph("Surv(mpg) ~ wt + hp", fp.data("mtcars")))
             chisq df    p
    wt     0.00107  1 0.97
    hp     2.21432  1 0.14
    GLOBAL 2.56709  2 0.28
    """
    model = instance_of(CoxFit, fit, "cox_zph", "coxph")._with_baseline("cox_zph")
    if not model.rank or model.divergence is not None:
        raise FormulapiError("cox_zph needs coefficients, all of them finite. Add a term, or drop the infinite one.")
    sets, hazards, kept = model.sets, model.hazards, model.factorization.kept
    name = (
        getattr(transform, "__name__", "")
        if callable(transform)
        else choose("transform", transform, ("km", "rank", "identity", "log"))
    )
    scaled = _transformed(model, transform if callable(transform) else name)
    centred = scaled - scaled[sets.event_cells].mean()
    centred /= np.abs(centred).max() or 1
    residuals = hazards.schoenfeld_residuals()
    plain, mixed, squared = hazards.information(), hazards.information(centred), hazards.information(centred**2)
    score = (centred[sets.event_cells] * sets.weights[sets.event_rows]) @ residuals
    variance = squared - mixed @ np.linalg.solve(plain, mixed)
    names, columns = model.design.column_names, model.unwhitener
    groups = model.design.columns if terms else {names[place]: np.array([place]) for place in kept}
    groups = {label: own for label, places in groups.items() if len(own := np.intersect1d(places, kept))}
    loads = {label: model.predictor.working[own] if len(own) > 1 else np.ones(1) for label, own in groups.items()}
    singles = np.column_stack([columns[:, own] @ loads[label] for label, own in groups.items()])
    tested = {label: columns[:, own] for label, own in groups.items()}
    tested = dict(zip(groups, singles.T[:, :, None], strict=True)) if singledf else tested
    tested |= {"GLOBAL": np.eye(model.rank)} if global_ else {}
    statistics = [wald_statistic(score @ each, each.T @ variance @ each) for each in tested.values()]
    dfs = [each.shape[1] for each in tested.values()]
    table = named_table(np.transpose([statistics, dfs, special.chdtrc(dfs, statistics)]), tested, ["chisq", "df", "p"])
    order = np.argsort(sets.event_cells, kind="stable")
    covariance, cells = len(order) * np.linalg.inv(singles.T @ plain @ singles), sets.event_cells[order]
    levels = [1 if len(own) > 1 else model.predictor.working[own[0]] for own in groups.values()]
    y = pd.DataFrame(residuals[order] @ singles @ covariance + levels, sets.times[cells], index_of(groups))
    return ProportionalityTest(table, sets.times[cells], scaled[cells], y, named_table(covariance, groups), name)


def _transformed(model: CoxModel, transform: str | Callable[[Floats], Any]) -> Floats:
    """g(t) at each of the model's event times."""
    times, frame = model.sets.times, model.frame.counted()
    if transform == "km":
        pooled = RiskSets.of(follow_up(frame), np.zeros(len(frame), np.intp), 1, np.ones(len(frame)))
        survival = np.cumprod(np.append(1, 1 - pooled.events / pooled.at_risk(pooled.weights)))
        return 1 - survival[np.searchsorted(pooled.times, times)]
    if transform == "rank":
        distinct, places = ranked(follow_up(frame).stop)
        counts = np.bincount(places)
        return np.interp(times, distinct, np.cumsum(counts) - (counts - 1) / 2)
    with np.errstate(all="ignore"):
        found = np.asarray(
            transform(times.copy()) if callable(transform) else np.log(times) if transform == "log" else times, float
        )
    if found.shape != times.shape or not np.isfinite(found).all():
        raise FormulapiError('`transform` must give a finite number for the time of each event. Use "km" or "rank".')
    return found
