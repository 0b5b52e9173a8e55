"""The arguments of one call of `predict`."""

from dataclasses import dataclass, replace
from typing import Any

from ..errors import FormulapiError
from ..inference.wald import covariance_of
from ..protocols import Coverage, Fitted


@dataclass(frozen=True, eq=False)
class Options:
    """The arguments of `predict` that only some methods use, as the user gave them."""

    calibration: Any = None
    n_boot: int = 2000
    seed: Any = None
    resample: str = "cases"
    bca: bool = False
    folds: int | None = None
    prior: Any = None
    vcov: Any = None

    def given(self) -> list[str]:
        """Those that were set, apart from `seed` and `n_boot`, which do no harm where they are not used."""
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
        """That of the interval."""
        return None if self.coverage is None else self.coverage.kind

    def refuse_partitions(self) -> None:
        """Each partition is predicted on its own, so no interval may depend on the other rows."""
        if self.simultaneous is not None and (self.simultaneous, self.kind) != ("scheffe", "confidence"):
            raise FormulapiError(
                'Of the simultaneous intervals, a Dask DataFrame gets only the "scheffe" confidence band, which holds '
                "for any number of rows. For the others, pass rows in memory."
            )


def with_covariance_of(fit: Fitted, request: Request) -> Request:
    """The request with its `vcov` as a matrix. A function there is one of the fit, not of its model."""
    if request.options.vcov is None:
        return request
    return replace(request, options=replace(request.options, vcov=covariance_of(fit, request.options.vcov)))
