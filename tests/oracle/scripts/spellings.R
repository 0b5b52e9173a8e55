library(splines)
# Functions of formulas, called outside one.
given(ozone, airquality$Ozone)
given(size, factor(c("S", "L", "M", "S"), c("S", "M", "L")))
poly(trees$Girth, 3)
poly(trees$Girth, 2, raw = TRUE)
bs(trees$Girth, df = 5)
bs(trees$Girth, knots = c(11, 15), degree = 2, Boundary.knots = c(5, 25))
ns(ozone, 3)
ns(trees$Girth, knots = 12, intercept = TRUE)
cut(ozone, c(0, 20, 60, 100), labels = FALSE, right = FALSE)
band <- cut(trees$Height, 3)
coef(lm(Volume ~ band, trees))
grade <- cut(trees$Height, c(63, 70, 80, 87), c("low", "mid", "high"), include.lowest = TRUE, ordered_result = TRUE)
coef(lm(Volume ~ grade, trees))
contrasts(size)
contrasts(grade)
refused("contrasts(trees.Girth)", "factor(x)")
refused("poly([1, 1, 2], 2)", "distinct values")

# Aliased coefficients.
twice <- aov(mpg ~ wt + I(2 * wt) + hp, mtcars)
coef(twice)
coef(twice, complete = TRUE)
vcov(twice)
vcov(lm(mpg ~ wt + I(2 * wt) + hp, mtcars), complete = FALSE)
coef(lm(mpg ~ wt + I(2 * wt) + hp, mtcars))

fit <- lm(mpg ~ wt + factor(cyl) + hp, mtcars)
printed("fit.call", fit$call)
predict(fit, type = "terms", terms = c("hp", "wt"))
predict(fit, type = "terms", terms = 2)
python("predict(fit, type='terms', terms=[3, 1], se_fit=True).se_fit", predict(fit, type = "terms", terms = c(3, 1), se.fit = TRUE)$se.fit)
refused("predict(fit, type='terms', terms='qsec')", "the model's terms")
refused("predict(fit, terms='hp')", "goes with")
predict(lm(dist ~ speed, cars, weights = 1 / speed), data.frame(speed = c(8, 21)), interval = "prediction", weights = ~ 2 / speed)

r_only(per.ton <- function(x) 1 / x)
python("lm('mpg ~ per.ton(wt)', mtcars, env={'per_ton': lambda x: 1 / x}).coef", coef(lm(mpg ~ per.ton(wt), mtcars)))

tolerance(1e-4)  # two optimisers
level <- arima(trees$Height, c(1, 0, 0))
predict(level, 3)$pred
predict(level, n.ahead = 3)$se
predict(level, n.ahead = 2, se.fit = FALSE)
refused("predict(level, 3, n_ahead=2)", "twice")
