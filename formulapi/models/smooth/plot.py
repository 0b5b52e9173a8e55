"""Figures of an additive model: its smooths, and its residuals."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy import spatial, special

from ..._support.arrays import Floats, Integers
from ..._support.caller import warn
from ..._support.errors import FormulapiError, listing
from ...design.blocks import model_matrix
from ...frame.raw_columns import RawColumn
from ...plots.marks import draw_points, draw_rug, draw_zero_line, mark_axis, positions, spaced_rows
from ...plots.quantiles import ppoints
from ...plots.termplot import termplot
from ...protocols import Fitted, coverage_of, model_of
from ...report.figures import canvas
from ...report.numbers import format_number
from ...tables.levels import codes_in
from ...tables.values import Times, Value, take, vector
from .bases.margins import Covariates
from .bases.smooths import Smooth
from .model import GamModel

_CURVE_POINTS, _SURFACE_POINTS = 200, 60
_TOO_FAR = 0.1  # of the axes, beyond which a surface is not drawn


@dataclass(frozen=True)
class SmoothStyle:
    se: bool
    level: float
    residuals: bool
    rug: bool
    with_mean: bool


def plot_terms(
    fit: Fitted, labels: Sequence[str], adds_terms: bool, style: SmoothStyle, same_scale: bool, ax: Any
) -> Any:
    model = model_of(fit, GamModel, "plot")
    by_label = {each.label: each for each in model.smooths}
    smooths = [by_label[label] for label in labels if _is_drawn(by_label[label])]
    terms = [term.label for term in model.parametric.terms if len(term.pieces) == 1] * adds_terms
    if not smooths and not terms:
        raise FormulapiError("The fit has no smooth of one or two variables to draw. Use plot_fit(x, by=...).")
    if len(smooths) < len(labels):
        left_out = [label for label in labels if not _is_drawn(by_label[label])]
        warn(f"{listing(left_out)} is not drawn. Use plot_fit(x, by=...).")
    figure, axes = canvas.panels(len(smooths) + len(terms), ax)
    curves = []
    for smooth, each in zip(smooths, axes, strict=False):
        panel = _Panel(model, smooth, style, each)
        if smooth.is_random:
            panel.draw_effects()
        elif len(smooth.specification.variables) == 2:
            panel.draw_surface()
        else:
            panel.draw_curve()
            curves.append(each)
    if terms:
        termplot(fit, terms, se=style.se, partial_resid=style.residuals, rug=style.rug, ax=axes[len(smooths) :])
    limits = np.array([each.get_ylim() for each in curves])
    for each in curves * same_scale:
        each.set_ylim(limits.min(), limits.max())
    return figure


def _is_drawn(smooth: Smooth) -> bool:
    term = smooth.specification
    return smooth.is_random or (len(term.variables) <= 2 and all(margin.basis != "re" for margin in term.margins))


@dataclass(frozen=True, eq=False)
class _Panel:
    model: GamModel
    smooth: Smooth
    style: SmoothStyle
    ax: Any

    @cached_property
    def own(self) -> Integers:
        return self.model.design.columns[self.smooth.label]

    @cached_property
    def rows(self) -> Integers:
        """The fitted rows to which the smooth applies."""
        frame, by = self.model.frame, self.smooth.specification.by
        if self.smooth.level is None or by is None:
            return frame.counted_rows
        return frame.counted_rows[codes_in(frame.counted().value(by), (self.smooth.level,), None) == 0]

    @cached_property
    def variables(self) -> list[RawColumn]:
        return [RawColumn(name, self.model.frame.counted().value(name)) for name in self.smooth.specification.variables]

    @property
    def title(self) -> str:
        """mgcv's label, which holds the effective degrees of freedom."""
        term = self.smooth.specification
        edf = "" if term.df else f",{format_number(round(float(self.model.edf[self.own].sum()), 2))}"
        return f"{term.label[:-1]}{edf}){self.smooth.label.removeprefix(term.label)}"

    def columns_at(self, *values: Value) -> Floats:
        """With any `by` variable at 1, or at the smooth's level."""
        term, count = self.smooth.specification, len(vector(values[0]))
        given = dict(zip(term.variables, values, strict=True))
        if term.by is not None and term.by not in given:
            is_factor = self.smooth.level is not None
            given[term.by] = (
                take(self.model.frame.value(term.by), self.rows[[0] * count]) if is_factor else np.ones(count)
            )
        return Covariates(given).at(self.smooth.columns)

    def errors(self, columns: Floats) -> Floats:
        root = self.model.predictor_root
        loadings = columns @ root[self.own]
        if self.style.with_mean and self.model.design.has_intercept and self.smooth.is_centred:
            rows = self.model.frame.take(self.rows)
            means = sum(block.sum(axis=0) for _, block in model_matrix(self.model.design, rows).blocks()) / len(rows)
            loadings += np.delete(means, self.own) @ np.delete(root, self.own, axis=0)
        return np.linalg.norm(loadings, axis=1)

    def draw_curve(self) -> None:
        (variable,), coefficients, ax = self.variables, self.model.predictor.working[self.own], self.ax
        grid = _spanning(variable.value, _CURVE_POINTS)
        columns, x = self.columns_at(grid), positions(variable, grid)
        if self.style.se:
            coverage = coverage_of("confidence", self.style.level)
            band = coverage.around(columns @ coefficients, self.errors(columns), self.model.uncertainty.least_df)
            ax.fill_between(x, band.lwr, band.upr, color=canvas.FIT, alpha=0.2, linewidth=0, gid="se")
        ax.plot(x, columns @ coefficients, color=canvas.FIT, linewidth=2, gid="fit", zorder=3)
        observed = self.model.frame.value(variable.name, self.rows)
        if self.style.residuals and (self.smooth.specification.by is None or self.smooth.level is not None):
            partial = self.columns_at(observed) @ coefficients + self._weighted_residuals()[self.rows]
            draw_points(ax, positions(variable, observed), partial)
        if self.style.rug:
            ordered = np.unique(positions(variable, observed))
            draw_rug(ax, ordered[spaced_rows(ordered)])
        mark_axis(variable, ax)
        canvas.label(ax, y=self.title)

    def _weighted_residuals(self) -> Floats:
        """As in mgcv, the working residuals times the roots of their weights, so that they scatter evenly."""
        weights = self.model.working_weights
        return self.model.working_residuals * np.sqrt(weights / weights.mean())

    def draw_surface(self) -> None:
        first, second = self.variables
        grids = [_spanning(each.value, _SURFACE_POINTS) for each in self.variables]
        across, up = np.indices((_SURFACE_POINTS,) * 2).reshape(2, -1)
        heights = self.columns_at(take(grids[0], across), take(grids[1], up)) @ self.model.predictor.working[self.own]
        x, y = positions(first, grids[0]), positions(second, grids[1])
        points = np.column_stack(
            [positions(each, self.model.frame.value(each.name, self.rows)) for each in self.variables]
        )
        spans = np.array([np.ptp(x), np.ptp(y)])
        distances = spatial.KDTree(points / spans).query(np.column_stack([x[across], y[up]]) / spans)[0]
        heights = np.ma.masked_where(distances > _TOO_FAR, heights).reshape(_SURFACE_POINTS, -1).T
        most = float(np.abs(heights).max()) or 1
        filled = self.ax.contourf(x, y, heights, 10, cmap="RdBu_r", vmin=-1.3 * most, vmax=1.3 * most)
        lines = self.ax.contour(x, y, heights, filled.levels, colors=canvas.DATA, linewidths=0.8)
        self.ax.clabel(lines, fontsize="x-small")
        if self.style.rug:
            draw_points(self.ax, *points.T).set(sizes=[4], alpha=0.4)
        self.ax.locator_params("x", nbins=6)
        mark_axis(first, self.ax)
        if isinstance(second.value, Times) and not second.value.is_duration:
            canvas.date_ticks(self.ax.yaxis, second.value.timezone)
        canvas.label(self.ax, y=second.name, title=self.title)

    def draw_effects(self) -> None:
        _draw_normal_quantiles(self.ax, self.model.predictor.working[self.own])
        canvas.label(self.ax, "Gaussian quantiles", "effects", self.title)


