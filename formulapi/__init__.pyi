# The one list of public names. The package and its API reference are both made from it.
from ._support.errors import FormulapiError as FormulapiError, FormulapiWarning as FormulapiWarning
from .datasets import data as data
from .design.matrices import contrast_matrix as contrast_matrix, model_matrix as model_matrix
from .fits.classes import ClassFit as ClassFit, ClassifierFit as ClassifierFit
from .fits.coefficients import CoefficientFit as CoefficientFit
from .fits.estimated import DesignFit as DesignFit, EstimatedFit as EstimatedFit, PlainSummary as PlainSummary
from .fits.fit import Fit as Fit
from .fits.likelihood import LikelihoodFit as LikelihoodFit
from .fits.many.fit import ManyFits as ManyFits
from .fits.predictors import PredictorsFit as PredictorsFit
from .fits.regression import RegressionFit as RegressionFit
from .fits.stacked import StackedFit as StackedFit, StackedSummary as StackedSummary
from .inference.anova.coefficient_tests import (
    CoefficientTest as CoefficientTest,
    LinearHypothesis as LinearHypothesis,
    coef_ci as coef_ci,
    coef_test as coef_test,
    linear_hypothesis as linear_hypothesis,
)
from .inference.anova.lack_of_fit import lack_of_fit as lack_of_fit
from .inference.anova.nested_tests import lr_test as lr_test, wald_test as wald_test
from .inference.anova.partial import partial_anova as partial_anova
from .inference.anova.ratios import RatioTable as RatioTable
from .inference.anova.repeated import RepeatedMeasures as RepeatedMeasures
from .inference.classical.adjustments import p_adjust as p_adjust
from .inference.classical.correlation_tests import cor_test as cor_test
from .inference.classical.counts.chi_squared import (
    ChiSquaredTest as ChiSquaredTest,
    chisq_test as chisq_test,
    mcnemar_test as mcnemar_test,
)
from .inference.classical.counts.fisher import fisher_test as fisher_test
from .inference.classical.counts.proportions import binom_test as binom_test, prop_test as prop_test
from .inference.classical.group_tests import (
    friedman_test as friedman_test,
    kruskal_test as kruskal_test,
    oneway_test as oneway_test,
)
from .inference.classical.kolmogorov import ks_test as ks_test
from .inference.classical.pairwise import PairwiseTests as PairwiseTests, pairwise_t_test as pairwise_t_test
from .inference.classical.power import (
    PowerCalculation as PowerCalculation,
    power_anova_test as power_anova_test,
    power_t_test as power_t_test,
)
from .inference.classical.sample_tests import t_test as t_test
from .inference.classical.variance_tests import (
    bartlett_test as bartlett_test,
    levene_test as levene_test,
    var_test as var_test,
)
from .inference.classical.wilcoxon import wilcox_test as wilcox_test
from .inference.comparison.compare import compare_models as compare_models
from .inference.comparison.table import ModelComparison as ModelComparison
from .inference.covariance.robust import (
    newey_west as newey_west,
    sandwich as sandwich,
    vcov_cl as vcov_cl,
    vcov_hc as vcov_hc,
)
from .inference.delta import DeltaEstimates as DeltaEstimates, delta_method as delta_method
from .inference.diagnostics.autocorrelations import (
    Autocorrelations as Autocorrelations,
    acf as acf,
    ccf as ccf,
    pacf as pacf,
)
from .inference.diagnostics.durbin_watson import (
    DurbinWatsonTest as DurbinWatsonTest,
    durbin_watson_test as durbin_watson_test,
)
from .inference.diagnostics.influence import (
    cooks_distance as cooks_distance,
    covratio as covratio,
    dfbeta as dfbeta,
    dfbetas as dfbetas,
    dffits as dffits,
    hat_values as hat_values,
    rstandard as rstandard,
    rstudent as rstudent,
    studres as studres,
)
from .inference.diagnostics.influence_tables import (
    InfluenceMeasures as InfluenceMeasures,
    OutlierTest as OutlierTest,
    RowInfluence as RowInfluence,
    hat as hat,
    influence as influence,
    influence_measures as influence_measures,
    outlier_test as outlier_test,
)
from .inference.diagnostics.residual_tests import bp_test as bp_test, dw_test as dw_test, shapiro_test as shapiro_test
from .inference.diagnostics.simulated_residuals import (
    SimulatedResiduals as SimulatedResiduals,
    simulated_residuals as simulated_residuals,
)
from .inference.diagnostics.specification_tests import (
    SerialCorrelationTest as SerialCorrelationTest,
    VarianceScoreTest as VarianceScoreTest,
    bg_test as bg_test,
    ncv_test as ncv_test,
    reset_test as reset_test,
)
from .inference.diagnostics.term_effects import partial_residuals as partial_residuals, vif as vif
from .inference.effect_sizes.differences import cohens_d as cohens_d
from .inference.effect_sizes.table import EffectSizes as EffectSizes
from .inference.effect_sizes.variance_shares import effect_sizes as effect_sizes
from .inference.means.emmeans import (
    PredictionGrid as PredictionGrid,
    emmeans as emmeans,
    emtrends as emtrends,
    ref_grid as ref_grid,
)
from .inference.means.glht import GeneralHypotheses as GeneralHypotheses
from .inference.means.joint import joint_tests as joint_tests
from .inference.means.margins.effects import MarginalEffects as MarginalEffects, marginal_effects as marginal_effects
from .inference.means.results import MarginalMeans as MarginalMeans, MeansAndContrasts as MeansAndContrasts
from .inference.means.table import MeansTable as MeansTable
from .inference.means.tukey import TukeyIntervals as TukeyIntervals, tukey_hsd as tukey_hsd
from .inference.resampling.boot import Boot as Boot, boot as boot
from .inference.resampling.boot_ci import BootIntervals as BootIntervals, boot_ci as boot_ci
from .inference.risk.calibration import Calibration as Calibration, calibration as calibration
from .inference.risk.pseudo_r_squared import pseudo_r_squared as pseudo_r_squared
from .inference.risk.roc import RocCurve as RocCurve, roc as roc
from .inference.selection.best_subsets import regsubsets as regsubsets
from .inference.selection.boxcox import BoxCox as BoxCox, boxcox as boxcox
from .inference.selection.criteria import aicc as aicc
from .inference.selection.cross_validation import (
    BinomialValidation as BinomialValidation,
    ClassScores as ClassScores,
    ClassValidation as ClassValidation,
    CrossValidation as CrossValidation,
    RankValidation as RankValidation,
    cross_validate as cross_validate,
)
from .inference.selection.path import StepPath as StepPath
from .inference.selection.power_families import bc_power as bc_power, yj_power as yj_power
from .inference.selection.power_transform import (
    PowerTest as PowerTest,
    PowerTransform as PowerTransform,
    PowerTransformSummary as PowerTransformSummary,
    power_transform as power_transform,
)
from .inference.selection.single_terms import add1 as add1, drop1 as drop1, extract_aic as extract_aic
from .inference.selection.stepwise import step as step
from .inference.selection.subset_results import Subsets as Subsets, SubsetsSummary as SubsetsSummary
from .intervals.inverse import inverse_predict as inverse_predict
from .intervals.methods.bayes import NormalInverseGamma as NormalInverseGamma
from .intervals.sample import sample_interval as sample_interval
from .models.categorical.fit import CategoricalFit as CategoricalFit
from .models.categorical.multinom import (
    MultinomialFit as MultinomialFit,
    MultinomialSummary as MultinomialSummary,
    multinom as multinom,
)
from .models.categorical.polr import OrdinalFit as OrdinalFit, OrdinalSummary as OrdinalSummary, polr as polr
from .models.components.components import pcr as pcr, plsr as plsr
from .models.components.fit import ComponentFit as ComponentFit, ComponentValidation as ComponentValidation
from .models.discriminant.discriminant import (
    DiscriminantFit as DiscriminantFit,
    LinearDiscriminantFit as LinearDiscriminantFit,
    QuadraticDiscriminantFit as QuadraticDiscriminantFit,
    lda as lda,
    qda as qda,
)
from .models.forecast.arima_fit import ArimaFit as ArimaFit, GarchFit as GarchFit, arima as arima
from .models.forecast.fit import SeriesFit as SeriesFit
from .models.forecast.random_walk import (
    GeometricFit as GeometricFit,
    RandomWalkFit as RandomWalkFit,
    gbm as gbm,
    naive as naive,
)
from .models.glm.fit import GlmFit as GlmFit
from .models.glm.glm import glm as glm
from .models.glm.negative_binomial import (
    NegativeBinomialFit as NegativeBinomialFit,
    NegativeBinomialSummary as NegativeBinomialSummary,
    glm_nb as glm_nb,
)
from .models.glm.summary import GlmSummary as GlmSummary
from .models.glmnet.fit import (
    CrossValidatedFit as CrossValidatedFit,
    PenalisedFit as PenalisedFit,
    PenaltyPath as PenaltyPath,
)
from .models.glmnet.glmnet import cv_glmnet as cv_glmnet, glmnet as glmnet
from .models.gls.fit import GlsFit as GlsFit, GlsSummary as GlsSummary
from .models.gls.gls import gls as gls
from .models.gls.hetlm.fit import VarianceFit as VarianceFit, VarianceSummary as VarianceSummary
from .models.gls.hetlm.hetlm import hetlm as hetlm
from .models.learners.learner import (
    ClassLearnerFit as ClassLearnerFit,
    LearnerFit as LearnerFit,
    LearnerSummary as LearnerSummary,
    learner as learner,
)
from .models.learners.quantile_learners import quantile_boost as quantile_boost, quantile_forest as quantile_forest
from .models.learners.tree import TreeFit as TreeFit, tree as tree
from .models.linear.aov import AovFit as AovFit, aov as aov
from .models.linear.fit import LinearFit as LinearFit
from .models.linear.lm import lm as lm, manova as manova
from .models.linear.model_tables import ModelTables as ModelTables, model_tables as model_tables
from .models.linear.multiple import LinearFits as LinearFits, ManovaFit as ManovaFit
from .models.linear.partitioned import DaskLinearFit as DaskLinearFit
from .models.linear.strata_fit import StrataFit as StrataFit, StrataSummary as StrataSummary
from .models.linear.summary import LinearSummary as LinearSummary
from .models.loess.fit import LoessFit as LoessFit, LoessSummary as LoessSummary
from .models.loess.loess import loess as loess
from .models.mixed.fit import MixedFit as MixedFit
from .models.mixed.lme.fit import LmeFit as LmeFit, LmeSummary as LmeSummary
from .models.mixed.lme.intervals import LmeIntervals as LmeIntervals
from .models.mixed.lme.lme import lme as lme
from .models.mixed.lmer import glmer as glmer, lmer as lmer
from .models.mixed.negative_binomial import NegativeBinomialMixedFit as NegativeBinomialMixedFit, glmer_nb as glmer_nb
from .models.mixed.random_tests import ranova as ranova
from .models.mixed.results import (
    GroupTables as GroupTables,
    RandomEffects as RandomEffects,
    VarianceComponents as VarianceComponents,
)
from .models.mixed.summary import MixedSummary as MixedSummary
from .models.nls.arguments import nls_control as nls_control
from .models.nls.fit import NonlinearFit as NonlinearFit, NonlinearSummary as NonlinearSummary
from .models.nls.nls import nls as nls
from .models.panel.anderson_rubin import AndersonRubin as AndersonRubin
from .models.panel.fixest.feols import feglm as feglm, feols as feols, fepois as fepois
from .models.panel.fixest.fit import FixestFit as FixestFit
from .models.panel.fixest.summary import FixestSummary as FixestSummary
from .models.panel.ivreg.ivreg import IvFit as IvFit, IvSummary as IvSummary, ivreg as ivreg
from .models.panel.plm.fit import PanelFit as PanelFit
from .models.panel.plm.plm import plm as plm
from .models.panel.plm.summary import PanelSummary as PanelSummary
from .models.rlm.rlm import RobustFit as RobustFit, RobustSummary as RobustSummary, rlm as rlm
from .models.rq.fit import QuantileFit as QuantileFit, QuantileFits as QuantileFits
from .models.rq.rq import rq as rq
from .models.rq.summary import QuantileSummaries as QuantileSummaries, QuantileSummary as QuantileSummary
from .models.smooth.basis_check import BasisCheck as BasisCheck
from .models.smooth.fit import GamFit as GamFit
from .models.smooth.gam import gam as gam
from .models.smooth.setting import nb as nb
from .models.smooth.smoothing_spline.fit import SplineFit as SplineFit
from .models.smooth.smoothing_spline.smooth_spline import smooth_spline as smooth_spline
from .models.smooth.spline_summary import SplineSummary as SplineSummary
from .models.smooth.summary import GamAnova as GamAnova, GamSummary as GamSummary
from .models.survival.concordance import Concordance as Concordance
from .models.survival.cox.coxph import clogit as clogit, coxph as coxph
from .models.survival.cox.fit import CoxFit as CoxFit
from .models.survival.cox.summary import CoxSummary as CoxSummary
from .models.survival.cox.zph import ProportionalityTest as ProportionalityTest, cox_zph as cox_zph
from .models.survival.curves.results import CurvesSummary as CurvesSummary, SurvivalCurves as SurvivalCurves
from .models.survival.curves.survdiff import LogRankTest as LogRankTest, survdiff as survdiff
from .models.survival.curves.survfit import basehaz as basehaz, survfit as survfit
from .models.survival.fit import concordance as concordance
from .models.survival.parametric.intreg import IntervalFit as IntervalFit, intreg as intreg
from .models.survival.parametric.summary import IntervalSummary as IntervalSummary
from .models.survival.parametric.survreg import SurvregFit as SurvregFit, survreg as survreg
from .models.survival.parametric.tobit import TobitFit as TobitFit, TobitSummary as TobitSummary, tobit as tobit
from .models.zeros.fit import TwoPartFit as TwoPartFit, TwoPartSummary as TwoPartSummary
from .models.zeros.functions import hurdle as hurdle, zeroinfl as zeroinfl
from .plots.diagnostics import plot_diagnostics as plot_diagnostics
from .plots.effects.displays import Effects as Effects, effects as effects
from .plots.effects.interaction import emmip as emmip
from .plots.effects.predictions import AdjustedPredictions as AdjustedPredictions
from .plots.fit import plot_fit as plot_fit
from .plots.forest import forest_plot as forest_plot
from .plots.interaction import plot_interaction as plot_interaction
from .plots.partial_plots import (
    plot_added_variables as plot_added_variables,
    plot_component_residuals as plot_component_residuals,
)
from .plots.quantiles import (
    plot_half_normal as plot_half_normal,
    ppoints as ppoints,
    qqline as qqline,
    qqnorm as qqnorm,
)
from .plots.termplot import termplot as termplot
from .porting.script import Port as Port, port as port
from .probability.continuous import (
    dbeta as dbeta,
    dcauchy as dcauchy,
    dexp as dexp,
    dgamma as dgamma,
    dlnorm as dlnorm,
    dlogis as dlogis,
    dunif as dunif,
    dweibull as dweibull,
    pbeta as pbeta,
    pcauchy as pcauchy,
    pexp as pexp,
    pgamma as pgamma,
    plnorm as plnorm,
    plogis as plogis,
    punif as punif,
    pweibull as pweibull,
    qbeta as qbeta,
    qcauchy as qcauchy,
    qexp as qexp,
    qgamma as qgamma,
    qlnorm as qlnorm,
    qlogis as qlogis,
    qunif as qunif,
    qweibull as qweibull,
    rbeta as rbeta,
    rcauchy as rcauchy,
    rchisq as rchisq,
    rf as rf,
    rgamma as rgamma,
    rlnorm as rlnorm,
    rlogis as rlogis,
    rt as rt,
    rweibull as rweibull,
)
from .probability.discrete import (
    dbinom as dbinom,
    dgeom as dgeom,
    dhyper as dhyper,
    dnbinom as dnbinom,
    dpois as dpois,
    pbinom as pbinom,
    pgeom as pgeom,
    phyper as phyper,
    pnbinom as pnbinom,
    ppois as ppois,
    qbinom as qbinom,
    qgeom as qgeom,
    qhyper as qhyper,
    qnbinom as qnbinom,
    qpois as qpois,
    rgeom as rgeom,
    rnbinom as rnbinom,
)
from .probability.distributions import (
    dchisq as dchisq,
    df as df,
    dnorm as dnorm,
    dt as dt,
    pchisq as pchisq,
    pf as pf,
    pnorm as pnorm,
    pt as pt,
    qchisq as qchisq,
    qf as qf,
    qnorm as qnorm,
    qt as qt,
)
from .probability.random import (
    rbinom as rbinom,
    rexp as rexp,
    rnorm as rnorm,
    rpois as rpois,
    runif as runif,
    sample as sample,
    sample_int as sample_int,
    set_seed as set_seed,
)
from .probability.tukey import ptukey as ptukey, qtukey as qtukey
from .report.htest import HypothesisTest as HypothesisTest
from .report.nlme import GlsAnova as GlsAnova
from .report.tables import AnovaTable as AnovaTable, PrintedSummary as PrintedSummary
from .saving.files import load_fit as load_fit
from .structures.error_structures import (
    ErrorStructure as ErrorStructure,
    cor_ar1 as cor_ar1,
    cor_car1 as cor_car1,
    cor_comp_symm as cor_comp_symm,
    var_comb as var_comb,
    var_exp as var_exp,
    var_fixed as var_fixed,
    var_ident as var_ident,
    var_power as var_power,
)
from .structures.families import (
    Family as Family,
    Gamma as Gamma,
    binomial as binomial,
    gaussian as gaussian,
    inverse_gaussian as inverse_gaussian,
    negative_binomial as negative_binomial,
    poisson as poisson,
    quasi as quasi,
    quasibinomial as quasibinomial,
    quasipoisson as quasipoisson,
)
from .vectors.factors import factor as factor, gl as gl, levels as levels, ordered as ordered, relevel as relevel
from .vectors.sequences import expand_grid as expand_grid, rep as rep, seq as seq
