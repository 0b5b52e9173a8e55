"""R's factor as a pandas array."""

from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from .levels import label_of, places_in


def _comparison(name: str) -> Any:
    def compare(self: "TextCategorical", other: Any) -> Any:
        return getattr(pd.Categorical, name)(self, self._spelled(other))

    return compare


class TextCategorical(pd.Categorical):
    """A Categorical whose levels are text, and in which, as in R, the number 4 finds the level "4"."""

    __eq__, __ne__, __lt__, __le__, __gt__, __ge__ = (
        _comparison(f"__{name}__") for name in ["eq", "ne", "lt", "le", "gt", "ge"]
    )

    @classmethod
    def _concat_same_type(cls, to_concat: Any, axis: int = 0) -> "TextCategorical":
        return cls(super()._concat_same_type(to_concat, axis))

    def isin(self, values: Any) -> Any:
        return super().isin(self._spelled(list(values)))

    def _spelled(self, given: Any) -> Any:
        """Numbers and logicals as the levels that they spell."""
        if self.categories.inferred_type != "string" or isinstance(given, pd.Categorical | pd.Series | pd.DataFrame):
            return given
        if isinstance(given, Real | np.bool_):
            (place,) = places_in([label_of(given)], self.categories.tolist())
            return given if place < 0 or pd.isna(given) else self.categories[place]
        if not isinstance(given, list | tuple | range | np.ndarray) or np.ndim(given) != 1:
            return given
        codes, distinct = pd.factorize(np.asarray(given, object))
        return np.array([*map(self._spelled, distinct), np.nan], object)[codes]
