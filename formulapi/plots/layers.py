"""The layers of `plot_fit`: observations, bands, curves and their legend."""

from typing import Any

import numpy as np

from .._support.arrays import Floats
from .._support.extras import require
from ..design.response_transform import ResponseTransform
from ..protocols import Model
from ..report.figures import canvas
from .curves import Curves
from .marks import MOST_POINTS, draw_points, positions, spread_out
from .partial_residuals import Move
from .section import Section

_OPACITY = {"tolerance": 0.08, "prediction": 0.13, "confidence": 0.3}
_BARS = {"tolerance": (9.0, 0.15), "prediction": (1.3, 1.0), "confidence": (4.5, 1.0)}  # width and opacity
_MOST_BINS = 10
_LEVEL_WIDTH = 0.8  # the share of the space between two levels that their marks take


def draw_observations(
    ax: Any, model: Model, section: Section, transform: ResponseTransform | None, move: Move | None
) -> None:
    """The rows that were fitted. Against a factor they lie in a strip beside the error bar."""
    if not model.response.is_predicted:
        return
    x, weights, (lower, upper) = positions(section.x), model.frame.weights, model.response_ends(model.frame)
    if move is not None:
        lower, upper = move.applied(model, lower), move.applied(model, upper)
    if transform is not None:
        lower, upper = transform.bounds(lower, upper)
    colours = [canvas.DATA] if section.by is None else colours_for(len(section.groups))
    slot = _LEVEL_WIDTH / len(section.groups)
    for group, colour, shift in zip(section.groups, colours, _shifts(len(section.groups)), strict=True):
        rows = group.rows if weights is None else group.rows[weights[group.rows] > 0]
        across = spread_out(x[rows] + shift - 0.28 * slot, 0.14 * slot) if section.x.is_discrete else x[rows]
        is_exact = lower[rows] == upper[rows]
        draw_points(ax, across[is_exact], lower[rows[is_exact]], colour)
        if not is_exact.all():
            _draw_brackets(ax, across[~is_exact], lower[rows[~is_exact]], upper[rows[~is_exact]], colour)


