# Discriminant analysis, nearest neighbours, components, and penalised logistic and Poisson regression.
library(MASS); library(class); library(pls); library(glmnet)
r_only(glmnet.control(thresh = 1e-22, maxit = 1e8))
given(births, MASS::birthwt)

d <- lda(Species ~ ., data = iris)
printed("d", print(d))
d$svd
predict(d, iris)$x
python("predict(d, iris, prior=[.1, .2, .7], dimen=1).posterior.to_numpy()", unname(predict(d, iris, prior = c(.1, .2, .7), dimen = 1)$posterior))
python("predict(d, iris, prior=[.1, .2, .7]).x.to_numpy()", unname(predict(d, iris, prior = c(.1, .2, .7))$x))
set.seed(1)
python("predict(d).class_.cat.codes.to_numpy() + 1", as.integer(predict(d)$class))
runif(1)
printed("lda('low ~ age + lwt + factor(race)', births, prior=[.5, .5])", print(lda(low ~ age + lwt + factor(race), births, prior = c(.5, .5))))
lda(Species ~ ., iris, method = "mle")$scaling
lda(Species ~ ., iris, method = "mle")$svd
lda(Species ~ ., iris, CV = TRUE)$posterior
lda(race ~ age + lwt, births, CV = TRUE, method = "mle")$posterior
lda(race ~ age + lwt + I(age + lwt), births)$svd
python("lda(iris.iloc[:, :4], iris.Species).scaling", lda(iris[1:4], iris$Species)$scaling)
q <- qda(race ~ age + lwt + bwt, data = births)
printed("q", print(q))
q$ldet
python("q.scaling[:, :, 1]", unname(q$scaling[, , 2]))
predict(q)$posterior
qda(race ~ age + lwt, births, CV = TRUE)$posterior
qda(race ~ age + lwt, births, CV = TRUE, method = "mle")$posterior

set.seed(2)
python("knn(births[['age', 'ftv']][::2], births[['age', 'ftv']][1::2], births.race[::2], 4).cat.codes.to_numpy() + 1", as.integer(knn(births[c(TRUE, FALSE), c("age", "ftv")], births[c(FALSE, TRUE), c("age", "ftv")], births$race[c(TRUE, FALSE)], 4)))
runif(1)
python("knn(mtcars[:20], mtcars[20:], mtcars.carb[:20], 5, prob=True).prob", attr(knn(mtcars[1:20, ], mtcars[21:32, ], mtcars$carb[1:20], 5, prob = TRUE), "prob"))
python("knn(mtcars[:20], mtcars[20:], mtcars.carb[:20], 5, l=3).cat.codes.to_numpy() + 1", replace(v <- as.integer(knn(mtcars[1:20, ], mtcars[21:32, ], mtcars$carb[1:20], 5, l = 3)), is.na(v), 0))
runif(1)

set.seed(3)
p <- pcr(mpg ~ ., data = mtcars, scale = TRUE, validation = "CV")
runif(1)
printed("summary(p)", summary(p))
printed("MSEP(p)", print(MSEP(p)))
printed("R2(p)", print(R2(p)))
printed("RMSEP(p, 'all', ncomp=[1, 2])", print(RMSEP(p, "all", ncomp = 1:2)))
python("MSEP(p).val[:, 0]", unname(MSEP(p)$val[, 1, ]))
python("loadings(p)", unclass(loadings(p))[, ])
explvar(p)
python("p.validation.pred", p$validation$pred[, 1, ])
python("p.validation.adj.to_numpy()", c(p$validation$adj))
python("coef(p, ncomp=[1, 3], intercept=True)", coef(p, ncomp = c(1, 3), intercept = TRUE)[, 1, ])
s <- plsr(weight ~ Time * Diet, 4, data = ChickWeight, validation = "CV", segments = 7, segment.type = "consecutive")
printed("summary(s)", summary(s))
python("predict(s, ChickWeight[:5]).to_numpy()", unname(predict(s, ChickWeight[1:5, ])[, 1, ]))
python("predict(s, ChickWeight[:5], type='scores').to_numpy()", unname(predict(s, ChickWeight[1:5, ], type = "scores")))
python("R2(s, newdata=ChickWeight[:50]).val.ravel()", c(R2(s, newdata = ChickWeight[1:50, ])$val))
python("s.loading_weights.to_numpy()", unname(unclass(loading.weights(s))[, ]))
printed("summary(plsr('mpg ~ .', data=mtcars[:9], validation='LOO'))", summary(plsr(mpg ~ ., data = mtcars[1:9, ], validation = "LOO")))
printed("summary(pcr('mpg ~ wt + hp', data=mtcars))", summary(pcr(mpg ~ wt + hp, data = mtcars)))
r_only(x <- model.matrix(~ age + lwt + smoke + ht + ui, births)[, -1])
python("x = births[['age', 'lwt', 'smoke', 'ht', 'ui']]")

tolerance(1e-5)
r_only(dense <- function(...) unname(as.matrix(coef(...))))
python("b = glmnet(x, births.low, 'binomial')")
r_only(b <- glmnet(x, births$low, "binomial"))
printed("b", print(b))
python("b.coef.to_numpy()", dense(b))
python("predict(b, newx=x[:4], s=0.02, type='response').to_numpy()", c(predict(b, x[1:4, ], s = 0.02, type = "response")))
python("predict(b, newx=x, s=0.02, type='class').astype(int).to_numpy()", as.numeric(predict(b, x, s = 0.02, type = "class")))
python("glmnet(x, births.ftv, 'poisson', alpha=0.5, weights=births.race, offset=births.ptl).coef.to_numpy()", dense(glmnet(x, births$ftv, "poisson", alpha = 0.5, weights = births$race, offset = births$ptl)))
python("glmnet(x, births[['ftv', 'race']], 'binomial', alpha=0, offset=births.ptl).coef.to_numpy()[:, 1:]", dense(glmnet(x, cbind(births$ftv, births$race), "binomial", alpha = 0, offset = births$ptl))[, -1])
set.seed(4)
printed("cv_glmnet(x, births.low, family='binomial')", print(cv.glmnet(x, births$low, family = "binomial")))
printed("cv_glmnet(x, births.ftv, family='poisson')", print(cv.glmnet(x, births$ftv, family = "poisson")))
printed("cv_glmnet(x, births.low, family='binomial', type_measure='auc')", print(cv.glmnet(x, births$low, family = "binomial", type.measure = "auc")))
python("cv_glmnet(x, births.low, family='binomial', type_measure='class').cvm", cv.glmnet(x, births$low, family = "binomial", type.measure = "class")$cvm)
python("cv_glmnet(x, births.low, family='binomial', type_measure='mse', nfolds=4).cvsd", cv.glmnet(x, births$low, family = "binomial", type.measure = "mse", nfolds = 4)$cvsd)
