# What intreg, nls, rq and hetlm get from their capabilities, against survival, sandwich, car, quantreg and nlme.
library(survival); library(sandwich); library(car); library(quantreg); library(nlme)
given(firms, local({
  set.seed(8); n <- 160
  x <- runif(n, 1, 9); z <- x / 3 + rnorm(n); g <- sample(c("a", "b", "c"), n, TRUE); firm <- rep(1:40, each = 4)
  y <- 5 + 2 * x + (g == "b") + rnorm(40)[firm] + rnorm(n, 0, 0.4 * x)
  data.frame(y, lo = ifelse(y < 9, NA, 3 * floor(y / 3)), hi = pmax(9, 3 * floor(y / 3) + 3), x, z, g, firm)
}))
tolerance(1e-5)

r_only(s <- survreg(Surv(lo, hi, type = "interval2") ~ x + z + g, firms, dist = "gaussian"))
python("s = fp.intreg('cbind(lo, hi) ~ x + z + g', firms, small_sample=False)")
printed("str(fp.drop1(s, test='Chisq')).split('g\\n', 1)[1]", writeLines(capture.output(drop1(s, test = "Chisq"))[-(1:4)]))
python("list(fp.extract_aic(s))", extractAIC(s))
python("fp.partial_anova(s)['LR Chisq'].to_numpy()", Anova(s)$`LR Chisq`)
python("fp.partial_anova(s, test_statistic='Wald')['Chisq'].to_numpy()", Anova(s, test.statistic = "Wald")$Chisq)
r_only(scores <- local({  # by differences, since survreg's own scores for the scale do not sum to zero
  loglik <- function(p) with(firms, {
    mean <- model.matrix(s) %*% p[1:5]
    log(pnorm(hi, mean, exp(p[6])) - pnorm(ifelse(is.na(lo), -Inf, lo), mean, exp(p[6])))
  })
  best <- c(coef(s), log(s$scale))
  sapply(1:6, function(j) (loglik(best + 1e-6 * (1:6 == j)) - loglik(best - 1e-6 * (1:6 == j))) / 2e-6) %*% vcov(s)[, 1:5]
}))
python("fp.sandwich(s)", crossprod(scores))
python("fp.vcov_cl(s, '~ firm')", crossprod(rowsum(scores, firms$firm)) * 40 / 39)
python("fp.step(s, trace=0).coef", coef(step(s, trace = 0)))

r_only(n <- nls(y ~ a + b * x^c, firms, list(a = 5, b = 2, c = 1), nls.control(tol = 1e-7)))
python("n = fp.nls('y ~ a + b * x^c', firms, {'a': 5, 'b': 2, 'c': 1})")
python("fp.sandwich(n)", sandwich(n))
python("fp.vcov_cl(n, '~ firm')", vcovCL(n, firms$firm))
python("fp.newey_west(n, 3)", NeweyWest(n, 3))

r_only(q <- rq(y ~ x + z, 0.37, firms))
python("q = fp.rq('y ~ x + z', 0.37, firms)")
python("fp.drop1(q.update(small_sample=False))['AIC'].to_numpy()", drop1(q)$AIC)
python("fp.step(q, '~ . + g', trace=0).coef", coef(step(q, ~ . + g, trace = 0)))

r_only(h <- gls(y ~ x + z + g, firms, weights = varExp(form = ~ x), method = "ML", control = list(msTol = 1e-12)))
python("h = fp.hetlm('y ~ x + z + g', firms, '~ x', method='ML', small_sample=False)")
python("fp.drop1(h, test='Chisq')[['AIC', 'LRT']].to_numpy()[1:]", unname(as.matrix(drop1(h, test = "Chisq")[-1, 2:3])))
python("fp.vif(h)", vif(h))
python("fp.partial_anova(h)['Chisq'].to_numpy()", Anova(h)$Chisq)
