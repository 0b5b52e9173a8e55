"""The variances of the random effects, and tables by grouping factor."""

import itertools
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..._support.arguments import proportion
from ..._support.arrays import Floats
from ..._support.errors import FormulapiError, listing
from ..._support.pandas_objects import named_table
from ...protocols import critical_value
from ...report.figures import canvas
from ...report.layout import Grid, number_grid
from ...report.numbers import format_numbers
from ...report.printout import NamedTables, Part
from ...structures.groupings import Grouping
from .model import MixedModel

_MOST_NAMED = 60
_INCHES_PER_ROW = 0.17


class _Tables(NamedTables, Mapping[str, pd.DataFrame]):
    """A table for each grouping factor."""

    _tables: Mapping[str, pd.DataFrame]

    def _members(self) -> Mapping[str, pd.DataFrame]:
        return self._tables

    def to_frame(self) -> pd.DataFrame:
        """The tables under an outer index of their names."""
        return pd.concat(self._tables).copy()  # before pandas 3, one table would share its numbers


@dataclass(frozen=True, eq=False, repr=False)
class VarianceComponents(_Tables):
    """The covariance matrix of each random term, by the name of its grouping factor.

    Attributes
    ----------
    sigma : float or None
        The residual standard deviation of a linear model.
    """

    _tables: Mapping[str, pd.DataFrame]
    sigma: float | None

    def to_frame(self) -> pd.DataFrame:
        """A row for each variance and covariance, with its standard deviation or correlation in `sdcor`."""
        rows: list[tuple[str, str | None, str | None, float, float]] = []
        for group, table in self._tables.items():
            names, values = list(table.index), table.to_numpy()
            rows += [(group, name, None, values[a, a], values[a, a] ** 0.5) for a, name in enumerate(names)]
            pairs, correlations = itertools.combinations(range(len(names)), 2), correlations_of(values)
            rows += [(group, names[a], names[b], values[a, b], correlations[a, b]) for a, b in pairs]
        rows += [] if self.sigma is None else [("Residual", None, None, self.sigma**2, self.sigma)]
        return pd.DataFrame(rows, columns=["grp", "var1", "var2", "vcov", "sdcor"])

    def _grid(self, digits: int, has_variances: bool) -> Grid:
        rows = [
            (group * (not a), name, values[a, a], correlations_of(values)[a, :a])
            for group, table in self._tables.items()
            for values in [table.to_numpy()]
            for a, name in enumerate(table.index)
        ]
        rows += [] if self.sigma is None else [("Residual", "", self.sigma**2, np.zeros(0))]
        groups, names, variances, correlations = zip(*rows, strict=True)
        headers, columns = ["Groups", "Name"], [list(groups), list(names)]
        for header, power in [("Variance", 1)] * has_variances + [("Std.Dev.", 0.5)]:
            headers.append(header)
            columns.append(format_numbers([value**power for value in variances], digits))
        for b in range(max(map(len, correlations))):
            cells = [f"{row[b]:.{digits - 2}f} ".replace("nan", "NaN") if b < len(row) else "" for row in correlations]
            headers.append("" if b else "Corr")
            columns.append(cells)
        return _correlations_joined(headers, columns, 3 + has_variances)

    def _parts(self) -> list[Part]:
        return [self._grid(5, has_variances=False)]


def _correlations_joined(headers: list[str], columns: list[list[str]], plain: int) -> Grid:
    """The correlations share one width and one column, in which each is set to the right."""
    if cells := columns[plain:]:
        width = max(len(cell) for column in cells for cell in column)
        joined = ["".join(cell.rjust(width) for cell in row) for row in zip(*cells, strict=True)]
        headers, columns = headers[: plain + 1], [*columns[:plain], joined]
    return Grid([""] * len(columns[0]), headers, columns, align_left=True)


def correlations_of(covariance: Floats) -> Floats:
    deviations = np.sqrt(covariance.diagonal())
    with np.errstate(invalid="ignore", divide="ignore"):
        return np.clip(covariance / np.outer(deviations, deviations), -1, 1)


def variance_components(model: MixedModel) -> VarianceComponents:
    tables, seen = {}, Counter[str]()
    has_repeats = len(model.random.terms) > len(model.random.groupings)  # then lme4 rewrites every name
    for term, covariance in zip(model.random.in_order(), model.covariances(), strict=True):
        name = term.grouping.name.replace(":", ".") if has_repeats else term.grouping.name
        tables[f"{name}.{seen[name]}" if seen[name] else name] = named_table(covariance, term.names)
        seen[name] += 1
    return VarianceComponents(tables, model.sigma if model.has_residual_variance else None)


