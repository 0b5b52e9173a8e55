"""The model of `survreg`: a time, or its log, is a linear predictor plus an error. And what it predicts."""

import functools
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ...._support.arrays import Floats, Integers
from ...._support.errors import FormulapiError, UnknownNameError, listing
from ....design.blocks import model_matrix
from ....design.design import Design
from ....design.predictor import Estimate
from ....frame.call import ModelCall
from ....frame.frame import Frame
from ....numerics.degrees_of_freedom import FixedDf
from ....numerics.irls.links import LINKS, Link
from ....protocols import Band, Coverage, RFunctions, Simulated, Uncertainty, Variates
from ..concordance import PairCounts
from ..model import NODE_SHARES, NODES, Quantity, SurvivalModel, WithClusters
from ..reading import SURVIVAL, Strata, SurvivalReading, cluster_variables, has_sampling_weights, specials_of
from ..response import censoring_of, time_brackets
from .errors import DISTRIBUTIONS, Distribution, Errors
from .likelihood import Scales, maximised
from .model import CensoredModel


def _brackets(frame: Frame, distribution: Distribution) -> tuple[Floats, Floats]:
    lower, upper = time_brackets(frame)
    if not distribution.is_logged:
        return lower, upper
    if (is_bad := (upper <= 0) | ((lower < 0) & (lower > -np.inf)) | ((lower == 0) & (upper == np.inf))).any():
        raise FormulapiError(
            f"The {distribution.title} distribution needs positive times, unlike that in the row "
            f'{listing(frame.rows.index[is_bad][:7])}. Leave such rows out with `subset`, or use dist="gaussian".'
        )
    with np.errstate(divide="ignore"):
        return np.log(np.maximum(lower, 0)), np.log(upper)


