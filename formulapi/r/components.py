"""R's spellings for pcr and plsr. With one response, R's arrays of three dimensions are tables."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from .._support.arguments import choose, instance_of, whole_number
from .._support.errors import FormulapiError
from .._support.pandas_objects import named_table
from ..design.design import INTERCEPT
from ..frame.assemble import new_frame
from ..frame.call import record
from ..frame.recipe import NaAction
from ..models.components.fit import ComponentFit, count_labels, plot_errors
from ..models.components.model import ComponentModel
from ..report.layout import number_grid
from ..report.printout import Part, TablePrintout
from ..report.summaries import number_row


def _fitting_function(name: str, is_pls: bool) -> Any:
    def function(
        formula: str,
        ncomp: int | None = None,
        *,
        data: Any = None,
        subset: Any = None,
        na_action: NaAction | None = None,
        scale: bool = False,
        validation: str = "none",
        segments: Any = 10,
        segment_type: str = "random",
        env: Mapping[str, Any] | None = None,
    ) -> ComponentFit:
        return ComponentFit(ComponentModel.estimate(record(function, locals()), is_pls, relearns=False))

    function.__name__ = function.__qualname__ = name
    function.__doc__ = f"`formulapi.{name}`. As in R, the segments share what the formula learned, such as knots."
    return function


pcr, plsr = _fitting_function("pcr", False), _fitting_function("plsr", True)


def _fit(thing: Any, function: str) -> ComponentFit:
    return instance_of(ComponentFit, thing, function, "pcr or plsr")


def _counts(fit: ComponentFit, ncomp: Any) -> list[int]:
    given = range(1, fit.ncomp + 1) if ncomp is None else np.ravel(ncomp).tolist()
    return [whole_number("ncomp", count, 1, fit.ncomp) for count in given or [None]]


def _one_or_several(table: pd.DataFrame) -> Any:
    return table.iloc[:, 0].rename(None) if table.shape[1] == 1 else table


def component_coefficients(fit: ComponentFit, ncomp: Any, intercept: bool) -> Any:
    """As in R, the slopes are those of the scaled predictors."""
    found, counts = fit._model.found, _counts(fit, fit.ncomp if ncomp is None else ncomp)
    values = np.vstack([found.coefficients[0], found.scaled_coefficients])[:, counts]
    table = named_table(values, [INTERCEPT, *fit._model.names], count_labels(counts))
    return _one_or_several(table.iloc[int(not intercept) :])


def component_predictions(
    fit: ComponentFit, newdata: Any, /, ncomp: Any = None, type: str = "response", **options: Any
) -> Any:
    """A column for each of `ncomp`, by default every number of components; a vector for one."""
    model, counts = fit._model, _counts(fit, ncomp)
    if isinstance(newdata, np.ndarray) and newdata.ndim == 2:  # as in R, it is the model matrix
        newdata = pd.DataFrame(newdata, columns=model.names if newdata.shape[1] == len(model.names) else None)
    if options:
        if ncomp is not None and len(counts) > 1:
            raise FormulapiError("An interval is for one number of components. Give one `ncomp`.")
        return fit.at(counts[-1]).predict(newdata, type=type, **options)  # type: ignore[arg-type]
    if choose("type", type, ("response", "scores")) == "scores":
        return fit.scores_at(newdata).iloc[:, np.subtract(counts, 1)]
    if isinstance(newdata, pd.DataFrame) and _is_model_matrix(model, newdata):
        means = model.found.coefficients[0, counts] + newdata.to_numpy(float) @ model.found.coefficients[1:, counts]
        return _one_or_several(pd.DataFrame(means, newdata.index, count_labels(counts)))
    frame = model.frame if newdata is None else new_frame(model.frame.recipe, newdata)
    return _one_or_several(frame.rows.table(model.means_at(frame, counts), count_labels(counts)))


def _is_model_matrix(model: ComponentModel, table: pd.DataFrame) -> bool:
    are_numbers = all(map(pd.api.types.is_numeric_dtype, table.dtypes))
    return list(table.columns) == model.names and are_numbers and model.frame.offset is None


@dataclass(frozen=True, eq=False, repr=False)
class ComponentErrors(TablePrintout):
    """The result of `MSEP`, `RMSEP` or `R2`. `val` is R's array by estimate, response and number of components."""

    type: str
    _table: pd.DataFrame

    @property
    def val(self) -> np.ndarray:
        return self._table.to_numpy(copy=True)[:, None, :]

    def to_frame(self) -> pd.DataFrame:
        """A row for each estimate, and a column for each number of components."""
        return self._table.copy()

    def plot(self, *, ax: Any = None) -> Any:
        """Draw the errors against the number of components."""
        return plot_errors(self._table, self.type, ax)

    def _parts(self) -> list[Part]:
        if len(self._table) == 1:
            return [number_row(list(self._table), self._table.iloc[0].tolist(), gap=2)]
        return [number_grid(self._table, 4, gap=2)]


def _measure_function(measure: Any) -> Any:
    def function(
        object: Any, estimate: Any = None, newdata: Any = None, ncomp: Any = None, *, intercept: bool = True
    ) -> ComponentErrors:
        table = _fit(object, measure).errors(measure, newdata)
        found = dict(zip(table.index.tolist(), table.to_numpy(), strict=True))
        known = [name for name in found if (measure, name) != ("R2", "adjCV")]
        if estimate is None:
            rows = ["test"] if newdata is not None else known[1:] or ["train"]
        else:
            rows = [choose("estimate", each, [*known, "all"]) for each in np.ravel(estimate).tolist()]
        rows, counts = known if "all" in rows else rows, [0] * bool(intercept) + _counts(object, ncomp)
        return ComponentErrors(measure, named_table([found[name][counts] for name in rows], rows, count_labels(counts)))

    function.__name__ = function.__qualname__ = measure
    function.__doc__ = f"""The fit's `errors("{measure}")`: by default of `newdata`, or else cross-validated."""
    return function


MSEP, RMSEP, R2 = map(_measure_function, ("MSEP", "RMSEP", "R2"))


def validationplot(
    object: Any,
    val_type: str = "RMSEP",
    estimate: Any = None,
    newdata: Any = None,
    ncomp: Any = None,
    *,
    intercept: bool = True,
    ax: Any = None,
) -> Any:
    """The plot of the fit's `MSEP`, `RMSEP` or `R2`."""
    measures = {"RMSEP": RMSEP, "MSEP": MSEP, "R2": R2}
    measure = measures[choose("val_type", val_type, measures)]
    return measure(_fit(object, "validationplot"), estimate, newdata, ncomp, intercept=intercept).plot(ax=ax)


def explvar(object: Any) -> pd.Series:
    """The fit's `explained_variance`."""
    return _fit(object, "explvar").explained_variance


def loadings(object: Any) -> pd.DataFrame:
    """The fit's `loadings`."""
    return _fit(object, "loadings").loadings


def scores(object: Any) -> pd.DataFrame:
    """The fit's `scores`."""
    return _fit(object, "scores").scores
