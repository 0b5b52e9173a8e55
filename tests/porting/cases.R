# Programs that run after the prelude of generate.py and leave their answer in r. A blank line ends each.

r <- c(-2^2, (-8)^(1/3), 2^-1, 2^3^2, -7 %% 3, 7 %/% -2, 1/0, -1:2, 2 * 1:3 - 1, !TRUE == FALSE, 5 %% 0, 1e5L, 0x1F)

r <- c(k^20, (k * 100000L)^4, k * 1e9 * k * 1e9, 2^(k * 20))

f <- 1; for (i in k * 5L) for (j in seq_len(5)) f <- f * i
r <- f

y0 <- a; y1 <- y0; y1[2] <- 100; d2 <- d; d2$u <- 0; d2[1, "v"] <- 99; r <- list(y0, d)

r <- 0; none <- 0; for (i in 1:none) r <- r + 10 + i

r <- c(); for (i in 1:10) { if (i %% 2 == 0) next; if (i > 7) break; r <- c(r, i) }

r <- 1; repeat { r <- r * 3; if (r > 50) break }

x <- 1; for (i in 1:3) { r <- x + c(1, 2, 3, 4); x <- c(10, 20) }

x <- c(1, 2); y <- 1; while (y < 3) { y <- y + 1; if (y == 3) { x <- matrix(1:4, 2); break }; x <- c(3, 4) }
r <- x * c(1, -1)

r <- rep(NA, 6); for (i in k) r[i] <- i > 3
r <- a[r]

r <- NULL; for (level in g) r <- c(r, nchar(level))

grade <- function(x) if (x > 5) "high" else if (x > 2) "mid" else "low"
r <- sapply(c(1, 3, 9), grade)

spread <- function(values, centre = mean(values), power = 2) sum((values - centre)^power)
r <- c(spread(k), spread(k, pow = 1, 3), spread(power = 3, k))

base <- 10; shifted <- function(x) x + base; base <- c(1, 2); r <- shifted(k)

zeroed <- function() { a[1] <- 0; d$u <- 1; c(a[1], d$u[2]) }
r <- c(zeroed(), a[1], d$u[2])

fib <- function(n) { if (n <= 2) return(1); fib(n - 1) + fib(n - 2) }
r <- fib(10)

power_of <- function(p) function(x) x^p
r <- c(power_of(2)(3), (\(y) y + 1)(1))

outer_one <- function(x) later(x) + 1
later <- function(x) x * 2
r <- outer_one(k)

centre <- function(x, type) switch(type, mean = , average = mean(x), median = median(x), stop("no such type"))
r <- c(centre(k^2, "mean"), centre(k^2, "median"))

c <- 3; t <- 2; mean <- mean(k); sum <- 1; len <- 4; np <- 5; range <- 6; lambda <- 7; T <- 8; print <- 9
r <- c(c, t(k)[1] * t, mean(k) + mean, sum(k, sum), length(k) + len, sqrt(np), range(k) * range, lambda, T)

lambda <- 0.5; my.y <- d$v; `odd name` <- 2; r <- coef(lm(I(my.y^lambda) ~ k)) * `odd name`

5 -> x; y = x <- x + 1; r <- c(x, y); summary(again <- lm(v ~ u, d)); r <- c(r, coef(again))

r <- k |> rev() |> head(n = 2) |> matrix(data = _, nrow = 1)

library(magrittr); r <- d %>% lm(v ~ u, data = .) %>% coef %>% round(2)

attach(d); first <- mean(v); d$v <- 0; second <- mean(v); v <- v * 2; detach(d); r <- c(first, second, v, d$v)

one <- data.frame(x = 1:3, y = 4:6); two <- data.frame(x = 7:9)
attach(one); r <- x; attach(two); r <- c(r, x, y); detach(two); r <- c(r, x); detach(one)

x <- 100; attach(e); r <- x; rm(x); r <- c(r, x); detach(e)

sizes <- merge(d, e); sizes$pi <- 3; attach(sizes); r <- c(pi, x, T); detach(sizes)

v <- 100; r <- c(with(d, v + n), with(merge(d, e), v + n), with(h, u * value), v)

r <- with(d, { both <- u + v; sapply(1:2, function(v) v + both[1]) })

r <- with(mtcars, coef(lm(mpg ~ wt)))

r <- list(d[d$u > 2, ], subset(d, u > 2), subset(d, !(u > 2)), subset(d, u != 5, select = u:v), subset(a, a > 0))

r <- c(rownames(d[-1, ]), rownames(d[c(2, 2), ]), names(which.max(resid(lm(v ~ u, d[-1, ])))), names(resid(fit)))

