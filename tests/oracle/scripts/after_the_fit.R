library(car); library(sandwich)
r_only(library(multcomp))
r_only({
  shown <- function(x) as.matrix(as.data.frame(unclass(x), check.names = FALSE))
  crossing <- function(curve, y, range) uniroot(function(x) curve(x) - y, range, tol = 1e-13)$root
  inverted <- function(band, y, range) {
    ends <- sapply(1:3, function(j) crossing(function(x) band(x)[j], y, range))
    cbind(fit = ends[1], lwr = min(ends[2:3]), upr = max(ends[2:3]))
  }
  around <- function(centre, margin) cbind(fit = centre, lwr = centre - margin, upr = centre + margin)
})
s <- lm(Fertility ~ Education + Catholic + Agriculture, swiss)
q <- lm(Volume ~ Girth + I(Girth^2), trees)
g <- glm(case ~ spontaneous + induced + age, binomial, infert)
w <- lm(weight ~ Time * Diet, ChickWeight, weights = 1 / (Time + 1))
n <- nls(rate ~ Vm * conc / (K + conc), Puromycin, start = list(Vm = 190, K = 0.06))

# The delta method
tolerance(1e-7)
printed('deltaMethod(s, "Education / Catholic")', print(deltaMethod(s, "Education / Catholic")))
printed('deltaMethod(s, "-Intercept / Education", rhs=70, level=0.9)', print(deltaMethod(s, "-Intercept / Education", rhs = 70, level = 0.9)))
printed('deltaMethod(g, "exp(spontaneous - induced)", rhs=1)', print(deltaMethod(g, "exp(spontaneous - induced)", rhs = 1)))
python('deltaMethod(s, "sqrt(Education^2 + z * Catholic)", vcov_="HC3", constants={"z": 2}).to_frame()', shown(deltaMethod(s, "sqrt(Education^2 + z * Catholic)", vcov. = vcovHC(s), constants = list(z = 2))))
python('deltaMethod(q, "-Girth / (2 * I(Girth^2))").to_frame()', shown(deltaMethod(q, "-b1 / (2 * b2)", parameterNames = paste0("b", 0:2))))
python('deltaMethod(w, "(Time + Time:Diet3) / Time").to_frame()', shown(deltaMethod(w, "(b1 + b6) / b1", parameterNames = paste0("b", 0:7))))
tolerance(1e-4)
python('deltaMethod(n, "Vm / K").to_frame()', shown(deltaMethod(n, "Vm / K")))

# The estimates of hypotheses, and simultaneous intervals
tolerance(1e-8)
python('h = fp.linear_hypothesis(s, ["Education = Catholic", "2 * Catholic + Agriculture = 1"])')
r_only(h <- glht(s, c("Education - Catholic = 0", "2 * Catholic + Agriculture = 1")))
python("h.estimate", unname(coef(h)))
python("h.std_error", unname(sqrt(diag(vcov(h)))))
python("h.confint(level=0.9)", unname(confint(h, level = 0.9, calpha = univariate_calpha())$confint[, 2:3]))
python('s.confint([2, 3], simultaneous="scheffe")', unname(confint(glht(s, diag(4)[2:3, ]), calpha = sqrt(2 * qf(0.95, 2, 43)))$confint[, 2:3]))
r_only({ rows <- swiss[c(1, 9, 20, 33, 45), ]; p <- predict(s, rows, se.fit = TRUE) })
python('rows = swiss.iloc[[0, 8, 19, 32, 44]]')
python('s.predict(rows, "confidence", simultaneous="scheffe")', around(p$fit, sqrt(4 * qf(0.95, 4, 43)) * p$se.fit))
python('s.predict(rows, "prediction", 0.9, simultaneous="bonferroni")', predict(s, rows, interval = "prediction", level = 0.98))
tolerance(1e-5)
r_only(p <- predict(g, infert[1:3, ], se.fit = TRUE))
python('g.predict(infert[:3], "confidence", type="response", simultaneous="scheffe")', plogis(around(p$fit, sqrt(qchisq(0.95, 4)) * p$se.fit)))
tolerance(5e-3)  # multcomp simulates its quantile
r_only({ set.seed(1); exact <- function(h) confint(h)$confint; half <- function(x) unname(x[, 3] - x[, 2]) })
python('np.diff(h.confint(simultaneous="mvt")).ravel()', half(exact(h)))
python('np.diff(s.confint(simultaneous="mvt")).ravel()', half(exact(glht(s))))
python('np.diff(g.confint(simultaneous="mvt", vcov="HC0")).ravel()', half(exact(glht(g, vcov = sandwich))))
python('np.diff(s.predict(rows, "confidence", simultaneous="mvt")[["lwr", "upr"]]).ravel()', half(exact(glht(s, model.matrix(s)[c(1, 9, 20, 33, 45), ]))))

# Lack of fit
tolerance(1e-7)
python('fp.lack_of_fit(w).to_frame().iloc[0, [0, 1, 3, 4]].to_numpy()', unname(unlist(anova(w, update(w, . ~ factor(Time) * Diet))[2, 3:6])))
python('fp.lack_of_fit(n).to_frame().iloc[0, [0, 1, 3, 4]].to_numpy()', unname(unlist(anova(n, lm(rate ~ factor(conc), Puromycin))[2, 3:6])))
tolerance(1e-4)
b <- glm(breaks ~ wool + tension, poisson, warpbreaks)
python('fp.lack_of_fit(b).to_frame().iloc[0, :2].to_numpy()', unname(unlist(anova(b, update(b, . ~ wool * tension), test = "Rao")[2, c("Df", "Rao")])))

# Inverse prediction
tolerance(1e-8)
python("fp.inverse_predict(q, 40)", inverted(function(x) predict(q, data.frame(Girth = x), interval = "prediction"), 40, c(8, 25)))
python('fp.inverse_predict(s, 60, "confidence", 0.9, at={"Catholic": 30, "Agriculture": 50})', inverted(function(x) predict(s, data.frame(Education = x, Catholic = 30, Agriculture = 50), interval = "confidence", level = 0.9), 60, c(0, 60)))
python('fp.inverse_predict(w, 120, at={"Diet": "3"})', inverted(function(x) predict(w, data.frame(Time = x, Diet = "3"), interval = "prediction", weights = 1 / (x + 1)), 120, c(0, 40)))
l <- lm(log(Volume) ~ log(Girth), trees)
python('fp.inverse_predict(l, 30, type="original", weights=3)', inverted(function(x) exp(predict(l, data.frame(Girth = x), interval = "prediction", weights = 3)), 30, c(5, 30)))
tolerance(1e-4)
m <- glm(am ~ wt, binomial, mtcars)
python('fp.inverse_predict(m, 0.5, "confidence")', inverted(function(x) with(predict(m, data.frame(wt = x), se.fit = TRUE), around(fit, qnorm(0.975) * se.fit)), 0, c(1, 5)))

# Transformed responses
tolerance(1e-8)
r <- lm(1 / mpg ~ wt, mtcars)
python('r.predict({"wt": [2, 4]}, "prediction", type="original")', local({ x <- 1 / predict(r, data.frame(wt = c(2, 4)), interval = "prediction"); x[, 2:3] <- x[, 3:2]; x }))
o <- lm(sqrt(Ozone + 1) ~ Temp, airquality)
python('o.predict({"Temp": [80, 90]}, type="mean")', sapply(predict(o, data.frame(Temp = c(80, 90))), function(centre) mean((centre + resid(o))^2 - 1), USE.NAMES = FALSE))
