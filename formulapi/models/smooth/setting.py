"""The family and the options of an additive model, checked once and kept for every refit."""

import inspect
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import numpy as np
from scipy import special

from ..._support.arguments import choose
from ..._support.arrays import Floats
from ..._support.errors import FormulapiError
from ...formula.nodes import Call, Name, String
from ...formula.parser import parse_expression
from ...frame.call import ModelCall
from ...frame.frame import Frame
from ...inference.classical.samples import numbers_in
from ...numerics.irls import distributions
from ...report.numbers import as_character, format_number
from ...structures.families import Family, family_of, negative_binomial
from ...structures.glm_responses import observed_means, response_levels, trials_of
from ...vectors.inputs import as_number
from .bases.smooths import Smooth
from .solver.criteria import Criterion, MarginalLikelihood, PredictionError

Method = Literal["GCV.Cp", "REML", "ML", "fREML"]
_CANONICAL = {
    distributions.Gaussian: "identity",
    distributions.Binomial: "logit",
    distributions.Poisson: "log",
    distributions.Gamma: "inverse",
    distributions.InverseGaussian: "1/mu^2",
}
_ESTIMATES_THETA = "negative binomial"  # the name of `nb()` before it is fitted


def nb(theta: float | None = None, link: str = "log") -> Family:
    """The family of `gam` for counts whose variance is mean + mean² / theta.

    Parameters
    ----------
    theta : float, optional
        By default it is estimated, along with the smoothing parameters.
    link : {"log", "sqrt", "identity"}

    Examples
    --------
    >>> import formulapi as fp
    >>> round(fp.gam("stations ~ s(mag)", fp.nb(), fp.data("quakes")).theta, 1)
    17.4
    """
    known = negative_binomial(1 if theta is None else theta, link)
    code = f'nb({"" if theta is None else f"theta = {as_character(theta)}, "}link = "{link}")'
    name = _ESTIMATES_THETA if theta is None else f"Negative Binomial({format_number(round(float(theta), 3))})"
    return replace(known, family=name, r_code=code, has_fixed_dispersion=True)


def gam_family(given: Any) -> Family:
    """A family of glm, or `nb` as a function, a name or R's code."""
    if inspect.isfunction(given) and inspect.unwrap(given) is nb:
        return nb()
    match parse_expression(given) if isinstance(given, str) else None:
        case Name("nb"):
            return nb()
        case Call("nb", arguments):
            options: dict[str, Any] = {}
            for default, each in zip(("theta", "link"), arguments, strict=False):
                is_word = isinstance(each.value, Name | String)
                options[each.name or default] = getattr(each.value, "text" if is_word else "value", math.nan)
            if options.keys() - {"theta", "link"} or len(options) < len(arguments):
                raise FormulapiError("The nb family takes only `theta` and `link`.")
            return nb(**options)
    return family_of(given)