late <- data.frame(y = c(NA, 2, 9, 3, 5), x = 1:5); r <- as.numeric(names(which.max(cooks.distance(lm(y ~ x, late)))))

res <- resid(lm(dist ~ speed, cars)); r <- c(cor(res[-1], res[-50]), sum(res[-1] * res[-50]), coef(lm(res[-1] ~ res[-50])))

r <- cars$dist[26:50] - predict(lm(dist ~ speed, cars[1:25, ]), cars[50:26, ])

r <- cbind(coef(lm(mpg ~ wt + hp, mtcars)), coef(lm(mpg ~ hp + wt, mtcars)))

logit <- glm(am ~ wt, binomial(link = logit), mtcars)
r <- c(logit$resid[1:2], logit$weights[1:2], resid(logit)[1:2], logit$fitted[1], logit$null.dev, summary(logit)$coef[2, ])

s1 <- summary(fit); r <- c(s1$r.sq, s1$adj, s1$sigma, s1$fstat[1], s1$df, s1[[4]][2], s1$cov.unscaled[2, 2], fit$df, fit[[1]])

one.way <- aov(weight ~ group, PlantGrowth)
r <- c(summary(one.way)[[1]]$"F value"[1], anova(one.way)[[1]], anova(one.way)[2, 3], TukeyHSD(one.way)$group[, "p adj"])

tt <- t.test(extra ~ group, sleep); r <- c(tt$stat, tt$p.val, tt$conf.int[2], diff(tt$estimate), tt$parameter, tt[[3]])

bands <- predict(fit, data.frame(v = 1:2), interval = "conf", se.fit = TRUE)
r <- c(bands$fit[2, ], bands$fit[4], bands$se, bands$df, confint(fit)[3], vcov(fit)[2])

r <- predict(lm(cars$dist ~ cars$speed), data.frame(speed = 10))[1:3]

own <- cars; first <- lm(dist ~ speed, own); own <- own[1:20, ]; own$sq <- own$speed^2; r <- update(first, . ~ . + sq)

fits <- lapply(1:2, function(degree) lm(dist ~ poly(speed, degree), cars)); r <- sapply(fits, AIC)

halved <- function(x) x / 2; r <- lm(dist ~ halved(speed), cars, weights = 1 / speed, subset = which(dist > 10))

r <- c(coef(lm(dist ~ speed, cars, subset = 2:nrow(cars))), coef(lm(u ~ v, d, subset = u > 1)), coef(lm(v ~ u, d, subset = -c(1, 2))))

options(contrasts = c("contr.helmert", "contr.sum")); wool <- transform(warpbreaks, tension = as.ordered(tension))
r <- c(coef(lm(breaks ~ wool + tension, wool)), model.matrix(~ g, d)[2, ])
options(contrasts = c("contr.treatment", "contr.poly"))

contrasts(d$g) <- cbind(c(1, -1, 0)); r <- coef(lm(v ~ g, d[-1, ]))[1:2]
contrasts(g) <- contr.treatment(3, base = 2); r <- c(r, coef(lm(k ~ g)), coef(lm(k ~ relevel(g, "hi"))), coef(lm(k ~ factor(g))))

set.seed(3); r <- c(replicate(3, { x <- rnorm(5); coef(lm(x ~ seq(5)))[2] }), sample(5), jitter(k), rt(2, 5), sample(g, 2))
r <- c(r, t.test(rnorm(4), runif(4))$p.value, rnorm(2, runif(2), runif(2)), sample(b)["q"], sapply(c(3, 9), sample, 1))

set.seed(4); r <- MASS::mvrnorm(3, c(1, 2), matrix(c(2, 1, 1, 3), 2))

set.seed(5); left <- data.frame(key = sample(4, 60, TRUE), i = 1:60); right <- data.frame(key = sample(2:6, 12, TRUE), j = 1:12)
r <- merge(left, right)$i * 100 + merge(left, right)$j

set.seed(6); left <- data.frame(p = sample(12, 30, TRUE), q = sample(c("x", "y"), 30, TRUE), i = 1:30)
r <- list(merge(left, data.frame(p = 8:13, q = "x", i = 0), by = c("p", "q"), all = TRUE), merge(left, left[1:5, 1:2]))

r <- list(eigen(w)$values, eigen(w)$vectors, svd(m)$d, svd(m)$v, chol(w), det(w), MASS::ginv(m), upper.tri(w), tcrossprod(m))

r <- list(xtabs(~ g, d), xtabs(breaks ~ wool + tension, warpbreaks), margin.table(table(g, z), 2), stack(h[1:2]))

r <- c(by(d$v, d$g, mean), optimize(function(x, at) (x - at)^4, c(0, 5), at = 2)$minimum, choose(5, 0:2), factorial(4), log(8, 2))

