# Ridge, lasso and elastic net. R's descent is run to the optimum.
library(glmnet)
r_only({
  glmnet.control(thresh = 1e-22, maxit = 1e8)
  dense <- function(...) unname(as.matrix(coef(...)))
  x <- model.matrix(Fertility ~ ., swiss)[, -1]
})
given(wide, { set.seed(1); m <- round(matrix(rnorm(30 * 50), 30), 3); data.frame(m, y = round(m[, 1] - 2 * m[, 2] + rnorm(30), 3)) })
tolerance(1e-5)

python("lasso = fp.glmnet('Fertility ~ .', swiss)")
r_only(lasso <- glmnet(x, swiss$Fertility))
printed("lasso", print(lasso))
python("lasso.coef", as.matrix(coef(lasso)))
python("coef(lasso, s=[2, 0.3]).to_numpy()", dense(lasso, s = c(2, 0.3)))
python("predict(lasso, newx=swiss.to_numpy()[:3, 1:], s=0.5)", c(predict(lasso, newx = x[1:3, ], s = 0.5)))
python("lasso.at(0.3).coef", dense(glmnet(x, swiss$Fertility, lambda = 0.3))[, 1])
python("glmnet(swiss.iloc[:, 1:], swiss.Fertility, alpha=0).coef.to_numpy()[:, 1:]", dense(glmnet(x, swiss$Fertility, alpha = 0))[, -1])
python("glmnet(swiss.iloc[:, 1:], swiss.Fertility, alpha=0.3, standardize=False).coef.to_numpy()", dense(glmnet(x, swiss$Fertility, alpha = 0.3, standardize = FALSE)))
python("glmnet(swiss.iloc[:, 1:], swiss.Fertility, alpha=0.5, intercept=False).coef.to_numpy()", dense(glmnet(x, swiss$Fertility, alpha = 0.5, intercept = FALSE))[-1, ])

r_only(cars_x <- model.matrix(mpg ~ wt * factor(cyl) + hp, mtcars)[, -1])
python("fp.glmnet('mpg ~ wt * factor(cyl) + hp', mtcars, 0.5, [0.1, 1], weights='carb', offset='qsec').coef.to_numpy()",
       dense(glmnet(cars_x, mtcars$mpg, alpha = 0.5, lambda = c(0.1, 1), weights = mtcars$carb, offset = mtcars$qsec)))
python("fp.glmnet('y ~ .', wide).coef.to_numpy()", dense(glmnet(as.matrix(wide[1:50]), wide$y)))

set.seed(2)
r_only(chosen <- cv.glmnet(x, swiss$Fertility, weights = swiss$Examination, nfolds = 5))
python("chosen = fp.cv_glmnet('Fertility ~ .', swiss, weights='Examination', nfolds=5)")
printed("chosen", print(chosen))
chosen$cvm
chosen$cvsd
python("chosen.coef", dense(chosen)[, 1])
python("coef(chosen, s='lambda.min')", dense(chosen, s = "lambda.min")[, 1])
set.seed(3)
r_only(small <- cv.glmnet(as.matrix(wide[1:50]), wide$y, alpha = 0.5, nfolds = 15, type.measure = "mae"))
python("small = cv_glmnet(wide.iloc[:, :50], wide.y, alpha=0.5, nfolds=15, type_measure='mae')")
python("small.cvsd", unname(small$cvsd))
c(small$lambda.min, small$lambda.1se)
