# Mixed models against lme4 and lmerTest, with their searches run to the optimum.
library(lmerTest); library(car); library(emmeans)
r_only(for (name in c("lmerControl", "glmerControl")) local({
  tight <- get(name, asNamespace("lme4"))
  formals(tight)$optimizer <- "bobyqa"; formals(tight)$optCtrl <- list(rhoend = 1e-11, maxfun = 1e5)
  if (name == "glmerControl") formals(tight)$tolPwrss <- 1e-13
  assignInNamespace(name, tight, "lme4")
}))
given(pupils, local({
  set.seed(3); n <- 400
  d <- data.frame(school = sample(LETTERS[1:14], n, TRUE), class = sample(3, n, TRUE), rater = sample(9, n, TRUE),
                  a = sample(c("p", "q", "r"), n, TRUE, 3:1), b = sample(c("u", "v", "w"), n, TRUE), x = round(rnorm(n, 2), 2),
                  z = round(runif(n), 2), w = sample(4, n, TRUE))
  s <- as.integer(factor(d$school))
  eta <- rnorm(14)[s] + 0.6 * rnorm(14)[s] * (d$x - 1) + 0.7 * rnorm(42)[3 * s - 3 + d$class] + 0.7 * rnorm(9)[d$rater] +
    rnorm(9)[d$rater] * d$z + 0.4 * d$x + 0.5 * (d$a == "q")
  transform(d, y = round(eta + rnorm(n), 2), hits = rbinom(n, w, plogis(eta - 1)), count = rpois(n, w * exp(eta / 3)))
}))
tolerance(1e-4)

m <- lmer(y ~ x + a + (x | school) + (1 | rater), pupils)
summary(m)
VarCorr(m)
getME(m, "theta")
ranef(m)$school
coef(m)$rater
python("ranef(m).to_frame()[['condval', 'condsd']]", as.data.frame(ranef(m))[c("condval", "condsd")])
python("VarCorr(m).to_frame()[['vcov', 'sdcor']]", as.data.frame(VarCorr(m))[c("vcov", "sdcor")])
python("getME(m, 'Z') @ getME(m, 'Lambda') @ getME(m, 'u')", as.vector(getME(m, "Z") %*% getME(m, "b")))
predict(m, data.frame(x = c(1, 2), a = "q", school = c("B", "new"), rater = c(77, 3)), allow.new.levels = TRUE)
predict(m, data.frame(x = 1, a = "q", rater = 3), re.form = ~ (1 | rater))
# With several factors lme4's se.fit departs from Henderson's equations, so those are solved here.
r_only({ A <- as.matrix(cbind(getME(m, "Z") %*% getME(m, "Lambda"), getME(m, "X"))); penalty <- diag(rep(1:0, c(getME(m, "q"), 4))) })
python("m.predict(pupils[:4], se_fit=True)['se_fit']", sigma(m) * sqrt(diag(A %*% solve(crossprod(A) + penalty, t(A))))[1:4])
anova(m)
drop1(m)
Anova(m)
Anova(m, type = 3)
python("emmeans(m, '~a').to_frame()[['emmean', 'SE', 'df']]", as.data.frame(emmeans(m, ~ a))[c("emmean", "SE", "df")])

# Kenward and Roger's method, against pbkrtest
r_only(means <- function(...) unname(as.matrix(as.data.frame(emmeans(...))[c("emmean", "SE", "df")])))
python("means = lambda *given, **options: emmeans(*given, **options).to_frame()[['emmean', 'SE', 'df']].to_numpy()")
means(m, ~ a, lmer.df = "satterthwaite")
means(m, ~ a, lmer.df = "asymptotic")
means(update(m, REML = FALSE), ~ a)
few <- lmer(y ~ x + a * b + (x | school) + (1 | school:class), pupils, subset = rater < 4)
summary(few, ddf = "Kenward-Roger")$coefficients
anova(few, ddf = "Kenward-Roger")
Anova(few, test.statistic = "F")
python("summary(update(few, small_sample=True)).coefficients", summary(few)$coefficients)
python("update(few, small_sample=True).anova(update(few, '. ~ . - a:b', small_sample=True)).statistic.iloc[1]",
       anova(few)["a:b", "F value"])
singular <- lmer(z ~ x + a + (1 | rater) + (1 | b), pupils, subset = school < "E")
summary(singular, ddf = "Kenward-Roger")$coefficients
python("confint(m, 'beta_', method='Wald')", confint(m, "beta_", method = "Wald"))

