"""What is known of R's functions: which give R's numbers in `formulapi.r`, what they return, and what they change."""

from collections.abc import Mapping

from ..r.base.graphics.parameters import LAYOUT, NAMES


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def _by_name(groups: Mapping[str, str]) -> dict[str, str]:
    return {name: key for key, names in groups.items() for name in names.split()}


def _giving(result: str) -> frozenset[str]:
    return frozenset(name for name, own in RESULTS.items() if own == result)


_DISTRIBUTIONS = words("norm t f chisq binom pois unif exp gamma beta lnorm logis geom hyper nbinom weibull cauchy")

# R's names that `formulapi.r` spells otherwise, beyond its rule for dots and for Python's own words.
SPELLINGS = _by_name(
    {
        "transpose": "t",
        "set_names": "setNames unname",
        "rownames": "row.names",
        "as_numeric": "as.double",
        "class_of": "class",
        "is_in": "is.element",
        "ordered": "as.ordered",
        "margin_table": "marginSums",
        "optimize": "optimise",
        "seq": "seq.int",
        "sample_of": "sample.of",
    }
)

# These take a formula and `contrasts`. Each stands under the class of its result, or under "fit".
MODELS = {
    "lm": "LinearFit",
    "aov": "AovFit",
    "rlm": "RobustFit",
    "gls": "GlsFit",
    "rq": "QuantileFit",
    "polr": "OrdinalFit",
}
MODELS |= _by_name({"GlmFit": "glm glm.nb", "fit": "manova multinom lmer glmer"})

# These code factors too, but a port cannot give them R's option.
CODING = words(
    """regsubsets contrasts lda qda pcr plsr gam bam coxph clogit survreg tobit ivreg plm feols fepois feglm zeroinfl
    hurdle glmer.nb lme"""
)

# Every function of `formulapi.r` that is ported, under the kind of value that it gives (see `outcomes`).
RESULTS = MODELS | dict.fromkeys(SPELLINGS, "")
RESULTS |= _by_name(
    {
        "fit": "powerTransform survreg tobit ivreg plm feols fepois feglm zeroinfl hurdle glmer.nb lme",
        "SurvivalCurves": "survfit",
        "LogRankTest": "survdiff",
        "CoxFit": "coxph clogit",
        "GamFit": "gam bam",
        "SplineFit": "smooth.spline",
        "NonlinearFit": "nls",
        "ArimaFit": "arima",
        "PenaltyPath": "glmnet",
        "SimpleNamespace": "cv.glm",
        "refit": "update step stepAIC",
        "Subsets": "regsubsets",
        "DiscriminantFit": "lda qda",
        "ComponentFit": "pcr plsr",
        "ComponentErrors": "MSEP RMSEP R2",
        "LoessFit": "loess",
        "CrossValidatedFit": "cv.glmnet",
        "Boot": "boot",
        "PowerCalculation": "power.t.test power.anova.test",
        "AnovaTable": "anova anova.lm anova.glm Anova drop1 add1",
        "HypothesisTest": """t.test wilcox.test oneway.test kruskal.test friedman.test var.test bartlett.test ks.test
            shapiro.test cor.test chisq.test fisher.test mcnemar.test prop.test binom.test bptest dwtest bgtest
            resettest phtest pFtest plmtest""",
        "summary": "summary summary.lm summary.glm summary.aov",
        "printout": """sumary printCoefmat TukeyHSD model.tables pairwise.t.test leveneTest ncvTest outlierTest dwt
            durbinWatsonTest coeftest waldtest lrtest linearHypothesis influence.measures boot.ci emmeans lsmeans
            emtrends contrast joint_tests glht VarCorr testTransform Surv cox.zph ranova intervals""",
        "by row": """residuals resid fitted fitted.values rstandard rstudent studres hatvalues cooks.distance dffits
            covratio""",
        "float": "mean median sd sum prod IQR mad sigma deviance logLik",
        "extreme": "min max",
        "count": "nobs df.residual length",
        "flag": "any all",
        "numbers": """var cor cov quantile scale coef coefficients vcov confint confint.default confint.lm confint.glm
            vif AIC BIC extractAIC dfbeta dfbetas hat vcovHC vcovCL NeweyWest hccm sandwich model.matrix poly bs ns
            contrasts contr.treatment contr.sum contr.helmert contr.poly contr.SAS prop.table proportions p.adjust
            rowSums colSums rowMeans colMeans solve crossprod chol rank diff ppoints fixef coefci bcPower
            explvar weighted.residuals margin.table mvrnorm jitter choose""",
        "integers": "dim nrow ncol order which match as.integer table xtabs",
        "position": "which.max which.min",
        "elementwise": " ".join(f"{way}{name}" for way in "dpq" for name in _DISTRIBUTIONS) + " ptukey qtukey",
        "rounded": "round signif",
        "draws": " ".join(f"r{name}" for name in _DISTRIBUTIONS - {"hyper"}),
        "factor": "knn factor as.factor ordered gl relevel cut interaction",
        "logicals": "is.na complete.cases duplicated grepl as.logical",
        "text": "paste paste0 sprintf toString formatC as.character substr toupper tolower trimws sub gsub",
        "rearranged": "sort rev unique head tail na.omit droplevels",
        "frame": "merge aggregate model.frame stack",
        "formula": "as.formula formula reformulate",
        "list": "as.list split strsplit eigen svd optimize",
        "": """predict predict.lm predict.glm tapply by sample sample.int seq rep matrix diag drop as.matrix as.table
            unlist as.vector as.numeric ifelse pmin pmax range names rownames colnames format nchar grep weights lowess
            density lm.influence influence terms ranef readRDS mcp rgb gray grey rainbow binomial poisson Gamma
            gaussian inverse.gaussian quasi quasibinomial quasipoisson negative.binomial corAR1 corCAR1 corCompSymm
            varPower varExp varFixed varIdent varComb glm.control nls.control loess.control psi.huber psi.hampel
            psi.bisquare nb""",
        "silent": "cat message writeLines str set.seed",
        "plot": """plot lines points abline text title legend matplot matlines matpoints pairs par qqnorm qqline qqplot
            termplot interaction.plot avPlots avPlot crPlots crPlot halfnorm segments arrows axis grid rug polygon
            barplot mtext box rect layout dev.off pie stripchart curve panel.smooth validationplot plot.Gam
            hist boxplot boxcox acf pacf ccf""",
    }
)
# Functions that are passed by name to another that knows them, as in `family = binomial`.
PASSED = words(
    """binomial poisson gaussian Gamma inverse.gaussian quasi quasibinomial quasipoisson psi.huber psi.hampel
    psi.bisquare contr.treatment contr.sum contr.helmert contr.poly contr.SAS vcovHC NeweyWest sandwich hccm
    panel.smooth"""
)
UFUNCS = {
    name: name for name in words("abs sign sqrt exp expm1 log1p log2 log10 sin cos tan sinh cosh tanh floor trunc")
}
UFUNCS |= {"ceiling": "ceil", "asin": "arcsin", "acos": "arccos", "atan": "arctan", "atanh": "arctanh"}