@dataclass(frozen=True, eq=False, repr=False)
class LifetimeModel(CensoredModel, SurvivalModel, Simulated):
    dist: str

    reading = SurvivalReading(**SURVIVAL)
    prediction_types = ("response", "link", "lp", "linear", "terms", "quantile", "uquantile", "survival", "time")
    risk_sign = -1

    @classmethod
    def estimate(cls, call: ModelCall, frame: Frame, design: Design, dist: str, strata: Strata | None = None) -> Self:
        counted, distribution = frame.counted(), DISTRIBUTIONS[dist]
        strata = strata or Strata.learned(specials_of(call, "strata"), counted)[0]
        fixed = distribution.scale or call.arguments.get("scale", 0)
        if fixed and strata.count > 1:
            raise FormulapiError("strata() gives each group its own scale, but here the scale is fixed. Leave one out.")
        scales = Scales(strata.codes(counted) if strata.count > 1 else None, strata.count, fixed)
        lower, upper = _brackets(counted, distribution)
        if np.isposinf(upper).all():
            raise FormulapiError(
                f"`{frame.recipe.response_label}` has no event in the rows that are used. Check the status."
            )
        predictor, found = maximised(design, counted, (lower, upper), distribution.errors, scales)
        if distribution.is_logged:  # the density of a time is that of its log, over the time
            found = replace(
                found, loglik=found.loglik - float(counted.weights_or_ones @ np.where(lower == upper, lower, 0))
            )
        if (is_robust := call.arguments.get("robust")) is None:
            is_robust = cluster_variables(call) or (call.arguments["small_sample"] and has_sampling_weights(frame))
        return cls(call, frame, predictor, found, dist, strata=strata, is_robust=bool(is_robust))

    def with_design(self, frame: Frame, design: Design) -> Self:
        return self.estimate(
            self.call, frame, design, self.dist, self.strata if frame.stores is self.frame.stores else None
        )

    @property
    def kind(self) -> "type[LifetimeModel]":
        return LifetimeModel

    @property
    def distribution(self) -> Distribution:
        return DISTRIBUTIONS[self.dist]

    @property
    def link(self) -> Link:
        return LINKS["log" if self.distribution.is_logged else "identity"]

    def brackets(self, frame: Frame) -> tuple[Floats, Floats]:
        return _brackets(frame, self.distribution)

    def scale_groups(self, frame: Frame) -> Integers:
        return self.strata.codes(frame)

    @property
    def scale_names(self) -> list[str]:
        return self.strata.labels() if self.scale_count > 1 else super().scale_names

    @property
    def sigma(self) -> float:
        if self.scale_count > 1:
            raise UnknownNameError("Each stratum has its own scale, so there is no one `sigma`. Read `scale`.")
        return float(self.maximum.sigmas[0])

    @property
    def corrected_df(self) -> float:
        """With a robust covariance the weights do not count rows."""
        return max(self.nobs - self.rank, 1) if self.is_robust else super().corrected_df

    @property
    def full_root(self) -> Floats:
        if not self.is_robust:
            return super().full_root
        coefficients, scales = np.split(self.sandwich[0], [self.factorization.width])
        return np.vstack([self.design.shifts.solved_coefficients(coefficients), scales])

    def estimate_uncertainty(self) -> Uncertainty:
        return self.robust_uncertainty() if self.is_robust else super().estimate_uncertainty()

    def uncertainty_in_r(self, functions: RFunctions) -> Uncertainty:
        own = super().uncertainty_in_r(functions)
        return replace(own, df=FixedDf(self.df_residual)) if functions == "means" else own

    @property
    def poor_approximation(self) -> str:
        return self.few_clusters or super().poor_approximation

    @property
    def plot_labels(self) -> tuple[str, str]:
        return "time", "fit"

    def best_locations(self) -> tuple[Floats, Floats]:
        """The location that suits each row best, or its one end; and the row's log-likelihood there."""
        (lower, upper), errors = self.brackets(self.frame), self.distribution.errors
        sigma = self.maximum.sigmas[self.scale_groups(self.frame)]
        is_closed = np.isfinite(upper - lower)
        width = np.where(is_closed, upper - lower, 0) / sigma
        start = errors.likeliest_start(width)
        logliks = errors.terms(start, start + width, width)[0] - np.log(sigma) * (width == 0)
        return np.where(np.isinf(lower), upper, lower - sigma * start), logliks * is_closed

    def residuals(self) -> Floats:
        return self.unlinked(self.best_locations()[0]) - self.fitted()

    def pairs(self, frame: Frame, links: Floats, groups: Integers) -> PairCounts:
        if censoring_of(frame) != "right":
            raise FormulapiError("The concordance needs right-censored times. Compare these fits by `aic`.")
        return super().pairs(frame, links, groups)

    def drawn(self, source: Variates, count: int) -> Floats:
        """Times without censoring, by inversion."""
        frame, distribution = self.frame.counted(), self.distribution
        errors = distribution.errors.quantile(source.random((count, len(frame))))
        values = self.link_at(frame) + self.maximum.sigmas[self.scale_groups(frame)] * errors
        return np.exp(values) if distribution.is_logged else values

    def quantile_errors(self, frame: Frame, standardised: Floats | float) -> Floats:
        """The standard errors of each row's location plus its scale times a standardised error."""
        if self.supplied is not None:
            raise FormulapiError("`vcov` does not cover the scale, on which this depends. Fit with robust=True.")
        groups, (of_coefficients, of_scales) = (
            self.scale_groups(frame),
            np.split(self.full_root, [self.factorization.width]),
        )
        loadings = model_matrix(self.design, frame).times(of_coefficients)
        if self.scale_count:
            loadings += (self.maximum.sigmas[groups] * standardised)[:, None] * of_scales[groups]
        return np.sqrt(np.einsum("ij,ij->i", loadings, loadings))


class ClusteredLifetimeModel(LifetimeModel, WithClusters):
    pass


