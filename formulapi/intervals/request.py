"""The arguments of one call of `predict`."""

from dataclasses import dataclass, replace
from typing import Any

from .._support.errors import FormulapiError
from ..inference.wald import uncertainty_of
from ..protocols import Coverage, Fitted, coverage_of


@dataclass(frozen=True, eq=False)
class Options:
    """The arguments of `predict` that only some methods use, as the user gave them."""

    calibration: Any = None
    n_boot: int | None = None
    seed: Any = None
    resample: str = "cases"
    bca: bool = False
    folds: int | None = None
    prior: Any = None
    vcov: Any = None

    def refuse_idle_n_boot(self) -> None:
        """Whoever passes it without naming a method expects a bootstrap."""
        if self.n_boot is not None:
            raise FormulapiError('`n_boot` has no effect here. Add `interval` and method="bootstrap", or omit it.')

    def given(self) -> list[str]:
        """The options that were set, apart from `seed` and `n_boot`, so that one call can loop over methods."""
        values = {name: x for name, x in vars(self).items() if name not in ("seed", "n_boot")}
        pairs = ((name, x, getattr(Options, name)) for name, x in values.items())
        return [name for name, x, default in pairs if (x != default if isinstance(x, str) else x is not default)]


@dataclass(frozen=True, eq=False)
class Request:
    """The arguments of one call of `predict`."""

    coverage: Coverage | None
    method: str | None
    se_fit: bool
    type: str | None
    weights: Any
    options: Options
    simultaneous: str | None = None

    @property
    def kind(self) -> str | None:
        """The kind of the interval, if one was asked for."""
        return None if self.coverage is None else self.coverage.kind

    def refuse_idle(self, asked: Coverage) -> None:
        """Refuse an argument that would let the result pass for a bound or a tolerance interval."""
        usual = coverage_of("confidence", 0.95)
        needs = {
            "side": (asked.side != usual.side and self.kind is None, "an `interval`"),
            "content": (asked.content != usual.content and self.kind != "tolerance", 'interval="tolerance"'),
        }
        for name, (is_idle, need) in needs.items():
            if is_idle:
                raise FormulapiError(f"`{name}` has no effect without {need}. Ask for that, or leave `{name}` out.")

    def refuse_partitions(self) -> None:
        """Each partition is predicted on its own, so no interval may depend on the other rows."""
        if self.simultaneous is not None and (self.simultaneous, self.kind) != ("scheffe", "confidence"):
            raise FormulapiError(
                'Of the simultaneous intervals, a Dask DataFrame gets only the "scheffe" confidence band, which holds '
                "for any number of rows. For the others, pass rows in memory."
            )


def with_covariance_of(fit: Fitted, request: Request) -> Request:
    """The request with its `vcov` as an `Uncertainty`. A function there is one of the fit, not of its model."""
    if request.options.vcov is None:
        return request
    return replace(request, options=replace(request.options, vcov=uncertainty_of(fit, request.options.vcov)))
