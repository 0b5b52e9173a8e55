"""The choices and keyword arguments that the methods of fits share, for editors and type checkers."""

from typing import Any, Literal, TypedDict

from ..inference.simultaneous import Adjustment
from ..intervals.methods.resampling import Resampling
from ..protocols.coverage import Interval, Side

IntervalMethod = Literal["theory", "conformal", "bootstrap", "residual", "bayes", "quantile"]
LimitsMethod = Literal["wald", "profile", "bootstrap", "bayes"]
PredictionType = Literal["response", "link", "terms", "original", "mean", "class", "probs"]


class DrawOptions(TypedDict, total=False):
    """The options of the bootstrap and of Bayesian intervals."""

    n_boot: int
    seed: Any
    resample: Resampling
    bca: bool
    prior: Any


class HeldOutOptions(DrawOptions, total=False):
    side: Side
    content: float
    weights: Any
    calibration: Any
    folds: int | None


class CoverageOptions(HeldOutOptions, total=False):
    type: PredictionType | None


class BandOptions(HeldOutOptions, total=False):
    method: IntervalMethod | None
    simultaneous: Adjustment | None
    vcov: Any


class PredictOptions(BandOptions, CoverageOptions, total=False):
    interval: Interval | Literal["none"] | None
    level: float
    se_fit: bool
