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
from ..inference.single_terms import add1, drop1
from ..inference.single_terms import extract_aic as extractAIC
from ..inference.stepwise import step
from ..inference.tukey import tukey_hsd as TukeyHSD
from ..models.aov import aov
from .models import Anova, boxcox, contr_helmert, contr_poly, contr_SAS, contr_sum, contr_treatment, cv_glm, summary_lm
