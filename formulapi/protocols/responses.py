"""Several responses of one design."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from .._support.arrays import Floats
from ..tables.values import numbers
from .capabilities import LeastSquares
from .model import Model, Stack


@dataclass(frozen=True, eq=False, repr=False)
class Responses(Stack):
    """A least squares model for each column of the response. That gives the multivariate tests."""

    parts: Mapping[str, LeastSquares]
    residual_upper: Floats  # the triangular factor of the weighted residuals

    @property
    def first(self) -> LeastSquares:
        return next(iter(self.parts.values()))

    def has_same_rows(self, other: Model) -> bool:
        return isinstance(other, Responses) and all(
            part.has_same_rows(its) for part, its in zip(self.parts.values(), other.parts.values(), strict=True)
        )

    def __getstate__(self) -> dict[str, Any]:
        """The parts share one copy of the rows, and differ in their response."""
        state, parts = Model.__getstate__(self), {}
        call, frame = state["call"], state["frame"]
        for (label, part), response in zip(self.parts.items(), numbers(frame.response).T, strict=True):
            arguments = {**call.arguments, "formula": part.call.arguments["formula"]}
            own = replace(part.call, arguments=arguments, lacks_rows=call.lacks_rows)
            recipe = replace(part.frame.recipe, removed={})
            parts[label] = replace(part, call=own, frame=replace(frame, recipe=recipe, response=response))
        return {**state, "parts": parts}
