"""The check of the basis dimensions, from the residuals of neighbours (Wood 2017, section 5.9)."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import spatial

from ..._support.arguments import random_generator, whole_number
from ..._support.arrays import Floats, Integers
from ..._support.pandas_objects import named_columns
from ...frame.frame import Frame
from ...report.numbers import missing_as_na
from ...report.printout import Part, TablePrintout
from ...report.tables import Columns
from ...tables.values import vector
from .bases.smooths import Smooth
from .model import GamModel
from .summary import table_of_tests

_MOST_ROWS = 5000
_NEIGHBOURS = 3


@dataclass(frozen=True, eq=False, repr=False)
class BasisCheck(TablePrintout):
    """For each smooth, the most degrees of freedom that it could have, those that it has, the k-index and its test."""

    _rows: Sequence[str]
    _columns: Columns
    _model: GamModel

    @property
    def k_index(self) -> pd.Series:
        """The residual variance by neighbours' differences, over the usual one. Below 1, `k` may be too low."""
        return self.to_frame()["k-index"]

    def to_frame(self) -> pd.DataFrame:
        """The table's numbers, unrounded."""
        return named_columns(self._columns, self._rows)

    def plot(self, ax: Any = None) -> Any:
        """Draw mgcv's four panels of the deviance residuals.

        Examples
        --------
        >>> import formulapi as fp
        >>> len(fp.gam("dist ~ s(speed)", data=fp.data("cars")).k_check().plot().axes)
        4
        """
        from .plot import plot_residuals

        return plot_residuals(self._model, ax)

    def _parts(self) -> list[Part]:
        model, gradient = self._model, self._model.estimates.gradient
        search = f"The largest gradient at its minimum is {np.abs(gradient).max(initial=0):.2g}."
        parts: list[Part] = [
            f"\nMethod: {model.setting.criterion_name}",
            search if len(gradient) else "Model required no smoothing parameter selection",
            f"Model rank =  {model.rank} / {model.factorization.width} \n",
        ]
        if not self._rows:
            return parts
        return [
            *parts,
            "Basis dimension (k) checking results. Low p-value (k-index<1) may",
            "indicate that k is too low, especially if edf is close to k'.\n",
            *table_of_tests(self._rows, self._columns, 3),
        ]


def basis_check(model: GamModel, n_rep: Any, seed: Any) -> BasisCheck:
    random, rows = random_generator(seed), model.frame.counted_rows
    if len(rows) > _MOST_ROWS:
        rows = np.sort(random.choice(rows, _MOST_ROWS, replace=False))
    residuals, frame = model.deviance_residuals[rows], model.frame.take(rows)
    count, found = whole_number("n_rep", n_rep, 1, 100_000), []
    for smooth in model.smooths:
        own, index, p_value = model.design.columns[smooth.label], math.nan, math.nan
        if all(margin.basis != "re" for margin in smooth.specification.margins) and residuals.any():
            pairs = _neighbours(smooth, frame)
            variance = _half_squared_difference(residuals, pairs)
            shuffled = np.array([_half_squared_difference(random.permutation(residuals), pairs) for _ in range(count)])
            index, p_value = variance / float(np.mean(residuals**2)), float(np.mean(shuffled < variance))
        found.append((smooth.width, model.edf[own].sum(), index, p_value))
    columns = map(missing_as_na, np.array(found).reshape(-1, 4).T.tolist())
    headers = "k'", "edf", "k-index", "p-value"
    return BasisCheck([each.label for each in model.smooths], dict(zip(headers, columns, strict=True)), model)


def _half_squared_difference(residuals: Floats, pairs: tuple[Integers, Integers]) -> float:
    differences = residuals[pairs[0]] - residuals[pairs[1]]
    return float(differences @ differences) / (2 * len(differences))


def _neighbours(smooth: Smooth, frame: Frame) -> tuple[Integers, Integers]:
    """Pairs of rows: successive ones along one variable, and else each with its three nearest."""
    points = np.column_stack([vector(frame.value(label)) for label in smooth.specification.variables])
    if points.shape[1] == 1:
        order = np.argsort(points[:, 0], kind="stable")
        return order[:-1], order[1:]
    if smooth.specification.function != "s":  # a tensor product does not take its variables' units to be alike
        points = points / points.std(axis=0)
    nearest = spatial.KDTree(points).query(points, min(_NEIGHBOURS + 1, len(points)))[1]
    rows = np.broadcast_to(np.arange(len(points))[:, None], nearest.shape)
    return rows[nearest != rows], nearest[nearest != rows]
