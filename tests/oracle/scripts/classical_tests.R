library(lmtest)
m <- lm(mpg ~ wt + hp + factor(cyl), mtcars)
o <- lm(Ozone ~ Wind + Temp, airquality)
verbatim(bptest(m))
verbatim(bptest(dist ~ speed, ~ speed + I(speed^2), studentize = FALSE, data = cars))
bptest(m, ~ qsec + factor(am), data = mtcars)
bptest(o)$p.value
bptest(lm(mpg ~ 0 + wt + hp, mtcars))
python("bptest(o, '~ Day').statistic", bptest(Ozone ~ Wind + Temp, ~ Day, data = airquality[!is.na(airquality$Ozone), ])$statistic)
# R's own statistic changes when every weight is doubled, and ignores offsets.
python("bptest(lm('mpg ~ wt', mtcars, weights='carb'), studentize=False).statistic", car::ncvTest(lm(mpg ~ wt, mtcars, weights = carb), ~ wt)$ChiSquare)
python("bptest('mpg ~ wt + offset(qsec)', data=mtcars).statistic", bptest(I(mpg - qsec) ~ wt, data = mtcars)$statistic)

verbatim(dwtest(m))
dwtest(m, order.by = ~ qsec, alternative = "two.sided", data = mtcars)
dwtest(o, alternative = "less")
dwtest(weight ~ height, data = women)
dwtest(o)$p.value
dwtest(m, exact = FALSE)$p.value
tolerance(1e-6)
dwtest(m)$p.value
dwtest(demand ~ Time, data = BOD)$p.value
tolerance(1e-8)
refused("dwtest(lm('demand ~ factor(Time)', BOD))", "exactly")
refused("bptest('I(2 * wt + 1) ~ wt', data=mtcars)", "exactly")

x <- mtcars$mpg
y <- mtcars$qsec
verbatim(shapiro.test(x))
shapiro.test(airquality$Ozone)$p.value
shapiro.test(c(1, 2, 4))$p.value
shapiro.test(c(1, 2, 4, 9, 3))$p.value
shapiro.test(BOD$demand)$p.value
shapiro.test(faithful$waiting)$statistic
refused("shapiro_test([1, 2])", "from 3")
refused("shapiro_test(['1', '2', '?'])", "text")

verbatim(t.test(x, y))
verbatim(t.test(x, y, "less", 3, TRUE))
verbatim(t.test(x, mu = 1 / 3, conf.level = 0.999))
verbatim(t.test(log(mpg) ~ am, mtcars, var.equal = TRUE, alternative = "g"))
verbatim(t.test(Pair(Ozone, Temp) ~ 1, data = airquality))
verbatim(t.test(Ozone ~ I(Month > 6), airquality))
t.test(airquality$Ozone, airquality$Temp, paired = TRUE)
t.test(c(3), c(1, 2, 6), var.equal = TRUE)
t.test(extra ~ group, sleep)$estimate
t.test(extra ~ group, sleep)$conf.int
printed("t_test('weight ~ feed', chickwts, subset=\"feed %in% c('soybean', 'casein')\")", print(t.test(weight ~ feed, chickwts, subset = feed %in% c("soybean", "casein"))))
python("tidy(t_test(x, y)).iloc[:, :8]", broom::tidy(t.test(x, y))[1:8] |> setNames(c("estimate", "estimate1", "estimate2", "statistic", "p_value", "parameter", "conf_low", "conf_high")))
refused("t_test('weight ~ feed', chickwts)", "two groups")
refused("t_test('extra ~ group', sleep, paired=True)", "Pair")
refused("t_test([1, 1, 1])", "constant")
refused("t_test([1, 2, 3], [1, 2], paired=True)", "pair up")

verbatim(cor.test(x, y))
verbatim(cor.test(~ Ozone + log(Wind), airquality, alternative = "less", conf.level = 0.9))
cor.test(c(1, 2, 3), c(2, 1, 7))
cor.test(x, y, method = "spearman")
cor.test(x, y, method = "kendall")
cor.test(x, y, method = "spearman", exact = FALSE, continuity = TRUE)$p.value
cor.test(x, mtcars$cyl, method = "kendall", continuity = TRUE)$p.value
cor.test(1:9, c(1, 3, 2, 9, 5, 4, 8, 7, 6), method = "spearman")
cor.test(1:9, c(1, 3, 2, 9, 5, 4, 8, 7, 6), "greater", "kendall")
cor.test(1:12, c(11, 3, 12, 9, 5, 4, 8, 10, 7, 6, 1, 2), method = "spearman")$p.value
cor.test(1:12, c(11, 3, 12, 9, 5, 4, 8, 10, 7, 6, 1, 2), "greater", "spearman")$p.value
refused("cor_test('mpg ~ wt', mtcars)", "~ x + y")
refused("cor_test([1, 2, 3], [4, 4, 4])", "same value")
