# The numbers behind hist, boxplot and qqnorm.
r_only(pdf(NULL))
hist(faithful$waiting)$breaks
hist(faithful$eruptions, breaks = 20)$counts
hist(faithful$eruptions, breaks = 20, right = FALSE)$counts
hist(airquality$Ozone, "FD", plot = FALSE)$density
hist(airquality$Wind, "Scott", plot = FALSE)$mids
hist(mtcars$disp, c(50, 100, 160, 500))$density
hist(seq(0, 1, by = 0.1), seq(0, 1, by = 0.1))$counts
hist(c(-0.0031, 0.0002, 0.0047), nclass = 7)$breaks
hist(c(0, 0, 0, 0, 0, 0, 0, 1, 5), "FD")$breaks
hist(c(37, 37))$breaks
hist(0)$breaks
refused("hist(mtcars.disp, [100, 500])", "must span")
boxplot(Ozone ~ Month, airquality)$stats
boxplot(Ozone ~ Month, airquality)$conf
boxplot(Ozone ~ Month, airquality)$out
boxplot(Ozone ~ Month, airquality, range = 1)$group
boxplot(mpg ~ cyl * gear, mtcars)$n
boxplot(mpg ~ cyl * gear, mtcars, drop = TRUE, lex.order = TRUE)$stats
printed("' '.join(boxplot('len ~ supp * dose', ToothGrowth).names)", cat(boxplot(len ~ supp * dose, ToothGrowth)$names))
python("boxplot('log(mpg) ~ am', data=mtcars, subset='wt > 2').stats", boxplot(log(mpg) ~ am, mtcars, subset = wt > 2)$stats)
boxplot(iris, range = 0)$stats
boxplot(cars$speed, cars$dist, plot = FALSE)$stats
lowess(cars)$y
python("qqnorm(airquality.Ozone, plot_it=False).x.to_numpy()", qqnorm(airquality$Ozone, plot.it = FALSE)$x)
