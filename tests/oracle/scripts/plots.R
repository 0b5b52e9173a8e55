# What R's diagnostic panels draw, read from the display list of its graphics device.
python("from tests.plots.drawn import panel")
r_only(drawn <- function(fit, which) {
  pdf(NULL); dev.control("enable"); plot(fit, which); shown <- recordPlot()[[1]]; dev.off()
  calls <- function(name) Filter(function(a) identical(a[[1]]$name, name), lapply(shown, function(e) e[[2]]))
  xy <- Filter(function(a) a[[3]] != "n", calls("C_plotXY"))
  dots <- xy[[1]][[2]]; known <- is.finite(dots$x) & is.finite(dots$y)
  smooth <- Filter(function(a) a[[3]] == "l" && identical(a[[6]], 2), xy)
  named <- Filter(function(a) length(a[[2]]$y) == 3, calls("C_text"))
  c(if (which != 4) dots$x[known], dots$y[known], unlist(lapply(smooth, function(a) a[[2]]$y)),
    sort(named[[length(named)]][[2]]$x), if (which == 2) unlist(calls("C_abline")[[1]][2:3]))
})
tolerance(1e-7)

fit <- lm(mpg ~ wt + hp, data = mtcars)
python("panel(fit, 1)", drawn(fit, 1))
python("panel(fit, 2)", drawn(fit, 2))
python("panel(fit, 3)", drawn(fit, 3))
python("panel(fit, 4)", drawn(fit, 4))
python("panel(fit, 5)", drawn(fit, 5))
python("panel(fit, 6)", drawn(fit, 6))

# Weights, some of them zero, with an aliased column and an offset.
fit <- lm(mpg ~ wt + I(2 * wt) + qsec + offset(drat), data = mtcars, weights = carb - 1)
python("panel(fit, 1)", drawn(fit, 1))
python("panel(fit, 2)", drawn(fit, 2))
python("panel(fit, 3)", drawn(fit, 3))
python("panel(fit, 4)", drawn(fit, 4))
python("panel(fit, 5)", drawn(fit, 5))

# Two rows have leverage one.
fit <- lm(mpg ~ wt + factor(carb), data = mtcars)
python("panel(fit, 2)", drawn(fit, 2))
python("panel(fit, 3)", drawn(fit, 3))
python("panel(fit, 5)", drawn(fit, 5))

fit <- lm(Ozone ~ Solar.R + Wind, data = airquality, na.action = na.exclude)
python("panel(fit, 1)", drawn(fit, 1))
python("panel(fit, 5)", drawn(fit, 5))

fit <- glm(carb ~ wt + qsec, family = "poisson", data = mtcars)
python("panel(fit, 1)", drawn(fit, 1))
python("panel(fit, 2)", drawn(fit, 2))
python("panel(fit, 3)", drawn(fit, 3))
python("panel(fit, 4)", drawn(fit, 4))
python("panel(fit, 5)", drawn(fit, 5))
python("panel(fit, 6)", drawn(fit, 6))

fit <- glm(cbind(gear, carb) ~ wt + qsec, family = "quasibinomial", data = mtcars)
python("panel(fit, 1)", drawn(fit, 1))
python("panel(fit, 2)", drawn(fit, 2))
python("panel(fit, 3)", drawn(fit, 3))
python("panel(fit, 5)", drawn(fit, 5))

# Constant leverage.
fit <- lm(breaks ~ wool + tension, data = warpbreaks)
python("panel(fit, 5)", drawn(fit, 5))

tolerance(1e-9)
lowess(cars$speed, cars$dist)$y
lowess(cars$speed, cars$dist, f = 0.2)$y
lowess(cars$speed, cars$dist, f = 0.01, iter = 1)$y
lowess(faithful$waiting, faithful$eruptions, f = 2, iter = 0, delta = 0)$y
lowess(faithful$eruptions, faithful$waiting, delta = 1)$y
lowess(mtcars$cyl, mtcars$mpg, f = 0.3)$y
lowess(mtcars$wt, mtcars$am, f = 0.25)$y
lowess(c(1, 1, 1), c(1, 2, 6))$y
lowess(c(2, 1), c(5, 3))$y
set.seed(1)
x <- rexp(20000)
y <- x * x + rnorm(20000) / runif(20000)
python("lowess(x, y).y[::250]", lowess(x, y)$y[seq(1, 20000, 250)])
# Far from the origin R loses digits, so it is given the same points moved back.
python("lowess(x + 1e6, y, f=0.05).y[::250]", lowess((x + 1e6) - 1e6, y, f = 0.05)$y[seq(1, 20000, 250)])
refused("lowess([1, np.nan], [1, 2])", "finite")

ppoints(10)
ppoints(11)
ppoints(c(4, 9, 2), a = 0)
