"""Writes an R script of random models for ivreg, fixest and plm, for record.R.

Usage: python tests/oracle/generate_panel.py SEED COUNT > tests/oracle/scripts/NAME.R
It keeps clear of the differences from R that docs/from-r/differences.md lists.
"""

import random
import sys

DATA = """library(sandwich); library(lmtest); library(ivreg); library(plm); library(fixest)
r_only(setFixest_notes(FALSE))
r_only(flat <- function(m) unname(as.matrix(coeftable(m))[, 1:4, drop = FALSE]))
r_only(bare <- function(m) matrix(m, nrow(m)))
given({name}, local({{
  set.seed({seed}); people <- {people}; years <- {years}
  d <- expand.grid(year = 2000 + seq_len(years), id = seq_len(people))[2:1]; n <- nrow(d)
  d$firm <- ifelse(runif(n) < 0.3, sample(12, n, TRUE), d$id %% 12 + 1); d$sector <- c("a", "B", "c")[d$firm %% 3 + 1]
  d$g <- sample(c("p", "q", "r"), n, TRUE); d$treated <- d$id %% 2; d$w <- runif(n, 0.5, 3); d$keep <- runif(n) < 0.75
  own <- rnorm(people)[d$id]; u <- rnorm(n); for (v in c("z", "z2", "z3", "x2")) d[[v]] <- rnorm(n)
  d$x <- rnorm(n) + own / 2; d$e <- d$z + d$z2 / 2 + u / 2 + rnorm(n) / 2; d$e2 <- d$z3 - d$z2 / 3 + rnorm(n) / 2
  d$y <- 10^sample(-1:2, 1) * (3 + d$x + d$e / 2 + 2 * own + rnorm(years)[d$year - 2000] + u)
  d$k <- rpois(n, exp(d$x / 3 + own)); d$b <- rbinom(n, 1, plogis(d$x / 2)); d$size <- rgamma(n, 8, 8 / exp(d$x / 4))
  d$gappy <- replace(d$x2, sample(n, 5), NA)
  d[sample(n), ]
}}))"""


def sometimes(chance, text):
    return text if random.random() < chance else ""


def some(choices, most):
    return random.sample(choices, random.randint(1, most))


def instruments(data):
    exogenous = " + ".join(some(["x", "g", "gappy", "I(x^2)", "x:treated"], 3))
    endogenous, excluded = random.choice([("e", "z"), ("e", "z + z2"), ("e + e2", "z + z2 + z3"), ("e", "z * z2")])
    formula = random.choice(
        [f"{exogenous} | {endogenous} | {excluded}", f"{endogenous} + {exogenous} | {exogenous} + {excluded}"]
    )
    weights = sometimes(0.3, ", weights = w")
    return [
        "tolerance(1e-7)",
        f"r_only(m <- ivreg(y ~ {formula}, data = {data}{weights}))",
        f"""python("m = ivreg('y ~ {formula}', data={data}{weights.replace("= w", "= 'w'")})")""",
        "printed('summary(m)', print(summary(m)))",
        "printed('summary(m, vcov=sandwich)', print(summary(m, vcov = sandwich)))",
        f"vcovHC(m, type = {random.choice(['HC0', 'HC1', 'HC2', 'HC3'])!r})",
        f"vcovCL(m, cluster = {data}$firm)",
        "confint(m)",
    ]


