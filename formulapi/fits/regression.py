"""What lm and glm share: both end in a weighted regression, so both have its diagnostics."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from ..arguments import choose
from ..arrays import Floats
from ..errors import FormulapiError
from ..inference.diagnostics.influence import Influence
from ..inference.diagnostics.term_effects import partial_residuals
from ..intervals.by_term import predict_terms
from ..intervals.new_rows import frame_to_predict
from ..intervals.request import Request
from ..protocols import require_least_squares
from .estimated import DesignFit


@dataclass(frozen=True, eq=False, repr=False)
class RegressionFit(DesignFit):
    """A fit that meets `protocols.LeastSquares`."""

    prediction_types: ClassVar[tuple[str, ...]] = ("response", "terms")

    def residuals_of(self, type: str) -> pd.Series | pd.DataFrame:
        """Residuals of one of R's types: "deviance", "pearson", "working", "response" or "partial".

        Examples
        --------
        >>> import formulapi as fp
        >>> fit = fp.lm("dist ~ speed", fp.data("cars"), weights="1 / speed")
        >>> float(fit.residuals_of("pearson")[1].round(3))
        0.218
        """
        type = choose("type", type, ("deviance", "pearson", "working", "response", "partial"))
        if type == "partial":
            return partial_residuals(self)
        if type == "response":
            return self.frame.rows.series(self.observed(self.frame)) - self.fitted.to_numpy()
        return self.frame.rows.series(getattr(self, f"{type}_residuals"))

    def _predict(self, newdata: Any, request: Request) -> Any:
        if request.type != "terms":
            return super()._predict(newdata, request)
        if request.method is not None or request.options.given():
            raise FormulapiError(
                'type="terms" has only the classical standard errors. Leave `method` and its options out.'
            )
        fit = require_least_squares(self, "predict")
        return predict_terms(fit, frame_to_predict(self, newdata), request.coverage, request.se_fit)

    def _diagnostics(self) -> dict[str, Floats]:
        influence = Influence(require_least_squares(self, "augment"))
        measures = {
            "hat": influence.hat,
            "sigma": influence.deleted_sigma,
            "cooksd": influence.cooks_distance(),
            "std_resid": influence.standardized(),
        }
        return {name: np.where(self.frame.weights_or_ones > 0, values, np.nan) for name, values in measures.items()}

    def _statistics(self) -> dict[str, Any]:
        statistics = super()._statistics()
        last = {name: statistics.pop(name) for name in ("df_residual", "nobs")}
        return {**statistics, "deviance": require_least_squares(self, "glance").deviance, **last}
