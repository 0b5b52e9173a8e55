# Does one car decide the slope?
fit <- lm(dist ~ speed, cars)
worst <- which.max(cooks.distance(fit))
refit <- update(fit, data = cars[-worst, ])
summary(refit)
predict(refit, data.frame(speed = 20), interval = "prediction")
round(coef(refit) / coef(fit), 2)
