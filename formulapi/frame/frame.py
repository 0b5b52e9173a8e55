"""The model frame: the values of a recipe's expressions in the rows that a fit uses."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, NoReturn

import numpy as np

from .._support.arrays import Floats, Integers
from .._support.errors import BadValueError, FormulapiError, listing
from ..evaluate.expression import Bound, Reader, blamed_on, columns_in
from ..tables.text_numbers import are_misread_numbers, why_not_numbers
from ..tables.values import Factor, Selection, Value, numbers, take
from .recipe import Recipe
from .rows import Rows

EVERY_ROW = slice(None)


@dataclass(frozen=True, eq=False)
class Deferred:
    """A variable that is evaluated batch by batch, because all of it would take too much memory."""

    reader: Reader
    bound: Bound


Store = Value | Deferred


def fetch(store: Store, rows: Selection) -> Value:
    """The values at some positions of the table."""
    if not isinstance(store, Deferred):
        return take(store, rows)
    if isinstance(rows, slice) or not len(rows) or np.ptp(rows) > 16 * len(rows):
        return store.reader.evaluate(store.bound, rows)
    # Nearby rows are read as a slice, because Arrow joins all of a column's chunks to pick rows.
    return take(store.reader.evaluate(store.bound, slice(rows.min(), rows.max() + 1)), rows - rows.min())


@dataclass(frozen=True, eq=False)
class Frame:
    """Complete rows only. Variables stay as columns of the whole table, so that none is copied."""

    recipe: Recipe
    reader: Reader
    rows: Rows
    stores: Mapping[str, Store]
    ranges: Mapping[str, tuple[float, float]]
    response: Value | None
    weights: Floats | None
    offset: Floats | None
    is_cut_down: bool = False  # to what a pickle keeps
    lacks_rows: bool = False  # of the table, because of that

    def __len__(self) -> int:
        return self.rows.count

    def value(self, label: str, rows: Selection = EVERY_ROW) -> Value:
        """A variable's values in some of the frame's rows."""
        positions = self.rows.positions
        return fetch(self.stores[label], rows if positions is None else positions[rows])

    def evaluate(self, bound: Bound) -> Value:
        """A further expression, in the frame's rows."""
        value = self.reader.evaluate(bound)
        return value if self.rows.positions is None else take(value, self.rows.positions)

    def take(self, rows: Integers) -> "Frame":
        """The frame of some rows, which may repeat. What was learned from all rows stays frozen."""
        return replace(
            self,
            rows=self.rows.take(rows),
            response=None if self.response is None else take(self.response, rows),
            weights=None if self.weights is None else self.weights[rows],
            offset=None if self.offset is None else self.offset[rows],
        )

    @property
    def weighted_count(self) -> int:
        """The number of rows whose weight is not zero."""
        return len(self) if self.weights is None else int(np.count_nonzero(self.weights))

    @property
    def weights_or_ones(self) -> Floats:
        return np.ones(len(self)) if self.weights is None else self.weights

    @property
    def counted_rows(self) -> Integers:
        """The rows whose weight is not zero. The others get fitted values, but are not observations."""
        return np.arange(len(self)) if self.weights is None else np.flatnonzero(self.weights)

    def counted(self) -> "Frame":
        """The frame of the `counted_rows`."""
        return self if self.weights is None or self.weights.all() else self.take(self.counted_rows)

    def numeric_response(self) -> Floats:
        """The response, which must be one column of finite numbers."""
        label, response = self.recipe.response_label, self.response
        if response is None:
            raise FormulapiError("The formula needs a response on the left of the ~.")
        if isinstance(response, Factor):
            raise _categorical_response(label, response)
        found = numbers(response)
        if found.ndim == 2 and found.shape[1] > 1:
            raise FormulapiError(
                f"The response `{label}` has several columns. Fit each on its own, or use lm or manova."
            )
        with blamed_on(label):
            refuse_infinite(found, self.rows)
        return found.reshape(-1)

    def net_response(self) -> Floats:
        """The response less the offset."""
        response = self.numeric_response()
        return response if self.offset is None else response - self.offset


@dataclass(frozen=True, eq=False)
class RowsElsewhere:
    """Stands in for a frame, and refuses whatever needs its rows."""

    recipe: Recipe
    count: int

    def __len__(self) -> int:
        return self.count

    def __getattr__(self, name: str) -> NoReturn:
        if name.startswith("_") and name != "__array__":
            raise AttributeError(name)
        raise FormulapiError(
            "This needs the rows in memory. A fit to a Dask DataFrame has its summary, anova, confint, drop1, vcov_hc, "
            "vcov_cl, and predict with its own or Bayesian intervals. For more, fit to data.compute() or to a sample."
        )


class LeftOut:
    """Stands in for whatever a fit that was saved without its rows lacks, and refuses every use."""

    def refuse(self, *_: object) -> NoReturn:
        raise FormulapiError(
            "This needs the rows, and the fit was saved without them. Save it with rows=True. As it is, it has "
            'summary, tidy, confint(method="wald") and predict(newdata), with intervals that rest on no resampling.'
        )

    def __getattr__(self, name: str) -> NoReturn:
        if name.startswith("_") and name != "__array__":
            raise AttributeError(name)
        self.refuse()

    __bool__ = __len__ = __iter__ = __getitem__ = __call__ = __deepcopy__ = __float__ = __index__ = refuse
    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = __truediv__ = __rtruediv__ = refuse
    __pow__ = __neg__ = __lt__ = __gt__ = refuse


LEFT_OUT: Any = LeftOut()


@dataclass(frozen=True, eq=False, init=False)
class RowsLeftOut(RowsElsewhere):
    """The frame of a fit that was saved without its rows."""

    weighted_count: int
    response_signs: Floats | None  # that occur in the response's column, which decide if its powers can be undone

    def __init__(self, **fields: object) -> None:
        if fields.keys() != self.__dataclass_fields__.keys():  # `replace` of what only a frame has
            LEFT_OUT.refuse()
        vars(self).update(fields)

    def evaluate(self, bound: Bound) -> Value:
        is_response = self.recipe.response is not None and bound in columns_in(self.recipe.response)
        return self.response_signs if is_response and self.response_signs is not None else LEFT_OUT.refuse()

    def __getattr__(self, name: str) -> Any:
        return LEFT_OUT.__getattr__(name)


def _categorical_response(label: str, response: Factor) -> FormulapiError:
    counts = np.bincount(response.codes, minlength=len(response.levels))
    if response.is_text and are_misread_numbers(response.levels, counts):
        return FormulapiError(f"The response `{label}` holds numbers read as text. {why_not_numbers(response.levels)}")
    return FormulapiError(
        f"The response `{label}` must be numeric, but it is categorical: {listing(response.used_levels())}. "
        'For two classes use glm(..., family="binomial"); or check that the response is left of the ~.'
    )


def refuse_infinite(values: Floats, rows: Rows, start: int = 0) -> None:
    """`values` are those of the rows in use from `start` on."""
    if (infinite := np.isinf(values)).any():
        places = start + np.unique(np.nonzero(infinite)[0])[:7]
        raise BadValueError(
            f"the value is infinite in the row {listing(rows.index[places])}. "
            "Leave such rows out with `subset`, or change the transformation."
        )
