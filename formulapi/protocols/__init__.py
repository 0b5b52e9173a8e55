"""What a model can opt in to. Inference, intervals and plots ask for one of these, and never import a model."""

from .capabilities import (
    Clustered,
    LeastSquares,
    NamedPredictor,
    NamedPredictors,
    OwnCovariances,
    Quantiles,
    Ranked,
    Regression,
    ResponseDistribution,
    Responses,
    Restricted,
    Scored,
    Stratified,
    StructuredErrors,
    Submodel,
    Submodels,
    TermSubsets,
)
from .classes import Classes, Classifier
from .coefficients import Estimated, GaussianNoise, LinearBasis, Parametric, RFunctions, Termwise
from .coverage import Band, Coverage, coverage_of, critical_value
from .model import Capability, Fitted, Model, Stack, changed, curves_of, model_of, parts_of
from .scores import Scores, overlapping, sum_of_squares
from .simulation import LatentEffects, Simulated, Variates, drawn_responses
from .uncertainty import FTest, Uncertainty