def absorbed(data):
    effects = " + ".join(some(["id", "firm", "year", "sector^year", "firm^g", "sector"], 3))
    terms = some(["x", "gappy", "x:z2", "i(year, treated, ref = 2002)", "poly(z3, 2)", "i(sector, x2)"], 2)
    terms = " + ".join(dict.fromkeys(["x", *terms]))
    function, response, options = random.choice(
        [("feols", "y", "")] * 5
        + [("fepois", "k", "")] * 2
        + [("feglm", "b", ', family = "logit"'), ("feglm", "size", ', family = Gamma("log")')]
    )
    if function != "feols":
        terms, effects = "x + gappy", effects.replace("firm^g", "g")
    tail = sometimes(0.3 * (function == "feols"), random.choice([" | e ~ z", " | e ~ z + z2"]))
    options += sometimes(0.3 * (response != "b"), ", weights = ~ w") + sometimes(0.4, ", subset = ~ keep")
    clusters = ["~ id", "~ firm", "~ year", "~ id + year", "~ firm^year", "~ firm + id"]
    options += random.choice(["", ', vcov = "hetero"', *(f", cluster = {each}" for each in clusters)])
    choices = ["K.adj = FALSE", 'K.fixef = "full"', "G.adj = FALSE", 'G.df = "conventional"']
    options += sometimes(0.15 * ("cluster" in options), f", ssc = ssc({random.choice(choices)})")
    is_exact = function == "feols" and "+" not in effects  # or fixest's last digits depend on its stopping rule
    is_printed = is_exact and "^" not in options and not (tail and "weights" in options)
    return [
        f"tolerance({1e-4 if function == 'feols' else 2e-3})",  # fixest's own precision
        f"m <- {function}({response} ~ {terms} | {effects}{tail}, data = {data}{options})",
        "coef(m)",
        "python('coeftable(m).to_numpy()[:, :3]', flat(m)[, 1:3, drop = FALSE])",
        "python('confint(m).to_numpy()', unname(as.matrix(confint(m))))",
        "python('[nobs(m), df_residual(m), deviance(m)]', c(nobs(m), df.residual(m), deviance(m)))",
        *["printed('m', print(m))"] * is_printed,
    ]


def panel(data):
    model = random.choice(["within", "within", "random", "random", "random", "pooling", "between", "fd"])
    effects = {"fd": ["individual"], "between": ["individual"]}.get(model, ["individual", "time", "twoways"])
    effect, is_balanced = random.choice(effects), random.random() < 0.4
    further = ["x2", "g", "lag(z)", "diff(z2)", "lag(z3, 1:2)", "lead(e)", "treated"]
    terms = " + ".join(["x", *some(further if effect == "individual" else ["x2", "z"], 2)])
    options = f'model = "{model}", effect = "{effect}"' + sometimes(not is_balanced, ", subset = keep")
    if model == "random":
        methods = ["swar", "swar", "amemiya", "walhus", *["nerlove"] * (is_balanced or effect != "twoways")]
        options += f', random.method = "{random.choice(methods)}"'
    ported = options.replace('"', "'").replace("keep", "'keep'").replace("random.", "random_")
    lines = [
        f"tolerance({1e-5 if effect == 'twoways' else 1e-7})",  # R iterates to take out two ways of means
        f'r_only(m <- plm(y ~ {terms}, data = {data}, index = c("id", "year"), {options}))',
        f"""python("m = plm('y ~ {terms}', data={data}, index=['id', 'year'], {ported})")""",
        "coef(m)",
    ]
    if model == "random" and effect == "twoways" and not is_balanced:
        return lines
    lines += ["printed('summary(m)', print(summary(m)))", "confint(m)"]
    kind = f"type = {random.choice(['HC0', 'sss', 'HC1', 'HC2', 'HC3', 'HC4'])!r}"
    if model != "between":
        method, cluster = (
            random.choice(["arellano", "white1", "white2"]),
            random.choice(["group", "time"][: 2 - (model == "fd")]),
        )
        lines += [f"coeftest(m, vcov = vcovHC(m, method = {method!r}, {kind}, cluster = {cluster!r}))"]
    if model not in ("between", "fd"):
        others = ["vcovSCC", "vcovNW", "vcovDC", *["vcovBK"] * (is_balanced and "sss" not in kind)]
        lines += [f"{random.choice(others)}(m, {kind})"]
        lines += [f"plmtest(m, effect = {effect!r}, type = {random.choice(['honda', 'bp', 'kw'])!r})"]
    return lines


if __name__ == "__main__":
    seed, count = map(int, sys.argv[1:])
    random.seed(seed)
    data = f"panel_{seed}"
    print(f"# Written by generate_panel.py {seed} {count}")
    print(DATA.format(name=data, seed=seed, people=random.choice([24, 40]), years=random.choice([6, 9])))
    for _ in range(count):
        print("\n".join(random.choice([instruments, absorbed, absorbed, panel, panel])(data)))
