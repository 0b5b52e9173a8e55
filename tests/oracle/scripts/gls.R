# gls against nlme, whose optimiser limits the agreement. Ovary is nlme's, from Pierson and Ginther (1987).
library(nlme)
library(car)
library(emmeans)
given(ovary, data.frame(Mare = as.integer(as.character(Ovary$Mare)), Time = Ovary$Time, follicles = Ovary$follicles))
given(chicks, data.frame(weight = ChickWeight$weight, Time = ChickWeight$Time, Chick = ChickWeight$Chick, Diet = ChickWeight$Diet))
given(mixed_up, { set.seed(3); d <- chicks[sample(578, 300), ]; d$Chick <- as.character(d$Chick); d })
tolerance(2e-4)

a <- gls(follicles ~ sin(2 * pi * Time) + cos(2 * pi * Time), ovary, correlation = corAR1(form = ~ 1 | Mare))
summary(a)$tTable
c(logLik(a), AIC(a), BIC(a), sigma(a))
vcov(a)
python("residuals(a, 'normalized')", unname(c(residuals(a, "normalized"))))
python("anova(a).to_frame().iloc[:, :2].to_numpy()", unname(as.matrix(anova(a)[, 1:2])))
python("anova(a, type='marginal')['F-value']", anova(a, type = "marginal")[, 2])
python("Anova(a)['Chisq']", Anova(a)$Chisq)
python("b = update(a, weights=varPower())")
r_only(b <- update(a, weights = varPower()))
summary(b)$tTable
python("[b.correlation, b.loglik]", unname(c(coef(b$modelStruct$corStruct, FALSE), logLik(b))))
python("anova(a, b).to_frame().iloc[1, :5]", unlist(anova(a, b)[2, 2:6]))

d <- gls(weight ~ Time + Diet, chicks, correlation = corCompSymm(form = ~ 1 | Chick), weights = varIdent(form = ~ 1 | Diet), method = "ML")
summary(d)$tTable
c(logLik(d), AIC(d), BIC(d), sigma(d))
python("d.variance_coef.iloc[1:]", coef(d$modelStruct$varStruct, FALSE))
python("residuals(d, 'pearson')", unname(c(residuals(d, "pearson"))))
predict(d, data.frame(Time = 3, Diet = "2"))

# Rows out of order, with gaps in time
e <- gls(weight ~ Time * Diet, mixed_up, correlation = corAR1(form = ~ Time | Chick), weights = varComb(varExp(form = ~ Time | Diet), varIdent(form = ~ 1 | Diet)))
c(logLik(e), BIC(e))
f <- gls(log(weight) ~ Time, mixed_up, correlation = corCAR1(form = ~ Time | Diet / Chick), weights = varPower(form = ~ I(Time + 1)))
summary(f)$tTable
c(logLik(f), sigma(f))
g <- gls(breaks ~ wool, warpbreaks, weights = varIdent(form = ~ 1 | wool * tension))
c(logLik(g), sigma(g))
h <- gls(Employed ~ GNP, longley, correlation = corAR1(0.4, fixed = TRUE), weights = varPower(form = ~ GNP, fixed = 0.5))
python("[h.aic, h.sigma, *h.coef]", unname(c(AIC(h), sigma(h), coef(h))))
printed("h", print(h))
printed("summary(h)", summary(h))
printed("anova(h)", anova(h))
printed("summary(gls('dist ~ speed', cars, weights='~ speed'))", summary(gls(dist ~ speed, cars, weights = ~ speed)))
printed("summary(gls('mpg ~ log(wt) + factor(cyl)', mtcars, method='ML'))", summary(gls(mpg ~ log(wt) + factor(cyl), mtcars, method = "ML")))
small <- gls(mpg ~ wt, mtcars, method = "ML")
large <- gls(mpg ~ wt + hp, mtcars, method = "ML")
printed("anova(small, large)", anova(small, large))
python("gls('dist ~ speed', cars, weights='varPower(form = ~ speed)').coef", coef(gls(dist ~ speed, cars, weights = varPower(form = ~ speed))))

# With a positive correlation this is a random intercept, for which lmerTest has accurate df.
s <- gls(weight ~ Time + Diet, chicks, correlation = corCompSymm(form = ~ 1 | Chick))
python("fp.emmeans(s, 'Diet').to_frame()[['emmean', 'SE', 'df']].to_numpy()", unname(as.matrix(summary(emmeans(lmerTest::lmer(weight ~ Time + Diet + (1 | Chick), chicks), "Diet", lmer.df = "satterthwaite"))[2:4])))
