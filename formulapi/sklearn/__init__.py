"""Formulas as scikit-learn estimators, for its pipelines, cross-validation and searches."""

from .._support.extras import require

require("sklearn", "trees")

from .regressor import FormulaRegressor  # noqa: E402
from .transformer import FormulaTransformer  # noqa: E402

__all__ = ["FormulaRegressor", "FormulaTransformer"]
