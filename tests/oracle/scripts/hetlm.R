# A model for the variance against nlme's gls, whose optimiser limits the agreement.
library(nlme)
r_only({
  ml <- function(...) eval.parent(substitute(gls(..., method = "ML", control = glsControl(tolerance = 1e-10, msTol = 1e-12))))
  reml <- function(...) eval.parent(substitute(gls(..., control = glsControl(tolerance = 1e-10, msTol = 1e-12))))
  slopes <- function(fit) 2 * unname(coef(fit$modelStruct$varStruct))
})
tolerance(1e-4)

r_only(h <- ml(dist ~ speed, cars, weights = varExp(form = ~ speed)))
python("h = fp.hetlm('dist ~ speed', cars, variance='~ speed', method='ML', small_sample=False)")
python("h.summary().coefficients", summary(h)$tTable)
python("h.vcov()", vcov(h))
python("h.confint()", confint(h))
python("[h.loglik, h.aic, h.bic, h.sigma, h.nobs]", c(logLik(h), AIC(h), BIC(h), sigma(h), nobs(h)))
python("h.variance_coef", c(2 * log(sigma(h)), slopes(h)))
python("h.summary().residual_quartiles", summary(h)$residuals)
python("h.update(variance='~ 1').anova(h).to_frame().iloc[1, [1, 4]]", unlist(anova(ml(dist ~ speed, cars), h)[2, c("L.Ratio", "p-value")]))

r_only(power <- ml(Volume ~ Girth + Height, trees, weights = varPower(form = ~ Girth)))
python("power = fp.hetlm('Volume ~ Girth + Height', trees, '~ log(Girth)', method='ML', small_sample=False)")
python("power.summary().coefficients", summary(power)$tTable)
python("power.variance_coef.iloc[1]", slopes(power))

r_only(groups <- ml(breaks ~ wool * tension, warpbreaks, weights = varIdent(form = ~ 1 | tension)))
python("groups = fp.hetlm('breaks ~ wool * tension', warpbreaks, '~ tension', method='ML', small_sample=False)")
python("groups.summary().coefficients", summary(groups)$tTable)
python("groups.variance_coef.iloc[1:]", slopes(groups))

r_only(both <- ml(Ozone ~ Temp + Wind, airquality, na.action = na.omit,
                  weights = varComb(varExp(form = ~ Wind), varPower(form = ~ Solar.R), varFixed(~ Month))))
python("both = fp.hetlm('Ozone ~ Temp + Wind', airquality, '~ Wind + log(Solar.R)', weights='1 / Month', method='ML', small_sample=False)")
python("both.summary().coefficients", summary(both)$tTable)
python("[both.loglik, both.nobs, *both.variance_coef.iloc[1:]]", c(logLik(both), nobs(both), slopes(both)))

r_only(r <- reml(dist ~ speed, cars, weights = varExp(form = ~ speed)))
python("r = fp.hetlm('dist ~ speed', cars)")
python("[*r.coef, r.loglik, r.sigma, r.variance_coef.iloc[1]]", unname(c(coef(r), logLik(r), sigma(r), slopes(r))))
python("[r.aic, r.bic]", c(AIC(h), BIC(h)))
python("as_in_r = r.update(small_sample=False)")
python("[as_in_r.aic, as_in_r.bic]", c(AIC(r), BIC(r)))
python("as_in_r.summary().coefficients", summary(r)$tTable)
python("r.update(variance='~ 1').anova(r).to_frame().iloc[1, [1, 4]]", unlist(anova(reml(dist ~ speed, cars), r)[2, c("L.Ratio", "p-value")]))
r_only(r <- reml(Ozone ~ Temp + Wind, airquality, na.action = na.omit,
                 weights = varComb(varExp(form = ~ Wind), varPower(form = ~ Solar.R), varFixed(~ Month))))
python("r = both.update(method='REML')")
python("[*r.coef, r.loglik, *r.variance_coef.iloc[1:]]", unname(c(coef(r), logLik(r), slopes(r))))
r_only(r <- reml(breaks ~ wool + tension, warpbreaks, weights = varIdent(form = ~ 1 | tension)))
python("r = fp.hetlm('breaks ~ wool + tension', warpbreaks, '~ tension')")
python("[*r.coef, r.loglik, *r.variance_coef.iloc[1:]]", unname(c(coef(r), logLik(r), slopes(r))))

# Two groups give Welch's test
r_only(welch <- t.test(mpg ~ I(1 - am), mtcars))
python("r = fp.hetlm('mpg ~ am', mtcars)")
python("[*r.summary().coefficients.iloc[1, 2:], *r.confint().iloc[1]]", unname(with(welch, c(parameter, statistic, p.value, conf.int))))

# gls takes the variance parameters' information from finite differences
tolerance(5e-3)
python("h.summary().variance_coefficients['Std.Error']", 2 * sqrt(rev(diag(h$apVar))))
