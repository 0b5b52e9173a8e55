# Local regression.
r_only(band <- function(fit, new) with(predict(fit, new, se = TRUE), unname(cbind(fit, se.fit))))
python("band = lambda fit, new: fit.predict(new, se_fit=True).to_numpy()")
tolerance(1e-7)

a <- loess(dist ~ speed, cars)
printed("a", print(a))
printed("summary(a)", summary(a))
python("band(a, {'speed': seq(5, 30, 1)})", band(a, data.frame(speed = seq(5, 30, 1))))
b <- loess(dist ~ speed, cars, control = loess.control(surface = "direct"))
printed("summary(b)", summary(b))
python("band(b, {'speed': seq(5, 30, 1)})", band(b, data.frame(speed = seq(5, 30, 1))))
line <- loess(dist ~ speed, cars, degree = 1, span = 0.5)
printed("anova(line, a)", print(anova(line, a)))

air <- loess(Ozone ~ Temp * Wind + log(Solar.R), airquality, span = 0.9)
printed("summary(air)", summary(air))
residuals(air)
python("band(air, airquality[:4])", band(air, airquality[1:4, ]))
robust <- loess(Ozone ~ Temp + Wind, airquality, family = "symmetric", degree = 1)
printed("summary(robust)", summary(robust))
python("band(robust, airquality[:4])", band(robust, airquality[1:4, ]))
partly <- loess(Ozone ~ Temp + Wind, airquality, parametric = "Temp", drop.square = 1, normalize = FALSE)
python("band(partly, airquality[:4])", band(partly, airquality[1:4, ]))
r_only(weighted <- loess(mpg ~ wt + hp, mtcars, weights = 1 / disp, degree = 1))
python("weighted = loess('mpg ~ wt + hp', mtcars, weights='1 / disp', degree=1)")
python("band(weighted, mtcars[:4])", band(weighted, mtcars[1:4, ]))
exact <- loess(eruptions ~ waiting, faithful, control = loess.control(statistics = "exact", cell = 0.1))
c(exact$s, exact$enp)

r_only(direct <- loess(dist ~ speed, cars, weights = 1 / speed, surface = "direct"))
python("direct = loess('dist ~ speed', cars, weights='1 / speed', surface='direct')")
python("band(direct, {'speed': [2, 10, 20]})", band(direct, data.frame(speed = c(2, 10, 20))))
python("predict(a, c(10, 15, 20)).to_numpy()", unname(predict(a, c(10, 15, 20))))
python("predict(partly, airquality[['Temp', 'Wind']][:3].to_numpy()).to_numpy()", unname(predict(partly, airquality[1:3, ])))
refused("predict(loess('dist ~ log(speed)', cars), [2, 3])", "transforms")

# Each degree and number of predictors has its own approximate statistics, and each size of box its own blending.
r_only(inference <- function(fit) with(predict(fit, quakes[1:5, ], se = TRUE), unname(c(fit, se.fit, residual.scale, df))))
python("inference = lambda fit: [*band(fit, quakes[:5]).T.ravel(), fit.s, fit.df_residual]")
python("inference(loess('mag ~ depth', quakes, degree=1, span=0.05))",
       inference(loess(mag ~ depth, quakes, degree = 1, span = 0.05)))
python("inference(loess('mag ~ depth', quakes, degree=2, span=0.05))",
       inference(loess(mag ~ depth, quakes, degree = 2, span = 0.05)))
python("inference(loess('mag ~ lat + long', quakes, degree=1, span=0.3))",
       inference(loess(mag ~ lat + long, quakes, degree = 1, span = 0.3)))
python("inference(loess('mag ~ lat + long', quakes, degree=2, span=0.3))",
       inference(loess(mag ~ lat + long, quakes, degree = 2, span = 0.3)))
python("inference(loess('mag ~ lat + long + depth', quakes, degree=1, span=0.5))",
       inference(loess(mag ~ lat + long + depth, quakes, degree = 1, span = 0.5)))
python("inference(loess('mag ~ lat + long + depth', quakes, degree=2, span=0.5))",
       inference(loess(mag ~ lat + long + depth, quakes, degree = 2, span = 0.5)))
python("inference(loess('mag ~ lat + long + depth + stations', quakes, degree=1, span=1.5))",
       inference(loess(mag ~ lat + long + depth + stations, quakes, degree = 1, span = 1.5)))
python("inference(loess('mag ~ lat + long + depth + stations', quakes, degree=2, span=1.5))",
       inference(loess(mag ~ lat + long + depth + stations, quakes, degree = 2, span = 1.5)))
python("inference(loess('mag ~ lat + depth + stations', quakes, parametric='lat', drop_square='depth'))",
       inference(loess(mag ~ lat + depth + stations, quakes, parametric = "lat", drop.square = "depth")))
python("inference(loess('mag ~ lat + depth', quakes, control={'statistics': 'exact'}))",
       inference(loess(mag ~ lat + depth, quakes, statistics = "exact")))
python("inference(loess('mag ~ lat + depth', quakes, surface='direct', control={'statistics': 'exact'}))",
       inference(loess(mag ~ lat + depth, quakes, surface = "direct", statistics = "exact")))
python("inference(loess('mag ~ lat + depth + stations', quakes, span=0.5, control={'trace_hat': 'approximate'}))",
       inference(loess(mag ~ lat + depth + stations, quakes, span = 0.5, trace.hat = "approximate")))
python("inference(loess('mag ~ stations', quakes, family='symmetric', control={'iterations': 2}))",
       inference(loess(mag ~ stations, quakes, family = "symmetric", iterations = 2)))