r <- data.frame(); for (i in 1:2) r <- rbind(r, data.frame(i = i, label = letters[i]))
r[3, ] <- list(9, "z"); r <- rbind(r, c(10, "y"))

r <- vector("list", 2); r[[2]] <- a; r$extra$inner <- 5; names(r)[1] <- "first"

r <- aggregate(cbind(mpg, hp) ~ cyl, mtcars, function(x) max(x) - min(x))

r <- list(tapply(a, g, sum, na.rm = TRUE), sapply(list(p = k, q = a), quantile, probs = 0.5, na.rm = TRUE), outer(1:2, 1:2, "+"))

r <- c(sprintf("%5.1f%%", 12.34), paste(1e5, 1 / 3, TRUE, NULL), format(2.5, nsmall = 2), r"(a\b)", 'it\'s "q"\t\u00e9')

r <- c(isTRUE(z[3]), is.null(h$none), is.numeric(g), is.factor(d$g), NA && FALSE, NA || TRUE, "1" == 1, n == "2", is.numeric(m))

r <- levels(reorder(InsectSprays$spray, InsectSprays$count, median))

r <- data.matrix(d)

grid <- expand.grid(month = 1:12, year = 1:2); grid$i <- 1:24
r <- c(merge(grid, grid[1:2], all.x = TRUE)$i, merge(grid, grid[-1, 1:2], all.x = TRUE)$i)

r <- as.data.frame(predict(glm(am ~ wt, binomial, mtcars), data.frame(wt = 2:3), se = TRUE))

r <- c(coef(update(fit, subset = (1:6)[-2])), sapply(split(d$v, list(d$g, k > 3)), length), names(which.max(precip)) == "Mobile")

r <- d$y <- h$y <- k * 2

r <- c(state.x77[3], state.x77["Ohio", ], length(state.x77))

flowers <- MASS::lda(Species ~ ., iris, subset = 1:120); guess <- predict(flowers, iris[121:150, ])
r <- c(table(guess$class), guess$post[1, ], flowers$means[2], flowers$scaling[, 1])

set.seed(1); r <- c(class::knn(iris[1:2], iris[c(1, 60, 130), 1:2], iris$Species, k = 4), runif(1))

library(pls); set.seed(1); parts <- pcr(mpg ~ ., data = mtcars, scale = TRUE, validation = "CV")
r <- c(predict(parts, mtcars[1:2, ], ncomp = 3), runif(1))

library(mgcv); curved <- gam(mpg ~ s(wt, k = 5), data = mtcars); spline <- smooth.spline(cars$speed, cars$dist, spar = 0.6)
r <- c(round(curved$fitted.values[1:2], 3), round(predict(spline, 10)$y, 3))

library(survival); times <- data.frame(days = c(5, 8, 12, 3, 9, 14, 7), died = c(1, 1, 0, 1, 1, 0, 1), dose = c(1, 3, 2, 2, 1, 4, 3))
r <- round(c(coxph(Surv(days, died) ~ dose, times)$coef, coef(survreg(Surv(days, died) ~ dose, times))), 5)

r <- c(coef(ivreg::ivreg(mpg ~ wt | hp, data = mtcars)), coef(fixest::feols(mpg ~ wt | cyl, mtcars)))

if (!require("survival")) install.packages("survival")
times <- data.frame(days = c(5, 8, 12, 3, 9, 14, 7), died = c(1, 1, 0, 1, 1, 0, 1), arm = c(1, 2, 2, 1, 1, 2, 2))
cox <- summary(coxph(Surv(days, died) ~ arm, times)); curve <- survfit(Surv(days, died) ~ arm, times)
r <- round(c(cox$logtest, cox$waldtest, cox$sctest, cox$conf.int, cox$concordance, survdiff(Surv(days, died) ~ arm, times)$chisq), 4)
r <- c(r, curve$surv, curve$n.risk, curve$lower, summary(curve)$std.err, summary(curve, times = 6)$surv)

library(nlme); grown <- lme(weight ~ Time, ChickWeight, random = ~ 1 | Chick)
r <- round(c(fixef(grown), coef(pscl::zeroinfl(count ~ 1, InsectSprays))), 3)

library(glmnet); x <- as.matrix(mtcars[-1]); grid <- 10^seq(8, -2, length = 30); set.seed(1); tuned <- cv.glmnet(x, mtcars$mpg, alpha = 0)
ridge <- glmnet(x, mtcars$mpg, alpha = 0, lambda = grid, thresh = 1e-12); lasso <- glmnet(x, mtcars$mpg)
r <- c(coef(ridge)[, 28], coef(lasso)[, 60], length(lasso$lambda), tuned$cvm[c(1, 50, 99)], predict(tuned, x[1:2, ], s = 0))
r <- c(r, predict(ridge, s = 0, exact = TRUE, newx = x[1:2, ], x = x, y = mtcars$mpg))

