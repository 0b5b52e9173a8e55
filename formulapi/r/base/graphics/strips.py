"""R's `stripchart`."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ...._support.arguments import choose
from ...._support.arrays import Floats
from ...._support.errors import FormulapiError
from ....probability.random import runif
from ....vectors.inputs import as_number, as_numbers, as_switch, as_vector, recycled
from ..statements.formulas import FormulaVariables, is_formula
from ..statements.inputs import numbers_of
from .axes import current_axes, finish, new_axes
from .bars import name_places
from .boxes import samples_of, split
from .coordinates import refuse_without_formula
from .marks import draw
from .parameters import Parameters
from .vocabulary import entries


def stripchart(
    x: Any,
    data: Any = None,
    *,
    method: str = "overplot",
    jitter: float = 0.1,
    offset: float = 1 / 3,
    vertical: bool = False,
    group_names: Any = None,
    add: bool = False,
    at: Any = None,
    subset: Any = None,
    env: Any = None,
    **parameters: Any,
) -> Any:
    """Draw each group's values along a line. `x` is as for `boxplot`; `method` may also be "jitter" or "stack".

    Examples
    --------
    >>> import formulapi as fp
    >>> stripchart("len ~ supp", fp.data("ToothGrowth"), method="stack").axes[0].get_xlabel()
    'len'
    """
    given, turn = Parameters.of("stripchart", parameters, pch=0, col=1), -1 if as_switch("vertical", vertical) else 1
    method = choose("method", method, ("overplot", "jitter", "stack"))
    if is_formula(x):
        variables = FormulaVariables(x, data, subset, env)
        if len(variables.left) != 1:
            raise FormulapiError('stripchart() needs one variable on the left of the ~, as in "y ~ group".')
        samples = split(variables.left[0], variables.right)
        given = given.otherwise(**{"xlab" if turn > 0 else "ylab": variables.left[0][0]})
    else:
        refuse_without_formula(subset if data is None else data)
        samples = samples_of(x, ())
    places = np.arange(1.0, len(samples) + 1) if at is None else as_numbers("at", at).ravel()
    names = [name for name, _ in samples] if group_names is None else list(as_vector("group_names", group_names))
    if not len(samples) == len(places) == len(names) > 0:
        raise FormulapiError(f"`at` and `group_names` need one value for each of the {len(samples)} groups.")
    ax = current_axes("stripchart", given) if as_switch("add", add) else new_axes(given)
    looks = {name: recycled(entries(name, getattr(given, name)), len(samples)).tolist() for name in ("col", "pch")}
    for group, (name, sample) in enumerate(samples):
        values = numbers_of(name, sample).ravel()
        values = values[~np.isnan(values)] if is_formula(x) else values
        shifts: Floats = np.zeros(len(values))
        if method == "jitter":  # R's stream moves on, as later numbers need
            shifts = runif(len(values), -as_number("jitter", jitter), jitter)
        elif method == "stack":
            shifts = (
                pd.Series(values).groupby(values).cumcount().to_numpy()
                * as_number("offset", offset)
                * len(samples)
                / 15
            )
        across, up = (values, places[group] + shifts)[::turn]
        draw(ax, across, up, replace(given, **{name: each[group] for name, each in looks.items()}))
    if add:
        return ax.figure.figure
    name_places(ax, places, names if len(names) > 1 else [], turn > 0)
    return finish(ax, given.otherwise(**{"ylim" if turn > 0 else "xlim": (places.min() - 0.5, places.max() + 0.5)}))
