"""A linear mean and a linear log variance."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from ...arrays import Floats
from ...design.blocks import model_matrix
from ...design.design import Design
from ...design.first_fit import FirstFit
from ...design.predictor import LinearPredictor
from ...design.prepare import Reading
from ...errors import FormulapiError, listing
from ...formula.deparse import deparse
from ...formula.nodes import names_in
from ...formula.parser import parse_formula
from ...formula.terms import Terms, terms_of, update_formula
from ...frame.call import ModelCall
from ...frame.frame import Frame
from ...protocols import Band, Coverage, ModelledVariance, Scored, Scores
from ...solve.likelihood.newton import NoMaximumError, maximise, with_information
from ...solve.likelihood.peaks import highest
from ...solve.likelihood.small_sample import Sensitivity, matching_df
from ...solve.likelihood.variance_regression import VariancePoint, VarianceProblem
from ...solve.nonlinear.differences import norm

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
class VarianceModel(ModelledVariance, Scored):
    log_variance: LinearPredictor
    sensitivity: Sensitivity | None  # of a fit by REML

    reading = Reading(parts={"variance": variance_terms})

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
                found, informed, sensitivity = best.adjusted(found, spread.factorization)
            else:
                informed = with_information(spread.factorization, best.information)
        except (NoMaximumError, np.linalg.LinAlgError):
            raise FormulapiError(_NO_MAXIMUM) from None
        predictor = mean.predictor(mean.factorization.solve() + best.mean_coefficients, found)
        log_variance = LinearPredictor(spread.design, informed, best.variance_coefficients)
        return cls(call, frame, predictor, is_restricted, best.loglik * count, log_variance, sensitivity)

    def refit(self, frame: Frame) -> Self:
        return self.estimate(self.call, frame, self.predictor.design, self.is_restricted, self)

    def scores(self) -> Scores:
        """Those of the mean, whose information is apart from the variance's."""
        found = self.predictor.factorization if self.sensitivity is None else self.sensitivity.unadjusted
        weights = self.noise_scale(self.frame) ** -2
        return Scores.of_regression(replace(self.predictor, factorization=found), self.frame, weights, self.residuals())

    @property
    def has_f_tests(self) -> bool:
        return self.is_restricted

    def contrast_df(self, rows: Floats) -> Floats:
        """Satterthwaite's, or n - p for ML."""
        if self.sensitivity is None:
            return np.full(len(rows), float(self.df_residual))
        return self.sensitivity.contrast_df(rows)

    def joint_df(self, rows: Floats) -> float:
        if self.sensitivity is None:
            return self.df_residual
        return self.sensitivity.joint_df(rows @ self.sensitivity.unadjusted.original_root)

    @cached_property
    def coefficient_df(self) -> Floats:
        return self.contrast_df(np.eye(self.predictor.factorization.width))

    @property
    def test_df(self) -> float:
        """For what takes one df for all coefficients: the smallest of theirs."""
        return float(self.coefficient_df.min(initial=self.df_residual))

    def noise_scale(self, frame: Frame) -> Floats:
        return np.exp(self.log_variance.at(replace(frame, offset=None)) / 2) * super().noise_scale(frame)

    def theory_band(self, frame: Frame, coverage: Coverage, covariance: Floats | None) -> Band:
        mean, error = self.estimate_at(frame, covariance)
        noise_share = None
        if coverage.kind == "prediction":
            noise = self.noise_sd(frame) * self.inflation
            error = np.hypot(error, noise)
            noise_share = (noise / error) ** 2
        return coverage.around(mean, error, self._band_df(frame, noise_share))

    def _band_df(self, frame: Frame, noise_share: Floats | None) -> Floats | float:
        """The df of each row's squared error, of which a new observation's own variance may be a share."""
        if self.sensitivity is None:
            if noise_share is None:
                return self.df_residual
            root = self.log_variance.factorization.root * self.inflation
            return matching_df(self.log_variance.estimate_at(frame, root).standard_error ** 2)
        squares, root = np.empty(len(frame)), self.log_variance.factorization.root
        size = 2**21 // (512 + self.predictor.factorization.width + len(root))
        spreads = None if noise_share is None else model_matrix(self.log_variance.design, frame).blocks(size=size)
        for rows, block in model_matrix(self.predictor.design, frame).blocks(size=size):
            gradients = self.sensitivity.gradients(block @ self.sensitivity.unadjusted.root)
            if spreads is not None and noise_share is not None:
                gradients += noise_share[rows, None] * (next(spreads)[1] @ root - gradients)
            squares[rows] = np.square(gradients).sum(axis=1)
        return matching_df(squares)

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

    @property
    def aic(self) -> float:
        """Akaike's criterion, always by maximum likelihood so that it compares any means; NaN if there is none."""
        try:
            return 2 * self.parameter_count - 2 * self.unrestricted.loglik
        except FormulapiError:
            return math.nan