x <- 1:5; for (i in 1:70) x <- x * 2; f <- 1; for (i in 1:25) f <- f * i
big <- read.csv(text = "a,b\n5000000000,6000000000\n7000000000,1")
r <- c(x, log(f), k * 9999 * 9999 * 9999 * 9999 * 9999, big$a * big$b, k * nrow(cars)^12, as.integer(3e9))

x <- c(Inf, 1); y <- 2 - 10; none <- 0; r <- c(x - x > 0, y^0.5, none^-1, k[+(k > 2)], floor(log(1000, 10)))

grown <- function(x) exp(x); r <- grown(k > 2)

set.seed(1); r <- NULL; for (i in 1:6) r <- c(r, ifelse(runif(1) < 0.5, rnorm(1), rexp(1)))

ones <- function(T, also = T) rep(1, times = T) * also; r <- c(ones(3), with(data.frame(T = 2:3), rep(1:2, times = T)))

constant <- function() function(x) 1; mean <- constant(); r <- mean(k)

late <- cars[-(1:5), ]; loose <- lm(late$dist ~ late$speed); attach(late)
r <- c(resid(loose)["10"], resid(lm(dist ~ speed))["10"], with(late, resid(lm(dist ~ speed))["10"]))
r <- c(r, coef(lm(resid(loose)^2 ~ late$speed))); detach(late)

written <- read.csv(text = "i,a,b\n0,1,1\n1,2,1\n2,5,1", row.names = 1)
saved <- read.csv(text = "i,a,b\n1,0,1\n2,1,1\n3,2,1", row.names = 1)
r <- list(written["1", ], names(resid(lm(a ~ 1, written))), saved["1", ])

padded <- lm(v ~ u, d, na.action = na.exclude); several <- lm(cbind(mpg, hp) ~ wt, mtcars)
r <- c(padded$residuals, padded$fitted, resid(padded), length(resid(several)), weights(glm(am ~ wt, binomial, mtcars)))

contrasts(g) <- contr.sum(3); r <- list(contrasts(c(g, g)), contrasts(unique(g)), contrasts(as.factor(g)), g[1:2, drop = TRUE])

r <- c(NROW(h), NCOL(h), NROW(table(g, z)), dim(table(g)), length(dimnames(m)), tabulate(c(1, 2.5, NA)), ave(k))

r <- list(weighted.mean(c(1, NA, 3), c(1, 0, 1)), chol2inv(w), data.matrix(m), reorder(g, a), cbind(d, d)$u)

r <- c(scale(d[1:2], c(v = 1, u = 2), FALSE), prop.test(c(a = 5, b = 9), c(b = 20, a = 40))$p.value)

r <- c(choose(c(-2, 5, 5, 0.5, 50, -1.5, 3), c(2, 7, 2.4, 2, 25, 3, -1)), lchoose(c(2000, -2, 5), c(1000, 3, 2)))

r <- unlist(predict(loess(dist ~ speed, cars), data.frame(speed = c(10, 15)), se = TRUE)[c("se.fit", "df", "residual.scale")])

library(mgcv); r <- as.numeric(predict(gam(dist ~ s(speed), data = cars), data.frame(speed = c(10, 15)), se = TRUE)$se.fit)

library(survival); r <- predict(survreg(Surv(dist) ~ speed, cars), data.frame(speed = 9:10), type = "quantile", p = 0.3, se = TRUE)$se.fit

x <- airquality$Solar.R; y <- airquality$Ozone; r <- unname(predict(lm(y ~ x, subset = 1:99), data.frame(z = 3)))

r <- c(gamma(c(0, -1, -0.5, 4, NA)), digamma(c(0, -2, 1.5)), factorial(-1:2), gamma(0), gamma(5))

e <- data.frame(a = 1:4); r <- c(rownames(rbind(e[c(2, 4), , drop = FALSE], e, 7, list(8))), rownames(rbind(e, k = 9, e)))

r <- c(coef(lm(cars)), coef(lm(data = trees, subset = 1:20)), coef(glm(women, family = poisson)))

f <- lm(cbind(mpg, hp) ~ wt, mtcars); b <- f$coef[2, ]; r <- c(b * 2, length(b), f$residuals[1, ], f$fitted[2, 1])

y <- as.matrix(mtcars[c(1, 4)]); f <- lm(y ~ wt, mtcars); r <- c(is.numeric(f$coef[2, ]), rev(f$coef[2, ]), f$resid[3, ])

f <- lm(cbind(Girth, Height) ~ Volume, trees); r <- c(rownames(f$residuals), names(f$fitted.values[, 1]))
