library(mgcv); library(emmeans)
given(complete_air, na.omit(airquality)); given(cars, cars); given(trees, trees)
given(bumps, local({ set.seed(7); n <- 120
  d <- data.frame(x = round(runif(n), 3), z = round(rexp(n), 2), u = round(rnorm(n), 2), g = gl(3, 40, labels = letters[1:3]),
                  id = factor(paste0("i", rep(1:8, 15))), w = sample(1:3, n, TRUE))
  f <- sin(6 * d$x) / 3 + d$u * d$x / 4 + rnorm(8, sd = 0.2)[d$id]
  d$y <- round(f + rnorm(n, sd = 0.6), 3); d$k <- rnbinom(n, mu = d$w * exp(1 + f), size = 4)
  d$s <- rbinom(n, 5, plogis(f)); d$p <- round(rgamma(n, 5, 5 / exp(f)), 3); d$o <- factor(d$g, ordered = TRUE); d }))
# mgcv's default search stops short of the optimum.
r_only(local({ tight <- mgcv::gam.control; formals(tight)[c("epsilon", "mgcv.tol", "newton")] <- list(1e-12, 1e-13, list(conv.tol = 1e-10))
  assignInNamespace("gam.control", tight, "mgcv") }))
tolerance(2e-4)

# Printouts
m <- gam(y ~ g + s(x) + s(z, k = 5), data = bumps, method = "REML")
printed("m", m)
printed("summary(gam('Volume ~ s(Girth, k = 5) + Height', data=trees))", summary(gam(Volume ~ s(Girth, k = 5) + Height, data = trees)))
printed("anova(gam('Volume ~ s(Girth, k = 5) + Height', data=trees))", anova(gam(Volume ~ s(Girth, k = 5) + Height, data = trees)))
printed("gam('y ~ x', data=bumps)", gam(y ~ x, data = bumps))
printed("summary(gam('y ~ x', data=bumps))", summary(gam(y ~ x, data = bumps)))
printed("summary(gam('s > 2 ~ u + s(x, k = 4, fx = TRUE)', binomial, bumps))", summary(gam(s > 2 ~ u + s(x, k = 4, fx = TRUE), binomial, bumps)))
printed("gam('y ~ s(x, by = id, k = 3)', data=bumps, sp=rep(0.1, 8))", gam(y ~ s(x, by = id, k = 3), data = bumps, sp = rep(0.1, 8)))
printed("gam('y ~ s(x, by = g, k = 4) + s(z, by = g, k = 4) + s(u, k = 4)', data=bumps, sp=rep(0.1, 7))", gam(y ~ s(x, by = g, k = 4) + s(z, by = g, k = 4) + s(u, k = 4), data = bumps, sp = rep(0.1, 7)))
anova(gam(y ~ x, data = bumps), gam(y ~ s(x, k = 5), data = bumps), test = "F")

# Inference
AIC(m)
BIC(m)
python("m.sp.iloc[:1]", m$sp[1])
python("m.scale", m$scale)
python("predict(m, bumps[:3], se_fit=True, unconditional=True).se_fit.to_numpy()", as.vector(predict(m, bumps[1:3, ], se.fit = TRUE, unconditional = TRUE)$se.fit))
python("predict(m, bumps[38:42], type='terms').to_numpy()", unname(predict(m, bumps[39:42, ], type = "terms")[, ]))
python("predict(m, bumps[38:42], type='terms', se_fit=True)['se_fit'].to_numpy()", unname(predict(m, bumps[39:42, ], type = "terms", se.fit = TRUE)$se.fit))
python("k_check(m).iloc[:, :3].to_numpy()", unname(k.check(m)[, 1:3]))
python("anova(gam('y ~ x', data=bumps, method='REML'), m, test='F').to_frame().iloc[1].to_numpy()", unname(unlist(anova(gam(y ~ x, data = bumps, method = "REML"), m, test = "F")[2, ])))
r <- gam(y ~ g + s(x) + s(id, bs = "re"), data = bumps, method = "REML")
python("emmeans(r, '~ g').to_frame()['SE'].to_numpy()", summary(emmeans(r, ~ g))$SE)
python("predict(r, bumps[:3], exclude='s(id)', se_fit=True).to_numpy()", with(predict(r, bumps[1:3, ], exclude = "s(id)", se.fit = TRUE), unname(cbind(fit, se.fit))))