# The further arguments of functions that pass them on.
_GRAPHICAL = " ".join([*NAMES, *sorted(LAYOUT)])
OPTIONS = dict.fromkeys(_giving("plot"), _GRAPHICAL) | {
    "plot": _GRAPHICAL
    + " y data subset which id_n labels_id from_ to add horizontal varwidth scale xvar border se pages select shade"
    " residuals rug conf_int mark_time fun",
    "plot.Gam": _GRAPHICAL + " se residuals rug",
    "pairs": _GRAPHICAL + " data subset labels adjust panel lower_panel upper_panel",
    "par": _GRAPHICAL + " mfrow mfcol new",
    "confint": "method adjust oldNames",
    "regsubsets": "nvmax nbest method intercept force_in force_out really_big",
}
OPTIONS |= _by_name(
    {
        "interval level type weights n_ahead newx ncomp prior dimen x y exact p": "predict predict.lm predict.glm",
        "correlation digits maxsum dispersion se test infer adjust times diagnostics vcov": "summary",
        "correlation dispersion": "summary.lm summary.glm",
        "test dispersion refit": "anova anova.lm anova.glm",
    }
)
RENAMED_ARGUMENTS = {
    "setNames": {"object": "x", "nm": "names"},
    "aggregate": {"formula": "x"},
    "gls": {"model": "formula"},
}
# R's `...` swallows these, which scripts pass by mistake, or they change no number.
IGNORED_ARGUMENTS = _by_name(
    {"data": "predict predict.lm", "x y qr model": "lm glm", "label": "plot", "mean": "t.test", "family": "lda qda"}
)
# Here R's NULL does not mean the default, as Python's None does.
MEANINGFUL_NULL = {"factor": "exclude", "ordered": "exclude", "merge": "by"}
# Their `...` takes data, so an abbreviated name is no option.
VARIADIC = words("paste paste0 cat sum prod min max range any all table order pmin pmax")
# R evaluates the arguments of these in the order of their parameters, which matters if several draw random numbers.
ORDERLY = VARIADIC | _giving("draws") | words("t.test plot points lines ifelse boxplot")
# These pass their further arguments to a function; and with them, all that take one.
APPLYING = words("tapply aggregate by optimize optimise")
TAKING_FUNCTIONS = APPLYING | words("boot cv.glm leveneTest interaction.plot qqline")
# These pair the values of their arguments, and would heed the labels of Series.
PAIRING = _giving("elementwise") | _giving("draws")
PAIRING |= words(
    """plot lines points text segments arrows polygon matplot matlines boxplot cor cov var cor.test t.test wilcox.test
    chisq.test fisher.test table tapply aggregate lowess interaction interaction.plot kruskal.test bartlett.test
    prop.test pairwise.t.test leveneTest glmnet cv.glmnet knn lda qda"""
)

