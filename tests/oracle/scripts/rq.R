library(quantreg)

# Printouts
fit <- rq(dist ~ speed, data = cars)
several <- rq(mpg ~ wt + hp, tau = c(0.75, 0.25, 0.5), data = mtcars)
printed("fit", print(fit))
printed("several", print(several))
printed("summary(fit, 'nid')", print(summary(fit, se = "nid")))
printed("summary(several, 'nid')", print(summary(several, se = "nid")))
printed("rq('Ozone ~ 1', [0.1, 1 / 3], airquality).summary('nid')", print(summary(rq(Ozone ~ 1, c(0.1, 1 / 3), airquality), se = "nid")))
printed("rq('weight ~ feed', 0.3, chickwts)", print(rq(weight ~ feed, 0.3, chickwts)))
printed("summary(rq('dist ~ speed', 0.0012345, cars), 'ker')", print(summary(rq(dist ~ speed, 0.0012345, cars), se = "ker")))

# Extractors
coef(several)
predict(several, mtcars)
python("several.rho", several$rho)
python("several.aic", AIC(several))
fitted(fit)
resid(fit)
logLik(fit)
AIC(fit)
python("fit.bic", AIC(fit, k = -1))

# Factors, ties and bases; the first three have many solutions
coef(rq(weight ~ feed, 0.5, chickwts))
coef(rq(breaks ~ wool + tension, 0.5, warpbreaks))
coef(rq(yield ~ block + N + P, c(0.25, 0.5, 0.75), npk))
coef(rq(Sepal.Length ~ ., c(0.1, 0.75), iris))
coef(rq(eruptions ~ poly(waiting, 3), 0.25, faithful))
coef(rq(Volume ~ 0 + Girth, 0.75, trees))
coef(rq(Ozone ~ Wind * Temp, 0.8, airquality, subset = Month > 5))
coef(rq(dist ~ speed, 0, cars))
coef(rq(dist ~ speed, 1, cars))
# Here R ends at another of the optimal vertices
python("rq('Sepal.Length ~ .', 0.9, iris).rho", rq(Sepal.Length ~ ., 0.9, iris)$rho)
# quantreg ignores an offset, and refuses aliased columns
python("rq('dist ~ speed + offset(speed^2 / 7)', 0.3, cars).coef", coef(rq(I(dist - speed^2 / 7) ~ speed, 0.3, cars)))
python("rq('dist ~ speed + I(2 * speed)', 0.3, cars).coef", c(coef(rq(dist ~ speed, 0.3, cars)), NA))

# Standard errors. quantreg takes 1.5e-8 off each gap between fits, whatever the response's units.
tolerance(1e-6)
weighted <- rq(mpg ~ wt, 0.3, mtcars, weights = hp)
coef(summary(weighted, se = "nid"))
coef(summary(weighted, se = "iid"))
coef(summary(weighted, se = "ker"))
coef(summary(rq(Ozone ~ Wind + Temp, 0.75, airquality), se = "iid"))
coef(summary(rq(Sepal.Length ~ ., 0.25, iris), se = "ker"))
coef(summary(rq(dist ~ speed, 0.02, cars), se = "nid"))
python("fit.vcov()", summary(fit, se = "nid", covariance = TRUE)$cov)
python("fit.predict({'speed': [10, 30]}, 'confidence', 0.9)",
       unname(predict(fit, data.frame(speed = c(10, 30)), interval = "confidence", level = 0.9, se = "nid")))
python("fit.predict({'speed': 15}, 'prediction', 0.9, method='quantile')",
       predict(rq(dist ~ speed, c(0.05, 0.5, 0.95), cars), data.frame(speed = 15))[1, c(2, 1, 3)])

# Rank inversion, where no ties make it depend on the order of the rows
printed("summary(several)", print(summary(several)))
coef(summary(rq(sr ~ ., 0.25, LifeCycleSavings)))
coef(summary(rq(sr ~ pop15 + ddpi, 0.9, LifeCycleSavings, weights = pop75)))
python("summary(rq('mpg ~ wt', 0.02, mtcars)).coefficients", coef(summary(rq(mpg ~ wt, 0.02, mtcars))) * 2 / 2)  # R's largest number is infinity

# Tests
small <- rq(mpg ~ wt, data = mtcars)
middle <- rq(mpg ~ wt + hp, data = mtcars)
large <- rq(mpg ~ wt + hp + qsec, data = mtcars)
printed("anova(small, middle, large)", print(anova(small, middle, large)))
printed("anova(several)", print(anova(several)))
refused("anova(small)", "two or more")
refused("anova(small, update(middle, tau=0.3))", "one tau")
refused("anova(middle, update(small, '. ~ qsec'))", "not nested")
refused("anova(update(several, '. ~ 1'))", "at least one predictor")