def draw_shares(ax: Any, counts: Floats, section: Section, curves: Curves, move: Move | None) -> None:
    """Draw each class's observed proportion, at each level or in bins of about equal size."""
    x, totals = positions(section.x), counts.sum(axis=1)
    if move is not None:
        counts = counts + totals[:, None] * np.nan_to_num(move.held - move.own)
    for place, group in enumerate(section.groups):
        rows = group.rows[(totals[group.rows] > 0) & np.isfinite(x[group.rows])]
        if not len(rows):
            continue
        edges, most = np.unique(x[rows]), int(np.clip(totals[rows].sum() // 10, 2, _MOST_BINS))
        if not section.x.is_discrete and len(edges) > _MOST_BINS:
            edges = np.quantile(x[rows], np.arange(most) / most)
        bins = np.unique(np.searchsorted(edges, x[rows], "right"), return_inverse=True)[1]
        sizes = np.bincount(bins, totals[rows])
        middles = np.bincount(bins, (x * totals)[rows]) / sizes
        for number, column in enumerate(counts[rows].T):
            aside = _shifts(len(section.groups))[place] + (number - 0.5) / len(counts.T) * 0.4 / len(section.groups)
            colour = _curve_style(section, curves, number, place)["color"]
            shares = np.clip(np.bincount(bins, column) / sizes, 0, 1)
            draw_points(ax, middles + aside * section.x.is_discrete, shares, colour)


def _draw_brackets(ax: Any, x: Floats, lower: Floats, upper: Floats, colour: str) -> None:
    """A line for a closed bracket, and for an open one a triangle that points the open way."""
    shown = np.unique(np.linspace(0, len(x) - 1, MOST_POINTS // 2).astype(int))
    x, lower, upper = x[shown], lower[shown], upper[shown]
    style = {"color": colour, "alpha": 0.6 / max(len(x) / 100, 1) ** 0.5, "zorder": 2}
    closed = np.isfinite(lower) & np.isfinite(upper)
    ax.vlines(x[closed], lower[closed], upper[closed], linewidth=1, gid="bracket", **style)
    for bound, marker in ((lower, "^"), (upper, "v")):
        if (rows := np.isfinite(bound) & ~closed).any():
            ax.scatter(x[rows], bound[rows], marker=marker, s=22, linewidths=0, gid="open bracket", **style)


def draw_model(ax: Any, section: Section, curves: Curves) -> None:
    """The curves and bands, or for a factor the points and bars. An infinite bound runs to the edge."""
    places = [_places(section, number / len(curves.means)) for number in range(len(curves.means))]
    for number, means in enumerate(curves.means.values()):
        for group, (x, y) in enumerate(zip(places[number], section.split(means), strict=True)):
            style = _curve_style(section, curves, number, group)
            ax.plot(x, y, gid="fit", zorder=4, **style | ({"marker": "o"} if len(x) == 1 else {}))
    for ribbon in curves.ribbons:
        for bound in (ribbon.lower, ribbon.upper):
            ax.update_datalim(np.column_stack([np.concatenate(places[ribbon.curve]), bound]))
    ax.autoscale_view()
    limits = ax.get_ylim()
    for ribbon in curves.ribbons:
        parts = zip(places[ribbon.curve], section.split(ribbon.lower), section.split(ribbon.upper), strict=True)
        for group, (x, *bounds) in enumerate(parts):
            colour = _curve_style(section, curves, ribbon.curve, group)["color"]
            lower, upper = (np.where(np.isinf(end), np.clip(end, *sorted(limits)), end) for end in bounds)
            if section.x.is_discrete:
                ax.vlines(x, lower, upper, gid=ribbon.kind, zorder=3, **_bar_style(ribbon.kind, colour))
            else:
                ax.fill_between(x, lower, upper, gid=ribbon.kind, zorder=1, **_band_style(ribbon.kind, colour))
                # The edges lie above the points, which may be dense enough to hide the fill.
                ax.plot(x, np.transpose(bounds), color=colour, linewidth=0.6, alpha=0.7, zorder=3, gid="edge")
    if any(np.isinf([ribbon.lower, ribbon.upper]).any() for ribbon in curves.ribbons):
        ax.set_ylim(limits)


def _places(section: Section, aside: float) -> list[Floats]:
    """The x of each group's grid. At a level, groups stand side by side, and quantiles a share `aside` apart."""
    count = len(section.groups)
    shifts = (_shifts(count) + 0.5 * aside * _LEVEL_WIDTH / count) * section.x.is_discrete
    return [positions(section.x, group.grid) + shift for group, shift in zip(section.groups, shifts, strict=True)]


def legend_entries(section: Section, curves: Curves) -> tuple[list[Any], list[str]]:
    """The handles and their names."""
    line, patch = require("matplotlib.lines", "plot").Line2D, require("matplotlib.patches", "plot").Patch
    neutral = canvas.FIT if section.by is None and len(curves.means) == 1 else canvas.DATA
    entries: list[tuple[Any, str]] = []
    if section.by is not None:
        for place, group in enumerate(section.groups):
            entries.append(
                (line([], [], **_curve_style(section, curves, 0, place)), f"{section.by.name} = {group.name}")
            )
    if section.by is None or len(curves.means) > 1:
        for number, name in enumerate(curves.means):
            style = _curve_style(section, curves, number, 0)
            entries.append((line([], [], **style | ({} if section.by is None else {"color": neutral})), name))
    for ribbon in reversed(curves.ribbons[:: len(curves.means)]):
        if section.x.is_discrete:
            entries.append((line([], [], **_bar_style(ribbon.kind, neutral)), ribbon.name))
        else:
            entries.append((patch(**_band_style(ribbon.kind, neutral)), ribbon.name))
    return [handle for handle, _ in entries], [name for _, name in entries]


def _curve_style(section: Section, curves: Curves, number: int, group: int) -> dict[str, Any]:
    """Colour tells the groups apart; or, if there are none, the quantiles."""
    colour = colours_for(len(curves.means))[number] if section.by is None else colours_for(len(section.groups))[group]
    variant = 0 if section.by is None else number % len(canvas.DASHES)
    if section.x.is_discrete:
        return {"color": colour, "linestyle": "none", "marker": "osD^"[variant], "mfc": "white", "mew": 1.8}
    return {"color": colour, "linestyle": canvas.DASHES[variant], "linewidth": 2}


def _band_style(kind: str, colour: Any) -> dict[str, Any]:
    return {"color": colour, "alpha": _OPACITY[kind], "linewidth": 0}


def _bar_style(kind: str, colour: Any) -> dict[str, Any]:
    width, opacity = _BARS[kind]
    return {"color": colour, "linewidth": width, "alpha": opacity}


def _shifts(count: int) -> Floats:
    """The offset of each group from the tick of a level."""
    return (np.arange(count) - (count - 1) / 2) * _LEVEL_WIDTH / count


def colours_for(count: int) -> list[Any]:
    if count <= len(canvas.COLOURS):
        return list(canvas.COLOURS[:count])
    return [tuple(row) for row in require("matplotlib", "plot").colormaps["turbo"](np.linspace(0.05, 0.95, count))]
