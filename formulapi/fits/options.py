"""The choices and keyword arguments that the methods of fits share, for editors and type checkers."""

import inspect
from collections.abc import Callable
from typing import Any, Literal, TypedDict, TypeVar, get_args

from ..inference.simultaneous import Adjustment
from ..intervals.methods.resampling import Resampling
from ..protocols.coverage import Interval, Side

IntervalMethod = Literal["theory", "conformal", "bootstrap", "residual", "bayes", "quantile"]
LimitsMethod = Literal["wald", "profile", "bootstrap", "bayes"]
Method = TypeVar("Method", bound=Callable[..., Any])


class DrawOptions(TypedDict, total=False):
    """Those of the bootstrap and of Bayes."""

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
    type: str | None


class BandOptions(HeldOutOptions, total=False):
    method: IntervalMethod | None
    simultaneous: Adjustment | None
    vcov: Any


class PredictOptions(BandOptions, CoverageOptions, total=False):
    interval: Interval | Literal["none"] | None
    level: float
    se_fit: bool


def spelled_out(source: Callable[..., Any]) -> Callable[[Method], Method]:
    """Show a method's `**options: Unpack[...]` as the parameters that they are, with the defaults of `source`.

    Only the options that the user gave are passed on, so the defaults are still written once.
    """

    def decorate(method: Method) -> Method:
        signature = inspect.signature(method)
        *own, options = signature.parameters.values()
        keys = get_args(options.annotation)[0].__annotations__
        passed = [each for each in inspect.signature(source).parameters.values() if each.name in keys]
        named = [each.replace(kind=each.KEYWORD_ONLY, annotation=keys[each.name]) for each in passed]
        vars(method)["__signature__"] = signature.replace(parameters=[*own, *named])
        return method

    return decorate
