from .datasets import data
from .design.matrices import contrast_matrix, model_matrix
from .errors import FormulapiError, FormulapiWarning
from .forecast.arima_fit import arima
from .forecast.random_walk import gbm, naive
from .inference.anova.coefficient_tests import coef_ci, coef_test, linear_hypothesis
from .inference.anova.nested_tests import lr_test, wald_test
from .inference.anova.partial import partial_anova
from .inference.classical.correlation_tests import cor_test
from .inference.classical.sample_tests import t_test
from .inference.comparison import compare_models
from .inference.covariance.robust import newey_west, sandwich, vcov_cl, vcov_hc
from .inference.diagnostics.influence import (
    cooks_distance,
    covratio,
    dfbeta,
    dfbetas,
    dffits,
    hat_values,
    rstandard,
    rstudent,
)
from .inference.diagnostics.residual_tests import bp_test, dw_test, shapiro_test
from .inference.diagnostics.term_effects import partial_residuals, vif
from .inference.means.tukey import tukey_hsd
from .inference.selection.boxcox import boxcox
from .inference.selection.cross_validation import cross_validate
from .inference.selection.single_terms import add1, drop1, extract_aic
from .inference.selection.stepwise import step
from .intervals.bayes import NormalInverseGamma
from .intervals.sample import sample_interval
from .models.glm.families import (
    Family,
    Gamma,
    binomial,
    gaussian,
    inverse_gaussian,
    poisson,
    quasibinomial,
    quasipoisson,
)
from .models.glm.glm import glm
from .models.hetlm.hetlm import hetlm
from .models.intreg.intreg import intreg
from .models.learners.learner import learner
from .models.learners.quantile_learners import quantile_boost, quantile_forest
from .models.learners.tree import tree
from .models.linear.aov import aov
from .models.linear.lm import lm
from .models.nls.arguments import nls_control
from .models.nls.nls import nls
from .models.rq.rq import rq
from .plots.diagnostics import plot_diagnostics
from .plots.fit import plot_fit
from .plots.quantiles import ppoints, qqline, qqnorm
from .plots.termplot import termplot
from .probability.distributions import dchisq, df, dnorm, dt, pchisq, pf, pnorm, pt, qchisq, qf, qnorm, qt
from .probability.random import rbinom, rexp, rnorm, rpois, runif, sample, sample_int, set_seed
from .vectors.factors import factor, gl, levels, ordered, relevel
from .vectors.sequences import expand_grid, rep, seq

__all__ = [
    "Family",
    "FormulapiError",
    "FormulapiWarning",
    "Gamma",
    "NormalInverseGamma",
    "add1",
    "aov",
    "arima",
    "binomial",
    "boxcox",
    "bp_test",
    "coef_ci",
    "coef_test",
    "compare_models",
    "contrast_matrix",
    "cooks_distance",
    "cor_test",
    "covratio",
    "cross_validate",
    "data",
    "dchisq",
    "df",
    "dfbeta",
    "dfbetas",
    "dffits",
    "dnorm",
    "drop1",
    "dt",
    "dw_test",
    "expand_grid",
    "extract_aic",
    "factor",
    "gaussian",
    "gbm",
    "gl",
    "glm",
    "hat_values",
    "hetlm",
    "intreg",
    "inverse_gaussian",
    "learner",
    "levels",
    "linear_hypothesis",
    "lm",
    "lr_test",
    "model_matrix",
    "naive",
    "newey_west",
    "nls",
    "nls_control",
    "ordered",
    "partial_anova",
    "partial_residuals",
    "pchisq",
    "pf",
    "plot_diagnostics",
    "plot_fit",
    "pnorm",
    "poisson",
    "ppoints",
    "pt",
    "qchisq",
    "qf",
    "qnorm",
    "qqline",
    "qqnorm",
    "qt",
    "quantile_boost",
    "quantile_forest",
    "quasibinomial",
    "quasipoisson",
    "rbinom",
    "relevel",
    "rep",
    "rexp",
    "rnorm",
    "rpois",
    "rq",
    "rstandard",
    "rstudent",
    "runif",
    "sample",
    "sample_int",
    "sample_interval",
    "sandwich",
    "seq",
    "set_seed",
    "shapiro_test",
    "step",
    "t_test",
    "termplot",
    "tree",
    "tukey_hsd",
    "vcov_cl",
    "vcov_hc",
    "vif",
    "wald_test",
]
