"""The estimates of a correlation structure and of variance functions, as nlme shows them."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from .._support.arrays import Floats
from ..frame.frame import Frame
from ..report.summaries import value_row
from .error_structures import Structure
from .variances import VarianceFunction, arranged

_TITLES = {
    "corAR1": "AR(1)",
    "corCAR1": "Continuous AR(1)",
    "corCompSymm": "Compound symmetry",
    "varIdent": "Different standard deviations per stratum",
    "varPower": "Power of variance covariate",
    "varExp": "Exponential of variance covariate",
    "varFixed": "fixed weights",
}


@dataclass(frozen=True, eq=False)
class ErrorEstimates:
    structure: Structure | None  # of the correlation
    functions: Sequence[VarianceFunction]
    coefficients: Floats  # the functions' parameters
    value: float  # the correlation over the time `unit`
    unit: float

    @property
    def correlation(self) -> float:
        return math.copysign(abs(self.value) ** (1 / self.unit), self.value)

    @property
    def correlation_name(self) -> str:
        return "Rho" if self.structure and self.structure.kind == "corCompSymm" else "Phi"

    def variance_coef(self) -> pd.Series:
        found = [values for _, values in self._variance_parameters() if len(values)]
        return pd.concat(found) if found else pd.Series(dtype=float)

    def normalized(self, frame: Frame, pearson: Floats) -> Floats:
        """The frame's Pearson residuals, freed of the correlation."""
        (order, correlation, _), found = arranged(self.structure, frame.counted()), pearson.copy()
        rows = frame.counted_rows[order]
        found[rows] = correlation.freed(self.value, found[None, rows])[0]
        return found

    def _variance_parameters(self) -> Iterator[tuple[VarianceFunction, pd.Series]]:
        estimates = iter(self.coefficients)
        for function in self.functions:
            structure, values = function.structure, [next(estimates) for _ in function.names]
            if structure.kind == "varIdent":
                yield function, pd.Series(np.exp([0, *values]), function.strata)
            elif structure.is_fixed and structure.kind != "varFixed":
                yield function, pd.Series({"power" if structure.kind == "varPower" else "expon": structure.value})
            else:
                yield function, pd.Series(values, function.names, dtype=float)

    def lines(self) -> list[str]:
        lines, correlation, variances = [], self.structure, self.functions
        if correlation:
            value = pd.Series({self.correlation_name: self.correlation})
            lines += [f"Correlation Structure: {_TITLES[correlation.kind]}", f" Formula: {correlation.formula} "]
            lines += [" Parameter estimate(s):", value_row(value)]
            if self.value and not 0 < abs(self.correlation) < 1 - 1e-7:  # Phi has lost its digits
                lines.append(f" Correlation at a distance of {self.unit:.7g}: {self.value:.7g}")
        if variances:
            lines.append("Combination of variance functions: " if len(variances) > 1 else "Variance function:")
        for function, values in self._variance_parameters():
            structure = function.structure
            strata = ", different strata" * (bool(structure.groups) and structure.kind != "varIdent")
            lines += [f" Structure: {_TITLES[structure.kind]}{strata}", f" Formula: {structure.formula} "]
            lines += [" Parameter estimates:", value_row(values)] if len(values) else []
        return lines
