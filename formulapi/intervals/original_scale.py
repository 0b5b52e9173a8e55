"""A model of a transformed response, seen in the response's own units."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, Self

import numpy as np
import pandas as pd

from .._support.arguments import choose
from .._support.arrays import Floats
from .._support.errors import FormulapiError
from ..design.predictor import Estimate
from ..design.response_transform import ResponseTransform
from ..frame.frame import Frame
from ..protocols import Band, Classifier, Clustered, Coverage, GaussianNoise, Model, Parametric, Quantiles
from ..structures.responses import Bracket, Number
from .methods.resampling import noise_pool

ORIGINAL_TYPES = ("original", "mean")
_OTHER_SIDE = {"both": "both", "lower": "upper", "upper": "lower"}
_BINS = 256
_NORMAL_NODES = 48
_BATCH_NUMBERS = 2**18


def transformed_coverage(coverage: Coverage, transform: ResponseTransform) -> Coverage:
    """A decreasing transform turns a lower bound into an upper one."""
    return coverage if transform.is_increasing else replace(coverage, side=_OTHER_SIDE[coverage.side])


def original_band(band: Band, coverage: Coverage, transform: ResponseTransform) -> Band:
    return coverage.band(transform.inverse(band.fit), *transform.bounds(band.lwr, band.upr))


@dataclass(frozen=True, eq=False, repr=False)
class OriginalScale(Model):
    """The mean of `base` with the transform undone: a median, if the errors are symmetric."""

    base: Model
    transform: ResponseTransform

    resamplings = ("cases",)

    def mean_at(self, frame: Frame) -> Floats:
        return self.transform.inverse(self.base.mean_at(frame))

    def estimate_at(self, frame: Frame) -> Estimate:
        centre, error = self.base.estimate_at(frame)
        return Estimate(self.transform.inverse(centre), error * np.abs(self.transform.derivative(centre)))

    def refit(self, frame: Frame) -> Self:
        return replace(self, frame=frame, base=self.base.refit(frame))

    def tally(self) -> Frame | None:
        return self.base.tally()


class SmearedMean(OriginalScale):
    """Duan's (1983) smearing estimate: the mean of the prediction plus each residual, with the transform undone."""

    def mean_at(self, frame: Frame) -> Floats:
        centres, scales, (noise, shares) = self.base.mean_at(frame), self.base.noise_scale(frame), self._noise
        if (rate := self.transform.log_rate) is not None and len(frame) and not np.ptp(scales):
            return self.transform.inverse(centres + np.log(np.exp(rate * scales[0] * noise) @ shares) / rate)
        return np.concatenate([self.transform.inverse(values) @ shares for values in self._smeared(centres, scales)])

    def estimate_at(self, frame: Frame) -> Estimate:
        raise FormulapiError(
            f'type="mean" has no standard errors for {self.title}. Ask for interval="confidence", by bootstrap.'
        )

    def _smeared(self, centres: Floats, scales: Floats) -> Iterator[Floats]:
        """For batches of rows, each prediction plus each value of the noise."""
        noise = self._noise[0]
        for rows in np.array_split(np.arange(len(centres)), 1 + len(centres) * len(noise) // _BATCH_NUMBERS):
            yield centres[rows, None] + np.outer(scales[rows], noise)

    @cached_property
    def _noise(self) -> tuple[Floats, Floats]:
        """Values of the error at a noise scale of 1, and their shares."""
        base = self.base
        if isinstance(base, GaussianNoise) and not base.response.is_exact:  # brackets leave no residuals
            nodes, masses = np.polynomial.hermite_e.hermegauss(_NORMAL_NODES)
            return base.sigma * nodes, masses / masses.sum()
        if base.is_flexible:
            pool = noise_pool(base)
        else:
            rows = base.frame.counted_rows
            pool = base.residuals()[rows] / base.noise_scale(base.frame)[rows]
        return _condensed(pool[~np.isnan(pool)])


class LeastSquaresMean(SmearedMean):
    """Smearing with residuals of mean zero, so that only their spread and shape add to the prediction's error."""

    base: Parametric
    theory_intervals: ClassVar[tuple[str, ...]] = ("confidence",)

    def estimate_at(self, frame: Frame) -> Estimate:
        (centres, errors), scales = self.base.estimate_at(frame), self.base.noise_scale(frame)
        shares, found = self._noise[1], []
        for values in self._smeared(centres, scales):
            originals, slope = self.transform.inverse(values), self.transform.derivative(values) @ shares
            curved = originals - slope[:, None] * values  # the straight part is in the prediction's own error
            found.append([originals @ shares, slope, np.square(curved - (curved @ shares)[:, None]) @ shares])
        means, slopes, spreads = np.concatenate(found, axis=1)
        return Estimate(means, np.sqrt((slopes * errors) ** 2 + spreads / max(self.base.df_residual, 1)))

    def theory_band(self, frame: Frame, coverage: Coverage) -> Band:
        """A band that is symmetric on the transformed scale, where the estimate is nearer to normal."""
        (means, errors), transform = self.estimate_at(frame), self.transform
        centres = transform.forward(means)
        errors = errors / np.abs(transform.derivative(centres))
        band = transformed_coverage(coverage, transform).around(centres, errors, self.base.df_at(frame))
        return original_band(band, coverage, transform)._replace(fit=means)


def on_scale(model: Model, type: str | None, kind: str | None) -> tuple[Model, ResponseTransform | None]:
    """The model whose mean is this `type` of prediction, and the transform, if the band is to be mapped back by it."""
    if type is None or type not in ORIGINAL_TYPES:
        return model.on_scale(type, kind), None
    transform = model.transform_for(type)
    if type == "original" or (transform.is_linear and not isinstance(model, Quantiles)):
        return OriginalScale(model.call, model.frame, model, transform), transform
    if isinstance(model, Clustered):
        raise FormulapiError(f'type="mean" takes residuals as independent, unlike {model.title}. Use type="original".')
    if not isinstance(model.response, Number | Bracket):
        raise FormulapiError(
            f'type="mean" adds residuals to the prediction, which does not suit {model.title}. '
            'Model the mean itself with a link, such as Gamma(link="log"), or use type="original".'
        )
    smeared = (LeastSquaresMean if model.minimises_squares else SmearedMean)(model.call, model.frame, model, transform)
    return smeared, None if kind == "confidence" else transform


def prediction_type(model: Model, type: object) -> str | None:
    """Check the user's choice. Whatever predicts a number can do so in its original units."""
    types = model.prediction_types + ORIGINAL_TYPES * (not isinstance(model, Classifier))
    return None if type is None else choose("type", type, types)


def _condensed(values: Floats) -> tuple[Floats, Floats]:
    """Many values become two in each narrow bin, with its mean and variance, so that a row costs no more than that."""
    if len(values) <= 2 * _BINS or not np.ptp(values):
        return values, np.full(len(values), 1 / len(values))
    bins = pd.factorize(((values - values.min()) * (_BINS / np.ptp(values))).astype(np.intp))[0]
    counts = np.bincount(bins)
    means = np.bincount(bins, values) / counts
    spreads = np.sqrt(np.bincount(bins, (values - means[bins]) ** 2) / counts)
    return np.append(means - spreads, means + spreads), np.tile(counts / (2 * len(values)), 2)
