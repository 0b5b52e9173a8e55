"""Marginal means of the probabilities of classes, which are averaged after the link is undone."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy import sparse

from ..._support.arguments import choose
from ..._support.arrays import Floats
from ..._support.errors import FormulapiError
from ...formula.nodes import names_in
from ...protocols import Classes, LinearBasis
from ..wald import uncertainty_of
from .combinations import Basis, LinearFunctions, df_of
from .grid.axes import MOST_NUMBERS, Axis, Codes, check_cell_count
from .grid.reference import ReferenceGrid
from .grid.rows import average, marginal_rows
from .grid.weights import weighting

_HEADINGS = {"prob": "prob", "cum.prob": "cumprob", "exc.prob": "exc.prob", "mean.class": "mean.class"}


@dataclass(frozen=True, eq=False)
class ClassBasis(Basis):
    """A basis for class probabilities, whose rows are gradients in coordinates with the identity as covariance."""

    mode: str = "prob"

    @classmethod
    def of_classes(cls, fit: Any, model: Any, mode: Any, vcov: Any, df: Any) -> Self:
        modes = ["latent", *_HEADINGS] if isinstance(model, LinearBasis) else ["prob"]
        own = uncertainty_of(fit, vcov)
        uncertainty = own.with_df(df_of(df) or (own.least_df if own.df.name else np.inf))
        return cls(model.with_uncertainty(uncertainty), choose("mode", mode, modes))

    @property
    def classes(self) -> Classes:
        assert isinstance(self.model, Classes)
        return self.model

    @property
    def whitener(self) -> Floats:
        return np.eye(self.model.rank)

    @property
    def heading(self) -> str:
        return _HEADINGS[self.mode]

    def combinations(self, rows: Floats, offsets: Floats | float = 0.0, unit: float = 1.0) -> LinearFunctions:
        none, each = np.zeros((len(rows), 0)), sparse.eye_array(len(rows), format="csr")
        return LinearFunctions(self, rows, np.zeros(len(rows)) + offsets, rows, rows, none, none, each)

    def with_axis(self, grid: ReferenceGrid) -> ReferenceGrid:
        """The grid with the classes, or the cuts between them, as one more predictor."""
        if self.mode == "mean.class":
            return grid
        levels = self.classes.levels
        labels = levels if self.mode == "prob" else list(map("|".join, itertools.pairwise(levels)))
        return replace(grid, axes={self._axis_name: Axis.of_labels(labels), **grid.axes})

    def means(self, grid: ReferenceGrid, cells: Codes, weights: Any) -> LinearFunctions:
        name, model = self._axis_name, self.classes
        if name in grid.axes and name not in cells:
            raise FormulapiError(f'Each mean is of one class, so name `{name}` in `specs`, as in "~ {name} | group".')
        below = np.tri(len(model.levels))
        mixtures = {"prob": np.eye(len(below)), "cum.prob": below[:-1], "exc.prob": 1 - below[:-1]}
        mixture = mixtures.get(self.mode, np.arange(1.0, len(below) + 1)[None])
        names: Sequence[str] = [each for each, axis in grid.axes.items() if len(axis) > 1 or each in cells]

        def at(codes: Codes) -> Floats:
            matrix, offsets = marginal_rows(grid, codes)
            check_cell_count(len(matrix), codes, MOST_NUMBERS // (len(below) * max(len(model.coef), 1)))
            probabilities = model.linearised(matrix, offsets)
            return np.einsum("ik,kij->ij", mixture[codes.get(name, np.zeros(len(matrix), int))], probabilities)

        found = average(at, names, cells, len(next(iter(cells.values()), [0])), weighting(grid, cells, weights))
        return self.combinations(np.nan_to_num(found[:, 1:]), found[:, 0])

    @property
    def _axis_name(self) -> str:
        return class_axis(self.classes) if self.mode in ("prob", "mean.class") else "cut"


def class_axis(model: Classes) -> str:
    """The name by which `specs` asks for the classes: the response's own, or that of the one column it is made of."""
    response = model.call.formula.response
    names = set(names_in(response)) - {column.name for column in model.frame.recipe.predictors()}
    return names.pop() if len(names) == 1 else "class"
