# Influence, specification tests, autocorrelations and powers.
library(car); library(lmtest); library(MASS)
tolerance(1e-7)
given(farms, local({
  set.seed(5); n <- 40
  d <- data.frame(rain = runif(n, 1, 9), Soil.Depth = rexp(n), region = factor(sample(c("north", "northwest", "south"), n, TRUE)),
                  w = runif(n, 0.5, 3), year = sample(n), pests = rpois(n, 6))
  d$crop <- exp(1 + d$rain / 5 + rnorm(n, 0, 0.3)); d$crop[11] <- 70; d$rain[4] <- NA; d$w0 <- replace(d$w, 2, 0)
  d
}))
given(wave, local({ set.seed(6); c(arima.sim(list(ar = 0.6), 60)) }))
given(gappy, replace(wave, c(3, 20, 21), NA))
plain <- lm(crop ~ rain + Soil.Depth + region, farms)
weighted <- lm(crop ~ rain * Soil.Depth, farms, weights = w)
excluded <- lm(log(crop) ~ rain + I(2 * rain) + Soil.Depth, farms, na.action = na.exclude)
counts <- glm(pests ~ rain + region, poisson, farms, control = list(epsilon = 1e-14))
bare <- lm(crop ~ 0 + rain + Soil.Depth, farms)
influence.measures(plain)$infmat
lm.influence(plain)$sigma
lm.influence(plain)$coefficients
outlierTest(plain)
outlierTest(plain, 30, 4, FALSE)
studres(plain)
ncvTest(plain)
ncvTest(plain, ~ w + region)
hccm(plain, "hc4")
resettest(plain)
resettest(plain, 2, "regressor")
resettest(plain, c(2, 4), "princomp")
bgtest(plain)
bgtest(plain, 3, type = "F", fill = NA)
bgtest(plain, 2, fill = NA)
coeftest(bgtest(plain, 2))
coeftest(bgtest(plain, type = "F"))
set.seed(1)
durbinWatsonTest(plain, 3)
dwt(plain, method = "normal", alternative = "neg", reps = 300)
printed("summary(powerTransform(plain))", summary(powerTransform(plain)))
influence.measures(weighted)$infmat
lm.influence(weighted)$sigma
lm.influence(weighted)$coefficients
outlierTest(weighted)
outlierTest(weighted, 30, 4, FALSE)
studres(weighted)
ncvTest(weighted)
ncvTest(weighted, ~ w + region)
hccm(weighted, "hc4")
influence.measures(excluded)$infmat
lm.influence(excluded)$sigma
lm.influence(excluded)$coefficients
outlierTest(excluded)
outlierTest(excluded, 30, 4, FALSE)
ncvTest(excluded)
ncvTest(excluded, ~ w + region)
hccm(excluded, "hc4")
influence.measures(counts)$infmat
lm.influence(counts)$sigma
lm.influence(counts)$coefficients
outlierTest(counts)
outlierTest(counts, 30, 4, FALSE)
studres(counts)
influence.measures(bare)$infmat
lm.influence(bare)$sigma
lm.influence(bare)$coefficients
outlierTest(bare)
outlierTest(bare, 30, 4, FALSE)
studres(bare)
ncvTest(bare)
ncvTest(bare, ~ w + region)
hccm(bare, "hc4")
resettest(bare)
resettest(bare, 2, "regressor")
resettest(bare, c(2, 4), "princomp")
bgtest(bare)
bgtest(bare, 3, type = "F", fill = NA)
bgtest(bare, 2, fill = NA)
coeftest(bgtest(bare, 2))
coeftest(bgtest(bare, type = "F"))
set.seed(1)
durbinWatsonTest(bare, 3)
dwt(bare, method = "normal", alternative = "neg", reps = 300)
influence.measures(plain)$is.inf
influence.measures(weighted)$is.inf
influence.measures(counts)$is.inf
influence.measures(plain)
influence.measures(counts)
printed("summary(influence_measures(weighted))", invisible(summary(influence.measures(weighted))))
printed("influence(counts)", influence(counts))
printed("lm_influence(counts)", lm.influence(counts))
lm.influence(lm(crop ~ rain, farms, weights = w0))$wt.res
hat(model.matrix(plain))
hat(farms$w)
hat(model.matrix(bare), intercept = FALSE)
resettest(crop ~ w + Soil.Depth, data = farms)
resettest(crop ~ w + Soil.Depth, 2:3, "regressor", farms)
bgtest(crop ~ w, 2, ~year, data = farms)
durbinWatsonTest(resid(plain), 2)
acf(wave, plot = FALSE)
acf(wave, 5, "cov", FALSE, demean = FALSE)
pacf(wave, plot = FALSE)
acf(gappy, plot = FALSE, na.action = na.pass)
python("pacf(gappy, 70, False, 'na.pass').acf[:20]", c(pacf(gappy, 20, FALSE, na.pass)$acf))
python("ccf(wave, gappy**2, plot=False, na_action='na.pass').acf", c(ccf(wave, gappy^2, plot = FALSE, na.action = na.pass)$acf))
refused("acf(gappy)", "na.pass")
bcPower(farms$crop, 0.3, jacobian.adjusted = TRUE)
yjPower(wave, -0.5, jacobian.adjusted = TRUE)
python("bcPower(wave, 0.5, True, gamma=9)", c(bcPower(wave, 0.5, TRUE, gamma = 9)))
bcPower(trees, c(0, 0.5, -1))
coef(lm(bcPower(crop, 0.25) ~ yjPower(rain - 4, lambda = 2), farms))
tolerance(1e-4)
powerTransform(trees)$lambda
# With weights or without an intercept car centres the residuals, so these come from the likelihood itself.
r_only(best <- function(fit) optimize(function(power) {
  y <- bcPower(model.response(model.frame(fit)), power, jacobian.adjusted = TRUE)
  logLik(lm(y ~ 0 + model.matrix(fit), weights = weights(fit)))
}, c(-3, 3), maximum = TRUE, tol = 1e-9)$maximum)
python("powerTransform(weighted).lambda_", best(weighted))
python("powerTransform(bare).lambda_", best(bare))
coef(powerTransform(trees), round = TRUE)
powerTransform(cbind(crop, w) ~ region, farms)$lambda
powerTransform(wave, family = "yjPower")$lambda
testTransform(powerTransform(trees), c(0, 1, 0.5))$LRT
printed("summary(powerTransform(wave, family='yjPower'))", summary(powerTransform(wave, family = "yjPower")))
printed("summary(powerTransform('cbind(speed, dist) ~ 1', cars))", summary(powerTransform(cbind(speed, dist) ~ 1, cars)))

# The points of the plots.
r_only(pdf(NULL))
python("from tests.plots.drawn import points")
python("points(avPlot(plain, 'regionsouth').axes[0])", unname(avPlot(plain, "regionsouth")))
python("points(avPlot(weighted, 'rain:Soil.Depth').axes[0])", unname(avPlot(weighted, "rain:Soil.Depth")))
python("points(avPlot(counts, 'rain').axes[0])[:, 0]", unname(avPlot(counts, "rain")[, 1]))
python("points(crPlot(counts, 'rain').axes[0])[:, 1]", unname(residuals(counts, "partial")[, "rain"]))
