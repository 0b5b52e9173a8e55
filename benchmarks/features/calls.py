"""Each feature as R's call and ours. `d` is the table, and `fit` an `lm` that is fitted beforehand."""

from formulapi import r

MODELS = {
    "lm(y ~ x + z, d)": lambda d, fit: r.lm("y ~ x + z", d),
    "summary(lm(y ~ x * g, d))": lambda d, fit: r.summary(r.lm("y ~ x * g", d)),
    "lm(y ~ poly(x, 3) + ns(z, 4), d)": lambda d, fit: r.lm("y ~ poly(x, 3) + ns(z, 4)", d),
    "lapply(split(d, d$g), lm, formula = y ~ x)": lambda d, fit: [
        r.lm("y ~ x", part) for _, part in d.groupby("g", observed=True)
    ],
    "model.matrix(~ x * g + z, d)": lambda d, fit: r.model_matrix("~ x * g + z", d),
    "summary(aov(y ~ g * two, d))": lambda d, fit: r.summary(r.aov("y ~ g * two", d)),
    "summary(glm(two ~ x + z, binomial, d))": lambda d, fit: r.summary(r.glm("two ~ x + z", r.binomial, d)),
    "summary(glm(n ~ x + g, poisson, d))": lambda d, fit: r.summary(r.glm("n ~ x + g", r.poisson, d)),
    "summary(glm.nb(n ~ x + g, d))": lambda d, fit: r.summary(r.glm_nb("n ~ x + g", d)),
    "summary(nls(y ~ a * exp(b * x), d, list(a = 4, b = 0.5)))": lambda d, fit: r.summary(
        r.nls("y ~ a * exp(b * x)", d, {"a": 4, "b": 0.5})
    ),
    "summary(rq(y ~ x + z, data = d), se = 'nid')": lambda d, fit: r.summary(r.rq("y ~ x + z", data=d), se="nid"),
    "summary(rlm(y ~ x + g, d))": lambda d, fit: r.summary(r.rlm("y ~ x + g", d)),
    "summary(polr(g ~ x + z, d, Hess = TRUE))": lambda d, fit: r.summary(r.polr("g ~ x + z", d)),
    "summary(multinom(g ~ x + z, d, trace = FALSE))": lambda d, fit: r.summary(r.multinom("g ~ x + z", d)),
    "summary(gls(y ~ x, d, corAR1(form = ~ 1 | block)))": lambda d, fit: r.summary(
        r.gls("y ~ x", d, r.corAR1(form="~ 1 | block"))
    ),
    "summary(lmer(y ~ x + (1 | block), d))": lambda d, fit: r.summary(r.lmer("y ~ x + (1 | block)", d)),
    "summary(manova(cbind(y, z) ~ g, d))": lambda d, fit: r.summary(r.manova("cbind(y, z) ~ g", d)),
    "arima(d$series, c(1, 0, 1))": lambda d, fit: r.arima(d.series, (1, 0, 1)),
}
AFTER_THE_FIT = {
    "predict(fit, d, interval = 'prediction')": lambda d, fit: r.predict(fit, d, interval="prediction"),
    "confint(fit)": lambda d, fit: r.confint(fit),
    "confint(glm(two ~ x + z, binomial, d))": lambda d, fit: r.confint(r.glm("two ~ x + z", r.binomial, d)),
    "anova(fit)": lambda d, fit: r.anova(fit),
    "Anova(fit)": lambda d, fit: r.Anova(fit),
    "drop1(fit, test = 'F')": lambda d, fit: r.drop1(fit, test="F"),
    "step(lm(y ~ x * z + g + two, d), trace = 0)": lambda d, fit: r.step(r.lm("y ~ x * z + g + two", d), trace=0),
    "TukeyHSD(aov(y ~ g, d))": lambda d, fit: r.TukeyHSD(r.aov("y ~ g", d)),
    "summary(pairs(emmeans(fit, 'g')))": lambda d, fit: r.summary(r.pairs(r.emmeans(fit, "g"))),
    "vcovHC(fit)": lambda d, fit: r.vcovHC(fit),
    "vcovCL(fit, d$block)": lambda d, fit: r.vcovCL(fit, d.block),
    "vif(fit)": lambda d, fit: r.vif(fit),
    "cooks.distance(fit)": lambda d, fit: r.cooks_distance(fit),
    "boxcox(fit, plotit = FALSE)": lambda d, fit: r.boxcox(fit, plotit=False),
    "bptest(fit)": lambda d, fit: r.bptest(fit),
}
CLASSICAL = {
    "t.test(y ~ two, d)": lambda d, fit: r.t_test("y ~ two", d),
    "var.test(y ~ two, d)": lambda d, fit: r.var_test("y ~ two", d),
    "bartlett.test(y ~ g, d)": lambda d, fit: r.bartlett_test("y ~ g", d),
    "leveneTest(y ~ g, d)": lambda d, fit: r.leveneTest("y ~ g", d),
    "oneway.test(y ~ g, d)": lambda d, fit: r.oneway_test("y ~ g", d),
    "kruskal.test(y ~ g, d)": lambda d, fit: r.kruskal_test("y ~ g", d),
    "wilcox.test(y ~ two, d)": lambda d, fit: r.wilcox_test("y ~ two", d),
    "wilcox.test(d$y, conf.int = TRUE)": lambda d, fit: r.wilcox_test(d.y, conf_int=True),
    "friedman.test(y ~ g | block, d)": lambda d, fit: r.friedman_test("y ~ g | block", d),
    "ks.test(d$y, d$x)": lambda d, fit: r.ks_test(d.y, d.x),
    "pairwise.t.test(d$y, d$g)": lambda d, fit: r.pairwise_t_test(d.y, d.g),
    "p.adjust(d$x, 'BH')": lambda d, fit: r.p_adjust(d.x, "BH"),
    "chisq.test(d$g, d$two)": lambda d, fit: r.chisq_test(d.g, d.two),
    "fisher.test(d$x > 0.5, d$two)": lambda d, fit: r.fisher_test(d.x > 0.5, d.two),
    "prop.test(nrow(d) / 5, nrow(d))": lambda d, fit: r.prop_test(len(d) / 5, len(d)),
    "binom.test(nrow(d) / 5, nrow(d))": lambda d, fit: r.binom_test(len(d) / 5, len(d)),
    "power.t.test(delta = 1, power = 0.9)": lambda d, fit: r.power_t_test(delta=1, power=0.9),
    "qtukey(0.95, 4, 20)": lambda d, fit: r.qtukey(0.95, 4, 20),
    "influence.measures(fit)": lambda d, fit: r.influence_measures(fit),
    "outlierTest(fit)": lambda d, fit: r.outlierTest(fit),
    "ncvTest(fit)": lambda d, fit: r.ncvTest(fit),
    "resettest(fit)": lambda d, fit: r.resettest(fit),
    "bgtest(fit, 2)": lambda d, fit: r.bgtest(fit, 2),
    "durbinWatsonTest(fit, reps = 100)": lambda d, fit: r.durbinWatsonTest(fit, reps=100),
    "acf(d$y, plot = FALSE)": lambda d, fit: r.acf(d.y, plot=False),
    "powerTransform(fit)": lambda d, fit: r.powerTransform(fit),
}
GROUPS = {"models": MODELS, "after the fit": AFTER_THE_FIT, "tests and diagnostics": CLASSICAL}
