"""Simulated responses as a table, in the form that the response has."""

import numpy as np
import pandas as pd

from .._support import limits
from .._support.arguments import whole_number
from .._support.errors import FormulapiError
from ..protocols import Classifier, LatentEffects, Model, Variates, drawn_responses
from ..structures.glm_responses import response_levels, trials_of
from ..structures.responses import Counts


def simulation_table(model: Model, source: Variates, count: int, use_u: bool) -> pd.DataFrame:
    frame = model.frame
    count = whole_number("n", count, 1, max(limits.SIMULATED_RESPONSES // len(frame), 1))
    values, names = np.full((len(frame), count), np.nan), [f"sim_{number + 1}" for number in range(count)]
    if not use_u:
        values[frame.counted_rows] = drawn_responses(model, source, count).T
    elif isinstance(model, LatentEffects):
        values[frame.counted_rows] = model.drawn_at_modes(source, count).T
    else:
        raise FormulapiError(f"`use_u` keeps the random effects, and a fit from {model.title} has none. Leave it out.")
    levels = model.levels if isinstance(model, Classifier) else None
    if isinstance(response := model.response, Counts):
        if (trials := trials_of(frame, response.family)) is not None:
            successes = np.rint(values * trials[:, None])
            parts = {"successes": successes, "failures": trials[:, None] - successes}
            tables = pd.concat({name: frame.rows.table(each, names) for name, each in parts.items()}, axis=1)
            return tables.swaplevel(axis=1)[[(name, part) for name in names for part in parts]]
        levels = response_levels(frame, response.family)
        if levels and (len(levels) > 2 or (values % 1 > 0).any()):  # then only the share of successes is known
            levels = None
    table = frame.rows.table(values, names)
    if levels is None:
        return table
    codes = np.nan_to_num(table.to_numpy(), nan=-1).astype(int).T
    dtype = pd.CategoricalDtype(list(levels))
    classes = (pd.Categorical.from_codes(each, dtype=dtype) for each in codes)
    return pd.DataFrame(dict(zip(names, classes, strict=True)), table.index)
