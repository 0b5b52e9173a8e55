"""The rows moved to where `plot_fit` holds the other predictors (Larsen and McCleary 1972; Fox and Weisberg 2018)."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from .._support.arrays import Floats, float_errors
from ..frame.raw_columns import as_data
from ..intervals.class_scale import ClassScale
from ..protocols import Model, model_of
from ..structures.responses import Counts
from ..tables.values import stretched
from .section import Section


class Move(NamedTuple):
    """Each row's mean, as it is and with the other predictors held."""

    own: Floats
    held: Floats

    @float_errors(all="ignore")
    def applied(self, model: Model, observed: Floats) -> Floats:
        """A response keeps its distance from the mean; an amount its ratio, and a proportion its odds ratio."""
        distribution = model.response.family.distribution if isinstance(model.response, Counts) else None
        if distribution is None or distribution.lowest < 0:
            return observed + (self.held - self.own)
        scaled = np.where(observed == 0, 0, observed * self.held / self.own)
        if distribution.highest > 1:
            return scaled
        return np.where(
            observed % 1 == 0, observed, scaled / (scaled + (1 - observed) * (1 - self.held) / (1 - self.own))
        )


def move_of(parts: Mapping[str, Any], section: Section) -> Move | None:
    """None if the rows stay where they are. Of several quantiles the middle one moves them; classes have a column."""
    fits = list(parts.values())
    model = model_of(fits[len(fits) // 2], Model, "plot_fit")
    if not section.held or not model.response.is_predicted:
        return None
    is_of_classes = isinstance(model, ClassScale)
    data = {name: as_data(stretched(value, len(model.frame))) for name, value in section.held.items()}
    data |= {column.name: as_data(column.value) for column in (section.x, section.by) if column is not None}
    fits = fits if is_of_classes else [fits[len(fits) // 2]]
    own = np.column_stack([model_of(fit, Model, "plot_fit").fitted() for fit in fits])
    held = np.column_stack([fit.predict(data, type="response") for fit in fits])
    if np.isnan(held).all() or np.allclose(own, held, rtol=1e-12, atol=0):
        return None
    if is_of_classes:
        return Move(own, held)
    move, (lower, _) = Move(own[:, 0], held[:, 0]), model.response_ends(model.frame)
    return None if np.array_equal(move.applied(model, lower), lower) else move
