# The numbers that curve, barplot, density and the palettes give.
r_only(pdf(NULL))
x <- rep(cars$dist, 1)
density(x)$y
density(x, bw = "nrd", n = 600, cut = 1)$y
density(x, 2, 3, from = 20, to = 50, n = 9)$y
density(c(1, 1, 1, 1, 1, 5))$bw
density(c(0, 0))$bw
density(c(2, 2))$x
density(airquality$Ozone, na.rm = TRUE, n = 20)$y
python("density([1, 2, np.inf, 4], n=5).y", density(c(1, 2, Inf, 4), n = 5)$y)
python("density([1, 2, np.inf, 4], n=5).n", density(c(1, 2, Inf, 4), n = 5)$n)
density(x, kernel = "e", n = 30)$y
density(x, kernel = "r", n = 30)$y
density(x, kernel = "t", n = 30)$y
density(x, kernel = "b", n = 30)$y
density(x, kernel = "c", n = 30)$y
density(x, kernel = "o", n = 30)$y
printed("density(x)", density(x))
refused("density(airquality.Ozone)", "na_rm")
refused("density(x, 'SJ')", "nrd0")

barplot(c(3, 1, 2), width = 1:2, space = c(1, 0, 2))
barplot(matrix(1:6, 2))
barplot(matrix(1:6, 2), beside = TRUE, horiz = TRUE)
barplot(matrix(1:6, 2), beside = TRUE, space = c(0.2, 2), width = 1:2)
barplot(table(mtcars$cyl), plot = FALSE)

python("curve(np.log, 1, 100, 5, log='x')['y']", curve(log, 1, 100, 5, log = "x")$y)
python("curve(np.exp, n=3)['x']", curve(exp, n = 3)$x)
python("plot(cars) and curve(np.sqrt, n=4, add=True)['x']", { plot(cars); curve(sqrt, n = 4, add = TRUE)$x })
python("hist(x) and curve(np.sqrt, n=4, add=True)['x']", { hist(x); curve(sqrt, n = 4, add = TRUE)$x })
python("plot(cars, xlim=[1, 90], log='x') and curve(np.sqrt, n=4, add=True)['x']", { plot(cars, xlim = c(1, 90), log = "x"); curve(sqrt, n = 4, add = TRUE)$x })
python("plot(cars, log='y') and par('usr')", { plot(cars, log = "y"); par("usr") })
python("qqplot(airquality.Ozone, x)['x']", qqplot(airquality$Ozone, x)$x)
python("qqnorm(matrix([3, 1, 2], 1), plot_it=False).x", qqnorm(matrix(c(3, 1, 2), 1))$x)

set.seed(1)
python("stripchart('Ozone ~ Month', airquality, method='jitter') and runif(1)", { stripchart(Ozone ~ Month, airquality, method = "jitter"); runif(1) })
python("stripchart(airquality.Ozone, method='jitter') and runif(1)", { stripchart(airquality$Ozone, method = "jitter"); runif(1) })
printed("toString(rainbow(7) + rainbow(4, 0.5, 0.8, 0.7, 0.1, 0.5) + gray([0, 0.3, 1]))", cat(toString(c(rainbow(7), rainbow(4, 0.5, 0.8, 0.7, 0.1, 0.5), gray(c(0, 0.3, 1))))))
