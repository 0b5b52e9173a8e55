"""A linear mean and a linear log variance."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ...._support.arrays import Floats
from ...._support.errors import FormulapiError, listing
from ....design.blocks import model_matrix
from ....design.design import Design
from ....design.first_fit import FirstFit
from ....design.predictor import LinearPredictor
from ....design.prepare import Reading
from ....formula.deparse import deparse
from ....formula.nodes import names_in
from ....formula.parser import parse_formula
from ....formula.terms import Terms, terms_of, update_formula
from ....frame.call import ModelCall
from ....frame.frame import Frame
from ....numerics.degrees_of_freedom import FixedDf
from ....numerics.differences import norm
from ....numerics.irls.links import LINKS
from ....numerics.newton import NoMaximumError, highest, maximise, with_information
from ....protocols import NamedPredictor, NamedPredictors, Scored, Scores
from ..common.model import ModelledVariance
from .likelihood import VariancePoint, VarianceProblem

_NO_MAXIMUM = (
    "The likelihood has no finite maximum: the variance of some rows can shrink to zero, as in a group "
    "that has a single row or that the mean fits exactly. Merge small groups, or simplify `variance`."
)


def variance_terms(call: ModelCall) -> Terms:
    given = parse_formula(call.arguments["variance"])
    if given.response is not None:
        raise FormulapiError(f'`variance` has no left side: write "~ {deparse(given.predictors)}".')
    mean = replace(terms_of(call.formula), response=None, offsets=(), has_intercept=True)
    terms = terms_of(update_formula(mean.formula(), given))
    if terms.offsets:
        raise FormulapiError("`variance` takes no offset. Give a known part of the variance as weights = 1 / part.")
    response = set(names_in(call.formula.response))
    if response and response <= set(names_in(given.predictors)) - set(names_in(call.formula.predictors)):
        raise FormulapiError(
            f"The variance cannot depend on the response, {listing(sorted(response))}. Use predictors in `variance`."
        )
    return terms


@dataclass(frozen=True, eq=False, repr=False)
class VarianceModel(ModelledVariance, Scored, NamedPredictors):
    log_variance: LinearPredictor

    reading = Reading(formula_arguments={"variance": variance_terms})

    @classmethod
    def estimate(
        cls,
        call: ModelCall,
        frame: Frame,
        design: Design,
        is_restricted: bool,
        near: "VarianceModel | None" = None,
    ) -> Self:
        counted = frame.counted()
        mean, left = cls.first_fit(design, counted, counted.weights)
        count, log_weights = len(counted), 0.0 if counted.weights is None else np.log(counted.weights)
        bare = replace(counted, offset=None)
        constant = 2 * math.log(norm(left * np.exp(log_weights / 2))) - math.log(count)
        start = np.full(count, constant) if near is None else near.log_variance.at(bare)
        spread = FirstFit.of(design.parts["variance"], bare, start, None)
        # The mean can pass through a row that has a variance of its own, so any maximum would only be local.
        if mean.factorization.rank and spread.matrix.squared_norms(spread.factorization.root).max() > 1 - 1e-10:
            raise FormulapiError(_NO_MAXIMUM)
        whitener = spread.factorization.root * math.sqrt(count)
        problem = VarianceProblem(
            mean.matrix,
            mean.factorization.kept,
            spread.matrix,
            whitener,
            left,
            log_weights,
            mean.rounding,
            is_restricted,
        )
        try:
            with np.errstate(all="ignore"):
                best = highest(maximise(problem.at(spread.predictor().working))[0], VariancePoint.rivals)
            found, sensitivity = replace(mean.factorization, upper=best.mean_upper), None
            if is_restricted:
                informed, sensitivity = best.sensitivity(found, spread.factorization)
            else:
                informed = with_information(spread.factorization, best.information)
        except (NoMaximumError, np.linalg.LinAlgError):
            raise FormulapiError(_NO_MAXIMUM) from None
        predictor = mean.predictor(mean.factorization.solve() + best.mean_coefficients, found)
        log_variance = LinearPredictor(spread.design, informed, best.variance_coefficients)
        return cls(call, frame, predictor, is_restricted, best.loglik * count, sensitivity, log_variance)

    def refit(self, frame: Frame) -> Self:
        return self.estimate(self.call, frame, self.predictor.design, self.is_restricted, self)

    def with_design(self, frame: Frame, design: Design) -> Self:
        return self.estimate(self.call, frame, design, False, self if design is self.design else None)

    @property
    def predictors(self) -> dict[str, NamedPredictor]:
        variance = NamedPredictor(self.log_variance, LINKS["log"])
        if self.small_sample:
            df = max(self.nobs - self.parameter_count, 1)
            method = f"REML's estimates and observed information, with t on {df} df"
            variance = NamedPredictor(self.restricted.log_variance, variance.link, FixedDf(df), method)
        return {"mean": NamedPredictor(self.predictor, self.link), "variance": variance}

    def scores(self) -> Scores:
        """The scores of the mean's coefficients, which are orthogonal to the variance's."""
        weights = self.noise_scale(self.frame) ** -2
        return Scores.of_regression(self.predictor, self.frame, weights, self.residuals())

    def noise_scale(self, frame: Frame) -> Floats:
        return np.exp(self.log_variance.at(replace(frame, offset=None)) / 2) * super().noise_scale(frame)

    def log_variance_gradients(self, frame: Frame) -> Floats:
        return model_matrix(self.log_variance.design, frame).times(
            self.log_variance.factorization.root * self.inflation
        )

    @property
    def has_common_sigma(self) -> bool:
        return not self.log_variance.design.labels

    @property
    def sigma(self) -> float:
        """As in gls, the standard deviation where the variance's columns, other than its intercept, are zero."""
        with np.errstate(over="ignore"):
            has_intercept = self.log_variance.design.has_intercept
            return float(np.exp(self.log_variance.coefficients().iloc[0] / 2)) if has_intercept else 1.0

    @property
    def parameter_count(self) -> int:
        return self.rank + self.log_variance.factorization.rank
