"""Writes an R script of random models on random data, for record.R.

Usage: python tests/oracle/generate.py KIND SEED COUNT > tests/oracle/scripts/NAME.R
KIND is `lm`, `workflow` or `glm`. Each script makes data of its own size and scales.
"""

import random
import sys

NUMERIC = ["x", "z", "u", "log(x)", "I(x^2)", "sqrt(x)", "I(z * u)", "scale(z)", "`net pay`", "pmax(z, 0)"]
BASES = ["poly(x, 2)", "ns(x, 3)", "bs(z, df = 4)", "poly(z, 2, raw = TRUE)", "cbind(x, z)"]
FACTORS = ["a", "b", "o", "t", "factor(k)", "I(z > 0)", 'relevel(b, "off")', "C(b, sum)", "a.rather.long.factor.name"]
FAMILIES = {
    "hit": ["binomial", 'binomial(link = "probit")', 'binomial(link = "cloglog")', "quasibinomial"],
    "cbind(wins, losses)": ["binomial", "quasibinomial", 'binomial(link = "cauchit")'],
    "wins": ["poisson", "quasipoisson", 'poisson(link = "sqrt")'],
    "size": ["Gamma", 'Gamma(link = "log")', 'inverse.gaussian(link = "log")', "gaussian", 'gaussian(link = "log")'],
}
DATA = """given({name}, local({{
  set.seed({seed}); n <- {rows}; scales <- 10^sample(-5:6, 3, TRUE)
  d <- data.frame(x = runif(n, 1, 9), z = rnorm(n), u = rnorm(n, 5, 2) * scales[1], `net pay` = rexp(n) * scales[2],
    k = sample(c(2, 10, 30), n, TRUE), w = runif(n, 0.5, 3), t = runif(n) > 0.4, o = ordered(sample(1:4, n, TRUE)),
    a = sample(c("ant", "Bee", "cat"), n, TRUE, c(5, 3, 2)),
    b = factor(sample(c("on", "off"), n, TRUE), c("on", "off")),
    a.rather.long.factor.name = sample(c("first of the levels", "second of them", "über"), n, TRUE),
    check.names = FALSE)
  eta <- (d$x - 5) / 6 + d$z * d$t / 2 + (d$a == "cat") / 2
  d$y <- scales[3] * (30 + eta * sample(c(0.1, 1, 4), 1) + rnorm(n)); d$hit <- rbinom(n, 1, plogis(eta))
  d$wins <- rpois(n, exp(2 + eta / 3)); d$losses <- rpois(n, 6); d$size <- rgamma(n, 8, 8 / exp(1 + eta / 4))
  d$u[c(2, 5)] <- NA; d$a[7] <- NA; d$y[9] <- NA; d$w0 <- replace(d$w, c(1, 4), 0)
  d
}}))
given({name}_new, {name}[3:9, ])
given({name}_whole, {name}[10:13, ])"""


def expression(variables, depth):
    if depth == 0 or random.random() < 0.25:
        return random.choice(variables)
    left, right = (expression(variables, depth - 1) for _ in range(2))
    shapes = ["{} + {}"] * 5 + ["({}) * ({})", "({}):({})", "({})/({})", "({}) %in% ({})", "({} + {})^2", "{} - ({})"]
    return random.choice(shapes).format(left, right)


def additive(count):
    terms = random.sample(["x", "z", "u", "a", "b", "o", "t", "factor(k)", "poly(`net pay`, 2)"], count)
    return " + ".join(terms) + random.choice(["", f" + {terms[0]}:{terms[1]}"])


def lm_cases(name):
    terms = expression(random.sample(NUMERIC, 3) + random.sample(BASES, 1) + random.sample(FACTORS, 3), 2)
    terms += random.choice(["", "", "", " - 1", " + 0", " + offset(z)"])
    options = ["", "", ", weights = w", ", weights = w0", ", subset = x > 2", ", na.action = na.exclude"]
    return [
        f"fit <- lm({random.choice(['y', 'y', 'log(y)'])} ~ {terms}, {name}{random.choice(options)})",
        "verbatim(fit)",
        "verbatim(summary(fit))",
        "anova(fit)",
        f"python(\"fit.predict({name}_new, interval='confidence')\", "
        f'predict(fit, {name}_new, interval = "confidence", rankdeficient = "NA"))',
    ]


def shared_cases(name, test):
    measures = ["hatvalues", "rstandard", "rstudent", "cooks.distance", "dffits", "dfbeta", "dfbetas", "covratio"]
    return [
        *(f"{measure}(fit)" for measure in random.sample(measures, 2)),
        f'drop1(fit, test = "{test}")',
        f'add1(fit, ~ . + I(x^2) + a.rather.long.factor.name, test = "{test}")',
        f"Anova(fit, type = {random.choice([2, 3])})",
        "vif(fit)",
        f'predict(fit, {name}_whole, type = "terms")',
        "anova(update(fit, . ~ . + I(z^2)), fit, update(fit, . ~ . + I(z^3) + log(x)))",
    ]


def workflow_cases(name):
    options = random.choice(["", "", ", weights = w", ", na.action = na.exclude"])
    factors = random.choice(["a", "a + b", "o + a", "a * b", "factor(k) + o"])
    scope = random.choice(["NULL", "~ . + (x + z + b + o + t)^2"])
    call = "step(start)" if scope == "NULL" else f"step(start, {scope})"
    return [
        f"fit <- lm(y ~ {additive(3)}, {name}{options})",
        *shared_cases(name, random.choice(["F", "Chisq"])),
        f"split <- aov(y ~ {factors}, {name})",
        "split",
        "summary(split)",
        f"start <- lm(y ~ {' + '.join(random.sample(['x', 'z', 'b', 'o', 't', 'factor(k)'], 3))}, {name})",
        f'printed("output(lambda: {call.replace(scope, repr(scope))})", invisible({call}))',
    ]


def glm_cases(name):
    response = random.choice(list(FAMILIES))
    options = random.choice(["", "", ", weights = k", ", subset = x > 2", ", offset = z / 10"])
    return [
        f"fit <- glm({response} ~ {additive(3)}, {random.choice(FAMILIES[response])}, {name}{options})",
        "verbatim(fit)",
        "verbatim(summary(fit))",
        "anova(fit)",
        *shared_cases(name, random.choice(["F", "Chisq"])),
    ]


def main(kind, seed, count):
    random.seed(seed)
    name = f"{kind}_{seed}"
    print(f"# Written by generate.py {kind} {seed} {count}\nlibrary(splines); library(car)")
    print(f"tolerance({1e-6 if kind == 'glm' else 1e-7})")
    print(DATA.format(name=name, seed=seed, rows=random.choice([150, 400] if kind == "glm" else [50, 120, 1200])))
    for _ in range(count):
        print("\n".join({"lm": lm_cases, "workflow": workflow_cases, "glm": glm_cases}[kind](name)))


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]))