# Bases and options
coef(gam(y ~ s(x, bs = "cr", k = 5) + s(u, bs = "ps", k = 6), data = bumps, sp = c(1, 2)))
deviance(gam(y ~ s(x, bs = "cc", k = 6), data = bumps, knots = list(x = c(0, 1))))
deviance(gam(y ~ s(x, bs = "cr", k = 4), data = bumps, knots = list(x = c(0, 0.2, 0.7, 1))))
deviance(gam(y ~ s(x, bs = "ps", m = c(1, 1)), data = bumps, knots = list(x = c(-0.2, 1.2))))
deviance(gam(y ~ s(x, k = 5), data = bumps, knots = list(x = seq(0, 1, 0.1)), sp = 0.1))
deviance(gam(y ~ s(x, m = 1), data = bumps, method = "REML"))
deviance(gam(y ~ x + s(x, m = c(2, 0)), data = bumps, sp = 0.1))
deviance(gam(y ~ s(x) + s(x, by = o, k = 5) + o, data = bumps, sp = c(0.1, 1, 2)))
deviance(gam(y ~ s(x, k = 5) + s(x, u, k = 12), data = bumps, sp = c(0.1, 1)))
python("gam('y ~ s(x, k = 5) + s(u, k = 5) + s(x, u, k = 12)', data=bumps, sp=[1, 1, 1]).summary().s_table.to_numpy()[2]", unname(summary(gam(y ~ s(x, k = 5) + s(u, k = 5) + s(x, u, k = 12), data = bumps, sp = c(1, 1, 1)))$s.table[3, ]))
deviance(gam(y ~ te(x, u, z, d = c(2, 1), k = c(6, 3)), data = bumps, sp = c(1, 2)))
deviance(gam(y ~ te(x, u, bs = c("cc", "tp"), k = 4, fx = c(TRUE, FALSE)), data = bumps, sp = 1))
deviance(gam(y ~ ti(x, u, bs = "ps", k = 5), data = bumps, sp = c(1, 2)))
deviance(gam(y ~ te(x, id, bs = c("cr", "re"), k = 4), data = bumps, sp = c(1, 2)))
deviance(gam(y ~ s(x, z, u, k = 20), data = bumps, sp = 0.1))
deviance(gam(y ~ s(x), data = bumps, gamma = 1.4))
deviance(gam(y ~ s(x), data = bumps, scale = 0.3))
python("gam('y ~ s(x)', data=bumps, gamma=1.4, method='REML').gcv_ubre", gam(y ~ s(x), data = bumps, gamma = 1.4, method = "REML")$gcv.ubre[[1]])
python("[predict(gam(f'y ~ s(x, bs = \"{b}\")', data=bumps, sp=[1]), {'x': 1.4})[0] for b in ('tp', 'cr', 'cc', 'ps')]", unname(sapply(c("tp", "cr", "cc", "ps"), function(b) predict(gam(y ~ s(x, bs = b), data = bumps, sp = 1), data.frame(x = 1.4)))))
python("gam('y ~ s(x)', data={'x': seq(1, 2500) ** 1.1, 'y': seq(1, 2500) ** 2 % 11}, sp=[0.01]).edf.to_numpy()", sum(gam(y ~ s(x), data = data.frame(x = (1:2500)^1.1, y = (1:2500)^2 %% 11), sp = 0.01)$edf[-1]))
python("gam('y ~ s(x, z, k = 8)', data={'x': seq(1, 2100) ** 1.1, 'z': seq(1, 2100) ** 2 % 997, 'y': seq(1, 2100) % 11}, sp=[1]).edf.to_numpy()", sum(gam(y ~ s(x, z, k = 8), data = data.frame(x = (1:2100)^1.1, z = (1:2100)^2 %% 997, y = 1:2100 %% 11), sp = 1)$edf[-1]))