@dataclass(frozen=True, eq=False, repr=False)
class TimeQuantile(Quantity):
    """The time by which a share of subjects have had the event; unless `is_in_time`, on the link's scale."""

    base: LifetimeModel
    share: float
    is_in_time: bool = True

    def working(self, frame: Frame, with_errors: bool = True) -> Estimate:
        base = self.base
        standardised = float(base.distribution.errors.quantile(np.array(self.share)))
        centres = base.link_at(frame) + base.maximum.sigmas[base.scale_groups(frame)] * standardised
        return Estimate(centres, base.quantile_errors(frame, standardised) + 0 * centres if with_errors else centres)

    def back(self, working: Floats) -> Floats:
        return self.base.unlinked(working) if self.is_in_time else working

    def derivative(self, working: Floats) -> Floats:
        return np.exp(working) if self.is_in_time and self.base.distribution.is_logged else np.ones(len(working))


@dataclass(frozen=True, eq=False, repr=False)
class SurvivalAt(Quantity):
    """The chance to have no event by a time. Its limits are set on the standardised error (Meeker and Escobar 1998)."""

    base: LifetimeModel
    time: float

    def working(self, frame: Frame, with_errors: bool = True) -> Estimate:
        base = self.base
        sigma, links = base.maximum.sigmas[base.scale_groups(frame)], base.link_at(frame)
        if base.distribution.is_logged and self.time <= 0:
            return Estimate(links - np.inf, 0 * links)
        z = ((np.log(self.time) if base.distribution.is_logged else self.time) - links) / sigma
        return Estimate(z, base.quantile_errors(frame, z) / sigma if with_errors else z)

    def back(self, working: Floats) -> Floats:
        return self.base.distribution.errors.survival(working)

    def derivative(self, working: Floats) -> Floats:
        return self.base.distribution.errors.density(working)


class NewLifetime(TimeQuantile):
    """Quantiles of a new time's predictive distribution (Lawless and Fredette 2005), to second order.

    It adds to the error of the model the normal error of the estimated quantile. With `small_sample`, the part of that
    which the scale of an uncensored normal sample has goes into Student's factor, so that such a sample gets lm's.
    """

    theory_intervals = ("confidence", "prediction")

    def theory_band(self, frame: Frame, coverage: Coverage) -> Band:
        if coverage.kind == "confidence":
            return super().theory_band(frame, coverage)
        base, errors = self.base, self.base.distribution.errors
        sigma, links, ends = base.maximum.sigmas[base.scale_groups(frame)], base.link_at(frame), []
        df = base.corrected_df if base.inflation > 1 else np.inf
        stretch = base.inflation * (coverage.critical(df) / coverage.critical() if coverage.tail != 0.5 else 1)
        for share in (coverage.tail, 1 - coverage.tail):
            plain = float(errors.quantile(np.array(share)))
            variances = (base.quantile_errors(frame, plain) / sigma / base.inflation) ** 2
            spread = np.sqrt(np.maximum(variances - plain**2 / (2 * (df + base.rank)), 0))
            standardised = np.interp(spread / (1 + spread), *_blurred_quantiles(errors, share)) * np.hypot(1, spread)
            ends.append(base.unlinked(links + sigma * stretch * standardised))
        return coverage.band(self.mean_at(frame), *ends)


@functools.lru_cache(maxsize=32)
def _blurred_quantiles(errors: Errors, share: float) -> tuple[Floats, Floats]:
    """A table of the quantile of an error plus s times a normal: by s / (1 + s), and over the root of 1 + s²."""
    places = np.linspace(0, 0.75, 301)
    spreads = places / (1 - places)
    low, high = np.full((2, len(places)), [[-100.0], [100.0]])
    for _ in range(40):
        middle = (low + high) / 2
        is_low = errors.survival(middle[:, None] + spreads[:, None] * NODES) @ NODE_SHARES > 1 - share
        low, high = np.where(is_low, middle, low), np.where(is_low, high, middle)
    return places, low / np.hypot(1, spreads)
