"""R's `boxplot`, whose boxes end at Tukey's hinges."""

import itertools
import math
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ...._support.arrays import Floats, Integers
from ...._support.errors import FormulapiError
from ....tables.levels import label_of
from ....tables.values import Times
from ....vectors.inputs import as_number, as_numbers, as_switch, as_vector
from ..statements.formulas import FormulaVariables, is_formula
from ..statements.inputs import (
    Named,
    as_pandas,
    columns_of,
    grouping,
    is_list_of_vectors,
    is_table,
    numbers_of,
    value_of,
)
from ..statements.tabulation import cell_numbers
from .axes import current_axes, finish, new_axes
from .bars import name_places
from .coordinates import refuse_without_formula
from .marks import draw, line_looks
from .pairing import for_groups, in_formula
from .parameters import Parameters
from .scales import Scale, positions, scale_of
from .vocabulary import colours

_MOST_BOXES = 1_000
_NOTCH = 1.58  # McGill, Tukey and Larsen (1978)


@dataclass(frozen=True, eq=False)
class Boxes:
    """The result of `boxplot`. `stats` has a column a box: a whisker, a hinge, the median, a hinge, a whisker."""

    names: list[str]
    stats: Floats = field(repr=False)
    n: Integers = field(repr=False)
    conf: Floats = field(repr=False)
    out: Floats = field(repr=False)
    group: Integers = field(repr=False)
    figure: Any = field(default=None, repr=False)


def boxplot(
    x: Any,
    *others: Any,
    data: Any = None,
    subset: Any = None,
    range: float = 1.5,
    names: Any = None,
    notch: bool = False,
    varwidth: bool = False,
    outline: bool = True,
    horizontal: bool = False,
    border: Any = "black",
    boxwex: float = 0.8,
    at: Any = None,
    sep: str = ".",
    drop: bool = False,
    lex_order: bool = False,
    plot: bool = True,
    add: bool = False,
    env: Any = None,
    **parameters: Any,
) -> Boxes:
    """Draw a box and whiskers for each group. The boxes end at Tukey's hinges, where matplotlib's end at quartiles.

    Parameters
    ----------
    x, *others
        A formula such as ``"y ~ a * b"`` and its data; or vectors; or a table, matrix, list or dict of them.
    data, subset, env
        As for `lm`.
    range : float
        How many box lengths the whiskers may reach; with 0, they reach the extremes.
    names : list of str, optional
    notch, varwidth, outline, horizontal : bool
        Whether to notch the medians, to widen boxes with the root of their size, to draw outliers, and to lie down.
    border, boxwex, at
        The colour of the lines, and the boxes' width and places.
    sep, drop, lex_order
        For several factors: what joins their levels, whether to leave out empty groups, and whether the first
        varies slowest.
    plot, add : bool
        Whether to draw, and whether on the current plot.
    **parameters
        As for `plot`. As in R, `ylim` is that of the values even when they run across.

    Returns
    -------
    Boxes
        With R's `stats`, `n`, `conf`, `out`, `group` and `names`, and the `figure`.

    Examples
    --------
    >>> import formulapi as fp
    >>> boxplot("len ~ supp", fp.data("ToothGrowth")).stats[2].tolist()
    [22.7, 16.5]
    """
    given, is_flat = Parameters.of("boxplot", parameters, col="lightgray"), as_switch("horizontal", horizontal)
    variable = None
    if is_formula(x):
        if len(others) + (data is not None) > 1:
            raise FormulapiError("After a formula, name every argument but the data.")
        variables = FormulaVariables(x, others[0] if others else data, subset, env)
        if isinstance(given.col, str):
            given = replace(given, col=in_formula("col", given.col, variables))
        if len(variables.left) != 1:
            raise FormulapiError('boxplot() needs one variable on the left of the ~, as in "y ~ group".')
        samples = split(variables.left[0], variables.right, sep, as_switch("lex_order", lex_order))
        samples = [(name, each) for name, each in samples if len(each) or not as_switch("drop", drop)]
        labels = " : ".join(name for name, _ in variables.right), variables.left[0][0]
        variable = labels[0]
        given = given.otherwise(xlab=labels[is_flat], ylab=labels[not is_flat])
    else:
        refuse_without_formula(subset)
        samples = samples_of(x, others)
    found = boxes_of(samples, as_number("range", range))
    groups = found.names
    if names is not None:
        if len(wanted := [label_of(name) for name in as_vector("names", names)]) != len(samples):
            raise FormulapiError(f"`names` has {len(wanted)} names for {len(samples)} boxes. Give one for each.")
        found = replace(found, names=wanted)
    if not as_switch("plot", plot):
        return found
    given, border = replace(given, col=for_groups("col", given.col, groups)), for_groups("border", border, groups)
    ax = current_axes("boxplot", given) if as_switch("add", add) else new_axes(given)
    along, upright = (ax.yaxis, ax.xaxis) if is_flat else (ax.xaxis, ax.yaxis)
    places = np.arange(1.0, len(samples) + 1) if at is None else as_numbers("at", for_groups("at", at, groups)).ravel()
    if add and at is None and scale_of(along).has(groups).all():
        places = positions("x", groups, scale_of(along)).values
    if len(places) != len(samples):
        raise FormulapiError(f"`at` has {len(places)} places for {len(samples)} boxes. Give one for each.")
    widths = np.sqrt(found.n / found.n.max()) if as_switch("varwidth", varwidth) else np.ones(len(samples))
    widths *= as_number("boxwex", boxwex) / (2 if len(samples) == 1 else 1)
    scale = scale_of(upright) if add else _scale_of_values(samples)
    drawn = replace(found, stats=scale.places(found.stats), conf=scale.places(found.conf), out=scale.places(found.out))
    _draw(ax, drawn, places, widths, given, border, as_switch("notch", notch), as_switch("outline", outline), is_flat)
    if not add:
        scale.mark(upright)
        name_places(ax, places, found.names if len(samples) > 1 or names is not None else [], is_flat, _MOST_BOXES)
        replace(Scale.of_levels([*found.names, *groups], [*places, *places]), variable=variable).mark(along)
        given = given.otherwise(xlim=(places.min() - 0.5, places.max() + 0.5))
        finish(ax, replace(given, xlim=given.ylim, ylim=given.xlim) if is_flat else given)
    return replace(found, figure=ax.figure.figure)


