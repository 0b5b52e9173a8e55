"""Writes an R script of random models with random marginal means, contrasts and tests, for record.R.

Usage: python tests/oracle/generate_means.py SEED COUNT > tests/oracle/scripts/NAME.R
A few cases of a long script will meet the differences from R that docs/from-r/differences.md lists.
"""

import random
import sys

DATA = """library(emmeans)
r_only(numbers_in <- function(x) unname(do.call(cbind, Filter(is.numeric, as.list(as.data.frame(x))))))
given({name}, local({{
  set.seed({seed}); n <- {rows}
  d <- data.frame(x = runif(n, 1, 9), z = rnorm(n, 0, 3), k = sample(c(2, 10, 30), n, TRUE), w = runif(n, 0.5, 3),
    t = runif(n) > 0.4, s = rbinom(n, 1, 0.5), o = ordered(sample(1:4, n, TRUE)),
    a = sample(c("ant", "Bee", "cat-fish"), n, TRUE, c(4, 3, 3)),
    b = factor(sample(c("on", "off"), n, TRUE), c("on", "off")))
  d$inner <- paste0(substr(d$a, 1, 1), sample(2, n, TRUE))
  d$gap <- ifelse(d$a == "ant", sample(c("p", "q"), n, TRUE), sample(c("p", "q", "r"), n, TRUE))
  eta <- (d$x - 5) / 8 + d$z * d$t / 8 + (d$a == "Bee") / 2
  d$y <- 10^sample(-4:4, 1) * (sample(c(15, 3000), 1) + eta * 2 + rnorm(n)); d$wins <- rpois(n, exp(2 + eta / 3))
  d$losses <- rpois(n, 6); d$size <- rgamma(n, 20, 20 / exp(1 + eta / 4)); d$z[2] <- NA; d$a[7] <- NA
  d
}}))"""
FACTORS = {"a": "a", "b": "b", "o": "o", "k": "factor(k)", "t": "t", "s": "s", "gap": "gap"}
COVARIATES = {"x": ["x", "log(x)", "poly(x, 2)", "sqrt(x)"], "z": ["z", "scale(z)"]}
AT = {"x": "c(2, 6.5)", "z": "1", "k": "c(2, 30)", "a": 'c("Bee", "ant")'}
RESPONSES = [
    *(
        (response, None)
        for response in ["y", "y", "y", "size", "log(size)", "sqrt(size)", "log10(size)", "log(size + 1)"]
    ),
    *(("cbind(wins, losses)", family) for family in ["binomial", 'binomial(link = "probit")']),
    ("wins", "poisson"),
    *(("size", family) for family in ["Gamma", 'Gamma(link = "log")']),
]
METHODS = ["pairwise", "revpairwise", "trt.vs.ctrl", "trt.vs.ctrlk", "consec", "eff", "del.eff", "poly", "mean_chg"]
ADJUSTMENTS = ["tukey", "sidak", "scheffe", "dunnettx", "bonferroni", "holm", "hochberg", "hommel", "BY", "none"]


def sometimes(chance, text):
    return text if random.random() < chance else ""


def cases(code):
    """A table's numbers and its printout."""
    return [
        f"python('{code}.to_frame().select_dtypes(\"number\")', numbers_in({code}))",
        f"printed('{code}', print({code}))",
    ]


def model(data):
    factors = random.sample(list(FACTORS), random.randint(1, 4))
    covariates = random.sample(list(COVARIATES), random.randint(0, 2))
    terms = [FACTORS[name] for name in factors] + [random.choice(COVARIATES[name]) for name in covariates]
    right = " + ".join(terms)
    if len(terms) > 1:
        right += sometimes(0.6, " + " + ":".join(random.sample(terms, 2)))
    names = random.sample(factors, random.randint(1, min(2, len(factors))))
    is_crossed = len(names) > 1 and random.random() < 0.5
    right += f" + {':'.join(FACTORS[name] for name in names)}" * is_crossed
    is_nested = "a" in factors and random.random() < 0.15
    response, family = random.choice(RESPONSES)
    right += " + inner" * is_nested + sometimes(0.5 * (family == "poisson"), " + offset(log(w))")
    options = f", family = {family}" if family else sometimes(0.25, ", weights = w")
    lines = [f"fit <- {'glm' if family else 'lm'}({response} ~ {right}, data = {data}{options})"]

    specs = random.choice([" * ", " | "]).join(names)
    at = ", ".join(f"{name} = {AT[name]}" for name in factors + covariates if name in AT and random.random() < 0.25)
    options = f", at = list({at})" if at and not is_nested else ""
    weights = random.choice(["proportional", "outer", "cells", "flat"][: 3 if is_nested else 4])
    options += sometimes(0.5, f', weights = "{weights}"')
    scale = sometimes(0.6, ', type = "response"')
    lines += [f"em <- emmeans(fit, ~ {specs}{options}{scale})", *cases("em")]
    method, adjust = random.choice(METHODS), random.choice(ADJUSTMENTS)
    adjust = f', adjust = "{adjust}"' if method in ("consec", "mean_chg") or random.random() < 0.5 else ""
    side = sometimes(0.15, f', side = "{random.choice("<>")}"')
    is_rough = "dunnettx" in adjust or (method.startswith("trt") and not adjust)  # R's root has four decimals
    lines += ["tolerance(5e-4)"] * is_rough
    lines += [f'found <- summary(contrast(em, "{method}"), infer = TRUE, level = 0.9{adjust}{side})', *cases("found")]
    lines += ["tolerance(2e-5)"] * is_rough
    if "*" in specs and is_crossed:
        lines += ['found <- contrast(em, interaction = c("pairwise", "consec"))', *cases("found")]
    if covariates and "k = " not in options:  # there R's trends are wrong
        lines += [f'found <- emtrends(fit, ~ {specs}, var = "{covariates[0]}"{options})', *cases("found")]
    if not is_nested:
        lines += ["found <- joint_tests(fit)", "printed('found', print(found))"]
    return lines


if __name__ == "__main__":
    seed, count = map(int, sys.argv[1:])
    random.seed(seed)
    data = f"means_{seed}"
    print(f"# Written by generate_means.py {seed} {count}")
    print(DATA.format(name=data, seed=seed, rows=random.choice([70, 120])))
    print("tolerance(2e-5)  # R's studentized range has no more digits")
    for _ in range(count):
        print("\n".join(model(data)))
