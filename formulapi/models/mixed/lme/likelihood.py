"""The deviance of a mixed model whose errors have a structure (Pinheiro and Bates 2000, section 5.1).

Errors are correlated only within the innermost groups. So rows that are freed of the structure stay in their groups,
and make a plain mixed model.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from scipy import special

from ...._support.arrays import Floats, float_errors
from ....numerics.differences import central_differences
from ....structures.correlations import Correlation
from ..solver.coupling import Coupling
from ..solver.effects import Grouped
from ..solver.linear import LinearProblem
from ..solver.products import Products
from ..solver.search import Deviance

_STEP = 1e-4
_LARGEST_LOGIT = 18.0  # beyond which the inverse has too few digits
_MOST_KEPT = 32


@dataclass(frozen=True, eq=False)
class StructuredProblem:
    """A likelihood in the log variance's parameters, then the correlation's logit if free. Rows are in order."""

    plain: LinearProblem
    factors: Sequence[Grouped]
    extra: Floats  # the fixed columns, then the response, as rows
    variance_columns: Floats  # centred and orthogonal, with a mean square of 1
    known_log_variances: Floats
    correlation: Correlation | None
    fixed_value: float | None  # of the correlation
    _latest: dict[bytes, LinearProblem] = field(default_factory=dict, init=False)

    @property
    def count(self) -> int:
        return len(self.variance_columns) + (self.fixed_value is None)

    @cached_property
    def _coupling(self) -> Coupling:
        return Coupling(self.factors, len(self.extra))

    def value(self, own: Floats) -> float:
        """The correlation."""
        if self.correlation is None or self.fixed_value is not None:
            return self.fixed_value or 0.0
        return float(self.correlation.lowest + (1 - self.correlation.lowest) * special.expit(own[-1]))

    def whitened(self, own: Floats) -> tuple[list[Grouped], Floats, float]:
        """Z and the extra columns with independent errors of one variance, and the log determinant that this takes."""
        log_variances = own[: len(self.variance_columns)] @ self.variance_columns + self.known_log_variances
        rows = np.vstack([*(each.columns for each in self.factors), self.extra]) * np.exp(log_variances / -2)
        log_determinant = float(log_variances.sum())
        if self.correlation is not None:
            rows = self.correlation.freed(value := self.value(own), rows)
            log_determinant += float(np.vdot(np.log(self.correlation.divisors(value)[0]), self.correlation.counts))
        *parts, extra = np.split(rows, np.cumsum([each.width for each in self.factors]))
        return [replace(x, columns=y) for x, y in zip(self.factors, parts, strict=True)], extra, log_determinant

    def at(self, own: Floats) -> LinearProblem:
        """The plain model. Differences in the other parameters ask for the same few again."""
        if (key := own.tobytes()) not in self._latest:
            if len(self._latest) >= min(2 * self.count + 2, _MOST_KEPT):
                del self._latest[next(iter(self._latest))]
            factors, extra, log_determinant = self.whitened(own)
            products = Products.of(factors, self._coupling, None, extra)
            self._latest[key] = replace(self.plain, products=products, log_weights=-log_determinant)
        return self._latest[key]

    def deviance(self, of_plain: Callable[[LinearProblem, Floats], tuple[float, Floats]], start: int) -> Deviance:
        """A deviance of the plain model, with this one's parameters put among its own at `start`."""
        places = start + np.arange(self.count)
        # A positive correlation may run to zero, which is a model too: independent errors.
        may_vanish = self.fixed_value is None and self.correlation is not None and self.correlation.lowest == 0

        @float_errors(all="ignore")
        def found(parameters: Floats) -> tuple[float, Floats]:
            own, others = parameters[places], np.delete(parameters, places)
            if np.abs(own[:-1] if may_vanish and own[-1] < 0 else own).max(initial=0) < _LARGEST_LOGIT:
                value, gradient = of_plain(self.at(own), others)
                steps = np.full(self.count, _STEP)
                by_own = central_differences(lambda near: of_plain(self.at(near), others)[0], own, steps)
                if math.isfinite(value + by_own.sum()):
                    return value, np.insert(gradient, start, by_own)
            return math.inf, np.full(len(parameters), np.nan)

        return found