def split(response: tuple[str, Any], groupings: Named, sep: str = ".", first_is_slowest: bool = False) -> Named:
    """The response's values in each combination of levels."""
    value = value_of(*response)
    values = as_pandas(value) if isinstance(value, Times) else numbers_of(*response)
    factors = [grouping(name, each) for name, each in groupings][:: 1 if first_is_slowest else -1]
    shape = [len(each.levels) for each in factors]
    _check_count(math.prod(shape))
    cells = cell_numbers([each.codes for each in factors], shape) if factors else np.zeros(len(values), int)
    order = np.argsort(cells, kind="stable")
    pieces = [values[rows] for rows in np.split(order, np.searchsorted(cells[order], np.arange(math.prod(shape))))[1:]]
    combinations = itertools.product(*(each.levels for each in factors))
    names = [sep.join(levels if first_is_slowest else levels[::-1]) for levels in combinations]
    return list(zip(names, pieces, strict=True))


def _scale_of_values(samples: Named) -> Scale:
    """Dates, if all the samples are dates of one kind."""
    scales = [positions(name, sample).scale for name, sample in samples]
    return Scale(scales[0].dates if len({each.dates and each.dates.unit for each in scales}) == 1 else None)


def _check_count(count: int) -> None:
    if count > _MOST_BOXES:
        raise FormulapiError(f"There would be {count:,} boxes; the limit is {_MOST_BOXES:,}. Group numbers with cut().")


