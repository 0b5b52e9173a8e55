"""scikit-learn's `X` as a table of named columns."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_array, check_is_fitted

from .._support.argument_names import check_methods
from .._support.errors import FormulapiError
from ..tables.columns import library_of
from ..tables.table import Table


class NamedColumns(BaseEstimator):
    """A table's columns are found by name. An array's are `x0`, `x1` and so on, or those of the fitted table."""

    _learned: tuple[str, ...] = ()  # the attributes that a fit sets last

    def __sklearn_is_fitted__(self) -> bool:
        return all(name in vars(self) for name in self._learned)

    def __init_subclass__(cls, **options: Any) -> None:
        check_methods(cls)
        super().__init_subclass__(**options)

    def _training_table(self, X: Any) -> Table:
        for name in [name for name in vars(self) if name.endswith("_") or name in self._learned]:
            delattr(self, name)  # so that a fit that fails leaves no earlier one behind
        if _has_names(X):
            table = Table(X, "X")
            self.feature_names_in_, self.n_features_in_ = np.array(table.names, object), len(table.names)
            return table
        values = check_array(X, estimator=self, ensure_min_samples=2)
        self.n_features_in_ = values.shape[1]
        return self._named(values)

    def _new_table(self, X: Any) -> Any:
        check_is_fitted(self)
        if _has_names(X):
            return X
        values = check_array(X, estimator=self)
        if values.shape[1] != self.n_features_in_:
            raise FormulapiError(
                f"X has {values.shape[1]} features, but {type(self).__name__} is expecting {self.n_features_in_} "
                "features as input. Pass them all, or a table with named columns."
            )
        return self._named(values)

    def _input_names(self) -> list[str]:
        return list(vars(self).get("feature_names_in_", (f"x{place}" for place in range(self.n_features_in_))))

    def _named(self, values: np.ndarray) -> Table:
        return Table(dict(zip(self._input_names(), values.T, strict=True)), "X")


def _has_names(X: Any) -> bool:
    if isinstance(X, pd.DataFrame):
        return any(isinstance(name, str) for name in X.columns)
    is_table = isinstance(X, Mapping) or library_of(X) in ("polars", "pyarrow")
    return is_table and library_of(X) != "scipy"  # one kind of sparse matrix is a dict
