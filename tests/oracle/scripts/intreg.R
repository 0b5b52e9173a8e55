# Interval regression against the survival package's survreg.
library(survival)
given(income_bands, local({
  set.seed(5); n <- 150
  x <- runif(n, 8, 20); g <- sample(c("a", "b", "c"), n, TRUE); y <- -20 + 5 * x + 9 * (g == "b") + rnorm(n, 0, 18)
  cuts <- c(NA, 15, 25, 50, 75, NA); k <- findInterval(y, cuts[2:5]) + 1
  d <- data.frame(lo = cuts[k], hi = cuts[k + 1], x, g, w = sample(1:4, n, TRUE), y)
  d$lo[1:12] <- d$hi[1:12] <- y[1:12]; d$x[20] <- NA; d$lo[21] <- d$hi[21] <- NA
  d
}))
python("d = income_bands")
python("survreg = lambda *given, **options: fp.intreg(*given, **options, small_sample=False)")
python("body = lambda x: '\\n'.join(line for line in str(x).splitlines() if not any(w in line for w in ('Call', 'formula =', 'Newton')))")
r_only({
  d <- income_bands
  sr <- function(...) eval.parent(substitute(survreg(..., dist = "gaussian")))
  body <- function(x) {
    x$call <- quote(f(formula = 1))
    writeLines(grep("Call|formula =|Newton", capture.output(print(x)), value = TRUE, invert = TRUE))
  }
})
tolerance(1e-6)

r_only(s <- sr(Surv(lo, hi, type = "interval2") ~ x + g, d))
python("s = survreg('cbind(lo, hi) ~ x + g', d)")
printed("body(s)", body(s))
printed("body(s.summary(correlation=True))", body(summary(s, correlation = TRUE)))
python("s.summary().table", summary(s)$table)
python("s.vcov()", vcov(s)[1:4, 1:4])
python("s.confint()", confint(s))
python("[s.aic, s.bic, s.nobs, s.df_residual]", c(AIC(s), BIC(s), nobs(s), df.residual(s)))
python("s.residuals", residuals(s))
python("s.predict({'x': [9, 19], 'g': 'b'}, se_fit=True)", unname(do.call(cbind, predict(s, data.frame(x = c(9, 19), g = "b"), se.fit = TRUE))))

python("complete = d.drop(index=[20, 21])")
r_only({ complete <- d[-(20:21), ]; large <- sr(Surv(lo, hi, type = "interval2") ~ x * g, complete) })
python("large = survreg('Surv(lo, hi, type = \"interval2\") ~ x * g', complete)")
python("large.anova().to_frame()", as.data.frame(anova(large)))
python("large.update('. ~ x').anova(large).to_frame()", anova(sr(Surv(lo, hi, type = "interval2") ~ x, complete), large)[c("Df", "Deviance", "Resid. Df", "-2*LL", "Pr(>Chi)")])

printed("body(survreg('cbind(lo, hi) ~ 1', complete))", body(sr(Surv(lo, hi, type = "interval2") ~ 1, complete)))
printed("body(survreg('cbind(lo, hi) ~ g - 1', d).summary())", body(summary(sr(Surv(lo, hi, type = "interval2") ~ g - 1, d))))
printed("body(survreg('cbind(lo, hi) ~ x', d, weights='w').summary())", body(summary(sr(Surv(lo, hi, type = "interval2") ~ x, d, weights = w))))
printed("body(survreg('cbind(lo, hi) ~ x + offset(w)', d))", body(sr(Surv(lo, hi, type = "interval2") ~ x + offset(w), d)))
python("survreg('cbind(lo, hi) ~ x + I(2 * x) + g', d).coef", coef(sr(Surv(lo, hi, type = "interval2") ~ x + I(2 * x) + g, d)))

# Tobit, and brackets that are all open
python("survreg('cbind(ifelse(mpg > 18, mpg, NA), pmax(mpg, 18)) ~ poly(wt, 2) + factor(am)', mtcars).summary().table",
       summary(sr(Surv(ifelse(mpg > 18, mpg, NA), pmax(mpg, 18), type = "interval2") ~ poly(wt, 2) + factor(am), mtcars))$table)
python("survreg('cbind(ifelse(y > 15 * w, 15 * w, NA), ifelse(y > 15 * w, NA, 15 * w)) ~ x', d).summary().table",
       summary(sr(Surv(ifelse(y > 15 * w, 15 * w, NA), ifelse(y > 15 * w, NA, 15 * w), type = "interval2") ~ x, d))$table)