def samples_of(x: Any, others: tuple[Any, ...]) -> Named:
    if not others and isinstance(x, dict):
        return [(str(name), each) for name, each in x.items()]
    if not others and (is_table(x) or (isinstance(x, np.ndarray) and x.ndim == 2)):
        return columns_of(x)
    vectors = x if not others and is_list_of_vectors(x) else [x, *others]
    return [(str(place), each) for place, each in enumerate(vectors, 1)]


def boxes_of(samples: Named, reach: float) -> Boxes:
    _check_count(len(samples))
    if reach < 0:
        raise FormulapiError("`range` must be 0 or more.")
    stats, sizes, outliers = np.full((5, len(samples)), np.nan), np.zeros(len(samples), int), []
    for place, (name, sample) in enumerate(samples):
        values = positions(name, sample).numbers.ravel()
        values = values[~np.isnan(values)]
        sizes[place], is_out = len(values), np.zeros(len(values), bool)
        if len(values):
            low, middle, high = _hinges(np.sort(values))
            with np.errstate(invalid="ignore"):
                is_out = (values < low - reach * (high - low)) | (values > high + reach * (high - low))
            is_out &= reach > 0
            stats[:, place] = values[~is_out].min(), low, middle, high, values[~is_out].max()
        outliers.append(values[is_out])
    if not sizes.any():
        raise FormulapiError("A boxplot needs at least one number that is not missing.")
    with np.errstate(all="ignore"):
        conf = stats[2] + np.outer([-_NOTCH, _NOTCH], (stats[3] - stats[1]) / np.sqrt(sizes))
    group = np.repeat(np.arange(1, len(samples) + 1), list(map(len, outliers)))
    return Boxes([name for name, _ in samples], stats, sizes, conf, np.concatenate(outliers), group)


def _hinges(ordered: Floats) -> list[float]:
    """Tukey's (1977) hinges and the median between them. Both halves have the middle value."""
    half = (len(ordered) + 1) // 2
    parts = (ordered[:half], ordered, ordered[-half:])
    return [float(part[(len(part) - 1) // 2] + part[len(part) // 2]) / 2 for part in parts]


def _draw(
    ax: Any,
    boxes: Boxes,
    places: Floats,
    widths: Floats,
    given: Parameters,
    border: Any,
    has_notch: bool,
    has_outliers: bool,
    is_flat: bool,
) -> None:
    turn, count = -1 if is_flat else 1, len(places)
    looks, fills = line_looks(replace(given, col=border), count), colours("col", given.col, count)
    for box in np.flatnonzero(boxes.n):
        (lowest, low, middle, high, highest), look = boxes.stats[:, box], looks[box]
        at, half = places[box], widths[box] / 2
        waist, (below, above) = (half / 2, boxes.conf[:, box]) if has_notch else (half, (middle, middle))
        side, levels = np.array([half, half, waist, half, half]), [low, below, middle, above, high]
        outline = np.r_[at - side, at + side], [*levels, *levels[::-1]]
        edge = {"edgecolor": look["color"], "linewidth": look["linewidth"], "zorder": look["zorder"]}
        ax.fill(*outline[::turn], facecolor=fills[box], gid="box", **edge)
        gap, ends = np.nan, [at - half / 2, at + half / 2]
        for across, up, change in (
            ([at - waist, at + waist], [middle] * 2, {"linewidth": 2.5 * look["linewidth"], "gid": "median"}),
            ([at, at, gap, at, at], [low, lowest, gap, high, highest], {"linestyle": "--", "gid": "whiskers"}),
            ([*ends, gap, *ends], [lowest, lowest, gap, highest, highest], {}),
        ):
            ax.plot(*(across, up)[::turn], solid_capstyle="butt", **look | change)
    if has_outliers and len(boxes.out):
        inks = colours("border", border, count)[boxes.group - 1]
        x, y = (places[boxes.group - 1], boxes.out)[::turn]
        draw(ax, x, y, replace(given, col=inks, type="p"))
