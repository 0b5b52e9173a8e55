"""The fit of a model with several named linear predictors, each of which can be picked as a fit of its own."""

from dataclasses import dataclass, replace
from typing import NoReturn, Self

import numpy as np

from .._support.arguments import choose
from .._support.arrays import Floats
from .._support.errors import FormulapiError
from ..design.predictor import Estimate, frame_of_part
from ..frame.frame import Frame
from ..intervals.link_scale import LinkScale
from ..numerics.irls.links import Link
from ..protocols import Band, Coverage, LinearBasis, Model, NamedPredictor, NamedPredictors, Uncertainty
from ..structures.responses import Response
from .estimated import DesignFit, EstimatedFit


@dataclass(frozen=True, eq=False, repr=False)
class _OnePredictor(LinearBasis):
    """One predictor of the `whole` model, with its own offset and link, and no response."""

    whole: NamedPredictors
    name: str

    response = Response()
    prediction_types = ("link", "response", "terms")
    resamplings = ()

    @classmethod
    def of(cls, whole: NamedPredictors, name: str) -> Self:
        predictor, frame = whole.predictors[name].predictor, whole.frame
        if name in whole.design.parts:
            frame = frame_of_part(whole.design.parts[name], frame)
        recipe = replace(frame.recipe.keeping(predictor.design.variables), response=None)
        stores = {label: frame.stores[label] for label in recipe.variables}
        return cls(whole.call, replace(frame, recipe=recipe, stores=stores, response=None), predictor, whole, name)

    @property
    def _own(self) -> NamedPredictor:
        return self.whole.predictors[self.name]

    @property
    def response_name(self) -> str:
        return f"{self.whole.response_name} ({self.name})"

    @property
    def link(self) -> Link:
        return self._own.link

    @property
    def loglik(self) -> float:
        return self.whole.loglik

    @property
    def parameter_count(self) -> float:
        return self.whole.parameter_count

    @property
    def aic(self) -> float:
        return self.whole.aic

    def estimate_uncertainty(self) -> Uncertainty:
        return self.uncertainty_from(self.factorization.root, self._own.df, self._own.method)

    def on_scale(self, type: str | None, kind: str | None) -> Model:
        return LinkScale(self.call, self.frame, self) if type in (None, "link") else self

    def mean_at(self, frame: Frame) -> Floats:
        return self.link.inverse(self.link_at(frame))

    def estimate_at(self, frame: Frame) -> Estimate:
        return self.link_estimate(frame).through(self.link)

    def theory_band(self, frame: Frame, coverage: Coverage) -> Band:
        eta, error = self.link_estimate(frame)
        margin = coverage.critical(self.df_at(frame)) * error
        ends = np.sort([self.link.inverse(eta - margin), self.link.inverse(eta + margin)], axis=0)
        return coverage.band(self.link.inverse(eta), *ends)

    def observed(self, frame: Frame) -> NoReturn:
        raise FormulapiError(f"The predictor `{self.name}` has no response of its own. Use the whole fit.")

    def refit(self, frame: Frame) -> NoReturn:
        self.observed(frame)


class PredictorsFit(EstimatedFit):
    """A fit with several linear predictors, such as one of the mean and one of the variance."""

    _model: NamedPredictors

    def predictor(self, name: str) -> DesignFit:
        """One linear predictor, as a fit for `predict`, `confint`, `emmeans`, `partial_anova` and the like.

        Parameters
        ----------
        name : str
            An error lists the fit's predictors.

        Examples
        --------
        >>> import formulapi as fp
        >>> variance = fp.hetlm("dist ~ speed", fp.data("cars")).predictor("variance")
        >>> variance.predict({"speed": [10, 20]}, type="response").round().tolist()
        [109.0, 353.0]
        """
        model, name = self._model, choose("name", name, self._model.predictors)
        is_mean = isinstance(model, LinearBasis) and model.predictors[name].predictor is model.predictor
        return DesignFit(model if is_mean else _OnePredictor.of(model, name))
