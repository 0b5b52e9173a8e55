"""plm's robust covariances, which follow the panel's index (Millo 2017)."""

from dataclasses import dataclass
from typing import Any, Literal, get_args

import numpy as np

from ...._support import limits
from ...._support.arguments import choose, whole_number
from ...._support.arrays import Floats
from ...._support.errors import FormulapiError
from ....tables.values import Value
from ..solver.codes import Codes
from ..solver.regression import Regression
from .index import earlier_rows
from .periods import in_order

Method = Literal["arellano", "white1", "white2", "driscoll_kraay", "newey_west", "double", "beck_katz"]
Type = Literal["HC0", "sss", "HC1", "HC2", "HC3", "HC4"]
Cluster = Literal["group", "time"]
_NAMES = {"arellano": "Arellano", "white1": "White", "white2": "White, by groups", "double": "double-clustered"}


@dataclass(frozen=True, eq=False)
class PanelCovariances:
    regression: Regression
    individual: Codes  # of the transformed rows
    time: Codes
    times: Value  # of each level of `time`

    def of(self, method: Any, type: Any, cluster: Any, maxlag: Any) -> tuple[Floats, str, int]:
        """The matrix, its kind, and the number of clusters that it rests on."""
        method, type = choose("method", method, get_args(Method)), choose("type", type, get_args(Type))
        has_lags = method in ("driscoll_kraay", "newey_west")
        if maxlag is not None and not has_lags:
            raise FormulapiError('`maxlag` goes with the methods "driscoll_kraay" and "newey_west".')
        by_time = has_lags if cluster is None else choose("cluster", cluster, get_args(Cluster)) == "time"
        clusters, across = (self.time, self.individual) if by_time else (self.individual, self.time)
        if has_lags and by_time:
            clusters = in_order(self.times).take(clusters.of_row)
        if clusters.size < 2 or (method == "double" and across.size < 2):
            raise FormulapiError(
                "The fit's rows have one individual or one period, so they cannot be clustered by that."
            )
        columns = self.regression.orthonormal()
        residuals = self._adjusted(columns, type)
        scores: Floats = columns * residuals[:, None]

        def stata(count: int) -> float:
            return count / (count - 1) if type == "sss" else 1

        def one_way(codes: Codes | None) -> Floats:
            sums = scores if codes is None else codes.totals(scores)
            return _squares(sums) * stata(len(sums))

        if method == "white2":
            scores = columns * np.sqrt(clusters.means(residuals**2))[clusters.of_row, None]
        if has_lags:
            lags = int(clusters.size**0.25) if maxlag is None else whole_number("maxlag", maxlag, 0)
            within, count = (across, len(scores)) if method == "newey_west" else (None, clusters.size)
            meat = _bartlett(scores, clusters, within, lags) * stata(count)
        elif method == "double":  # Thompson (2011)
            meat = one_way(clusters) + one_way(across) - one_way(None)
        elif method == "beck_katz":
            meat = _beck_katz(columns, residuals, clusters, across) * stata(clusters.size)
        else:  # Arellano (1987) or White (1980)
            meat = one_way(clusters if method == "arellano" else None)
        name = _NAMES.get(method, method.title().replace("_", "-"))
        return self.regression.root @ meat @ self.regression.root.T, f"{name} ({type})", clusters.size

    def _adjusted(self, columns: Floats, type: str) -> Floats:
        residuals, (count, rank) = self.regression.weighted_residuals(), columns.shape
        if count <= rank:
            raise FormulapiError("A robust covariance needs more rows than coefficients.")
        if type in ("HC0", "HC1", "sss"):
            return residuals * (1 if type == "HC0" else ((count - (type == "sss")) / (count - rank)) ** 0.5)
        hat = np.einsum("ij,ij->i", columns, columns)
        power = {"HC2": 1, "HC3": 2}.get(type) or np.minimum(4, hat * count / max(rank, 1))
        return np.asarray(residuals / np.where(hat < 1 - 1e-12, 1 - hat, np.nan) ** (power / 2))


def _squares(rows: Floats) -> Floats:
    return rows.T @ rows


def _bartlett(scores: Floats, time: Codes, within: Codes | None, lags: int) -> Floats:
    """Driscoll and Kraay (1998) on each period's sums; or Newey and West (1987) `within` each individual."""
    rows = time.totals(scores) if within is None else scores
    meat = _squares(rows)
    for lag in range(1, min(lags, time.size - 1) + 1):
        earlier = np.arange(time.size) - lag if within is None else earlier_rows(within, time.of_row, lag)
        products = (1 - lag / (lags + 1)) * rows[earlier >= 0].T @ rows[earlier[earlier >= 0]]
        meat += products + products.T
    return meat


def _beck_katz(columns: Floats, residuals: Floats, clusters: Codes, across: Codes) -> Floats:
    """Beck and Katz (1995): all clusters share one covariance of their errors."""
    if max(clusters.size, across.size) * across.size > limits.MATRIX_SIZE:
        raise FormulapiError(
            f"Beck and Katz's covariance takes at most {limits.MATRIX_SIZE:,} pairs of errors. Use another."
        )

    def spread(values: Floats | float) -> Floats:
        table = np.zeros((clusters.size, across.size))
        table[clusters.of_row, across.of_row] = values
        return table

    shared = _squares(spread(residuals)) / np.maximum(_squares(spread(1)), 1)
    return np.array([(spread(column) @ shared)[clusters.of_row, across.of_row] @ columns for column in columns.T])