# Families
n <- gam(k ~ s(x) + offset(log(w)), nb(), bumps)
python("[n.theta, n.aic, n.null_deviance, n.gcv_ubre]", unname(c(n$family$getTheta(TRUE), AIC(n), n$null.deviance, n$gcv.ubre)))
AIC(gam(k ~ s(x), nb(theta = 3), bumps))
AIC(gam(k ~ s(x), negbin(3), bumps))
python("gam('k ~ s(x) + offset(log(w))', poisson, bumps, scale=-1).summary().dev_expl", summary(gam(k ~ s(x) + offset(log(w)), poisson, bumps, scale = -1))$dev.expl)
b <- gam(cbind(s, 5 - s) ~ s(x), binomial, bumps, method = "ML")
python("[b.aic, b.gcv_ubre, b.summary().r_sq]", unname(c(AIC(b), b$gcv.ubre, summary(b)$r.sq)))
python("residuals(b, 'pearson').to_numpy()[:4]", unname(residuals(b, "pearson")[1:4]))
AIC(gam(p ~ s(x), Gamma(link = "identity"), bumps, weights = w, method = "REML"))
AIC(gam(p ~ s(x), inverse.gaussian, bumps))
deviance(bam(y ~ s(x, k = 6), data = bumps))

# smooth.spline
tolerance(1e-5)
s1 <- smooth.spline(bumps$z, bumps$y, df = 6)
python("[s1.df, s1.spar, s1.lambda_, s1.ratio, s1.cv_crit, s1.pen_crit]", with(s1, c(df, spar, lambda, ratio, cv.crit, pen.crit)))
s1$lev
predict(s1, c(-1, 0.5, 9), deriv = 1)$y
predict(s1, c(-1, 0.5, 9), deriv = 2)$y
predict(s1, c(-1, 0.5, 9))$y
smooth.spline(bumps$x, bumps$y, bumps$w, spar = 0.8)$y
smooth.spline(bumps$x, bumps$y, bumps$w, spar = 0.8)$cv.crit
smooth.spline(bumps$x, bumps$y, all.knots = TRUE, lambda = 0.001)$df
smooth.spline(bumps$x, bumps$y, nknots = 8, penalty = 1.4)$df
smooth.spline(cars$dist)$df
smooth.spline(cars, spar = 0.6)$y

# The package gam, whose backfitting is good to about four digits
tolerance(1e-3)
r_only({ detach("package:mgcv"); library(gam)
  h <- gam::gam(Ozone ~ s(Wind, 4) + Solar.R + s(Temp, df = 3), data = complete_air)
  l <- gam::gam(k ~ s(z, 3) + g, poisson, bumps, weights = w) })
python("[(h := gam('Ozone ~ s(Wind, 4) + Solar.R + s(Temp, df = 3)', data=complete_air)).aic, h.df_residual]", c(AIC(h), df.residual(h)))
python("summary(h).parametric_anova['F value'].to_numpy()[:3]", summary(h)$parametric.anova[1:3, "F value"])
python("anova(h)['Npar F'].dropna().to_numpy()", c(na.omit(anova(h)[["Npar F"]])))
python("predict(h, {'Wind': [5, 25], 'Solar.R': 100, 'Temp': 70}).to_numpy()", as.vector(predict(h, data.frame(Wind = c(5, 25), Solar.R = 100, Temp = 70))))
python("fitted(gam('k ~ s(z, 3) + g', poisson, bumps, weights='w')).to_numpy()", unname(fitted(l)))
r_only(detach("package:gam"))
