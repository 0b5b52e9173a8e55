"""R's layout of a table of effects or means, with a dimension for each factor."""

import itertools
from collections.abc import Sequence

import numpy as np
import pandas as pd

from .layout import Grid, named_vector, number_grid, pad_right, width_of
from .numbers import format_numbers, missing_as_na, zap_small

_DIGITS = 4


def level_table(table: pd.Series, counts: pd.Series | None) -> str:
    """`table` has every combination of levels, the last factor's varying fastest. Counts go under the values."""
    names = [str(name) for name in table.index.names]
    levels = [list(table.index.unique(place)) for place in range(len(names))]
    if counts is not None and len(names) == 1:
        return number_grid(pd.DataFrame([table, counts], ["", "rep"]), _DIGITS).text()
    values = table.to_numpy(float).reshape([len(own) for own in levels])
    if counts is not None:
        levels[0] = [label for level in levels[0] for label in (level, "rep")]
        values = np.stack([values, counts.to_numpy().reshape(values.shape)], axis=1).reshape(-1, *values.shape[1:])
    texts = format_numbers(zap_small(missing_as_na(values.ravel().tolist()), _DIGITS))
    if len(names) == 1:
        return f"{names[0]}\n{named_vector(levels[0], texts)}"
    cells = np.where(np.isnan(values), "", np.reshape(texts, values.shape))
    if len(names) == 2:
        return _two_way(names, levels, cells)
    slices = []
    for backwards in itertools.product(*(range(size) for size in reversed(values.shape[2:]))):
        places = backwards[::-1]
        where = ", ".join(f"{names[2 + j]} = {levels[2 + j][place]}" for j, place in enumerate(places))
        slices.append(f", , {where}\n\n{_two_way(names, levels, np.moveaxis(cells, (0, 1), (-2, -1))[places])}\n")
    return "\n".join(slices)


def _two_way(names: Sequence[str], levels: Sequence[Sequence[str]], cells: np.ndarray) -> str:
    widest = max(map(width_of, levels[0]))
    indent = max(2, width_of(names[0]) - widest)
    labels, margin = [" " * indent + level for level in levels[0]], indent + widest
    lines = Grid(labels, levels[1], cells.T.tolist(), align_left=True).text().split("\n")
    for top in range(0, len(lines), len(labels) + 1):
        lines[top] = f"{' ' * margin}{names[1]}\n{pad_right(names[0], margin)}{lines[top][margin:]}"
    return "\n".join(lines)
