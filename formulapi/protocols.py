"""What inference, intervals and plots ask of a fit. They never import a model."""

from collections.abc import Callable, Collection
from typing import Any, NamedTuple, Protocol, Self

import pandas as pd

from .arrays import Floats
from .design.design import Design
from .design.predictor import Estimate, LinearPredictor
from .errors import FormulapiError
from .frame.call import ModelCall
from .frame.frame import Frame


class Predictor(Protocol):
    """Any model: it predicts, and it can be fitted again to other rows."""

    @property
    def call(self) -> ModelCall: ...

    @property
    def frame(self) -> Frame: ...

    @property
    def has_additive_noise(self) -> bool:
        """Whether the response is the mean plus noise of any shape, so that residuals can be reused."""

    @property
    def has_exact_response(self) -> bool:
        """Whether each response is a number, rather than a bracket."""

    @property
    def is_flexible(self) -> bool:
        """Whether it bends to the rows so far that only held-out residuals show its error."""

    @property
    def resamplings(self) -> tuple[str, ...]:
        """The kinds of bootstrap that are valid for it."""

    @property
    def theory_intervals(self) -> tuple[str, ...]:
        """The kinds of interval that the model's own theory gives."""

    def observed(self, frame: Frame) -> Floats:
        """The response of a frame, on the scale of the predictions."""

    def mean_at(self, frame: Frame) -> Floats: ...

    def estimate_at(self, frame: Frame, covariance: Floats | None = None) -> Estimate: ...

    def noise_scale(self, frame: Frame) -> Floats:
        """Numbers proportional to the spread of one observation in each row."""

    def refit(self, frame: Frame) -> Self:
        """The same model, with its columns frozen, on other rows or another response."""

    def predict(self, *arguments: Any, **options: Any) -> Any: ...


class Estimated(Protocol):
    """A model with coefficients and their covariance."""

    @property
    def coef(self) -> pd.Series: ...

    @property
    def test_df(self) -> float:
        """The degrees of freedom of its t statistics; infinite for z statistics."""

    def vcov(self) -> pd.DataFrame: ...


class Submodel(NamedTuple):
    deviance: float
    rank: int
    working_weights: Floats | None = None  # of a glm
    working_residuals: Floats | None = None


class LeastSquares(Predictor, Estimated, Protocol):
    """lm, and glm at its last iteration: a weighted regression on a design."""

    @property
    def predictor(self) -> LinearPredictor: ...

    @property
    def family_name(self) -> tuple[str, str] | None:
        """A glm's family and link; None for lm."""

    @property
    def working_weights(self) -> Floats | None: ...

    @property
    def working_residuals(self) -> Floats: ...

    @property
    def deviance_residuals(self) -> Floats:
        """For lm, the residuals times the roots of the weights."""

    @property
    def pearson_residuals(self) -> Floats: ...

    @property
    def dispersion(self) -> float: ...

    @property
    def has_fixed_dispersion(self) -> bool: ...

    @property
    def deviance(self) -> float: ...

    @property
    def aic(self) -> float: ...

    @property
    def nobs(self) -> int: ...

    @property
    def rank(self) -> int: ...

    @property
    def df_residual(self) -> int: ...

    def submodels(
        self, frame: Frame | None = None, design: Design | None = None
    ) -> Callable[[Collection[str]], Submodel]:
        """A function that fits any set of a design's terms, named by label; by default of the fit's own."""

    def changed(self, formula: str | None, changes: dict[str, Any]) -> Self:
        """`update`, with every variable of the caller's still frozen."""


def is_least_squares(fit: Any) -> bool:
    """Whether `fit` is from lm, aov or glm."""
    return hasattr(type(fit), "submodels")


def is_glm(fit: Any) -> bool:
    return getattr(fit, "family_name", None) is not None


def require_least_squares(fit: Any, purpose: str) -> LeastSquares:
    """`fit`, if it is an lm or a glm."""
    if not is_least_squares(fit):
        model = fit.call.function.__name__ if isinstance(getattr(fit, "call", None), ModelCall) else type(fit).__name__
        raise FormulapiError(f"{purpose} needs a fit from lm, aov or glm, not {model}.")
    return fit


def is_linear_model(fit: Any) -> bool:
    """Whether `fit` is from lm or aov, for which much has a closed form."""
    return is_least_squares(fit) and not is_glm(fit)