@dataclass(frozen=True, eq=False)
class GamSetting:
    family: Family
    levels: tuple[str, ...] | None  # of a categorical response
    method: str
    scale: float | None  # if it is known
    gamma: float
    sp: Floats  # for each penalty; NaN if it is estimated, or follows from a `df`

    @classmethod
    def of(cls, call: ModelCall, frame: Frame, family: Family, smooths: Sequence[Smooth]) -> Self:
        method = choose("method", call.arguments["method"], ("GCV.Cp", "REML", "ML", "fREML"))
        scale, gamma = (as_number(name, call.arguments[name]) for name in ("scale", "gamma"))
        if not (0 < gamma < math.inf and math.isfinite(scale)):
            raise FormulapiError("`gamma` must be a positive number, and `scale` a finite one.")
        if family.r_code.startswith("nb(") and method == "GCV.Cp":  # as in mgcv, since it needs a likelihood
            method = "REML"
        has_unit_scale = family.has_fixed_dispersion and (scale == 0 or (scale < 0 and method != "GCV.Cp"))
        known = scale if scale > 0 else 1.0 if has_unit_scale else None
        return cls(
            family, response_levels(frame, family), method, known, gamma, _given_sp(call.arguments["sp"], smooths)
        )

    @property
    def is_linear(self) -> bool:
        return isinstance(self.family.distribution, distributions.Gaussian) and self.family.link == "identity"

    @property
    def is_canonical(self) -> bool:
        return any(
            isinstance(self.family.distribution, kind) and self.family.link == link for kind, link in _CANONICAL.items()
        )

    @property
    def estimates_theta(self) -> bool:
        return self.family.family == _ESTIMATES_THETA

    @property
    def criterion_name(self) -> str:
        return self.method if self.method != "GCV.Cp" else "GCV" if self.scale is None else "UBRE"

    def estimates_smoothness(self, smooths: Sequence[Smooth]) -> bool:
        return np.isnan(self.sp).sum() > sum(each.specification.df is not None for each in smooths)

    def observed(self, frame: Frame) -> Floats:
        return observed_means(frame, self.family, self.levels)

    def at_theta(self, theta: float) -> "GamSetting":
        return replace(self, family=nb(theta, self.family.link))

    def criterion(self, frame: Frame, y: Floats, unpenalised: int, log_volume: float) -> Criterion:
        if self.method == "GCV.Cp":
            return PredictionError(len(y), self.scale, self.gamma)
        is_gamma = isinstance(self.family.distribution, distributions.Gamma) and self.family.has_likelihood
        shapes = _tallied(frame.weights_or_ones) if is_gamma else None
        saturated = self._saturated(frame, y)
        return MarginalLikelihood(
            len(y), self.scale, self.gamma, unpenalised, self.method != "ML", saturated, shapes, log_volume
        )

    def _saturated(self, frame: Frame, y: Floats) -> float:
        """The saturated log-likelihood at a scale of 1; for a Gamma model, by Stirling's formula."""
        distribution, weights = self.family.distribution, frame.weights_or_ones
        if not self.family.has_likelihood:
            return float(np.log(weights).sum()) / 2
        if isinstance(distribution, distributions.Binomial):
            trials = weights if (own := trials_of(frame, self.family)) is None else own
            if (trials == 1).all():
                return 0.0
            return float(weights / trials @ distribution.log_probabilities(y, y.clip(1e-300, 1 - 1e-16), trials))
        if isinstance(distribution, distributions.NegativeBinomial):
            theta = distribution.theta
            ways = -special.betaln(y + 1, theta) - np.log(y + theta)
            return float(weights @ (ways + special.xlogy(y, y / (y + theta)) - theta * np.log1p(y / theta)))
        if distribution.is_discrete:
            return float(weights @ (special.xlogy(y, y) - y - special.gammaln(y + 1)))
        return float(np.log(weights / (2 * math.pi * distribution.variance(y))).sum()) / 2


def _tallied(values: Floats) -> tuple[Floats, Floats]:
    distinct, counts = np.unique(values, return_counts=True)
    return distinct, counts.astype(float)


def _given_sp(given: Any, smooths: Sequence[Smooth]) -> Floats:
    """As in mgcv, a negative value is estimated, and a term's own values come before those of the call."""
    counts = [len(each.diagonals) for each in smooths]
    found = np.full(sum(counts), np.nan) if given is None else numbers_in(given, "sp").copy()
    if len(found) != sum(counts):
        raise FormulapiError(f"`sp` needs {sum(counts)} numbers, one for each penalty. A negative one is estimated.")
    for smooth, count, end in zip(smooths, counts, np.cumsum(counts), strict=True):
        if smooth.specification.df is not None and found[end - 1] >= 0:
            raise FormulapiError(f"`{smooth.label}` has its smoothness from its `df`. Give it an `sp` of -1.")
        if own := smooth.specification.sp:
            if len(own) != count:
                raise FormulapiError(
                    f"In `{smooth.specification.code}`, `sp` needs {count} number(s), one for each penalty."
                )
            found[end - count : end] = own
    if np.isinf(found).any():
        raise FormulapiError("`sp` must be finite. For a straight line, leave s() out.")
    return np.where(found < 0, np.nan, found)
