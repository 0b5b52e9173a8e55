"""The one path of prediction. A request becomes a plan, which `predict`, `coverage`, `augment` and the plots follow."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from .._support.errors import FormulapiError
from ..design.response_transform import ResponseTransform
from ..frame.assemble import new_table
from ..frame.frame import Frame
from ..frame.recipe import Recipe
from ..inference.diagnostics.term_effects import term_effects
from ..protocols import Band, Coverage, LinearBasis, Model
from .joint import joint_coverage, refuse_unsuited
from .methods.choice import METHODS, method_name, refuse_unused
from .new_rows import frame_of_rows, reweighted
from .original_scale import ORIGINAL_TYPES, SmearedMean, on_scale, original_band, transformed_coverage
from .request import Request


@dataclass(frozen=True, eq=False)
class Plan:
    fitted: Model
    model: Model  # whose mean is on the scale that was asked for
    recipe: Recipe  # what new rows must have
    method: str | None  # of the interval; it is valid
    request: Request
    transform: ResponseTransform | None  # it is undone on the band of `fitted`; without one, the band is `model`'s

    @classmethod
    def of(cls, model: Model, request: Request) -> "Plan":
        kind, options, method = request.kind, request.options, None
        model = model if options.vcov is None else model.with_uncertainty(options.vcov)
        model = model.on_scale("response", kind) if request.type in ORIGINAL_TYPES else model
        scaled, transform = on_scale(model, request.type, kind)
        is_smeared = isinstance(scaled, SmearedMean)
        banded = scaled if is_smeared and transform is None else model
        if kind is not None:
            method = method_name(banded, kind, request.method)
            refuse_unused(options, METHODS[method].options, f'method="{method}"')
        elif request.method is not None:
            raise FormulapiError(
                '`method` says how to make an interval, so also pass interval="prediction" or another kind.'
            )
        else:
            refuse_unused(options, ("vcov",) * request.se_fit, "a prediction without `interval`")
            if options.seed is not None:
                raise FormulapiError("`seed` has no effect without an `interval`. Ask for one, or leave `seed` out.")
        if request.method is None and method != "bootstrap":
            options.refuse_idle_n_boot()
        if options.vcov is not None and kind not in (None, "confidence"):
            raise FormulapiError(
                'A robust `vcov` says nothing about the spread of one observation, so it takes interval="confidence". '
                "For unequal variance, see hetlm or rq."
            )
        refuse_unsuited(banded, method, request)
        return cls(model, scaled, model.recipe_for("prediction" if is_smeared else kind), method, request, transform)

    @property
    def needs_weights(self) -> bool:
        if isinstance(self.model, SmearedMean) and self.fitted.needs_weights("theory"):
            return True
        return self.method is not None and self.request.kind != "confidence" and self.fitted.needs_weights(self.method)

    def frame(self, newdata: Any) -> Frame:
        """The frame of `newdata`, or the model's own."""
        own, weights = self.model.frame, self.request.weights
        if newdata is None:
            return reweighted(own, weights) if weights is not None and self.needs_weights else own
        return frame_of_rows(self.recipe, new_table(self.recipe, newdata), self.needs_weights, weights, False)

    def band(self, frame: Frame, coverage: Coverage | None = None) -> Band:
        """By default, simultaneous intervals hold over the rows of the frame."""
        assert self.method is not None
        make, options, transform = METHODS[self.method].band, self.request.options, self.transform
        with np.errstate(invalid="ignore", over="ignore"):
            coverage = coverage or joint_coverage(self.fitted, self.request, len(frame), frame)
            if transform is None:
                return make(self.model, frame, coverage, options)
            band = make(self.fitted, frame, transformed_coverage(coverage, transform), options)
            band = original_band(band, coverage, transform)
            return band._replace(fit=self.model.mean_at(frame)) if isinstance(self.model, SmearedMean) else band

    def predictions(self, frame: Frame) -> pd.Series | pd.DataFrame:
        if self.request.type == "terms":
            return self._by_term(frame)
        columns = {} if self.method is None else self.band(frame)._asdict()
        with np.errstate(invalid="ignore", over="ignore"):  # an infinite predictor gives NaN or Inf, as in R
            if self.request.se_fit:
                estimate = self.model.estimate_at(frame)
                columns = {"fit": estimate.mean, **columns, "se_fit": estimate.standard_error}
            if not columns:
                return frame.rows.series(self.model.mean_at(frame))
        return frame.rows.table(np.array(list(columns.values())).T, list(columns))

    def _by_term(self, frame: Frame) -> pd.DataFrame:
        """R's `predict(type = "terms")`. With more than the values, `fit`, `lwr` and so on each head a table."""
        model, request = self.model, self.request
        assert isinstance(model, LinearBasis)
        if request.method is not None or request.options.given() or request.kind not in (None, "confidence"):
            raise FormulapiError(
                'A term is part of the mean, so type="terms" takes only interval="confidence", with the classical '
                "standard errors. Leave `method` and its options out."
            )
        effects = term_effects(model, frame)
        parts = {"fit": effects.values}
        if request.coverage is not None:
            each = np.broadcast_to(model.uncertainty.coefficient_df, len(model.coef))
            df = np.array([np.fmin.reduce(each[model.term_places[label]]) for label in effects.labels])
            parts = request.coverage.around(effects.values, effects.standard_errors, df)._asdict()
        if request.se_fit:
            parts["se_fit"] = effects.standard_errors
        tables = {name: frame.rows.table(values, effects.labels) for name, values in parts.items()}
        result = tables["fit"] if len(tables) == 1 else pd.concat(tables, axis=1)
        result.attrs["constant"] = effects.constant
        return result
