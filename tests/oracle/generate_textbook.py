"""Writes an R script of random designs for lda, qda, knn, pcr, plsr and glmnet: `python generate_textbook.py SEED N`."""

# ruff: noqa: E501

import random
import sys

HEADING = """# Written by generate_textbook.py {seed} {count}.
library(MASS); library(class); library(pls); library(glmnet)
r_only(glmnet.control(thresh = 1e-22, maxit = 1e8))
"""
DATA = """given({d}, {{ set.seed({seed}); m <- round(matrix(rnorm({n} * {p}), {n}) + {shared} * rnorm({n}), {digits})
  g <- factor(sample(rep_len(letters[1:{k}], {n}))); m[, 1] <- m[, 1] + as.integer(g)
  data.frame(m, g, y = round(m[, 1] - m[, 2] + rnorm({n}), 3), b = rbinom({n}, 1, plogis(m[, 2])), c = rpois({n}, exp(m[, 2] / 2))) }})
r_only(x <- as.matrix({d}[1:{p}]))
python("x = {d}.iloc[:, :{p}]")
tolerance(1e-7)
set.seed({seed})
lda(g ~ {terms}, {d})$scaling
python("predict(lda(x, {d}.g), x[:3]).posterior.to_numpy()", unname(predict(lda(x, {d}$g), x[1:3, ])$posterior))
python("predict(qda(x, {d}.g), x[:3]).posterior.to_numpy()", unname(predict(qda(x, {d}$g), x[1:3, ])$posterior))
python("knn(x[15:], x[:15], {d}.g[15:], {near}).cat.codes.to_numpy() + 1", as.integer(knn(x[-1:-15, ], x[1:15, ], {d}$g[-1:-15], {near})))
p <- {method}(y ~ {terms} + g, data = {d}, scale = {scale}, validation = "CV", segments = {folds})
printed("summary(p)", summary(p))
python("p.loadings.to_numpy()[:, :2]", unname(loadings(p)[, 1:2]))
tolerance(1e-4)
r_only(v <- cv.glmnet(x, {d}${y}, family = "{family}", alpha = {alpha}, nfolds = {folds}))
python("v = cv_glmnet(x, {d}.{y}, family='{family}', alpha={alpha}, nfolds={folds})")
printed("v", print(v))
python("np.append(len(v.cvm), coef(v, s='lambda.min'))", c(length(v$cvm), as.vector(coef(v, s = "lambda.min"))))
"""


def script(seed, count):
    pick, cases = random.Random(seed), []
    for case in range(count):
        p, (y, family) = pick.randint(2, 12), pick.choice([("b", "binomial"), ("c", "poisson")])
        choices = {"shared": [0, 1, 2], "digits": [0, 1, 3], "k": [2, 3, 4], "near": [1, 2, 3, 6], "folds": [3, 5, 10]}
        choices |= {"method": ["pcr", "plsr"], "scale": ["TRUE", "FALSE"], "alpha": [1, 0.5, 0.1]}
        picked = {name: pick.choice(each) for name, each in choices.items()}
        terms, n = " + ".join(f"X{j + 1}" for j in range(p)), pick.randint(6, 12) * (p + 4)
        named = {"d": f"textbook_{seed}_{case}", "seed": seed * 1000 + case, "y": y, "family": family}
        cases.append(DATA.format(n=n, p=p, terms=terms, **named, **picked))
    return HEADING.format(seed=seed, count=count) + "".join(cases)


if __name__ == "__main__":
    sys.stdout.write(script(*map(int, sys.argv[1:])))
