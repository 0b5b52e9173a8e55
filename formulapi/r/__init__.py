"""R's function names and argument order, for pasted R code: `from formulapi.r import *`."""

from ..inference.influence import cooks_distance, covratio, dfbeta, dfbetas, dffits, rstandard, rstudent
from ..inference.influence import hat_values as hatvalues
from ..inference.terms import vif
from ..models.families import Gamma, binomial, gaussian, inverse_gaussian, poisson, quasibinomial, quasipoisson
from ..models.glm import glm
from ..models.lm import lm
from ..models.nls import *
from ..models.rq import *
from .distributions import *
from .extractors import *
from .plots import *
from .random import *
from .tests import *
from .vectors import *
