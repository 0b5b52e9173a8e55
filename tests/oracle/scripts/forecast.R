# Forecasts against stats::arima and the packages forecast and fGarch. All series are from R's datasets package.
library(forecast); library(fGarch)
r_only(bounds <- function(f) unname(cbind(f$mean, f$lower, f$upper)))
r_only(estimates <- function(f) unname(cbind(coef(f), sqrt(diag(vcov(f))))))
r_only(ahead <- function(f, h) with(predict(f, h), unname(cbind(pred, se))))
python("air, nile, huron = map(fp.data, ['AirPassengers', 'Nile', 'LakeHuron'])")
python("estimates = lambda fit: fit.tidy()[['estimate', 'std_error']]")
given(approval, as.numeric(presidents))
given(hormone, as.numeric(lh))

python("fp.naive(nile).predict(h=3, interval='prediction', level=0.8)", bounds(naive(Nile, 3, 80)))
python("fp.naive(air, period=None).predict(h=15, interval='prediction')", bounds(snaive(AirPassengers, 15, 95)))
python("fp.naive(air, 12, drift=True).predict(h=15, interval='prediction')", bounds(rwf(AirPassengers, 15, TRUE, 95, lag = 12)))
python("fp.gbm(air).predict(h=5, interval='prediction')", bounds(rwf(AirPassengers, 5, TRUE, 95, lambda = 0)))
python("rwf(nile, 3, drift=True)", as.data.frame(rwf(Nile, 3, drift = TRUE)))
python("snaive(air)", as.data.frame(snaive(AirPassengers)))
printed("fp.naive(nile, drift=True)", print(rwf(Nile, drift = TRUE)$model))
printed("arima(hormone, (1, 0, 1))", print(arima(hormone, c(1, 0, 1))))
printed("arima(nile, (0, 1, 0))", print(arima(Nile, c(0, 1, 0))))

# R's optimiser stops within about a thousandth of the peak.
tolerance(2e-3)
python("fit = arima(huron, (2, 0, 0))")
python("estimates(fit)", estimates(arima(LakeHuron, c(2, 0, 0))))
python("forecast(fit, 4)", as.data.frame(forecast(arima(LakeHuron, c(2, 0, 0)), 4)))
python("fit = arima(np.log(air), (0, 1, 1), (0, 1, 1))")
r_only(fit <- arima(log(AirPassengers), c(0, 1, 1), c(0, 1, 1)))
python("estimates(fit)", estimates(fit))
python("fit.predict(h=14, se_fit=True)", ahead(fit, 14))
python("[fit.loglik, fit.aic, fit.bic, fit.nobs]", c(fit$loglik, AIC(fit), BIC(fit), nobs(fit)))

# Missing values
python("fit = arima(approval, (1, 0, 0))")
r_only(fit <- arima(approval, c(1, 0, 0), optim.control = list(reltol = 1e-12)))
python("estimates(fit)", estimates(fit))
python("fit.residuals", as.numeric(residuals(fit)))
python("fit.confint()", confint(fit))
python("arima(approval[:112], (1, 1, 0), {'order': (0, 1, 1), 'period': 4}).predict(h=6, se_fit=True)", ahead(arima(presidents[1:112], c(1, 1, 0), list(order = c(0, 1, 1), period = 4)), 6))
python("fp.naive(approval[:112]).predict(h=3, se_fit=True)", ahead(arima(presidents[1:112], c(0, 1, 0)), 3))

# GARCH errors
python("smi = 100 * np.log(fp.data('EuStockMarkets').SMI).diff()")
r_only(smi <- 100 * diff(log(as.numeric(EuStockMarkets[, "SMI"]))))
python("fit = fp.arima(smi, garch=(1, 1), small_sample=False)")
r_only(fit <- garchFit(~ garch(1, 1), smi, trace = FALSE, hessian = "rcd"))
python("estimates(fit)", unname(cbind(coef(fit), fit@fit$se.coef)))
python("[fit.loglik, fit.volatility.iloc[-1]]", unname(c(-fit@fit$llh, tail(fit@sigma.t, 1))))
python("fit.predict(h=8, se_fit=True)", with(predict(fit, 8), unname(cbind(meanForecast, meanError))))

# fGarch takes the first error of an AR(1) as zero. Here it is the first value's, whose variance is 1 / (1 - ar1^2) times more.
r_only(misfit <- function(p) {
  e <- c((smi[1] - p[1] / (1 - p[2])) * sqrt(1 - p[2]^2), smi[-1] - p[1] - p[2] * head(smi, -1))
  h <- stats::filter(p[3] + p[4] * c(mean(e^2), head(e, -1)^2), p[5], "recursive", init = mean(e^2))
  -sum(dnorm(e, 0, sqrt(h), log = TRUE)) - log(1 - p[2]^2) / 2
})
r_only(best <- optim(c(0.1, 0.1, 0.1, 0.1, 0.7), misfit, method = "BFGS", hessian = TRUE,
                     control = list(reltol = 1e-14, ndeps = rep(1e-5, 5))))
python("fit = fp.arima(smi, (1, 0, 0), garch=(1, 1), small_sample=False)")
python("estimates(fit)", cbind(best$par, sqrt(diag(solve(best$hessian)))))
python("fit.predict(h=8, se_fit=True).se_fit", predict(garchFit(~ arma(1, 0) + garch(1, 1), smi, trace = FALSE), 8)$meanError)
tolerance(1e-7)
python("fit.loglik", -best$value)
