"""R's function names and argument order, for pasted R code: `from formulapi.r import *`."""

import typing as _typing

from .._support import argument_names as _abbreviations, errors as _errors
from ..inference.anova.nested_tests import lr_test as lrtest
from ..inference.classical.adjustments import p_adjust
from ..inference.classical.power import power_anova_test
from ..inference.covariance.robust import sandwich
from ..inference.diagnostics.durbin_watson import durbin_watson_test as durbinWatsonTest, durbin_watson_test as dwt
from ..inference.diagnostics.influence import (
    cooks_distance,
    covratio,
    dfbeta,
    dfbetas,
    dffits,
    hat_values as hatvalues,
    rstandard,
    rstudent,
    studres,
)
from ..inference.diagnostics.influence_tables import hat, influence, influence_measures, outlier_test as outlierTest
from ..inference.diagnostics.specification_tests import ncv_test as ncvTest
from ..inference.diagnostics.term_effects import vif
from ..inference.means.tukey import tukey_hsd as TukeyHSD
from ..inference.resampling.boot import boot
from ..inference.resampling.boot_ci import boot_ci
from ..inference.selection.power_families import bc_power as bcPower, yj_power as yjPower
from ..inference.selection.single_terms import add1, drop1, extract_aic as extractAIC
from ..inference.selection.stepwise import step
from ..models.categorical.multinom import multinom
from ..models.categorical.polr import polr
from ..models.glm.glm import glm
from ..models.linear.aov import aov
from ..models.linear.lm import lm, manova
from ..models.linear.model_tables import model_tables
from ..models.loess.loess import loess
from ..models.mixed.random_tests import ranova
from ..models.nls.arguments import nls_control
from ..models.nls.nls import nls
from ..models.rlm.psi import psi_bisquare, psi_hampel, psi_huber
from ..models.rlm.rlm import rlm
from ..models.smooth.setting import nb
from ..models.smooth.smoothing_spline.smooth_spline import smooth_spline
from ..models.survival.cox.zph import cox_zph
from ..models.survival.curves.survdiff import survdiff
from ..models.survival.curves.survfit import basehaz
from ..models.survival.fit import concordance
from ..plots.quantiles import ppoints
from ..plots.termplot import termplot
from ..probability.continuous import (
    dbeta,
    dcauchy,
    dexp,
    dgamma,
    dlnorm,
    dlogis,
    dunif,
    dweibull,
    pbeta,
    pcauchy,
    pexp,
    pgamma,
    plnorm,
    plogis,
    punif,
    pweibull,
    qbeta,
    qcauchy,
    qexp,
    qgamma,
    qlnorm,
    qlogis,
    qunif,
    qweibull,
    rbeta,
    rcauchy,
    rchisq,
    rf,
    rgamma,
    rlnorm,
    rlogis,
    rt,
    rweibull,
)
from ..probability.discrete import (
    dbinom,
    dgeom,
    dhyper,
    dnbinom,
    dpois,
    pbinom,
    pgeom,
    phyper,
    pnbinom,
    ppois,
    qbinom,
    qgeom,
    qhyper,
    qnbinom,
    qpois,
    rgeom,
    rnbinom,
)
from ..probability.distributions import dchisq, df, dnorm, dt, pchisq, pf, pnorm, pt, qchisq, qf, qnorm, qt
from ..probability.random import rbinom, rexp, rnorm, rpois, runif, sample, sample_int, set_seed
from ..probability.tukey import ptukey, qtukey
from ..readers.delimited import read_csv, read_csv2, read_delim, read_table
from ..readers.serialized import load, readRDS
from ..structures.error_structures import (
    cor_ar1 as corAR1,
    cor_car1 as corCAR1,
    cor_comp_symm as corCompSymm,
    var_comb as varComb,
    var_exp as varExp,
    var_fixed as varFixed,
    var_ident as varIdent,
    var_power as varPower,
)
from ..structures.families import (
    Gamma,
    binomial,
    gaussian,
    inverse_gaussian,
    negative_binomial,
    poisson,
    quasi,
    quasibinomial,
    quasipoisson,
)
from ..vectors.factors import factor, gl, levels, ordered, relevel
from ..vectors.sequences import c, expand_grid, rep, seq
from . import unknown as _unknown
from .base.generics.extractors import (
    AIC,
    BIC,
    anova,
    anova_glm,
    anova_lm,
    as_formula,
    augment,
    coef,
    coefficients,
    confint,
    confint_default,
    confint_glm,
    confint_lm,
    deviance,
    df_residual,
    fitted,
    fitted_values,
    formula,
    glance,
    logLik,
    model_matrix,
    nobs,
    resid,
    residuals,
    residuals_glm,
    residuals_lm,
    sigma,
    summary,
    summary_glm,
    tidy,
    update,
    vcov,
    weights,
)
from .base.generics.predictions import predict, predict_gam, predict_glm, predict_lm, predict_nls
from .base.generics.printouts import printCoefmat, sumary
from .base.graphics.additions import abline, lines, points, text, title
from .base.graphics.bars import barplot, pie
from .base.graphics.boxes import boxplot
from .base.graphics.columns import matlines, matplot, matpoints
from .base.graphics.curves import curve
from .base.graphics.densities import density
from .base.graphics.fits import plot_Gam, plot_gam, qqline, qqnorm, qqplot
from .base.graphics.histograms import hist
from .base.graphics.legends import legend
from .base.graphics.margins import axis, box, grid, mtext, rug
from .base.graphics.palettes import gray, gray as grey, rainbow
from .base.graphics.parameters import dev_off, layout, par
from .base.graphics.plot import plot, plot_lm
from .base.graphics.shapes import arrows, polygon, rect, segments
from .base.graphics.smoother import lowess, panel_smooth
from .base.graphics.strips import stripchart
from .base.graphics.vocabulary import rgb
from .base.statements.covariance import cor, cov, scale, var
from .base.statements.descriptive import mean, median, quantile, sd
from .base.statements.frames import as_factor, cbind, data_frame, na_omit, rbind
from .base.statements.groups import aggregate, tapply
from .base.statements.matrices import matrix
from .base.statements.tabulation import prop_table, proportions, table
from .base.text.formats import format_, formatC, sprintf
from .base.text.patterns import grep, grepl, gsub, strsplit, sub
from .base.text.printing import cat, message, show, writeLines
from .base.text.strings import as_character, nchar, paste, paste0, substr, tolower, toString, toupper, trimws
from .base.text.structure import str_
from .base.values import cells as _cells
from .base.values.algebra import as_matrix, as_table, chol, crossprod, diag, drop, eigen, solve, svd, transpose
from .base.values.attributes import (
    class_of,
    colnames,
    dim,
    droplevels,
    inherits,
    length,
    names,
    ncol,
    nrow,
    rownames,
    set_colnames,
    set_contrasts,
    set_dimnames,
    set_levels,
    set_names,
    set_rownames,
)
from .base.values.elementwise import choose, cumulative, diff, ifelse, is_na, pmax, pmin, round_, signif
from .base.values.frames import (
    as_data_frame,
    bind_columns,
    bind_rows,
    complete_cases,
    do_call,
    frame_of,
    merge,
    split,
    subset,
)
from .base.values.loops import apply, ave, each, lapply, mapply, outer, replicate, sapply, sweep
from .base.values.operators import vec
from .base.values.ordering import (
    duplicated,
    head,
    is_in,
    match,
    order,
    rank,
    rev,
    sort,
    tail,
    unique,
    which,
    which_max,
    which_min,
)
from .base.values.predictions import on_all_rows, prediction_list
from .base.values.reductions import (
    IQR,
    all_,
    any_,
    colMeans,
    colSums,
    mad,
    max_,
    min_,
    prod,
    range_,
    rowMeans,
    rowSums,
    sum_,
)
from .base.values.statistics import by, jitter, margin_table, mvrnorm, optimize, sample_of, stack, xtabs
from .base.values.subscripts import item, part, pick, put, put_item
from .base.values.vectors import as_integer, as_list, as_logical, as_numeric, as_vector, by_position, combine, unlist
from .classifiers import lda, qda
from .components import MSEP, R2, RMSEP, explvar, loadings, pcr, plsr, scores, validationplot
from .effects import Effect, allEffects, effect, ggpredict, margins
from .forecasts import arima, forecast, naive, rwf, snaive
from .formulas import all_vars, attr, model_frame, reformulate, terms
from .inference.classical import (
    bartlett_test,
    binom_test,
    chisq_test,
    cor_test,
    fisher_test,
    friedman_test,
    kruskal_test,
    ks_test,
    leveneTest,
    mcnemar_test,
    oneway_test,
    pairwise_t_test,
    power_t_test,
    prop_test,
    shapiro_test,
    t_test,
    var_test,
    wilcox_test,
)
from .inference.coefficients import (
    NeweyWest,
    bptest,
    coefci,
    coeftest,
    deltaMethod,
    dwtest,
    linearHypothesis,
    vcovCL,
    vcovHC,
    waldtest,
)
from .inference.diagnostics import acf, bgtest, ccf, hccm, lm_influence, pacf, powerTransform, resettest, testTransform
from .inference.plots import avPlot, avPlots, crPlot, crPlots, halfnorm, interaction_plot
from .large_sample import glm_nb, glmer, glmer_nb, gls, hurdle, lme, lmer, rq, zeroinfl
from .many import lmList
from .means import (
    Chisqtest,
    Ftest,
    adjusted,
    cld,
    contrast,
    eff_size,
    emmeans,
    emmip,
    emtrends,
    glht,
    joint_tests,
    lsmeans,
    mcp,
    pairs,
    ref_grid,
    regrid,
    test,
    univariate,
    univariate_calpha,
)
from .mixed import (
    KRmodcomp,
    VarCorr,
    fixef,
    getME,
    glmerControl,
    intervals,
    isSingular,
    lmeControl,
    lmerControl,
    ngrps,
    pdDiag,
    ranef,
)
from .models import (
    Anova,
    boxcox,
    contr_helmert,
    contr_poly,
    contr_SAS,
    contr_sum,
    contr_treatment,
    cv_glm,
    glm_control,
    loess_control,
    summary_aov,
    summary_lm,
    weighted_residuals,
)
from .neighbours import knn
from .panel import (
    coeftable,
    feglm,
    feols,
    fepois,
    iplot,
    ivreg,
    pdata_frame,
    pFtest,
    phtest,
    plm,
    plmtest,
    pvalue,
    r2,
    se,
    ssc,
    vcovBK,
    vcovDC,
    vcovNW,
    vcovSCC,
)
from .penalties import cv_glmnet, glmnet
from .selection import AICc, regsubsets, stepAIC
from .simulation import simulate
from .smooth import bam, gam, gam_check, k_check, negbin
from .survival import Surv, clogit, coxph, survfit, survreg, tobit
from .variables import bs, contrasts, cut, interaction, ns, poly

# Without the densities `df` and `dt`: a star import would overwrite the table or module of that name.
__all__ = sorted(name for name, thing in globals().items() if callable(thing) and name not in ("df", "dt"))

# Where these give a DataFrame, R has a matrix.
_MATRICES = """coef coefficients coefci confint confint_default confint_glm confint_lm contr_helmert contr_poly
contr_SAS contr_sum contr_treatment contrasts cor cov dfbeta dfbetas fitted fitted_values hccm bs ns poly model_matrix
NeweyWest predict predict_glm predict_lm predict_nls resid residuals sandwich scale var vcov vcovCL vcovHC vif"""
globals().update({name: _cells.giving_matrix(globals()[name]) for name in _MATRICES.split()})

# Every function here takes abbreviated argument names.
globals().update(
    {name: _abbreviations.exported(globals()[name], __name__, name, completes=True) for name in (*__all__, "df", "dt")}
)

if not _typing.TYPE_CHECKING:  # or a type checker would accept every name

    def __getattr__(name: str) -> object:
        raise _errors.UnknownNameError(f"{__name__} has no `{name}`. {_unknown.advice_on(name, __name__, __all__)}")
