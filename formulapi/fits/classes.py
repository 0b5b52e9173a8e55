"""What users see of a model of classes."""

from dataclasses import replace
from typing import Any, cast

import numpy as np
import pandas as pd

from .._support.errors import FormulapiError
from ..intervals.class_scale import ClassScale
from ..intervals.request import Request
from ..protocols import Classes, Classifier
from ..report.printout import Part
from ..tables.categorical import TextCategorical
from .estimated import EstimatedFit
from .fit import Fit


class _Curve(Fit):
    """The probability of one class."""

    def _parts(self) -> list[Part]:
        return [" = ".join(self._model.plot_labels)]


class ClassifierFit(Fit):
    """A fit whose response is one of several classes. Its weights count individuals, and so does `nobs`.

    `predict` gives the likeliest class, or with `type="probs"` a column of probabilities for each class. With
    `interval="confidence"` or `se_fit`, each class heads a table.
    """

    _model: Classifier

    @property
    def lev(self) -> list[str]:
        """The classes."""
        return list(self._model.levels)

    @property
    def fitted(self) -> Any:
        """The probability of each class in each row."""
        return self.predict(type="probs")

    @property
    def residuals(self) -> Any:
        """For each class, 1 or 0 for whether the row is in it, minus its probability."""
        return self._shown(self._model.frame.rows.table(self._model.residuals(), self.lev))

    def _shown(self, table: pd.DataFrame) -> Any:
        """As in R, of two classes only the second is shown."""
        shown = table[self.lev[1]] if len(self.lev) == 2 else table
        return shown.rename(None) if isinstance(shown, pd.Series) else shown

    def _curves(self) -> dict[str, Fit]:
        return {level: _Curve(each) for level, each in ClassScale.of(self._model).items()}

    def _predicted(self, newdata: Any, request: Request) -> pd.Series | pd.DataFrame:
        plan = self._plan(request)
        frame = plan.frame(newdata)
        if request.coverage is not None or request.se_fit:
            if request.type == "class":
                raise FormulapiError('A class has no interval or standard error. Use type="probs".')
            parts = ClassScale.of(cast(Classifier, plan.fitted)).items()  # it has the covariance that `vcov` asks for
            return self._shown(
                pd.concat({k: replace(plan, model=each).predictions(frame) for k, each in parts}, axis=1)
            )
        chances = frame.rows.table(self._model.mean_at(frame), self.lev)
        if request.type not in (None, "class"):
            return self._shown(chances)
        codes = np.where(chances.isna().any(axis=1), -1, chances.to_numpy().argmax(axis=1))
        return pd.Series(TextCategorical.from_codes(codes, self.lev), chances.index)


class ClassFit(ClassifierFit, EstimatedFit):
    """A fit of classes that has coefficients and a likelihood."""

    _model: Classes

    @property
    def deviance(self) -> float:
        """Minus twice the log-likelihood."""
        return -2 * self.loglik

    @property
    def edf(self) -> float:
        """R's name for `parameter_count`."""
        return self.parameter_count

    def _statistics(self) -> dict[str, float]:
        *criteria, df, nobs = super()._statistics().items()
        return dict([("edf", self.edf), *criteria, ("deviance", self.deviance), df, nobs])
