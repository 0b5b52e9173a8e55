from .basics.distributions import dchisq, df, dnorm, dt, pchisq, pf, pnorm, pt, qchisq, qf, qnorm, qt
from .basics.factors import factor, gl, levels, ordered, relevel
from .basics.random import rbinom, rexp, rnorm, rpois, runif, sample, sample_int, set_seed
from .basics.vectors import expand_grid, rep, seq
from .datasets import data
from .errors import FormulapiError, FormulapiWarning
from .forecast.arima_fit import arima
from .forecast.random_walk import gbm, naive
from .inference.boxcox import boxcox
from .inference.coefficient_tests import coef_ci, coef_test, linear_hypothesis
from .inference.comparison import compare_models
from .inference.correlation_tests import cor_test
from .inference.covariance import newey_west, sandwich, vcov_cl, vcov_hc
from .inference.cross_validation import cross_validate
from .inference.influence import cooks_distance, covratio, dfbeta, dfbetas, dffits, hat_values, rstandard, rstudent
from .inference.nested_tests import lr_test, wald_test
from .inference.partial_anova import partial_anova
from .inference.residual_tests import bp_test, dw_test, shapiro_test
from .inference.sample_tests import t_test
from .inference.single_terms import add1, drop1, extract_aic
from .inference.stepwise import step
from .inference.terms import partial_residuals, vif
from .inference.tukey import tukey_hsd
from .intervals.bayes import NormalInverseGamma
from .intervals.sample import sample_interval
from .models.aov import aov
from .models.families import Family, Gamma, binomial, gaussian, inverse_gaussian, poisson, quasibinomial, quasipoisson
from .models.glm import glm
from .models.hetlm import hetlm
from .models.intreg import intreg
from .models.learner import learner
from .models.lm import lm
from .models.matrix import contrast_matrix, model_matrix
from .models.nls import nls
from .models.nls_arguments import nls_control
from .models.quantile_learners import quantile_boost, quantile_forest
from .models.rq import rq
from .models.tree import tree
from .plots.diagnostics import plot_diagnostics
from .plots.fit import plot_fit
from .plots.quantiles import ppoints, qqline, qqnorm
from .plots.terms import termplot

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