def _spanning(value: Value, count: int) -> Value:
    """Evenly spaced values over the range."""
    if isinstance(value, Times):
        return replace(value, values=np.linspace(value.values.min(), value.values.max(), count))
    return np.linspace(vector(value).min(), vector(value).max(), count)


def _draw_normal_quantiles(ax: Any, values: Floats) -> None:
    draw_points(ax, special.ndtri(np.asarray(ppoints(len(values)))), np.sort(values))
    lower, upper = np.quantile(values, [0.25, 0.75])
    ax.axline(
        (0, (lower + upper) / 2), slope=(upper - lower) / (2 * special.ndtri(0.75)), color=canvas.GUIDE, linestyle=":"
    )


def plot_residuals(model: GamModel, ax: Any) -> Any:
    figure, (quantiles, by_predictor, histogram, by_fitted) = canvas.panels(4, ax)
    used = model.frame.counted_rows
    residuals = model.deviance_residuals[used]
    _draw_normal_quantiles(quantiles, residuals)
    canvas.label(quantiles, "theoretical quantiles", "deviance residuals", "Normal Q-Q Plot")
    draw_points(by_predictor, model.eta[used], residuals)
    draw_zero_line(by_predictor)
    canvas.label(by_predictor, "linear predictor", "residuals", "Resids vs. linear pred.")
    histogram.hist(residuals, "sturges", color=canvas.FIT, alpha=0.5, edgecolor="white")
    canvas.label(histogram, "Residuals", "Frequency", "Histogram of residuals")
    draw_points(by_fitted, model.fitted()[used], model.y[used])
    canvas.label(by_fitted, "Fitted Values", "Response", "Response vs. Fitted Values")
    return figure
