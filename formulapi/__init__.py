"""R-style formula modelling: R's numbers, R's printout, and every interval through one `predict`."""

from .datasets import *
from .errors import FormulapiError, FormulapiWarning
from .forecast import *
from .inference.coefficient_tests import *
from .inference.covariance import *
from .inference.influence import (
    cooks_distance,
    covratio,
    dfbeta,
    dfbetas,
    dffits,
    hat_values,
    rstandard,
    rstudent,
)
from .inference.residual_tests import *
from .inference.sample_tests import *
from .inference.terms import partial_residuals, vif
from .intervals.sample import *
from .models.families import Family, Gamma, binomial, gaussian, inverse_gaussian, poisson, quasibinomial, quasipoisson
from .models.glm import glm
from .models.hetlm import *
from .models.intreg import *
from .models.lm import lm
from .models.matrix import model_matrix
from .models.nls import *
from .models.rq import *
from .plots import *
