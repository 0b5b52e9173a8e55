"""Which methods give which intervals for which models."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from ..._support.arguments import choose
from ..._support.errors import FormulapiError, listing
from ...frame.frame import Frame
from ...protocols import (
    Band,
    Clustered,
    Coverage,
    LeastSquares,
    Model,
    Quantiles,
    ResponseDistribution,
)
from ...structures.responses import Number
from ..request import Options
from .bayes import bayes_band
from .bootstrap import bootstrap_band
from .conformal import conformal_band
from .held_out import residual_band

KINDS = ("confidence", "prediction", "tolerance")
Able = TypeVar("Able", bound=Model)


@dataclass(frozen=True)
class Method(Generic[Able]):
    needs: type[Able]
    band: Callable[[Able, Frame, Coverage, Options], Band]
    kinds: Callable[[Able], Collection[str]]
    options: tuple[str, ...] = ()
    takes_rows_as_independent: bool = True

    def gives(self, model: Model, kind: str) -> bool:
        is_possible = kind == "confidence" or model.has_response
        if isinstance(model, Clustered) and self.takes_rows_as_independent:
            return False
        return is_possible and isinstance(model, self.needs) and kind in self.kinds(model)


def _by_theory(model: Model, frame: Frame, coverage: Coverage, options: Options) -> Band:
    return model.theory_band(frame, coverage)


def _raw_quantiles(model: Quantiles, frame: Frame, coverage: Coverage, options: Options) -> Band:
    return coverage.band(model.mean_at(frame), *model.quantiles_at(frame, [coverage.tail, 1 - coverage.tail]))


def _by_resampling(model: Model) -> Collection[str]:
    if not model.resamplings:
        return []
    return KINDS if isinstance(model.response, Number) or isinstance(model, ResponseDistribution) else ["confidence"]


def _by_holding_out(model: Model) -> Collection[str]:
    return ["prediction"] * model.response.is_exact


# The first that is valid is the default.
METHODS: dict[str, Method[Any]] = {
    "theory": Method(Model, _by_theory, lambda model: model.theory_intervals, ("vcov",), False),
    "conformal": Method(Model, conformal_band, _by_holding_out, ("calibration", "folds")),
    "bootstrap": Method(Model, bootstrap_band, _by_resampling, ("resample", "bca")),
    "residual": Method(Model, residual_band, _by_holding_out, ("calibration", "folds")),
    "bayes": Method(LeastSquares, bayes_band, lambda _: KINDS[:2], ("prior",)),
    "quantile": Method(Quantiles, _raw_quantiles, lambda _: ["prediction"]),
}


def valid_methods(model: Model, kind: str) -> list[str]:
    return [name for name, method in METHODS.items() if method.gives(model, kind)]


def method_name(model: Model, kind: str, method: str | None) -> str:
    """The method that was asked for, or the default, if it is valid."""
    if kind != "confidence" and not model.has_response:
        raise FormulapiError("A one-sided formula has no response to cover. Write the model as response ~ curve.")
    defaults = (name for name, each in METHODS.items() if each.gives(model, kind))
    name = next(defaults, "theory") if method is None else choose("method", method, METHODS)
    if not METHODS[name].gives(model, kind):
        other_kinds = [other for other in KINDS if METHODS[name].gives(model, other)]
        raise FormulapiError(
            f'method="{name}" gives no {kind} interval for {model.title}'
            + (f" (only {' and '.join(other_kinds)} intervals)" if other_kinds else "")
            + f". The methods that do: {listing(valid_methods(model, kind)) or 'none'}."
        )
    return name


def refuse_unused(options: Options, used: tuple[str, ...], user: str) -> None:
    """An option that would have no effect points to a mistake."""
    for option in options.given():
        if option not in used:
            takers = [name for name, method in METHODS.items() if option in method.options]
            raise FormulapiError(f"`{option}` is not used by {user}. It goes with the method {listing(takers)}.")
