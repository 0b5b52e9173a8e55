"""R's function names and argument order, for pasted R code: `from formulapi.r import *`."""

from ..inference.anova.nested_tests import lr_test as lrtest
from ..inference.anova.nested_tests import wald_test as waldtest
from ..inference.covariance.robust import sandwich
from ..inference.diagnostics.influence import cooks_distance, covratio, dfbeta, dfbetas, dffits, rstandard, rstudent
from ..inference.diagnostics.influence import hat_values as hatvalues
from ..inference.diagnostics.term_effects import vif
from ..inference.means.tukey import tukey_hsd as TukeyHSD
from ..inference.selection.single_terms import add1, drop1
from ..inference.selection.single_terms import extract_aic as extractAIC
from ..inference.selection.stepwise import step
from ..models.glm.families import Gamma, binomial, gaussian, inverse_gaussian, poisson, quasibinomial, quasipoisson
from ..models.glm.glm import glm
from ..models.linear.aov import aov
from ..models.linear.lm import lm
from ..models.nls.arguments import nls_control
from ..models.nls.nls import nls
from ..models.rq.rq import rq
from ..plots.quantiles import ppoints, qqline, qqnorm
from ..plots.termplot import termplot
from ..probability.distributions import dchisq, dnorm, pchisq, pf, pnorm, pt, qchisq, qf, qnorm, qt
from ..probability.distributions import df as df
from ..probability.distributions import dt as dt
from ..probability.random import rbinom, rexp, rnorm, rpois, runif, sample, sample_int, set_seed
from ..vectors.factors import factor, gl, levels, ordered, relevel
from ..vectors.sequences import c, expand_grid, rep, seq
from .extractors import (
    AIC,
    BIC,
    anova,
    augment,
    coef,
    coefficients,
    confint,
    confint_default,
    deviance,
    df_residual,
    fitted,
    fitted_values,
    formula,
    glance,
    logLik,
    model_matrix,
    nobs,
    plot,
    resid,
    residuals,
    sigma,
    summary,
    tidy,
    update,
    vcov,
    weights,
)
from .forecasts import arima, forecast, naive, rwf, snaive
from .hypothesis_tests import (
    NeweyWest,
    bptest,
    coefci,
    coeftest,
    cor_test,
    dwtest,
    linearHypothesis,
    shapiro_test,
    t_test,
    vcovCL,
    vcovHC,
)
from .models import Anova, boxcox, contr_helmert, contr_poly, contr_SAS, contr_sum, contr_treatment, cv_glm, summary_lm
from .plots import lowess
from .predictions import predict
from .variables import bs, contrasts, cut, ns, poly

# Without the densities `df` and `dt`: a star import would overwrite the table or module of that name.
__all__ = [
    "AIC",
    "BIC",
    "Anova",
    "Gamma",
    "NeweyWest",
    "TukeyHSD",
    "add1",
    "anova",
    "aov",
    "arima",
    "augment",
    "binomial",
    "boxcox",
    "bptest",
    "bs",
    "c",
    "coef",
    "coefci",
    "coefficients",
    "coeftest",
    "confint",
    "confint_default",
    "contr_SAS",
    "contr_helmert",
    "contr_poly",
    "contr_sum",
    "contr_treatment",
    "contrasts",
    "cooks_distance",
    "cor_test",
    "covratio",
    "cut",
    "cv_glm",
    "dchisq",
    "deviance",
    "df_residual",
    "dfbeta",
    "dfbetas",
    "dffits",
    "dnorm",
    "drop1",
    "dwtest",
    "expand_grid",
    "extractAIC",
    "factor",
    "fitted",
    "fitted_values",
    "forecast",
    "formula",
    "gaussian",
    "gl",
    "glance",
    "glm",
    "hatvalues",
    "inverse_gaussian",
    "levels",
    "linearHypothesis",
    "lm",
    "logLik",
    "lowess",
    "lrtest",
    "model_matrix",
    "naive",
    "nls",
    "nls_control",
    "nobs",
    "ns",
    "ordered",
    "pchisq",
    "pf",
    "plot",
    "pnorm",
    "poisson",
    "poly",
    "ppoints",
    "predict",
    "pt",
    "qchisq",
    "qf",
    "qnorm",
    "qqline",
    "qqnorm",
    "qt",
    "quasibinomial",
    "quasipoisson",
    "rbinom",
    "relevel",
    "rep",
    "resid",
    "residuals",
    "rexp",
    "rnorm",
    "rpois",
    "rq",
    "rstandard",
    "rstudent",
    "runif",
    "rwf",
    "sample",
    "sample_int",
    "sandwich",
    "seq",
    "set_seed",
    "shapiro_test",
    "sigma",
    "snaive",
    "step",
    "summary",
    "summary_lm",
    "t_test",
    "termplot",
    "tidy",
    "update",
    "vcov",
    "vcovCL",
    "vcovHC",
    "vif",
    "waldtest",
    "weights",
]