@dataclass(frozen=True, eq=False, repr=False)
class GroupTables(_Tables):
    """For each grouping factor, a table with a row for each group."""

    _tables: Mapping[str, pd.DataFrame]

    def _parts(self) -> list[Part]:
        return [part for name, table in self._tables.items() for part in (f"${name}", number_grid(table), "")]


@dataclass(frozen=True, eq=False, repr=False)
class RandomEffects(GroupTables):
    """The conditional modes of the random effects, by grouping factor.

    Attributes
    ----------
    variances : GroupTables
        Their conditional variances, which take the fixed effects and the variance components as known.
    """

    variances: GroupTables

    def to_frame(self) -> pd.DataFrame:
        """A row for each effect, with its conditional standard deviation."""
        parts = []
        for name, table in self._tables.items():
            errors = np.sqrt(self.variances[name].to_numpy())
            for place, term in enumerate(table.columns):
                values = {"condval": table.iloc[:, place].to_numpy(), "condsd": errors[:, place]}
                parts.append(pd.DataFrame({"grpvar": name, "term": term, "grp": table.index, **values}))
        return pd.concat(parts, ignore_index=True)

    def plot(self, group: str | None = None, *, level: float = 0.95, ax: Any = None) -> Any:
        """A caterpillar plot: each group's effects in order of the first, with bands from their conditional variances.

        Parameters
        ----------
        group : str, optional
            The grouping factor; by default the first.
        level : float
        ax : matplotlib Axes or list of them, optional
            One for each effect.

        Examples
        --------
        >>> import formulapi as fp
        >>> fp.lmer("height ~ age + (1 | Seed)", fp.data("Loblolly")).ranef().plot().axes[0].get_ylabel()
        'Seed'
        """
        if (group := next(iter(self)) if group is None else group) not in list(self):
            raise FormulapiError(f"`group` must be one of {listing(self)}, not {group!r}.")
        margins = critical_value((1 - proportion("level", level)) / 2, np.inf) * np.sqrt(
            self.variances[group].to_numpy()
        )
        return plot_caterpillar(self[group], margins, group, ax)


def _by_group(model: MixedModel, values: Sequence[Floats]) -> Iterator[tuple[Grouping, Floats, list[str]]]:
    """Each factor's levels × effects and those effects' names, from levels × effects for each term."""
    terms = model.random.in_order()
    for grouping in dict.fromkeys(term.grouping for term in terms):
        own = [place for place, term in enumerate(terms) if term.grouping is grouping]
        yield grouping, np.hstack([values[at] for at in own]), [name for at in own for name in terms[at].names]


def random_effects(model: MixedModel) -> RandomEffects:
    modes, variances = (
        {grouping.name: named_table(own, grouping.labels(), names) for grouping, own, names in _by_group(model, values)}
        for values in (model.modes(), model.conditional_variances())
    )
    return RandomEffects(modes, GroupTables(variances))


def group_coefficients(model: MixedModel) -> GroupTables:
    """Each group's coefficients. As in lme4, effects that have no fixed part come first."""
    modes, found = list(_by_group(model, model.modes())), {}
    fixed = {name: x for name, x in zip(model.design.column_names, model.coef.tolist(), strict=True) if not np.isnan(x)}
    fixed = {name: 0.0 for *_, names in modes for name in names if name not in fixed} | fixed
    for grouping, own, names in modes:
        places = np.equal.outer(names, list(fixed))
        found[grouping.name] = named_table(own @ places + list(fixed.values()), grouping.labels(), fixed)
    return GroupTables(found)


def plot_caterpillar(effects: pd.DataFrame, margins: Floats, group: str, ax: Any = None) -> Any:
    """Draw a panel for each column. The groups are sorted by the first."""
    order, rows = np.argsort(effects.iloc[:, 0].to_numpy(), kind="stable"), np.arange(len(effects))
    is_named = len(rows) <= _MOST_NAMED
    height = max(3.7, 1 + _INCHES_PER_ROW * len(rows) * is_named)
    figure, axes = canvas.panels(effects.shape[1], ax, (4.6, height))
    for each, name, values, margin in zip(axes, effects, effects.to_numpy()[order].T, margins[order].T, strict=True):
        each.axvline(0, color=canvas.GUIDE, linestyle="--", linewidth=1, zorder=1)
        each.hlines(rows, values - margin, values + margin, colors=canvas.GUIDE, linewidth=1.2, gid="interval")
        each.scatter(values, rows, color=canvas.FIT, s=18 if is_named else 4, zorder=3, gid="estimate")
        canvas.name_ticks(each.yaxis, rows[: len(rows) * is_named], effects.index[order][: len(rows) * is_named])
        canvas.label(each, name, group)
    return figure
