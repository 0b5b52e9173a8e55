"""Predictions term by term, with their confidence intervals."""

import pandas as pd

from ..errors import FormulapiError
from ..frame.frame import Frame
from ..inference.diagnostics.term_effects import term_effects
from ..protocols import LeastSquares
from .request import Coverage


def predict_terms(fit: LeastSquares, frame: Frame, coverage: Coverage | None, se_fit: bool) -> pd.DataFrame:
    """R's `predict(type = "terms")`. With more than the values, `fit`, `lwr` and so on each head a table."""
    if coverage is not None and coverage.kind != "confidence":
        raise FormulapiError('A term is part of the mean, so type="terms" takes only interval="confidence".')
    effects = term_effects(fit, frame)
    parts = {"fit": effects.values}
    if coverage is not None:
        parts = coverage.around(effects.values, effects.standard_errors, fit.test_df)._asdict()
    if se_fit:
        parts["se_fit"] = effects.standard_errors
    tables = {name: frame.rows.table(values, effects.labels) for name, values in parts.items()}
    result = tables["fit"] if len(tables) == 1 else pd.concat(tables, axis=1)
    result.attrs["constant"] = effects.constant
    return result
