"""A formula's model matrix as a step of a pipeline."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.base import TransformerMixin
from sklearn.utils.validation import check_is_fitted

from .._support.arrays import Floats
from .._support.errors import FormulapiError, listing
from ..design.blocks import dense_matrix
from ..design.design import Design
from ..design.matrices import model_matrix
from ..design.prepare import Reading
from ..design.variables import Survey, survey
from ..evaluate.binder import Binder
from ..evaluate.source import MemorySource
from ..formula.deparse import deparse
from ..formula.nodes import Formula
from ..formula.parser import parse_formula
from ..frame.assemble import new_frame
from ..frame.call import record, written_out
from ..frame.recipe import Recipe
from .columns import NamedColumns


class FormulaTransformer(TransformerMixin, NamedColumns):
    """R's model matrix, with the levels, knots and scalings that `fit` saw.

    Every row is kept: a missing value makes the columns of its own terms NaN.

    Parameters
    ----------
    formula : str
        A response is not needed, and only keeps its column out of `.`.
    intercept : bool
        Keep the column of ones. Factors are coded the same either way.
    contrasts : dict, optional
        As for `lm`.
    env : dict, optional
        Variables and functions that the formula uses. The caller's own are not read.

    Examples
    --------
    >>> import formulapi as fp
    >>> from formulapi.sklearn import FormulaTransformer
    >>> columns = FormulaTransformer("~ log(wt) + factor(cyl)").set_output(transform="pandas")
    >>> columns.fit_transform(fp.data("mtcars")).head(1).round(2)
               log(wt)  factor(cyl)6  factor(cyl)8
    Mazda RX4     0.96           1.0           0.0
    """

    _learned = ("_design",)

    def __init__(
        self,
        formula: str = "~ .",
        *,
        intercept: bool = False,
        contrasts: Mapping[str, Any] | None = None,
        env: Mapping[str, Any] | None = None,
    ) -> None:
        self.formula = formula
        self.intercept = intercept
        self.contrasts = contrasts
        self.env = env

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn the levels, knots and scalings from `X`. `y` is not used."""
        table = self._training_table(X)
        formula = deparse(Formula(None, written_out(parse_formula(self.formula), table).predictors))
        env = {} if self.env is None else self.env
        call = record(model_matrix, {"formula": formula, "data": table, "contrasts": self.contrasts, "env": env})
        frame = Reading().frame(call, Binder(MemorySource(table), call.workspace))
        if frame.recipe.offsets:
            raise FormulapiError(
                f"A model matrix has no place for {listing(frame.recipe.offsets)}. "
                "Make it an ordinary term, or use FormulaRegressor."
            )
        self._recipe = frame.recipe.for_new_data()
        found: Survey = {}
        for name in self._recipe.variables:  # one by one, since a level may occur only beside a missing value
            found |= survey(new_frame(_only(self._recipe, [name]), table), keep_unused_levels=True)
        design = Reading().design(call, self._recipe, found)
        self._design = design.unshifted().keeping(design.columns if self.intercept else design.labels)
        return self

    def transform(self, X: Any) -> Floats:
        """The model matrix, with a row for each row of `X`."""
        data = self._new_table(X)
        matrix = _matrix(self._recipe, self._design, data)
        if np.isnan(matrix).any():
            for term in self._design.terms:
                recipe = _only(self._recipe, term.variables)
                matrix[:, self._design.columns[term.label]] = _matrix(recipe, self._design.keeping([term.label]), data)
        return matrix

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """R's names for the columns."""
        check_is_fitted(self)
        if input_features is not None and len(input_features) != self.n_features_in_:
            raise FormulapiError(
                f"input_features should have length equal to the {self.n_features_in_} columns that were fitted, "
                f"not {len(input_features)}. Leave it out."
            )
        fitted = vars(self).get("feature_names_in_")
        if input_features is not None and fitted is not None and list(input_features) != list(fitted):
            raise FormulapiError(
                f"input_features is not equal to feature_names_in_, which are {listing(fitted)}. Leave it out."
            )
        return np.array(self._design.column_names, object)


def _only(recipe: Recipe, names: Iterable[str]) -> Recipe:
    return replace(recipe, variables={name: recipe.variables[name] for name in names})


def _matrix(recipe: Recipe, design: Design, data: Any) -> Floats:
    """NaN in the rows that have a missing value."""
    frame = new_frame(recipe, data)
    return frame.rows.table(dense_matrix(design, frame), design.column_names).to_numpy(copy=True)
