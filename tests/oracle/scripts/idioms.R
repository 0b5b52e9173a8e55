r_only(sumary <- faraway::sumary)  # recording needs R's faraway package
tolerance(1e-8)

# Earlier fits in a formula
fit <- lm(mpg ~ wt + hp, mtcars)
summary(lm(abs(resid(fit)) ~ fitted(fit) + I(fit$fit^2)))
coef(lm(mpg ~ wt + hp, mtcars, weights = 1 / fitted(fit)^2))
coef(lm(mpg ~ wt + hp, mtcars, subset = cooks.distance(fit) < 0.1 & abs(rstudent(fit)) < 2))
coef(lm(rstandard(fit) ~ hatvalues(fit) + predict(fit) + qsec, mtcars))
coef(lm(I(mpg - coef(fit)["wt"] * wt - fit$coef[3] * hp) ~ I(fit$res / sigma(fit) + qsec), mtcars))
coef(lm(tail(fit$residuals, -2) ~ head(residuals(fit), 30) + head(tail(resid(fit), 31), -1)))
counts <- glm(carb ~ wt + disp, poisson, mtcars)
tolerance(1e-5)
coef(lm(counts$residuals ~ counts$linear.predictors + counts$weights))
tolerance(1e-8)
coef(lm(residuals(counts) ~ residuals(counts, type = "pearson") + predict(counts, type = "response")))
gappy <- lm(Ozone ~ Wind, airquality, na.action = na.exclude)
coef(lm(residuals(gappy) ~ Temp, airquality))
refused("lm('mpg ~ fit', mtcars)", "is a fit")
refused("lm('mpg ~ fitted(nothing)', mtcars)", "not a fit")
refused("lm('mpg ~ fit$weights', mtcars)", "has no")
refused("predict(lm('mpg ~ fitted(fit)', mtcars), mtcars)", "cannot be worked out")

# Groups, and arguments left empty
coef(lm(mpg ~ ave(wt, cyl, am) + ave(hp, gear, FUN = median) + ave(hp, carb, FUN = length) + ave(qsec, vs, FUN = sd), mtcars))
coef(lm(Temp ~ ave(Solar.R, Month), airquality))
coef(lm(count ~ reorder(spray, X = count, FUN = median), InsectSprays))
coef(lm(Temp ~ reorder(Month, Ozone, max, na.rm = TRUE, decreasing = TRUE), airquality))
coef(lm(ncases ~ reorder(alcgp, -ncontrols), esoph))
coef(lm(ncases ~ C(agegp, , 2) + cut(ncontrols, 3, , TRUE) + log(ncontrols + 1, ), esoph))
refused("lm('mpg ~ cbind(wt, , hp)', mtcars)", "argument is missing")
refused("lm('mpg ~ ave(wt, cyl, FUN = cumsum)', mtcars)", "must be one of")

# Keys by rule 2
flowers <- lm(Sepal.Length ~ Petal.Width * Sepal.Width, iris)
python("predict(flowers, dict(Petal_Width=1, Sepal_Width=[2, 3]), int='p')", predict(flowers, data.frame(Petal.Width = 1, Sepal.Width = 2:3), int = "p"))
given(dotted, data.frame(y = warpbreaks$breaks, the.wool = warpbreaks$wool, x.1 = 1:54))
python("summed = lm('y ~ the.wool + x.1', dotted, contrasts=dict(the_wool='contr.sum'))")
python("coef(summed)", coef(lm(y ~ the.wool + x.1, dotted, contrasts = list(the.wool = "contr.sum"))))
python("coef(update(summed, '. ~ x.1'))", coef(lm(y ~ x.1, dotted)))
python("coef(glm('y ~ x.1 - 1', dotted, fam=poisson, start=dict(x_1=0.1)))", coef(glm(y ~ x.1 - 1, dotted, family = poisson, start = 0.1)))
tolerance(1e-5)
python("coef(nls('y ~ b.0 + b.1 / x.1', dotted, dict(b_0=1, b_1=1), lower=dict(b_0=0)))", coef(nls(y ~ b.0 + b.1 / x.1, dotted, list(b.0 = 1, b.1 = 1))))
tolerance(1e-8)

# Spelled-out methods and the parts of results
predict.glm(counts, type = "resp")
predict(fit, se = TRUE)$residual.scale
predict(fit, se.fit = TRUE)$df
predict(glm(mpg ~ wt, Gamma, mtcars), se.fit = TRUE)$residual.scale
summary.aov(fit)
summary.glm(counts)
weighted.residuals(lm(mpg ~ wt, mtcars, weights = am * hp))
weighted.residuals(counts)
coef(glm(carb ~ wt, poisson, mtcars, control = glm.control(eps = 1e-12, maxit = 50)))
printed("sumary(fit)", sumary(fit))
printed("sumary(counts)", sumary(counts))
printed("sumary(glm('mpg ~ wt', Gamma, mtcars))", sumary(glm(mpg ~ wt, Gamma, mtcars)))
printed("sumary(lm('mpg ~ wt + I(2 * wt)', mtcars))", sumary(lm(mpg ~ wt + I(2 * wt), mtcars)))
printed("printCoefmat(coef(summary(counts)))", printCoefmat(coef(summary(counts))))
printed("printCoefmat(coef(summary(fit)), digits=3, signif_legend=False)", printCoefmat(coef(summary(fit)), digits = 3, signif.legend = FALSE))
printed("printCoefmat(coef(summary(fit)).iloc[:, :3])", printCoefmat(coef(summary(fit))[, 1:3]))
printed("printCoefmat(coef(summary(fit)).iloc[:, :2])", printCoefmat(coef(summary(fit))[, 1:2]))
lm(log(Ozone) ~ offset(Day) + poly(Wind, 2) + Solar.R - Solar.R + Temp, airquality, weights = Month, offset = Wind)$model
model.frame(Ozone ~ sqrt(Wind), airquality)
python("attr(terms('y ~ (a + b + c)^2 - a:b + offset(z) - 1'), 'factors')", attr(terms(y ~ (a + b + c)^2 - a:b + offset(z) - 1), "factors"))
python("terms('mpg ~ .^2', data=mtcars).order", attr(terms(mpg ~ .^2, data = mtcars), "order"))
model.matrix(terms(fit), mtcars)
reformulate(attr(terms(fit), "term.labels"), "log(mpg)", intercept = FALSE)

# Score tests
tolerance(1e-5)
add1(counts, ~ . + hp + factor(cyl), test = "Rao")
drop1(counts, test = "Rao")
drop1(glm(carb ~ wt + factor(gear) + offset(log(hp)), quasipoisson, mtcars, weights = cyl), test = "Rao")
add1(glm(cbind(ncases, ncontrols) ~ agegp, binomial, esoph), ~ . + tobgp, test = "Rao")
refused("drop1(fit, test='Rao')", "not valid")