small <- lmer(y ~ x + (1 | school), pupils)
anova(m, small)
flat <- lm(y ~ x, pupils)
anova(small, flat)
python("anova(small, update(small, '. ~ . + (1 | rater)'), refit=False)['Chisq']", anova(small, update(small, . ~ . + (1 | rater)), refit = FALSE)$Chisq)
python("drop1(m, test='Chisq').to_frame()", as.data.frame(drop1(lme4::lmer(y ~ x + a + (x | school) + (1 | rater), pupils, REML = FALSE), test = "Chisq")))
summary(lmer(y ~ poly(x, 2) + (1 | school / class) + (z || rater), pupils, REML = FALSE, weights = w, offset = z))
summary(lmer(y ~ x + (x + z | school) + (z | rater), pupils, subset = a != "r"))$coefficients
VarCorr(lmer(y ~ x + (x + z | school), pupils))
getME(lmer(y ~ x + (x || school / class), pupils), "theta")
logLik(lmer(y ~ 0 + (0 + a | school), pupils))
logLik(lmer(y ~ x + (b || school), pupils))
fixef(lmer(y ~ x + I(2 * x) + z + (1 | school:class), pupils))

# The three types, with other contrasts, an empty cell and nesting
r_only(tests <- function(fit, type) as.data.frame(anova(fit, type = type))[1:5])
python("tests = lambda fit, type: anova(fit, type=type).to_frame().iloc[:, :5]")
k <- lmer(y ~ a * b * x + (1 | school), pupils, weights = w, contrasts = list(a = "contr.helmert"))
tests(k, 1)
tests(k, 2)
tests(k, 3)
e <- lmer(y ~ a * b + (1 | school), pupils, subset = a != "r" | b != "w")
tests(e, 2)
tests(e, 3)
k <- lmer(y ~ poly(x, 2) * a + (1 | school), pupils)
tests(k, 2)
tests(k, 3)
# lmerTest tests `a` only at the first level of a nested factor. With sum contrasts car tests its mean.
python("tests(lmer('y ~ a / b + (1 | school)', pupils), 3).loc['a', 'F value'] * 2",
       Anova(lmer(y ~ a / b + (1 | school), pupils, contrasts = list(a = "contr.sum", b = "contr.sum")), type = 3)["a", "Chisq"])

printed("str(m).partition('\\n')[2]", writeLines(capture.output(print(m))[-1]))
printed("str(update(m, REML=False)).partition('\\n')[2]", writeLines(capture.output(print(update(m, REML = FALSE)))[-1]))
tolerance(2e-3)
python("confint(lmer('y ~ x + (x | school)', pupils), method='profile')", unname(confint(lmer(y ~ x + (x | school), pupils))))
python("confint(lmer('yield ~ N + (1 | block) + (1 | P)', npk), 'theta_', method='profile')", unname(confint(lmer(yield ~ N + (1 | block) + (1 | P), npk), "theta_")))

tolerance(1e-3)
g <- glmer(cbind(hits, w - hits) ~ x + a + (1 | school), pupils, binomial)
summary(g)
anova(g)
drop1(g, test = "Chisq")
Anova(g)
deviance(g)
residuals(g)
python("confint(g, [1, 3], method='profile')", unname(confint(g, c(1, 3))))
python("summary(update(g, nAGQ=7)).coefficients.iloc[:, :2]", coef(summary(update(g, nAGQ = 7)))[, 1:2])
p <- glmer(count ~ x + offset(log(w)) + (x | school) + (1 | rater), pupils, poisson)
summary(p)$coefficients
logLik(p)
python("ranef(p).to_frame()[['condval', 'condsd']]", as.data.frame(ranef(p))[c("condval", "condsd")])
predict(p, data.frame(x = 1, w = 2, school = "C", rater = 2), type = "response")
python("emmeans(g, '~a', type='response').to_frame()[['prob', 'SE']]", as.data.frame(emmeans(g, ~ a, type = "response"))[c("prob", "SE")])
q <- glmer(hits / w ~ x + (1 | school / class), pupils, binomial(link = "probit"), weights = w)
fixef(q)
logLik(q)
logLik(glmer(I(hits > 0) ~ x + (x || school), pupils, binomial(link = "cloglog")))
