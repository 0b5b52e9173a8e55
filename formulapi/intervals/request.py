"""The arguments of one call of `predict`."""

from dataclasses import dataclass
from typing import Any

from ..protocols import Coverage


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

    @property
    def kind(self) -> str | None:
        """That of the interval."""
        return None if self.coverage is None else self.coverage.kind