# `subset` and `weights` stay in quotes if they call only these.
PLAIN_IN_QUOTES = words("c is.na abs sqrt log exp mean median min max sd")
FORMULA_SPECIALS = words("Error SSlogis SSasymp SSmicmen SSfpl SSgompertz s te ti Surv strata cluster i lag")
# The formulas of these name terms, and read no variables.
SYMBOLIC = words(
    """as.formula formula terms emmeans lsmeans emtrends paste paste0 corAR1 corCAR1 corCompSymm varPower varExp
    varFixed varIdent vcovCL"""
)
DEFAULT_CONTRASTS = ("contr.treatment", "contr.poly")
# A script's own S3 method for one of these classes would replace ours. Some have a kind, by which they can be told.
CLASSES = {"lm": "LinearFit", "glm": "GlmFit", "regsubsets": "Subsets", "data.frame": "frame", "factor": "factor"}
CLASSES |= dict.fromkeys(("default", "aov", "anova", "htest", "matrix", "numeric", "nls"), "")

# These draw R's own random numbers; and these draw in R, but not alike here.
DRAWING = _giving("draws") | words("sample sample.of sample.int knn jitter mvrnorm boot cv.glm cv.glmnet")
SIMULATING = words("durbinWatsonTest dwt glht")

# Figures and displays that are not ported. They draw no random numbers, and change nothing that a later line reads.
FIGURES = words(
    """ggplot qplot ggpairs corrplot autoplot image contour persp coplot dotchart mosaicplot scatter.smooth xyplot
    bwplot levelplot histogram residualPlots residualPlot influencePlot influenceIndexPlot leveragePlots scatterplot
    mmps scatterplotMatrix plotmeans symbols sunflowerplot plot.new prplot grid.arrange"""
)
DISPLAYS = FIGURES | words(
    """aes labs xlab ylab ggtitle xlim ylim vars element_text element_blank guides annotate stem pdf png jpeg svg tiff
    postscript ggsave dev.copy kable xtable stargazer pander View describe glimpse skim expression bquote attributes ls
    sessionInfo"""
)
DISPLAY_PREFIXES = ("geom_", "stat_", "scale_", "theme", "facet_", "coord_")
ADDING = words(
    """lines points abline text title legend matlines matpoints qqline segments arrows axis grid rug polygon mtext box
    rect"""
)
_TIDYVERSE = """filter select mutate summarise summarize group_by arrange rename tibble as_tibble count pull gather
    spread pivot_longer pivot_wider %>% %<>% %$%"""
WRITING = words(
    """write.csv write.csv2 write.table write save saveRDS save.image writeLines sink dput download.file file.copy unzip
    write_csv write_tsv write_delim write_rds fwrite write.matrix file.rename file.append untar system system2"""
)
# Others that are not ported, and draw no random numbers.
STEADY = WRITING | words(
    f"""{_TIDYVERSE} n desc prcomp princomp tree ftable array ts lag alias lsfit optim uniroot integrate Sys.time
    proc.time system.time tryCatch try attr structure mode typeof identical all.equal qr"""
)
# These change variables, functions or settings that their arguments do not name.
FAR_REACHING = words("source sys.source load eval evalq assign list2env rm remove makeActiveBinding")
# These have no effect on what a script computes.
IDLE = words("? help install.packages graphics.off dev.new x11 X11 windows quartz gc identify readline flush.console")
HARMLESS_OPTIONS = words("digits scipen width warn show.signif.stars max.print repr.plot.width repr.plot.height")

# The packages whose functions of these names are the ones meant.
PACKAGES = words(
    """base stats utils graphics grDevices splines MASS car lmtest sandwich boot leaps glmnet lme4 nlme nnet quantreg
    emmeans multcomp faraway class pls mgcv survival ivreg AER plm fixest pscl gam"""
)
# Functions of ours that a package, once attached, replaces with others.
MASKED = {
    "mosaic": "sample rnorm t.test prop.test binom.test TukeyHSD",
    "rms": "vif lrtest contrast",
    "DAAG": "vif",
    "VGAM": "lrtest",
    "epiDisplay": "lrtest",
    "TSA": "acf arima",
    "lmerTest": "step",
}
WITHOUT_DATA = words(
    """stats utils graphics grDevices methods splines grid tidyverse knitr rmarkdown magrittr readr readxl purrr broom
    gridExtra xtable stargazer leaps car class nnet e1071 lmerTest multcomp"""
)
# Packages with data that another attaches.
ATTACHED_WITH = _by_name(
    {"carData": "car effects alr4", "carData survival": "AER", "survival MASS TH.data": "multcomp"}
)

REASONS = _by_name(
    {
        "ggplot2 is not ported": "ggplot qplot",
        "tidyverse verbs are not ported": _TIDYVERSE,
        "arrays of more than two dimensions are not ported": "array",
        "S3 and S4 classes are not ported": "UseMethod NextMethod setClass setMethod setGeneric setRefClass new @",
        "code that is built or loaded at run time is not ported": "eval evalq parse quote substitute get assign source",
        "`<<-` changes variables outside its function, and is not ported": "<<-",
    }
)
