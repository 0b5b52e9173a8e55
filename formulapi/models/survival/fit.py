"""What users see of any regression of a survival time."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ..._support.arguments import choose, instance_of
from ..._support.arrays import Floats
from ..._support.caller import caller_name
from ..._support.errors import FormulapiError
from ..._support.pandas_objects import index_of
from ...fits.estimated import DesignFit
from ...fits.fit import Fit
from ...fits.options import BandOptions
from ...frame.assemble import new_frame
from ...frame.frame import Frame
from ...inference.selection.folds import in_rows
from ...inference.wald import uncertainty_of
from ...protocols import Model
from ...vectors.inputs import as_numbers
from .concordance import Concordance, PairCounts, concordance_result
from .model import SurvivalModel
from .reading import cluster_variables
from .risk_sets import summed_by


class SurvivalOptions(BandOptions, total=False):
    se_fit: bool


def finite_numbers(name: str, given: Any) -> Floats:
    values = as_numbers(name, given).ravel()
    if not len(values) or not np.isfinite(values).all():
        raise FormulapiError(f"`{name}` must be one or more finite numbers.")
    return values


def finite_times(name: str, given: Any) -> Floats:
    if pd.api.types.infer_dtype(given if pd.api.types.is_list_like(given) else [given]).startswith("timedelta"):
        raise FormulapiError(
            f"`{name}` takes numbers in the unit of the response, which for durations is days. "
            "Divide by that unit, as in duration / pd.Timedelta(days=1)."
        )
    return finite_numbers(name, given)


def divisor(name: str, given: Any) -> float:
    if len(values := finite_numbers(name, given)) > 1 or values[0] <= 0:
        raise FormulapiError(f"`{name}` must be a positive number, not {given!r:.40}.")
    return float(values[0])


class SurvivalFit(DesignFit):
    """A regression of a survival time."""

    _model: SurvivalModel

    @property
    def linear_predictors(self) -> pd.Series:
        """The linear predictor of the rows that were fitted."""
        return self._by_row(self._model.link_at(self._model.frame))

    def _pairs(self, frame: Frame) -> tuple[PairCounts, list[str]]:
        """The pairs of a frame's rows, and the labels of the strata that they are counted in."""
        model, frame = self._model, frame.counted()
        if np.isnan(links := model.link_at(frame)).any():
            raise FormulapiError(
                "The fit has aliased coefficients, and cannot predict some of these rows. Leave them out."
            )
        used, groups = np.unique(model.strata.codes(frame), return_inverse=True)
        labels = model.strata.labels()
        return model.pairs(frame, links, groups), [labels[place] for place in used]

    def _prediction_type(self, type: str | None, interval: Any, times: Any, default: str) -> str:
        """One of the model's types, or "time" for a prediction interval."""
        if (
            interval not in (None, "none")
            and choose("interval", interval, ("confidence", "prediction")) == "prediction"
        ):
            if type not in (None, "time") or times is not None:
                raise FormulapiError(
                    "A prediction interval is for a new subject's time, so it takes no `type` or `times`. "
                    'For the limits of an estimate, ask for interval="confidence".'
                )
            return "time"
        chosen = choose("type", type or (default if times is None else "survival"), self._model.prediction_types)
        if times is not None and chosen not in ("survival", "expected"):
            raise FormulapiError('`times` goes with type="survival" or "expected".')
        return chosen

    def _through(self, model: Model, *arguments: Any, **options: Any) -> Any:
        """The one `predict`, for a model that stands for a scale of this fit's."""
        if options.get("vcov") is not None:
            options["vcov"] = uncertainty_of(self, options["vcov"])
        return Fit.predict(replace(self, _model=model), *arguments, **options)

    def _at_each(
        self, name: str, given: Any, model_at: Callable[[float], Model], *arguments: Any, **options: Any
    ) -> Any:
        """Predictions at one value; for a list of them, side by side under each."""
        values = finite_times(name, given).tolist()
        found = [self._through(model_at(value), *arguments, **options) for value in values]
        return pd.concat(found, axis=1, keys=values, names=[name]) if np.ndim(given) else found[0]

    def _collapsed(self, values: Floats, columns: Sequence[str] | None, collapse: Any) -> pd.Series | pd.DataFrame:
        """Residuals by row, or summed within the groups of `collapse`."""
        frame = self._model.frame
        if collapse is None or collapse is False:
            return frame.rows.series(values) if columns is None else frame.rows.table(values, columns)
        if collapse is True:
            if (codes := self._model.cluster_codes(frame)) is None:
                raise FormulapiError("collapse=True needs a fit with `cluster` or `id`. Or pass a label for each row.")
            labels = pd.RangeIndex(codes.max() + 1)
        else:
            table = self.call.table
            is_column = isinstance(collapse, str) and table is not None and collapse in table.names
            given = np.asarray(table.column(collapse)) if table and is_column else collapse
            given = in_rows(given, frame.rows, "collapse") if np.ndim(given) == 1 else np.zeros(0)
            codes, labels = pd.factorize(pd.Index(given), sort=True)
            if len(codes) != len(frame) or codes.min() < 0:
                raise FormulapiError("`collapse` must be the name of a column, or a label for each row of the data.")
        sums = summed_by(codes, values, len(labels))
        return pd.Series(sums, labels) if columns is None else pd.DataFrame(sums, labels, index_of(columns))


def concordance(object: Any, newdata: Any = None) -> Concordance:
    """Harrell's concordance: the share of comparable pairs whose order of failure the model predicts.

    Parameters
    ----------
    object : fit from coxph, clogit or survreg
        Rows are paired within strata.
    newdata : table, optional
        Other rows, with the response. By default, those that were fitted.

    Examples
    --------
    >>> import formulapi as fp
    >>> fit = fp.coxph("Surv(dist, speed > 8) ~ speed", fp.data("cars"))
    >>> round(fp.concordance(fit).concordance, 3)
    0.792
    """
    model = instance_of(SurvivalFit, object, "concordance", "coxph, clogit or survreg")._model
    frame = model.frame
    if newdata is not None:
        groups = {*model.design.variables, *model.strata.variables, *cluster_variables(model.call)}
        frame = new_frame(frame.recipe.keeping(groups), newdata, with_response=True)
        if not len(frame):
            raise FormulapiError("`newdata` has no complete row.")
        frame = model.reading.finish(model.call, frame)
    call = f"concordance.{model.title}(object = {caller_name(object, 'fit')})"
    return concordance_result(call, frame.weighted_count, *object._pairs(frame))
