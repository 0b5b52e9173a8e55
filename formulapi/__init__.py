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
from .intervals.bayes import NormalInverseGamma
from .intervals.sample import sample_interval
from .models.learners import learner, quantile_boost, quantile_forest
from .models.tree import tree
from .models.families import Family, Gamma, binomial, gaussian, inverse_gaussian, poisson, quasibinomial, quasipoisson
from .models.glm import glm
from .models.hetlm import *
from .models.intreg import *
from .models.lm import lm
from .models.matrix import model_matrix
from .models.nls import *
from .models.rq import *
from .plots import *
from .inference.boxcox import boxcox
from .inference.cross_validation import cross_validate
from .inference.partial_anova import partial_anova
from .inference.single_terms import add1, drop1, extract_aic
from .inference.stepwise import step
from .inference.tukey import tukey_hsd
from .models.aov import aov
from .models.matrix import contrast_matrix
from .inference.comparison import *
from .inference.nested_tests import *
