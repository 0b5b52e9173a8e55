"""A linear mean whose errors follow variance functions and a correlation structure."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from ..._support.arrays import Floats, Integers
from ..._support.errors import FormulapiError
from ...design.design import Design
from ...formula.deparse import deparse
from ...frame.call import ModelCall
from ...frame.frame import Frame
from ...numerics.degrees_of_freedom import Satterthwaite
from ...numerics.differences import norm
from ...numerics.newton import NoMaximumError, with_information
from ...protocols import Clustered, Model, RFunctions, Simulated, StructuredErrors, Uncertainty, Variates
from ...structures.error_estimates import ErrorEstimates
from ...structures.error_structures import GlsReading, structures_of
from ...structures.variances import (
    VarianceFunction,
    arranged,
    correlated,
    group_codes,
    variance_columns,
    variance_whitener,
    with_steps,
)
from .common.model import ModelledVariance, Sensitivity
from .likelihood import CorrelatedPoint, CorrelatedProblem

_MOST_ROUNDS = 200  # of a variance that follows the fitted mean
_NO_MAXIMUM = (
    "The likelihood has no maximum: the correlation runs to the end of its range or is not determined, or the "
    "variance of some rows shrinks to zero. Difference a series that wanders, merge small groups, or simplify "
    "`correlation` or `weights`."
)


@dataclass(frozen=True, eq=False, repr=False)
class GlsModel(ModelledVariance, StructuredErrors, Simulated):
    """A linear mean whose errors' covariance has a few parameters."""

    functions: tuple[VarianceFunction, ...]
    variance_coefficients: Floats  # the log of sigma, then the functions' parameters
    correlation: float  # over the time `unit`
    unit: float
    parameter_root: Floats  # of the covariance of those, and then of the correlation's logit if it is estimated

    reading = GlsReading(finish=with_steps)
    df_methods = ("satterthwaite", "kenward-roger")

    @classmethod
    def estimate(cls, call: ModelCall, frame: Frame, design: Design, is_restricted: bool) -> Self:
        (structure, variances), counted = structures_of(call), frame.counted()
        first, left = cls.first_fit(design, counted, None)
        found, count = first.factorization, len(counted)
        order, correlation, value = arranged(structure, counted)
        functions = tuple(VarianceFunction.of(each, counted, structure) for each in variances)
        columns = np.vstack([first.matrix.times(found.root).T, left]).take(order, axis=1)
        fixed_value = value if structure is None or structure.is_fixed else None
        mean: Floats = counted.numeric_response() - left
        spread = None
        for rounds in range(_MOST_ROUNDS):
            variance, known = (each.take(order, axis=-1) for each in variance_columns(functions, counted, mean))
            whitener = variance_whitener(variance, known)
            problem = CorrelatedProblem(
                columns, whitener.T @ variance, known, correlation, fixed_value, first.rounding, is_restricted
            )
            if spread is None:
                spread = np.full(count, 2 * math.log(norm(columns[-1] * np.exp(known / -2))) - math.log(count))
            best, errors = _maximum(problem, problem.variance_columns @ spread / count, value, not rounds)
            coefficients = whitener @ best.parameters[: len(variance)]
            predictor = first.predictor(
                found.solve() + found.root @ best.mean_coefficients, with_information(found, best.mean_information)
            )
            if not any(each.follows_mean for each in variances):
                break
            before, mean, spread = mean, predictor.at(counted), coefficients @ variance
            value = best.correlation or value
            if np.abs(mean - before).max() <= 1e-9 * np.abs(left).max() + 100 * first.rounding:
                break
        else:
            raise FormulapiError('The fitted mean and its variance did not settle. Name a covariate: form="~ x".')
        maximum, curvature = best.loglik * count, None
        if is_restricted:
            maximum -= float(np.log(np.abs(found.upper.diagonal())).sum())
            curvature = best.curvature(errors)
        sensitivity = Sensitivity(predictor.factorization, np.tensordot(errors, best.derivatives, 1), curvature)
        root = np.vstack([whitener @ errors.T[: len(variance)], errors.T[len(variance) :]])
        estimates = sensitivity, functions, coefficients, best.correlation, correlation.unit, root
        return cls(call, frame, predictor, is_restricted, maximum, *estimates)

    @property
    def errors(self) -> ErrorEstimates:
        structure, coefficients = structures_of(self.call)[0], self.variance_coefficients[1:]
        return ErrorEstimates(structure, self.functions, coefficients, self.correlation, self.unit)

    @property
    def resamplings(self) -> tuple[str, ...]:  # type: ignore[override]
        """The valid bootstraps: none with a correlation, since each would break up correlated rows."""
        return Model.resamplings if self.call.arguments["correlation"] is None else ()

    @property
    def parameter_count(self) -> int:
        correlation = structures_of(self.call)[0]
        return self.rank + len(self.variance_coefficients) + bool(correlation and not correlation.is_fixed)

    @property
    def sigma(self) -> float:
        with np.errstate(over="ignore"):
            return float(np.exp(self.variance_coefficients[0]))

    @property
    def has_common_sigma(self) -> bool:
        return not self.functions

    def noise_scale(self, frame: Frame) -> Floats:
        columns, known = variance_columns(self.functions, frame, self.mean_at(frame))
        with np.errstate(invalid="ignore"):
            return np.exp((self.variance_coefficients @ columns + known) / 2)

    def drawn(self, source: Variates, count: int) -> Floats:
        frame, structure = self.frame.counted(), structures_of(self.call)[0]
        errors = correlated(structure, frame, self.correlation, source.standard_normal((count, len(frame))))
        return self.mean_at(frame) + self.noise_sd(frame) * errors

    @property
    def variance_labels(self) -> list[str]:
        return [deparse(node) for each in self.functions for node in each.structure.variables]

    def uncertainty_by_df_method(self, name: str) -> Uncertainty:
        if name == "kenward-roger" or (own := self.sensitivity) is None:
            return self.kenward_roger()
        derivatives = own.derivatives
        if not (self.is_restricted or self.small_sample):
            if len(derivatives) == 1:  # only sigma is estimated
                return self.uncertainty
            # R's emmeans leaves the `inflation` out of the derivatives by all parameters but sigma.
            by_sigma = 2 * self.parameter_root[0, :, None, None] * np.eye(self.rank)
            derivatives = by_sigma + (derivatives - by_sigma) / self.inflation**2
        df = Satterthwaite(own.df.root, derivatives)
        return self.uncertainty_from(self.factorization.root * self.inflation, df)

    def uncertainty_in_r(self, functions: RFunctions) -> Uncertainty:
        is_means = functions == "means"
        return self.uncertainty_by_df_method("satterthwaite") if is_means else super().uncertainty_in_r(functions)

    @property
    def wald_test_df(self) -> float:
        return self.df_residual if self.small_sample else self.nobs - self.parameter_count

    def log_variance_gradients(self, frame: Frame) -> Floats:
        columns = variance_columns(self.functions, frame, self.mean_at(frame))[0]
        return np.nan_to_num(columns.T, neginf=0) @ self.parameter_root[: len(columns)]


class GroupedGlsModel(GlsModel, Clustered):
    """A gls model whose errors are correlated within groups."""

    def clusters(self) -> Integers:
        structure = structures_of(self.call)[0]
        assert structure is not None
        return group_codes(self.frame.counted(), structure.groups)


def _maximum(problem: CorrelatedProblem, start: Floats, value: float, is_wide: bool) -> tuple[CorrelatedPoint, Floats]:
    """The best point, and as rows the independent standard errors of its parameters."""
    try:
        with np.errstate(all="ignore"):
            best = problem.maximum(start, value, is_wide)
        return best, np.linalg.inv(np.linalg.cholesky(best.information * problem.columns.shape[1]))
    except (NoMaximumError, np.linalg.LinAlgError):
        raise FormulapiError(_NO_MAXIMUM) from None
